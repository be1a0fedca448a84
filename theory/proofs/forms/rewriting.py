"""Substitution and derivatives. Each rebuilds its result, so that domains are checked afresh."""

import math
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction

from headproof.theory.proofs.forms.algebra import Algebra
from headproof.theory.proofs.forms.atoms import label_of
from headproof.theory.proofs.forms.polynomials import (
    Atom,
    Expr,
    Index,
    Kind,
    Monomial,
    Number,
    OutOfReachError,
    single,
)
from headproof.theory.proofs.forms.sums import largest, total


def replaced(algebra: Algebra, expr: Expr, values: Mapping[Atom, Expr]) -> Expr:
    """With these values for atoms, wherever the indices of those are free."""
    taken = expr.free.union(*(atom.free | value.free for atom, value in values.items()))
    return _rebuilt(algebra, expr, values.get, lambda atom: _holds(atom, values), taken)


def with_inputs(algebra: Algebra, expr: Expr, names: Mapping[str, str]) -> Expr:
    """With other inputs of the same shapes and kinds in place of some."""

    def value(atom: Atom) -> Expr | None:
        if label := label_of(atom):
            return algebra.entry(label._replace(name=names[label.name]), *atom.indices)
        return None

    return _rebuilt(algebra, expr, value, lambda atom: not atom.names.isdisjoint(names), expr.free)


def function_of(algebra: Algebra, atom: Atom, *args: Expr) -> Expr:
    """What the atom, which is no sum or maximum, makes of other arguments."""
    functions: dict[Kind, Callable[..., Expr]] = {
        Kind.MAGNITUDE: algebra.absolute,
        Kind.GREATER: algebra.greater,
        Kind.STEP: algebra.step,
        Kind.LOG: algebra.log,
        Kind.EXP: algebra.exp,
        Kind.ARCCOS: algebra.arccos,
        Kind.APPLY: lambda x: algebra.apply(str(atom.label), x),
    }
    if atom.kind not in functions:
        raise OutOfReachError("no rule rewrites a spectral norm")
    return functions[atom.kind](*args)


def derivative(algebra: Algebra, expr: Expr, variable: Atom) -> Expr:
    """It refuses an expression that may have a kink or a jump."""
    parts = []
    for monomial, c in expr:
        for atom, power in monomial:
            if variable.names <= atom.names:
                others = Expr.product((each for each in monomial if each[0] != atom), c * power)
                lower = algebra.power(single(atom), power - 1)
                parts.append(others * lower * _slope(algebra, atom, variable))
    return Expr.sum(parts)


def _slope(algebra: Algebra, atom: Atom, variable: Atom) -> Expr:
    if atom == variable:
        return Expr.of(1)
    if atom.kind not in (Kind.MAGNITUDE, Kind.LOG, Kind.EXP, Kind.ARCCOS):
        raise OutOfReachError("the formula may have a kink or a jump")
    inner = derivative(algebra, atom.body, variable)
    if atom.kind is Kind.EXP:
        return inner * single(atom)
    if atom.kind is Kind.LOG:
        return algebra.divide(inner, atom.body)
    if atom.kind is Kind.ARCCOS:
        return -inner * algebra.power(1 - atom.body**2, Fraction(-1, 2))
    if not atom.orientation:
        raise OutOfReachError("the formula may have a kink or a jump")
    return inner * atom.orientation


def _holds(atom: Atom, values: Collection[Atom]) -> bool:
    return atom in values or any(each in values for arg in atom.args for each in arg.everywhere)


def _rebuilt(
    algebra: Algebra,
    expr: Expr,
    value: Callable[[Atom], Expr | None],
    changes: Callable[[Atom], bool],
    taken: frozenset[Index],
) -> Expr:
    def inside(argument: Expr, bound: Collection[Index] = ()) -> Expr:
        return _rebuilt(algebra, argument, value, changes, taken.union(bound))

    def new(atom: Atom) -> Expr:
        if (given := value(atom)) is not None:
            return given
        if atom.kind not in (Kind.SUM, Kind.LARGEST):
            return function_of(algebra, atom, *map(inside, atom.args))
        body, bound = algebra.atoms.opened(atom, taken)
        body = inside(body, bound)
        for index in reversed(bound):
            body = (total if atom.kind is Kind.SUM else largest)(algebra, body, index)
        return body

    def term(monomial: Monomial, c: Number) -> Expr:
        kept = Expr({tuple(each for each in monomial if each[0] not in changed): c})
        powers = (algebra.power(changed[atom], k) for atom, k in monomial if atom in changed)
        return math.prod(powers, start=kept)

    changed = {atom: new(atom) for atom in expr.atoms if changes(atom)}
    return Expr.sum(term(*each) for each in expr) if changed else expr
