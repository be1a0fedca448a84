"""Torch's functions and tensor methods, in terms of NumPy's. Torch itself is never imported:
these run only once the user's function has brought it in."""

import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from headproof.checks.libraries.arrays import Operation, StandIn, call, cast, lifted
from headproof.checks.libraries.numpy_arrays import shape_of
from headproof.checks.libraries.numpy_reductions import vector_norm
from headproof.checks.libraries.scipy import cho_solve, logsumexp, softmax, solve_triangular

_NUMPY_OPTIONS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims", "shifts": "shift"}


class Chosen(NamedTuple):
    values: Any
    indices: Any


class _Categorical:
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        if probs is None:
            self.probs = softmax(logits, -1).passing_for(True)
            self.logits = self.probs.log()
        else:
            eps = np.finfo(float).eps  # Torch clamps by this before it takes the logarithm.
            self.probs = (probs / np.sum(probs, -1, keepdims=True)).passing_for(True)
            self.logits = self.probs.clamp(eps, 1 - lifted(eps)).log()

    def entropy(self) -> Any:
        return -(self.probs * self.logits).sum(-1)


def _like(name: str) -> Operation:
    def operation(*arguments: Any, **options: Any) -> Any:
        renamed = {_NUMPY_OPTIONS.get(key, key): value for key, value in options.items()}
        return call(name if "scipy" in name else f"numpy.{name}", *arguments, **renamed)

    return operation


def _in_place(name: str) -> Operation:
    def update(tensor: StandIn, *arguments: Any, **options: Any) -> StandIn:
        tensor[...] = call(f"torch.{name}", tensor, *arguments, **options)
        return tensor

    return update


def _filling(tensor: StandIn, value: Any = 0) -> StandIn:
    tensor[...] = value
    return tensor


def _reducing(name: str) -> Operation:
    def reduction(tensor: Any, dim: Any = None, keepdim: bool = False, **options: Any) -> Any:
        axis = (tuple(dim) or None) if isinstance(dim, list | tuple) else dim
        return _like(name)(tensor, **{"axis": axis, "keepdims": keepdim} | options)

    return reduction


def _extreme(name: str) -> Operation:
    def extreme(tensor: Any, *arguments: Any, **options: Any) -> Any:
        if not arguments and not options:
            return call(f"numpy.{name}", tensor)
        if arguments and not isinstance(arguments[0], int):
            return call(f"numpy.{name}imum", tensor, *arguments, **options)
        return call(f"torch.{name}.along", tensor, *arguments, **options)

    return extreme


def _to(tensor: Any, *targets: Any) -> Any:
    dtypes = [x for x in targets if isinstance(x, sys.modules["torch"].dtype)]
    dtypes += [x.dtype for x in targets if isinstance(x, StandIn | np.ndarray)]
    return cast(tensor, dtypes[0]) if dtypes else tensor


def norm(tensor: Any, p: Any = 2, dim: Any = None, keepdim: bool = False) -> Any:
    if isinstance(p, str) and p == "nuc":
        return np.linalg.norm(lifted(tensor), "nuc", dim, keepdim)
    order = 2 if p is None or isinstance(p, str) else p
    return vector_norm(tensor, axis=dim, keepdims=keepdim, ord=order)


def _variance(
    tensor: Any, dim: Any = None, *, unbiased: bool = True, correction: int = 1, **options: Any
) -> Any:
    return _like("var")(tensor, dim, ddof=correction if unbiased else 0, **options)


def _squeeze(tensor: Any, dim: int | None = None) -> Any:
    return np.squeeze(tensor, dim) if dim is None or tensor.shape[dim] == 1 else tensor


def _flatten(tensor: Any, start_dim: int = 0, end_dim: int = -1) -> Any:
    shape = lifted(tensor).shape
    return np.reshape(tensor, (*shape[:start_dim], -1, *shape[end_dim:][1:]))


def _softmax(tensor: Any, dim: int | None = None, _stacklevel: int = 0) -> Any:
    if dim is None and tensor.ndim > 2:
        raise ValueError("name the axis")
    return softmax(tensor, -1 if dim is None else dim)


def normalize(tensor: Any, p: Any = 2, dim: int = 1, eps: Any = 1e-12, out: Any = None) -> Any:
    return np.divide(lifted(tensor), np.maximum(norm(tensor, p, dim, keepdim=True), eps), out=out)


def _cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: Any = 1e-8) -> Any:
    return np.sum(normalize(x1, 2, dim, eps) * normalize(x2, 2, dim, eps), dim)


def _cdist(x1: Any, x2: Any, p: Any = 2, compute_mode: str = "") -> Any:
    return norm(lifted(x1)[..., None, :] - lifted(x2)[..., None, :, :], p, -1)


def _triangle(name: str) -> Operation:
    return lambda tensor, diagonal=0: call(f"numpy.{name}", tensor, diagonal)


_SAME_NAMES = """log log2 log10 log1p exp exp2 expm1 sqrt square reciprocal sign floor ceil trunc
    round sin cos tan sinh cosh tanh arccos arcsin arctan arctan2 arccosh arcsinh arctanh maximum
    minimum fmax fmin hypot logaddexp add subtract multiply divide negative absolute where clip
    cumsum cumprod nansum isnan isinf isfinite isclose allclose all any count_nonzero dot inner
    outer matmul einsum stack concatenate hstack vstack flip roll diag trace ravel zeros_like
    ones_like empty_like full_like full eye arange corrcoef quantile less greater float_power
    nanmean vdot trapezoid cov atleast_2d logical_and logical_or logical_not diff asarray kron
    swapaxes moveaxis broadcast_to linalg.solve linalg.inv linalg.det linalg.slogdet
    linalg.svdvals linalg.eigvalsh linalg.matrix_power linalg.multi_dot"""
_OTHER_NAMES = {
    **{f"a{name}": f"arc{name}" for name in ("cos", "sin", "tan", "tan2", "cosh", "sinh", "tanh")},
    **{"abs": "absolute", "neg": "negative", "sub": "subtract", "mul": "multiply", "div": "divide"},
    **{"bmm": "matmul", "sgn": "sign", "trapz": "trapezoid", "special.log1p": "log1p"},
    **{"Tensor.ndimension": "ndim", "Tensor.nelement": "size", "linalg.vecdot": "vecdot"},
    **{"true_divide": "divide", "pow": "power", "clamp": "clip", "mm": "matmul", "mv": "matmul"},
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal"},
    **{"ne": "not_equal", "equal": "array_equal", "cat": "concatenate", "concat": "concatenate"},
    **{"clone": "copy", "tensor": "array", "as_tensor": "asarray", "from_numpy": "asarray"},
    **{"unsqueeze": "expand_dims", "numel": "size", "movedim": "moveaxis", "Tensor.dim": "ndim"},
    **{"transpose": "swapaxes", "t": "transpose", "Tensor.mT": "ndarray.mT", "ger": "outer"},
    **{"Tensor.item": "ndarray.item", "Tensor.tolist": "ndarray.tolist", "nonzero": "argwhere"},
    **{"inverse": "linalg.inv", "det": "linalg.det", "matrix_power": "linalg.matrix_power"},
    **{"slogdet": "linalg.slogdet", "permute": "ndarray.transpose", "reshape": "ndarray.reshape"},
    **{"Tensor.view": "ndarray.reshape", "sigmoid": "scipy.special.expit"},
    **dict.fromkeys(("DoubleTensor", "FloatTensor", "Tensor"), "array"),
    **{
        f"special.{name}": f"scipy.special.{name}"
        for name in ("entr", "xlogy", "xlog1py", "erf", "expit", "logit")
    },
    **{name: f"scipy.special.{name}" for name in ("xlogy", "erf", "logit")},
}
_FUNCTIONS: dict[str, Operation] = {
    **{name: _like(name) for name in _SAME_NAMES.split()},
    **{name: _like(other) for name, other in _OTHER_NAMES.items()},
    **{name: _reducing(name) for name in ("sum", "prod", "mean", "amax", "amin")},
    **{name: _extreme(name) for name in ("max", "min")},
    **{name: _triangle(name) for name in ("tril", "triu")},
    **dict.fromkeys(("softmax", "special.softmax"), _softmax),
    **dict.fromkeys(
        ("log_softmax", "special.log_softmax"),
        lambda *x, **options: np.log(_softmax(*x, **options)),
    ),
    **dict.fromkeys(("reshape_as", "view_as"), lambda x, other: np.reshape(x, other.shape)),
    "zeros": lambda *sizes: call("numpy.zeros", shape_of(sizes)),
    "ones": lambda *sizes: call("numpy.ones", shape_of(sizes)),
    "linspace": lambda start, end, steps: call("numpy.linspace", start, end, steps),
    "squeeze": _squeeze,
    "flatten": _flatten,
    "diag_embed": lambda tensor: lifted(tensor)[..., None] * call("numpy.eye", tensor.shape[-1]),
    "tensordot": lambda a, b, dims=2: call("numpy.tensordot", a, b, dims),
    "searchsorted": lambda ordered, values, *, right=False: np.searchsorted(
        lifted(ordered), values, "right" if right else "left"
    ),
    "is_floating_point": lambda tensor: tensor.dtype.kind == "f",
    "nan_to_num": lambda tensor, *rest, **options: np.nan_to_num(tensor, True, *rest, **options),
    "masked_select": lambda tensor, mask: lifted(tensor)[mask],
    "masked_fill": lambda tensor, mask, value: call("numpy.where", mask, value, tensor),
    "clamp_min": lambda tensor, min: np.maximum(lifted(tensor), min),
    "clamp_max": lambda tensor, max: np.minimum(lifted(tensor), max),
    "relu": lambda tensor, inplace=False: np.maximum(
        lifted(tensor), 0, out=tensor if inplace else None
    ),
    "rsqrt": lambda tensor: 1 / np.sqrt(lifted(tensor)),
    "lerp": lambda start, end, weight: start + weight * (lifted(end) - start),
    "var": _variance,
    "std": lambda *arguments, **options: np.sqrt(_variance(*arguments, **options)),
    "norm": norm,
    "linalg.vector_norm": lambda x, ord=2, dim=None, keepdim=False: norm(x, ord, dim, keepdim),
    "linalg.matrix_norm": lambda a, ord="fro", dim=(-2, -1), keepdim=False: np.linalg.norm(
        lifted(a), ord, dim, keepdim
    ),
    "linalg.norm": lambda a, ord=None, dim=None, keepdim=False: np.linalg.norm(
        lifted(a), ord, dim, keepdim
    ),
    "logdet": lambda a: np.log(call("numpy.linalg.det", a)),
    "linalg.solve_triangular": lambda a, b, *, upper: solve_triangular(a, b, lower=not upper),
    "cholesky_solve": lambda b, factor, upper=False: cho_solve((factor, not upper), b),
    "dist": lambda a, b, p=2: norm(lifted(a) - b, p),
    "cdist": _cdist,
    "pdist": lambda rows, p=2: _cdist(rows, rows, p)[np.triu_indices(len(rows), 1)],
    "logsumexp": lambda tensor, dim, keepdim=False: logsumexp(tensor, dim, keepdims=keepdim),
    "logcumsumexp": lambda tensor, dim: np.log(np.cumsum(np.exp(tensor), dim)),
    "distributions.Categorical": _Categorical,
    "distributions.kl_divergence": lambda p, q: (p.probs * (p.logits - q.logits)).sum(-1),
    "cosine_similarity": _cosine_similarity,
    "pairwise_distance": lambda x1, x2, p=2, eps=1e-6, keepdim=False: norm(
        lifted(x1) - x2 + eps, p, -1, keepdim
    ),
}
_UNCHANGED = ("cpu", "detach", "contiguous", "numpy", "data")
_CASTS = {"float": "float32", "half": "float16", "bfloat16": "float16"}
_METHODS: dict[str, Operation] = {
    **dict.fromkeys(_UNCHANGED, lambda tensor: tensor),
    **{f"{name}_": _in_place(name) for name in (*_FUNCTIONS, "scatter")},
    **{name: lambda tensor, to=to: cast(np.copy(tensor), to) for name, to in _CASTS.items()},
    **dict.fromkeys(("fill_", "copy_", "zero_"), _filling),
    **dict.fromkeys(("requires_grad", "is_cuda"), lambda _tensor: False),
    **dict.fromkeys(("long", "int"), partial(cast, dtype=int)),
    "double": partial(cast, dtype=float),
    "new_zeros": lambda _tensor, *sizes: call("numpy.zeros", shape_of(sizes)),
    "new_ones": lambda _tensor, *sizes: call("numpy.ones", shape_of(sizes)),
    "new_full": lambda _tensor, size, fill_value: call("numpy.full", size, fill_value),
    "new_tensor": lambda _tensor, data: np.copy(lifted(data)),
    "bool": partial(cast, dtype=bool),
    "to": _to,
    "type": cast,
    "type_as": _to,
    "where": lambda tensor, condition, other: np.where(condition, tensor, other),
    "device": lambda _tensor: sys.modules["torch"].device("cpu"),
}
OPERATIONS: dict[str, Operation] = {
    **{f"torch.{name}": operation for name, operation in _FUNCTIONS.items()},
    **{f"torch.Tensor.{name}": operation for name, operation in _METHODS.items()},
}
