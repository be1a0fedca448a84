"""What z3 can derive over the real numbers from facts about atoms and from their definitions."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from headproof.theory.proofs import z3_program
from headproof.theory.proofs.forms.enclosures import constant_bounds
from headproof.theory.proofs.forms.polynomials import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Effort,
    Expr,
    Kind,
    Number,
    OutOfReachError,
    Signs,
    single,
    size_of,
)
from headproof.theory.proofs.forms.signs import NONPOSITIVE, ZERO
from headproof.theory.properties import SIGNS

_SYMBOLS = {signs: {"==": "=", "!=": "distinct"}.get(name, name) for name, signs in SIGNS.items()}
_DEFINED = (Kind.MAGNITUDE, Kind.GREATER, Kind.STEP)
_HIGHEST_ROOT = 6
_HIGHEST_POWER = 48
_MOST_BITS = 2000
_WORK_OF_A_CALL, _STEPS_FOR_A_PRODUCT = 800, 10


def follows(
    goal: Expr, signs: Signs, facts: Sequence[tuple[Expr, Signs]], steps: int, effort: Effort
) -> bool:
    """Whether `goal` has only these signs. False means only that z3 did not show it."""
    exprs = [goal, *(expr for expr, _ in facts)]
    atoms = _with_arguments(exprs)
    exprs += [arg for atom in atoms if atom.kind in _DEFINED for arg in atom.args]
    powers = [each for expr in exprs for monomial, _ in expr for each in monomial]
    if any(size_of(power) > _HIGHEST_POWER for _, power in powers):
        return False
    script = _Script(powers)
    known = [*facts, *((single(atom), atom.signs) for atom in atoms)]
    known += [bound for atom in atoms for bound in _bounds(atom)]
    claims = [script.compared(*each) for each in known if each[1] != ANY]
    claims += [claim for atom in atoms for claim in script.defined(atom)]
    claims.append(f"(not {script.compared(goal, signs)})")
    answer = z3_program.ask(script.text(claims), steps)
    effort.spend(_WORK_OF_A_CALL + answer.steps // _STEPS_FOR_A_PRODUCT)
    return answer.is_unsatisfiable


def least_length(run: str) -> int:
    """A run named "1+m" is a sink and its content together."""
    return 1 + run.startswith("1+")


def _with_arguments(exprs: Iterable[Expr]) -> list[Atom]:
    atoms = {atom for expr in exprs for atom in expr.atoms}
    inner = [arg for atom in atoms if atom.kind in _DEFINED for arg in atom.args]
    return sorted(atoms.union(_with_arguments(inner))) if inner else sorted(atoms)


def _bounds(atom: Atom) -> Iterator[tuple[Expr, Signs]]:
    if atom.kind is Kind.LENGTH:
        yield single(atom) - least_length(str(atom.label)), NONNEGATIVE
    elif atom.kind is Kind.MAGNITUDE:
        yield atom.body, atom.body_signs
    elif not atom.names and (ends := constant_bounds(single(atom))):
        yield single(atom) - ends[0], NONNEGATIVE
        yield single(atom) - ends[1], NONPOSITIVE


class _Script:
    """SMT-LIB text, in which each atom is a power of a variable, so that exponents are whole."""

    def __init__(self, powers: Iterable[tuple[Atom, Number]]) -> None:
        self._roots: dict[Atom, int] = {}
        self._variables: dict[str, str] = {}
        for atom, power in powers:
            root = math.lcm(self._roots.get(atom, 1), power.denominator)
            if root <= _HIGHEST_ROOT:
                self._roots[atom] = root

    def text(self, claims: Sequence[str]) -> str:
        declared = (f"(declare-const {name} Real)" for name in self._variables)
        asserted = (f"(assert {claim})" for claim in (*self._variables.values(), *claims))
        return "\n".join([*declared, *asserted])

    def compared(self, expr: Expr, signs: Signs) -> str:
        """z3 makes division by 0 total, so denominators are cleared, by a positive factor."""
        if signs not in _SYMBOLS:
            return "true" if signs else "false"
        terms = [(self._whole(monomial), c) for monomial, c in expr]
        shift: dict[str, int] = {}
        for atom in expr.atoms:
            least = min(powers.get(f"a{atom:d}", 0) for powers, _ in terms)
            shift[f"a{atom:d}"] = max(0, -least + (least % 2 if -1 in atom.signs else 0))
        products = []
        for powers, c in terms:
            names = {**shift, **{name: k + shift.get(name, 0) for name, k in powers.items()}}
            factors = (name for name, times in names.items() for _ in range(times))
            products.append(f"(* 1.0 {_number(c)} {' '.join(factors)})")
        return f"({_SYMBOLS[signs]} (+ 0.0 {' '.join(products)}) 0.0)"

    def defined(self, atom: Atom) -> Iterator[str]:
        value = single(atom)
        if atom.kind is Kind.STEP:
            ones, zeros = self.compared(value - 1, ZERO), self.compared(value, ZERO)
            yield f"(ite {self.compared(atom.body, POSITIVE)} {ones} {zeros})"
        elif atom.kind in _DEFINED:
            sides = [atom.orientation] if atom.orientation else [1, -1]
            options = atom.args if atom.kind is Kind.GREATER else [atom.body * k for k in sides]
            yield f"(or {' '.join(self.compared(value - each, ZERO) for each in options)})"
            yield from (self.compared(value - each, NONNEGATIVE) for each in options)

    def _whole(self, monomial: Iterable[tuple[Atom, Number]]) -> dict[str, int]:
        powers = {}
        for atom, power in monomial:
            name, root = f"a{atom:d}", self._roots.get(atom, 1)
            self._variables[name] = f"(>= {name} 0.0)" if root > 1 else "true"
            powers[name], left = divmod(power * root, 1)
            if left:  # Of a higher root, only the sign is kept.
                other = f"{name}_{left.numerator}_{left.denominator}"
                self._variables[other] = f"({'>=' if 0 in atom.signs else '>'} {other} 0.0)"
                powers[other] = 1
        return {name: int(power) for name, power in powers.items()}


def _number(value: Number) -> str:
    size = Fraction(size_of(value))
    if max(size.numerator, size.denominator).bit_length() > _MOST_BITS:
        raise OutOfReachError("a number is too long for z3")
    text = f"(/ {size.numerator}.0 {size.denominator}.0)"
    return text if value >= 0 else f"(- {text})"
