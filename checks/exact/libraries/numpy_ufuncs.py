"""NumPy's entry-by-entry functions, with their reductions."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array, Operation, entries_of, exact
from headproof.checks.exact.constants import is_inexact
from headproof.checks.exact.reals import Real, Undecided


def entrywise(function: Callable[..., Real], inputs: int) -> Operation:
    vectorised = np.frompyfunc(function, inputs, 1)

    def operation(*arrays: Any) -> Array:
        return Array(vectorised(*map(entries_of, arrays)))

    return operation


def _with_output(operation: Operation, inputs: int) -> Operation:
    def ufunc(*arrays: Any, out: Any = None, where: Any = True) -> Any:
        if len(arrays) != inputs:
            raise TypeError("pass the output by name")
        result = operation(*arrays)
        if out is None and where is True:
            return result
        [target] = out if isinstance(out, tuple) else [out]
        target[...] = np.where(where, result, target)
        return target

    return ufunc


def _comparison(holds: Callable[[Any, int], Any]) -> Operation:
    def compare(a: Any, b: Any) -> Any:
        signs = np.asarray(_orders(entries_of(a), entries_of(b)), dtype=float)
        literals = (x.literal if isinstance(x, Array) else x for x in (a, b))
        # At a tie with 0.1, the decimal and the float that stands for it take different branches.
        if any(isinstance(x, float) and is_inexact(float(x)) for x in literals) and not signs.all():
            raise Undecided
        return holds(signs, 0)

    return compare


def _test(holds: Callable[[float], bool]) -> Operation:
    test = np.frompyfunc(lambda x: holds(x if isinstance(x, float) else 0.0), 1, 1)
    return lambda array: np.asarray(test(entries_of(array)), dtype=bool)[()]


def along(function: Callable[[Any], Real]) -> Operation:
    """The reduction that applies `function` to the entries along some axes."""

    def reduction(array: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
        entries = entries_of(array)
        if entries.ndim <= 1 and axis in (None, 0, -1) and not keepdims:
            return Array(function(entries.flat))
        axes = list(range(entries.ndim)) if axis is None else np.atleast_1d(axis).tolist()
        moved = np.moveaxis(entries, axes, range(-len(axes), 0))
        result = np.empty(moved.shape[: moved.ndim - len(axes)], dtype=object)
        for index in np.ndindex(result.shape):
            result[index] = function(moved[index].flat)
        return Array(np.expand_dims(result, tuple(axes)) if keepdims else result)

    return reduction


def _methods(name: str, function: Callable[[Real, Real], Real]) -> dict[str, Operation]:
    ufunc = np.frompyfunc(function, 2, 1)
    reduction = along(partial(reduce, function))
    return {
        f"{name}.reduce": lambda a, axis=0, **options: reduction(a, axis, **options),
        f"{name}.reduceat": lambda a, starts: Array(ufunc.reduceat(entries_of(a), starts)),
        f"{name}.accumulate": lambda a, axis=0: Array(ufunc.accumulate(entries_of(a), axis)),
    }


def _outer(operation: Operation) -> Operation:
    return lambda a, b: operation(exact(a)[(..., *[None] * exact(b).ndim)], b)


def _sign(x: Real) -> Real:
    return x if reals.is_nan(x) else reals.ONE * int(reals.sign(x))


def _arctan2(y: Any, x: Any) -> Any:
    radius = np.hypot(exact(x), y)
    if not np.all(radius + x > 0):
        raise Undecided
    return 2 * np.arctan(y / (radius + x))


_orders = np.frompyfunc(reals.order, 2, 1)

_BINARY: dict[str, Callable[[Real, Real], Real]] = {
    "add": reals.add,
    "subtract": reals.subtract,
    "multiply": reals.multiply,
    "divide": reals.divide,
    "power": reals.power,
    "float_power": reals.power,
    "maximum": reals.maximum,
    "minimum": reals.minimum,
}
_ONE_INPUT: dict[str, Operation] = {
    **{name: entrywise(partial(reals.apply, name), 1) for name in reals.FUNCTIONS},
    "negative": entrywise(reals.negative, 1),
    "positive": entrywise(lambda x: x, 1),
    "absolute": entrywise(reals.absolute, 1),
    "fabs": entrywise(reals.absolute, 1),
    "floor": entrywise(reals.floor, 1),
    "rint": entrywise(reals.nearest_whole, 1),
    "sign": entrywise(_sign, 1),
    "ceil": lambda x: -np.floor(-exact(x)),
    "trunc": lambda x: np.sign(exact(x)) * np.floor(abs(exact(x))),
    "square": lambda x: exact(x) * x,
    "reciprocal": lambda x: 1 / exact(x),
    "cbrt": lambda x: np.sign(exact(x)) * abs(exact(x)) ** (exact(1) / 3),
    "log2": lambda x: np.log(exact(x)) / np.log(exact(2)),
    "log10": lambda x: np.log(exact(x)) / np.log(exact(10)),
    "log1p": lambda x: np.log(1 + exact(x)),
    "exp2": lambda x: 2 ** exact(x),
    "expm1": lambda x: np.exp(exact(x)) - 1,
    "arctanh": lambda x: np.log((1 + exact(x)) / (1 - exact(x))) / 2,
    "degrees": lambda x: exact(x) * 45 / np.arctan(exact(1)),
    "rad2deg": lambda x: np.degrees(exact(x)),
    "conjugate": exact,
    "isnan": _test(math.isnan),
    "isinf": _test(math.isinf),
    "isfinite": _test(math.isfinite),
}
_TWO_INPUTS: dict[str, Operation] = {
    **{name: entrywise(function, 2) for name, function in _BINARY.items()},
    "less": _comparison(operator.lt),
    "less_equal": _comparison(operator.le),
    "greater": _comparison(operator.gt),
    "greater_equal": _comparison(operator.ge),
    "equal": _comparison(operator.eq),
    "not_equal": _comparison(operator.ne),
    "fmax": lambda a, b: np.where(
        np.isnan(a), b, np.where(np.isnan(b), a, np.maximum(exact(a), b))
    ),
    "fmin": lambda a, b: -np.fmax(-exact(a), -exact(b)),
    "floor_divide": lambda a, b: np.floor(exact(a) / b),
    "remainder": lambda a, b: a - np.floor(exact(a) / b) * b,
    "hypot": lambda a, b: np.sqrt(exact(a) ** 2 + exact(b) ** 2),
    "logaddexp": lambda a, b: np.log(np.exp(exact(a)) + np.exp(exact(b))),
    "arctan2": _arctan2,
    "logical_and": lambda a, b: (exact(a) != 0) & (exact(b) != 0),
    "logical_or": lambda a, b: (exact(a) != 0) | (exact(b) != 0),
    "copysign": lambda a, b: np.where(exact(b) < 0, -1, 1) * abs(exact(a)),
    "heaviside": lambda x, at_zero: np.where(exact(x) == 0, exact(at_zero), exact(x) > 0),
}

OPERATIONS: dict[str, Operation] = {
    f"numpy.{name}": operation
    for name, operation in (
        *((name, _with_output(operation, 1)) for name, operation in _ONE_INPUT.items()),
        *((name, _with_output(operation, 2)) for name, operation in _TWO_INPUTS.items()),
        *(item for name, function in _BINARY.items() for item in _methods(name, function).items()),
        *((f"{name}.outer", _outer(operation)) for name, operation in _TWO_INPUTS.items()),
        ("logaddexp.reduce", lambda a, axis=0: np.log(np.sum(np.exp(exact(a)), axis))),
    )
}
