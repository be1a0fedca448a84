"""`headproof theorems`: each theorem's proof, and Hypothesis on random heads."""

from functools import partial
from typing import Annotated

import typer

from headproof.commands.conventions import AsJson, Out, Seed, finish, keep_hypothesis_in_the_cache
from headproof.display.theorems import show_theorems


def command(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Show these in full. By default, list all."),
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="Random layers for each clause.")] = 300,
    recheck: Annotated[
        bool, typer.Option("--coq", help="Compile the Coq proofs again, with this machine's coqc.")
    ] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
    out: Out = None,
) -> None:
    """Check the theorems: each one's proof, and Hypothesis on random heads."""
    from headproof.checks.theorems import verify_all
    from headproof.theory import coq
    from headproof.theory.theorems import THEOREMS, theorem

    keep_hypothesis_in_the_cache()
    chosen = [theorem(id) for id in dict.fromkeys(ids or THEOREMS)]
    rechecked = coq.recheck() if recheck else coq.NOT_ASKED
    document = verify_all(chosen, examples=examples, seed=seed, rechecked=rechecked)
    statuses = [each["status"] for each in document["theorems"]]
    if rechecked.outcome is coq.Outcome.FAILED:
        statuses.append("inconclusive")
    finish(
        document,
        partial(show_theorems, in_full=bool(ids)),
        as_json=as_json,
        out=out,
        statuses=statuses,
    )
