"""CPU time and gap of certified intervals: `OMP_NUM_THREADS=1 python benchmarks/intervals.py`."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from headproof import terminal
from headproof.theory.certificates.interval import replay_interval
from headproof.theory.intervals.api import distance_interval


def cases(n: int) -> Iterator[tuple[str, dict[str, Any]]]:
    rng = np.random.default_rng(0)
    p, q = rng.dirichlet(np.ones(n), (2, 5))
    vectors = rng.normal(size=(n, 16))
    gram = vectors @ vectors.T
    one = {"p": p[0], "q": q[0], "norms": np.sqrt(gram.diagonal())}
    bands = [(j - 1, j, gram[j - 1, j] - 1, gram[j - 1, j] + 1) for j in range(1, n)]
    yield "norms", one
    yield "norms, 5 queries", {**one, "p": p, "q": q}
    yield "norms, sink", {**one, "constraints": [(0, j, gram[0, j]) for j in range(1, n)]}
    yield "norms, ranges", {**one, "constraints": bands}
    yield "norms, spectrum", {**one, "norms": np.ones(n), "spectrum": (0.5, 3)}
    yield "whole G, rank 16", {**one, "gram": gram}


def measure(n: int) -> Iterator[tuple[Any, ...]]:
    for name, facts in cases(n):
        started = time.process_time()
        found = distance_interval(**facts)
        solved = time.process_time()
        replay_interval(found.to_dict())
        replayed = time.process_time()
        gaps = [end.gap / found.high for end in (found.low_values, found.high_values) if end]
        yield n, name, found.status, max(gaps, default=None), solved - started, replayed - solved


if __name__ == "__main__":
    list(measure(3))  # Imports are not part of the timings.
    rows = [row for n in map(int, sys.argv[1:] or ["64"]) for row in measure(n)]
    terminal.table(
        "Intervals", ("n", "facts", "status", "gap / high", "solve, s", "replay, s"), rows
    )
