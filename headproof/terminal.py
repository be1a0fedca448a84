"""Tables and messages for the terminal. Text is never read as markup or as control codes."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

NOT_MEASURABLE = "not measurable"
_WIDTH_OF_LOGS = 120
_STATUS_STYLES = {
    "proved": "green",
    "holds": "green",
    "refuted": "bold red",
    "fails": "bold red",
    "inconclusive": "yellow",
}


def printable(text: str) -> str:
    """`text` with control characters, other than line breaks, written as escapes."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and _is_control(char) else char for char in text
    )


def _is_control(char: str) -> bool:
    overrides_direction = "\u202a" <= char <= "\u202e" or "\u2066" <= char <= "\u2069"
    return overrides_direction or unicodedata.category(char) in ("Cc", "Cs")


def number(value: float | str | None, digits: int = 4) -> str:
    """A number from a document, where it may be None or "inf"."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return NOT_MEASURABLE
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def interval(estimate: Mapping[str, Any], digits: int = 3) -> str:
    """The "low" and "high" of an estimate."""
    low, high = estimate.get("low"), estimate.get("high")
    if low is None or high is None:
        return NOT_MEASURABLE
    return f"[{number(low, digits)}, {number(high, digits)}]"


def say(text: str = "", *, style: str = "") -> None:
    _console().print(Text(printable(text), style=style), soft_wrap=True)


def warn(text: str) -> None:
    """One line on stderr."""
    line = printable(" ".join(text.splitlines()))
    _console(stderr=True).print(Text(line), soft_wrap=True)


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table. Floats are rounded, None is "not measurable" and statuses are coloured."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        grid.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        cells = (printable(number(cell)) for cell in row)
        grid.add_row(*(Text(cell, style=_STATUS_STYLES.get(cell, "")) for cell in cells))
    say(title, style="bold")
    _console().print(grid)
    say()


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, _WIDTH_OF_LOGS)
    return console
