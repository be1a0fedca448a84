"""What may and may not count as a pass, a proof or a counterexample."""

import json
import runpy
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest

from headproof.checks import verify
from headproof.support.errors import HeadproofWarning
from headproof.theory import THEOREMS, Input, InputError, Layer, Property, Relation, Status
from headproof.theory.inputs import CONTENT, TOKENS, VALUE, Kind
from headproof.theory.verdicts import Unproved, Verdict

ROOT = Path(__file__).parents[2]
TEXTBOOK = runpy.run_path(ROOT / "tests" / "cases" / "textbook_theorems.py")
OURS = {x.id: x for x in runpy.run_path(ROOT / "benchmarks" / "refute_false_claims.py")["FALSE"]}
R = Relation


def verdict(relation, *domain, examples=12, **options):
    return verify(Property("claim", "", relation, domain), examples=examples, **options).verdict


@pytest.fixture
def no_prover(monkeypatch):
    monkeypatch.setattr("headproof.checks.theorems.proof_of", lambda *_: Unproved("not asked"))


@pytest.fixture
def faulty_prover(monkeypatch):
    proof = Verdict(Status.PROVED, "a faulty prover", "all n")
    monkeypatch.setattr("headproof.checks.theorems.proof_of", lambda *_: proof)


def precise(witness):
    number = np.vectorize(lambda x: mpmath.mpf(x.numerator) / x.denominator, otypes=[object])
    return {name: number(values) for name, values in witness.inputs.items()}


def kl(p, q):
    return sum(a * mpmath.log(a / b) for a, b in zip(p, q, strict=True))


def norm(x):
    return mpmath.sqrt(sum(x**2))


# Each false claim's negation, in numbers and code that share nothing with the product.
FAILS = {
    "strict-gibbs": lambda p, q: kl(p, q) == 0,
    "sharper-pinsker": lambda p, q: (sum(abs(p - q)) / 2) ** 2 > mpmath.mpf("0.49") * kl(p, q),
    "l1-below-3-l2": lambda p, q: sum(abs(p - q)) > 3 * norm(p - q),
    "entropy-below-5": lambda p: -kl(p, np.ones(len(p))) > 5,
    "strict-third": lambda p: abs(3 * p[0] - 1) < 1e-40,
    "unbounded-values": lambda p, q, V: norm((p - q) @ V) > sum(abs(p - q)),
}
FEWEST_TOKENS = {"l1-below-3-l2": 10, "entropy-below-5": 149}


@pytest.mark.parametrize("claim", TEXTBOOK["FALSE"], ids=lambda claim: claim.id)
def test_a_false_claim_is_refuted_with_the_fewest_tokens(claim):
    found = verify(claim, examples=100).verdict
    assert (found.status, found.warning) == (Status.REFUTED, None)
    assert sum(found.witness.inputs["p"]) == 1
    assert len(found.witness.inputs["p"]) == FEWEST_TOKENS.get(claim.id, 2)
    with mpmath.workdps(50):
        assert FAILS[claim.id](**precise(found.witness))


@pytest.mark.parametrize(
    "id",
    [
        "pinsker-as-a-difference",
        "value-norms",
        "entropy-is-continuous",
        "wide-outputs",
        "at-one-length",
        "kl-below-2000",
        "content-is-close",
        "strict-at-two-sevenths",
        "strict-parabola",
        "equal-outputs",
        "with-loops",
        "a-read-is-a-sample",
    ],
)
def test_each_kind_of_failure_is_found(id, no_prover):
    assert verify(OURS[id]).verdict.status is Status.REFUTED


@pytest.mark.parametrize(
    ("file", "id"),
    [
        ("set_d", "heavy_sink_perplexity"),
        ("set_d", "kl_budget_is_linear"),
        ("set_d", "bounded_values_0599"),
        ("set_f", "exp_quadratic_too_far"),
        ("set_b", "csiszar_without_normalising"),
    ],
)
def test_a_failure_at_the_edge_of_the_premises_is_found(file, id, no_prover):
    relation = runpy.run_path(ROOT / "benchmarks" / "claims" / f"{file}.py")["FALSE"][id]
    assert verify(Property(id, "", relation)).verdict.status is Status.REFUTED


@pytest.mark.parametrize(
    ("relation", "is_true"),
    [
        (lambda p: R(np.exp(-1e20 * np.log(2)) * p, "<=", p), True),
        (lambda p: R(p * 2 ** -(len(p) ** 40), ">", p), False),
    ],
)
def test_an_enormous_power_is_never_multiplied_out(relation, is_true):
    found = verdict(relation)
    assert (found.status is Status.REFUTED) != is_true
    assert "fault" not in (found.obstacle or "")


def test_a_failure_that_needs_a_high_rank_is_found(no_prover):
    found = verdict(lambda V: R(np.linalg.norm(V), "<=", 5 * np.linalg.norm(V, 2)))
    singular = np.linalg.svd(found.witness["V"], compute_uv=False)
    assert np.sum(singular**2) > 25.5 * singular[0] ** 2


def test_the_edge_of_a_true_claim_gives_no_witness(no_prover):
    found = verdict(
        lambda p, q: R(abs(p - q).sum(), "<=", 0.2).given(R(p[0], ">=", 0.9), R(q[0], ">=", 0.9)),
        examples=100,
    )
    assert found.status is Status.NOT_REFUTED


def test_a_claim_about_a_share_is_told_of_the_premise_that_it_lacks():
    found = verdict(lambda p, share: R(share * p, "<=", p))
    assert found.status is Status.NOT_REFUTED
    assert "0 ≤ share ≤ 1" in found.obstacle


@pytest.mark.parametrize(
    "claim", TEXTBOOK["TRUE"] + TEXTBOOK["NEVER_REFUTED"], ids=lambda claim: claim.id
)
def test_the_search_never_refutes_a_true_claim(claim, no_prover):
    assert verify(claim, examples=8).verdict.status is Status.NOT_REFUTED


def test_a_witness_is_also_a_dict_of_floats():
    found = verdict(lambda p, c: R(p[0], "<=", 0.5).given(R(c, ">", 0)))
    assert found.witness.keys() == {"p", "c"}
    sink, other = found.witness["p"]["logits"]
    assert sink > other
    assert found.witness["p"]["weights"] == [float(x) for x in found.witness.inputs["p"]]
    assert found.to_dict()["witness"]["p"] == found.witness["p"]
    assert found.reason == f"{found.witness.inputs['p'][0]} <= 1/2 is false"


def test_a_witness_outranks_a_proof_with_a_warning(faulty_prover):
    with pytest.warns(HeadproofWarning, match="a proof was also found"):
        found = verdict(lambda p: R(p.size**2, "<", 10_000), examples=40)
    assert (found.status, len(found.witness.inputs["p"])) == (Status.REFUTED, 100)
    assert "witness overrules it" in found.warning


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (lambda p, c: R(np.log(c), "<=", 1e9), "gives NaN at p = "),
        (lambda c: R(0, "<", 1).given(R(np.sqrt(c), ">=", 0)), "gives NaN at c = -"),
        (lambda c: R(c, "==", 1).given(R(c, "<", 0), R(c, ">", 0)), "no instance met"),
    ],
)
def test_no_proof_stands_for_what_is_undefined_or_vacuous(relation, words, faulty_prover):
    found = verdict(relation)
    assert found.status is Status.INCONCLUSIVE
    assert words in found.reason


def test_a_premise_excuses_an_undefined_conclusion(no_prover):
    found = verdict(lambda c: R(np.log(c), "<", c).given(R(c, ">", 0)))
    assert (found.status, found.obstacle) == (Status.NOT_REFUTED, "not asked")


@pytest.mark.parametrize(
    "relation",
    [
        lambda c: R((c + 1e17) - 1e17, "==", c),
        lambda p: R(np.sqrt(p) ** 2, "<=", p),
        lambda p: R(np.sum(p / 3) - 1 / 3, "==", 0),
        lambda c: R(np.log(np.exp(1000 * c)), "==", 1000 * c).given(R(abs(c), "<", 9)),
        lambda q, V_h, z_h: R(z_h, "==", V_h.T @ q),
        lambda share, p, q: R(share * p + (1 - share) * q, ">", 0),
    ],
)
def test_rounding_is_no_counterexample(relation, no_prover):
    assert verdict(relation).status is Status.NOT_REFUTED


@pytest.mark.parametrize(
    "relation",
    [
        lambda p: R(p.sum() + 1e-30, "==", 1),
        lambda p: R(p.sum(), "==", 1) & R(p[0], "!=", Fraction(1, 2)),
        lambda f, p: R(f(p), ">=", 0),
        lambda: R(2, "<", 1),
    ],
)
def test_rounding_hides_no_counterexample(relation, no_prover):
    assert verdict(relation).status is Status.REFUTED


def test_code_whose_floats_and_exact_numbers_disagree_gets_no_verdict(no_prover):
    found = verdict(lambda p: R((p[0] + 1e17) - 1e17, "<=", 0))
    assert (found.status, "another value" in found.reason) == (Status.INCONCLUSIVE, True)


def test_the_read_of_an_input_is_no_definition():
    output = Input("o", (VALUE,), lambda p, V: p @ V)
    assert verdict(lambda p, V, o: R(o, "==", p @ V), output).status is Status.REFUTED
    row = Input("a", (CONTENT,), lambda p: np.ones(len(p) - 1) / (len(p) - 1), Kind.ROW)
    assert verdict(lambda a: R(a, "==", a.mean()), row).status is Status.REFUTED
    assert verdict(lambda a: R(a.sum(), "==", 1), row).status is Status.PROVED


@pytest.mark.parametrize("option", ["exists", "approximate"])
def test_a_failed_construction_refutes_nothing(option, no_prover):
    def status(value):
        root = Input("x", (), lambda: value, **{option: True})
        return verdict(lambda x: R(x * x, "==", 2), root).status

    assert (status(2**0.5 + 1e-12), status(1.5)) == (Status.NOT_REFUTED, Status.INCONCLUSIVE)


def test_torch_is_taken_as_it_is():
    import torch

    def too_sharp(p, q):
        return R((p * (p / q).log()).sum(), ">=", 0.51 * torch.abs(p - q).sum() ** 2)

    assert verdict(too_sharp, examples=100).status is Status.REFUTED


@pytest.mark.parametrize(
    ("relation", "domain", "words"),
    [
        (lambda p: None, (), "returns a NoneType: return a Relation"),
        (lambda p, qq: R(p, "<", qq), (), "claim: unknown input 'qq': did you mean 'q'"),
        (lambda p: R(p, "<", 1).given(p[0] > 0), (), "^in claim, a premise is a Relation.*y..$"),
        (lambda p: R(p, "<", 1) and R(p, ">", 0), (), "^in claim, .* not with `and`$"),
        (lambda p: R(p.totl(), "<", 1), (), "claim raises AttributeError"),
        (lambda p: R(p, "<", np.ones(999)), (), "claim compares arrays of the shapes"),
        (lambda p, u: R(u, "<", 9), [Input("u", (TOKENS,), lambda: [1.0] * 99)], "is declared as"),
        (lambda u: R(u, "<", 9), [Input("u", (), lambda: 1 / 0)], "`read` of the input u raises"),
    ],
)
def test_a_mistake_gets_one_line(relation, domain, words):
    with pytest.raises(InputError, match=words) as error:
        verdict(relation, *domain)
    assert "\n" not in str(error.value)


def test_misuse_names_the_fix():
    with pytest.raises(InputError, match="THEOREMS"):
        verify("split-kl")
    with pytest.raises(InputError, match="1 or more"):
        verify(THEOREMS["split-kl"], examples=0)


def test_no_part_of_a_claim_is_dropped():
    true = Property("true", "", lambda p: R(p.sum(), "==", 1))
    false = Property("false", "", lambda p: R(p.sum(), "==", 2))
    nested = Property("outer", "", clauses=(true, Property("inner", "", clauses=(true, false))))
    found = verify(nested, examples=4)
    assert [clause.status for clause in found.clauses] == ["proved", "proved", "refuted"]
    assert found.verdict.witness.document["clause"] == "false"


def test_words_alone_need_a_coq_proof_and_no_instance():
    unproved = verify(Property("claim", "only words")).verdict
    assert unproved.status is Status.INCONCLUSIVE
    assert "no checked Coq proof" in unproved.reason
    found = verify(THEOREMS["impossible-monotone"].parts[-1]).verdict
    assert (found.status, found.instances) == (Status.PROVED, 0)


def test_a_seed_fixes_the_run_whatever_the_global_random_state(no_prover):
    def run(seed, state):
        np.random.seed(state)
        claim = Property("c", "", lambda p, q: R(p @ q, "<", 1).given(R(p[0], "<", q[0])))
        return json.dumps(verify(claim, examples=8, seed=seed).to_dict())

    assert run(0, 1) == run(0, 2) != run(1, 1)


def test_every_instance_is_distinct(no_prover):
    assert verdict(lambda: R(1, "<", 2)).instances == 1
    found = verify(THEOREMS["split-entropy"], examples=1).verdict
    assert found.instances > 1  # With no proof, even a bundled theorem is searched in full.


def test_a_bundled_theorem_meets_as_many_instances_as_asked():
    for examples in (1, 60):
        found = verify(THEOREMS["slot-criterion"], examples=examples)
        assert found.verdict.status is Status.PROVED or examples == 1
        assert max(clause.instances for clause in found.clauses) == examples


def test_the_search_runs_under_flush_to_zero():
    import torch

    if not torch.set_flush_denormal(True):
        pytest.skip("this processor has no flush-to-zero mode")
    try:
        found = verify(THEOREMS["split-js"], examples=60).verdict
    finally:
        torch.set_flush_denormal(False)
    assert (found.status, found.instances) == (Status.PROVED, 60)


def test_a_failure_on_given_heads_alone_refutes(no_prover):
    mark = 0.1234567
    layer = Layer(np.zeros((2, 3)), np.full((2, 3, 1), mark), np.ones((2, 1, 1)), (0, 1))
    claim = Property("c", "", lambda V: R(abs(V.sum() / V.size * 1e7 - 1234567), ">", 1e-3))
    found = verify(claim, examples=1, layers=[layer])
    assert (found.verdict.status, found.verdict.method) == (Status.REFUTED, "real heads")
    assert found.verdict.witness.inputs["V"] == [[Fraction(mark)]] * 3


@pytest.mark.parametrize(
    "relation",
    [
        lambda p: R(1 - 2 ** -len(p), "<", p.sum()),
        lambda p: R(p.sum() * (1 - 1 / p.shape[0] ** 10), "<", 1),
        lambda p: R(p.sum(), "<", (p.size**12 + 1) / p.size**12),
    ],
)
def test_arithmetic_on_a_length_is_not_rounded_into_a_witness(relation, no_prover):
    assert verdict(relation, examples=60).status is not Status.REFUTED


def test_a_tie_with_a_quotient_of_lengths_is_a_witness(no_prover):
    found = verdict(lambda p: R(p.max(), ">", 1 / len(p)).given(R(len(p), "==", 3)), examples=60)
    assert found.status is Status.REFUTED


def test_naming_a_coq_proof_does_not_free_an_output_from_its_row():
    claim = Property("claim", "", lambda p, V_g, z_g: R(z_g, "==", p @ V_g), coq="slot_margin")
    assert verify(claim, examples=12).verdict.status is Status.PROVED


def test_a_default_is_kept_unless_its_parameter_names_an_input():
    assert verdict(lambda p, most=1: R(p, "<", most)).status is Status.PROVED
    assert verdict(lambda p, most=0.9: R(p, "<", most)).status is Status.REFUTED
    with pytest.warns(HeadproofWarning, match="c names an input"):
        assert verdict(lambda p, c=1: R(p, "<", c)).status is Status.REFUTED


def test_an_axis_named_by_a_word_may_have_one_entry():
    x = Input("x", ("dim",), lambda rng: rng.normal(size=3))
    assert verdict(lambda x: R(x @ x * 0 + len(x), ">=", 2), x).status is Status.REFUTED


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Property("a", abs), "two strings and a function"),
        (lambda: Property("a", abs, "words"), "two strings and a function"),
        (lambda: Property("a", "", R(1, "<", 2)), "two strings and a function"),
        (lambda: Property("a", "", abs, Input("x", (), abs)), "tuple of Input"),
        (lambda: Property("a", "", clauses=(abs,)), "tuple of Property"),
        (lambda: Input("x", (3,), abs), "a name for each axis"),
        (lambda: R(1, "<", 2).given(True), "a premise is a Relation"),
        (lambda: verdict(lambda p: R(p.nothing, "<", 1)), "'numpy.ndarray' object has no"),
    ],
)
def test_a_misstated_property_is_refused_in_words(mistake, words):
    with pytest.raises(InputError, match=words):
        mistake()


def test_a_width_that_the_code_singles_out_is_tried():
    def bound(p, V):
        return R((2 if V.shape[1] == 96 else 1) * np.abs(p @ V).max(), "<=", np.abs(V).max())

    assert np.shape(verdict(bound).witness.inputs["V"])[1] == 96


def test_a_failing_tie_that_has_no_exact_value_is_no_pass():
    def truncated(p):
        whole = np.zeros_like(np.arange(len(p)))
        whole[:] = p
        return R(whole.sum(), ">", 0)

    assert verdict(truncated).status is Status.INCONCLUSIVE


def test_a_comparison_typed_backwards_is_offered_the_right_way_round():
    with pytest.raises(InputError, match="did you mean '<='"):
        R(0, "=<", 1)


@pytest.mark.parametrize("eps", [0.1, 1e-9])
def test_a_smoothed_kl_is_proved_nonnegative(eps):
    def smoothed(p, q):
        a, b = ((row + eps) / np.sum(row + eps) for row in (p, q))
        return R(np.sum(a * np.log(a / b)), ">=", 0)

    assert verdict(smoothed, examples=1).status is Status.PROVED
