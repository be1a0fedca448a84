"""Inner products of projected outputs, and slot distances, without forming any projected output.

With Z the heads' outputs over a window's queries, ⟨o_g, o_h⟩ sums to ⟨Z_gᵀZ_h, W_g·W_hᵀ⟩. Distances
are differences of such sums, so float32 would leave nearly equal heads with three digits or none.
"""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

# Few enough that the products stay in cache.
_WINDOWS_AT_ONCE = 8
_LONGEST_RUN = 512
# Float32 rounds a sum by under 1e-7 of its terms' size, so one above this share keeps five digits.
_LEAST_SHARE_IN_FLOAT32 = 1e-2
_TINY = 1e-12


class SlotProducts:
    """W_h·W_gᵀ for h ≥ g, from one layer's slots [H, d, D]."""

    def __init__(self, slots: Tensor, dtype: torch.dtype = torch.float64) -> None:
        slots = slots.to(dtype)
        self._strips = [slots[g:] @ slot.T for g, slot in enumerate(slots)]
        self.own = torch.stack([strip[0] for strip in self._strips])

    def sums(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """Σ⟨o_g, o_h⟩ and Σ‖(z_g − z_h)·W_h‖², both [window, g, h], of z [window, query, H, d]."""
        parts = [self._sums(some) for some in z.to(self.own).split(_WINDOWS_AT_ONCE)]
        return torch.cat([gram for gram, _ in parts]), torch.cat([slot for _, slot in parts])

    def _sums(self, z: Tensor) -> tuple[Tensor, Tensor]:
        windows, _, heads, size = z.shape
        # ⟨z_g·W_g, z_h·W_h⟩, ⟨z_g·W_h, z_h·W_h⟩ and ‖z_g·W_h‖², each [g, h, window].
        gram, cross, donated = z.new_empty(3, heads, heads, windows, dtype=torch.float64)
        for g, strip in enumerate(self._strips):
            products = z[:, :, g:].flatten(2).mT @ z[:, :, g]
            products = _in_runs(products.view(windows, -1, size, size)).movedim(0, -1)
            gram[g, g:] = gram[g:, g] = _inner_products(strip, products)
            cross[g, g:] = _inner_products(self.own[g:], products)
            cross[g:, g] = _inner_products(self.own[g], products)
            by_run = _in_runs(self.own).transpose(0, 1) @ products[0]
            donated[g] = by_run.sum(0, dtype=torch.float64)
        gram, cross, donated = (each.movedim(-1, 0) for each in (gram, cross, donated))
        slot = (donated - _diagonal(donated)) - 2 * (cross - _diagonal(cross))
        return gram, slot.clamp_min(0)


class OutputMeter:
    """`SlotProducts.sums` in float32, and again in float64 for windows where the terms cancel."""

    def __init__(self, slots: Callable[[], Tensor]) -> None:
        self._slots = slots
        self._quick = SlotProducts(slots(), torch.float32)
        self._slot_sizes: Tensor = self._quick.own.double().norm(dim=(1, 2))
        # Float32 products of very small weights lose digits, or vanish.
        self._underflows = bool(((self._slot_sizes < _TINY) & slots().flatten(1).any(1)).any())

    @cached_property
    def _precise(self) -> SlotProducts:
        return SlotProducts(self._slots())

    def sums(self, z: Tensor) -> tuple[Tensor, Tensor]:
        if z.dtype == torch.float64 or self._underflows:
            return self._precise.sums(z)
        gram, slot = self._quick.sums(z)
        doubtful = ~self._keeps_digits(z, gram, slot)
        if doubtful.any():
            gram[doubtful], slot[doubtful] = self._precise.sums(z[doubtful])
        return gram, slot

    def _keeps_digits(self, z: Tensor, gram: Tensor, slot: Tensor) -> Tensor:
        """By window: whether every norm and distance is large beside the terms of its sum."""
        energy: Tensor = torch.linalg.vector_norm(z, dim=(1, 3), dtype=torch.float64).square()
        least = _LEAST_SHARE_IN_FLOAT32 * energy[:, :, None] * self._slot_sizes
        own, norms = _diagonal(least), _diagonal(gram)
        distances = norms + norms.mT - 2 * gram
        apart = (distances >= own + own.mT) & (slot >= least + own)
        is_self = torch.eye(z.shape[2], dtype=torch.bool, device=z.device)
        in_range = (gram + slot).isfinite() & ((energy == 0) | (energy > _TINY))[:, None]
        return ((apart | is_self) & (norms >= own) & in_range).flatten(1).all(1)


def _in_runs(matrices: Tensor) -> Tensor:
    """Square matrices as [..., run, entry]. A float32 sum over a short run keeps its digits."""
    size = matrices.shape[-1]
    rows = max(n for n in range(1, max(_LONGEST_RUN // size, 1) + 1) if size % n == 0)
    return matrices.reshape(*matrices.shape[:-2], size // rows, rows * size)


def _inner_products(matrices: Tensor, products: Tensor) -> Tensor:
    """⟨matrices[h], products[h]⟩ as [h, window], of products [h, run, entry, window]."""
    return (_in_runs(matrices).unsqueeze(-2) @ products).sum((1, 2), dtype=torch.float64)


def _diagonal(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=1, dim2=2)[:, None]
