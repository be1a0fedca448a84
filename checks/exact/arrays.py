"""Arrays of exact numbers that pass for NumPy arrays or torch tensors.

Every operation goes through `call`, which looks its name up in `OPERATIONS`. NumPy's own object
arrays would not do: they turn their entries into floats in silence.
"""

import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cmp_to_key, partial
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from headproof.checks.exact import reals
from headproof.checks.exact.constants import constant, rational
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import CannotEvaluate, Real
from headproof.theory.terms import Quantity

Entries = NDArray[Any]
Operation = Callable[..., Any]

# By dotted name, such as "numpy.log". The modules in `libraries` fill it.
OPERATIONS: dict[str, Operation] = {}
_OPTIONS_WITHOUT_EFFECT = ("device", "requires_grad", "order", "subok", "check_finite")
_GIVE_NO_TENSORS = (
    *("math.", "scipy.", "sklearn.", "builtins.float", "numpy.array", "numpy.asarray"),
    *("torch.Tensor.numpy", "torch.Tensor.item"),
)


def call(name: str, /, *arguments: Any, **options: Any) -> Any:
    if name not in OPERATIONS:
        raise CannotEvaluate(f"it calls {name}, which has no exact version")
    gives_tensors = name.startswith("torch.") or any(map(is_tensor, arguments))
    if gives_tensors:
        arguments = _without_tensors(arguments)
        options = {key: _without_tensors(value) for key, value in options.items()}
    dtype = options.pop("dtype", None)
    for option in _OPTIONS_WITHOUT_EFFECT:
        options.pop(option, None)
    try:
        result = OPERATIONS[name](*arguments, **options)
        result = result if dtype is None else cast(result, dtype)
    except Exception as error:
        raise CannotEvaluate(f"it calls {name} in a way that has no exact version") from error
    return (
        _as_tensors(result) if gives_tensors and not name.startswith(_GIVE_NO_TENSORS) else result
    )


def _operator(name: str, *, reflected: bool = False) -> Operation:
    def method(self: "Array", *others: Any) -> Any:
        if others and (others[0] is None or isinstance(others[0], str)):
            return NotImplemented
        return call(f"numpy.{name}", *((*others, self) if reflected else (self, *others)))

    return method


def _arithmetic(name: str) -> tuple[Operation, Operation, Operation]:
    def in_place(self: "Array", other: Any) -> Any:
        result = call(f"numpy.{name}", self, other)
        if not self.ndim:  # A scalar is replaced, not changed.
            return result
        self[...] = result
        return self

    return _operator(name), _operator(name, reflected=True), in_place


class Array:
    """An array of `Real`, or with no axes, one number. `literal` is the float it was read from."""

    __slots__ = ("entries", "literal")
    __array_priority__ = 1000.0
    _library = "numpy"

    def __init__(self, entries: Entries | Real, literal: float | None = None) -> None:
        self.entries: Entries = np.asarray(entries, dtype=object)
        self.literal = literal

    __add__, __radd__, __iadd__ = _arithmetic("add")
    __sub__, __rsub__, __isub__ = _arithmetic("subtract")
    __mul__, __rmul__, __imul__ = _arithmetic("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic("floor_divide")
    __mod__, __rmod__, __imod__ = _arithmetic("remainder")
    __pow__, __rpow__, __ipow__ = _arithmetic("power")
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", reflected=True)
    __neg__, __pos__, __abs__ = _operator("negative"), _operator("positive"), _operator("absolute")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")

    def __hash__(self) -> int:
        if self.literal is None:
            raise CannotEvaluate("it uses a weight as a key")
        return hash(self.literal)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape

    @property
    def ndim(self) -> int:
        return self.entries.ndim

    @property
    def size(self) -> Any:
        return self.entries.size

    @property
    def dtype(self) -> Any:
        return sys.modules["torch"].float64 if isinstance(self, Tensor) else np.dtype(np.float64)

    @property
    def T(self) -> "Array":
        return type(self)(self.entries.T)

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator["Array"]:
        return map(type(self), self.entries)

    def __getitem__(self, index: Any) -> "Array":
        return type(self)(self.entries[_without_tensors(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        new = entries_of(value)
        self.entries[_without_tensors(index)] = new if new.ndim else new.item()

    def __bool__(self) -> bool:
        return bool(call("numpy.not_equal", self, 0))

    def __int__(self) -> int:
        return int(cast(Array(self.entries), int).item())

    __trunc__ = __int__

    def __round__(self, digits: int | None = None) -> Any:
        rounded = call("numpy.round", self, digits or 0)
        return int(rounded) if digits is None else rounded

    def __format__(self, _specification: str) -> str:
        return "<exact>"

    def __float__(self) -> float:
        if self.literal is None:
            raise CannotEvaluate("it passes a number to code that takes only floats")
        return self.literal

    def __array__(self, *_arguments: Any, **_options: Any) -> NoReturn:
        raise CannotEvaluate("it passes a row to code that takes only floats")

    def __deepcopy__(self, _memo: Any = None) -> "Array":
        return type(self)(self.entries.copy())

    __copy__ = __deepcopy__

    def __getattr__(self, name: str) -> Any:
        """Methods are the functions of the same name, unless "ndarray.NAME" says otherwise."""
        real = sys.modules["torch"].Tensor if isinstance(self, Tensor) else np.ndarray
        if name.startswith("_") or not hasattr(real, name):
            raise AttributeError(name)
        method = f"{self._library}.{real.__name__}.{name}"
        if not callable(getattr(real, name)):
            return call(method, self)
        return partial(call, method if method in OPERATIONS else f"{self._library}.{name}", self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = f"numpy.{ufunc.__name__}"
        name = name if hasattr(np, ufunc.__name__) else f"scipy.special.{ufunc.__name__}"
        return call(name if method == "__call__" else f"{name}.{method}", *inputs, **options)

    def __array_function__(self, function: Any, _types: Any, arguments: Any, options: Any) -> Any:
        return call(f"{function.__module__}.{function.__name__}", *arguments, **options)

    @classmethod
    def __torch_function__(
        cls, function: Any, _types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        name = function.__name__
        if name.startswith("__") and hasattr(Tensor, name) and name != "__setitem__":
            return getattr(Tensor(entries_of(arguments[0])), name)(*arguments[1:])
        functional = f"torch.nn.functional.{name}"
        name = functional if functional in OPERATIONS else f"torch.{name}"
        name = "torch.Tensor.to" if name == "torch.to" else name
        return call(name, *arguments, **(options or {}))


class Tensor(Array):
    """An `Array` whose methods are torch's."""

    __slots__ = ()
    _library = "torch"

    @property
    def size(self) -> Any:
        return lambda dim=None: self.shape if dim is None else self.shape[dim]


def is_tensor(value: Any) -> bool:
    if isinstance(value, Array):
        return isinstance(value, Tensor)
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def entries_of(value: Any) -> Entries:
    """`value` as an array of `Real`. Floats are read as constants of the user's code."""
    if isinstance(value, Array):
        return value.entries
    if isinstance(value, list | tuple | range):
        return np.stack([entries_of(item) for item in value]) if value else np.empty(0, object)
    value = _without_tensors(value)
    if isinstance(value, np.ndarray):
        return np.array([_real(item) for item in value.flat], dtype=object).reshape(value.shape)
    return np.asarray(_real(value), dtype=object)


def exact(value: Any) -> Quantity:
    """An `Array`, typed as NumPy's functions would take it."""
    return Array(entries_of(value))


def cast(array: Any, dtype: Any) -> Any:
    """To a float type this changes nothing: the formula is read in exact arithmetic."""
    name = str(dtype) if type(dtype).__module__ == "torch" else np.dtype(dtype).name
    if "float" in name or "object" in name:
        return exact(array)
    if "bool" in name:
        return exact(array) != 0
    if "int" not in name:
        raise CannotEvaluate(f"it converts a row to {name}")
    whole = entries_of(call("numpy.trunc", exact(array)))
    return np.array([int(x.p) for x in whole.flat], dtype=np.int64).reshape(whole.shape)


def ranks(array: Any) -> NDArray[np.float64]:
    """Floats in the same order and with the same ties, for libraries to sort in their own way."""
    entries = entries_of(array)
    if any(map(reals.is_nan, entries.flat)):
        raise CannotEvaluate("it sorts NaN")
    flat = entries.ravel().tolist()

    def compare(first: int, second: int) -> int:
        return int(reals.order(flat[first], flat[second]))

    increasing = sorted(range(len(flat)), key=cmp_to_key(compare))
    result = np.zeros(len(flat))
    for before, index in pairwise(increasing):
        result[index] = result[before] + compare(index, before)
    return result.reshape(entries.shape)


def _real(value: Any) -> Real:
    if isinstance(value, Array):
        return _real(value.entries.item())
    if isinstance(value, fmpq | Ball):
        return value
    if isinstance(value, int | np.integer | np.bool_):
        return fmpq(int(value))
    if isinstance(value, float | np.floating):
        return constant(value)
    if isinstance(value, Fraction):
        return rational(value)
    raise CannotEvaluate(f"it computes with a {type(value).__name__}")


def _without_tensors(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_without_tensors, value))
    if isinstance(value, Tensor):
        return Array(value.entries)
    return value.detach().numpy() if is_tensor(value) else value


def _as_tensors(value: Any) -> Any:
    if isinstance(value, Array):
        return Tensor(value.entries)
    if isinstance(value, np.ndarray | np.generic):
        return sys.modules["torch"].from_numpy(np.array(value))
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(_as_tensors, value))
    return value
