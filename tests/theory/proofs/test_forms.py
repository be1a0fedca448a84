"""Each normal form, and each sign that it is given, is held to plain numbers."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headproof.theory.inputs import TOKENS
from headproof.theory.proofs import calculus
from headproof.theory.proofs.forms.atoms import IDENTITY
from headproof.theory.proofs.forms.enclosures import ball, enclosed
from headproof.theory.proofs.forms.lowering import whole_axes
from headproof.theory.proofs.forms.polynomials import Kind, OutOfReachError, single
from headproof.theory.proofs.forms.rewriting import derivative
from headproof.theory.proofs.kernel import Kernel
from headproof.theory.proofs.prover import Context
from headproof.theory.terms import Op, variable, weighted
from headproof.theory.terms.floats import in_floats
from headproof.theory.terms.term import elementwise, identity

P, Q, U = (variable(name, TOKENS) for name in "pqu")
MATRIX = variable("A", TOKENS, TOKENS)
SIZE = 3

_STEPS = [
    lambda a, b: a + b,
    lambda a, b: a - 2 * b,
    lambda a, b: a * b,
    lambda a, b: weighted(a, b),
    lambda a, b: a / (1 + b**2),
    lambda a, b: a * b.sum(),
    lambda a, b: a - b.mean(),
    lambda a, b: a + b[0],
    lambda a, b: a * b[1:].sum(),
    lambda a, b: np.maximum(a, b),
    lambda a, b: abs(a),
    lambda a, b: np.sqrt(a**2 * P / 3),
    lambda a, b: np.log(abs(a) * Q + P * Q),
    lambda a, b: np.exp(a / 2 - np.log(P)),
    lambda a, b: a - b.max(),
    lambda a, b: a * np.log(P / Q).max() + P.min(),
    lambda a, b: (a**2 * 4 * P[0]).max() + np.minimum(b, 0.3),
    lambda a, b: MATRIX @ a,
    lambda a, b: a @ (MATRIX.T * b),
    lambda a, b: np.outer(a, b).sum(0),
    lambda a, b: np.concatenate([a.sum()[None], b[1:]]),
]
_VECTORS = st.recursive(
    st.sampled_from([P, Q, U]),
    lambda inner: st.builds(lambda step, a, b: step(a, b), st.sampled_from(_STEPS), inner, inner),
    max_leaves=4,
)
_FUNCTIONS = {Kind.MAGNITUDE: abs, Kind.GREATER: max, Kind.LOG: math.log, Kind.EXP: math.exp}
_FUNCTIONS |= {Kind.ARCCOS: math.acos, Kind.STEP: lambda x: float(x > 0)}


def function(name, x):
    return elementwise(Op.FUNCTION, x, detail=name)


def number(expr, at, arrays):
    """A normal form's value, with each index at the place in its run that `at` gives it."""

    def places(run):
        return range(SIZE) if "+" in run else range(1, SIZE)

    def place(index):
        return at[index] if index.name else places(index.run)[0]

    def value(atom):
        if atom.kind is Kind.LENGTH:
            return len(places(atom.label))
        if atom.label == IDENTITY:
            return float(len({place(index) for index in atom.indices}) == 1)
        if atom.kind is Kind.ENTRY:
            tokens = iter(place(index) for index in atom.indices)
            is_whole = len(atom.indices) == len(atom.label.segments)
            own = (next(tokens) if is_whole or k else 0 for k in atom.label.segments)
            return arrays[atom.label.name][tuple(own)]
        if atom.kind in _FUNCTIONS:
            return _FUNCTIONS[atom.kind](*(number(arg, at, arrays) for arg in atom.args))
        choices = product(*(places(index.run) for index in atom.indices))
        bound = (dict(zip(atom.indices, tokens, strict=True)) for tokens in choices)
        terms = [number(atom.body, at | each, arrays) for each in bound]
        return sum(terms) if atom.kind is Kind.SUM else max(terms)

    values = {atom: value(atom) for atom in expr.atoms}
    for atom, found in values.items():
        assert abs(found) < 1e-9 or np.sign(found) in atom.signs, atom
    return sum(float(c) * math.prod(values[a] ** float(k) for a, k in m) for m, c in expr)


def assert_agrees_with_numbers(term, seed, is_split):
    """Every step above is defined everywhere, so a term that gets no normal form fails too."""
    rng = np.random.default_rng(seed)
    arrays = {name: rng.dirichlet(np.ones(SIZE) * 5) for name in "pq"}
    arrays |= {"u": rng.normal(size=SIZE), "A": rng.normal(size=(SIZE, SIZE))}
    (wanted,) = in_floats([term], arrays)
    context = Context({"p", "q"}, {} if is_split else whole_axes([term]))
    if term.op is not Op.FUNCTION:  # Only the domains of these need a proof.
        context.kernel.search = lambda expr, strict: None
    forms = [entry for (entry,) in context.lowering.entries(term)]
    for token, value in enumerate(wanted):
        form = forms[min(token, len(forms) - 1)]
        found = number(form, dict.fromkeys(form.free, token), arrays)
        assert found == pytest.approx(value, rel=1e-6, abs=1e-7)
        assert abs(value) < 1e-7 or np.sign(value) in context.algebra.signs(form)


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize(
    "term",
    [
        *(step(U, Q) for step in _STEPS),
        U * (U / (1 + Q)).sum(),
        U * (U / P[0]).sum(),
        U * (U @ MATRIX @ Q),
        U * (U[1:] / np.exp(MATRIX[1:, 1:]).sum(1)).sum(),
        abs(U / (1 + Q)),
        abs(MATRIX - MATRIX.T) @ abs(Q - P),
        np.log(P / Q),
        U * (U + U[0] - P.size).max(),
        U * (Q * P[1] + U[1]),
        *(function(name, U) for name in ("arcsinh", "tanh", "sinh", "cosh")),
        *(function(name, function("tanh", U)) for name in ("arccos", "arcsin")),
        function("arctan", P),
        elementwise(Op.STEP, U - P) * (U - P) * Q + elementwise(Op.STEP, U),
        abs(identity(U) - MATRIX) @ Q + identity(U) @ U,
        U * (abs(U) ** 3).max() * (-(U**2)).max(),
        (P**2 - Q**2) / (P + Q) / np.sqrt(12 * (P + Q)) ** 3,
    ],
)
def test_each_rule_agrees_with_numbers(term, is_split):
    assert_agrees_with_numbers(term, 0, is_split)


@settings(max_examples=60)
@given(_VECTORS, st.integers(0, 99), st.booleans())
def test_rules_combined_at_random_agree_with_numbers(term, seed, is_split):
    assert_agrees_with_numbers(term, seed, is_split)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, t: t**3 * a.exp(2 * t) - a.power(t, Fraction(-1, 2)),
        lambda a, t: a.log(1 + t**2) * a.log(t),
        lambda a, t: a.arccos(t) * a.power(1 - t, Fraction(1, 3)),
        lambda a, t: a.divide(a.exp(a.log(t) * a.log(t + 2)), t - 2),
    ],
)
def test_a_derivative_is_the_slope(formula):
    algebra, at, step = Kernel().algebra, Fraction(2, 5), Fraction(1, 10**6)
    x = calculus.variable(algebra, calculus.UNIT)
    f = formula(algebra, single(x))
    low, high = (enclosed(f, {x: ball(at + side * step)}) for side in (-1, 1))
    found = enclosed(derivative(algebra, f, x), {x: ball(at)})
    assert float(found) == pytest.approx(float(high - low) / float(2 * step), rel=1e-7)


@pytest.mark.parametrize("term", [function("arccos", 2 * P), function("arccos", -2 * P)])
def test_an_angle_outside_its_domain_has_no_normal_form(term):
    with pytest.raises(OutOfReachError):
        list(Context({"p"}, {}).lowering.entries(term))


def test_the_comparison_can_fail(monkeypatch):
    monkeypatch.setitem(_FUNCTIONS, Kind.LOG, math.log2)
    with pytest.raises(AssertionError):
        assert_agrees_with_numbers(np.log(P / Q), 0, False)
