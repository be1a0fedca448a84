"""`headproof theorems`: each theorem's proof, and Hypothesis on random heads."""

import json
from collections import Counter
from functools import partial
from typing import Annotated, Any

import typer

from headproof import terminal
from headproof.commands.conventions import AsJson, Out, Seed, finish, keep_hypothesis_in_the_cache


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
    finish(document, partial(_show, in_full=bool(ids)), as_json=as_json, out=out, statuses=statuses)


def _show(document: dict[str, Any], *, in_full: bool) -> None:
    theorems = document["theorems"]
    columns = ["status", "method", "scope", "instances"]
    if not in_full:
        terminal.table("Theorems", ["theorem", *columns], map(_cells, theorems))
    for theorem in theorems:
        if in_full or theorem["status"] != "proved":
            terminal.table(
                f"{theorem['id']}: {theorem['statement']}",
                ["clause", *columns, "statement"],
                ([*_cells(clause), clause["statement"]] for clause in theorem["clauses"]),
            )
            _explain(theorem["clauses"])
    counts = Counter(theorem["status"] for theorem in theorems)
    terminal.say(", ".join(f"{count} {status}" for status, count in counts.items()) + ".")
    terminal.say(
        f"Instances: how many of {document['examples']} random layers met the premises"
        f"{'' if in_full else ' of the clause that met fewest'}."
    )
    terminal.say(document["coq"]["message"])


def _cells(entry: dict[str, Any]) -> list[Any]:
    return [
        entry["id"],
        entry["status"],
        *(entry[k] or "–" for k in ("method", "scope", "instances")),
    ]


def _explain(clauses: list[dict[str, Any]]) -> None:
    for clause in clauses:
        if clause["reason"]:
            terminal.say(f"{clause['id']}: {clause['reason']}")
        if clause["witness"]:
            terminal.say(f"  at {json.dumps(clause['witness'], ensure_ascii=False)}\n")
