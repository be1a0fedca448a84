"""The numbers that were typed, where Python worked them out in floats before the code ever ran.

Python compiles `1 / 3` to 0.3333333333333333, and `1 - 1e-20` to 1.0. The source says more.
"""

import ast
import dis
import linecache
import math
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from headproof.checks.copies.calculations import Calculated, as_ball, calculated, error_of
from headproof.theory.terms.constants import Enclosure, is_long, read_constant, read_typed

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_LARGEST_EXPONENT = 1100
_LAST_PLACE = 255  # That an instruction can name in its one byte.
_NO_NUMBER = (KeyError, TypeError, ValueError, ArithmeticError, RecursionError)


def meanings(code: CodeType) -> tuple[CodeType, dict[int, Fraction | Enclosure | None]]:
    """What each finite float among the code's constants stands for, by its place there.

    Python keeps one float for `1.0` and `1 - 1e-20`, so the code is given a place for each meaning.
    None is for a float that has several, in code that has no room for more places.
    """
    found: dict[int, Fraction | Enclosure | None] = {}
    places: dict[tuple[int, Fraction | Enclosure], int] = {}
    if not any(isinstance(value, float) for value in code.co_consts):
        return code, found
    linecache.checkcache(code.co_filename)
    constants, steps = list(code.co_consts), bytearray(code.co_code)
    for step in dis.get_instructions(code):
        value, place = step.argval, step.arg or 0
        if step.opcode in dis.hasconst and isinstance(value, float) and math.isfinite(value):
            meant = _meaning(value, _source(code, step.positions))
            if found.setdefault(place, meant) == meant:
                continue
            if len(constants) > _LAST_PLACE:
                found[place] = None
                continue
            if (own := places.setdefault((place, meant), len(constants))) == len(constants):
                constants.append(value)
            found[own], steps[step.offset + 1] = meant, own
    return code.replace(co_code=bytes(steps), co_consts=tuple(constants)), found


def rounded_short(path: str, names: Mapping[str, Any]) -> set[float]:
    """The sizes of the floats that look exact, though arithmetic in this file was rounded to them.

    One of them that reaches a function as a global or a default may have come from there.
    """
    found, source = set(), "".join(linecache.getlines(path))
    lines = source.encode().splitlines()
    for node in _arithmetic_in(source):
        with suppress(*_NO_NUMBER):
            value = _in_floats(node, names)
            looks = read_constant(value) if isinstance(value, float) else None
            if isinstance(looks, Fraction) and looks != _exactly(node, lines, names):
                found.add(abs(value))
    return found


def unrounded(left: float, operation: ast.operator, right: float) -> float | None:
    """The result of one step in floats, if it is exactly what it looks like."""
    step, names = ast.BinOp(ast.Name("a"), operation, ast.Name("b")), {"a": left, "b": right}
    with suppress(*_NO_NUMBER):
        value: float = _in_floats(step, names)
        if read_constant(float(value)) == _exactly(step, (), names):
            return value
    return None


def with_its_error(
    left: float | Calculated, operation: ast.operator, right: float | Calculated
) -> Calculated | None:
    with suppress(KeyError):
        return calculated(_step(operation), _step(operation), left, right)
    return None


@lru_cache(maxsize=64)
def parsed(source: str) -> ast.Module:
    with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
    return ast.Module([], [])


@lru_cache(maxsize=64)
def _arithmetic_in(source: str) -> list[ast.expr]:
    return [x for x in ast.walk(parsed(source)) if isinstance(x, ast.BinOp | ast.Constant)]


def _source(code: CodeType, where: dis.Positions | None) -> str:
    if not (where and where.lineno and where.end_lineno):
        return ""
    lines = linecache.getlines(code.co_filename)[where.lineno - 1 : where.end_lineno]
    *before, last = [line.encode() for line in lines] or [b""]
    text = b"".join([*before, last[: where.end_col_offset]])[where.col_offset :]
    return f"({text.decode(errors='replace')})"


def _meaning(value: float, source: str) -> Fraction | Enclosure:
    with suppress(SyntaxError, *_NO_NUMBER):
        typed = ast.parse(source, mode="eval").body
        if _in_floats(typed, {}) == value:  # Or else the file has been edited.
            lines = source.encode().splitlines()
            if (exact := _exactly(typed, lines, {})) is not None:
                return exact
            # A sum may have lost a small term, and a short float may be anything near it.
            is_sum = any(isinstance(node, ast.Add | ast.Sub) for node in ast.walk(typed))
            is_plain = not is_sum and is_long(value)
            meant = partial(_evaluate, typed, {}, lambda x, at: as_ball(_as_typed(lines, x, at)))
            name = "" if is_plain else "".join(source.split())
            return Enclosure.around(value, name, error_of(value, meant))
    return read_constant(value)


def _in_floats(node: ast.expr, names: Mapping[str, Any]) -> Any:
    return _evaluate(node, names, lambda number, _leaf: number)


def _exactly(node: ast.expr, lines: Sequence[bytes], names: Mapping[str, Any]) -> Fraction | None:
    """None if it is no fraction, or if one of its numbers may have been rounded."""

    def as_fraction(number: float, leaf: ast.expr) -> Fraction:
        if isinstance(meant := _as_typed(lines, number, leaf), Enclosure):
            raise ValueError("it may have been rounded")
        return meant

    with suppress(*_NO_NUMBER):
        return Fraction(_evaluate(node, names, as_fraction))
    return None


def _as_typed(lines: Sequence[bytes], number: float, leaf: ast.expr) -> Fraction | Enclosure:
    if isinstance(number, int):
        return Fraction(number)
    if isinstance(leaf, ast.Constant):
        typed = Decimal(lines[leaf.lineno - 1][leaf.col_offset : leaf.end_col_offset].decode())
        if typed not in (Decimal(repr(number)), Decimal(number)):  # No float holds it.
            is_tiny = not number and typed.adjusted() >= -_LARGEST_EXPONENT
            return Fraction(typed) if is_tiny else Enclosure.around(number, error=0)
    return read_typed(number)


def _evaluate(node: ast.expr, names: Mapping[str, Any], read: Callable[..., Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return read(number, node)
        case ast.Name(id=name) if isinstance(names.get(name), int | float):
            return read(names[name], node)
        case ast.UnaryOp(op=op, operand=operand):
            return _OPERATORS[type(op)](_evaluate(operand, names, read))
        case ast.BinOp(left=left, op=op, right=right):
            return _step(op)(_evaluate(left, names, read), _evaluate(right, names, read))
    raise ValueError("it is not arithmetic")


def _step(operation: ast.operator) -> Callable[..., Any]:
    return _power if isinstance(operation, ast.Pow) else _OPERATORS[type(operation)]


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, Fraction):
        return (base if exponent <= _LARGEST_EXPONENT else float(base)) ** exponent
    times, root = exponent.as_integer_ratio()
    if max(abs(times), root) > _LARGEST_EXPONENT:
        raise ValueError("the power is too large")
    found = base if root == 1 else read_constant(math.pow(base, 1 / root))
    if isinstance(found, Enclosure) or found**root != base:
        raise ValueError("the root is no short fraction")
    return found**times
