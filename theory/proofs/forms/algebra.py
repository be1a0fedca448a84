"""Quotients, roots, logarithms and the other functions of one entry, in normal form.

Each refuses an argument that is not shown to be in its domain, so every expression is defined.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from headproof.theory.proofs.forms.atoms import Entry
from headproof.theory.proofs.forms.polynomials import (
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Expr,
    Index,
    Kind,
    Number,
    OutOfReachError,
    Signs,
    direction,
    is_zero,
    single,
    size_of,
)
from headproof.theory.proofs.forms.signs import (
    NEGATIVE,
    NONPOSITIVE,
    NONZERO,
    Factor,
    Knowledge,
    evident,
)

DIVISOR = "a divisor may be 0"
ROOT = "the argument of a root may be negative"
LOGARITHM = "the argument of a logarithm may be 0 or negative"
ANGLE = "the argument of arccos or arcsin may lie outside [−1, 1]"

# A larger factor is kept whole, which only loses proofs.
_TRIAL_DIVISORS = range(2, 100)
_LARGEST_POWER_OF_A_NUMBER = 1100  # Far beyond it, a fraction would fill the memory.


class Algebra(Knowledge):
    def entry(self, label: Entry, *indices: Index) -> Expr:
        return single(self.atoms.get(Kind.ENTRY, label=label, indices=indices))

    def length(self, run: str) -> Expr:
        return single(self.atoms.get(Kind.LENGTH, label=run))

    def require(self, expr: Expr, allowed: Signs, otherwise: str) -> None:
        if not self.shows(expr, allowed):
            raise OutOfReachError(otherwise)
        self.learn(expr, allowed)

    def divide(self, top: Expr, bottom: Expr) -> Expr:
        self.require(bottom, NONZERO, DIVISOR)
        number, factors = self.factors(bottom)
        below = [each._replace(power=-each.power) for each in factors]
        if not any(each.is_body for each in below):
            return top * self._multiplied(1 / Fraction(number), below)
        above, factors = self.factors(top)
        return self._multiplied(above / Fraction(number), factors + below)

    def cancelled(self, top: Expr, bottom: Expr) -> Expr | None:
        """What gives `top` when multiplied by `bottom`, which may be 0, if their factors allow."""
        (above, upper), (below, lower) = self.factors(top), self.factors(bottom)
        powers: dict[Expr, Fraction] = defaultdict(Fraction)
        for factors, side in ((upper, 1), (lower, -1)):
            for each in factors:
                powers[each.base] += side * each.power
                if powers[each.base] < 0 and 0 in each.signs:
                    return None
        raised = (self.power(base, k) for base, k in powers.items())
        return math.prod(raised, start=Expr.of(Fraction(above) / below)) if below else None

    def absolute(self, expr: Expr) -> Expr:
        if side := direction(self.signs(expr)):
            return expr * side
        number, factors = self.factors(expr)
        return Expr.product(self._magnitudes(factors), size_of(number))

    def power(self, base: Expr, exponent: Number) -> Expr:
        if exponent.denominator == 1 and exponent >= 0:
            return base ** int(exponent)
        if exponent < 0:
            self.require(base, NONZERO, DIVISOR)
        number, factors = self.factors(base)
        if exponent.denominator == 1:
            if size_of(number) != 1 and -exponent > _LARGEST_POWER_OF_A_NUMBER:
                raise OutOfReachError(f"a power of {exponent} is too large to multiply out")
            raised = [each._replace(power=each.power * exponent) for each in factors]
            return self._multiplied(Fraction(number) ** int(exponent), raised)
        if not number:
            return Expr.of(0)
        self.require(base, NONNEGATIVE, ROOT)
        powers = [*self._primes(size_of(number)), *self._magnitudes(factors)]
        return Expr.product((atom, k * exponent) for atom, k in powers)

    def log(self, expr: Expr) -> Expr:
        """The sum of the logarithms of its factors' magnitudes."""
        self.require(expr, POSITIVE, LOGARITHM)
        number, factors = self.factors(expr)
        powers = [*self._primes(size_of(number)), *self._magnitudes(factors)]
        return Expr.sum(self._log_of(atom) * k for atom, k in powers)

    def exp(self, expr: Expr) -> Expr:
        result = Expr.of(1)
        for monomial, c in expr:
            if len(monomial) == 1 and monomial[0][0].kind is Kind.LOG and monomial[0][1] == 1:
                result *= self.power(monomial[0][0].body, c)
            else:
                result *= Expr.product([(self.atoms.get(Kind.EXP, Expr({monomial: 1})), c)])
        return result

    def arccos(self, expr: Expr) -> Expr:
        self.require(1 - expr, NONNEGATIVE, ANGLE)
        self.require(1 + expr, NONNEGATIVE, ANGLE)
        return Expr.of(0) if is_zero(1 - expr) else single(self.atoms.get(Kind.ARCCOS, expr))

    def apply(self, name: str, expr: Expr) -> Expr:
        self.require(expr, POSITIVE, f"the argument of {name} may be 0 or negative")
        return single(self.atoms.get(Kind.APPLY, expr, label=name))

    def greater(self, first: Expr, second: Expr) -> Expr:
        gap = first - second
        for allowed, larger in ((NONNEGATIVE, first), (NONPOSITIVE, second)):
            if self.shows(gap, allowed):
                return larger
        # Entry by entry, the form with a magnitude gives Σ min(p, q) the atoms of TV.
        if gap.free and all(each.names or not each for each in (first, second)):
            value = (first + second + self.absolute(gap)) * Fraction(1, 2)
        else:
            args = sorted((first, second), key=lambda each: each.key)
            value = single(self.atoms.get(Kind.GREATER, *args))
        signs = frozenset(max(a, b) for a in self.signs(first) for b in self.signs(second))
        self.learn(value, signs)
        return value

    def step(self, expr: Expr) -> Expr:
        if self.shows(expr, POSITIVE):
            return Expr.of(1)
        if self.shows(expr, NONPOSITIVE):
            return Expr.of(0)
        return single(self.atoms.get(Kind.STEP, expr))

    def _multiplied(self, number: Number, factors: list[Factor]) -> Expr:
        """Factors with whole powers, of which those below the line are not 0."""
        powers: dict[tuple[Atom, bool], Number] = {}
        for atom, power, is_body in factors:
            powers[atom, is_body] = powers.get((atom, is_body), 0) + power
        odd, monomial = [], []
        for (atom, is_body), power in powers.items():
            if is_body and power % 2:
                factor = Factor(atom, power, is_body)
                side = self.orient(factor) if power < 0 else direction(factor.signs)
                number, power = number * (side or 1), power - (not side)
                odd += [] if side else [atom.body]
            monomial.append((atom, power))
        return math.prod(odd, start=Expr.product(monomial, number))

    def _magnitudes(self, factors: list[Factor]) -> Iterator[tuple[Atom, Number]]:
        for factor in factors:
            self.orient(factor)
            atom = factor.atom
            if not factor.is_body and -1 in atom.signs:
                atom = self.atoms.get(Kind.MAGNITUDE, factor.base)
                Factor(atom, 1, True).narrow(factor.signs)
            yield atom, factor.power

    def _primes(self, number: Number) -> Iterator[tuple[Atom, Number]]:
        for whole, side in ((number.numerator, 1), (number.denominator, -1)):
            for divisor in (*_TRIAL_DIVISORS, None):
                while whole > 1 and whole % (prime := divisor or whole) == 0:
                    whole //= prime
                    atom = self.atoms.get(Kind.MAGNITUDE, Expr.of(prime))
                    Factor(atom, 1, True).narrow(POSITIVE)
                    yield atom, side

    def _log_of(self, atom: Atom) -> Expr:
        if atom.kind is Kind.EXP:
            return atom.body
        argument = Expr.product([(atom, 1)])
        logarithm = self.atoms.get(Kind.LOG, argument)
        if (excess := evident(argument - 1)) in (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE):
            logarithm.signs &= excess
        return single(logarithm)
