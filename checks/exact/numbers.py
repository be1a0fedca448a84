"""Exact numbers for a copy of a user's code, and the conditions for trusting its run."""

import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar, TypeVar

import numpy as np
from flint import arb, ctx, fmpq

from headproof.checks.copies.mirror import Mirror
from headproof.checks.exact import entrywise, linear_algebra, reals, rearranging
from headproof.checks.exact.arrays import Array, Entries, Tensor, entries_of
from headproof.checks.exact.constants import constant
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.kin import Kin
from headproof.checks.exact.reals import CannotEvaluate
from headproof.checks.libraries.arrays import (
    Numbers,
    Operation,
    StandIn,
    as_tensors,
    float_type,
    is_tensor,
    on_each_part,
    without_tensors,
)
from headproof.checks.libraries.catalogue import COMPOSED
from headproof.checks.libraries.whole_numbers import Whole
from headproof.theory.terms.constants import Enclosure, is_long

Result = TypeVar("Result")

# Work is counted in entries computed, so that every machine gives up at the same point.
_MOST_WORK = 3_000_000
_WORK_OF_A_CALL = 4
# How far a factorisation in floats is taken to be from the true one, over its largest entry.
_ERROR_OF_A_LIBRARY = 2.0**-34
# The rounding of an argument can move the results of these by far more.
_JUMPING = "fmod remainder modf frexp divmod nextafter spacing ulp"
# These count or arrange, so that a result that looks exact is.
_ARRANGING = """toeplitz circulant hankel hadamard pascal block_diag tri diagflat block resize
    comb perm factorial binom bincount indices"""
# On truth values, the libraries take a sum to mean "or".
_OTHERWISE_ON_MASKS = (".add", ".add.outer", "dot", ".matmul", ".inner", ".diff", ".convolve")
_PLAIN = int | float | str | slice | range | type | np.ndarray | np.generic | np.dtype | Fraction


class ExactNumbers(Numbers):
    operations: ClassVar = {
        **COMPOSED,
        **entrywise.OPERATIONS,
        **rearranging.OPERATIONS,
        **linear_algebra.OPERATIONS,
        "builtins.len": lambda items: Whole(len(items)),
    }

    def __init__(self, most_work: float) -> None:
        self._work_left = most_work
        self._overwritten: list[Entries] = []  # Fixed arrays that were given varying entries.
        self._kin = Kin()
        self._has_singles = False  # Some array of the original may hold float32.

    def lift(self, value: Any) -> Array:
        array = Array(entries_of(value), None, self._is_fixed(value)).typed(float_type(value))
        array.is_ambiguous = isinstance(value, Array) and (value.is_ambiguous or value.is_tensor)
        return array

    def constant(self, value: Any, meant: Fraction | Enclosure | None = None) -> Array:
        entries = entries_of(value) if meant is None else constant(meant)
        kind = Tensor if is_tensor(value) else Array
        return kind(entries, value if isinstance(value, float) else None, is_fixed=True).typed(True)

    def fits(self, value: StandIn, integers: StandIn) -> bool:
        return all(isinstance(x, fmpq) and x.q == 1 for x in entries_of(value).flat)

    def lookalikes(self, value: StandIn) -> list[Any]:
        if value.is_tensor:
            return [sys.modules["torch"].zeros(())]
        return [np.zeros(1) if value.ndim else np.float64()]

    def kept_apart(self, value: StandIn, sources: Sequence[StandIn]) -> Array:
        copy = entries_of(value).copy(order="K")
        if sources:
            self._kin.join(copy, map(entries_of, sources))
        kind = Tensor if value.is_tensor else Array
        return kind(copy, None, self._is_fixed(value)).typed(value.is_float)

    def forget(self, value: StandIn) -> None:
        self._kin.spoil(entries_of(value), itself=True)

    def note_float32(self) -> None:
        self._has_singles = True

    def refusal(self, reason: str) -> CannotEvaluate:
        return CannotEvaluate(reason)

    def perform(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
        operands = [*arguments, *options.values()]
        is_fixed = self._is_fixed(operands)
        if name == "setitem" and arguments[0].is_fixed and not is_fixed:
            self._overwritten.append(arguments[0].entries)
        self._has_singles |= name.startswith("torch.")
        if name.endswith(_OTHERWISE_ON_MASKS) and all(map(_is_mask, arguments[:2] or operands[:1])):
            raise CannotEvaluate("it does arithmetic on truth values alone")
        if name not in self.operations:
            return self._by_name_in_floats(name, arguments, options)
        try:
            result = self.operations[name](*arguments, **options)
        except Exception as error:
            if name.startswith("builtins.") and isinstance(error, AttributeError):
                raise
            result = self._by_name_in_floats(name, arguments, options, error)
        if name == "setitem":
            self._kin.spoil(arguments[0].entries)
        elif name == "astype":
            result = self._after_a_cast(result, *arguments)
        if isinstance(result, Array):
            result.is_fixed = is_fixed
            self._work_left -= result.entries.size + _WORK_OF_A_CALL
            if self._work_left < 0:
                raise CannotEvaluate(f"on exact numbers it takes over {_MOST_WORK:,} operations")
        return result

    def _after_a_cast(self, result: Any, source: Array, dtype: str) -> Any:
        """A cast gives the array itself only if it has that type already."""
        self._has_singles |= "64" not in dtype
        if not isinstance(result, Array) or not result.ndim:
            return result
        may_be_a_copy = self._has_singles or self._is_fixed(source) or not result.is_float
        return self.kept_apart(result, [source]) if may_be_a_copy else result

    def in_floats(self, function: Operation, arguments: Sequence[Any], options: Any) -> Any:
        """A constant may be built by any library call. Its result is then taken to be rounded."""
        given = [*arguments, *options.values()]
        if not self._is_fixed(given) or "out" in options or not any(map(_is_ours, given)):
            return NotImplemented
        if (name := getattr(function, "__name__", "")) in _JUMPING.split():
            raise CannotEvaluate(f"it calls {name}, which has no exact version")
        result = function(*_floats(arguments), **{key: _floats(x) for key, x in options.items()})
        return NotImplemented if result is None else _rounded(result, name in _ARRANGING.split())

    def _by_name_in_floats(
        self,
        name: str,
        arguments: Sequence[Any],
        options: Mapping[str, Any],
        error: Exception | None = None,
    ) -> Any:
        result = NotImplemented
        if name.startswith(("numpy.", "scipy.", "torch.")) and not name.endswith("_"):
            given = as_tensors(tuple(arguments)) if name.startswith("torch.") else arguments
            try:
                result = self.in_floats(pkgutil.resolve_name(name), given, options)
            except Exception as failure:
                error = error or failure
        if result is NotImplemented:
            how = " in a way that" if name in self.operations else ", which"
            raise CannotEvaluate(f"it calls {name}{how} has no exact version") from error
        return without_tensors(result)

    def _is_fixed(self, value: Any) -> bool:
        if isinstance(value, Array):
            return value.is_fixed and not any(
                np.may_share_memory(value.entries, each) for each in self._overwritten
            )
        if isinstance(value, list | tuple):
            return all(map(self._is_fixed, value))
        from_torch = type(value).__module__ == "torch"
        return value is None or value is ... or from_torch or isinstance(value, _PLAIN)


Numbers.default = ExactNumbers(most_work=np.inf)


def exact_mirror() -> Mirror:
    return Mirror(Numbers.default)


def exactly(work: Callable[[], Result], bits: int) -> Result:
    """Run `work` with balls of this precision. Any failure in it raises CannotEvaluate."""
    raised = CannotEvaluate.raised
    try:
        with ctx.workprec(bits), ExactNumbers(_MOST_WORK).in_use():
            result = work()
    except (Exception, SystemExit) as error:
        detail = " ".join(str(error).split())[:100]
        raise CannotEvaluate(
            f"on exact numbers it raises {type(error).__name__} ({detail})"
        ) from error
    if CannotEvaluate.raised != raised:
        raise CannotEvaluate("it catches the error that ends an exact evaluation")
    return result


def _is_mask(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype == bool


def _is_ours(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_ours, value))
    return isinstance(value, Array | int | np.ndarray) or is_tensor(value)


def _floats(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_floats, value))
    if not isinstance(value, Array):
        return value
    middles = [
        x if isinstance(x, float) else float(reals.enclosure(x)) for x in entries_of(value).flat
    ]
    array = np.reshape(middles, value.shape)
    if value.is_tensor:
        return sys.modules["torch"].from_numpy(array)
    return array if array.ndim else array.item()


def _rounded(result: Any, may_be_exact: bool) -> Any:
    """The error is relative to the largest entry."""
    if isinstance(result, tuple):
        return on_each_part(lambda part: _rounded(part, may_be_exact), result)
    floats = without_tensors(result)
    if not isinstance(floats, float | np.ndarray | np.floating):
        return result
    floats = np.asarray(floats)
    if floats.dtype != np.float64 or not np.isfinite(floats).all():
        return result
    entries = entries_of(floats)
    if not may_be_exact or any(map(is_long, floats.flat)):
        radius = float(np.abs(floats).max(initial=0) or 1) * _ERROR_OF_A_LIBRARY
        # Equal long floats are one number. Any number may have been rounded to a short one.
        entries.flat[:] = [
            Ball(arb(x, radius), ("computed", x, radius) if is_long(x) else object())
            for x in floats.ravel().tolist()
        ]
    return (Tensor if is_tensor(result) else Array)(entries, is_fixed=True)
