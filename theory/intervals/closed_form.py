"""The ends of the distance interval where a formula gives them, in distance units.

Tokens lie along the last axis, so each formula runs on one pair of rows, on a batch of pairs and
on the traced terms of the theorems. The radius and unshared intervals start at 0.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]


def radius_high(p: Array, q: Array, radius: Array | float) -> Array:
    """Shared values of norm at most `radius`: R‖p − q‖₁."""
    high: Array = radius * np.sum(np.abs(p - q), axis=-1)
    return high


def unshared_high(radius: Array | float) -> Array | float:
    """Each head's own values, of norm at most `radius`: 2R, whatever the rows."""
    return 2 * radius


def shared_lengths(p: Array, q: Array, norms: Array) -> Array:
    """The lengths of the vectors (pᵢ − qᵢ)·vᵢ, whose sum is the output difference."""
    return norms * np.abs(p - q)


def own_lengths(p: Array, q: Array, norms_p: Array, norms_q: Array) -> Array:
    """The lengths of the vectors pᵢ·vᵢ and −qᵢ·v′ᵢ, whose sum is the output difference."""
    return np.concatenate([norms_p * p, norms_q * q], axis=-1)


def norms_low(lengths: Array) -> Array:
    """The shortest sum of vectors of these lengths: all the others oppose the longest."""
    low: Array = np.maximum(0, 2 * np.max(lengths, axis=-1) - np.sum(lengths, axis=-1))
    return low


def norms_high(lengths: Array) -> Array:
    """The longest sum of vectors of these lengths: they all point the same way."""
    high: Array = np.sum(lengths, axis=-1)
    return high


def spectral_end(p: Array, q: Array, eigenvalue: Array | float) -> Array:
    """√λ·‖p − q‖, for the least or the greatest eigenvalue λ of G on the sum-zero subspace."""
    end: Array = np.sqrt(eigenvalue * np.sum((p - q) ** 2, axis=-1))
    return end
