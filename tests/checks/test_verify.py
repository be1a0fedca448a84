"""What may and may not count as a pass, a proof or a counterexample."""

import numpy as np
import pytest
from hypothesis import find, given

from headproof.checks import strategies
from headproof.checks.instances import check_on_layers, on_random_layers
from headproof.checks.theorems import verify
from headproof.theory import THEOREMS, Input, InputError, Layer, Property, Relation, Status
from headproof.theory.inputs import TOKENS, Kind
from headproof.theory.verdicts import Verdict

R = Relation


def verdict(relation, *domain):
    return verify(Property("claim", "", relation, domain), examples=40).verdict


def layer(logits):
    logits, rng = np.array(logits, dtype=float), np.random.default_rng(0)
    values, slots = rng.normal(size=(*logits.shape, 3)), rng.normal(size=(len(logits), 3, 4))
    return Layer(logits, values, slots, tuple(range(len(logits))))


def test_an_undefined_side_is_not_a_pass():
    assert verdict(lambda p, c: R(np.log(c), "<=", 1e9)).status is Status.INCONCLUSIVE


def test_a_row_of_floats_sums_to_one_and_has_no_zeros():
    def row(read):
        return Input("a", (TOKENS,), read, Kind.ROW)

    drawn = row(lambda rng, p: rng.dirichlet(np.ones(len(p))))
    assert verdict(lambda a: R(a.sum() - 1, "==", 0), drawn).status is Status.PROVED
    assert verdict(lambda a: R(a, ">", 0), row(lambda: [1, 0])).instances == 0


def test_no_part_of_a_claim_is_dropped():
    true = Property("true", "", lambda p: R(p.sum(), "==", 1))
    false = Property("false", "", lambda p: R(p.sum(), "==", 2))
    with pytest.raises(InputError, match="make the relation a clause"):
        Property("both", "", false.relation, clauses=(true,))
    with pytest.raises(InputError, match="nested"):
        R(1, "<", 2, premises=(R(0, "<", 1) & R(2, "<", 3),))
    with pytest.raises(InputError, match="nested"):
        R(1, "<", 2, also=(R(0, "<", 1).given(R(2, "<", 3)),))
    nested = Property("outer", "", clauses=(true, Property("inner", "", clauses=(true, false))))
    assert nested.parts == (true, true, false)


def test_misuse_names_the_fix():
    with pytest.raises(InputError, match="THEOREMS"):
        verify("split-kl")
    with pytest.raises(InputError, match="1 or more"):
        verify(THEOREMS["split-kl"], examples=0)
    with pytest.raises(InputError, match="must return a Relation"):
        verdict(lambda p: None)


def test_contradictory_premises_are_never_a_pass_or_a_proof():
    found = verdict(lambda c: R(c, "==", 1).given(R(c, "<", 0), R(c, ">", 0)))
    assert (found.status, found.instances) == (Status.INCONCLUSIVE, 0)


def test_words_alone_need_a_coq_proof_and_no_instance():
    unproved = verify(Property("claim", "only words")).verdict
    assert unproved.status is Status.INCONCLUSIVE
    assert "no checked Coq proof" in unproved.reason
    found = verify(THEOREMS["impossible-monotone"].parts[-1]).verdict
    assert (found.status, found.instances) == (Status.PROVED, 0)


def test_every_tool_is_named_and_one_example_is_enough():
    found = verify(THEOREMS["split-entropy"], examples=1).verdict
    assert (found.method, found.instances) == ("sympy, coq", 1)


def test_a_counterexample_outranks_a_proof_and_ends_the_search(monkeypatch):
    proof = Verdict(Status.PROVED, "a faulty prover", "all n")
    monkeypatch.setattr("headproof.checks.theorems.proofs_of", lambda *_: [proof])
    found = verify(Property("false", "", lambda f, p: R(f(p), "<", f(p) - 1))).verdict
    assert found.status is Status.REFUTED
    assert found.instances != 300
    assert "u" in found.witness["f"]


def test_what_cannot_be_proved_is_not_refuted_with_its_count():
    found = verdict(lambda c: R(np.exp(c), ">=", 1 + c))
    assert (found.status, found.instances, found.method) == (Status.NOT_REFUTED, 40, None)


def test_the_weakest_clause_decides():
    proved = Property("a", "", lambda p: R(p.sum(), "==", 1))
    tried = Property("b", "", lambda c: R(np.exp(c), ">=", 1 + c).given(R(c, ">", 0)))
    both = verify(Property("both", "", clauses=(proved, tried)), examples=40)
    assert [clause.status for clause in both.clauses] == [Status.PROVED, Status.NOT_REFUTED]
    assert both.verdict.status is Status.NOT_REFUTED
    assert 0 < both.verdict.instances == both.clauses[1].instances < 40


def test_a_witness_is_shrunk_and_really_violates():
    found = verdict(lambda p: R(p[0], "<=", 0.5))
    sink, other = found.witness["p"]["logits"]
    assert sink > other
    assert "is false by" in found.reason


def test_a_seed_repeats_a_run():
    clause = THEOREMS["slot-criterion"].parts[2]
    counts = [on_random_layers(clause, 60, seed).instances for seed in (0, 0, 1, 2, 3)]
    assert counts[0] == counts[1]
    assert len(set(counts)) > 1


def test_hypothesis_runs_under_flush_to_zero():
    import torch

    if not torch.set_flush_denormal(True):
        pytest.skip("this processor has no flush-to-zero mode")
    try:
        found = verify(THEOREMS["split-js"], examples=60).verdict
    finally:
        torch.set_flush_denormal(False)
    assert (found.status, found.instances) == (Status.PROVED, 60)


def test_theorems_hold_on_logits_as_extreme_as_real_ones():
    extreme = layer([[4e4, 4e4 + 1, 4e4 - 9000, 4e4], [-1.7e5, 0, 3, 1], [0, -800, -900, -2000]])
    results = check_on_layers([extreme, layer(np.random.default_rng(0).normal(size=(4, 9)))])
    assert {each["status"] for each in results} == {"not_refuted"}
    assert max(each["worst_residual"] for each in results) < 1e-14


def test_given_layers_can_refute_and_none_is_no_pass():
    false = Property("false", "", lambda p, q: R(p[0], "==", q[0]))
    (found,) = check_on_layers([layer([[0, 1], [1, 0]])], [false])
    assert found["status"] == "refuted"
    assert found["worst_residual"] > 0.01
    assert check_on_layers([layer([[0], [1]])], [false])[0]["status"] == "inconclusive"


def test_on_given_layers_the_worst_of_the_tried_clauses_is_reported():
    def report(*relations):
        clauses = tuple(Property(str(at), "", each) for at, each in enumerate(relations))
        layers = [layer([[0, 1], [0, 1]]), layer([[1, 0], [1, 0]])]
        (found,) = check_on_layers(layers, [Property("all", "", clauses=clauses)])
        return [found[key] for key in ("status", "instances", "worst_residual", "untried")]

    def true(p):
        return R(p[0], "<", 1)

    assert report(true, lambda p: true(p).given(R(p[0], ">", 2))) == ["not_refuted", 2, 0, ["1"]]
    assert report(true, lambda p: R(3, "<", 1).given(R(p[0], ">", 0.5))) == ["refuted", 1, 0.5, []]
    assert report(true, lambda p: R(np.log(-p[0]), "<", 1))[0] == "inconclusive"


def test_a_relation_is_not_a_bool():
    with pytest.raises(TypeError, match="&"):
        bool(R(1, "<", 2))
    with pytest.raises(InputError, match="join"):
        R(1, "<", 2).given(R(0, "<", 1)) & R(2, "<", 3)


@given(strategies.rows(kind="sink-heavy", tokens=5))
def test_rows_are_rows(row):
    assert len(row) == 5
    assert row.probs.sum() == pytest.approx(1)


@given(strategies.layers(heads=4, sharing="grouped"))
def test_grouped_heads_share_values(drawn):
    assert drawn.groups == (0, 0, 1, 1)
    assert np.array_equal(drawn.values[0], drawn.values[1])
    assert not np.array_equal(drawn.values[0], drawn.values[2])


@given(strategies.heads(tokens=6, value_size=4, value_kind="low-rank"))
def test_low_rank_values(head):
    assert np.linalg.matrix_rank(head.values) == 1


@pytest.mark.parametrize(
    "is_hard",
    [
        lambda p, q: p.sink > 1 - 1e-11 and q.sink > 0.99,
        lambda p, q: 0 < np.abs(p.probs - q.probs).max() < 1e-10 < p.probs.min(),
        lambda p, q: p.probs.min() < 1e-200,
    ],
)
def test_the_strategies_reach_hard_rows(is_hard):
    from hypothesis import Phase, settings

    quick = settings(max_examples=2000, phases=[Phase.generate])
    assert is_hard(*find(strategies.row_tuples(2), lambda rows: is_hard(*rows), settings=quick))


def test_an_unknown_kind_gets_the_nearest():
    with pytest.raises(InputError, match="sink-heavy"):
        strategies.rows(kind="sink_heavy")
