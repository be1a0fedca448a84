"""Each rule proves what it should, and nothing that a planted formula makes false."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from headproof.checks.functions.proving import Prover
from headproof.checks.functions.user_function import UserFunction
from headproof.support.errors import InputError
from headproof.theory.axioms import AXIOMS, axiom
from headproof.theory.dissimilarities.catalogue import entropy, js, kl, sqaitchison, tv
from headproof.theory.inputs import TOKENS
from headproof.theory.proofs.axioms import prove_axiom, prove_equal
from headproof.theory.proofs.forms.polynomials import Effort
from headproof.theory.proofs.search.samples import Samples
from headproof.theory.terms import Op, as_term, variable
from headproof.theory.terms.term import elementwise


def arccos(x):
    return elementwise(Op.FUNCTION, x, detail="arccos")


def overlap(p, q):
    return np.sum(np.sqrt(p * q))


def content(p):
    return p[1:] / (1 - p[0])


def proofs(formula, ids):
    term = as_term(formula(variable("p", TOKENS), variable("q", TOKENS)))
    return {id: proof for id in ids if (proof := prove_axiom(term, id))}


# By first letters: + must be proved, and - is false, so it must not be.
CASES = {
    "tv": (tv, "+n +i +sy +t +p +m +b"),
    "kl": (kl, "+n +i -sy -t +p +m -b"),
    "reverse kl": (lambda p, q: kl(q, p), "+i +m -b"),
    "js": (js, "+n +i +sy -t +m +b"),
    "power of js": (lambda p, q: js(p, q) ** 0.501, "+i -t +m +b"),
    "minus kl": (lambda p, q: -kl(p, q), "-n +i -m"),
    "kl shifted down": (lambda p, q: kl(p, q) - 1, "-n -i +m"),
    "kl shifted up": (lambda p, q: kl(p, q) + 1, "+n -i +m"),
    "kl with a dead zone": (lambda p, q: np.maximum(kl(p, q) - 0.1, 0), "+n -i +m"),
    "kl floored at 0": (lambda p, q: np.maximum(kl(p, q), 0), "+i +m"),
    "kl capped": (lambda p, q: np.minimum(kl(p, q), 1), "+n +i +m"),
    "kl capped at 0": (lambda p, q: np.minimum(kl(p, q), 0), "-i +m"),
    "kl folded": (lambda p, q: abs(kl(p, q) - 1), "+n -m"),
    "kl folded by a square": (lambda p, q: (kl(p, q) - 1) ** 2, "-m"),
    "kl times n": (lambda p, q: kl(p, q) * p.size, "-m"),
    "kl less tv": (lambda p, q: kl(p, q) - tv(p, q), "-n -i -m"),
    "root of kl less tv": (lambda p, q: np.sqrt(kl(p, q)) - 3 * tv(p, q), "-n -m"),
    "largest of kl and minus tv": (lambda p, q: np.maximum(kl(p, q), 1 - tv(p, q)), "-m"),
    "kl and the sink": (lambda p, q: kl(p, q) + p[0], "-i -p -m"),
    "kl times the sink": (lambda p, q: kl(p, q) * p[0], "-p -m"),
    "kl to the power tv": (lambda p, q: (1 + kl(p, q)) ** (0.5 - tv(p, q)), "-m"),
    "saturating kl": (lambda p, q: 1 - np.exp(-kl(p, q)), "+n +i +m"),
    "reciprocal": (lambda p, q: 1 / (1 + kl(p, q)), "-m"),
    "one less the reciprocal": (lambda p, q: 1 - 1 / (1 + kl(p, q)), "+i +m"),
    "with a pole": (lambda p, q: -1 / (kl(p, q) - 1), "-m"),
    "bhattacharyya": (lambda p, q: -np.log(overlap(p, q)), "+n +i +sy -t +m +b"),
    "angle": (lambda p, q: arccos(np.minimum(overlap(p, q), 1)), "+n +i +m"),
    "minus the angle": (lambda p, q: -arccos(overlap(p, q)), "-n -m"),
    "overlap": (overlap, "+n -i -m"),
    "one less the minima": (lambda p, q: 1 - np.sum(np.minimum(p, q)), "+n +i +m"),
    "straight f": (lambda p, q: np.sum(2 * p - 2 * q), "-i +m"),
    "f that bends both ways": (lambda p, q: np.sum((p - q) ** 3 / q**2), "-n -m"),
    "f with a concave kink": (lambda p, q: np.sum((p - q) ** 2 / q - abs(p - q)), "-n -m"),
    "f with a kink elsewhere": (lambda p, q: np.sum((p - q) ** 2 / q - abs(p - 2 * q)), "-m"),
    "f with a pole": (lambda p, q: np.sum(q**3 / (p - 2 * q) ** 2), "-m"),
    "not homogeneous": (lambda p, q: np.sum((p - q) ** 2), "+n +i +sy -t -m +b"),
    "weighted by the sink": (lambda p, q: np.sum(p[0] * abs(p - q)), "-sy -t -p -m"),
    "hilbert": (lambda p, q: np.max(np.log(p / q)) - np.min(np.log(p / q)), "+i +sy +t +m -b"),
    "least ratio": (lambda p, q: np.min(p / q), "-m -b"),
    "largest of a bump": (lambda p, q: np.max(p * q / (p + q) ** 2), "-m"),
    "largest of a tent": (lambda p, q: np.max(-abs(p / q - 1)), "-m"),
    "chebyshev": (lambda p, q: np.max(abs(p - q)), "+i +sy +t -m +b"),
    "least gap": (lambda p, q: np.min(abs(p - q)), "-i -t"),
    "euclidean": (lambda p, q: np.sqrt(np.sum((p - q) ** 2) / 2), "+i +t -m"),
    "cubic norm": (lambda p, q: np.sum(abs(p - q) ** 3) ** (as_term(1) / 3), "+n +i +t"),
    "fourth-power norm": (lambda p, q: np.sum((p - q) ** 4) ** 0.25, "+t"),
    "too high a power of a norm": (lambda p, q: np.sum((p - q) ** 4) ** 0.3, "-t"),
    "not a cube": (lambda p, q: np.sum((p - 0.5) ** 2 * abs(p - q)) ** 0.25, "-t"),
    "sum of cubes": (lambda p, q: np.sqrt(np.sum((p - q) ** 3 + 1)), "-i"),
    "largest square": (lambda p, q: np.max(abs(p - q) ** 1.5), "-t"),
    "square of tv": (lambda p, q: tv(p, q) ** 2, "+i -t +m"),
    "root of tv": (lambda p, q: np.sqrt(tv(p, q)), "+t"),
    "minus tv": (lambda p, q: -tv(p, q), "-n -t"),
    "tv less a little": (lambda p, q: tv(p, q) - 0.1, "-t -i"),
    "tv plus a little": (lambda p, q: tv(p, q) + 0.1, "+t -i"),
    "tv less chebyshev": (lambda p, q: tv(p, q) - np.max(abs(p - q)), "-i -t"),
    "tv times a gap": (lambda p, q: tv(p, q) * abs(p[0] - q[0]), "-i -t"),
    "not a difference": (lambda p, q: np.sum(abs(p - 2 * q) - q), "-sy"),
    "ratio gap": (lambda p, q: np.sum(abs(p / q - 1)), "+i -t -b"),
    "not one to one": (lambda p, q: np.sum(abs(p * (1 - p) - q * (1 - q))), "-i +t"),
    "centred": (lambda p, q: np.sum(abs(p / np.max(p) - q / np.max(q))), "+t +b"),
    "aitchison": (lambda p, q: np.sqrt(sqaitchison(p, q)), "+sy +t +p -b"),
    "sink only": (lambda p, q: abs(p[0] - q[0]), "-i +sy +t -p +se +b"),
    "content only": (lambda p, q: np.sum(abs(content(p) - content(q))), "-i +t -p +se -b"),
    "content, not renormalised": (lambda p, q: np.max(abs(p[1:] - q[1:])), "-p +b"),
    "content of p": (lambda p, q: np.max(p[1:]), "-p"),
    "content of q": (lambda p, q: np.max(q[1:]), "-p"),
    "content mass": (lambda p, q: np.log(np.sum(p[1:])) - np.log(np.sum(q[1:])), "-b"),
    "largest content weight": (lambda p, q: 1 / np.max(p[1:] + q[1:]), "-b"),
    "content roots": (lambda p, q: 1 / np.sum(np.sqrt(p[1:])), "-b"),
    "largest weight": (lambda p, q: 1 / np.max(p) + 1 / np.sum(q * q) + 1 / p[0], "+b"),
    "smoothed": (lambda p, q: np.sum(np.log(p + 1e-9)) / np.sum(q[1:] + 1e-9), "+b"),
    "pole at the sink": (lambda p, q: 1 / (np.sum(p * p + 1) - p.size - 1), "-b"),
    "rounded weights": (lambda p, q: kl(p, (1 / 3) * p + (2 / 3) * q), "+m"),
    "rounded, negative": (lambda p, q: (-1 / 3) * kl(p, q), "-n -m"),
    "nearly symmetric": (lambda p, q: kl(p, q) * 0.500000001 + kl(q, p) / 2, "-sy"),
    "zero": (lambda p, q: 0, "+n -i +sy +t +p +m +se +b"),
    "a matrix": (lambda p, q: np.sum(p[:, None] * q[None, :] * p), "-i"),
}


def expected(marks):
    ids = (*AXIOMS, "functional")
    return {next(id for id in ids if id.startswith(m[1:])): m[0] == "+" for m in marks.split()}


@pytest.mark.parametrize("name", CASES)
def test_what_is_proved(name):
    formula, wanted = CASES[name][0], expected(CASES[name][1])
    proved = proofs(formula, wanted)
    assert {id: id in proved for id in wanted} == wanted


@pytest.mark.parametrize("name", CASES)
def test_the_rules_prove_nothing_false_when_no_sample_warns_them_off(monkeypatch, name):
    monkeypatch.setattr(Samples, "values", lambda self, expr: (np.full((1, 1), np.nan),) * 2)
    monkeypatch.setattr(Effort, "MOST", 9_000)
    formula, marks = CASES[name]
    assert not proofs(formula, [id for id, holds in expected(marks).items() if not holds])


def test_a_sum_over_all_tokens_is_not_separable():
    assert not proofs(lambda p, q: np.sum(p * q), ["separable"])


@pytest.mark.parametrize(
    ("formula", "scope"),
    [
        (lambda p, q: np.sqrt(js(p, q)) + arccos(overlap(p, q)), "all n"),
        (lambda p, q: tv(p, q) / tv(p, q), "all n, wherever it is defined"),
        (lambda p, q: np.log(tv(p, q)), "all n, wherever it is defined"),
        (lambda p, q: np.sqrt(tv(p, q) - 0.5), "all n, wherever it is defined"),
        (lambda p, q: arccos(2 * overlap(p, q)), "all n, wherever it is defined"),
        (lambda p, q: arccos(-2 * overlap(p, q)), "all n, wherever it is defined"),
    ],
)
def test_the_scope_says_when_the_formula_may_be_undefined(formula, scope):
    assert proofs(formula, ["symmetric"])["symmetric"].scope == scope


def test_a_formula_that_is_never_defined_has_no_proofs():
    assert not proofs(lambda p, q: 1 / np.sum(p - p), ["symmetric", "permutation"])


CASES_FOLDER = Path(__file__).parents[2] / "cases"
TEXTBOOK = runpy.run_path(str(CASES_FOLDER / "textbook_dissimilarities.py"))
FURTHER = runpy.run_path(str(Path(__file__).with_name("further_dissimilarities.py")))
UNTRACED = {"mahalanobis_solve", "top2_overlap", "tv_drops_sink_at_some_lengths"}


@pytest.mark.parametrize("name", [*TEXTBOOK["TRUTH"], *FURTHER["TRUTH"]])
def test_every_true_cell_of_a_function_with_a_formula_is_proved(name):
    cases = TEXTBOOK if name in TEXTBOOK["TRUTH"] else FURTHER
    prover = Prover(UserFunction(cases[name], **cases.get("OPTIONS", {}).get(name, {})))
    true = [id for id, holds in cases["TRUTH"][name].items() if holds]
    assert [id for id in true if not prover.proof(id)] == (true if name in UNTRACED else [])


def _sorted_gap(p, q):
    return np.abs(np.sort(p) - np.sort(q)).sum()


def _weighted_by_norms(p, q, V_g, V_h):
    return np.abs(p * np.linalg.norm(V_g, axis=1) - q * np.linalg.norm(V_h, axis=1)).sum()


def _after(smooth, d):
    return lambda p, q: d(smooth(p), smooth(q))


def _plain_js(p, q):
    m = (p + q) / 2
    return np.sum(p * np.log(p / m) + q * np.log(q / m))


def _plain_kl(p, q):
    return np.sum(p * np.log(p / q))


def _kernel_alignment(A, B):
    H = np.eye(len(A)) - 1 / len(A)
    K, L = H @ A @ A.T @ H, H @ B @ B.T @ H
    return np.sum(K * L) / np.sqrt(np.sum(K * K) * np.sum(L * L))


def _filled_table(maps):
    table = np.ones((len(maps), len(maps)))
    np.fill_diagonal(table, 0)
    for g in range(len(maps)):
        for h in range(g + 1, len(maps)):
            table[g, h] = table[h, g] = np.abs(maps[g] - maps[h]).sum()
    return table


def _overwritten_table(maps):
    table = _filled_table(maps)
    first = table[0]
    first[1] = -1
    return table


@pytest.mark.parametrize(
    ("function", "takes", "marks"),
    [
        (_sorted_gap, "rows", "+n -i +sy +t +p -m +b"),
        (lambda p, q: np.abs(np.sort(p) - q).sum(), "rows", "-p -i -b -m"),
        (lambda p, q: np.where(p > q, p - q, 0).sum(), "rows", "+i +sy +t +m"),
        (lambda p, q: np.where(p > q, p, 0).sum(), "rows", "-m -b"),
        (lambda p, q: np.where(tv(p, q) > 0, tv(p, q), 5), "rows", "-t -m -i +p"),
        (lambda p, q: np.abs(np.cumsum(p - q)[0]), "rows", "-i -p"),
        (lambda p, q: abs(p[1] - q[1]) + abs(p[0] - q[0]), "rows", "+n +sy +t -i -p -m"),
        (lambda p, q: abs(p[1] - q[1]) / (p[1] + q[1]), "rows", "+n -i -b"),
        (lambda A, B: np.abs(A[0] - B[0]).sum(), "maps", "+n +t -i"),
        (lambda p, q, V: abs((p - q) @ V[:, 0]), "rows", "+t -f"),
        (_weighted_by_norms, "rows", "+sy +t +p -f -m -i"),
        (lambda p, q, V: np.abs(((p - q) @ V).sum()), "rows", "+m -f"),
        (lambda p, q, V: np.abs(p - q) @ np.abs(V).sum(1), "rows", "+t -f"),
        (lambda A, B: np.abs(A.mean(0) - B.mean(0)).sum(), "maps", "+t -i"),
        (lambda A, B: np.abs(A - B).sum(1).min(), "maps", "-t -i +m"),
        (lambda A, B: np.abs(A - B).sum(1).max(), "maps", "+t +i +m"),
        (lambda A, B, V_g, V_h: np.linalg.norm(A @ V_g - B @ V_h), "maps", "+f"),
        (lambda A, B, V: np.linalg.norm(((A - B) @ V).mean(0)), "maps", "-f"),
        (_after(lambda A: 0.999 * A + 0.001 / A.shape[-1], _plain_js), "maps", "+n +i"),
        (_after(lambda p: p + 1e-8, _plain_kl), "rows", "+n +i"),
        (_after(lambda p: p * p, _plain_kl), "rows", "-n"),
        (_after(lambda p: 0 * p + 1 / len(p), _plain_kl), "rows", "-i"),
        (_after(lambda p: p * (1 - p) / np.sum(p * (1 - p)), tv), "rows", "-i +t"),
        (_after(lambda p: 2 * p - 1 / len(p), lambda p, q: p @ q), "rows", "-n"),
        (lambda p, q: _plain_kl(p + 0.1, q + 0.2), "rows", "-n"),
        (lambda A, B: np.trace((A - B).T @ (A - B)), "maps", "+n +i +p"),
        (lambda p, q: (p - q) @ (np.eye(len(p)) - 2) @ (p - q), "rows", "+n +i +p"),
        (lambda p, q: p @ (np.eye(len(p)) - 0.5) @ q, "rows", "-n +sy"),
        (lambda A, B: A.sum(0).sum() - len(B), "maps", "+n -i +sy"),
        (lambda A, B: A.sum(0).sum() - B.shape[1], "maps", "-n"),
        (lambda p, q: _plain_kl(p, q) * (len(p) - 3), "rows", "-n -i"),
        (lambda A, B: 1 - _kernel_alignment(A, B), "maps", "+n"),
        (lambda A, B: 0.9 - np.sum(A * B) / np.linalg.norm(A) / np.linalg.norm(B), "maps", "-n"),
        (_filled_table, "stack", "+i +sy +t"),
        (_overwritten_table, "stack", "-n"),
    ],
)
def test_steps_sorts_values_and_maps(function, takes, marks):
    prover = Prover(UserFunction(function, takes=takes))
    wanted = expected(marks)
    assert {id: bool(prover.proof(id)) for id in wanted} == wanted


@pytest.mark.parametrize(
    ("first", "second", "are_equal"),
    [
        (tv, lambda p, q: 1 - np.minimum(p, q).sum(), True),
        (js, lambda p, q: entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2, True),
        (
            lambda p, q: np.sum((p - q) ** 2 / (p + q)),
            lambda p, q: 2 - np.sum(4 * p * q / (p + q)),
            True,
        ),
        (kl, lambda p, q: kl(q, p), False),
        (js, lambda p, q: js(p, q) * 1.000000001, False),
    ],
)
def test_two_formulas_are_proved_equal_only_if_they_are(first, second, are_equal):
    rows = variable("p", TOKENS), variable("q", TOKENS)
    assert bool(prove_equal(first(*rows), second(*rows))) == are_equal


@pytest.mark.parametrize(
    ("of_maps", "are_equal"),
    [
        (lambda A, B: (A * np.log(A / B)).sum(-1).mean(), True),
        (lambda A, B: (A * np.log(A / B)).sum(), False),
        (lambda A, B: (A * np.log(A / B)).mean(), False),
        (lambda A, B: (A * np.log(A / B)).sum(-1).max(), False),
        (lambda A, B: _plain_kl(A.mean(0), B.mean(0)), False),
    ],
)
def test_a_function_of_maps_equals_one_of_rows_only_as_its_mean(of_maps, are_equal):
    prover = Prover(UserFunction(of_maps, takes="maps"))
    assert bool(prover.equals(UserFunction("kl"))) == are_equal


def test_a_mistyped_axiom_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'triangle'"):
        axiom("triangel", tv)
