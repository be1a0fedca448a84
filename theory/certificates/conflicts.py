"""Finite certificates that some axioms conflict, checked in fractions.

Each step is one instance of an axiom: a linear fact about the unknown numbers D(p, q). Added up,
the steps show that D is 0 at two different rows, which `identity` forbids.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from flint import fmpq

from headproof.theory.certificates.exact import (
    ONE,
    ZERO,
    Matrix,
    Rational,
    as_matrix,
    limit_denominators,
    total,
)
from headproof.theory.certificates.sealing import Rejected, require

ExactRow: TypeAlias = tuple[fmpq, ...]
Pair: TypeAlias = tuple[ExactRow, ExactRow]
Unknown: TypeAlias = tuple[str, ExactRow, ExactRow]
"""("D", p, q), ("C", a, b), or ("F", (s, n), (t, n)): each n has its own F."""
Form: TypeAlias = dict[Unknown, fmpq]
StepAxiom: TypeAlias = Literal["nonnegative", "identity", "permutation", "monotone"]

EQUALITIES = ("identity", "permutation")
_MOST_TOKENS = 64


@dataclass(frozen=True)
class Step:
    """`weight` times one instance of an axiom. Only `monotone` and `permutation` use a kernel."""

    axiom: StepAxiom
    rows: Matrix
    kernel: Matrix
    weight: Rational


@dataclass(frozen=True)
class Conflict:
    """Two sums of steps: one gives D ≤ 0 at `rows`, and the other D ≥ 0."""

    rows: tuple[tuple[Rational, ...], tuple[Rational, ...]]
    at_most_zero: tuple[Step, ...]
    at_least_zero: tuple[Step, ...]


def require_conflict(axioms: Collection[str], conflict: Conflict) -> None:
    """Raise Rejected unless `conflict` shows that no dissimilarity has all of `axioms`."""
    steps = conflict.at_most_zero + conflict.at_least_zero
    limit_denominators(x for s in steps for row in (*s.rows, *s.kernel, [s.weight]) for x in row)
    _require_rows(conflict.rows)
    require(conflict.rows[0] != conflict.rows[1], "the two rows are the same, so D may be 0 there")
    needed = {"identity", *(step.axiom for step in steps)}
    require(needed <= set(axioms), "the argument uses an axiom that is not listed")
    for step in steps:
        require(step.weight > 0 or step.axiom in EQUALITIES, "an inequality has no positive weight")
    separable = "separable" in axioms
    for sign, summed in ((-ONE, conflict.at_most_zero), (ONE, conflict.at_least_zero)):
        terms = [(s.weight * c, pair) for s in summed for c, pair in signed_pairs(s)]
        require(
            linear_form(terms, separable) == linear_form([(sign, conflict.rows)], separable),
            "the steps do not add up to the conclusion",
        )


def signed_pairs(step: Step) -> list[tuple[fmpq, Pair]]:
    """The instance as Σ sign·D(pair), which is 0 for an equality and otherwise at least 0."""
    _require_rows(step.rows)
    match step.axiom, step.rows:
        case "nonnegative", (p, q):
            return [(ONE, (p, q))]
        case "identity", (p,):
            return [(ONE, (p, p))]
        case "monotone" | "permutation", (p, q):
            return [(ONE, (p, q)), (-ONE, _images(step))]
    raise Rejected(f"a {step.axiom} step has the wrong number of rows")


def _images(step: Step) -> Pair:
    kernel = step.kernel
    require(len(kernel) == len(step.rows[0]), "a kernel has not one row for each token")
    require(len({len(row) for row in kernel}) == 1, "a kernel's rows differ in length")
    require(all(total(row) == 1 and min(row) >= 0 for row in kernel), "a kernel is not stochastic")
    if step.axiom == "permutation":
        # With positive outputs, no column is empty: so no two rows have their 1 in the same one.
        permutes = len(kernel) == len(kernel[0]) and all(ONE in row for row in kernel)
        require(permutes, "a kernel is not a permutation")
    p, q = map(tuple, (as_matrix(step.rows) * as_matrix(kernel)).tolist())
    _require_rows((p, q))
    return p, q


def _require_rows(rows: Collection[ExactRow]) -> None:
    lengths = {len(row) for row in rows}
    require(len(lengths) == 1, "the rows of a step are missing or differ in length")
    require(max(lengths) <= _MOST_TOKENS, f"a row has over {_MOST_TOKENS} tokens")
    require(all(total(row) == 1 and min(row) > 0 for row in rows), "a row is not a positive row")


def unknowns(pair: Pair, separable: bool) -> list[Unknown]:
    """The unknowns whose sum is D at this pair."""
    p, q = pair
    if not separable or len(p) < 3:
        return [("D", p, q)]
    a, b = (tuple(weight / (1 - row[0]) for weight in row[1:]) for row in pair)
    return [("F", (p[0], fmpq(len(p))), (q[0], fmpq(len(q)))), ("C", a, b)]


def linear_form(terms: Iterable[tuple[fmpq, Pair]], separable: bool) -> Form:
    form: Form = defaultdict(lambda: ZERO)
    for coefficient, pair in terms:
        for unknown in unknowns(pair, separable):
            form[unknown] += coefficient
    return {unknown: coefficient for unknown, coefficient in form.items() if coefficient}
