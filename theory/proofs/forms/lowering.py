"""From a traced array to its entries in normal form."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import NamedTuple, TypeAlias

from headproof.theory.proofs.forms.algebra import ANGLE, DIVISOR, LOGARITHM, ROOT, Algebra
from headproof.theory.proofs.forms.atoms import IDENTITY, SORTED, Domain, Entry, fresh
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    POSITIVE,
    SINK,
    Expr,
    Index,
    Kind,
    OutOfReachError,
    Signs,
    direction,
    single,
)
from headproof.theory.proofs.forms.signs import NONZERO, plus
from headproof.theory.proofs.forms.sums import largest, total
from headproof.theory.terms import ONE, Axis, Op, Term, ordered

_HALF = Fraction(1, 2)


class Place(NamedTuple):
    """A segment of an axis, and an index if that segment is a run."""

    segment: int
    at: Index | None = None


class Total(NamedTuple):
    """A sum as it was written: the normal form takes it apart, and the search wants it whole."""

    value: Expr
    body: Expr
    at: Index


Places: TypeAlias = tuple[Place, ...]


def whole_axes(terms: Iterable[Term]) -> dict[Axis, Axis]:
    """An axis that is never cut into its sink and its content can be one run, named "1+m"."""
    axes = {axis for node in ordered(terms) for axis in node.axes}
    uncut = (a for a in axes if len(a) == 2 and a[0] == ONE != a[1])
    return {a: ("+".join(a),) for a in uncut if not any(a[1] in b for b in axes - {a})}


class Lowering:
    """`rows` names the variables that are positive, with sum 1 along their last axis.

    `axes` renames axes, and `given` puts expressions in place of variables, with the indices
    that stand for their axes. `concede` is told of each domain that is not shown, if it is set.
    """

    def __init__(
        self,
        algebra: Algebra,
        rows: Collection[str] = (),
        axes: Mapping[Axis, Axis] | None = None,
        given: Mapping[str, tuple[Expr, Sequence[Index]]] | None = None,
    ) -> None:
        self.algebra, self._rows, self._axes, self._given = algebra, rows, axes or {}, given or {}
        self.concede: Callable[[Expr, Signs], None] | None = None
        self.totals: list[Total] = []
        self._zeros: set[Hashable] = set()
        self._taken = {at for expr, own in self._given.values() for at in expr.free - set(own)}
        self._entries: dict[tuple[int, Places], tuple[Term, Expr]] = {}

    def entries(self, *terms: Term) -> Iterator[tuple[Expr, ...]]:
        """Entries that together cover the terms, broadcast against each other."""
        axes = reduce(lambda a, b: a - b, terms).axes
        for segments in product(*(range(len(self._segments(axis))) for axis in axes)):
            places: list[Place] = []
            for axis, segment in zip(axes, segments, strict=True):
                places.append(self._places(axis, places)[segment])
            yield tuple(self._at(term, places) for term in terms)

    def take_as_zero(self, expr: Expr) -> None:
        """A premise. If it is about every entry of a part of an input, that part is left out."""
        for atom in expr.atoms:
            is_an_entry = atom.kind is Kind.ENTRY and len(expr) == 1 == len(expr.atoms)
            if is_an_entry and len(atom.free) == len(atom.indices):
                self._zeros.add(atom.label)
                self._entries.clear()

    def _segments(self, axis: Axis) -> Axis:
        return self._axes.get(axis, axis)

    def _places(self, axis: Axis, others: Sequence[Place]) -> list[Place]:
        taken = self._taken | {place.at for place in others if place.at}
        runs = enumerate(self._segments(axis))
        return [Place(k, None if run == ONE else fresh(run, taken)) for k, run in runs]

    def _at(self, term: Term, places: Sequence[Place]) -> Expr:
        """The entry at the last of `places`, broadcasting as NumPy does."""
        last = zip(term.axes, places[len(places) - term.ndim :], strict=True)
        own = tuple(Place(0) if axis == (ONE,) else place for axis, place in last)
        if (id(term), own) not in self._entries:
            self._entries[id(term), own] = term, self._compute(term, own)
        return self._entries[id(term), own][1]

    def _compute(self, term: Term, places: Places) -> Expr:
        match term.op:
            case Op.VARIABLE:
                return self._variable(term, places)
            case Op.CONSTANT:
                return Expr.of(term.detail)
            case Op.ROUNDED:
                atom = self.algebra.atoms.get(Kind.ROUNDED, label=term.detail)
                atom.signs &= self.algebra.signs(single(atom))
                return single(atom)
            case Op.LENGTH:
                return self._total(term.args[0].axes[term.detail], (), lambda at: Expr.of(1))
            case Op.IDENTITY:
                row, column = places
                if row.segment == column.segment and row.at and column.at:
                    return self.algebra.entry(IDENTITY, row.at, column.at)
                return Expr.of(int(row.segment == column.segment))
            case Op.MATMUL:
                (left, right), (row, column) = term.args, places
                return self._total(
                    left.axes[1],
                    places,
                    lambda k: self._at(left, [row, k]) * self._at(right, [k, column]),
                )
            case Op.SORT if self._is_a_whole_row(term.args[0]):
                label = Entry(term.args[0].detail, SORTED, Domain.ROW)
                return self.algebra.entry(label, *filter(None, (place.at for place in places)))
            case Op.SPECTRAL:
                return self._spectral(term.args[0])
            case Op.TRANSPOSE:
                return self._at(term.args[0], places[::-1])
            case Op.SUM | Op.MAX | Op.FIRST:
                return self._reduced(term, places)
            case Op.REST | Op.EXPAND | Op.CONCATENATE | Op.CUMSUM | Op.REVERSE:
                return self._rearranged(term, places)
            case Op.WEIGHTED:
                weight = self._at(term.args[0], places)
                with self._conceding(0 not in self.algebra.signs(weight)):
                    return self._product(weight, self._at(term.args[1], places))
        if term.op not in _ENTRYWISE:
            raise OutOfReachError(f"the prover has no rule for {term.op}")
        return self._entrywise(term, *(self._at(arg, places) for arg in term.args))

    def _reduced(self, term: Term, places: Places) -> Expr:
        (argument,), cut = term.args, len(places) + term.detail + 1
        axis = argument.axes[term.detail]

        def entry(place: Place) -> Expr:
            return self._at(argument, [*places[:cut], place, *places[cut:]])

        if term.op is Op.SUM:
            return self._total(axis, places, entry)
        if term.op is Op.FIRST:
            run = self._segments(axis)[0]
            return entry(Place(0, None if run == ONE else Index(run, SINK)))
        parts = [
            largest(self.algebra, entry(place), place.at) if place.at else entry(place)
            for place in self._places(axis, places)
        ]
        return reduce(self.algebra.greater, parts)

    def _spectral(self, matrix: Term) -> Expr:
        rows = self._places(matrix.axes[0], ())
        places = [*rows, *self._places(matrix.axes[1], rows)]
        if len(places) != 2 or len(bound := [place.at for place in places if place.at]) != 2:
            raise OutOfReachError("the prover has no rule for the spectral norm of a cut matrix")
        return single(self.algebra.atoms.reduction(Kind.SPECTRAL, self._at(matrix, places), bound))

    def _rearranged(self, term: Term, places: Places) -> Expr:
        argument, cut = term.args[0], len(places) + term.detail
        before, (segment, index), after = places[:cut], places[cut], places[cut + 1 :]
        if term.op is Op.EXPAND:
            return self._at(argument, [*before, *after])
        if term.op is Op.REST:
            return self._at(argument, [*before, Place(segment + 1, index), *after])
        if term.op is Op.CONCATENATE:
            for argument in term.args:
                if segment < (size := len(self._segments(argument.axes[term.detail]))):
                    break
                segment -= size
            return self._at(argument, [*before, Place(segment, index), *after])
        axis = term.axes[term.detail]

        def weighted(place: Place) -> Expr:
            """Of a running total or a reversal, only that it is a fixed matrix is used."""
            label = Entry(f"{term.op} {axis}", (segment, place.segment), Domain.PATTERN)
            weight = self.algebra.entry(label, *filter(None, (index, place.at)))
            return weight * self._at(argument, [*before, place, *after])

        with self._conceding(False):
            return self._total(axis, places, weighted)

    def _total(self, axis: Axis, others: Places, entry: Callable[[Place], Expr]) -> Expr:
        parts, signs = [], frozenset({0})
        for place in self._places(axis, others):
            body = entry(place)
            own = self.algebra.signs(body)
            parts.append(total(self.algebra, body, place.at) if place.at else body)
            signs = plus(signs, own)
            if place.at:
                self.totals.append(Total(parts[-1], body, place.at))
                self._keep(parts[-1], own)
        return self._keep(Expr.sum(parts), signs)

    def _keep(self, expr: Expr, signs: Signs) -> Expr:
        """Linearity takes a sum apart, and would lose the sign that its terms gave it."""
        if direction(signs) and expr.atoms:
            self.algebra.learn(expr, signs)
        return expr

    def _variable(self, term: Term, places: Places) -> Expr:
        algebra = self.algebra
        if term.detail in self._given:
            expr, own = self._given[term.detail]
            names = {old: place.at for old, place in zip(own, places, strict=True) if place.at}
            return algebra.atoms.renamed(expr, names)

        def entry(domain: Domain, *at: Place) -> Expr:
            label = Entry(term.detail, tuple(place.segment for place in at), domain)
            indices = (place.at for place in at if place.at)
            return Expr.of(0) if label in self._zeros else algebra.entry(label, *indices)

        if term.detail not in self._rows:
            return entry(Domain.REAL, *places)
        # The sum of 1 is built in, so that every normal form already uses it.
        (*others, last), axis = places, term.axes[-1]
        match self._segments(axis):
            case [run] if run != ONE:
                return entry(Domain.ROW, *places)
            case [first, run] if first == ONE != run:
                if last.segment:
                    return entry(Domain.CONTENT, *places)
                at = fresh(run, {place.at for place in others if place.at})
                content = total(algebra, entry(Domain.CONTENT, *others, Place(1, at)), at)
                return self._keep(1 - content, POSITIVE)
        mass = self._total(axis, places, lambda at: entry(Domain.POSITIVE, *others, at))
        return algebra.divide(entry(Domain.POSITIVE, *places), mass)

    def _entrywise(self, term: Term, x: Expr, y: Expr | None = None) -> Expr:
        algebra, right = self.algebra, x if y is None else y
        if term.op is Op.FUNCTION:
            return self._function(term.detail, x)
        if term.op is Op.RAISE:
            return self._raised(x, right)
        rules: dict[Op, Callable[[], Expr]] = {
            Op.ADD: lambda: self._keep(x + right, plus(algebra.signs(x), algebra.signs(right))),
            Op.SUBTRACT: lambda: x - right,
            Op.MULTIPLY: lambda: self._product(x, right),
            Op.DIVIDE: lambda: algebra.divide(x, self._within(right, NONZERO, DIVISOR)),
            Op.MAXIMUM: lambda: algebra.greater(x, right),
            Op.POWER: lambda: x**term.detail,
            Op.STEP: lambda: algebra.step(x),
            Op.ABS: lambda: algebra.absolute(x),
            Op.SQRT: lambda: self._raised(x, Expr.of(_HALF)),
            Op.LOG: lambda: algebra.log(self._within(x, POSITIVE, LOGARITHM)),
            Op.EXP: lambda: algebra.exp(x),
            Op.APPLY: lambda: algebra.apply(term.detail, x),
        }
        return rules[term.op]()

    def _is_a_whole_row(self, term: Term) -> bool:
        is_row = term.op is Op.VARIABLE and term.detail in self._rows and term.ndim == 1
        return is_row and term.axes[0] in self._axes

    def _product(self, first: Expr, second: Expr) -> Expr:
        """A step that multiplies its own argument x makes (x + abs x)/2, which has no jump."""
        algebra = self.algebra
        for weight, value in ((first, second), (second, first)):
            for atom in (each for each in weight.atoms if each.kind is Kind.STEP):
                off = Expr({m: c for m, c in weight if atom not in dict(m)})
                on = (
                    Expr.sum(Expr.product((e for e in m if e[0] != atom), c) for m, c in weight)
                    - off
                )
                if rest := algebra.cancelled(value, atom.body):
                    return (
                        off * value + on * rest * (atom.body + algebra.absolute(atom.body)) * _HALF
                    )
        return first * second

    def _raised(self, base: Expr, exponent: Expr) -> Expr:
        algebra = self.algebra
        if (number := exponent.number) is None:
            algebra.require(base, POSITIVE, "a power that is not a fraction may have the base 0")
            return algebra.exp(exponent * algebra.log(base))
        if number.denominator > 1:
            self._within(base, NONNEGATIVE, ROOT)
        if number <= 0:
            self._within(base, NONZERO, DIVISOR)
        return algebra.power(base, number)

    def _function(self, name: str, x: Expr) -> Expr:
        algebra, one = self.algebra, Expr.of(1)
        match name:
            case "arccos":
                self._within(1 - x, NONNEGATIVE, ANGLE)
                self._within(1 + x, NONNEGATIVE, ANGLE)
                return algebra.arccos(x)
            case "arcsin":
                return algebra.arccos(Expr.of(0)) - self._function("arccos", x)
            case "arctan":
                return self._function("arcsin", x * algebra.power(1 + x**2, -_HALF))
            case "arcsinh":
                return algebra.log(x + algebra.power(1 + x**2, _HALF))
            case "tanh":
                return 1 - 2 * algebra.divide(one, 1 + algebra.exp(2 * x))
            case "sinh" | "cosh":
                return (algebra.exp(x) + algebra.exp(-x) * (1 if name == "cosh" else -1)) * _HALF
        raise OutOfReachError(f"the prover has no rule for {name}")

    def _within(self, expr: Expr, allowed: Signs, otherwise: str) -> Expr:
        if not self.algebra.shows(expr, allowed):
            if self.concede is None or not self.algebra.signs(expr) & allowed:
                raise OutOfReachError(otherwise)
            self.concede(expr, allowed)
        return expr

    @contextmanager
    def _conceding(self, may: bool) -> Iterator[None]:
        """A function can be defined where an entry that it does not use is not."""
        concede = self.concede
        self.concede = concede if may else None
        try:
            yield
        finally:
            self.concede = concede


_ENTRYWISE = frozenset(
    {
        *(Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.MAXIMUM, Op.POWER, Op.RAISE, Op.STEP),
        *(Op.ABS, Op.SQRT, Op.LOG, Op.EXP, Op.FUNCTION, Op.APPLY),
    }
)
