"""`headproof interval`: the distances that two rows leave open."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from headproof import terminal
from headproof.commands.conventions import AsJson, Out, Seed, finish

_EXIT_AS = {"infeasible": "refuted", "inconclusive": "inconclusive"}
_PROOFS = {
    None: "none needed",
    "triangle": "triangle inequality",
    "spectrum": "eigenvalue bound",
    "entries": "limits on each entry",
    "multipliers": "dual multipliers",
}
_DIGITS = 10
_MOST_LIMITS_SHOWN = 12


def command(
    p: Annotated[
        list[str],
        typer.Option("--p", metavar="ROW", help="Such as 0.5,0.3,1/5. Repeat it for each query."),
    ],
    q: Annotated[list[str], typer.Option("--q", metavar="ROW", help="The other head's row.")],
    radius: Annotated[str | None, typer.Option(metavar="R", help="A limit on every norm.")] = None,
    norms: Annotated[
        str | None, typer.Option(metavar="LIST", help="Each value's norm, or ? if it is unknown.")
    ] = None,
    spectrum: Annotated[
        str | None,
        typer.Option(metavar="LOW,HIGH", help="G's eigenvalues on the sum-zero subspace."),
    ] = None,
    constraints: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Linear constraints on G, in TOML or JSON."),
    ] = None,
    own: Annotated[
        bool, typer.Option("--own", help="Each head has its own values: list p's, then q's.")
    ] = False,
    as_json: AsJson = False,
    out: Out = None,
    seed: Seed = 0,
) -> None:
    """Certify the interval of output distances that two attention rows leave open.

    Give any mix of facts about the values and their Gram matrix G.

    Exit status 1 means that no values meet them, and 3 that an end may be loose.
    """
    from headproof.theory.intervals.api import distance_interval

    interval = distance_interval(
        [_row(row, "p") for row in p],
        [_row(row, "q") for row in q],
        radius=radius,
        norms=None if norms is None else _split(norms),
        spectrum=None if spectrum is None else _split(spectrum),
        constraints=constraints,
        values="own" if own else None,
    )
    statuses = [_EXIT_AS.get(interval.status, "proved")]
    finish(interval.to_dict(), _show, as_json=as_json, out=out, statuses=statuses)


def _split(text: str) -> list[str]:
    return re.split(r"\s*[,;]\s*|\s+", text.strip().strip("[]()").strip())


def _row(text: str, name: str) -> list[Any]:
    from headproof.theory.intervals.numbers import fraction

    return [fraction(entry, f"token {i} of {name}") for i, entry in enumerate(_split(text))]


def _show(document: dict[str, Any]) -> None:
    if document["status"] == "infeasible":
        terminal.say(f"infeasible: {document['reason']}", style="bold red")
        _show_conflict(document)
        return
    shown = {side: _outwards(document[side], side) for side in ("low", "high")}
    rows = [
        (side, shown[side], *_grounds(end)) if shown[side] != "inf" else (side, "inf", *"----")
        for side, end in document["ends"].items()
    ]
    terminal.table(
        f"The output distance lies in [{shown['low']}, {shown['high']}]",
        ("end", "bound", "proof", "values reach", "gap", "dimension"),
        rows,
    )
    reason = document["reason"] or "both bounds are checked exactly, and values come near each"
    terminal.say(f"{document['status']}: {reason}")


def _grounds(end: dict[str, Any]) -> tuple[Any, ...]:
    if end["attained"] is None:
        return _PROOFS[end["proof"]], "none found", "-", "-"
    reached, gap = terminal.number(end["attained"], _DIGITS), terminal.number(end["gap"], 2)
    return _PROOFS[end["proof"]], reached, gap, end["dimension"]


def _outwards(bound: float | str, side: str) -> str:
    """Fewer digits, rounded outwards once the float's own last bit is set aside."""
    from decimal import ROUND_CEILING, ROUND_FLOOR, Context

    if isinstance(bound, str):
        return bound
    context = Context(prec=_DIGITS, rounding=ROUND_FLOOR if side == "low" else ROUND_CEILING)
    return f"{float(context.create_decimal(f'{bound:.15g}')):.{_DIGITS}g}"


def _show_conflict(document: dict[str, Any]) -> None:
    from fractions import Fraction

    dual = document["evidence"]["infeasible"]
    stated = zip(
        map(Fraction, dual["multipliers"]), document["problem"]["constraints"], strict=False
    )
    rows = [(f"{_decimal(abs(y))} ×", _limit(each, y > 0)) for y, each in stated if y]
    if len(rows) > _MOST_LIMITS_SHOWN:
        rows[_MOST_LIMITS_SHOWN:] = [("…", f"and {len(rows) - _MOST_LIMITS_SHOWN} more")]
    if dual["directions"]:
        rows.append(("", f"the spectrum, along {len(dual['directions'])} directions"))
    title = "Added up, these limits say that a sum of squared lengths is negative"
    terminal.table(title, ("multiplier", "limit"), rows)


def _limit(constraint: dict[str, Any], upper: bool) -> str:
    terms = (f"{_decimal(c)}·G[{i},{j}]".removeprefix("1·") for i, j, c in constraint["terms"])
    sign, limit = ("≤", constraint["at_most"]) if upper else ("≥", constraint["at_least"])
    return f"{' + '.join(terms) or 0} {sign} {_decimal(limit)}"


def _decimal(number: Any) -> str:
    from decimal import Context
    from fractions import Fraction

    return f"{Context(prec=6).divide(*Fraction(number).as_integer_ratio()):g}"
