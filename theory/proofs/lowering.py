"""From a traced array to its entries as rational functions of atoms, for all lengths at once.

An array is held as one expression for each combination of its axes' segments. In a run, the
expression depends on an index named after the axis.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import product
from typing import NamedTuple

import sympy

from headproof.theory.proofs.algebra import Algebra
from headproof.theory.proofs.atoms import Atom, Expr, Index, Sort
from headproof.theory.proofs.signs import Sign, sign_of
from headproof.theory.properties import Comparison
from headproof.theory.terms import ONE, Axis, Op, Term, ordered

# Which argument must compare how with 0 for an operation to be defined, and the sign that shows it.
_DOMAINS: dict[Op, tuple[int, Comparison, Sign]] = {
    Op.DIVIDE: (1, "!=", Sign.POSITIVE),
    Op.LOG: (0, ">", Sign.POSITIVE),
    Op.SQRT: (0, ">=", Sign.NONNEGATIVE),
    Op.APPLY: (0, ">", Sign.POSITIVE),
}


class OutOfReachError(Exception):
    """The term uses an operation with no rule here, or was not shown to be defined."""


class _Place(NamedTuple):
    segment: int
    at: Index | None


class Lowering:
    """`rows` names the variables that are strictly positive vectors with sum 1."""

    def __init__(self, rows: Collection[str]) -> None:
        self.algebra = Algebra()
        self._rows = rows
        self._terms: dict[int, Term] = {}  # keeps each `id` in use
        self._signs: dict[int, Sign] = {}
        self._blocks: dict[int, dict[tuple[int, ...], Expr]] = {}

    def entries(self, term: Term) -> list[Expr]:
        """Expressions that together cover every entry of `term`, which is shown to be defined."""
        for node in ordered([term]):
            if id(node) not in self._blocks:
                self._lower(node)
        return list(self._blocks[id(term)].values())

    def _lower(self, term: Term) -> None:
        self._check_domain(term)
        sign = sign_of(term, self._signs, self._rows)
        choices = (_places(axis, f"axis{at - term.ndim}") for at, axis in enumerate(term.axes))
        blocks = {_segments(places): self._compute(term, places) for places in product(*choices)}
        self._terms[id(term)], self._signs[id(term)], self._blocks[id(term)] = term, sign, blocks
        # Linearity takes a sum apart, and would lose the sign that its terms gave it.
        if sign is not Sign.ANY and term.op in (Op.SUM, Op.VARIABLE):
            for entry in blocks.values():
                entry = self.algebra.normal(entry)
                self.algebra.facts.assume(entry, ">" if sign is Sign.POSITIVE else ">=")

    def _check_domain(self, term: Term) -> None:
        if term.op not in _DOMAINS:
            return
        which, comparison, enough = _DOMAINS[term.op]
        argument = term.args[which]
        if self._signs[id(argument)] >= enough:
            return
        for entry in self._blocks[id(argument)].values():
            if not self.algebra.facts.entail(self.algebra.normal(entry), comparison):
                raise OutOfReachError(f"the argument of {term.op} may not be {comparison} 0")

    def _at(self, term: Term, places: Sequence[_Place]) -> Expr:
        """The entry of a lowered term at the last of `places`, broadcasting as NumPy does."""
        own = [
            _Place(0, None) if axis == (ONE,) else place
            for axis, place in zip(term.axes, places[len(places) - term.ndim :], strict=True)
        ]
        names = {
            Index(place.at.run, f"axis{at - term.ndim}"): place.at
            for at, place in enumerate(own)
            if place.at
        }
        return self.algebra.atoms.renamed(self._blocks[id(term)][_segments(own)], names)

    def _compute(self, term: Term, places: Sequence[_Place]) -> Expr:
        match term.op:
            case Op.VARIABLE:
                return self._variable(term, places)
            case Op.CONSTANT:
                return sympy.Rational(term.detail)
            case Op.LENGTH:
                return self._total(term.args[0].axes[term.detail], lambda place: sympy.Integer(1))
            case Op.MATMUL:
                (left, right), (row, column) = term.args, places
                return self._total(
                    left.axes[1], lambda k: self._at(left, [row, k]) * self._at(right, [k, column])
                )
            case Op.TRANSPOSE:
                return self._at(term.args[0], places[::-1])
            case Op.SUM | Op.FIRST | Op.REST | Op.EXPAND | Op.CONCATENATE:
                return self._along_an_axis(term, places)
            case Op.MAX | Op.IDENTITY:
                raise OutOfReachError(f"there is no rule for {term.op}")
        return self._elementwise(term, *(self._at(arg, places) for arg in term.args))

    def _along_an_axis(self, term: Term, places: Sequence[_Place]) -> Expr:
        argument = term.args[0]
        cut = len(places) + term.detail + 1
        before, after = places[:cut], places[cut:]
        if term.op is Op.SUM:
            axis = argument.axes[term.detail]
            return self._total(axis, lambda place: self._at(argument, [*before, place, *after]))
        if term.op is Op.FIRST:
            return self._at(argument, [*before, _Place(0, None), *after])
        *before, (segment, index) = before
        if term.op is Op.EXPAND:
            return self._at(argument, [*before, *after])
        if term.op is Op.REST:
            return self._at(argument, [*before, _Place(segment + 1, index), *after])
        for argument in term.args:
            if segment < len(argument.axes[term.detail]):
                break
            segment -= len(argument.axes[term.detail])
        return self._at(argument, [*before, _Place(segment, index), *after])

    def _elementwise(self, term: Term, left: Expr, right: Expr = None) -> Expr:
        algebra = self.algebra
        rules: dict[Op, Callable[[], Expr]] = {
            Op.ADD: lambda: left + right,
            Op.SUBTRACT: lambda: left - right,
            Op.MULTIPLY: lambda: left * right,
            Op.WEIGHTED: lambda: left * right,
            Op.DIVIDE: lambda: left / right,
            Op.MAXIMUM: lambda: (left + right + algebra.absolute(left - right)) / 2,
            Op.POWER: lambda: left**term.detail,
            Op.ABS: lambda: algebra.absolute(left),
            Op.SQRT: lambda: algebra.root(left),
            Op.LOG: lambda: algebra.log(left),
            Op.EXP: lambda: algebra.exp(left),
            Op.APPLY: lambda: algebra.apply(term.detail, left),
        }
        return rules[term.op]()

    def _total(self, axis: Axis, entry: Callable[[_Place], Expr]) -> Expr:
        name = self.algebra.atoms.fresh("").name
        return sympy.Add(
            *(
                self.algebra.total(entry(place), place.at) if place.at else entry(place)
                for place in _places(axis, name)
            )
        )

    def _variable(self, term: Term, places: Sequence[_Place]) -> Expr:
        is_row = term.detail in self._rows

        def entry(*at: _Place) -> Expr:
            atom = Atom(f"{term.detail}@{_segments(at)}", Sort.ENTRY, is_positive=is_row)
            return self.algebra.atoms.symbol(atom, (place.at for place in at if place.at))

        if not is_row:
            return entry(*places)
        # The sum of 1 is built in, so that every later normal form already uses it.
        (axis,), (place,) = term.axes, places
        if axis[0] != ONE:
            return entry(place) / self._total(axis, entry)
        if place.segment > 0:
            return entry(place)
        return 1 - self._total(axis, lambda k: entry(k) if k.segment else sympy.Integer(0))


def _places(axis: Axis, name: str) -> list[_Place]:
    return [_Place(at, None if run == ONE else Index(run, name)) for at, run in enumerate(axis)]


def _segments(places: Sequence[_Place]) -> tuple[int, ...]:
    return tuple(place.segment for place in places)
