"""Real numbers that remember how they were made, so that exact ties can be recognised.

A ball cannot show that log 4 − 2·log 2 is zero. Its normal form can: a sum of rational multiples
of products of atoms. Equal forms are equal numbers. The converse fails, and is never relied on.
"""

from collections.abc import Hashable, Iterable

from flint import arb, fmpq, fmpz

_ZERO, _ONE = fmpq(0), fmpq(1)
_MOST_TERMS_EXPANDED = 256
_MOST_BITS_FACTORED = 64
_LARGEST_EXPONENT = 64

# An atom is an integer above 1, whose exponent lies strictly between 0 and 1, or a tuple that
# names an operation and its arguments, whose exponent is an integer.
Monomial = frozenset[tuple[Hashable, fmpq]]
Form = dict[Monomial, fmpq]
_UNIT: Monomial = frozenset()


class Ball:
    """A real number inside `enclosure`, which is the result of `operation` on `arguments`."""

    __slots__ = ("arguments", "enclosure", "form", "operation")

    def __init__(
        self, enclosure: arb, operation: Hashable, arguments: "tuple[fmpq | Ball, ...]" = ()
    ) -> None:
        self.enclosure = enclosure
        self.operation = operation
        self.arguments = arguments
        self.form: Form | None = None


def rational_value(number: Ball) -> fmpq | None:
    """The number's value, if its normal form shows it to be rational."""
    pending = [number]  # A stack, since a Python loop over tokens nests sums deeply.
    while pending:
        last = pending[-1]
        if unknown := [x for x in last.arguments if isinstance(x, Ball) and x.form is None]:
            pending += unknown
        elif pending.pop().form is None:
            last.form = _normalise(last.operation, [_form(x) for x in last.arguments])
    return _as_rational(_form(number))


def _form(number: fmpq | Ball) -> Form:
    if isinstance(number, Ball):
        assert number.form is not None
        return number.form
    return _collect([(_UNIT, number)])


def _as_rational(form: Form) -> fmpq | None:
    return form.get(_UNIT, _ZERO) if form.keys() <= {_UNIT} else None


def _normalise(operation: Hashable, forms: list[Form]) -> Form:
    match operation, forms:
        case "add", _:
            return _collect(term for form in forms for term in form.items())
        case "multiply", [left, right]:
            return _product(left, right)
        case "divide", [left, right]:
            return _quotient(left, right)
        case "log", [form] if (exponents := _radical_exponents(form)) is not None:
            return _collect((_atom(("log of", base)), power) for base, power in exponents)
        case "sqrt", [form] if (exponents := _radical_exponents(form)) is not None:
            return _term(_ONE, ((base, power / 2) for base, power in exponents))
        case "exp", [form] if (exponents := _logarithm_exponents(form)) is not None:
            return _term(_ONE, exponents)
    return _opaque(operation, *forms)


def _collect(terms: Iterable[tuple[Monomial, fmpq]]) -> Form:
    total: Form = {}
    for monomial, coefficient in terms:
        total[monomial] = total.get(monomial, _ZERO) + coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _atom(name: Hashable) -> Monomial:
    return frozenset([(name, _ONE)])


def _opaque(operation: Hashable, *forms: Form) -> Form:
    return {_atom((operation, *(frozenset(form.items()) for form in forms))): _ONE}


def _term(coefficient: fmpq, factors: Iterable[tuple[Hashable, fmpq]]) -> Form:
    """One product, with the whole powers of integers moved into the coefficient."""
    powers: dict[Hashable, fmpq] = {}
    for atom, power in factors:
        powers[atom] = powers.get(atom, _ZERO) + power
    for atom, power in powers.items():
        if isinstance(atom, int):
            coefficient *= fmpq(atom) ** int(power.floor())
            powers[atom] = power - power.floor()
    return {frozenset((atom, power) for atom, power in powers.items() if power): coefficient}


def _product(left: Form, right: Form) -> Form:
    if min(len(left), len(right)) > 1 and len(left) * len(right) > _MOST_TERMS_EXPANDED:
        return _opaque("multiply", left, right)
    return _collect(
        term
        for first, a in left.items()
        for second, b in right.items()
        for term in _term(a * b, [*first, *second]).items()
    )


def _quotient(left: Form, right: Form) -> Form:
    """The divisor is never zero: its enclosure was checked when the quotient was made."""
    monomial, coefficient = next(iter(right.items()))
    if len(right) == 1:
        return _product(left, _term(1 / coefficient, ((atom, -power) for atom, power in monomial)))
    ratio = _collect([(_UNIT, left.get(monomial, _ZERO) / coefficient)])
    if _product(ratio, right) == left:
        return ratio
    return _quotient(left, _opaque("sum", right))


def _radical_exponents(form: Form) -> list[tuple[Hashable, fmpq]] | None:
    """Integers and their powers, if `form` is a positive product of such."""
    if len(form) != 1:
        return None
    [(monomial, coefficient)] = form.items()
    if coefficient < 0 or not all(isinstance(atom, int) for atom, _ in monomial):
        return None
    above, below = _factors(coefficient.p), _factors(coefficient.q)
    return [*monomial, *above, *((base, -power) for base, power in below)]


def _logarithm_exponents(form: Form) -> list[tuple[Hashable, fmpq]] | None:
    """Integers and their powers, if `form` is the logarithm of their product."""
    exponents: list[tuple[Hashable, fmpq]] = []
    for monomial, coefficient in form.items():
        match list(monomial):
            case [(("log of", base), power)] if (
                power == 1 and abs(coefficient) <= _LARGEST_EXPONENT
            ):
                exponents.append((base, coefficient))
            case _:
                return None
    return exponents


def _factors(number: fmpz) -> list[tuple[int, fmpq]]:
    """Any factorisation is sound; a finer one recognises more ties."""
    if number.bit_length() > _MOST_BITS_FACTORED:
        return [(int(number), _ONE)]
    return [(int(prime), fmpq(power)) for prime, power in number.factor()]
