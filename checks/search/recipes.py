"""Hypothesis chooses what kind of case to try, and NumPy makes several cases from each recipe."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, cycle

import hypothesis
import numpy as np
from hypothesis import strategies as st

from headproof.checks.search.kernels import KERNELS
from headproof.checks.search.rows import FAMILIES, MOVES, PATHS, Scales
from headproof.checks.witnesses.cases import Floats, Role, Weights, role
from headproof.theory.inputs import TOKENS, Input, read_inputs
from headproof.theory.layers import Layer
from headproof.theory.properties import Property
from headproof.theory.rows import Row

SMALLEST_WEIGHT = 1e-300
_UNDERFLOW = 1e-305
_RECIPES = 600
_USES_OF_A_RECIPE = 10
_SHARE_AT_THRESHOLDS = 0.4
_HEADS = 4
# Shares of the way from the fewest tokens to the most, on a log scale.
_REACHES = (0, 0, 0, 0, 0.1, 0.1, 0.1, 0.17, 0.23, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1)
_DECADES_OF_WEIGHTS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 35, 60, 150, 300)
_DECADES_OF_STEPS = (0.5, 1, 1, 1.5, 2, 3, 4, 6, 9, 12)


@dataclass(frozen=True)
class Recipe:
    reach: float
    family: str
    decades: float
    step_decades: float
    largest: int
    moves: tuple[str, ...]
    path: str | None
    kernel: str


def recipes() -> st.SearchStrategy[Recipe]:
    # Only choices from short lists: for numbers, Hypothesis also tries the constants of whatever
    # modules are loaded, and a seed would no longer fix the run. Nor are subnormals drawn.
    move = st.sampled_from(list(MOVES))
    return st.builds(
        Recipe,
        st.sampled_from(_REACHES),
        st.sampled_from(["plain", *FAMILIES]),
        st.sampled_from(_DECADES_OF_WEIGHTS),
        st.sampled_from(_DECADES_OF_STEPS),
        st.sampled_from((3, 8, 30, 1000)),
        st.tuples(move, move, move),
        st.sampled_from([None, None, None, "straight", *PATHS]),
        st.sampled_from(list(KERNELS)),
    )


@lru_cache(maxsize=8)
def drawn_recipes(seed: int, batch: int) -> tuple[Recipe, ...]:
    drawn: list[Recipe] = []

    @hypothesis.seed(f"{seed}/{batch}")
    @hypothesis.settings(
        max_examples=_RECIPES,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(recipes())
    def collect(recipe: Recipe) -> None:
        drawn.append(recipe)

    collect()
    return tuple(drawn)


@dataclass(frozen=True)
class CaseMaker:
    """Makes cases for one clause, with rows whose lengths are among `sizes`, which are sorted."""

    clause: Property
    sizes: Sequence[int]
    rng: np.random.Generator
    thresholds: Sequence[float] = ()  # Sizes of weight, or of step, to try more often.

    def simple_cases(self) -> Iterator[Weights]:
        """Few tokens and small integers, where the best witnesses are."""
        moves, kernels = list(MOVES), list(KERNELS)
        for size, largest in cycle([(0, 2), (0, 3), (0, 4), (1, 3), (0, 6)]):
            scales = Scales(self.rng, 0.25, 0.5, largest)
            n = self.sizes[min(size, len(self.sizes) - 1)]
            rows = [scales.integers(n)]
            while len(rows) < _HEADS:
                move = MOVES[moves[scales.token(len(moves))] if scales.token(2) else "unrelated"]
                rows.append(move(rows[-1], scales))
            yield self.around(rows, scales, kernels[scales.token(len(kernels))])

    def cases(self, seed: int) -> Iterator[Weights]:
        for batch in count():
            # Hypothesis often varies its last example, so its order would bunch the kinds.
            drawn = drawn_recipes(seed, batch)
            for _ in range(_USES_OF_A_RECIPE):
                for index in self.rng.permutation(len(drawn)):
                    yield self._from_recipe(drawn[index])

    def _from_recipe(self, recipe: Recipe) -> Weights:
        depth, closeness, spread, share = self.rng.random(4)
        tiny = 2.0 ** -math.ceil(recipe.decades * (0.6 + 0.4 * depth) * math.log2(10))
        step = 2.0 ** -math.ceil(recipe.step_decades * (0.6 + 0.4 * closeness) * math.log2(10))
        if self.thresholds and (choice := self.rng.random()) < _SHARE_AT_THRESHOLDS:
            near = self.rng.choice(self.thresholds)
            size = 2.0 ** np.clip(round(math.log2(near) + 8 * depth - 3), -990, -1)
            tiny, step = (tiny, size) if choice < _SHARE_AT_THRESHOLDS / 3 else (size, step)
        scales = Scales(self.rng, tiny, step, recipe.largest)
        wanted = self.sizes[0] * (self.sizes[-1] / self.sizes[0]) ** recipe.reach
        index = bisect_left(self.sizes, round(wanted * (0.9 + 0.2 * spread)))
        n = self.sizes[min(index, len(self.sizes) - 1)]
        rows = [_in_range(FAMILIES[recipe.family](n, scales))]
        for move in recipe.moves[: self._rows_needed - 1]:
            rows.append(_in_range(MOVES[move](rows[-1], scales)))
        if recipe.path and self._rows_needed == 3:
            start, end = (row / row.sum() for row in rows[:2])
            rows[1:] = PATHS[recipe.path](start, end, (0.5, share)[scales.token(2)]), rows[1]
        return self.around(rows[::-1] if scales.token(2) else rows, scales, recipe.kernel)

    def around(self, rows: Sequence[Floats], scales: Scales, kernel: str) -> Weights:
        """A case with these rows, and whatever else the clause takes."""
        weights = {each.name: row for each, row in zip(self._rows, cycle(rows))}
        for each in self.clause.inputs:
            if role(each) in (Role.KERNEL, Role.PERMUTATION):
                kind = kernel if role(each) is Role.KERNEL else "permute"
                weights[each.name] = self._kernel(kind, rows, scales)
        if others := [each for each in self.clause.inputs if each.name not in weights]:
            weights |= self._read(others, rows)
        return weights

    def _kernel(self, kind: str, rows: Sequence[Floats], scales: Scales) -> Floats:
        p, q = (row / row.sum() for row in rows[:2])
        kernel = KERNELS[kind](p, q, scales)
        if (
            kernel.shape[1] in self.sizes
            and min((p @ kernel).min(), (q @ kernel).min()) > _UNDERFLOW
        ):
            return kernel
        return self._kernel(list(KERNELS)[scales.token(len(KERNELS))], rows, scales)

    def _read(self, inputs: Sequence[Input], rows: Sequence[Floats]) -> Weights:
        """Other inputs are read from a random layer that has these rows."""
        logits = np.log([row for row, _ in zip(cycle(rows), range(_HEADS))])
        values = self.rng.normal(size=(*logits.shape, 2))
        slots = self.rng.normal(size=(_HEADS, 2, 2))
        layer = Layer(logits, values, slots, tuple(range(_HEADS)), int(self.rng.integers(2**32)))
        return {
            name: np.asarray(value.probs if isinstance(value, Row) else value, dtype=np.float64)
            for name, value in read_inputs(inputs, self.clause.domain, layer).items()
        }

    @cached_property
    def _rows(self) -> list[Input]:
        return [x for x in self.clause.inputs if role(x) is Role.ROW and x.axes == (TOKENS,)]

    @cached_property
    def _rows_needed(self) -> int:
        return max(len(self._rows), 2)


def _in_range(row: Floats) -> Floats:
    """Scaled by a power of two, which is exact, and with no weight so small that it underflows."""
    return np.maximum(np.ldexp(row, -math.frexp(row.max())[1]), SMALLEST_WEIGHT)
