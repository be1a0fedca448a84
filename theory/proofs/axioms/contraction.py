"""Formulas that no kernel can increase: f-divergences, and what is built from them.

If f is convex, Jensen's inequality shows that Σ qᵢ·f(pᵢ/qᵢ) never rises under a kernel, and is at
least f(1). The ratios after a kernel are averages of those before it, so their largest never
rises either. Increasing functions and sums keep all of this.
"""

from functools import lru_cache, reduce
from typing import NamedTuple

import sympy

from headproof.theory.proofs.axioms.formula import (
    EXTRA_TOKENS,
    Expr,
    Largest,
    P,
    Q,
    Reduction,
    Total,
    factored,
    is_constant,
    is_nonnegative,
    is_positive,
    is_smooth,
    is_zero,
)

RATIO = sympy.Symbol("ratio", positive=True)
_GAP = sympy.Symbol("gap", positive=True)
# The ratios below 1, and those above. Squares keep the roots in Hellinger's formula rational.
_SIDES = ((1 + _GAP) ** -2, (1 + _GAP) ** 2)


class Trend(NamedTuple):
    """`direction` × (the formula − `base`) is nonnegative, and never rises under a kernel."""

    direction: int  # 1 or −1; 0 for a constant.
    base: Expr  # The value at p = q.
    is_strict: bool  # Whether it takes that value only at p = q.

    def through(self, base: Expr, direction: int = 1) -> "Trend":
        """After a function that strictly increases (1) or decreases (−1)."""
        return Trend(self.direction * direction, base, self.is_strict)


@lru_cache(maxsize=256)
def trend(expr: Expr) -> Trend | None:
    if is_constant(expr):
        return Trend(0, expr, False)
    if expr.func is Total:
        return _f_divergence(expr.args[0])
    if expr.func is Largest:
        return _largest_ratio(expr.args[0])
    if expr.is_Add:
        return _sum(expr.args) or _sum(sympy.Add.make_args(merged(expr)))
    if expr.is_Mul:
        return _multiple(expr)
    if isinstance(expr, sympy.Max):
        return _maximum(expr.args)
    if expr.is_Pow or isinstance(expr, sympy.log | sympy.exp | sympy.tanh | sympy.acos | sympy.Abs):
        return _function(expr)
    return None


def at_least_zero(expr: Expr, *, strictly: bool = False) -> bool:
    has_sign = is_positive if strictly else is_nonnegative
    if has_sign(expr):
        return True
    found = trend(expr)
    return found is not None and found.direction >= 0 and has_sign(sympy.expand_log(found.base))


def generator(body: Expr, degree: int = 1) -> Expr | None:
    """The f with `body` = qᵢ^degree·f(pᵢ/qᵢ), if there is one and it is smooth but for kinks."""
    if body.has(Reduction, EXTRA_TOKENS, *P[1:], *Q[1:]) or not is_smooth(body):
        return None
    f = body.xreplace({P.entry: RATIO, Q.entry: 1})
    gap = _with_factors(
        body.xreplace({P.entry: RATIO * Q.entry})
    ) - Q.entry**degree * _with_factors(f)
    return f if is_zero(gap) else None


def merged(expr: Expr) -> Expr:
    """A sum, with its constant multiples of totals made into one total."""
    bodies, others = [], []
    for term in expr.args:
        constant, rest = _split_constant(term)
        if rest.func is Total:
            bodies.append(constant * rest.args[0])
        else:
            others.append(term)
    return sympy.Add(Total(sympy.Add(*bodies)), *others)


def _with_factors(expr: Expr) -> Expr:
    """Common factors come out of absolute values and maxima, so that they can cancel."""
    expr = expr.replace(sympy.Max, lambda *args: reduce(_by_absolute_value, args))
    return expr.replace(sympy.Abs, lambda x: sympy.Abs(factored(x)))


def _by_absolute_value(a: Expr, b: Expr) -> Expr:
    return (a + b + sympy.Abs(a - b)) / 2


def _f_divergence(body: Expr) -> Trend | None:
    if (f := generator(body)) is None:
        return None
    below, above = (_smooth_part(_with_factors(f), side) for side in _SIDES)
    if below is None or above is None:
        return None
    kink = (above - below).diff(RATIO).subs(RATIO, 1)
    bends = [_on(side, x.diff(RATIO, 2)) for side, x in zip(_SIDES, (below, above), strict=True)]
    for direction in (1, -1):
        if all(is_nonnegative(direction * x) for x in (kink, *bends)):
            # Unequal rows have a ratio on each side of 1, and f is not straight across both.
            is_strict = any(is_positive(direction * x) for x in (kink, *bends))
            return Trend(direction, f.subs(RATIO, 1), is_strict)
    return None


def _smooth_part(f: Expr, side: Expr) -> Expr | None:
    """`f` on one side of 1, if no absolute value changes sign there."""

    def resolved(x: Expr) -> Expr:
        signs = [sign for sign in (1, -1) if is_nonnegative(sign * _on(side, x))]
        return signs[0] * x if signs else sympy.Abs(x)

    smooth = f.replace(sympy.Abs, resolved)
    return None if smooth.has(sympy.Abs) else smooth


def _on(side: Expr, f: Expr) -> Expr:
    return factored(sympy.expand_log(factored(f).subs(RATIO, side)))


def _largest_ratio(body: Expr) -> Trend | None:
    f = generator(body, degree=0)
    if f is None or f.has(sympy.Abs, sympy.Max):
        return None
    is_monotonic = any(is_positive(sign * f.diff(RATIO)) for sign in (1, -1))
    return Trend(1, f.subs(RATIO, 1), True) if is_monotonic else None


def _sum(terms: tuple[Expr, ...]) -> Trend | None:
    trends = [found for found in map(trend, terms) if found]
    directions = {each.direction for each in trends} - {0}
    if len(trends) < len(terms) or len(directions) > 1:
        return None
    base = sympy.Add(*(each.base for each in trends))
    return Trend(sum(directions), base, any(each.is_strict for each in trends))


def _split_constant(product: Expr) -> tuple[Expr, Expr]:
    factors = sympy.Mul.make_args(product)
    constant = sympy.Mul(*filter(is_constant, factors))
    return constant, sympy.Mul(*(x for x in factors if not is_constant(x)))


def _multiple(product: Expr) -> Trend | None:
    constant, rest = _split_constant(product)
    signs = [sign for sign in (1, -1) if is_positive(sign * constant)]
    inner = None if rest.is_Mul else trend(rest)
    return inner.through(constant * inner.base, signs[0]) if inner and signs else None


def _maximum(args: tuple[Expr, ...]) -> Trend | None:
    floor = sympy.Max(*filter(is_constant, args))
    varying = [x for x in args if not is_constant(x)]
    if len(varying) != 1 or not (inner := trend(varying[0])):
        return None
    # The floor must not swallow the values next to the base.
    keeps_strict = is_nonnegative if inner.direction > 0 else is_positive
    is_strict = inner.is_strict and keeps_strict(inner.base - floor)
    return Trend(inner.direction, sympy.Max(floor, inner.base), is_strict)


def _function(expr: Expr) -> Trend | None:
    argument = expr.args[0]
    if not (inner := trend(argument)) or not all(map(is_constant, expr.args[1:])):
        return None
    base = expr.func(inner.base, *expr.args[1:])
    if isinstance(expr, sympy.exp | sympy.tanh):
        return inner.through(base)
    if isinstance(expr, sympy.acos):
        is_inside = at_least_zero(1 - argument) and at_least_zero(1 + argument)
        return inner.through(base, -1) if is_inside else None
    if isinstance(expr, sympy.Abs) or (expr.is_Pow and is_positive(expr.exp)):
        return inner.through(base) if at_least_zero(argument) else None
    if not at_least_zero(argument, strictly=True):
        return None
    if isinstance(expr, sympy.log):
        return inner.through(base)
    return inner.through(base, -1) if is_positive(-expr.exp) else None
