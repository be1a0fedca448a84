"""An ascent towards a violation that slides along the edge of the premises.

Random steps stall there, since nearly all of them either cross the edge or lose ground. The
variables are the entries of a small case, each of which may stand for many equal entries.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from headproof.checks.functions.user_code import CallFailed
from headproof.checks.search.examiner import Examiner
from headproof.checks.search.recipes import CaseMaker, weights_of_logits
from headproof.checks.search.space import Space
from headproof.checks.search.variations import Variations
from headproof.checks.witnesses.cases import Floats, Weights, axis_sizes, normalised
from headproof.checks.witnesses.margins import excesses
from headproof.theory.inputs import TOKENS, Input, Kind
from headproof.theory.properties import Relation

Stretch = Callable[[Weights], Weights]

_BUDGET_FOR_A_START, _CASES_FOR_A_START = 600, 4
_SIZES = {True: (256, 4096, 2**15), False: (64, 1024)}  # Of the tokens, and of other axes.
# The places that stand for many: all but the sink, the last, or all.
_COPIED = (slice(1, None), slice(-1, None), slice(None))
_MOST_STEPS = 25
_REACH, _DIFFERENCE = 40, 1e-6  # In the logarithm of a weight or of a scale.
_INSIDE = 1e-6  # How far within the premises it aims to stay.
_NOISE, _CLEAR = 1e-13, 1e-4
_MOST_ENTRIES_OF_A_PREMISE = 8


class _Summit(NamedTuple):
    height: float
    case: Weights  # Before it is stretched.


class _Ended(Exception):
    """The ascent has met a violation, or a case that gives no number."""


def along_the_edge(
    examiner: Examiner, maker: CaseMaker, variations: Variations, budget: int
) -> None:
    """From small cases as they are, and then along each axis. The best go on to be longer."""
    if not _has_an_edge(examiner):
        return
    inputs, count = examiner.claim.inputs, budget // _BUDGET_FOR_A_START
    starts = _starts(examiner, maker)
    for start in islice(starts, count):
        _ascend(examiner, start, lambda case: case)
    for axis in axis_sizes(inputs, next(starts)):
        plans = [
            (start, range(axis_sizes(inputs, start)[axis])[part] or [0])
            for part, start in islice(zip(cycle(_COPIED), starts), count)
        ]
        for size in sorted({min(n, maker.space.longest) for n in _SIZES[axis == TOKENS]}):
            summits = []
            for start, places in plans:
                copied = partial(variations.copied, axis=axis, places=places, size=size)
                summits.append((_ascend(examiner, start, copied), places))
            best = heapq.nlargest(math.ceil(len(plans) / 4), summits, lambda x: x[0].height)
            plans = [(summit.case, places) for summit, places in best]


def _has_an_edge(examiner: Examiner) -> bool:
    """Whether it is a theorem with premises that some cases miss, and that floats can meet."""
    claim, miss = examiner.claim, examiner.nearest_miss
    if miss and claim.must_be_defined and not examiner.is_over:
        with suppress(CallFailed):
            premises = claim.in_floats(normalised(claim.inputs, miss.weights)).premises
            return all(each.comparison != "==" for each in premises)
    return False


def _starts(examiner: Examiner, maker: CaseMaker) -> Iterator[Weights]:
    """Cases of two and three tokens in turn, whose rows differ and come near the premises."""
    claim = examiner.claim

    def promise(weights: Weights) -> tuple[bool, float]:
        values = normalised(claim.inputs, weights)
        are_apart = len({each.tobytes() for each in values.values()}) == len(values)
        examiner.evaluations += claim.cost
        with suppress(CallFailed):
            return are_apart, min(claim.margin(values).slack, 0)
        return False, -math.inf

    sizes = maker.space.sizes[:2]
    for cases in cycle([replace(maker, space=Space([n])).simple_cases() for n in sizes]):
        yield max(islice(cases, _CASES_FOR_A_START), key=promise)


def _ascend(examiner: Examiner, start: Weights, stretch: Stretch) -> _Summit:
    summit = _Summit(-math.inf, start) if examiner.is_over else _highest(examiner, start, stretch)
    if summit.height > 0 and (suspect := examiner.measure_one(stretch(summit.case))):
        examiner.confirm_clearest([suspect])
    return summit


def _highest(examiner: Examiner, start: Weights, stretch: Stretch) -> _Summit:
    """The highest case on the way that met the premises. Its height is −∞ if none did."""
    from scipy.optimize import minimize  # It is slow to load, and most searches never need it.

    claim, best = examiner.claim, _Summit(-math.inf, start)
    seen: dict[bytes, Floats] = {}

    def heights(steps: Floats) -> Floats:
        """That of the conclusion, and then those of the premises, which hold below 0."""
        nonlocal best
        if steps.tobytes() not in seen:
            case = _moved(claim.inputs, start, steps)
            examiner.evaluations += claim.cost
            found = _heights(claim.in_floats(normalised(claim.inputs, stretch(case))))
            if (found[1:] <= 0).all() and found[0] > best.height:
                best = _Summit(found[0], case)
            if best.height > _CLEAR or not np.isfinite(found).all():
                raise _Ended
            if len(found) != len(next(iter(seen.values()), found)):
                raise _Ended
            seen[steps.tobytes()] = found
        return seen[steps.tobytes()]

    def depth(steps: Floats, /, *_others: Any, **_options: Any) -> float:
        return -float(heights(steps)[0])

    count = sum(start[each.name].size + 1 for each in claim.inputs)
    premises: Any = {"type": "ineq", "fun": lambda steps: -heights(steps)[1:] - _INSIDE}
    options: Any = {"maxiter": _MOST_STEPS, "eps": _DIFFERENCE, "ftol": 1e-7}
    with suppress(CallFailed, _Ended):
        minimize(
            depth,
            np.zeros(count),
            method="SLSQP",
            bounds=[(-_REACH, _REACH)] * count,
            constraints=premises,
            options=options,
        )
    return best


def _moved(inputs: Sequence[Input], start: Weights, steps: Floats) -> Weights:
    """Each input takes a step for each entry, and one for its scale.

    The scale of a row is its distance from the first row, whose own steps all rows take too.
    """
    moved, first = dict(start), dict[tuple[int, ...], tuple[Floats, Floats]]()
    parts = np.split(steps, np.cumsum([start[each.name].size + 1 for each in inputs]))
    for each, part in zip(inputs, parts, strict=False):
        values = start[each.name]
        own, scale = part[:-1].reshape(values.shape), np.exp(part[-1])
        if each.kind is Kind.ROW:
            was, now = first.get(values.shape, (0, 0))
            logs = now + (np.log(values) - was + own) * scale
            first.setdefault(values.shape, (np.log(values), logs))
            moved[each.name] = weights_of_logits(logs)
        elif each.kind is Kind.REAL:
            shifted = (values + own * (np.abs(values).max() or 1)) * scale
            moved[each.name] = np.asarray(
                np.clip(shifted, *each.tried_between or (-np.inf, np.inf))
            )
    return moved


def _heights(relation: Relation) -> Floats:
    parts = [_levels(premise, _NOISE) for premise in relation.premises]
    worst = [x.max(keepdims=True) if x.size > _MOST_ENTRIES_OF_A_PREMISE else x for x in parts]
    conclusions = np.concatenate([_levels(part, -_NOISE) for part in relation.conclusions])
    return np.concatenate([conclusions.max(keepdims=True, initial=-math.inf), *worst])


def _levels(relation: Relation, doubt: float) -> Floats:
    """Above 0 where it fails. Between sides of one sign, it is the logarithm of their ratio."""
    gaps = excesses(relation).ravel()
    least = np.minimum(np.abs(relation.left), np.abs(relation.right)).ravel()
    return np.asarray(np.arcsinh((gaps + doubt) / (least + _NOISE + (least == 0))))
