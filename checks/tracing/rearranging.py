"""The basic operations that make and move symbols."""

import operator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from headproof.checks.libraries.arrays import Operation, call, cast, lifted
from headproof.checks.libraries.numpy_reductions import matmul
from headproof.checks.libraries.torch import Chosen
from headproof.checks.libraries.whole_numbers import plain
from headproof.checks.tracing.blocks import KNOWN, Block, Span, aligned, combined
from headproof.checks.tracing.indexing import concatenated, counting
from headproof.checks.tracing.refusals import CannotTrace
from headproof.checks.tracing.symbols import Symbol, block_of, size_of, tracing
from headproof.theory.terms import ONE, Axis, Op, Term, identity


def _view(rule: Operation) -> Operation:
    """`rule` takes the block of the first argument."""
    return lambda a, *rest, **options: Symbol(rule(block_of(a), *rest, **options), lifted(a))


def _array(a: Any, dtype: Any = None, *, copy: bool | None = True) -> Any:
    array = Symbol(block_of(a)) if copy or lifted(a).literal is not None else lifted(a)
    return array if dtype is None else cast(array, dtype)


def _sizes(shape: Any) -> list[int | Term]:
    return [*map(size_of, shape if isinstance(shape, tuple | list) else [shape])]


def _axis_of(length: int | Term) -> Axis:
    count = tracing().builder.count(length) if isinstance(length, Term) else None
    if count is None or count[1] < 0 or count[1] % 1:
        raise CannotTrace("it makes an array whose length is not that of an input")
    return (ONE,) * int(count[1]) + count[0]


def _broadcast(block: Block, shape: Any) -> Block:
    sizes = _sizes(shape)
    cells = np.full([n if isinstance(n, int) else 1 for n in sizes], block.builder.number(0))
    spans = tuple(KNOWN if isinstance(n, int) else Span((_axis_of(n),)) for n in sizes)
    return aligned([block, Block(block.builder, cells, spans)])[0]


def arange(*ends: Any) -> Any:
    start, stop = (0, *ends) if len(ends) == 1 else ends
    first, builder = size_of(lifted(start)), tracing().builder
    if not isinstance(first, int) or not lifted(start) == first:
        raise ValueError("a range must start at a whole number")
    length = lifted(stop) - first
    if isinstance(size := size_of(length), int) and length == size:
        return lifted(range(first, first + size))
    axis = _axis_of(size)
    return Symbol(Block.of(builder, counting(builder, axis), [axis])) + (first - 1)


def _eye(n: Any) -> Symbol:
    if isinstance(size := size_of(n), int):
        return tracing().lift(np.eye(size, dtype=int)).typed(None)  # The int is ours alone.
    builder, axis = tracing().builder, _axis_of(size)
    return Symbol(Block.of(builder, identity(builder.ones(axis)), [axis, axis]))


def _diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    if offset:
        raise ValueError("only the main diagonal is supported")
    square = np.moveaxis(lifted(a), (axis1, axis2), (-2, -1))
    if (block := block_of(square)).spans[-2:] == (KNOWN, KNOWN):
        cells = block.cells.diagonal(0, -2, -1)
        return Symbol(replace(block, cells=cells, spans=block.spans[:-1]), square)
    if block.spans[-1] != block.spans[-2]:
        raise ValueError("only a square matrix is supported")
    for term in block.terms:
        tracing().builder.total(term, "takes the diagonal of")
    return np.sum(square * _eye(square.shape[-1]), -1)


def _triangle(holds: Operation) -> Operation:
    def triangle(m: Any, k: int = 0) -> Any:
        rows, columns = map(arange, lifted(m).shape[-2:])
        return np.where(holds(columns, rows[:, None] + k), m, np.False_)

    return triangle


def _delete(a: Any, index: int, axis: int | None = None) -> Any:
    if type(plain(index)) is not int or index != 0:
        raise ValueError("only the first entry can be deleted")
    if axis is None:
        return np.copy(np.ravel(a)[1:])
    return np.copy(np.moveaxis(np.moveaxis(lifted(a), axis, 0)[1:], 0, axis))


def _nonzero(a: Any) -> tuple[Any]:
    if lifted(a).ndim != 1 or np.all(lifted(a)) is not np.True_:
        raise CannotTrace("it finds positions from values")
    return (arange(lifted(a).shape[0]),)


def _transpose(block: Block, axes: Any = None) -> Block:
    order = range(block.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, block.ndim)
    return block.transposed(order)


def _moving(function: Operation) -> Operation:
    """NumPy works the order out, on an array whose lengths number its axes."""

    def move(block: Block, *where: Any) -> Block:
        return block.transposed(function(np.empty(range(block.ndim)), *where).shape)

    return _view(move)


def _expand_dims(block: Block, axis: Any) -> Block:
    axes = normalize_axis_tuple(axis, block.ndim + np.size(axis))
    return reduce(Block.expanded, sorted(axes), block)


def _squeeze(block: Block, axis: Any = None) -> Block:
    for at in sorted(normalize_axis_tuple(range(block.ndim) if axis is None else axis, block.ndim))[
        ::-1
    ]:
        if lifted(block.length(at)) == 1:
            block = block.picked(at, 0)
        elif axis is not None:
            raise ValueError("only an axis of one entry can be dropped")
    return block


def _flip(block: Block, axis: Any = None) -> Block:
    axes = range(block.ndim) if axis is None else normalize_axis_tuple(axis, block.ndim)
    return reduce(lambda flipped, at: flipped.along(Op.REVERSE, at), axes, block)


def _stack(arrays: Any, axis: int = 0) -> Any:
    return np.copy(np.moveaxis(lifted(list(arrays)), 0, axis))


def _sort(a: Any, axis: int = -1, kind: str | None = None) -> Symbol:
    return Symbol(block_of(a).along(Op.SORT, axis))


def _torch_sort(tensor: Any, dim: int = -1, descending: bool = False) -> Chosen:
    increasing = _sort(tensor, dim)
    return Chosen(np.flip(increasing, dim) if descending else increasing, None)


def _matmul(a: Any, b: Any) -> Any:
    """A product with a matrix is one step, and any other a sum of products."""
    left, right = block_of(a), block_of(b)
    plain = [Span((axis,)) for axis in (*left.term_axes, *right.term_axes)]
    if len(plain) < 3 or [*left.spans[-2:], *right.spans[-2:]] != plain:
        return matmul(a, b)
    if any(map(tracing().builder.entries_in, left.terms + right.terms)):
        return matmul(a, b)
    tables = [
        replace(each, cells=each.cells.reshape(each.cells.shape[:-2]), spans=each.spans[:-2])
        for each in (left.full(), right.full())
    ]
    product = combined(operator.matmul, *tables)
    spans = tuple(Span((axis,)) for axis in product.terms[0].axes)
    cells = product.cells[(..., *[None] * len(spans))]
    return Symbol(replace(product, cells=cells, spans=product.spans + spans))


def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    inputs, arrow, output = subscripts.replace(" ", "").replace("...", "").partition("->")
    letters = list(dict.fromkeys(inputs.replace(",", "")))
    kept = output if arrow else sorted(x for x in letters if inputs.count(x) == 1)
    product: Any = 1
    for names, operand in zip(inputs.split(","), operands, strict=True):
        array = np.transpose(lifted(operand), [names.index(x) for x in letters if x in names])
        product = product * array[tuple(slice(None) if x in names else None for x in letters)]
    total = np.sum(product, tuple(at for at, x in enumerate(letters) if x not in kept))
    return np.transpose(total, [[x for x in letters if x in kept].index(x) for x in kept])


def _replaced(array: Symbol, index: Any, value: Any) -> Any:
    """A copy of `array` after `array[index] = value`."""
    if array.block.is_bool != block_of(value).is_bool:
        raise ValueError("the value would be converted")
    if isinstance(index, Symbol) and index.block.is_bool:
        new = block_of(value)
        if new.ndim:
            if new.spans != block_of(array[index]).spans or array.ndim != 1:
                raise ValueError("the values are not those of this selection")
            new = replace(new, spans=array.block.spans)
        return _like(array, call("numpy.where", index, Symbol(new), array))
    *before, last = indices = index if isinstance(index, tuple) else (index,)
    if not array.block.term_axes and all(type(each) in (int, slice) for each in indices):
        cells = array.block.cells.copy()
        cells[index] = _like(array[index], value).block.cells
        return Symbol(replace(array.block, cells=cells))
    if last is ... or (isinstance(last, slice) and last == slice(None)):
        if not before:
            return _like(array, value)
    elif before == [...] or before == [slice(None)] * (array.ndim - 1):
        if type(plain(last)) is int and last == 0:
            return _like(
                array, np.concatenate([_like(array[..., 0], value)[..., None], array[..., 1:]], -1)
            )
        if isinstance(last, slice) and last == slice(1, None):
            return _like(array, np.concatenate([array[..., :1], _like(array[..., 1:], value)], -1))
    raise CannotTrace("it writes into an array at some position")


def _fill_diagonal(a: Symbol, val: Any) -> None:
    if a.ndim != 2 or lifted(val).ndim:
        raise ValueError("only one number can fill the diagonal, and only that of a matrix")
    for at in range(min(map(operator.index, a.shape))):
        a[at, at] = val


def _like(array: Symbol, value: Any) -> Any:
    block = aligned([block_of(value), array.block])[0]
    if (block.spans, block.cells.shape) != (array.block.spans, array.block.cells.shape):
        raise ValueError("the value has more entries than the array")
    return Symbol(block)


_NUMPY: dict[str, Operation] = {
    "array": _array,
    "copy": lambda a: Symbol(block_of(a)),
    "broadcast_to": _view(_broadcast),
    "arange": arange,
    "eye": _eye,
    "diagonal": _diagonal,
    "diag": lambda v: _diagonal(v) if lifted(v).ndim == 2 else lifted(v) * _eye(v.shape[0]),
    "reshape": _view(lambda block, shape: block.reshaped(_sizes(shape))),
    "ravel": _view(lambda block: block.reshaped([-1])),
    "transpose": _view(_transpose),
    "swapaxes": _moving(np.swapaxes),
    "moveaxis": _moving(np.moveaxis),
    "expand_dims": _view(_expand_dims),
    "squeeze": _view(_squeeze),
    "flip": _view(_flip),
    "stack": _stack,
    "concatenate": lambda arrays, axis=0: Symbol(concatenated([*map(block_of, arrays)], axis)),
    "sort": _sort,
    "fill_diagonal": _fill_diagonal,
    "tril": _triangle(operator.le),
    "triu": _triangle(operator.ge),
    "delete": _delete,
    "nonzero": _nonzero,
    "flatnonzero": lambda a: _nonzero(a)[0],
    "matmul": _matmul,
    "einsum": _einsum,
}
OPERATIONS: dict[str, Operation] = {
    **{f"numpy.{name}": operation for name, operation in _NUMPY.items()},
    "torch.sort": _torch_sort,
    "torch.topk": lambda x, k: Chosen(_torch_sort(x, descending=True).values[..., :k], None),
    "torch.expand_as": lambda tensor, other: np.broadcast_to(tensor, other.shape),
    "numpy.ndarray.__setitem__": _replaced,
}
