"""A traced dissimilarity as one SymPy expression, in which a symbol stands for a whole row.

An expression that mentions `P.entry` has one value for each token, and `Total` sums them. Every
rewrite that SymPy makes holds token by token, and so for rows of any length.
"""

from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import sympy

from headproof.theory.inputs import CONTENT, TOKENS
from headproof.theory.terms import ONE, Op, Term, ordered

Expr: TypeAlias = Any

# A constant with this many digits above and below was rounded, from a number that is not known.
_ROUNDED = 10**12
# Simplifying more could take for ever; leaving it undone only loses proofs.
_MOST_OPERATIONS_SIMPLIFIED = 80
_LARGEST_DEGREE_FACTORED = 24
_FUNCTIONS = {"arccos": sympy.acos, "tanh": sympy.tanh}


class RowSymbols(NamedTuple):
    entry: Expr  # p[i], for every token
    content_entry: Expr  # p[i], for every token but the sink
    odds: Expr  # (1 − p[0]) / p[0]: unlike p[0], it may be any positive number


P, Q, R = (
    RowSymbols(*sympy.symbols(f"{row} {row}_content {row}_odds", positive=True)) for row in "pqr"
)
EXTRA_TOKENS = sympy.Symbol("extra_tokens", integer=True, nonnegative=True)
LENGTH = 2 + EXTRA_TOKENS


class OutOfReachError(Exception):
    """The formula uses something that has no rule here."""


class Reduction(sympy.Function):  # type: ignore[misc]
    """One number from a value for each token. It has the sign that all of those have."""

    is_real = True

    @classmethod
    def eval(cls, body: Expr) -> Expr:
        return body if body == 0 else None

    def _eval_is_extended_positive(self) -> bool | None:
        return self.args[0].is_positive or None

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return self.args[0].is_nonnegative or None

    _eval_is_positive = _eval_is_extended_positive
    _eval_is_nonnegative = _eval_is_extended_nonnegative


class Total(Reduction):
    @classmethod
    def eval(cls, body: Expr) -> Expr:
        return sympy.S.One if body in (P.entry, Q.entry, R.entry) else super().eval(body)


class ContentTotal(Reduction):
    @classmethod
    def eval(cls, body: Expr) -> Expr:
        masses = {row.content_entry: 1 - sink(row) for row in (P, Q, R)}
        return masses.get(body, super().eval(body))


class Largest(Reduction):
    pass


class ContentLargest(Reduction):
    pass


class Formula(NamedTuple):
    value: Expr
    # What must hold for every step to be defined: SymPy cancels x/x without asking.
    positive: list[Expr]
    nonnegative: list[Expr]


def sink(row: RowSymbols) -> Expr:
    return 1 / (1 + row.odds)


def formula_of(term: Term) -> Formula:
    """`term` is a scalar, made from the variables p and q."""
    values: dict[int, Expr] = {}
    positive, nonnegative = [], []
    for node in ordered([term]):
        args = [values[id(arg)] for arg in node.args]
        values[id(node)] = _value(node, args)
        if node.op in (Op.DIVIDE, Op.LOG):
            positive.append(args[-1])
        elif node.op is Op.SQRT:
            nonnegative.append(args[0])
        elif node.op is Op.APPLY and node.detail == "arccos":
            nonnegative += [1 - args[0], 1 + args[0]]
    if term.ndim or values[id(term)].has(sympy.nan, sympy.zoo, sympy.I):
        raise OutOfReachError("the formula is not one real number")
    return Formula(values[id(term)], positive, nonnegative)


def _value(node: Term, args: list[Expr]) -> Expr:
    if node.axes not in ((), (TOKENS,), (CONTENT,), ((ONE,),)):
        raise OutOfReachError("only rows and numbers have rules")
    over = node.args[0].axes if node.args else ()
    match node.op, args:
        case Op.VARIABLE, []:
            return {"p": P, "q": Q}[node.detail].entry
        case Op.CONSTANT, []:
            return _constant(node.detail)
        case Op.LENGTH, _:
            return {TOKENS: LENGTH, CONTENT: LENGTH - 1, (ONE,): sympy.Integer(1)}[over[0]]
        case Op.SUM | Op.MAX | Op.FIRST | Op.EXPAND, [x] if over in ((), ((ONE,),)):
            return x
        case Op.SUM, [x]:
            return Total(x) if over == (TOKENS,) else ContentTotal(x)
        case Op.MAX, [x]:
            return Largest(x) if over == (TOKENS,) else ContentLargest(x)
        case Op.FIRST, [x]:
            return at_token(x, {row.entry: sink(row) for row in (P, Q)})
        case Op.REST, [x]:
            return at_token(x, {row.entry: row.content_entry for row in (P, Q)})
        case Op.APPLY, [x] if node.detail in _FUNCTIONS:
            return _FUNCTIONS[node.detail](x)
        case Op.POWER, [x]:
            return x**node.detail
        case op, _ if op in _ENTRYWISE:
            return _ENTRYWISE[op](*args)
    raise OutOfReachError(f"there is no rule for {node.op}")


_ENTRYWISE = {
    Op.ADD: sympy.Add,
    Op.SUBTRACT: lambda a, b: a - b,
    Op.MULTIPLY: sympy.Mul,
    Op.WEIGHTED: sympy.Mul,
    Op.DIVIDE: lambda a, b: a / b,
    Op.MAXIMUM: sympy.Max,
    Op.ABS: sympy.Abs,
    Op.SQRT: sympy.sqrt,
    Op.LOG: sympy.log,
    Op.EXP: sympy.exp,
}


def _constant(value: Fraction) -> Expr:
    """A rounded one becomes a symbol, so that the proof covers whatever it was rounded from."""
    if min(abs(value.numerator), value.denominator) < _ROUNDED:
        return sympy.Rational(value)
    size = sympy.Symbol(f"constant_{abs(value)}", positive=True)
    return size if value > 0 else -size


def at_token(expr: Expr, entries: dict[Expr, Expr]) -> Expr:
    """Replace this token's entries, and leave alone those that a reduction runs over."""
    return expr.xreplace({**{each: each for each in expr.atoms(Reduction)}, **entries})


def with_rows(expr: Expr, first: RowSymbols, second: RowSymbols) -> Expr:
    return expr.xreplace(dict(zip((*P, *Q), (*first, *second), strict=True)))


def ignores_rows(expr: Expr) -> bool:
    return not expr.has(*P, *Q)


def is_constant(expr: Expr) -> bool:
    """The same for all rows, and for all lengths."""
    return ignores_rows(expr) and not expr.has(EXTRA_TOKENS, Reduction)


def is_positive(expr: Expr) -> bool:
    return bool(expr.is_positive or factored(expr).is_positive)


def is_nonnegative(expr: Expr) -> bool:
    return bool(expr.is_nonnegative or factored(expr).is_nonnegative)


def is_smooth(expr: Expr) -> bool:
    """Whether it has derivatives for all positive entries, but for kinks of `Abs` and `Max`."""
    roots = [x.base for x in expr.atoms(sympy.Pow) if not (x.exp.is_integer and x.exp.is_positive)]
    logarithms = [x.args[0] for x in expr.atoms(sympy.log)]
    return not expr.has(sympy.acos) and all(map(is_positive, roots + logarithms))


def is_zero(expr: Expr) -> bool:
    expr = _canonical(expr)
    return bool(
        expr == 0 or (_is_small(expr) and sympy.together(expr).as_numer_denom()[0].expand() == 0)
    )


def _is_small(expr: Expr) -> bool:
    return bool(expr.count_ops() <= _MOST_OPERATIONS_SIMPLIFIED)


def factored(expr: Expr) -> Expr:
    """Powers with long fractions as exponents would make polynomials of a huge degree."""
    exponents = [x.exp for x in expr.atoms(sympy.Pow) if x.exp.is_Rational]
    is_tame = _is_small(expr) and all(abs(x.p) <= _LARGEST_DEGREE_FACTORED for x in exponents)
    return sympy.factor(expr) if is_tame else sympy.factor_terms(sympy.together(expr))


def _canonical(expr: Expr) -> Expr:
    """Sums are split into their terms, and logarithms of positive products into their factors."""
    if not expr.args:
        return expr
    args = [_canonical(arg) for arg in expr.args]
    if isinstance(expr, Total | ContentTotal):
        return sympy.Add(*(_scaled_total(expr.func, x) for x in sympy.Add.make_args(args[0])))
    if isinstance(expr, sympy.log):
        return sympy.expand_log(sympy.log(factored(args[0])), factor=False).expand(log=False)
    return sympy.expand(expr.func(*args), deep=False, log=False)


def _scaled_total(total: Any, term: Expr) -> Expr:
    factors = sympy.Mul.make_args(term)
    entries = [symbol for row in (P, Q, R) for symbol in row[:2]]
    varying = [x for x in factors if at_token(x, dict.fromkeys(entries, sympy.Dummy())) != x]
    fixed = [x for x in factors if x not in varying]
    return sympy.Mul(*fixed) * total(sympy.Mul(*varying))
