"""The kernel that issues `proved` for a property, from the relation that the numeric code runs."""

from collections.abc import Collection

from headproof.theory.inputs import Kind
from headproof.theory.proofs.lowering import Lowering, OutOfReachError
from headproof.theory.properties import SIGNS, Property, Relation
from headproof.theory.verdicts import Status, Verdict

ALL_SIZES = "all n"


def prove(clause: Property) -> Verdict | None:
    """A proof for all sizes, or None. Failing to find one refutes nothing."""
    if clause.relation is None or any(each.exists for each in clause.inputs):
        return None
    rows = {each.name for each in clause.inputs if each.kind is Kind.ROW}
    method = derive(clause.trace(), rows)
    return Verdict(Status.PROVED, method, ALL_SIZES) if method else None


def derive(relation: Relation, rows: Collection[str]) -> str | None:
    """The tool that proved a traced relation, in which the variables `rows` are rows, or None."""
    lowering = Lowering(rows)
    algebra = lowering.algebra
    method = "sympy"
    try:
        for premise in relation.premises:
            for gap in lowering.entries(premise.left - premise.right):
                algebra.facts.assume(algebra.normal(gap), premise.comparison)
        for claim in relation.conclusions:
            for gap in map(algebra.normal, lowering.entries(claim.left - claim.right)):
                if gap == 0 and 0 in SIGNS[claim.comparison]:
                    continue
                if not any(
                    algebra.facts.entail(gap, claim.comparison, using_all=using_all)
                    for using_all in (False, True)
                ):
                    return None
                method = "z3"
    except OutOfReachError:
        return None
    return method
