"""One question to z3, in a process of its own.

z3 can corrupt its memory when it stops at a limit. In our process, that could end the command or
change a later answer.
"""

import re
import subprocess
from functools import cache
from importlib import metadata
from typing import NamedTuple

# Work is counted in z3's own steps. The clock is a last resort, and its use is reported.
_SECONDS = 60


class Z3StoppedError(Exception):
    """z3 gave no answer, for a reason other than its count of steps. It says which."""


class Answer(NamedTuple):
    is_unsatisfiable: bool
    steps: int


def ask(assertions: str, steps: int) -> Answer:
    """`assertions` is SMT-LIB text about real numbers."""
    question = f"(set-option :rlimit {steps})(check-sat-using qfnra-nlsat)(get-info :rlimit)"
    script = f"{assertions}\n{question}"
    try:
        run = subprocess.run(
            _command(), input=script, capture_output=True, text=True, timeout=_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise Z3StoppedError(f"z3 was stopped by the time limit of {_SECONDS} s") from None
    except OSError as error:
        raise Z3StoppedError(f"z3 could not be started: {error}") from None
    printed = re.fullmatch(r"(unsat|sat|unknown)\s+\(:rlimit (\d+)\)\s*", run.stdout)
    # A crash after any answer but `unsat` loses nothing.
    if not printed or (printed[1] == "unsat" and run.returncode):
        raise Z3StoppedError(f"z3 failed, with the exit status {run.returncode}")
    return Answer(printed[1] == "unsat", min(int(printed[2]), steps))


@cache
def _command() -> list[str]:
    """The program that z3-solver installs, which need not be on the PATH."""
    own = (file for file in metadata.files("z3-solver") or () if file.name in ("z3", "z3.exe"))
    return [next((str(file.locate()) for file in own), "z3"), "-in"]
