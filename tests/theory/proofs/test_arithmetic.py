"""What z3 is told means what the normal form means: with its inputs pinned, it finds each sign."""

import math
from fractions import Fraction

import pytest

from headproof.theory.proofs.arithmetic import follows
from headproof.theory.proofs.forms.algebra import Algebra
from headproof.theory.proofs.forms.atoms import Domain, Entry
from headproof.theory.proofs.forms.polynomials import ANY, NONNEGATIVE, POSITIVE, Expr
from headproof.theory.proofs.forms.signs import NEGATIVE, NONPOSITIVE, NONZERO, ZERO

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)


class Pinned:
    """x = −2, which is known not to be 0, y = 3, and t = 1/64, which is known to be positive."""

    def __init__(self):
        self.algebra = algebra = Algebra()
        self.x, self.y = (algebra.entry(Entry(name)) for name in "xy")
        self.t = algebra.entry(Entry("t", (), Domain.POSITIVE))
        algebra.learn(self.x, NONZERO)
        self.facts = [(self.x + 2, ZERO), (self.y - 3, ZERO), (self.t * 64 - 1, ZERO)]

    def follows(self, goal, signs, steps=50_000):
        return follows(goal, signs, self.facts, steps, self.algebra.atoms.effort)


VALUES = {
    "a polynomial": (lambda a, x, y, t: x**3 * y - x * THIRD, -24 + 2 * THIRD),
    "a negative divisor": (lambda a, x, y, t: a.divide(y, x), Fraction(-3, 2)),
    "its square and cube": (lambda a, x, y, t: a.power(x, -2) + a.power(x, -3), Fraction(1, 8)),
    "two roots": (lambda a, x, y, t: a.power(t, HALF) - a.power(t, -THIRD), Fraction(-31, 8)),
    "a sixth root": (lambda a, x, y, t: a.power(t, Fraction(5, 6)), Fraction(1, 32)),
    "a magnitude": (lambda a, x, y, t: a.absolute(x - y) + a.absolute(x + y), 6),
    "a root of a magnitude": (lambda a, x, y, t: a.power(a.absolute(x * 3 - y), HALF), 3),
    "a root inside": (lambda a, x, y, t: a.absolute(a.power(t, HALF) + x), Fraction(15, 8)),
    "the greater": (lambda a, x, y, t: a.greater(x, y) + a.greater(x * x, y), 7),
    "nested": (lambda a, x, y, t: a.greater(a.absolute(x - y), y), 5),
    "steps": (lambda a, x, y, t: a.step(y) + a.step(x) * 2 + a.step(y - 3) * 4, 1),
}


@pytest.mark.parametrize("name", VALUES)
def test_it_finds_the_value_and_no_other(name):
    pinned = Pinned()
    formula, value = VALUES[name]
    gap = formula(pinned.algebra, pinned.x, pinned.y, pinned.t) - value
    assert pinned.follows(gap, ZERO)
    assert not pinned.follows(gap, NONZERO)
    assert pinned.follows(gap - 1, NEGATIVE)


def test_it_knows_a_constant_within_its_bounds_alone():
    pinned = Pinned()
    gap = pinned.algebra.log(Expr.of(2)) * pinned.y - 3 * Fraction(math.log(2))
    assert pinned.follows(gap + Fraction(1, 10**12), POSITIVE)
    assert pinned.follows(gap - Fraction(1, 10**12), NEGATIVE)
    assert not any(pinned.follows(gap, signs) for signs in (NONNEGATIVE, NONPOSITIVE))


@pytest.mark.parametrize(("run", "least"), [("d", 1), ("1+m", 2)])
def test_it_knows_the_least_length(run, least):
    pinned = Pinned()
    gap = pinned.algebra.length(run) - least
    assert pinned.follows(gap, NONNEGATIVE)
    assert not pinned.follows(gap, POSITIVE)


def test_of_a_high_root_it_knows_only_the_sign():
    pinned = Pinned()
    algebra, seventh = pinned.algebra, Fraction(1, 7)
    root, may_be_0 = (algebra.power(x, seventh) for x in (pinned.t, algebra.absolute(pinned.y - 3)))
    assert pinned.follows(root, POSITIVE)
    assert not pinned.follows(root - 1, NONNEGATIVE)
    assert not pinned.follows(root - algebra.power(pinned.t, 2 * seventh), ZERO)
    assert pinned.follows(may_be_0, NONNEGATIVE)
    assert not pinned.follows(may_be_0, POSITIVE)


def test_what_it_gives_up_on_does_not_follow():
    pinned = Pinned()
    assert not pinned.follows(pinned.y**60 + pinned.x, POSITIVE)
    assert not pinned.follows(pinned.y, POSITIVE, steps=1)
    assert pinned.algebra.atoms.effort.spent > 800


def test_a_claim_of_every_sign_follows_and_one_of_none_does_not():
    pinned = Pinned()
    assert pinned.follows(pinned.x, ANY)
    assert not pinned.follows(pinned.x, frozenset())
