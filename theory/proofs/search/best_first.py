"""A best-first search backwards from a goal. Its effort is a count of work, never a time."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, islice, permutations, product
from typing import NamedTuple

from headproof.theory.proofs.forms.lowering import Total
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    POSITIVE,
    Expr,
    Kind,
    OutOfReachError,
    single,
)
from headproof.theory.proofs.guesses import fits
from headproof.theory.proofs.guesses.scene import HALF, Scene, positively, tried
from headproof.theory.proofs.kernel import Fact, Kernel
from headproof.theory.proofs.lemmas import LEMMAS, Lemma, log_tangent
from headproof.theory.proofs.search import moves
from headproof.theory.proofs.search.facts import (
    Instances,
    defining_facts,
    instances,
    near_facts,
    plain_facts,
)
from headproof.theory.proofs.search.links import by_links
from headproof.theory.proofs.search.moves import Move
from headproof.theory.proofs.search.samples import Samples, is_about_arrays

# The work for a claim, for a condition of it, for a condition of that, and so on.
_EFFORT = (220_000, 30_000, 6_000, 1_500)
_EFFORT_FOR_A_PART = 50_000  # For what is left once the rest of a claim is proved.
_WORK_OF_A_GOAL = 50
# A goal's moves come in stages: those with no lemma, then likely lemmas, then the other guesses.
_LAST_STAGE, _WAIT = 2, 1.5
_LIKELY_GUESSES = 12
_MOST_TERMS = 120
# A chain of guessed bounds is tried at the first goal, and at a few short ones.
_CHAINS, _TERMS_OF_A_CHAIN = 8, 4
_AWAITING_A_PREMISE = 2  # The cost of a goal that is false without the premises.
# For a short try, and for a long one.
_Z3_STEPS, _MOST_ATOMS_FOR_Z3 = (30_000, 300_000), (9, 16)
_LEAVES = (Kind.ENTRY, Kind.SUM, Kind.LARGEST, Kind.LENGTH, Kind.APPLY)


class _Node(NamedTuple):
    scene: Scene
    cost: float
    back: Callable[[Fact], Fact]  # From a proof of this goal to one of the first.


class Search:
    """It also serves the kernel, when that asks for the sign of an argument or a divisor."""

    def __init__(self, kernel: Kernel, tries_chains: bool = True) -> None:
        self.kernel, self._without_premises = kernel, Samples(kernel.premises, of_arrays=False)
        self._chains_left = _CHAINS * tries_chains
        self.written: list[Total] = []
        self._samples, self._instances = Samples(kernel.premises), Instances(kernel)
        self._effort, self._nesting, self._has_lemmas = kernel.algebra.atoms.effort, 0, True
        self._found: dict[Hashable, Fact] = {}
        self._levels: dict[Hashable, int] = {}  # The widest search that each question has had.
        kernel.search = partial(self.find, is_condition=True)

    def is_plausible(self, expr: Expr, strict: bool = False) -> bool:
        return self._samples.allow(expr, strict)

    def find(self, expr: Expr, strict: bool, is_condition: bool = False) -> Fact | None:
        """A proof of expr ≥ 0, or of expr > 0 if `strict`."""
        if self.kernel.algebra.signs(expr) <= (POSITIVE if strict else NONNEGATIVE):
            return self.kernel.evident(expr)
        level = max(self._nesting, is_condition)
        if level >= len(_EFFORT) or not self.is_plausible(expr, strict):
            return None
        question = expr, strict, len(self.kernel.premises)
        if (found := self._found.get(question)) or self._levels.get(question, level + 1) <= level:
            return found
        outer = self._nesting, self._has_lemmas
        # A sign that a dead end asks about would add its lemmas to those of the proof.
        self._has_lemmas &= not (is_condition and self._nesting)
        self._nesting, self._levels[question] = level + 1, level
        work = _EFFORT_FOR_A_PART if level == 1 and not is_condition else _EFFORT[level]
        try:
            found = self._best_first(expr, strict, self._effort.spent + work)
        finally:
            self._nesting, self._has_lemmas = outer
        return self._found.setdefault(question, found) if found else None

    def _best_first(self, expr: Expr, strict: bool, limit: float) -> Fact | None:
        serial, seen = count(), {positively(expr)}
        tasks: list[tuple[float, int, int, _Node]] = []

        def push(node: _Node, stage: int = 0, after: float = 0) -> None:
            goal = node.scene.goal
            awaits = any(is_about_arrays(premise) for premise, _ in self.kernel.premises)
            awaits = awaits and not self._without_premises.allow(goal)
            cost = node.cost + _size(goal) + _AWAITING_A_PREMISE * awaits
            priority = max(after, cost) + _WAIT * (stage > 0)
            heapq.heappush(tasks, (priority, next(serial), stage, node))

        push(_Node(self._scene(expr), 0, lambda fact: fact))
        while tasks and self._effort.spent < limit:
            priority, _, stage, node = heapq.heappop(tasks)
            self._effort.spend(_WORK_OF_A_GOAL)
            for fact, back in self._ends(node, stage, strict, limit, seen, push):
                for proof in tried(back, fact):
                    if proof.is_strict or not strict:
                        return proof
            if stage < _LAST_STAGE and self._has_lemmas:
                push(node, stage + 1, priority)
        return None

    def _ends(
        self,
        node: _Node,
        stage: int,
        strict: bool,
        limit: float,
        seen: set[Expr],
        push: Callable[[_Node], None],
    ) -> Iterator[tuple[Fact, Callable[[Fact], Fact]]]:
        """Proofs of this goal or of a next one, with their ways back. It pushes the next goals."""
        yield from ((fact, node.back) for fact in self._closing(node, stage, strict))
        for move in self._moves(node.scene, stage, limit):
            goal = move.goals[0]
            is_new = len(goal) <= _MOST_TERMS and not (goal and positively(goal) in seen)
            if is_new and all(map(self.is_plausible, move.goals)):
                seen.add(positively(goal))
                back = partial(self._back, node, move, strict)
                yield from ((fact, back) for fact in tried(self.kernel.evident, goal))
                push(_Node(self._scene(goal), node.cost + move.cost, back))

    def _back(self, node: _Node, move: Move, strict: bool, fact: Fact) -> Fact:
        facts = [fact]
        for goal in move.goals[1:]:
            found = (strict and self.find(goal, True)) or self.find(goal, False)
            if not found:
                raise OutOfReachError("a condition of a step was not shown")
            facts.append(found)
        return node.back(move.back(*facts))

    def _scene(self, goal: Expr) -> Scene:
        return Scene(self.kernel.algebra, goal, self.written)

    def _closing(self, node: _Node, stage: int, strict: bool) -> Iterator[Fact]:
        """Proofs that need no further goal. z3 gets one long try, at the first goal and late."""
        scene, is_first = node.scene, not node.cost
        for quantity, scale in _ratios(scene) if stage == 0 else ():
            yield from tried(self.kernel.by_calculus, scene.goal, quantity, scale)
        has_premises = is_first and bool(self.kernel.premises)
        is_due = stage == 1 and len(scene.goal) <= _TERMS_OF_A_CHAIN and not scene.goal.free
        is_due = stage == _LAST_STAGE - has_premises if is_first else is_due
        if is_due and self._nesting == 1 and self._chains_left:
            self._chains_left -= 1
            find = partial(self.find, strict=False)
            with suppress(OutOfReachError):
                yield from by_links(self.kernel, scene, strict, self._without_premises, find)
        is_algebraic = not any(a.kind in (Kind.LOG, Kind.EXP) and a.names for a in scene.goal.atoms)
        is_local = scene.places or not any(atom.kind is Kind.SUM for atom in scene.atoms)
        is_long = stage == _LAST_STAGE and is_first and (has_premises or self._nesting == 1)
        if not (is_long or (stage == 0 and (has_premises or (is_algebraic and is_local)))):
            return
        if len(scene.atoms) <= _MOST_ATOMS_FOR_Z3[is_long or has_premises]:
            with suppress(OutOfReachError):
                facts = plain_facts(self.kernel, scene)
                near = near_facts(scene, facts)
                for known in [near, facts] if is_long and len(near) < len(facts) else [near]:
                    for is_strict in [strict] if is_first or not strict else [True, False]:
                        steps = _Z3_STEPS[is_long]
                        yield from tried(self.kernel.by_z3, scene.goal, is_strict, known, steps)

    def _moves(self, scene: Scene, stage: int, limit: float) -> Iterator[Move]:
        kernel = self.kernel
        if stage == 0:
            sources: list[Callable[[], Iterable[Move]]] = [
                partial(moves.without_known_factors, kernel, scene),
                partial(moves.by_cases, kernel, scene),
                partial(moves.below_a_maximum, kernel, scene),
                partial(moves.in_two_parts, kernel, scene),
                partial(moves.by_premises, kernel, scene),
                partial(moves.through_increasing_functions, kernel, scene),
                partial(moves.termwise, kernel, scene),
                partial(self._tangents, scene),
                lambda: moves.subtracting(kernel, scene, plain_facts(kernel, scene), 1),
                lambda: moves.subtracting(
                    kernel, scene, self._instances.of_spectral_norms(scene), 0
                ),
                lambda: moves.subtracting(kernel, scene, defining_facts(kernel, scene), 2),
            ]
        else:
            sources = [partial(self._by_lemma, scene, e, stage, limit) for e in LEMMAS.values()]
        for source in sources:
            with suppress(OutOfReachError):
                yield from source()

    def _by_lemma(self, scene: Scene, lemma: Lemma, stage: int, limit: float) -> Iterator[Move]:
        """The likeliest guesses come first, and the others wait for the last stage."""
        part = (0, _LIKELY_GUESSES) if stage == 1 else (_LIKELY_GUESSES, None)
        for guess in islice(lemma.fit(scene), *part) if lemma.fit else ():
            if self._effort.spent >= limit:
                return
            facts = self._instances.of(lemma.claim, guess)
            outer = (each for each in facts if each.expr.free - scene.goal.free)
            means = [mean for each in outer for mean in instances(self.kernel, scene, each)]
            yield from moves.subtracting(self.kernel, scene, [*facts, *means], 1)

    def _tangents(self, scene: Scene) -> Iterator[Move]:
        """Every group of logarithms is replaced by its tangent at once."""
        groupings = fits.log_groups(scene, scene.goal), fits.against_one_log(scene)
        for groups, scale in product(groupings, (Fraction(1), HALF)) if self._has_lemmas else ():
            if len(groups) < 2:
                continue
            parts = []
            for weight, group in groups:
                guess = ((self.kernel.algebra.exp(-group * scale), ()),)
                parts += [
                    (weight * (1 / scale), f) for f in self._instances.of(log_tangent, guess)[:1]
                ]
            yield moves.taking_off(self.kernel, scene.goal, parts, 1)


def _size(goal: Expr) -> float:
    return (len(goal) + len(goal.everywhere) / 2) / 4


def _ratios(scene: Scene) -> Iterator[tuple[Expr, Expr]]:
    """Quantities and scales, such that the goal may be a function of their ratio."""
    algebra, one = scene.algebra, Expr.of(1)
    leaves = [atom for atom in scene.atoms if atom.kind in _LEAVES]
    if all(len(m) <= 1 and all(a.kind in _LEAVES and k == 1 for a, k in m) for m, _ in scene.goal):
        return
    if len(leaves) == 1:
        yield single(leaves[0]), one
    elif len(leaves) == 2:
        for x, y in permutations(leaves):
            if y.kind is Kind.LENGTH:
                yield single(x), algebra.power(single(y), -1)
            if y.signs == POSITIVE and (x < y or x.signs != POSITIVE):
                yield single(x), single(y)
    elif len(scene.goal.free) == 1 and len(rows := scene.rows(min(scene.goal.free))) == 2:
        entry, mass = scene.entry_of(rows[0])
        if sum(bool(atom.free) for atom in leaves) == 2 and mass.atoms:
            yield entry, rows[1] * mass
    for value, *_ in scene.sums if len(leaves) > 1 else ():
        if set(leaves) <= set(value.atoms):
            yield value, one
