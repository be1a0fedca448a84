"""What the prover proves, and what it must not."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from scipy.spatial.distance import cdist

from headproof.checks.functions.proving import prove_clause
from headproof.checks.functions.reading import Reading
from headproof.theory import Input, Property, Relation, Status
from headproof.theory.inputs import CONTENT, TOKENS, Kind
from headproof.theory.proofs.axioms import prove_as_a_triangle
from headproof.theory.proofs.forms.polynomials import Effort
from headproof.theory.proofs.prover import prove
from headproof.theory.proofs.search.samples import Samples

R = Relation


def proof(relation):
    vectors = tuple(Input(name, (TOKENS,), lambda: None) for name in "uv")
    scalars = tuple(Input(name, (), lambda: None) for name in "xy")
    others = Input("A", (TOKENS, TOKENS), None), Input("a", (CONTENT,), None, Kind.ROW)
    return prove(Property("claim", "", relation, vectors + scalars + others))


TRUE = {
    "rows sum to 1": lambda p: R(p.sum(), "==", 1),
    "content rows sum to 1": lambda a: R(a.sum(), "==", 1),
    "names of indices": lambda u, v, A: R(u @ A @ v, "==", u @ (A @ v)),
    "an equality is also a weak inequality": lambda x: R(x + x, "<=", 2 * x),
    "sums commute": lambda V: R(V.sum(0).sum(), "==", V.T.sum(0).sum()),
    "a root of a square": lambda x: R(np.sqrt(x**2), "==", abs(-x)),
    "a square of a magnitude": lambda x: R(abs(x) ** 2, "==", x * x),
    "an odd power of a root": lambda p: R(np.sqrt(p) ** 3, "==", p * np.sqrt(p)),
    "a square of a root below": lambda p: R(1 / np.sqrt(p) ** 2, "==", 1 / p),
    "a root of zero": lambda x: R(np.sqrt((x - x) ** 2), "==", 0),
    "roots of numbers": lambda p: R(np.sqrt(8 * p), "==", 2 * np.sqrt(2 * p)),
    "a log of a root": lambda p: R(2 * np.log(np.sqrt(p)), "==", np.log(p)),
    "a log of an exponential": lambda x: R(np.log(np.exp(x / 2)), "==", x / 2),
    "an exponential of a log": lambda p: R(np.exp(2 * np.log(p)), "==", p**2),
    "a known sign": lambda x: R(abs(x), "==", -x).given(R(x, "<", 0)),
    "the sink is a weight": lambda p: R(0, "<", p[0]) & R(p[0], "<", 1),
    "a sum of squares": lambda u, v: R(((u - v) ** 2).sum(), ">=", 0),
    "a vector with itself": lambda u: R(u @ u, ">=", 0),
    "a sum of positive terms": lambda u: R((u**2 + 1).sum(), ">", 0),
    "a positive summand": lambda p, u: R((np.sqrt(p + p.size) + u).sum(), ">", u.sum()),
    "a root is below": lambda x: R(np.sqrt(1 + x**2), "<=", 1 + x**2),
    "a magnitude below 0": lambda x: R(abs(x), ">=", -x),
    "there is content": lambda p: R(p.size, ">=", 2),
    "a maximum": lambda x, y: R(np.maximum(x, y), ">=", x),
    "a magnitude": lambda x: R(abs(x), ">=", x),
    "ln 2": lambda p: (
        R(np.log(2 * p.sum()), ">", 0.693147) & R(np.log(2 * p.sum()), "<", 0.6931472)
    ),
    "a guarded quotient": lambda x: R(x / x, "==", 1).given(R(x, "!=", 0)),
    "a negative divisor": lambda x: R(1 / x, "<", 0).given(R(x, "<", 0)),
    "a weak premise": lambda x, y: R(x + y, ">=", 0).given(R(x, ">=", 0), R(y, ">=", 0)),
    "a difference by its sign": lambda x: R(-(x**2), "!=", 1) & R(x**2, "!=", -1),
    "a difference by its square": lambda x, y: R(x * y, "!=", 0).given(R(x * y * y, "!=", 0)),
    "an unrelated premise": lambda x, y: R(x, ">", 0).given(R(x, ">", y), R(y, ">", 0)),
}

FALSE_OR_UNDEFINED = {
    "a strict inequality between equals": lambda x: R(x, "<", x),
    "a difference between equals": lambda x: R(x, "!=", x),
    "a square may equal 0": lambda x: R(x**2, "!=", 0),
    "a premise that always holds": lambda x: R(x, ">", 0).given(R(x, "==", x)),
    "opposites are not both 0": lambda u: R(u, "==", 0).given(R(u, "==", u)),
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
    verdict = proof(TRUE[name])
    assert (verdict.status, verdict.scope) == (Status.PROVED, "all n")


@pytest.mark.parametrize("name", FALSE_OR_UNDEFINED)
def test_it_does_not_prove(credulous, name):
    assert not proof(FALSE_OR_UNDEFINED[name])


def test_it_leaves_existence_and_words_to_coq():
    some = Input("x", (), lambda: 1.0, exists=True)
    assert not prove(Property("claim", "", lambda x, c: R(x, "==", x), (some,)))
    assert not prove(Property("claim", "only words"))


FURTHER = runpy.run_path(str(Path(__file__).with_name("further_claims.py")))
TEXTBOOK = runpy.run_path(str(Path(__file__).parents[2] / "cases" / "textbook_theorems.py"))


@pytest.mark.parametrize("claim", TEXTBOOK["TRUE"], ids=lambda claim: claim.id)
def test_it_proves_the_textbook(claim):
    assert prove_clause(Reading(claim)).status is Status.PROVED


@pytest.mark.parametrize("name", FURTHER["TRUE"] | FURTHER["LATER"])
def test_it_proves_further_claims(name):
    assert proof((FURTHER["TRUE"] | FURTHER["LATER"])[name]).status is Status.PROVED


BLIND = {"TRUE": {}, "FALSE": {}}
for _file in sorted((Path(__file__).parents[3] / "benchmarks" / "claims").glob("*.py")):
    _tables = runpy.run_path(str(_file))
    BLIND = {label: _tables[label] | known for label, known in BLIND.items()}
# One or two for each way of proving. benchmarks/score_theorems.py tries them all.
BLIND_TRUE = """
    small_kl_small_tv two_short_hops hundredth_of_a_bit heavy_sinks_small_js far_rows_large_chi2
    flat_rows_have_two_bits dominated_row popoviciu mixture_entropy_above_min softmax_floor
    smoothing_moves_little softmax_pinsker kl_convex_in_second agreement_is_lipschitz l1_by_bits
    output_gap_operator_norm written_gap_operator_norm bounded_values_small_kl entropy_concave
    outputs_apart_at_most donsker_varadhan tv_min_of_one_and_chi tsallis_below_renyi
"""
BLIND_FALSE = """
    budget_l1_039 two_hops_0199 flat_rows_201_bits popoviciu_401 slot_operator_0999
    heavy_sinks_js_00345 bounded_values_0599 far_rows_any_sign softmax_floor_one
"""


@pytest.mark.parametrize("id", BLIND_TRUE.split())
def test_it_proves_claims_in_other_peoples_code(id):
    assert prove_clause(Reading(Property(id, "", BLIND["TRUE"][id]))).status is Status.PROVED


@pytest.mark.parametrize("id", BLIND_FALSE.split())
def test_it_proves_none_of_their_false_neighbours(credulous, id):
    assert not prove_clause(Reading(Property(id, "", BLIND["FALSE"][id])))


def _spectral(matrix):
    return np.linalg.norm(matrix, 2)


def _by_variance(p, q, V, around):
    variance = around @ np.sum((V - around @ V) ** 2, axis=1)
    return R(np.sum((p @ V - q @ V) ** 2), "<=", np.sum((p - q) ** 2 / q) * variance)


def _by_diameter(p, q, V, metric):
    return R(np.linalg.norm((p - q) @ V), "<=", abs(p - q).sum() / 2 * cdist(V, V, metric).max())


def _one_factor_at_a_time(z_g, z_h, W_g, W_h):
    bound = _spectral(z_g - z_h) * _spectral(W_h) + _spectral(z_g) * _spectral(W_g - W_h)
    return R(_spectral(z_g @ W_g - z_h @ W_h), "<=", bound)


@pytest.mark.parametrize(
    ("relation", "is_proved"),
    [
        (lambda p, V: R(np.sum((p @ V) ** 2), "<=", _spectral(V.T) ** 2 * (p @ p)), True),
        (lambda p, V: R(np.sum((p @ V) ** 2), "<=", _spectral(V) * (p @ p)), False),
        (lambda V_g, V_h: R(_spectral(V_g), "==", _spectral(V_h)), False),
        (lambda V: R(_spectral(V), ">", 0), False),
        (_one_factor_at_a_time, True),
        (lambda p, q: R(2 * np.sum((p > q) * (p - q)), "==", abs(p - q).sum()), True),
        (lambda p, q: R(np.sum((p > q) * (p - q)), "<=", 0), False),
        (lambda p: R(np.sort(p).sum(), "==", 1), True),
        (lambda V: R(np.sort(V[:, 0]), ">", 0), False),
        (lambda c: R(np.sin(c), "<=", 0), False),
        (lambda p, q, V: _by_variance(p, q, V, around=q), True),
        (lambda p, q, V: _by_variance(p, q, V, around=p), False),
        (lambda p, q, V: _by_diameter(p, q, V, "euclidean"), True),
        (lambda p, q, V: _by_diameter(p, q, V, "chebyshev"), False),
        (lambda p, V: R(p[1:] @ V[1:], "==", 0).given(R(V[1:], "==", 0)), True),
        (lambda p, V: R(p @ V, "==", 0).given(R(V[0], "==", 0)), False),
        (lambda V: R(V[0], "==", 0).given(R(V[:, 0], "==", 0)), False),
        (lambda V: R(V, "==", 0).given(R(V, "<=", 0)), False),
        (lambda V, c: R(V, "==", 0).given(R(c * V, "==", 0)), False),
        (lambda V: R(V, "==", 0).given(R(V - 1, "==", 0)), False),
        (lambda logits: R(logits[0], "<=", logits.max(0)), True),
        (lambda logits: R(logits[0], "==", logits.max(0)), False),
        (lambda p: R(p[0] + p[1], "<=", 1), True),
        (lambda p: R(p[0] + p[1], "<", 1), False),
        (lambda p: R(np.prod(p), "<", 1), True),
        (lambda c: R(min(1, np.sqrt(c * c - c + 1)), "<=", 1), True),
        # What is left of these once the step is decided or dropped is true, but they are not.
        (lambda c: R(1.0 * np.isnan(np.sqrt(c - 1e-9)), "==", 0), False),
        (lambda c: R(c, ">=", 0).given(R(1.0 * np.isnan(np.log(c)), "!=", 0)), False),
        (lambda c: R(scipy.special.rel_entr(c + 9, c + 9), "==", 0).given(R(c, "!=", -9)), False),
        (lambda c: R(scipy.special.rel_entr(c + 9, c + 9), "==", 0).given(R(c, ">", -9)), True),
        (lambda c: R(c, ">", 0).given(R(scipy.special.rel_entr(c, 1), "<=", 0)), False),
    ],
)
def test_what_a_users_trace_may_hold(request, relation, is_proved):
    if not is_proved:
        request.getfixturevalue("credulous")
    assert bool(prove_clause(Reading(Property("claim", "", relation)))) == is_proved


@pytest.mark.parametrize(
    ("power", "legs", "is_proved"),
    [(0.5, 1, True), (0.5, 2, True), (0.5, 0.99, False), (0.6, 1, False)],
)
def test_a_triangle_inequality_goes_to_the_families_of_metrics(power, legs, is_proved):
    def d(p, q):
        return FURTHER["js"](p, q) ** power

    claim = Property("claim", "", lambda p, q, w: R(legs * d(q, p) + d(p, w), ">=", d(q, w)))
    assert bool(prove_as_a_triangle(claim)) == is_proved


@pytest.fixture
def credulous(monkeypatch):
    """A search that no sample warns off, so that only the kernel stands before a false proof."""
    monkeypatch.setattr(Samples, "allow", lambda self, expr, strict=False: True)
    monkeypatch.setattr(Effort, "MOST", 12_000)


@pytest.mark.parametrize(
    "claim", TEXTBOOK["FALSE"] + TEXTBOOK["NEVER_PROVED"], ids=lambda claim: claim.id
)
def test_it_proves_no_false_claim_of_the_textbook(credulous, claim):
    assert not prove_clause(Reading(claim))


@pytest.mark.parametrize("name", FURTHER["FALSE"])
def test_it_proves_no_further_false_claim(credulous, name):
    assert not proof(FURTHER["FALSE"][name])


def test_a_verdict_lists_the_lemmas_that_it_used_and_no_others():
    kl, tv, norm = (FURTHER[name] for name in ("kl", "tv", "norm"))
    assert proof(lambda p, q: R(tv(p, q), "<=", np.sqrt(kl(p, q) / 2))).lemmas == ("pinsker",)
    assert proof(lambda p, q: R(tv(p, q), "<=", 1)).lemmas == ()
    assert proof(lambda u, v: R(u @ v, "<=", norm(u) * norm(v))).lemmas == ("cauchy-schwarz",)


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (lambda x: R(x / x, "==", 1), "a divisor may be 0"),
        (lambda x: R(np.log(x), "<=", x), "logarithm"),
        (lambda p: R(p, ">", 0.3), "fails on some small inputs"),
        (lambda p: R(p.sum() * 3, "<=", p.sum() / (1 / 3)), "rounded constant"),
    ],
)
def test_it_says_what_stood_in_the_way(relation, words):
    assert words in proof(relation).obstacle


def test_a_verdict_names_z3_only_if_it_was_used():
    assert proof(lambda x: R(x * x, ">=", 0)).method == "algebra"
    assert proof(lambda x, y: R(x * x + y * y, ">=", x * y)).method == "z3"


def test_the_work_is_the_same_each_time(monkeypatch):
    spent, spend = [], Effort.spend
    monkeypatch.setattr(Effort, "spend", lambda self, n: spent[-1].append(n) or spend(self, n))
    for name in ("largest gap", "cosine", "largest gap"):
        spent.append([])
        assert proof(FURTHER["TRUE"][name])
    assert spent[0] == spent[2] != []
