"""The basic operations that make, move and sort exact numbers. The libraries do the bookkeeping."""

import operator
import sys
from functools import partial
from typing import Any

import numpy as np

from headproof.checks.exact.arrays import Array, entries_of, ranks
from headproof.checks.libraries.arrays import (
    Operation,
    cast,
    float_type,
    is_tensor,
    lifted,
    require_no_truncation,
    without_tensors,
)
from headproof.checks.libraries.torch import Chosen


def _rearranging(function: Operation) -> Operation:
    """NumPy only moves the entries about, and may add zeros. A view stays a view."""

    def rearrange(a: Any, *rest: Any, **options: Any) -> Any:
        def held(part: Any) -> Any:
            return Array(part) if np.may_share_memory(part, entries) else lifted(part)

        entries = entries_of(a)
        result = function(entries, *rest, **options)
        return list(map(held, result)) if isinstance(result, list) else held(result)

    return rearrange


def _joining(function: Operation) -> Operation:
    def join(parts: Any, *rest: Any, **options: Any) -> Any:
        return lifted(function([entries_of(part) for part in parts], *rest, **options))

    return join


def _spreading(function: Operation) -> Operation:
    return lambda *arrays, **options: [
        Array(part) for part in function(*map(entries_of, arrays), **options)
    ]


def _by_order(function: Operation) -> Operation:
    return lambda a, *rest, **options: function(ranks(a), *rest, **options)


def _by_support(function: Operation) -> Operation:
    return lambda a, *rest, **options: function(lifted(a) != 0, *rest, **options)


def _reordering(indices_of: Operation) -> Operation:
    def reorder(a: Any, *rest: Any, axis: int | None = -1, **options: Any) -> Array:
        indices = indices_of(ranks(a), *rest, axis=axis, **options)
        return Array(np.take_along_axis(entries_of(a), indices, axis))

    return reorder


def _array(a: Any, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Any:
    always = getattr(copy, "value", copy) == 1  # SciPy passes a member of an enum.
    always |= getattr(a, "literal", None) is not None
    array = Array(np.array(entries_of(a), copy=always or None, ndmin=ndmin))
    return array if dtype is None else cast(array, dtype)


def _setitem(array: Array, index: Any, value: Any) -> None:
    new = entries_of(value)
    entries_of(array)[without_tensors(index)] = new if new.ndim else new.item()


def _arange(*ends: Any) -> Any:
    start, stop, step = {1: (0, *ends, 1), 2: (*ends, 1), 3: ends}[len(ends)]
    return start + lifted(range(int(np.ceil((lifted(stop) - start) / step)))) * step


def _where(condition: Any, *choices: Any) -> Any:
    mask = lifted(condition) != 0
    return Array(np.where(mask, *map(entries_of, choices))) if choices else np.nonzero(mask)


def _pad(a: Any, pad_width: Any, mode: Any = "constant") -> Any:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise ValueError("this mode computes new entries")
    return lifted(np.pad(entries_of(a), pad_width, mode))


def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    together = ranks(np.append(lifted(a), v))
    places = np.searchsorted(together[: len(a)], together[len(a) :], side)
    return places.reshape(lifted(v).shape)[()]


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    together = ranks(np.append(lifted(bins), x))
    places = np.digitize(together[len(bins) :], together[: len(bins)], right)
    return places.reshape(lifted(x).shape)[()]


def _on_boxes(function: Operation, *arrays: Any, **options: Any) -> Any:
    """NumPy multiplies and adds too, on arrays whose entries are exact scalars."""
    boxed = [np.frompyfunc(Array, 1, 1)(entries_of(array)) for array in arrays]
    return lifted(function(*boxed, **options))


def _vectorize(function: Operation, otypes: Any = None) -> Operation:
    def each(*arrays: Any) -> Any:
        types = [*map(float_type, arrays)]
        results: list[Any] = []

        def apply(*entries: Any) -> Any:
            results.append(function(*map(Array.typed, map(Array, entries), types)))
            return entries_of(results[-1]).item()

        array = Array(np.frompyfunc(apply, len(arrays), 1)(*map(entries_of, arrays)))
        if otypes is not None:
            return cast(array, *otypes)
        require_no_truncation(results[0], array)  # The first decides the type.
        return array.typed(float_type(results[0]))

    return each


def _moving(name: str) -> Operation:
    """Torch moves the entries' places about, and the entries are then looked up."""

    def move(*arguments: Any, **options: Any) -> Any:
        torch = sys.modules["torch"]
        pool: list[Any] = []

        def places(value: Any) -> Any:
            if not isinstance(value, Array):
                return torch.from_numpy(value) if isinstance(value, np.ndarray) else value
            pool.extend(entries_of(value).flat)
            return torch.arange(len(pool) - value.size, len(pool)).reshape(value.shape)

        def found(part: Any) -> Array:
            return Array(Array(np.array(pool)).entries[part.numpy()])

        given = [places(each) for each in (lifted(arguments[0]), *arguments[1:])]
        function = getattr(torch.Tensor, name, None) or getattr(torch, name)
        moved = function(*given, **{key: places(value) for key, value in options.items()})
        return found(moved) if is_tensor(moved) else tuple(map(found, moved))

    return move


def _scatter(tensor: Any, dim: int, index: Any, src: Any = None, value: Any = None) -> Any:
    source = lifted(value if src is None else src)
    source = source if source.ndim else np.broadcast_to(source, index.shape)
    return _moving("scatter")(tensor, dim, index, source)


def _choosing(name: str) -> Operation:
    """Torch picks the indices, from numbers in the same order, so that ties break as they would."""

    def choose(tensor: Any, *arguments: Any, **options: Any) -> Any:
        torch = sys.modules["torch"]
        order = ranks(tensor)
        result = getattr(torch, name)(torch.from_numpy(order), *arguments, **options)
        if name.startswith("arg"):
            return result.numpy()
        by_rank = np.ravel(lifted(tensor))[np.unique(order, return_index=True)[1]]
        if is_tensor(result):
            return by_rank[result.long().numpy()]
        return Chosen(by_rank[result.values.long().numpy()], result.indices.numpy())

    return choose


_REARRANGING = """reshape ravel squeeze expand_dims transpose swapaxes moveaxis flip roll take
    take_along_axis repeat tile delete copy broadcast_to diag diagonal triu tril split array_split
    flipud fliplr"""
_MOVING = """expand expand_as repeat repeat_interleave tile index_select take take_along_dim gather
    split chunk unbind narrow unfold broadcast_tensors diagonal unflatten"""
_CHOOSING = "sort topk median kthvalue cummax cummin argsort argmax argmin"
_NUMPY: dict[str, Operation] = {
    **{name: _rearranging(getattr(np, name)) for name in _REARRANGING.split()},
    **{n: _joining(getattr(np, n)) for n in ("concatenate", "stack", "column_stack")},
    **{n: _by_order(getattr(np, n)) for n in ("argmax", "argmin", "argsort", "argpartition")},
    **{
        name: _by_support(getattr(np, name))
        for name in ("all", "any", "nonzero", "flatnonzero", "count_nonzero", "argwhere")
    },
    **{name: _spreading(getattr(np, name)) for name in ("broadcast_arrays", "meshgrid")},
    "array": _array,
    "arange": _arange,
    "eye": lambda *sizes, **options: Array(entries_of(np.eye(*sizes, **options).astype(int))),
    "insert": lambda a, at, values: Array(np.insert(entries_of(a), at, entries_of(values))),
    "pad": _pad,
    "sort": _reordering(np.argsort),
    "partition": _reordering(np.argpartition),
    "searchsorted": _searchsorted,
    "digitize": _digitize,
    "lexsort": lambda keys: np.lexsort([ranks(key) for key in keys]),
    "unique": lambda a: np.ravel(lifted(a))[np.unique(ranks(a), return_index=True)[1]],
    "fill_diagonal": lambda a, val: operator.setitem(a, np.diag_indices(len(a), a.ndim), val),
    "where": _where,
    "vectorize": _vectorize,
    "einsum": lambda text, *arrays, optimize=False: _on_boxes(partial(np.einsum, text), *arrays),
    "tensordot": lambda a, b, axes=2: _on_boxes(np.tensordot, a, b, axes=axes),
    "kron": partial(_on_boxes, np.kron),
}
OPERATIONS: dict[str, Operation] = {
    **{f"numpy.{name}": operation for name, operation in _NUMPY.items()},
    **{f"torch.{name}": _moving(name) for name in _MOVING.split()},
    **{f"torch.{name}": _choosing(name) for name in _CHOOSING.split()},
    **{f"torch.{name}.along": _choosing(name) for name in ("max", "min")},
    "torch.scatter": _scatter,
    "scipy.stats.rankdata": lambda a, *rest, **options: sys.modules["scipy.stats"].rankdata(
        ranks(a), *rest, **options
    ),
    "setitem": _setitem,
}
