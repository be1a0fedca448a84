"""Arithmetic on single numbers: rational for as long as possible, and then in balls."""

import math
from collections.abc import Callable, Iterable
from typing import ClassVar

import numpy as np
from flint import arb, fmpq

from headproof.checks.exact.forms import Ball, rational_value

# A float here is always an infinity or NaN, which follow the rules of IEEE arithmetic.
Real = fmpq | Ball | float

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
_MOST_BITS_OF_A_RATIONAL = 20_000
_LARGEST_WHOLE_POWER = 64

# NumPy's name, the method of arb, and the ends of the domain.
FUNCTIONS: dict[str, tuple[str, int | None, int | None]] = {
    "log": ("log", 0, None),
    "sqrt": ("sqrt", 0, None),
    "arccos": ("acos", -1, 1),
    "arcsin": ("asin", -1, 1),
    "arccosh": ("acosh", 1, None),
    "arcsinh": ("asinh", None, None),
    "arctan": ("atan", None, None),
    **{name: (name, None, None) for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
}


class CannotEvaluate(BaseException):
    """Exact evaluation gives up. `except Exception` in a user's code does not catch this.

    A bare `except` does, so `raised` counts them: a result is trusted only if it has not moved.
    """

    raised: ClassVar[int] = 0

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        CannotEvaluate.raised += 1


class Undecided(CannotEvaluate):
    """It gives up on this input only: two numbers are too close to tell apart."""

    def __init__(self) -> None:
        super().__init__("it compares numbers that are too close to tell apart")


def enclosure(x: fmpq | Ball) -> arb:
    return x.enclosure if isinstance(x, Ball) else arb(x)


def is_nan(x: Real) -> bool:
    return isinstance(x, float) and math.isnan(x)


def known_sign(x: Real) -> int | None:
    """−1, 0 or 1; None for NaN, and for a ball that may be zero."""
    if isinstance(x, Ball):
        return 1 if x.enclosure > 0 else -1 if x.enclosure < 0 else None
    return None if is_nan(x) else (x > 0) - (x < 0)


def sign(x: Real) -> float:
    """−1, 0, 1 or NaN."""
    if is_nan(x):
        return math.nan
    if (known := known_sign(x)) is None:
        raise Undecided
    return known


def order(a: Real, b: Real) -> float:
    """The sign of a − b, where an infinity equals itself."""
    return 0 if isinstance(a, float) and isinstance(b, float) and a == b else sign(subtract(a, b))


def total(terms: Iterable[Real]) -> Real:
    rational, balls, unbounded = ZERO, [], 0.0
    for term in terms:
        if isinstance(term, fmpq):
            rational += term
        elif isinstance(term, Ball):
            balls.append(term)
        else:
            unbounded += term
    if unbounded:
        return unbounded
    if not balls:
        return _bounded(rational)
    if len(balls) == 1 and not rational:
        return balls[0]
    result = _ball(sum((x.enclosure for x in balls), arb(rational)), "add", rational, *balls)
    return simplified(result) if known_sign(result) is None else result


def add(a: Real, b: Real) -> Real:
    return total((a, b))


def negative(x: Real) -> Real:
    return multiply(-ONE, x) if isinstance(x, Ball) else -x


def subtract(a: Real, b: Real) -> Real:
    return total((a, negative(b)))


def multiply(a: Real, b: Real) -> Real:
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        return _bounded(a * b)
    if isinstance(a, float) or isinstance(b, float):
        return sign(a) * sign(b) * math.inf
    if known_sign(a) == 0 or known_sign(b) == 0:
        return ZERO
    return _ball(enclosure(a) * enclosure(b), "multiply", a, b)


def divide(a: Real, b: Real) -> Real:
    if isinstance(b, float):
        return math.nan if isinstance(a, float) or is_nan(b) else ZERO
    if sign(b) == 0:
        return sign(a) * math.inf
    if isinstance(a, float) or isinstance(b, fmpq):
        return multiply(a, 1 / b if isinstance(b, fmpq) else fmpq(int(sign(b))))
    return ZERO if known_sign(a) == 0 else _ball(enclosure(a) / b.enclosure, "divide", a, b)


def power(base: Real, exponent: Real) -> Real:
    if isinstance(exponent, fmpq) and exponent == HALF:
        return apply("sqrt", base)
    if isinstance(exponent, fmpq) and exponent.q == 1 and abs(exponent) <= _LARGEST_WHOLE_POWER:
        product: Real = ONE
        for _ in range(abs(int(exponent.p))):
            product = multiply(product, base)
        return divide(ONE, product) if exponent < 0 else product
    if isinstance(exponent, float) or (sign(base) < 0 and order(floor(exponent), exponent) == 0):
        raise CannotEvaluate("it takes an infinite power, or a large one of a negative number")
    return apply("exp", multiply(exponent, apply("log", base)))


def absolute(x: Real) -> Real:
    if not isinstance(x, Ball):
        return -x if x < 0 else x
    if (known := known_sign(x)) is None:
        return _ball(abs(x.enclosure), "absolute", x)
    return x if known > 0 else negative(x)


def maximum(a: Real, b: Real) -> Real:
    """Continuous, so it needs no decision when the two are too close to tell apart."""
    if isinstance(a, float) or isinstance(b, float):
        return math.nan if is_nan(a) or is_nan(b) else a if order(a, b) > 0 else b
    if (known := known_sign(subtract(a, b))) is None:
        return _ball(enclosure(a).max(enclosure(b)), "maximum", a, b)
    return a if known > 0 else b


def minimum(a: Real, b: Real) -> Real:
    return negative(maximum(negative(a), negative(b)))


def floor(x: Real) -> Real:
    if isinstance(x, Ball):
        x = simplified(x)
    if not isinstance(x, Ball):
        return x if isinstance(x, float) else fmpq(x.floor())
    if (whole := x.enclosure.floor().unique_fmpz()) is None:
        raise Undecided
    return fmpq(whole)


def nearest_whole(x: Real) -> Real:
    """Halves are left undecided, since floats round them either way."""
    shifted = add(x, HALF)
    result = floor(shifted)
    if not isinstance(x, float) and order(result, shifted) == 0:
        raise Undecided
    return result


def apply(name: str, x: Real) -> Real:
    """One of `FUNCTIONS`."""
    method, low, high = FUNCTIONS[name]
    if isinstance(x, float):
        return _limit(getattr(np, name), x)
    if isinstance(x, Ball) and (name, x.operation) in (("exp", "log"), ("log", "exp")):
        return x.arguments[0]
    if isinstance(x, fmpq) and name == "sqrt" and x.p.is_square() and x.q.is_square():
        return fmpq(x.p.isqrt(), x.q.isqrt())
    if isinstance(x, fmpq) and name == "log" and not x:
        return -math.inf
    value = getattr(enclosure(x), method)()
    if value.is_zero() or value == 1:
        return fmpq(value.unique_fmpz())
    if isinstance(x, Ball) and not (value > 0 or value < 0):
        x = simplified(x)
        if isinstance(x, fmpq):
            return apply(name, x)
    if not value.is_finite() and _is_outside(x, low, high):
        return math.nan
    return _ball(value, name, x)


def simplified(x: Ball) -> fmpq | Ball:
    value = rational_value(x)
    return x if value is None else value


def _is_outside(x: Real, low: int | None, high: int | None) -> bool:
    below = low is not None and order(x, fmpq(low)) < 0
    return below or (high is not None and order(x, fmpq(high)) > 0)


def _limit(function: Callable[[float], float], x: float) -> Real:
    value = float(function(x))
    if not math.isfinite(value):
        return value
    if not value.is_integer():
        raise CannotEvaluate("it takes the arctangent of infinity")
    return fmpq(int(value))


def _ball(value: arb, operation: str, *arguments: fmpq | Ball) -> Ball:
    if not value.is_finite():
        raise Undecided
    return Ball(value, operation, arguments)


def _bounded(x: fmpq) -> fmpq | Ball:
    """An iteration can double a rational's length at every step, so a long one becomes a ball."""
    return x if x.height_bits() <= _MOST_BITS_OF_A_RATIONAL else Ball(arb(x), object())
