"""The terms of one trace: each made once, simplified, and with what its shape alone shows."""

import operator
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from headproof.checks.tracing.refusals import CannotTrace
from headproof.theory.terms import ONE, Axis, Op, Term, as_term
from headproof.theory.terms.signs import Sign, sign_of
from headproof.theory.terms.term import elementwise

_MOST_TERMS = 20_000
_MOST_CANCELLATION = Fraction(10**6)
_LARGEST_POWER_FOLDED = 1100
_FOLDS: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.MAXIMUM: max,
    Op.ABS: abs,
}
_SIGNS = {Sign.ANY: {-1, 0, 1}, Sign.NONNEGATIVE: {0, 1}, Sign.POSITIVE: {1}}
_DEFINED_EVERYWHERE = ("arctan", "arcsinh", "sin", "cos", "sinh", "cosh", "tanh", "erf")


@dataclass(frozen=True)
class Entry:
    """Names the variable that a loop is given: one of the entries along a term's first axis."""

    source: int  # The term's number.
    axis: Axis
    turn: int


class Builder:
    """`rows` names the variables that are positive and sum to 1 along their last axis.

    A theorem's proof shows that its terms are defined, so its trace can leave that question open.
    """

    def __init__(self, rows: Collection[str], is_theorem: bool = False) -> None:
        self.is_theorem = is_theorem
        self.owed: list[Term] = []  # The trace is right only if these are defined for every input.
        self.terms: list[Term] = []  # A term's number is its place here.
        # How many roundings a constant may be off by in the code, though its term is exact.
        self.cancellation = 1.0
        self.on_constants: set[Hashable] = set()  # The steps that left no term of their own.
        self._rows = rows
        self._numbers: dict[int, int] = {}
        self._by_content: dict[Hashable, Term] = {}
        self._signs: dict[int, Sign] = {}
        self._undefined: set[int] = set()
        self._entries: dict[int, frozenset[Entry]] = {}
        self._carriers: dict[Axis, Term] = {}

    def made(self, value: Any) -> Term:
        """The one term that equals `value` node for node, so that `is` can compare terms."""
        term = as_term(value)
        if id(term) in self._numbers:
            return term
        args = tuple(map(self.made, term.args))
        key = term.op, tuple(map(id, args)), term.axes, term.detail
        if key not in self._by_content:
            if len(self.terms) == _MOST_TERMS:
                raise CannotTrace(f"its formula has over {_MOST_TERMS:,} steps")
            self._by_content[key] = self._registered(replace(term, args=args))
        return self._by_content[key]

    def number(self, value: Any) -> int:
        return self._numbers[id(self.made(value))]

    def note_cancellation(self, roundings: Fraction) -> None:
        self.cancellation = max(self.cancellation, float(min(roundings, _MOST_CANCELLATION)))

    def is_total(self, term: Term) -> bool:
        """Whether signs alone show that it is defined for every input."""
        return id(term) not in self._undefined

    def total(self, term: Term, use: str) -> Term:
        """Floats go on past NaN and infinity in such a use, and a formula does not."""
        if not self.is_total(term):
            if not self.is_theorem or self.entries_in(term):
                raise CannotTrace(f"it {use} a value that may be undefined")
            self.owed.append(term)
        return term

    def entries_in(self, term: Term) -> frozenset[Entry]:
        return self._entries[id(term)]

    def sign(self, term: Term) -> Sign:
        return self._signs[id(term)]

    def signs_of_gap(self, left: Term, right: Term) -> set[int]:
        """The signs that left − right can have, wherever both are defined."""
        if left is right:
            return {0}
        counts = self.count(left), self.count(right)
        if counts[0] and counts[1] and counts[0][0] == counts[1][0]:
            return {_sign(counts[0][1] - counts[1][1])}
        for first, second, side in ((left, right, 1), (right, left, -1)):
            if second.op is Op.CONSTANT:
                return {side * sign for sign in self._signs_against(first, second.detail)}
        return {-1, 0, 1}

    def apply(self, op: Op, *values: Any, detail: Any = None) -> Term:
        """An operation that goes entry by entry."""
        args = [self.made(value) for value in values]
        known = [arg.detail if arg.op is Op.CONSTANT else None for arg in args]
        if None not in known and op in _FOLDS:
            self.on_constants.add((op, *known))
            result = _FOLDS[op](*known)
            if result and op in (Op.ADD, Op.SUBTRACT):
                self.note_cancellation(max(abs(arg.detail / result) for arg in args))
            return self.made(result)
        simpler = self._simpler(op, args, known)
        return self.made(elementwise(op, *args, detail=detail) if simpler is None else simpler)

    def negative(self, term: Term) -> Term:
        return self.apply(Op.MULTIPLY, -1, term)

    def power(self, base: Term, exponent: Term) -> Term:
        if exponent.op is Op.CONSTANT:
            times = exponent.detail
            if times == 0:
                self.total(base, "takes the power 0 of")
                return self.made(1)
            if base.op is Op.CONSTANT and times % 1 == 0 and abs(times) <= _LARGEST_POWER_FOLDED:
                return self.made(base.detail**times)
            is_even = times % 2 == 0 and base.op is Op.ABS
            return self.made((base.args[0] if is_even else base) ** exponent)
        if self.sign(base) is Sign.ANY:
            raise CannotTrace("it raises a number that may be negative to a computed power")
        return self.apply(Op.RAISE, base, exponent)

    def where(self, condition: Term, chosen: Term, other: Term) -> Term:
        """`condition` is 1 or 0."""
        if condition.op is Op.CONSTANT:
            return chosen if condition.detail else other
        if condition.op is Op.SUBTRACT and condition.args[0] is self.made(1):
            return self.where(condition.args[1], other, chosen)
        if chosen is other:
            return chosen
        chosen, other = (self.total(term, "chooses") for term in (chosen, other))
        if condition.op is Op.STEP:
            if condition.args[0] is self.apply(Op.SUBTRACT, chosen, other):
                return self.apply(Op.MAXIMUM, chosen, other)
            if condition.args[0] is self.apply(Op.SUBTRACT, other, chosen):
                return self.minimum(chosen, other)
        otherwise = self.apply(Op.WEIGHTED, self.apply(Op.SUBTRACT, 1, condition), other)
        return self.apply(Op.ADD, self.apply(Op.WEIGHTED, condition, chosen), otherwise)

    def minimum(self, left: Term, right: Term) -> Term:
        return self.negative(self.apply(Op.MAXIMUM, self.negative(left), self.negative(right)))

    def comparison(self, left: Term, right: Term, allowed: Collection[int]) -> Term:
        """1 where the sign of left − right is one of `allowed`, and 0 elsewhere."""
        possible = self.signs_of_gap(self.total(left, "compares"), self.total(right, "compares"))
        if possible.issubset(allowed) or possible.isdisjoint(allowed):
            return self.made(int(possible.issubset(allowed)))
        if 0 in allowed:
            return self.apply(Op.SUBTRACT, 1, self.comparison(left, right, {-1, 1} - {*allowed}))
        gap = self.apply(Op.SUBTRACT, *((left, right) if 1 in allowed else (right, left)))
        return self.apply(Op.STEP, self.apply(Op.ABS, gap) if len(allowed) == 2 else gap)

    def is_row(self, term: Term) -> bool:
        return term.op is Op.VARIABLE and term.detail in self._rows

    def length(self, axis: Axis) -> Term:
        return self.made(self._carrier(axis).shape[0])

    def ones(self, axis: Axis) -> Term:
        return self.made(self._carrier(axis) * 0 + 1)

    def count(self, term: Term) -> tuple[Axis, Fraction] | None:
        """The runs whose lengths `term` adds up, and the number that it adds to them."""
        if term.op is Op.LENGTH:
            axis = term.args[0].axes[term.detail]
            return tuple(sorted(run for run in axis if run != ONE)), Fraction(axis.count(ONE))
        if term.op is Op.CONSTANT:
            return (), term.detail
        base, offset = self.shifted(term)
        found = None if base is term else self.count(base)
        return found and (found[0], found[1] + offset)

    def shifted(self, term: Term) -> tuple[Term, Fraction]:
        """`term` as another one plus a constant."""
        if term.op in (Op.ADD, Op.SUBTRACT) and term.args[1].op is Op.CONSTANT:
            return term.args[0], term.args[1].detail * (1 if term.op is Op.ADD else -1)
        if term.op is Op.ADD and term.args[0].op is Op.CONSTANT:
            return term.args[1], term.args[0].detail
        return term, Fraction(0)

    def _carrier(self, axis: Axis) -> Term:
        """Some vector along `axis`, which is always defined."""
        if axis in self._carriers:
            return self._carriers[axis]
        if (ONE, *axis) in self._carriers:
            return self.made(self._carriers[ONE, *axis][1:])
        if len(axis) < 2:
            raise CannotTrace("it uses a length that none of its inputs has")
        parts = [self.made(1)[None] if run == ONE else self._carrier((run,)) for run in axis]
        return self.made(Term(Op.CONCATENATE, tuple(parts), (axis,), -1))

    def _registered(self, term: Term) -> Term:
        self._numbers[id(term)] = len(self.terms)
        self.terms.append(term)
        entries = frozenset[Entry]().union(*map(self.entries_in, term.args))
        sign, is_total = sign_of(term, self._signs, self._rows), self._is_in_domain(term)
        if isinstance(term.detail, Entry):
            source = self.terms[term.detail.source]
            entries, sign, is_total = (
                entries | {term.detail},
                self.sign(source),
                self.is_total(source),
            )
        elif term.op in (Op.SUBTRACT, Op.LOG):
            gaps = self.signs_of_gap(
                term.args[0], self.made(1) if term.op is Op.LOG else term.args[1]
            )
            sign = max(each for each in Sign if gaps <= _SIGNS[each])
        self._entries[id(term)], self._signs[id(term)] = entries, sign
        if not (is_total and all(map(self.is_total, term.args))):
            self._undefined.add(id(term))
        if term.op is Op.VARIABLE and not entries:
            for place, axis in enumerate(term.axes):
                self._carriers.setdefault(axis, _line_of(term, place))
        return term

    def _is_in_domain(self, term: Term) -> bool:
        signs = [self.sign(arg) for arg in term.args]
        match term.op:
            case Op.DIVIDE:
                return signs[1] is Sign.POSITIVE or term.args[1].op is Op.CONSTANT
            case Op.LOG:
                return signs[0] is Sign.POSITIVE
            case Op.SQRT:
                return signs[0] is not Sign.ANY
            case Op.RAISE:
                return signs[0] is Sign.POSITIVE or signs == [Sign.NONNEGATIVE, Sign.POSITIVE]
            case Op.FUNCTION:
                return term.detail in _DEFINED_EVERYWHERE
        return term.op is not Op.APPLY

    def _signs_against(self, term: Term, bound: Fraction) -> set[int]:
        if term.op is Op.ROUNDED:
            return {*range(_sign(term.detail.low - bound), _sign(term.detail.high - bound) + 1)}
        if count := self.count(term):
            least = len(count[0]) + count[1]
            if not count[0]:
                return {_sign(least - bound)}
            return {sign for sign in (-1, 0, 1) if sign >= _sign(least - bound)}
        if bound >= 1 and self._is_part_of_a_row(term):
            return {-1}
        if self.sign(term) is Sign.ANY or bound > 0:
            return {-1, 0, 1}
        return {1} if bound < 0 else _SIGNS[self.sign(term)]

    def _is_part_of_a_row(self, term: Term) -> bool:
        if isinstance(term.detail, Entry):
            return self._is_part_of_a_row(self.terms[term.detail.source])
        if term.op in (Op.FIRST, Op.REST, Op.MAX):
            return self._is_part_of_a_row(term.args[0])
        return self.is_row(term) and len(term.axes[-1]) > 1

    def _simpler(self, op: Op, args: list[Term], known: list[Fraction | None]) -> Any:
        left, right = args[0], args[-1]
        match op, known:
            case (Op.ADD | Op.SUBTRACT, [_, 0]) | (Op.MULTIPLY | Op.DIVIDE, [_, 1]):
                return left
            case (Op.ADD, [0, _]) | (Op.MULTIPLY | Op.WEIGHTED, [1, _]):
                return right
            case Op.MULTIPLY | Op.WEIGHTED, [0, _] | [_, 0] if all(map(self.is_total, args)):
                return 0
            case Op.DIVIDE, [_, 0]:
                raise CannotTrace("it divides by 0")
            case Op.MULTIPLY, [-1, _] if right.op is op and right.args[0] is left:
                return right.args[1]
            case Op.ADD | Op.SUBTRACT, [_, Fraction() as number] if self.shifted(left)[1]:
                base, offset = self.shifted(left)
                return self.apply(Op.ADD, base, offset + (number if op is Op.ADD else -number))
            case Op.ABS, _ if self.sign(left) is not Sign.ANY:
                return left
            case Op.MAXIMUM, _ if all(map(self.is_total, args)):
                gaps = self.signs_of_gap(left, right)
                return left if -1 not in gaps else right if 1 not in gaps else None
            case Op.LOG, [1]:
                return 0
            case Op.SQRT, [0 | 1]:
                return left
        return None


def _line_of(variable: Term, place: int) -> Term:
    line = variable
    for other in reversed(range(variable.ndim)):
        if other != place:
            is_pickable = variable.axes[other][0] == ONE
            line = line[(*[slice(None)] * other, 0)] if is_pickable else line.sum(other)
    return line


def _sign(number: Fraction) -> int:
    return (number > 0) - (number < 0)
