"""The limit of a formula as both rows tend to the all-sink row, by the rules of continuity."""

import sympy

from headproof.theory.proofs.axioms.contraction import RATIO, generator, merged
from headproof.theory.proofs.axioms.formula import (
    LENGTH,
    ContentLargest,
    ContentTotal,
    Expr,
    Largest,
    OutOfReachError,
    P,
    Q,
    Total,
    is_positive,
)

_SINK, _CONTENT = sympy.Integer(1), sympy.Integer(0)


def has_limit_at_the_sink(expr: Expr) -> bool:
    try:
        _limit(expr, _SINK)
    except OutOfReachError:
        return False
    return True


def _limit(expr: Expr, entry: Expr) -> Expr:
    """At a token whose weight tends to `entry` in both rows."""
    if expr.is_Atom:
        return entry if expr in (P.entry, Q.entry) else _CONTENT if expr in (*P, *Q) else expr
    if isinstance(expr, ContentTotal):
        return (LENGTH - 1) * _limit(expr.args[0], _CONTENT)
    if isinstance(expr, ContentLargest):
        return _limit(expr.args[0], _CONTENT)
    if isinstance(expr, Largest):
        return sympy.Max(*(_limit(expr.args[0], token) for token in (_SINK, _CONTENT)))
    if isinstance(expr, Total):
        return _limit(expr.args[0], _SINK) + (LENGTH - 1) * _content_term(expr.args[0])
    if expr.is_Add:
        expr = merged(expr)
        return sympy.Add(*(_limit(term, entry) for term in sympy.Add.make_args(expr)))
    args = [_limit(arg, entry) for arg in expr.args]
    needs_positive = isinstance(expr, sympy.log) or (expr.is_Pow and not is_positive(args[1]))
    if needs_positive and not is_positive(args[0]):
        raise OutOfReachError("a divisor, or the argument of a logarithm, may tend to 0")
    return expr.func(*args)


def _content_term(body: Expr) -> Expr:
    """qᵢ·f(pᵢ/qᵢ) is at most a multiple of pᵢ + qᵢ if f(u)/(1 + u) is bounded at both ends."""
    try:
        return _limit(body, _CONTENT)
    except OutOfReachError:
        if (f := generator(body)) is None or f.has(sympy.Max):
            raise
        ends = (sympy.limit(f / (1 + RATIO), RATIO, end) for end in (0, sympy.oo))
        if not all(end.is_finite and not end.has(sympy.Limit, sympy.oo) for end in ends):
            raise
        return _CONTENT
