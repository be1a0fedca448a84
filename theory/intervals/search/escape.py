"""Exact evidence that the distance is unbounded: a Gram matrix, and a ray that leaves from it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations_with_replacement

from flint import fmpq

from headproof.theory.certificates.exact import ONE, ZERO, Matrix, as_matrix
from headproof.theory.certificates.gram import Constraint, Problem
from headproof.theory.certificates.sealing import Rejected
from headproof.theory.certificates.values import Escape, recession, require_exact_gram
from headproof.theory.intervals.closed_form import Array
from headproof.theory.intervals.search.attempts import solve
from headproof.theory.intervals.search.linear import onto_equations
from headproof.theory.intervals.search.scaled import Scaled, power_of_two

_GRIDS = (1, 60, 6000, 6 * 10**6, 6 * 10**10)


def find_escape(problem: Problem, free: list[list[fmpq]]) -> Escape | None:
    """`free` holds directions whose length nothing limits directly: the likeliest rays."""
    size, objective = problem.size, problem.objective
    unit = power_of_two(max(objective.entries()))
    terms = tuple((i, j, objective[i, j] / unit) for i in range(size) for j in range(size))
    rays = recession(problem)
    growing = Constraint(terms, ZERO, None)
    guesses = (tuple(tuple(a * b for b in each) for a in each) for each in free)
    ray = _first_met(rays, (each for each in guesses if growing.at(as_matrix(each)) > 0))
    if ray is None:
        rays = replace(rays, constraints=(*rays.constraints, replace(growing, at_least=ONE)))
        ray = _first_met(rays, _rounded_solutions(rays))
    if ray is None:
        return None
    point = _first_met(problem, chain([_least_entries(problem)], _rounded_solutions(problem)))
    return None if point is None else Escape(point, ray)


def _first_met(problem: Problem, candidates: Iterator[Matrix]) -> Matrix | None:
    for candidate in candidates:
        with suppress(Rejected):
            require_exact_gram(problem, candidate)
            return candidate
    return None


def _least_entries(problem: Problem) -> Matrix:
    """Each entry as near to 0 as its own limits allow."""

    def entry(i: int, j: int) -> fmpq:
        low, high = problem.entry_range(i, j)
        return max(low or ZERO, ZERO) + min(high or ZERO, ZERO)

    return tuple(tuple(entry(i, j) for j in range(problem.size)) for i in range(problem.size))


def _rounded_solutions(problem: Problem) -> Iterator[Matrix]:
    """An interior point, on ever finer grids: a coarse one keeps the ties that a face needs."""
    scaled = Scaled(problem)
    solution = solve(scaled, 0, "CLARABEL")
    if solution is not None and solution.factor is not None:
        for grid in _GRIDS:
            yield _on_equalities(scaled, solution.factor @ solution.factor.T, grid)


def _on_equalities(scaled: Scaled, gram: Array, grid: int) -> Matrix:
    indices = range(scaled.size)
    pairs = {pair: k for k, pair in enumerate(combinations_with_replacement(indices, 2))}
    units = [ZERO if i in scaled.zero else unit for i, unit in enumerate(scaled.units)]
    start = [fmpq(round(float(gram[i, j]) * grid), grid) * units[i] * units[j] for i, j in pairs]
    equations = []
    for each in scaled.problem.constraints:
        if each.at_most is not None and each.at_least == each.at_most:
            equation = [ZERO] * len(pairs) + [each.at_most]
            for i, j, c in each.terms:
                equation[pairs[min(i, j), max(i, j)]] += c if units[i] * units[j] else ZERO
            equations.append(equation)
    entries = onto_equations(equations, start)
    return tuple(tuple(entries[pairs[min(i, j), max(i, j)]] for j in indices) for i in indices)
