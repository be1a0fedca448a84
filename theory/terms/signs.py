"""The sign that a term's shape alone gives it, wherever it is defined."""

from collections.abc import Container, Mapping
from enum import IntEnum

from headproof.theory.terms.term import Op, Term


class Sign(IntEnum):
    """Listed from least to most known."""

    ANY = 0
    NONNEGATIVE = 1
    POSITIVE = 2


_KEEP_THE_LEAST_SIGN = frozenset(
    {
        *(Op.MULTIPLY, Op.WEIGHTED, Op.DIVIDE, Op.POWER, Op.SUM, Op.MAX, Op.CUMSUM, Op.MATMUL),
        *(Op.FIRST, Op.REST, Op.EXPAND, Op.CONCATENATE, Op.TRANSPOSE, Op.REVERSE, Op.SORT),
    }
)
_FUNCTIONS_THAT_KEEP_SIGNS = frozenset({"arcsin", "arctan", "arcsinh", "sinh", "tanh", "erf"})


def sign_of(term: Term, of_arguments: Mapping[int, Sign], rows: Container[str]) -> Sign:
    """The sign of all of a term's entries, given those of its arguments by `id`."""
    signs = [of_arguments[id(arg)] for arg in term.args]
    match term.op:
        case Op.VARIABLE:
            return Sign.POSITIVE if term.detail in rows else Sign.ANY
        case Op.CONSTANT:
            return Sign((term.detail >= 0) + (term.detail > 0))
        case Op.ROUNDED:
            return Sign.POSITIVE if term.detail.low > 0 else Sign.ANY
        case Op.LENGTH | Op.EXP:
            return Sign.POSITIVE
        case Op.ADD if min(signs) is not Sign.ANY:
            return max(signs)
        case Op.MAXIMUM:
            return max(signs)
        case Op.ABS | Op.SQRT | Op.RAISE | Op.STEP | Op.SPECTRAL:
            return max(signs[0], Sign.NONNEGATIVE)
        case Op.POWER if term.detail % 2 == 0:
            return max(signs[0], Sign.NONNEGATIVE)
        case Op.MULTIPLY if term.args[0] is term.args[1]:
            return max(signs[0], Sign.NONNEGATIVE)
        case Op.FUNCTION if term.detail in _FUNCTIONS_THAT_KEEP_SIGNS:
            return signs[0]
        case Op.FUNCTION if term.detail in ("arccos", "arccosh", "cosh"):
            return Sign.NONNEGATIVE
    return min(signs) if term.op in _KEEP_THE_LEAST_SIGN else Sign.ANY
