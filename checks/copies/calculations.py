"""How far a float is from what its calculation means. `1 / (1 - 0.99999)` has lost five digits."""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx

from headproof.theory.proofs.forms.enclosures import ball
from headproof.theory.terms.balls import rounded_ball
from headproof.theory.terms.constants import Enclosure, read_typed

_ON_BALLS: dict[str, Callable[[arb], arb]] = {
    **{name: getattr(arb, name) for name in ("exp", "expm1", "log", "log1p", "sqrt")},
    "log2": lambda x: x.log_base(2),
    "log10": lambda x: x.log_base(10),
}
FUNCTIONS = [(getattr(each, name), _ON_BALLS[name]) for each in (math, np) for name in _ON_BALLS]
_BITS = 192
_ANY_ERROR = 1e300


class Calculated(NamedTuple):
    value: float
    error: float  # The number that is meant is at most this far from `value`.


def calculated(
    in_floats: Callable[..., Any], on_balls: Callable[..., Any], *operands: float | Calculated
) -> Calculated | None:
    """One step on numbers that were typed or calculated. None if it gives no finite float."""
    floats = (x.value if isinstance(x, Calculated) else x for x in operands)
    with suppress(ArithmeticError, TypeError, ValueError), np.errstate(all="ignore"):
        if math.isfinite(value := float(in_floats(*floats))):
            return Calculated(value, error_of(value, lambda: on_balls(*map(as_ball, operands))))
    return None


def error_of(value: float, meant: Callable[[], arb]) -> float:
    """Where balls cannot follow a step, such as a remainder, the float says nothing."""
    error = math.inf
    with suppress(TypeError), ctx.workprec(_BITS):
        error = float((meant() - value).abs_upper())
    return math.nextafter(error, math.inf) if error < _ANY_ERROR else _ANY_ERROR


def as_ball(number: float | Calculated | Fraction | Enclosure) -> arb:
    if isinstance(number, Calculated):
        return arb(*number)
    if isinstance(number, float):
        number = read_typed(number)
    if isinstance(number, Enclosure):
        return rounded_ball(number)
    return ball(Fraction(number))
