"""A proof by a chain: bounds between a goal's quantities are guessed from samples, z3 picks those
that give the goal, and only these are then proved."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, permutations

import numpy as np

from headproof.theory.proofs import arithmetic
from headproof.theory.proofs.forms.algebra import Algebra
from headproof.theory.proofs.forms.atoms import Domain, label_of
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    POSITIVE,
    REDUCTIONS,
    Atom,
    Expr,
    Kind,
    OutOfReachError,
    single,
)
from headproof.theory.proofs.forms.rewriting import with_inputs
from headproof.theory.proofs.forms.sums import total
from headproof.theory.proofs.guesses.scene import Scene, positively, terms_of, tried
from headproof.theory.proofs.kernel import Fact, Kernel
from headproof.theory.proofs.search.facts import near_facts, plain_facts
from headproof.theory.proofs.search.samples import Samples

_MOST_QUANTITIES, _MOST_LINKS, _MOST_ATOMS = 9, 28, 26
_STEPS, _TRIES = 60_000, 3
_FACTORS = [Fraction(2) ** k for k in range(-4, 5)]
_SHIFTS = [*map(Expr.of, (1, -1, 0))]
_NEAR = 0.8  # The samples come this near to a sharp bound.
_SMALL = 1e-5  # Below this, a sample says little about a ratio.


def by_links(
    kernel: Kernel,
    scene: Scene,
    strict: bool,
    samples: Samples,
    find: Callable[[Expr], Fact | None],
) -> Iterator[Fact]:
    """`samples` ignore the premises about arrays, so a link holds without them."""
    wholes = [scene.goal, *(expr for expr, _ in kernel.premises if not expr.free)]
    distances = list(_distances(scene.of_atoms(wholes)))
    wide = scene.of_atoms([*wholes, *distances])
    if len(wide.atoms) > _MOST_ATOMS:
        return
    found = dict.fromkeys(_quantities(wide, [*wholes, *distances], samples))
    quantities = [each for each in found if each != positively(scene.goal)][:_MOST_QUANTITIES]
    links = [*_triangles(distances, samples), *_bounds(wide, quantities, samples)][:_MOST_LINKS]
    facts = near_facts(wide, plain_facts(kernel, wide))
    suffice = partial(_suffice, kernel, scene.goal, strict, facts)
    for _ in range(_TRIES if links or distances else 0):
        if not suffice(links):
            return
        proofs = []
        for link in _fewest(links, suffice):
            if not (proof := find(link)):
                links.remove(link)
                break
            proofs.append(proof)
        else:
            yield from tried(kernel.by_z3, scene.goal, strict, [*facts, *proofs], _STEPS)
            return


def _suffice(
    kernel: Kernel, goal: Expr, strict: bool, facts: Sequence[Fact], links: Sequence[Expr]
) -> bool:
    known = [*((x.expr, x.signs) for x in facts), *((link, NONNEGATIVE) for link in links)]
    signs = POSITIVE if strict else NONNEGATIVE
    return arithmetic.follows(goal, signs, known, _STEPS, kernel.algebra.atoms.effort)


def _fewest(links: list[Expr], suffice: Callable[[Sequence[Expr]], bool]) -> list[Expr]:
    """The last are dropped first, several at a time."""
    for size in (8, 3, 1):
        for end in range(len(links), 0, -size) if len(links) > 2 * (size - 1) else ():
            fewer = links[: max(end - size, 0)] + links[end:]
            links = fewer if suffice(fewer) else links
    return links


def _distances(scene: Scene) -> Iterator[Expr]:
    """Most divergences are bounded through the ℓ¹ distance of their rows."""
    algebra = scene.algebra
    for at in map(scene.index, scene.runs):
        for p, q in combinations(scene.rows(at), 2):
            if any(p.names | q.names <= atom.names for atom in scene.atoms):
                yield total(algebra, algebra.absolute(p - q), at)


def _quantities(scene: Scene, wholes: Sequence[Expr], samples: Samples) -> Iterator[Expr]:
    """Parts of the goal and the premises that seem to be at least 0, and to come near it."""
    algebra = scene.algebra
    parts = [*wholes, *(terms_of(each, _has_a_logarithm) for each in wholes)]
    parts += [arg for atom in scene.atoms if atom.kind not in REDUCTIONS for arg in atom.args]
    parts += [each.value for each in scene.written]
    parts += [single(atom) for atom in scene.atoms if atom.kind in REDUCTIONS]
    for part in parts:
        varying = terms_of(part, lambda atom: bool(atom.names))
        is_linear = all([k for atom, k in m if atom.names] == [1] for m, _ in varying)
        if varying and is_linear and not varying.free:
            with suppress(OutOfReachError):
                fixed = (each for each in algebra.factors(varying)[1] if not each.atom.names)
                powers = (algebra.power(each.base, -each.power) for each in fixed)
                x = positively(math.prod(powers, start=varying))
                shifted = (x - shift for shift in (*_at_a_tie(algebra, x), *_SHIFTS))
                signed = (each * side for each in shifted for side in (1, -1))
                yield from islice((each for each in signed if _nears_0(each, samples)), 1)


def _at_a_tie(algebra: Algebra, expr: Expr) -> list[Expr]:
    """Its value where all its rows are the same, if that is a constant."""
    labels = filter(None, map(label_of, expr.everywhere))
    rows = sorted({each.name for each in labels if each.domain in (Domain.ROW, Domain.CONTENT)})
    ties = tried(with_inputs, algebra, expr, dict.fromkeys(rows[1:], rows[0])) if rows else []
    return [tie for tie in ties if not tie.names]


def _has_a_logarithm(atom: Atom) -> bool:
    return any(each.kind is Kind.LOG and each.names for each in single(atom).everywhere)


def _nears_0(quantity: Expr, samples: Samples) -> bool:
    return samples.allow(quantity) and bool((samples.values(quantity)[0] < 0.1).any())


def _triangles(distances: Sequence[Expr], samples: Samples) -> Iterator[Expr]:
    for sides in combinations(distances, 3):
        gaps = [Expr.sum(sides) - side * 2 for side in sides]
        yield from gaps if all(map(samples.allow, gaps)) else ()


def _bounds(scene: Scene, quantities: Sequence[Expr], samples: Samples) -> Iterator[Expr]:
    """a ≤ c·b, or else a² ≤ c·b, with a likely constant that the samples show to be sharp."""
    values = {each: samples.values(each)[0] for each in quantities}
    factors = [(float(c), Expr.of(c)) for c in _FACTORS]
    if any(map(_has_a_logarithm, scene.atoms)):
        ln2 = scene.algebra.log(Expr.of(2))
        factors += [(float(c) * math.log(2), ln2 * c) for c in _FACTORS]
    factors.sort(key=lambda each: each[0])
    for a, b in permutations(quantities, 2):
        if not (is_large := values[b] > _SMALL).any() or a.names.isdisjoint(b.names):
            continue
        for power in (1, 2):
            with np.errstate(all="ignore"):
                most = np.nanmax(values[a][is_large] ** power / values[b][is_large], initial=0)
            c = next((c for size, c in factors if _NEAR <= most / size <= 1 + _SMALL), None)
            if c and samples.allow(link := c * b - a**power):
                yield from [link] if not scene.algebra.signs(link) <= NONNEGATIVE else []
                break
