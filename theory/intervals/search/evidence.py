"""Gather evidence for both ends, from the closed forms first and then from the solvers."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import get_args

import numpy as np
from flint import fmpq

from headproof.theory.certificates.bounds import SIGNS, Dual, Rule, Side, dual_limit, squared_bound
from headproof.theory.certificates.exact import ZERO, root_below
from headproof.theory.certificates.gram import MOST_VECTORS, Problem
from headproof.theory.certificates.interval import End, Evidence, allowed_gap, blurred_gap
from headproof.theory.certificates.sealing import Rejected
from headproof.theory.certificates.values import Attained, Escape, Vectors, attained
from headproof.theory.intervals.closed_form import Array
from headproof.theory.intervals.search.attempts import attempts
from headproof.theory.intervals.search.constructions import constructions
from headproof.theory.intervals.search.escape import find_escape
from headproof.theory.intervals.search.multipliers import Repair
from headproof.theory.intervals.search.scaled import Scaled, Solution
from headproof.theory.intervals.search.vectors import centred, factor_of, polished


@dataclass
class _Best:
    """The tightest checked bound at one end, and the checked values that come nearest to it."""

    bound: fmpq | None
    proof: Rule | Dual | None = None
    vectors: Vectors | None = None
    found: Attained | None = None


def find_evidence(problem: Problem) -> Evidence:
    search = _Search(problem)
    search.try_closed_forms()
    if problem.size <= MOST_VECTORS:
        with np.errstate(all="ignore"), suppress(OverflowError, np.linalg.LinAlgError):
            search.try_solvers()
    if search.conflict is not None:
        return Evidence(End(), End(), infeasible=search.conflict)
    low, high = (End(best.proof, best.vectors) for best in search.ends.values())
    return Evidence(low, high, unbounded=search.escape)


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.ends: dict[Side, _Best] = {"low": _Best(ZERO), "high": _Best(None)}
        self.conflict: Dual | None = None
        self.escape: Escape | None = None

    @cached_property
    def repair(self) -> Repair:
        return Repair(Scaled(self.problem))

    def try_closed_forms(self) -> None:
        for side in self.ends:
            for rule in get_args(Rule):
                self._offer_proof(side, rule)
        for side in self.ends:
            with suppress(OverflowError):
                any(self._offer_values(side, each) for each in constructions(self.problem, side))

    def try_solvers(self) -> None:
        if self.ends["high"].bound is None and (free := self.repair.free_directions()):
            self.escape = find_escape(self.problem, free)
        if not all(map(self._is_tight, self.ends)) and (gram := self._stated_gram()) is not None:
            for side in self.ends:
                self._offer_factor(side, factor_of(gram))
        sides: list[Side] = ["low"] if self.escape else ["high", "low"]
        for side in sides:
            solutions = attempts(self.repair.scaled, SIGNS[side])
            while not (self.conflict or self._is_tight(side)) and (each := next(solutions, None)):
                self._offer_solution(side, each)

    def _stated_gram(self) -> Array | None:
        """The scaled Gram matrix, if every entry of it was given."""
        units = list(enumerate(self.repair.scaled.units))
        gram = np.zeros((len(units), len(units)))
        for (i, left), (j, right) in ((a, b) for a in units for b in units):
            low, high = self.problem.entry_range(i, j)
            if low is None or high is None:
                return None
            gram[i, j] = float((low + high) / (2 * left * right))
        return gram

    def _offer_solution(self, side: Side, solution: Solution) -> None:
        if solution.factor is None:
            self._offer_conflict(solution)
            return
        if self._improves_on_bound(side, solution):
            self._offer_proof(side, self.repair.rounded(solution))
            candidates = self.repair.candidates(solution, SIGNS[side])
            any(self._offer_proof(side, dual) for dual in candidates)
        self._offer_factor(side, solution.factor)
        other = self.ends["low" if side == "high" else "high"].vectors
        if other is not None and not self._is_tight(side):
            # Where the interval is a point, the other end's values serve here too.
            self._offer_values(side, np.array(other))

    def _improves_on_bound(self, side: Side, solution: Solution) -> bool:
        """Multipliers whose limit is negative say no more than that a distance is at least 0."""
        pairs = zip(solution.multipliers, self.repair.scaled.constraints, strict=True)
        limits = (y * ((each.at_most if y > 0 else each.at_least) or ZERO) for y, each in pairs)
        return side == "high" or solution.spectral_duals is not None or sum(limits, ZERO) < 0

    def _offer_conflict(self, solution: Solution) -> None:
        if self.escape or any(best.vectors for best in self.ends.values()):
            return
        for dual in chain([self.repair.rounded(solution)], self.repair.candidates(solution, 0)):
            with suppress(Rejected):
                if dual_limit(self.problem, dual, 0) < 0:
                    self.conflict = dual
                    return

    def _offer_proof(self, side: Side, proof: Rule | Dual) -> bool:
        """Keep the proof if it is the tightest yet. Returns whether it is valid."""
        try:
            bound = root_below(squared_bound(self.problem, side, proof))
        except Rejected:
            return False
        best = self.ends[side]
        if best.bound is None or SIGNS[side] * (bound - best.bound) < 0:
            best.bound, best.proof = bound, proof
        return True

    def _offer_factor(self, side: Side, factor: Array) -> None:
        if not self._is_tight(side):
            scaled = self.repair.scaled
            options = chain(polished(scaled, factor), polished(scaled, centred(scaled, factor)))
            any(self._offer_values(side, each) for each in options)

    def _offer_values(self, side: Side, values: Array) -> bool:
        """Keep the values if they come nearest yet. Returns whether the end is now tight."""
        if np.isfinite(values).all():
            vectors = tuple(map(tuple, values.tolist()))
            with suppress(Rejected):
                found, best = attained(self.problem, vectors), self.ends[side]
                if best.found is None or self._is_nearer(side, found, best.found):
                    best.vectors, best.found = vectors, found
        return self._is_tight(side)

    def _is_nearer(self, side: Side, found: Attained, other: Attained) -> bool:
        bound = self.ends[side].bound
        if bound is None:
            return bool(found.distance > other.distance)
        return bool(blurred_gap(found, bound) < blurred_gap(other, bound))

    def _is_tight(self, side: Side) -> bool:
        """With room to spare, since the upper end that sets the target may yet come down."""
        best = self.ends[side]
        if best.bound is None or best.found is None:
            return False
        high = self.ends["high"].bound
        allowed = allowed_gap(self.problem, best.bound + best.found.reach if high is None else high)
        return bool(2 * blurred_gap(best.found, best.bound) <= allowed)
