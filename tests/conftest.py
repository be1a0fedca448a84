import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from headproof.cli import run

settings.register_profile(
    "headproof",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("headproof")

ROOT = Path(__file__).parent.parent


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=refuse)

    def assert_bad_input(self, *words):
        assert self.status == 2, self.err
        assert "Traceback" not in self.err
        message = self.err.strip().splitlines()[-1]
        assert message.startswith("error: ")
        assert all(word in message for word in words), message


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return call


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADPROOF_CACHE", str(tmp_path / "headproof-cache"))


@pytest.fixture(autouse=True)
def private_import_path(monkeypatch):
    """A user's file leaves its folder on the path, where a later test could find its modules."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(autouse=True)
def fresh_accelerate():
    """Any Trainer fixes Accelerate's settings for the process, and so for the tests after it."""
    yield
    if state := sys.modules.get("accelerate.state"):
        state.AcceleratorState._reset_state(reset_partial_state=True)
        state.GradientState._reset_state()


@pytest.fixture(scope="session")
def samples():
    """Saved samples of every stored format, named KIND.vN.EXTENSION."""
    return ROOT / "tests" / "samples"


@pytest.fixture(scope="session")
def shared():
    """Public data and reference cases, which live beside the checkout and not in it."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the public data folder ../shared is absent")
    return folder


@pytest.fixture
def generated_doc():
    """Check a generated part of a page. With UPDATE_DOCS=1, rewrite it instead."""

    def check(page, name, text):
        path = ROOT / "docs" / page
        start, end = f"<!-- generated: {name} -->\n", "<!-- end generated -->"
        before, rest = path.read_text().split(start)
        shown, after = rest.split(end, 1)
        if os.environ.get("UPDATE_DOCS"):
            path.write_text(f"{before}{start}{text.strip()}\n{end}{after}")
        else:
            assert shown.strip() == text.strip(), f"{page} is stale: rerun with UPDATE_DOCS=1"

    return check


@pytest.fixture(scope="session")
def cases():
    """The folder of reference cases."""
    return Path(__file__).parent / "cases"
