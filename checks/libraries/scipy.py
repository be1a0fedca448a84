"""SciPy's compiled functions. Those written in plain Python, as in `scipy.spatial.distance`, need
no entry: their own source is run, like the user's."""

import pkgutil
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from headproof.checks.libraries.arrays import Operation, call, lifted, numbers_in_use
from headproof.checks.libraries.numpy_reductions import vector

xlogy, rel_entr = (partial(call, f"scipy.special.{name}") for name in ("xlogy", "rel_entr"))
_rankdata = partial(call, "scipy.stats.rankdata")


class _Test(NamedTuple):
    """The p-value has no exact version, and None fails as soon as it is used."""

    statistic: Any
    pvalue: None = None

    @property
    def correlation(self) -> Any:
        return self.statistic


def logsumexp(a: Any, axis: Any = None, b: Any = 1, keepdims: bool = False) -> Any:
    return np.log(np.sum(b * np.exp(lifted(a)), axis, keepdims=keepdims))


def softmax(x: Any, axis: Any = None) -> Any:
    weights = np.exp(lifted(x))
    return weights / np.sum(weights, axis, keepdims=True)


def _entropy(pk: Any, qk: Any = None, base: Any = None, axis: int = 0) -> Any:
    def normalised(weights: Any) -> Any:
        return lifted(weights) / np.sum(lifted(weights), axis, keepdims=True)

    p = normalised(pk)
    nats = np.sum(-rel_entr(p, 1) if qk is None else rel_entr(p, normalised(qk)), axis)
    return nats if base is None else nats / np.log(lifted(base))


def _power_divergence(f_obs: Any, f_exp: Any, *, lambda_: Any = 1) -> _Test:
    observed, power = lifted(f_obs), lifted(lambda_)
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
    inner = np.minimum(abs(lifted(r)), delta)
    return inner * (abs(lifted(r)) - inner / 2)


def _pearsonr(x: Any, y: Any, *, axis: int = 0) -> _Test:
    a, b = (lifted(each) - np.mean(lifted(each), axis, keepdims=True) for each in (x, y))
    return _Test(np.sum(a * b, axis) / np.sqrt(np.sum(a**2, axis) * np.sum(b**2, axis)))


def _kendalltau(x: Any, y: Any) -> _Test:
    a, b = (np.sign(np.subtract.outer(r, r)).astype(int) for r in (_rankdata(x), _rankdata(y)))
    return _Test(np.sum(a * b) / np.sqrt(lifted(np.sum(a * a)) * np.sum(b * b)))


def cdist(first: Any, second: Any, metric: Any = "euclidean", **options: Any) -> Any:
    between = METRICS[metric] if isinstance(metric, str) else metric
    if between in _ALONG_THE_LAST_AXIS.values():  # A loop within a loop has no formula.
        return between(lifted(first)[:, None], lifted(second)[None], **options)
    return lifted([[between(u, v, **options) for v in lifted(second)] for u in lifted(first)])


def _pdist(rows: Any, metric: Any = "euclidean", **options: Any) -> Any:
    pairs = combinations(lifted(rows), 2)
    return lifted([cdist([u], [v], metric, **options)[0, 0] for u, v in pairs])


def _squareform(distances: Any) -> Any:
    """SciPy places the distances' numbers, from 1, and leaves 0 on the diagonal."""
    function = pkgutil.resolve_name("scipy.spatial.distance.squareform")
    return np.append(lifted(0), distances)[function(np.arange(len(distances)) + 1)]


def _jensenshannon(p: Any, q: Any, base: Any = None, *, axis: int = 0) -> Any:
    p, q = (row / np.sum(row, axis, keepdims=True) for row in (p, q))
    nats = np.sum(rel_entr(p, (p + q) / 2), axis) + np.sum(rel_entr(q, (p + q) / 2), axis)
    return np.sqrt((nats if base is None else nats / np.log(lifted(base))) / 2)


def _solve(a: Any, b: Any, *, assume_a: str = "gen") -> Any:
    if assume_a != "gen" and not np.all(lifted(a) == lifted(a).T):
        raise ValueError("only one triangle would be read")
    return np.linalg.solve(lifted(a), b)


def solve_triangular(a: Any, b: Any, *, lower: bool = False) -> Any:
    return np.linalg.solve((np.tril if lower else np.triu)(lifted(a)), b)


def cho_solve(factored: Any, b: Any) -> Any:
    factor, lower = factored
    left = np.tril(lifted(factor)) if lower else np.triu(lifted(factor)).mT
    return np.linalg.solve(left @ left.mT, b)


def _linear(name: str) -> Operation:
    """A filter or a transform along the last axis is a product with a constant matrix."""

    def apply(a: Any, *rest: Any, axis: int = -1, **options: Any) -> Any:
        function, basis = pkgutil.resolve_name(name), call("numpy.eye", lifted(a).shape[axis])
        if "cval" in options or len(rest) > 1:
            raise ValueError("it may not be linear")
        matrix = numbers_in_use().in_floats(function, (basis, *rest), options)
        return np.swapaxes(np.swapaxes(lifted(a), axis, -1) @ matrix, axis, -1)

    return apply


def _minkowski(u: Any, v: Any, p: Any = 2) -> Any:
    return np.linalg.norm(u - v, p, -1)


_ALONG_THE_LAST_AXIS: dict[str, Operation] = {
    "euclidean": lambda u, v: np.linalg.norm(u - v, axis=-1),
    "sqeuclidean": lambda u, v: np.sum((u - v) ** 2, -1),
    "cityblock": lambda u, v: np.sum(abs(u - v), -1),
    "chebyshev": lambda u, v: np.max(abs(u - v), -1),
    "minkowski": _minkowski,
}
METRICS: dict[str, Operation] = {
    **_ALONG_THE_LAST_AXIS,
    "canberra": lambda u, v: np.nansum(abs(u - v) / (abs(u) + abs(v))),
    "braycurtis": lambda u, v: np.sum(abs(u - v)) / np.sum(abs(u + v)),
    "mahalanobis": lambda u, v, VI: np.sqrt((u - v) @ lifted(VI) @ (u - v)),
    "jensenshannon": _jensenshannon,
    "cosine": lambda u, v: 1 - u @ v / np.sqrt((u @ u) * (v @ v)),
    "correlation": lambda u, v: 1 - _pearsonr(u, v).statistic,
}
OPERATIONS: dict[str, Operation] = {
    **{
        f"scipy.{name}": _linear(f"scipy.{name}")
        for name in ("fft.dct", "ndimage.gaussian_filter1d", "ndimage.uniform_filter1d")
    },
    **{
        f"scipy.linalg.{name}": partial(call, f"numpy.linalg.{name}")
        for name in ("norm", "inv", "det", "svdvals", "eigvalsh", "lstsq")
    },
    "scipy.linalg.solve": _solve,
    "scipy.linalg.solve_triangular": solve_triangular,
    "scipy.linalg.cho_solve": cho_solve,
    "scipy.special.xlog1py": lambda x, y: xlogy(x, 1 + lifted(y)),
    "scipy.special.kl_div": lambda x, y: rel_entr(x, y) - x + y,
    "scipy.special.entr": lambda x: -rel_entr(x, 1),
    "scipy.special.huber": huber,
    "scipy.special.pseudo_huber": lambda delta, r: delta * (np.hypot(lifted(delta), r) - delta),
    "scipy.special.boxcox": lambda x, power: (
        (lifted(x) ** power - 1) / power if power else np.log(x)
    ),
    "scipy.special.expit": lambda x: 1 / (1 + np.exp(-lifted(x))),
    "scipy.special.logit": lambda x: np.log(lifted(x) / (1 - lifted(x))),
    "scipy.special.logsumexp": logsumexp,
    "scipy.special.softmax": softmax,
    "scipy.special.log_softmax": lambda x, axis=None: np.log(softmax(x, axis)),
    "scipy.stats.entropy": _entropy,
    "scipy.stats.gmean": lambda a, axis=0: np.exp(np.mean(np.log(lifted(a)), axis)),
    "scipy.stats.hmean": lambda a, axis=0: 1 / np.mean(1 / lifted(a), axis),
    "scipy.stats.chisquare": _power_divergence,
    "scipy.stats.power_divergence": _power_divergence,
    "scipy.integrate.trapezoid": lambda y, *rest, **options: np.trapezoid(
        lifted(y), *rest, **options
    ),
    "scipy.spatial.distance.cdist": cdist,
    "scipy.spatial.distance.pdist": _pdist,
    "scipy.spatial.distance.squareform": _squareform,
    "scipy.stats.kendalltau": _kendalltau,
    "scipy.stats.pearsonr": _pearsonr,
    "scipy.stats.spearmanr": lambda a, b: _pearsonr(_rankdata(vector(a)), _rankdata(b)),
}
