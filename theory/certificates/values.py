"""Inner evidence: explicit values that meet the constraints, and the distance that they give."""

from dataclasses import dataclass
from operator import mul
from typing import Annotated, TypeAlias

from flint import fmpq, fmpq_mat
from pydantic import Field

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
"""Floating-point vectors meet a constraint if moving each by this share of its length would."""

Coordinate: TypeAlias = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Vectors: TypeAlias = tuple[tuple[Coordinate, ...], ...]


@dataclass(frozen=True)
class Attained:
    """The distance that some vectors give, and their `reach`."""

    distance: fmpq
    reach: fmpq


def attained(problem: Problem, vectors: Vectors) -> Attained:
    """The distance at `vectors`, once they are seen to meet every constraint to TOLERANCE."""
    require(len(vectors) == problem.size, "there is not one vector for each value")
    require(len({len(vector) for vector in vectors}) == 1, "the vectors differ in dimension")
    rows = [[exact(x) for x in vector] for vector in vectors]
    matrix, singles = as_matrix(rows), [as_matrix([row]) for row in rows]
    norms = [_length(single) for single in singles]
    for number, each in enumerate(problem.constraints):
        require(_is_met(each, singles, norms), f"the vectors miss constraint {number}")
    if problem.spectrum is not None:
        problem.require_small()
        least, most = problem.spectrum
        slack = TOLERANCE * most
        _require_spectrum(matrix * matrix.transpose(), least - slack, most + slack)
    outputs = (as_matrix(problem.differences) * matrix).entries()
    distance = root_below(total(x * x for x in outputs) / len(problem.p))
    return Attained(distance, reach(problem, norms))


def reach(problem: Problem, norms: list[fmpq]) -> fmpq:
    """The distance that vectors of these norms would give with no cancellation."""
    sums = [total(map(mul, map(abs, delta), norms)) for delta in problem.differences]
    return root_below(total(x * x for x in sums) / len(sums))


def _length(row: fmpq_mat) -> fmpq:
    return root_below((row * row.transpose())[0, 0])


def _is_met(each: Constraint, rows: list[fmpq_mat], norms: list[fmpq]) -> bool:
    """To first order, moving vᵢ changes the quantity by the move times its gradient there."""
    value = total(c * (rows[i] * rows[j].transpose())[0, 0] for i, j, c in each.terms)
    gradients = {k: rows[k] * 0 for i, j, _ in each.terms for k in (i, j)}
    for i, j, c in each.terms:
        gradients[i] += c * rows[j]
        gradients[j] += c * rows[i]
    room = total(norms[k] * _length(gradient) for k, gradient in gradients.items())
    return bool(each.excess(value) <= TOLERANCE * room)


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
