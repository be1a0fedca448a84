"""Where in a claims file a table or a key stands. The TOML parser does not say."""

import re
from collections import Counter
from pathlib import Path

_HEADER = re.compile(r"""\s*\[\[?\s*["']?([\w-]+)["']?\s*\]\]?\s*(#.*)?""")
_KEY = re.compile(r"""\s*["']?([\w-]+)["']?\s*[=.]""")

Table = tuple[str, int]
TOP: Table = ("", 0)


class Places:
    """A table is known by its name, and by how many of that name come before it."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._lines: dict[tuple[Table, str | None], int] = {}
        table, seen = TOP, Counter[str]()
        for number, line in enumerate(text.split("\n"), start=1):
            if header := _HEADER.fullmatch(line):
                table = (header[1], seen[header[1]])
                seen[header[1]] += 1
                self._lines[table, None] = number
                self._lines.setdefault((TOP, header[1]), number)
            elif key := _KEY.match(line):
                self._lines.setdefault((table, key[1]), number)

    def line(self, table: Table, key: str | None = None) -> int | None:
        """The key's line, or else that of its table."""
        nearest_first = ((table, key), (table, None), (TOP, table[0]))
        return next((self._lines[place] for place in nearest_first if place in self._lines), None)

    def name(self, table: Table, key: str | None = None) -> str:
        line = self.line(table, key)
        return f"{self._path}, line {line}" if line else str(self._path)
