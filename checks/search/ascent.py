"""An ascent towards a violation that slides along the edge of the premises.

Random steps stall there, since nearly all of them either cross the edge or lose ground. The
variables are the entries of a small case, each of which may stand for many equal entries.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from headproof.checks.functions.user_code import CallFailed
from headproof.checks.search.examiner import Examiner
from headproof.checks.search.recipes import weights_of_logits
from headproof.checks.witnesses.cases import Floats, Weights, normalised
from headproof.checks.witnesses.margins import excesses
from headproof.theory.inputs import Input, Kind
from headproof.theory.properties import Relation

Stretch = Callable[[Weights], Weights]

_MOST_STEPS = 25
_REACH, _DIFFERENCE = 40, 1e-6  # In the logarithm of a weight or of a scale.
_INSIDE = 1e-6  # How far within the premises it aims to stay.
_NOISE, _CLEAR = 1e-13, 1e-4
_MOST_ENTRIES_OF_A_PREMISE = 8


class Summit(NamedTuple):
    height: float
    case: Weights  # Before it is stretched.


class _Ended(Exception):
    """The ascent has met a violation, or a case that gives no number."""


def ascend(examiner: Examiner, start: Weights, stretch: Stretch) -> Summit:
    """The highest case on the way that met the premises. Its height is −∞ if none did."""
    from scipy.optimize import minimize  # It is slow to load, and most searches never need it.

    claim, best = examiner.claim, Summit(-math.inf, start)
    seen: dict[bytes, Floats] = {}

    def heights(steps: Floats) -> Floats:
        """That of the conclusion, and then those of the premises, which hold below 0."""
        nonlocal best
        if steps.tobytes() not in seen:
            case = _moved(claim.inputs, start, steps)
            examiner.evaluations += claim.cost
            found = _heights(claim.in_floats(normalised(claim.inputs, stretch(case))))
            if (found[1:] <= 0).all() and found[0] > best.height:
                best = Summit(found[0], case)
            if best.height > _CLEAR or not np.isfinite(found).all():
                raise _Ended
            if len(found) != len(next(iter(seen.values()), found)):
                raise _Ended
            seen[steps.tobytes()] = found
        return seen[steps.tobytes()]

    count = sum(start[each.name].size + 1 for each in claim.inputs)
    premises: Any = {"type": "ineq", "fun": lambda steps: -heights(steps)[1:] - _INSIDE}
    with suppress(CallFailed, _Ended):
        minimize(
            lambda steps: -heights(steps)[0],
            np.zeros(count),
            method="SLSQP",
            bounds=[(-_REACH, _REACH)] * count,
            constraints=premises,
            options={"maxiter": _MOST_STEPS, "eps": _DIFFERENCE, "ftol": 1e-7},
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
