"""Torch's functions and tensor methods, in terms of NumPy's. Torch itself is never imported:
these run only once the user's function has brought it in."""

import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from headproof.checks.exact.arrays import (
    Array,
    Operation,
    Tensor,
    call,
    cast,
    exact,
    is_tensor,
    ranks,
)
from headproof.checks.exact.libraries.scipy import logsumexp, softmax, xlogy

_NUMPY_OPTIONS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims"}


class _Chosen(NamedTuple):
    values: Any
    indices: Any


class _Categorical:
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        if probs is None:
            self.probs = Tensor(softmax(logits, -1).entries)
            self.logits = self.probs.log()
        else:
            eps = np.finfo(float).eps  # Torch clamps by this before it takes the logarithm.
            self.probs = Tensor((probs / np.sum(probs, -1, keepdims=True)).entries)
            self.logits = self.probs.clamp(eps, 1 - exact(eps)).log()

    def entropy(self) -> Any:
        return -(self.probs * self.logits).sum(-1)


def _like(name: str) -> Operation:
    def operation(*arguments: Any, **options: Any) -> Any:
        renamed = {_NUMPY_OPTIONS.get(key, key): value for key, value in options.items()}
        return call(name if "scipy" in name else f"numpy.{name}", *arguments, **renamed)

    return operation


def _in_place(operation: Operation) -> Operation:
    def update(tensor: Array, *arguments: Any, **options: Any) -> Array:
        tensor[...] = operation(tensor, *arguments, **options)
        return tensor

    return update


def _choosing(name: str) -> Operation:
    """Torch picks the indices, from numbers in the same order, so that ties break as they would."""

    def choose(tensor: Any, *arguments: Any, **options: Any) -> Any:
        torch = sys.modules["torch"]
        order = ranks(tensor)
        result = getattr(torch, name)(torch.from_numpy(order), *arguments, **options)
        if name.startswith("arg"):
            return result.numpy()
        by_rank = np.ravel(exact(tensor))[np.unique(order, return_index=True)[1]]
        if is_tensor(result):
            return by_rank[result.long().numpy()]
        return _Chosen(by_rank[result.values.long().numpy()], result.indices.numpy())

    return choose


def _extreme(name: str) -> Operation:
    def extreme(tensor: Any, *arguments: Any, **options: Any) -> Any:
        if not arguments and not options:
            return call(f"numpy.{name}", tensor)
        if arguments and not isinstance(arguments[0], int):
            return call(f"numpy.{name}imum", tensor, *arguments, **options)
        return _choosing(name)(tensor, *arguments, **options)

    return extreme


def _shape(sizes: tuple[Any, ...]) -> tuple[int, ...]:
    return tuple(sizes[0]) if sizes and not isinstance(sizes[0], int) else sizes


def _to(tensor: Array, *targets: Any) -> Any:
    dtypes = [x for x in targets if isinstance(x, sys.modules["torch"].dtype)]
    return cast(tensor, dtypes[0]) if dtypes else tensor


def _norm(tensor: Any, p: Any = 2, dim: Any = None, keepdim: bool = False) -> Any:
    vectors = np.ravel(exact(tensor)) if dim is None and not keepdim else exact(tensor)
    return np.linalg.norm(vectors, p, dim, keepdim)


def _vector_norm(tensor: Any, ord: Any = 2, dim: Any = None, keepdim: bool = False) -> Any:
    return _norm(tensor, ord, dim, keepdim)


def _variance(
    tensor: Any, dim: Any = None, *, unbiased: bool = True, correction: int = 1, **options: Any
) -> Any:
    return _like("var")(tensor, dim, ddof=correction if unbiased else 0, **options)


def _squeeze(tensor: Array, dim: int | None = None) -> Any:
    return np.squeeze(tensor, dim) if dim is None or tensor.shape[dim] == 1 else tensor


def _reduced(losses: Any, reduction: str) -> Any:
    if reduction == "none":
        return losses
    divisors = {"sum": 1, "mean": losses.size, "batchmean": losses.shape[0] if losses.ndim else 1}
    return np.sum(losses) / divisors[reduction]


def _loss(entrywise: Operation) -> Operation:
    def loss(input: Any, target: Any, *, reduction: str = "mean", **options: Any) -> Any:
        given = {key: value for key, value in options.items() if value is not None}
        return _reduced(entrywise(exact(input), exact(target), **given), reduction)

    return loss


def _kl_terms(input: Any, target: Any, log_target: bool = False) -> Any:
    if log_target:
        return np.exp(target) * (target - input)
    return xlogy(target, target) - target * input


def _cross_entropy_terms(
    input: Any, target: Any, ignore_index: int = -100, label_smoothing: Any = 0
) -> Any:
    if input.shape != target.shape or input.ndim > 2 or label_smoothing:
        raise ValueError("only rows of probabilities are supported as targets")
    return -np.sum(target * np.log(softmax(input, -1)), -1)


def _huber_terms(input: Any, target: Any, delta: Any = 1) -> Any:
    gap = abs(input - target)
    inner = np.minimum(gap, delta)
    return inner * (gap - inner / 2)


def _normalize(tensor: Any, p: Any = 2, dim: int = 1, eps: Any = 1e-12, out: None = None) -> Any:
    return tensor / np.maximum(_norm(tensor, p, dim, keepdim=True), eps)


def _cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: Any = 1e-8) -> Any:
    return np.sum(_normalize(x1, 2, dim, eps) * _normalize(x2, 2, dim, eps), dim)


_SAME_NAMES = """log log2 log10 log1p exp exp2 expm1 sqrt square reciprocal sign floor ceil trunc
    round sin cos tan sinh cosh tanh arccos arcsin arctan arctan2 arccosh arcsinh arctanh maximum
    minimum fmax fmin hypot logaddexp add subtract multiply divide negative absolute where clip sum
    prod mean cumsum cumprod amax amin nansum nan_to_num isnan isinf isfinite isclose allclose all
    any count_nonzero dot inner outer matmul einsum stack concatenate hstack vstack flip roll diag
    triu tril trace ravel zeros_like ones_like empty_like full_like full eye arange corrcoef
    quantile less greater"""
_OTHER_NAMES = {
    **{f"a{name}": f"arc{name}" for name in ("cos", "sin", "tan", "tan2", "cosh", "sinh", "tanh")},
    **{"abs": "absolute", "neg": "negative", "sub": "subtract", "mul": "multiply", "div": "divide"},
    **{"true_divide": "divide", "pow": "power", "clamp": "clip", "mm": "matmul", "mv": "matmul"},
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal"},
    **{"ne": "not_equal", "equal": "array_equal", "cat": "concatenate", "concat": "concatenate"},
    **{"clone": "copy", "tensor": "array", "as_tensor": "asarray", "from_numpy": "asarray"},
    **{"asarray": "asarray", "unsqueeze": "expand_dims", "flatten": "ravel", "numel": "size"},
    **{"transpose": "swapaxes", "t": "transpose", "diff": "diff", "Tensor.dim": "ndim"},
    **{"Tensor.item": "ndarray.item", "Tensor.tolist": "ndarray.tolist", "DoubleTensor": "array"},
    **{
        "FloatTensor": "array",
        "Tensor": "array",
        "sigmoid": "scipy.special.expit",
        "logit": "scipy.special.logit",
    },
    **{f"special.{name}": f"scipy.special.{name}" for name in ("entr", "xlogy", "xlog1py", "erf")},
    **{name: f"scipy.special.{name}" for name in ("xlogy", "erf")},
}
_FUNCTIONS: dict[str, Operation] = {
    **{name: _like(name) for name in _SAME_NAMES.split()},
    **{name: _like(other) for name, other in _OTHER_NAMES.items()},
    **{n: _choosing(n) for n in ("sort", "topk", "median", "argsort", "argmax", "argmin")},
    "max": _extreme("max"),
    "min": _extreme("min"),
    "zeros": lambda *sizes: call("numpy.zeros", _shape(sizes)),
    "ones": lambda *sizes: call("numpy.ones", _shape(sizes)),
    "linspace": lambda start, end, steps: call("numpy.linspace", start, end, steps),
    "reshape": lambda tensor, *sizes: np.reshape(tensor, _shape(sizes)),
    "squeeze": _squeeze,
    "gather": lambda tensor, dim, index: np.take_along_axis(tensor, index, dim),
    "masked_fill": lambda tensor, mask, value: np.where(mask, exact(value), tensor),
    "clamp_min": lambda tensor, min: np.maximum(exact(tensor), min),
    "clamp_max": lambda tensor, max: np.minimum(exact(tensor), max),
    "relu": lambda tensor, inplace=False: np.maximum(exact(tensor), 0),
    "rsqrt": lambda tensor: 1 / np.sqrt(exact(tensor)),
    "lerp": lambda start, end, weight: start + weight * (exact(end) - start),
    "var": _variance,
    "std": lambda *arguments, **options: np.sqrt(_variance(*arguments, **options)),
    "norm": _norm,
    "linalg.vector_norm": _vector_norm,
    "linalg.norm": lambda a, ord=None, dim=None, keepdim=False: np.linalg.norm(
        a, ord, dim, keepdim
    ),
    "dist": lambda a, b, p=2: _norm(exact(a) - b, p),
    "cdist": lambda a, b, p=2: _norm(exact(a)[..., None, :] - exact(b)[..., None, :, :], p, -1),
    "logsumexp": lambda tensor, dim, keepdim=False: logsumexp(tensor, dim, keepdims=keepdim),
    "softmax": lambda tensor, dim, _stacklevel=0: softmax(tensor, dim),
    "log_softmax": lambda tensor, dim, _stacklevel=0: np.log(softmax(tensor, dim)),
    "distributions.Categorical": _Categorical,
    "distributions.kl_divergence": lambda p, q: (p.probs * (p.logits - q.logits)).sum(-1),
    "cosine_similarity": _cosine_similarity,
    "pairwise_distance": lambda a, b, p=2, eps=1e-6, keepdim=False: _norm(
        exact(a) - b + eps, p, -1, keepdim
    ),
}
_FUNCTIONAL: dict[str, Operation] = {
    **{
        name: _FUNCTIONS[name]
        for name in ("softmax", "log_softmax", "relu", "cosine_similarity", "pairwise_distance")
    },
    "normalize": _normalize,
    "cross_entropy": _loss(_cross_entropy_terms),
    "kl_div": _loss(_kl_terms),
    "l1_loss": _loss(lambda a, b: abs(a - b)),
    "mse_loss": _loss(lambda a, b: (a - b) ** 2),
    "huber_loss": _loss(_huber_terms),
    "smooth_l1_loss": _loss(lambda a, b, beta=1: _huber_terms(a, b, beta) / beta),
}
_UNCHANGED = ("float", "double", "cpu", "detach", "contiguous", "numpy", "data")
_METHODS: dict[str, Operation] = {
    **dict.fromkeys(_UNCHANGED, lambda tensor: tensor),
    **{f"{name}_": _in_place(operation) for name, operation in _FUNCTIONS.items()},
    "to": _to,
    "type": cast,
    "long": partial(cast, dtype=int),
    "type_as": lambda tensor, _other: tensor,
    "view": _FUNCTIONS["reshape"],
    "where": lambda tensor, condition, other: np.where(condition, tensor, other),
    "device": lambda _tensor: sys.modules["torch"].device("cpu"),
}
OPERATIONS: dict[str, Operation] = {
    **{f"torch.{name}": operation for name, operation in _FUNCTIONS.items()},
    **{f"torch.nn.functional.{name}": operation for name, operation in _FUNCTIONAL.items()},
    **{f"torch.Tensor.{name}": operation for name, operation in _METHODS.items()},
}
