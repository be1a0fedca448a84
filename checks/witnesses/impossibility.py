"""The witnesses that the impossibility theorems promise for a separable function."""

from collections.abc import Iterator

import numpy as np
from flint import fmpq

from headproof.checks.witnesses.cases import Case, Fractions
from headproof.checks.witnesses.claims import BOUNDARY, claims_of
from headproof.checks.witnesses.confirm import Outcome, confirm
from headproof.checks.witnesses.subject import Subject
from headproof.checks.witnesses.witness import Witness, witness_of


def leak_witness(subject: Subject, tokens: int) -> Witness | None:
    """Summed over the proof's two leaks, the content parts cancel: so one of the two must fail."""
    return _first_violated("monotone", subject, _leaks(tokens))


def boundary_witness(subject: Subject, tokens: int) -> Witness | None:
    """Equal sink masses and unequal content. It counts only for a function proved separable."""
    case = {"p": _row((2, 1, 1), tokens), "q": _row((3, 2, 1), tokens)}
    return _first_violated(BOUNDARY, subject, iter([case]))


def _first_violated(id: str, subject: Subject, cases: Iterator[Case]) -> Witness | None:
    [claim] = claims_of(id, subject)
    for case in cases:
        if (trial := confirm(claim, case)).outcome is Outcome.VIOLATED:
            return witness_of(claim, case, trial)
    return None


def _leaks(tokens: int) -> Iterator[Case]:
    pairs = ((2, 1, 1), (3, 2, 1)), ((3, 1, 2), (2, 1, 1))
    for (p, q), leaking in zip(pairs, (slice(1, 2), slice(2, None)), strict=True):
        kept = np.full(tokens, fmpq(1))
        kept[leaking] = fmpq(1, 2)
        kernel = np.diag(kept) + fmpq(0)
        kernel[:, 0] += 1 - kept
        yield {"p": _row(p, tokens), "q": _row(q, tokens), "K": kernel}


def _row(weights: tuple[int, int, int], tokens: int) -> Fractions:
    """The last weight is spread evenly over all the tokens that are left."""
    sink, first, rest = (fmpq(weight, sum(weights)) for weight in weights)
    return np.array([sink, first, *[rest / (tokens - 2)] * (tokens - 2)])
