"""The directed search for one claim, whether it is an axiom's or a theorem's.

No tolerance separates rounding from a true violation: noise reaches 1e-8 and violations go down
to 1e-14. So each group of cases sends its own best suspects to be confirmed, and learns from
those that were only noise. The best cases are also climbed from, towards a violation.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, cycle, islice
from zlib import crc32

import numpy as np

from headproof.checks.functions.user_code import CallFailed
from headproof.checks.search.ascent import along_the_edge
from headproof.checks.search.examiner import Examiner, Group, Suspect
from headproof.checks.search.recipes import CaseMaker
from headproof.checks.search.space import Space
from headproof.checks.search.strengths import WAYS, Strength, absolute, per_gap, relative
from headproof.checks.search.variations import Variations
from headproof.checks.witnesses.cases import (
    Weights,
    axis_sizes,
    complexity,
    entries,
    exact_case,
    float_case,
    outside_domain,
)
from headproof.checks.witnesses.claims import Claim
from headproof.checks.witnesses.margins import NOISE
from headproof.theory.inputs import TOKENS
from headproof.theory.terms import Axis

_MOST_ROUNDS, _SMALLEST_ROUND = 6, 300
_SHARE_OF_NEIGHBOURS, _SHARE_OF_CLIMBING = 0.1, 0.35
_SHARE_AT_NAMED_SIZES = 0.15
_STEPS_OF_A_CLIMB = 120
_MOST_SIMPLE_CONFIRMED = 12
_MOST_ENTRIES_SNAPPED = 40
_ABOVE_THE_NOISE = 4
_LEAST_FLOOR, _MOST_FLOOR = 1e-13, 1e-6
_SHARE_AT_A_LONG_SIZE = 0.008
_LONGEST_TRIED_OFTEN, _WIDEST_TRIED_OFTEN = 1024, 256
_WIDE, _MOST_NAMED_WIDTHS = (16, 64, 256, 1024), 3
_RANKS, _CASES_AT_A_RANK = (8, 32, 128), 6
_DEEPEST_GROUP = 6
# What a climb maximises, and whether it starts from a short row.
_CLIMBS = (
    (relative, True),
    (absolute, False),
    (per_gap, True),
    (relative, False),
    (absolute, True),
)


class Search:
    def __init__(self, claim: Claim, space: Space, seed: int) -> None:
        rng = np.random.default_rng([seed, crc32(claim.clause.id.encode())])
        self.claim, self.space, self.examiner = claim, space, Examiner(claim, space)
        self._maker = CaseMaker(claim.clause, space, rng)
        self._scales = self._maker.scales()
        self._variations = Variations(claim.inputs, space, self._scales)
        self._at_named_sizes = self._maker.at_named_sizes()
        self._best: list[Suspect] = []
        self._climbs = cycle(_CLIMBS)
        self._noise: dict[tuple[Group, Strength], float] = {}
        self._floor = _LEAST_FLOOR  # An excess up to this has turned out to be noise.
        self._is_constructed = any(each.is_constructed for each in claim.inputs)

    def try_simple_cases(self, budget: int) -> None:
        examiner = self.examiner
        suspects = list(examiner.measure(self._maker.simple_cases(), budget))
        if self._is_constructed:
            examiner.confirm_clearest(suspects)
            return
        visible = [each for each in suspects if each.margin.is_visible]
        visible.sort(key=lambda each: complexity(exact_case(self.claim.inputs, each.weights)))
        examiner.confirm_first(visible[:_MOST_SIMPLE_CONFIRMED])
        # Some violations are too small for floats to show, so a few cases are confirmed unseen.
        examiner.confirm_first(heapq.nlargest(3, suspects, key=lambda each: each.margin.excess))
        examiner.examine_failures()

    def sweep(self, instances: int) -> None:
        """Fresh cases only, until this many meet the premises or half as many again are tried."""
        examiner, suspects = self.examiner, []
        if examiner.instances < instances:
            for suspect in examiner.measure(
                self._maker.cases(), (3 * instances + 1) // 2 * self.claim.cost
            ):
                suspects.append(suspect)
                if examiner.instances >= instances:
                    break
        examiner.confirm_clearest(suspects)
        examiner.examine_failures(1)

    def seek(self, budget: int) -> None:
        """Search on until `budget` evaluations are spent in all."""
        examiner, cases = self.examiner, self._maker.cases()
        if self._is_constructed:  # A construction fits the other inputs only as they were read.
            self.sweep(budget // 3)
            return
        named = examiner.measure(self._at_named_sizes, int(budget * _SHARE_AT_NAMED_SIZES))
        leaders = self._confirm_leaders(list(named))
        rounds = math.ceil((budget - examiner.evaluations) / _SMALLEST_ROUND)
        for rounds_left in range(min(rounds, _MOST_ROUNDS), 0, -1):
            allowed = (budget - examiner.evaluations) // rounds_left
            end = examiner.evaluations + allowed
            nearby = (self._variations.neighbour(each.weights) for each in cycle(leaders))
            suspects = list(examiner.measure(nearby, int(allowed * _SHARE_OF_NEIGHBOURS)))
            fresh = end - examiner.evaluations - int(allowed * _SHARE_OF_CLIMBING)
            suspects += examiner.measure(cases, fresh)
            leaders = self._confirm_leaders(suspects)
            self._best += leaders + self._climb_from(suspects, end)
            examiner.examine_failures()
            if examiner.is_over:
                return

    def go_to_extremes(self, budget: int) -> None:
        """From the best cases so far. These evaluations come on top of the budget."""
        self._go_deeper(self._best)
        if self.space.longest and self._variations.can_resize and not self._is_constructed:
            self._go_longer(self._best, math.ceil(budget * _SHARE_AT_A_LONG_SIZE))
            self._go_to_full_rank()
            along_the_edge(self.examiner, self._maker, self._variations, budget)

    def _confirm_leaders(self, suspects: Iterable[Suspect]) -> list[Suspect]:
        leaders: dict[tuple[Group, Strength], tuple[float, Suspect]] = {}
        for suspect in suspects:
            for way in WAYS:
                strength = way(suspect, 0)
                if strength > leaders.get((suspect.group, way), (-math.inf,))[0]:
                    leaders[suspect.group, way] = strength, suspect
        tried: list[Suspect] = []
        for key, (strength, suspect) in sorted(leaders.items(), key=lambda item: item[0][0]):
            if _is_worth_confirming(suspect, strength, self._noise.get(key)):
                if not any(suspect is other for other in tried):
                    self.examiner.confirm_first([suspect])
                tried.append(suspect)
                self._noise[key] = strength
        return [suspect for _, suspect in leaders.values()]

    def _climb_from(self, suspects: Sequence[Suspect], end: int) -> list[Suspect]:
        examiner, cost = self.examiner, self.claim.cost
        starts = suspects or list(filter(None, [examiner.nearest_miss]))
        left = (end - examiner.evaluations) // cost
        count, summits = math.ceil(left / _STEPS_OF_A_CLIMB) if starts else 0, []
        for way, is_short in islice(self._climbs, max(count, 0)):
            short = [each for each in starts if each.group == (0, 0)] if is_short else []
            best = heapq.nlargest(3, short or starts, key=lambda each: self._height(way, each))
            summits.append(self._climb(self._scales.pick(best), way, left // count))
            self._try_fractions_near(summits[-1])
        return [summit for summit in summits if summit.margin.slack >= 0]

    def _climb(self, start: Suspect, way: Strength, steps: int) -> Suspect:
        examiner, best, height = self.examiner, start, self._height(way, start)
        weights = self._variations.neighbour(best.weights)
        for _ in range(steps):
            if examiner.is_over or (best is not start and best.margin.is_clear):
                break
            found = examiner.measure_one(weights)
            if found and (higher := self._height(way, found)) > height:
                weights = self._variations.onward(best.weights, weights)
                best, height = found, higher
            else:
                weights = self._variations.neighbour(best.weights)
        if best is not start and best.margin.slack >= 0 and best.margin.excess > self._floor:
            if entries(best.weights) <= _MOST_ENTRIES_SNAPPED or examiner.is_beyond_rounding(best):
                examiner.confirm_first([best])
            self._floor = min(_ABOVE_THE_NOISE * best.margin.excess, _MOST_FLOOR)
        return best

    def _height(self, way: Strength, suspect: Suspect) -> tuple[bool, float]:
        """Until the premises are met, a climb is towards them."""
        slack = suspect.margin.slack
        return (True, way(suspect, self._floor)) if slack >= 0 else (False, slack)

    def _try_fractions_near(self, summit: Suspect) -> None:
        is_about_a_tie = summit.margin.tie_fails or summit.margin.slack < 0
        if not is_about_a_tie or entries(summit.weights) > _MOST_ENTRIES_SNAPPED:
            return
        for case in self._variations.snapped(summit.weights):
            if self.examiner.is_over or outside_domain(self.claim.inputs, case):
                continue
            with suppress(CallFailed):
                if self.claim.margin(float_case(case)).is_visible:
                    self.examiner.confirm(case)

    def _go_deeper(self, leaders: Sequence[Suspect]) -> None:
        """Logarithms grow so slowly that a bound may fail only at weights below any float."""
        deep = [each for each in leaders if each.group == (0, _DEEPEST_GROUP)]
        for way in WAYS if deep and self.claim.must_be_defined else ():
            if not self.examiner.is_over:
                best = max(deep, key=lambda each: self._height(way, each))
                self.examiner.confirm(self._variations.deepened(best.weights))

    def _go_longer(self, leaders: Sequence[Suspect], budget: int) -> None:
        """Short cases are stretched along each axis, and the best at one size go on to the next."""
        examiner, simple = self.examiner, self._maker.simple_cases()
        named = [n for n in self.space.named_sizes if n < _WIDE[-1] and n in self.space.constants]
        widths = sorted({*_WIDE, *named[:_MOST_NAMED_WIDTHS]})
        for axis in axis_sizes(self.claim.inputs, next(simple)):
            best = list(leaders)
            for size in self.space.long_sizes if axis == TOKENS else widths:
                is_cheap = size <= (_LONGEST_TRIED_OFTEN if axis == TOKENS else _WIDEST_TRIED_OFTEN)
                count = 2 + budget // (1 if is_cheap else 3)
                tops = (heapq.nlargest(2, best, key=partial(self._height, way)) for way in WAYS)
                short = chain((each.weights for top in tops for each in top), simple)
                cases = self._stretched(short, axis, size)
                fresh = self._maker.cases(size) if axis == TOKENS else ()
                best = [*examiner.measure(cases, count), *examiner.measure(fresh, count // 2)]
                examiner.confirm_clearest(best)
                for way in WAYS if best and is_cheap else ():
                    start = max(best, key=partial(self._height, way))
                    best.append(self._climb(start, way, count // 2))
                if examiner.is_over:
                    return

    def _go_to_full_rank(self) -> None:
        inputs, examiner = self.claim.inputs, self.examiner
        for size in _RANKS if self._variations.matrices else ():
            if examiner.is_over or any(size ** len(x.axes) > _RANKS[-1] ** 2 for x in inputs):
                return
            simple = islice(self._maker.simple_cases(), _CASES_AT_A_RANK)
            cases = (self._variations.of_full_rank(weights, size) for weights in simple)
            admitted = filter(partial(self.space.admits, inputs), cases)
            examiner.confirm_clearest(
                examiner.measure(admitted, _CASES_AT_A_RANK * self.claim.cost)
            )

    def _stretched(self, cases: Iterable[Weights], axis: Axis, size: int) -> Iterator[Weights]:
        for weights in cases:
            is_short = axis_sizes(self.claim.inputs, weights)[axis] < size
            yield self._variations.stretched(weights, axis, size) if is_short else weights


def _is_worth_confirming(suspect: Suspect, strength: float, noise: float | None) -> bool:
    margin = suspect.margin
    if margin.needs_a_tie or (suspect.group.length and not margin.is_visible):
        return margin.is_visible
    if noise is None:
        return margin.excess >= -NOISE * margin.scale
    return strength > max(noise, 0) * _ABOVE_THE_NOISE
