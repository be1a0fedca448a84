"""The search, by linear programming, for a finite certificate that some axioms conflict.

It takes no instances of `symmetric` or `triangle`: no set of the axioms needs them to conflict.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import permutations, product

import numpy as np
from flint import fmpq
from scipy import sparse

from headproof.theory.certificates.conflicts import (
    EQUALITIES,
    Conflict,
    ExactRow,
    Form,
    Pair,
    Step,
    StepAxiom,
    Unknown,
    linear_form,
    require_conflict,
    signed_pairs,
)
from headproof.theory.certificates.exact import ONE, Matrix, exact
from headproof.theory.certificates.sealing import Rejected
from headproof.theory.solver import cheapest_combination


def _row(*weights: int) -> ExactRow:
    return tuple(fmpq(weight, sum(weights)) for weight in weights)


_GRID = list(dict.fromkeys(_row(*weights) for weights in product((1, 2, 3), repeat=3)))
_TOKENS = (_row(1, 0, 0), _row(0, 1, 0), _row(0, 0, 1))
_KERNELS: dict[StepAxiom, list[Matrix]] = {
    "monotone": [(_TOKENS[0], _row(1, 1, 0), _TOKENS[2]), (_TOKENS[0], _TOKENS[1], _row(1, 0, 1))],
    "permutation": list(permutations(_TOKENS))[1:],
}
_FORGET = (_row(2, 1, 1),) * 3
_NOISE = 1e-9


def find_conflict(axioms: Collection[str]) -> Conflict | None:
    """A checked certificate with few steps, among the instances on a grid of 3-token rows."""
    if "identity" in axioms:
        for move in (axiom for axiom in _KERNELS if axiom in axioms):
            if found := list(_Program(axioms, move).conflicts()):
                return min(found, key=lambda conflict: len(conflict.at_most_zero))
    return None


class _Program:
    """One column for each instance, and a second for the negative of each equality."""

    def __init__(self, axioms: Collection[str], move: StepAxiom) -> None:
        self.axioms = axioms
        pairs = list(permutations(_GRID, 2))
        moves = [Step(move, pair, kernel, ONE) for kernel in _KERNELS[move] for pair in pairs]
        images = [signed_pairs(step)[-1][1] for step in moves]
        self.sink_pairs = list(dict.fromkeys(_sinks_only(p, q) for p, q in images if p[0] != q[0]))
        rows = dict.fromkeys(row for pair in pairs + images + self.sink_pairs for row in pair)
        steps = [*moves, *(Step("identity", (row,), (), ONE) for row in rows)]
        if "nonnegative" in axioms:
            steps += [Step("nonnegative", pair, (), ONE) for pair in self.sink_pairs]
        elif "monotone" in axioms:
            steps += [Step("monotone", pair, _FORGET, ONE) for pair in self.sink_pairs]
        self.steps = steps + [replace(s, weight=-ONE) for s in steps if s.axiom in EQUALITIES]
        self.forms = [self._form(s.weight, signed_pairs(s)) for s in self.steps]

    def _form(self, weight: fmpq, terms: list[tuple[fmpq, Pair]]) -> Form:
        return linear_form([(weight * c, pair) for c, pair in terms], "separable" in self.axioms)

    def conflicts(self) -> Iterator[Conflict]:
        for pair in self._suspects():
            if (at_most := self._derive(-ONE, pair)) is None:
                continue
            at_least: tuple[Step, ...] | None = tuple(replace(s, weight=-s.weight) for s in at_most)
            if any(step.axiom not in EQUALITIES for step in at_most):
                at_least = self._derive(ONE, pair)
            if at_least is not None:
                with suppress(Rejected):
                    require_conflict(self.axioms, conflict := Conflict(pair, at_most, at_least))
                    yield conflict

    def _suspects(self) -> list[Pair]:
        """Pairs at which D may be forced to 0."""
        if self.steps[0].axiom == "permutation":
            return [(p, (p[1], p[0], p[2])) for p in _GRID if p[0] < p[1] == p[2]]
        # The steps may show that some weighted mean of these pairs' D is at most 0.
        mean: Form = {("mean", (), ()): ONE}
        suspects = [{**self._form(ONE, [(ONE, pair)]), **mean} for pair in self.sink_pairs]
        weights = _combination(self.forms + suspects, mean)
        return [self.sink_pairs[k - len(self.forms)] for k in weights if k >= len(self.forms)]

    def _derive(self, sign: fmpq, pair: Pair) -> tuple[Step, ...] | None:
        """Steps that add up to sign·D(pair) ≥ 0."""
        weights = _combination(self.forms, self._form(sign, [(ONE, pair)]))
        steps = (
            replace(self.steps[k], weight=self.steps[k].weight * w) for k, w in weights.items()
        )
        return tuple(steps) or None


def _sinks_only(p: ExactRow, q: ExactRow) -> Pair:
    """Rows with these sink masses and even content."""
    first, second = ((row[0], (1 - row[0]) / 2, (1 - row[0]) / 2) for row in (p, q))
    return first, second


def _combination(forms: list[Form], target: Form) -> dict[int, fmpq]:
    """Positive weights of least total with which some of `forms` add up to `target`, or none."""
    places: dict[Unknown, int] = {}
    entries = [
        (places.setdefault(unknown, len(places)), column, float(c))
        for column, form in enumerate([*forms, target])
        for unknown, c in form.items()
    ]
    rows, columns, values = zip(*entries, strict=True)
    matrix = sparse.csc_array((values, (rows, columns)), shape=(len(places), len(forms) + 1))
    weights = cheapest_combination(matrix[:, :-1], matrix[:, [-1]].toarray().ravel())
    if weights is None:
        return {}
    used = np.flatnonzero(weights > _NOISE).tolist()
    return {k: exact(Fraction(weights[k]).limit_denominator(10**4)) for k in used}
