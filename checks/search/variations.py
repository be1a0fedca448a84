"""From a case that came near to failing, its neighbours: moved, resized, or made exact."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq

from headproof.checks.search.rows import Scales, in_range
from headproof.checks.search.space import Space
from headproof.checks.witnesses.cases import (
    MATRICES,
    Case,
    Floats,
    Weights,
    axis_sizes,
    fractions,
    named,
    normalised,
    selected,
    without_unused_columns,
)
from headproof.theory.inputs import TOKENS, Input, Kind
from headproof.theory.terms import Axis

_LARGEST_NUMBER = 1e100
_LONGEST_OTHER_AXIS = 64
_TRIES = 8
_DENOMINATORS = (4, 12, 100, 1000)
_TINY, _DEPTH = 1e-30, 6


@dataclass(frozen=True)
class Variations:
    inputs: Sequence[Input]
    space: Space
    scales: Scales

    def neighbour(self, weights: Weights) -> Weights:
        for _ in range(_TRIES):
            size = 10 ** self.scales.rng.uniform(-3.5, 0.5)
            changed = self._kept_in_range(weights, self.scales.pick(self._moves)(weights, size))
            if changed is not weights:
                return changed
        return weights

    def onward(self, before: Weights, after: Weights) -> Weights:
        """Twice as far again in the direction of a step that helped."""
        if any(before[name].shape != after[name].shape for name in after):
            return self.neighbour(after)

        def further(each: Input) -> Floats:
            old, new = before[each.name], after[each.name]
            if each.kind is Kind.REAL:
                return np.asarray(3 * new - 2 * old)
            return np.asarray(new * np.where(old > 0, new / old, 1) ** 2)

        moved = (each for each in self.inputs if before[each.name] is not after[each.name])
        return self._kept_in_range(after, {each.name: further(each) for each in moved})

    def stretched(self, weights: Weights, axis: Axis, size: int) -> Weights:
        """An axis made this long by copies of some places. A copied token may share its weight."""
        count = axis_sizes(self.inputs, weights)[axis]
        places = self.scales.rng.permutation(count)[: self.scales.pick((1, 2, count))].tolist()
        return self.copied(weights, axis, places, size, axis == TOKENS and self.scales.token(3) > 0)

    def copied(
        self, weights: Weights, axis: Axis, places: Sequence[int], size: int, shares: bool = True
    ) -> Weights:
        count = axis_sizes(self.inputs, weights)[axis]
        copies = np.ones(count, dtype=int)
        copies[list(places)] += (size - count) // len(places)
        if axis == TOKENS and shares:
            weights = {**weights, **{name: weights[name] / copies for name in self._rows}}
        return selected(self.inputs, weights, axis, np.repeat(np.arange(count), copies))

    def of_full_rank(self, weights: Weights, size: int) -> Weights:
        """Every axis made this long, and the rows of each matrix orthogonal. Copies add no rank."""
        for axis, count in axis_sizes(self.inputs, weights).items():
            if count < size:
                weights = self.copied(weights, axis, [count - 1], size, shares=False)
        return dict(weights) | {
            name: np.eye(*weights[name].shape) * self.scales.pick((1, np.abs(weights[name]).max()))
            for name in self.matrices
        }

    def snapped(self, weights: Weights) -> Iterator[Case]:
        """Nearby cases of small fractions, since floats can come near a tie and never reach it."""
        values = normalised(self.inputs, weights)
        for most in _DENOMINATORS:
            case = {name: _nearest(floats, most) for name, floats in values.items()}
            for name in named(self.inputs, Kind.ROW, *MATRICES):
                case[name][..., -1] += 1 - case[name].sum(-1)
            yield case

    def deepened(self, weights: Weights) -> Case:
        """Its tiny weights made far smaller than any float."""
        values = normalised(self.inputs, weights)
        case = {name: fractions(floats) for name, floats in values.items()}
        for name in named(self.inputs, Kind.ROW):
            tiny = values[name] < _TINY
            powers = np.round(np.log10(values[name][tiny])).astype(int) * _DEPTH
            case[name][tiny] = [fmpq(10) ** power for power in powers.tolist()]
        return normalised(self.inputs, case)

    def _kept_in_range(self, weights: Weights, changes: Weights) -> Weights:
        """`weights` with the changes, or unchanged if they would leave the space."""
        changed = dict(weights)
        for each in (each for each in self.inputs if each.name in changes):
            values = changes[each.name]
            if not np.abs(values).max(initial=0) < _LARGEST_NUMBER:
                return weights
            if each.kind is Kind.ROW:
                values = in_range(values)
            elif each.kind is Kind.KERNEL and not values.max(-1).min() > 1 / _LARGEST_NUMBER:
                return weights
            elif each.tried_between:
                values = np.clip(values, *each.tried_between)
            changed[each.name] = np.asarray(values)
        is_resized = any(changed[name].shape != weights[name].shape for name in changes)
        return weights if is_resized and not self.space.admits(self.inputs, changed) else changed

    def _jitter(self, weights: Weights, size: float) -> Weights:
        name = self.scales.pick(named(self.inputs, Kind.ROW, Kind.KERNEL, Kind.REAL))
        noise = self._noise(weights[name].shape, size)
        return {name: weights[name] * np.exp(noise)}

    def _jitter_alike(self, weights: Weights, size: float) -> Weights:
        """The ratios between the rows stay much as they were."""
        factors = np.exp(self._noise(weights[self._rows[0]].shape, size))
        return {name: weights[name] * factors for name in self._rows}

    def _sharpen(self, weights: Weights, size: float) -> Weights:
        power = np.exp(min(size, 1) * self.scales.rng.normal())
        return {name: _unit(weights[name]) ** power for name in self._some_rows()}

    def _transfer(self, weights: Weights, size: float) -> Weights:
        """Between two tokens. Done to all the rows, it keeps their differences."""
        rows = {name: _unit(weights[name]) for name in self._some_rows()}
        giver, taker = self.scales.rng.permutation(weights[self._rows[0]].shape[-1])[:2]
        amount = min(size, 0.9) * np.min([row[..., giver] for row in rows.values()], axis=0)
        for row in rows.values():
            row[..., giver] -= amount
            row[..., taker] += amount
        return rows

    def _approach(self, weights: Weights, size: float) -> Weights:
        """Rows move towards one of them, or away from it."""
        anchor = _unit(weights[self.scales.pick(self._rows)])
        share = np.exp(min(3 * size, 1) * self.scales.rng.normal())
        rows = {name: _unit(weights[name]) for name in self._rows}
        straight = {name: anchor + share * (row - anchor) for name, row in rows.items()}
        if all(row.min() > 0 for row in straight.values()):
            return straight
        return {name: anchor * (row / anchor) ** share for name, row in rows.items()}

    def _even_out(self, weights: Weights, size: float) -> Weights:
        """Some tokens share their weight equally."""
        n = weights[self._rows[0]].shape[-1]
        tokens = self.scales.rng.permutation(n)[: self.scales.pick((2, n - 1, n))]
        rows = {name: weights[name].copy() for name in self._some_rows()}
        for row in rows.values():
            row[..., tokens] = row[..., tokens].mean(-1, keepdims=True)
        return rows

    def _pin(self, weights: Weights, size: float) -> Weights:
        """One weight is put at a constant of the code."""
        name, shares = self.scales.pick(self._rows), [x for x in self.space.constants if 0 < x < 1]
        row, share = _unit(weights[name]), self.scales.pick(shares or [0.5])
        token = self.scales.pick((0, self.scales.token(row.shape[-1])))
        row[..., token] = 0
        row[..., token] = row.sum(-1) * share / (1 - share)
        return {name: row}

    def _shift(self, weights: Weights, size: float) -> Weights:
        name = self.scales.pick(self._free)
        unit = np.abs(weights[name]).max() or 1
        return {name: weights[name] + unit * self._noise(weights[name].shape, size)}

    def _rescale(self, weights: Weights, size: float) -> Weights:
        factor = np.exp(3 * size * self.scales.rng.normal()) * self.scales.pick((1, 1, 1, -1))
        names = self.scales.pick((self._free, [self.scales.pick(self._free)]))
        return {name: weights[name] * factor for name in names}

    def _resize(self, weights: Weights, size: float) -> Weights:
        sizes = axis_sizes(self.inputs, weights)
        axis = self.scales.pick([next(iter(sizes)), *sizes])
        count, most = sizes[axis], self.space.sizes[-1] if axis == TOKENS else _LONGEST_OTHER_AXIS
        if count < most and self.scales.token(2):
            longer = min(self.scales.pick((count + 2, 2 * count)), most)
            return self.stretched(weights, axis, longer)
        gone = self.scales.token(count)
        if axis == TOKENS and self.scales.token(2):
            heir, weights = self.scales.token(count), dict(weights)
            for name in self._rows:
                weights[name] = weights[name] + np.eye(count)[heir] * weights[name][..., [gone]]
        if count <= len(axis):
            return weights
        fewer = selected(self.inputs, weights, axis, np.delete(np.arange(count), gone))
        return without_unused_columns(self.inputs, fewer)

    def _noise(self, shape: tuple[int, ...], size: float) -> Floats:
        """In every entry, or in one."""
        noise = np.asarray(size * self.scales.rng.normal(size=shape))
        if self.scales.token(2):
            return noise
        one = np.zeros(shape)
        one.flat[self.scales.token(one.size)] = noise.flat[0]
        return one

    def _some_rows(self) -> list[str]:
        return self.scales.pick((self._rows, [self.scales.pick(self._rows)]))

    @cached_property
    def _rows(self) -> list[str]:
        """Those over the tokens, which have one shape."""
        rows = [x for x in self.inputs if x.kind is Kind.ROW and x.axes[-1:] == (TOKENS,)]
        return [each.name for each in rows if each.axes == rows[0].axes]

    @cached_property
    def _free(self) -> list[str]:
        return named(self.inputs, Kind.REAL)

    @cached_property
    def matrices(self) -> list[str]:
        return [x.name for x in self.inputs if x.kind is Kind.REAL and len(x.axes) == 2]

    @cached_property
    def can_resize(self) -> bool:
        """A kernel's rows can be copied or dropped, but no matrix stays a permutation."""
        is_square = any(x.kind in MATRICES and x.axes[0] == x.axes[1] for x in self.inputs)
        return not is_square and any(len(set(axis)) <= 2 for x in self.inputs for axis in x.axes)

    @cached_property
    def _moves(self) -> list[Callable[[Weights, float], Weights]]:
        moves: list[Callable[[Weights, float], Weights]] = []
        if named(self.inputs, Kind.ROW, Kind.KERNEL, Kind.REAL):
            moves += [self._jitter] * 4
        if self._rows:
            moves += [self._jitter_alike, self._sharpen, self._even_out, self._pin]
            moves += [self._transfer] * 2 + [self._approach] * 2 * (len(self._rows) > 1)
        moves += [self._shift, self._shift, self._rescale] * bool(self._free)
        return [*moves, *[self._resize] * 2 * self.can_resize] or [lambda weights, size: weights]


def _unit(row: Floats) -> Floats:
    unit: Floats = row / row.sum(-1, keepdims=True)
    return unit


def _nearest(values: Floats, most: int) -> Floats:
    def nearest(x: float) -> fmpq:
        return fmpq(*Fraction(x).limit_denominator(most).as_integer_ratio())

    return np.asarray(np.frompyfunc(nearest, 1, 1)(values), dtype=object)
