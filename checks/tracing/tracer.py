"""Running a user's code on symbols, and holding the formula to the same code on arrays."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from headproof.checks.copies.mirror import Mirror
from headproof.checks.tracing.blocks import KNOWN, Block, combined
from headproof.checks.tracing.builder import Builder
from headproof.checks.tracing.holding import OnFloats, Run, difference, first_call
from headproof.checks.tracing.numbers import Symbols
from headproof.checks.tracing.refusals import CannotTrace, refusals
from headproof.checks.tracing.symbols import MOST_PATHS, TOO_MANY_PATHS, Symbol, block_of
from headproof.checks.tracing.watching import Watcher, watched_by
from headproof.theory.inputs import Input, Kind
from headproof.theory.terms import Op, Term, variable
from headproof.theory.terms.term import concatenate

Formula = TypeVar("Formula")
OnSymbols = Callable[[Mirror, Mapping[str, Any]], Sequence[Any]]

_TURNS = 3


class Trace(NamedTuple, Generic[Formula]):
    formula: Formula | None
    reason: str | None = None  # Why there is none, as in "it branches on a value".


def traced(
    inputs: Sequence[Input], on_symbols: OnSymbols, on_floats: OnFloats, is_theorem: bool = False
) -> Trace[list[Term]]:
    """A term for each result of some code, which the two functions run. Never raises for it.

    For a theorem, more terms may follow. The others are right only if these are always defined.
    """
    builder = Builder({each.name for each in inputs if each.kind is Kind.ROW}, is_theorem)
    first_call(inputs, on_floats)
    with refusals() as reasons:
        run = _explored(builder, inputs, on_symbols, _TURNS)
        if run.has_loops:
            known, steps = len(builder.terms), len(builder.on_constants)
            longer = _explored(builder, inputs, on_symbols, _TURNS + 1)
            # Code that counts turns gives another term, or at least works out a new number.
            if (
                [*map(id, longer.terms)] != [*map(id, run.terms)]
                or any(term.op is Op.CONSTANT for term in builder.terms[known:])
                or len(builder.on_constants) > steps
            ):
                raise CannotTrace("it counts the turns of a loop")
    reason = reasons[0] if reasons else difference(run, inputs, on_floats)
    owed = {id(term): term for term in builder.owed}
    return Trace(None, reason) if reason else Trace([*run.terms, *owed.values()])


def _explored(builder: Builder, inputs: Sequence[Input], on_symbols: OnSymbols, turns: int) -> Run:
    """The code is run once for each way through its branches on values and on lengths."""
    runs: list[tuple[Symbols, Mirror, Watcher]] = []

    def results(answers: Mapping[int, bool]) -> list[Block]:
        if len(runs) == MOST_PATHS:
            raise CannotTrace(TOO_MANY_PATHS)
        numbers = Symbols(builder, turns, answers)
        mirror, watcher = Mirror(numbers), Watcher(numbers)
        runs.append((numbers, mirror, watcher))
        with numbers.in_use():
            symbols = {each.name: _symbol(builder, each) for each in inputs}
            with watched_by(watcher.watch):
                returned = on_symbols(mirror, symbols)
            blocks = [*map(block_of, returned)]
        given = list(numbers.answers.items())
        for at in reversed(range(len(answers), len(given))):
            condition, _ = given[at]
            others = results({**dict(given[:at]), condition: False})
            blocks = [_either(condition, *pair) for pair in zip(blocks, others, strict=True)]
        return blocks

    terms = [*map(_term, results({}))]
    numbers, mirrors, watchers = zip(*runs, strict=True)
    if any(map(builder.entries_in, terms)):
        raise CannotTrace("it has a loop that is not a plain sum, maximum or list")
    if any(x.catches_errors for x in watchers) and not all(map(builder.is_total, builder.terms)):
        raise CannotTrace("it catches errors, and some step of it may raise one")
    return Run(
        terms,
        paths=[watcher.path for watcher in watchers],
        shapes={term.axes for term in builder.terms},
        numbers={number for x in mirrors for number in (*x.whole_numbers, *x.constants)},
        cancellation=builder.cancellation,
        has_loops=any(each.loops.have_begun for each in numbers),
        is_single=any(each.is_single for each in numbers),
        is_ours=all(watcher.saw_our_code and not watcher.path for watcher in watchers),
    )


def _either(condition: int, chosen: Block, other: Block) -> Block:
    if (chosen.spans, chosen.cells.shape) != (other.spans, other.cells.shape):
        raise CannotTrace("the shape of its result depends on a branch")
    return combined(partial(chosen.builder.where, chosen.builder.terms[condition]), chosen, other)


def _symbol(builder: Builder, input: Input) -> Any:
    if input.kind is Kind.CONVEX:
        return lambda x: Symbol(
            block_of(x).mapped(lambda term: builder.apply(Op.APPLY, term, detail=input.name))
        )
    return Symbol(Block.of(builder, variable(input.name, *input.axes), input.axes))


def _term(block: Block) -> Term:
    """The whole block as one term."""
    for axis, span in enumerate(block.spans):
        if span != KNOWN:
            block.plain_axis(axis)
    if KNOWN not in block.spans:
        return block.full().term
    axis = block.spans.index(KNOWN)
    parts = (_term(block.picked(axis, at)) for at in range(block.cells.shape[axis]))
    return block.builder.made(
        concatenate([part[(*[slice(None)] * axis, None)] for part in parts], axis)
    )
