"""NumPy's functions that make, rearrange and compare whole arrays."""

import math
import operator
from typing import Any

import numpy as np

from headproof.checks.libraries.arrays import Operation, call, cast, lifted, require_no_truncation


def _asarray(a: Any, dtype: Any = None, *, copy: bool | None = False) -> Any:
    return call("numpy.array", a, dtype, copy=copy)


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return call("numpy.array", call("numpy.broadcast_to", lifted(fill_value), shape), dtype)


def _linspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True) -> Any:
    steps = np.maximum(lifted(num) - endpoint, 1)
    return start + (lifted(stop) - start) * call("numpy.arange", num) / steps


def _select(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = call("numpy.where", condition, choice, default)
    return default


def _clip(a: Any, a_min: Any = None, a_max: Any = None, **by_name: Any) -> Any:
    low, high = by_name.pop("min", a_min), by_name.pop("max", a_max)
    raised = np.maximum(lifted(a), -math.inf if low is None else low)
    return np.minimum(raised, math.inf if high is None else high, **by_name)


def _at_least(ndim: int) -> Operation:
    return lambda a: lifted(a)[(*[None] * (ndim - lifted(a).ndim), ...)]


def _hstack(parts: Any) -> Any:
    arrays = [np.atleast_1d(lifted(part)) for part in parts]
    return np.concatenate(arrays, int(arrays[0].ndim > 1))


def _append(a: Any, values: Any, axis: int | None = None) -> Any:
    parts = [lifted(a), lifted(values)]
    return np.concatenate([*map(np.ravel, parts)] if axis is None else parts, axis or 0)


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    x, xp, fp = lifted(x), lifted(xp), lifted(fp)
    widths = np.diff(xp)
    if not np.all(widths > 0):
        raise ValueError("the points must increase")
    return fp[0] + _clip((x[..., None] - xp[:-1]) / widths, 0, 1) @ np.diff(fp)


def _apply_along_axis(function: Operation, axis: int, a: Any) -> Any:
    if lifted(a).ndim == 1:
        return function(lifted(a))
    if lifted(a).ndim != 2:
        raise ValueError("only a matrix is supported")
    lines = [function(line) for line in np.moveaxis(lifted(a), axis, 1)]
    require_no_truncation(lines[0], results := lifted(lines))  # The first decides the type.
    return results if axis % 2 else results.T


def _assert_allclose(actual: Any, desired: Any, rtol: Any = 1e-7, atol: Any = 0) -> None:
    if not np.all(_isclose(actual, desired, rtol, atol)):
        raise AssertionError


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    near = abs(lifted(a) - b) <= atol + rtol * abs(lifted(b))
    return near & np.isfinite(lifted(b)) | (lifted(a) == b)


def _nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0, posinf: Any = None, neginf: Any = None
) -> Any:
    array, largest = lifted(x), np.finfo(float).max
    if np.all(np.isfinite(array)):
        return np.copy(array) if copy else array
    if not copy:
        raise ValueError("only a copy can be changed")
    array = np.where(np.isnan(array), nan, array)
    ends = np.where(np.isinf(array), array, 0)
    array = np.where(ends > 0, largest if posinf is None else posinf, array)
    return np.where(ends < 0, -largest if neginf is None else neginf, array)


def _size(a: Any, axis: int | None = None) -> Any:
    return math.prod(lifted(a).shape) if axis is None else lifted(a).shape[axis]


def _to_list(a: Any) -> Any:
    return [_to_list(item) for item in a] if a.ndim else a.item()


def _item(a: Any) -> Any:
    return np.copy(np.reshape(lifted(a), ()))


def shape_of(sizes: tuple[Any, ...]) -> tuple[Any, ...]:
    """A shape that was given either as one argument or as several."""
    return tuple(sizes[0]) if sizes and isinstance(sizes[0], tuple | list) else sizes


_BY_NAME: dict[str, Operation] = {
    **dict.fromkeys(("asarray", "asanyarray", "ascontiguousarray"), _asarray),
    **{name: lambda a, to=name: cast(a, to) for name in ("float64", "float32", "longdouble")},
    **dict.fromkeys(("real", "ndarray.real"), lifted),
    **dict.fromkeys(("zeros", "empty"), lambda shape, dtype=None: _full(shape, 0, dtype or float)),
    **dict.fromkeys(("zeros_like", "empty_like"), lambda a: _full(lifted(a).shape, 0)),
    **dict.fromkeys(("r_", "hstack"), _hstack),
    **dict.fromkeys(("matrix_transpose", "ndarray.mT"), lambda a: np.swapaxes(lifted(a), -1, -2)),
    **dict.fromkeys(
        ("round", "around"),
        lambda a, decimals=0: np.rint(lifted(a) * lifted(10) ** decimals) / lifted(10) ** decimals,
    ),
    "identity": lambda n: call("numpy.eye", n),
    "fromiter": lambda items, dtype=None: call("numpy.array", list(items), dtype),
    "ones": lambda shape, dtype=None: _full(shape, 1, dtype or float),
    "ones_like": lambda a: _full(lifted(a).shape, 1),
    "full": _full,
    "full_like": lambda a, fill_value: _full(lifted(a).shape, fill_value),
    "linspace": _linspace,
    "geomspace": lambda start, stop, num=50: start * (lifted(stop) / start) ** _linspace(0, 1, num),
    "logspace": lambda start, stop, num=50: 10 ** _linspace(start, stop, num),
    "atleast_1d": _at_least(1),
    "atleast_2d": _at_least(2),
    "vstack": lambda parts: np.concatenate([np.atleast_2d(lifted(part)) for part in parts]),
    "select": _select,
    "shape": lambda a: lifted(a).shape,
    "ndim": lambda a: lifted(a).ndim,
    "size": _size,
    "isscalar": lambda a: not lifted(a).ndim,
    "iscomplexobj": lambda a: False,
    "append": _append,
    "interp": _interp,
    "apply_along_axis": _apply_along_axis,
    "testing.assert_allclose": _assert_allclose,
    "clip": _clip,
    "nan_to_num": _nan_to_num,
    "isclose": _isclose,
    "allclose": lambda *arguments, **options: bool(np.all(_isclose(*arguments, **options))),
    "array_equal": lambda a, b: lifted(a).shape == lifted(b).shape and bool(np.all(lifted(a) == b)),
    "ndarray.astype": lambda a, dtype, copy=True: call("numpy.array", a, dtype, copy=copy),
    "ndarray.reshape": lambda a, *sizes: np.reshape(a, shape_of(sizes)),
    "ndarray.transpose": lambda a, *axes: np.transpose(a, shape_of(axes) or None),
    "ndarray.flatten": lambda a: np.copy(np.ravel(a)),
    "ndarray.flat": np.ravel,
    "ndarray.fill": lambda a, value: operator.setitem(a, ..., value),
    "ndarray.sort": lambda a, **options: operator.setitem(a, ..., np.sort(a, **options)),
    "ndarray.partition": lambda a, kth: operator.setitem(a, ..., np.partition(a, kth)),
    "ndarray.item": _item,
    "ndarray.tolist": _to_list,
}
OPERATIONS = {f"numpy.{name}": operation for name, operation in _BY_NAME.items()}
