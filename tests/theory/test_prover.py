"""The prover must be sound before it is strong: each rule is held to plain numbers."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headproof.theory import Input, Property, Relation, Status
from headproof.theory.inputs import CONTENT, Kind
from headproof.theory.proofs.atoms import Sort
from headproof.theory.proofs.lowering import Lowering, OutOfReachError
from headproof.theory.proofs.prover import prove
from headproof.theory.proofs.signs import Sign, sign_of
from headproof.theory.terms import ONE, ordered, variable, weighted
from headproof.theory.terms.floats import in_floats

R = Relation
TOKENS = (ONE, "m")
P, Q, U = (variable(name, TOKENS) for name in "pqu")
MATRIX = variable("A", TOKENS, TOKENS)


def proof(relation):
    vectors = tuple(Input(name, (TOKENS,), lambda: None) for name in "uv")
    scalars = tuple(Input(name, (), lambda: None) for name in "xy")
    others = Input("A", (TOKENS, TOKENS), None), Input("a", (CONTENT,), None, Kind.ROW)
    return prove(Property("claim", "", relation, vectors + scalars + others))


TRUE = {
    "rows sum to 1": (lambda p: R(p.sum(), "==", 1), "sympy"),
    "content rows sum to 1": (lambda a: R(a.sum(), "==", 1), "sympy"),
    "names of indices": (lambda u, v, A: R(u @ A @ v, "==", u @ (A @ v)), "sympy"),
    "an equality is also a weak inequality": (lambda x: R(x + x, "<=", 2 * x), "sympy"),
    "sums commute": (lambda V: R(V.sum(0).sum(), "==", V.T.sum(0).sum()), "sympy"),
    "a root of a square": (lambda x: R(np.sqrt(x**2), "==", abs(-x)), "sympy"),
    "a square of a magnitude": (lambda x: R(abs(x) ** 2, "==", x * x), "sympy"),
    "an odd power of a root": (lambda p: R(np.sqrt(p) ** 3, "==", p * np.sqrt(p)), "sympy"),
    "a square of a root below": (lambda p: R(1 / np.sqrt(p) ** 2, "==", 1 / p), "sympy"),
    "a root of zero": (lambda x: R(np.sqrt((x - x) ** 2), "==", 0), "sympy"),
    "roots of numbers": (lambda p: R(np.sqrt(8 * p), "==", 2 * np.sqrt(2 * p)), "sympy"),
    "a log of a root": (lambda p: R(2 * np.log(np.sqrt(p)), "==", np.log(p)), "sympy"),
    "a log of an exponential": (lambda x: R(np.log(np.exp(x / 2)), "==", x / 2), "sympy"),
    "an exponential of a log": (lambda p: R(np.exp(2 * np.log(p)), "==", p**2), "sympy"),
    "a known sign": (lambda x: R(abs(x), "==", -x).given(R(x, "<", 0)), "sympy"),
    "the sink is a weight": (lambda p: R(0, "<", p[0]) & R(p[0], "<", 1), "z3"),
    "a sum of squares": (lambda u, v: R(((u - v) ** 2).sum(), ">=", 0), "z3"),
    "a vector with itself": (lambda u: R(u @ u, ">=", 0), "z3"),
    "a sum of positive terms": (lambda u: R((u**2 + 1).sum(), ">", 0), "z3"),
    "a positive summand": (lambda p, u: R((np.sqrt(p + p.size) + u).sum(), ">", u.sum()), "z3"),
    "a root is below": (lambda x: R(np.sqrt(1 + x**2), "<=", 1 + x**2), "z3"),
    "a magnitude below 0": (lambda x: R(abs(x), ">=", -x), "z3"),
    "there is content": (lambda p: R(p.size, ">=", 2), "z3"),
    "a maximum": (lambda x, y: R(np.maximum(x, y), ">=", x), "z3"),
    "a magnitude": (lambda x: R(abs(x), ">=", x), "z3"),
    "ln 2": (
        lambda p: R(np.log(2 * p.sum()), ">", 0.693147) & R(np.log(2 * p.sum()), "<", 0.6931472),
        "z3",
    ),
    "a guarded quotient": (lambda x: R(x / x, "==", 1).given(R(x, "!=", 0)), "sympy"),
    "a negative divisor": (lambda x: R(1 / x, "<", 0).given(R(x, "<", 0)), "z3"),
    "an unrelated premise": (lambda x, y: R(x, ">", 0).given(R(x, ">", y), R(y, ">", 0)), "z3"),
}

FALSE_OR_UNDEFINED = {
    "a strict inequality between equals": lambda x: R(x, "<", x),
    "a difference between equals": lambda x: R(x, "!=", x),
    "only the first conclusion": lambda x: R(x, "==", x) & R(x, "==", 1),
    "only the first entry": lambda u: R(u, "==", u[0]),
    "a maximum over tokens": lambda u: R(u.max(), "<=", u),
    "a vector is no row": lambda u: R(u.sum(), "==", 1),
    "true for n = 2 only": lambda p: R((p[1:] ** 2).sum(), "==", p[1:].sum() ** 2),
    "true for n > 2 only": lambda p: R(p.size, ">", 2),
    "a root forgets a sign": lambda x: R(np.sqrt(x**2), "==", x),
    "a magnitude of a sum": lambda u: R(abs(u.sum()), "==", abs(u).sum()),
    "a transposed matrix": lambda u, v: R(np.outer(u, v), "==", np.outer(v, u)),
    "a sum of squares may be 0": lambda u: R((u**2).sum(), ">", 0),
    "a magnitude may be 0": lambda u: R(abs(u).sum(), ">", 0),
    "cubes have signs": lambda u: R((u**3).sum(), ">=", 0),
    "products have signs": lambda u, v: R(u @ v, ">=", 0),
    "logs have signs": lambda p: R(np.log(p).sum(), ">=", 0),
    "a positive term does not outweigh": lambda p, u: R((p + u).sum(), ">=", 0),
    "an unguarded quotient": lambda x: R(x / x, "==", 1),
    "a divisor that may be 0": lambda x: R(x**2 / x**2, "==", 1),
    "an unguarded logarithm": lambda x: R(np.log(x**2), "==", np.log(x**2)),
    "an unguarded root": lambda x: R(np.sqrt(x) ** 2, "==", abs(x)),
    "a premise that is undefined": lambda x: R(x, "!=", 0).given(R(x / x, "==", 1)),
    "a weak premise": lambda x: R(x, ">", 0).given(R(x, ">=", 0)),
    "ln 2, too low": lambda p: R(np.log(2 * p.sum()), "<=", 0.69314718055),
    "ln 2, too high": lambda p: R(np.log(2 * p.sum()), ">=", 0.69314718056),
    "an unknown function": lambda f, p: R(f(2 * p), "==", 2 * f(p)),
    "a function outside its domain": lambda f, x: R(f(x**2), "==", f(x**2)),
    "a tiny error": lambda p: R(p.sum(), "==", 1 + 1e-15),
    "a magnitude is not its argument": lambda x: R(abs(x), "==", x).given(R(x, "<", 1)),
    "a root is not its argument": lambda p: R(np.sqrt(1 + p[0]), ">=", 1 + p[0]),
    "a root may be small": lambda p: R(np.sqrt(p[0]), ">", 0.001),
    "a weight may be small": lambda p: R(p[1:], ">", 0.001),
    "the log of a weight is no number": lambda p: R(np.log(p[1:]), ">=", 0),
    "a false comparison of numbers": lambda x: R(x - x + 0.5, "<", 0),
    "a root may be 0": lambda x: R(np.sqrt(abs(x)), ">", 0),
}


@pytest.mark.parametrize("name", TRUE)
def test_it_proves(name):
    relation, method = TRUE[name]
    verdict = proof(relation)
    assert (verdict.status, verdict.method, verdict.scope) == (Status.PROVED, method, "all n")


@pytest.mark.parametrize("name", FALSE_OR_UNDEFINED)
def test_it_does_not_prove(name):
    assert proof(FALSE_OR_UNDEFINED[name]) is None


def test_it_leaves_existence_and_words_to_coq():
    some = Input("x", (), lambda: 1.0, exists=True)
    assert prove(Property("claim", "", lambda x, c: R(x, "==", x), (some,))) is None
    assert prove(Property("claim", "only words")) is None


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
_FUNCTIONS = {Sort.ABS: abs, Sort.ROOT: math.sqrt, Sort.LOG: math.log, Sort.EXP: math.exp}


def _number(expr, atoms, at, arrays):
    """A normal form's value, with each index at the content token that `at` gives it."""
    runs = len(arrays["p"]) - 1

    def value(symbol):
        atom = atoms[symbol]
        if atom.sort is Sort.LENGTH:
            return runs
        if atom.sort is Sort.ENTRY:
            name, segments = atom.name.split("@")
            tokens = (at[index] for index in atoms.arguments(symbol))
            return arrays[name][
                tuple(next(tokens) if s == "1" else 0 for s in segments if s.isdigit())
            ]
        body, bound = atoms.opened(symbol)
        choices = product(range(1, runs + 1), repeat=len(bound))
        total = sum(
            _number(body, atoms, at | dict(zip(bound, tokens, strict=True)), arrays)
            for tokens in choices
        )
        return _FUNCTIONS.get(atom.sort, float)(total)

    return float(expr.xreplace({symbol: value(symbol) for symbol in expr.free_symbols}))


@pytest.mark.parametrize(
    "term",
    [
        *(step(U, Q) for step in _STEPS),
        U * (U / (1 + Q)).sum(),
        U * (U / P[0]).sum(),
        U * (U @ MATRIX @ Q),
        U * (U[1:] / np.exp(MATRIX[1:, 1:]).sum(1)).sum(),
        abs(U / (1 + Q)),
        np.log(P / Q),
    ],
)
def test_each_rule_agrees_with_numbers(term):
    assert agrees_with_numbers(term, seed=0)


@settings(max_examples=40)
@given(_VECTORS, st.integers(0, 99))
def test_rules_combined_at_random_agree_with_numbers(term, seed):
    agrees_with_numbers(term, seed)


def agrees_with_numbers(term, seed):
    """Asserts that its normal form and its sign do. False if it has no normal form."""
    rng = np.random.default_rng(seed)
    arrays = {name: rng.dirichlet(np.ones(3) * 5) for name in "pq"}
    arrays |= {"u": rng.normal(size=3), "A": rng.normal(size=(3, 3))}
    (wanted,) = in_floats([term], arrays)
    lowering = Lowering({"p", "q"})
    try:
        sink, content = map(lowering.algebra.normal, lowering.entries(term))
    except OutOfReachError:
        return False
    atoms = lowering.algebra.atoms
    found = [
        _number(expr, atoms, dict.fromkeys(atoms.indices(expr), token), arrays)
        for token, expr in enumerate([sink, content, content])
    ]
    assert found == pytest.approx(wanted, rel=1e-6, abs=1e-7)

    assert sign(term) <= np.sign(wanted.min()) + 1
    return True


def sign(term):
    signs = {}
    for node in ordered([term]):
        signs[id(node)] = sign_of(node, signs, {"p", "q"})
    return signs[id(term)]


def test_a_shape_gives_the_sign_that_it_should():
    size = abs(U)
    shapes = {
        Sign.POSITIVE: [P, P / 2, 0.5 * P, U.size, np.exp(U), P + size, np.maximum(U, P), P**2],
        Sign.NONNEGATIVE: [0 * P, size, size + size, P * size, U * U, U**2, U**4, np.sqrt(U)],
        Sign.ANY: [U, -0.5 * P, P - Q, np.log(P), P + U, U + U, U * P, U**3, U.sum()],
    }
    for wanted, terms in shapes.items():
        assert [sign(term) for term in terms] == [wanted] * len(terms)
    assert sign(abs(P)) is Sign.POSITIVE
