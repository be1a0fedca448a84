"""From a solver's multipliers to exact ones, which leave a matrix that really is semidefinite."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from flint import fmpq

from headproof.theory.certificates.bounds import Dual, dual_matrix
from headproof.theory.certificates.exact import ONE, ZERO, as_matrix, exact, total
from headproof.theory.certificates.gram import Constraint
from headproof.theory.intervals.closed_form import Array
from headproof.theory.intervals.search.linear import null_space, onto_equations
from headproof.theory.intervals.search.scaled import (
    Scaled,
    Solution,
    floats,
    power_of_two,
    sum_zero_basis,
)

_SHIFTS = (1, 30, 10**3, 10**5, 10**8)
_NOISE = 1e-7
_ROUND = 64
_DIRECTION_GRID = 2**56


class Repair:
    def __init__(self, scaled: Scaled) -> None:
        self.scaled = scaled
        self.problem = scaled.problem

    def _unscaled(self, multipliers: list[fmpq]) -> list[fmpq]:
        pairs = zip(multipliers, self.scaled.divisors, strict=True)
        return [y * self.scaled.squared_reach / divisor for y, divisor in pairs]

    @property
    def _spectral_weight(self) -> fmpq:
        return self.scaled.squared_reach / self.scaled.spectral_unit**2

    @cached_property
    def cushion(self) -> Dual:
        """Every stated upper limit on a squared length. Adding them raises the eigenvalues."""
        multipliers = self._unscaled([_length_sign(each) for each in self.scaled.constraints])
        if self.scaled.spectrum is None:
            return Dual(tuple(multipliers), ())
        directions = [_sum_zero(row) for row in sum_zero_basis(self.scaled.size)]
        return Dual((*multipliers, *[self._spectral_weight] * len(directions)), tuple(directions))

    def free_directions(self, sign: int = 0) -> list[list[fmpq]]:
        """A basis of the combinations of values whose length nothing limits directly."""
        matrix = dual_matrix(self.problem, self.cushion)
        return null_space(matrix + self.problem.objective if sign < 0 else matrix)

    def rounded(self, solution: Solution) -> Dual:
        """A few round multipliers often show a conflict, or that the distance is exactly 0."""
        step = power_of_two(max(map(abs, solution.multipliers), default=ZERO)) / _ROUND
        steps = [(y / step + ONE / 2).floor() * step for y in solution.multipliers]
        return Dual(tuple(self._unscaled(steps)), ())

    def candidates(self, solution: Solution, sign: int) -> Iterator[Dual]:
        """Exact multipliers near the solution's, each with more cushion than the last."""
        pairs = zip(solution.multipliers, self.scaled.constraints, strict=True)
        signed = [ZERO if (c.at_most if y > 0 else c.at_least) is None else y for y, c in pairs]
        weights, directions = self._directions(solution)
        starts = [self._unscaled(signed)]
        if self.scaled.spectrum is None and (free := self.free_directions(sign)):
            starts.insert(0, self._vanishing_on(free, signed, sign))
        for start in starts:
            dual = Dual((*start, *weights), directions)
            least = self._shortfall(dual, sign, solution.error)
            for factor in _SHIFTS:
                yield self._cushioned(dual, power_of_two(exact(2 * least * factor)), sign)

    def _shortfall(self, dual: Dual, sign: int, error: float) -> float:
        matrix = dual_matrix(self.problem, dual) - sign * self.problem.objective
        eigenvalues = np.linalg.eigvalsh(floats(self.scaled.matrix(matrix)))
        visible = -eigenvalues[0] > 1e-14 * np.abs(eigenvalues).max()
        return max(error, -eigenvalues[0] if visible else 0.0)

    def _cushioned(self, dual: Dual, shift: fmpq, sign: int) -> Dual:
        # At the low end, shrinking the multipliers leaves some of Δ over as a further cushion.
        kept = [y * (1 - shift) if sign < 0 else y for y in dual.multipliers]
        added = [shift * y for y in self.cushion.multipliers]
        count = len(self.problem.constraints)
        linear = (a + b for a, b in zip(kept[:count], added[:count], strict=True))
        directions = dual.directions + self.cushion.directions
        return Dual((*linear, *kept[count:], *added[count:]), directions)

    def _directions(self, solution: Solution) -> tuple[list[fmpq], tuple[tuple[fmpq, ...], ...]]:
        if solution.spectral_duals is None:
            return [], ()
        upper, lower = solution.spectral_duals
        weights, vectors = np.linalg.eigh(upper - lower)
        kept = np.abs(weights) > 1e-13 * np.abs(weights).max()
        directions = vectors.T[kept] @ sum_zero_basis(self.scaled.size)
        return (
            [exact(weight) * self._spectral_weight for weight in weights[kept]],
            tuple(_sum_zero(row) for row in directions),
        )

    def _vanishing_on(self, free: list[list[fmpq]], scaled: list[fmpq], sign: int) -> list[fmpq]:
        """No cushion reaches a free direction, so the matrix must be exactly 0 along it."""
        noise = exact(_NOISE) * max(map(abs, scaled), default=ZERO)
        order = sorted(range(len(scaled)), key=lambda k: -abs(scaled[k]))
        start = self._unscaled([y if abs(y) > noise else ZERO for y in scaled])
        rights = (as_matrix(free) * self.problem.objective * sign).tolist()
        equations: list[list[fmpq]] = []
        for direction, right in zip(free, rights, strict=True):
            rows = [[ZERO] * len(order) + [value] for value in right]
            for column, k in enumerate(order):
                for i, j, c in self.problem.constraints[k].terms:
                    rows[i][column] += c * direction[j] / 2
                    rows[j][column] += c * direction[i] / 2
            equations += filter(any, rows)
        for k, y in zip(order, onto_equations(equations, [start[k] for k in order]), strict=True):
            start[k] = y
        return start


def _length_sign(each: Constraint) -> fmpq:
    """1 if the constraint limits a sum of squared lengths from above, −1 if its negative does."""
    used = sorted({k for i, j, _ in each.terms for k in (i, j)})
    matrix = np.zeros((len(used), len(used)))
    for i, j, c in each.terms:
        matrix[used.index(i), used.index(j)] += float(c)
    eigenvalues = np.linalg.eigvalsh(matrix + matrix.T)
    if each.at_most is not None and (eigenvalues > -1e-14).all():
        return ONE
    return -ONE if each.at_least is not None and (eigenvalues < 1e-14).all() else ZERO


def _sum_zero(direction: Array) -> tuple[fmpq, ...]:
    rest = [fmpq(round(x * _DIRECTION_GRID), _DIRECTION_GRID) for x in direction[1:].tolist()]
    return (-total(rest), *rest)
