"""The checker behind `refuted`, fed true violations and things that only look like them."""

import math
from contextlib import suppress

import numpy as np
import pytest
from flint import fmpq

from headproof.checks.witnesses.cases import complexity
from headproof.checks.witnesses.claims import property_claims
from headproof.checks.witnesses.confirm import Outcome, bits_for, confirm
from headproof.theory.properties import Property, Relation

P, Q, R = "1/2 1/4 1/4", "1/3 1/3 1/3", "1/6 5/12 5/12"
# A list hides from the reader how these were worked out.
LN2, THIRD, OTHER_THIRD, NOTHING = [np.log(2), 1 / 3, 1 - 2 / 3, 0.1 + 0.2 - 0.3]


def tv(p, q):
    return np.abs(p - q).sum() / 2


def kl(p, q):
    return np.sum(p * np.log(p / q))


def test_a_violation_comes_with_its_sides_and_calls(confirmed):
    found = confirmed(lambda p, q: np.sum((p - q) ** 2), "triangle", p=P, q=Q, r=R)
    assert found.outcome is Outcome.VIOLATED
    assert found.sides == (fmpq(1, 6), "<=", fmpq(1, 12), 1)
    assert [call.value for call in found.calls] == [fmpq(1, 6), fmpq(1, 24), fmpq(1, 24)]
    assert found.stand_ins == ()


def test_stand_ins_are_named(confirmed):
    found = confirmed(lambda p, q: float(math.log(p[0] / q[0])), "symmetric", p=P, q=Q)
    assert found.stand_ins == ("float", "math.log")


def test_equality_is_no_violation_of_an_inequality(confirmed):
    assert confirmed(tv, "triangle", p=P, q=Q, r=R).outcome is Outcome.HOLDS


@pytest.mark.parametrize(
    ("function", "outcome"),
    [
        (lambda p, q: kl(p, q + 1e-50), Outcome.VIOLATED),
        (lambda p, q: kl(p, 0.500000001 * p + 0.5 * q), Outcome.VIOLATED),
        (lambda p, q: kl(p, (1 - 0.1) * p + 0.1 * q), Outcome.HOLDS),
        (lambda p, q: kl(p, q) / LN2, Outcome.HOLDS),
        (lambda p, q: kl(p, THIRD * p + 2 * THIRD * q), Outcome.TOO_CLOSE),
        (lambda p, q: np.sum(p * (1 / len(p))) * len(p) - 1, Outcome.HOLDS),
        (lambda p, q: math.log(np.sum(p + q)) / LN2 - 1, Outcome.TOO_CLOSE),
        (lambda p, q: tv(p, q) + NOTHING, Outcome.TOO_CLOSE),
        (lambda p, q: tv(p, q) / tv(p, q), Outcome.UNDEFINED),
        (lambda p, q: float(p[0] + THIRD > q[0] + OTHER_THIRD), Outcome.UNKNOWN),
    ],
)
def test_only_a_literal_and_never_a_rounded_constant_refutes(function, outcome, confirmed):
    assert confirmed(function, "identity", p=P).outcome is outcome


def test_a_tie_with_a_decimal_that_floats_cannot_hold_is_undecided(confirmed):
    rows = {"p": "3/10 1/5 1/2", "q": "1/2 1/4 1/4"}
    assert (
        confirmed(lambda p, q: -float(p[0] >= 0.3), "nonnegative", **rows).outcome
        is Outcome.UNKNOWN
    )
    assert (
        confirmed(lambda p, q: -float(q[0] >= 0.5), "nonnegative", **rows).outcome
        is Outcome.VIOLATED
    )


def test_precision_follows_the_smallest_weight(confirmed):
    tiny = fmpq(1, 10**200)
    rows = {"p": f"{1 - 3 * tiny} {tiny} {2 * tiny}", "q": f"{1 - 3 * tiny} {2 * tiny} {tiny}"}
    found = confirmed(lambda p, q: np.sum(np.sqrt(p * q)) - 1, "nonnegative", **rows)
    assert found.outcome is Outcome.VIOLATED


def test_infinities_are_values(confirmed):
    def barrier(p, q):
        return math.inf if p[0] > 0.4 else 0.0

    assert confirmed(barrier, "symmetric", p=P, q=Q).outcome is Outcome.VIOLATED
    assert confirmed(barrier, "symmetric", p=P, q=P).outcome is Outcome.HOLDS
    assert confirmed(barrier, "symmetric", p=Q, q=P).sides.sign == -1
    assert confirmed(lambda p, q: math.inf * (p[0] - 0.4), "symmetric", p=P, q=Q).sides.sign == 1


def test_premises_must_be_met(confirmed):
    assert confirmed(lambda p, q: 0.0, "identity", 1, p=P, q=Q).outcome is Outcome.VIOLATED
    assert confirmed(lambda p, q: 0.0, "identity", 1, p=P, q=P).outcome is Outcome.HOLDS


@pytest.mark.parametrize(
    ("id", "inputs", "words"),
    [
        ("nonnegative", {"p": P}, "inputs should be p, q"),
        ("nonnegative", {"p": P, "q": "1/2 1/2"}, "input q has the shape"),
        ("nonnegative", {"p": "1", "q": "1"}, "input p has the shape"),
        ("nonnegative", {"p": P, "q": "1 0; 0 1"}, "input q has the shape"),
        ("nonnegative", {"p": P, "q": "1/2 1/2 1/2"}, "exactly 1"),
        ("nonnegative", {"p": P, "q": "3/2 -1/4 -1/4"}, "negative"),
        ("nonnegative", {"p": P, "q": "1/2 1/2 0"}, "positive weight"),
        ("monotone", {"p": P, "q": Q, "K": "1 0; 1 0; 1 0"}, "positive weight"),
        ("monotone", {"p": P, "q": Q, "K": "1 0; 0 1"}, "input K has the shape"),
        ("monotone", {"p": P, "q": Q, "K": "1 1; 0 1; 1 0"}, "exactly 1"),
        ("permutation", {"p": P, "q": Q, "Pi": "1/2 1/2 0; 1/2 1/2 0; 0 0 1"}, "permutation"),
        ("permutation", {"p": P, "q": Q, "Pi": "1 0; 0 1; 1 0"}, "input Pi has the shape"),
        ("separable", dict.fromkeys("pqrw", "1/2 1/2"), "3 or more"),
        ("boundary-continuous", dict.fromkeys("pq", "1/2 1/2"), "3 or more"),
    ],
)
def test_inputs_outside_the_domain_refute_nothing(id, inputs, words, confirmed):
    found = confirmed(lambda p, q: p[0] * q[1] - 9, id, **inputs)
    assert found.outcome is Outcome.HOLDS
    assert words in found.reason


@pytest.mark.parametrize(
    ("id", "inputs"),
    [
        ("monotone", {"p": P, "q": Q, "K": "1 0; 1 0; 1/2 1/2"}),
        ("permutation", {"p": P, "q": Q, "Pi": "0 0 1; 0 1 0; 1 0 0"}),
        ("separable", {"p": "1/2 1/3 1/6", "q": Q, "r": R, "w": Q}),
        ("nonnegative", {"p": "1/2 1/2", "q": "1/2 1/2"}),
        ("wrong-neighbour", {"p": Q, "q": "1/6 1/2 1/3", "r": P, "v": "0 9 -9"}),
    ],
)
def test_inputs_inside_the_domain_are_judged(id, inputs, confirmed):
    found = confirmed(lambda p, q: (p[0] * p[1] + q[0]) - 9, id, **inputs)
    assert found.outcome is Outcome.VIOLATED


def swallows(p, q):
    try:
        return math.lgamma(p[0]) * 0 + tv(p, q)
    except:  # noqa: E722
        return tv(p, q) - 1e-9


def takes_another_path(p, q):
    return tv(p, q) if p.__class__ is np.ndarray else -1.0


def fails_on_floats(p, q):
    with suppress(AttributeError):
        return -p.entries.size
    raise ValueError


@pytest.mark.parametrize(
    ("function", "words"),
    [(swallows, "catches"), (takes_another_path, "another value"), (fails_on_floats, "ValueError")],
)
def test_a_copy_that_strays_from_the_original_is_not_trusted(function, words, confirmed):
    found = confirmed(function, "nonnegative", p=P, q=P)
    assert found.outcome is Outcome.UNKNOWN
    assert words in found.reason
    assert not found.is_close_call


def test_a_split_is_checked_and_must_agree_with_its_floats(confirmed):
    def outcome(split):
        return confirmed(tv, "split", split=split, p=P, q=Q).outcome

    assert outcome(lambda p, q: (tv(p, q) / 4, 3 * tv(p, q) / 4)) is Outcome.HOLDS
    assert outcome(lambda p, q: {"sink": tv(p, q), "content": 1e-30}) is Outcome.VIOLATED
    assert outcome(lambda p, q: (takes_another_path(p, q), 0)) is Outcome.UNKNOWN
    assert outcome(lambda p, q: (fails_on_floats(p, q), 0)) is Outcome.UNKNOWN


@pytest.mark.parametrize(
    ("relation", "outcome"),
    [
        (lambda p, q: Relation(p, ">", q), Outcome.VIOLATED),
        (lambda p, q: Relation(p, ">", 0) & Relation(q, "<", q), Outcome.VIOLATED),
        (lambda p, q: Relation(p, ">", 1).given(Relation(p, ">", 0)), Outcome.VIOLATED),
        (lambda p, q: Relation(p, ">", 1).given(Relation(p, ">", q)), Outcome.HOLDS),
        (lambda p, q: Relation(p, ">", 1).given(Relation(q[0], "<=", THIRD)), Outcome.HOLDS),
        (lambda p, q: Relation(p, ">", 0).given(Relation(0, "<", np.log(-q))), Outcome.UNDEFINED),
        (lambda p, q: Relation(p, "<", p + OTHER_THIRD - (p > 0.3) / 3), Outcome.TOO_CLOSE),
        (lambda p, q: Relation(takes_another_path(p, q), ">=", 0), Outcome.UNKNOWN),
        (lambda p, q: Relation(takes_another_path(p, q), "<=", 9), Outcome.HOLDS),
        (lambda p, q: Relation(p if p.__class__ is np.ndarray else p[:1], "<", 0), Outcome.UNKNOWN),
    ],
)
def test_users_own_relations(relation, outcome, exact):
    [claim] = property_claims(Property("mine", "", relation))
    with claim.guarded():
        assert confirm(claim, {"p": exact(P), "q": exact(Q)}).outcome is outcome


def test_a_relation_is_compared_with_floats_where_they_are_accurate(exact):
    tiny = fmpq(1, 10**30)
    stated = Property("mine", "", lambda p: Relation((1 - p[0]) / p[1], "<", 1))
    [claim] = property_claims(stated)
    assert confirm(claim, {"p": exact(f"{1 - tiny} {tiny}")}).outcome is Outcome.VIOLATED


def test_only_a_violation_is_compared_with_floats(confirmed):
    def float_calls(shift):
        def counted(p, q):
            count(p.__class__ is np.ndarray)
            return tv(p, q) + shift

        count = (calls := []).append
        confirmed(counted, "nonnegative", p=P, q=P)
        return sum(calls)

    assert (float_calls(1), float_calls(-1)) == (1, 2)


def test_precision_has_a_ceiling(exact):
    rows = [exact(f"1/{2**k} {2**k - 1}/{2**k}") for k in (9, 5000)]
    assert [bits_for({"p": row}) for row in rows] == [276, 8192]


@pytest.mark.parametrize("v", ["0 9 -3", "0 -9 3"])
def test_a_wrong_neighbour_compares_the_distances_of_outputs(v, confirmed):
    found = confirmed(tv, "wrong-neighbour", p=Q, q="1/3 5/12 1/4", r=P, v=v)
    assert found.sides == (1, "<=", fmpq(1, 2), 1)


def test_simpler_means_fewer_numbers_and_then_smaller_ones(exact):
    rows = ["1/2 1/2", "1/10 9/10", Q, P]
    assert [complexity({"p": exact(row)}) for row in rows] == [(2, 6), (2, 30), (3, 12), (3, 13)]


def test_a_boundary_gap_counts_only_at_equal_sink_masses(confirmed):
    def outcome(q):
        return confirmed(tv, "boundary-continuous", p=P, q=q).outcome

    assert (outcome("1/2 1/3 1/6"), outcome("2/3 1/4 1/12")) == (Outcome.VIOLATED, Outcome.HOLDS)
