"""Values that attain the closed-form ends, built with no solver."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from flint import fmpq

from headproof.theory.certificates.bounds import Side, norm_ranges
from headproof.theory.certificates.exact import ONE, ZERO, root_below, total
from headproof.theory.certificates.gram import MOST_VECTORS, Problem
from headproof.theory.intervals.closed_form import Array
from headproof.theory.intervals.search.scaled import sum_zero_basis

Heading = tuple[float, float]


def constructions(problem: Problem, side: Side) -> Iterator[Array]:
    """Guesses, each of which is right for one kind of problem."""
    yield _from_norms(problem, side)
    if problem.spectrum is not None and 1 < problem.size <= MOST_VECTORS:
        least, most = (float(root_below(x)) for x in problem.spectrum)
        if least == 0 and side == "high" and any(delta := problem.differences[0]):
            length = root_below(total(x * x for x in delta))
            yield most * np.array([[float(x / length)] for x in delta])
        yield (most if side == "high" else least) * sum_zero_basis(problem.size).T


def _from_norms(problem: Problem, side: Side) -> Array:
    """The vectors δᵢvᵢ all in line for the high end, or folded as a polygon for the low end."""
    delta, ranges = problem.differences[0], norm_ranges(problem)
    if side == "high":
        norms = [low if high is None else high for low, high in ranges]
        headings = [(1.0, 0.0)] * len(delta)
    else:
        # The others grow to match the longest term that cannot shrink, as far as they may.
        longest = max(abs(x) * low for x, (low, _) in zip(delta, ranges, strict=True))
        wanted = [longest / abs(x) if x else low for x, (low, _) in zip(delta, ranges, strict=True)]
        norms = [
            r if high is None else min(r, high) for r, (_, high) in zip(wanted, ranges, strict=True)
        ]
        headings = _folded([abs(x) * norm for x, norm in zip(delta, norms, strict=True)])
    signed = [float(-norm if x < 0 else norm) for x, norm in zip(delta, norms, strict=True)]
    vectors: Array = np.array(headings) * np.array(signed)[:, None] + 0.0
    return vectors if vectors[:, 1].any() else vectors[:, :1]


def _folded(lengths: list[fmpq]) -> list[Heading]:
    """Headings that make the sum shortest: three straight runs that form a triangle, if any do."""
    whole = total(lengths)
    sums = list(accumulate(lengths))
    middle = next(k for k, partial in enumerate(sums) if 2 * partial >= whole)
    base, before, after = lengths[middle], sums[middle] - lengths[middle], whole - sums[middle]
    first, last = _heading(base, before, after), _heading(base, after, before)
    return [first] * middle + [(1.0, 0.0)] + [(last[0], -last[1])] * (len(lengths) - middle - 1)


def _heading(base: fmpq, side: fmpq, opposite: fmpq) -> Heading:
    """By the law of cosines, which exact arithmetic keeps accurate for thin triangles."""
    if base * side == ZERO:
        return -1.0, 0.0
    cosine = max((opposite**2 - base**2 - side**2) / (2 * base * side), -ONE)
    return float(cosine), float(root_below(1 - cosine**2))
