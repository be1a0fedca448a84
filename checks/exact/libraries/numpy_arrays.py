"""NumPy's functions that make, rearrange, sort and compare whole arrays."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from headproof.checks.exact.arrays import Array, Operation, cast, entries_of, exact, ranks


def _rearranging(function: Operation) -> Operation:
    """NumPy only moves the entries about, and may add zeros. A view stays a view."""

    def rearrange(a: Any, *rest: Any, **options: Any) -> Any:
        def held(part: Any) -> Any:
            return Array(part) if np.may_share_memory(part, entries) else exact(part)

        entries = entries_of(a)
        result = function(entries, *rest, **options)
        return list(map(held, result)) if isinstance(result, list) else held(result)

    return rearrange


def _joining(function: Operation) -> Operation:
    def join(parts: Any, *rest: Any, **options: Any) -> Any:
        return exact(function([entries_of(part) for part in parts], *rest, **options))

    return join


def _spreading(function: Operation) -> Operation:
    return lambda *arrays, **options: [
        Array(part) for part in function(*map(entries_of, arrays), **options)
    ]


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
    always = getattr(copy, "value", copy) == 1  # SciPy passes a member of an enum.
    array = Array(np.array(entries_of(a), copy=always or None, ndmin=ndmin))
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


def _where(condition: Any, *choices: Any) -> Any:
    mask = exact(condition) != 0
    return Array(np.where(mask, *map(entries_of, choices))) if choices else np.nonzero(mask)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, **by_name: Any) -> Any:
    low, high = by_name.pop("min", a_min), by_name.pop("max", a_max)
    raised = np.maximum(exact(a), -math.inf if low is None else low)
    return np.minimum(raised, math.inf if high is None else high, **by_name)


def _pad(a: Any, pad_width: Any, mode: Any = "constant") -> Any:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise ValueError("this mode computes new entries")
    return exact(np.pad(entries_of(a), pad_width, mode))


def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    together = ranks(np.append(exact(a), v))
    return np.searchsorted(together[: len(a)], together[len(a) :], side).reshape(exact(v).shape)[()]


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    x, xp, fp = exact(x), exact(xp), exact(fp)
    widths = np.diff(xp)
    if not np.all(widths > 0):
        raise ValueError("the points must increase")
    return fp[0] + _clip((x[..., None] - xp[:-1]) / widths, 0, 1) @ np.diff(fp)


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    together = ranks(np.append(exact(bins), x))
    places = np.digitize(together[len(bins) :], together[: len(bins)], right)
    return places.reshape(exact(x).shape)[()]


def _apply_along_axis(function: Operation, axis: int, a: Any) -> Any:
    if exact(a).ndim != 2:
        raise ValueError("only a matrix is supported")
    results = exact([function(line) for line in np.moveaxis(exact(a), axis, 1)])
    return results if axis % 2 else results.T


def _assert_allclose(actual: Any, desired: Any, rtol: Any = 1e-7, atol: Any = 0) -> None:
    if not np.all(_isclose(actual, desired, rtol, atol)):
        raise AssertionError


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    near = abs(exact(a) - b) <= atol + rtol * abs(exact(b))
    return near & np.isfinite(exact(b)) | (exact(a) == b)


def _nan_to_num(x: Any, nan: Any = 0, posinf: Any = None, neginf: Any = None) -> Any:
    array, largest = exact(x), np.finfo(float).max
    array = _where(np.isnan(array), nan, array)
    ends = _where(np.isinf(array), array, 0)
    array = _where(ends > 0, largest if posinf is None else posinf, array)
    return _where(ends < 0, -largest if neginf is None else neginf, array)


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
    tril split array_split flipud fliplr"""
_BY_NAME: dict[str, Operation] = {
    **{name: _rearranging(getattr(np, name)) for name in _REARRANGING.split()},
    **{n: _joining(getattr(np, n)) for n in ("concatenate", "stack", "hstack", "vstack")},
    **{n: _by_order(getattr(np, n)) for n in ("argmax", "argmin", "argsort", "argpartition")},
    **{
        name: _by_support(getattr(np, name))
        for name in ("all", "any", "nonzero", "flatnonzero", "count_nonzero")
    },
    **{name: _spreading(getattr(np, name)) for name in ("broadcast_arrays", "meshgrid")},
    **dict.fromkeys(("asarray", "asanyarray", "ascontiguousarray"), partial(_array, copy=False)),
    **dict.fromkeys(("float64", "float32", "longdouble", "real"), exact),
    **dict.fromkeys(("zeros", "empty"), lambda shape, dtype=None: _full(shape, 0, dtype)),
    **dict.fromkeys(("zeros_like", "empty_like"), lambda a: _full(exact(a).shape, 0)),
    **dict.fromkeys(("eye", "identity"), lambda n: exact(np.eye(n, dtype=int))),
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
    "digitize": _digitize,
    "interp": _interp,
    "lexsort": lambda keys: np.lexsort([ranks(key) for key in keys]),
    "unique": lambda a: np.ravel(exact(a))[np.unique(ranks(a), return_index=True)[1]],
    "fill_diagonal": lambda a, val: operator.setitem(a, np.diag_indices(len(a), a.ndim), val),
    "apply_along_axis": _apply_along_axis,
    "testing.assert_allclose": _assert_allclose,
    "where": _where,
    "clip": _clip,
    "nan_to_num": _nan_to_num,
    "isclose": _isclose,
    "allclose": lambda *arguments, **options: bool(np.all(_isclose(*arguments, **options))),
    "array_equal": lambda a, b: exact(a).shape == exact(b).shape and bool(np.all(exact(a) == b)),
    "vectorize": _vectorize,
    "ndarray.astype": lambda a, dtype, copy=True: _array(a, dtype, copy=copy),
    "ndarray.reshape": _rearranging(np.ndarray.reshape),
    "ndarray.flatten": _rearranging(np.ndarray.flatten),
    "ndarray.flat": np.ravel,
    "ndarray.fill": lambda a, value: operator.setitem(a, ..., value),
    "ndarray.sort": _sort_in_place,
    "ndarray.partition": lambda a, kth: operator.setitem(a, ..., np.partition(a, kth)),
    "ndarray.real": exact,
    "ndarray.item": lambda a: Array(a.entries.item()),
    "ndarray.tolist": _to_list,
}
OPERATIONS = {f"numpy.{name}": operation for name, operation in _BY_NAME.items()}
