"""A property takes whatever a dissimilarity takes, and its constants mean the same everywhere."""

import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
import torch
from flint import fmpq

from headproof.checks import adapt
from headproof.checks.exact import reals
from headproof.checks.functions.reading import Reading
from headproof.support.errors import InputError
from headproof.theory import Input, Property, Relation, dissimilarity, output_distance
from headproof.theory.terms import Op, ordered
from headproof.theory.terms.balls import in_balls

# A list hides from the reader how these were worked out.
THIRD, LN2, NOISE, ALMOST = [1 / 3, np.log(2), 0.1 + 0.2 - 0.3, 1 - 1e-20]
TINY, NATS_IN_A_BIT = 1e-20, math.log(2)
NEARLY: float = 1 - TINY
NATS_IN_A_BYTE = float(8 * NATS_IN_A_BIT)
TWICE = 1 - 1e-20
TWICE = 1.0
BITS = 60
BY_OLD_BITS = 1 - 2**-BITS
BITS = 70
REBOUND = np.log(3)
globals()["REBOUND"] = 0.375
VALUES = {
    "p": np.array([0.5, 0.25, 0.25]),
    "q": np.array([0.125, 0.25, 0.625]),
    "V": np.array([[1.0, 0.0], [0.0, 2.0], [1.0, 8.0]]),
    "V_g": np.array([[2.0, 0.0], [0.0, 4.0], [0.0, 8.0]]),
    "c": np.array(0.25),
}
KL = 0.5 * math.log(4) + 0.25 * math.log(0.4)
TORCH_TV = adapt(lambda p, q: (p - q).abs().sum() / 2)


def over_two_lines(p):
    return Relation(np.sum(p), "==", 1
                    - 1e-20)  # fmt: skip


def gaps(relation):
    """Of left − right: in floats, on exact numbers, and of the formula in balls."""
    reading = Reading(Property("mine", "", relation))
    values = {each.name: VALUES[each.name] for each in reading.clause.inputs}
    as_fractions = np.frompyfunc(lambda x: fmpq(*x.as_integer_ratio()), 1, 1)
    floats = reading.in_floats(values)
    exact = reading.exactly({name: as_fractions(x) for name, x in values.items()}, 256)
    assert reading.trace.reason is None
    traced = reading.trace.formula.trace()
    [ball] = in_balls([traced.left - traced.right], values, 256)
    exact_gap = reals.enclosure(reals.subtract(exact.left.item(), exact.right.item()))
    return float(floats.left - floats.right), exact_gap, ball.item()


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        (lambda p, q, V: Relation(np.linalg.norm((p - q) @ V), "<=", 1), 2),
        (lambda p, q: Relation(scipy.stats.entropy(p, q), ">=", 0), KL),
        (lambda p, q: Relation(torch.xlogy(p, p / q).sum(), ">=", 0), KL),
        (lambda p, q: Relation(sum(a * math.log(a / b) for a, b in zip(p, q)), ">", 0), KL),  # noqa: B905
        (lambda p, q: Relation(dissimilarity("kl")(p, q), ">=", TORCH_TV(p, q)), KL - 0.375),
        (lambda p, q, V: Relation(output_distance(p, q, V), ">=", Fraction(1, 2)), 2.5),
        (lambda c: Relation(math.sqrt(c * c), "==", max(c, 1)), -0.75),
        (lambda z_g: Relation(z_g @ z_g, ">=", 0), 10),
    ],
)
def test_every_engine_reads_every_library(relation, expected):
    assert list(map(float, gaps(relation))) == pytest.approx([expected] * 3, rel=1e-12)


@pytest.mark.parametrize(
    ("relation", "meant"),
    [
        (lambda p: Relation(3 * np.sum(THIRD * p), "==", 1), 0),
        (lambda p: Relation(np.log(4 * p[0]), "==", LN2), 0),
        (lambda p: Relation(np.log(4 * p[0]), "==", 0.6931471805599453), 0),
        (lambda p: Relation(np.sqrt(4 * p[0]), "==", 2**0.5), 0),
        (lambda p: Relation(np.arccos(2 * p[0] - 1), "==", np.pi / 2), 0),
        (lambda p: Relation(p[0] * NOISE, "==", 0), 0),
        (lambda p: Relation(p[0] * -THIRD, "==", Fraction(-1, 6)), 0),
        (lambda p: Relation(np.sum(p), "==", ALMOST), 1e-20),
        (lambda p: Relation(np.sum(p), "==", TWICE), 0),
        (lambda p: Relation(p[0] * 0.75, "==", REBOUND), 0),
        (lambda p: Relation(np.sum(p), "==", BY_OLD_BITS), 2**-60),
        (lambda p, bound=1 - TINY: Relation(np.sum(p), "==", bound), 1e-20),
        (lambda p: Relation(np.sum(p), "==", 0.99999999999999999999), 1e-20),
        (lambda p: Relation(np.sum(p), "==", 1 - 2**-60.5), 2**-60.5),
    ],
)
def test_a_constant_that_may_have_been_rounded_is_an_enclosure(relation, meant):
    for ball in gaps(relation)[1:]:
        assert ball.contains(meant)
        assert 1e-16 < ball.rad() < 1e-5


@pytest.mark.parametrize(
    ("relation", "meant"),
    [
        (lambda p: Relation(np.sum(1 / 3 * p) * 3, "==", 1), 0),
        (lambda p: Relation(np.sum((1 - 0.9999) * p), "==", 1e-4), 0),
        (lambda p: Relation(np.sum(p), "==", 1 - 1e-20), 1e-20),
        (lambda p: Relation(np.sum(p) * 10**-30, "==", -(2**-1) * 0), 1e-30),
        (lambda p: Relation(np.log(4 * p[0]), "==", np.log(2)), 0),
        (lambda p: Relation(np.sqrt(p[0]), "==", 1 / math.sqrt(2)), 0),
        (lambda p: Relation(p[0] + 0.1, "==", 0.600000000001), -1e-12),
        (lambda p, k=10**17: Relation(np.sum(p), "==", 1 - 1 / k), 1e-17),
        (lambda p, k=60: Relation(np.sum(p), "==", 1 - 2**-k), 2**-60),
        (lambda p, k=3: Relation(np.sum(p / k), "==", 1 / k), 0),
        (lambda p: Relation(p[0] / 4, "==", 64**-0.5), 0),
        (over_two_lines, 1e-20),
        (lambda p: Relation(p[0] * 1.0, "==", (1 - 1e-20) / 2 * 2 - p[0]), 1e-20),
        (lambda p: Relation(np.sum(p), "==", NEARLY), 1e-20),
        (lambda p: Relation(np.log(512 * p[0]), "==", NATS_IN_A_BYTE), 0),
        (lambda p: Relation(np.log(np.e) / 2, "==", p[0] * math.log(math.e)), 0),
    ],
)
def test_a_constant_that_is_worked_out_in_the_code_is_exact(relation, meant):
    for ball in gaps(relation)[1:]:
        assert float(ball) == pytest.approx(meant, rel=1e-15, abs=1e-60)
        assert ball.rad() < 1e-60 + 1e-15 * abs(meant)


@pytest.mark.parametrize(
    ("relation", "meant"),
    [
        (lambda p: Relation(np.sum(p), "==", max(1 - k**-k for k in range(23, 25))), 24**-24),
        (lambda p, k="60": Relation(np.sum(p), "==", 1 - int("2") ** -int(k)), 2**-60),
        (lambda p: Relation(np.sum(p), "==", 1 - abs(2) ** -abs(60)), 2**-60),
    ],
)
def test_no_whole_number_is_rounded_into_a_tie(relation, meant):
    exact = Reading(Property("mine", "", relation)).exactly({"p": np.array([fmpq(1, 2)] * 2)}, 256)
    gap = reals.enclosure(reals.subtract(exact.left.item(), exact.right.item()))
    assert not gap.is_zero()
    assert abs(float(gap) - meant) <= float(gap.rad()) + 1e-12 * meant


def _in_base(p, base=np.e, unit=NATS_IN_A_BIT):
    nats = -p @ np.log(p) * (1 if base == np.e else 1 / np.log(base))
    return Relation(nats if unit != NATS_IN_A_BIT else nats / NATS_IN_A_BIT, ">=", pow(3, 2, 8))


def test_a_constant_equals_itself():
    assert list(map(float, gaps(_in_base))) == pytest.approx([0.5] * 3)


def test_a_library_that_needs_floats_takes_a_constant():
    def relation(p, k=3):
        return Relation(p[0], "<=", np.random.default_rng(0).normal(0, 1 / k, 2)[0])

    exact = Reading(Property("mine", "", relation)).exactly({"p": np.array([fmpq(1, 2)] * 2)}, 128)
    wanted = np.random.default_rng(0).normal(0, 1 / 3)
    assert float(reals.enclosure(exact.right.item())) == pytest.approx(wanted)


def test_a_literal_below_every_float_is_not_zero():
    for ball in gaps(lambda p: Relation(np.sum(p) * 1e-400, "==", 0))[1:]:
        assert float(ball * 10**400) == pytest.approx(1)


def test_writing_into_a_tensor_leaves_the_constant_that_it_was_made_from():
    def relation(p):
        total = torch.as_tensor(0.5, dtype=torch.float64)
        total += p.abs()[0]
        return Relation(total, ">", 0.5)

    assert list(map(float, gaps(relation))) == [0.5] * 3


def test_premises_are_read_as_conclusions_are():
    def relation(p, c):
        return (Relation(c, "<", 2) & Relation(p, ">", 0)).given(Relation(c, "<=", LN2))

    traced = Reading(Property("mine", "", relation)).trace.formula.trace()
    assert [part.comparison for part in (*traced.premises, *traced.conclusions)] == ["<=", "<", ">"]
    assert [node.op for node in ordered([traced.premises[0].right])] == [Op.ROUNDED]


def test_a_side_may_be_a_table_of_rows():
    claim = Property("mine", "", lambda p, q: Relation(np.stack([p, 2 * q], axis=1), "<", [1, 2]))
    assert Reading(claim).trace.reason is None


def test_an_output_of_the_users_own_stays_free():
    own = Input("z_g", (("d",),), lambda V: V[0])
    for domain, names in (((), ["p", "V_g"]), ((own,), ["z_g", "p"])):
        claim = Property("mine", "", lambda z_g, p: Relation(z_g, "<=", p[0]), domain)
        assert [each.name for each in Reading(claim).clause.inputs] == names


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (lambda p: p[0] < 1, "returns a bool: return a Relation"),
        (lambda p: Relation(p[9], "<", 1), r"mine raises IndexError .* at p = \[0.5, "),
        (lambda p: Relation(p, "<", "one"), "compares what is not a number"),
    ],
)
def test_a_relation_that_fails_is_named(relation, words):
    with pytest.raises(InputError, match=words):
        Reading(Property("mine", "", relation)).in_floats({"p": VALUES["p"]})
