"""A float in a user's code as an exact number: a fraction, or a ball if it may be rounded."""

import math
from fractions import Fraction

import numpy as np
from flint import fmpq

from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import Real, negative
from headproof.theory.terms.balls import rounded_ball
from headproof.theory.terms.constants import Enclosure, read_constant


def rational(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def constant(number: float | np.floating | Fraction | Enclosure) -> Real:
    if isinstance(number, Fraction):
        return rational(number)
    if isinstance(number, Enclosure):
        size = number.unsigned()
        ball = Ball(rounded_ball(size), ("constant", size))
        return negative(ball) if number.value < 0 else ball
    return constant(read_constant(number)) if math.isfinite(number) else float(number)


def is_inexact(value: float) -> bool:
    """Whether the float differs from the decimal that was written for it."""
    return math.isfinite(value) and Fraction(repr(value)) != Fraction(value)
