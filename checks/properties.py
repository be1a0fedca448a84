"""Finding the properties that a file defines, and the place where a property is defined."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from types import GeneratorType
from typing import Any, NamedTuple

from headproof.checks.functions.loading import is_file, load
from headproof.support.errors import InputError, unknown_name
from headproof.theory.properties import Property
from headproof.theory.theorems import THEOREMS, theorem

_BUNDLED = "headproof.theory:THEOREMS"
_BUNDLED_CLAUSES = {id(part) for each in THEOREMS.values() for part in each.parts}
_DEEPEST_NESTING = 3


class Located(NamedTuple):
    """A property, with FILE.py:NAME of the variable that holds it, alone or among others."""

    stated: Property
    reference: str | None


def is_bundled(clause: Property) -> bool:
    return id(clause) in _BUNDLED_CLAUSES


def names_a_place(word: str) -> bool:
    return ":" in word or is_file(word)


def named_properties(names: Sequence[str]) -> list[Located]:
    """Each name is a place or a bundled theorem's id. With none, all the bundled theorems."""
    found = (
        load_properties(name) if names_a_place(name) else [located(theorem(name))]
        for name in names or THEOREMS
    )
    return _distinct([each for group in found for each in group], " and ".join(names))


def load_properties(reference: str) -> list[Located]:
    """Those of FILE.py, or of FILE.py:NAME, where NAME is a variable or a property's id."""
    place, _, name = reference.partition(".py:") if ".py:" in reference else (reference, "", "")
    if name:
        place += ".py"
    elif ":" in reference and not reference.endswith(".py"):
        place, _, name = reference.rpartition(":")
    scope = load(f"{place}:__dict__")
    if name in scope and (held := list(_held_by(scope[name]))):
        return _distinct([Located(each, f"{place}:{name}") for each in held], place)
    found = [
        Located(each, f"{place}:{variable}")
        for variable, value in scope.items()
        if value is not THEOREMS
        for each in _held_by(value)
    ]
    if name:
        return _distinct(_with_id(name, found, scope, place), place)
    for variable, value in scope.items():
        # To look inside would run it, and to pass it over could hide a false claim.
        if isinstance(value, GeneratorType | map | filter | chain) and variable[0] != "_":
            raise InputError(
                f"{place}:{variable} is an iterator, which is not searched for properties: "
                "make it a list, or start its name with _ if it holds none"
            )
    if not found:
        raise InputError(
            f"{place} defines no Property: assign one to a name, as in "
            'mine = Property("id", "statement", lambda p, q: Relation(…))'
        )
    inner = {id(clause) for each, _ in found for clause in _inner_clauses(each)}
    return _distinct([each for each in found if id(each.stated) not in inner], place)


def located(stated: Property) -> Located:
    """Its reference is None unless a variable at the top of its relation's file holds it."""
    if any(stated is each for each in THEOREMS.values()):
        return Located(stated, _BUNDLED)
    for part in stated.parts:
        scope = getattr(part.relation and inspect.unwrap(part.relation), "__globals__", {})
        file = Path(scope.get("__file__") or "")
        if file.is_file():
            for variable, value in list(scope.items()):
                if any(stated is each for each in _held_by(value)):
                    is_near = file.is_relative_to(Path.cwd())
                    place = file.relative_to(Path.cwd()) if is_near else file
                    return Located(stated, f"{place}:{variable}")
    return Located(stated, None)


def _with_id(
    name: str, found: list[Located], scope: Mapping[str, Any], place: str
) -> list[Located]:
    if matches := [each for each in found if each.stated.id == name]:
        return matches
    if name in scope:
        raise InputError(
            f"{place}:{name} is a {type(scope[name]).__name__}, not a Property: "
            f'write Property("id", "statement", {name})'
        )
    variables = (str(reference).rpartition(":")[2] for _, reference in found)
    names = dict.fromkeys([*variables, *(each.id for each, _ in found)])
    if not names:
        raise InputError(f"{place} has no {name!r}, and defines no Property")
    raise InputError(f"{place}: {unknown_name('property', name, names)}")


def _held_by(value: object, depth: int = _DEEPEST_NESTING) -> Iterator[Property]:
    if isinstance(value, Property):
        yield value
    elif depth and (value is THEOREMS or isinstance(value, dict | list | tuple | set)):
        if isinstance(value, set):  # Its own order changes from run to run.
            value = sorted((x for x in value if isinstance(x, Property)), key=lambda x: x.id)
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _held_by(item, depth - 1)


def _inner_clauses(stated: Property) -> Iterator[Property]:
    for clause in stated.clauses:
        yield clause
        yield from _inner_clauses(clause)


def _distinct(found: list[Located], place: str) -> list[Located]:
    by_id: dict[str, Located] = {}
    for each in found:
        if by_id.setdefault(each.stated.id, each).stated is not each.stated:
            raise InputError(
                f"two properties in {place} have the id {each.stated.id!r}: give each its own"
            )
    return list(by_id.values())
