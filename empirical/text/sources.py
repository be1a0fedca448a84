"""Where text comes from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from headproof.theory.support.files import open_text

Text = str | Path


@dataclass(frozen=True)
class Source:
    name: str
    pieces: Iterator[str | list[int]]


def open_source(text: Text | None, field: str | None) -> Source:
    path = Path(text or Path(__file__).with_name("sample.txt"))

    def pieces() -> Iterator[str]:
        with open_text(path) as stream:
            yield from iter(lambda: stream.read(4096), "")

    return Source(str(path), pieces())
