"""The rules behind the axioms' proofs, one at a time, on expressions that sit at their limits."""

import numpy as np
import pytest
import sympy
from sympy import Max, Rational, acos, log, sqrt

from headproof.theory.inputs import TOKENS
from headproof.theory.proofs.axioms import formula, limits
from headproof.theory.proofs.axioms.contraction import Trend, generator, trend
from headproof.theory.proofs.axioms.formula import ContentTotal, Largest, P, Q, Total
from headproof.theory.proofs.axioms.norms import is_subadditive, separates
from headproof.theory.terms import Op, as_term, variable
from headproof.theory.terms.term import elementwise

p, q = P.entry, Q.entry
GAP, SINK_GAP = abs(p - q), P.odds - Q.odds
L1, OVERLAP = Total(GAP), Total(sqrt(p * q))
ROW, CONTENT_TOKENS = variable("p", TOKENS), 1 + formula.EXTRA_TOKENS
POSITIVE, REAL = sympy.Symbol("c", positive=True), sympy.Symbol("r", real=True)


@pytest.mark.parametrize(
    ("expr", "is_shown"),
    [
        (Total(GAP ** Rational(3, 2)) ** Rational(2, 3), True),
        (Max(GAP, GAP**2), False),
        (sqrt(SINK_GAP), False),
        (sqrt(Largest(GAP**4)), False),
        (sqrt(Total(-(GAP**2))), False),
        (sqrt(Total(GAP**3)), False),
        (Total((p - q) ** 3) ** Rational(1, 3), False),
        (L1**POSITIVE, False),
    ],
    ids=str,
)
def test_the_triangle_inequality(expr, is_shown):
    assert is_subadditive(expr) == is_shown


@pytest.mark.parametrize(
    ("expr", "is_shown"),
    [
        (L1 + SINK_GAP**2, True),
        (Max(GAP, SINK_GAP**2), True),
        (L1**2, True),
        ((1 / p - 1 / q) ** 2, True),
        (SINK_GAP**2 + abs(SINK_GAP), False),
        ((p - q) ** 3, False),
        (sqrt(abs(SINK_GAP)), False),
        ((p - 2 * q) ** 2, False),
        ((p - q + SINK_GAP) ** 2, False),
    ],
    ids=str,
)
def test_being_positive_off_the_diagonal(expr, is_shown):
    assert separates(expr) == is_shown


@pytest.mark.parametrize(
    ("expr", "wanted"),
    [
        (Rational(3), Trend(0, 3, False)),
        (sympy.exp(L1), Trend(1, 1, True)),
        (2 * L1, Trend(1, 0, True)),
        (-L1, Trend(-1, 0, True)),
        (REAL * L1, None),
        (OVERLAP, Trend(-1, 1, True)),
        (acos(OVERLAP), Trend(1, 0, True)),
        (acos(2 * OVERLAP), None),
        (acos(-2 * OVERLAP), None),
        ((1 + L1) ** P.odds, None),
        (1 / (2 + L1), Trend(-1, Rational(1, 2), True)),
        (abs(Total(p**2 / q) - 1), Trend(1, 0, True)),
        (log(L1), None),
        (Total(p**2 / q) - Total(2 * p), Trend(1, -1, True)),
        (Total(Max(p, q)), Trend(1, 1, True)),
        (Total(Max(p, q) - GAP), Trend(-1, 1, True)),
        (Total(Max(p, q) - GAP * 2 / 5), Trend(1, 1, True)),
        (Total(Max(p, q) ** 2 / q - p**2 / q), None),
        (Largest(p / q), Trend(1, 1, True)),
        (Max(Total(2 * p - 2 * q), 0), Trend(1, 0, False)),
        (Total((3 * GAP**2 + 2 * GAP * (p - q)) / q), Trend(1, 0, True)),
        (Total((3 * GAP**2 - 2 * GAP * (p - q)) / q), Trend(1, 0, True)),
        (Total((10 * GAP**2 + GAP * (2 * p - 3 * q)) / q), None),
        (Total(-abs(p - 2 * q)), None),
        (Total(-abs(2 * p - q)), None),
    ],
    ids=str,
)
def test_what_a_kernel_can_do(expr, wanted):
    assert trend(expr) == wanted


@pytest.mark.parametrize(
    "body", [q**3 / (p - 2 * q) ** 2, *(p * x for x in P[1:] + Q[1:])], ids=str
)
def test_a_pole_or_another_token_is_no_generator(body):
    assert generator(body) is None


def test_limits_count_the_content_tokens():
    assert CONTENT_TOKENS.is_integer
    assert CONTENT_TOKENS.is_positive
    assert limits._limit(ContentTotal(P.content_entry + 3), 1) == 3 * CONTENT_TOKENS
    assert limits._limit(Total(p + 3), 1) == 4 + 3 * CONTENT_TOKENS


def test_a_limit_needs_a_bounded_generator():
    assert limits.has_limit_at_the_sink(Total(GAP**2 / (p + q)))
    assert not limits.has_limit_at_the_sink(Total(-(p**2) / q))


@pytest.mark.parametrize(
    ("term", "wanted"),
    [
        (ROW.size, 1 + CONTENT_TOKENS),
        (ROW[1:].size, CONTENT_TOKENS),
        (ROW[0][None].size, 1),
        (ROW[0], 1 / (1 + P.odds)),
        (as_term(1e-13), Rational(1, 10**13)),
        (as_term(1 / 3) + (-1 / 3), 0),
        (elementwise(Op.APPLY, as_term(2), detail="tanh"), sympy.tanh(2)),
    ],
)
def test_a_term_keeps_its_value(term, wanted):
    assert formula.formula_of(term) == (wanted, [], [])


@pytest.mark.parametrize(
    "term", [ROW, np.outer(ROW, ROW).sum(), np.concatenate([ROW[0][None], ROW[1:]]).sum()]
)
def test_a_term_with_no_rule_is_refused(term):
    with pytest.raises(formula.OutOfReachError):
        formula.formula_of(term)


def test_signs_are_sought_with_and_without_factoring():
    for positive in (p - p / (1 + p), GAP**2 + 1):
        assert formula.is_positive(positive)
        assert formula.is_nonnegative(positive)


def test_what_is_smooth():
    assert formula.is_smooth(GAP**2 + sqrt(p) * log(q))
    assert not any(map(formula.is_smooth, (1 / (p - q), sqrt(p - q), log(p - q), acos(p))))


def test_what_is_zero():
    assert formula.is_zero(p / (p + q) + q / (p + q) - 1)
    assert formula.is_zero(Total(P.odds * p * q) - P.odds * Total(p * q))
    assert formula.is_zero(ContentTotal(2 * P.content_entry) - 2 + 2 * formula.sink(P))
    assert not any(map(formula.is_zero, (p, 1 / p, Rational(1))))
