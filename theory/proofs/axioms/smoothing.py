"""Formulas that first turn each row into another row, as smoothing or a temperature does.

If D(p, q) = E(h(p), h(q)), then D has E's sign and E's triangle inequality. If h is one to one and
E is 0 only at ties, so is D.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from headproof.theory.inputs import TOKENS
from headproof.theory.proofs.axioms.formula import TO_SECOND, has_heads
from headproof.theory.proofs.forms.lowering import whole_axes
from headproof.theory.proofs.forms.polynomials import POSITIVE, OutOfReachError, is_zero
from headproof.theory.proofs.forms.rewriting import with_inputs
from headproof.theory.proofs.prover import Context
from headproof.theory.terms import Op, Term, ordered, variable
from headproof.theory.terms.rewriting import rewritten

# The steps that read only the shape of their argument.
_OF_A_SHAPE = (Op.LENGTH, Op.IDENTITY)
_MOST_GATES = 6


class Smoothed(NamedTuple):
    outer: Term  # E(p, q)
    gap: Term  # 0 exactly where h(p) = h(q)


def as_smoothed(term: Term) -> Smoothed | None:
    """For a formula in p and q alone. A constant multiple of a row, such as p + ε, will do."""
    for first, second in zip(_gates(term, "p"), _gates(term, "q"), strict=False):
        with suppress(OutOfReachError, RecursionError):
            if _is_one_smoothing(first, second):
                return Smoothed(_outer(term, first, second), np.sum(np.abs(first - second)))
    return None


def _gates(term: Term, name: str) -> Iterator[Term]:
    """Steps, from the row outwards, through which alone the formula sees that row's weights."""
    nodes = ordered([term])
    axes = {x.axes for x in nodes if x.op is Op.VARIABLE and x.detail == name}
    inputs = _inputs(nodes)
    own = [x for x in nodes if x.axes in axes and x.args and inputs[id(x)] == {name}]
    return (x for x in own[:_MOST_GATES] if name not in _inputs(nodes, hidden=x)[id(term)])


def _inputs(nodes: list[Term], hidden: Term | None = None) -> dict[int, set[str]]:
    """By each node's id, the variables whose entries reach it other than through `hidden`."""
    found: dict[int, set[str]] = {}
    for node in nodes:
        args = () if node is hidden or node.op in _OF_A_SHAPE else node.args
        own = {node.detail} if node.op is Op.VARIABLE else set()
        found[id(node)] = own.union(*(found[id(arg)] for arg in args))
    return found


def _is_one_smoothing(first: Term, second: Term) -> bool:
    """Whether they are h(p) and h(q), where h is positive, has a fixed sum, and changes the row."""
    axes = whole_axes([first, second])
    pairs = (first, second), (second, first)
    if TOKENS not in axes or any(x is inner for inner, outer in pairs for x in ordered([outer])):
        return False
    context = Context({"p", "q"}, axes)
    algebra, entries = context.algebra, context.lowering.entries
    ((mass,),) = entries(first.sum(-1))
    if has_heads(mass):
        return False
    ((x, y, plain),) = entries(first, second, variable("p", *first.axes))
    is_same = is_zero(with_inputs(algebra, x, TO_SECOND) - y)
    return is_same and not is_zero(x - mass * plain) and algebra.signs(x) == POSITIVE


def _outer(term: Term, first: Term, second: Term) -> Term:
    mass = first.sum(-1, keepdims=True)
    rows = {id(first): "p", id(second): "q"}
    return rewritten(term, lambda x: mass * variable(rows[id(x)], *x.axes) if id(x) in rows else x)
