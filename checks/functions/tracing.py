"""A user's function as a formula for rows of all lengths, if it is one."""

import math
import sys
from collections.abc import Callable
from functools import partial, reduce
from types import FrameType
from typing import Any

import numpy as np

from headproof.checks.functions.mirror import Mirror, is_copied
from headproof.checks.functions.user_function import UserFunction
from headproof.theory.inputs import TOKENS
from headproof.theory.terms import Op, Term, UntraceableError, as_term, variable
from headproof.theory.terms.evaluation import evaluate
from headproof.theory.terms.floats import FLOATS
from headproof.theory.terms.term import elementwise

_AGREEMENT = 1e-4
_FLOAT_TYPES = ("None", "float64", "torch.float64")


def traced(function: UserFunction, tokens: int) -> Term | None:
    """The formula on the variables p and q. One that branches on a value or a length has none."""
    caught: list[type] = []

    def watch(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception":
            caught.append(argument[0])
        return watch if is_copied(frame) else None

    twin, tracer = Mirror(_Symbols()).copy(function.code), sys.gettrace()
    rows = variable("p", TOKENS), variable("q", TOKENS)
    try:
        sys.settrace(watch)
        term = as_term(twin(*rows))
    except Exception:
        return None
    finally:
        sys.settrace(tracer)
    # An error that the function caught has sent it down a path that real rows do not take.
    if term.ndim or not set(caught) <= {StopIteration, GeneratorExit}:
        return None
    return term if _agrees(term, function, tokens) else None


def _agrees(term: Term, function: UserFunction, tokens: int) -> bool:
    arithmetic = {**FLOATS, Op.APPLY: lambda x, name: getattr(np, name)(x)}
    for p, q in np.random.default_rng(0).dirichlet(np.full(tokens, 3), (3, 2)):
        value = evaluate([term], {"p": p, "q": q}, arithmetic)[id(term)]
        if not math.isclose(value, function(p, q), rel_tol=_AGREEMENT, abs_tol=_AGREEMENT**2):
            return False
    return True


def _unchanged(value: Any, dtype: Any = None, order: Any = None) -> Term:
    is_float = str(dtype) in _FLOAT_TYPES or np.dtype(dtype) == np.float64
    if not is_float:
        raise UntraceableError("only a conversion to float64 leaves a row as it is")
    return as_term(value)


def _log(x: Any, base: Any = None) -> Any:
    return np.log(as_term(x)) if base is None else _log(x) / _log(base)


def _norm(x: Term, ord: Any = None) -> Any:
    if x.ndim != 1:
        raise UntraceableError("only the norm of a vector can be traced")
    if ord is None:
        return np.sqrt(np.sum(x**2))
    if isinstance(ord, float):  # Only infinity is left as a float.
        return np.max(abs(x)) if ord > 0 else np.min(abs(x))
    return np.sum(abs(x) ** ord) ** (1 / as_term(ord))


def _clip(x: Term, a_min: Any = None, a_max: Any = None) -> Any:
    raised = x if a_min is None else np.maximum(x, a_min)
    return raised if a_max is None else np.minimum(raised, a_max)


def _extreme(pairwise: Callable[[Any, Any], Any], reduction: Callable[[Any], Any]) -> Any:
    return lambda *x: reduction(as_term(x[0])) if len(x) == 1 else reduce(pairwise, map(as_term, x))


def _rel_entr(x: Any, y: Any) -> Any:
    return x * (_log(x) - _log(y))


def _entropy(pk: Term, qk: Term | None = None, base: Any = None) -> Any:
    p = pk / pk.sum()
    nats = np.sum(-_rel_entr(p, 1) if qk is None else _rel_entr(p, qk / qk.sum()))
    return nats if base is None else nats / _log(base)


def _applying(name: str) -> Callable[[Any], Term]:
    return lambda x: elementwise(Op.APPLY, as_term(x), detail=name)


_IN_EVERY_LIBRARY: dict[str, Callable[..., Any]] = {
    "log": _log,
    "log2": partial(_log, base=2),
    "log10": partial(_log, base=10),
    "log1p": lambda x: _log(1 + x),
    "sqrt": lambda x: np.sqrt(as_term(x)),
    "exp": lambda x: np.exp(as_term(x)),
    "tanh": _applying("tanh"),
    "acos": _applying("arccos"),
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{
        f"{library}.{name}": operation
        for library in ("math", "numpy", "torch")
        for name, operation in _IN_EVERY_LIBRARY.items()
    },
    **dict.fromkeys(
        ("builtins.float", "numpy.asarray", "numpy.array", "torch.as_tensor", "torch.tensor"),
        _unchanged,
    ),
    "builtins.len": lambda x: x.shape[0] if isinstance(x, Term) else len(x),
    "builtins.max": _extreme(np.maximum, np.max),
    "builtins.min": _extreme(np.minimum, np.min),
    "builtins.sum": lambda x: x.sum(0) if isinstance(x, Term) else sum(x),
    "math.fabs": abs,
    "numpy.clip": _clip,
    "numpy.ptp": lambda x: x.max() - x.min(),
    "numpy.iscomplexobj": lambda x: False,
    "numpy.linalg.norm": _norm,
    "scipy.linalg.norm": _norm,
    "scipy.special.rel_entr": _rel_entr,
    "scipy.special.entr": lambda x: -_rel_entr(x, 1),
    "scipy.special.xlogy": lambda x, y: x * _log(y),
    "scipy.stats.entropy": _entropy,
    "torch.from_numpy": _unchanged,
    "torch.abs": abs,
    "torch.sum": lambda x: x.sum(),
}


class _Symbols:
    names = _OPERATIONS.keys()

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        return _OPERATIONS[name](*arguments, **options)

    def constant(self, value: Any) -> Any:
        return as_term(value) if isinstance(value, float) and math.isfinite(value) else value

    def owns(self, value: Any) -> bool:
        return isinstance(value, Term)

    def lookalike(self, value: Term) -> Any:
        if value.op is Op.CONSTANT:
            return 0.0
        return np.zeros(1) if value.ndim else np.float64()

    def as_written(self, value: Any) -> Any:
        return value
