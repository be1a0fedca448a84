"""The formulas of the example dissimilarities, and the grounds on which each has an axiom."""

from collections.abc import Callable
from functools import cache

from headproof.theory import coq
from headproof.theory.certificates.axioms import EXAMPLES
from headproof.theory.dissimilarities.catalogue import tv
from headproof.theory.inputs import TOKENS
from headproof.theory.proofs.axioms import prove_axioms
from headproof.theory.proofs.prover import prove
from headproof.theory.terms import Quantity, variable
from headproof.theory.theorems.impossibility import SINK_PLUS_CONTENT_IDENTITY, sink_plus_content
from headproof.theory.verdicts import Status, Verdict

FORMULAS: dict[str, Callable[[Quantity, Quantity], Quantity]] = {
    "tv": tv,
    "sink-plus-content": sink_plus_content,
    "zero": lambda p, q: 0 * p[0],
}


@cache
def proofs(name: str) -> dict[str, Verdict]:
    """What the provers show of this example, from its traced formula."""
    found = prove_axioms(FORMULAS[name](variable("p", TOKENS), variable("q", TOKENS)))
    if FORMULAS[name] is sink_plus_content:
        zero, apart = SINK_PLUS_CONTENT_IDENTITY
        if (by_rules := prove(zero)) and (by_coq := coq.prove(apart)):
            method = f"{by_rules.method}; coq: {by_coq.reason}"
            return {**found, "identity": Verdict(Status.PROVED, method, by_coq.scope)}
    return found


def grounds(name: str, axioms: tuple[str, ...]) -> list[str]:
    lines = [f"D(p, q) = {EXAMPLES[name].formula} has them all. {EXAMPLES[name].grounds}"]
    for id in axioms:
        proof = proofs(name)[id]
        lines.append(f"  {id}: proved for {proof.scope} ({proof.method})")
    return lines
