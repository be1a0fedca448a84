"""A copy of a user's function in which library calls and float constants are replaced.

The copy runs the same bytecode, so it needs no source. The original is never changed. Helpers,
closures, partials, objects and imports inside the function are copied as they are met.
"""

import copy
import inspect
import math
from abc import ABC, abstractmethod
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import EnumType
from functools import cached_property, partial
from itertools import starmap
from types import (
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    new_class,
)
from typing import Any

import numpy as np

from headproof.checks.copies.floats import FloatReader
from headproof.checks.copies.library_calls import (
    CopiedLibraryFunction,
    Forbidden,
    Inspector,
    LibraryFunction,
    holds_floats,
    inspectors,
    name_of,
    package,
)
from headproof.checks.copies.literals import meanings
from headproof.checks.copies.namespaces import LIBRARIES, READ_AS_SOURCE, Globals, Namespaces
from headproof.checks.copies.origins import ROUNDED, TRUSTED, UNSEEN, Origin
from headproof.checks.libraries.arrays import Numbers, StandIn
from headproof.checks.libraries.whole_numbers import Whole, plain
from headproof.theory.dissimilarities import Dissimilarity

_NUMERIC_LIBRARIES = ("numpy", "scipy", "torch", "math")
# What these hold is the user's, where a layer's own parameters are the library's.
_TORCH_CONTAINERS = ("torch.nn.modules.module", "torch.nn.modules.container")

_FindOrigin = Callable[[], Origin]


class Copyable(ABC):
    """An object that knows how it should be copied."""

    @abstractmethod
    def copied_by(self, mirror: "Mirror") -> Any: ...


class Mirror:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.stand_ins_used: set[str] = set()
        self._floats = FloatReader(numbers)
        self.constants = self._floats.met  # The floats met so far in the user's code.
        self.whole_numbers: set[int] = set()
        self._copies: dict[int, tuple[Any, Any]] = {}
        self.files = Namespaces(self.copy, self._floats)
        self._classes: dict[int, type] = {}  # The original of each copied class.

    def copy(self, value: Any, origin: _FindOrigin = lambda: TRUSTED) -> Any:
        """`origin` says where the floats in it come from."""
        if type(value) is int:
            self.whole_numbers.add(value)
            return Whole(value)
        if value is None or isinstance(value, int | str | StandIn):
            return value
        if isinstance(value, float):  # Python has one object for equal floats of any origin.
            if math.isinf(value) and origin() & (ROUNDED | TRUSTED) == ROUNDED:
                return Forbidden(self, value)  # It may have overflowed.
            return self._floats.read(value, origin())
        if id(value) not in self._copies:
            self._remember(value, value)  # A cycle meets the original, which is safe.
            self._remember(value, self._new_copy(value, origin))
        return self._copies[id(value)][1]

    def _copied_fields(self, held: dict[str, Any], holder: type) -> dict[str, Any]:
        def origin(name: str) -> Origin:
            files = self.files.sources
            found = (file.of_field(each) for file in files for each in (name, holder.__name__))
            return Origin().union(*found) or TRUSTED

        return {name: self.copy(item, partial(origin, name)) for name, item in held.items()}

    def _remember(self, value: Any, twin: Any) -> None:
        self._copies[id(value)] = value, twin  # Holding the original keeps its id unique.

    def _new_copy(self, value: Any, origin: _FindOrigin) -> Any:
        if holds_floats(value):
            return self._floats.read(value, origin())
        if isinstance(value, Copyable):
            return value.copied_by(self)
        if isinstance(value, set | frozenset):
            self.whole_numbers.update(item for item in value if type(item) is int)
        if isinstance(value, ModuleType | Dissimilarity):
            return _Attributes(self, value)
        if type(value) in (list, tuple):
            return type(value)(self.copy(item, origin) for item in value)
        if isinstance(value, tuple) and _is_users(type(value)) and hasattr(value, "_asdict"):
            items = self._copied_fields(value._asdict(), type(value))
            return tuple.__new__(self.copy(type(value)), items.values())
        if type(value) in (dict, OrderedDict, MappingProxyType):
            self.whole_numbers.update(key for key in value if type(key) is int)
            floats = [key for key in value if isinstance(key, float)]
            if floats and self._floats.doubts_any_in(floats, origin()):
                return Forbidden(self, value)
            return type(value)({key: self.copy(item, origin) for key, item in value.items()})
        if isinstance(value, staticmethod | classmethod):
            return type(value)(self.copy(value.__func__))
        if isinstance(value, property):
            return property(self.copy(value.fget), self.copy(value.fset))
        if isinstance(value, cached_property):
            return property(self.copy(value.func))
        if isinstance(value, EnumType) and self._floats.doubts_any_in(value, UNSEEN):
            return Forbidden(self, value)
        if callable(value) or value is np.r_:
            return self._callable(value)
        holds_settings = isinstance(value, SimpleNamespace | Namespace) or _is_users(type(value))
        if holds_settings and (hasattr(value, "__dict__") or is_dataclass(value)):
            return self._instance(value)
        if self._floats.doubts_any_in(value, origin()):
            return Forbidden(self, value)
        return self._as_it_is(value)

    def _as_it_is(self, value: Any) -> Any:
        return value if self.numbers.allows(value) else Forbidden(self, value)

    def _callable(self, value: Any) -> Any:
        if name := name_of(value, self.numbers):
            return LibraryFunction(self, value, name)
        if any(value is each for each in inspectors()):
            return Inspector(self, value, None)
        if package(getattr(value, "__module__", None)) == "scipy" and not self.numbers.allows(
            value
        ):
            return Forbidden(self, value)
        if isinstance(value, partial):
            function = self.copy(value.func)
            options = self._copied_fields(value.keywords, partial)
            return partial(function, *self._copied_fields({"": value.args}, partial)[""], **options)
        if isinstance(value, MethodType):
            if isinstance(value.__self__, Copyable):
                return self._as_it_is(value)
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if isinstance(value, FunctionType) and not _is_library(value.__globals__.get("__name__")):
            return self._function(value)
        if isinstance(value, type):
            is_known = _is_users(value) or id(value) in self._classes
            return self._class(value) if is_known else self._as_it_is(value)
        if isinstance(value, np.vectorize):
            return self.numbers.operations["numpy.vectorize"](self.copy(value.pyfunc), value.otypes)
        place = type(value).__module__
        if (place in _TORCH_CONTAINERS or not _is_library(place)) and hasattr(value, "__dict__"):
            return self._instance(value)
        # Such as lru_cache, numba.njit and torch.no_grad, which leave the result as it was.
        wrapped = getattr(value, "__wrapped__", None)
        if isinstance(wrapped, FunctionType) and not _is_library(wrapped.__module__):
            if hasattr(value, "dispatch"):  # functools.singledispatch
                return partial(self._dispatching, value)
            return value if inspect.isgeneratorfunction(wrapped) else self.copy(wrapped)
        is_numeric = package(getattr(value, "__module__", None)) in _NUMERIC_LIBRARIES
        if (is_numeric or isinstance(value, np.ufunc)) and self.numbers.allows(value):
            return LibraryFunction(self, value, None)
        return self._as_it_is(value)

    def _dispatching(self, function: Any, first: Any, /, *rest: Any, **options: Any) -> Any:
        chosen = self.numbers.ask(lambda seen: function.dispatch(type(seen)), plain(first))
        return self.copy(chosen)(first, *rest, **options)

    def _function(self, function: FunctionType) -> Any:
        code = function.__code__
        path = code.co_filename if package(function.__module__) not in READ_AS_SOURCE else ""
        self._floats.owner = self._floats.owner or f"{path}:{code.co_firstlineno}"
        scope = self.files.of(function.__globals__, path)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        twin = FunctionType(self._code(code), scope, closure=cells)
        self._remember(function, twin)

        def default(name: str, value: Any) -> Any:
            return self.copy(value, partial(scope.origins.of_default, code, name))

        if by_place := function.__defaults__:
            parameters = code.co_varnames[: code.co_argcount][-len(by_place) :]
            twin.__defaults__ = tuple(map(default, parameters, by_place))
        if by_name := function.__kwdefaults__:
            twin.__kwdefaults__ = {name: default(name, value) for name, value in by_name.items()}
        vars(twin).update(vars(function))
        names = function.__code__.co_freevars
        for name, cell, source in zip(names, cells, function.__closure__ or (), strict=True):
            if source != CellType():
                contents = source.cell_contents
                origin = partial(scope.origins.of_closure, code, name)
                cell.cell_contents = (
                    contents if name == "__class__" else self.copy(contents, origin)
                )
        if package(function.__module__) == "scipy" and not function.__name__.startswith("_"):
            return CopiedLibraryFunction(self, function, twin)
        return twin

    def _code(self, code: CodeType) -> CodeType:
        code, meant = meanings(code)

        def constant(place: int, value: Any) -> Any:
            if place in meant:
                self.constants.add(value)
                if meant[place] is None:
                    return Forbidden(self, value)
                return self.numbers.constant(value, meant[place])
            return self._code(value) if isinstance(value, CodeType) else self.copy(value)

        return code.replace(co_consts=tuple(starmap(constant, enumerate(code.co_consts))))

    def _class(self, cls: type) -> type:
        """A subclass with copies of the methods that the user wrote."""
        if id(cls) in self._classes:
            return cls
        written = [base for base in reversed(cls.__mro__) if not _is_library(base.__module__)]
        members = {name: member for base in written for name, member in vars(base).items()}
        kept = [
            (name, member)
            for name, member in members.items()
            if not name.startswith("__") or name in ("__call__", "__init__", "__post_init__")
            if isinstance(member, property) or not inspect.isdatadescriptor(member)
            if name not in ("_make", "_replace", "_asdict")
        ]
        # Methods go first, since their file says where the numbers come from.
        copied = self._copied_fields(dict(sorted(kept, key=lambda x: not callable(x[1]))), cls)
        twin = new_class(cls.__name__, (cls,), None, lambda body: body.update(copied, __slots__=()))
        self._classes[id(twin)] = cls
        return twin

    def _instance(self, instance: Any) -> Any:
        try:
            twin = copy.copy(instance)
            if twin is not instance and _is_users(type(instance)):
                object.__setattr__(twin, "__class__", self.copy(type(instance)))
        except Exception:  # It holds a file or a lock, say. The original refuses our numbers.
            return self._as_it_is(instance)
        if twin is instance:
            return self._as_it_is(instance)
        self._remember(instance, twin)
        if hasattr(instance, "__dict__"):
            vars(twin).update(self._copied_fields(vars(instance), type(instance)))
        else:
            slots = {each.name: getattr(instance, each.name) for each in fields(instance)}
            for name, value in self._copied_fields(slots, type(instance)).items():
                object.__setattr__(twin, name, value)
        return twin

    def restored(self, value: Any) -> Any:
        """`value` as the user wrote it, for code that is not copied."""
        if type(value) in (list, tuple):
            return type(value)(map(self.restored, value))
        if isinstance(value, LibraryFunction):
            return value.original
        if isinstance(value, StandIn) and value.literal is not None:
            return value.literal
        return self._classes.get(id(value), plain(value))


class _Attributes:
    """A module or a built-in dissimilarity, whose attributes are copied as they are read."""

    def __init__(self, mirror: Mirror, original: ModuleType | Dissimilarity) -> None:
        self.__mirror, self.__original = mirror, original

    def __getattr__(self, name: str) -> Any:
        return self.__mirror.files.attribute(self.__original, name)

    def __call__(self, p: Any, q: Any) -> Any:
        return self.formula(p, q)


def is_copied(frame: FrameType) -> bool:
    return isinstance(frame.f_globals, Globals)


def escaped_copying(frame: FrameType) -> bool:
    """Whether a user's own code, not a copy of it, is being called with our numbers."""
    module = frame.f_globals.get("__name__")
    if _is_library(module) or str(module).startswith(("headproof.", "namedtuple_")):
        return False
    return any(map(_holds_our_numbers, frame.f_locals.values()))


def _holds_our_numbers(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return any(map(_holds_our_numbers, value.values() if type(value) is dict else value))
    return issubclass(type(value), StandIn)


def _is_library(module: str | None) -> bool:
    return package(module) in LIBRARIES or str(module).startswith("headproof.theory.terms")


def _is_users(cls: type) -> bool:
    """Whether its methods are copied."""
    if _is_library(cls.__module__) or package(cls.__module__) in ("headproof", "scipy"):
        return False
    return not issubclass(cls, BaseException) and type(cls).__module__ != "enum"
