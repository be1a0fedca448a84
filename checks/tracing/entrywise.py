"""The basic operations on symbols that go entry by entry, with their reductions."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from headproof.checks.libraries.arrays import Operation, lifted
from headproof.checks.libraries.numpy_ufuncs import ufuncs
from headproof.checks.libraries.torch import Chosen
from headproof.checks.tracing.blocks import Block, aligned, combined, reduction
from headproof.checks.tracing.builder import Builder
from headproof.checks.tracing.refusals import CannotTrace
from headproof.checks.tracing.symbols import Symbol, block_of, is_whole, settled, tracing
from headproof.theory.terms import Op, Term
from headproof.theory.terms.signs import Sign

_FUNCTIONS = "arccos arcsin arctan arccosh arcsinh sin cos tan sinh cosh tanh"
_SIGNS_ALLOWED = {
    **{"less": {-1}, "less_equal": {-1, 0}, "equal": {0}},
    **{"greater": {1}, "greater_equal": {0, 1}, "not_equal": {-1, 1}},
}


def _entrywise(rule: Callable[..., Term]) -> Operation:
    """`rule` takes the builder, and then a term for each argument."""

    def operation(*values: Any) -> Symbol:
        blocks = [*map(block_of, values)]
        if all(block.is_bool for block in blocks):
            raise CannotTrace("it does arithmetic on truth values alone")
        return Symbol(combined(partial(rule, tracing().builder), *blocks))

    return operation


def _applying(op: Op, detail: str | None = None) -> Operation:
    def rule(builder: Builder, *terms: Term) -> Term:
        term = builder.apply(op, *terms, detail=detail)
        if not builder.entries_in(term):
            return term
        return tracing().loops.folded(
            term, lambda how, whole: reduction(builder, how, whole, whole.axes[0], -whole.ndim)
        )

    return _entrywise(rule)


def _infinity(value: Any) -> int:
    """1 or −1 for an infinity, which the copy holds as a plain float, and otherwise 0."""
    return int(math.copysign(1, value)) if isinstance(value, float) and math.isinf(value) else 0


def _maximum(a: Any, b: Any) -> Any:
    if -1 in (_infinity(a), _infinity(b)):
        return np.copy(lifted(b if _infinity(a) else a))
    return _applying(Op.MAXIMUM)(a, b)


def _comparison(allowed: set[int]) -> Operation:
    def compare(a: Any, b: Any) -> Any:
        builder = tracing().builder
        if _infinity(a) or _infinity(b):
            holds = _infinity(a) - _infinity(b) in allowed
            return _constantly(holds, b if _infinity(a) else a)
        return settled(
            combined(partial(builder.comparison, allowed=allowed), *map(block_of, (a, b)))
        )

    return compare


def _constantly(truth: bool, value: Any) -> Any:
    """A test whose answer is the same for every finite number."""
    if _infinity(value):
        raise ValueError("only a finite number can be tested")
    block = block_of(value)
    for term in block.terms:
        block.builder.total(term, "tests")
    return settled(block.mapped(lambda _: int(truth)))


def _truths(value: Any) -> Block:
    block = block_of(value)
    return block if block.is_bool else block_of(lifted(value) != 0)


def _logical(op: Op) -> Operation:
    def operation(*values: Any) -> Any:
        blocks = [*map(block_of, values)]
        if not all(
            block.is_bool or type(x) is bool for block, x in zip(blocks, values, strict=True)
        ):
            raise ValueError("only truth values can be joined")
        start = [block_of(1)] if op is Op.SUBTRACT else []
        return settled(combined(partial(tracing().builder.apply, op), *start, *blocks))

    return operation


def _any(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return settled(_truths(a).reduced(Op.MAX, axis, keepdims))


def _where(condition: Any, chosen: Any, other: Any) -> Symbol:
    truths = _truths(condition)
    if all(term is truths.builder.made(1) for term in truths.terms) and _infinity(other):
        other = 0
    if all(term is truths.builder.made(0) for term in truths.terms) and _infinity(chosen):
        chosen = 0
    blocks = block_of(chosen), block_of(other)
    result = combined(truths.builder.where, truths, *blocks)
    return Symbol(replace(result, is_bool=all(block.is_bool for block in blocks)))


def _reducing(op: Op) -> Operation:
    return lambda a, axis=0, *, keepdims=False: Symbol(block_of(a).reduced(op, axis, keepdims))


def _least(a: Any, axis: Any = 0, *, keepdims: bool = False) -> Any:
    return -_reducing(Op.MAX)(-lifted(a), axis, keepdims=keepdims)


def _is_positive(value: Any) -> bool:
    block = block_of(value)
    return all(block.builder.sign(term) is Sign.POSITIVE for term in block.terms)


def _relative_entropy(x: Any, y: Any) -> Any:
    """It is infinite for two negative numbers, though their ratio has a logarithm."""
    return x * (np.log(x / y) if _is_positive(y) else np.log(x) - np.log(y))


def _product(a: Any, axis: Any = 0, *, keepdims: bool = False) -> Any:
    if not _is_positive(a):
        raise CannotTrace("it takes a product of entries that may not be positive")
    return np.exp(np.sum(np.log(lifted(a)), axis, keepdims=keepdims))


def _spectral_norm(matrix: Any) -> Symbol:
    block = block_of(matrix)
    if not block.builder.is_theorem or block.builder.entries_in(block.term):
        raise CannotTrace("it takes a spectral norm, which has a formula only in a theorem")
    _, _ = map(block.plain_axis, range(block.ndim))
    return Symbol(Block.of(block.builder, Term(Op.SPECTRAL, (block.full().term,), ())))


def _where_defined(operation: Operation) -> Operation:
    """The library gives a number where the formula has none, so there must be no such place.

    In a theorem, the proof shows that there is none.
    """

    def checked(*values: Any) -> Any:
        result = operation(*map(lifted, values))
        for term in () if tracing().builder.is_theorem else result.block.terms:
            result.block.builder.total(term, "takes the logarithm of")
        return result

    return checked


def _astype(array: Symbol, name: str) -> Symbol:
    block = array.block
    is_wide = name.removeprefix("torch.") in ("int32", "int64")
    if "int" in name and (block.is_bool or (is_wide and all(map(is_whole, block.terms)))):
        return Symbol(replace(block, is_bool=False))
    if not name.endswith(("float64", "float32", "float128")):
        raise CannotTrace(f"it converts a number to {name}")
    if name.endswith("float32"):
        tracing().is_single = True
        tracing().has_cast |= not block.is_bool
    return Symbol(replace(block, is_bool=False), array)


def _sign(x: Any) -> Any:
    signs = (lifted(x) > 0) * lifted(1) - (lifted(x) < 0) * lifted(1)
    return tracing().lift(signs).typed(None)  # It has the type of x, not that of these masks.


def _broadcast_arrays(*arrays: Any) -> list[Symbol]:
    return [*map(Symbol, aligned([*map(block_of, arrays)]))]


_ONE_INPUT: dict[str, Operation] = {
    **{name: _applying(Op.FUNCTION, name) for name in _FUNCTIONS.split()},
    "negative": _entrywise(Builder.negative),
    "absolute": _applying(Op.ABS),
    "sqrt": _applying(Op.SQRT),
    "log": _applying(Op.LOG),
    "exp": _applying(Op.EXP),
    "sign": _sign,
    "isnan": partial(_constantly, False),
    "isinf": partial(_constantly, False),
    "isfinite": partial(_constantly, True),
    "invert": _logical(Op.SUBTRACT),
}
_TWO_INPUTS: dict[str, Operation] = {
    **{name: _comparison(allowed) for name, allowed in _SIGNS_ALLOWED.items()},
    "add": _applying(Op.ADD),
    "subtract": _applying(Op.SUBTRACT),
    "multiply": _applying(Op.MULTIPLY),
    "divide": _applying(Op.DIVIDE),
    "power": _entrywise(Builder.power),
    "maximum": _maximum,
    "minimum": lambda a, b: -_maximum(*(-x if _infinity(x) else -lifted(x) for x in (a, b))),
    "bitwise_and": _logical(Op.MULTIPLY),
    "bitwise_or": _logical(Op.MAXIMUM),
}
OPERATIONS: dict[str, Operation] = {
    **ufuncs(_ONE_INPUT, _TWO_INPUTS),
    "numpy.add.reduce": _reducing(Op.SUM),
    "numpy.maximum.reduce": _reducing(Op.MAX),
    "numpy.minimum.reduce": _least,
    "numpy.multiply.reduce": _product,
    "spectral_norm": _spectral_norm,
    "numpy.add.accumulate": lambda a, axis=0: Symbol(block_of(a).along(Op.CUMSUM, axis)),
    "numpy.any": _any,
    "numpy.all": lambda a, *rest, **options: ~_any(~settled(_truths(a)), *rest, **options),
    "numpy.count_nonzero": lambda a, axis=None: Symbol(_truths(a).reduced(Op.SUM, axis)),
    "numpy.where": lambda test, *choices: _where(test, *choices) if choices else np.nonzero(test),
    "numpy.broadcast_arrays": _broadcast_arrays,
    "scipy.special.erf": lambda x: _applying(Op.FUNCTION, "erf")(x),
    "scipy.special.xlogy": _where_defined(lambda x, y: x * np.log(y)),
    "scipy.special.rel_entr": _where_defined(_relative_entropy),
    "torch.max.along": lambda x, dim, keepdim=False: Chosen(np.max(x, dim, keepdims=keepdim), None),
    "torch.min.along": lambda x, dim, keepdim=False: Chosen(np.min(x, dim, keepdims=keepdim), None),
    "headproof.theory.terms.weighted": _applying(Op.WEIGHTED),
    "astype": _astype,
    # Where `math` would raise, the formula has no value either.
    "require_defined": lambda result, *_numbers: result,
}
