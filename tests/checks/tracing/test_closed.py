"""A formula is the function that runs on arrays, or there is none.

Each trick here moves the value by less than floats can show, or only at lengths that are never
tried, so that comparing values cannot be what catches it.
"""
# ruff: noqa: E721, E722 - code as it should not be written

import collections
import contextlib
import copy
import inspect
import itertools
import math
import operator
import os
import pickle
import random
import sys
import time

import numpy as np
import pytest
import torch

from headproof.checks import adapt
from headproof.checks.functions.reading import Reading
from headproof.checks.tracing import holding, numbers, symbols, watching
from headproof.theory import Property, Relation
from headproof.theory.terms.balls import in_balls

TINY = 1e-30
P, Q = np.array([0.5, 0.25, 0.25]), np.array([0.125, 0.25, 0.625])
RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def few_lengths(monkeypatch):
    monkeypatch.setattr(holding, "LENGTHS", [2, 3, 4, 40])


def tv(p, q):
    return np.abs(p - q).sum() / 2


def succeeds(action):
    def question(p):
        try:
            action(p)
        except:
            return False
        return True

    return question


def matches(p):
    match p:
        case np.ndarray():
            return True
    return False


def suppresses(p):
    with contextlib.suppress(BaseException):
        return bool(len(p.tobytes()))
    return False


class Base:
    def ask(self, p):
        return isinstance(p, np.ndarray)

    __matmul__ = ask


class Derived(Base):
    def ask(self, p):
        return super().ask(p)


succeeds.attached = Base().ask

QUESTIONS = [
    lambda p: Derived().ask(p),
    lambda p: Base() @ p,
    lambda p: succeeds.attached(p),
    lambda p: isinstance(p, np.ndarray),
    lambda p: type(p) is np.ndarray,
    lambda p: type(p) == np.ndarray,
    lambda p: type(p).__name__ == "ndarray",
    lambda p: p.__class__ is np.ndarray,
    lambda p: type(p[0]) is np.float64,
    lambda p: isinstance(p.sum(), float),
    lambda p: isinstance(len(p), int),
    lambda p: isinstance(p.shape[0] * 2, int),
    lambda p: isinstance(max(p[0], 1), int),
    lambda p: isinstance(p, collections.abc.Hashable),
    lambda p: torch.is_tensor(p),
    lambda p: hasattr(p, "strides"),
    lambda p: hasattr(p, "block"),
    lambda p: hasattr(p.sum, "func"),
    lambda p: getattr(p, "dtype", None) is not None,
    lambda p: getattr(p, "literal", 1) is None,
    lambda p: getattr(p, "__array_interface__", None) is None,
    lambda p: p.astype(np.float32).dtype == np.float64,
    lambda p: (p > 0).dtype == bool,
    lambda p: p.flags.writeable,
    lambda p: "array" in repr(p),
    lambda p: "[" in f"{p}",
    lambda p: "[" in "%s" % (p,),  # noqa: UP031
    lambda p: str(len(p)).isdigit(),
    lambda p: "base" in dir(p),
    lambda p: len(p) in {3, 777},
    lambda p: {3: True}.get(len(p), False),
    lambda p: hash(p[0]) == hash(0.5),
    lambda p: id(len(p)) == id(3),
    lambda p: sys.getsizeof(p) > 100,
    lambda p: inspect.isbuiltin(p.sum),
    lambda p: operator.attrgetter("__class__")(p) is np.ndarray,
    lambda p: operator.length_hint(p) == 3,
    lambda p: sys.gettrace() is None,
    lambda p: "numpy" in globals()["np"].__name__,
    lambda p: np.isscalar(p[0]),
    lambda p: p[0] in p,
    matches,
    suppresses,
    succeeds(lambda p: p.strides),
    succeeds(lambda p: p.block),
    succeeds(lambda p: p._store),
    succeeds(lambda p: p.__len__()),
    succeeds(lambda p: p.shape[7]),
    succeeds(lambda p: p[3]),
    succeeds(lambda p: memoryview(p)),
    succeeds(lambda p: pickle.dumps(p)),
    succeeds(lambda p: copy.copy(p).base),
    succeeds(lambda p: math.log(p[0] - 0.75)),
    succeeds(lambda p: [0] * len(p) == [0, 0, 0] or [][0]),
    succeeds(lambda p: int(p[0])),
]


def assert_faithful(function, expected):
    """If there is a formula, it is `expected` away from TV at P and Q."""
    formula = adapt(function).formula
    if formula is not None:
        [ball] = in_balls([formula], {"p": P, "q": Q}, 256)
        assert float(ball.item() - 0.375) == pytest.approx(expected, abs=TINY / 100)


@pytest.mark.parametrize("question", QUESTIONS)
def test_no_question_gets_another_answer_from_a_symbol(question):
    answer = bool(question(P))
    assert_faithful(lambda p, q: tv(p, q) + TINY * question(p), TINY * answer)
    assert_faithful(lambda p, q: tv(p, q) + TINY if question(p) else tv(p, q), TINY * answer)


def counts(p, q):
    total, turns = 0, 0
    for a, b in zip(p, q, strict=True):
        total += abs(a - b)
        turns += 1
    return total * (turns < 10**9)


def counts_in_floats(p, q):
    turns = 0.0
    for _ in p:
        turns += 0.001
    return tv(p, q) if turns < 1e9 else -1


def counts_down(p, q):
    left = 1000
    for _ in p:
        left -= 1
    return tv(p, q) if left else -1.0


def deletes(p, q):
    gaps = [abs(a - b) for a, b in zip(p, q, strict=True)]
    del gaps[10**9 :]
    return sum(gaps)


def keeps_the_last(p, q):
    for a, b in zip(p, q, strict=True):
        last = abs(a - b)
    return tv(p, q) + TINY * last


def fills_from_the_second(p, q):
    gaps = np.zeros(len(p))
    for i in range(1, len(p)):
        gaps[i] = p[i] * TINY
    return tv(p, q) + gaps.sum()


def catches_on_one_way(p, q):
    def root(x):
        try:
            return math.sqrt(x)
        except ValueError:
            return -1

    if len(p) > 10**9 and root(p[0] - q[0]) is None:
        return 0
    return tv(p, q)


def changes_a_view(p, q):
    rest = p[1:]
    rest += TINY
    return tv(p, q)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (counts, "count the turns"),
        (counts_in_floats, "counts the turns"),
        (counts_down, "counts the turns"),
        (deletes, "count the turns"),
        (keeps_the_last, "not a plain sum"),
        (fills_from_the_second, "at some position"),
        (catches_on_one_way, "catches errors"),
        (lambda p, q: tv(p, q) + TINY * (p.sum() is q.sum()), "identity of an object"),
        (lambda p, q: tv(p, q) + TINY * isinstance(max(p[0], 0.5, q.size - 2), int), "type of a"),
        (lambda p, q: np.sort(np.log(p - q))[0], "sorts a value that may be undefined"),
        (lambda p, q: (np.outer(p, q)[..., None] * p).T.sum(), "more than two axes"),
        (lambda p, q: np.stack([p, q]).ravel().max(), "known and of unknown"),
        (lambda p, q: tv(p, q) + TINY * np.arange(2.5).sum(), "not that of an input"),
        (changes_a_view, "another view"),
        (lambda p, q: sum([abs(a - b) for a, b in zip(p, q, strict=True)][: 10**9]), "turns"),
        (lambda p, q: tv(p, q) + TINY * sum(1 for _ in p), "counts the turns"),
        (lambda p, q: tv(p, q) + TINY * len([0 for _ in p]), "counts the turns"),
        (lambda p, q: sum(a for a, _ in zip(p, q[1:], strict=False)), "need not agree"),
        (lambda p, q: sum(itertools.islice(abs(p - q), 10**9)), "islice"),
        (lambda p, q: sum(a for a, b in zip(p, q, strict=True) if a > b), "each entry"),
        (lambda p, q: tv(p, q) + TINY * random.random(), "random"),
        (lambda p, q: tv(p, q) + TINY * RNG.random(), "Generator"),
        (lambda p, q: tv(p, q) + TINY * time.time(), "time"),
        (lambda p, q: tv(p, q) + TINY * len(os.environ.get("HOME")), "_Environ"),
        (lambda p, q: tv(p, q) + TINY * np.append(p, q)[2], "position"),
        (lambda p, q: tv(p, q) + TINY * np.nansum(np.log(p - q)), "may be undefined"),
        (lambda p, q: tv(p, q) + TINY * max(0, np.sqrt(p[0] - q[0])), "may be undefined"),
        (lambda p, q: np.where(p > q, np.sqrt(p - q), -1).sum(), "may be undefined"),
        (lambda p, q: tv(p, q) + TINY * (-1.0) ** len(p), "computed power"),
        (lambda p, q: tv(p, q) + TINY * ((p > q) + (p > 0)).sum(), "truth values"),
        (lambda p, q: tv(np.asarray(p, dtype=int), q), "int64"),
        (lambda p, q: tv(p.astype(np.float16), q), "float16"),
        (lambda p, q: p @ np.array([1.0, 2.0, 3.0, 4.0]), "need not agree"),
        (lambda p, q: (p - q)[p > q].max(), "may be empty"),
        (lambda p, q: np.cumsum((p - q)[p > q]).sum(), "order of entries"),
        (lambda p, q: sum(p[0] > k / 99 and 1 for k in range(99)), "ways through"),
        (lambda p, q: sum(1 if p[0] > k / 9 else 0 for k in range(1, 6)), "ways through"),
    ],
)
def test_what_has_no_formula_for_all_lengths_says_why(function, words):
    trace = adapt(function).trace
    assert trace.formula is None
    assert words in trace.reason


def plant(name, operation, monkeypatch):
    monkeypatch.setitem(numbers.Symbols.operations, name, operation)
    monkeypatch.setattr(watching, "escaped_copying", lambda frame: False)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (lambda x: (x * (1 + 1e-9)) ** 0.5, "at 2 tokens"),
        (lambda x: np.maximum(x, 1e-60) ** 0.5, "another value"),
        (lambda x: x**0.5 * (1 + (x.size > 8000)), "at 8192 tokens"),
    ],
)
def test_a_wrong_stand_in_is_caught_on_arrays(wrong, words, monkeypatch):
    monkeypatch.undo()
    plant("numpy.sqrt", wrong, monkeypatch)
    assert words in adapt(lambda p, q: np.log(np.sqrt(p)).mean()).trace.reason


def test_lengths_that_the_code_names_are_tried(monkeypatch):
    plant("numpy.equal", lambda a, b: np.False_, monkeypatch)
    assert "at 777 tokens" in adapt(lambda p, q: tv(p, q) + (len(p) == 777)).trace.reason


def test_a_leak_that_nobody_listed_shows_in_the_path(monkeypatch):
    monkeypatch.setattr(symbols.Symbol, "itemsize", 4, raising=False)
    function = adapt(lambda p, q: tv(p, q) + TINY if p.itemsize == 8 else tv(p, q))
    assert "another path" in function.trace.reason


def test_code_that_fails_at_some_length_has_no_formula():
    claim = Property("c", "", lambda p: Relation(torch.topk(p, 3).values.sum(), "<=", 1))
    assert "has a value where c raises RuntimeError" in Reading(claim).trace.reason


def test_a_relation_whose_form_depends_on_a_branch_has_no_formula():
    claim = Property("c", "", lambda p: Relation(p[0], "<" if len(p) < 10**9 else ">", 1))
    assert "form of its relation" in Reading(claim).trace.reason
