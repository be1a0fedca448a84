"""What a module's source says that one of its floats is, as in `LN2 = np.log(2)`."""

import ast
import linecache
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from headproof.checks.copies.calculations import FUNCTIONS
from headproof.checks.copies.literals import parsed

_PURE = (float, *(function for function, _ in FUNCTIONS))


def definition(name: str, path: str, names: dict[str, Any]) -> Callable[[], float] | None:
    """A function that works the float out again, if arithmetic, roots, exp and log made it."""
    module = parsed("".join(linecache.getlines(path)))
    for typed in _assigned(name, module):
        read = {name, *(node.id for node in ast.walk(typed) if isinstance(node, ast.Name))}
        is_final = read.isdisjoint(_rebound(module))
        if is_final and not isinstance(typed, ast.Constant) and _is_pure(typed, names):
            function = ast.parse("lambda: 0", mode="eval")
            vars(function.body)["body"] = typed
            again: Callable[[], float] = eval(compile(function, path, "eval"), names)
            with suppress(ArithmeticError, TypeError, ValueError), np.errstate(all="ignore"):
                if again() == names[name]:
                    return again
    return None


@lru_cache(maxsize=64)
def _rebound(module: ast.Module) -> set[str]:
    """The names that the file assigns more than once."""
    names = (node for node in ast.walk(module) if isinstance(node, ast.Name))
    counts = Counter(node.id for node in names if not isinstance(node.ctx, ast.Load))
    return {name for name, count in counts.items() if count > 1}


def _assigned(name: str, module: ast.Module) -> Iterator[ast.expr]:
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs = list(zip(targets, values, strict=False))
            case ast.Assign([target], value) | ast.AnnAssign(target, value=ast.expr() as value):
                pairs = [(target, value)]
            case _:
                continue
        yield from (value for target, value in pairs if ast.unparse(target) == name)


def _is_pure(node: ast.expr, names: dict[str, Any]) -> bool:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow(), right):
            return _is_pure(left, names) and _is_pure(right, names)
        case ast.UnaryOp(ast.USub(), operand):
            return _is_pure(operand, names)
        case ast.Call(function, arguments, []):
            called = named(function, names)
            return any(called is each for each in _PURE) and all(
                _is_pure(x, names) for x in arguments
            )
    return isinstance(named(node, names), int | float)


def named(node: ast.expr, names: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return names.get(name, float if name == "float" else None)
        case ast.Attribute(holder, name) if isinstance(module := named(holder, names), ModuleType):
            return vars(module).get(name)
    return None
