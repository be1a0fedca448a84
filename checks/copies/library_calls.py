"""What the copy of a user's function holds in the place of a library's function."""

import sys
from functools import lru_cache
from typing import Any, NoReturn, Protocol

import numpy as np

from headproof.checks.libraries.arrays import Numbers, Operation, call, is_tensor, numbers_in_use
from headproof.checks.libraries.whole_numbers import plain

# These only build constants, and check their arguments in ways that need floats.
_FLOAT_ONLY = ("scipy.linalg", "scipy.fft", "scipy.ndimage", "scipy.signal", "scipy.special")


class Copier(Protocol):
    numbers: Numbers
    stand_ins_used: set[str]

    def copy(self, value: Any) -> Any: ...

    def restored(self, value: Any) -> Any: ...


class LibraryFunction:
    """With no `name` among the operations it is the original, which refuses our numbers."""

    def __init__(self, mirror: Copier, original: Any, name: str | None) -> None:
        self.mirror, self.original, self.name = mirror, original, name

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        mirror = self.mirror
        if self.name is None:
            result = numbers_in_use().in_floats(self.original, arguments, options)
            if result is not NotImplemented:
                return result
            restored = {key: mirror.restored(value) for key, value in options.items()}
            return self.original(*mirror.restored(arguments), **restored)
        if _only_whole_numbers([*arguments, *options.values()]):
            result = self.original(*arguments, **options)
            if not holds_floats(result):
                return result  # Counts and indices are exact already.
        # NumPy would have handed its own functions to our arrays anyway.
        if not (self.name.startswith("numpy.") and _dispatches(self.original)):
            mirror.stand_ins_used.add(self.name.removeprefix("builtins."))
        return call(self.name, *arguments, **options)

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if self.name != "numpy.r_" or all(
            isinstance(x, slice) or _only_whole_numbers(x) for x in parts
        ):
            return self.original[index]
        return call(self.name, parts)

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
        if f"{self.name}.{name}" in self.mirror.numbers.operations:
            return LibraryFunction(self.mirror, attribute, f"{self.name}.{name}")
        return attribute if name.startswith("__") else self.mirror.copy(attribute)


class CopiedLibraryFunction(LibraryFunction):
    """One of SciPy's that is written in Python. Its source is run, as the user's is."""

    def __init__(self, mirror: Copier, original: Any, twin: Operation) -> None:
        super().__init__(mirror, original, None)
        self.twin = twin

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        parts = f"{self.original.__module__}.{self.original.__name__}".split(".")
        self.mirror.stand_ins_used.add(".".join(part for part in parts if part[0] != "_"))
        result = NotImplemented
        if self.original.__module__.startswith(_FLOAT_ONLY):
            result = numbers_in_use().in_floats(self.original, arguments, options)
        return self.twin(*arguments, **options) if result is NotImplemented else result


class Inspector(LibraryFunction):
    """Asks what a value is, and gets the answer that the original would."""

    def __call__(self, value: Any, /, *rest: Any) -> Any:
        others = self.mirror.restored(rest)
        answer = numbers_in_use().ask(lambda seen: self.original(seen, *others), plain(value))
        return self.mirror.copy(answer)


class Forbidden(LibraryFunction):
    """Anything that the copy may hold and pass on, but not use."""

    def __init__(self, mirror: Copier, original: Any) -> None:
        super().__init__(mirror, original, None)

    def __call__(self, *_arguments: Any, **_options: Any) -> NoReturn:
        named = self.original if hasattr(self.original, "__name__") else type(self.original)
        place = package(getattr(named, "__module__", None))
        name = named.__name__ if place in ("", "builtins") else f"{place}'s {named.__name__}"
        raise numbers_in_use().refusal(f"it uses {name}, which has no formula")

    __getattr__ = __getitem__ = __bool__ = __eq__ = __hash__ = __repr__ = __call__


def inspectors() -> list[Any]:
    return [isinstance, hasattr, type, getattr(sys.modules.get("torch"), "is_tensor", type)]


def name_of(function: Any, numbers: Numbers) -> str | None:
    """The name under which `numbers` has an operation for a library's function."""
    return _names(type(numbers), len(sys.modules)).get(id(function))


@lru_cache(maxsize=4)
def _names(numbers: type[Numbers], _modules_loaded: int) -> dict[int, str]:
    names: dict[int, str] = {}
    for name in numbers.operations:
        place, _, short = name.rpartition(".")
        if (found := getattr(sys.modules.get(place), short, None)) is not None:
            names.setdefault(id(found), name)
    return names


def package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def holds_floats(value: Any) -> bool:
    if is_tensor(value):
        return bool(value.is_floating_point())
    if isinstance(value, np.ndarray | np.generic):
        return bool(value.dtype.kind == "f")
    return isinstance(value, float)


def _dispatches(function: Any) -> bool:
    return isinstance(function, np.ufunc) or hasattr(function, "_implementation")


def _only_whole_numbers(values: Any) -> bool:
    if type(values) in (list, tuple):
        return all(map(_only_whole_numbers, values))
    plain = (int, str, type, range, type(None), np.ndarray, np.generic, np.dtype)
    from_torch = package(type(values).__module__) == "torch"
    return (isinstance(values, plain) or from_torch) and not holds_floats(values)
