"""Whole numbers in a copy of a user's code. Python would round `1 - 2**-n` to 1.0."""

import math
import operator
from fractions import Fraction
from typing import Any

import numpy as np

from headproof.checks.libraries.arrays import Operation, numbers_in_use

_LEAST_EXACT_POWER = -(2**16)  # Below it, a fraction could fill the memory.


def _unrounded(operation: Operation) -> tuple[Operation, Operation]:
    def apply(left: Any, right: Any, *modulus: Any) -> Any:
        if modulus:
            return Whole(pow(int(left), right, *modulus))
        if any(type(each) is float and math.isfinite(each) for each in (left, right)):
            # Python worked it out from other whole numbers, such as those of a range.
            constant = numbers_in_use().constant
            return operation(*(constant(x) if type(x) is float else int(x) for x in (left, right)))
        if not (isinstance(left, int | np.integer) and isinstance(right, int | np.integer)):
            return NotImplemented
        numbers_in_use().note_arithmetic(operation, int(left), int(right))
        if operation is operator.pow and int(right) < _LEAST_EXACT_POWER:
            return (numbers_in_use().lift(int(left)) ** int(right)).typed(True)
        if operation is operator.truediv or (operation is operator.pow and int(right) < 0):
            exact = operation(Fraction(int(left)), int(right))
            return numbers_in_use().constant(float(exact), exact)
        return Whole(operation(int(left), int(right)))

    return apply, lambda right, left: apply(left, right)


class Whole(int):
    """Its quotients and its negative powers are exact."""

    __slots__ = ()
    __add__, __radd__ = _unrounded(operator.add)
    __sub__, __rsub__ = _unrounded(operator.sub)
    __mul__, __rmul__ = _unrounded(operator.mul)
    __floordiv__, __rfloordiv__ = _unrounded(operator.floordiv)
    __lshift__, __rlshift__ = _unrounded(operator.lshift)
    __truediv__, __rtruediv__ = _unrounded(operator.truediv)
    __pow__, __rpow__ = _unrounded(operator.pow)

    def __neg__(self) -> "Whole":
        return Whole(-int(self))

    def __abs__(self) -> "Whole":
        return Whole(abs(int(self)))


def plain(value: Any) -> Any:
    """`value` as the original code holds it."""
    return int(value) if type(value) is Whole else value
