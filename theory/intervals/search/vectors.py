"""From a solver's Gram matrix to value vectors that meet the constraints to rounding error."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from headproof.theory.intervals.closed_form import Array
from headproof.theory.intervals.search.scaled import Scaled

# Singular values and vectors below these sizes are dropped, for the fewest dimensions first.
_CUTOFFS = (1e-3, 1e-5, 1e-7, 1e-11, 0)
_NEAR_LIMIT = 1e-7
_MET = 2e-15
_MOST_STEPS = 12


def factor_of(gram: Array) -> Array:
    eigenvalues, vectors = np.linalg.eigh(gram)
    factor: Array = vectors * np.sqrt(np.maximum(eigenvalues, 0))
    return factor


def centred(scaled: Scaled, factor: Array) -> Array:
    """Shared values give the same distance when moved together, and are most precise near 0."""
    units = np.array([[float(unit)] for unit in scaled.units])
    moved: Array = factor - (factor * units).mean(axis=0) / units
    return moved


def polished(scaled: Scaled, factor: Array) -> Iterator[Array]:
    """Vectors near `factor`, in the problem's own units and in rising dimension."""
    units = np.array([0.0 if i in scaled.zero else float(u) for i, u in enumerate(scaled.units)])
    factor = factor * (units > 0)[:, None]
    sizes = np.maximum(np.linalg.norm(factor, axis=1, keepdims=True), 1)
    _, singular, axes = np.linalg.svd(factor / sizes, full_matrices=False)
    norms = np.linalg.norm(factor, axis=1)
    trials = (
        (max(1, int((singular > cut * singular[0]).sum())), tuple(norms > cut)) for cut in _CUTOFFS
    )
    for rank, kept in dict.fromkeys(trials):
        vectors = factor @ axes[:rank].T * np.array(kept)[:, None]
        for _ in range(_MOST_STEPS):
            if (step := _newton_step(scaled, vectors)) is None:
                break
            vectors = vectors + step
        yield vectors * units[:, None]


def _newton_step(scaled: Scaled, vectors: Array) -> Array | None:
    """The least change that brings what is beyond a limit back, and holds what is at one."""
    low, high = scaled.limits
    values = scaled.coefficients @ (vectors @ vectors.T).ravel()
    held = np.flatnonzero((values < low + _NEAR_LIMIT) | (values > high - _NEAR_LIMIT))
    rows = scaled.coefficients[held]
    axes, spectral_misses = _held_eigenvalues(scaled, vectors)
    misses = np.r_[(np.clip(values, low, high) - values)[held], np.diag(spectral_misses).ravel()]
    norms = np.linalg.norm(vectors, axis=1)
    scales = np.r_[abs(rows) @ np.outer(norms, norms).ravel(), np.ones(len(axes) ** 2)]
    if (np.abs(misses) <= _MET * scales).all() or not np.abs(misses).max() < 1:
        return None

    def forward(step: Array) -> Array:
        half = step.reshape(vectors.shape) @ vectors.T
        change = half + half.T
        return np.concatenate([rows @ change.ravel(), (axes @ change @ axes.T).ravel()])

    def backward(weights: Array) -> Array:
        linear, spectral = np.split(weights, [len(held)])
        matrix = (rows.T @ linear).reshape(scaled.size, scaled.size)
        matrix = matrix + axes.T @ spectral.reshape(len(axes), len(axes)) @ axes
        step: Array = ((matrix + matrix.T) @ vectors).ravel()
        return step

    jacobian = LinearOperator((len(misses), vectors.size), forward, backward, dtype=np.float64)
    step = lsqr(jacobian, misses, atol=1e-10, btol=1e-10, iter_lim=300)[0]
    return np.reshape(step, vectors.shape)


def _held_eigenvalues(scaled: Scaled, vectors: Array) -> tuple[Array, Array]:
    if scaled.spectrum is None:
        return np.zeros((0, scaled.size)), np.zeros(0)
    basis, least, most = scaled.spectrum
    eigenvalues, axes = np.linalg.eigh(basis @ vectors @ vectors.T @ basis.T)
    held = (eigenvalues > most - _NEAR_LIMIT) | ((eigenvalues < least + _NEAR_LIMIT) & (least > 0))
    return axes.T[held] @ basis, (np.clip(eigenvalues, least, most) - eigenvalues)[held]
