"""An array of integers truncates what it is given, and neither engine may overlook that."""

from contextlib import suppress

import numpy as np
import pytest
import torch
from flint import fmpq

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array
from headproof.checks.exact.reals import CannotEvaluate
from headproof.checks.functions.user_function import UserFunction

P, Q = (np.array([fmpq(x, 10) for x in row]) for row in ((1, 2, 7), (5, 3, 2)))
# NumPy and torch say which of these hold floats.
BUFFERS = """
    np.full(n, 0)
    np.full(n, 0.0)
    np.full(n, 0, float)
    np.full(n, fill_value=0.0)
    np.full(n, n)
    np.full(n, 1 / n)
    np.full(n, (p > q).sum())
    np.full(n, np.count_nonzero(p))
    np.zeros(n)
    np.zeros(n, int)
    np.ones(n, dtype=np.int64)
    np.ones_like(p)
    np.zeros_like(np.arange(n))
    np.zeros_like(np.arange(n), dtype=float)
    np.arange(n)
    np.arange(n).astype(float)
    np.arange(n) * 1.0
    np.arange(n) / 1
    np.sqrt(np.arange(n))
    -np.arange(n) ** 2
    np.clip(np.arange(n), None, 1)
    np.where(p > q, 1, 0)
    np.where(p, 1, 0)
    np.where(p > q, 1, 0.0)
    np.cumsum(p > q)
    (p > q) * 1
    (p > q).astype(int)
    (p > q).astype(float)
    np.sign(p - q)
    np.eye(n).sum(0)
    np.eye(n, dtype=int).sum(0)
    np.concatenate([[0], np.arange(n)[1:]])
    np.concatenate([[0], p[1:]])
    np.broadcast_arrays(np.arange(n), p)[0].copy()
    torch.full((n,), 0)
    torch.full((n,), 0.0)
    torch.zeros(n)
    torch.zeros(n).long()
    torch.arange(n).new_zeros(n)
    torch.arange(n).double()
    torch.arange(n).to(torch.float64)
"""
SCOPE = {"np": np, "torch": torch}


def written(body):
    scope = dict(SCOPE)
    exec(f"def function(p, q):\n    n = len(p)\n    {body}", scope)
    return UserFunction(scope["function"])


def exact_value(function):
    with suppress(CannotEvaluate), function.guarded():
        value = function.run_exactly(lambda: function.exactly(Array(P), Array(Q)), 100)
        return float(reals.enclosure(value))


def is_exactly_right_or_refused(body):
    function = written(body)
    with function.guarded():
        expected = function(P.astype(float), Q.astype(float))
    return exact_value(function) in (None, pytest.approx(expected))


@pytest.mark.parametrize("buffer", [line.strip() for line in BUFFERS.strip().splitlines()])
def test_a_fraction_is_stored_only_among_floats(buffer):
    real = eval(buffer, SCOPE | {"n": 3, "p": P.astype(float), "q": Q.astype(float)})
    # It is too small for the comparison with the real function to notice its loss.
    trace = written(f"d = {buffer}; d[0] = p[0] * 1e-30; return 1 + d[0]").trace
    assert (trace.reason is None) == (np.asarray(real).dtype.kind == "f"), trace.reason
    assert is_exactly_right_or_refused(f"d = {buffer}; d[0] = p[0]; return d[0]")


@pytest.mark.parametrize(
    "body",
    [
        "return np.full_like(np.arange(n), {x}).sum() + 1",
        "return np.full_like((p > q) + np.arange(n), {x} * p[0]).sum() + 1",
        "return np.reciprocal(np.full(n, round(1 / {x}))).sum() + 1",
        "return np.insert(np.arange(n), 0, {x}).sum()",
        "return np.vectorize(lambda x: 0 if x < 0.15 else {x})(p).sum() + 1",
        "a = np.stack([p, q]); "
        "return np.apply_along_axis(lambda x: 0 if x[0] < 0.3 else {x}, 1, a)[1] + 1",
        "return torch.arange(n).masked_fill(torch.tensor(p) > 0, {x}).sum() + 1",
        "return ({x} * p).astype(np.arange(n).dtype).sum() + 1",
        "return np.add(p > q, p > 0.5).sum()",
        "return np.full(n, 200).astype(np.int8).sum()",
        "d = np.arange(n)\n    for i in range(n): d[i] = {x} * p[i]\n    return 1 + d.sum()",
    ],
)
def test_other_ways_to_convert_are_followed_or_refused(body):
    assert written(body.format(x=1e-18)).trace.formula is None
    assert is_exactly_right_or_refused(body.format(x=0.4))


def test_a_whole_number_may_be_stored_among_integers():
    function = written("d = np.full(n, 2); d[0] = n; return d @ p")
    assert exact_value(function) == pytest.approx(2.1)
    assert function.trace.reason is None


def test_a_row_that_is_passed_by_name_is_not_taken_for_a_mask():
    assert exact_value(written("return np.diff(a=p).sum()")) == pytest.approx(0.6)
