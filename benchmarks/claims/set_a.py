"""Set A: model-written claims, labelled by a model from checks in floats. See README.md."""

# ruff: noqa: E501, B905
# fmt: off

import math

import numpy as np
import torch
from scipy.spatial.distance import jensenshannon
from scipy.special import logsumexp, rel_entr, softmax
from scipy.stats import entropy

from headproof.theory import Relation as R

norm = np.linalg.norm


def kl(p, q): return np.sum(p * np.log(p / q))
def tv(p, q): return 0.5 * np.abs(p - q).sum()
def chi2(p, q): return np.sum((p - q) ** 2 / q)
def bc(p, q): return np.sqrt(p * q).sum()
def hel2(p, q): return 0.5 * np.sum((np.sqrt(p) - np.sqrt(q)) ** 2)
def triangular(p, q): return np.sum((p - q) ** 2 / (p + q))
def H(p): return -np.sum(p * np.log(p))
def h2(x): return -x * np.log(x) - (1 - x) * np.log(1 - x)
def content(p): return p[1:] / (1 - p[0])
def unit(share): return R(share, ">=", 0) & R(share, "<=", 1)


def js(p, q):
    m = 0.5 * (p + q)
    return 0.5 * rel_entr(p, m).sum() + 0.5 * rel_entr(q, m).sum()


def kl_bits(p, q):
    total = 0.0
    for a, b in zip(p, q):
        total += a * math.log2(a / b)
    return total


def torch_kl_above_hellinger(p, q):
    p, q = torch.as_tensor(p), torch.as_tensor(q)
    return R(((p.sqrt() - q.sqrt()) ** 2).sum(), "<=", (p * (p.log() - q.log())).sum())


def torch_cross_entropy(p, q):
    p, q = torch.as_tensor(p), torch.as_tensor(q)
    return R(-torch.sum(p * torch.log(q)), ">=", -torch.sum(p * torch.log(p)))


def entropy_concave(p, q, share):
    mix = share * p + (1 - share) * q
    return R(entropy(mix), ">=", share * entropy(p) + (1 - share) * entropy(q)).given(unit(share))


def sink_data_processing(p, q):
    a, b = p[0], q[0]
    return R(a * np.log(a / b) + (1 - a) * np.log((1 - a) / (1 - b)), "<=", kl(p, q))


def lse_sandwich(logits):
    x = logits[0]
    return R(np.max(x), "<=", logsumexp(x)) & R(logsumexp(x), "<=", np.max(x) + np.log(len(x)))


def own_values_split(p, q, V_g, V_h, z_g, z_h):
    routing = norm(p - q, 1) * norm(V_g, axis=1).max()
    values = q @ norm(V_g - V_h, axis=1)
    return R(norm(z_g - z_h), "<=", routing + values)


def dropping_the_sink(p, V):
    return R(norm(p @ V - content(p) @ V[1:]), "<=", 2 * p[0] * norm(V, axis=1).max())


def chapman_robbins(p, q, V):
    v = V[:, 0]
    return R((p @ v - q @ v) ** 2, "<=", chi2(p, q) * (q @ (v - q @ v) ** 2))


TRUE = {
    # f-divergences
    "bretagnolle_huber": lambda p, q: R(tv(p, q), "<=", np.sqrt(1 - np.exp(-kl(p, q)))),
    "kl_log_chi2": lambda p, q: R(entropy(p, q), "<=", np.log1p(chi2(p, q))),
    "l1_sq_below_chi2": lambda p, q: R(norm(p - q, ord=1) ** 2, "<=", chi2(p, q)),
    "le_cam_upper": lambda p, q: R(tv(p, q), "<=", np.sqrt(hel2(p, q) * (2 - hel2(p, q)))),
    "kl_above_bhattacharyya": lambda p, q: R(rel_entr(p, q).sum(), ">=", -2 * np.log(bc(p, q))),
    "lin_js_bits_tv": lambda p, q: R(jensenshannon(p, q, base=2) ** 2, "<=", tv(p, q)),
    "js_jeffreys_eighth": lambda p, q: R(8 * js(p, q), "<=", kl(p, q) + kl(q, p)),
    "topsoe_lower": lambda p, q: R(triangular(p, q) / 4, "<=", js(p, q)),
    "topsoe_upper": lambda p, q: R(2 * js(p, q), "<=", math.log(2) * triangular(p, q)),
    "triangular_tv_sandwich": lambda p, q: R(2 * tv(p, q) ** 2, "<=", triangular(p, q)) & R(triangular(p, q), "<=", 2 * tv(p, q)),
    "pinsker_bits_loop": lambda p, q: R(kl_bits(p, q), ">=", sum(abs(a - b) for a, b in zip(p, q)) ** 2 / (2 * math.log(2))),
    "kl_below_max_log_ratio": lambda p, q: R(kl(p, q), "<=", np.log(np.max(p / q))),
    "torch_kl_above_hellinger": torch_kl_above_hellinger,
    "small_kl_small_tv": lambda p, q: R(tv(p, q), "<=", 0.1).given(R(entropy(p, q), "<=", 0.02)),
    "js_below_ln2": lambda p, q: R(H((p + q) / 2) - (H(p) + H(q)) / 2, "<", np.log(2)),
    "entry_gap_by_kl": lambda p, q: R(np.abs(p - q), "<=", np.sqrt(kl(q, p) / 2)),
    # entropy
    "shannon_above_collision": lambda p: R(entropy(p), ">=", -np.log(p @ p)),
    "collision_above_min_entropy": lambda p: R(-np.log2(np.sum(p**2)), ">=", -np.log2(p.max())),
    "torch_cross_entropy": torch_cross_entropy,
    "perplexity_range": lambda p: R(np.exp(H(p)), ">", 1) & R(2 ** entropy(p, base=2), "<=", len(p)),
    "gini_below_entropy": lambda p: R(1 - sum(x * x for x in p), "<=", -sum(x * math.log(x) for x in p)),
    "entropy_deficit_pinsker": lambda p: R(np.log(p.size) - H(p), ">=", 0.5 * norm(p - 1 / p.size, 1) ** 2),
    # norms
    "l1_root_n_l2": lambda p, q: R(norm(p - q, 1), "<=", math.sqrt(len(p)) * norm(p - q, 2)),
    "linf_below_tv": lambda p, q: R(norm(p - q, np.inf), "<=", tv(p, q)),
    "l2_interpolation": lambda p, q: R(norm(p - q) ** 2, "<=", norm(p - q, 1) * norm(p - q, np.inf)),
    "participation_ratio": lambda p: R(1 / np.einsum("i,i->", p, p), "<=", p.shape[0]),
    # mixtures
    "entropy_concave": entropy_concave,
    "kl_jointly_convex_mid": lambda p, q, r, w: R(kl((p + r) / 2, (q + w) / 2), "<=", (kl(p, q) + kl(r, w)) / 2),
    "tv_convex": lambda p, q, r, share: R(tv(share * p + (1 - share) * q, r), "<=", share * tv(p, r) + (1 - share) * tv(q, r)).given(unit(share)),
    "kl_to_smoothed": lambda p, q: R(entropy(p, 0.1 * p + 0.9 * q), "<=", np.log(10)),
    # softmax
    "lse_sandwich": lse_sandwich,
    "gibbs_variational": lambda p, logits: R(p @ logits[0] + H(p), "<=", logsumexp(logits[0])),
    "softmax_shift": lambda logits, c: R(softmax(logits + c, axis=-1), "==", softmax(logits, axis=-1)),
    # sink and content
    "sink_data_processing": sink_data_processing,
    "entropy_grouping": lambda p: R(H(p), "==", h2(p[0]) + (1 - p[0]) * H(content(p))),
    "shared_sink_small_tv": lambda p, q: R(tv(p, q), "<=", 0.1).given(R(p[0], ">=", 0.9) & R(q[0], ">=", 0.9)),
    # outputs
    "output_in_ball": lambda V_g, z_g: R(norm(z_g), "<=", norm(V_g, axis=1).max()),
    "output_gap_frobenius": lambda p, q, V: R(norm(np.einsum("n,nd->d", p - q, V)), "<=", norm(p - q) * norm(V, "fro")),
    "output_gap_by_kl": lambda p, q, V: R(norm(p @ V - q @ V), "<=", np.sqrt(2 * entropy(p, q)) * np.max(norm(V, axis=1))),
    "slot_frobenius": lambda z_g, z_h, W_h: R(norm((z_g - z_h) @ W_h), "<=", norm(z_g - z_h) * norm(W_h)),
    # harder
    "vajda_lower": lambda p, q: R(kl(p, q), ">=", np.log((1 + tv(p, q)) / (1 - tv(p, q))) - 2 * tv(p, q) / (1 + tv(p, q))),
    "kullback_quartic": lambda p, q: R(kl(p, q), ">=", norm(p - q, 1) ** 2 / 2 + norm(p - q, 1) ** 4 / 36),
    "reverse_pinsker_sason": lambda p, q: R(kl(p, q), "<=", np.log(1 + 2 * tv(p, q) ** 2 / q.min())),
    "js_metric": lambda p, q, r: R(jensenshannon(p, r), "<=", jensenshannon(p, q) + jensenshannon(q, r)),
    "hellinger_metric": lambda p, q, r: R(np.sqrt(hel2(p, r)), "<=", np.sqrt(hel2(p, q)) + np.sqrt(hel2(q, r))),
    "js_below_hellinger": lambda p, q: R(js(p, q), "<=", hel2(p, q)),
    "js_above_ln2_hellinger": lambda p, q: R(jensenshannon(p, q, base=2) ** 2, ">=", 1 - bc(p, q)),
    "fano_sink": lambda p: R(H(p), "<=", h2(p[0]) + (1 - p[0]) * np.log(len(p) - 1)),
    "renyi_half_above_shannon": lambda p: R(H(p), "<=", 2 * np.log(np.sqrt(p).sum())),
    "mixture_entropy_upper": lambda p, q, share: R(H(share * p + (1 - share) * q), "<=", share * H(p) + (1 - share) * H(q) + h2(share)).given(R(share, ">", 0) & R(share, "<", 1)),
    "csiszar_nonnegative": lambda p, q, f: R(np.sum(q * f(p / q)), ">=", f(1.0)),
    "donsker_varadhan": lambda p, q, V: R(p @ V[:, 0] - np.log(q @ np.exp(V[:, 0])), "<=", kl(p, q)),
    "chapman_robbins": chapman_robbins,
    "own_values_split": own_values_split,
    "dropping_the_sink": dropping_the_sink,
    "output_gap_oscillation": lambda p, q, V: R(np.abs((p - q) @ V), "<=", tv(p, q) * (V.max(axis=0) - V.min(axis=0))),
    "softmax_l1_lipschitz": lambda logits, V: R(norm(softmax(logits[0]) - softmax(V[:, 0]), 1), "<=", 2 * norm(logits[0] - V[:, 0], np.inf)),
    "tsybakov_overlap": lambda p, q: R(np.minimum(p, q).sum(), ">=", 0.5 * np.exp(-entropy(p, q))),
    "centroid_minimises_kl": lambda p, q, r: R(js(p, q), "<=", (kl(p, r) + kl(q, r)) / 2),
    "dragomir_gluscevic": lambda p, q: R(kl(p, q), "<=", (tv(p, q) + chi2(p, q)) / 2),
}

FALSE = {
    # counterexample: p=[.5,.5]; q=[.1,.9]
    "kl_symmetric": lambda p, q: R(entropy(p, q), "==", entropy(q, p)),
    # counterexample: p=[.5,.5]; q=[.25,.75]; r=[.1,.9]
    "kl_triangle": lambda p, q, r: R(kl(p, r), "<=", kl(p, q) + kl(q, r)),
    # counterexample: p=[.501,.499]; q=[.5,.5]
    "pinsker_bits_sharper": lambda p, q: R(kl_bits(p, q), ">=", 2.89 * tv(p, q) ** 2),
    # counterexample: p=[.01,.99]; q=[.1,.9]
    "kl_half_chi2": lambda p, q: R(kl(p, q), "<=", chi2(p, q) / 2),
    # counterexample: p=[1e-6,1-1e-6]; q=[1-1e-6,1e-6]
    "js_below_0693": lambda p, q: R(js(p, q), "<=", 0.693),
    # counterexample: p=[.51,.49]; q=[.49,.51]
    "js_jeffreys_ninth": lambda p, q: R(9 * js(p, q), "<=", kl(p, q) + kl(q, p)),
    # counterexample: p=[1e-6,1-1e-6]; q=[1-1e-6,1e-6]
    "topsoe_third": lambda p, q: R(js(p, q), "<=", triangular(p, q) / 3),
    # counterexample: p=[.6,.4]; q=[.4,.6]
    "tv_below_hellinger": lambda p, q: R(tv(p, q), "<=", np.sqrt(hel2(p, q))),
    # counterexample: p=[.5,.5]; q=[.5,.5]
    "strict_kl_chi2": lambda p, q: R(kl(p, q), "<", chi2(p, q)),
    # counterexample: p=[.5,.5]
    "strict_collision": lambda p: R(entropy(p), ">", -np.log(p @ p)),
    # counterexample: p=U(2048)
    "entropy_ten_bits": lambda p: R(entropy(p, base=2), "<=", 10),
    # counterexample: p=S(1000,.5)
    "shannon_collision_gap": lambda p: R(H(p), "<=", 2 - np.log(np.sum(p**2))),
    # counterexample: p=S(5000,.9)
    "sink_forces_low_entropy": lambda p: R(H(p), "<=", 1).given(R(p[0], ">=", 0.9)),
    # counterexample: p=U(400)
    "max_weight_floor": lambda p: R(p.max(), ">=", 0.004),
    # counterexample: p=[.5,.5]; q=[1e-60,1-1e-60]
    "kl_100_tv": lambda p, q: R(kl(p, q), "<=", 100 * tv(p, q)),
    # counterexample: p=[.6,.4]; q=[.8,.2]
    "cross_entropy_above_model_entropy": lambda p, q: R(-np.sum(q * np.log(p)), ">=", H(p)),
    # counterexample: p=[.6,.4]; q=[.4,.6]
    "l2_below_tv": lambda p, q: R(norm(p - q), "<=", 1.414 * tv(p, q)),
    # counterexample: p=[.9,.1]; q=[.1,.9]; r=[.5,.5]
    "js_triangle_unrooted": lambda p, q, r: R(js(p, q), "<=", js(p, r) + js(r, q)),
    # counterexample: p=[.6,.4]; q=[.4,.6]; share=1.5
    "entropy_concave_any_weight": lambda p, q, share: R(H(share * p + (1 - share) * q), ">=", share * H(p) + (1 - share) * H(q)).given(R(share, ">=", 0) & R(share * p + (1 - share) * q, ">", 0)),
    # counterexample: logits=np.zeros((1,200))
    "lse_max_plus_5": lambda logits: R(logsumexp(logits[0]), "<=", logits[0].max() + 5),
    # counterexample: p=[.98,.019,.001]; q=[.98,.001,.019]
    "content_tv_contracts": lambda p, q: R(tv(content(p), content(q)), "<=", tv(p, q)),
    # counterexample: p=[.98,.01999,.00001]; q=[.98,1e-40,.02]
    "shared_sink_small_kl": lambda p, q: R(kl(p, q), "<=", 1).given(R(p[0], ">=", 0.95) & R(q[0], ">=", 0.95)),
    # counterexample: p=[.6,.4]; q=[.4,.6]; V=[[1.],[-1.]]
    "output_gap_199": lambda p, q, V: R(norm((p - q) @ V), "<=", 1.99 * tv(p, q) * norm(V, axis=1).max()),
    # counterexample: p=[.5,.5]; q=[.5,.5]; V_g=[[1.],[1.]]; V_h=[[-1.],[-1.]]
    "own_values_ignored": lambda p, q, V_h, z_g, z_h: R(norm(z_g - z_h), "<=", norm(p - q, 1) * norm(V_h, axis=1).max()),
    # counterexample: p=[.9,.1]; V=[[1.],[0.]]
    "output_below_mean_norm": lambda p, V: R(norm(p @ V), "<=", norm(V, axis=1).mean()),
    # counterexample: q=[.5,.5]; V_h=[[1.,1.],[1.,1.]]; W_h=[[1.],[1.]]
    "slot_max_row": lambda z_h, W_h: R(norm(z_h @ W_h), "<=", norm(z_h) * norm(W_h, axis=1).max()),
    # counterexample: p=[.5,.5]; q=[.001,.999]
    "reverse_pinsker_wrong_min": lambda p, q: R(kl(p, q), "<=", 2 * tv(p, q) ** 2 / p.min()),
    # counterexample: p=[1e-4,1-1e-4]; q=[1e-12,1-1e-12]
    "entropy_lipschitz": lambda p, q: R(abs(H(p) - H(q)), "<=", 4 * norm(p - q, 1)),
    # counterexample: p=[.75,.25]; q=[.25,.75]
    "strict_linf_tv": lambda p, q: R(norm(p - q, np.inf), "<", tv(p, q)),
    # counterexample: p=[.55,.45]; q=[.45,.55]
    "small_kl_tv_too_small": lambda p, q: R(tv(p, q), "<=", 0.099).given(R(kl(p, q), "<=", 0.0201)),
}
