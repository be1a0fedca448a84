"""Whatever becomes of z3's process, headproof goes on, proves nothing by it, and says why."""

import sys

import pytest

from headproof.checks import verify
from headproof.theory import Property, Relation, Status
from headproof.theory.proofs import z3_program

SEXTIC = "".join(f"(declare-const {x} Real)" for x in "abcd") + (
    f"(assert (< (+ {' '.join(f'(^ {x} 6)' for x in 'abcd')} 2 (* (- 6) a b c d)) 0))"
)
NEEDS_Z3 = Property("z3", "", lambda c, share: Relation(c * c + share * share, ">=", c * share))
DIES = "import os; os.kill(os.getpid(), 9)"


def in_place_of_z3(monkeypatch, code):
    monkeypatch.setattr(z3_program, "_command", lambda: [sys.executable, "-uc", code])


def test_it_answers_within_its_steps(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert z3_program.ask("(declare-const x Real)(assert (< (* x x) 0))", 1000).is_unsatisfiable
    assert not z3_program.ask("(declare-const x Real)(assert (< x 0))", 1000).is_unsatisfiable
    assert z3_program.ask(SEXTIC, 500) == (False, 500)
    assert verify(NEEDS_Z3, examples=10).verdict.method == "z3"


def test_text_that_z3_cannot_read_gets_no_answer():
    with pytest.raises(z3_program.Z3StoppedError):
        z3_program.ask("(assert (< unknown 0))(assert false)", 1000)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (DIES, "z3 failed"),
        (f"print('unsat (:rlimit 5)'); {DIES}", "z3 failed"),
        ("print('unsat')", "z3 failed"),
        ("import time; time.sleep(600)", "time limit"),
    ],
)
def test_a_verdict_says_what_stopped_z3(monkeypatch, code, words):
    in_place_of_z3(monkeypatch, code)
    monkeypatch.setattr(z3_program, "_SECONDS", 0.01 if words == "time limit" else 60)
    verdict = verify(NEEDS_Z3, examples=10).verdict
    assert verdict.status is Status.NOT_REFUTED
    assert words in verdict.obstacle


def test_a_crash_after_giving_up_changes_nothing(monkeypatch):
    in_place_of_z3(monkeypatch, f"print('unknown (:rlimit 524)'); {DIES}")
    assert z3_program.ask(SEXTIC, 500) == (False, 500)


def test_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(z3_program, "_command", lambda: [tmp_path / "z3"])
    assert "z3 could not be started" in verify(NEEDS_Z3, examples=10).verdict.obstacle
