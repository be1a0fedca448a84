"""Dissimilarities written in SciPy, torch, `math` and plain Python, with their known axioms.

Each line of TRUTH gives the axioms in the order of ORDER: + holds and - fails.
The claims are model-written, about each function as written, in exact arithmetic, on strictly
positive rows of three or more tokens.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from scipy import special, stats
from scipy.spatial import distance
from scipy.spatial.distance import jensenshannon

LN2 = np.log(2)


def scipy_js_distance(p, q):
    return jensenshannon(p, q, base=2)


def scipy_jeffreys(p, q):
    return stats.entropy(p, q) + stats.entropy(q, p)


def scipy_entropy_gap(p, q):
    return abs(special.entr(p).sum() - special.entr(q).sum())


def scipy_earth_mover(p, q):
    positions = np.arange(len(p))
    return stats.wasserstein_distance(positions, positions, p, q)


def scipy_content_cosine(p, q):
    return distance.cosine(p[1:], q[1:])


def scipy_bray_curtis(p, q):
    from scipy.spatial.distance import braycurtis

    return braycurtis(p, q)


def js_in_bits(p, q):
    """Equal rows give 0 only because the rounded 1/3 and 2/3 are read as what they stand for."""
    middle = (1 / 3) * p + (2 / 3) * q
    parts = special.rel_entr(p, middle).sum(), special.rel_entr(q, middle).sum()
    return (parts[0] / 3 + 2 * parts[1] / 3) / LN2


def torch_kl(p, q):
    p, q = torch.as_tensor(p), torch.as_tensor(q)
    return F.kl_div(q.log(), p, reduction="sum").item()


def torch_hellinger(p, q):
    """Expects tensors."""
    return (p.sqrt() - q.sqrt()).pow(2).sum().div(2).sqrt()


def torch_cosine(p, q):
    return 1 - F.cosine_similarity(torch.tensor(p), torch.tensor(q), dim=0)


def torch_clamped_log_gap(p, q):
    return torch.max(torch.abs(torch.log(p.clamp(min=1e-12)) - torch.log(q.clamp(min=1e-12))))


def torch_top12(p, q):
    gaps = torch.abs(torch.from_numpy(p) - torch.from_numpy(q))
    return float(gaps.topk(min(12, gaps.numel())).values.sum())


def math_bhattacharyya(p, q):
    return -math.log(math.fsum(math.sqrt(a * b) for a, b in zip(p, q, strict=True)))


def math_euclidean(p, q):
    total = 0.0
    for i in range(len(p)):
        total += (p[i] - q[i]) ** 2
    return math.sqrt(total)


def math_logit_and_content(p, q):
    sink = abs(math.log(p[0] / (1 - p[0])) - math.log(q[0] / (1 - q[0])))
    return sink + math.dist([x / (1 - p[0]) for x in p[1:]], [y / (1 - q[0]) for y in q[1:]])


def _minkowski(p, q, order):
    return np.linalg.norm(np.asarray(p, dtype=float) - np.asarray(q, dtype=float), order)


minkowski_0999 = partial(_minkowski, order=0.999)


def _smoothed(weight):
    def smoothed_kl(p, q):
        p, q = ((1 - weight) * row + weight * (1 / len(row)) for row in (p, q))
        return np.sum(np.where(p > 0, p * np.log(p / q), 0.0))

    return smoothed_kl


uniformly_smoothed_kl = _smoothed(0.1)


@dataclass(frozen=True)
class DeadZone:
    width: float

    def __call__(self, p, q):
        gaps = np.abs(p - q)
        return gaps[gaps > self.width].sum()


dead_zone = DeadZone(1e-7)


def sorted_tv(p, q):
    return np.abs(np.sort(p) - np.sort(q)).sum() / 2


def content_hilbert(p, q):
    return np.ptp(np.log(p[1:]) - np.log(q[1:]))


def first_32(p, q):
    return np.abs(p - q)[:32].sum()


def overlap(p, q):
    """A similarity, passed by mistake."""
    return np.minimum(p, q).sum()


ORDER = ("nonnegative", "identity", "symmetric", "triangle", "permutation", "monotone", "separable")
_TRUTH = {
    "scipy_js_distance": "++++++-",
    "scipy_jeffreys": "+++-++-",
    "scipy_entropy_gap": "+-+++--",
    "scipy_earth_mover": "++++---",
    "scipy_content_cosine": "+-+---+",
    "scipy_bray_curtis": "++++++-",
    "js_in_bits": "++--++-",
    "torch_kl": "++--++-",
    "torch_hellinger": "++++++-",
    "torch_cosine": "+++-+--",
    "torch_clamped_log_gap": "+-+++--",
    "torch_top12": "+++++--",
    "math_bhattacharyya": "+++-++-",
    "math_euclidean": "+++++--",
    "math_logit_and_content": "++++--+",
    "minkowski_0999": "+++-+--",
    "uniformly_smoothed_kl": "++--+--",
    "dead_zone": "+-+-+--",
    "sorted_tv": "+-+++--",
    "content_hilbert": "+-++--+",
    "first_32": "+-++---",
    "overlap": "+-+-+--",
}
TRUTH = {
    name: {axiom: mark == "+" for axiom, mark in zip(ORDER, marks, strict=True)}
    for name, marks in _TRUTH.items()
}
