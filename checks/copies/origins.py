"""Where a float that reaches a function from outside may have come from, by its file's source.

`np.exp(-800)` and `softmax([40, 0])[0]` look like a typed 0 and a typed 1. Nothing is run again
to find out: what a calculation made is taken to be rounded, unless its steps are seen to be exact.
"""

import ast
import linecache
import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from importlib.util import resolve_name
from itertools import product, starmap
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from headproof.checks.copies.bindings import FIELD, MODULE, Scope, Slot, bindings_in, last_name
from headproof.checks.copies.calculations import FUNCTIONS, Calculated, calculated
from headproof.checks.copies.definitions import named
from headproof.checks.copies.library_calls import package
from headproof.checks.copies.literals import parsed, unrounded, with_its_error
from headproof.theory.terms.constants import is_long


class Source(Enum):
    ROUNDED = auto()
    UNSEEN = auto()  # Such as an import.
    TRUSTED = auto()  # A count, a setting that is read, or code that has no source.


# Its plain floats are what they look like. A slot stands for its own earlier values.
Origin = frozenset[float | Calculated | Source | Slot]
ROUNDED, UNSEEN, TRUSTED = (Origin({source}) for source in Source)

_NOT_CALCULATING = sys.stdlib_module_names - {"builtins", "cmath", "math", "statistics"}
_HOLD_OR_PICK = """array asarray tensor as_tensor from_numpy Tensor Parameter full float float32
    float64 double to astype item tolist numpy copy clone reshape concatenate stack max min sorted
    reversed list tuple dict zip enumerate items values get append extend update"""
_COUNT_OR_READ = """range len int arange linspace logspace geomspace finfo open read read_text
    parse_args"""
_FILL: dict[str, set[float]] = {"zeros": {0}, "ones": {1}, "eye": {0, 1}, "identity": {0, 1}}
_MOST_PAIRS = 400
_NUMBER = (int, float, Calculated)


class Origins:
    def __init__(self, path: str, names: dict[str, Any]) -> None:
        module = parsed("".join(linecache.getlines(path)))
        self.has_source, self._bindings = bool(module.body), bindings_in(module)
        self.has_halves = self._bindings.has_halves
        self._path, self._names = path, names
        self._known: dict[Slot, Origin] = {}

    def of_global(self, name: str) -> Origin:
        return self._of_slot(Slot(name, MODULE))

    def of_field(self, name: str) -> Origin:
        return self._of_slot(Slot(name, FIELD))

    def of_patches(self, name: str) -> Origin:
        """What this file may assign to a global of another, as `config.EPS = 0.0` does."""
        return self.of_field(name) if Slot(name, FIELD) in self._bindings.values else Origin()

    def imported(self, name: str) -> tuple[ModuleType, str] | None:
        """The module that a global comes from and its name there, unless it was changed since."""
        can_change = not isinstance(self._names.get(name), float)
        if can_change and Slot(name, MODULE) in self._bindings.values:
            return None
        for statement in reversed(self._bindings.imports):
            with suppress(ImportError, KeyError):
                place = "." * statement.level + (statement.module or "")
                module = sys.modules[resolve_name(place, self._names.get("__package__"))]
                for each in statement.names:
                    there = name if each.name == "*" else each.name
                    if (each.asname or there) == name and vars(module)[there] is self._names[name]:
                        return module, there
        return None

    def of_closure(self, code: CodeType, name: str) -> Origin:
        slots = (self._bindings.slot(name, scope[:-1]) for scope in self._scopes(code))
        return Origin().union(*map(self._of_slot, slots)) or self._unseen

    def of_default(self, code: CodeType, name: str) -> Origin:
        if code.co_filename != self._path:  # A dataclass wrote it.
            return self.of_field(name)
        defaults = self._bindings.defaults
        found = ((defaults.get(Slot(name, scope[-1])), scope[:-1]) for scope in self._scopes(code))
        return Origin().union(*(self._of(x, scope) for x, scope in found if x)) or self._unseen

    @property
    def _unseen(self) -> Origin:
        return UNSEEN if self.has_source else TRUSTED

    def _scopes(self, code: CodeType) -> list[Scope]:
        return self._bindings.scopes.get(code.co_firstlineno, [])

    def _of_slot(self, slot: Slot) -> Origin:
        if slot not in self._known:
            self._known[slot] = Origin({slot})
            for _ in range(2):  # The second turn takes `x -= 1e-20` from the first value of x.
                found = [self._of(*each) for each in self._bindings.values.get(slot, ())]
                self._known[slot] = self._known[slot].union(*found)
            origin = self._known[slot] - {slot} or self._unseen
            self._known[slot] = Origin(Source.ROUNDED if type(x) is Slot else x for x in origin)
        return self._known[slot]

    def _of(self, node: ast.AST, scope: Scope) -> Origin:
        match node:
            case ast.Constant(int() | float() as number):
                return Origin({number})
            case ast.Constant() | ast.Lambda() | ast.Compare():
                return UNSEEN
            case ast.Name(name):
                return self._of_slot(self._bindings.slot(name, scope))
            case ast.Attribute(holder) if any(named(holder, self._names) is x for x in (math, np)):
                return of_a_library(named(node, self._names))
            case ast.Attribute(holder, name):
                return self.of_field(name) | self._of(holder, scope)
            case ast.Subscript(holder):
                return self._of(holder, scope)
            case ast.UnaryOp(ast.USub(), operand):
                return _stepped(Origin({0}), ast.Sub(), self._of(operand, scope), is_safe=True)
            case ast.BinOp(ast.List() | ast.Tuple(), ast.Add() | ast.Mult()):
                pass  # It joins or repeats lists.
            case ast.BinOp(left, operation, right):
                # A product looks short though it is rounded only by a rare chance, or by underflow.
                is_safe = isinstance(operation, ast.Mult | ast.Div)
                return _stepped(self._of(left, scope), operation, self._of(right, scope), is_safe)
            case ast.Call():
                return self._of_call(node, scope)
        return self._of_all(ast.iter_child_nodes(node), scope)

    def _of_all(self, nodes: Iterable[ast.AST], scope: Scope) -> Origin:
        return Origin().union(*(self._of(node, scope) for node in nodes))

    def _of_call(self, call: ast.Call, scope: Scope) -> Origin:
        name, called = last_name(call.func), named(call.func, self._names)
        parts = [*call.args, *(x.value for x in call.keywords if x.arg not in ("dtype", "device"))]
        if called is None and isinstance(call.func, ast.Attribute):
            parts.append(call.func.value)
        is_users = isinstance(called, FunctionType) and called.__globals__ is self._names
        if name in _FILL and not is_users:
            return Origin(_FILL[name])
        if name in _HOLD_OR_PICK.split() and not is_users:
            return self._of_all(parts, scope)
        if name in _COUNT_OR_READ.split() and not is_users:
            return TRUSTED
        # A call that cannot be looked up may calculate.
        if (
            isinstance(called, type)
            or package(getattr(called, "__module__", "")) in _NOT_CALCULATING
        ):
            return UNSEEN | self._of_all(parts, scope)
        for function, on_balls in FUNCTIONS:
            if called is function and len(parts) == 1:
                numbers = (x for x in self._of(parts[0], scope) if isinstance(x, _NUMBER))
                return ROUNDED | {y for x in numbers if (y := calculated(function, on_balls, x))}
        return ROUNDED


def of_a_library(constant: Any) -> Origin:
    """As `np.pi` is, which counts as typed."""
    if not isinstance(constant, float):
        return Origin()
    return TRUSTED | {constant} if math.isfinite(constant) else TRUSTED


def _stepped(left: Origin, operation: ast.operator, right: Origin, is_safe: bool) -> Origin:
    """`is_safe` says that the step is trusted on numbers that are unseen."""

    def step(a: Any, b: Any) -> Origin:
        if others := {each for each in (a, b) if not isinstance(each, _NUMBER)}:
            if not is_safe or not others <= UNSEEN | TRUSTED:
                return ROUNDED
            return TRUSTED if others == TRUSTED else UNSEEN
        if (exact := unrounded(a, operation, b)) is not None:
            return Origin({exact})
        if not (found := with_its_error(a, operation, b)):
            return ROUNDED
        return Origin({found}) if is_long(found.value) else ROUNDED | {found}

    if len(left) * len(right) > _MOST_PAIRS:
        return ROUNDED
    return Origin().union(*starmap(step, product(left, right)))
