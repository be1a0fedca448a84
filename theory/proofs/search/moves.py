"""Steps backwards from a goal expr ≥ 0: each gives a new goal, and the way back from its proof."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations, product
from typing import NamedTuple

from headproof.theory.proofs.calculus import ENDLESS, variable
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    Atom,
    Expr,
    Index,
    Kind,
    Monomial,
    OutOfReachError,
    direction,
    single,
    size_of,
)
from headproof.theory.proofs.forms.rewriting import derivative, replaced
from headproof.theory.proofs.forms.sums import merged, runs_of
from headproof.theory.proofs.guesses.scene import HALF, Scene, terms_of, tried
from headproof.theory.proofs.kernel import Fact, Kernel

_HIGHEST_ROOT = 6
_SHARES = [Fraction(*each) for each in ((1, 2), (1, 3), (1, 4), (1, 5), (2, 5), (1, 10), (3, 10))]


class Move(NamedTuple):
    """`back` takes the proofs of `goals`. All but the first are left until that one is proved."""

    goals: tuple[Expr, ...]
    back: Callable[..., Fact]
    cost: float = 1


def restated(kernel: Kernel, expr: Expr, fact: Fact) -> Fact:
    return kernel.combined(expr, (kernel.evident(Expr.of(1)), fact))


def without_known_factors(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    algebra = kernel.algebra
    number, factors = algebra.factors(scene.goal)
    odd = [each for each in factors if each.power % 2 and not direction(each.signs)]
    for each in sorted(odd, key=lambda each: len(each.base))[:-1]:
        algebra.orient(each)
    odd = [each for each in odd if not direction(each.signs)]
    if odd and (len(odd) < len(factors) or any(each.power != 1 for each in odd)):
        powers = (algebra.power(each.base, each.power - (each in odd)) for each in factors)
        known = math.prod(powers, start=Expr.of(number))
        side = direction(algebra.signs(known))
        goal = math.prod((each.base for each in odd), start=Expr.of(side))

        def back(fact: Fact) -> Fact:
            return kernel.combined(scene.goal, (kernel.evident(known * side), fact))

        yield Move((goal,), back, 0)


def by_cases(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    for atom in scene.goal.atoms:
        if atom.kind in (Kind.LARGEST, Kind.GREATER) or (
            atom.kind is Kind.MAGNITUDE and not atom.orientation
        ):
            back = partial(lambda atom, *facts: kernel.by_cases(scene.goal, atom, facts), atom)
            yield from (Move(tuple(c), back, 0.5) for c in tried(kernel.cases, scene.goal, atom))


def below_a_maximum(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    """The greater of two is at least each of their weighted means."""
    numbers = [single(a) for a in scene.atoms if a.kind is Kind.ENTRY and not a.indices]
    shares = [*numbers, *map(Expr.of, _SHARES)]
    for atom in scene.goal.atoms:
        c = scene.goal.terms.get(((atom, 1),), 0)
        if atom.kind is Kind.GREATER and c > 0 and all(arg.names for arg in atom.args):
            for share, (a, b) in product(shares, permutations(kernel.bounds(atom, ()))):
                yield taking_off(kernel, scene.goal, [(share * c, a), ((1 - share) * c, b)], 2)


def in_two_parts(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    """A sum of roots, such as norms, is bounded one root at a time."""
    goal, one = scene.goal, Expr.of(1)

    def back(*facts: Fact) -> Fact:
        return kernel.combined(goal, *((kernel.evident(one), fact) for fact in facts))

    roots = [Expr({m: c}) for m, c in goal if c < 0 and _root(m) > 1]
    for low, (monomial, c) in product(roots if len(roots) > 1 else (), goal):
        part = low + Expr({monomial: c})
        yield from [Move((goal - part, part), back, 0)] if c > 0 else []


def by_premises(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    """The multiple of a premise is taken off that cancels the goal's constant."""
    for premise in kernel.assumed if (own := _constant(scene.goal)) else ():
        if not premise.expr.free and (constant := _constant(premise.expr)):
            multiplier = scene.algebra.divide(own, constant)
            if scene.algebra.signs(multiplier) <= NONNEGATIVE:
                yield taking_off(kernel, scene.goal, [(multiplier, premise)], 1)


def through_increasing_functions(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    """Both sides are raised to a power, or taken into or out of logarithms."""
    goal, options = scene.goal, list[tuple[int | str, Expr]]()
    positive = Expr({m: c for m, c in goal if c > 0})

    def sides(part: Expr) -> list[Expr]:
        """The larger side, when `part` stands alone."""
        is_small = all(c < 0 for _, c in part)
        return [goal - part if is_small else part, positive]

    roots = {root for m, _ in goal if (root := _root(m)) > 1}
    has_logs = any(atom.kind is Kind.LOG and atom.names for atom in goal.atoms)
    for root in sorted({*roots, math.lcm(*roots)}) if not has_logs else ():
        rooted = Expr({m: c for m, c in goal if _root(m) > 1 and root % _root(m) == 0})
        highs = (high for high in sides(rooted) if high != goal)
        options += [(root, high) for high in highs if 1 < root <= _HIGHEST_ROOT]
    is_linear = all(k == 1 for m, _ in goal for atom, k in m if atom.names)
    if kernel.premises and len(goal) == 2 and is_linear and not has_logs and _constant(goal):
        options.append((2, positive))
    logs = terms_of(goal, lambda atom: atom.kind is Kind.LOG and bool(atom.names))
    if logs and all(len(m) == 1 for m, _ in logs):
        options.append(("exp", goal))
    if exponentials := terms_of(goal, lambda atom: atom.kind is Kind.EXP):
        options += [("log", high) for high in sides(exponentials)]
    elif len(goal) == 2 and not goal.free and not logs:
        options.append(("log", positive))
    for function, high in dict.fromkeys(options):
        for image in tried(kernel.images, function, high - goal, high):
            back = partial(kernel.increasing, function, high - goal, high)
            is_detour = function == "log" and not exponentials
            goals = (image, high) if isinstance(function, int) else (image,)
            yield Move(goals, back, 5 if is_detour else 1)


def _constant(expr: Expr) -> Expr:
    return expr - terms_of(expr, lambda atom: bool(atom.names))


def _root(monomial: Monomial) -> int:
    """The power that frees it of roots, but for those of single entries."""
    rooted = (k for atom, k in monomial if atom.names and atom.kind is not Kind.ENTRY)
    return math.lcm(*(k.denominator for k in rooted))


def termwise(kernel: Kernel, scene: Scene) -> Iterator[Move]:
    """The sums are merged, and the rest of the goal is spread over their terms."""
    for at in map(scene.index, runs_of(scene.goal)):

        def back(fact: Fact, at: Index = at) -> Fact:
            return restated(kernel, scene.goal, kernel.summed(fact, at))

        forms = (form for k in (0, 1) for form in tried(merged, kernel.algebra, scene.goal, at, k))
        for body, rest in dict.fromkeys([*forms, *tried(scene.as_written, at)]):
            with suppress(OutOfReachError):
                for spread in _spreads(scene, body, rest, at) if body else ():
                    yield Move((body + spread,), back)


def _spreads(scene: Scene, body: Expr, rest: Expr, at: Index) -> Iterator[Expr]:
    """Expressions whose total is `rest`: multiples of the rows, which sum to 1."""
    algebra, rows = scene.algebra, scene.rows(at)
    uniform = scene.normalised(Expr.of(1), at)
    even = Expr.sum(rows) * Fraction(1, len(rows)) if rows else uniform
    has_length = any(atom.kind is Kind.LENGTH for atom in body.everywhere)
    halfway = [(even + uniform) * HALF] if has_length else []
    yield from dict.fromkeys(rest * row for row in (even, *rows, uniform, *halfway))
    used = [row for row in rows if row.names <= body.names]
    owners = ([row for row in used if row.names == Expr({m: c}).names] or [even] for m, c in rest)
    own = Expr.sum(Expr({m: c}) * row for (m, c), (row, *_) in zip(rest, owners, strict=True))
    yield own  # As ln Σpᵢ belongs with p, where a content row is renormalised.
    smooth = body - terms_of(body, lambda a: a.kind is Kind.MAGNITUDE and not a.orientation)
    if len(used) in (1, 2):  # The tangent where the rows are equal, or where the one is uniform.
        p, q = (*used, uniform)[:2]
        with suppress(OutOfReachError):
            x, (entry, mass) = variable(algebra, ENDLESS), scene.entry_of(p)
            spread = own if mass.atoms else rest * q
            f = replaced(algebra, smooth + spread, {entry.atoms[0]: single(x) * mass})
            slope = replaced(algebra, derivative(algebra, f, x), {x: q})
            if at in slope.free:  # A positive sum may cancel against a divisor.
                number, factors = algebra.factors(slope)
                slope = Expr.product([(each.atom, each.power) for each in factors], number)
            if at not in slope.free:
                yield spread - slope * (p - q)
    for (p, q), (_, c) in product(permutations(used, 2), body - smooth if rest.names else ()):
        yield rest * q + (p - q) * size_of(c)  # At a kink, the slope of either side will do.
    maxima = [single(atom) for atom in scene.goal.atoms if atom.kind is Kind.LARGEST]
    centres = [(a - b) * HALF for a, b in combinations(maxima, 2)]
    centres += [top * HALF for top in maxima if len(maxima) == 1 and body != smooth]
    scales = {size_of(c) for _, c in body} if centres else set()
    for p, q in permutations(used, 2):
        yield from (
            rest * even + (p - q) * centre * c for centre in centres for c in sorted(scales)
        )


def subtracting(kernel: Kernel, scene: Scene, facts: Iterable[Fact], cost: float) -> Iterator[Move]:
    """A nonnegative multiple of a fact is taken off, such that some term cancels."""
    goal = scene.goal
    for fact in facts:
        for multiplier in dict.fromkeys(_multipliers(scene, fact.expr)):
            yield taking_off(kernel, goal, [(multiplier, fact)], cost)


def taking_off(kernel: Kernel, goal: Expr, parts: list[tuple[Expr, Fact]], cost: float) -> Move:
    def back(rest: Fact) -> Fact:
        products = [(kernel.evident(multiplier), fact) for multiplier, fact in parts]
        return kernel.combined(goal, *products, (kernel.evident(Expr.of(1)), rest))

    return Move((goal - Expr.sum(m * fact.expr for m, fact in parts),), back, cost)


def _multipliers(scene: Scene, fact: Expr) -> Iterator[Expr]:
    shared = set(scene.goal.atoms)
    for divisor, d in fact:
        named = [atom for atom, _ in divisor if atom.names]
        if not named or not shared.issuperset(named):
            continue
        inverse = [(atom, -k) for atom, k in divisor]
        quotients = [
            Expr.product([*monomial, *inverse], Fraction(c) / d)
            for monomial, c in scene.goal
            if _divides(divisor, dict(monomial))
        ]
        for each in (Expr.sum(quotients), *quotients) if quotients else ():
            if scene.algebra.signs(each) <= NONNEGATIVE:
                yield each


def _divides(divisor: Monomial, powers: dict[Atom, int | Fraction]) -> bool:
    return all(powers.get(atom, 0) / k >= 1 for atom, k in divisor if atom.names)
