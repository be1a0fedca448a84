"""The checker that issues `proved` for an axiom. Failing to find a proof refutes nothing."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from headproof.theory.axioms import AXIOMS, axiom
from headproof.theory.proofs.axioms.contraction import at_least_zero, trend
from headproof.theory.proofs.axioms.formula import (
    Expr,
    OutOfReachError,
    P,
    Q,
    formula_of,
    is_zero,
    with_rows,
)
from headproof.theory.proofs.axioms.limits import has_limit_at_the_sink
from headproof.theory.proofs.axioms.norms import is_subadditive, separates
from headproof.theory.proofs.prover import ALL_SIZES, prove
from headproof.theory.terms import Op, Term, ordered
from headproof.theory.verdicts import Status, Verdict

WHERE_DEFINED = f"{ALL_SIZES}, wherever it is defined"
_BY_JENSEN = "sympy: Jensen's inequality"


def prove_axioms(term: Term, ids: Iterable[str] = AXIOMS) -> dict[str, Verdict]:
    """Those of `ids` that can be proved of `term`, a formula traced on the variables p and q."""
    try:
        formula = formula_of(term)
    except OutOfReachError:
        return {}
    is_defined = all(at_least_zero(x, strictly=True) for x in formula.positive) and all(
        map(at_least_zero, formula.nonnegative)
    )
    scope = ALL_SIZES if is_defined else WHERE_DEFINED
    methods = {
        id: _separable(term) if id == "separable" else _RULES[id](formula.value) for id in ids
    }
    return {id: Verdict(Status.PROVED, method, scope) for id, method in methods.items() if method}


def _nonnegative(d: Expr) -> str | None:
    if d.is_nonnegative:
        return "sympy: signs of the terms"
    return _BY_JENSEN if at_least_zero(d) else None


def _identity(d: Expr) -> str | None:
    if separates(d) and is_zero(with_rows(d, P, P)):
        return "sympy: each term vanishes only at a tie"
    found = trend(d)
    return _BY_JENSEN if found and found.is_strict and is_zero(found.base) else None


def _symmetric(d: Expr) -> str | None:
    return "sympy: equal normal forms" if is_zero(d - with_rows(d, Q, P)) else None


def _triangle(d: Expr) -> str | None:
    return "sympy: a norm of a difference" if is_subadditive(d) else None


def _permutation(d: Expr) -> str | None:
    return None if d.has(*P[1:], *Q[1:]) else "sympy: no token is singled out"


def _monotone(d: Expr) -> str | None:
    found = trend(d)
    return _BY_JENSEN if found and found.direction >= 0 else None


def _boundary_continuous(d: Expr) -> str | None:
    return "sympy: symbolic limit" if has_limit_at_the_sink(d) else None


def _separable(term: Term) -> str | None:
    verdict = prove(axiom("separable", lambda p, q: _substituted(term, {"p": p, "q": q})))
    return f"{verdict.method}: the mixed difference vanishes" if verdict else None


def _substituted(term: Term, variables: dict[str, Term]) -> Term:
    copies: dict[int, Term] = {}
    for node in ordered([term]):
        args = tuple(copies[id(arg)] for arg in node.args)
        copies[id(node)] = (
            variables[node.detail] if node.op is Op.VARIABLE else replace(node, args=args)
        )
    return copies[id(term)]


_RULES: dict[str, Callable[[Expr], str | None]] = {
    "nonnegative": _nonnegative,
    "identity": _identity,
    "symmetric": _symmetric,
    "triangle": _triangle,
    "permutation": _permutation,
    "monotone": _monotone,
    "boundary-continuous": _boundary_continuous,
}
