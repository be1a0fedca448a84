"""No dissimilarity is exactly separable and also continuous at the boundary, or monotone.

A claim about every D is stated and proved in Coq. The steps of its proof that concern rows
alone are stated here too, so that they meet random and real heads.
"""

from dataclasses import replace

import numpy as np

from headproof.theory.axioms import axiom
from headproof.theory.dissimilarities.catalogue import sqeuclidean, sqhellinger, tv
from headproof.theory.dissimilarities.dissimilarity import content_mass, content_row
from headproof.theory.inputs import CONTENT, Input
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import Quantity
from headproof.theory.theorems.notation import below, clause, content_of, equal, prepend

_A, _B = content_of("p", "a"), content_of("q", "b")


def _joined(sink_of: Quantity, content: Quantity) -> Quantity:
    """The row with the sink mass of one row, and this content row."""
    return prepend(sink_of[0], content_mass(sink_of) * content)


def _leaked(p: Quantity, kept: Quantity) -> Quantity:
    return prepend(p[0] + np.sum((1 - kept) * p[1:]), kept * p[1:])


@clause(_A)
def content_survives_the_limit(p: Quantity, a: Quantity) -> Relation:
    """The row (s, x·a) has the content row a for every s, and lies at TV distance x from e₀."""
    row = _joined(p, a)
    return equal(content_row(row), a) & equal(tv(row, prepend(1, 0 * a)), content_mass(p))


@clause(Input("log_kept", (CONTENT,), lambda rng, p: -rng.exponential(size=len(p) - 1)))
def leaks_can_be_undone(p: Quantity, log_kept: Quantity, c: Quantity) -> Relation:
    """A leak that keeps shares proportional to 1/λᵢ undoes the effect of λ on the content row."""
    kept = np.exp(log_kept)
    restored = _leaked(_leaked(p, kept), np.exp(c) / kept)
    return equal(content_row(restored), content_row(p))


@clause(_A)
def two_leaks(a: Quantity) -> Relation:
    """Two leaks carry two pairs with equal sinks onto each other's content rows."""
    even = prepend("1/2", "1/4", a / 4)
    heavy, light = prepend("1/2", "1/3", a / 6), prepend("1/2", "1/6", a / 3)
    halve_first, halve_rest = prepend("1/2", np.ones_like(a)), prepend(1, np.ones_like(a) / 2)
    middle = prepend("2/3", "1/6", a / 6)
    return (
        equal(_leaked(even, halve_first), _joined(prepend("5/8", a * 3 / 8), content_row(light)))
        & equal(_leaked(heavy, halve_first), middle)
        & equal(_leaked(light, halve_rest), middle)
        & equal(_leaked(even, halve_rest), _joined(prepend("5/8", a * 3 / 8), content_row(heavy)))
        & equal(content_row(middle), content_row(even))
    )


def _sum_of_squares(p: Quantity, q: Quantity) -> Quantity:
    return (p[0] - q[0]) ** 2 + sqeuclidean(content_row(p), content_row(q))


@clause()
def sum_of_squares_is_separable(p: Quantity, q: Quantity, r: Quantity, w: Quantity) -> Relation:
    """(s−t)² + ‖a−b‖² has no mixed difference when two pairs swap their content rows."""
    D = _sum_of_squares
    swapped = D(_joined(p, content_row(r)), _joined(q, content_row(w))) + D(
        _joined(r, content_row(p)), _joined(w, content_row(q))
    )
    return equal(D(p, q) + D(r, w), swapped)


def sink_plus_content(p: Quantity, q: Quantity) -> Quantity:
    return np.abs(p[0] - q[0]) + tv(content_row(p), content_row(q))


_ZERO, _APART = axiom("identity", sink_plus_content).clauses
SINK_PLUS_CONTENT_IDENTITY = (
    replace(_ZERO, statement="The separable abs(s−t) + TV(a, b) is 0 at equal rows."),
    replace(_APART, statement="It is 0 at no others.", coq="sink_plus_content_apart"),
)
BOUNDARY_FOR_ANY_SIGN = Property(
    "any-sign",
    "For σ = s the other three conflict, even if D may be negative.",
    coq="impossible_boundary_any_sign",
)


@clause(_A, _B)
def hellinger_has_the_form(p: Quantity, q: Quantity, a: Quantity, b: Quantity) -> Relation:
    """Squared Hellinger distance is F(s,t) + w(s,t)·C(a,b), with a positive weight w = √(xy)."""
    weight = np.sqrt(content_mass(p) * content_mass(q))
    form = (1 - np.sqrt(p[0] * q[0]) - weight) + weight * sqhellinger(a, b)
    return equal(sqhellinger(_joined(p, a), _joined(q, b)), form) & below(0, weight)


THEOREMS = (
    Property(
        "impossible-boundary",
        "For n ≥ 3 no D is nonnegative, has identity, is σ-separable and is boundary-continuous.",
        clauses=(
            content_survives_the_limit,
            Property(
                "separable",
                "No D has the four together, for σ = s.",
                coq="impossible_boundary_separable",
            ),
            BOUNDARY_FOR_ANY_SIGN,
            Property(
                "any-sigma", "No D has the four together, whatever σ is.", coq="impossible_boundary"
            ),
            Property(
                "aitchison",
                "Squared Aitchison distance is σ-separable, and is not separable.",
                coq="sigma_separability_is_wider",
            ),
            Property(
                "four-points",
                "D is separable exactly when every mixed difference is 0.",
                coq="separable_by_four_points",
            ),
        ),
    ),
    Property(
        "impossible-monotone",
        "For n ≥ 3 no D is nonnegative, has identity, is σ-separable and is monotone.",
        clauses=(
            leaks_can_be_undone,
            Property(
                "separable",
                "No D has the four together, for σ = s.",
                coq="impossible_monotone_separable",
            ),
            Property(
                "any-sigma", "No D has the four together, whatever σ is.", coq="impossible_monotone"
            ),
        ),
    ),
    Property(
        "impossible-combined",
        "For n ≥ 3, D = Φ(F(s,t), C(a,b)) is neither boundary-continuous nor monotone, if Φ is "
        "strictly increasing in each and F, C ≥ 0 vanish exactly on the diagonal.",
        clauses=(
            two_leaks,
            Property(
                "any-phi",
                "Every such D is neither.",
                coq="impossible_combined",
            ),
            Property(
                "square-roots", "√((s−t)² + ‖a−b‖²) is such a D.", coq="square_root_is_combined"
            ),
        ),
    ),
    Property(
        "axioms-independent",
        "Identity, separability, n ≥ 3, and continuity or monotonicity are each needed.",
        clauses=(
            sum_of_squares_is_separable,
            Property(
                "without-either",
                "(s−t)² + ‖a−b‖² is nonnegative and separable, and has identity.",
                coq="continuity_or_monotonicity_is_needed",
            ),
            *SINK_PLUS_CONTENT_IDENTITY,
            Property(
                "without-separability",
                "JS, squared Hellinger and TV have every hypothesis but separability.",
                coq="separability_is_needed",
            ),
            Property(
                "without-identity", "D = 0 has every other hypothesis.", coq="identity_is_needed"
            ),
            Property("two-tokens", "For n = 2, TV has them all.", coq="three_tokens_are_needed"),
            Property(
                "nonnegative",
                "Nonnegativity follows from identity and monotonicity.",
                coq="nonnegativity_follows",
            ),
        ),
    ),
    Property(
        "weighted-separable",
        "A monotone D can be F(s,t) + w(s,t)·C(a,b), or independent of s when s = t.",
        clauses=(
            hellinger_has_the_form,
            Property(
                "hellinger",
                "Squared Hellinger is monotone and boundary-continuous.",
                coq="hellinger_is_weighted_separable",
            ),
            Property(
                "hilbert",
                "Hilbert's metric is monotone, and independent of s when s = t.",
                coq="hilbert_ignores_equal_sinks",
            ),
        ),
    ),
)
