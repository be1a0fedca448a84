"""A copy of a user's function in which library calls and float constants are replaced.

The copy runs the same bytecode, so it needs no source. The original is never changed. Helpers,
closures, partials, objects and imports inside the function are copied as they are met.
"""

import builtins
import copy
import inspect
import sys
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Callable, Collection
from functools import partial
from types import (
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    new_class,
)
from typing import Any, Protocol

import numpy as np

from headproof.theory.dissimilarities import Dissimilarity

# Code from these is never copied: each function has a stand-in, or is called as it is.
_LIBRARIES = frozenset({"numpy", "torch", "flint", "numba", *sys.stdlib_module_names})
_NUMERIC_LIBRARIES = ("numpy", "scipy", "torch", "math")


class Numbers(Protocol):
    """A kind of number that the copy computes with."""

    @property
    def names(self) -> Collection[str]:
        """The dotted names that `call` knows."""

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any: ...

    def constant(self, value: Any) -> Any:
        """A float, or an array or tensor of floats, from the user's code."""

    def owns(self, value: Any) -> bool: ...

    def lookalike(self, value: Any) -> Any:
        """What `isinstance`, `type` and `hasattr` should see in place of a value that it owns."""

    def as_written(self, value: Any) -> Any:
        """The float that `constant` made `value` from, or else `value`."""


class Mirror:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.stand_ins_used: set[str] = set()
        self.constants: set[float] = set()  # The floats met so far in the user's code.
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._scopes: dict[int, _Scope] = {}
        self._names: dict[int, str] = {}
        self._classes: dict[int, type] = {}  # The original of each copied class.
        self._modules_seen = 0
        self.builtins = vars(builtins) | {"__import__": self._import}
        for function in (isinstance, hasattr, type):
            self.builtins[function.__name__] = _Inspector(self, function, None)
        for name in numbers.names:
            if name.startswith("builtins."):
                short = name.removeprefix("builtins.")
                self.builtins[short] = self.copy(getattr(builtins, short))

    def copy(self, value: Any) -> Any:
        if value is None or isinstance(value, int | str) or self.numbers.owns(value):
            return value
        if id(value) not in self._copies:
            self._remember(value, value)  # A cycle meets the original, which is safe.
            self._remember(value, self._new_copy(value))
        return self._copies[id(value)][1]

    def _remember(self, value: Any, twin: Any) -> None:
        self._copies[id(value)] = value, twin  # Holding the original keeps its id unique.

    def _new_copy(self, value: Any) -> Any:
        if isinstance(value, float):
            self.constants.add(value)
        if _holds_floats(value):
            return self.numbers.constant(value)
        if isinstance(value, ModuleType):
            return _Module(self, value)
        if type(value) in (list, tuple):
            return type(value)(map(self.copy, value))
        if type(value) in (dict, OrderedDict):
            return type(value)((key, self.copy(item)) for key, item in value.items())
        if isinstance(value, staticmethod | classmethod):
            return type(value)(self.copy(value.__func__))
        if isinstance(value, property):
            return property(self.copy(value.fget), self.copy(value.fset))
        if callable(value) or value is np.r_:
            return self._callable(value)
        holds_settings = isinstance(value, SimpleNamespace | Namespace) or _is_users(type(value))
        return self._instance(value) if holds_settings and hasattr(value, "__dict__") else value

    def _callable(self, value: Any) -> Any:
        if name := self._name_of(value):
            return _StandIn(self, value, name)
        if value is getattr(sys.modules.get("torch"), "is_tensor", None):
            return _Inspector(self, value, None)
        if isinstance(value, Dissimilarity):
            return self.copy(value.formula)
        if isinstance(value, partial):
            return partial(
                self.copy(value.func), *self.copy(value.args), **self.copy(value.keywords)
            )
        if isinstance(value, MethodType):
            return MethodType(self.copy(value.__func__), self.copy(value.__self__))
        if isinstance(value, FunctionType) and not _is_library(value.__globals__.get("__name__")):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, np.vectorize):
            return self.numbers.call("numpy.vectorize", self.copy(value.pyfunc))
        if not _is_library(type(value).__module__) and hasattr(value, "__dict__"):
            return self._instance(value)
        # Such as lru_cache, numba.njit and torch.no_grad, which leave the result as it was.
        wrapped = getattr(value, "__wrapped__", None)
        if isinstance(wrapped, FunctionType) and not _is_library(wrapped.__module__):
            if hasattr(value, "dispatch"):  # functools.singledispatch
                return lambda x, *rest, **options: self.copy(value.dispatch(type(self.seen(x))))(
                    x, *rest, **options
                )
            return value if inspect.isgeneratorfunction(wrapped) else self.copy(wrapped)
        is_numeric = _package(getattr(value, "__module__", None)) in _NUMERIC_LIBRARIES
        return _StandIn(self, value, None) if is_numeric else value

    def _function(self, function: FunctionType) -> Any:
        original = function.__globals__
        if id(original) not in self._scopes:
            self._scopes[id(original)] = _Scope(self, original)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        twin = FunctionType(
            self._code(function.__code__), self._scopes[id(original)], closure=cells
        )
        self._remember(function, twin)
        twin.__defaults__ = self.copy(function.__defaults__)
        twin.__kwdefaults__ = self.copy(function.__kwdefaults__)
        vars(twin).update(vars(function))
        names = function.__code__.co_freevars
        for name, cell, source in zip(names, cells, function.__closure__ or (), strict=True):
            if source != CellType():
                contents = source.cell_contents
                cell.cell_contents = contents if name == "__class__" else self.copy(contents)
        if _package(function.__module__) == "scipy" and not function.__name__.startswith("_"):
            return partial(self._noting, f"{function.__module__}.{function.__name__}", twin)
        return twin

    def _noting(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        self.stand_ins_used.add(".".join(part for part in name.split(".") if part[0] != "_"))
        return function(*args, **kwargs)

    def _code(self, code: CodeType) -> CodeType:
        def constant(value: Any) -> Any:
            return self._code(value) if isinstance(value, CodeType) else self.copy(value)

        return code.replace(co_consts=tuple(map(constant, code.co_consts)))

    def _class(self, cls: type) -> type:
        """A subclass with copies of the methods that the user wrote."""
        if not _is_users(cls) or id(cls) in self._classes:
            return cls
        written = [base for base in reversed(cls.__mro__) if not _is_library(base.__module__)]
        members = {name: member for base in written for name, member in vars(base).items()}
        copied = {
            name: self.copy(member)
            for name, member in members.items()
            if not name.startswith("__") or name in ("__call__", "__init__", "__post_init__")
        }
        twin = new_class(cls.__name__, (cls,), None, lambda body: body.update(copied, __slots__=()))
        self._classes[id(twin)] = cls
        return twin

    def _instance(self, instance: Any) -> Any:
        try:
            twin = copy.copy(instance)
            if twin is not instance and _is_users(type(instance)):
                object.__setattr__(twin, "__class__", self.copy(type(instance)))
        except Exception:  # It holds a file or a lock, say. The original refuses our numbers.
            return instance
        if twin is instance:
            return instance
        self._remember(instance, twin)
        vars(twin).update({name: self.copy(value) for name, value in vars(instance).items()})
        return twin

    def _name_of(self, function: Any) -> str | None:
        if len(sys.modules) != self._modules_seen:
            self._modules_seen = len(sys.modules)
            for name in self.numbers.names:
                place, _, short = name.rpartition(".")
                if (found := getattr(sys.modules.get(place), short, None)) is not None:
                    self._names.setdefault(id(found), name)
        return self._names.get(id(function))

    def _import(self, *arguments: Any, **options: Any) -> Any:
        return self.copy(builtins.__import__(*arguments, **options))

    def seen(self, value: Any) -> Any:
        """A value of the type that the original would hold in its place."""
        value = self.numbers.as_written(value)
        return self.numbers.lookalike(value) if self.numbers.owns(value) else value

    def restored(self, value: Any) -> Any:
        """`value` as the user wrote it, for code that is not copied."""
        if type(value) in (list, tuple):
            return type(value)(map(self.restored, value))
        if isinstance(value, _StandIn):
            return value.original
        return self._classes.get(id(value), self.numbers.as_written(value))


class _Scope(dict[str, Any]):
    """A module's globals, each copied when it is first read."""

    def __init__(self, mirror: Mirror, original: dict[str, Any]) -> None:
        special = {key: original.get(key) for key in ("__name__", "__package__", "__spec__")}
        super().__init__(special, __builtins__=mirror.builtins)
        self.mirror, self.original = mirror, original

    def __missing__(self, name: str) -> Any:
        self[name] = self.mirror.copy(self.original[name])
        return self[name]


class _Module:
    def __init__(self, mirror: Mirror, module: ModuleType) -> None:
        self.__mirror, self.__module = mirror, module

    def __getattr__(self, name: str) -> Any:
        return self.__mirror.copy(getattr(self.__module, name))


class _StandIn:
    """A library function. With no `name` it is the original, which refuses our numbers."""

    def __init__(self, mirror: Mirror, original: Any, name: str | None) -> None:
        self.mirror, self.original, self.name = mirror, original, name

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        mirror = self.mirror
        if self.name is None:
            restored = {key: mirror.restored(value) for key, value in options.items()}
            return self.original(*mirror.restored(arguments), **restored)
        if _only_whole_numbers([*arguments, *options.values()]):
            result = self.original(*arguments, **options)
            if not _holds_floats(result):
                return result  # Counts and indices are exact already.
        # NumPy would have handed its own functions to our arrays anyway.
        if not (self.name.startswith("numpy.") and _dispatches(self.original)):
            mirror.stand_ins_used.add(self.name.removeprefix("builtins."))
        return mirror.numbers.call(self.name, *arguments, **options)

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if self.name is None or all(isinstance(x, slice) or _only_whole_numbers(x) for x in parts):
            return self.original[index]
        return self.mirror.numbers.call(self.name, parts)

    def __or__(self, other: Any) -> Any:
        """For annotations such as `float | None`."""
        return self.original | self.mirror.restored(other)

    __ror__ = __or__

    @property
    def dtype(self) -> Any:
        """Lets `float` and `np.float64` go on naming a type."""
        return np.dtype(self.original)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self.original, name)
        if f"{self.name}.{name}" in self.mirror.numbers.names:
            return _StandIn(self.mirror, attribute, f"{self.name}.{name}")
        return attribute


class _Inspector(_StandIn):
    """Asks what a value is, and gets the answer that the original would."""

    def __call__(self, value: Any, /, *rest: Any) -> Any:
        mirror = self.mirror
        return mirror.copy(self.original(mirror.seen(value), *mirror.restored(rest)))


def is_copied(frame: FrameType) -> bool:
    return isinstance(frame.f_globals, _Scope)


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _is_library(module: str | None) -> bool:
    return _package(module) in _LIBRARIES or str(module).startswith("headproof.theory.terms")


def _is_users(cls: type) -> bool:
    """Whether its methods are copied."""
    if _is_library(cls.__module__) or _package(cls.__module__) in ("headproof", "scipy"):
        return False
    return not issubclass(cls, BaseException) and type(cls).__module__ != "enum"


def _dispatches(function: Any) -> bool:
    return isinstance(function, np.ufunc) or hasattr(function, "_implementation")


def _holds_floats(value: Any) -> bool:
    if "torch" in sys.modules and sys.modules["torch"].is_tensor(value):
        return bool(value.is_floating_point())
    if isinstance(value, np.ndarray | np.generic):
        return bool(value.dtype.kind == "f")
    return isinstance(value, float)


def _only_whole_numbers(values: Any) -> bool:
    if type(values) in (list, tuple):
        return all(map(_only_whole_numbers, values))
    plain = (int, str, type, range, type(None), np.ndarray, np.generic, np.dtype)
    from_torch = _package(type(values).__module__) == "torch"
    return (isinstance(values, plain) or from_torch) and not _holds_floats(values)
