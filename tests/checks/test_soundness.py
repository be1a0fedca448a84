"""No generated claim, and no axiom of a generated function, is both proved and refuted."""

import runpy
from pathlib import Path

import pytest

from headproof.theory import Status, Verdict

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "soundness.py"
QUICK_SEEDS = (0, 1, 2, 4, 5, 6, 7, 8, 11, 13, 14, 17, 20, 23, 24, 25, 26, 28, 30, 33)


@pytest.fixture(scope="module")
def judged():
    return runpy.run_path(str(SCRIPT))["judged"]


def test_nothing_is_both_proved_and_refuted(judged):
    outcomes = [outcome for seed in QUICK_SEEDS for outcome in judged(seed)]
    assert [each.source for each in outcomes if each.is_proved and each.is_refuted] == []
    assert [each.obstacle for each in outcomes if each.is_a_fault] == []
    assert sum(each.is_proved for each in outcomes) >= 10
    assert sum(each.is_refuted for each in outcomes) >= 10


def test_a_prover_that_proves_anything_is_found_out(judged, monkeypatch):
    proof = Verdict(Status.PROVED, "planted", "all n")
    monkeypatch.setitem(judged.__globals__, "prove_clause", lambda reading: proof)
    assert any(each.is_proved and each.is_refuted for seed in (4, 5) for each in judged(seed))


def test_a_fault_in_the_prover_is_counted(judged, monkeypatch):
    monkeypatch.setattr("headproof.theory.proofs.prover.prove", lambda formula: 1 / 0)
    assert any(each.is_a_fault for seed in (4, 5, 7) for each in judged(seed))
