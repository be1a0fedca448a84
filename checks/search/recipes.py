"""Fresh cases for a clause: rows from a family and its moves, and whatever else it takes."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle, product
from typing import Any

import numpy as np

from headproof.checks.search.kernels import KERNELS
from headproof.checks.search.rows import FAMILIES, MOVES, PATHS, Move, Scales, in_range
from headproof.checks.search.space import Space
from headproof.checks.search.values import MOST_HEADS, DrawnLayer, whole_numbers
from headproof.checks.witnesses.cases import SMALLEST_WEIGHT, Floats, Weights
from headproof.theory.axioms import KERNEL, PERMUTATION
from headproof.theory.inputs import QUERIES, TOKENS, Input, Kind, read_inputs, run_lengths
from headproof.theory.layers import Layer
from headproof.theory.properties import Property
from headproof.theory.rows import Row

_UNDERFLOW = 1e-305
_SHARE_AT_THRESHOLDS = 0.4
_SHARE_AT_NAMED_SIZES = 0.1
_SHARE_REDRAWN = 0.25
_TRIES_AT_A_KERNEL = 50
# A float may lie on either side of the decimal that a premise names.
_BESIDE = [side * (1 + k * 2.0**-30) for side in (1, 1, -1) for k in (0, 0, -1, 1)]
# Shares of the way from the fewest tokens to the most, on a log scale.
_REACHES = (0, 0, 0, 0, 0.1, 0.1, 0.1, 0.17, 0.23, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1)
_DECADES_OF_WEIGHTS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 35, 60, 150, 300)
_DECADES_OF_STEPS = (0.5, 1, 1, 1.5, 2, 3, 4, 6, 9, 12)
_LARGEST_INTEGERS = (3, 8, 30, 1000)
_FAMILIES = (FAMILIES["plain"], *FAMILIES.values())
_MOVES, _KERNELS = tuple(MOVES.values()), tuple(KERNELS.values())
_PATHS = (None, None, None, PATHS["straight"], *PATHS.values())
# How many steps past the fewest tokens and queries, and the largest whole number.
_SIMPLE = ((0, 0, 2), (0, 0, 3), (0, 1, 4), (1, 1, 3), (0, 0, 6))


@dataclass(frozen=True)
class CaseMaker:
    clause: Property
    space: Space
    rng: np.random.Generator

    def simple_cases(self) -> Iterator[Weights]:
        """Few tokens and small integers, where the best witnesses and most exact ties are."""

        for longer, taller, largest in cycle(_SIMPLE):
            scales = Scales(self.rng, 0.25, 0.5, largest)
            n = self.space.sizes[min(longer, len(self.space.sizes) - 1)]
            yield self._case(
                partial(self._plain_rows, n, scales), n, taller, scales, is_simple=True
            )

    def cases(self, tokens: int | None = None) -> Iterator[Weights]:
        while True:
            scales = self.scales()
            n, taller = tokens or self._size(scales), scales.token(len(self.space.queries or [1]))
            yield self._case(partial(self._rows, n, scales), n, taller, scales)

    def at_named_sizes(self) -> Iterator[Weights]:
        """Each move on ordinary rows, at each length that the code may single out."""
        scales = Scales(self.rng, 0.25, 0.5, 8)
        for n, move in product(self._named_sizes, _MOVES):
            yield self._case(
                partial(self._plain_rows, n, scales, move), n, 1, scales, is_simple=True
            )

    def scales(self) -> Scales:
        depth, closeness, choice, *picks = self.rng.random(6).tolist()
        options = _DECADES_OF_WEIGHTS, _DECADES_OF_STEPS, _LARGEST_INTEGERS
        decades, steps, largest = (x[int(u * len(x))] for x, u in zip(options, picks, strict=True))
        tiny = 2.0 ** -math.ceil(decades * (0.6 + 0.4 * depth) * math.log2(10))
        step = 2.0 ** -math.ceil(steps * (0.6 + 0.4 * closeness) * math.log2(10))
        if self._thresholds and choice < _SHARE_AT_THRESHOLDS:
            near = self._thresholds[self.rng.integers(len(self._thresholds))]
            size = 2.0 ** min(max(round(math.log2(near) + 8 * depth - 3), -990), -1)
            tiny, step = (tiny, size) if choice < _SHARE_AT_THRESHOLDS / 3 else (size, step)
        return Scales(self.rng, tiny, step, int(largest))

    def around(self, rows: Sequence[Floats], layer: Layer, scales: Scales, **known: Any) -> Weights:
        """A case with these rows or maps. Kernels are made, and the rest is read from `layer`."""
        weights = self._with_kernels(rows, scales)
        return weights | self._read(weights, layer, known)

    def _size(self, scales: Scales) -> int:
        sizes = self.space.sizes
        if self._named_sizes and self.rng.random() < _SHARE_AT_NAMED_SIZES:
            return scales.pick(self._named_sizes)
        wanted = sizes[0] * (sizes[-1] / sizes[0]) ** scales.pick(_REACHES)
        index = bisect_left(sizes, round(wanted * (0.9 + 0.2 * self.rng.random())))
        return sizes[min(index, len(sizes) - 1)]

    def _plain_rows(self, n: int, scales: Scales, move: Move | None = None) -> list[Floats]:
        rows = [scales.integers(n)]
        while len(rows) < self._heads:
            chosen = move or scales.pick((scales.pick(_MOVES), MOVES["unrelated"]))
            rows.append(chosen(rows[-1], scales))
        return rows

    def _rows(self, n: int, scales: Scales) -> list[Floats]:
        rows = [in_range(scales.pick(_FAMILIES)(n, scales))]
        while len(rows) < self._heads:
            rows.append(in_range(scales.pick(_MOVES)(rows[-1], scales)))
        if len(rows) == 3 and (path := scales.pick(_PATHS)):
            start, end = (row / row.sum() for row in rows[:2])
            rows[1:] = path(start, end, scales.pick((0.5, self.rng.random()))), rows[1]
        return rows[::-1] if scales.token(2) else rows

    def _case(
        self,
        make_rows: Callable[[], list[Floats]],
        n: int,
        taller: int,
        scales: Scales,
        is_simple: bool = False,
    ) -> Weights:
        rows = make_rows()
        if any(QUERIES in each.axes for each in self._rows_taken):
            counts = self.space.queries or [n]
            more = counts[min(taller, len(counts) - 1)] - 1
            rows = _as_maps([rows, *(make_rows() for _ in range(more))], scales)
        weights = self._with_kernels(rows, scales)
        if len(weights) == len(self.inputs):
            return weights
        layer = DrawnLayer([row.reshape(-1, n)[0] for row in rows], scales, is_simple)
        heads = [place % len(layer.rows) for place in range(MOST_HEADS)]
        known = {name: layer.rows[heads[place]] for place, name in self._rows_not_taken}
        read = self._read(weights, layer, {"rng": self.rng, "heads": heads, **known})
        for each in self._free:
            if each.name in read and self.rng.random() < _SHARE_REDRAWN * (1 + is_simple):
                read[each.name] = self._redrawn(each, read[each.name].shape, scales)
        return weights | read

    def _redrawn(self, input: Input, shape: tuple[int, ...], scales: Scales) -> Floats:
        """An input ranges over every value of its kind, whatever its `read` gives."""
        if input.kind is Kind.ROW:
            family = scales.pick(_FAMILIES) if shape[-1] > 1 else FAMILIES["plain"]
            return in_range(family(math.prod(shape), scales)).reshape(shape)
        if self.space.constants and not scales.token(4):
            return np.full(shape, scales.pick(self.space.constants) * scales.pick(_BESIDE))
        unit = scales.pick((1, 1, 1, 0.5, scales.step, 1 / scales.step))
        return np.asarray(whole_numbers(scales, *shape) * unit)

    def _with_kernels(self, rows: Sequence[Floats], scales: Scales) -> dict[str, Floats]:
        weights = {each.name: rows[place % len(rows)] for place, each in self._places}
        for each in self.inputs:
            if (each.kind, each.axes) == (Kind.PERMUTATION, PERMUTATION.axes):
                weights[each.name] = KERNELS["permute"](*_first_queries(rows), scales)
            elif (each.kind, each.axes) == (Kind.KERNEL, KERNEL.axes):
                weights[each.name] = self._kernel(rows, scales)
        return weights

    def _kernel(self, rows: Sequence[Floats], scales: Scales) -> Floats:
        p, q = _first_queries(rows)
        for _ in range(_TRIES_AT_A_KERNEL):
            kernel = scales.pick(_KERNELS)(p, q, scales)
            count = kernel.shape[1]
            fits = count == len(p) if self.space.queries is None else count in self.space.sizes
            if fits and min((p @ kernel).min(), (q @ kernel).min()) > _UNDERFLOW:
                return kernel
        return np.eye(len(p))

    def _read(self, weights: Weights, layer: Layer, known: dict[str, Any]) -> dict[str, Floats]:
        others = [each for each in self.inputs if each.name not in weights]
        if not others:
            return {}
        given = {name: values / values.sum(-1, keepdims=True) for name, values in weights.items()}
        read = read_inputs(others, self.clause.domain, layer, **known, **given)
        run_lengths(self.inputs, given | read)
        return {name: as_weights(value) for name, value in read.items()}

    @cached_property
    def inputs(self) -> list[Input]:
        return [each for each in self.clause.inputs if each.kind is not Kind.CONVEX]

    @cached_property
    def _rows_taken(self) -> list[Input]:
        return [x for x in self.inputs if x.kind is Kind.ROW and x.name in ("p", "q", "r", "w")]

    @cached_property
    def _rows_not_taken(self) -> list[tuple[int, str]]:
        """The standard rows that only a `read` may ask for."""
        named = {each.name for each in (*self.inputs, *self.clause.domain)}
        return [(place, name) for place, name in enumerate("pqrw") if name not in named]

    @cached_property
    def _places(self) -> list[tuple[int, Input]]:
        taken = [each for each in self._rows_taken if each.axes[-1:] == (TOKENS,)]
        return [("pqrw".index(each.name), each) for each in taken]

    @cached_property
    def _heads(self) -> int:
        return max([2, *(place + 1 for place, _ in self._places)])

    @cached_property
    def _free(self) -> list[Input]:
        """A construction is built from the other inputs, which must then stay as they were read."""
        if any(each.is_constructed for each in self.inputs):
            return []
        return [x for x in self.inputs if x.kind in (Kind.REAL, Kind.ROW) and not x.tried_between]

    @cached_property
    def _thresholds(self) -> list[float]:
        return self.space.thresholds

    @cached_property
    def _named_sizes(self) -> list[int]:
        return [n for n in self.space.named_sizes if n in self.space.sizes]


def as_weights(value: Row | Floats) -> Floats:
    if not isinstance(value, Row):
        return value
    if value.is_logits:
        return weights_of_logits(value.given)
    return in_range(value.given.astype(float))


def weights_of_logits(logits: Floats) -> Floats:
    weights: Floats = np.maximum(np.exp(logits - logits.max(-1, keepdims=True)), SMALLEST_WEIGHT)
    return weights


def _first_queries(rows: Sequence[Floats]) -> tuple[Floats, Floats]:
    p, q = (row.reshape(-1, row.shape[-1])[0] for row in rows[:2])
    return p / p.sum(), q / q.sum()


def _as_maps(queries: list[list[Floats]], scales: Scales) -> list[Floats]:
    """From each query's rows, each head's map."""
    maps = np.array(queries).swapaxes(0, 1)
    match scales.token(6):
        case 0:  # The heads differ at one query only.
            maps[1:, 1:] = maps[0, 1:]
        case 1:  # They have the same rows, at other queries.
            maps[1] = np.roll(maps[0], 1, axis=0)
        case 2:
            maps[1] = maps[0, :, ::-1]
    return list(maps)
