"""Whether the shipped Coq proofs cover a clause as Python states it now. This needs no coqc."""

import re
from dataclasses import dataclass
from functools import cache

from headproof.theory.coq import library
from headproof.theory.coq.compiler import NOT_ASKED, Outcome, Recheck
from headproof.theory.coq.generate import cite_clause, cite_formulas
from headproof.theory.dissimilarities import DISSIMILARITIES
from headproof.theory.properties import Property
from headproof.theory.terms import UntraceableError
from headproof.theory.verdicts import Status, Verdict


@dataclass(frozen=True)
class _Shipped:
    sources: library.Sources
    modules: dict[str, str]
    was_checked: bool


def prove(clause: Property, rechecked: Recheck = NOT_ASKED) -> Verdict | None:
    """Coq's verdict on a clause, or None if no checked theorem states this very clause.

    Pass the result of `recheck()` to rest on this machine's coqc and not on the recorded digest.
    """
    shipped = _shipped()
    try:
        citation = cite_clause(clause, shipped.modules)
    except UntraceableError:
        return None
    if citation is None or not citation.is_in(shipped.sources):
        return None
    if clause.relation is None and not _formulas_are_tied(shipped):
        return None
    if rechecked.outcome is Outcome.FAILED:
        return Verdict(Status.INCONCLUSIVE, "coq", reason=rechecked.message)
    is_rechecked = rechecked.outcome is Outcome.PASSED
    if not (is_rechecked or shipped.was_checked):
        return None
    grounds = "rechecked by coqc" if is_rechecked else "not rechecked here"
    return Verdict(Status.PROVED, "coq", "all n", reason=f"{citation.theorem}, {grounds}")


def _formulas_are_tied(shipped: _Shipped) -> bool:
    """Words such as "JS is monotone" are about the Python formulas only while this holds."""
    cited = shipped.sources[library.CITED]
    tied = re.findall(r"^Check \w+\.(\w+)_formulas\.$", cited, flags=re.MULTILINE)
    citations = (
        cite_formulas(DISSIMILARITIES[id], shipped.modules) for id in tied if id in DISSIMILARITIES
    )
    return all(each and each.is_in(shipped.sources) for each in citations)


@cache
def _shipped() -> _Shipped:
    sources = library.shipped()
    was_checked = library.digest(sources) == library.recorded_digest()
    return _Shipped(sources, library.theorem_modules(sources), was_checked)
