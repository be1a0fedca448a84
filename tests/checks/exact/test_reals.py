import math
import operator
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import arb, ctx, fmpq

from headproof.checks.exact import reals
from headproof.checks.exact.constants import constant, is_inexact
from headproof.checks.exact.forms import Ball, rational_value
from headproof.checks.exact.reals import CannotEvaluate, Undecided, add, divide, multiply, subtract
from headproof.theory.terms.constants import Enclosure


def log(x):
    return reals.apply("log", fmpq(x) if isinstance(x, int) else x)


def sqrt(x):
    return reals.apply("sqrt", fmpq(x) if isinstance(x, int) else x)


def as_float(x):
    return x if isinstance(x, float) else float(reals.enclosure(x))


def fuzzy(middle=0):
    """A number of which only a ball is known."""
    return Ball(arb(middle, 1e-9), object())


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(200), np.errstate(all="ignore"):
        yield


TWO, THREE = fmpq(2), fmpq(3)
TIES = [
    lambda: (log(4), multiply(TWO, log(2))),
    lambda: (subtract(log(fmpq(2, 7)), log(fmpq(3, 7))), subtract(log(2), log(3))),
    lambda: (log(sqrt(3)), divide(log(3), TWO)),
    lambda: (multiply(sqrt(2), sqrt(6)), multiply(TWO, sqrt(3))),
    lambda: (divide(TWO, sqrt(2)), sqrt(2)),
    lambda: (sqrt(sqrt(4)), sqrt(2)),
    lambda: (multiply(reals.power(THREE, fmpq(1, 3)), reals.power(THREE, fmpq(2, 3))), THREE),
    lambda: (reals.apply("exp", add(log(2), log(3))), fmpq(6)),
    lambda: (divide(add(log(4), TWO), add(log(2), reals.ONE)), TWO),
    lambda: (divide(log(3), add(log(2), TWO)), divide(log(3), add(TWO, log(2)))),
    lambda: (multiply(add(sqrt(2), TWO), subtract(TWO, sqrt(2))), TWO),
    lambda: (reals.apply("sin", log(4)), reals.apply("sin", add(log(2), log(2)))),
    lambda: (reals.apply("arccos", divide(sqrt(2), sqrt(2))), reals.ZERO),
    lambda: (log(2**70 + 1), log(2**70 + 1)),
]


@pytest.mark.parametrize("sides", TIES)
def test_ties_between_irrational_numbers_are_recognised(sides):
    assert subtract(*sides()) == 0


def random_number(rng, depth):
    """One number, in our arithmetic and in mpmath's."""
    if not depth:
        top, bottom = (int(x) for x in rng.integers(1, 5, 2))
        return fmpq(top, bottom), mpmath.mpf(top) / bottom
    (a, x), (b, y) = (random_number(rng, rng.integers(depth)) for _ in range(2))
    choices = [
        lambda: (add(a, b), x + y),
        lambda: (subtract(a, b), x - y),
        lambda: (multiply(a, b), x * y),
        lambda: (reals.absolute(a), abs(x)),
        lambda: (reals.maximum(a, b), max(x, y)),
        lambda: (reals.minimum(a, b), min(x, y)),
        lambda: (reals.apply("exp", a), mpmath.exp(x)) if x < 9 else (a, x),
        *[lambda: (divide(a, b), x / y)] * int(abs(y) > 1e-20),
        *[lambda: (log(a), mpmath.log(x)), lambda: (sqrt(a), mpmath.sqrt(x))] * 3 * int(x > 1e-20),
        *[lambda: (reals.power(a, b), x**y)] * int(x > 1e-20 and abs(y) < 9),
    ]
    return choices[rng.integers(len(choices))]()


def value_of(form):
    """A normal form, evaluated with no help from the code that made it."""

    def atom(name):
        if isinstance(name, int):
            return mpmath.mpf(name)
        if name[0] == "log of":
            return mpmath.log(name[1])
        functions = {"sum": operator.pos, "multiply": operator.mul, "absolute": abs, "maximum": max}
        function = functions.get(name[0]) or getattr(mpmath, name[0])
        return function(*(value_of(dict(part)) for part in name[1:]))

    def number(x):
        return mpmath.mpf(int(x.p)) / int(x.q)

    return mpmath.fsum(
        number(coefficient) * mpmath.fprod(atom(name) ** number(power) for name, power in monomial)
        for monomial, coefficient in form.items()
    )


def test_balls_and_normal_forms_hold_the_true_value():
    rng = np.random.default_rng(0)
    with mpmath.workdps(80):
        for _ in range(500):
            ours, true = random_number(rng, 5)
            assert abs(reals.enclosure(ours) - arb(str(true))) < 1e-40 * (1 + abs(float(true)))
            if isinstance(ours, Ball):
                rational_value(ours)
                assert mpmath.almosteq(value_of(ours.form), true, 1e-40, 1e-40)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "maximum", "minimum"])
def test_infinities_and_nan_follow_floats(name):
    numbers = [math.inf, -math.inf, math.nan, reals.ZERO, TWO, -TWO, log(2), log(fmpq(1, 2))]
    for a, b in product(numbers, repeat=2):
        expected = getattr(np, name)(as_float(a), as_float(b))
        assert as_float(getattr(reals, name)(a, b)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("name", sorted(reals.FUNCTIONS.keys() - {"arctan"}))
def test_functions_follow_floats_at_and_beyond_the_ends_of_their_domains(name):
    for x in (math.inf, -math.inf, math.nan, *map(fmpq, range(-2, 3)), log(9), log(fmpq(1, 9))):
        expected = getattr(np, name)(as_float(x))
        assert as_float(reals.apply(name, x)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("base", [-2, 0, 2])
@pytest.mark.parametrize(
    "exponent", [fmpq(-3), fmpq(0), fmpq(1, 2), fmpq(3, 2), fmpq(-1, 3), fmpq(64)]
)
def test_powers_follow_floats(base, exponent):
    expected = np.power(float(base), float(exponent))
    assert as_float(reals.power(fmpq(base), exponent)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "decide",
    [
        lambda: reals.sign(fuzzy()),
        lambda: reals.order(fuzzy(1), fuzzy(1)),
        lambda: reals.floor(fuzzy(1)),
        lambda: reals.nearest_whole(fmpq(5, 2)),
        lambda: divide(TWO, fuzzy()),
        lambda: log(fuzzy()),
        lambda: sqrt(fuzzy()),
        lambda: reals.apply("arccos", fuzzy(1)),
    ],
)
def test_what_cannot_be_decided_is_not(decide):
    with pytest.raises(Undecided):
        decide()


@pytest.mark.parametrize(
    "compute",
    [
        lambda: reals.apply("arctan", math.inf),
        lambda: reals.power(TWO, math.inf),
        lambda: reals.power(-TWO, fmpq(101)),
    ],
)
def test_what_has_no_rule_is_refused(compute):
    with pytest.raises(CannotEvaluate):
        compute()


def test_continuous_functions_need_no_decision():
    assert reals.maximum(fuzzy(), reals.ZERO).enclosure.contains(arb(1e-9))
    assert reals.absolute(fuzzy()).enclosure.contains(arb(0))
    assert multiply(fuzzy(), reals.ZERO) == multiply(reals.ZERO, fuzzy()) == 0
    assert divide(reals.ZERO, log(2)) == 0


def test_rounding_to_whole_numbers():
    assert [reals.floor(x) for x in (fmpq(-1, 2), log(8), divide(log(8), log(2)))] == [-1, 2, 3]
    assert [reals.nearest_whole(x) for x in (fmpq(7, 5), fmpq(8, 5), math.inf)] == [1, 2, math.inf]


def test_a_rational_that_keeps_doubling_in_length_becomes_a_ball():
    x = fmpq(1000001, 1000000)
    for _ in range(20):
        x = multiply(x, x)
    assert isinstance(x, Ball)
    assert as_float(x) == pytest.approx(1.000001 ** (2**20))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (0.500000001, fmpq(500000001, 10**9)),
        (1e-10, fmpq(1, 10**10)),
        (1 - 0.1, fmpq(9, 10)),
        (0.123456789012, fmpq(123456789012, 10**12)),
        (np.float32(0.1), fmpq(1, 10)),
        (2.0**-30, fmpq(1, 2**30)),
        (2.0**-100, fmpq(1, 2**100)),
        (-np.finfo(float).eps, fmpq(-1, 2**52)),
        (-math.inf, -math.inf),
    ],
)
def test_a_short_constant_is_meant_as_written(written, meant):
    assert constant(written) == meant


@pytest.mark.parametrize(
    ("rounded", "meant", "width"),
    [
        (1 / 3, lambda: arb(1) / 3, 1e-12),
        (1 - 2 / 3, lambda: arb(1) / 3, 1e-12),
        (np.log(2), arb.const_log2, 1e-12),
        (1e-50 / 3, lambda: arb("1e-50") / 3, 1e-62),
        (1e50 / 3, lambda: arb("1e50") / 3, 1e38),
        (1 - 0.999999, lambda: arb("1e-6"), 1e-14),
        (0.1 + 0.2 - 0.3, lambda: arb(0), 1e-14),
        (np.float32(1 / 3), lambda: arb(1) / 3, 1e-5),
        (float(np.log(np.float32(2))), arb.const_log2, 1e-5),
    ],
)
def test_a_rounded_constant_is_a_narrow_ball_around_what_was_meant(rounded, meant, width):
    assert constant(rounded).enclosure.contains(meant())
    seen = constant(Enclosure.around(float(rounded), error=0)).enclosure
    assert seen.contains(meant()) and seen.rad() < width


def test_a_rounded_constant_equals_itself_and_no_other():
    assert subtract(constant(1 / 3), constant(1 / 3)) == 0
    assert reals.known_sign(subtract(constant(1 / 3), constant(1 - 2 / 3))) is None


def test_which_decimals_a_float_holds_exactly():
    assert [is_inexact(x) for x in (0.1, 0.25, math.inf)] == [True, False, False]
