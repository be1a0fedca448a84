"""What is known about the atoms, and what z3 can derive from it over the real numbers."""

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import sympy
import z3
from flint import arb, ctx

from headproof.theory.proofs.atoms import Atoms, Expr, Sort
from headproof.theory.properties import Comparison

_OPERATORS: dict[Comparison, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}
# Counted in z3's own steps, so that a slow machine proves the same things.
_STEPS = 400_000
_LOG_SCALE = 10**9


class Facts:
    """Comparisons with 0 of rational functions of atoms, true at every value of their indices."""

    def __init__(self, atoms: Atoms) -> None:
        self._atoms = atoms
        self._known: list[tuple[set[Expr], Any]] = []

    def assume(self, expr: Expr, comparison: Comparison) -> None:
        self._known.append((expr.free_symbols, _compared(expr, comparison)))

    def entail(self, expr: Expr, comparison: Comparison, *, using_all: bool = False) -> bool:
        """Whether `expr comparison 0` follows. False means only that z3 did not show it.

        Facts about other atoms rarely help and slow z3 down, so they need `using_all`.
        """
        if expr.is_Rational:
            return bool(_OPERATORS[comparison](expr, 0))
        others = (about for about, _ in self._known if using_all)
        symbols = self._with_bodies(expr.free_symbols.union(*others))
        relevant = [fact for about, fact in self._known if about <= symbols]
        definitions = [fact for each in sorted(symbols, key=str) for fact in self._define(each)]
        solver = z3.SolverFor("QF_NRA")
        solver.set("rlimit", _STEPS)
        solver.add(*definitions, *relevant, z3.Not(_compared(expr, comparison)))
        return bool(solver.check() == z3.unsat)

    def _with_bodies(self, symbols: set[Expr]) -> set[Expr]:
        closed = set(symbols)
        for symbol in symbols:
            if self._atoms.has_sort(symbol, Sort.ABS, Sort.ROOT):
                closed |= self._with_bodies(self._atoms.body(symbol).free_symbols)
        return closed

    def _define(self, symbol: Expr) -> Iterator[Any]:
        atom, value = self._atoms[symbol], _polynomial(symbol)
        if atom.is_positive:
            yield value > 0
        if atom.sort is Sort.LENGTH:
            yield value >= 1
        elif atom.sort is Sort.ABS:
            body = _polynomial(self._atoms.body(symbol))
            yield value == z3.If(body >= 0, body, -body)
        elif atom.sort is Sort.ROOT:
            yield z3.And(value >= 0, value * value == _polynomial(self._atoms.body(symbol)))
        elif atom.sort is Sort.LOG and atom.body.is_Integer:
            with ctx.workprec(128):
                scaled = arb(int(atom.body)).log() * _LOG_SCALE
                low, high = scaled.lower().floor().fmpz(), scaled.upper().ceil().fmpz()
            yield value * _LOG_SCALE >= int(low)
            yield value * _LOG_SCALE <= int(high)


def _compared(expr: Expr, comparison: Comparison) -> Any:
    """z3 makes division by 0 total, so a quotient is compared through a product instead."""
    top, bottom = map(_polynomial, sympy.fraction(sympy.factor(expr)))
    return z3.And(bottom != 0, _OPERATORS[comparison](top * bottom, 0))


def _polynomial(expr: Expr) -> Any:
    if expr.is_Rational:
        return z3.RealVal(str(expr))
    if expr.is_Symbol:
        return z3.Real(expr.name)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return reduce(operator.mul, [_polynomial(expr.base)] * int(expr.exp))
    if expr.is_Add or expr.is_Mul:
        return reduce(operator.add if expr.is_Add else operator.mul, map(_polynomial, expr.args))
    raise TypeError(f"{expr} is not a polynomial")
