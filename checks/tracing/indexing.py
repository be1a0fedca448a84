"""Taking blocks apart and putting them together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from headproof.checks.tracing.blocks import KNOWN, Block, Span, aligned, varies, without_axis
from headproof.checks.tracing.builder import Builder, Entry
from headproof.checks.tracing.loops import Loops
from headproof.checks.tracing.refusals import CannotTrace
from headproof.theory.terms import ONE, Axis, Op, Term
from headproof.theory.terms.term import concatenate

_DEPENDS_ON_THE_LENGTH = "it picks entries by their position"


def indexed(block: Block, index: Any, loops: Loops) -> Block:
    """`index` is as NumPy's, with a Block for anything computed."""
    if isinstance(index, Block) and index.is_bool:
        return _selected(block, index)
    indices = list(index) if isinstance(index, tuple) else [index]
    if all(span == KNOWN for span in block.spans) and not any(map(_is_computed, indices)):
        cells = np.asarray(block.cells[index])
        return replace(block, cells=cells, spans=(KNOWN,) * cells.ndim)
    indices = [slice(None) if _is_every_position(each, block) else each for each in indices]
    named = sum(each is not None and each is not ... for each in indices)
    if named > block.ndim:
        raise IndexError("too many indices")
    gap = next((at for at, each in enumerate(indices) if each is ...), len(indices))
    indices[gap : gap + 1] = [slice(None)] * (block.ndim - named)
    axis = 0
    for each in indices:
        block = block.expanded(axis) if each is None else _along(block, axis, each, loops)
        axis += each is None or isinstance(each, slice)
    return block


def entry_of(block: Block, turn: int, loops: Loops) -> Block:
    """What a loop over the first axis, of unknown length, is given at this turn."""
    block.plain_axis(0)
    place, loops.have_begun = block.place(0), True
    entries = block.mapped(
        lambda term: loops.entry(term, turn) if varies(term, place) else without_axis(term, place)
    )
    return entries.with_span(0, KNOWN).picked(0, 0)


def stacked(blocks: Sequence[Block], loops: Loops) -> Block:
    """Along a new first axis, which has unknown length if they came from the turns of a loop."""
    if len({(block.spans, block.cells.shape) for block in blocks}) != 1:
        raise CannotTrace("it stacks arrays whose lengths need not agree")
    first = replace(blocks[0], is_bool=all(block.is_bool for block in blocks))
    if loops.have_begun and first.cells.size == 1:
        whole = loops.gathered([block.term for block in blocks], len(first.term_axes))
        if whole is not None:
            return first.mapped(lambda _: whole).expanded(0).with_span(0, Span(whole.axes[:1]))
    if any(span.mask is not None for span in first.spans):
        raise CannotTrace("it makes a table of entries that were selected")
    return replace(first.expanded(0), cells=np.stack([block.cells for block in blocks]))


def concatenated(blocks: Sequence[Block], axis: int) -> Block:
    axis = normalize_axis_index(axis, blocks[0].ndim)
    if len({block.with_span(axis, KNOWN).spans for block in blocks}) != 1:
        raise CannotTrace("it joins arrays whose lengths need not agree")
    first = replace(blocks[0], is_bool=all(block.is_bool for block in blocks))
    if all(block.spans[axis] == KNOWN for block in blocks):
        return replace(first, cells=np.concatenate([block.cells for block in blocks], axis))
    place, parts = first.place(axis), []
    for block in blocks:
        if block.spans[axis] != KNOWN:
            block.plain_axis(axis)
            parts.append(block.full())
            continue
        for at in range(block.cells.shape[axis]):
            entry = block.picked(axis, at).full().expanded(axis)
            parts.append(entry.mapped(lambda x: x[(..., None, *[slice(None)] * (-place - 1))]))
    cells = zip(*(part.terms for part in parts), strict=True)
    joined = [concatenate(terms, place) for terms in cells]
    numbers = np.reshape([first.builder.number(term) for term in joined], parts[0].cells.shape)
    return replace(first.with_span(axis, Span((joined[0].axes[place],))), cells=numbers)


def _is_computed(index: Any) -> bool:
    parts = (index.start, index.stop, index.step) if isinstance(index, slice) else (index,)
    return any(isinstance(part, Block) for part in parts)


def _is_every_position(index: Any, vector: Block) -> bool:
    if not isinstance(index, Block) or vector.ndim != 1 or index.spans != vector.spans:
        return False
    return index.term is positions(vector.builder, vector.plain_axis(0))


def _along(block: Block, axis: int, index: Any, loops: Loops) -> Block:
    if isinstance(index, Block):
        if index.ndim or index.is_bool:
            raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
        if block.builder.count(index.term) is None:
            return _at_a_loops_position(block, axis, index.term, loops)
        index = _from_the_end(block, axis, index)
    if isinstance(index, slice):
        return _sliced(block, axis, index)
    if type(index) is not int:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    if block.spans[axis] == KNOWN:
        return block.picked(axis, index)
    if index < 0:
        block, index = block.along(Op.REVERSE, axis), -index - 1
    block = _without_the_first(block, axis, index)
    block.plain_axis(axis)
    firsts = block.mapped(partial(without_axis, place=block.place(axis)))
    return firsts.with_span(axis, KNOWN).picked(axis, 0)


def _sliced(block: Block, axis: int, part: slice) -> Block:
    start, stop, step = part.start or 0, part.stop, 1 if part.step is None else part.step
    if isinstance(stop, Block):
        stop = _from_the_end(block, axis, stop, most=0) or None
    if not all(type(each) is int for each in (start, stop or 0, step)):
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    if block.spans[axis] == KNOWN:
        return replace(block, cells=block.cells[(*[slice(None)] * axis, part)])
    if (part.start, stop, step) == (None, None, -1):
        return block.along(Op.REVERSE, axis)
    if step != 1:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    if (start, stop) == (0, None):
        return block
    if (start, stop) == (0, 1):
        return _along(block, axis, 0, Loops(block.builder, 0)).expanded(axis)
    dropped = start - (stop or 0)
    if start < 0 or (stop is not None and stop >= 0) or dropped >= len(block.plain_axis(axis)):
        return _between(block, start, stop)
    block = _without_the_first(block, axis, start)
    if stop is None:
        return block
    return _without_the_first(block.along(Op.REVERSE, axis), axis, -stop).along(Op.REVERSE, axis)


def _between(vector: Block, start: int, stop: int | None) -> Block:
    """A slice such as [:5] or [-5:], whose length is no fixed step from the vector's."""
    if vector.ndim != 1:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    builder, axis = vector.builder, vector.plain_axis(0)

    def is_past(end: int) -> Term:
        before = builder.apply(Op.ADD, builder.length(axis) if end < 0 else 0, end)
        return builder.comparison(counting(builder, axis), before, {1})

    mask = is_past(start)
    if stop is not None:
        mask = builder.apply(Op.MULTIPLY, mask, builder.apply(Op.SUBTRACT, 1, is_past(stop)))
    return vector.with_span(0, Span((axis,), builder.number(mask)))


def _from_the_end(block: Block, axis: int, index: Block, most: int = -1) -> int:
    """An index such as n − 1, as a negative one."""
    builder = block.builder
    count, length = builder.count(index.term), builder.count(builder.made(block.length(axis)))
    if not count or not length or count[0] != length[0] or count[1] - length[1] > most:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    return int(count[1] - length[1])


def _without_the_first(block: Block, axis: int, entries: int) -> Block:
    if not entries:
        return block
    segments, place = block.plain_axis(axis), block.place(axis)
    if segments[:entries] != (ONE,) * entries or len(segments) == entries:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    rest = (..., slice(entries, None), *[slice(None)] * (-place - 1))
    shorter = block.mapped(lambda term: term[rest] if varies(term, place) else term)
    return shorter.with_span(axis, Span((segments[entries:],)))


def counting(builder: Builder, axis: Axis) -> Term:
    """1, 2, 3 and so on along an axis."""
    return builder.made(builder.ones(axis).along(Op.CUMSUM, -1))


def positions(builder: Builder, axis: Axis) -> Term:
    return builder.apply(Op.ADD, counting(builder, axis), -1)


def _at_a_loops_position(block: Block, axis: int, index: Term, loops: Loops) -> Block:
    """The entry at `i`, or at `i + 1`, in a loop over a range."""
    builder = block.builder
    variable, ahead = builder.shifted(index)
    if not isinstance(entry := variable.detail, Entry):
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    source, offset = builder.shifted(builder.terms[entry.source])
    start = 1 + offset + ahead
    if source is not counting(builder, entry.axis) or start < 0 or start % 1:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    block = _without_the_first(block, axis, int(start))
    if block.plain_axis(axis) == (ONE, *entry.axis):
        block = _sliced(block, axis, slice(None, -1))
    if block.plain_axis(axis) != entry.axis:
        raise CannotTrace(_DEPENDS_ON_THE_LENGTH)
    order = [axis, *(other for other in range(block.ndim) if other != axis)]
    return entry_of(block.transposed(order), entry.turn, loops)


def _selected(block: Block, mask: Block) -> Block:
    if mask.spans != block.spans[: mask.ndim] or mask.cells.size != 1:
        raise CannotTrace("it selects entries with a mask of another shape")
    if mask.term is block.builder.made(1):
        return block.reshaped([-1, *map(block.length, range(mask.ndim, block.ndim))])
    flat, chosen = (each.reshaped([-1]) for each in aligned([block, mask]))
    if mask.ndim != block.ndim or flat.spans[0].mask is not None or flat.spans[0] == KNOWN:
        raise CannotTrace("it selects entries by their values, and then more of them")
    return flat.with_span(0, Span(flat.spans[0].axes, int(chosen.cells.item())))
