"""The verdict on a theorem: a search, its proofs and any real heads, clause by clause."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from typing import cast

from headproof.checks import documents
from headproof.checks.functions.proving import prove_clause
from headproof.checks.functions.reading import Reading
from headproof.checks.properties import Located, is_bundled, located
from headproof.checks.real_heads import OnHeads, Site, overruled, sites_of, try_on_heads
from headproof.checks.search.judge import Effort, judge
from headproof.checks.search.properties import SHORT_ROWS, space_for, with_long_rows
from headproof.checks.witnesses.claims import PropertyClaim, clause_claims
from headproof.support.documents import Document
from headproof.support.errors import InputError, warn
from headproof.support.progress import track
from headproof.theory import coq
from headproof.theory.inputs import is_input
from headproof.theory.layers import Layer
from headproof.theory.properties import Property
from headproof.theory.verdicts import FAILS_ON_SAMPLES, Status, Unproved, Verdict, weakest

DEFAULT_EXAMPLES = 300
# The cases for a user's clause, as multiples of `examples`.
_IF_PROVED, _OTHERWISE, _ON_REAL_HEADS = 4, 25, 4


@dataclass(frozen=True)
class Verification:
    """A theorem with the verdict on each of its clauses, and what each met on real heads."""

    theorem: Property
    clauses: tuple[Verdict, ...]
    on_model: tuple[OnHeads | None, ...] = ()

    @property
    def verdict(self) -> Verdict:
        """The weakest clause's, with every tool used and the fewest instances that a clause met."""
        status = weakest(clause.status for clause in self.clauses)
        decisive = next(clause for clause in self.clauses if clause.status is status)
        parts = zip(self.theorem.parts, self.clauses, strict=True)
        fewest = min((clause.instances for part, clause in parts if part.relation), default=0)
        if status is not Status.PROVED:
            return replace(decisive, instances=fewest or decisive.instances)
        tools = {tool for clause in self.clauses for tool in str(clause.method).split(", ")}
        lemmas = tuple(dict.fromkeys(x for clause in self.clauses for x in clause.lemmas))
        return Verdict(status, ", ".join(sorted(tools)), decisive.scope, fewest, lemmas=lemmas)

    def to_dict(self) -> Document:
        on_model = self.on_model or (None,) * len(self.clauses)
        parts = zip(self.theorem.parts, self.clauses, on_model, strict=True)
        order = list(Status)
        tried = sorted(filter(None, on_model), key=lambda x: (order.index(x.status), x.instances))
        whole = _entry(self.theorem, self.verdict, tried[0] if tried else None)
        return {**whole, "clauses": [_entry(*part) for part in parts]}


def verify(
    theorem: Property,
    *,
    examples: int = DEFAULT_EXAMPLES,
    seed: int = 0,
    layers: Iterable[Layer] | None = None,
    rechecked: coq.Recheck = coq.NOT_ASKED,
) -> Verification:
    """Try to prove each clause for all sizes, and search for a case that refutes it.

    The search tries a multiple of `examples` cases. `layers` are real heads to try it on too.
    """
    if not isinstance(theorem, Property):
        raise InputError(f"{theorem!r} is not a Property: pass one, such as THEOREMS['split-kl']")
    if examples < 1:
        raise InputError(f"`examples` is {examples}: give 1 or more")
    sites = None if layers is None else sites_of(layers, 2, "layers")
    return _Verifier(located(theorem), examples, seed).verify(rechecked, sites)


def verify_all(
    theorems: Sequence[Located],
    *,
    examples: int,
    seed: int,
    rechecked: coq.Recheck = coq.NOT_ASKED,
    model: tuple[str, Iterable[Site]] | None = None,
) -> documents.TheoremsDocument:
    """`model` is a name and its heads, which are read only once every theorem is seen to run."""
    verifiers = [_Verifier(each, examples, seed) for each in theorems]
    sites = list(model[1]) if model else None
    checked = [each.verify(rechecked, sites) for each in track(verifiers, "theorems")]
    body = {
        "seed": seed,
        "examples": examples,
        "coq": rechecked.to_dict(),
        "tried_on": model[0] if model else None,
        "theorems": [each.to_dict() for each in checked],
    }
    return cast(documents.TheoremsDocument, documents.THEOREMS.stamp(body))


def proof_of(reading: Reading, rechecked: coq.Recheck = coq.NOT_ASKED) -> Verdict | Unproved:
    """Coq's proof of a clause, if it has one, and else whatever the prover finds."""
    clause, credited = reading.clause, None
    if clause.coq and (formula := clause if is_bundled(clause) else reading.trace.formula):
        credited = coq.prove(formula, rechecked)
    if credited and credited.status is Status.PROVED:
        return credited
    proof = prove_clause(reading)
    if isinstance(proof, Verdict) and proof.lemmas and rechecked.outcome is coq.Outcome.FAILED:
        return Verdict(Status.INCONCLUSIVE, proof.method, reason=rechecked.message)
    return proof or credited or _with_ranges(proof, clause)


def _with_ranges(proof: Verdict | Unproved, clause: Property) -> Verdict | Unproved:
    """The search keeps some inputs within a range, of which the prover knows only by a premise."""
    ranges = [(each.name, *each.tried_between) for each in clause.inputs if each.tried_between]
    if isinstance(proof, Verdict) or proof.obstacle != FAILS_ON_SAMPLES or not ranges:
        return proof
    premises = " and ".join(f"{low:g} ≤ {name} ≤ {high:g}" for name, low, high in ranges)
    return Unproved(f"{proof.obstacle}: if you mean that {premises}, state it with .given")


class _Verifier:
    """Making one runs each relation, so that a mistake in any is reported at once."""

    def __init__(self, theorem: Located, examples: int, seed: int) -> None:
        self.theorem, self.examples, self.seed = theorem.stated, examples, seed
        self.claims = [_claims(part, theorem) for part in self.theorem.parts]
        self.spaces = [
            SHORT_ROWS if is_bundled(part) else space_for(claims, SHORT_ROWS)
            for part, claims in zip(self.theorem.parts, self.claims, strict=True)
        ]

    def verify(self, rechecked: coq.Recheck, sites: Sequence[Site] | None) -> Verification:
        verdicts, on_model = [], []
        for place, (part, claims) in enumerate(zip(self.theorem.parts, self.claims, strict=True)):
            verdict = self._judge(place, rechecked) if claims else _in_words(part, rechecked)
            cases = self.examples * (1 if is_bundled(part) else _ON_REAL_HEADS)
            real = try_on_heads(claims, sites, self.seed, cases) if claims and sites else None
            if real and real.reason and verdict.status is Status.NOT_REFUTED:
                verdict = replace(verdict, status=Status.INCONCLUSIVE, reason=real.reason)
            verdicts.append(overruled(verdict, real) if real else verdict)
            on_model.append(real)
            if warning := verdicts[-1].warning:
                warn(f"{self.theorem.id}: {warning}")
        return Verification(self.theorem, tuple(verdicts), tuple(on_model))

    def _judge(self, place: int, rechecked: coq.Recheck) -> Verdict:
        claims, space, examples = self.claims[place], self.spaces[place], self.examples
        if is_bundled(self.theorem.parts[place]):
            effort = Effort(examples // 6, examples, _OTHERWISE * examples, sweeps_if_proved=True)
        else:
            effort = Effort(examples, _IF_PROVED * examples, _OTHERWISE * examples)
            space = with_long_rows(claims[0], space)
        prove = partial(proof_of, claims[0].reading, rechecked)
        verdict = judge(claims, space, self.seed, effort, prove).verdict
        return replace(verdict, reason=verdict.witness.miss) if verdict.witness else verdict


def _claims(clause: Property, theorem: Located) -> list[PropertyClaim]:
    if clause.relation is None:
        return []
    for name, parameter in inspect.signature(clause.relation).parameters.items():
        if isinstance(parameter.default, Number) and is_input(name, clause.domain):
            warn(
                f"{clause.id}: {name} names an input, so the claim is about every value of it, "
                f"not only {parameter.default}: rename the parameter to keep its default"
            )
    try:
        return clause_claims(theorem.stated.id, Reading(clause), theorem.reference)
    except InputError as error:
        raise InputError(f"{clause.id}: {error}") from None


def _in_words(clause: Property, rechecked: coq.Recheck) -> Verdict:
    reason = "it is in words alone, and no checked Coq proof states it"
    return coq.prove(clause, rechecked) or Verdict(Status.INCONCLUSIVE, reason=reason)


def _entry(claim: Property, verdict: Verdict, real: OnHeads | None) -> Document:
    on_model = real.to_dict() if real else None
    return {"id": claim.id, "statement": claim.statement, **verdict.to_dict(), "on_model": on_model}
