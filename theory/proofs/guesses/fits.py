"""Guesses at the inputs for which a lemma says something about a goal."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, permutations, product
from typing import TypeAlias

from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Expr,
    Index,
    Kind,
    Monomial,
    OutOfReachError,
    direction,
    primitive,
    single,
)
from headproof.theory.proofs.forms.rewriting import with_inputs
from headproof.theory.proofs.forms.signs import evident
from headproof.theory.proofs.forms.sums import candidate, merged, runs_of, total
from headproof.theory.proofs.guesses.scene import (
    HALF,
    Scene,
    positively,
    signed_root,
    terms_of,
    tried,
)

# For each input of a lemma in order, but a function: its value, and the indices of its axes.
Guess: TypeAlias = tuple[tuple[Expr, tuple[Index, ...]], ...]
Fit: TypeAlias = Callable[[Scene], Iterator[Guess]]


def _along(at: Index, *vectors: Expr) -> Guess:
    return tuple((vector, (at,)) for vector in vectors)


def rows(count: int) -> Fit:
    """The rows of the goal, then the uniform row and the middle of two rows where it has them."""

    def fit(scene: Scene) -> Iterator[Guess]:
        for at in map(scene.index, scene.runs):
            found = scene.rows(at)
            inside = {atom.body for atom in scene.goal.everywhere if atom.args}
            middles = [(a + b) * HALF for a, b in combinations(found, 2) if _is_used(a + b, inside)]
            has_length = any(atom.kind is Kind.LENGTH for atom in scene.goal.everywhere)
            uniform = [scene.normalised(Expr.of(1), at)] if has_length else []
            for chosen in permutations([*found, *middles, *uniform], count):
                yield _along(at, *chosen)

    return fit


def _is_used(pair: Expr, bodies: set[Expr]) -> bool:
    return any(
        len(body) == 2 and body.names == pair.names and evident(body) == POSITIVE for body in bodies
    )


def log_groups(scene: Scene, expr: Expr) -> list[tuple[Expr, Expr]]:
    """Pairs (w, L) with w ≥ 0, whose products w·L are the terms of `expr` that have a logarithm.

    They are grouped by the entries that multiply them or, failing that, by their whole weights.
    """
    by_entries: dict[Monomial, Expr] = defaultdict(lambda: Expr.of(0))
    by_weights: dict[Expr, Expr] = defaultdict(lambda: Expr.of(0))
    for monomial, c in terms_of(expr, lambda atom: atom.kind is Kind.LOG):
        entries = tuple(each for each in monomial if each[0].kind is not Kind.LOG and each[0].free)
        by_entries[entries] += Expr({monomial: c})
    for log in (atom for atom in expr.atoms if atom.kind is Kind.LOG):
        terms = terms_of(expr, log.__eq__)
        by_weights[
            primitive(Expr({tuple(e for e in m if e[0] != log): c for m, c in terms}))[1]
        ] += terms
    found = [_weighted_logs(scene, terms) for terms in by_entries.values()]
    if None in found:
        found = [_weighted_logs(scene, terms) for terms in by_weights.values()]
    return [pair for pair in found if pair]


def against_one_log(scene: Scene) -> list[tuple[Expr, Expr]]:
    """Pairs (w, ln y − ln x), where the goal has ln y less a weighted mean of logarithms."""
    logs = [atom for atom in scene.goal.atoms if atom.kind is Kind.LOG and atom.names]
    weights = {
        log: Expr(
            {tuple(e for e in m if e[0] != log): c for m, c in terms_of(scene.goal, log.__eq__)}
        )
        for log in logs
    }
    below = [log for log in logs if scene.algebra.signs(-weights[log]) <= NONNEGATIVE]
    above = [log for log in logs if log not in below]
    if len(above) != 1 or Expr.sum(weights.values()):
        return []
    return [(-weights[log], single(above[0]) - single(log)) for log in below]


def _weighted_logs(scene: Scene, terms: Expr) -> tuple[Expr, Expr] | None:
    number, factors = scene.algebra.factors(terms)
    logs = [f for f in factors if any(atom.kind is Kind.LOG for atom in f.base.atoms)]
    if len(logs) != 1 or logs[0].power != 1:
        return None
    others = (scene.algebra.power(f.base, f.power) for f in factors if f not in logs)
    weight = math.prod(others, start=Expr.of(number))
    side = direction(scene.algebra.signs(weight))
    is_linear = all(len(monomial) == 1 for monomial, _ in logs[0].base)
    return (weight * side, logs[0].base * side) if side and is_linear else None


def logarithms(scene: Scene) -> Iterator[Guess]:
    """x such that −ln x is a group of the goal's logarithms, or half of one, or one of them."""
    groups = [group for _, group in log_groups(scene, scene.goal)]
    alone = [
        Expr.product([(a, 1)], s) for a in scene.goal.atoms if a.kind is Kind.LOG for s in (1, -1)
    ]
    for group in dict.fromkeys([*groups, *(each * HALF for each in groups), *alone]):
        if group.names:
            yield from (((x, ()),) for x in tried(scene.algebra.exp, -group))


def exponents(scene: Scene) -> Iterator[Guess]:
    """What the exponentials in each term have as their exponent together."""
    found = [Expr.sum(a.body * k for a, k in m if a.kind is Kind.EXP) for m, _ in scene.goal]
    for x in dict.fromkeys([*found, *(a - b for a, b in permutations(found[:4], 2))]):
        if x.names:
            yield ((x, ()),)


def products(scene: Scene) -> Iterator[Guess]:
    """Two vectors whose norms the goal holds, or one of its summands split by a weight."""
    algebra = scene.algebra
    for at in map(scene.index, scene.runs):
        one, own = Expr.of(1), scene.rows(at)
        for pair in combinations([*scene.norms(at), one], 2):
            yield _along(at, *pair)
        yield from (_along(at, *pair) for body in scene.bodies(at) for pair in _halves(scene, body))
        for vector, body in product(scene.vectors(at), scene.bodies(at)):
            if other := algebra.cancelled(body, vector):
                yield _along(at, other, vector)
        for pair in combinations([*scene.vectors(at), one], 2):
            yield _along(at, *pair)
        yield from (_along(at, *pair) for pair in _centred(scene, at))
        mixtures = [a + b * k for a, b in permutations(own[:2], 2) for k in (1, 2)]
        positive = [body for body in scene.bodies(at) if algebra.signs(body) == POSITIVE]
        for weight in dict.fromkeys([*own, one, *mixtures, *positive]):
            for body in (*scene.bodies(at), one):
                with suppress(OutOfReachError):
                    root = algebra.power(weight, HALF)
                    if body != weight:
                        yield _along(at, algebra.divide(body, root), root)


def _centred(scene: Scene, at: Index) -> Iterator[tuple[Expr, Expr]]:
    """Against weights that sum to 0, a value may have its mean taken off. That gives a variance."""
    algebra, own = scene.algebra, scene.rows(at)
    for a, b in combinations(own, 2):
        found = (algebra.cancelled(body, by) for body in scene.bodies(at) for by in (a - b, a))
        values = (x for x in found if x and x.names and not x.names & (a - b).names)
        for value, row in product(dict.fromkeys(values), (a, b)):
            with suppress(OutOfReachError):
                root, mean = algebra.power(row, HALF), total(algebra, row * value, at)
                yield algebra.divide(a - b, root), root * (value - mean)


def _halves(scene: Scene, body: Expr) -> Iterator[list[Expr]]:
    """The two factors of an inner product of outputs."""
    factors = scene.algebra.factors(body)[1]
    is_a_pair = len(factors) == 2 and all(each.power == 1 for each in factors)
    if is_a_pair and all(any(a.kind is Kind.SUM for a in each.base.atoms) for each in factors):
        yield [each.base for each in factors]


def stretched_vectors(scene: Scene, norm: Atom) -> Iterator[tuple[Expr, Index]]:
    """Vectors that the matrix of a spectral norm may multiply in the goal."""
    algebra = scene.algebra
    entry, bound = algebra.atoms.opened(norm, scene.goal.free)
    for inner, outer in permutations(bound):
        at = scene.index(outer.run)
        over = scene.index(inner.run, at)
        matrix = algebra.atoms.renamed(entry, {inner: over, outer: at})
        for whole in scene.norms(at):
            if vector := algebra.cancelled(merged(algebra, whole, over)[0], matrix):
                yield vector, over
        own = scene.index(inner.run)
        yield from ((vector, own) for vector in scene.vectors(own))


def summands(scene: Scene) -> Iterator[Guess]:
    """Two vectors whose sum has a norm in the goal. One has a norm there too, or is part of it."""
    for at in map(scene.index, scene.runs):
        norms = scene.norms(at)
        inner = [vector for vector, _ in _norms_in_maxima(scene, at, scene.places)]
        for whole in norms:
            parts = [[*_multiple(part, whole, at)] for part in (*norms, *inner) if part != whole]
            parts += [[Expr({m: c for m, c in whole if m == first})] for first, _ in whole][:3]
            parts.append([*_one_input_at_a_time(scene, whole)])
            for part in dict.fromkeys(each for options in parts for each in options):
                if whole - part:
                    yield _along(at, part, whole - part)
        for first, second in combinations(norms, 2):
            yield from (_along(at, first, second * side) for side in (1, -1))


def _one_input_at_a_time(scene: Scene, whole: Expr) -> Iterator[Expr]:
    """A·X − A·Y and A·X − B·X, from A·X − B·Y."""
    for first, second in permutations(Expr({m: c}) for m, c in whole) if len(whole) == 2 else ():
        for old, new in product(sorted(first.names - second.names), sorted(second.names)):
            if old[:2] == new[:2] and new not in first.names:  # As W_g and W_h do.
                yield from (first - x for x in tried(with_inputs, scene.algebra, first, {old: new}))


def _multiple(part: Expr, whole: Expr, at: Index) -> Iterator[Expr]:
    """The multiples of `part` that cancel a term of `whole`."""
    for a, c in part:
        for b, d in whole:
            for ratio in tried(Expr.product, [*b, *((atom, -k) for atom, k in a)], Fraction(d) / c):
                if at not in ratio.free:
                    yield part * ratio


def _norms_in_maxima(scene: Scene, at: Index, places: list[Index]) -> Iterator[tuple[Expr, Index]]:
    """Vectors along `at` whose squared norm is maximised over another run, at one of `places`."""
    algebra = scene.algebra
    for atom in scene.atoms:
        if atom.kind is Kind.LARGEST:
            body, over = candidate(algebra, atom, {*scene.goal.free, *places, at})
            root = signed_root(algebra, merged(algebra, body, at)[0])
            for place in places if root else ():
                if root and place.run == over.run and place != at:
                    yield algebra.atoms.renamed(root, {over: place}), place


def stacks(scene: Scene) -> Iterator[Guess]:
    """Rows of a matrix whose sum has a norm in the goal, also once a common vector is taken off."""
    algebra = scene.algebra
    for at in map(scene.index, scene.runs):
        for whole in scene.norms(at):
            for over in (scene.index(run, at) for run in runs_of(whole)):
                body, rest = merged(algebra, whole, over)
                own = scene.rows(over)
                for spread in [rest * row for row in own] if rest else [rest]:
                    yield ((body + spread, (over, at)),)
                weights = [*own, *(a - b for a, b in permutations(own, 2))]
                for vector, _ in _norms_in_maxima(scene, at, [over]):
                    for stack in (weight * vector for weight in weights):
                        if algebra.cancelled(total(algebra, stack, over), whole):
                            yield ((stack, (over, at)),)


def absolute_sums(scene: Scene) -> Iterator[Guess]:
    """The terms of a sum whose magnitude is in the goal, or in one of its summands."""
    for expr in (scene.goal, *(each.body for each in scene.sums)):
        for atom in expr.atoms:
            if atom.kind is Kind.MAGNITUDE and not atom.orientation:
                for at in (scene.index(run, *atom.free) for run in runs_of(atom.body)):
                    body, rest = merged(scene.algebra, atom.body, at)
                    if not rest:
                        yield _along(at, body)


def diameters(scene: Scene) -> Iterator[Guess]:
    """Two rows, a matrix that they mix, and a double maximum or a number as its diameter."""
    algebra = scene.algebra
    nested = (a for a in scene.atoms if a.kind is Kind.LARGEST and a.body.atoms[0].kind is a.kind)
    bounds = [root for atom in nested for root in tried(algebra.power, single(atom), HALF)]
    bounds += [single(atom) for atom in scene.atoms if atom.kind is Kind.ENTRY and not atom.indices]
    for at in map(scene.index, scene.runs if bounds else ()):
        for whole in scene.norms(at):
            for over in (scene.index(run, at) for run in runs_of(whole)):
                for p, q in combinations(scene.rows(over), 2):
                    if matrix := algebra.cancelled(merged(algebra, whole, over)[0], p - q):
                        yield from (
                            (*_along(over, p, q), (matrix, (over, at)), (x, ())) for x in bounds
                        )


def mean_logarithms(scene: Scene) -> Iterator[Guess]:
    """Weights w and values x, where the goal holds −Σ w·ln x or ln Σ w·x."""
    algebra = scene.algebra
    logs = [atom for atom in scene.goal.atoms if atom.kind is Kind.LOG and atom.names]
    has_logs = any(a.kind in (Kind.LOG, Kind.EXP) for a in scene.goal.everywhere)
    for at in map(scene.index, scene.runs if has_logs else ()):
        weights = [*scene.rows(at), Expr.of(1)]
        body = merged(algebra, scene.goal, at)[0]
        body = Expr({m: c for m, c in body if any(at in atom.free for atom, _ in m)})
        groups = [(_varying(w, at), group) for w, group in log_groups(scene, body)]
        for weight in weights:
            with suppress(OutOfReachError):
                share = algebra.divide(body, weight)
                share = Expr({m: c for m, c in share if all(k > 0 or not a.free for a, k in m)})
                common = [(a, -k) for a, k in _fixed(scene, share, at)]
                groups += [(weight, share * Expr.product(common)), (weight, positively(share))]
        for weight, group in dict.fromkeys(groups):
            for scale in (1, HALF, 2) if at in group.free else ():
                yield from (_along(at, weight, x) for x in tried(algebra.exp, -group * scale))
        for atom in logs:
            inner, rest = merged(algebra, atom.body, at)
            for weight in weights if inner else ():
                for spread in tried(scene.normalised, weight, at):
                    values = tried(algebra.divide, inner + rest * spread, weight)
                    yield from (_along(at, weight, x) for x in values)


def _varying(weight: Expr, at: Index) -> Expr:
    return Expr({tuple(each for each in weight.key[0][0] if at in each[0].free): 1})


def _fixed(scene: Scene, expr: Expr, at: Index) -> Monomial:
    """The positive factors of `expr` that do not vary."""
    factors = scene.algebra.factors(expr)[1]
    return tuple(
        (f.atom, f.power) for f in factors if at not in f.atom.free and f.signs == POSITIVE
    )


def mean_images(scene: Scene) -> Iterator[Guess]:
    """Weights w and values x, where the goal holds Σ w·f(x)."""
    for _, body, at in scene.sums:
        for monomial, _ in body:
            for atom, _ in monomial:
                if atom.kind is Kind.APPLY and at in atom.free:
                    weight = Expr({tuple(each for each in monomial if each[0] != atom): 1})
                    yield _along(at, weight, atom.body)
