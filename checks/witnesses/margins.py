"""How a relation fares in floats. A margin only nominates a case: it settles nothing."""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from headproof.theory.properties import SIGNS, Relation
from headproof.theory.rows import Floats

Gap = TypeVar("Gap", float, Floats)

NOISE = 1e-15
_VISIBLE = 1e-13
_CLEAR = 1e-9
_LOOKS_LIKE_ZERO = 1e-7
_LOOKS_EQUAL = 1e-12


class Margin(NamedTuple):
    """A positive `excess` is a violation, or rounding. It is NaN where a side is undefined."""

    excess: float
    scale: float  # The size of the two sides.
    slack: float = math.inf  # By how much the premises hold; negative if they do not.
    needs_a_tie: bool = False  # Only equal sides violate it, so `excess` is never positive.
    tie_fails: bool = False  # Equal sides violate it.

    @property
    def is_visible(self) -> bool:
        """Whether floats show a violation that is above the noise of ordinary rows."""
        least = _VISIBLE * min(self.scale, 1) + NOISE
        if self.tie_fails:
            least = -_LOOKS_LIKE_ZERO if self.needs_a_tie else -least
        return self.slack >= 0 and self.excess > least

    @property
    def is_clear(self) -> bool:
        """Whether it is a violation that only badly conditioned code could owe to rounding."""
        return self.slack >= 0 and self.excess > _CLEAR * min(self.scale, 1e300) + _VISIBLE


def margin_of(relation: Relation) -> Margin:
    """That of the conclusion that is nearest to failing. Unmet premises excuse a NaN."""
    slacks = [_slack(premise) for premise in relation.premises]
    if unmet := [slack for slack in slacks if slack < 0]:
        return Margin(-math.inf, 0.0, min(unmet))
    margins = [_margin(part) for part in (relation, *relation.also)]
    if any(map(math.isnan, (*slacks, *(margin.excess for margin in margins)))):
        return Margin(math.nan, math.nan)
    worst = max(margins, key=lambda margin: (margin.is_visible, margin.excess))
    return worst._replace(slack=min(slacks)) if slacks else worst


def _margin(relation: Relation) -> Margin:
    left, comparison, right = relation.left, relation.comparison, relation.right
    if np.ndim(left) or np.ndim(right):
        return _worst_entry(relation)
    left, right = float(left), float(right)
    excess = _excess(0.0 if left == right else left - right, comparison)
    tie_fails = 0 not in SIGNS[comparison]
    return Margin(excess, abs(left) + abs(right), math.inf, comparison == "!=", tie_fails)


def excesses(relation: Relation) -> Floats:
    """By how much each entry of one comparison fails."""
    left, right = np.asarray(relation.left, dtype=float), np.asarray(relation.right, dtype=float)
    return np.asarray(_excess(np.where(left == right, 0.0, left - right), relation.comparison))


def _worst_entry(relation: Relation) -> Margin:
    found, scales = excesses(relation), np.abs(relation.left) + np.abs(relation.right)
    if not found.size:
        return Margin(-math.inf, 0.0)
    worst = found.argmax()
    # An entry of an identity may be what is left of terms as large as any other entry.
    scale = scales.max() if relation.comparison == "==" else scales.flat[worst]
    needs_a_tie, tie_fails = relation.comparison == "!=", 0 not in SIGNS[relation.comparison]
    return Margin(float(found.flat[worst]), float(scale), math.inf, needs_a_tie, tie_fails)


def _excess(gap: Gap, comparison: str) -> Gap:
    if comparison in ("==", "!="):
        return abs(gap) if comparison == "==" else -abs(gap)
    return gap if "<" in comparison else -gap


def _slack(premise: Relation) -> float:
    margin = _margin(premise)
    if premise.comparison == "==" and margin.excess <= _LOOKS_EQUAL * margin.scale + NOISE:
        return math.inf
    return -NOISE if margin.tie_fails and not margin.excess else -margin.excess
