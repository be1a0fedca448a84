"""From a cell of a table, or a value in JSON, to text or token ids."""

import re
from collections.abc import Iterable, Iterator

from headproof.theory.support.errors import InputError, unknown_name

Piece = str | list[int]
Record = Iterator[Piece]

MOST_CHARACTERS_IN_A_RECORD = 2**28
_USUAL_FIELDS = ("text", "input_ids")
_LARGEST_TOKEN_ID = 2**31 - 1


def record(value: object, where: str) -> Record:
    """A record's one piece, or none if it is empty."""
    if isinstance(value, str):
        return iter([clean(value, where)] if value.strip("\ufeff").strip() else [])
    if isinstance(value, list):
        return iter([token_ids(value, where)] if value else [])
    if value is None:
        return iter([])
    raise InputError(
        f"{where} holds {value!r:.40}, which is neither text nor a list of token ids: "
        "check --text-field"
    )


def clean(text: str, where: str) -> str:
    """`text` as it would be read from a file."""
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f"{where} holds half of a UTF-16 pair, which is no character: remove it")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def token_ids(values: Iterable[object], where: str) -> list[int]:
    ids = []
    for value in values:
        if type(value) is not int or not 0 <= value <= _LARGEST_TOKEN_ID:
            raise InputError(f"{where} holds {value!r:.40}, which is not a token id: remove it")
        ids.append(value)
    return ids


def find_field(names: list[str], field: str | None) -> str | None:
    """The name among `names` that was asked for, or is usual. Case and spaces may differ."""
    for wanted in _USUAL_FIELDS if field is None else (field,):
        alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if alike:
            return wanted if wanted in alike else alike[0]
    return None


def choose_field(names: list[str], field: str | None, where: str) -> str:
    chosen = find_field(names, field)
    if chosen is None and field is None and len(names) == 1:
        chosen = names[0]
    if chosen is None:
        raise no_field(names, field, where)
    if names.count(chosen) > 1:
        raise InputError(f"{where} has two fields named {chosen!r}: rename one")
    return chosen


def no_field(names: list[str], field: str | None, where: str) -> InputError:
    shown = [name[:40] for name in names]
    if field is not None:
        return InputError(f"{where}: {unknown_name('--text-field', field, shown)}")
    return InputError(
        f"{where} has no field named 'text': pick one with --text-field "
        f"(it has {', '.join(map(repr, shown[:12]))})"
    )
