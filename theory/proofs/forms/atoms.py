"""The table of atoms. Two get one entry only if they are equal at every value of their indices.

Missing an equality loses a proof, and never makes a false one.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from enum import Enum, auto
from itertools import count, permutations, product
from typing import Any, NamedTuple

from headproof.theory.proofs.forms.polynomials import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    REDUCTIONS,
    SINK,
    Atom,
    Effort,
    Expr,
    Index,
    Kind,
    OutOfReachError,
    Signs,
    primitive,
)

_MOST_BOUND = 7
_SIGNS = {
    **dict.fromkeys((Kind.LENGTH, Kind.EXP), POSITIVE),
    **dict.fromkeys((Kind.MAGNITUDE, Kind.STEP, Kind.ARCCOS, Kind.SPECTRAL), NONNEGATIVE),
}


class Domain(Enum):
    REAL = auto()
    POSITIVE = auto()
    ROW = auto()  # positive, with sum 1 over the last index
    CONTENT = auto()  # positive, with a sum below 1 over the last index
    PATTERN = auto()  # of a fixed matrix of zeros and ones, such as that of running totals


class Entry(NamedTuple):
    """The label of an entry: its array, which segment of each axis it lies in, and its domain."""

    name: str
    segments: tuple[Any, ...] = ()
    domain: Domain = Domain.REAL


# In place of its segments, for a row in ascending order. Of that, only that it is a row is used.
SORTED = ("sorted",)
# 1 where its two indices, which are in one run, are the same, and 0 elsewhere.
IDENTITY = Entry("identity", domain=Domain.PATTERN)


def fresh(run: str, taken: Collection[Index]) -> Index:
    return next(index for name in count(1) if (index := Index(run, name)) not in taken)


def label_of(atom: Atom) -> Entry | None:
    return atom.label if isinstance(atom.label, Entry) else None


class Atoms:
    def __init__(self) -> None:
        self.effort = Effort()
        self._table: dict[Hashable, Atom] = {}
        self._renamed: dict[Hashable, tuple[Atom, int]] = {}

    def get(
        self, kind: Kind, *args: Expr, label: Hashable = None, indices: Iterable[Index] = ()
    ) -> Atom:
        at = tuple(indices)
        key = kind, args, label, at
        if key not in self._table:
            atom = self._table[key] = Atom(len(self._table) + 1)
            atom.kind, atom.args, atom.label, atom.indices = key
            atom.effort = self.effort
            inside = [each for arg in args for each in arg.atoms]
            free = frozenset(index for each in inside for index in each.free)
            own = {index for index in at if index.name != SINK}
            atom.free = free - own if kind in REDUCTIONS else free | own
            names = [label.name] if isinstance(label, Entry) else []
            names += [f"#{label}"] if kind in (Kind.LENGTH, Kind.APPLY) else []
            names += [f"#{index.run}" for index in at if kind in (Kind.SUM, Kind.SPECTRAL)]
            atom.names = frozenset(names).union(*(each.names for each in inside))
            atom.height = max((each.height for each in inside), default=0) + (kind in REDUCTIONS)
            atom.signs, atom.body_signs = _first_signs(kind, label), ANY
        return self._table[key]

    def reduction(self, kind: Kind, body: Expr, bound: Collection[Index]) -> Atom:
        """The same atom however the indices `bound` are named."""
        return self._closed(kind, body, bound, {})

    def opened(self, atom: Atom, taken: Collection[Index]) -> tuple[Expr, list[Index]]:
        """The body of a sum or a maximum, and the free names that its bound indices have there."""
        names: list[Index] = []
        for index in atom.indices:
            names.append(fresh(index.run, {*taken, *atom.free, *names}))
        return self.renamed(atom.body, dict(zip(atom.indices, names, strict=True))), names

    def renamed(self, expr: Expr, names: Mapping[Index, Index]) -> Expr:
        """An instance of `expr`. What was known of its atoms holds of their instances."""
        if expr.free.isdisjoint(names):
            return expr
        new = {atom: self._instance(atom, names) for atom in expr.atoms}
        return Expr.sum(Expr.product(((new[a], k) for a, k in m), c) for m, c in expr)

    def _instance(self, atom: Atom, names: Mapping[Index, Index]) -> Atom:
        own = {old: names[old] for old in sorted(atom.free) if names.get(old, old) != old}
        if not own:
            return atom
        key = atom, *own.items()
        if key not in self._renamed:
            self._renamed[key] = self._rebuilt(atom, own)
        instance, flip = self._renamed[key]
        instance.signs &= atom.signs
        instance.body_signs &= frozenset(flip * sign for sign in atom.body_signs)
        return instance

    def _rebuilt(self, atom: Atom, names: Mapping[Index, Index]) -> tuple[Atom, int]:
        """The instance, and −1 if it is a magnitude whose body had to change its sign."""
        if atom.kind in REDUCTIONS:
            return self._closed(atom.kind, atom.body, atom.indices, names), 1
        args, flip = [self.renamed(arg, names) for arg in atom.args], 1
        if atom.kind is Kind.MAGNITUDE:
            if args[0].number is not None:
                raise OutOfReachError("two indices that must differ were made the same")
            flip = 1 if primitive(args[0])[0] > 0 else -1
        indices = (names.get(index, index) for index in atom.indices)
        args = sorted((arg * flip for arg in args), key=lambda arg: arg.key)  # GREATER has two.
        return self.get(atom.kind, *args, label=atom.label, indices=indices), flip

    def _closed(
        self, kind: Kind, body: Expr, bound: Collection[Index], others: Mapping[Index, Index]
    ) -> Atom:
        if len(bound) > _MOST_BOUND:
            raise OutOfReachError(f"sums are nested more than {_MOST_BOUND} deep")
        # A bound name tells the height of its sum, so no sum inside can capture it.
        height = max((atom.height for atom in body.atoms), default=0)
        namings = list(_namings(bound, -1 - height * _MOST_BOUND))
        bodies = (self.renamed(body, {**others, **naming}) for naming in namings)
        return self.get(kind, min(bodies, key=lambda each: each.key), indices=namings[0].values())


def _namings(indices: Collection[Index], first: int) -> Iterator[dict[Index, Index]]:
    """Every way to number `indices` downwards from `first`, run by run."""
    runs = sorted({index.run for index in indices})
    groups = [sorted(index for index in indices if index.run == run) for run in runs]
    for orders in product(*map(permutations, groups)):
        in_order = [index for order in orders for index in order]
        yield {index: Index(index.run, first - place) for place, index in enumerate(in_order)}


def _first_signs(kind: Kind, label: Hashable) -> Signs:
    if isinstance(label, Entry):
        return {Domain.REAL: ANY, Domain.PATTERN: NONNEGATIVE}.get(label.domain, POSITIVE)
    return _SIGNS.get(kind, ANY)
