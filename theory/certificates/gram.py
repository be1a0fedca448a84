"""An interval problem, stated exactly: rows, and what is known of the values' Gram matrix G."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from flint import fmpq, fmpq_mat
from pydantic import StrictInt

from headproof.theory.certificates.exact import (
    ZERO,
    Matrix,
    Rational,
    as_matrix,
    limit_denominators,
    total,
)
from headproof.theory.certificates.sealing import require

MOST_VECTORS = 128
"""The largest Gram matrix that is ever written out, solved for or tested."""

Range: TypeAlias = tuple[fmpq | None, fmpq | None]


@dataclass(frozen=True)
class Constraint:
    """at_least ≤ Σ c·G[i, j] ≤ at_most, over the terms (i, j, c). None is no limit."""

    terms: tuple[tuple[StrictInt, StrictInt, Rational], ...]
    at_least: Rational | None
    at_most: Rational | None

    def excess(self, value: fmpq) -> fmpq:
        """How far `value` lies outside the limits."""
        below = ZERO if self.at_least is None else self.at_least - value
        above = ZERO if self.at_most is None else value - self.at_most
        return max(below, above, ZERO)

    def at(self, gram: fmpq_mat) -> fmpq:
        return total(c * gram[i, j] for i, j, c in self.terms)


@dataclass(frozen=True)
class Problem:
    """One row of `p` and of `q` for each query. With own values, q's vectors follow p's in G."""

    p: Matrix
    q: Matrix
    values: Literal["shared", "own"]
    constraints: tuple[Constraint, ...]
    spectrum: tuple[Rational, Rational] | None

    def validate(self) -> None:
        rows = self.p + self.q
        limit_denominators(self._numbers())
        require(len(self.p) == len(self.q), "p and q have different numbers of queries")
        require(len({len(row) for row in rows}) == 1, "the rows are missing or differ in length")
        require(all(total(row) == 1 and min(row) >= 0 for row in rows), "a row is not a row")
        indices = {k for each in self.constraints for i, j, _ in each.terms for k in (i, j)}
        require(indices <= set(range(self.size)), "a constraint names a vector that is not there")
        if self.spectrum is not None:
            require(self.values == "shared", "a spectrum needs shared values")
            require(0 <= self.spectrum[0] <= self.spectrum[1], "the spectrum is not a range")

    def _numbers(self) -> Iterable[fmpq]:
        for row in self.p + self.q:
            yield from row
        for each in self.constraints:
            yield from (c for _, _, c in each.terms)
            yield from filter(None, (each.at_least, each.at_most))

    @cached_property
    def differences(self) -> list[list[fmpq]]:
        """For each query, the δ for which the output difference is Vᵀδ."""
        pairs = zip(self.p, self.q, strict=True)
        if self.values == "own":
            return [[*p, *(-weight for weight in q)] for p, q in pairs]
        return [[a - b for a, b in zip(p, q, strict=True)] for p, q in pairs]

    @property
    def size(self) -> int:
        """The number of value vectors."""
        return len(self.differences[0])

    @cached_property
    def objective(self) -> fmpq_mat:
        """Δ, the mean of δδᵀ: the squared distance is tr(GΔ)."""
        self.require_small()
        stacked = as_matrix(self.differences)
        return stacked.transpose() * stacked / len(self.p)

    def require_small(self) -> None:
        require(self.size <= MOST_VECTORS, f"this evidence is for up to {MOST_VECTORS} vectors")

    @cached_property
    def _entry_limits(self) -> dict[tuple[int, int], tuple[list[fmpq], list[fmpq]]]:
        limits: dict[tuple[int, int], tuple[list[fmpq], list[fmpq]]] = {}
        for each in self.constraints:
            if len(each.terms) == 1 and each.terms[0][2] == 1:
                i, j, _ = each.terms[0]
                lows, highs = limits.setdefault((min(i, j), max(i, j)), ([], []))
                lows += [] if each.at_least is None else [each.at_least]
                highs += [] if each.at_most is None else [each.at_most]
        return limits

    def entry_range(self, i: int, j: int) -> Range:
        """The limits on G[i, j] that are stated for that entry alone."""
        lows, highs = self._entry_limits.get((min(i, j), max(i, j)), ([], []))
        return max(lows, default=None), min(highs, default=None)

    def combination(self, multipliers: Iterable[fmpq]) -> fmpq_mat:
        """The symmetric M for which tr(GM) is this combination of the constrained quantities."""
        self.require_small()
        matrix = fmpq_mat(self.size, self.size)
        for multiplier, each in zip(multipliers, self.constraints, strict=True):
            for i, j, c in each.terms:
                matrix[i, j] += multiplier * c
        return (matrix + matrix.transpose()) / 2
