"""What every command has in common."""

import subprocess
import sys

import pytest

from headproof import terminal
from headproof.cli import COMMANDS
from headproof.commands.conventions import exit_status

NAMES = [name for names in COMMANDS.values() for name in names]


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_and_the_pytest_plugin_import_nothing_heavy():
    loaded = loaded_by(
        "import headproof.pytest_plugin, headproof.cli; headproof.cli.run(['--help'])"
    )
    assert not loaded & {"numpy", "torch", "transformers", "sympy", "cvxpy", "hypothesis"}


def test_theory_and_checks_load_without_torch_or_solvers():
    loaded = loaded_by("import headproof.theory, headproof.checks")
    assert not loaded & {"torch", "transformers", "cvxpy"}


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_the_shared_options(cli, name):
    done = cli(name, "--help")
    assert done.status == 0
    assert all(option in done.out for option in ("--json", "--out", "--seed"))


@pytest.mark.parametrize("name", NAMES)
def test_an_unknown_option_is_bad_input(cli, name):
    cli(name, "--nonsense").assert_bad_input("--nonsense")


def test_a_place_that_cannot_hold_results_is_refused_before_the_work(cli, tmp_path):
    (tmp_path / "file").touch()
    for out in (tmp_path / "file", tmp_path / "file" / "below"):
        cli("audit", "no-such-model", "--out", out).assert_bad_input("--out", "cannot write in")


def test_version(cli):
    assert cli("--version").out.startswith("headproof 0.")


def test_an_internal_error_is_not_a_verdict(cli, monkeypatch):
    def broken(*arguments, **options):
        raise ZeroDivisionError

    monkeypatch.setattr("headproof.checks.theorems.verify_all", broken)
    done = cli("theorems")
    assert (done.status, done.out) == (4, "")
    assert "internal error" in done.err


@pytest.mark.parametrize(
    ("statuses", "status"),
    [
        (["proved", "not_refuted", "holds", "not_applicable"], 0),
        (["inconclusive", "refuted"], 1),
        (["fails"], 1),
        (["proved", "inconclusive"], 3),
    ],
)
def test_exit_statuses(statuses, status):
    assert exit_status(statuses) == status


def test_text_stays_text_in_the_terminal(capsys):
    hostile = "[bold]\x1b[2J\u202e:smile:"
    terminal.table(hostile, [hostile], [[hostile]])
    terminal.warn(hostile + "\nsecond line")
    out, err = capsys.readouterr()
    assert out.count(r"[bold]\x1b[2J\u202e:smile:") == 3
    assert err == "[bold]\\x1b[2J\\u202e:smile: second line\n"


@pytest.mark.parametrize("is_terminal", ["0", "1"])
@pytest.mark.parametrize("width", [40, 80, 200])
def test_tables_never_split_a_word(width, is_terminal, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    row = ["rows-agree-by-chance:sqhellinger.keep", "inconclusive", "a" * 30, "b" * 30, "c d " * 40]
    terminal.table("Claims", ["claim", "status", "first", "second", "reason"], [row])
    shown = capsys.readouterr().out
    assert all(cell in shown for cell in row[:4])
    assert ("status: inconclusive" in shown) == (is_terminal == "1" and width < 200)


@pytest.mark.parametrize("mistake", [["--text", "absent.txt"], ["--rows", "js,tvv"]])
def test_a_mistyped_option_is_refused_before_torch_is_imported(mistake):
    code = f"import headproof.cli; assert headproof.cli.run({['audit', 'gpt2', *mistake]}) == 2"
    assert "torch" not in loaded_by(code)
