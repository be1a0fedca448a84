import math

import numpy as np
import pytest

from headproof.theory.terms import ONE, UntraceableError, identity, variable
from headproof.theory.terms.balls import in_balls
from headproof.theory.terms.floats import in_floats, with_errors

TOKENS = (ONE, "m")
SYMBOLS = variable("u", TOKENS), variable("V", TOKENS, ("d",))

FORMULAS = [
    lambda u, V: (u @ V) @ V.T @ u,
    lambda u, V: np.exp(V).sum(axis=0) / np.sqrt(abs(u)).sum(),
    lambda u, V: V - V.mean(axis=1, keepdims=True) * u[:, None],
    lambda u, V: np.concatenate([u[1:], np.stack([u[0], 1.5])]) ** 3,
    lambda u, V: np.minimum(V[0], 0.1).max() + np.log(u**2).min() * u.size,
    lambda u, V: np.outer(u, V[..., None][0, :, 0]) / V.shape[1],
    lambda u, V: abs(u) ** -1.5 + abs(u) ** 0.3,
    lambda u, V: (u + 1e8) - 1e8,
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_evaluator_agrees_with_numpy(formula):
    rng = np.random.default_rng(0)
    u, V = rng.normal(size=(2, 4)), rng.normal(size=(2, 4, 3))
    term, first = formula(*SYMBOLS), {"u": u[0], "V": V[0]}
    (batch,) = in_floats([term], {"u": u, "V": V})
    assert batch == pytest.approx(np.stack([formula(u[0], V[0]), formula(u[1], V[1])]))

    (rounded,) = with_errors([term], first)
    true = in_balls([term], first, 256)[0].astype(float)
    assert np.all(np.abs(rounded.value - true) <= rounded.error)
    assert np.all(rounded.error < 1e-7)


def test_the_identity_matrix():
    assert in_floats([identity(SYMBOLS[0])], {"u": np.zeros(3)})[0].tolist() == np.eye(3).tolist()


def _in_place(u):
    u += 1


@pytest.mark.parametrize(
    "code",
    [
        len,
        list,
        np.asarray,
        _in_place,
        lambda u: math.log(u[0]),
        lambda u: 1 if u[0] > 0 else 0,
        lambda u: 1 if u[0] == 0 else 0,
        lambda u: max(u[0], 0),
        lambda u: u[2],
        lambda u: u[-1],
        lambda u: u[:5],
        lambda u: u[2:],
        lambda u: u + u[1:],
        lambda u: u * math.inf,
    ],
)
def test_code_that_depends_on_values_or_lengths_cannot_be_traced(code):
    with pytest.raises(UntraceableError):
        code(SYMBOLS[0])
