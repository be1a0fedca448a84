"""A statement, made once, for the provers, for random heads and for real ones."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from headproof.support.errors import InputError, unknown_name
from headproof.theory.inputs import Input, Kind, is_input, resolve
from headproof.theory.terms import Op, Quantity, as_term, variable
from headproof.theory.terms.term import elementwise

Comparison: TypeAlias = Literal["==", "!=", "<=", "<", ">=", ">"]

# The signs of left − right that each comparison allows.
SIGNS: dict[Comparison, frozenset[int]] = {
    "==": frozenset({0}),
    "!=": frozenset({-1, 1}),
    "<=": frozenset({-1, 0}),
    "<": frozenset({-1}),
    ">=": frozenset({0, 1}),
    ">": frozenset({1}),
}


class _NotABoolError(InputError, TypeError):
    """Python's own error for a value that has no truth is a TypeError."""


@dataclass(frozen=True, eq=False)
class Relation:
    """If all `premises` hold, so do `left comparison right` and everything in `also`.

    Sides that are arrays are compared entry by entry. Join relations with `&`, then add
    premises with `given`.
    """

    left: Quantity
    comparison: Comparison
    right: Quantity
    premises: tuple[Relation, ...] = ()
    also: tuple[Relation, ...] = ()

    def __post_init__(self) -> None:
        if self.comparison not in SIGNS:
            raise unknown_name("comparison", str(self.comparison), SIGNS)
        if any(part.premises or part.also for part in (*self.premises, *self.also)):
            raise InputError("relations cannot be nested: join them with & and given")

    @property
    def conclusions(self) -> tuple[Relation, ...]:
        """Each comparison that is claimed, bare."""
        return (Relation(self.left, self.comparison, self.right), *self.also)

    @property
    def sides(self) -> list[Quantity]:
        """Both sides of every comparison, in the order in which `with_sides` meets them."""
        parts = (self, *self.premises, *self.also)
        return [side for part in parts for side in (part.left, part.right)]

    def with_sides(self, convert: Callable[[Quantity], Quantity]) -> Relation:
        return Relation(
            convert(self.left),
            self.comparison,
            convert(self.right),
            tuple(part.with_sides(convert) for part in self.premises),
            tuple(part.with_sides(convert) for part in self.also),
        )

    def given(self, *premises: Relation) -> Relation:
        if not all(isinstance(premise, Relation) for premise in premises):
            raise InputError('a premise is a Relation too, as in given(Relation(x, "<", y))')
        if any(premise.premises for premise in premises):
            raise InputError("a premise cannot have premises: state a separate property")
        flat = (part for premise in premises for part in premise.conclusions)
        return replace(self, premises=(*self.premises, *flat))

    def __and__(self, other: Relation) -> Relation:
        if self.premises or other.premises:
            raise InputError("join relations with & first, then call given on the result")
        return replace(self, also=(*self.also, *other.conclusions))

    def __bool__(self) -> bool:
        raise _NotABoolError("a Relation is not a bool: join relations with &, not with `and`")


@dataclass(frozen=True, eq=False)
class Property:
    """A claim about every input in a domain, or several such claims as `clauses`.

    The parameters of `relation` name its inputs: standard ones, such as the rows `p`, `q` and
    `r`, or those in `domain`. A claim about all functions has no relation, only a Coq proof.
    """

    id: str
    statement: str
    relation: Callable[..., Relation] | None = None
    domain: tuple[Input, ...] = ()
    clauses: tuple[Property, ...] = ()
    coq: str | None = None

    def __post_init__(self) -> None:
        has_words = isinstance(self.id, str) and isinstance(self.statement, str)
        if not has_words or not (self.relation is None or callable(self.relation)):
            raise InputError(
                "a Property takes two strings and a function, as in "
                'Property("id", "statement", lambda p, q: Relation(…))'
            )
        for name, kind in (("domain", Input), ("clauses", Property)):
            held = getattr(self, name)
            if not isinstance(held, Sequence) or not all(isinstance(x, kind) for x in held):
                raise InputError(f"the {name} of {self.id} must be a tuple of {kind.__name__}")
        if self.relation and self.clauses:
            raise InputError(f"{self.id} has a relation and clauses: make the relation a clause")

    @property
    def parts(self) -> tuple[Property, ...]:
        return tuple(part for each in self.clauses for part in each.parts) or (self,)

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """A parameter that names no input keeps its default, if it has one."""
        parameters = inspect.signature(self.relation).parameters.values() if self.relation else ()
        return tuple(
            resolve(each.name, self.domain)
            for each in parameters
            if each.default is each.empty or is_input(each.name, self.domain)
        )

    def trace(self, **functions: Callable[[Quantity], Quantity]) -> Relation:
        """The relation on terms. A function input is unknown, unless it is given here.

        It is for formulas that are known not to tell a term from an array, as the bundled ones
        are. Any other is traced by `checks.functions.reading.Reading`.
        """
        key = tuple(functions.items())
        if key not in self._traces:
            if self.relation is None:
                raise ValueError(f"{self.id} has no relation to trace")
            symbols = {each.name: _symbol(each) for each in self.inputs} | functions
            stated = self.relation(**symbols)
            if not isinstance(stated, Relation):
                raise InputError(f'{self.id} must return a Relation, such as Relation(x, "<=", y)')
            self._traces[key] = stated.with_sides(as_term)
        return self._traces[key]

    @cached_property
    def _traces(self) -> dict[Any, Relation]:
        return {}


def _symbol(input: Input) -> Any:
    if input.kind is Kind.CONVEX:
        return lambda argument: elementwise(Op.APPLY, as_term(argument), detail=input.name)
    return variable(input.name, *input.axes)
