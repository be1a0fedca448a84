"""What issues `proved`: it states a claim to the kernel, and checks the facts that come back."""

from collections.abc import Callable, Collection, Iterable, Mapping

from headproof.theory.inputs import Kind
from headproof.theory.proofs.forms.lowering import Lowering, whole_axes
from headproof.theory.proofs.forms.polynomials import (
    OUT_OF_WORK,
    Expr,
    OutOfReachError,
    Signs,
    is_zero,
)
from headproof.theory.proofs.forms.signs import NONZERO
from headproof.theory.proofs.kernel import Z3, Kernel
from headproof.theory.proofs.search.best_first import Search
from headproof.theory.properties import SIGNS, Property, Relation
from headproof.theory.terms import Axis, Op, Term, as_term, ordered
from headproof.theory.terms.constants import Enclosure
from headproof.theory.verdicts import FAILS_ON_SAMPLES, Status, Unproved, Verdict

ALL_SIZES = "all n"
WHERE_DEFINED = f"{ALL_SIZES}, wherever it is defined"
ALGEBRA = "algebra"
# A function has many axioms, and each may be tried in several ways.
_SHARE_FOR_AN_AXIOM = 3


class Context:
    """A kernel, its search, and the lowering of terms into it.

    With `where_defined`, a domain that cannot be shown becomes a premise, and narrows the scope.
    """

    def __init__(
        self, rows: Collection[str], axes: Mapping[Axis, Axis], where_defined: bool = False
    ) -> None:
        self.kernel, self.scope = Kernel(), ALL_SIZES
        self.algebra, self.search = self.kernel.algebra, Search(self.kernel, not where_defined)
        self.lowering = Lowering(self.algebra, rows, axes)
        effort = self.algebra.atoms.effort
        effort.most //= _SHARE_FOR_AN_AXIOM if where_defined else 1
        self.lowering.concede = self._concede if where_defined else None
        self.search.written = self.lowering.totals

    def shows(self, expr: Expr, signs: Signs) -> bool:
        """Whether the kernel has made the facts that give `expr` only these signs."""
        if is_zero(expr):
            return 0 in signs
        if signs == NONZERO:
            ways = [expr, -expr, expr**2]
            # Where no sample meets the premises, a wrong side would use all the work up.
            is_blind = all(self.search.is_plausible(each, True) for each in ways[:2])
            return any(self._shows(each, True) for each in (ways[::-1] if is_blind else ways))
        return all(
            self._shows(expr * side, 0 not in signs) for side in (1, -1) if -side not in signs
        )

    def require(self, relation: Relation) -> None:
        """Raise `OutOfReachError` unless the relation is shown."""
        for premise in relation.premises:
            for left, right in self.lowering.entries(premise.left, premise.right):
                if left != right or 0 not in SIGNS[premise.comparison]:
                    self.kernel.assume(left - right, SIGNS[premise.comparison])
                if premise.comparison == "==":
                    self.lowering.take_as_zero(left - right)
        for claim in relation.conclusions:
            for left, right in self.lowering.entries(claim.left, claim.right):
                if not self.shows(left - right, SIGNS[claim.comparison]):
                    raise OutOfReachError(self._obstacle(left - right, SIGNS[claim.comparison]))

    def verdict(self, method: str | None = None) -> Verdict:
        grounds = self.kernel.grounds
        method = method or (Z3 if Z3 in grounds else ALGEBRA)
        return Verdict(Status.PROVED, method, self.scope, lemmas=tuple(sorted(grounds - {Z3})))

    def _shows(self, expr: Expr, strict: bool) -> bool:
        return self.kernel.accepts(self.search.find(expr, strict), expr, strict)

    def _concede(self, expr: Expr, signs: Signs) -> None:
        self.kernel.assume(expr, signs)
        self.scope = WHERE_DEFINED

    def _obstacle(self, gap: Expr, signs: Signs) -> str:
        if rounded := [x.label.value for x in gap.everywhere if isinstance(x.label, Enclosure)]:
            return (
                "no proof holds for every value that a rounded constant may stand for, "
                f"such as {min(rounded):g}: "
                "write it as a Fraction of whole numbers, or as a formula inside the function"
            )
        sides = [side for side in (1, -1) if -side not in signs]
        if not all(self.search.is_plausible(gap * side, 0 not in signs) for side in sides):
            return FAILS_ON_SAMPLES
        return OUT_OF_WORK


def prove(clause: Property) -> Verdict | Unproved:
    """A proof for all sizes that the clause is defined and holds. Failure refutes nothing."""
    if clause.relation is None:
        return Unproved("it is stated in words alone")
    if any(each.exists for each in clause.inputs):
        return Unproved("only a Coq proof can show that a value exists")
    return derive(clause.trace(), rows_of(clause))


def rows_of(clause: Property) -> set[str]:
    return {each.name for each in clause.inputs if each.kind is Kind.ROW}


def derive(
    relation: Relation, rows: Collection[str], where_defined: bool = False
) -> Verdict | Unproved:
    """`rows` names the variables of a traced relation that are rows."""
    relation = relation.with_sides(as_term)

    def attempt(axes: Mapping[Axis, Axis]) -> Verdict:
        context = Context(rows, axes, where_defined)
        context.require(relation)
        return context.verdict()

    return first_proof(lambda axes=axes: attempt(axes) for axes in layouts(relation.sides))


def layouts(terms: list[Term]) -> list[dict[Axis, Axis]]:
    """Rows whole and then, where the sink is singled out, as a sink and its content."""
    whole = whole_axes(terms)
    cut = {node.args[0].axes[node.detail] for node in ordered(terms) if node.op is Op.FIRST}
    split = {axis: run for axis, run in whole.items() if axis not in cut}
    return [whole] if split == whole else [whole, split]


def first_proof(attempts: Iterable[Callable[[], Verdict]]) -> Verdict | Unproved:
    """The first verdict, or else what stood in the way of the first attempt."""
    obstacles = []
    for attempt in attempts:
        try:
            return attempt()
        except OutOfReachError as error:
            obstacles.append(str(error))
        except RecursionError:
            obstacles.append("the formula is nested too deeply")
    return Unproved(obstacles[0])
