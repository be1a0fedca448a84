"""Which arrays the original code may hold as integers. Those truncate what is stored in them.

A type that is not known counts as an integer's, which can only lose a verdict.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

_LIKE_THE_FIRST = """zeros_like ones_like empty_like full_like new_zeros new_ones new_full
    new_tensor insert pad scatter masked_fill nan_to_num reciprocal gaussian_filter1d
    uniform_filter1d"""
_GIVE_FLOATS = """zeros ones empty eye identity linspace logspace geomspace double float float32
    float64 divide true_divide div mean sqrt exp exp2 log log2 log10 log1p sin cos tanh softmax"""
# These convert their result to the type of their first argument.
CONVERTING = frozenset(_LIKE_THE_FIRST.split())
_FLOATING = frozenset(_GIVE_FLOATS.split())


def may_be_integer(value: Any) -> bool:
    """What is neither a number nor a type, such as None, has no say in a result's type."""
    if isinstance(value, list | tuple):
        return all(map(may_be_integer, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind != "f"
    if callable(value):  # In a copy of a user's code, `float` is a function that stands for it.
        value = getattr(value, "original", value)
    if isinstance(value, type | np.dtype | str) or type(value).__module__ == "torch":
        return "float" not in str(value)
    return not isinstance(value, float | Fraction) and getattr(value, "is_float", None) is not True


def gives_floats(function: str, arguments: Sequence[Any], so_far: bool | None) -> bool:
    """Whether a call certainly does. `so_far` is the answer of the calls that it is made of."""
    if function == "astype":
        return not may_be_integer(arguments[1])
    if function in CONVERTING:
        return not may_be_integer(arguments[:1])
    if so_far is False or function == "count_nonzero":
        return False
    if function in ("broadcast_arrays", "broadcast_tensors", "meshgrid"):
        return not any(map(may_be_integer, arguments))
    operands = arguments[1:] if function == "where" and so_far is None else arguments
    return function in _FLOATING or not may_be_integer(operands)
