"""The four default dissimilarities for all pairs of heads, in one compiled pass on the CPU.

One query's rows stay in cache from its logits to its sums. All is float64, and each total is a
sum of non-negative terms, so nearly equal heads and near-total sinks keep their digits.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

IDS = ("js", "tv", "sqhellinger", "cosine")
FACTS = ("lse", "mean_logit", "sink_mass", "sink_is_argmax")

# Shares are held above e^-345 (1e-150), so that no product of two is zero or subnormal.
_LOG_FLOOR = -345.0
_LANES = 16
_NEARLY_EQUAL = 4e-4

# One head's content row in five forms, and what is known of it as a whole.
_SHARE, _LOG_SHARE, _ROOT_SHARE, _DIRECTION, _WEIGHT = range(5)
_S, _X, _LOG_S, _LOG_X, _ROOT_S, _ROOT_X, _SIN, _COS = range(8)


def _polynomial(function: Callable[[Floats], Floats], degree: int, low: float, high: float) -> Any:
    """Coefficients, highest first, of a near-best polynomial for `function` on [low, high]."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, domain=[low, high])
    return tuple(map(float, fit.convert(kind=np.polynomial.Polynomial).coef[::-1]))


# The C library's exp and log do not vectorise, and polynomials do.
_ATANH_TAIL = _polynomial(lambda v: (np.arctanh(v**0.5) / v**0.5 - 1) / v, 5, 0, 1 / 9)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


def _compiled(function: Function) -> Function:
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract", "nsz"},
    }
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # There is nowhere to write the cache.
        return cast(Function, numba.njit(function, **options))


def _inlined(function: Function) -> Function:
    options: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
    return cast(Function, numba.njit(function, forceinline=True, **options))


def _typed_float_from_bits(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(numba.float64))

    return numba.float64(numba.int64), generate


_float_from_bits: Any = intrinsic(_typed_float_from_bits)


@_inlined
def _horner(coefficients: tuple[float, ...], x: float) -> float:
    value = coefficients[0]
    for index in range(1, len(coefficients)):
        value = value * x + coefficients[index]
    return value


@_inlined
def _exp(x: float) -> float:
    """e^x for −700 < x ≤ 0."""
    twos = np.int32(x * (1 / math.log(2)) - 0.5)
    scale: float = _float_from_bits((np.int64(twos) + 1023) << 52)
    return _horner(_EXP_SERIES, x - float(twos) * math.log(2)) * scale


@_inlined
def _js_term(p: float, q: float, gap: float, log_ratio: float) -> float:
    """(p ln(p/m) + q ln(q/m)) / 2, given `gap` = |p − q| and `log_ratio` = |ln p − ln q|."""
    total = p + q
    w = gap / (2 * total + gap)
    half_log = w + w * w * w * _horner(_ATANH_TAIL, w * w)  # ln(max(p, q) / m) / 2
    apart = total * half_log - 0.5 * (p if p < q else q) * log_ratio
    return gap * log_ratio * 0.125 if log_ratio < _NEARLY_EQUAL else apart


@_compiled
def _content_keys(logits: Floats, sink: int, keys: NDArray[np.uint64]) -> int:
    count = 0
    for key in range(len(logits)):
        keys[count] = key
        count += (logits[key] != -np.inf) & (key != sink)
    return count


@_compiled
def _read_head(
    logits: Floats,
    keys: NDArray[np.uint64],
    sink_logit: float,
    row: Floats,
    whole: Floats,
    facts: Floats,
) -> None:
    """Split one head's logits into its content `row`, its sink's share and its `facts`."""
    count = len(keys)
    top, logit_sum = -np.inf, 0.0
    for i in range(count):
        logit = float(logits[keys[i]])
        row[_LOG_SHARE, i] = logit
        logit_sum += logit
        top = logit if logit > top else top
    total, squares = 0.0, 0.0
    for i in range(count):
        shifted = row[_LOG_SHARE, i] - top
        shifted = shifted if shifted > _LOG_FLOOR else _LOG_FLOOR
        root = _exp(0.5 * shifted)
        row[_LOG_SHARE, i], row[_ROOT_SHARE, i] = shifted, root
        total += root * root
        squares += (root * root) * (root * root)
    log_total = math.log(total)
    log_odds = _difference(top, sink_logit) + log_total
    excess = math.log1p(math.exp(-abs(log_odds)))
    log_s, log_x = _log_share(-log_odds, excess), _log_share(log_odds, excess)
    s, x, norm = math.exp(log_s), math.exp(log_x), math.sqrt(squares)
    to_share, to_root, to_direction = 1 / total, 1 / math.sqrt(total), 1 / norm
    for i in range(count):
        unscaled = row[_ROOT_SHARE, i] * row[_ROOT_SHARE, i]
        row[_SHARE, i] = unscaled * to_share
        row[_WEIGHT, i] = unscaled * to_share * x
        row[_DIRECTION, i] = unscaled * to_direction
        row[_ROOT_SHARE, i] *= to_root
        row[_LOG_SHARE, i] -= log_total
    for i in range(count, count + _LANES):  # Padding that is the same in every head adds nothing.
        for form in range(len(row)):
            row[form, i] = 1e-300

    content_norm = x * norm * to_share
    length = math.sqrt(s * s + content_norm * content_norm)
    whole[_S], whole[_X], whole[_LOG_S], whole[_LOG_X] = s, x, log_s, log_x
    whole[_ROOT_S], whole[_ROOT_X] = math.sqrt(s), math.sqrt(x)
    whole[_SIN], whole[_COS] = s / length, content_norm / length
    seen = sink_logit != -np.inf
    facts[0] = (sink_logit if log_odds < 0 else top + log_total) + excess
    facts[1] = (logit_sum + sink_logit) / (count + 1) if seen else logit_sum / count
    facts[2] = math.exp(min(-log_odds, 0.0) - excess)
    facts[3] = sink_logit >= top


@_inlined
def _difference(a: float, b: float) -> float:
    """a − b, which the compiler may not regroup: logits can be large and close."""
    return a - b


@_inlined
def _log_share(log_odds: float, excess: float) -> float:
    return max(min(log_odds, 0.0) - excess, _LOG_FLOOR)


@_compiled
def _add_pairs(rows: Floats, wholes: Floats, count: int, sums: Floats) -> None:
    """Add one query to `sums` [H, H, id, part], above the diagonal."""
    padded = (count + _LANES - 1) // _LANES * _LANES
    for g in range(len(rows)):
        for h in range(g + 1, len(rows)):
            log_rho = _difference(wholes[g, _LOG_X], wholes[h, _LOG_X])
            js_drop = js_rest = tv_drop = tv_rest = hellinger = cosine = 0.0
            for i in range(padded):
                a, b = rows[g, _SHARE, i], rows[h, _SHARE, i]
                p, q = rows[g, _WEIGHT, i], rows[h, _WEIGHT, i]
                log_ratio = _difference(rows[g, _LOG_SHARE, i], rows[h, _LOG_SHARE, i])
                js_drop += _js_term(a, b, abs(a - b), abs(log_ratio))
                js_rest += _js_term(p, q, abs(p - q), abs(log_ratio + log_rho))
                tv_drop += abs(a - b)
                tv_rest += abs(p - q)
                hellinger += (rows[g, _ROOT_SHARE, i] - rows[h, _ROOT_SHARE, i]) ** 2
                cosine += (rows[g, _DIRECTION, i] - rows[h, _DIRECTION, i]) ** 2

            s, x, t, y = wholes[g, _S], wholes[g, _X], wholes[h, _S], wholes[h, _X]
            gap = abs(s - t) if s + t < 1 else abs(x - y)
            js_masses = _js_term(x, y, gap, abs(log_rho))
            js_sinks = _js_term(s, t, gap, abs(wholes[g, _LOG_S] - wholes[h, _LOG_S]))
            roots = wholes[g, _ROOT_X] * wholes[h, _ROOT_X]
            cosines = wholes[g, _COS] * wholes[h, _COS]
            parts = (
                (js_drop, js_sinks + js_masses, max(js_rest - js_masses, 0.0)),
                (tv_drop / 2, gap, max(tv_rest - gap, 0.0) / 2),
                (hellinger / 2, _chord(wholes, g, h, _ROOT_S, _ROOT_X), roots * hellinger / 2),
                (cosine / 2, _chord(wholes, g, h, _SIN, _COS), cosines * cosine / 2),
            )
            for kind in range(4):
                for part in range(3):
                    sums[g, h, kind, part] += parts[kind][part]


@_inlined
def _chord(wholes: Floats, g: int, h: int, first: int, second: int) -> float:
    """One minus the cosine between two unit vectors in the plane."""
    across, along = wholes[g, first] - wholes[h, first], wholes[g, second] - wholes[h, second]
    return float(across * across + along * along) / 2


@_compiled
def measure_queries(
    logits: Floats, sinks: NDArray[np.int64], queries: NDArray[np.int64], facts: Floats, pairs: bool
) -> Floats:
    """Sums [window, H, H, id, part] over `queries`, of logits [window, H, query, key].

    The parts are drop, sink and content, above the diagonal, and only if `pairs` is set.
    Fills in `facts` [window, query, H, fact] for those queries.
    """
    windows, heads, _, width = logits.shape
    sums = np.zeros((windows, heads, heads, 4, 3))
    rows, wholes = np.empty((heads, 5, width + _LANES + 8)), np.empty((heads, 8))
    keys = np.empty(width, np.uint64)
    for window in range(windows):
        sink = sinks[window]
        for query in queries:
            count = _content_keys(logits[window, 0, query], sink, keys)
            for head in range(heads):
                own, known = logits[window, head, query], facts[window, query, head]
                sink_logit = float(own[sink]) if sink < width else -np.inf
                if count:
                    _read_head(own, keys[:count], sink_logit, rows[head], wholes[head], known)
                else:
                    known[0], known[1], known[2], known[3] = sink_logit, sink_logit, 1.0, 1.0
            if count and pairs:
                _add_pairs(rows, wholes, count, sums[window])
    return sums
