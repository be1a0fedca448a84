"""Python's own functions of floats: the built-in ones, `math` and `statistics`."""

import math
from collections.abc import Iterable
from decimal import Decimal
from functools import partial, reduce
from typing import Any

import numpy as np

from headproof.checks.libraries.arrays import Operation, StandIn, call, lifted, numbers_in_use


def _float(value: Any = 0) -> Any:
    if isinstance(value, str):
        value, typed = float(value), Decimal(value)
        if typed.is_finite() and typed != Decimal(repr(value)):
            raise numbers_in_use().refusal("it reads a number from text, and no float holds it")
    if isinstance(value, float) and math.isinf(value):
        return value
    number = call("astype", lifted(value).item(), "float64")
    number.is_ambiguous = False
    return number


def _extreme(original: Operation, continuous: Operation) -> Operation:
    """`max` or `min`. On numbers it needs no comparison, which two close balls would fail."""

    def extreme(*arguments: Any, **options: Any) -> Any:
        items = list(arguments[0]) if len(arguments) == 1 else arguments
        numbers = all(isinstance(item, StandIn | int | float) for item in items)
        if options or not numbers or any(call("numpy.isnan", item) for item in items):
            return original(items, **options)
        if not any(isinstance(item, StandIn) for item in items):
            return original(items)
        return reduce(continuous, items)

    return extreme


def _checked(name: str) -> Operation:
    """`math` raises where NumPy returns NaN or infinity, and code may rely on that."""

    def function(*numbers: Any) -> Any:
        given = [*map(_float, numbers)]
        return call("require_defined", call(f"numpy.{name}", *given), *given)

    return function


def _require_defined(result: Any, *numbers: Any) -> Any:
    if not np.isfinite(result) and all(map(np.isfinite, numbers)):
        raise ValueError("math domain error")
    return result


def _getattr(value: Any, name: str, *default: Any) -> Any:
    numbers = numbers_in_use()
    if not isinstance(value, StandIn):
        return getattr(value, name, *default)
    if not numbers.ask(lambda seen: hasattr(seen, name), value):
        return getattr(object(), name, *default)
    if name.startswith("_"):
        raise numbers.refusal(f"it reads {name}")
    return getattr(value, name)


def _log(x: Any, base: Any = None) -> Any:
    log = _checked("log")
    return log(x) if base is None else log(x) / log(base)


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0) -> bool:
    a, b = _float(a), _float(b)
    if np.isinf(a) or np.isinf(b):
        return bool(a == b)
    return bool(abs(a - b) <= np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol))


def _over_items(name: str, **options: Any) -> Operation:
    def reduction(items: Iterable[Any]) -> Any:
        return call(f"numpy.{name}", list(items), **options)

    return reduction


_SAME_NAMES = "sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh fabs degrees"
_MATH: dict[str, Operation] = {
    **{name: _checked(name) for name in _SAME_NAMES.split()},
    **{f"a{n}": _checked(f"arc{n}") for n in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    **{name: partial(call, f"numpy.{name}") for name in ("isnan", "isinf", "isfinite")},
    "log": _log,
    "pow": _checked("power"),
    "copysign": _checked("copysign"),
    "floor": lambda x: int(np.floor(_float(x))),
    "ceil": lambda x: int(np.ceil(_float(x))),
    "hypot": lambda *sides: np.linalg.norm(lifted(sides)),
    "dist": lambda p, q: np.linalg.norm(lifted(list(p)) - list(q)),
    "fsum": _over_items("sum"),
    "isclose": _isclose,
    "erf": lambda x: call("scipy.special.erf", _float(x)),
}
OPERATIONS: dict[str, Operation] = {
    **{f"math.{name}": operation for name, operation in _MATH.items()},
    "require_defined": _require_defined,
    "builtins.getattr": _getattr,
    "builtins.float": _float,
    "builtins.max": _extreme(max, np.maximum),
    "builtins.min": _extreme(min, np.minimum),
    "statistics.mean": _over_items("mean"),
    "statistics.fmean": _over_items("mean"),
    "statistics.geometric_mean": lambda items: np.exp(np.mean(np.log(lifted(list(items))))),
    "statistics.variance": _over_items("var", ddof=1),
    "statistics.stdev": _over_items("std", ddof=1),
    "statistics.correlation": lambda x, y: np.corrcoef(lifted(x), lifted(y))[0, 1],
    "statistics.pvariance": _over_items("var"),
    "statistics.pstdev": _over_items("std"),
}
