"""Outer bounds: why no values that meet the constraints can give a distance beyond an end."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from flint import fmpq, fmpq_mat

from headproof.theory.certificates.exact import (
    ZERO,
    Matrix,
    Rational,
    as_matrix,
    is_semidefinite,
    limit_denominators,
    root_above,
    root_below,
    total,
)
from headproof.theory.certificates.gram import Problem, Range
from headproof.theory.certificates.sealing import Rejected, require

Side: TypeAlias = Literal["low", "high"]
SIGNS: dict[Side, int] = {"low": -1, "high": 1}


@dataclass(frozen=True)
class Dual:
    """A multiplier for each constraint, then one for each direction.

    A direction f sums to 0, so the spectrum gives the constraint λ₋‖f‖² ≤ fᵀGf ≤ λ₊‖f‖².
    """

    multipliers: tuple[Rational, ...]
    directions: Matrix


Rule: TypeAlias = Literal["triangle", "spectrum", "entries"]
"""The dual solutions that have a closed form, which the checker works out for itself."""


def squared_bound(problem: Problem, side: Side, proof: Rule | Dual) -> fmpq:
    """The bound on the squared distance that `proof` establishes."""
    if isinstance(proof, Dual):
        return SIGNS[side] * dual_limit(problem, proof, SIGNS[side])
    rules = {"triangle": _by_triangle, "spectrum": _by_spectrum, "entries": _by_entries}
    return rules[proof](problem, side)


def dual_limit(problem: Problem, dual: Dual, sign: int) -> fmpq:
    """An upper limit on sign·tr(GΔ). With sign 0, a negative limit shows that no G exists.

    The multipliers add the constraints up to tr(GM) ≤ limit. If M − sign·Δ is semidefinite,
    then so long as G is too, sign·tr(GΔ) ≤ tr(GM).
    """
    limit_denominators(number for row in (dual.multipliers, *dual.directions) for number in row)
    ranges: list[Range] = [(each.at_least, each.at_most) for each in problem.constraints]
    ranges += [_spectral_range(problem, direction) for direction in dual.directions]
    require(len(dual.multipliers) == len(ranges), "there is not one multiplier to a constraint")
    limit = total(map(_largest_product, dual.multipliers, ranges))
    require(
        is_semidefinite(dual_matrix(problem, dual) - sign * problem.objective),
        "the multipliers leave a matrix that is not semidefinite",
    )
    return limit


def dual_matrix(problem: Problem, dual: Dual) -> fmpq_mat:
    count = len(problem.constraints)
    matrix = problem.combination(dual.multipliers[:count])
    if dual.directions:
        pairs = zip(dual.multipliers[count:], dual.directions, strict=True)
        weighted = as_matrix([[weight * x for x in direction] for weight, direction in pairs])
        matrix += weighted.transpose() * as_matrix(dual.directions)
    return matrix


def _largest_product(multiplier: fmpq, limits: Range) -> fmpq:
    if multiplier == 0:
        return ZERO
    limit = limits[1] if multiplier > 0 else limits[0]
    if limit is None:
        raise Rejected("the proof uses a limit that was not stated")
    return multiplier * limit


def _spectral_range(problem: Problem, direction: list[fmpq] | tuple[fmpq, ...]) -> Range:
    if problem.spectrum is None:
        raise Rejected("the proof uses a spectrum that was not stated")
    require(len(direction) == problem.size, "a direction has the wrong length")
    require(total(direction) == 0, "a direction does not sum to 0")
    square = total(x * x for x in direction)
    return problem.spectrum[0] * square, problem.spectrum[1] * square


def _by_spectrum(problem: Problem, side: Side) -> fmpq:
    """Each δ is a direction."""
    sign = fmpq(SIGNS[side])
    ranges = [_spectral_range(problem, delta) for delta in problem.differences]
    return sign * total(_largest_product(sign, limits) for limits in ranges) / len(ranges)


def _by_entries(problem: Problem, side: Side) -> fmpq:
    """tr(GΔ) is a sum of multiples of the entries of G, each of which has stated limits."""
    sign, indices = SIGNS[side], range(problem.size)
    return sign * total(
        _largest_product(sign * problem.objective[i, j], problem.entry_range(i, j))
        for i in indices
        for j in indices
    )


def norm_ranges(problem: Problem) -> list[tuple[fmpq, fmpq | None]]:
    """The stated limits on each ‖vᵢ‖, rounded outwards."""
    squares = (problem.entry_range(i, i) for i in range(problem.size))
    return [
        (root_below(low or ZERO), None if high is None else root_above(high))
        for low, high in squares
    ]


def _by_triangle(problem: Problem, side: Side) -> fmpq:
    """Σδᵢvᵢ is no longer than its terms together, and no shorter than one less the others."""
    norms = norm_ranges(problem)
    squares = []
    for delta in problem.differences:
        shortest = [abs(x) * low for x, (low, _) in zip(delta, norms, strict=True)]
        longest = [_largest_product(abs(x), norm) for x, norm in zip(delta, norms, strict=True)]
        high = total(longest)
        low = max(own - (high - most) for own, most in zip(shortest, longest, strict=True))
        squares.append((high if side == "high" else max(low, ZERO)) ** 2)
    return total(squares) / len(squares)
