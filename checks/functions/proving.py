"""Proofs about a user's code: of its formula, if tracing gave one that agrees with the code.

The prover is imported only when there is a formula, since most commands never need it.
"""

from collections.abc import Callable

from headproof.checks.functions.reading import Reading
from headproof.checks.functions.user_function import UserFunction
from headproof.theory.proofs.z3_program import Z3StoppedError
from headproof.theory.statements import Shape
from headproof.theory.verdicts import Unproved, Verdict


def prove_clause(reading: Reading) -> Verdict | Unproved:
    """That the clause is defined, and holds, for all sizes."""
    formula, reason = reading.trace
    if formula is None:
        return Unproved(str(reason))
    from headproof.theory.proofs.axioms import prove_as_a_triangle
    from headproof.theory.proofs.prover import prove

    return _guarded(lambda: prove_as_a_triangle(formula) or prove(formula))


class Prover:
    """An axiom is proved wherever the function is defined, and its scope says if that matters."""

    def __init__(self, function: UserFunction) -> None:
        self._function, self._shape = function, _shape_of(function)
        self._proofs: dict[str, Verdict | Unproved] = {}

    def proof(self, axiom: str) -> Verdict | Unproved:
        formula, reason = self._function.trace
        if formula is None:
            return Unproved(str(reason))
        from headproof.theory.proofs.axioms import prove_axiom

        if axiom not in self._proofs:
            self._proofs[axiom] = _guarded(lambda: prove_axiom(formula, axiom, self._shape))
        return self._proofs[axiom]

    def equals(self, other: UserFunction) -> Verdict | Unproved:
        (first, reason), (second, other_reason) = self._function.trace, other.trace
        if first is None:
            return Unproved(str(reason))
        if second is None:
            return Unproved(f"{other.name} has no formula, as {other_reason}")
        from headproof.theory.proofs.axioms import prove_equal

        return _guarded(lambda: prove_equal(first, second, self._shape, _shape_of(other)))


def _guarded(attempt: Callable[[], Verdict | Unproved]) -> Verdict | Unproved:
    """A fault in the search for a proof must not cost the user the search for a counterexample."""
    try:
        return attempt()
    except Z3StoppedError as error:
        return Unproved(str(error))
    except Exception as error:
        return Unproved(f"a fault in the prover ended the attempt ({error!r})")


def _shape_of(function: UserFunction) -> Shape:
    return Shape(function.on_maps, function.values)
