"""The numbers that were typed, where Python worked them out in floats before the code ever ran.

Python compiles `1 / 3` to 0.3333333333333333, and `1 - 1e-20` to 1.0. The source says more.
"""

import ast
import dis
import linecache
import math
import operator
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from types import CodeType
from typing import Any

from headproof.theory.terms.constants import Enclosure, read_constant

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_LARGEST_EXPONENT = 1100
_NO_NUMBER = (KeyError, TypeError, ValueError, ArithmeticError, RecursionError)


def meanings(code: CodeType) -> dict[int, Fraction | Enclosure]:
    """What each finite float among the code's constants stands for, by its place there."""
    found: dict[int, set[Fraction | Enclosure]] = defaultdict(set)
    if any(isinstance(value, float) for value in code.co_consts):
        linecache.checkcache(code.co_filename)
        for step in dis.get_instructions(code):
            value = step.argval
            if step.opcode in dis.hasconst and isinstance(value, float) and math.isfinite(value):
                found[step.arg or 0].add(_meaning(value, _source(code, step.positions)))
    # Python keeps one float for `1.0` and `1 - 1e-20`, so that it must stand for both.
    return {
        place: each.pop() if len(each) == 1 else Enclosure.around(code.co_consts[place])
        for place, each in found.items()
    }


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
    """The result of one step in floats, unless it looks exact and is not."""
    step, names = ast.BinOp(ast.Name("a"), operation, ast.Name("b")), {"a": left, "b": right}
    with suppress(*_NO_NUMBER):
        value: float = _in_floats(step, names)
        looks = read_constant(float(value))
        if isinstance(looks, Enclosure) or looks == _exactly(step, (), names):
            return value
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
            exact = _exactly(typed, source.encode().splitlines(), {})
            return Enclosure.around(value) if exact is None else exact
    return read_constant(value)


def _in_floats(node: ast.expr, names: Mapping[str, Any]) -> Any:
    return _evaluate(node, names, lambda number, _leaf: number)


def _exactly(node: ast.expr, lines: Sequence[bytes], names: Mapping[str, Any]) -> Fraction | None:
    """None if it is no fraction, or if one of its numbers may have been rounded."""

    def as_typed(number: int | float, leaf: ast.expr) -> Fraction:
        meant = Fraction(number) if isinstance(number, int) else read_constant(number)
        if isinstance(number, float) and isinstance(leaf, ast.Constant):
            typed = Decimal(lines[leaf.lineno - 1][leaf.col_offset : leaf.end_col_offset].decode())
            if typed not in (Decimal(repr(number)), Decimal(number)):  # No float holds it.
                is_tiny = not number and typed.adjusted() >= -_LARGEST_EXPONENT
                meant = Fraction(typed) if is_tiny else Enclosure.around(number)
        if isinstance(meant, Enclosure):
            raise ValueError("it may have been rounded")
        return meant

    with suppress(*_NO_NUMBER):
        return Fraction(_evaluate(node, names, as_typed))
    return None


def _evaluate(node: ast.expr, names: Mapping[str, Any], read: Callable[..., Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return read(number, node)
        case ast.Name(id=name) if isinstance(names.get(name), int | float):
            return read(names[name], node)
        case ast.UnaryOp(op=op, operand=operand):
            return _OPERATORS[type(op)](_evaluate(operand, names, read))
        case ast.BinOp(left=left, op=op, right=right):
            operation = _power if isinstance(op, ast.Pow) else _OPERATORS[type(op)]
            return operation(_evaluate(left, names, read), _evaluate(right, names, read))
    raise ValueError("it is not arithmetic")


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
