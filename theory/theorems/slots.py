"""What it does to a layer's output to put head g's output through head h's slot."""

import numpy as np

from headproof.theory.inputs import VALUE, WIDTH, Input
from headproof.theory.outputs import norm, slot_change, squared_norm
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import Quantity
from headproof.theory.theorems.notation import at_most, below, clause, equal

_OTHER_HEADS = Input(
    "others", (WIDTH,), lambda layer, heads, r: r @ layer.values[heads[2]] @ layer.slots[heads[2]]
)


def _square(name: str) -> Input:
    return Input(name, (VALUE, VALUE), lambda rng, z_h: rng.normal(size=(len(z_h), len(z_h))))


def _slot(donor: Quantity, recipient: Quantity, W: Quantity) -> Quantity:
    return norm(slot_change(donor, recipient, W))


def _cosine(u: Quantity, v: Quantity) -> Quantity:
    return u @ v / (norm(u) * norm(v))


def _nonzero(u: Quantity, v: Quantity) -> Relation:
    return below(0, squared_norm(u)) & below(0, squared_norm(v))


@clause(_OTHER_HEADS, coq="slot_changes")
def changes(
    z_g: Quantity, z_h: Quantity, W_g: Quantity, W_h: Quantity, others: Quantity
) -> Relation:
    """Substitution changes the layer's output by slot(g→h), removal by ‖o_h‖; changes add."""

    def change(in_g: Quantity, in_h: Quantity) -> Quantity:
        return (others + in_g @ W_g + in_h @ W_h) - (others + z_g @ W_g + z_h @ W_h)

    substituted = equal(norm(change(z_g, z_g)), _slot(z_g, z_h, W_h))
    removed = equal(norm(change(z_g, 0 * z_h)), norm(z_h @ W_h))
    added = equal(change(0 * z_g, z_g), change(0 * z_g, z_h) + change(z_g, z_g))
    return substituted & removed & added


def _criterion(z_g: Quantity, z_h: Quantity, W_h: Quantity) -> tuple[Relation, Relation]:
    moved, o_h = z_g @ W_h, z_h @ W_h
    return below(_slot(z_g, z_h, W_h), norm(o_h)), below(squared_norm(moved), 2 * (moved @ o_h))


@clause(coq="slot_margin")
def margin(z_g: Quantity, z_h: Quantity, W_h: Quantity) -> Relation:
    """‖o_h‖² − slot(g→h)² = 2⟨z_g·W_h, o_h⟩ − ‖z_g·W_h‖²."""
    smaller, aligned = _criterion(z_g, z_h, W_h)
    return equal(smaller.right**2 - smaller.left**2, aligned.right - aligned.left)


@clause(coq="smaller_if_aligned")
def smaller_if_aligned(z_g: Quantity, z_h: Quantity, W_h: Quantity) -> Relation:
    """If 2⟨z_g·W_h, o_h⟩ > ‖z_g·W_h‖², then slot(g→h) < ‖o_h‖."""
    smaller, aligned = _criterion(z_g, z_h, W_h)
    return smaller.given(aligned)


@clause(coq="aligned_if_smaller")
def aligned_if_smaller(z_g: Quantity, z_h: Quantity, W_h: Quantity) -> Relation:
    """If slot(g→h) < ‖o_h‖, then 2⟨z_g·W_h, o_h⟩ > ‖z_g·W_h‖²."""
    smaller, aligned = _criterion(z_g, z_h, W_h)
    return aligned.given(smaller)


@clause(coq="scaled_substitution")
def best_gain(z_g: Quantity, z_h: Quantity, W_h: Quantity, c: Quantity) -> Relation:
    """The gain ⟨z_g·W_h, o_h⟩/‖z_g·W_h‖² leaves ‖o_h‖·sin θ; no gain c, 0 included, leaves less."""
    moved, o_h = z_g @ W_h, z_h @ W_h
    left = squared_norm(slot_change((moved @ o_h) / squared_norm(moved) * z_g, z_h, W_h))
    is_sine = equal(left, squared_norm(o_h) * (1 - _cosine(moved, o_h) ** 2))
    is_least = at_most(left, squared_norm(slot_change(c * z_g, z_h, W_h)))
    return (is_sine & is_least & at_most(left, squared_norm(o_h))).given(_nonzero(moved, o_h))


@clause()
def from_the_rows(p: Quantity, q: Quantity, V: Quantity, W_h: Quantity) -> Relation:
    """With shared values, slot(g→h) = ‖(p_g − p_h)ᵀV·W_h‖, and equal rows give 0."""
    by_rows = equal(_slot(p @ V, q @ V, W_h), norm((p - q) @ V @ W_h))
    return by_rows & equal(_slot(p @ V, p @ V, W_h), 0)


# Writing the old slot as M·W covers every invertible M without an inverse: the new slot is W.
@clause(_square("M_g"), _square("M_h"))
def keeps_the_outputs(
    p: Quantity,
    q: Quantity,
    V_g: Quantity,
    V_h: Quantity,
    W_g: Quantity,
    W_h: Quantity,
    M_g: Quantity,
    M_h: Quantity,
) -> Relation:
    """V → V·M with W → M⁻¹W keeps each head's projected output, and so ‖o_g − o_h‖."""
    before = p @ V_g @ (M_g @ W_g), q @ V_h @ (M_h @ W_h)
    after = p @ (V_g @ M_g) @ W_g, q @ (V_h @ M_h) @ W_h
    return equal(after[0], before[0]) & equal(after[1], before[1])


@clause(_square("M"))
def keeps_slots_under_one_change(
    z_g: Quantity, z_h: Quantity, W_h: Quantity, M: Quantity
) -> Relation:
    """It keeps slot(g→h) when both heads take the same M."""
    return equal(slot_change(z_g @ M, z_h @ M, W_h), slot_change(z_g, z_h, M @ W_h))


@clause()
def moves_slots_otherwise(z_h: Quantity, W_h: Quantity) -> Relation:
    """Of two equal heads with all entries 1, doubling only the donor's values moves slot(g→h)."""
    z, W = np.ones_like(z_h), np.ones_like(W_h)
    return below(_slot(z, z, W), _slot(2 * z, z, W))


@clause()
def not_symmetric(z_h: Quantity, W_h: Quantity) -> Relation:
    """With z_g = 2·z_h, W_g = 2·W_h and all of h's entries 1, slot(g→h) < slot(h→g)."""
    z, W = np.ones_like(z_h), np.ones_like(W_h)
    return below(_slot(2 * z, z, W), _slot(z, 2 * z, 2 * W))


@clause(
    Input("o_g", (WIDTH,), lambda z_g, W_g: z_g @ W_g),
    Input("o_h", (WIDTH,), lambda z_h, W_h: z_h @ W_h),
    coq="near_orthogonal",
)
def cross_term(o_g: Quantity, o_h: Quantity) -> Relation:
    """abs(‖o_g − o_h‖² − ‖o_g‖² − ‖o_h‖²) ≤ abs(cos)·(‖o_g‖² + ‖o_h‖²), for nonzero outputs."""
    squares = squared_norm(o_g) + squared_norm(o_h)
    small = at_most(np.abs(squared_norm(o_g - o_h) - squares), np.abs(_cosine(o_g, o_h)) * squares)
    return small.given(_nonzero(o_g, o_h))


THEOREMS = (
    Property(
        "slot-criterion",
        "Substituting g for h changes a layer less than removing h exactly when slot(g→h) < ‖o_h‖.",
        clauses=(changes, margin, smaller_if_aligned, aligned_if_smaller),
    ),
    Property(
        "scaled-substitution",
        "With the best gain, substitution changes a layer by ‖o_h‖·sin θ: never more than removal.",
        clauses=(best_gain,),
    ),
    Property(
        "slot-shared-values",
        "With shared values, slot(g→h) = ‖(p_g − p_h)ᵀV·W_h‖.",
        clauses=(from_the_rows,),
    ),
    Property(
        "reparameterisation",
        "A change of value basis keeps output distance, and slot distance if both heads take it.",
        clauses=(
            keeps_the_outputs,
            keeps_slots_under_one_change,
            moves_slots_otherwise,
            not_symmetric,
        ),
    ),
    Property(
        "near-orthogonal",
        "dist² is ‖o_g‖² + ‖o_h‖², up to a share abs(cos) of that sum.",
        clauses=(cross_term,),
    ),
)
