"""The formulas of the example dissimilarities, and the grounds on which each has an axiom."""

from collections.abc import Callable
from functools import cache

import numpy as np

from headproof.theory.certificates.axioms import EXAMPLES
from headproof.theory.dissimilarities.catalogue import tv
from headproof.theory.dissimilarities.dissimilarity import content_row
from headproof.theory.inputs import TOKENS
from headproof.theory.proofs.axioms import prove_axioms
from headproof.theory.terms import Quantity, variable
from headproof.theory.verdicts import Verdict

FORMULAS: dict[str, Callable[[Quantity, Quantity], Quantity]] = {
    "tv": tv,
    "sink-plus-content": lambda p, q: np.abs(p[0] - q[0]) + tv(content_row(p), content_row(q)),
    "zero": lambda p, q: 0 * p[0],
}


@cache
def proofs(name: str) -> dict[str, Verdict]:
    """What the prover shows of this example, from its traced formula."""
    return prove_axioms(FORMULAS[name](variable("p", TOKENS), variable("q", TOKENS)))


def grounds(name: str, axioms: tuple[str, ...]) -> list[str]:
    lines = [f"D(p, q) = {EXAMPLES[name].formula} has them all. {EXAMPLES[name].grounds}"]
    for id in axioms:
        proof = proofs(name).get(id)
        how = f"proved for {proof.scope} ({proof.method})" if proof else "by that argument alone"
        lines.append(f"  {id}: {how}")
    return lines
