"""NumPy's sums, statistics, norms and products."""

import math
from functools import partial, reduce
from typing import Any

import numpy as np

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array, Operation, call, cast, entries_of, exact
from headproof.checks.exact.libraries.numpy_ufuncs import along

_sum = along(reals.total)
_max = along(partial(reduce, reals.maximum))
_min = along(partial(reduce, reals.minimum))


def _with_initial(reduction: Operation) -> Operation:
    def extreme(a: Any, *rest: Any, initial: Any = None, **options: Any) -> Any:
        if initial is not None and (rest or options):
            raise ValueError("an initial value is supported for whole arrays only")
        return reduction(a if initial is None else np.append(exact(a), initial), *rest, **options)

    return extreme


def _masked_sum(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    return _sum(a if where is True else np.where(where, exact(a), 0), axis, keepdims=keepdims)


def _mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    sums = _sum(a, axis, keepdims=keepdims)
    return sums * sums.size / exact(a).size if exact(a).size else exact(math.nan)


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    if exact(weights).shape != exact(a).shape:
        return _matmul(np.moveaxis(exact(a), axis, -1), _vector(weights)) / _sum(weights)
    return _sum(exact(a) * weights, axis) / _sum(weights, axis)


def _variance(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = _sum((exact(a) - _mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / (exact(a).size // squares.size - ddof)


def _covariance(x: Any, y: Any = None, *, ddof: int = 1) -> Any:
    rows = exact(x if y is None else [x, y])
    centred = rows - _mean(rows, -1, keepdims=True)
    return _matmul(centred, centred.T) / (rows.shape[-1] - ddof)


def _correlation(x: Any, y: Any = None) -> Any:
    covariance = _covariance(x, y)
    spread = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spread, spread)


def _quantile(a: Any, q: Any) -> Any:
    ordered = np.sort(exact(a), axis=None)
    position = exact(q) * (ordered.size - 1)
    below = cast(position, int)
    above = np.minimum(below + 1, ordered.size - 1)
    return ordered[below] + (position - below) * (ordered[above] - ordered[below])


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    sizes = abs(exact(x))
    if ord is None or ord == "fro":
        return np.sqrt(_sum(sizes**2, axis, keepdims=keepdims))
    if sizes.ndim != 1 and not isinstance(axis, int):
        raise ValueError("norms of matrices are not supported")
    if ord == 0:
        return _sum(sizes != 0, axis, keepdims=keepdims)
    if abs(ord) == math.inf:
        return (_max if ord > 0 else _min)(sizes, axis, keepdims=keepdims)
    return _sum(sizes**ord, axis, keepdims=keepdims) ** (1 / exact(ord))


def _matmul(a: Any, b: Any) -> Any:
    left, right = exact(a), exact(b)
    if right.ndim == 1:
        return _sum(left * right, -1)
    if left.ndim == 1:
        return _sum(left[:, None] * right, -2)
    return _sum(left[..., None] * right[..., None, :, :], -2)


def _dot(a: Any, b: Any) -> Any:
    ranks_of_both = exact(a).ndim, exact(b).ndim
    if max(ranks_of_both) > 2:
        raise ValueError("only vectors and matrices are supported")
    return _matmul(a, b) if all(ranks_of_both) else exact(a) * b


def _einsum(subscripts: str, *operands: Any) -> Any:
    """NumPy does the bookkeeping, on arrays whose entries are exact scalars."""
    boxed = [np.frompyfunc(Array, 1, 1)(entries_of(operand)) for operand in operands]
    return exact(np.einsum(subscripts, *boxed))


def _accumulating(ufunc: str) -> Operation:
    def accumulate(a: Any, axis: int | None = None) -> Any:
        return call(
            f"numpy.{ufunc}.accumulate", np.ravel(exact(a)) if axis is None else a, axis or 0
        )

    return accumulate


def _diff(a: Any, n: int = 1, axis: int = -1, *, prepend: Any = (), append: Any = ()) -> Any:
    array = exact(a)
    if array.ndim == 1:
        array = Array(np.hstack([entries_of(part) for part in (prepend, array, append)]))
    elif exact(prepend).size or exact(append).size:
        raise ValueError("only a vector can be extended")
    for _ in range(n):
        array = np.delete(array, 0, axis) - np.delete(array, -1, axis)
    return array


def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted((exact(a), exact(v)), key=len, reverse=True)
    width = len(short)
    full: Any = sum(np.pad(long * weight, (i, width - 1 - i)) for i, weight in enumerate(short))
    start = {"full": 0, "same": (width - 1) // 2, "valid": width - 1}[mode]
    length = {"full": len(long) + width - 1, "same": len(long), "valid": len(long) - width + 1}
    return full[start : start + length[mode]]


def _vector(a: Any) -> Any:
    if exact(a).ndim != 1:
        raise ValueError("only a vector is supported")
    return exact(a)


def _trapezoid(y: Any, x: Any = None, dx: Any = 1) -> Any:
    return _sum((_vector(y)[1:] + y[:-1]) / 2 * (dx if x is None else _diff(x)))


def _gradient(f: Any) -> Any:
    steps = _diff(_vector(f))
    return np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:]])


def _without_nan(reduction: Operation, neutral: float) -> Operation:
    return lambda a, axis=None: reduction(np.where(np.isnan(exact(a)), neutral, exact(a)), axis)


_BY_NAME: dict[str, Operation] = {
    **dict.fromkeys(("max", "amax"), _with_initial(_max)),
    **dict.fromkeys(("min", "amin"), _with_initial(_min)),
    "sum": _masked_sum,
    "prod": along(lambda entries: reduce(reals.multiply, [reals.ONE, *entries])),
    "nansum": _without_nan(_sum, 0),
    "nanmax": _without_nan(_max, -math.inf),
    "nanmin": _without_nan(_min, math.inf),
    "ptp": lambda a, axis=None: _max(a, axis) - _min(a, axis),
    "mean": _mean,
    "average": _average,
    "var": _variance,
    "std": lambda *arguments, **options: np.sqrt(_variance(*arguments, **options)),
    "cov": _covariance,
    "corrcoef": _correlation,
    "nanmean": lambda a: _mean(exact(a)[~np.isnan(exact(a))]),
    "median": along(lambda entries: _quantile(list(entries), 0.5).entries.item()),
    "quantile": _quantile,
    "percentile": lambda a, q: _quantile(a, exact(q) / 100),
    "cumsum": _accumulating("add"),
    "cumprod": _accumulating("multiply"),
    "diff": _diff,
    "ediff1d": lambda a: _diff(np.ravel(exact(a))),
    "convolve": _convolve,
    "trace": lambda a: _sum(np.diagonal(exact(a))),
    "linalg.norm": _norm,
    "linalg.vector_norm": lambda x, ord=2: _norm(np.ravel(exact(x)), ord),
    "matmul": _matmul,
    "dot": _dot,
    "inner": lambda a, b: _dot(a, exact(b).T),
    "vdot": lambda a, b: _sum(np.ravel(exact(a)) * np.ravel(exact(b))),
    "vecdot": lambda a, b, axis=-1: _sum(exact(a) * b, axis),
    "outer": lambda a, b: np.ravel(exact(a))[:, None] * np.ravel(exact(b)),
    "einsum": _einsum,
    "trapezoid": _trapezoid,
    "gradient": _gradient,
    "bincount": lambda x, weights=None: _matmul(
        np.eye(max(x) + 1, dtype=int)[x].T, np.ones_like(x) if weights is None else weights
    ),
}
OPERATIONS = {f"numpy.{name}": operation for name, operation in _BY_NAME.items()}
