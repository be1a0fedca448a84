"""Neither engine may overlook that a store truncates, or that it reaches another array."""

import copy
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
import torch
from flint import fmpq

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array
from headproof.checks.exact.reals import CannotEvaluate
from headproof.checks.functions.user_code import CallFailed
from headproof.checks.functions.user_function import UserFunction
from headproof.checks.tracing import tracer
from headproof.theory.terms.balls import in_balls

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
SOURCES = """
    p.sum()
    np.array(p.sum())
    2 * p
    p.astype(np.float32)
    np.outer(p, q)
    torch.tensor(p).sum()
    torch.tensor(p)
    torch.tensor(p).float()
    torch.tensor(np.outer(p, q))
"""
# Some of these are views of some sources, and some are copies. The libraries say which.
DERIVED = """x | +x | x[0] | x[0, 0] | x[0, ...] | x[...] | x[None] | x[1:] | x[x.argmax()] |
    next(iter(x)) | max(x) | max(x, 0) | x.tolist() | x.flat[:] | x.numpy() | x.reshape(-1) |
    x.squeeze() | x.copy() | x.clone() | copy.copy(x) | x.float() | x.double() | x.flip(0) |
    x.to(torch.float32) | x.T.contiguous() | x.diagonal() | x.expand_as(x) | x.unbind()[0] |
    np.asarray(x) | np.asarray(x, float) | np.asarray(x, np.float32) | np.atleast_1d(x) |
    np.ascontiguousarray(x.T) | np.where(x > 0, x, 0) | np.broadcast_arrays(x, x)[0] |
    np.einsum('ij->ji', x) | np.linalg.norm(x) | torch.as_tensor(x) | torch.DoubleTensor(x) |
    torch.as_tensor(x, dtype=torch.float64) | torch.matrix_power(x, 1) | torch.diff(x, 0) |
    x.narrow(0, 0, 1)"""
SCOPE = {"np": np, "torch": torch, "copy": copy}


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


def traced_value(function):
    if function.formula is not None:
        [ball] = in_balls([function.formula], {"p": P.astype(float), "q": Q.astype(float)}, 64)
        return float(ball.item())
    return None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("derived", [each.strip() for each in DERIVED.split("|")])
def test_a_change_in_place_reaches_what_it_really_does_or_is_refused(derived, monkeypatch):
    # A change of 1e-30 would slip past the comparison with the real function, so that is left out.
    monkeypatch.setattr(tracer, "difference", lambda *_: None)
    compared = 0
    for source, (changed, read) in product(SOURCES.strip().splitlines(), ["yx", "yy", "xy"]):
        function = written(
            f"x = {source.strip()}; y = {derived}; z = {changed}; z += 1; "
            f"return (p.sum() * {read}).sum()"
        )
        with suppress(CallFailed), function.guarded():
            expected = pytest.approx(function(P.astype(float), Q.astype(float)), rel=1e-5)
            for found in (exact_value(function), traced_value(function)):
                assert found in (None, expected), (source, changed, read)
            compared += 1
    assert compared


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("t = torch.tensor(p)\n    for x in t: x *= 2\n    return t.sum()", 2),
        ("t = torch.tensor(p); t[0].add_(1); t[1] += 2; return t.sum()", 4),
        ("t = torch.tensor(p); a, b = float(t[0]), t[0].clone(); t[0] = 5; return a + b", 0.2),
        ("a = np.asarray(p, dtype=float); a += 1; return p.sum()", 4),
        (
            "t = 3 * torch.tensor(p); torch.nn.functional.normalize(t, 1, 0, out=t); return t[0]",
            0.1,
        ),
        ("a = p.sum(); b = a; b += 1; return a + b", 3),
        ("a = np.where(p[0] > 0, p[1], 0); a += 1; a *= 2; return a", 2.4),
        ("a = np.diag(p); a -= np.outer(p, p); return a.sum() + p[0]", 0.1),
        ("a = np.diff(p); a[0] = 0; return a.sum() + p[0]", 0.6),
        ("a = torch.tensor(p).float(); a /= 2; return a.sum()", 0.5),
    ],
)
def test_ordinary_changes_in_place_are_followed(body, expected):
    assert exact_value(written(body)) == pytest.approx(expected)
