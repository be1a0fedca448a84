"""Each stand-in is held to the library function that it stands for."""
# ruff: noqa: E501 - one expression a line

import copy
import functools
import math
import statistics

import numpy as np
import pytest
import scipy.fft
import scipy.integrate
import scipy.linalg
import scipy.ndimage
import torch
from flint import fmpq
from scipy import special, stats
from scipy.spatial import distance
from sklearn import metrics, preprocessing

from headproof.checks.exact import reals
from headproof.checks.exact.arrays import Array
from headproof.checks.exact.reals import CannotEvaluate
from headproof.checks.functions.user_function import UserFunction

SCOPE = {
    **{module.__name__: module for module in (copy, functools, math, statistics, torch, scipy)},
    **{"np": np, "F": torch.nn.functional, "special": special, "stats": stats, "d": distance},
    **{"metrics": metrics, "pairs": metrics.pairwise, "normalize": preprocessing.normalize},
    "W": np.array([0.5, 1.5, 2.0, 0.3, 0.1]),
    "ar1": lambda n: 0.5 ** np.abs(np.subtract.outer(np.arange(n), np.arange(n))),
    "TW": torch.tensor([0.5, 1.5, 2.0, 0.25, 0.1], dtype=torch.float64),
}

NUMPY = """
    np.log2(p) + np.log10(q) + np.log1p(p) + np.expm1(q) + np.exp2(p) + np.cbrt(p - q)
    np.arccos(p) + np.arcsin(q) + np.arctan(p) + np.arctanh(q) + np.arcsinh(p) + np.arccosh(1 + q)
    np.sin(p) + np.cos(q) + np.tan(p) + np.sinh(q) + np.cosh(p) + np.tanh(q) + np.degrees(p)
    np.arctan2(p, q) + np.hypot(p, q) + np.logaddexp(p, q) + np.reciprocal(p) + np.square(q)
    np.floor(9 * p) + np.ceil(9 * q) + np.trunc(9 * (p - q)) + np.round(p, 1) + np.sign(p - q)
    p // 0.125 + q % 0.125 + 2**p + p**q + p**-2 + (p - q) ** 3 + abs(p - q) ** 1.5 + (+p) - (-q)
    np.fmax(p, q) + 2 * np.fmin(p, q) + np.fabs(p - q) + np.float_power(p, 0.3)
    np.where(p > q, p, 0.25) + (p <= q) * p + (p != q) + np.clip(p, 0.11, None) + q.clip(max=0.21)
    np.divide(p, q, out=np.zeros_like(p), where=p > q) + np.log(p, where=p > 0, out=np.ones(5))
    np.sum(p, where=p > q) + p[p > q].sum() + np.count_nonzero(p > q) + p[np.where(p < q)].max()
    np.mean(p > q) + (p > q).mean() + (p > q).astype(float) @ p + p.astype(np.float64)
    np.sort(p) + q[np.argsort(-p)] + p.argmax() + np.argmin(q) + np.sort(np.partition(p, -2)[-2:])[0]
    np.max(p - 1, initial=0) + np.min(q, initial=1) + np.copysign(p, p - q) + np.bincount([0, 1, 1, 2, 4], p)
    np.cumsum(p) + q.cumprod() + np.maximum.accumulate(q) + np.add.reduce(p) + np.flip(q)
    np.median(p) + np.quantile(q, 0.3) + np.percentile(p, 90) + np.ptp(q) + p.prod() + q.min()
    p.var() + np.std(q, ddof=1) + np.cov(p, q)[0, 1] + np.corrcoef(p, q)[0, 1]
    np.average(p, weights=q) + np.nansum(np.sqrt(p - q)) + np.nanmax(np.log(p - q))
    np.nan_to_num(np.log(p - q), nan=2.0) + np.isfinite(np.sqrt(p - q)) + np.isclose(p, q, atol=0.11)
    np.linalg.norm(p - q) + np.linalg.norm(p, 1) + np.linalg.norm(q, np.inf) + np.linalg.norm(p, 3)
    p @ q + np.dot(p, W) + W @ q + np.inner(p, q) + np.vdot(p, q) + p.dot(q) + np.vecdot(p, q)
    (p - q) @ np.exp(-np.abs(np.subtract.outer(np.arange(5), np.arange(5)))) @ (p - q)
    np.trace(np.outer(p, q) @ np.diag(p)) + np.einsum("i,ij,j", p, np.eye(5), q)
    np.abs(p[:, None] - q[None, :]).min(axis=1) + np.stack([p, q]).mean(0) + np.vstack([p, q]).T[:, 1]
    np.concatenate([[0], p])[:-1] + np.append(q, 1.0)[1:] + np.roll(p, 1) + np.pad(q, (1, 0))[:5]
    np.diff(p, prepend=0) + np.convolve(q, [0.25, 0.5, 0.125], "same") + np.insert(p, 0, 1)[:5]
    np.linspace(0, 1, 5) * p + np.arange(0.5, 5.0) * q + np.full(5, 0.3) + np.ones_like(p) / len(p)
    np.searchsorted(np.cumsum(p), 0.7) + np.allclose(p, q) + np.array_equal(p, p) + np.any(p > q)
    np.asarray(p, dtype=float) + np.array(list(q)) + np.array([p[0], 1 - p[0]]).sum() + np.float64(q[1])
    np.log(p + np.finfo(float).eps) + np.finfo(p.dtype).tiny + np.pi * q + p.size + p.shape[0]
    np.vectorize(lambda x: math.log(x))(p) + p.reshape(1, -1).ravel() + np.atleast_2d(q)[0]
    np.r_[p[0], q[1:]] + np.fromiter((x * x for x in p), float) + copy.deepcopy(q)
    np.trapezoid(np.abs(p - q)) + np.geomspace(1.0, 0.1, 5) * p + np.logspace(0, 1, 5) * q
    np.add.reduceat(p, [0, 2]).max() + np.select([p > q], [p], 0.5) + np.heaviside(p - q, 0.5)
    p[sorted(set(np.argsort(p)[-2:]) | set(np.argsort(q)[-2:]))].sum() + np.gradient(q)
    np.nanmean(np.log(p - q)) + np.median([p, q, p * q], axis=0) + np.average([p, q], axis=0, weights=[1, 3])
    np.interp(np.linspace(0, 1.1, 5), np.cumsum(p), q) + np.digitize(p, [0.1, 0.2]) + np.lexsort((p, q > 0.2))
    np.unique(np.r_[p, p]) + np.flipud(p) + np.ediff1d(q).max() + np.logaddexp.reduce(p) + np.rad2deg(q) + sum(p.flat)
    np.greater.outer(p, q).sum(0) + np.meshgrid(p, q)[1][:, 0] + np.broadcast_arrays(p[0], q)[0] + np.logical_and(p, q > 0.2)
    np.apply_along_axis(np.cumsum, 0, np.stack([p, q]))[1] + np.apply_along_axis(lambda x: x / x[0], 1, [p, q])[1]
    (np.fill_diagonal(m := np.outer(p, q), 0) or np.testing.assert_allclose(p.sum(), 1) or m).sum(0) + np.conj(q)
    np.clip(p.reshape(1, -1), 0.15, 1, out=p.reshape(1, -1)).sum() + p
"""
MATRICES = """
    sum(k * np.linalg.norm(np.stack([p, q, p * q]), o) for k, o in enumerate((None, "fro", "nuc", 1, -1, 2, -2, np.inf), 1))
    np.linalg.norm(np.stack([np.outer(p, q)] * 5), axis=(1, 2)) + np.linalg.norm(np.outer(p, q), axis=1, keepdims=True)[:, 0]
    np.linalg.solve(ar1(5), p - q) + np.linalg.inv(ar1(5) + np.diag(p)) @ q + np.linalg.solve(np.exp(ar1(5)) + np.diag(np.log(p)), q)
    np.linalg.det(ar1(5) + np.diag(p)) + np.linalg.slogdet(np.diag(np.sqrt(p)))[1] + np.linalg.matrix_power(np.outer(p, q), 3)[1]
    np.linalg.eigvalsh(np.outer(p, p) + np.diag(q)) + np.linalg.eigvalsh(np.diag(np.log(p)) + 1) + np.linalg.svd(np.outer(p, q) + ar1(5), compute_uv=False)
    np.linalg.svd(np.outer(p, q) + ar1(5))[1] + scipy.linalg.eigh(np.diag(p) + 1)[0] + torch.svd(torch.tensor(ar1(5) * p)).S.numpy()
    scipy.linalg.solve(ar1(5), p, assume_a="pos") + scipy.linalg.solve_triangular(ar1(5), q, lower=True) + np.linalg.multi_dot([ar1(5), ar1(5), p])
    np.linalg.pinv(np.diag(p)) @ q + np.linalg.pinv(np.stack([p, q]))[:, 0] + np.kron(p, q)[3:8] + np.tensordot(np.outer(p, q), ar1(5), 1)[0] + np.cov(np.stack([p, q]), rowvar=False)[0] + np.median(np.outer(p, q), axis=1)
    d.squareform(d.pdist(np.stack([p, q, p * q, p * p, q * q])))[1] + d.cdist([p], [q], "mahalanobis", VI=ar1(5))[0] + stats.pearsonr(np.outer(p, q) + ar1(5), ar1(5), axis=1)[0]
    d.jensenshannon(np.stack([p, q]), np.stack([q, p * q]), axis=1).mean() + np.nanmean(np.sqrt(np.stack([p, p - q])), axis=0) + np.diff(np.outer(p, q), axis=0)[0]
"""
FACTORISED = """
    np.linalg.cholesky(ar1(5)).T @ (p - q) + scipy.linalg.sqrtm(ar1(len(p))) @ p + scipy.linalg.expm(-ar1(5)) @ q
    np.abs(np.linalg.eigh(ar1(5))[1].T @ p) + np.abs(np.linalg.qr(ar1(5)).Q @ q) + np.linalg.pinv(np.eye(5) - 1 / 5) @ p
    scipy.linalg.cho_solve(scipy.linalg.cho_factor(ar1(5)), p) + scipy.linalg.helmert(5, full=True) @ q + scipy.linalg.toeplitz(0.3 ** np.arange(5)) @ p
    scipy.linalg.lu_solve(scipy.linalg.lu_factor(ar1(5)), p) + np.linalg.svd(ar1(5)).Vh[0] ** 2 * q + torch.linalg.eigh(torch.tensor(ar1(5))).eigenvalues.numpy()
    np.linalg.lstsq(ar1(5), p)[0] + scipy.fft.dct(p, norm="ortho") + scipy.ndimage.gaussian_filter1d(q, 1.0) + np.hanning(5) * p
    (torch.linalg.cholesky(torch.tensor(ar1(5))) @ torch.tensor(p) + torch.tensor(ar1(5)).pinverse() @ torch.tensor(q)).numpy()
"""
PYTHON = """
    sum(a * math.log(a / b, 2) for a, b in zip(p, q)) + math.log2(p[0]) + math.exp(q[0])
    max(abs(a - b) for a, b in zip(p, q)) + min(p[0], q[0], 1) + max(p.tolist(), key=lambda x: -x)
    math.acos(p[0]) + math.atan2(p[1], q[1]) + math.pow(p[0], 0.7) + math.hypot(*p) + math.erf(q[0])
    math.fsum(p * q) + math.prod(p) + math.dist(p, q) + math.floor(10 * q[1]) + math.ceil(p[0])
    round(p[1], 2) + round(7 * q[2]) + int(9 * p[0]) + math.isclose(p[0], q[0]) + math.isnan(p[0])
    sorted(p)[1] + min(float("inf"), float(q[0])) + pow(p[0], 2) + isinstance(p, np.ndarray)
    statistics.mean(p * q) + statistics.pstdev(q) + functools.reduce(lambda a, b: a * b + b, p)
    statistics.stdev(p) + statistics.variance(q) + statistics.correlation(p, q) + statistics.geometric_mean(p) + math.trunc(9 * p[0])
"""
SCIPY = """
    special.rel_entr(p, q) + special.kl_div(p, q) + special.entr(p) + special.xlogy(p, q)
    special.logsumexp(p) + special.softmax(q) + special.log_softmax(p) + special.logit(p)
    special.expit(p) + special.xlog1py(p, q) + scipy.linalg.norm(p - q, 1)
    stats.entropy(p) + stats.entropy(p, q, base=2) + stats.gmean(q) + stats.rankdata(q)
    stats.pearsonr(p, q)[0] + stats.spearmanr(p, q).correlation + stats.kendalltau(p, q)[0]
    stats.energy_distance(range(5), range(5), p, q)
    d.jensenshannon(p, q) + d.cosine(p, q) + d.correlation(p, q) + d.canberra(p, q)
    d.euclidean(p, q) + d.sqeuclidean(p, q) + d.cityblock(p, q) + d.chebyshev(p, q)
    d.minkowski(p, q, 3, w=W) + d.braycurtis(p, q) + d.hamming(p, q) + d.seuclidean(p, q, W)
    d.mahalanobis(p, q, np.eye(5)) + d.cdist([p], [q], "cityblock")[0, 0] + d.pdist([p, q])[0]
    sum(d.cdist([p], [2 * q], name)[0, 0] for name in ("canberra", "braycurtis", "jensenshannon")) + d.pdist([p, q, p * q], d.cosine)[1]
    special.huber(0.1, p - q) + special.pseudo_huber(0.1, p - q) + special.boxcox(p, 0.5) + special.boxcox(q, 0) + special.logsumexp(p, b=q)
    stats.chisquare(p, q)[0] + sum(k * stats.power_divergence(p, q, lambda_=x).statistic for k, x in enumerate((2, 0, -1, 0.25), 1))
    stats.hmean([p, q]) + stats.rankdata(-p, "ordinal", axis=-1) + scipy.integrate.trapezoid(p)
    pairs.cosine_similarity([p], [q]) + pairs.cosine_distances([p, q])[0, 1] + pairs.euclidean_distances(p[None], q[None]) + pairs.manhattan_distances([p], [q])
    metrics.pairwise_distances([p], [q], metric="l1") + pairs.rbf_kernel([p], [q], gamma=2.0) + pairs.laplacian_kernel([p], [q])
    metrics.mean_squared_error(p, q) + metrics.mean_absolute_error(p, q) + metrics.root_mean_squared_error(p, q)
    normalize([p]) + normalize([p - q], "l1") + normalize(np.stack([p, q]), "max", axis=0)[0] + normalize([q * 1e-16]) * 1e16
"""
TORCH = """
    (p - q).abs().sum() + p.log().mean() + q.sqrt().amax() + p.pow(3).prod() + q.clamp(0.15, 0.25)
    p.max() + torch.max(p, q) + q.min(0).values + p.max(dim=-1)[1] + torch.minimum(p, q)
    p.sort(descending=True).values + q.topk(2)[0].sum() + p.argsort() + q.median() + p.argmax()
    torch.where(p > q, p, torch.zeros_like(p)) + (p > q).float() + p[p < q].sum() + (p > q) * q
    p.cumsum(0) + torch.cumsum(q, dim=-1) + p.flip(0) + q.roll(1) + torch.cat([p[1:], q[:1]])
    p.std() + q.var(unbiased=False) + torch.stack([p, q]).mean(dim=0) + torch.corrcoef(torch.stack([p, q]))[0, 1]
    p.norm() + torch.norm(p - q, p=1) + torch.linalg.norm(q, ord=3) + torch.linalg.vector_norm(p, math.inf)
    torch.dist(p, q, 1) + torch.cdist(p[None], q.unsqueeze(0)).squeeze() + p.dot(q) + p @ TW + TW * q
    torch.softmax(p, 0) + q.log_softmax(-1) + F.log_softmax(p, dim=0) + torch.logsumexp(q, 0)
    F.kl_div(q.log(), p, reduction="sum") + F.kl_div(p.log(), q.log(), reduction="batchmean", log_target=True)
    F.cosine_similarity(p, q, dim=0) + F.pairwise_distance(p, q) + F.normalize(p, dim=0) + F.relu(p - q)
    F.mse_loss(p, q) + F.l1_loss(p, q, reduction="sum") + F.huber_loss(p, q, delta=0.1) + F.smooth_l1_loss(p, q)
    torch.nn.KLDivLoss(reduction="sum")(q.log(), p) + torch.nn.CosineSimilarity(dim=0)(p, q) + torch.nn.L1Loss()(p, q)
    torch.xlogy(p, q) + torch.special.entr(p) + torch.acos(q) + p.sigmoid() + q.rsqrt() + p.logit()
    torch.arange(5) * p + torch.arange(5, dtype=p.dtype) * q + torch.ones(5) / 4 + torch.log(torch.tensor(2.0, dtype=torch.float64))
    p.clone().clamp_(min=0.15).mul_(q) + p.view(-1).double() + q.to(p.device).detach().type(torch.float64) + p.size(0) + q.numel()
    p.sum(dim=-1, keepdim=True) + q.masked_fill(p > q, 0.5) + torch.gather(p, 0, q.argsort()) + torch.lerp(p, q, 0.25)
    torch.as_tensor(p.numpy() * q.cpu().numpy()) + p.sum().item() + torch.is_tensor(p) + torch.equal(p, q)
    F.cross_entropy(q.log(), p) + torch.distributions.kl_divergence(torch.distributions.Categorical(probs=p), torch.distributions.Categorical(q))
    p.new_ones(5) + p.new_zeros((5,)) + p.new_full((5,), 0.25) + p.new_tensor(2.0) + p.clone().zero_() + p.clone().copy_(q) + p.clone().fill_(0.5)
    p[:, None].expand(-1, 2).sum(1) + p[0].expand_as(q) + q.repeat(2)[2:7] + p.index_select(0, q.argsort()) + q.masked_select(p > q).sum()
    torch.zeros_like(p).scatter(0, q.topk(2).indices, p[:2]) + p.clone().scatter_(-1, q.topk(2).indices, 0.5) + p.view_as(q) + p.nonzero()[:, 0]
    torch.split(p, [1, 4])[1].sum() + q.chunk(2)[0].prod() + torch.stack([p, q]).unbind()[1] + p.narrow(0, 1, 2).sum() + p.unfold(0, 2, 1)[1, 1]
    F.binary_cross_entropy(q, p) + F.softplus(90 * p) + F.pad(p, (1, 0))[:5] + F.softmax(q) + torch.special.log_softmax(p, 0) + torch.special.logit(q)
    torch.mean(p, 0, True) + q.sum(axis=0) + torch.linalg.vecdot(p, q) + torch.logcumsumexp(p, 0) + q.cummax(0).values + p.kthvalue(2)[0]
    torch.searchsorted(p.cumsum(0), q) + torch.trapz(p) + torch.cov(torch.stack([p, q]))[0, 1] + torch.arange(5).to(p) / 4 + p.roll(shifts=1) + p.bool()
    torch.linalg.matrix_norm(torch.outer(p, q)) + torch.norm(torch.outer(p, q) + torch.eye(5), p="nuc") + torch.outer(p, q).norm(dim=(0, 1)) + torch.norm(p, "fro")
    torch.linalg.solve(torch.eye(5) + torch.diag(p), q) + torch.diag_embed(p).inverse().diagonal() + torch.outer(p, q).tril(diagonal=1).mT.sum(0)
    F.normalize(torch.stack([torch.outer(p, q)] * 2).flatten(1), dim=1)[1, :5] + torch.outer(p, q)[None].permute(2, 0, 1).flatten(0, 1)[1] + torch.pdist(torch.stack([p, q]))
    F.cross_entropy(torch.outer(p, q), torch.outer(q, p), label_smoothing=0.25) + F.nll_loss(torch.outer(p, q), q.argsort()) + F.cross_entropy(p[None], q.argmax()[None])
    F.cosine_embedding_loss(p[None], q[None], torch.ones(1)) + F.binary_cross_entropy_with_logits(p, q) + F.poisson_nll_loss(p, q, log_input=False) + F.soft_margin_loss(p, q)
    F.avg_pool1d(p[None], 3, 1, 1)[0] + F.mse_loss(input=p, target=q, reduction="none") + F.linear(p, torch.outer(p, q)) + F.margin_ranking_loss(p, q, torch.ones(5))
"""
P, Q = "19/47 3/47 13/47 7/47 5/47", "6/53 17/53 11/53 15/53 4/53"


def exact(text):
    return Array(np.array([fmpq(each) for each in text.split()]))


def function_of(expression, *, tensors=False):
    # Each entry counts differently, so that one in the wrong place shows.
    weights = "torch.arange(1, 6)" if tensors else "np.arange(1, 6)"
    function = UserFunction(eval(f"lambda p, q: (({expression}) * {weights}).sum()", dict(SCOPE)))
    function.takes_tensors = tensors
    return function


def values_of(function):
    """In floats, and then exactly."""
    p, q = exact(P), exact(Q)
    with function.guarded():
        expected = function(p.entries.astype(float), q.entries.astype(float))
        return expected, reals.enclosure(function.run_exactly(lambda: function.exactly(p, q), 200))


@pytest.mark.parametrize(
    ("expression", "tensors"),
    [
        (line.strip(), lines is TORCH)
        for lines in (NUMPY, MATRICES, PYTHON, SCIPY, TORCH)
        for line in lines.strip().splitlines()
    ],
)
def test_the_exact_value_is_the_float_value(expression, tensors):
    expected, value = values_of(function_of(expression, tensors=tensors))
    assert float(value) == pytest.approx(expected, rel=1e-11)
    assert value.rad() < 1e-9


@pytest.mark.parametrize("expression", ["stats.wasserstein_distance(p, q)", "p @ q * (1 / 3)"])
def test_a_float_whose_making_is_not_seen_widens_the_value(expression):
    expected, value = values_of(function_of(expression))
    assert float(value) == pytest.approx(expected, rel=1e-11)
    assert 1e-7 < value.rad() / expected < 1e-5


@pytest.mark.parametrize("expression", FACTORISED.strip().splitlines())
def test_a_constant_matrix_may_come_from_any_library_and_is_taken_to_be_rounded(expression):
    expected, value = values_of(function_of(expression.strip()))
    assert value.contains(expected)
    assert 1e-13 < value.rad() < 1e-7


def test_a_constant_matrix_that_a_row_was_written_into_is_constant_no_more():
    def function(p, q):
        matrix = np.eye(len(p))
        matrix[0][0] = p[0]
        return np.linalg.cholesky(matrix).sum()

    with pytest.raises(CannotEvaluate, match="cholesky"):
        values_of(UserFunction(function))


def test_effort_is_bounded_by_a_count_of_work(monkeypatch):
    monkeypatch.setattr("headproof.checks.exact.numbers._MOST_WORK", 1000)
    with pytest.raises(CannotEvaluate, match="over 1,000 operations"):
        values_of(UserFunction(lambda p, q: sum(p @ q for _ in range(100))))


@pytest.mark.parametrize(
    "expression",
    [
        "np.fft.fft(p).real",
        "special.gammaln(p)",
        "math.lgamma(p[0])",
        "np.linalg.eigh(np.outer(p, q))[1][0]",
        "scipy.linalg.expm(np.outer(p, q))[0]",
        "np.frombuffer(p.tobytes())",
        "np.interp(p, [1, 0], [0, 2])",
        "np.ndarray.sum(p)",
        "float(f'{p[0]:.2f}')",
        "len(set(p))",
        "torch.lgamma(torch.tensor(p)).numpy()",
        "torch.tensor(p).erfinv().numpy()",
        "np.cumsum(p, out=np.empty(5))",
        "special.erf(p, q)",
        "special.xlogy(p, p, q)",
        "special.rel_entr(p, p, q)",
        "np.sort(np.sqrt(p - q))[0]",
    ],
)
def test_what_has_no_exact_version_never_passes_through_floats(expression):
    with pytest.raises(CannotEvaluate):
        values_of(function_of(expression))
