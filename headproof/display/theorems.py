"""Verdicts on theorems and their clauses, as tables for the terminal."""

import json
from collections import Counter
from typing import Any

from headproof import terminal


def show_theorems(document: dict[str, Any], *, in_full: bool) -> None:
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
