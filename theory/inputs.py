"""What a property can range over, and how each input is read from a layer."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from headproof.support.errors import InputError, unknown_name
from headproof.theory.layers import Layer
from headproof.theory.rows import Row
from headproof.theory.terms import ONE, Axis, Quantity

TOKENS: Axis = (ONE, "m")
CONTENT: Axis = ("m",)
VALUE: Axis = ("d",)
WIDTH: Axis = ("D",)
HEADS: Axis = ("H",)
QUERIES: Axis = ("queries",)


class Kind(Enum):
    REAL = auto()  # any real entries
    ROW = auto()  # strictly positive entries that sum to 1 along the last axis
    KERNEL = auto()  # a row-stochastic matrix with no zero column, square or not
    PERMUTATION = auto()  # a permutation matrix
    CONVEX = auto()  # a convex function on the positive numbers


@dataclass(frozen=True)
class Input:
    """One variable of a property.

    A proof covers every value of this kind and shape; `read` only supplies one to try. Its
    parameters name other inputs, or `layer`, `rng` and `heads` (a shuffled list of four).
    With `exists`, the claim is that some value will do, and `read` constructs it. With
    `approximate`, `read` gives only floats near a value that meets the premises, as of an
    eigenvector. A failure with either kind of value refutes nothing. The search also tries
    values that `read` never gives, but none outside `tried_between`.
    """

    name: str
    axes: tuple[Axis, ...]
    read: Callable[..., Any]
    kind: Kind = Kind.REAL
    exists: bool = False
    approximate: bool = False
    tried_between: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        given: Any = self.axes
        is_listed = isinstance(given, tuple | list)
        axes = [(x,) if isinstance(x, str) else x for x in (given if is_listed else ())]
        if not is_listed or not all(
            isinstance(axis, tuple) and axis and all(isinstance(run, str) for run in axis)
            for axis in axes
        ):
            raise InputError(
                f"the input {self.name} has the axes {given!r}: give a tuple with a name for "
                'each axis, such as ("d",), or () for a number'
            )
        object.__setattr__(self, "axes", tuple(axes))

    @property
    def is_constructed(self) -> bool:
        return self.exists or self.approximate


def _row(name: str, place: int) -> Input:
    def read(layer: Layer, heads: Sequence[int]) -> Row:
        return Row.from_logits(layer.logits[heads[place]])

    return Input(name, (TOKENS,), read, Kind.ROW)


class Convex(NamedTuple):
    """A convex function to try, with its formula in words."""

    words: str
    formula: Callable[[Quantity], Quantity]

    def __call__(self, argument: Quantity) -> Quantity:
        return self.formula(argument)


CONVEX_FUNCTIONS = (
    Convex("u·ln u", lambda u: u * np.log(u)),
    Convex("−ln u", lambda u: -np.log(u)),
    Convex("(u − 1)²/(u + 1)", lambda u: (u - 1) ** 2 / (u + 1)),
    Convex("2 − √u", lambda u: 2 - np.sqrt(u)),
    Convex("max(u − 2, 0)", lambda u: np.maximum(u - 2, 0)),
    Convex("1/u + 3u", lambda u: 1 / u + 3 * u),
    Convex("u² − 2u − 1", lambda u: u * u - 2 * u - 1),
)

# Head g has the row p and head h the row q. Where values are shared, they are those of h.
_STANDARD = (
    _row("p", 0),
    _row("q", 1),
    _row("r", 2),
    _row("w", 3),
    Input("V", (TOKENS, VALUE), lambda layer, heads: layer.values[heads[1]]),
    Input("V_g", (TOKENS, VALUE), lambda layer, heads: layer.values[heads[0]]),
    Input("V_h", (TOKENS, VALUE), lambda layer, heads: layer.values[heads[1]]),
    Input("W_g", (VALUE, WIDTH), lambda layer, heads: layer.slots[heads[0]]),
    Input("W_h", (VALUE, WIDTH), lambda layer, heads: layer.slots[heads[1]]),
    Input("z_g", (VALUE,), lambda p, V_g: p @ V_g),
    Input("z_h", (VALUE,), lambda q, V_h: q @ V_h),
    Input("logits", (HEADS, TOKENS), lambda layer: layer.logits),
    Input("c", (), lambda rng: rng.normal() * 10 ** rng.uniform(-2, 2)),
    Input("share", (), lambda rng: rng.choice([0, 1, *rng.uniform(size=6)]), tried_between=(0, 1)),
    Input("f", (), lambda rng: CONVEX_FUNCTIONS[rng.integers(len(CONVEX_FUNCTIONS))], Kind.CONVEX),
)


_BY_NAME = {each.name: each for each in _STANDARD}


def is_input(name: str, domain: Sequence[Input]) -> bool:
    return name in _BY_NAME or any(each.name == name for each in domain)


def resolve(name: str, domain: Sequence[Input]) -> Input:
    """The input of this name in `domain`, or else the standard one."""
    for each in reversed(domain):
        if each.name == name:
            return each
    if name not in _BY_NAME:
        raise unknown_name("input", name, [*_BY_NAME, *(each.name for each in domain)])
    return _BY_NAME[name]


def read_inputs(
    inputs: Iterable[Input], domain: Sequence[Input], layer: Layer, **known: Any
) -> dict[str, Any]:
    """The value of each input on `layer`: a Row, an array or a function.

    `known` gives some values, and may also give `rng` and `heads`.
    """
    values: dict[str, Any] = {"layer": layer, **known}

    def value_of(name: str, reader: str) -> Any:
        if name in values:
            return values[name]
        if name == "rng":
            return _generator(layer, reader)
        if name == "heads":
            values[name] = shuffled_heads(layer)
        else:
            read = resolve(name, domain).read
            arguments = [_plain(value_of(each, name)) for each in _parameters(read)]
            try:
                values[name] = read(*arguments)
            except Exception as error:
                raise InputError(
                    f"the `read` of the input {name} raises {type(error).__name__} ({error}): "
                    "make it give a sample for rows of any length"
                ) from error
        return values[name]

    return {each.name: _as_its_kind(each, value_of(each.name, each.name)) for each in inputs}


def shuffled_heads(layer: Layer) -> list[int]:
    """The heads whose rows are p, q, r and w."""
    return list(np.resize(_generator(layer, "heads").permutation(len(layer.logits)), 4).tolist())


def run_lengths(inputs: Sequence[Input], values: Mapping[str, Any]) -> dict[str, int]:
    """The length of each run. Raises InputError if the arrays do not have the declared axes."""
    lengths = {ONE: 1}
    arrays = [each for each in inputs if each.kind is not Kind.CONVEX]
    # An axis of several runs fixes none of them, so it is checked after the others.
    for each in sorted(arrays, key=lambda each: max(map(len, each.axes), default=0)):
        value = values[each.name]
        shape = (len(value),) if isinstance(value, Row) else value.shape
        if len(shape) != len(each.axes) or not all(
            _fits(axis, size, lengths) for axis, size in zip(each.axes, shape, strict=True)
        ):
            names = ("tokens" if axis == TOKENS else " + ".join(axis) for axis in each.axes)
            axes = " × ".join(f"({name})" for name in names) or "a number"
            raise InputError(
                f"the input {each.name} has the shape {shape}, and is declared as {axes}: "
                "make it agree with its axes and with the other inputs"
            )
    return lengths


def _fits(axis: Axis, size: int, lengths: dict[str, int]) -> bool:
    """Whether an axis can have this size. That fixes the length of its one new run, if any."""
    new = [run for run in axis if run not in lengths]
    left = size - sum(lengths.get(run, 0) for run in axis)
    if not new:
        return left == 0
    if len(set(new)) == 1:
        lengths[new[0]] = left // len(new)
        return left > 0 and left % len(new) == 0
    return left >= len(new)


def _as_its_kind(input: Input, value: Any) -> Any:
    if input.kind is Kind.ROW and len(input.axes) == 1:
        # Floats seldom sum to 1, and a Row is divided by its sum exactly.
        return Row.of(value, f"the input {input.name}")
    is_ready = input.kind is Kind.CONVEX or isinstance(value, Row)
    return value if is_ready else np.asarray(value, dtype=float)


def _generator(layer: Layer, reader: str) -> np.random.Generator:
    return np.random.default_rng([layer.seed, crc32(reader.encode())])


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == np.float32:
        return value.astype(float)  # A checkpoint's values are kept as they were computed.
    return value.probs if isinstance(value, Row) else value


@cache
def _parameters(read: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(read).parameters)
