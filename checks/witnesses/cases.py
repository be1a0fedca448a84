"""The inputs of a claim, as floats for the search and as fractions for a witness."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from headproof.theory.axioms import KERNEL, PERMUTATION
from headproof.theory.inputs import TOKENS, Input, Kind
from headproof.theory.terms import ONE

Floats = NDArray[np.float64]
Fractions = NDArray[Any]  # Of fmpq.

# Floats before normalising: a row or kernel is these divided by their sums. Unlike a normalised
# float row, they stand for exact rows that keep their ties and their ratios.
Weights = Mapping[str, Floats]
Case = Mapping[str, Fractions]


class Role(Enum):
    ROW = auto()
    KERNEL = auto()
    PERMUTATION = auto()
    FREE = auto()


def role(input: Input) -> Role:
    if input is KERNEL:
        return Role.KERNEL
    if input is PERMUTATION:
        return Role.PERMUTATION
    return Role.ROW if input.kind is Kind.ROW else Role.FREE


def normalised(inputs: Sequence[Input], weights: Mapping[str, Any]) -> dict[str, Any]:
    def scaled(each: Input) -> Any:
        values = weights[each.name]
        return values if role(each) is Role.FREE else values / values.sum(-1, keepdims=True)

    return {each.name: scaled(each) for each in inputs}


_fraction = np.frompyfunc(lambda x: fmpq(*x.as_integer_ratio()), 1, 1)


def fractions(values: Floats) -> Fractions:
    return np.asarray(_fraction(values), dtype=object)


def exact_case(inputs: Sequence[Input], weights: Weights) -> Case:
    return normalised(inputs, {each.name: fractions(weights[each.name]) for each in inputs})


def float_case(case: Case) -> dict[str, Floats]:
    return {name: values.astype(np.float64) for name, values in case.items()}


def lengths(inputs: Sequence[Input], case: Mapping[str, Any]) -> set[int]:
    """The lengths of the rows that the function is given."""
    return {
        case[each.name].shape[-1]
        for each in inputs
        if role(each) is Role.KERNEL or each.axes == (TOKENS,)
    }


def height(case: Case) -> int:
    """The bits in the longest numerator or denominator."""
    return max((x.height_bits() for values in case.values() for x in values.flat), default=0)


def complexity(case: Case) -> tuple[int, int]:
    """The one order in which a witness is simpler: fewer numbers, then smaller ones."""
    numbers = [x for values in case.values() for x in values.flat]
    return len(numbers), sum(int(abs(x.p) + x.q) for x in numbers)


def outside_domain(inputs: Sequence[Input], case: Case) -> str | None:
    """Why `case` is not one that the claim is about, if it is not."""
    if case.keys() != {each.name for each in inputs}:
        return f"the inputs should be {', '.join(each.name for each in inputs)}"
    runs: dict[str, int] = {}
    for each in inputs:
        values = case[each.name]
        if values.ndim != len(each.axes):
            return f"{each.name} should have {len(each.axes)} axes"
        for axis, length in zip(each.axes, values.shape, strict=True):
            free = length - axis.count(ONE)
            run = "+".join(segment for segment in axis if segment != ONE)
            if (free > 0) != bool(run) or free != runs.setdefault(run, free):
                return f"the shape of {each.name} does not fit the other inputs"
        if fault := _fault(role(each), values):
            return f"{each.name} {fault}"
    return None


def _fault(role: Role, values: Fractions) -> str | None:
    if role is Role.FREE:
        return None
    if np.any(values < 0) or np.any(values.sum(-1) != 1):
        return "should have no negative entry, and rows that sum to exactly 1"
    columns = np.atleast_2d(values).sum(0)
    if np.any(columns == 0):
        return "should give every token a positive weight"
    if role is Role.PERMUTATION and np.any((values != 0) & (values != 1)):
        return "should be a permutation matrix"
    return None
