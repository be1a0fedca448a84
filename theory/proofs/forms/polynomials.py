"""Sums of products of atoms with rational exponents, and their factors."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeAlias

from flint import fmpz_mpoly_ctx

Number: TypeAlias = int | Fraction
# The signs that a quantity may have: some of −1, 0 and 1.
Signs: TypeAlias = frozenset[int]
ANY, POSITIVE, NONNEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({0, 1})

OUT_OF_WORK = "the rules and lemmas led to no proof within the limit on work"

# Past these, work is refused or left undone. That only loses proofs.
_MOST_PRODUCTS = 40_000
_LARGEST_POWER = 64
_MOST_TERMS_FACTORED = 600


class OutOfReachError(Exception):
    """Something has no rule, is too large, or was not shown to be defined. It says which."""


class Effort:
    """A count of work, in which a product of two terms is 1. It is the same on every machine."""

    MOST = 270_000

    def __init__(self) -> None:
        self.spent, self.most = 0, self.MOST

    def spend(self, work: int) -> None:
        self.spent += work
        if self.spent > self.most:
            raise OutOfReachError(OUT_OF_WORK)


class Index(NamedTuple):
    """A place in a run of unknown length. Names above 0 are free, and those below are bound."""

    run: str
    name: int


SINK = 0  # The name of the first place in a run, which never varies.


class Kind(Enum):
    ENTRY = auto()  # of an input, at `indices`
    LENGTH = auto()  # of the run `label`
    ROUNDED = auto()  # a number within the enclosure `label`
    SUM = auto()  # of the body, over `indices`
    LARGEST = auto()  # likewise
    SPECTRAL = auto()  # norm of the matrix whose entry is the body, at the two `indices`
    MAGNITUDE = auto()  # the absolute value of the body, so that it can take any exponent
    GREATER = auto()  # of two arguments
    STEP = auto()
    LOG = auto()
    EXP = auto()
    ARCCOS = auto()
    APPLY = auto()  # the unknown function `label`


REDUCTIONS = (Kind.SUM, Kind.LARGEST, Kind.SPECTRAL)


class Atom(int):
    """A real number that depends on the inputs and on its `free` indices, and is always defined.

    As an integer it is its serial number, which gives every product and every sum one order.
    """

    kind: Kind
    label: Hashable
    args: tuple[Expr, ...]
    indices: tuple[Index, ...]
    free: frozenset[Index]
    names: frozenset[str]  # The inputs and lengths that it depends on.
    height: int  # How deeply sums and maxima nest in it.
    signs: Signs
    body_signs: Signs
    effort: Effort

    @property
    def body(self) -> Expr:
        return self.args[0]

    @property
    def orientation(self) -> int:
        """For a magnitude, 1 if it equals its body, −1 if it is minus that, and 0 if unknown."""
        return direction(self.body_signs)

    def __repr__(self) -> str:
        parts = [*([] if self.label is None else [self.label]), *self.args, *self.indices]
        return f"{self.kind.name.lower()}({', '.join(map(str, parts))})"

    __str__ = __repr__


Monomial: TypeAlias = tuple[tuple[Atom, Number], ...]


def size_of(number: Number) -> Number:
    return -number if number < 0 else number


def direction(signs: Signs) -> int:
    return 1 if -1 not in signs else -1 if 1 not in signs else 0


class Expr:
    """Only a nonnegative atom has a fractional exponent, and only a nonzero one a negative."""

    def __init__(self, terms: Mapping[Monomial, Number]) -> None:
        # Integers are many times quicker than fractions.
        self.terms = {m: c.numerator if c.denominator == 1 else c for m, c in terms.items() if c}

    @staticmethod
    def of(value: Expr | Number) -> Expr:
        return value if isinstance(value, Expr) else Expr({(): value})

    @staticmethod
    def product(powers: Iterable[tuple[Atom, Number]], coefficient: Number = 1) -> Expr:
        """Whole powers of a magnitude are multiplied out, where they are powers of its body."""
        exponents: dict[Atom, Number] = {}
        for atom, power in powers:
            exponents[atom] = exponents[atom] + power if atom in exponents else power
        kept, opened = [], []
        if exponents:
            atom.effort.spend(1 + len(exponents) // 3)
        for atom, power in sorted(exponents.items()):
            if atom.kind is Kind.MAGNITUDE:
                if (number := atom.body.number) is not None and size_of(power) <= _LARGEST_POWER:
                    coefficient *= Fraction(number) ** math.floor(power)
                    power %= 1
                elif power >= (unit := 2 - abs(atom.orientation)):
                    opened.append((atom.body * (atom.orientation or 1)) ** (power // unit * unit))
                    power %= unit
            if power != 1 and not _may_have(atom, power):
                raise OutOfReachError("a divisor may be 0, or the argument of a root negative")
            if power:
                kept.append((atom, power.numerator if power.denominator == 1 else power))
        return math.prod(opened, start=Expr({tuple(kept): coefficient}))

    @staticmethod
    def sum(parts: Iterable[Expr]) -> Expr:
        terms: dict[Monomial, Number] = {}
        for part in parts:
            for monomial, c in part.terms.items():
                terms[monomial] = terms[monomial] + c if monomial in terms else c
        return Expr(terms)

    @cached_property
    def key(self) -> tuple[tuple[Monomial, Number], ...]:
        return tuple(sorted(self.terms.items()))

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(sorted({atom for monomial in self.terms for atom, _ in monomial}))

    @cached_property
    def free(self) -> frozenset[Index]:
        return frozenset().union(*(atom.free for atom in self.atoms))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(atom.names for atom in self.atoms))

    @property
    def number(self) -> Number | None:
        return None if self.atoms else self.terms.get((), 0)

    @property
    def is_defined(self) -> bool:
        return all(_may_have(*each) for monomial in self.terms for each in monomial)

    @cached_property
    def everywhere(self) -> tuple[Atom, ...]:
        """Its atoms, and those inside them."""
        inner = (each for atom in self.atoms for arg in atom.args for each in arg.everywhere)
        return tuple(sorted({*self.atoms, *inner}))

    @cached_property
    def reachable(self) -> tuple[Atom, ...]:
        """The same, but for those that a sum or a maximum hides."""
        inner = (arg for atom in self.atoms if atom.kind not in REDUCTIONS for arg in atom.args)
        return tuple(sorted({*self.atoms, *(each for arg in inner for each in arg.reachable)}))

    def __iter__(self) -> Iterator[tuple[Monomial, Number]]:
        return iter(self.key)

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Expr | Number) -> Expr:
        return Expr.sum((self, Expr.of(other)))

    def __neg__(self) -> Expr:
        return self * -1

    def __sub__(self, other: Expr | Number) -> Expr:
        return self + -other

    def __rsub__(self, other: Number) -> Expr:
        return -self + other

    def __mul__(self, other: Expr | Number) -> Expr:
        if not isinstance(other, Expr):
            return Expr({monomial: c * other for monomial, c in self.terms.items()})
        if len(self) * len(other) > _MOST_PRODUCTS:
            raise OutOfReachError("the formula is too large to multiply out")
        pairs = ((a + b, c * d) for a, c in self.terms.items() for b, d in other.terms.items())
        return Expr.sum(Expr.product(*pair) for pair in pairs)

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, times: int) -> Expr:
        if not 0 <= times <= _LARGEST_POWER:
            raise OutOfReachError(f"a power of {times} is too large to multiply out")
        return math.prod([self] * times, start=Expr.of(1))

    def __repr__(self) -> str:
        terms = ("·".join([str(c), *(f"{atom}^{k}" for atom, k in m)]) for m, c in self)
        return " + ".join(terms) or "0"


def _may_have(atom: Atom, power: Number) -> bool:
    return (power >= 0 or 0 not in atom.signs) and (power.denominator == 1 or -1 not in atom.signs)


def single(atom: Atom) -> Expr:
    """The atom itself, even where a product would multiply it out."""
    return Expr({((atom, 1),): 1})


class Factored(NamedTuple):
    """A number, times powers of atoms, times powers of primitive sums of several terms."""

    number: Number
    atoms: Monomial
    sums: tuple[tuple[Expr, int], ...] = ()


def primitive(expr: Expr) -> tuple[Fraction, Expr]:
    """A number, and an expression whose coefficients are coprime integers, the first positive."""
    coefficients = [c for _, c in expr] or [1]
    top = math.gcd(*(c.numerator for c in coefficients))
    top, bottom = (
        top if coefficients[0] > 0 else -top,
        math.lcm(*(c.denominator for c in coefficients)),
    )
    if top == bottom == 1:
        return Fraction(1), expr
    whole = {m: c.numerator * (bottom // c.denominator) // top for m, c in expr}
    return Fraction(top, bottom), Expr(whole)


def is_zero(expr: Expr) -> bool:
    """Whether it cancels once its denominators are cleared."""
    while True:
        below = tuple((atom, least) for atom, least in _common(expr) if least < 0)
        if not below:
            return not expr
        expr = _multiplied_out(_without(expr, below))


def factored(expr: Expr) -> Factored:
    if len(expr) <= 1:
        monomial, number = expr.key[0] if expr else ((), 0)
        return Factored(number, monomial)
    expr.atoms[0].effort.spend(5 + len(expr))
    common = _common(expr)
    number, rest = primitive(_without(expr, common))
    atoms, sums = list(common), []
    for factor, times in _irreducible(rest):
        content, factor = primitive(factor)
        number *= content**times
        opened = _multiplied_out(factor)
        if opened == factor and len(factor) != 1:
            sums.append((factor, times))
        else:
            inner = factored(opened)
            number *= inner.number**times
            atoms += [(atom, power * times) for atom, power in inner.atoms]
            sums += [(each, power * times) for each, power in inner.sums]
    return Factored(number, tuple(atoms), tuple(sums)) if number else Factored(0, ())


def _common(expr: Expr) -> Monomial:
    """Each atom with its least exponent over the terms."""
    exponents = [dict(monomial) for monomial in expr.terms]
    least = ((atom, min(each.get(atom, 0) for each in exponents)) for atom in expr.atoms)
    return tuple((atom, power) for atom, power in least if power)


def _without(expr: Expr, common: Monomial) -> Expr:
    def divided(monomial: Monomial) -> Monomial:
        exponents = dict(monomial)
        for atom, power in common:
            exponents[atom] = exponents.get(atom, 0) - power
        return tuple(sorted((atom, power) for atom, power in exponents.items() if power))

    return Expr({divided(monomial): c for monomial, c in expr})


def _multiplied_out(expr: Expr) -> Expr:
    return Expr.sum(Expr.product(monomial, c) for monomial, c in expr)


def _irreducible(expr: Expr) -> list[tuple[Expr, int]]:
    """FLINT's factors of a primitive polynomial in roots of its atoms, or it alone if too large."""
    exponents = (dict(monomial) for monomial, _ in expr)
    rows = [[each.get(atom, 0) for atom in expr.atoms] for each in exponents]
    roots = [math.lcm(*(k.denominator for k in column)) for column in zip(*rows, strict=True)]
    degrees = [tuple(int(k * root) for k, root in zip(row, roots, strict=True)) for row in rows]
    if not 1 < max(map(sum, degrees)) <= _LARGEST_POWER or len(expr) > _MOST_TERMS_FACTORED:
        return [(expr, 1)]
    ring = fmpz_mpoly_ctx.get(("x", len(roots)))
    terms = {degree: int(c) for degree, (_, c) in zip(degrees, expr, strict=True)}
    expr.atoms[0].effort.spend(20 + len(expr) * len(roots))
    try:
        sign, factors = ring.from_dict(terms).factor()
    except OverflowError:  # python-flint 0.9 cannot sort factors that have long coefficients.
        return [(expr, 1)]

    def monomial(degree: Iterable[int]) -> Monomial:
        powers = zip(expr.atoms, map(int, degree), roots, strict=True)
        return tuple((a, Fraction(k, n) if k % n else k // n) for a, k, n in powers if k)

    found = [(Expr({monomial(k): int(c) for k, c in f.terms()}), int(n)) for f, n in factors]
    return [(Expr.of(int(sign)), 1), *found]
