"""Inner products of projected outputs, and slot distances, without forming any projected output.

With Z the heads' outputs over a window's queries, ⟨o_g, o_h⟩ sums to ⟨Z_gᵀZ_h, W_g·W_hᵀ⟩. Distances
are differences of such sums, which float32 would leave with three digits: all is float64.
"""

import torch
from torch import Tensor

# Few enough that the float64 copies stay in cache, and in memory that is already mapped.
_TOKENS_AT_ONCE = 256


class SlotProducts:
    """W_g·W_hᵀ for g ≤ h, from one layer's slots [H, d, D]."""

    def __init__(self, slots: Tensor) -> None:
        slots = slots.double()
        self._strips = [slot @ slots[g:].flatten(0, 1).T for g, slot in enumerate(slots)]
        self.own = torch.stack([strip[:, : slots.shape[1]] for strip in self._strips])

    def sums(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """Σ⟨o_g, o_h⟩ and Σ‖(z_g − z_h)·W_h‖², both [window, g, h], of z [window, query, H, d]."""
        parts = [self._sums(some) for some in z.split(max(1, _TOKENS_AT_ONCE // z.shape[1]))]
        return torch.cat([gram for gram, _ in parts]), torch.cat([slot for _, slot in parts])

    def _sums(self, z: Tensor) -> tuple[Tensor, Tensor]:
        windows, _, heads, size = z.shape
        z = z.to(self.own)
        gram = z.new_zeros(windows, heads, heads)
        moments = z.new_empty(windows, heads, size, size)
        for g, strip in enumerate(self._strips):
            products = z[:, :, g].mT @ z[:, :, g:].flatten(2)
            moments[:, g] = products[..., :size]
            inner = products.mul_(strip).sum(1).unflatten(1, (-1, size)).sum(2)
            gram[:, g, g:] = gram[:, g:, g] = inner

        by_head = z.transpose(1, 2).contiguous()
        through_own_slot = by_head @ self.own
        cross = by_head.flatten(2) @ through_own_slot.flatten(2).mT  # ⟨z_g·W_h, z_h·W_h⟩
        donated = moments.flatten(2) @ self.own.flatten(1).T  # ‖z_g·W_h‖²
        slot = (donated - _diagonal(donated)) - 2 * (cross - _diagonal(cross))
        return gram, slot.clamp_min(0)


def _diagonal(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=1, dim2=2)[:, None]
