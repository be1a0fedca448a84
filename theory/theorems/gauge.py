"""A shift of a head's logits moves its log-sum-exp and nothing that the model computes."""

import numpy as np

from headproof.theory.dissimilarities.catalogue import kl
from headproof.theory.evidence import centered_lse, gates, joint_softmax, lse, softmax
from headproof.theory.inputs import HEADS, TOKENS, VALUE, Input
from headproof.theory.properties import Property, Relation
from headproof.theory.terms import Quantity
from headproof.theory.theorems.notation import at_most, below, between, clause, equal, evenly

_ONE_HEAD = Input("ell", (TOKENS,), lambda layer, heads: layer.logits[heads[0]])
_TEMPERATURE = Input("tau", (), lambda rng: 10 ** rng.uniform(-1, 3))


@clause(_ONE_HEAD)
def shift(ell: Quantity, c: Quantity) -> Relation:
    """ℓ + c has the same row, and the log-sum-exp LSE + c."""
    return equal(softmax(ell + c), softmax(ell)) & equal(lse(ell + c), lse(ell) + c)


@clause(
    Input("keys", (TOKENS, VALUE), lambda rng, V: rng.normal(size=V.shape)),
    Input("query", (VALUE,), lambda rng, V: rng.normal(size=V.shape[1])),
    Input("bias", (VALUE,), lambda rng, V: rng.normal(size=V.shape[1])),
)
def key_bias(keys: Quantity, query: Quantity, bias: Quantity, V: Quantity) -> Relation:
    """In plain attention a key bias is such a shift. The output, so the loss, is constant in it."""
    before, after = keys @ query, (keys + bias) @ query
    return equal(after, before + bias @ query) & equal(softmax(after) @ V, softmax(before) @ V)


@clause(_ONE_HEAD)
def is_a_divergence(ell: Quantity) -> Relation:
    """LSE − mean ℓ = ln n + KL(uniform‖p)."""
    return equal(centered_lse(ell), np.log(ell.size) + kl(evenly(ell), softmax(ell)))


@clause(_ONE_HEAD)
def gauge_invariant(ell: Quantity, c: Quantity) -> Relation:
    """A shift leaves it as it was."""
    return equal(centered_lse(ell + c), centered_lse(ell))


@clause(_ONE_HEAD, coq="at_least_log_n")
def at_least_log_n(ell: Quantity) -> Relation:
    """It is at least ln n."""
    return at_most(np.log(ell.size), centered_lse(ell))


@clause()
def factorises(logits: Quantity) -> Relation:
    """The softmax over heads and keys is the softmax over heads of LSE, times each head's row."""
    return equal(joint_softmax(logits), softmax(lse(logits))[:, None] * softmax(logits))


@clause()
def joint_at_one(logits: Quantity) -> Relation:
    """At τ = 1 the gated rows are H times the joint softmax."""
    gated = gates(logits, 1)[:, None] * softmax(logits)
    return equal(gated, logits.shape[0] * joint_softmax(logits))


@clause(_TEMPERATURE, coq="near_one_when_hot")
def near_one_when_hot(logits: Quantity, tau: Quantity) -> Relation:
    """Each gate is within a factor exp(Δ/τ) of 1, where Δ is the spread of the heads' LSE."""
    spread = lse(logits).max() - lse(logits).min()
    near = between(np.exp(-spread / tau), gates(logits, tau), np.exp(spread / tau))
    return near.given(below(0, tau))


@clause(_TEMPERATURE)
def common_shift(logits: Quantity, tau: Quantity, c: Quantity) -> Relation:
    """A shift common to all heads leaves the gates as they were."""
    return equal(gates(logits + c, tau), gates(logits, tau)).given(below(0, tau))


@clause(_TEMPERATURE, Input("shifts", (HEADS,), lambda rng, logits: rng.normal(size=len(logits))))
def only_a_common_shift(logits: Quantity, tau: Quantity, shifts: Quantity) -> Relation:
    """The change in the gates gives back each head's shift, up to a common one."""
    moved = tau * np.log(gates(logits + shifts[:, None], tau) / gates(logits, tau))
    return equal(moved - moved.mean(), shifts - shifts.mean()).given(below(0, tau))


THEOREMS = (
    Property(
        "gauge-shift",
        "A shift of the logits, as by a key bias in plain attention, moves LSE and leaves the row "
        "and the output.",
        clauses=(
            shift,
            key_bias,
            Property(
                "no-gradient",
                "So any loss has the derivative 0 along a change to the key bias.",
                coq="key_bias_is_a_gauge",
            ),
        ),
    ),
    Property(
        "centered-lse",
        "LSE − mean ℓ = ln n + KL(uniform‖p): it is gauge-invariant and at least ln n.",
        clauses=(is_a_divergence, gauge_invariant, at_least_log_n),
    ),
    Property("joint-softmax", factorises.statement, clauses=(factorises,)),
    Property(
        "gate-limit",
        "The evidence gate is the joint softmax at τ = 1, and tends to plain attention as τ → ∞.",
        clauses=(
            joint_at_one,
            near_one_when_hot,
            Property("limit", "As τ → ∞ every gate tends to 1.", coq="gate_limit"),
            Property(
                "only-then",
                "For τ > 0, shifts leave the gates as they were exactly when all are equal.",
                coq="only_a_common_shift_keeps_gates",
            ),
            common_shift,
            only_a_common_shift,
        ),
    ),
)
