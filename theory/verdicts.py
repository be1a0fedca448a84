"""What headproof can say about a mathematical statement."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from headproof.support.documents import Document, plain

# An obstacle to a proof.
FAILS_ON_SAMPLES = "it either fails on some small inputs or needs a fact that the prover lacks"


class Status(StrEnum):
    """Listed from weakest to strongest."""

    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    NOT_REFUTED = "not_refuted"
    PROVED = "proved"
    NOT_APPLICABLE = "not_applicable"


def weakest(statuses: Iterable[Status]) -> Status:
    """The status of a conjunction."""
    return min(statuses, key=list(Status).index)


@dataclass(frozen=True)
class Unproved:
    """What a prover returns in place of a proof. It is false, as None would be."""

    obstacle: str

    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class Verdict:
    """A status with its grounds. `proved` needs a method and a scope, and `refuted` a witness.

    `lemmas` are the named results that a proof used. `obstacle` says what stood in the way of a
    proof, and `warning` that a proof was found for a claim that a witness refutes.
    """

    status: Status
    method: str | None = None
    scope: str | None = None
    instances: int = 0
    witness: Any = None
    reason: str | None = None
    lemmas: tuple[str, ...] = ()
    obstacle: str | None = None
    warning: str | None = None
    evaluations: int = 0
    evidence: Document | None = None  # Numbers that point one way and settle nothing.

    def __post_init__(self) -> None:
        if self.status is Status.PROVED and not (self.method and self.scope):
            raise ValueError("a proof names its method and its scope")
        if self.status is Status.REFUTED and self.witness is None:
            raise ValueError("a refutation carries its witness")
        if self.status is Status.NOT_REFUTED and self.instances < 1:
            raise ValueError("a statement that met no instance is inconclusive")

    def to_dict(self) -> Document:
        witness = self.witness.to_dict() if hasattr(self.witness, "to_dict") else self.witness
        return dict(plain({**vars(self), "witness": witness}))
