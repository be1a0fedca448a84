"""Proofs in Coq, tied by tracing to the statements and formulas that Python runs."""

from headproof.theory.coq.compiler import NOT_ASKED, Outcome, Recheck, recheck
from headproof.theory.coq.credit import prove

__all__ = ["NOT_ASKED", "Outcome", "Recheck", "prove", "recheck"]
