"""Each dissimilarity is a sink part plus a content part, and dropping the sink can reverse it."""

from collections.abc import Callable

import numpy as np

from headproof.theory.dissimilarities import DISSIMILARITIES, Dissimilarity, f_divergence
from headproof.theory.dissimilarities.catalogue import entropy, tv
from headproof.theory.dissimilarities.dissimilarity import binary_row, content_mass, content_row
from headproof.theory.inputs import Input
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import Quantity
from headproof.theory.theorems.notation import (
    at_most,
    below,
    between,
    clause,
    content_of,
    equal,
    evenly,
    is_row,
    prepend,
)

Function = Callable[[Quantity], Quantity]
_TV = DISSIMILARITIES["tv"]


def _adds_up(d: Dissimilarity, p: Quantity, q: Quantity) -> Relation:
    relation = equal(d.formula(p, q), d.sink_part(p, q) + d.content_part(p, q))
    if d.needs_positive is None:
        return relation
    rows = p, q, content_row(p), content_row(q)
    return relation.given(*(below(0, d.needs_positive(row)) for row in rows))


@clause(coq="tv_content_bounds")
def content_bounds(p: Quantity, q: Quantity) -> Relation:
    """0 ≤ K ≤ min(x, y)·TV(a, b)."""
    most = np.minimum(content_mass(p), content_mass(q)) * tv(content_row(p), content_row(q))
    return between(0, _TV.content_part(p, q), most)


def _split_theorem(d: Dissimilarity, *further: Property) -> Property:
    parts = Property(
        "adds-up", f"{d.split_in_words}.", lambda p, q: _adds_up(d, p, q), coq=f"split_{d.id}"
    )
    return Property(f"split-{d.split_name or d.id}", parts.statement, clauses=(parts, *further))


@clause(coq="split_f_divergence")
def adds_up(f: Function, p: Quantity, q: Quantity) -> Relation:
    """D_f = D_f,bin + y·Σ bᵢ·(f(ρ·aᵢ/bᵢ) − f(ρ)), with ρ = x/y."""
    return _adds_up(f_divergence(f), p, q)


@clause(coq="f_content_is_nonnegative")
def content_is_nonnegative(f: Function, p: Quantity, q: Quantity) -> Relation:
    """For convex f the content part is at least 0."""
    return at_most(0, f_divergence(f).content_part(p, q))


@clause(coq="split_entropy")
def chain_rule(p: Quantity) -> Relation:
    """H(p) = H_bin(s) + x·H(a)."""
    return equal(entropy(p), entropy(binary_row(p)) + content_mass(p) * entropy(content_row(p)))


def _output_parts(p: Quantity, q: Quantity, V: Quantity) -> tuple[Quantity, Quantity]:
    u_a, u_b = content_row(p) @ V[1:], content_row(q) @ V[1:]
    sink = (p[0] - q[0]) * (V[0] - (u_a + u_b) / 2)
    return sink, (content_mass(p) + content_mass(q)) / 2 * (u_a - u_b)


@clause(coq="split_output")
def two_terms(p: Quantity, q: Quantity, V: Quantity) -> Relation:
    """Vᵀδ = (s−t)·(v₀ − (u_a+u_b)/2) + (x+y)/2·(u_a − u_b)."""
    sink, content = _output_parts(p, q, V)
    return equal((p - q) @ V, sink + content)


@clause(content_of("p", "a"))
def not_orthogonal(a: Quantity, V: Quantity) -> Relation:
    """For n ≥ 3 the terms need not be orthogonal, as when only token 1 has a value."""
    p, q = prepend("1/2", "1/4", a / 4), prepend("1/4", "1/4", a / 2)
    sink, content = _output_parts(p, q, np.outer(prepend(0, 1, 0 * a), np.ones_like(V[0])))
    return below(sink @ content, 0)


_PARTS = (
    Input("S1", (), lambda p, q: _TV.sink_part(p, q)),
    Input("K1", (), lambda p, q: _TV.content_part(p, q)),
    Input("S2", (), lambda q, r: _TV.sink_part(q, r)),
    Input("K2", (), lambda q, r: _TV.content_part(q, r)),
)


@clause(*_PARTS)
def reversed_if(S1: Quantity, K1: Quantity, S2: Quantity, K2: Quantity) -> Relation:
    """If S₁ − S₂ > K₂ − K₁, keeping the sink puts the first pair farther apart."""
    return below(S2 + K2, S1 + K1).given(below(K2 - K1, S1 - S2))


@clause(*_PARTS)
def reversed_only_if(S1: Quantity, K1: Quantity, S2: Quantity, K2: Quantity) -> Relation:
    """If keeping the sink puts the first pair farther apart, S₁ − S₂ > K₂ − K₁."""
    return below(K2 - K1, S1 - S2).given(below(S2 + K2, S1 + K1))


def _reversal(d: Dissimilarity) -> Property:
    def relation(a: Quantity) -> Relation:
        # Only the length of `a` is used: it is n − 2.
        first, second = (prepend(share, (1 - share) * evenly(a)) for share in d.contrast(a.size))
        near = prepend("9/10", first / 10), prepend("1/10", first * 9 / 10)
        far = prepend("9/10", first / 10), prepend("9/10", second / 10)
        dropped = below(*(d.formula(*map(content_row, pair)) for pair in (near, far)))
        kept = below(d.formula(*far), d.formula(*near))
        return dropped & kept & is_row(first) & is_row(second)

    statement = f"For every n ≥ 3, dropping the sink reverses how {d.id} ranks two explicit pairs."
    return Property(f"reverses-{d.id}", statement, relation, (content_of("p", "a"),))


_FURTHER_CLAUSES = {
    "tv": (content_bounds,),
    "sqeuclidean": (
        Property(
            "negative",
            "The sink part can be negative, as is shown at n = 3.",
            coq="euclidean_sink_part_can_be_negative",
        ),
    ),
}

THEOREMS = (
    *(_split_theorem(d, *_FURTHER_CLAUSES.get(d.id, ())) for d in DISSIMILARITIES.values()),
    Property("split-f-divergence", adds_up.statement, clauses=(adds_up, content_is_nonnegative)),
    Property("split-entropy", chain_rule.statement, clauses=(chain_rule,)),
    Property("split-output", two_terms.statement, clauses=(two_terms, not_orthogonal)),
    Property(
        "sink-reversal",
        "If C₁ < C₂, keeping the sink reverses that exactly when S₁ − S₂ > K₂ − K₁. "
        "For n ≥ 3 it does happen.",
        clauses=(
            reversed_if,
            reversed_only_if,
            *map(_reversal, DISSIMILARITIES.values()),
            Property(
                "reverses-f-divergence",
                "So it does for every convex f that is not affine.",
                coq="f_divergence_reverses",
            ),
        ),
    ),
)
