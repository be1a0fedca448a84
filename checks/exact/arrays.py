"""Arrays of exact numbers."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from headproof.checks.exact import reals
from headproof.checks.exact.constants import constant
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import CannotEvaluate, Real
from headproof.checks.libraries.arrays import (
    StandIn,
    call,
    cast,
    is_tensor,
    require_no_truncation,
    without_tensors,
)
from headproof.checks.libraries.whole_numbers import Whole

Entries = NDArray[Any]

# Fills an array whose original may have been changed in place.
UNREADABLE = object()


class Array(StandIn):
    """An array of `Real`. `is_fixed` says that it was made without the function's arguments."""

    __slots__ = ("entries", "is_fixed")

    def __init__(
        self, entries: Entries | Real, literal: float | None = None, is_fixed: bool = False
    ) -> None:
        self.entries: Entries = np.asarray(entries, dtype=object)
        self.literal, self.is_fixed, self.is_float = literal, is_fixed, None
        self.is_ambiguous = False

    def _alias(self, tensor: bool) -> "Array":
        return (Tensor if tensor else Array)(self.entries, None, self.is_fixed)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(Whole, self.entries.shape))

    @property
    def ndim(self) -> int:
        return self.entries.ndim

    @property
    def size(self) -> Any:
        return super().size if self.is_tensor else Whole(self.entries.size)

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator["Array"]:
        return map(self._part, self.entries)

    def _at(self, index: Any) -> "Array":
        return self._part(
            self.entries[_plain(index) if is_tensor(index) else without_tensors(index)]
        )

    def _part(self, entries: Entries | Real) -> "Array":
        return type(self)(entries, None, self.is_fixed).typed(self.is_float)

    def __setitem__(self, index: Any, value: Any) -> None:
        require_no_truncation(self, value)
        call("setitem", self, index, value)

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


class Tensor(Array):
    """An `Array` whose methods are torch's."""

    __slots__ = ()
    is_tensor = True

    def __iter__(self) -> Iterator["Array"]:
        return map(self._at, range(len(self)))

    def _at(self, index: Any) -> "Array":
        """Even one entry of a tensor is a view of it."""
        indices = tuple(map(_plain, index if isinstance(index, tuple) else (index,)))
        has_ellipsis = any(each is ... for each in indices)
        return self._part(self.entries[indices if has_ellipsis else (*indices, ...)])


def _plain(index: Any) -> Any:
    """A whole number with no axes picks a view, as an `int` does."""
    index = without_tensors(index)
    is_one = isinstance(index, np.ndarray) and not index.ndim and index.dtype.kind == "i"
    return index.item() if is_one else index


def entries_of(value: Any) -> Entries:
    """`value` as an array of `Real`. Floats are read as constants of the user's code."""
    if isinstance(value, Array):
        if value.entries.size and value.entries.item(0) is UNREADABLE:
            raise CannotEvaluate("it reads an array that it may have changed through another view")
        return value.entries
    if isinstance(value, list | tuple | range):
        return np.stack([entries_of(item) for item in value]) if value else np.empty(0, object)
    value = without_tensors(value)
    if isinstance(value, np.ndarray):
        return np.array([_real(item) for item in value.flat], dtype=object).reshape(value.shape)
    return np.asarray(_real(value), dtype=object)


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
        return _real(entries_of(value).item())
    if isinstance(value, fmpq | Ball):
        return value
    if isinstance(value, int | np.integer | np.bool_):
        return fmpq(int(value))
    if isinstance(value, float | np.floating | Fraction):
        return constant(value)
    raise CannotEvaluate(f"it computes with a {type(value).__name__}")
