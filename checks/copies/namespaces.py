"""The globals of each file that copied code reaches, read with what the files' sources show."""

import builtins
import math
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from headproof.checks.copies.definitions import definition
from headproof.checks.copies.floats import FloatReader, as_a_literal
from headproof.checks.copies.library_calls import package
from headproof.checks.copies.literals import rounded_short
from headproof.checks.copies.origins import TRUSTED, UNSEEN, Origin, Origins, of_a_library
from headproof.theory.terms.constants import is_long

# Code from these is never copied: each function has a stand-in, or is called as it is.
LIBRARIES = frozenset({"numpy", "torch", "flint", "numba", *sys.stdlib_module_names})
READ_AS_SOURCE = ("headproof", "scipy", "sklearn")  # Copied, and yet not the user's.


class Globals(dict[str, Any]):
    """A module's globals, each copied when it is first read."""

    def __init__(self, files: "Namespaces", original: dict[str, Any], path: str) -> None:
        special = {key: original.get(key) for key in ("__name__", "__package__", "__spec__")}
        super().__init__(special, __builtins__=vars(builtins) | {"__import__": files.imported})
        self.files, self.original, self.path = files, original, path
        self.origins = Origins(path, original)
        self.begun: set[str] = set()  # Imports and definitions can run in a circle.

    def __missing__(self, name: str) -> Any:
        self[name] = self.files.copied_global(self, name)
        return self[name]


class Namespaces:
    def __init__(self, copy: Callable[..., Any], floats: FloatReader) -> None:
        self._copy, self._floats = copy, floats
        self._known: dict[int, Globals] = {}

    @property
    def sources(self) -> list[Origins]:
        return [each.origins for each in self._known.values() if each.origins.has_source]

    def of(self, names: dict[str, Any], path: str) -> Globals:
        if id(names) not in self._known:
            new = self._known[id(names)] = Globals(self, names, path)
            self._floats.rounded_short |= rounded_short(path, names)
            self._floats.has_halves |= new.origins.has_halves
        return self._known[id(names)]

    def imported(self, *arguments: Any, **options: Any) -> Any:
        return self._copy(builtins.__import__(*arguments, **options))

    def attribute(self, holder: object, name: str) -> Any:
        """A number in another of the user's files is read from that file's source."""
        value, names = getattr(holder, name), vars(holder)
        if package(names.get("__name__", "headproof")) in (*LIBRARIES, *READ_AS_SOURCE):
            return self._copy(value, lambda: TRUSTED | of_a_library(value))
        path = names.get("__file__") or ""
        if _is_data(value) and name in names and path.endswith(".py"):
            return self.of(names, path)[name]
        return self._copy(value, lambda: UNSEEN)

    def copied_global(self, file: Globals, name: str) -> Any:
        value = (file.original if name in file.original else vars(builtins))[name]
        if not _is_data(value):
            return self._copy(value, lambda: file.origins.of_global(name))
        others = (each for each in self.sources if each is not file.origins)
        patches = Origin().union(*(each.of_patches(name) for each in others))
        if not patches and name not in file.begun:
            file.begun.add(name)
            if source := file.origins.imported(name):
                return self.attribute(*source)
            if again := self._definition(file, name, value):
                self._floats.met.add(value)
                return as_a_literal(self._copy(again)(), value)
        return self._copy(value, lambda: file.origins.of_global(name) | patches)

    def _definition(self, file: Globals, name: str, value: Any) -> Callable[[], float] | None:
        if not isinstance(value, float) or not math.isfinite(value):
            return None
        # Unseen code may have set another file's setting to the short float that it rounds to.
        is_final = is_long(value) or file is next(iter(self._known.values()))
        return definition(name, file.path, file.original) if is_final else None


def _is_data(value: Any) -> bool:
    return not callable(value) and not isinstance(value, ModuleType)
