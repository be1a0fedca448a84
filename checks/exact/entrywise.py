"""The basic operations on exact numbers that go entry by entry, with their reductions."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import arb

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array, entries_of
from headproof.checks.exact.constants import is_inexact
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import Real, Undecided
from headproof.checks.libraries.arrays import Operation, lifted
from headproof.checks.libraries.numpy_ufuncs import ufuncs


def _entrywise(function: Callable[..., Real], inputs: int) -> Operation:
    vectorised = np.frompyfunc(function, inputs, 1)
    # Naming `out` refuses one more array, which would be written to unseen.
    return lambda *arrays: Array(vectorised(*map(entries_of, arrays), out=None))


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


def _along(function: Callable[[Any], Real]) -> Operation:
    """The reduction that applies `function` to the entries along some axes."""

    def reduction(array: Any, axis: Any = 0, *, keepdims: bool = False) -> Array:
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
    ufunc: Any = np.frompyfunc(function, 2, 1)

    def accumulate(a: Any, axis: int = 0) -> Array:
        return Array(ufunc.accumulate(entries_of(a), axis))

    return {
        f"numpy.{name}.reduce": _along(partial(reduce, function)),
        f"numpy.{name}.reduceat": lambda a, starts: Array(ufunc.reduceat(entries_of(a), starts)),
        f"numpy.{name}.accumulate": accumulate,
    }


def _sign(x: Real) -> Real:
    return x if reals.is_nan(x) else reals.ONE * int(reals.sign(x))


def _xlogy(x: Real, y: Real) -> Real:
    if reals.known_sign(x) == 0 and not reals.is_nan(y):
        return reals.ZERO
    return reals.multiply(x, reals.apply("log", y))


def _rel_entr(x: Real, y: Real) -> Real:
    if reals.is_nan(x) or reals.is_nan(y):
        return math.nan
    if reals.sign(x) > 0 and reals.sign(y) > 0:
        return _xlogy(x, reals.divide(x, y))
    return reals.ZERO if reals.sign(x) == 0 and reals.sign(y) >= 0 else math.inf


def _erf(x: Real) -> Real:
    if isinstance(x, float):
        raise ValueError("erf needs a finite number")
    if reals.known_sign(x) == 0:
        return reals.ZERO
    return Ball(arb.erf(reals.enclosure(x)), "erf", (x,))


def _astype(array: Array, name: str) -> Any:
    if "float" in name or "object" in name:
        return lifted(array)
    if "int" not in name:
        raise ValueError(f"no number here is a {name}")
    whole = entries_of(np.trunc(lifted(array)))
    # NumPy raises here for a number that the type cannot hold, where a cast would wrap it around.
    integers = np.array([int(x.p) for x in whole.flat], name.removeprefix("torch."))
    return integers.reshape(whole.shape)


_orders = np.frompyfunc(reals.order, 2, 1)

_BINARY: dict[str, Callable[[Real, Real], Real]] = {
    "add": reals.add,
    "subtract": reals.subtract,
    "multiply": reals.multiply,
    "divide": reals.divide,
    "power": reals.power,
    "maximum": reals.maximum,
    "minimum": reals.minimum,
}
_ONE_INPUT: dict[str, Operation] = {
    **{name: _entrywise(partial(reals.apply, name), 1) for name in reals.FUNCTIONS},
    "negative": _entrywise(reals.negative, 1),
    "absolute": _entrywise(reals.absolute, 1),
    "floor": _entrywise(reals.floor, 1),
    "rint": _entrywise(reals.nearest_whole, 1),
    "sign": _entrywise(_sign, 1),
    "isnan": _test(math.isnan),
    "isinf": _test(math.isinf),
    "isfinite": _test(math.isfinite),
}
_TWO_INPUTS: dict[str, Operation] = {
    **{name: _entrywise(function, 2) for name, function in _BINARY.items()},
    "less": _comparison(operator.lt),
    "less_equal": _comparison(operator.le),
    "greater": _comparison(operator.gt),
    "greater_equal": _comparison(operator.ge),
    "equal": _comparison(operator.eq),
    "not_equal": _comparison(operator.ne),
}
OPERATIONS: dict[str, Operation] = {
    **ufuncs(_ONE_INPUT, _TWO_INPUTS),
    **{key: x for name, each in _BINARY.items() for key, x in _methods(name, each).items()},
    "numpy.add.reduce": _along(reals.total),
    "numpy.multiply.reduce": _along(lambda entries: reduce(reals.multiply, [reals.ONE, *entries])),
    "scipy.special.erf": _entrywise(_erf, 1),
    "scipy.special.xlogy": _entrywise(_xlogy, 2),
    "scipy.special.rel_entr": _entrywise(_rel_entr, 2),
    "astype": _astype,
}
