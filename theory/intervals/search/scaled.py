"""A problem rescaled by powers of two, so that norms, constraints and distances are near 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import sparse

from headproof.theory.certificates.exact import ONE, ZERO, root_below, total
from headproof.theory.certificates.gram import Constraint, Problem
from headproof.theory.intervals.closed_form import Array

# A vector of norm 0 is solved for as one that is this short: the solver then has an interior.
_NEGLIGIBLE = fmpq(1, 2**60)
_FAR = fmpq(10**9)


@dataclass(frozen=True)
class Solution:
    """What a solver offers, in scaled units. Its multipliers may be off by about `error`."""

    factor: Array | None
    multipliers: list[fmpq]
    spectral_duals: tuple[Array, Array] | None
    error: float


class Scaled:
    """The unknown is X, with G[i, j] = units[i]·units[j]·X[i, j]."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.size = problem.size
        self.zero = {i for i in range(self.size) if problem.entry_range(i, i)[1] == 0}
        self.units = _units(problem)
        self.divisors = [
            power_of_two(max((abs(c) for _, _, c in self._terms(each)), default=ZERO))
            for each in problem.constraints
        ]
        self.constraints = list(map(self._constraint, problem.constraints, self.divisors))
        reach = total(root_below(problem.objective[i, i]) * u for i, u in enumerate(self.units))
        self.squared_reach = power_of_two(reach**2)
        self.objective = self.matrix(problem.objective)

    def _terms(self, each: Constraint) -> list[tuple[int, int, fmpq]]:
        return [(i, j, c * self.units[i] * self.units[j]) for i, j, c in each.terms]

    def _constraint(self, each: Constraint, divisor: fmpq) -> Constraint:
        terms = tuple((i, j, c / divisor) for i, j, c in self._terms(each))
        low, high = (None if x is None else x / divisor for x in (each.at_least, each.at_most))
        if high == 0 and [(i == j, i in self.zero) for i, j, _ in terms] == [(True, True)]:
            low, high = None, ONE
        # Limits far beyond the norms only ever weaken, so multipliers stay valid for the original.
        low = None if low is None or low < -_FAR else min(low, _FAR)
        high = None if high is None or high > _FAR else max(high, -_FAR)
        return Constraint(terms, low, high)

    def matrix(self, original: fmpq_mat) -> fmpq_mat:
        """A matrix that is paired with G, such as Δ, in scaled units."""
        units = fmpq_mat(self.size, self.size)
        for i, unit in enumerate(self.units):
            units[i, i] = unit
        return units * original * units / self.squared_reach

    @cached_property
    def coefficients(self) -> sparse.csr_array:
        """One row for each constraint, against the flattened X."""
        entries = [
            (row, position, float(c) / 2)
            for row, each in enumerate(self.constraints)
            for i, j, c in each.terms
            for position in (i * self.size + j, j * self.size + i)
        ]
        rows, columns, values = np.array(entries).reshape(-1, 3).T
        shape = (len(self.constraints), self.size**2)
        return sparse.csr_array((values, (rows.astype(int), columns.astype(int))), shape=shape)

    @cached_property
    def limits(self) -> tuple[Array, Array]:
        low = [-np.inf if c.at_least is None else float(c.at_least) for c in self.constraints]
        high = [np.inf if c.at_most is None else float(c.at_most) for c in self.constraints]
        return np.array(low), np.array(high)

    @cached_property
    def spectral_unit(self) -> fmpq:
        """The square root of the unit in which eigenvalues are measured."""
        most = ZERO if self.problem.spectrum is None else self.problem.spectrum[1]
        return power_of_two(root_below(most) or max(self.units))

    @cached_property
    def spectrum(self) -> tuple[Array, float, float] | None:
        """B and the limits on the eigenvalues of B·X·Bᵀ."""
        if self.problem.spectrum is None or self.size < 2:
            return None
        least, most = (float(x / self.spectral_unit**2) for x in self.problem.spectrum)
        units = np.array([float(unit / self.spectral_unit) for unit in self.units])
        return sum_zero_basis(self.size) * units, least, most


def sum_zero_basis(size: int) -> Array:
    """Haar's orthonormal rows. They are mostly zeros, which keeps the solver's work sparse."""
    basis = np.zeros((size - 1, size))
    spans = [(0, size)] if size > 1 else []
    for row in basis:
        start, stop = spans.pop()
        middle = (start + stop) // 2
        row[start:middle], row[middle:stop] = stop - middle, start - middle
        row /= np.linalg.norm(row)
        spans += [(a, b) for a, b in ((start, middle), (middle, stop)) if b - a > 1]
    return basis


def floats(matrix: fmpq_mat) -> Array:
    return np.array([float(x) for x in matrix.entries()]).reshape(matrix.nrows(), matrix.ncols())


def power_of_two(number: fmpq) -> fmpq:
    """Within a factor of 2 of `number`, and 1 for 0."""
    return fmpq(2) ** (number.p.bit_length() - number.q.bit_length()) if number else ONE


def _units(problem: Problem) -> list[fmpq]:
    """Each vector's likely norm: its own limit, or else the size of what it is tied to."""
    caps = [problem.entry_range(i, i)[1] for i in range(problem.size)]
    squares = [ZERO if problem.spectrum is None else problem.spectrum[1]] * problem.size
    for each in problem.constraints:
        touched = {k for i, j, _ in each.terms for k in (i, j)}
        weight = max((abs(c) for _, _, c in each.terms), default=ZERO) or ONE
        sizes = [abs(limit or ZERO) / weight for limit in (each.at_least, each.at_most)]
        largest = max(*sizes, *(caps[k] or ZERO for k in touched))
        for k in touched:
            squares[k] = max(squares[k], largest)
    known = [abs(square if cap is None else cap) for square, cap in zip(squares, caps, strict=True)]
    zero = min(filter(None, known), default=ONE) * _NEGLIGIBLE**2
    return [
        power_of_two(root_below(zero if cap == 0 else square or max(known)))
        for square, cap in zip(known, caps, strict=True)
    ]
