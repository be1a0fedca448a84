"""NumPy's sums, statistics, norms and products."""

import math
import operator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from headproof.checks.libraries.arrays import Operation, call, cast, lifted


class _SignAndLog(NamedTuple):
    sign: Any
    logabsdet: Any


def _reducing(ufunc: str) -> Operation:
    return lambda a, axis=None, *, keepdims=False: call(
        f"numpy.{ufunc}.reduce", lifted(a), axis, keepdims=keepdims
    )


_sum, _max, _min = map(_reducing, ("add", "maximum", "minimum"))


def _with_initial(reduction: Operation) -> Operation:
    def extreme(a: Any, *rest: Any, initial: Any = None, **options: Any) -> Any:
        if initial is not None and (rest or options):
            raise ValueError("an initial value is supported for whole arrays only")
        return reduction(a if initial is None else np.append(lifted(a), initial), *rest, **options)

    return extreme


def _masked_sum(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    return _sum(a if where is True else np.where(where, lifted(a), 0), axis, keepdims=keepdims)


def _mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _sum(a, axis, keepdims=keepdims) / _count(a, axis)


def _count(a: Any, axis: Any) -> Any:
    shape = lifted(a).shape
    return math.prod(shape if axis is None else [shape[at] for at in np.atleast_1d(axis)])


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    if lifted(weights).shape != lifted(a).shape:
        return np.moveaxis(lifted(a), axis, -1) @ vector(weights) / _sum(weights)
    return _sum(lifted(a) * weights, axis) / _sum(weights, axis)


def _variance(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = _sum((lifted(a) - _mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / (_count(a, axis) - ddof)


def _covariance(x: Any, y: Any = None, rowvar: bool = True, *, ddof: int = 1) -> Any:
    parts = [lifted(each) for each in (x, y) if each is not None]
    rows = np.vstack([each if rowvar else each.T for each in parts])
    centred = rows - _mean(rows, -1, keepdims=True)
    return np.squeeze(centred @ centred.T) / (rows.shape[-1] - ddof)


def _correlation(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = _covariance(x, y, rowvar)
    spread = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spread, spread)


def _quantile(a: Any, q: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    if keepdims:
        return np.expand_dims(_quantile(a, q, axis), axis)  # type: ignore[arg-type]
    ordered = np.moveaxis(np.sort(lifted(a), axis=axis), axis or 0, 0)
    position = lifted(q) * (len(ordered) - 1)
    below = cast(position, int)
    above = np.minimum(below + 1, len(ordered) - 1)
    share = (position - below)[(..., *[None] * (ordered.ndim - 1))]
    return ordered[below] + share * (ordered[above] - ordered[below])


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    axes = tuple(range(lifted(x).ndim) if axis is None else np.atleast_1d(axis).tolist())
    if ord is None or len(axes) == 1:
        return vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)
    norms = _matrix_norm(np.moveaxis(lifted(x), axes, (-2, -1)), ord=ord)
    return np.expand_dims(norms, axes) if keepdims else norms


def _matrix_norm(x: Any, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    if keepdims:
        return _matrix_norm(x, ord=ord)[..., None, None]
    if ord == "fro":
        return vector_norm(x, axis=(-2, -1))
    if ord == "nuc":
        return _sum(call("numpy.linalg.svdvals", x), -1)
    if abs(ord) == 2:
        return call("spectral_norm", x) if ord > 0 else _min(call("numpy.linalg.svdvals", x), -1)
    extreme = _max if ord > 0 else _min
    return extreme(_sum(abs(lifted(x)), -2 if abs(ord) == 1 else -1), -1)


def vector_norm(x: Any, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    if ord == 2:
        return np.sqrt(_sum(lifted(x) ** 2, axis, keepdims=keepdims))
    sizes = abs(lifted(x))
    if ord == 0:
        return _sum(sizes != 0, axis, keepdims=keepdims)
    if abs(ord) == math.inf:
        return (_max if ord > 0 else _min)(sizes, axis, keepdims=keepdims)
    return _sum(sizes**ord, axis, keepdims=keepdims) ** (1 / lifted(ord))


def matmul(a: Any, b: Any) -> Any:
    left, right = lifted(a), lifted(b)
    if right.ndim == 1:
        return _sum(left * right, -1)
    if left.ndim == 1:
        return _sum(left[:, None] * right, -2)
    return _sum(left[..., None] * right[..., None, :, :], -2)


def _dot(a: Any, b: Any) -> Any:
    ranks_of_both = lifted(a).ndim, lifted(b).ndim
    if max(ranks_of_both) > 2:
        raise ValueError("only vectors and matrices are supported")
    return lifted(a) @ b if all(ranks_of_both) else lifted(a) * b


def _solve(a: Any, b: Any) -> Any:
    return call("numpy.linalg.inv", a) @ lifted(b)


def _slogdet(a: Any) -> Any:
    determinant = call("numpy.linalg.det", a)
    return _SignAndLog(np.sign(determinant), np.log(abs(determinant)))


def _matrix_power(a: Any, n: int) -> Any:
    factor = lifted(a) if n > 0 else call("numpy.linalg.inv", a)
    return reduce(operator.matmul, [factor] * abs(n))


def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return _sum(call("numpy.diagonal", lifted(a), offset, axis1, axis2), -1)


def _accumulating(ufunc: str) -> Operation:
    def accumulate(a: Any, axis: int | None = None) -> Any:
        return call(
            f"numpy.{ufunc}.accumulate", np.ravel(lifted(a)) if axis is None else a, axis or 0
        )

    return accumulate


def _diff(a: Any, n: int = 1, axis: int = -1, *, prepend: Any = None, append: Any = None) -> Any:
    array = np.swapaxes(lifted(a), axis, -1)
    if prepend is not None or append is not None:
        array = np.hstack([part for part in (prepend, vector(a), append) if part is not None])
    for _ in range(n):
        array = array[..., 1:] - array[..., :-1]
    return np.swapaxes(array, axis, -1)


def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    long, short = sorted((lifted(a), lifted(v)), key=len, reverse=True)
    width = len(short)
    full: Any = sum(np.pad(long * weight, (i, width - 1 - i)) for i, weight in enumerate(short))
    start = {"full": 0, "same": (width - 1) // 2, "valid": width - 1}[mode]
    length = {"full": len(long) + width - 1, "same": len(long), "valid": len(long) - width + 1}
    return full[start : start + length[mode]]


def vector(a: Any) -> Any:
    if lifted(a).ndim != 1:
        raise ValueError("only a vector is supported")
    return lifted(a)


def _trapezoid(y: Any, x: Any = None, dx: Any = 1) -> Any:
    return _sum((vector(y)[1:] + y[:-1]) / 2 * (dx if x is None else _diff(x)))


def _gradient(f: Any) -> Any:
    steps = _diff(vector(f))
    return np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:]])


def _without_nan(reduction: Operation, neutral: float) -> Operation:
    return lambda a, *rest, **options: reduction(
        np.where(np.isnan(lifted(a)), neutral, lifted(a)), *rest, **options
    )


_BY_NAME: dict[str, Operation] = {
    **dict.fromkeys(("max", "amax"), _with_initial(_max)),
    **dict.fromkeys(("min", "amin"), _with_initial(_min)),
    "sum": _masked_sum,
    "prod": _reducing("multiply"),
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
    "nanmean": lambda a, axis=None: np.nansum(lifted(a), axis) / _sum(~np.isnan(lifted(a)), axis),
    "median": lambda a, *rest, **options: _quantile(a, 0.5, *rest, **options),
    "quantile": _quantile,
    "percentile": lambda a, q, *rest, **options: _quantile(a, lifted(q) / 100, *rest, **options),
    "cumsum": _accumulating("add"),
    "cumprod": _accumulating("multiply"),
    "diff": _diff,
    "ediff1d": lambda a: _diff(np.ravel(lifted(a))),
    "convolve": _convolve,
    "trace": _trace,
    "linalg.norm": _norm,
    "linalg.vector_norm": vector_norm,
    "linalg.matrix_norm": _matrix_norm,
    "linalg.solve": _solve,
    "linalg.lstsq": lambda a, b, rcond=None: (
        call("numpy.linalg.pinv", a) @ lifted(b),
        *[None] * 3,
    ),
    "linalg.slogdet": _slogdet,
    "linalg.matrix_power": _matrix_power,
    "linalg.multi_dot": lambda arrays: reduce(_dot, arrays),
    "matmul": matmul,
    "dot": _dot,
    "inner": lambda a, b: _dot(a, lifted(b).T),
    "vdot": lambda a, b: _sum(np.ravel(lifted(a)) * np.ravel(lifted(b))),
    "vecdot": lambda a, b, axis=-1: _sum(lifted(a) * b, axis),
    "outer": lambda a, b: np.ravel(lifted(a))[:, None] * np.ravel(lifted(b)),
    "trapezoid": _trapezoid,
    "gradient": _gradient,
    "bincount": lambda x, weights=None: matmul(
        np.eye(max(x) + 1, dtype=int)[x].T, np.ones_like(x) if weights is None else weights
    ),
}
OPERATIONS = {f"numpy.{name}": operation for name, operation in _BY_NAME.items()} | {
    "spectral_norm": lambda x: _max(call("numpy.linalg.svdvals", x), -1)
}
