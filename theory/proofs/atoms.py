"""Symbols for whatever is not a rational function: entries of inputs, sums, logarithms, roots.

An atom may depend on indices, each of which ranges over a run of unknown length. Two atoms get
the same symbol only if they are equal for every value of those indices. Missing an equality
loses a proof; it never makes a false one.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import count, permutations, product
from typing import Any, NamedTuple, TypeAlias

import sympy

Expr: TypeAlias = Any


class Index(NamedTuple):
    run: str
    name: str


class Sort(StrEnum):
    LENGTH = auto()
    ENTRY = auto()
    SUM = auto()
    ABS = auto()
    ROOT = auto()
    LOG = auto()
    EXP = auto()
    APPLY = auto()


@dataclass(frozen=True)
class Atom:
    """A function of the indices `free`: `sort` applied to `body`, summed over any in `bound`."""

    name: str
    sort: Sort
    is_positive: bool
    body: Expr = None
    free: tuple[Index, ...] = ()
    bound: tuple[Index, ...] = ()


class Atoms:
    def __init__(self) -> None:
        self._interned: dict[tuple[str, Expr, tuple[Index, ...]], Atom] = {}
        self._uses: dict[Expr, tuple[Atom, tuple[Index, ...]]] = {}
        self._serial = count()

    def __getitem__(self, symbol: Expr) -> Atom:
        return self._uses[symbol][0]

    def has_sort(self, expr: Expr, *sorts: Sort) -> bool:
        return bool(expr.is_Symbol) and self[expr].sort in sorts

    def symbol(self, atom: Atom, indices: Iterable[Index] = ()) -> Expr:
        at = tuple(indices)
        symbol = sympy.Symbol(f"{atom.name}[{','.join(map(':'.join, at))}]")
        self._uses[symbol] = atom, at
        return symbol

    def length(self, run: str) -> Expr:
        return self.symbol(Atom(f"length {run}", Sort.LENGTH, is_positive=True))

    def fresh(self, run: str) -> Index:
        return Index(run, f"i{next(self._serial)}")

    def arguments(self, symbol: Expr) -> tuple[Index, ...]:
        return self._uses[symbol][1]

    def indices(self, expr: Expr) -> set[Index]:
        return {index for symbol in expr.free_symbols for index in self.arguments(symbol)}

    def renamed(self, expr: Expr, names: Mapping[Index, Index]) -> Expr:
        symbols = {}
        for symbol in expr.free_symbols:
            atom, indices = self._uses[symbol]
            symbols[symbol] = self.symbol(atom, (names.get(index, index) for index in indices))
        return expr.xreplace(symbols)

    def opened(self, symbol: Expr) -> tuple[Expr, list[Index]]:
        """An atom's body at the symbol's own indices, and fresh names for those it sums over."""
        atom, indices = self._uses[symbol]
        bound = [self.fresh(index.run) for index in atom.bound]
        names = dict(zip((*atom.free, *atom.bound), (*indices, *bound), strict=True))
        return self.renamed(atom.body, names), bound

    def body(self, symbol: Expr) -> Expr:
        return self.opened(symbol)[0]

    def intern(
        self,
        sort: Sort,
        body: Expr,
        bound: Iterable[Index] = (),
        *,
        is_positive: bool = False,
        label: str = "",
    ) -> Expr:
        """The symbol for `sort` of `body`: the same one however the indices are named."""
        summed = set(bound)
        namings = product(_namings(self.indices(body) - summed, "f"), _namings(summed, "b"))
        candidates = ((self.renamed(body, free | hidden), free, hidden) for free, hidden in namings)
        standard, free, hidden = min(candidates, key=lambda each: sympy.default_sort_key(each[0]))
        key = (f"{sort} {label}", standard, tuple(hidden.values()))
        if key not in self._interned:
            name = f"{sort}#{next(self._serial)}"
            formal = tuple(free.values())
            self._interned[key] = Atom(name, sort, is_positive, standard, formal, key[2])
        return self.symbol(self._interned[key], free)


def _namings(indices: set[Index], prefix: str) -> Iterator[dict[Index, Index]]:
    """Every way to give `indices` standard names, in which each keeps its run."""
    runs = sorted({index.run for index in indices})
    groups = [sorted(index for index in indices if index.run == run) for run in runs]
    for orders in product(*map(permutations, groups)):
        in_order = [index for order in orders for index in order]
        yield {index: Index(index.run, f"{prefix}{place}") for place, index in enumerate(in_order)}
