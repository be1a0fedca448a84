import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "dissimilarity.py"


@pytest.mark.parametrize(
    ("function", "axiom", "status", "exit_status"),
    [
        ("tv", "triangle", "proved", 0),
        ("scipy.spatial.distance:canberra", "triangle", "not_refuted", 0),
        ("kl", "symmetric", "refuted", 1),
        ("kl", "boundary-continuous", "inconclusive", 3),
    ],
)
def test_exit_statuses(function, axiom, status, exit_status, cli):
    finished = cli("refute", function, "--axiom", axiom, "--budget", 300, "--json")
    assert {id: verdict["status"] for id, verdict in finished.json["axioms"].items()} == {
        axiom: status
    }
    assert finished.status == exit_status


def test_bad_input(cli):
    cli("refute", "kll").assert_bad_input("did you mean 'kl'")
    cli("refute", "kl", "--axiom", "metric").assert_bad_input("unknown axiom")
    cli("refute", "numpy:subtract").assert_bad_input("returns an array", "p = [")


def test_nothing_that_a_function_writes_spoils_the_json(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\nprint('loading')\n"
        "def d(p, q):\n    os.write(1, b'.'); print('calling'); return p[0] - q[0]\n"
    )
    command = [sys.executable, "-m", "headproof", "refute", "mine.py:d", "--axiom", "symmetric"]
    run = subprocess.run([*command, "--json"], capture_output=True, text=True, cwd=tmp_path)
    assert run.stdout.startswith('{\n "format": 1')
    assert run.stdout.endswith("}\n")
    assert "mine.py:d prints at p = [" in run.stderr


def test_the_saved_folder_replays_and_its_test_passes(cli, tmp_path):
    out = tmp_path / "out"
    options = ["--split", f"{EXAMPLE}:parts", "--budget", 300, "--latex", "--out", out]
    finished = cli("refute", f"{EXAMPLE}:smoothed_kl", *options)
    assert finished.status == 1
    for words in (
        "D(p, p) = -",
        "confirmed in ball arithmetic",
        "Sink reversal",
        r"\begin{gather*}",
    ):
        assert words in finished.out
    assert cli("replay", out / "refute.json").status == 0
    assert cli("replay", out / "witness-triangle.json").status == 0
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=out)
    assert "2 passed, 6 xfailed" in run.stdout, run.stdout
    assert (out / "test_dissimilarity_smoothed_kl.py").is_file()


def test_a_witness_left_by_an_earlier_run_is_kept_and_named(cli, tmp_path):
    first, second = (
        cli("refute", id, "--axiom", "triangle", "--out", tmp_path) for id in ("js", "tv")
    )
    assert "earlier run" not in first.err
    assert "earlier run: witness-triangle.json" in second.err
    assert cli("replay", tmp_path / "witness-triangle.json").status == 0


@pytest.mark.checkpoint
def test_rows_from_a_real_checkpoint(cli):
    options = ["--windows", 2, "--length", 24, "--budget", 600, "--json"]
    finished = cli(
        "refute", "js", "--axiom", "triangle", "--model", "distilbert/distilgpt2", *options
    )
    practice = finished.json["in_practice"]["triangle"]
    assert 0 < practice["violations"] < practice["instances"]
    assert practice["largest"] > 0.01
