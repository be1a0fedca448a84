"""The calls after which it is unclear what a change in place would reach in the original code.

Whether a library gives a view or a copy can hang on strides, on types and on the library, and a
stand-in knows none of these. So such a result is kept apart from its source, and a change to
either makes the other unreadable. That can only lose a verdict.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

_VIEW_OR_COPY = """ascontiguousarray contiguous broadcast_arrays broadcast_tensors flat positive
    conjugate diagonal flip expand expand_as unbind chunk narrow unfold unflatten Tensor
    DoubleTensor FloatTensor float half bfloat16 to"""
# Of an array these give a view, and of a number a new array or a number.
_VIEW_OF_AN_ARRAY = """asarray asanyarray astype reshape ravel squeeze expand_dims transpose
    broadcast_to atleast_1d atleast_2d real numpy nan_to_num"""
_NEW_ARRAY = """array copy where select full zeros ones empty full_like zeros_like ones_like
    empty_like roll tile cov tensordot"""
_ALWAYS, _WITHOUT_AXES = frozenset(_VIEW_OR_COPY.split()), frozenset(_VIEW_OF_AN_ARRAY.split())
_GIVE_ARRAYS = _ALWAYS | _WITHOUT_AXES | frozenset(_NEW_ARRAY.split())


def may_share(name: str, operands: Sequence[Any], options: Mapping[str, Any], ndim: int) -> bool:
    """Whether a result with `ndim` axes may or may not be a view of the operands."""
    function = name.rpartition(".")[2]
    if function in _WITHOUT_AXES or (function == "array" and not options.get("copy", True)):
        return not ndim or not getattr(operands[0], "ndim", 1)
    match function, *operands:
        case "diag", matrix, *_:
            return getattr(matrix, "ndim", 1) == 2
        case "einsum", str(subscripts), _:
            inputs, arrow, output = subscripts.replace(" ", "").partition("->")
            return not arrow or set(inputs) <= set(output)
        case ("diff", _, int(0), *_) | ("matrix_power", _, int(1)):
            return True
        case "tile" | "split", *_:
            return name != "torch.tile"
    return function in _ALWAYS


@cache
def is_ambiguous(name: str, takes_tensors: bool) -> bool:
    """Whether a result with no axes may be a number, which `+=` replaces, or else an array or a
    tensor, which `+=` changes."""
    function = name.rpartition(".")[2]
    if name.startswith(("torch.", "math.")):
        return function == "numpy"
    if isinstance(getattr(np, function, None), np.ufunc):
        return function in _ALWAYS and not takes_tensors
    return takes_tensors or function in _GIVE_ARRAYS
