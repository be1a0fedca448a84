"""Inverses, determinants and spectra of matrices of exact numbers."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array, Entries, entries_of
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import CannotEvaluate, Real, Undecided
from headproof.checks.libraries.arrays import (
    Operation,
    as_tensors,
    lifted,
    numbers_in_use,
    without_tensors,
)

# The characteristic polynomial of a larger matrix of long fractions takes minutes.
_LARGEST_EXACT_SPECTRUM, _LARGEST_SPECTRUM = 24, 256
_WORST_CONDITION = 10**12


class _Singular(NamedTuple):
    U: None
    S: Any
    Vh: None


class _Eigen(NamedTuple):
    eigenvalues: Any
    eigenvectors: None


def _of_each_matrix(function: Callable[[Entries], Any]) -> Operation:
    def of_stack(matrices: Entries) -> Any:
        return function(matrices) if matrices.ndim == 2 else [*map(of_stack, matrices)]

    return lambda a: Array(np.array(of_stack(entries_of(a)), dtype=object))


def _matrix(entries: Entries) -> Any:
    if any(isinstance(x, float) for x in entries.flat):
        raise ValueError("the matrix is not finite")
    if all(isinstance(x, fmpq) for x in entries.flat):
        return fmpq_mat(entries.tolist())
    return arb_mat([[reals.enclosure(x) for x in row] for row in entries])


def _real(number: fmpq | arb) -> Real:
    if isinstance(number, arb) and not number.is_finite():
        raise Undecided
    return number if isinstance(number, fmpq) else Ball(number, object())


def _inverse(entries: Entries) -> list[list[Real]]:
    try:
        return [[*map(_real, row)] for row in _matrix(entries).inv().tolist()]
    except ZeroDivisionError:
        raise Undecided from None


def _spectrum(entries: Entries) -> list[Real]:
    """The eigenvalues of a symmetric matrix, given its lower triangle, from the least up."""
    if len(entries) > _LARGEST_SPECTRUM:
        raise CannotEvaluate(f"it takes the spectrum of a matrix of over {_LARGEST_SPECTRUM} rows")
    symmetric = np.where(np.tri(len(entries), dtype=bool), entries, entries.T)
    matrix = _matrix(symmetric)
    if len(entries) > _LARGEST_EXACT_SPECTRUM:
        return _enclosed_spectrum(arb_mat(matrix))
    if isinstance(matrix, fmpq_mat):
        return _roots(matrix.charpoly())
    # By Weyl's inequality, no eigenvalue is farther from the middle matrix's than the radii's sum.
    balls = matrix.entries()
    middle = fmpq_mat(len(entries), len(entries), [_dyadic(ball.mid()) for ball in balls])
    slack = arb(0, sum(ball.rad() for ball in balls))
    return [_real(reals.enclosure(root) + slack) for root in _roots(middle.charpoly())]


def _enclosed_spectrum(matrix: arb_mat) -> list[Real]:
    """To about 11 digits of the largest. Floats guess the eigenvectors Q, and are not trusted.

    By Weyl's inequality, the eigenvalues of QᵀAQ are near the guessed ones. By Ostrowski's
    theorem, each is that of A times a number between the extreme eigenvalues of QᵀQ.
    """
    unit = max(x.abs_upper() for x in matrix.entries()) or arb(1)
    scaled = matrix * (1 / unit)
    guesses, vectors = np.linalg.eigh(np.array(scaled.tolist(), dtype=float))
    basis = arb_mat(vectors.tolist())

    def miss(product: arb_mat, diagonal: Any) -> arb:
        errors = (product - arb_mat(np.diag(diagonal).tolist())).entries()
        return arb(0, sum((x.abs_upper() ** 2 for x in errors), arb(0)).sqrt().upper())

    shift = miss(basis.transpose() * scaled * basis, guesses)
    stretch = 1 + miss(basis.transpose() * basis, np.ones(len(guesses)))
    return [_real((guess + shift) / stretch * unit) for guess in sorted(guesses.tolist())]


def _dyadic(number: arb) -> fmpq:
    mantissa, exponent = number.man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def _roots(polynomial: Any) -> list[Any]:
    """Those of a polynomial with only real roots. Equal roots of equal factors tie exactly."""
    roots: list[fmpq | Ball] = []
    for factor, times in polynomial.factor()[1]:
        if factor.degree() == 1:
            roots += [-factor[0] / factor[1]] * times
        else:
            found = sorted((root.real for root, _ in factor.complex_roots()), key=arb.mid)
            name = tuple(factor.coeffs())
            roots += [Ball(x, ("root", name, at)) for at, x in enumerate(found)] * times
    with ctx.workprec(4 * ctx.prec):
        return sorted(roots, key=lambda root: reals.enclosure(root).mid())


_eigvalsh = _of_each_matrix(_spectrum)


def _svdvals(a: Any) -> Any:
    matrix = lifted(a)
    wide = matrix if matrix.shape[-2] <= matrix.shape[-1] else matrix.mT
    squares = np.flip(_eigvalsh(wide @ wide.mT), -1)
    return lifted(np.frompyfunc(_root_of_a_square, 1, 1)(entries_of(squares)))


def _root_of_a_square(x: Real) -> Real:
    if isinstance(x, Ball) and reals.known_sign(x) is None:
        return _real(x.enclosure.nonnegative_part().sqrt())
    return reals.apply("sqrt", x)


def _pinv(name: str) -> Operation:
    """For a matrix that varies, only where the library would cut no singular value off."""

    def pinv(a: Any, *rest: Any, **options: Any) -> Any:
        if (found := _in_floats(name, a, *rest, **options)) is not NotImplemented:
            return found
        if rest or options:
            raise ValueError("these options are not supported")
        is_tall = lifted(a).shape[-2] >= lifted(a).shape[-1]
        tall = lifted(a) if is_tall else lifted(a).mT
        inverse = np.linalg.inv(tall.mT @ tall) @ tall.mT
        if np.linalg.norm(tall) * np.linalg.norm(inverse) > _WORST_CONDITION:
            raise Undecided
        return inverse if is_tall else inverse.mT

    return pinv


def _lu_solve(factors: Any, b: Any) -> Any:
    return _in_floats("scipy.linalg.lu_solve", factors, np.eye(len(b))) @ lifted(b)


def _in_floats(name: str, a: Any, *rest: Any, **options: Any) -> Any:
    given = as_tensors(a) if name.startswith("torch.") else a
    return without_tensors(numbers_in_use().in_floats(resolve_name(name), (given, *rest), options))


def _without_vectors(name: str, result: Callable[[Any], Any]) -> Operation:
    """A matrix that varies has only its spectrum, and None fails as soon as it is used."""

    def decomposition(a: Any, *rest: Any, **options: Any) -> Any:
        if (found := _in_floats(name, a, *rest, **options)) is not NotImplemented:
            return found
        if rest or options.keys() - {"full_matrices", "compute_uv"}:
            raise ValueError("these options are not supported")
        is_bare = not options.get("compute_uv", True) and not name.startswith("torch.")
        return _svdvals(a) if is_bare else result(a)

    return decomposition


_LIBRARIES = ("numpy.linalg", "scipy.linalg", "torch.linalg")
OPERATIONS: dict[str, Operation] = {
    "numpy.linalg.inv": _of_each_matrix(_inverse),
    "numpy.linalg.det": _of_each_matrix(lambda entries: _real(_matrix(entries).det())),
    "numpy.linalg.eigvalsh": _eigvalsh,
    "numpy.linalg.svdvals": _svdvals,
    "scipy.linalg.lu_solve": _lu_solve,
    **{f"{library}.pinv": _pinv(f"{library}.pinv") for library in _LIBRARIES},
    **{
        name: _without_vectors(name, lambda a: _Singular(None, _svdvals(a), None))
        for name in (*(f"{library}.svd" for library in _LIBRARIES), "torch.svd")
    },
    **{
        name: _without_vectors(name, lambda a: _Eigen(_eigvalsh(a), None))
        for name in (f"{library}.eigh" for library in _LIBRARIES)
    },
}
