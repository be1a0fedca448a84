"""`headproof replay`: recheck a saved certificate or witness, with no search and no solver."""

from pathlib import Path
from typing import Annotated, Any

import typer

from headproof import terminal
from headproof.commands.conventions import AsJson, Out, Seed, finish

_EXIT_AS = {"confirmed": "proved", "rejected": "refuted", "inconclusive": "inconclusive"}


def command(
    file: Annotated[Path, typer.Argument(help="What interval, axioms or refute saved.")],
    as_json: AsJson = False,
    out: Out = None,
    seed: Seed = 0,
) -> None:
    """Recheck a saved certificate or witness, with no search and no solver.

    Exit status 0 means that it is confirmed, and 1 that it is rejected.
    """
    from headproof.theory.certificates.replay import CHECKERS, replay_certificate
    from headproof.theory.support.documents import Format, load_document
    from headproof.theory.support.errors import InputError

    document = load_document(file)
    kind = document.get("kind")
    if isinstance(kind, str) and kind in CHECKERS:
        results = [replay_certificate(document, file)]
    else:
        raise InputError(
            f"{file} is no certificate or witness: pass what interval, axioms or refute saved"
        )
    report = Format("replay").stamp({"file": file, "results": results})
    statuses = [_EXIT_AS[result["status"]] for result in results]
    finish(report, _show, as_json=as_json, out=out, statuses=statuses)


def _show(report: dict[str, Any]) -> None:
    rows = [(each["subject"], each["status"], each["reason"]) for each in report["results"]]
    terminal.table(f"Replay of {report['file']}", ("subject", "result", "reason"), rows)
