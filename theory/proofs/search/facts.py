"""The facts that bear on a goal: premises, bounds by maxima and sums, and instances of lemmas."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations, product

from headproof.theory.inputs import Kind as InputKind
from headproof.theory.proofs.forms.algebra import Algebra
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    Atom,
    Expr,
    Index,
    Kind,
    OutOfReachError,
    single,
    size_of,
)
from headproof.theory.proofs.guesses.fits import Guess, stretched_vectors
from headproof.theory.proofs.guesses.scene import HALF, Scene, signed_root, tried
from headproof.theory.proofs.kernel import Fact, Kernel
from headproof.theory.properties import Property


def plain_facts(kernel: Kernel, scene: Scene) -> list[Fact]:
    """Those that need no lemma, at the goal's own indices."""
    maxima = [atom for atom in scene.atoms if atom.kind is Kind.LARGEST]
    bounds = [fact for atom in maxima for fact in kernel.bounds(atom, scene.goal.free)]
    general = [*kernel.assumed, *_premises_on_entries(kernel), *bounds]
    rooted = {atom for monomial, _ in scene.goal for atom, k in monomial if k.denominator == 2}
    for atom, bound in zip(maxima, bounds, strict=True):
        general += tried(_under_roots, kernel, atom, bound) if atom in rooted else []
    for a, b in combinations(bounds, 2):  # An entry lies between the least and the largest.
        if not any(atom.free - scene.goal.free for atom in (a.expr + b.expr).atoms):
            general.append(kernel.combined(a.expr * b.expr, (a, b)))
    found = [each for fact in general for each in instances(kernel, scene, fact)]
    found += _entries_below_sums(kernel, scene)
    for value, *_ in scene.sums:
        found += tried(kernel.evident, value) if len(value) > 1 else []
    return list({fact.expr: fact for fact in found}.values())


def near_facts(scene: Scene, facts: Iterable[Fact]) -> list[Fact]:
    """Those that bring in no new atom but an absolute value."""
    known = set(scene.atoms)
    return [
        fact
        for fact in facts
        if all(atom in known or atom.kind is Kind.MAGNITUDE for atom in fact.expr.reachable)
    ]


def _under_roots(kernel: Kernel, top: Atom, bound: Fact) -> Fact:
    """As the largest norm is at least each norm."""
    low, high = (kernel.algebra.power(x, HALF) for x in (single(top) - bound.expr, single(top)))
    return kernel.increasing(2, low, high, bound, kernel.evident(high))


def _premises_on_entries(kernel: Kernel) -> Iterator[Fact]:
    """What bounds a maximum bounds each of its candidates."""
    for premise in kernel.assumed:
        for monomial, c in premise.expr:
            for atom, power in monomial if len(monomial) == 1 and c < 0 else ():
                if atom.kind is Kind.LARGEST and power == 1:
                    (bound,) = kernel.bounds(atom, premise.expr.free)
                    parts = (
                        (kernel.evident(Expr.of(-c)), bound),
                        (kernel.evident(Expr.of(1)), premise),
                    )
                    yield kernel.combined(premise.expr - bound.expr * c, *parts)


def defining_facts(kernel: Kernel, scene: Scene) -> Iterator[Fact]:
    """What z3 is told in any case."""
    for atom in scene.goal.atoms:
        if atom.kind in (Kind.GREATER, Kind.LENGTH, Kind.MAGNITUDE) and atom.names:
            yield from (fact for fact in kernel.bounds(atom, ()) if fact.expr)


def instances(kernel: Kernel, scene: Scene, fact: Fact) -> Iterator[Fact]:
    """At the goal's places, and as a mean over an index that the goal does not have."""
    free = fact.expr.free
    for names in scene.namings(free):
        yield from tried(kernel.instance, fact, names)
    for index in sorted(free):
        at = scene.index(index.run)
        for names in scene.namings(free - {index}):
            for own in tried(kernel.instance, fact, {**names, index: at}):
                cofactors = _cofactors(scene, own.expr, at)
                for weight in dict.fromkeys((Expr.of(1), *scene.rows(at), *cofactors)):
                    with suppress(OutOfReachError):
                        term = kernel.combined(weight * own.expr, (kernel.evident(weight), own))
                        yield kernel.summed(term, at)


def _cofactors(scene: Scene, fact: Expr, at: Index) -> Iterator[Expr]:
    """What multiplies a term of the fact in the goal's sums."""
    for body, (monomial, _) in product(scene.bodies(at), fact):
        if monomial and len(body) == 1 and set(monomial) < set(body.key[0][0]):
            yield Expr({tuple(each for each in body.key[0][0] if each not in monomial): 1})


def _entries_below_sums(kernel: Kernel, scene: Scene) -> Iterator[Fact]:
    for place in scene.places:
        at = scene.index(place.run)
        bodies = [*scene.rows(at), *scene.bodies(at)]
        signed = (body * side for body in bodies for side in (1, -1))
        terms = [kernel.evident(e) for e in signed if kernel.algebra.shows(e, NONNEGATIVE)]
        for body in bodies:  # abs(u) ± u, for where the entries of u cancel.
            if (
                body.atoms
                and body == single(body.atoms[0])
                and body.atoms[0].kind is Kind.MAGNITUDE
            ):
                terms += kernel.bounds(body.atoms[0], ())
                terms += tried(_below_its_parts, kernel, body.atoms[0])
        for term in terms:
            with suppress(OutOfReachError):
                yield kernel.instance(kernel.term_below_sum(term, at), {at: place})


def _below_its_parts(kernel: Kernel, size: Atom) -> Fact:
    """abs(p − q) ≤ p + q."""
    gap = Expr({m: size_of(c) for m, c in size.body}) - single(size)
    return kernel.by_cases(gap, size, [*map(kernel.evident, kernel.cases(gap, size))])


def _is_a_square(algebra: Algebra, expr: Expr) -> bool:
    return all(each.power % 2 == 0 for each in algebra.factors(expr)[1])


def _raised_by(kernel: Kernel, fact: Fact, amount: Expr) -> Fact:
    one = kernel.evident(Expr.of(1))
    return kernel.combined(fact.expr + amount, (one, fact), (one, kernel.evident(amount)))


class Instances:
    """Lemmas at given inputs, also with both sides squared or under roots."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._made: dict[tuple[str, Guess], list[Fact]] = {}

    def of(self, lemma: Property, guess: Guess) -> list[Fact]:
        key = lemma.id, guess
        if key not in self._made:
            self._made[key] = found = []
            names = (each.name for each in lemma.inputs if each.kind is not InputKind.CONVEX)
            with suppress(OutOfReachError):
                facts, lows = self._kernel.lemma(lemma, dict(zip(names, guess, strict=True)))
                found += facts
                for fact, low in zip(facts, lows, strict=True):
                    found += self._variants(fact, low, low + fact.expr)
        return self._made[key]

    def of_spectral_norms(self, scene: Scene) -> Iterator[Fact]:
        for atom in (each for each in scene.atoms if each.kind is Kind.SPECTRAL):
            for vector, at in dict.fromkeys(stretched_vectors(scene, atom)):
                for fact, low in self._kernel.stretches(atom, vector, at):
                    yield fact
                    yield from self._variants(fact, low, low + fact.expr)

    def _variants(self, fact: Fact, low: Expr, high: Expr) -> Iterator[Fact]:
        kernel, algebra = self._kernel, self._kernel.algebra
        if not (fact.expr and algebra.signs(low) <= NONNEGATIVE):
            return
        if any(k.denominator == 2 for m, _ in low for atom, k in m if atom.names):
            both = _raised_by(kernel, fact, low * 2)
            yield kernel.combined(both.expr * fact.expr, (both, fact))
        elif algebra.signs(high) <= NONNEGATIVE and _is_a_square(algebra, low):
            root, top = signed_root(algebra, low), algebra.power(high, HALF)
            for side in dict.fromkeys((root, -root, algebra.absolute(root))) if root else ():
                if not algebra.signs(-side) <= NONNEGATIVE:
                    yield kernel.increasing(2, side, top, fact, kernel.evident(top))
