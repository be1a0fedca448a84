"""A formula's value to about twelve digits, however much its terms cancel."""

from collections.abc import Mapping

import numpy as np

from headproof.theory.rows import Row
from headproof.theory.terms.balls import PRECISIONS, in_balls
from headproof.theory.terms.evaluation import Array
from headproof.theory.terms.floats import in_floats, with_errors
from headproof.theory.terms.term import Term

_RELATIVE_ERROR = 1e-12


def accurately(term: Term, variables: Mapping[str, Row | Array]) -> float:
    """A scalar term's value: in floats if they suffice, else in balls of rising precision.

    It is infinite or NaN only where the formula itself is, as at a division by an exact zero.
    """
    (rounded,) = with_errors([term], variables)
    if rounded.error < _RELATIVE_ERROR * abs(rounded.value):
        return float(rounded.value)
    for bits in PRECISIONS:
        ball = in_balls([term], variables, bits)[0].item()
        if ball.is_finite() and ball.rad() < _RELATIVE_ERROR**1.5 * abs(ball.mid()):
            return float(ball.mid())
        if ball.is_finite() and float(ball.abs_upper()) == 0:
            return 0.0
    if ball.is_finite():
        return float(ball.mid())
    # Balls cannot tell infinity from undefined, but floats can, once no weight underflows.
    lifted = {name: _without_underflow(value) for name, value in variables.items()}
    value = float(in_floats([term], lifted)[0])
    return value if np.isinf(value) else np.nan


def _without_underflow(given: Row | Array) -> Array:
    if not isinstance(given, Row):
        return given
    return np.where(given.log_probs > -np.inf, np.maximum(given.probs, 1e-100), 0.0)
