"""NumPy's functions of whole arrays: making, rearranging, sorting and reducing them."""

import math
import operator
from functools import partial, reduce
from typing import Any

import numpy as np

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array, Operation, call, cast, entries_of, exact, ranks
from headproof.checks.exact.libraries.numpy_ufuncs import along

_sum = along(reals.total)
_max = along(partial(reduce, reals.maximum))
_min = along(partial(reduce, reals.minimum))


def _rearranging(function: Operation) -> Operation:
    """NumPy only moves the entries about, and may add zeros."""
    return lambda a, *rest, **options: _from_objects(function(entries_of(a), *rest, **options))


def _joining(function: Operation) -> Operation:
    def join(parts: Any, *rest: Any, **options: Any) -> Any:
        return _from_objects(function([entries_of(part) for part in parts], *rest, **options))

    return join


def _from_objects(result: Any) -> Any:
    return [exact(part) for part in result] if isinstance(result, list) else exact(result)


def _by_order(function: Operation) -> Operation:
    return lambda a, *rest, **options: function(ranks(a), *rest, **options)


def _by_support(function: Operation) -> Operation:
    return lambda a, *rest, **options: function(exact(a) != 0, *rest, **options)


def _reordering(indices_of: Operation) -> Operation:
    def reorder(a: Any, *rest: Any, axis: int | None = -1, **options: Any) -> Array:
        indices = indices_of(ranks(a), *rest, axis=axis, **options)
        return Array(np.take_along_axis(entries_of(a), indices, axis))

    return reorder


def _array(a: Any, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Any:
    array = Array(np.array(entries_of(a), copy=copy or None, ndmin=ndmin))
    return array if dtype is None else cast(array, dtype)


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _array(Array(np.broadcast_to(entries_of(fill_value), shape)), dtype)


def _arange(*ends: Any) -> Any:
    start, stop, step = {1: (0, *ends, 1), 2: (*ends, 1), 3: ends}[len(ends)]
    return start + exact(range(int(np.ceil((exact(stop) - start) / step)))) * step


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return start + (exact(stop) - start) * np.arange(num) / max(num - endpoint, 1)


def _geomspace(start: Any, stop: Any, num: int = 50) -> Any:
    return start * (exact(stop) / start) ** _linspace(0, 1, num)


def _select(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = _where(condition, choice, default)
    return default


def _vector(a: Any) -> Array:
    if exact(a).ndim != 1:
        raise ValueError("only a vector is supported")
    return exact(a)


def _trapezoid(y: Any, x: Any = None, dx: Any = 1) -> Any:
    return _sum((_vector(y)[1:] + y[:-1]) / 2 * (dx if x is None else _diff(x)))


def _gradient(f: Any) -> Any:
    steps = _diff(_vector(f))
    return np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:]])


def _where(condition: Any, *choices: Any) -> Any:
    mask = exact(condition) != 0
    return Array(np.where(mask, *map(entries_of, choices))) if choices else np.nonzero(mask)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, **by_name: Any) -> Any:
    low, high = by_name.pop("min", a_min), by_name.pop("max", a_max)
    raised = np.maximum(exact(a), -math.inf if low is None else low)
    return np.minimum(raised, math.inf if high is None else high, **by_name)


def _masked_sum(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    return _sum(a if where is True else _where(where, a, 0), axis, keepdims=keepdims)


def _mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    sums = _sum(a, axis, keepdims=keepdims)
    return sums * sums.size / exact(a).size if exact(a).size else exact(math.nan)


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return _mean(a, axis)
    if exact(weights).shape != exact(a).shape:
        raise ValueError("the weights need the array's shape")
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


def _pad(a: Any, pad_width: Any, mode: Any = "constant") -> Any:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise ValueError("this mode computes new entries")
    return exact(np.pad(entries_of(a), pad_width, mode))


def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    together = ranks(np.append(exact(a), v))
    return np.searchsorted(together[: len(a)], together[len(a) :], side).reshape(exact(v).shape)[()]


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    near = abs(exact(a) - b) <= atol + rtol * abs(exact(b))
    return near & np.isfinite(exact(b)) | (exact(a) == b)


def _nan_to_num(x: Any, nan: Any = 0, posinf: Any = None, neginf: Any = None) -> Any:
    array, largest = exact(x), np.finfo(float).max
    array = _where(np.isnan(array), nan, array)
    ends = _where(np.isinf(array), array, 0)
    array = _where(ends > 0, largest if posinf is None else posinf, array)
    return _where(ends < 0, -largest if neginf is None else neginf, array)


def _without_nan(reduction: Operation, neutral: float) -> Operation:
    return lambda a, axis=None: reduction(_where(np.isnan(exact(a)), neutral, a), axis)


def _sort_in_place(a: Array, **options: Any) -> None:
    a[...] = np.sort(a, **options)


def _vectorize(function: Operation, otypes: Any = None) -> Operation:
    def each(*arrays: Any) -> Array:
        apply = np.frompyfunc(
            lambda *x: entries_of(function(*map(Array, x))).item(), len(arrays), 1
        )
        return Array(apply(*map(entries_of, arrays)))

    return each


def _to_list(a: Array) -> Any:
    return [_to_list(item) for item in a] if a.ndim else a


_REARRANGING = """reshape ravel squeeze expand_dims transpose swapaxes moveaxis flip roll take
    take_along_axis repeat tile delete copy atleast_1d atleast_2d broadcast_to diag diagonal triu
    tril split array_split"""
_BY_NAME: dict[str, Operation] = {
    **{name: _rearranging(getattr(np, name)) for name in _REARRANGING.split()},
    **{n: _joining(getattr(np, n)) for n in ("concatenate", "stack", "hstack", "vstack")},
    **{n: _by_order(getattr(np, n)) for n in ("argmax", "argmin", "argsort", "argpartition")},
    **{
        name: _by_support(getattr(np, name))
        for name in ("all", "any", "nonzero", "flatnonzero", "count_nonzero")
    },
    **dict.fromkeys(("asarray", "asanyarray", "ascontiguousarray"), partial(_array, copy=False)),
    **dict.fromkeys(("float64", "float32", "longdouble", "real"), exact),
    **dict.fromkeys(("zeros", "empty"), lambda shape, dtype=None: _full(shape, 0, dtype)),
    **dict.fromkeys(("zeros_like", "empty_like"), lambda a: _full(exact(a).shape, 0)),
    **dict.fromkeys(("eye", "identity"), lambda n: exact(np.eye(n, dtype=int))),
    **dict.fromkeys(("max", "amax"), _max),
    **dict.fromkeys(("min", "amin"), _min),
    **dict.fromkeys(
        ("round", "around"),
        lambda a, decimals=0: np.rint(exact(a) * exact(10) ** decimals) / exact(10) ** decimals,
    ),
    "array": _array,
    "fromiter": lambda items, dtype=None: _array(list(items), dtype),
    "ones": lambda shape, dtype=None: _full(shape, 1, dtype),
    "ones_like": lambda a: _full(exact(a).shape, 1),
    "full": _full,
    "full_like": lambda a, fill_value: _full(exact(a).shape, fill_value),
    "arange": _arange,
    "linspace": _linspace,
    "geomspace": _geomspace,
    "logspace": lambda start, stop, num=50: 10 ** _linspace(start, stop, num),
    "r_": _joining(np.hstack),
    "select": _select,
    "trapezoid": _trapezoid,
    "gradient": _gradient,
    "bincount": lambda x, weights=None: _matmul(
        np.eye(max(x) + 1, dtype=int)[x].T, np.ones_like(x) if weights is None else weights
    ),
    "shape": lambda a: exact(a).shape,
    "ndim": lambda a: exact(a).ndim,
    "size": lambda a, axis=None: np.size(entries_of(a), axis),
    "isscalar": lambda a: not exact(a).ndim,
    "iscomplexobj": lambda a: False,
    "column_stack": _joining(np.column_stack),
    "append": lambda a, values, axis=None: Array(
        np.append(entries_of(a), entries_of(values), axis)
    ),
    "insert": lambda a, at, values: Array(np.insert(entries_of(a), at, entries_of(values))),
    "pad": _pad,
    "sort": _reordering(np.argsort),
    "partition": _reordering(np.argpartition),
    "searchsorted": _searchsorted,
    "where": _where,
    "clip": _clip,
    "nan_to_num": _nan_to_num,
    "isclose": _isclose,
    "allclose": lambda *arguments, **options: bool(np.all(_isclose(*arguments, **options))),
    "array_equal": lambda a, b: exact(a).shape == exact(b).shape and bool(np.all(exact(a) == b)),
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
    "median": lambda a: _quantile(a, 0.5),
    "quantile": _quantile,
    "percentile": lambda a, q: _quantile(a, exact(q) / 100),
    "cumsum": _accumulating("add"),
    "cumprod": _accumulating("multiply"),
    "diff": _diff,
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
    "vectorize": _vectorize,
    "ndarray.astype": lambda a, dtype, copy=True: _array(a, dtype, copy=copy),
    "ndarray.reshape": _rearranging(np.ndarray.reshape),
    "ndarray.flatten": _rearranging(np.ndarray.flatten),
    "ndarray.fill": lambda a, value: operator.setitem(a, ..., value),
    "ndarray.sort": _sort_in_place,
    "ndarray.partition": lambda a, kth: operator.setitem(a, ..., np.partition(a, kth)),
    "ndarray.real": exact,
    "ndarray.item": lambda a: Array(a.entries.item()),
    "ndarray.tolist": _to_list,
}
OPERATIONS = {f"numpy.{name}": operation for name, operation in _BY_NAME.items()}
