"""Claims about a checkpoint: reading them from a file, and judging them on evidence."""

from headproof.empirical.claims.judging import Check, judge_papers
from headproof.empirical.claims.reading import ClaimsFile, read_claims

__all__ = ["Check", "ClaimsFile", "judge_papers", "read_claims"]
