"""SciPy's compiled functions. Those written in plain Python, as in `scipy.spatial.distance`, need
no entry: their own source is run, like the user's."""

import math
import sys
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Operation, exact, ranks
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.libraries.numpy_ufuncs import entrywise
from headproof.checks.exact.reals import Real


class _Test(NamedTuple):
    """The p-value has no exact version, and None fails as soon as it is used."""

    statistic: Any
    pvalue: None = None

    @property
    def correlation(self) -> Any:
        return self.statistic


def _xlogy(x: Real, y: Real) -> Real:
    if reals.known_sign(x) == 0 and not reals.is_nan(y):
        return reals.ZERO
    return reals.multiply(x, reals.apply("log", y))


def _rel_entr(x: Real, y: Real) -> Real:
    if reals.is_nan(x) or reals.is_nan(y):
        return math.nan
    if reals.sign(x) > 0 and reals.sign(y) > 0:
        return _xlogy(x, reals.divide(x, y))
    return reals.ZERO if reals.sign(x) == 0 and reals.sign(y) >= 0 else math.inf


def _erf(x: Real) -> Real:
    if isinstance(x, float):
        raise ValueError("erf needs a finite number")
    if reals.known_sign(x) == 0:
        return reals.ZERO
    return Ball(arb.erf(reals.enclosure(x)), "erf", (x,))


xlogy, rel_entr = entrywise(_xlogy, 2), entrywise(_rel_entr, 2)


def logsumexp(a: Any, axis: Any = None, b: Any = 1, keepdims: bool = False) -> Any:
    return np.log(np.sum(b * np.exp(exact(a)), axis, keepdims=keepdims))


def softmax(x: Any, axis: Any = None) -> Any:
    weights = np.exp(exact(x))
    return weights / np.sum(weights, axis, keepdims=True)


def _entropy(pk: Any, qk: Any = None, base: Any = None, axis: int = 0) -> Any:
    def normalised(weights: Any) -> Any:
        return exact(weights) / np.sum(exact(weights), axis, keepdims=True)

    p = normalised(pk)
    nats = np.sum(-rel_entr(p, 1) if qk is None else rel_entr(p, normalised(qk)), axis)
    return nats if base is None else nats / np.log(exact(base))


def _rankdata(a: Any, *rest: Any, **options: Any) -> Any:
    return sys.modules["scipy.stats"].rankdata(ranks(a), *rest, **options)


def _power_divergence(f_obs: Any, f_exp: Any, *, lambda_: Any = 1) -> _Test:
    observed, power = exact(f_obs), exact(lambda_)
    if observed.ndim != 1 or abs(np.sum(observed - f_exp)) > 1e-9 * np.sum(observed):
        raise ValueError("only vectors with equal sums are supported")
    if power == 0 or power == -1:
        return _Test(
            2 * np.sum(rel_entr(observed, f_exp) if power == 0 else rel_entr(f_exp, observed))
        )
    if power == 1:
        return _Test(np.sum((observed - f_exp) ** 2 / f_exp))
    return _Test(2 * np.sum(observed * ((observed / f_exp) ** power - 1)) / (power * (power + 1)))


def huber(delta: Any, r: Any) -> Any:
    inner = np.minimum(abs(exact(r)), delta)
    return inner * (abs(exact(r)) - inner / 2)


def _pearsonr(x: Any, y: Any) -> _Test:
    return _Test(np.corrcoef(exact(x), exact(y))[0, 1])


def _kendalltau(x: Any, y: Any) -> _Test:
    a, b = (np.sign(np.subtract.outer(r, r)).astype(int) for r in (ranks(x), ranks(y)))
    return _Test(np.sum(a * b) / np.sqrt(exact(np.sum(a * a)) * np.sum(b * b)))


def cdist(first: Any, second: Any, metric: Any = "euclidean", **options: Any) -> Any:
    between = _METRICS[metric] if isinstance(metric, str) else metric
    return exact([[between(u, v, **options) for v in exact(second)] for u in exact(first)])


def _pdist(rows: Any, metric: Any = "euclidean", **options: Any) -> Any:
    pairs = combinations(exact(rows), 2)
    return exact([cdist([u], [v], metric, **options)[0, 0] for u, v in pairs])


def _jensenshannon(u: Any, v: Any) -> Any:
    p, q = u / np.sum(u), v / np.sum(v)
    return np.sqrt(np.sum(rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)) / 2)


def _minkowski(u: Any, v: Any, p: Any = 2) -> Any:
    return np.linalg.norm(u - v, p)


_METRICS: dict[str, Operation] = {
    "euclidean": lambda u, v: np.linalg.norm(u - v),
    "sqeuclidean": lambda u, v: np.sum((u - v) ** 2),
    "cityblock": lambda u, v: np.sum(abs(u - v)),
    "chebyshev": lambda u, v: np.max(abs(u - v)),
    "minkowski": _minkowski,
    "canberra": lambda u, v: np.nansum(abs(u - v) / (abs(u) + abs(v))),
    "braycurtis": lambda u, v: np.sum(abs(u - v)) / np.sum(abs(u + v)),
    "jensenshannon": _jensenshannon,
    "cosine": lambda u, v: 1 - u @ v / np.sqrt((u @ u) * (v @ v)),
    "correlation": lambda u, v: 1 - _pearsonr(u, v).statistic,
}
OPERATIONS: dict[str, Operation] = {
    "math.erf": entrywise(_erf, 1),
    "scipy.special.erf": entrywise(_erf, 1),
    "scipy.special.xlogy": xlogy,
    "scipy.special.xlog1py": lambda x, y: xlogy(x, 1 + exact(y)),
    "scipy.special.rel_entr": rel_entr,
    "scipy.special.kl_div": lambda x, y: rel_entr(x, y) - x + y,
    "scipy.special.entr": lambda x: -rel_entr(x, 1),
    "scipy.special.huber": huber,
    "scipy.special.pseudo_huber": lambda delta, r: delta * (np.hypot(exact(delta), r) - delta),
    "scipy.special.boxcox": lambda x, power: (
        (exact(x) ** power - 1) / power if power else np.log(x)
    ),
    "scipy.special.expit": lambda x: 1 / (1 + np.exp(-exact(x))),
    "scipy.special.logit": lambda x: np.log(exact(x) / (1 - exact(x))),
    "scipy.special.logsumexp": logsumexp,
    "scipy.special.softmax": softmax,
    "scipy.special.log_softmax": lambda x, axis=None: np.log(softmax(x, axis)),
    "scipy.linalg.norm": lambda a, *rest, **options: np.linalg.norm(exact(a), *rest, **options),
    "scipy.stats.entropy": _entropy,
    "scipy.stats.gmean": lambda a, axis=0: np.exp(np.mean(np.log(exact(a)), axis)),
    "scipy.stats.hmean": lambda a, axis=0: 1 / np.mean(1 / exact(a), axis),
    "scipy.stats.chisquare": _power_divergence,
    "scipy.stats.power_divergence": _power_divergence,
    "scipy.integrate.trapezoid": lambda y, *rest, **options: np.trapezoid(
        exact(y), *rest, **options
    ),
    "scipy.stats.rankdata": _rankdata,
    "scipy.spatial.distance.cdist": cdist,
    "scipy.spatial.distance.pdist": _pdist,
    "scipy.stats.kendalltau": _kendalltau,
    "scipy.stats.pearsonr": _pearsonr,
    "scipy.stats.spearmanr": lambda a, b: _pearsonr(_rankdata(a), _rankdata(b)),
}
