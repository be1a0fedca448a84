"""The one way to judge a case: floats nominate it, and exact arithmetic confirms or clears it."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from headproof.checks.functions.user_code import CallFailed, describe_inputs
from headproof.checks.search.space import Space
from headproof.checks.witnesses.cases import (
    Case,
    Floats,
    Weights,
    exact_case,
    float_case,
    named,
    normalised,
)
from headproof.checks.witnesses.claims import Claim
from headproof.checks.witnesses.confirm import Confirmation, Outcome, confirm
from headproof.checks.witnesses.margins import NOISE, Margin
from headproof.checks.witnesses.shrink import shrink
from headproof.checks.witnesses.witness import Witness, witness_of
from headproof.theory.inputs import Input, Kind

_WEIGHT_GROUPS = (1e-40, 1e-20, 1e-14, 1e-10, 1e-7, 1e-3)
_LENGTH_GROUPS = (5, 16)
_MOST_DRAWS_FOR_A_CASE = 3
_MOST_FAILURES_EXAMINED = 6
_MOST_PROBED, _MOST_CONFIRMED = 12, 3
# Above this, a violation in floats is worth reporting even if it cannot be confirmed.
_WORTH_A_DOUBT = 1e-6
_ROOM_TO_SPARE = 1e-3
# Rounding is measured by moving the inputs in their last digits. A construction is trusted less.
_PROBES, _LAST_DIGITS, _ERROR_OF_A_CONSTRUCTION = 4, 2.0**-50, 1e-10
_ABOVE_ROUNDING = 16
_OFF_A_TIE = 0.01


class Group(NamedTuple):
    """Length and the smallest weight set the noise of floats, so like is compared with like."""

    length: int
    smallness: int


class Suspect(NamedTuple):
    weights: Weights
    margin: Margin
    group: Group

    @property
    def is_ordinary(self) -> bool:
        """No weight is tiny, and the premises hold with room to spare."""
        return not self.group.smallness and self.margin.slack > _ROOM_TO_SPARE


@dataclass
class Examiner:
    """All that has been learnt of one claim. With no `space`, a witness is left unshrunk."""

    claim: Claim
    space: Space | None
    evaluations: int = 0
    instances: int = 0  # Distinct cases that met the premises.
    witness: Witness | None = None
    culprit: Suspect | None = None  # The case that became the witness.
    problem: CallFailed | None = None  # The code gave no number, and not through rounding.
    is_undefined: bool = False  # The problem is NaN in exact arithmetic.
    exception: CallFailed | None = None  # An isolated case at which an axiom is undefined.
    doubt: str | None = None  # Floats show a violation that can be neither confirmed nor cleared.
    largest: Suspect | None = None  # Among ordinary rows.
    nearest_miss: Suspect | None = None  # Among those that did not meet the premises.
    faults: list[CallFailed] = field(default_factory=list)  # These happen only in floats.
    failures: dict[Group, tuple[Weights, CallFailed]] = field(default_factory=dict)
    _examined: set[Group] = field(default_factory=set)
    _seen: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._rows = named(self.claim.inputs, Kind.ROW)

    @property
    def is_over(self) -> bool:
        cause = self.problem.cause if self.problem else None
        return self.witness is not None or cause in ("hangs", "is random")

    def measure(self, cases: Iterable[Weights], allowed: int) -> Iterator[Suspect]:
        """The new cases that meet the premises, until `allowed` evaluations are spent."""
        count = allowed // self.claim.cost
        end = self.evaluations + count * self.claim.cost
        for weights in islice(cases, max(count, 0) * _MOST_DRAWS_FOR_A_CASE):
            if (suspect := self.measure_one(weights)) and suspect.margin.slack >= 0:
                yield suspect
            if self.is_over or self.evaluations >= end:
                return

    def measure_one(self, weights: Weights) -> Suspect | None:
        """None for a case that was tried before, or that gave no number."""
        values = normalised(self.claim.inputs, weights)
        digest = hash(tuple((each.shape, each.tobytes()) for each in values.values()))
        if self.is_over or digest in self._seen:
            return None
        self._seen.add(digest)
        self.evaluations += self.claim.cost
        group = self._group(values)
        try:
            suspect = Suspect(weights, self.claim.margin(values), group)
        except CallFailed as failure:
            self.failures.setdefault(group, (weights, failure))
            self.problem = failure if failure.cause == "hangs" else self.problem
            return None
        excess, slack = suspect.margin.excess, suspect.margin.slack
        if slack < 0:
            if not self.nearest_miss or slack > self.nearest_miss.margin.slack:
                self.nearest_miss = suspect
            return suspect
        self.instances += 1
        if suspect.is_ordinary and (not self.largest or excess > self.largest.margin.excess):
            self.largest = suspect
        return suspect

    def rounding(self, suspect: Suspect) -> float:
        """How far its excess moves when its inputs move in their last digits."""
        rng, inputs, moves = np.random.default_rng(0), self.claim.inputs, [0.0]

        def moved(each: Input, values: Floats) -> Floats:
            noise = rng.uniform(-1, 1, values.shape)
            if each.is_constructed:
                return np.asarray(values + noise * _ERROR_OF_A_CONSTRUCTION * np.abs(values).max())
            return np.asarray(values * (1 + noise * _LAST_DIGITS))

        values = normalised(inputs, suspect.weights)
        for _ in range(_PROBES):
            try:
                near = self.claim.margin({x.name: moved(x, values[x.name]) for x in inputs}, False)
            except CallFailed:
                return math.inf
            moves.append(abs(near.excess - suspect.margin.excess))
        return math.inf if any(map(math.isnan, moves)) else max(moves)

    def is_beyond_rounding(self, suspect: Suspect) -> bool:
        margin = suspect.margin
        return margin.is_clear and margin.excess > _ABOVE_ROUNDING * self.rounding(suspect)

    def confirm_clearest(self, suspects: Iterable[Suspect], ordinary_first: bool = True) -> None:
        """Confirm a few of the largest violations that rounding does not explain."""
        clear = [suspect for suspect in suspects if suspect.margin.is_clear]
        clear.sort(key=lambda x: (x.group.smallness * ordinary_first, -x.margin.excess))
        beyond = filter(self.is_beyond_rounding, clear[:_MOST_PROBED])
        self.confirm_first(islice(beyond, _MOST_CONFIRMED))

    def confirm_first(self, suspects: Iterable[Suspect]) -> None:
        for suspect in suspects:
            if self.is_over:
                return
            found = self.confirm(exact_case(self.claim.inputs, suspect.weights))
            if self.witness is not None:
                self.culprit = suspect
            elif _stays_suspect(suspect, found):
                self.doubt = self.doubt or f"{self.evidence(suspect)}, but {found.reason}"

    def confirm(self, case: Case) -> Confirmation:
        """A violation is shrunk, and kept if a second run gives the same numbers."""
        found = confirm(self.claim, case)
        if found.is_distrusted and self.claim.runs_other_code:
            where = describe_inputs(float_case(case))
            self.doubt = self.doubt or f"it seems to fail at {where}, but {found.reason}"
        if found.outcome is not Outcome.VIOLATED:
            return found
        if self.space:
            case, found = shrink(self.claim, case, found, self.space.admits)
        witness, again = witness_of(self.claim, case, found), confirm(self.claim, case)
        is_repeated = again.outcome is Outcome.VIOLATED
        if is_repeated and witness_of(self.claim, case, again).document == witness.document:
            self.witness = witness
        else:
            self.problem = self.claim.failure("is random", float_case(case), "fix its seed")
        return found

    def evidence(self, suspect: Suspect) -> str:
        values = describe_inputs(normalised(self.claim.inputs, suspect.weights))
        if suspect.margin.needs_a_tie or not suspect.margin.excess:
            return f"in floats the sides are {abs(suspect.margin.excess):.3g} apart at {values}"
        return f"in floats it fails by {suspect.margin.excess:.3g} at {values}"

    def examine_failures(self, most: int = _MOST_FAILURES_EXAMINED) -> None:
        """Tell a fault of floats, such as the root of −1e-17, from one of the code."""
        waiting = sorted(self.failures.keys() - self._examined)
        for group in waiting[: max(most - len(self._examined), 0)]:
            if self.is_over or self.problem:
                return
            self._examined.add(group)
            weights, failure = self.failures[group]
            found = self.confirm(exact_case(self.claim.inputs, weights))
            if found.outcome not in (Outcome.UNDEFINED, Outcome.UNKNOWN) or found.is_close_call:
                self.faults.append(failure)
            elif not self.claim.must_be_defined and self._is_isolated(weights):
                self.exception = self.exception or failure
            else:
                self.problem, self.is_undefined = failure, found.outcome is Outcome.UNDEFINED

    def _is_isolated(self, weights: Weights) -> bool:
        """Whether the code gives numbers just beside this case, as it does beside 0/0 at a tie."""
        rng, moved = np.random.default_rng(0), dict(weights)
        for each in self.claim.inputs:
            values = weights[each.name]
            if each.kind is not Kind.PERMUTATION:
                unit = np.abs(values).max() or 1 if each.kind is not Kind.ROW else values
                moved[each.name] = values + _OFF_A_TIE * unit * rng.random(values.shape)
        try:
            self.claim.margin(normalised(self.claim.inputs, moved), False)
        except CallFailed:
            return False
        return True

    def _group(self, values: Weights) -> Group:
        rows = [values[name] for name in self._rows]
        smallest = min([row.min() for row in rows], default=1.0)
        smallness = len(_WEIGHT_GROUPS) - bisect_left(_WEIGHT_GROUPS, smallest)
        return Group(bisect_left(_LENGTH_GROUPS, rows[0].shape[-1] if rows else 0), smallness)


def _stays_suspect(suspect: Suspect, found: Confirmation) -> bool:
    margin = suspect.margin
    if margin.needs_a_tie:
        undecided = found.outcome in (Outcome.TOO_CLOSE, Outcome.UNKNOWN)
        return undecided and suspect.is_ordinary and margin.excess > -NOISE * 100
    if margin.tie_fails and not margin.excess and not found.is_close_call:
        return found.outcome is Outcome.UNKNOWN and suspect.is_ordinary
    least = _WORTH_A_DOUBT * margin.scale + (_WORTH_A_DOUBT if found.is_close_call else NOISE)
    return found.outcome is Outcome.UNKNOWN and margin.excess > least
