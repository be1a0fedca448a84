"""A primal-dual interior-point method in 160 bits or more, for what double precision cannot settle.

A square root turns a solver's 1e-10 into 1e-5, both at a low end near 0 and wherever the
constraints have no interior. This takes the HKM direction with Mehrotra's corrector.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx, fmpq
from numpy.typing import NDArray

from headproof.theory.certificates.exact import ZERO, exact, total
from headproof.theory.intervals.closed_form import Array
from headproof.theory.intervals.search.scaled import Scaled, Solution

Balls: TypeAlias = NDArray[Any]
"""An object array of arb numbers, of which only the midpoints matter."""

_FIRST_LOOK = 1e6
_MOST_STEPS = 80
_MOST_TERMS = 600
_MOST_SIZE = 64
_DIVERGED = 1e22
_DUAL_MARGIN = 1e-32
_STEP_SHARE = 0.95


def is_affordable(scaled: Scaled) -> bool:
    terms = sum(len(scaled.constraints[row].terms) for row, _, _ in _rows(scaled))
    return scaled.spectrum is None and scaled.size <= _MOST_SIZE and 0 < terms <= _MOST_TERMS


def solve_precisely(scaled: Scaled, sign: int, slack: float) -> Iterator[Solution]:
    """Maximise sign·tr(ΔX) over X ⪰ −slack·I: first roughly, then to within about `slack`.

    If no such X meets the constraints, the multipliers diverge along a Farkas certificate, and
    the solution has no factor.
    """
    bits = 64 + 2 * round(-math.log2(slack))
    with ctx.workprec(bits):
        path = _Path(scaled, sign, slack)
    for error in (slack * _FIRST_LOOK, slack):
        with ctx.workprec(bits):
            with suppress(np.linalg.LinAlgError, ZeroDivisionError):
                for _ in range(_MOST_STEPS):
                    if path.is_within(error):
                        break
                    path.step()
            solution = path.solution(error)
        yield solution


def _rows(scaled: Scaled) -> Iterator[tuple[int, fmpq, int]]:
    """Each limit as tr(AX) + side·s = b with s ≥ 0: its constraint, b and side."""
    for index, each in enumerate(scaled.constraints):
        if each.terms and each.at_most is not None:
            yield index, each.at_most, int(each.at_least != each.at_most)
        if each.terms and each.at_least is not None and each.at_least != each.at_most:
            yield index, each.at_least, -1


def _midpoints(vector: Balls) -> Balls:
    return np.fromiter((x.mid() for x in vector), object)


def _balls(matrix: arb_mat) -> Balls:
    return np.fromiter(matrix.mid().entries(), object).reshape(matrix.nrows(), matrix.ncols())


def _floats(matrix: arb_mat) -> Array:
    return np.fromiter(map(float, matrix.entries()), float).reshape(matrix.nrows(), -1)


def _symmetric(matrix: arb_mat) -> arb_mat:
    return ((matrix + matrix.transpose()) / 2).mid()


class _Cone:
    """A positive definite matrix M and a positive vector, with T·M·Tᵀ = I kept for step sizes."""

    def __init__(self, size: int, count: int) -> None:
        self.matrix = self.whitener = arb_mat(np.eye(size).tolist())
        self.vector: Balls = np.array([arb(1)] * count, dtype=object)

    def _whitened(self, matrix: arb_mat) -> Array:
        return _floats((self.whitener * matrix).mid() * self.whitener.transpose())

    def room(self, matrix: arb_mat, vector: Balls) -> float:
        """How much of this step keeps well inside the cone."""
        rates = [*np.linalg.eigvalsh(self._whitened(matrix)), *(vector / self.vector).astype(float)]
        return float(_STEP_SHARE / max(-min(rates), _STEP_SHARE))

    def move(self, share: float, matrix: arb_mat, vector: Balls) -> None:
        moved = (self.matrix + matrix * share).mid()
        correction = np.linalg.inv(np.linalg.cholesky(self._whitened(moved)))
        self.matrix, self.vector = moved, _midpoints(self.vector + vector * share)
        self.whitener = (arb_mat(correction.tolist()) * self.whitener).mid()


@dataclass(frozen=True)
class _Step:
    primal: tuple[arb_mat, Balls]
    dual: tuple[arb_mat, Balls]
    multipliers: Balls


class _Path:
    """The primal is (X, s), and the dual is Z = Σ y·A − objective with z = side·y."""

    def __init__(self, scaled: Scaled, sign: int, slack: float) -> None:
        self.scaled = scaled
        rows = list(_rows(scaled))
        self.owners = [index for index, _, _ in rows]
        terms = [scaled.constraints[index].terms for index in self.owners]
        self.starts = np.cumsum([0, *map(len, terms)])[:-1]
        self.row_of = np.repeat(np.arange(len(rows)), list(map(len, terms)))
        self.i, self.j = np.array([(i, j) for each in terms for i, j, _ in each]).T
        self.c = np.array([arb(c) for each in terms for _, _, c in each], dtype=object)
        sides = np.array([side for _, _, side in rows])
        self.slacked = np.flatnonzero(sides)
        self.sides = sides[self.slacked].astype(object)
        traces = (total(c for i, j, c in each if i == j) for each in terms)
        limits = (
            b + exact(slack) * (t + side) for (_, b, side), t in zip(rows, traces, strict=True)
        )
        self.b = np.array(list(map(arb, limits)), dtype=object)
        self.unit = arb_mat(np.eye(scaled.size).tolist())
        self.objective = arb_mat(scaled.objective) * sign - self.unit * _DUAL_MARGIN
        self.primal, self.dual = (_Cone(scaled.size, len(self.slacked)) for _ in range(2))
        self.y: Balls = self.b * 0

    def _apply(self, matrix: arb_mat, vector: Balls) -> Balls:
        values: Balls = np.add.reduceat(self.c * _balls(matrix)[self.i, self.j], self.starts)
        values[self.slacked] += self.sides * vector
        return values

    def _combine(self, y: Balls) -> tuple[arb_mat, Balls]:
        matrix = np.zeros((self.scaled.size,) * 2, dtype=object)
        np.add.at(matrix, (self.i, self.j), self.c * y[self.row_of])
        return _symmetric(arb_mat(matrix.tolist())), self.sides * y[self.slacked]

    def _dual_residual(self, y: Balls) -> tuple[arb_mat, Balls]:
        matrix, vector = self._combine(y)
        return (matrix - self.objective - self.dual.matrix).mid(), vector - self.dual.vector

    def _limit(self) -> float:
        return float(self.b @ self.y)

    def is_within(self, error: float) -> bool:
        missed = self.b - self._apply(self.primal.matrix, self.primal.vector)
        errors = (missed.astype(float), _floats(self._dual_residual(self.y)[0]))
        gap = _pairing(self.primal.matrix, self.primal.vector, self.dual.matrix, self.dual.vector)
        growth = max(-self._limit(), float(self.primal.matrix.trace()) * 1e-8)
        return growth > _DIVERGED or max(gap, *(np.abs(e).max() for e in errors)) < error

    def _schur_inverse(self, inverse: arb_mat) -> arb_mat:
        x, w, i, j = _balls(self.primal.matrix), _balls(inverse), self.i, self.j
        crossed = x[np.ix_(j, i)] * w[np.ix_(i, j)]
        straight = x[np.ix_(i, i)] * w[np.ix_(j, j)] + x[np.ix_(j, j)] * w[np.ix_(i, i)]
        pairs = (crossed + crossed.T + straight) * self.c
        schur = (
            np.add.reduceat(np.add.reduceat(pairs, self.starts, 1).T * self.c, self.starts, 1) / 4
        )
        schur[self.slacked, self.slacked] += self.primal.vector / self.dual.vector
        # Repeated equalities would make the system singular.
        np.fill_diagonal(schur, schur.diagonal() + schur.diagonal() * 2.0 ** (24 - ctx.prec))
        return _inverse(arb_mat(schur.tolist()).mid())

    def step(self) -> None:
        x, s, z = self.primal.matrix, self.primal.vector, self.dual.vector
        inverse = _inverse(self.dual.matrix)
        solver = self._schur_inverse(inverse)

        def towards(centre: arb_mat, centres: Balls) -> _Step:
            """Newton's step for XZ = centre and sz = centres."""

            def primal(dual: tuple[arb_mat, Balls]) -> tuple[arb_mat, Balls]:
                matrix = _symmetric((centre - x * dual[0]).mid() * inverse)
                return matrix, _midpoints((centres - s * dual[1]) / z)

            missed = self._apply(*primal(self._dual_residual(self.y))) - self.b
            change = _balls(solver * arb_mat(_midpoints(missed)[:, None].tolist()))[:, 0]
            dual = self._dual_residual(self.y + change)
            target, targets = primal(dual)
            return _Step((target - x, targets - s), dual, change)

        guess = towards(self.unit * 0, s * 0)
        share = min(self.primal.room(*guess.primal), self.dual.room(*guess.dual))
        gap = _pairing(x, s, self.dual.matrix, z) / (self.scaled.size + len(s))
        centre = gap * (1 - share) ** 2
        (dx, ds), (dz, dzs) = guess.primal, guess.dual
        step = towards(self.unit * centre - dx * dz, centre - ds * dzs)
        share = min(self.primal.room(*step.primal), self.dual.room(*step.dual))
        self.primal.move(share, *step.primal)
        self.dual.move(share, *step.dual)
        self.y = _midpoints(self.y + step.multipliers * share)

    def solution(self, error: float) -> Solution:
        diverged = -self._limit() > _DIVERGED
        multipliers = [ZERO] * len(self.scaled.constraints)
        for owner, y in zip(self.owners, self.y / (-self._limit() if diverged else 1), strict=True):
            multipliers[owner] += fmpq((y * 2**160).mid().floor().mid().unique_fmpz(), 2**160)
        if diverged:
            return Solution(None, multipliers, None, error=1 / _DIVERGED)
        return Solution(_floats(_inverse(self.primal.whitener)), multipliers, None, error)


def _inverse(matrix: arb_mat) -> arb_mat:
    return matrix.solve(arb_mat(np.eye(matrix.nrows()).tolist()), algorithm="approx").mid()


def _pairing(x: arb_mat, s: Balls, z: arb_mat, zs: Balls) -> float:
    return float((x * z).trace() + sum(s * zs))
