"""Trying a property on one layer. Only ball arithmetic at exact inputs finds a violation."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any

import numpy as np

from headproof.theory.inputs import Kind, read_inputs, require_shapes
from headproof.theory.layers import Layer
from headproof.theory.properties import SIGNS, Property, Relation
from headproof.theory.rows import Row
from headproof.theory.terms import Op, ordered
from headproof.theory.terms.balls import PRECISIONS, in_balls
from headproof.theory.terms.evaluation import Array
from headproof.theory.terms.floats import ROUNDING, Rounded, with_errors

# How near to its intended value a float construction is taken to be, relative to its size.
_CONSTRUCTION_ERROR = 1e-10
# Floats that agree only to this share of the sides' size say little, so balls look again.
_VAGUE = 1e-6
_MOST_ENTRIES_FOR_A_SECOND_LOOK = 2000
# A float with more digits was computed, as 1/3 or np.log(2) is, and not typed.
_MOST_TYPED_DIGITS = 14


class Result(Enum):
    VACUOUS = auto()  # the premises were not met
    HOLDS = auto()
    VIOLATED = auto()
    DOUBTFUL = auto()  # undefined, or a failure that a float construction could have caused


@dataclass(frozen=True)
class Trial:
    """`residual` is the most by which a conclusion missed, over the scale of its terms."""

    result: Result
    residual: float = 0.0
    detail: str = ""


class _Truth(Enum):
    CERTAIN = auto()
    PLAUSIBLE = auto()  # not false by more than the error
    FALSE = auto()
    UNDEFINED = auto()


def try_on(clause: Property, layer: Layer) -> Trial:
    with np.errstate(all="ignore"):
        values = read_inputs(clause.inputs, clause.domain, layer)
    require_shapes(clause.inputs, values)
    if any(isinstance(row, Row) and np.isinf(row.log_probs).any() for row in values.values()):
        return Trial(Result.VACUOUS)  # A claim is about strictly positive rows.
    functions = {
        each.name: values.pop(each.name) for each in clause.inputs if each.kind is Kind.CONVEX
    }
    inexact = [each.name for each in clause.inputs if each.exists or each.approximate]
    values |= {name: _blurred(values[name]) for name in inexact}
    relation = clause.trace(**functions)

    is_exact = not inexact
    for premise, sides in zip(relation.premises, _sides(relation.premises, values), strict=True):
        truth = _in_floats(premise, *sides)
        if truth is _Truth.UNDEFINED or (
            truth is _Truth.PLAUSIBLE and not _is_blurred(premise, inexact)
        ):
            truth, _ = _in_balls(premise, values)
        if truth is _Truth.UNDEFINED:
            return Trial(Result.DOUBTFUL, detail="a premise is undefined")
        if truth is _Truth.FALSE or (truth is _Truth.PLAUSIBLE and premise.comparison != "=="):
            return Trial(Result.VACUOUS)
        is_exact &= truth is _Truth.CERTAIN
    trial = _conclude(relation.conclusions, values, is_exact)
    # Floats may have accepted a premise, and their error is only an estimate.
    if trial.result is Result.VIOLATED and any(
        _in_balls(premise, values)[0] is not _Truth.CERTAIN for premise in relation.premises
    ):
        return Trial(Result.DOUBTFUL, detail="a premise may not hold")
    return trial


def _conclude(
    conclusions: tuple[Relation, ...], values: Mapping[str, Any], is_exact: bool
) -> Trial:
    is_small = (
        sum(np.size(value) for value in values.values() if not isinstance(value, Rounded))
        <= _MOST_ENTRIES_FOR_A_SECOND_LOOK
    )
    worst = 0.0
    for conclusion, (left, right) in zip(conclusions, _sides(conclusions, values), strict=True):
        truth = _in_floats(conclusion, left, right)
        if truth is _Truth.CERTAIN:
            continue
        if truth is _Truth.PLAUSIBLE:
            worst = max(worst, _residual(conclusion, left, right))
            if not (is_small and _is_vague(left, right)):
                continue
        # Balls would take the rounding of a computed constant for a counterexample.
        can_refute = is_exact and (truth is _Truth.FALSE or not _has_rounded_constant(conclusion))
        if truth is _Truth.PLAUSIBLE and not can_refute:
            continue
        truth, detail = _in_balls(conclusion, values)
        if truth in (_Truth.FALSE, _Truth.UNDEFINED):
            result = Result.VIOLATED if truth is _Truth.FALSE and can_refute else Result.DOUBTFUL
            return Trial(result, max(worst, _residual(conclusion, left, right)), detail)
    return Trial(Result.HOLDS, worst)


def _blurred(value: Array) -> Rounded:
    return Rounded(value, np.full(value.shape, _CONSTRUCTION_ERROR * np.abs(value).max()))


def _is_blurred(relation: Relation, inexact: list[str]) -> bool:
    nodes = ordered([relation.left, relation.right])
    return any(node.op is Op.VARIABLE and node.detail in inexact for node in nodes)


def _has_rounded_constant(relation: Relation) -> bool:
    nodes = ordered([relation.left, relation.right])
    return any(_is_rounded(node.detail) for node in nodes if node.op is Op.CONSTANT)


def _is_rounded(constant: Fraction) -> bool:
    as_float, as_typed = repr(float(constant)), f"{float(constant):.{_MOST_TYPED_DIGITS}g}"
    return Fraction(as_float) == constant != Fraction(as_typed)


def _sides(
    relations: tuple[Relation, ...], values: Mapping[str, Any]
) -> list[tuple[Rounded, Rounded]]:
    sides = with_errors([side for each in relations for side in (each.left, each.right)], values)
    return list(zip(sides[::2], sides[1::2], strict=True))


def _truth(relation: Relation, can_be: Mapping[int, Array]) -> tuple[_Truth, Array]:
    """Judge a comparison from the signs that each entry of left − right can have."""
    allowed = SIGNS[relation.comparison]
    can_hold = np.logical_or.reduce([can_be[sign] for sign in allowed])
    can_fail = np.logical_or.reduce([can_be[sign] for sign in can_be.keys() - allowed])
    if not can_hold.all():
        return _Truth.FALSE, ~can_hold
    return (_Truth.PLAUSIBLE if can_fail.any() else _Truth.CERTAIN), can_fail


def _in_floats(relation: Relation, left: Rounded, right: Rounded) -> _Truth:
    with np.errstate(all="ignore"):
        gap, error = left.value - right.value, left.error + right.error
    if not (np.isfinite(gap).all() and np.isfinite(error).all()):
        return _Truth.UNDEFINED
    return _truth(relation, {-1: gap < error, 0: np.abs(gap) <= error, 1: gap > -error})[0]


def _in_balls(relation: Relation, values: Mapping[str, Any]) -> tuple[_Truth, str]:
    """The truth of a comparison, and its numbers if it is false."""
    roots = [relation.left, relation.right, relation.left - relation.right]
    for bits in PRECISIONS[1:]:
        left, right, gaps = (a.ravel() for a in np.broadcast_arrays(*in_balls(roots, values, bits)))
        if all(gap.is_finite() for gap in gaps):
            can_be = {
                -1: np.array([not gap >= 0 for gap in gaps]),
                0: np.array([not (gap > 0 or gap < 0) for gap in gaps]),
                1: np.array([not gap <= 0 for gap in gaps]),
            }
            truth, failing = _truth(relation, can_be)
            at = failing.argmax()
            sides = (side[at].str(12, radius=False) for side in (left, right))
            miss = abs(gaps[at]).str(3, radius=False)
            return truth, f"{f' {relation.comparison} '.join(sides)} is false by {miss}"
    return _Truth.UNDEFINED, "a side is undefined"


def _is_vague(left: Rounded, right: Rounded) -> bool:
    size = np.abs(left.value).max() + np.abs(right.value).max()
    return bool((left.error + right.error).max() > _VAGUE * size)


def _residual(relation: Relation, left: Rounded, right: Rounded) -> float:
    with np.errstate(all="ignore"):
        gap = left.value - right.value
        missed = np.where(np.isin(np.sign(gap), list(SIGNS[relation.comparison])), 0, np.abs(gap))
        scale = np.abs(left.value) + np.abs(right.value)
        return float(
            np.nanmax(
                np.append(missed / np.maximum(scale, (left.error + right.error) / ROUNDING), 0)
            )
        )
