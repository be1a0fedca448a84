"""Inner evidence: explicit values that meet the constraints, and the distance that they give."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from flint import fmpq, fmpq_mat
from pydantic import Field

from headproof.theory.certificates.bounds import norm_ranges
from headproof.theory.certificates.exact import (
    ZERO,
    Matrix,
    as_matrix,
    exact,
    is_semidefinite,
    limit_denominators,
    root_below,
    total,
)
from headproof.theory.certificates.gram import Constraint, Problem
from headproof.theory.certificates.sealing import require

TOLERANCE = fmpq(1, 10**12)
"""By how much of its own scale floating-point vectors may miss a constraint."""

Coordinate: TypeAlias = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Vectors: TypeAlias = tuple[tuple[Coordinate, ...], ...]


@dataclass(frozen=True)
class Attained:
    """What some vectors give. `reach` is the distance that they would give with no cancellation."""

    distance: fmpq
    reach: fmpq


def attained(problem: Problem, vectors: Vectors) -> Attained:
    """The distance at `vectors`, once they are seen to meet every constraint to TOLERANCE."""
    require(len(vectors) == problem.size, "there is not one vector for each value")
    require(len({len(vector) for vector in vectors}) == 1, "the vectors differ in dimension")
    rows = [[exact(x) for x in vector] for vector in vectors]
    norms = [root_below(total(x * x for x in row)) for row in rows]
    _require_constraints(problem, rows, norms)
    if problem.spectrum is not None:
        problem.require_small()
        least, most = problem.spectrum
        slack = TOLERANCE * (most or max(norms) ** 2)
        gram = as_matrix(rows) * as_matrix(rows).transpose()
        _require_spectrum(gram, least - slack, most + slack)
    deltas = problem.differences
    outputs = as_matrix(deltas) * as_matrix(rows)
    reaches = (total(abs(x) * r for x, r in zip(delta, norms, strict=True)) for delta in deltas)
    return Attained(
        distance=root_below(total(x * x for x in outputs.entries()) / len(deltas)),
        reach=root_below(total(x * x for x in reaches) / len(deltas)),
    )


def _require_constraints(problem: Problem, rows: list[list[fmpq]], norms: list[fmpq]) -> None:
    """A constraint's scale is Σ|c|·rᵢ·rⱼ, with rᵢ the stated limit on ‖vᵢ‖, or else ‖vᵢ‖."""
    limits = (high for _, high in norm_ranges(problem))
    sizes = [norm if high is None else high for norm, high in zip(norms, limits, strict=True)]
    across = [fmpq_mat([row]) for row in rows]
    down = [row.transpose() for row in across]
    for number, each in enumerate(problem.constraints):
        value = total(c * (across[i] * down[j])[0, 0] for i, j, c in each.terms)
        scale = total(abs(c) * sizes[i] * sizes[j] for i, j, c in each.terms)
        require(each.excess(value) <= TOLERANCE * scale, f"the vectors miss constraint {number}")


def _require_spectrum(gram: fmpq_mat, least: fmpq, most: fmpq) -> None:
    """The differences eᵢ − e₀ span the sum-zero subspace."""
    size = gram.nrows()
    basis = as_matrix([[fmpq((j == i) - (j == 0)) for j in range(size)] for i in range(size)])
    inner, unit = basis * gram * basis.transpose(), basis * basis.transpose()
    require(
        is_semidefinite(inner - least * unit) and is_semidefinite(most * unit - inner),
        "the values miss the spectrum",
    )


@dataclass(frozen=True)
class Escape:
    """Gram matrices point + t·ray that meet the constraints exactly, for every t ≥ 0."""

    point: Matrix
    ray: Matrix


def require_unbounded(problem: Problem, escape: Escape) -> None:
    require_exact_gram(problem, escape.point)
    ray = require_exact_gram(recession(problem), escape.ray)
    growth = total(a * b for a, b in zip(ray.entries(), problem.objective.entries(), strict=True))
    require(growth > 0, "the distance does not grow along the ray")


def recession(problem: Problem) -> Problem:
    """The same problem with every limit moved to 0: its solutions are the rays."""
    constraints = tuple(
        Constraint(each.terms, _zeroed(each.at_least), _zeroed(each.at_most))
        for each in problem.constraints
    )
    spectrum = None if problem.spectrum is None else (ZERO, ZERO)
    return Problem(problem.p, problem.q, problem.values, constraints, spectrum)


def _zeroed(limit: fmpq | None) -> fmpq | None:
    return None if limit is None else ZERO


def require_exact_gram(problem: Problem, entries: Matrix) -> fmpq_mat:
    problem.require_small()
    sides = {len(entries), *(len(row) for row in entries)}
    require(sides == {problem.size}, "a Gram matrix has the wrong size")
    limit_denominators(x for row in entries for x in row)
    gram = as_matrix(entries)
    require(gram == gram.transpose() and is_semidefinite(gram), "a matrix is not a Gram matrix")
    met = all(each.excess(each.at(gram)) == 0 for each in problem.constraints)
    require(met, "a Gram matrix misses a constraint")
    if problem.spectrum is not None:
        _require_spectrum(gram, *problem.spectrum)
    return gram
