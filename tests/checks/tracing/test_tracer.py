"""What people type is traced, and its formula is the one that they mean."""
# ruff: noqa: E501 - one expression a line

import functools
import math
import warnings

import numpy as np
import pytest
import torch
from scipy import special, stats
from scipy.spatial import distance
from sklearn.metrics import pairwise

from headproof.checks import adapt
from headproof.checks.functions.reading import Reading
from headproof.checks.tracing import holding
from headproof.theory import THEOREMS, dissimilarity
from headproof.theory.terms import Op, ordered
from headproof.theory.terms.balls import in_balls

SCOPE = {
    **{"np": np, "math": math, "torch": torch, "F": torch.nn.functional, "functools": functools},
    **{"special": special, "stats": stats, "d": distance, "pairs": pairwise},
    "js": dissimilarity("js"),
}
ROWS = """
    np.sum(np.where(p > 0, p * np.log(p / q), 0.0)) + np.where((p > 0) & (q > 0), p * q, np.inf).sum()
    np.sum(p[p > 0] * np.log2(p[p > 0] / q[p > 0])) + np.nansum(p * np.log(q)) + np.nan_to_num(p / q).max()
    (p - q)[p > q].sum() + np.where(p < q, p, q).sum() + np.sum(p * (p >= 2 * q)) + np.mean(np.sign(p - q) * q)
    np.sum(np.divide(p, q, out=np.zeros_like(p), where=q > 0)) + np.count_nonzero(p > q) / len(p) + np.sum(q, where=~(p > q))
    np.sum(np.clip(p, 1e-12, 1) * np.log(np.maximum(q, np.finfo(float).eps))) + np.sum(p * np.log((p + 1e-10) / (q + 1e-10)))
    np.abs(np.cumsum(p) - np.cumsum(q))[:-1].sum() + np.abs(np.diff(p - q)).max() + p[-1] - q[len(q) - 1] + p[::-1] @ q
    p[1] * q[1:][0] + q[-2] + np.outer(p, q)[1] @ p + np.outer(p, q)[:, 1].max() + np.cumsum(p)[1]
    np.abs(np.sort(p) - np.sort(q)).sum() + np.arange(len(p)) @ (p - q) + np.sum(p / np.arange(1, p.size + 1)) + np.linspace(0, 1, len(p)) @ q
    np.sort(abs(p - q))[-5:].sum() + (p[:3] * q[:3]).mean() + p[2:-1] @ q[2:-1] + torch.topk(torch.tensor(p), 2).values.sum().item()
    p[np.where(q > 0)] @ q[np.nonzero(p)[0]] + np.delete(p, 0) @ np.delete(q, 0, axis=-1) + p @ np.tril(np.outer(p, q), -1) @ q + np.triu(np.outer(p, q)).sum()
    np.cumsum(np.full(len(p), 0.25)) @ q + np.any(np.outer(p, q) > 0.01, axis=0) @ p + p[1:-1].sum() + np.concatenate([p, q]).max() + np.outer(p, q).T[0] @ p
    np.linalg.norm(p - q, 3) + np.linalg.norm(p - q, ord=0.99) + np.linalg.norm(p - q, np.inf) + np.sum(abs(p - q) ** 3) ** (1 / 3)
    np.arccos(np.clip(p @ q / np.linalg.norm(p) / np.linalg.norm(q), -1, 1)) + np.tanh(np.ptp(p - q)) + max(js(p, q), 0.0) ** 0.51
    np.mean([p, q], axis=0) @ np.log(np.stack([p, q])).sum(0) + np.corrcoef(p, q)[0, 1] * np.std(p) + np.average(p, weights=q)
    np.concatenate([[p[0] / 2], p[1:]]) @ np.r_[q[:1], 2 * q[1:]] + np.einsum("i,i->", p, q) + np.trace(np.outer(p, q)) + p @ np.diag(q) @ p
    np.sum((p - np.full(len(p), 1 / len(p))) ** 2) + np.ones(q.shape) @ np.asarray(q, dtype=float) ** 2 + (p.reshape(1, -1) @ q[:, None]).item()
    (p - q) @ 0.5 ** np.abs(np.subtract.outer(np.arange(len(p)), np.arange(len(p)))) @ (p - q) + p @ np.eye(len(p)) @ q
    sum(a * math.log(a / b) for a, b in zip(p, q) if a > 0) + sum([abs(a - b) for a, b in zip(p, q)]) / len(p)
    max(abs(a - b) for a, b in zip(p, q)) + min(p) + sum(map(min, p, q)) + math.fsum(p * q) + sum(x**2 for x in p.tolist())
    sum(p[i] * math.log2(q[i]) for i in range(len(p))) + sum(abs(p[i] - q[i - 1]) for i in range(1, len(p))) + sum(i * a for i, a in enumerate(p))
    np.mean([a * b for a, b in zip(p[1:], q[1:])]) + np.array([math.sqrt(a) for a in p]) @ q + float(math.dist(p, q))
    special.rel_entr(p, q).sum() + special.kl_div(q, p).sum() + special.entr(p).sum() + special.xlogy(p, q).sum() + special.logsumexp(p)
    stats.entropy(p, q, base=2) + stats.entropy(q) + stats.wasserstein_distance(range(len(p)), range(len(q)), p, q) + stats.gmean(p)
    d.jensenshannon(p, q, 2) + d.cosine(p, q) + d.cityblock(p, q) + d.chebyshev(p, q) + d.minkowski(p, q, 3) + d.canberra(p, q) + d.braycurtis(p, q)
    d.cdist([p], [q])[0, 0] + d.pdist(np.vstack([p, q]), "sqeuclidean")[0] + pairs.cosine_similarity(p[None], q[None])[0][0]
    (p - q).abs().sum() + (p.sqrt() - q.sqrt()).pow(2).sum(-1).sqrt() + p.clamp(min=1e-9).log().mean(dim=0) + (p - q).max(0).values + p.outer(q).min(1)[0] @ q + p.outer(q).max(1)[0] @ q
    F.kl_div(q.log(), p, reduction="batchmean") + F.mse_loss(p, q) + F.l1_loss(p, q) + torch.nn.KLDivLoss(reduction="sum")(p.log(), q)
    F.cosine_similarity(p.unsqueeze(0), q[None]).item() + torch.cdist(p[None], q.view(1, -1), p=1).squeeze() + F.normalize(p, dim=0) @ q
    torch.where(p > 0, p * (p / q).log(), torch.zeros_like(p)).sum() + torch.minimum(p, q).cumsum(-1).mean() + torch.dist(p, other=q) / p.numel() + p.size(0)
    (p.float() - q.float()).norm(p=1) / torch.log(torch.tensor(2.0)) + (p > q).float() @ torch.arange(len(p)).float() / len(p) ** 2
"""
MAPS = """
    p[0] @ q[-1] + (p @ q.T)[0, 0] + p[:, 1].sum() + (p - q)[:1].max()
    np.linalg.norm(p - q) + np.abs(p - q).sum(-1).mean() + np.linalg.norm(p - q, axis=1).max() + np.corrcoef(p.flatten(), q.ravel())[0, 1]
    np.linalg.norm((p - p.mean(0)).T @ (q - q.mean(axis=0, keepdims=True))) ** 2 + np.trace(p @ q.T) + np.einsum("ij,ij", p, q)
    np.mean([a @ np.log(a / b) for a, b in zip(p, q)]) + stats.entropy(p, q, axis=1).mean() + (p[:, 1:] / p[:, 1:].sum(1, keepdims=True) * q[:, :1]).max()
    (p - q).reshape(-1, *p.shape).max() + p.sum(0)[None].T[0, 0] + (p.sum(1)[:, None] + 0 * q).T.max() + np.max(p.T @ np.max(q, 1))
    torch.linalg.matrix_norm(p - q) + F.cosine_similarity(p.reshape(-1), q.flatten(), dim=0) + F.kl_div(q.log(), p, reduction="batchmean")
"""


@pytest.fixture(autouse=True)
def few_lengths(monkeypatch):
    monkeypatch.setattr(holding, "LENGTHS", [2, 3, 4, 7, 40])


def assert_traced(function, takes="rows"):
    """The formula is evaluated in balls, and the function in floats, at a length not yet tried."""
    adapted = adapt(function, takes=takes)
    assert adapted.formula is not None, adapted.trace.reason
    rng = np.random.default_rng(1)
    p, q = rng.dirichlet(np.ones(11), (2, 3) if adapted.on_maps else 2)
    values = {name: rng.normal(size=(11, 2)) for name in adapted.values}
    [ball] = in_balls([adapted.formula], {"p": p, "q": q, **values}, 128)
    assert float(ball.item()) == pytest.approx(adapted(p, q, *values.values()), rel=1e-6)
    return adapted.formula


@pytest.mark.parametrize(
    ("expression", "takes"),
    [
        (line.strip(), takes)
        for lines, takes in ((ROWS, "rows"), (MAPS, "maps"))
        for line in lines.strip().splitlines()
    ],
)
def test_an_expression_is_traced(expression, takes):
    assert_traced(eval(f"lambda p, q: {expression}", dict(SCOPE)), takes)


def checks_its_arguments(p, q):
    assert p.shape == q.shape and p.ndim == 1, "two rows"
    assert np.isclose(p.sum(), 1) and abs(q.sum() - 1) < 1e-6 and (p >= 0).all() and np.all(q <= 1)
    if len(p) != len(q) or len(p) < 2 or np.any(np.isnan(p)) or np.linalg.norm(q) == 0:
        raise ValueError(f"{p} is no row")
    if isinstance(p, torch.Tensor) or hasattr(p, "detach"):
        p = p.numpy()
    with np.errstate(divide="ignore"), warnings.catch_warnings():
        print("checked")
        return np.sum(p * np.log(p / q))


def accumulates(p, q):
    total, worst, terms = 0, 0.0, []
    for i in range(p.shape[0]):
        if p[i] == 0:
            continue
        total += p[i] * math.log(p[i] / q[i])
        total = total - p[i] + q[i]
        worst = max(worst, abs(p[i] - q[i]))
        terms.append(p[i] * q[i])
    return total / p.shape[0] + worst + sum(terms) / len(terms)


def works_in_place(p, q, eps=1e-8):
    given, p, q = q, p.astype(float), np.array(q)
    p += eps
    p /= p.sum()
    q[0] = 0
    q[q < eps] = eps
    ratio, mask = np.zeros_like(p), p > 0
    ratio[mask] = p[mask] / q[mask]
    gaps = np.empty(len(p))
    for i in range(len(p)):
        gaps[i] = abs(p[i] - q[i])
    return np.log(ratio, out=ratio) @ p + gaps.max() + given[0]


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("scale", torch.tensor(0.5))
        self.loss = torch.nn.L1Loss(reduction="sum")

    @torch.no_grad()
    def forward(self, p, q):
        return self.scale * self.loss(p, q.clone().clamp_(min=0.0))


def branches(p, q):
    if np.allclose(p, q):
        return 0.0
    gap = p[0] - q[0]
    if gap < 0:
        gap = 0
    return gap + (p @ q if len(p) > 5 and gap < 0.9 else 0)


def tries_a_method(p, q):
    try:
        p = p.detach()
    except AttributeError:
        p = p.copy()
    return abs(p - q).sum()


@pytest.mark.parametrize(
    "function",
    [checks_its_arguments, accumulates, works_in_place, Scaled(), branches, tries_a_method],
)
def test_statements_are_traced(function):
    assert_traced(function)


@pytest.mark.parametrize(
    ("name", "takes"),
    [
        *[("smoothed_js", "rows"), ("cosine_similarity", "rows"), ("not_quite_kl", "rows")],
        *[("norm_weighted", "rows"), ("output_gap", "rows"), ("frobenius", "maps")],
        *[
            ("distillation_mse", "batches"),
            ("all_pairs_cosine", "stack"),
            ("output_gap", "batches"),
        ],
    ],
)
def test_every_style_is_traced(name, takes, cases):
    assert_traced(f"{cases}/styles.py:{name}", takes)


@pytest.mark.parametrize(
    "expression",
    [
        "np.sum(np.where(p > 0, p * np.log(p / q), 0))",
        "sum(a * math.log(a / b) for a, b in zip(p, q) if a > 0)",
        "stats.entropy(p, q)",
        "(p[None] * (p / q).log()).sum(-1, keepdim=True)",
        "np.sum(p[q != 0] * np.log(p / q)[p > 0])",
    ],
)
def test_what_positive_rows_decide_leaves_no_mark(expression):
    formula = assert_traced(eval(f"lambda p, q: {expression}", dict(SCOPE)))
    steps = [node.op for node in ordered([formula]) if node.op is not Op.VARIABLE]
    assert steps == [Op.DIVIDE, Op.LOG, Op.MULTIPLY, Op.SUM]


@pytest.mark.parametrize("id", THEOREMS)
def test_bundled_theorems_come_through_the_same_door(id, monkeypatch):
    monkeypatch.setattr(holding, "_LENGTHS_FOR_OUR_OWN", (2, 6, 33))
    for clause in THEOREMS[id].parts:
        if clause.relation:
            assert Reading(clause).trace.reason is None, clause.id
