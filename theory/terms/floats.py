"""Float64 evaluation, with an estimate of rounding error that follows the scale of the terms.

The estimate is quick and generous, but not rigorous: it can accept a result, never refute one.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from headproof.theory.rows import Row
from headproof.theory.terms.constants import Enclosure
from headproof.theory.terms.evaluation import (
    REARRANGING,
    Arithmetic,
    Array,
    evaluate,
    operands,
    rearranged,
)
from headproof.theory.terms.term import Op, Term, ordered, weighted

ROUNDING = 2.0**-52
# The smallest normal number, since a process may flush everything below it to zero.
_UNDERFLOW = 2.0**-1022
# Sums are taken pairwise or in blocks, so their error stops growing with their length.
_MOST_ROUNDINGS_IN_A_SUM = 64


def _function(x: Array, name: str) -> Array:
    function = np.vectorize(math.erf, otypes=[float]) if name == "erf" else getattr(np, name)
    return np.asarray(function(x))


FLOATS: Arithmetic = {
    Op.CONSTANT: float,
    Op.ROUNDED: lambda enclosure: enclosure.value,
    Op.ADD: np.add,
    Op.SUBTRACT: np.subtract,
    Op.MULTIPLY: np.multiply,
    Op.WEIGHTED: weighted,
    Op.DIVIDE: np.divide,
    Op.MAXIMUM: np.maximum,
    Op.POWER: np.power,
    Op.RAISE: np.power,
    Op.STEP: lambda x: np.heaviside(x, 0),
    Op.FUNCTION: _function,
    Op.ABS: np.abs,
    Op.SQRT: np.sqrt,
    Op.LOG: np.log,
    Op.EXP: np.exp,
    Op.SUM: np.add.reduce,
    Op.MAX: np.maximum.reduce,
    Op.CUMSUM: np.add.accumulate,
    Op.SORT: np.sort,
    Op.MATMUL: np.matmul,
    Op.SPECTRAL: lambda x: np.linalg.norm(x, 2, (-2, -1)) if np.isfinite(x).all() else np.nan,
}


class Rounded(NamedTuple):
    """Floats, and how far each may be from the true value: NaN or infinity if that is unknown."""

    value: Array
    error: Array

    @classmethod
    def of(cls, given: "Row | Array | Rounded") -> "Rounded":
        if isinstance(given, Rounded):
            return given
        if not isinstance(given, Row):
            return cls(np.asarray(given, dtype=float), np.zeros(np.shape(given)))
        roundings = 4 + np.log2(len(given))
        if given.is_logits:
            roundings = roundings + 2 * np.minimum(-given.log_probs, 1e3)
        return cls(given.probs, given.probs * roundings * ROUNDING + _UNDERFLOW)


def in_floats(roots: Sequence[Term], variables: Mapping[str, Array]) -> list[Array]:
    with np.errstate(all="ignore"):
        values = evaluate(roots, variables, FLOATS)
    return [values[id(root)] for root in roots]


def with_errors(
    roots: Sequence[Term], variables: Mapping[str, Row | Array | Rounded]
) -> list[Rounded]:
    given = {name: Rounded.of(value) for name, value in variables.items()}
    errors: dict[int, Array] = {}
    with np.errstate(all="ignore"):
        values = evaluate(roots, {name: each.value for name, each in given.items()}, FLOATS)
        for node in ordered(roots):
            error: Array | float
            if node.op is Op.VARIABLE:
                error = given[node.detail].error
            elif node.op in REARRANGING:
                error = rearranged(node, operands(node, errors))
            else:
                size = np.abs(values[id(node)])
                error = _inherited(node, size, operands(node, values), operands(node, errors))
                error = error + (size * ROUNDING + _UNDERFLOW)
            errors[id(node)] = np.asarray(error)
    return [Rounded(values[id(root)], errors[id(root)]) for root in roots]


def _inherited(node: Term, size: Array, args: list[Array], errors: list[Array]) -> Array | float:
    """How far the errors in its arguments can move a node whose absolute value is `size`."""
    if node.op in (Op.CONSTANT, Op.LENGTH, Op.IDENTITY):
        return 0.0
    if node.op is Op.ROUNDED:  # A wider doubt must not loosen the comparison with the real code.
        return float(Enclosure.around(node.detail.value, error=0).radius)
    left, right = np.abs(args[0]), np.abs(args[-1])
    left_error, right_error = errors[0], errors[-1]
    error: Array
    match node.op:
        case Op.ADD | Op.SUBTRACT | Op.MAXIMUM:
            error = left_error + right_error
        case Op.MULTIPLY | Op.WEIGHTED:
            error = left * right_error + left_error * (right + right_error)
        case Op.DIVIDE:
            error = (left_error + size * right_error) / np.maximum(right - right_error, 0)
        case Op.POWER:
            error = node.detail * left_error * (left + left_error) ** (node.detail - 1)
        case Op.RAISE:
            bases = np.maximum(left - left_error, 0), left + left_error
            exponents = args[1] - right_error, args[1] + right_error
            corners = (np.abs(base**exponent - size) for base in bases for exponent in exponents)
            error = reduce(np.maximum, corners)
        case Op.STEP:
            error = np.where(left > left_error, 0.0, 1.0)
        case Op.FUNCTION:
            middle = _function(args[0], node.detail)
            ends = (_function(args[0] + side * left_error, node.detail) for side in (-2, 2))
            error = reduce(np.maximum, (np.abs(end - middle) for end in ends))
        case Op.SQRT:
            error = np.fmin(left_error / size, np.sqrt(left_error))
        case Op.LOG:
            error = left_error / np.maximum(left - left_error, 0)
        case Op.EXP:
            error = size * np.expm1(left_error)
        case Op.SUM:
            error = (left_error + left * _summing(left.shape[node.detail])).sum(node.detail)
        case Op.CUMSUM:
            error = (left_error + left * left.shape[node.detail] * ROUNDING).cumsum(node.detail)
        case Op.SORT:
            error = np.broadcast_to(left_error.max(node.detail, keepdims=True), left.shape)
        case Op.MAX:
            error = left_error.max(node.detail)
        case Op.SPECTRAL:
            error = np.linalg.norm(left_error + left * _summing(left.size), axis=(-2, -1))
        case Op.MATMUL:
            left_error = left_error + left * _summing(left.shape[-1])
            error = left_error @ right
            if right_error.any():
                error += (left + left_error) @ right_error
        case _:
            error = left_error
    return error


def _summing(terms: int) -> float:
    return min(terms, _MOST_ROUNDINGS_IN_A_SUM) * ROUNDING
