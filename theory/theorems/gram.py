"""The Gram matrix of the values fixes the distance between two heads, and nothing less does."""

import numpy as np

from headproof.theory.inputs import TOKENS, VALUE, Input
from headproof.theory.outputs import gram_form, output_difference, squared_norm
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import Quantity, Term
from headproof.theory.theorems.constructions import unseen_direction
from headproof.theory.theorems.notation import (
    at_most,
    below,
    clause,
    equal,
    is_row,
    squared_distance,
)

_SOME = ("k",)
_ANY_VECTOR = Input("u", (TOKENS,), lambda rng, p: rng.normal(size=len(p)))
_OBSERVED = Input("differences", (_SOME, TOKENS), lambda p, q, r: np.stack([p - q, p - r]))


@clause(coq="gram_identity")
def shared_values(p: Term, q: Term, V: Term) -> Relation:
    """With shared values, the output difference is Vᵀδ and dist² = δᵀGδ."""
    difference = output_difference(p, q, V, V)
    return equal(difference, V.T @ (p - q)) & equal(squared_norm(difference), gram_form(p - q, V))


@clause(coq="gram_identity_own")
def own_values(p: Term, q: Term, V_g: Term, V_h: Term) -> Relation:
    """With their own values, projected or not, stack the two matrices and use (p, −q) for δ."""
    stacked = gram_form(np.concatenate([p, -q]), np.concatenate([V_g, V_h]))
    return equal(squared_norm(output_difference(p, q, V_g, V_h)), stacked)


@clause()
def polarisation(p: Term, q: Term, r: Term, V: Term) -> Relation:
    """Three distances give the inner product under G of two differences of rows."""
    sides = squared_distance(p, r, V) + squared_distance(q, r, V) - squared_distance(p, q, V)
    return equal((p - r) @ (V @ V.T) @ (q - r), sides / 2)


@clause(_ANY_VECTOR)
def all_rows_fix_the_subspace(u: Term) -> Relation:
    """Every sum-zero vector u is a multiple of a difference of rows, whose distance gives uᵀGu."""
    u = u - u.mean()
    mass = np.sum(u**2 + 1)
    p, q = (u**2 + u + 1) / mass, (u**2 + 1) / mass
    return is_row(p) & is_row(q) & equal(u, mass * (p - q))


@clause(_OBSERVED, Input("weights", (_SOME,), lambda rng: rng.normal(size=2)))
def fixed_on_the_span(differences: Term, weights: Term, V: Term) -> Relation:
    """The inner products of observed differences fix G on their span."""
    return equal(gram_form(weights @ differences, V), gram_form(weights, differences @ V))


@clause(
    _OBSERVED,
    Input("u", (TOKENS,), unseen_direction, approximate=True),
    Input("U", (TOKENS, VALUE), lambda V, u: V + u[:, None] * (1 + 9 * abs(V).sum()), exists=True),
    coq="free_off_the_span",
)
def free_off_the_span(differences: Term, u: Term, V: Term, U: Term) -> Relation:
    """For u orthogonal to the observed differences, other values keep those and change uᵀGu."""
    same = equal(differences @ U, differences @ V)
    changed = Relation(squared_norm(u @ U), "!=", squared_norm(u @ V))
    return (same & changed).given(equal(differences @ u, 0), below(0, squared_norm(u)))


@clause()
def either_can_be_nearer(p: Term, q: Term, r: Term, V: Term) -> Relation:
    """If p−q and p−r are independent, some values give p the output of q alone, others of r."""
    to_q, to_r = p - q, p - r
    along: Quantity = np.ones_like(V[0])
    favour_q = np.outer((to_q @ to_q) * to_r - (to_q @ to_r) * to_q, along)
    favour_r = np.outer((to_r @ to_r) * to_q - (to_q @ to_r) * to_r, along)
    q_is_nearer = equal(p @ favour_q, q @ favour_q) & below(r @ favour_q, p @ favour_q)
    r_is_nearer = equal(p @ favour_r, r @ favour_r) & below(q @ favour_r, p @ favour_r)
    independent = below((to_q @ to_r) ** 2, (to_q @ to_q) * (to_r @ to_r))
    return (q_is_nearer & r_is_nearer).given(independent)


@clause(_ANY_VECTOR)
def semidefinite_program(p: Term, q: Term, u: Term, V: Term) -> Relation:
    """For every d, dist² is a linear function of G, and G ⪰ 0."""
    linear = equal(squared_distance(p, q, V), np.sum(np.outer(p - q, p - q) * (V @ V.T)))
    return linear & equal(gram_form(u, V), squared_norm(u @ V)) & at_most(0, squared_norm(u @ V))


@clause(Input("B", (TOKENS, _SOME), lambda rng, p: rng.normal(size=(len(p), 2))))
def dual_bounds(p: Term, q: Term, B: Term, V: Term) -> Relation:
    """Adding a positive semidefinite BBᵀ to δδᵀ gives an upper bound; subtracting it, a lower."""
    G, objective, slack = V @ V.T, np.outer(p - q, p - q), B @ B.T
    gap, squared = squared_norm(B.T @ V), squared_distance(p, q, V)
    upper = equal(np.sum((objective + slack) * G), squared + gap)
    return upper & equal(np.sum((objective - slack) * G), squared - gap) & at_most(0, gap)


THEOREMS = (
    Property(
        "gram-identity",
        "The output difference is Vᵀδ, and dist² = δᵀGδ.",
        clauses=(shared_values, own_values),
    ),
    Property(
        "gram-necessary",
        "All rows fix G on the sum-zero subspace; observed rows, only on their differences.",
        clauses=(
            polarisation,
            all_rows_fix_the_subspace,
            fixed_on_the_span,
            free_off_the_span,
            Property(
                "same-distances",
                "Values with the same distances between all rows have the same G on the subspace.",
                coq="distances_fix_gram",
            ),
            Property(
                "same-on-the-span",
                "Equal distances between observed rows give the same G on their differences' span.",
                coq="observed_rows_fix_span",
            ),
            Property(
                "nowhere-else",
                "For every w off that span, values with one more dimension keep those distances "
                "and change wᵀGw.",
                coq="observed_rows_fix_no_more",
            ),
        ),
    ),
    Property(
        "neighbour-reversal",
        "If p−q and p−r are independent, some shared values make q the nearer to p, and others r.",
        clauses=(
            either_can_be_nearer,
            Property(
                "no-rule",
                "So any answer from those three rows alone is wrong for some values.",
                coq="no_rule_picks_the_neighbour",
            ),
        ),
    ),
    Property(
        "partial-gram-interval",
        "Under linear constraints on G, two semidefinite programs bound dist² for every d.",
        clauses=(
            semidefinite_program,
            dual_bounds,
            Property(
                "encloses",
                "Bounds on δᵀGδ over the feasible G ⪰ 0 bound dist² for every d.",
                coq="program_bounds_distance",
            ),
            Property(
                "weak-duality",
                "Multipliers whose slack is semidefinite bound every feasible G.",
                coq="weak_duality",
            ),
            Property(
                "realised",
                "Every G ⪰ 0 of rank at most d is the Gram matrix of some values in d dimensions.",
                coq="semidefinite_gram",
            ),
            Property(
                "attained",
                "If the constraints are feasible and bound every norm, values attain each end "
                "once d reaches its optimiser's rank.",
                coq="ends_attained",
            ),
            Property(
                "otherwise",
                "Otherwise the answer may be infeasible, unbounded or not attained: each is shown "
                "at n = 2.",
                coq="programs_can_fail",
            ),
            Property(
                "narrowing",
                "More constraints never widen the interval.",
                coq="more_constraints_never_widen",
            ),
            Property("closing", "All of G closes it to a point.", coq="whole_gram_closes"),
        ),
    ),
)
