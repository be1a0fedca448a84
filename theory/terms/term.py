"""The traced array: a node in a formula, with axes whose lengths are unknown."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from fractions import Fraction
from numbers import Rational
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from headproof.theory.terms.constants import Enclosure, read_constant

# What a formula takes and returns: a float, an ndarray, a Term or any other NumPy-like array.
Quantity: TypeAlias = Any

# An axis is a series of segments: ONE is a single entry, and any other name is a run of that
# many entries, at least one. A row's axis is (ONE, "m"): the sink, then m content tokens.
Axis: TypeAlias = tuple[str, ...]
ONE = "1"


class UntraceableError(TypeError):
    """The code did something that a formula for all lengths cannot record, such as a branch."""


class Op(StrEnum):
    VARIABLE = auto()  # detail: its name
    CONSTANT = auto()  # detail: a Fraction
    ROUNDED = auto()  # detail: an Enclosure with a positive value; equal ones are one number
    LENGTH = auto()  # of the argument's axis `detail`
    IDENTITY = auto()  # the identity matrix as long as the argument, a vector
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    WEIGHTED = auto()  # a product that is 0 wherever its first factor is
    DIVIDE = auto()
    MAXIMUM = auto()
    POWER = auto()  # detail: a positive integer
    RAISE = auto()  # a real power of a base that is at least 0, and above 0 unless the exponent is
    STEP = auto()  # 1 where the argument is above 0, and 0 elsewhere
    ABS = auto()
    SQRT = auto()
    LOG = auto()
    EXP = auto()
    FUNCTION = auto()  # detail: NumPy's name for it, such as arccos or tanh, or erf
    APPLY = auto()  # detail: the name of an unknown function
    SUM = auto()  # this and the next eight take their axis, counted from the end, as detail
    MAX = auto()
    CUMSUM = auto()
    SORT = auto()
    REVERSE = auto()
    FIRST = auto()  # entry 0, without the axis
    REST = auto()  # every entry but the first
    EXPAND = auto()  # a new axis of one entry
    CONCATENATE = auto()
    TRANSPOSE = auto()
    MATMUL = auto()  # of two matrices
    SPECTRAL = auto()  # the spectral norm of a matrix, in a theorem's trace alone


@dataclass(frozen=True, eq=False, repr=False)
class Term(NDArrayOperatorsMixin):
    """An array that records what is done to it. Whatever it cannot record raises an error."""

    op: Op
    args: tuple[Term, ...]
    axes: tuple[Axis, ...]
    detail: Any = None

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def shape(self) -> tuple[Term, ...]:
        return tuple(Term(Op.LENGTH, (self,), (), axis) for axis in range(-self.ndim, 0))

    @property
    def size(self) -> Term:
        first, *others = self.shape or (as_term(1),)
        return math.prod(others, start=first)

    @property
    def T(self) -> Term:
        if self.ndim > 2:
            raise UntraceableError("only a matrix can be transposed")
        return Term(Op.TRANSPOSE, (self,), self.axes[::-1]) if self.ndim == 2 else self

    def sum(self, axis: int | None = None, *, keepdims: bool = False) -> Term:
        return self._reduced(Op.SUM, axis, keepdims)

    def max(self, axis: int | None = None, *, keepdims: bool = False) -> Term:
        return self._reduced(Op.MAX, axis, keepdims)

    def min(self, axis: int | None = None, *, keepdims: bool = False) -> Term:
        return _negative(_negative(self).max(axis, keepdims=keepdims))

    def mean(self, axis: int | None = None, *, keepdims: bool = False) -> Term:
        count = self.size if axis is None else self.shape[axis]
        return elementwise(Op.DIVIDE, self.sum(axis, keepdims=keepdims), count)

    def along(self, op: Op, axis: int) -> Term:
        """CUMSUM, SORT or REVERSE, which keep the axes."""
        return Term(op, (self,), self.axes, self._from_end(axis))

    def _reduced(self, op: Op, axis: int | None, keepdims: bool) -> Term:
        if axis is None:
            if keepdims:
                raise UntraceableError("keepdims needs an axis")
            return self._reduced(op, -1, False)._reduced(op, None, False) if self.ndim else self
        axis = self._from_end(axis)
        reduced = self._along(op, axis, None)
        return reduced._expanded(axis) if keepdims else reduced

    def _from_end(self, axis: int) -> int:
        if not isinstance(axis, int) or not -self.ndim <= axis < self.ndim:
            raise UntraceableError(f"an array of {self.ndim} axes has no axis {axis}")
        return axis - self.ndim if axis >= 0 else axis

    def _along(self, op: Op, axis: int, replacement: Axis | None) -> Term:
        axes = list(self.axes)
        if replacement is None:
            del axes[axis]
        else:
            axes[axis] = replacement
        return Term(op, (self,), tuple(axes), axis)

    def _expanded(self, axis: int) -> Term:
        place = self.ndim + axis + 1
        return Term(Op.EXPAND, (self,), (*self.axes[:place], (ONE,), *self.axes[place:]), axis)

    def _picked(self, axis: int, index: Any) -> Term:
        """Entry `index`, or the entries of the slice `index:`, along an axis."""
        is_tail = isinstance(index, slice) and index.stop is None and index.step is None
        skipped = (index.start or 0) if is_tail else index
        if type(skipped) is not int or skipped < 0:
            raise UntraceableError(f"the index {index!r} depends on the length")
        segments = self.axes[axis]
        if segments[:skipped] != (ONE,) * skipped or skipped >= len(segments):
            raise UntraceableError(f"the index {index!r} depends on the length")
        term = self
        for _ in range(skipped):
            term = term._along(Op.REST, axis, term.axes[axis][1:])
        return term if is_tail else term._along(Op.FIRST, axis, None)

    def __getitem__(self, key: Any) -> Term:
        indices = list(key) if isinstance(key, tuple) else [key]
        named = sum(index is not None and index is not ... for index in indices)
        if named > self.ndim:
            raise UntraceableError("too many indices")
        gap = next((at for at, index in enumerate(indices) if index is ...), len(indices))
        indices[gap : gap + 1] = [slice(None)] * (self.ndim - named)
        term, axis = self, -1
        for index in reversed(indices):
            term = term._expanded(axis) if index is None else term._picked(axis, index)
            axis -= not isinstance(index, int)
        return term

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Term:
        # An in-place update arrives with `out`, and would have to change every alias as well.
        # A number is replaced, not changed, so it has no such aliases.
        if options.keys() == {"out"} and options["out"][0] is self and not self.ndim:
            options = {}
        if method != "__call__" or options or ufunc.__name__ not in UFUNCS:
            raise UntraceableError(f"np.{ufunc.__name__} cannot be traced")
        return UFUNCS[ufunc.__name__](*map(as_term, inputs))

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Term:
        if function.__name__ not in FUNCTIONS:
            raise UntraceableError(f"np.{function.__name__} cannot be traced")
        return FUNCTIONS[function.__name__](*args, **options)

    def _needs_a_value(self, *args: Any, **options: Any) -> NoReturn:
        raise UntraceableError("the code needs a value or a length, and a traced row has neither")

    __bool__ = __float__ = __index__ = __len__ = __iter__ = __array__ = _needs_a_value
    __hash__ = object.__hash__


def variable(name: str, *axes: Axis) -> Term:
    return Term(Op.VARIABLE, (), axes, name)


def as_term(value: Any) -> Term:
    """A term, or a number as one. `read_constant` says what a float means."""
    if isinstance(value, Term):
        return value
    if isinstance(value, Rational):
        return Term(Op.CONSTANT, (), (), Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return as_term(read_constant(value))
    if isinstance(value, Enclosure):
        size = Term(Op.ROUNDED, (), (), value.unsigned())
        return _negative(size) if value.value < 0 else size
    raise UntraceableError(f"{value!r} is not a finite number")


def weighted(weight: Quantity, value: Quantity) -> Quantity:
    """`weight * value`, and 0 wherever the weight is: the convention of 0·ln 0 = 0."""
    if isinstance(weight, Term) or isinstance(value, Term):
        return elementwise(Op.WEIGHTED, as_term(weight), as_term(value))
    return np.where(weight == 0, 0, weight * value)


def identity(vector: Term) -> Term:
    """The identity matrix that acts on `vector`."""
    return Term(Op.IDENTITY, (vector,), vector.axes * 2)


def elementwise(op: Op, *args: Term, detail: Any = None) -> Term:
    axes = []
    for axis in range(-max(arg.ndim for arg in args), 0):
        longer = {arg.axes[axis] for arg in args if arg.ndim >= -axis} - {(ONE,)}
        if len(longer) > 1:
            raise UntraceableError(f"axes {sorted(longer)} do not match")
        axes.append(longer.pop() if longer else (ONE,))
    return Term(op, args, tuple(axes), detail)


def ordered(roots: Iterable[Term]) -> list[Term]:
    """Every node under `roots` once, each after its arguments."""
    seen: dict[int, Term] = {}

    def visit(term: Term) -> None:
        if id(term) not in seen:
            for arg in term.args:
                visit(arg)
            seen[id(term)] = term

    for root in roots:
        visit(root)
    return list(seen.values())


def _negative(term: Term) -> Term:
    return elementwise(Op.MULTIPLY, as_term(-1), term)


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op is not Op.CONSTANT or exponent.detail.denominator > 2:
        return elementwise(Op.RAISE, base, exponent)
    times, root = exponent.detail.as_integer_ratio()
    base = elementwise(Op.SQRT, base) if root == 2 else base
    if times == 0:
        raise UntraceableError("a power of 0 cannot be traced")
    raised = base if abs(times) == 1 else elementwise(Op.POWER, base, detail=abs(times))
    return raised if times > 0 else elementwise(Op.DIVIDE, as_term(1), raised)


def _matmul(left: Term, right: Term) -> Term:
    if not (1 <= left.ndim <= 2 and 1 <= right.ndim <= 2) or left.axes[-1] != right.axes[0]:
        raise UntraceableError(f"axes {left.axes} and {right.axes} cannot be multiplied")
    if left.ndim == right.ndim == 1:
        return elementwise(Op.MULTIPLY, left, right).sum()
    if left.ndim == 1:
        return _matmul(left[None, :], right)[0]
    if right.ndim == 1:
        return _matmul(left, right[:, None])[:, 0]
    return Term(Op.MATMUL, (left, right), (left.axes[0], right.axes[1]))


def concatenate(parts: Sequence[Any], axis: int = 0) -> Term:
    terms = tuple(map(as_term, parts))
    axis = terms[0]._from_end(axis)
    if len({term._along(Op.CONCATENATE, axis, ()).axes for term in terms}) > 1:
        raise UntraceableError("the parts differ on another axis")
    joined = tuple(segment for term in terms for segment in term.axes[axis])
    return Term(Op.CONCATENATE, terms, terms[0]._along(Op.CONCATENATE, axis, joined).axes, axis)


def _applying(op: Op) -> Callable[..., Term]:
    return lambda *args: elementwise(op, *args)


UFUNCS: dict[str, Callable[..., Term]] = {
    "add": _applying(Op.ADD),
    "subtract": _applying(Op.SUBTRACT),
    "multiply": _applying(Op.MULTIPLY),
    "divide": _applying(Op.DIVIDE),
    "maximum": _applying(Op.MAXIMUM),
    "minimum": lambda a, b: _negative(elementwise(Op.MAXIMUM, _negative(a), _negative(b))),
    "absolute": _applying(Op.ABS),
    "sqrt": _applying(Op.SQRT),
    "log": _applying(Op.LOG),
    "exp": _applying(Op.EXP),
    "negative": _negative,
    "power": _power,
    "square": lambda base: base**2,
    "matmul": _matmul,
}

FUNCTIONS: dict[str, Callable[..., Term]] = {
    "sum": Term.sum,
    "max": Term.max,
    "min": Term.min,
    "mean": Term.mean,
    "dot": lambda left, right: _matmul(as_term(left), as_term(right)),
    "outer": lambda left, right: left[:, None] * right[None, :],
    "concatenate": concatenate,
    "stack": lambda parts: concatenate([as_term(part)[None] for part in parts]),
    "ones_like": lambda like: like * 0 + 1,
}
