"""What a float in a formula stands for, in every engine.

A short decimal, such as 0.500000001 or 1e-10, is meant as written. A long one, such as the value
of 1/3 or np.log(2), was rounded from a number that we cannot know, so it stands for every number
near enough to have been that one. Its rounding then neither proves nor refutes anything.
"""

import math
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

_MOST_DIGITS_WRITTEN = {"double": 12, "single": 5}
_RELATIVE_ERROR = {"double": 2.0**-40, "single": 2.0**-18}
# What is left of numbers near 1 that cancel, as in 1 - 0.999999, is a multiple of this unit, and
# its error is not relative to its own size.
_UNIT_OF_CANCELLATION = 2.0**-60
_ERROR_OF_CANCELLATION = 2.0**-48
_ERROR_OF_CANCELLATION_IN_SINGLES = 2.0**-21
_LARGEST_NOISE = 2.0**-36
_MOST_BITS_WRITTEN = 8
_LIMITS_OF_FLOATS = {
    float(limit)
    for info in (np.finfo(np.float64), np.finfo(np.float32))
    for limit in (info.eps, info.tiny, info.max, info.smallest_subnormal)
}


class Enclosure(NamedTuple):
    """One unknown number between `low` and `high`, which was rounded to `value`.

    Equal floats stand for the same number, unless their `source` tells them apart.
    """

    value: float
    low: Fraction
    high: Fraction
    source: str = ""

    @classmethod
    def around(cls, value: float, source: str = "", error: float | None = None) -> "Enclosure":
        """`error` bounds that of the calculation, if its steps are seen. If they are not, some
        may have been in float32, or have cancelled digits, as `np.cos(np.pi / 2)` does."""
        # A float32 is still one after `.item()`, so the precision is read from the value.
        is_single = 1e-38 < abs(value) < 1e38 and float(np.float32(value)) == value
        precision = "single" if is_single or error is None else "double"
        radius = abs(Fraction(value)) * Fraction(_RELATIVE_ERROR[precision])
        if error is None and is_single:
            radius += Fraction(_ERROR_OF_CANCELLATION_IN_SINGLES)
        elif error is None or value % _UNIT_OF_CANCELLATION == 0:
            radius += Fraction(_ERROR_OF_CANCELLATION)
        radius = max(radius, Fraction(error or 0))
        return cls(value, Fraction(value) - radius, Fraction(value) + radius, source)

    def unsigned(self) -> "Enclosure":
        """The same unknown number, or its negative if the float is below zero."""
        if self.value < 0:
            return Enclosure(-self.value, -self.high, -self.low, self.source)
        return self

    @property
    def radius(self) -> Fraction:
        return (self.high - self.low) / 2


@lru_cache(maxsize=4096, typed=True)
def read_constant(number: float | np.floating) -> Fraction | Enclosure:
    """What a finite float stands for."""
    value = float(number)
    if isinstance(number, np.float16) and not value.is_integer():
        return Enclosure.around(value, error=error_of_a_half(value))
    narrow = isinstance(number, np.float32 | np.float16)
    written = Decimal(str(number) if narrow else repr(value)).normalize()
    if len(written.as_tuple().digits) <= _MOST_DIGITS_WRITTEN["single" if narrow else "double"]:
        return Fraction(written)
    if abs(value) in _LIMITS_OF_FLOATS or _is_short_in_binary(value):
        return Fraction(value)
    return Enclosure.around(value)


def error_of_a_half(value: float) -> float:
    """That of a few roundings to bfloat16, of this float or of numbers near 1."""
    return max(abs(value), 1) * 2.0**-6


def read_typed(number: float) -> Fraction | Enclosure:
    """What a finite float that no calculation has made stands for."""
    return Enclosure.around(number, error=0) if is_long(number) else read_constant(number)


def is_long(number: float | np.floating) -> bool:
    """Whether a finite float shows by its digits that it was rounded."""
    return isinstance(read_constant(number), Enclosure)


def _is_short_in_binary(value: float) -> bool:
    """As 2**-30 is. Far smaller ones may be all that is left of 0.1 + 0.2 - 0.3."""
    mantissa, _ = math.frexp(abs(value))
    largest_noise = _ERROR_OF_CANCELLATION if mantissa == 0.5 else _LARGEST_NOISE
    is_noise = abs(value) < largest_noise and value % _UNIT_OF_CANCELLATION == 0
    return (mantissa * 2**_MOST_BITS_WRITTEN).is_integer() and not is_noise
