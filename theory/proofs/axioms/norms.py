"""Formulas that are norms of a difference h(p) − h(q), and what is built from them."""

import sympy

from headproof.theory.proofs.axioms.contraction import at_least_zero
from headproof.theory.proofs.axioms.formula import (
    ContentTotal,
    Expr,
    Largest,
    P,
    Q,
    R,
    Reduction,
    Total,
    ignores_rows,
    is_nonnegative,
    is_positive,
    is_smooth,
    is_zero,
    with_rows,
)


def is_subadditive(expr: Expr) -> bool:
    """Whether expr(p, r) ≤ expr(p, q) + expr(q, r), at each token if it has one value for each."""
    if ignores_rows(expr):
        return is_nonnegative(expr)
    if isinstance(expr, sympy.Abs):
        return _is_difference(expr.args[0])
    if isinstance(expr, Reduction | sympy.Max):
        return all(map(is_subadditive, expr.args))
    if expr.is_Pow:
        return _is_root_of_subadditive(expr.base, expr.exp)
    if expr.is_Mul:
        weight, rest = _split_weight(expr)
        if not rest.is_Mul and is_nonnegative(weight) and is_subadditive(rest):
            return True
    return (expr.is_Add and all(map(is_subadditive, expr.args))) or _is_difference(expr)


def separates(expr: Expr) -> bool:
    """Whether `expr` is nonnegative, and positive if p ≠ q: at each token where they differ."""
    if expr.func in (Total, Largest):
        return separates(expr.args[0])
    if expr.is_Add or isinstance(expr, sympy.Max):
        return all(map(is_nonnegative, expr.args)) and any(map(separates, expr.args))
    if expr.is_Mul:
        return all(is_positive(factor) or separates(factor) for factor in expr.args)
    if isinstance(expr, sympy.Abs) or (expr.is_Pow and expr.exp.is_even and expr.exp.is_positive):
        return _vanishes_only_at_ties(expr.args[0]) or separates(expr.args[0])
    return bool(expr.is_Pow and is_positive(expr.exp) and separates(expr.base))


def _is_difference(expr: Expr) -> bool:
    return is_zero(expr + with_rows(expr, Q, R) - with_rows(expr, P, R))


def _split_weight(product: Expr) -> tuple[Expr, Expr]:
    factors = sympy.Mul.make_args(product)
    weight = sympy.Mul(*filter(ignores_rows, factors))
    return weight, sympy.Mul(*(x for x in factors if not ignores_rows(x)))


def _is_root_of_subadditive(base: Expr, exponent: Expr) -> bool:
    if not (exponent.is_Rational and 0 < exponent <= 1):
        return False
    if at_least_zero(base) and is_subadditive(base):
        return True
    if not isinstance(base, Total | ContentTotal):
        return False
    # Minkowski's inequality for the norm of this order, and then a root of that norm.
    weight, power = _split_weight(base.args[0])
    entry, order = _as_power(power)
    if not (is_nonnegative(weight) and order.is_Rational and 1 <= order <= 1 / exponent):
        return False
    entry = sympy.Abs(entry) if order.is_even else entry
    return is_nonnegative(entry) and is_subadditive(entry)


def _as_power(expr: Expr) -> tuple[Expr, Expr]:
    """SymPy writes |x|³ as x²·|x|."""
    match expr.args:
        case (sympy.Pow() as even, sympy.Abs() as size) if size ** (even.exp + 1) == expr:
            return size, even.exp + 1
    base, exponent = expr.as_base_exp()
    return base, exponent


def _vanishes_only_at_ties(expr: Expr) -> bool:
    """It is 0 at pᵢ = qᵢ, and strictly monotonic in pᵢ."""
    if expr.has(Reduction, sympy.Max, sympy.Abs, *P[1:], *Q[1:]) or not is_smooth(expr):
        return False
    slope = expr.diff(P.entry)
    return is_zero(with_rows(expr, P, P)) and (is_positive(slope) or is_positive(-slope))
