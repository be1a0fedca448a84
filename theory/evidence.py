"""The log-sum-exp of a head's logits, and the gate built on it. Keys lie along the last axis.

These are the definitions that the theorems trace, with no guard against overflow.
"""

import numpy as np

from headproof.theory.terms import Quantity


def softmax(logits: Quantity) -> Quantity:
    weights = np.exp(logits)
    return weights / np.sum(weights, axis=-1, keepdims=True)


def lse(logits: Quantity) -> Quantity:
    return np.log(np.sum(np.exp(logits), axis=-1))


def centered_lse(logits: Quantity) -> Quantity:
    return lse(logits) - np.mean(logits, axis=-1)


def joint_softmax(logits: Quantity) -> Quantity:
    """The softmax over heads and keys together."""
    return np.exp(logits) / np.sum(np.exp(logits))


def gates(logits: Quantity, temperature: Quantity) -> Quantity:
    """The factor by which Evidence-Gated Attention scales each head's output."""
    return logits.shape[0] * softmax(lse(logits) / temperature)
