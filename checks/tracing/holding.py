"""Holding a traced formula against the real code, on arrays of many sizes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from headproof.checks.tracing.watching import Path, path_through
from headproof.support.errors import InputError
from headproof.support.time_limit import LAST_RESORT_SECONDS, Overdue, Watchdog
from headproof.theory.inputs import CONTENT, Input, Kind
from headproof.theory.terms import ONE, Axis, Term, substituted
from headproof.theory.terms.evaluation import Array
from headproof.theory.terms.floats import ROUNDING, Rounded, in_floats, with_errors

OnFloats = Callable[[Mapping[str, Any]], Sequence[Array]]

_ROUND_LENGTHS = (24, 48, 50, 77, 96, 100, 197, 200, 384, 500, 768, 1000, 2048, 4096, 8192)
LENGTHS = sorted(
    {*range(2, 21), *(2**k + step for k in range(5, 11) for step in (-1, 0, 1)), *_ROUND_LENGTHS}
)
# Our own formulas are known not to tell a symbol from an array.
_LENGTHS_FOR_OUR_OWN = (2, 3, 4, 9, 130)
_OTHER_SIZES = (3, 1, 2, 5, 8, 4, 16)
_MOST_ENTRIES = 2**21
_MOST_ENTRIES_OF_A_MATRIX = 2**17
_MOST_TURNS = 2**16
_MOST_USUAL_TURNS = 1025
_MOST_TURNS_WATCHED = 64
_MOST_NUMBERS_FROM_THE_CODE = 12
# Rows are ordinary, or have weights down to these, or are tied or nearly all sink.
_SMALLEST_WEIGHTS = {"spiky": 1e-14, "extreme": 1e-120}
_HARD_ROWS = ("spiky", "tied", "extreme", "sink")
_LONGEST_HARD_ROW = 200
_TIMES_THE_ERROR = 16
_SINGLE_PRECISION = 1e-4


@dataclass(frozen=True)
class Run:
    """What a run on symbols gave, and what it saw of the code."""

    terms: list[Term]
    paths: list[Path]
    shapes: set[tuple[Axis, ...]]
    numbers: set[float]  # Those in the code. Any of them may be a length at which it changes.
    cancellation: float
    has_loops: bool
    is_single: bool
    is_ours: bool


def first_call(inputs: Sequence[Input], on_floats: OnFloats) -> None:
    """Finds out whether the code takes tensors."""
    with suppress(InputError):
        sizes = dict.fromkeys(_runs(inputs), 4)
        on_floats(_values(inputs, sizes, "ordinary", np.random.default_rng(0)))


def difference(run: Run, inputs: Sequence[Input], on_floats: OnFloats) -> str | None:
    """How the real code differs from the formula, if it does."""
    rng = np.random.default_rng(0)
    functions = {each.name: _convex for each in inputs if each.kind is Kind.CONVEX}
    watched = {function for path in run.paths for function in path}
    terms = [substituted(term, functions) for term in run.terms]
    for sizes, rows in _trials(run, inputs):
        values = _values(inputs, sizes, rows, rng)
        arrays = {name: value for name, value in values.items() if name not in functions}
        tokens = 1 + sizes.get(CONTENT[0], 0)
        where = f"at {tokens} tokens" if tokens > 1 else "at some inputs"
        is_watched = rows == "ordinary" and not (run.has_loops and tokens > _MOST_TURNS_WATCHED)
        try:
            with path_through(watched if is_watched else ()) as path:
                found = Watchdog(LAST_RESORT_SECONDS).run(on_floats, values)
        except Overdue:
            return f"{where} it was stopped by the time limit of {LAST_RESORT_SECONDS:g} s"
        except InputError as failure:
            if all(np.isfinite(each.error).all() for each in with_errors(terms, arrays)):
                return f"its formula has a value where {failure}"
            continue
        if not any(path.items() <= traced.items() for traced in run.paths):
            return f"{where} it takes another path on arrays than on symbols"
        if not _agree(found, terms, arrays, run, rows == "ordinary"):
            return f"{where} it gives another value than its formula"
    return None


def _trials(run: Run, inputs: Sequence[Input]) -> Iterator[tuple[dict[str, int], str]]:
    """The length of each run of entries, and a kind of row."""
    named = sorted({int(abs(n)) for n in run.numbers if 20 < abs(n) < _MOST_ENTRIES})
    named = named[-_MOST_NUMBERS_FROM_THE_CODE:]
    usual = [n for n in LENGTHS if n <= _MOST_USUAL_TURNS or not run.has_loops]
    lengths = sorted({*usual, *(n + step for n in named for step in (-1, 0, 1, 2))})
    runs, others, hard = _runs(inputs), cycle(_OTHER_SIZES), cycle(_HARD_ROWS)
    plans = [{CONTENT[0]: n - 1} for n in (_LENGTHS_FOR_OUR_OWN if run.is_ours else lengths)]
    if not run.is_ours:
        plans += [{name: n} for name in runs if name != CONTENT[0] for n in (64, 129, *named)]
    for plan in plans:
        sizes = {name: plan.get(name) or next(others) for name in runs}
        if all(_is_affordable(shape, sizes, run.has_loops) for shape in run.shapes):
            yield sizes, "ordinary"
            if not run.is_single and max(sizes.values(), default=0) <= _LONGEST_HARD_ROW:
                yield sizes, next(hard)


def _is_affordable(
    axes: Sequence[Sequence[str]], sizes: Mapping[str, int], has_loops: bool
) -> bool:
    shape = _shape(axes, sizes)
    is_square = sum(length > max(_OTHER_SIZES) for length in shape) > 1
    most = _MOST_TURNS if has_loops else _MOST_ENTRIES_OF_A_MATRIX if is_square else _MOST_ENTRIES
    return math.prod(shape) <= most


def _runs(inputs: Sequence[Input]) -> list[str]:
    return sorted({run for each in inputs for axis in each.axes for run in axis} - {ONE})


def _shape(axes: Sequence[Sequence[str]], sizes: Mapping[str, int]) -> list[int]:
    return [sum(sizes.get(run, 1) for run in axis) for axis in axes]


def _values(
    inputs: Sequence[Input], sizes: Mapping[str, int], rows: str, rng: np.random.Generator
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    tied: dict[tuple[int, ...], Array] = {}
    for each in inputs:
        shape = tuple(_shape(each.axes, sizes))
        if each.kind is Kind.CONVEX:
            values[each.name] = _convex
        elif each.kind is Kind.REAL:
            # Positive numbers are in the domain of more formulas.
            values[each.name] = rng.uniform(-2 if rows in _HARD_ROWS[:2] else 0.05, 1, shape)
        else:
            weights = rng.uniform(1, 9, shape) * _SMALLEST_WEIGHTS.get(rows, 1) ** rng.random(shape)
            weights[..., 0] *= 1e9 if rows == "sink" else 1
            weights = tied.setdefault(shape, weights) if rows == "tied" else weights
            values[each.name] = weights / weights.sum(-1, keepdims=True)
    return values


def _convex(u: Any) -> Any:
    return (u - 1) ** 2 / (u + 1)


def _agree(
    found: Sequence[Array],
    terms: Sequence[Term],
    arrays: Mapping[str, Array],
    run: Run,
    is_ordinary: bool,
) -> bool:
    plain = in_floats(terms, arrays)
    if [x.shape for x in found] != [x.shape for x in plain]:
        return False
    if all(map(np.array_equal, found, plain)):
        return True
    blurred = {name: Rounded(x, 4 * ROUNDING * np.abs(x)) for name, x in arrays.items()}
    for value, (expected, error) in zip(found, with_errors(terms, blurred), strict=True):
        allowed = _TIMES_THE_ERROR * run.cancellation * error
        allowed += run.is_single * _SINGLE_PRECISION * (1 + np.abs(expected))
        # Where the error is unknown, as next to a pole, floats can say nothing.
        is_off = np.isfinite(allowed) & ~(np.abs(value - expected) <= allowed)
        if np.any(is_off | (is_ordinary & np.isnan(expected) & np.isfinite(value))):
            return False
    return True
