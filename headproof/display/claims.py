"""Judged claims and summary statistics, as tables for the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from headproof import terminal

Judged = Mapping[str, Any]

COLUMNS = ("claim", "status", "value", "interval", "bound", "chance")
_WORST_FIRST = ("fails", "inconclusive", "holds")


def worst_first(claims: Sequence[Judged]) -> list[Judged]:
    return sorted(claims, key=lambda claim: _WORST_FIRST.index(claim["status"]))


def with_grounds(claims: Sequence[Judged]) -> list[Judged]:
    """Those that a table's row does not explain: any that does not hold, or holds with a caveat."""
    return [claim for claim in worst_first(claims) if claim["status"] != "holds" or claim["reason"]]


def tally(claims: Sequence[Judged]) -> str:
    counts = Counter(claim["status"] for claim in claims)
    return ", ".join(f"{status}: {counts[status]}" for status in _WORST_FIRST)


def cells(claim: Judged) -> list[str]:
    """One claim under `COLUMNS`."""
    value, chance = claim["value"], claim["chance"]
    return [
        claim["id"],
        claim["status"],
        terminal.number(value, 3),
        "" if value is None else terminal.interval(claim),
        bound(claim),
        "" if chance is None else terminal.number(chance, 3),
    ]


def bound(claim: Judged) -> str:
    least, most = claim.get("at_least"), claim.get("at_most")
    if least is not None and most is not None:
        return f"{least:g} to {most:g}"
    return f"≥ {least:g}" if least is not None else f"≤ {most:g}" if most is not None else ""


def show_claims(claims: Sequence[Judged], title: str = "The papers' claims") -> None:
    """A table with failures first, and for each open claim the windows that would settle it."""
    rows = [
        [*cells(claim), f"{claim['windows_needed']:,} windows" if claim["windows_needed"] else ""]
        for claim in worst_first(claims)
    ]
    heading = f"{title} ({tally(claims)}; the intervals cover together at 95%)"
    if any(row[-1] for row in rows):
        terminal.table(heading, [*COLUMNS, "to settle"], rows)
    else:
        terminal.table(heading, COLUMNS, [row[:-1] for row in rows])


def show_summary(summary: Mapping[str, Mapping[str, Any]]) -> None:
    rows = [
        [
            name,
            terminal.number(entry["value"], 3),
            entry.get("reason", "") if entry["value"] is None else terminal.interval(entry),
            "" if entry["chance"] is None else terminal.number(entry["chance"], 3),
        ]
        for name, entry in summary.items()
    ]
    terminal.table("Summary", ("statistic", "value", "95% interval", "chance"), rows)
