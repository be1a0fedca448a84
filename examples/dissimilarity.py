"""Dissimilarities to try: `headproof refute examples/dissimilarity.py:smoothed_kl`."""

import numpy as np


def smoothed_kl(p, q):
    """KL with the usual guard against dividing by zero."""
    return np.sum(p * np.log(p / (q + 1e-10)))


def parts(p, q):
    """The sink and content parts of plain KL. With the guard they no longer add up."""
    x, y = p[1:].sum(), q[1:].sum()
    sink = smoothed_kl(np.array([p[0], x]), np.array([q[0], y]))
    return sink, x * smoothed_kl(p[1:] / x, q[1:] / y)


def sink_plus_content(p, q):
    """A metric that is separable, so that the impossibility theorems apply to it."""
    a, b = p[1:] / p[1:].sum(), q[1:] / q[1:].sum()
    return abs(p[0] - q[0]) + np.abs(a - b).sum() / 2
