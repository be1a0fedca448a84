"""A property's relation, read as any user's code is: on floats, exactly, and as a formula."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from headproof.checks.copies.mirror import Mirror
from headproof.checks.exact.arrays import Array, entries_of
from headproof.checks.functions.user_code import SECONDS_PER_CALL, CallFailed, UserCode, as_floats
from headproof.checks.tracing.tracer import Trace, traced
from headproof.support.errors import InputError
from headproof.theory.inputs import resolve
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import Quantity, Term, substituted

# A standard output is no free input: it is this row times these values.
_OUTPUTS = {"z_g": ("p", "V_g"), "z_h": ("q", "V_h")}


class Reading(UserCode):
    """One clause. `clause` is the one to judge: the given one, with its outputs spelt out."""

    def __init__(self, clause: Property, seconds: float = SECONDS_PER_CALL) -> None:
        if clause.relation is None:
            raise InputError(f"{clause.id} has no relation: give it a function that returns one")
        self.clause = _with_outputs_spelt_out(clause)
        assert self.clause.relation
        super().__init__(self.clause.relation, clause.id, seconds)

    def in_floats(self, values: Mapping[str, Any]) -> Relation:
        """With sides that are float64 arrays. Raises CallFailed."""
        stated = self._relation(self.call(values))
        try:
            return stated.with_sides(as_floats)
        except (ArithmeticError, TypeError, ValueError, RuntimeError) as error:
            what, fix = f"compares what is not a number ({error})", "give each side as numbers"
            raise self.failed("returns no number", what, values, fix) from None

    def exactly(self, case: Mapping[str, Any], bits: int) -> Relation:
        """With sides that are object arrays of exact numbers. Raises CannotEvaluate."""
        if not self.has_answered:  # A call on floats finds out whether it takes tensors.
            with suppress(CallFailed):
                self.call(case)
        given = {name: value if callable(value) else Array(value) for name, value in case.items()}
        return self.run_exactly(
            lambda: self._relation(self.call_copy(self.mirror, given)).with_sides(entries_of), bits
        )

    @cached_property
    def trace(self) -> Trace[Property]:
        """The clause as a formula, or the reason that it has none."""
        forms: list[Relation] = []

        def on_symbols(mirror: Mirror, inputs: Mapping[str, Any]) -> list[Quantity]:
            forms.append(self._relation(self.call_copy(mirror, inputs)))
            if _form(forms[-1]) != _form(forms[0]):
                raise mirror.numbers.refusal("the form of its relation depends on a branch")
            return forms[-1].sides

        def on_floats(inputs: Mapping[str, Any]) -> list[Quantity]:
            stated = self.in_floats(inputs)
            return stated.sides if not forms or _form(stated) == _form(forms[-1]) else []

        with self.guarded(), self.silenced():
            found = traced(self.clause.inputs, on_symbols, on_floats, is_theorem=True)
        if (terms := found.formula) is None:
            return Trace(None, found.reason)

        def relation(**inputs: Quantity) -> Relation:
            sides: Iterator[Term] = (substituted(term, inputs) for term in terms)
            stated = forms[-1].with_sides(lambda _side: next(sides))
            # A first premise is shown to be defined with the help of no other.
            defined = (Relation(owed, "==", owed) for owed in sides)
            return replace(stated, premises=(*defined, *stated.premises))

        return Trace(_restated(self.clause, relation, [each.name for each in self.clause.inputs]))

    def _relation(self, stated: Any) -> Relation:
        if not isinstance(stated, Relation):
            raise InputError(
                f"the property {self.name} returns a {type(stated).__name__}: "
                'return a Relation, such as Relation(x, "<=", y)'
            )
        return stated


def _form(relation: Relation) -> list[list[str]]:
    parts = relation.premises, relation.conclusions
    return [[each.comparison for each in part] for part in parts]


def _with_outputs_spelt_out(clause: Property) -> Property:
    state, names = clause.relation, [each.name for each in clause.inputs]
    # Our own Coq proofs are about any vectors, and state their clauses so.
    is_tied = clause.coq and str(getattr(state, "__module__", "")).startswith("headproof.theory.")
    outputs = {
        each.name: _OUTPUTS[each.name]
        for each in clause.inputs
        if each.name in _OUTPUTS and each is resolve(each.name, ()) and not is_tied
    }
    if not outputs or not state:
        return clause

    def relation(**inputs: Quantity) -> Relation:
        inputs |= {name: inputs[row] @ inputs[values] for name, (row, values) in outputs.items()}
        return state(**{name: inputs[name] for name in names})

    return _restated(clause, relation, [x for name in names for x in outputs.get(name, (name,))])


def _restated(clause: Property, relation: Callable[..., Relation], names: list[str]) -> Property:
    kind = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(name, kind) for name in dict.fromkeys(names)]
    vars(relation)["__signature__"] = inspect.Signature(parameters)
    return replace(clause, relation=relation)
