"""A dissimilarity in normal form, and the ways in which the rules for axioms take it apart."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from headproof.theory.inputs import TOKENS
from headproof.theory.proofs.calculus import Range, variable
from headproof.theory.proofs.curves import Along, Curve
from headproof.theory.proofs.forms.atoms import SORTED, Domain, Entry, fresh, label_of
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    POSITIVE,
    SINK,
    Atom,
    Expr,
    Index,
    Kind,
    Monomial,
    Number,
    OutOfReachError,
    is_zero,
    primitive,
    single,
)
from headproof.theory.proofs.forms.rewriting import replaced, with_inputs
from headproof.theory.proofs.forms.sums import merged, runs_of, total
from headproof.theory.proofs.guesses.scene import HALF, tried
from headproof.theory.proofs.prover import Context
from headproof.theory.terms import ONE, Axis, Op, Term, ordered

# What belongs to the first head, with its counterpart in the second.
TO_SECOND = {"p": "q", "V_g": "V_h"}
TO_FIRST = {second: first for first, second in TO_SECOND.items()}


class AsSum(NamedTuple):
    """An expression as the total of `body` over `at`, plus `rest`."""

    body: Expr
    at: Index
    rest: Expr


class Formula(Context):
    """`value` is D(p, q). Where a domain cannot be shown, it is assumed of this one pair."""

    def __init__(self, term: Term, axes: Mapping[Axis, Axis]) -> None:
        super().__init__({"p", "q"}, axes, where_defined=True)
        if term.ndim:
            raise OutOfReachError("the formula is not one number")
        # The rules take the first place of a run for the sink, and a free index for every place.
        for node in ordered([term]):
            if node.op is Op.FIRST and node.args[0].axes[node.detail][0] != ONE:
                raise OutOfReachError("the rule for this axiom does not cover a single entry")
            if node.op is Op.SPECTRAL:
                raise OutOfReachError("the rule for this axiom does not cover a spectral norm")
        ((self.value,),) = self.lowering.entries(term)
        rows = [label for atom in self.value.everywhere if (label := _row_label(atom))]
        self.is_sorted = {label.segments == SORTED for label in rows}  # Of each row that it reads.
        self.is_whole = TOKENS in axes
        self.tokens = axes.get(TOKENS, TOKENS)[-1]

    def is_nonnegative(self, expr: Expr) -> bool:
        return self.algebra.shows(expr, NONNEGATIVE)

    def at_tie(self, expr: Expr, names: Mapping[str, str] = TO_FIRST) -> Expr:
        """With one head in both places."""
        return with_inputs(self.algebra, expr, names)

    def is_symmetric(self, expr: Expr) -> bool:
        return is_zero(expr - with_inputs(self.algebra, expr, TO_FIRST | TO_SECOND))

    def unscaled(self) -> Expr:
        """The value without those of its positive factors that vary with the lengths alone."""
        value = self.value
        for each in self.algebra.factors(value)[1]:
            if each.atom.names and not has_heads(each.atom) and each.signs == POSITIVE:
                value = self.algebra.divide(value, self.algebra.power(each.base, each.power))
        return value

    def entries(self, expr: Expr) -> tuple[Atom, Atom] | None:
        """The entries of p and q at one place, if the expression shows no others."""
        found = {label.name: a for a in expr.reachable if (label := _row_label(a))}
        shown = [atom for atom in expr.reachable if _row_label(atom)]
        is_a_pair = len(shown) == len(found) == 2 and len(self.is_sorted) == 1
        if is_a_pair and found["p"].indices == found["q"].indices:
            return found["p"], found["q"]
        return None

    def masses(self, expr: Expr) -> list[Atom]:
        """The content masses that it shows, p's before q's."""
        found = (a for a in expr.reachable if a.kind is Kind.SUM and _is_mass(a))
        return sorted(found, key=lambda atom: sorted(atom.names))

    def in_ratio(self, expr: Expr, over: Range, scale: Expr | None = None) -> tuple[Curve, Atom]:
        """`expr` as a curve in pᵢ/(scale·qᵢ), with a weight that is free of pᵢ, and the atom qᵢ."""
        if not (pair := self.entries(expr)):
            raise OutOfReachError("the formula is not a function of one ratio")
        x = single(variable(self.algebra, over)) * single(pair[1]) * (scale or 1)
        return Curve(self.algebra, replaced(self.algebra, expr, {pair[0]: x}), over), pair[1]

    def as_sums(self, expr: Expr) -> Iterator[AsSum]:
        """As its sums were written, merged, and then less half of each term's two ties.

        The last makes 1 − Σ√(pq) and 1 − cos into sums of squares.
        """
        found: dict[tuple[Expr, Index], None] = {}
        for at in (fresh(run, expr.free) for run in runs_of(expr)):
            for body in (*self._as_written(expr, at), self.merged(expr, at)[0]):
                ties = tried(lambda b: self.at_tie(b) + self.at_tie(b, TO_SECOND), body)
                found |= {(each, at): None for each in (body, *(body - t * HALF for t in ties))}
        for body, at in found:
            if body:
                rest = expr - total(self.algebra, body, at)
                yield AsSum(body, at, Expr.of(0) if is_zero(rest) else rest)

    def merged(self, expr: Expr, at: Index) -> tuple[Expr, Expr]:
        return merged(self.algebra, expr, at, kept=self.masses(expr))

    def cores(self, expr: Expr) -> Iterator[tuple[Expr, Along]]:
        """Simpler quantities that `expr` is a function of, shifted to be 0 at a tie if they can."""
        atoms = expr.reachable
        options = [each.value for each in self.lowering.totals]
        options += [each.base for each in self.algebra.factors(expr)[1]]
        options += [arg for a in atoms if a.kind not in (Kind.SUM, Kind.LARGEST) for arg in a.args]
        options += [Expr.sum(a.body * k for a, k in m if a.kind is Kind.EXP) for m, _ in expr]
        options += map(single, atoms)
        own, seen, leaves = _varying(expr), set(), _leaves(expr)
        for core in map(_varying, options):
            if core in seen or core == own or not core or _leaves(core) != leaves:
                continue
            seen.add(core)
            with suppress(OutOfReachError):
                tie = self.at_tie(core)
                core = core if tie.names else core - tie
                core = (
                    core if self.is_nonnegative(core) or not self.is_nonnegative(-core) else -core
                )
                along = Along(self.algebra, expr, core, Expr.of(1))
                if not has_heads(along.curve.weight):
                    yield core, along

    def _as_written(self, expr: Expr, at: Index) -> Iterator[Expr]:
        """A sum of the source, times whatever multiplies its first atom in `expr`."""
        for value, body, index in self.lowering.totals:
            if index.run != at.run or not value.free <= expr.free or not (own := _sums_in(value)):
                continue
            monomial, c = own[-1]
            inverse = [(atom, -k) for atom, k in monomial]
            with suppress(OutOfReachError):
                terms = ((m, d) for m, d in expr if set(monomial) <= set(m))
                scale = Expr.sum(Expr.product([*m, *inverse], d) for m, d in terms)
                if len(scale) == 1:
                    own_body = self.algebra.atoms.renamed(body, {index: at})
                    yield self.algebra.divide(scale, Expr.of(c)) * own_body


def has_heads(expr: Expr | Atom) -> bool:
    return not expr.names.isdisjoint(TO_FIRST | TO_SECOND)


def by_head_terms(expr: Expr) -> dict[Monomial, Expr]:
    """Each product that depends on the heads, with the weight that it has in `expr`."""
    groups: dict[Monomial, Expr] = {}
    for monomial, c in expr:
        varying = tuple(each for each in monomial if has_heads(each[0]))
        weight = Expr({tuple(each for each in monomial if each not in varying): c})
        groups[varying] = weight + groups.get(varying, 0)
    return groups


def singles_out_tokens(expr: Expr) -> bool:
    return any(
        any(at.name == SINK for at in atom.indices)
        or ((label := label_of(atom)) and label.domain in (Domain.PATTERN, Domain.CONTENT))
        for atom in expr.everywhere
    )


def _varying(expr: Expr) -> Expr:
    return primitive(Expr({m: c for m, c in expr if any(has_heads(atom) for atom, _ in m)}))[1]


def _leaves(expr: Expr) -> list[Atom]:
    kinds = (Kind.ENTRY, Kind.SUM, Kind.LARGEST)
    return [atom for atom in expr.reachable if atom.kind in kinds and has_heads(atom)]


def _sums_in(expr: Expr) -> list[tuple[Monomial, Number]]:
    return [(m, c) for m, c in expr if any(a.kind is Kind.SUM and k == 1 for a, k in m)]


def _row_label(atom: Atom) -> Entry | None:
    label = label_of(atom)
    return label if label and label.name in ("p", "q") else None


def _is_mass(atom: Atom) -> bool:
    (entry, *others), (index, *more) = atom.body.atoms, atom.indices
    label = label_of(entry)
    is_content = bool(label and label.domain is Domain.CONTENT and entry.indices[-1] == index)
    return is_content and not (others or more) and atom.body == single(entry)
