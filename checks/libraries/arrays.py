"""Arrays that pass for NumPy's or torch's, and hold another kind of number.

Every operation on one goes through `call`, which looks its name up for the `Numbers` in use.
NumPy's own object arrays would not do: they turn their entries into floats in silence.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from headproof.checks.libraries.integer_arrays import CONVERTING, gives_floats, may_be_integer
from headproof.checks.libraries.shared_memory import is_ambiguous, may_share
from headproof.theory.terms import Quantity
from headproof.theory.terms.constants import Enclosure, is_long

Operation = Callable[..., Any]

_OPTIONS_WITHOUT_EFFECT = ("device", "requires_grad", "subok", "check_finite", "non_blocking")
_OPERANDS_IN_TORCH = ("input", "tensors", "other", "exponent", "target")
_GIVE_NO_TENSORS = (
    *("math.", "scipy.", "sklearn.", "numpy.array", "numpy.asarray", "torch.numel"),
    *("torch.Tensor.numpy", "torch.Tensor.item", "torch.Tensor.nelement", "torch.Tensor.tolist"),
)


class Numbers(ABC):
    """A kind of number that a copy of a user's code computes with."""

    operations: ClassVar[Mapping[str, Operation]]  # By dotted name, such as "numpy.log".
    default: ClassVar["Numbers"]

    @abstractmethod
    def lift(self, value: Any) -> "StandIn":
        """A number, or an array, tensor or list of them, as one of our arrays."""

    @abstractmethod
    def constant(self, value: Any, meant: Fraction | Enclosure | None = None) -> Any:
        """A float, or an array or tensor of floats, from the user's code."""

    @abstractmethod
    def lookalikes(self, value: "StandIn") -> Sequence[Any]:
        """A value of each type that the original code may hold in the place of `value`."""

    @abstractmethod
    def fits(self, value: "StandIn", integers: "StandIn") -> bool:
        """Whether this array of integers or truth values would certainly hold `value` unchanged."""

    @abstractmethod
    def kept_apart(self, value: "StandIn", sources: Sequence["StandIn"]) -> "StandIn":
        """A copy of `value`. A change to it or to a source makes the others unreadable."""

    @abstractmethod
    def forget(self, value: "StandIn") -> None:
        """Make `value` unreadable, with all that may share its memory."""

    @abstractmethod
    def refusal(self, reason: str) -> BaseException:
        """What ends a run that these numbers cannot follow."""

    @abstractmethod
    def perform(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
        """The result of the library function of this name."""

    def in_floats(self, function: Operation, arguments: Sequence[Any], options: Any) -> Any:
        """The result of a function that only floats can run, or NotImplemented."""
        return NotImplemented

    def allows(self, value: Any) -> bool:
        """Whether the copy may use this object, which cannot be copied, as it is."""
        return True

    def note_float32(self) -> None:  # noqa: B027 - only a trace needs to know
        """The original computes in single precision, at least in part."""

    def note_arithmetic(self, *step: Hashable) -> None:  # noqa: B027 - likewise
        """The code has worked out a whole number, by this operation on these operands."""

    def ask(self, question: Operation, value: Any) -> Any:
        """The answer that the original code would get to a question about a value's type."""
        if not isinstance(value, StandIn):
            return question(value)
        if value.literal is not None:
            return question(value.literal)
        first, *others = map(question, self.lookalikes(value))
        if any(other != first for other in others):
            raise self.refusal("it asks for the type of a number")
        return first

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _IN_USE.set(self)
        try:
            yield
        finally:
            _IN_USE.reset(token)


_IN_USE: ContextVar[Numbers] = ContextVar("numbers")


def numbers_in_use() -> Numbers:
    return _IN_USE.get(Numbers.default)


def lifted(value: Any) -> Quantity:
    """`value` as an array of the numbers in use, typed as NumPy's functions would take it."""
    return numbers_in_use().lift(value)


def call(name: str, /, *arguments: Any, **options: Any) -> Any:
    numbers = numbers_in_use()
    if name in ("builtins.max", "builtins.min"):
        return _chosen(name, arguments, options)
    if name.startswith("builtins."):
        return numbers.perform(name, arguments, options)
    gives_tensors = name.startswith("torch.") or any(map(is_tensor, arguments))
    if gives_tensors:
        arguments = without_tensors(arguments)
        options = {key: without_tensors(value) for key, value in options.items()}
    if name.startswith("torch."):
        arguments += tuple(options.pop(key) for key in _OPERANDS_IN_TORCH if key in options)
    dtype = options.pop("dtype", None)
    for option in _OPTIONS_WITHOUT_EFFECT:
        options.pop(option, None)
    if options.get("order", "F") != "F":
        del options["order"]
    result = numbers.perform(name, arguments, options)
    function, operands = name.rpartition(".")[2], [*arguments, *options.values()]

    def finished(part: Any) -> Any:
        if isinstance(part, StandIn):
            is_float = gives_floats(function, operands, part.is_float)
            if may_share(name, operands, options, part.ndim):
                part = numbers.kept_apart(part, _changeable(operands))
            part.typed(is_float).is_ambiguous = is_ambiguous(name, gives_tensors)
        return part

    result = on_each_part(finished, result)
    gives_tensors &= not name.startswith(_GIVE_NO_TENSORS)
    if dtype is not None:
        result = cast(as_tensors(result) if gives_tensors else result, dtype)
    elif function in CONVERTING:
        require_no_truncation(operands[0], result)
    return as_tensors(result) if gives_tensors else result


def _chosen(name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """Python's `max` and `min` return one of their items, where ours may work out its value."""
    if len(arguments) == 1 and not isinstance(arguments[0], StandIn):
        arguments = [list(arguments[0])]
    numbers, items = numbers_in_use(), arguments[0] if len(arguments) == 1 else arguments
    result = numbers.perform(name, arguments, options)
    if isinstance(items, StandIn):
        items = [items] if items.is_tensor or items.ndim > 1 else []
    if isinstance(result, StandIn) and (sources := _changeable(items)):
        result = numbers.kept_apart(result, sources)
        result.is_ambiguous = True
    return result


def _changeable(values: Sequence[Any]) -> list["StandIn"]:
    arrays = (value for value in values if isinstance(value, StandIn))
    return [each for each in arrays if each.ndim or each.is_tensor or each.is_ambiguous]


def on_each_part(function: Operation, result: Any) -> Any:
    """Of a call's result, which may be a list or a tuple, with or without names."""
    if isinstance(result, list | tuple):
        return getattr(type(result), "_make", type(result))(list(map(function, result)))
    return function(result)


def require_no_truncation(target: Any, value: Any) -> None:
    """The original code gives `value` the type of `target`."""
    numbers = numbers_in_use()
    if may_be_integer(target) and not numbers.fits(numbers.lift(value), numbers.lift(target)):
        raise numbers.refusal("it may put a fraction in an array of integers, which truncates it")


def cast(array: Any, dtype: Any) -> Any:
    """To a float type this changes nothing: a formula is read in exact arithmetic."""
    name = str(dtype) if type(dtype).__module__ == "torch" else np.dtype(dtype).name
    return lifted(array) != 0 if "bool" in name else call("astype", lifted(array), name)


def _operator(name: str, *, reflected: bool = False) -> Operation:
    def method(self: "StandIn", *others: Any) -> Any:
        if others and (others[0] is None or isinstance(others[0], str)):
            return NotImplemented
        return call(f"numpy.{name}", *((*others, self) if reflected else (self, *others)))

    return method


def _equality(name: str, if_same: bool) -> Operation:
    """A long constant equals itself, as in `base == np.e`, whatever number it stands for."""
    compare = _operator(name)

    def method(self: "StandIn", other: Any) -> Any:
        number = self.literal
        is_same = isinstance(other, StandIn) and number == other.literal
        if number and is_same and (math.isinf(number) or is_long(number)):
            return if_same
        return compare(self, other)

    return method


def _arithmetic(name: str) -> tuple[Operation, Operation, Operation]:
    def in_place(self: "StandIn", other: Any) -> Any:
        result = call(f"numpy.{name}", self, other)
        if self.ndim or (self.is_tensor and not self.is_ambiguous):
            self[...] = result
            return self
        if self.is_ambiguous:
            numbers_in_use().forget(self)
            result.is_ambiguous = True
        return result  # A number is replaced, not changed.

    return _operator(name), _operator(name, reflected=True), in_place


class StandIn(ABC):
    """An array, or with no axes, one number. `literal` is the float that it was read from.

    `is_float` says that the original is certainly no integer. It is None until `call` works it out.
    `is_ambiguous` says that with no axes, the original may be a number or may be changeable.
    """

    __slots__ = ("is_ambiguous", "is_float", "literal")
    __array_priority__ = 1000.0
    is_tensor: ClassVar[bool] = False
    is_ambiguous: bool
    is_float: bool | None
    literal: float | None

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
    __eq__, __ne__ = _equality("equal", True), _equality("not_equal", False)

    @abstractmethod
    def _alias(self, tensor: bool) -> Self: ...

    def passing_for(self, tensor: bool) -> Self:
        """The same entries, not a copy of them, with the methods of a tensor or of an array."""
        twin = self._alias(tensor).typed(self.is_float)
        twin.is_ambiguous = self.is_ambiguous or (self.is_tensor and not tensor)
        return twin

    @property
    @abstractmethod
    def shape(self) -> tuple[Any, ...]: ...

    @abstractmethod
    def _at(self, index: Any) -> "StandIn": ...

    def __getitem__(self, index: Any) -> Any:
        part = self._at(index)
        indices = index if isinstance(index, tuple) else (index,)
        # NumPy gives a view with no axes for `a[0, ...]`, and a number for `a[0]`.
        is_view = not self.ndim or (not part.ndim and any(each is ... for each in indices))
        if is_view and (self.is_ambiguous or not self.is_tensor):
            part = numbers_in_use().kept_apart(part, _changeable([self]))
            part.is_ambiguous = True
        return part

    @abstractmethod
    def __setitem__(self, index: Any, value: Any) -> None: ...

    def argument(self, tensor: bool) -> "StandIn":
        """A copy to hand to the user's code."""
        copy: StandIn = call("numpy.copy", self)
        return copy._alias(tensor).typed(True)

    def typed(self, is_float: bool | None) -> Self:
        self.is_float = is_float
        return self

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        if self.is_tensor:
            return lambda dim=None: self.shape if dim is None else self.shape[dim]
        return call("numpy.size", self)

    @property
    def dtype(self) -> Any:
        if not self.is_float:
            raise numbers_in_use().refusal("it asks for the type of an array of whole numbers")
        return sys.modules["torch"].float64 if self.is_tensor else np.dtype(np.float64)

    @property
    def T(self) -> Any:
        return call("numpy.transpose", self)

    def __hash__(self) -> int:
        if self.literal is None:
            raise numbers_in_use().refusal("it looks a computed number up in a set or a dict")
        return hash(self.literal)

    def __float__(self) -> float:
        if self.literal is None:
            raise numbers_in_use().refusal("it passes a number to code that takes only floats")
        return self.literal

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if self.literal is None:
            raise numbers_in_use().refusal("it passes a row to code that takes only floats")
        return np.array(self.literal, dtype)

    def __deepcopy__(self, _memo: Any = None) -> Any:
        return call("numpy.copy", self)

    def __copy__(self) -> Any:
        return self.passing_for(True) if self.is_tensor else self.__deepcopy__()

    def __getattr__(self, name: str) -> Any:
        """Methods are the functions of the same name, unless "ndarray.NAME" says otherwise."""
        real = sys.modules["torch"].Tensor if self.is_tensor else np.ndarray
        if name.startswith("_") or not hasattr(real, name):
            raise AttributeError(name)
        library = "torch" if self.is_tensor else "numpy"
        method = f"{library}.{real.__name__}.{name}"
        if not callable(getattr(real, name)):
            return call(method, self)
        is_own = method in numbers_in_use().operations
        return partial(call, method if is_own else f"{library}.{name}", self)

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
        if name.startswith("__") and hasattr(StandIn, name) and name != "__setitem__":
            return getattr(lifted(arguments[0]).passing_for(True), name)(*arguments[1:])
        known = numbers_in_use().operations
        places = (f"torch.nn.functional.{name}", f"torch.{name}", f"torch.Tensor.{name}")
        name = next((each for each in places if each in known), f"torch.{name}")
        return call(name, *arguments, **(options or {}))


def float_type(value: Any) -> bool | None:
    """The `is_float` of a value that is lifted. An array of objects is our own work."""
    if isinstance(value, StandIn):
        return value.is_float
    is_ours = isinstance(value, np.ndarray) and value.dtype == object
    return None if is_ours else not may_be_integer(without_tensors(value))


def is_tensor(value: Any) -> bool:
    if isinstance(value, StandIn):
        return value.is_tensor
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def without_tensors(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(without_tensors, value))
    if not is_tensor(value):
        return value
    return value.passing_for(False) if isinstance(value, StandIn) else value.detach().numpy()


def as_tensors(value: Any) -> Any:
    if isinstance(value, StandIn):
        return value.passing_for(True)
    if isinstance(value, np.ndarray | np.generic):
        return sys.modules["torch"].from_numpy(np.array(value))
    return on_each_part(as_tensors, value) if isinstance(value, tuple) else value
