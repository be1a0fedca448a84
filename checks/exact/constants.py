"""What a float in a user's code stands for.

A short decimal, such as 0.500000001 or 1e-10, is meant as written. A long one, such as the value
of 1/3 or np.log(2), was rounded from a number that we cannot know, so it becomes a ball that is
wide enough to hold that number. A violation that is only its rounding is then never confirmed.
"""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import Real

_MOST_DIGITS_WRITTEN = {"double": 12, "single": 5}
_RELATIVE_ERROR = {"double": 2.0**-40, "single": 2.0**-18}
# What is left of numbers near 1 that cancel, as in 1 - 0.999999, is a multiple of this unit, and
# its error is not relative to its own size.
_UNIT_OF_CANCELLATION = 2.0**-60
_ERROR_OF_CANCELLATION = 2.0**-48
_MOST_BITS_WRITTEN = 8
_LIMITS_OF_FLOATS = {
    float(limit)
    for info in (np.finfo(np.float64), np.finfo(np.float32))
    for limit in (info.eps, info.tiny, info.max, info.smallest_subnormal)
}


def rational(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def constant(number: float | np.floating) -> Real:
    value = float(number)
    if not math.isfinite(value):
        return value
    narrow = isinstance(number, np.float32 | np.float16)
    written = Decimal(str(number) if narrow else repr(value)).normalize()
    if len(written.as_tuple().digits) <= _MOST_DIGITS_WRITTEN["single" if narrow else "double"]:
        return rational(Fraction(written))
    if abs(value) in _LIMITS_OF_FLOATS or _is_short_in_binary(value):
        return rational(Fraction(value))
    return _rounded(value)


def is_inexact(value: float) -> bool:
    """Whether the float differs from the decimal that was written for it."""
    return math.isfinite(value) and Fraction(repr(value)) != Fraction(value)


def _is_short_in_binary(value: float) -> bool:
    """As 2**-30 is. Far smaller ones may be all that is left of 0.1 + 0.2 - 0.3."""
    mantissa, _ = math.frexp(value)
    is_noise = abs(value) < _ERROR_OF_CANCELLATION and value % _UNIT_OF_CANCELLATION == 0
    return (mantissa * 2**_MOST_BITS_WRITTEN).is_integer() and not is_noise


def _rounded(value: float) -> Ball:
    # A float32 is still one after `.item()`, so the precision is read from the value.
    fits_single = 1e-38 < abs(value) < 1e38 and float(np.float32(value)) == value
    precision = "single" if fits_single else "double"
    radius = arb(abs(value)) * _RELATIVE_ERROR[precision]
    if value % _UNIT_OF_CANCELLATION == 0:
        radius += _ERROR_OF_CANCELLATION
    return Ball(arb(value, radius), ("constant", value))
