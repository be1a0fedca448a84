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
from headproof.checks.exact.libraries.scipy import huber, logsumexp, softmax, xlogy

_NUMPY_OPTIONS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims", "shifts": "shift"}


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


def _reducing(name: str) -> Operation:
    def reduction(tensor: Any, dim: Any = None, keepdim: bool = False, **options: Any) -> Any:
        return _like(name)(tensor, **{"axis": dim, "keepdims": keepdim} | options)

    return reduction


def _moving(name: str) -> Operation:
    """Torch moves the entries' places about, and the entries are then looked up."""

    def move(*arguments: Any, **options: Any) -> Any:
        torch = sys.modules["torch"]
        pool: list[Any] = []

        def places(value: Any) -> Any:
            if not isinstance(value, Array):
                return torch.from_numpy(value) if isinstance(value, np.ndarray) else value
            pool.extend(value.entries.flat)
            return torch.arange(len(pool) - value.size, len(pool)).reshape(value.shape)

        def found(part: Any) -> Array:
            result = Array(Array(np.array(pool)).entries[part.numpy()])
            # This is a copy, so a write that torch would pass on to the original must fail.
            result.entries.flags.writeable = not np.may_share_memory(part.numpy(), given[0].numpy())
            return result

        given = [places(each) for each in (exact(arguments[0]), *arguments[1:])]
        function = getattr(torch.Tensor, name, None) or getattr(torch, name)
        moved = function(*given, **{key: places(value) for key, value in options.items()})
        return found(moved) if is_tensor(moved) else tuple(map(found, moved))

    return move


def _scatter(tensor: Any, dim: int, index: Any, src: Any = None, value: Any = None) -> Any:
    source = exact(value if src is None else src)
    source = source if source.ndim else np.broadcast_to(source, index.shape)
    return _moving("scatter")(tensor, dim, index, source)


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
    dtypes += [x.dtype for x in targets if isinstance(x, Array | np.ndarray)]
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


def _binary_cross_entropy_terms(input: Any, target: Any) -> Any:
    """Torch clamps each logarithm at −100."""
    hit, miss = (np.maximum(np.log(x), -100) for x in (input, 1 - input))
    return -target * hit - (1 - target) * miss


def _softplus(tensor: Any, beta: Any = 1, threshold: Any = 20) -> Any:
    scaled = beta * exact(tensor)
    return np.where(scaled > threshold, scaled, np.log1p(np.exp(scaled))) / beta


def _pad(tensor: Any, pad: Any, mode: str = "constant", value: Any = None) -> Any:
    if mode != "constant" or len(pad) != 2 or value:
        raise ValueError("only zeros can be added, along the last axis")
    return np.pad(exact(tensor), [*[(0, 0)] * (tensor.ndim - 1), pad])


def _softmax(tensor: Any, dim: int | None = None, _stacklevel: int = 0) -> Any:
    if dim is None and tensor.ndim > 2:
        raise ValueError("name the axis")
    return softmax(tensor, -1 if dim is None else dim)


def _normalize(tensor: Any, p: Any = 2, dim: int = 1, eps: Any = 1e-12, out: None = None) -> Any:
    return tensor / np.maximum(_norm(tensor, p, dim, keepdim=True), eps)


def _cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: Any = 1e-8) -> Any:
    return np.sum(_normalize(x1, 2, dim, eps) * _normalize(x2, 2, dim, eps), dim)


_SAME_NAMES = """log log2 log10 log1p exp exp2 expm1 sqrt square reciprocal sign floor ceil trunc
    round sin cos tan sinh cosh tanh arccos arcsin arctan arctan2 arccosh arcsinh arctanh maximum
    minimum fmax fmin hypot logaddexp add subtract multiply divide negative absolute where clip
    cumsum cumprod nansum nan_to_num isnan isinf isfinite isclose allclose all
    any count_nonzero dot inner outer matmul einsum stack concatenate hstack vstack flip roll diag
    triu tril trace ravel zeros_like ones_like empty_like full_like full eye arange corrcoef
    quantile less greater float_power nanmean vdot trapezoid cov atleast_2d logical_and
    logical_or"""
_MOVING = """expand expand_as repeat repeat_interleave tile index_select masked_select take
    take_along_dim gather split chunk unbind narrow permute unfold reshape_as view_as
    broadcast_tensors"""
_CHOOSING = "sort topk median kthvalue cummax cummin argsort argmax argmin"
_OTHER_NAMES = {
    **{f"a{name}": f"arc{name}" for name in ("cos", "sin", "tan", "tan2", "cosh", "sinh", "tanh")},
    **{"abs": "absolute", "neg": "negative", "sub": "subtract", "mul": "multiply", "div": "divide"},
    **{"bmm": "matmul", "sgn": "sign", "trapz": "trapezoid", "special.log1p": "log1p"},
    **{"Tensor.ndimension": "ndim", "Tensor.nelement": "size", "linalg.vecdot": "vecdot"},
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
    **{
        f"special.{name}": f"scipy.special.{name}"
        for name in ("entr", "xlogy", "xlog1py", "erf", "expit", "logit")
    },
    **{name: f"scipy.special.{name}" for name in ("xlogy", "erf")},
}
_FUNCTIONS: dict[str, Operation] = {
    **{name: _like(name) for name in _SAME_NAMES.split()},
    **{name: _like(other) for name, other in _OTHER_NAMES.items()},
    **{name: _reducing(name) for name in ("sum", "prod", "mean", "amax", "amin")},
    **{name: _moving(name) for name in _MOVING.split()},
    **{name: _choosing(name) for name in _CHOOSING.split()},
    "max": _extreme("max"),
    "min": _extreme("min"),
    "zeros": lambda *sizes: call("numpy.zeros", _shape(sizes)),
    "ones": lambda *sizes: call("numpy.ones", _shape(sizes)),
    "linspace": lambda start, end, steps: call("numpy.linspace", start, end, steps),
    "reshape": lambda tensor, *sizes: np.reshape(tensor, _shape(sizes)),
    "squeeze": _squeeze,
    "scatter": _scatter,
    "nonzero": lambda tensor: np.argwhere(exact(tensor) != 0),
    "searchsorted": lambda ordered, values, *, right=False: np.searchsorted(
        exact(ordered), values, "right" if right else "left"
    ),
    "is_floating_point": lambda tensor: isinstance(tensor, Array),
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
    "logcumsumexp": lambda tensor, dim: np.log(np.cumsum(np.exp(tensor), dim)),
    **dict.fromkeys(("softmax", "special.softmax"), _softmax),
    **dict.fromkeys(
        ("log_softmax", "special.log_softmax"),
        lambda *x, **options: np.log(_softmax(*x, **options)),
    ),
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
    "huber_loss": _loss(lambda a, b, delta=1: huber(delta, a - b)),
    "smooth_l1_loss": _loss(lambda a, b, beta=1: huber(beta, a - b) / beta),
    "binary_cross_entropy": _loss(_binary_cross_entropy_terms),
    "softplus": _softplus,
    "pad": _pad,
}
_UNCHANGED = ("double", "cpu", "detach", "contiguous", "numpy", "data")
_METHODS: dict[str, Operation] = {
    **dict.fromkeys(_UNCHANGED, lambda tensor: tensor),
    **{f"{name}_": _in_place(operation) for name, operation in _FUNCTIONS.items()},
    **dict.fromkeys(("float", "half", "bfloat16"), np.copy),
    **dict.fromkeys(("fill_", "copy_"), _in_place(lambda _tensor, value: value)),
    "zero_": _in_place(lambda _tensor: 0),
    "new_zeros": lambda _tensor, *sizes: call("numpy.zeros", _shape(sizes)),
    "new_ones": lambda _tensor, *sizes: call("numpy.ones", _shape(sizes)),
    "new_full": lambda _tensor, size, fill_value: call("numpy.full", size, fill_value),
    "new_tensor": lambda _tensor, data: np.copy(exact(data)),
    "requires_grad": lambda _tensor: False,
    "bool": partial(cast, dtype=bool),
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
