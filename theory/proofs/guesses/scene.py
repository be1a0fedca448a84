"""What the search sees in a goal: its rows, its sums as they may have been written, its vectors."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TypeVar

from headproof.theory.proofs.forms.algebra import Algebra
from headproof.theory.proofs.forms.atoms import Domain, fresh, label_of
from headproof.theory.proofs.forms.lowering import Total
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    REDUCTIONS,
    SINK,
    Atom,
    Expr,
    Index,
    Kind,
    OutOfReachError,
    primitive,
    single,
    size_of,
)
from headproof.theory.proofs.forms.signs import evident
from headproof.theory.proofs.forms.sums import merged, runs_of, summand, total

HALF = Fraction(1, 2)
_MOST_SUMS = 16

T = TypeVar("T")


def tried(work: Callable[..., T], *arguments: object) -> list[T]:
    """The result, or nothing if it is out of reach."""
    with suppress(OutOfReachError):
        return [work(*arguments)]
    return []


def positively(expr: Expr) -> Expr:
    """The positive multiple of `expr` whose coefficients are coprime integers."""
    content, rest = primitive(expr)
    return rest if content > 0 else -rest


def terms_of(expr: Expr, is_kept: Callable[[Atom], bool]) -> Expr:
    """The terms that hold such an atom."""
    return Expr({m: c for m, c in expr if any(is_kept(atom) for atom, _ in m)})


def signed_root(algebra: Algebra, expr: Expr) -> Expr | None:
    """An expression whose square is `expr`, with the sign of each squared factor left in."""
    if not expr or not algebra.signs(expr) <= NONNEGATIVE:
        return None
    number, factors = algebra.factors(expr)
    with suppress(OutOfReachError):
        roots = [algebra.power(Expr.of(size_of(number)), HALF)]
        for each in factors:
            base = algebra.absolute(each.base) if each.power % 2 else each.base
            roots.append(algebra.power(base, each.power * HALF))
        return math.prod(roots, start=Expr.of(1))
    return None


class Scene:
    def __init__(self, algebra: Algebra, goal: Expr, written: Sequence[Total]) -> None:
        self.algebra, self.goal, self._written = algebra, goal, written

    def of_atoms(self, exprs: Iterable[Expr]) -> "Scene":
        """The scene of a goal that would hold every atom of these."""
        atoms = {atom for expr in exprs for atom in expr.atoms}
        return Scene(self.algebra, Expr.sum(map(single, atoms)), self._written)

    def index(self, run: str, *others: Index) -> Index:
        return fresh(run, {*self.goal.free, *others})

    @cached_property
    def atoms(self) -> Sequence[Atom]:
        return self.goal.reachable

    @cached_property
    def places(self) -> list[Index]:
        """Its free indices, and the sink if it names that."""
        sinks = {at for atom in self.atoms for at in atom.indices if at.name == SINK}
        return sorted(self.goal.free | sinks)

    @cached_property
    def runs(self) -> list[str]:
        reductions = (atom for atom in self.atoms if atom.kind in REDUCTIONS)
        return sorted({at.run for atom in reductions for at in atom.indices})

    def namings(self, indices: Iterable[Index]) -> Iterator[dict[Index, Index]]:
        """Each way to put the goal's own places for these indices."""
        ordered = sorted(indices)
        options = ([at for at in self.places if at.run == index.run] for index in ordered)
        for chosen in product(*options):
            if len(set(chosen)) == len(chosen):
                yield dict(zip(ordered, chosen, strict=True))

    def rows(self, at: Index) -> list[Expr]:
        """The positive inputs over this run, and the exponentials that it sums, as rows."""
        found: dict[Expr, None] = {}
        for atom in self._entries:
            label = label_of(atom)
            if label and label.domain is not Domain.REAL and atom.indices[-1].run == at.run:
                for names in self.namings(atom.indices[:-1]):
                    entry = self.algebra.entry(label, *(names[k] for k in atom.indices[:-1]), at)
                    found |= dict.fromkeys(tried(self.normalised, entry, at))
        for atom in (a for a in self.goal.everywhere if a.kind is Kind.SUM):
            is_softmax = all(each.kind is Kind.EXP for each in atom.body.atoms)
            if (
                is_softmax
                and atom.free <= self.goal.free
                and (exps := summand(self.algebra, atom, at))
            ):
                found |= dict.fromkeys(tried(self.normalised, exps, at))
        return list(found)

    def entry_of(self, row: Expr) -> tuple[Expr, Expr]:
        """The entry of an input in one of its rows, and what that was divided by."""
        entry = next((single(atom) for atom in row.atoms if atom.kind is Kind.ENTRY), row)
        return entry, self.algebra.divide(entry, row)

    def normalised(self, weights: Expr, at: Index) -> Expr:
        return self.algebra.divide(weights, total(self.algebra, weights, at))

    @cached_property
    def _entries(self) -> list[Atom]:
        return [a for a in self.goal.everywhere if a.kind is Kind.ENTRY and a.indices]

    @cached_property
    def written(self) -> list[Total]:
        """The sums of the source that it shares atoms with, at its own indices."""
        found: dict[Total, None] = {}
        rename = self.algebra.atoms.renamed
        for value, body, at in self._written:
            for names in self.namings(body.free - {at}):
                with suppress(OutOfReachError):
                    own, new = rename(value, names), self.index(at.run)
                    if set(own.atoms) & set(self.atoms):
                        found[Total(own, rename(body, {**names, at: new}), new)] = None
        return list(found)

    def as_written(self, at: Index) -> tuple[Expr, Expr]:
        """The goal as a body and a rest, where the body keeps the terms that the source had."""
        bodies, rest = [], self.goal
        for value, body, index in reversed(self.written):
            newest, c = max(value, key=lambda term: max(term[0], default=()))
            if index == at and (share := rest.terms.get(newest, 0) / Fraction(c)):
                bodies.append(body * share)
                rest -= value * share
        body, rest = merged(self.algebra, rest, at)
        return Expr.sum([body, *bodies]), rest

    @cached_property
    def sums(self) -> list[Total]:
        """Those that were written come first. Each run has one index in all of them."""
        algebra, found = self.algebra, {(body, at): None for _, body, at in self.written}
        functions = (atom for atom in self.atoms if atom.kind not in REDUCTIONS)
        wholes = [arg for atom in functions for arg in atom.args]
        for whole in (*wholes, *(single(a) for a in self.atoms if a.kind is Kind.SUM)):
            for at in map(self.index, runs_of(whole)):
                with suppress(OutOfReachError):
                    found[self._as_one_sum(whole, at), at] = None
        bodies: dict[tuple[Expr, Index], None] = {}
        for body, at in found:
            flip = -1 if 1 not in algebra.signs(body) else 1
            bodies[positively(body * flip), at] = None
        return [Total(total(algebra, body, at), body, at) for body, at in bodies][:_MOST_SUMS]

    def bodies(self, at: Index) -> list[Expr]:
        return [each.body for each in self.sums if each.at == at and at in each.body.free]

    def vectors(self, at: Index) -> list[Expr]:
        """Those whose squared norms it holds."""
        return [root for body in self.bodies(at) if (root := signed_root(self.algebra, body))]

    def norms(self, at: Index) -> list[Expr]:
        """The same, but only where the sum is of squares, or is under a root."""
        rooted = {a for m, _ in self.goal for a, k in m if k.denominator > 1}
        under = {positively(a.body if a.kind is Kind.MAGNITUDE else single(a)) for a in rooted}
        found = []
        for value, body, index in self.sums:
            is_rooted = positively(value) in under or -positively(value) in under
            if index == at and (root := signed_root(self.algebra, body)):
                is_square = all(k.denominator == 1 for m, _ in root for a, k in m if at in a.free)
                found += [root] if is_rooted or is_square else []
        return found

    def _as_one_sum(self, whole: Expr, at: Index) -> Expr:
        """The rest is spread evenly over the rows, which makes 1 − Σ√(pq) a sum of squares."""
        body, rest = merged(self.algebra, whole, at)
        rows = [row for row in self.rows(at) if row.names <= body.names and evident(row) == {1}]
        return body + rest * Expr.sum(rows) * Fraction(1, len(rows)) if rows else body
