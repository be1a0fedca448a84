"""The rules that make facts. A claim is proved only if they make its conclusions.

The search chooses which rules to call and is not trusted: a rule that does not apply raises
`OutOfReachError`, and so does one that is handed a fact that this kernel did not make.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

from headproof.theory import coq
from headproof.theory.inputs import Kind as InputKind
from headproof.theory.proofs import arithmetic, calculus
from headproof.theory.proofs.curves import Along
from headproof.theory.proofs.forms.algebra import Algebra
from headproof.theory.proofs.forms.lowering import Lowering
from headproof.theory.proofs.forms.polynomials import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    SINK,
    Atom,
    Expr,
    Index,
    Kind,
    OutOfReachError,
    Signs,
    is_zero,
    single,
)
from headproof.theory.proofs.forms.rewriting import replaced
from headproof.theory.proofs.forms.signs import NONZERO, ZERO, plus, times
from headproof.theory.proofs.forms.sums import candidate, total
from headproof.theory.properties import SIGNS, Property
from headproof.theory.terms import Axis
from headproof.theory.verdicts import Status

Z3 = "z3"


@dataclass(frozen=True, eq=False)
class Fact:
    """`expr` ≥ 0, or > 0 if `is_strict`, at all indices and all inputs that meet the premises."""

    expr: Expr
    is_strict: bool
    grounds: frozenset[str]  # The ids of the lemmas used, and Z3.

    @property
    def signs(self) -> Signs:
        return POSITIVE if self.is_strict else NONNEGATIVE


# The lemma's inputs by name, each with the indices that stand for its axes.
Bindings = Mapping[str, tuple[Expr, Sequence[Index]]]


class Kernel:
    """`search(expr, strict)` looks for the fact that a domain or a sign needs."""

    def __init__(self) -> None:
        self.algebra = Algebra()
        self.algebra.ask = self._ask
        self.search: Callable[[Expr, bool], Fact | None] = lambda expr, strict: None
        self.premises: list[tuple[Expr, Signs]] = []
        self.assumed: list[Fact] = []
        self.grounds: set[str] = set()  # What the signs that the algebra has learnt rest on.
        self._made: set[Fact] = set()
        self._asked: set[tuple[Expr, bool, int]] = set()

    def assume(self, expr: Expr, signs: Signs) -> None:
        """A premise. Only the code that states a claim may call this."""
        self.premises.append((expr, signs))
        self.algebra.learn(expr, signs)
        sides = (side for side in (1, -1) if -side not in signs)
        self.assumed += [self._fact(expr * side, 0 not in signs) for side in sides]

    def accepts(self, fact: Fact | None, expr: Expr, strict: bool) -> bool:
        """Whether `fact` is this kernel's, and says expr ≥ 0, or expr > 0 if `strict`."""
        if fact is None or fact not in self._made:
            return False
        is_enough = is_zero(fact.expr - expr) and (fact.is_strict or not strict)
        self.grounds |= fact.grounds if is_enough else set()
        return is_enough

    def evident(self, expr: Expr) -> Fact:
        """By the signs of its terms or of its factors."""
        signs = self.algebra.signs(expr)
        _require(signs <= NONNEGATIVE)
        return self._fact(expr, 0 not in signs)

    def combined(self, expr: Expr, *products: tuple[Fact, Fact]) -> Fact:
        """`expr` is a sum of products of two facts."""
        _require(is_zero(expr - Expr.sum(a.expr * b.expr for a, b in products)))
        signs = ZERO
        for first, second in products:
            signs = plus(signs, times(first.signs, second.signs))
        return self._fact(expr, 0 not in signs, *(fact for pair in products for fact in pair))

    def instance(self, fact: Fact, names: Mapping[Index, Index]) -> Fact:
        _require(all(old.run == new.run and new.name >= SINK for old, new in names.items()))
        return self._fact(self.algebra.atoms.renamed(fact.expr, names), fact.is_strict, fact)

    def summed(self, fact: Fact, index: Index) -> Fact:
        """A sum of nonnegative terms is nonnegative. No run is empty."""
        _require(index.name > SINK)
        return self._fact(total(self.algebra, fact.expr, index), fact.is_strict, fact)

    def term_below_sum(self, fact: Fact, index: Index) -> Fact:
        """It is also at least its term at `index`, and above it if there is a second term."""
        whole = self.summed(fact, index).expr
        has_another = arithmetic.least_length(index.run) > 1
        return self._fact(whole - fact.expr, fact.is_strict and has_another, fact)

    def bounds(self, atom: Atom, taken: Iterable[Index]) -> list[Fact]:
        """A maximum is at least each of the values that it is the largest of."""
        if atom.kind is Kind.LENGTH:
            return [self._fact(single(atom) - arithmetic.least_length(str(atom.label)), False)]
        return [self._fact(single(atom) - each, False) for each in self._values(atom, taken)]

    def stretches(self, atom: Atom, vector: Expr, at: Index) -> list[tuple[Fact, Expr]]:
        """‖xA‖² ≤ σ²·‖x‖² defines a spectral norm σ, from either side. The left sides come too."""
        _require(atom.kind is Kind.SPECTRAL and vector.is_defined)
        algebra, found = self.algebra, []
        entry, bound = algebra.atoms.opened(atom, {*vector.free, at})
        for inner, outer in permutations(bound):
            if inner.run == at.run:
                x = algebra.atoms.renamed(vector, {at: inner})
                low = total(algebra, total(algebra, x * entry, inner) ** 2, outer)
                high = single(atom) ** 2 * total(algebra, x**2, inner)
                found.append((self._fact(high - low, False), low))
        return found

    def cases(self, expr: Expr, atom: Atom) -> list[Expr]:
        """`expr`, with a maximum replaced by each of the values that it may take."""
        values = self._values(atom, expr.free | atom.free)
        return [replaced(self.algebra, expr, {atom: value}) for value in values]

    def by_cases(self, expr: Expr, atom: Atom, facts: Sequence[Fact]) -> Fact:
        cases = self.cases(expr, atom)
        _require(len(facts) == len(cases))
        _require(all(is_zero(fact.expr - case) for fact, case in zip(facts, cases, strict=True)))
        return self._fact(expr, all(fact.is_strict for fact in facts), *facts)

    def images(self, function: int | str, low: Expr, high: Expr) -> Expr:
        """f(high) − f(low), where f is "log", "exp" or a positive whole power."""
        if isinstance(function, int):
            _require(function > 0)
            return high**function - low**function
        f = {"log": self.algebra.log, "exp": self.algebra.exp}[function]
        return f(high) - f(low)

    def increasing(self, function: int | str, low: Expr, high: Expr, *facts: Fact) -> Fact:
        """low ≤ high, from the same of their images and, for a power, from high ≥ 0."""
        wanted = [self.images(function, low, high), *([high] if isinstance(function, int) else [])]
        _require(len(facts) == len(wanted))
        _require(all(is_zero(fact.expr - expr) for fact, expr in zip(facts, wanted, strict=True)))
        return self._fact(high - low, facts[0].is_strict, *facts)

    def by_z3(self, expr: Expr, strict: bool, facts: Sequence[Fact], steps: int) -> Fact:
        known = [(fact.expr, fact.signs) for fact in facts]
        known += [each for each in self.premises if each[1] == NONZERO]
        signs, effort = POSITIVE if strict else NONNEGATIVE, self.algebra.atoms.effort
        _require(arithmetic.follows(expr, signs, known, steps, effort))
        return self._fact(expr, strict, *facts, grounds=[Z3])

    def by_calculus(self, expr: Expr, quantity: Expr, scale: Expr) -> Fact:
        """`expr` is a positive multiple of a function of quantity/scale alone, which is ≥ 0."""
        along = Along(self.algebra, expr, quantity, scale)
        signs = along.signs()
        _require(all(each <= NONNEGATIVE for each in signs))
        return self._fact(expr, all(0 not in each for each in signs))

    def cite(self, lemma: Property) -> None:
        """For a rule that rests on a theorem of Coq's."""
        _require(_is_proved_in_coq(lemma))
        self.grounds.add(lemma.id)

    def lemma(self, lemma: Property, given: Bindings) -> tuple[list[Fact], list[Expr]]:
        """The conclusions of a lemma at these inputs, and their smaller sides."""
        _require(_is_proved_in_coq(lemma))
        algebra = self.algebra
        axes: dict[Axis, Axis] = {}
        for each in lemma.inputs:
            if each.kind is InputKind.CONVEX:
                continue
            value, own = given[each.name]
            _require(value.is_defined and not each.exists and len(set(own)) == len(own))
            _require(all(index.name > SINK for index in own))
            for axis, index in zip(each.axes, own, strict=True):
                _require(len(axis) == 1 and axes.setdefault(axis, (index.run,)) == (index.run,))
            if each.kind is InputKind.ROW:
                _require(is_zero(total(algebra, value, own[-1]) - 1))
                _require(algebra.shows(value, POSITIVE))
            else:
                _require(each.kind is InputKind.REAL)
        lowering, relation = Lowering(algebra, axes=axes, given=given), lemma.trace()
        for premise in relation.premises:
            for left, right in lowering.entries(premise.left, premise.right):
                _require(algebra.shows(left - right, SIGNS[premise.comparison]))
        facts, lows = [], []
        for claim in relation.conclusions:
            signs = SIGNS[claim.comparison]
            for left, right in lowering.entries(claim.left, claim.right):
                for low, high, side in ((right, left, 1), (left, right, -1)):
                    if -side not in signs:
                        facts.append(self._fact(high - low, 0 not in signs, grounds=[lemma.id]))
                        lows.append(low)
        return facts, lows

    def _values(self, atom: Atom, taken: Iterable[Index]) -> list[Expr]:
        if atom.kind is Kind.LARGEST:
            return [candidate(self.algebra, atom, set(taken))[0]]
        _require(atom.kind in (Kind.MAGNITUDE, Kind.GREATER))
        return list(atom.args) if atom.kind is Kind.GREATER else [atom.body, -atom.body]

    def _ask(self, expr: Expr, strict: bool) -> Signs:
        """Each question is searched once, which also stops a search that asks it again."""
        question = expr, strict and not calculus.is_univariate(expr), len(self.premises)
        if question in self._asked or not expr.names:
            return ANY
        self._asked.add(question)
        if calculus.is_univariate(expr):
            return POSITIVE if calculus.is_positive(self.algebra, expr) else ANY
        fact = self.search(expr, strict)
        return fact.signs if fact and self.accepts(fact, expr, strict) else ANY

    def _fact(self, expr: Expr, strict: bool, *used: Fact, grounds: Iterable[str] = ()) -> Fact:
        _require(expr.is_defined and all(fact in self._made for fact in used))
        fact = Fact(expr, strict, frozenset(grounds).union(*(each.grounds for each in used)))
        self._made.add(fact)
        return fact


@cache
def _is_proved_in_coq(lemma: Property) -> bool:
    verdict = coq.prove(lemma)
    return verdict is not None and verdict.status is Status.PROVED


def _require(condition: bool) -> None:
    if not condition:
        raise OutOfReachError("a step of the proof does not follow")
