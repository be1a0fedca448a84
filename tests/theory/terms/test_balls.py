"""A ball holds the true value at every point of its inputs' balls, or it is not finite."""

import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb, ctx

from headproof.theory import Row
from headproof.theory.terms import ONE, Op, as_term, substituted, variable, weighted
from headproof.theory.terms.balls import in_balls
from headproof.theory.terms.constants import Enclosure, read_constant
from headproof.theory.terms.floats import Rounded, with_errors
from headproof.theory.terms.term import elementwise

X, Y, U = variable("x"), variable("y"), variable("u", (ONE, "m"))
FUNCTIONS = "arccos arcsin arctan arccosh arcsinh sin cos tan sinh cosh tanh erf"
OPERATIONS = {
    **{
        name: (
            elementwise(Op.FUNCTION, X, detail=name),
            lambda x, y, name=name: getattr(mpmath, name.replace("arc", "a"))(x),
        )
        for name in FUNCTIONS.split()
    },
    "raise": (X**Y, lambda x, y: x**y if x > 0 or (x == 0 and y > 0) else None),
    "step": (elementwise(Op.STEP, X), lambda x, y: int(x > 0)),
    "root": (np.sqrt(X), lambda x, y: mpmath.sqrt(x)),
    "cube": (X**3 - Y, lambda x, y: x**3 - y),
    "quotient": (X / Y, lambda x, y: x / y if y else None),
    "maximum": (np.maximum(abs(X), Y), lambda x, y: max(abs(x), y)),
    "weighted": (weighted(X, np.log(Y)), lambda x, y: x and (x * mpmath.log(y) if y else None)),
}
POINTS = (-2, -1, -0.25, 0, 0.25, 1, 1.5)


def true_value(function, x, y):
    with mpmath.workprec(300):
        value = function(mpmath.mpf(x), mpmath.mpf(y))
        if value is None or isinstance(value, mpmath.mpc):
            return None
        with ctx.workprec(300):
            return arb(mpmath.nstr(value, 80, strip_zeros=False))


@pytest.mark.parametrize("name", OPERATIONS)
def test_at_a_point_the_ball_is_narrow_just_where_there_is_a_value(name):
    term, function = OPERATIONS[name]
    for x, y in itertools.product(POINTS, (-0.5, 0, 0.75)):
        ball = in_balls([term], {"x": np.array(x), "y": np.array(y)}, 128)[0].item()
        true = true_value(function, x, y)
        assert ball.is_finite() == (true is not None), (x, y)
        assert true is None or (ball.overlaps(true) and ball.rad() < 1e-30), (x, y)


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_wide_ball_and_the_estimate_of_error_hold_each_of_its_points(name):
    term, function = OPERATIONS[name]
    radius = 2.0**-10
    for x, y in itertools.product(POINTS, (-0.5, 0.75)):
        given = {
            key: Rounded(np.array(z, float), np.array(radius))
            for key, z in zip("xy", (x, y), strict=True)
        }
        ball, (value, error) = in_balls([term], given, 128)[0].item(), *with_errors([term], given)
        for dx, dy in itertools.product((-radius, 0, radius), repeat=2):
            if (true := true_value(function, x + dx, y + dy)) is not None:
                assert not ball.is_finite() or ball.overlaps(true), (x, y)
                assert not abs(float(true) - value) > error, (x, y)


@pytest.mark.parametrize(
    ("name", "x", "widest"),
    [
        ("root", 0, 0.1),
        ("raise", 0, 0.01),
        ("arccos", 1, 0.1),
        ("arcsin", -1, 0.1),
        ("step", 0, 0.6),
    ],
)
def test_a_ball_that_reaches_just_past_a_domain_still_has_a_value(name, x, widest):
    given = {"x": Rounded(np.array(x, float), np.array(1e-3)), "y": np.array(0.75)}
    assert in_balls([OPERATIONS[name][0]], given, 128)[0].item().rad() < widest


@pytest.mark.parametrize("name", OPERATIONS)
def test_what_is_undefined_stays_undefined(name):
    term = substituted(OPERATIONS[name][0], {"x": np.log(X)})
    assert not in_balls([term], {"x": np.array(-1), "y": np.array(0.5)}, 128)[0].item().is_finite()


def test_running_sums_reversal_and_sorting():
    u = Rounded(np.array([3.0, 1.0, 1.25]), np.array([0.0, 0.5, 0.0]))
    terms = [U.along(op, 0) for op in (Op.CUMSUM, Op.REVERSE, Op.SORT)]
    results = zip(in_balls(terms, {"u": u}, 128), with_errors(terms, {"u": u}), strict=True)
    for (balls, (values, errors)), function in zip(
        results, (np.cumsum, np.flip, np.sort), strict=True
    ):
        assert values.tolist() == function(u.value).tolist()
        for middle in (0.5, 1.5):
            true = function(np.array([3, middle, 1.25]))
            assert all(map(arb.contains, balls, true)) and all(abs(true - values) <= errors)
        assert all(ball.rad() < 0.51 for ball in balls)
    [undefined] = in_balls([np.log(U - 2).along(Op.SORT, 0)], {"u": u.value}, 128)
    assert not any(ball.is_finite() for ball in undefined)


def test_a_row_is_divided_by_its_sum_exactly():
    rows = Row.of([Fraction(1, 3), Fraction(2, 3)]), Row.of([0.5, 0.500001])
    third, half = (in_balls([U], {"u": row}, 256)[0] for row in rows)
    with ctx.workprec(256):
        assert abs(3 * third[0] - 1) < 1e-70 and abs(half.sum() - 1) < 1e-70
    masked = Row.from_logits([0, 1e5, -np.inf])._over(np.ones(3, bool))
    [weights] = in_balls([U], {"u": masked}, 128)
    assert abs(weights[0].log() + 1e5) < 1e-9 and weights[2].is_zero()


@pytest.mark.parametrize(
    ("rounded", "meant", "widest"),
    [
        (1 / 3, Fraction(1, 3), 1e-12),
        (-2 / 7, Fraction(-2, 7), 1e-12),
        (1 - 0.9999, Fraction(1, 10**4), 1e-14),
        (1 - 0.99999999999999, Fraction(1, 10**14), 1e-14),
        (0.1 + 0.2 - 0.3, Fraction(0), 1e-14),
        (1e-30 / 3, Fraction(1, 3 * 10**30), 1e-42),
        (np.float32(1 / 3), Fraction(1, 3), 1e-5),
        (float(np.float32(0.1)), Fraction(1, 10), 1e-6),
        (np.float32(0.123456), Fraction(123456, 10**6), 1e-6),
        (0.1234567890123, Fraction(1234567890123, 10**13), 1e-12),
    ],
)
def test_a_rounded_constant_holds_what_was_meant(rounded, meant, widest):
    terms = [as_term(x) for x in (Enclosure.around(float(rounded), error=0), rounded, meant)]
    ball, unseen, true = (each.item() for each in in_balls(terms, {}, 128))
    assert unseen.contains(ball) and unseen.rad() < abs(rounded) * 4e-6 + 5e-7
    [(value, error)] = with_errors([as_term(rounded)], {})
    assert ball.contains(true) and widest / 100 < ball.rad() < widest
    assert value == rounded and abs(Fraction(float(value)) - meant) <= float(error) < widest


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (0.123456789012, Fraction(123456789012, 10**12)),
        (np.float32(0.12345), Fraction(12345, 10**5)),
        (3 * 2.0**-30, Fraction(3, 2**30)),
        (-(2.0**-45), Fraction(-1, 2**45)),
        (2.0**-100, Fraction(1, 2**100)),
        (-np.finfo(float).eps, Fraction(-1, 2**52)),
    ],
)
def test_a_typed_constant_is_exact(typed, meant):
    assert (as_term(typed).op, as_term(typed).detail) == (Op.CONSTANT, meant)


def test_an_enclosure_lies_evenly_about_its_float_whatever_was_read_before():
    assert read_constant(np.float32(0.3)) == Fraction(3, 10)
    for value in (float(np.float32(0.3)), -float(np.float32(0.3))):
        found = read_constant(value)
        assert isinstance(found, Enclosure) and 1e-7 < found.radius < 1e-5
        assert found.low + found.radius == value == found.high - found.radius
