"""A certified interval, or the limits that conflict, as tables for the terminal."""

from typing import Any

from headproof import terminal

_PROOFS = {
    None: "none needed",
    "triangle": "triangle inequality",
    "spectrum": "eigenvalue bound",
    "entries": "limits on each entry",
    "multipliers": "dual multipliers",
}
_DIGITS = 10
_MOST_LIMITS_SHOWN = 12


def show_interval(document: dict[str, Any]) -> None:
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
