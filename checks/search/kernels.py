"""Kernels that merge, split and leak tokens, and permutations. Their rows are weights too."""

from collections.abc import Callable

import numpy as np

from headproof.checks.search.rows import Scales
from headproof.checks.witnesses.cases import Floats

# From two normalised rows, which a kernel may look at, to a matrix with as many rows.
Kernel = Callable[[Floats, Floats, Scales], Floats]


def _sending(targets: np.ndarray[tuple[int, ...], np.dtype[np.int_]]) -> Floats:
    """Each token goes whole to its target."""
    used, columns = np.unique(targets, return_inverse=True)
    return np.eye(len(used))[columns]


def _merge_two(p: Floats, q: Floats, scales: Scales) -> Floats:
    targets = np.arange(len(p))
    gone = scales.token(len(p), 1)
    targets[gone] = scales.token(gone)
    return _sending(targets)


def _merge_groups(p: Floats, q: Floats, scales: Scales) -> Floats:
    groups = scales.token(len(p) + 1, min(3, len(p)))
    return _sending(scales.rng.permutation(len(p)) % groups)


def _merge_alike(p: Floats, q: Floats, scales: Scales) -> Floats:
    """Tokens with like ratios are merged, which loses the least of what tells the rows apart."""
    ranks = np.argsort(np.argsort(p / q, kind="stable"))
    below = int(np.sum(p < q))
    cuts = np.sort([below, *(scales.token(len(p), 1) for _ in range(1 + scales.token(2)))])
    return _sending(np.searchsorted(cuts, ranks, side="right"))


def _share(scales: Scales) -> float:
    return (0.5, 0.5, 0.25, 0.75, scales.step, 1 - scales.step, scales.tiny)[scales.token(7)]


def _split_one(p: Floats, q: Floats, scales: Scales) -> Floats:
    token, share = scales.token(len(p)), _share(scales)
    kernel = np.insert(np.eye(len(p)), (token + 1, len(p))[scales.token(2)], 0, axis=1)
    empty = int(np.argmin(kernel.sum(0)))
    kernel[token] *= 1 - share
    kernel[token, empty] = share
    return kernel


def _split_all(p: Floats, q: Floats, scales: Scales) -> Floats:
    return np.repeat(np.eye(len(p)), 2 + scales.token(2), axis=1)


def _pouring(giver: int, taker: int, share: float, n: int) -> Floats:
    kernel = np.eye(n)
    kernel[giver, giver] -= share
    kernel[giver, taker] += share
    return kernel


def _pour_into_smallest(p: Floats, q: Floats, scales: Scales) -> Floats:
    """A small weight grows by about its own size, or by more."""
    taker = int(np.argsort(p + q, kind="stable")[scales.token(2)])
    share = (p + q)[taker] * 2.0 ** scales.token(8 if scales.token(2) else 40, -2)
    return _pouring(int(np.argmax(p + q)), taker, min(float(share), 0.5), len(p))


def _leak_all(p: Floats, q: Floats, scales: Scales) -> Floats:
    kept = np.full(len(p), _share(scales)) * (
        scales.rng.integers(1, 5, len(p)) / 4
    ) ** scales.token(2)
    kernel = np.diag(kept)
    kernel[:, 0] += 1 - kept
    return kernel


def _permutation(p: Floats, q: Floats, scales: Scales) -> Floats:
    n, choice = len(p), scales.token(4)
    order = scales.rng.permutation(n) if choice == 0 else np.roll(np.arange(n), choice == 1)
    if choice > 1:
        first = (n - 1, scales.token(n, 1))[choice - 2]
        second = scales.token(first)
        order[[first, second]] = second, first
    return np.eye(n)[order]


def _dense(p: Floats, q: Floats, scales: Scales) -> Floats:
    return scales.integers(len(p) * 3).reshape(len(p), 3) ** 3


KERNELS: dict[str, Kernel] = {
    "merge-two": _merge_two,
    "merge-alike": _merge_alike,
    "merge-groups": _merge_groups,
    "split-one": _split_one,
    "split-all": _split_all,
    "leak-one": lambda p, q, scales: _pouring(scales.token(len(p), 1), 0, _share(scales), len(p)),
    "leak-all": _leak_all,
    "pour": lambda p, q, scales: _pouring(
        scales.token(len(p)), scales.token(len(p)), _share(scales), len(p)
    ),
    "pour-into-smallest": _pour_into_smallest,
    "dilute": lambda p, q, scales: np.eye(len(p)) + _share(scales) * scales.integers(len(p)),
    "permute": _permutation,
    "dense": _dense,
}
