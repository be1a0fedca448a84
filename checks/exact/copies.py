"""The copy of a user's function that computes exactly, and the conditions for trusting a run."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from flint import ctx

import headproof.checks.exact.libraries  # noqa: F401 - fills OPERATIONS
from headproof.checks.exact.arrays import OPERATIONS, Array, Tensor, call, entries_of, is_tensor
from headproof.checks.exact.reals import CannotEvaluate
from headproof.checks.functions.mirror import Mirror

Result = TypeVar("Result")


class _ExactNumbers:
    names = OPERATIONS.keys()
    call = staticmethod(call)

    def constant(self, value: Any) -> Array:
        kind = Tensor if is_tensor(value) else Array
        return kind(entries_of(value), value if isinstance(value, float) else None)

    def owns(self, value: Any) -> bool:
        return isinstance(value, Array)

    def lookalike(self, value: Array) -> Any:
        if isinstance(value, Tensor):
            return sys.modules["torch"].zeros(())
        return np.zeros(1) if value.ndim else np.float64()

    def as_written(self, value: Any) -> Any:
        return value.literal if isinstance(value, Array) and value.literal is not None else value


def exact_mirror() -> Mirror:
    return Mirror(_ExactNumbers())


def exactly(work: Callable[[], Result], bits: int) -> Result:
    """Run `work` with balls of this precision. Any failure in it raises CannotEvaluate."""
    raised = CannotEvaluate.raised
    try:
        with ctx.workprec(bits):
            result = work()
    except (Exception, SystemExit) as error:
        detail = " ".join(str(error).split())[:100]
        raise CannotEvaluate(
            f"on exact numbers it raises {type(error).__name__} ({detail})"
        ) from error
    if CannotEvaluate.raised != raised:
        raise CannotEvaluate("it catches the error that ends an exact evaluation")
    return result
