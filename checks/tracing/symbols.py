"""What a traced function is given in the place of an array, and what it may touch meanwhile."""

import enum
import inspect
import math
import operator
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, ClassVar, NoReturn

import numpy as np

from headproof.checks.libraries.arrays import (
    Numbers,
    Operation,
    StandIn,
    call,
    float_type,
    is_tensor,
    numbers_in_use,
    require_no_truncation,
    without_tensors,
)
from headproof.checks.libraries.whole_numbers import plain
from headproof.checks.tracing.blocks import KNOWN, Block, Span
from headproof.checks.tracing.builder import Builder, Entry
from headproof.checks.tracing.indexing import entry_of, indexed, positions, stacked
from headproof.checks.tracing.loops import Loops
from headproof.checks.tracing.refusals import CannotTrace
from headproof.theory.terms import Op, Term, as_term
from headproof.theory.terms.constants import Enclosure
from headproof.theory.terms.floats import ROUNDING

MOST_PATHS = 16
TOO_MANY_PATHS = f"it has over {MOST_PATHS} ways through its branches"

# These depend on their arguments alone, and reach a symbol only through its methods.
_HARMLESS = """builtins.abs builtins.all builtins.any builtins.bool builtins.dict builtins.list
    builtins.tuple builtins.pow builtins.slice builtins.super builtins.str builtins.sorted
    numpy.errstate numpy.finfo numpy.dtype numpy.seterr numpy.issubdtype torch.finfo torch.device
    torch.autograd.grad_mode torch.nn.modules fractions.Fraction functools.partial functools.wraps
    _functools.reduce _operator.add _operator.sub _operator.mul _operator.truediv _warnings.warn
    warnings.catch_warnings warnings.simplefilter warnings.filterwarnings headproof"""
_DATA = (
    *(Fraction, bytes, slice, range, set, frozenset, type(...), enum.Enum, inspect.Signature),
    *(np.ndarray, np.generic, np.dtype, np.finfo),
)


@dataclass(eq=False)
class _Store:
    """The entries that one array, under any of its names, holds now."""

    block: Block | None
    family: list["_Store"] = field(default_factory=list)  # Those that may share its memory.
    filling: list[Block] = field(default_factory=list)  # What a loop has written so far.
    span: Span = KNOWN  # The axis that it is filling.


class Symbol(StandIn):
    __slots__ = ("_store",)

    def __init__(self, held: Block | _Store, view_of: "Symbol | None" = None) -> None:
        self.literal = self.is_float = None
        self.is_ambiguous = False
        if isinstance(held, Block):
            self.is_float = False if held.is_bool else None
            held = _Store(held, view_of._store.family if view_of is not None else [])
            held.family.append(held)
        self._store: _Store = held

    def _alias(self, tensor: bool) -> "Symbol":
        return (_SymbolicTensor if tensor else Symbol)(self._store)

    def adopt(self, other: "Symbol") -> None:
        """Take the two to share memory, with all that either may share it with."""
        family, joining = self._store.family, other._store.family
        if joining is not family:
            family += joining
            for store in joining:
                store.family = family

    def forget(self) -> None:
        for store in self._store.family:
            store.block = None

    @property
    def block(self) -> Block:
        tracing().steps += 1
        if self._store.block is None:
            raise CannotTrace(
                "it reads an array that it has changed in part, or through another view"
            )
        return self._store.block

    @property
    def shape(self) -> tuple[Any, ...]:
        block = self.block
        lengths = map(block.length, range(block.ndim))
        return tuple(n if isinstance(n, int) else tracing().lift(n) for n in lengths)

    @property
    def ndim(self) -> int:
        return self.block.ndim

    @property
    def dtype(self) -> Any:
        if tracing().has_cast or self.block.is_bool:
            raise CannotTrace("it asks for the type of an array that it converted")
        return super().dtype

    def _at(self, index: Any) -> "Symbol":
        block = indexed(self.block, as_index(index), tracing().loops)
        return type(self)(block, self if block.ndim or self.is_tensor else None).typed(
            self.is_float
        )

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self._store.filling:  # The later turns of a loop are like its first.
            require_no_truncation(self, value)
        if isinstance(index, Symbol) and not index.block.is_bool:
            block = self._filled_at(index.block.term, block_of(value))
        else:
            block = call("numpy.ndarray.__setitem__", self, index, value).block
        self.forget()
        self._store.block = block

    def _filled_at(self, position: Term, value: Block) -> Block | None:
        """A vector that a loop fills entry by entry. It cannot be read until it is full."""
        store, loops = self._store, tracing().loops
        if not store.filling:
            if self.block.is_bool:
                raise CannotTrace("it fills a mask entry by entry")
            [store.span] = self.block.spans
        every = positions(value.builder, *store.span.axes)
        if value.ndim or position is not loops.entry(every, len(store.filling)):
            raise CannotTrace("it writes into an array at some position")
        store.filling.append(value)
        if len(store.filling) < loops.turns:
            return None
        block, store.filling = stacked(store.filling, loops), []
        if block.spans != (store.span,):
            raise CannotTrace("it fills an array with entries that are not alike")
        return replace(block, is_bool=False)

    def __iter__(self) -> Iterator["Symbol"]:
        """Over an axis of unknown length, it gives a few turns that stand for all."""
        loops = tracing().loops
        if self.block.spans[0] == KNOWN:
            return (self[at] for at in range(self.shape[0]))
        views = self if self.ndim > 1 or self.is_tensor else None
        entries = (entry_of(self.block, at, loops) for at in range(loops.turns))
        return (type(self)(entry, views).typed(self.is_float) for entry in entries)

    def __len__(self) -> int:
        """The copy's own `len` does not come here. `list` does, and can do without an answer."""
        if self.block.spans[0] != KNOWN:
            raise TypeError("the length is not known")
        return len(self.block.cells)

    def __bool__(self) -> bool:
        truth = call("numpy.not_equal", self.passing_for(False), 0)
        if not isinstance(truth, Symbol):
            return bool(truth)
        block = truth.block
        if block.term_axes or block.builder.entries_in(block.term):
            raise CannotTrace("it branches on each entry's value")
        if len(tracing().answers) == MOST_PATHS:
            raise CannotTrace(TOO_MANY_PATHS)
        return tracing().answers.setdefault(block.builder.number(block.term), True)

    def __and__(self, other: Any) -> Any:
        return call("numpy.bitwise_and", self, other)

    def __or__(self, other: Any) -> Any:
        return call("numpy.bitwise_or", self, other)

    __rand__, __ror__ = __and__, __or__

    def __invert__(self) -> Any:
        return call("numpy.invert", self)

    def _needs_a_value(self, *_arguments: Any) -> NoReturn:
        raise tracing().refusal("it needs a value or a length as a plain number or as text")

    __index__ = __int__ = __round__ = __trunc__ = __contains__ = _needs_a_value
    __repr__ = __str__ = __format__ = __bytes__ = __reduce_ex__ = _needs_a_value


class _SymbolicTensor(Symbol):
    __slots__ = ()
    is_tensor = True


class Tracing(Numbers):
    """The state of one run on symbols."""

    operations: ClassVar[Mapping[str, Operation]]

    def __init__(self, builder: Builder, turns: int, answers: Mapping[int, bool]) -> None:
        self.answers = dict(answers)  # Which way each branch goes, by its condition's number.
        self.builder, self.loops = builder, Loops(builder, turns)
        self.steps = 0  # Goes up whenever a symbol is used.
        self.has_cast = self.is_single = False

    def lift(self, value: Any) -> Symbol:
        if isinstance(value, Symbol):
            return value.passing_for(False) if value.is_tensor else value
        value = without_tensors(value)
        if isinstance(value, list | tuple | range) or (
            isinstance(value, np.ndarray) and value.ndim
        ):
            blocks = [self.lift(item).block for item in value]
            return Symbol(stacked(blocks, self.loops)).typed(float_type(value))
        number = value[()] if isinstance(value, np.ndarray) else value
        self.is_single |= isinstance(number, np.float32)
        is_bool = isinstance(number, bool | np.bool_)
        block = Block.of(self.builder, int(number) if is_bool else number)
        return Symbol(replace(block, is_bool=isinstance(number, np.bool_))).typed(
            float_type(number)
        )

    def constant(self, value: Any, meant: Fraction | Enclosure | None = None) -> Any:
        if not np.isfinite(without_tensors(value)).all():
            return value  # It can be a bound or the order of a norm, but no part of a term.
        if isinstance(meant, Fraction) and meant:
            self.builder.note_cancellation(abs(Fraction(value) / meant - 1) / Fraction(ROUNDING))
        symbol = self.lift(value if meant is None else as_term(meant)).passing_for(is_tensor(value))
        symbol.literal = value if isinstance(value, float) else None
        return symbol.typed(True)

    def fits(self, value: StandIn, integers: StandIn) -> bool:
        block = block_of(value)
        return block.is_bool or (not block_of(integers).is_bool and all(map(is_whole, block.terms)))

    def kept_apart(self, value: StandIn, sources: Sequence[StandIn]) -> StandIn:
        copy = Symbol(block_of(value))
        for source in sources:
            self.lift(source).adopt(copy)
        return copy.passing_for(value.is_tensor).typed(value.is_float)

    def forget(self, value: StandIn) -> None:
        self.lift(value).forget()

    def lookalikes(self, value: StandIn) -> list[Any]:
        if value.is_tensor:
            return [sys.modules["torch"].zeros(())]
        if value.ndim:
            return [np.zeros(1)]
        floats = [np.float64(), 0.0, np.zeros(())]
        return [*floats, 0, np.int64(), np.True_] if _may_be_whole(block_of(value).term) else floats

    def ask(self, question: Operation, value: Any) -> Any:
        if callable(value) or isinstance(value, Iterator):
            raise CannotTrace("it asks for the type of a function or an iterator")
        return super().ask(question, value)

    def refusal(self, reason: str) -> CannotTrace:
        return CannotTrace(reason)

    def perform(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
        self.steps += 1
        short = name.removeprefix("builtins.").removesuffix(".along")
        if name not in self.operations:
            raise CannotTrace(f"it calls {short}, which has no formula")
        try:
            return self.operations[name](*arguments, **options)
        except Exception as error:
            if name == "builtins.getattr" and isinstance(error, AttributeError):
                raise
            raise CannotTrace(f"it calls {short} in a way that has no formula") from error

    def allows(self, value: Any) -> bool:
        if isinstance(value, _DATA) or is_tensor(value) or type(value).__name__ in _TORCH_DATA:
            return True
        if isinstance(value, type) and issubclass(value, BaseException):
            return True
        named = value if inspect.isroutine(value) or isinstance(value, type) else type(value)
        name = f"{named.__module__}.{named.__name__}."
        return name.startswith(_HARMLESS_PREFIXES)

    def note_float32(self) -> None:
        self.has_cast = self.is_single = True

    def note_arithmetic(self, *step: Hashable) -> None:
        self.steps += 1
        self.builder.on_constants.add(step)


_HARMLESS_PREFIXES = tuple(f"{name}." for name in _HARMLESS.split())
_TORCH_DATA = ("dtype", "device", "finfo")


def is_whole(term: Term) -> bool:
    count = tracing().builder.count(term)
    return count is not None and count[1] % 1 == 0


def _may_be_whole(term: Term) -> bool:
    if term.op is Op.CONSTANT:
        return bool(term.detail % 1 == 0)
    if term.op in (Op.LENGTH, Op.STEP) or isinstance(term.detail, Entry):
        return True
    if term.op in (Op.VARIABLE, Op.ROUNDED, Op.DIVIDE, Op.SQRT, Op.LOG, Op.EXP, Op.FUNCTION):
        return False
    return (any if term.op is Op.MAXIMUM else all)(map(_may_be_whole, term.args))


def tracing() -> Tracing:
    numbers = numbers_in_use()
    if not isinstance(numbers, Tracing):
        raise TypeError("a symbol has outlived its trace")
    return numbers


def block_of(value: Any) -> Block:
    return tracing().lift(value).block


def settled(block: Block) -> Any:
    """Truth values that are all known are NumPy's own, so that Python can branch on them."""
    terms = block.terms
    if block.term_axes or not all(term.op is Op.CONSTANT for term in terms):
        return Symbol(replace(block, is_bool=True))
    return np.reshape([bool(term.detail) for term in terms], block.cells.shape)[()]


def size_of(length: Any) -> int | Term:
    """A length, as a whole number if it is known."""
    if not isinstance(length, Symbol):
        return operator.index(length)
    term = length.block.term
    return math.floor(term.detail) if term.op is Op.CONSTANT else term


def as_index(index: Any) -> Any:
    if isinstance(index, tuple):
        return tuple(map(as_index, index))
    if isinstance(index, slice):
        return slice(*map(as_index, (index.start, index.stop, index.step)))
    return index.block if isinstance(index, Symbol) else plain(without_tensors(index))
