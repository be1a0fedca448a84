"""The sign that a term's shape alone gives it, wherever it is defined."""

from collections.abc import Container, Mapping
from enum import IntEnum

from headproof.theory.terms import Op, Term


class Sign(IntEnum):
    """Listed from least to most known."""

    ANY = 0
    NONNEGATIVE = 1
    POSITIVE = 2


def sign_of(term: Term, of_arguments: Mapping[int, Sign], rows: Container[str]) -> Sign:
    """The sign of all of a term's entries, given those of its arguments by `id`."""
    signs = [of_arguments[id(arg)] for arg in term.args]
    match term.op:
        case Op.VARIABLE:
            return Sign.POSITIVE if term.detail in rows else Sign.ANY
        case Op.CONSTANT:
            return Sign((term.detail >= 0) + (term.detail > 0))
        case Op.LENGTH | Op.EXP:
            return Sign.POSITIVE
        case Op.SUBTRACT | Op.LOG | Op.APPLY | Op.IDENTITY:
            return Sign.ANY
        case Op.ADD if min(signs) is not Sign.ANY:
            return max(signs)
        case Op.MAXIMUM:
            return max(signs)
    is_square = (term.op is Op.POWER and term.detail % 2 == 0) or (
        term.op is Op.MULTIPLY and term.args[0] is term.args[1]
    )
    if is_square or term.op in (Op.ABS, Op.SQRT):
        return max(min(signs), Sign.NONNEGATIVE)
    # What is left are sums, products, quotients and rearrangements.
    return min(signs)
