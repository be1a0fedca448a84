"""Set B: model-written claims, labelled by a model from checks in floats. See README.md."""

# ruff: noqa: E501, B905
# fmt: off

import math

import numpy as np
import scipy.special as sp
import scipy.stats as st
import torch
import torch.nn.functional as F
from numpy.linalg import norm
from scipy.spatial.distance import jensenshannon

from headproof.theory import Relation

LN2 = math.log(2)


def D(a, b): return np.dot(a, np.log(a) - np.log(b))
def l1(a, b): return norm(a - b, ord=1)
def delta(a, b): return 1 - np.minimum(a, b).sum()
def pearson(a, b): return np.sum(a * a / b) - 1
def hell(a, b): return norm(np.sqrt(a) - np.sqrt(b))  # Gibbs and Su's scale, up to sqrt(2)
def lecam(a, b): return ((a - b) ** 2 / (a + b)).sum()
def jeffreys(a, b): return ((a - b) * np.log(a / b)).sum()
def jsd(a, b): return jensenshannon(a, b) ** 2
def ent(a): return sp.entr(a).sum()
def renyi(a, alpha): return np.log(np.sum(a**alpha)) / (1 - alpha)
def renyi_div(a, b, alpha): return np.log(np.sum(a**alpha * b ** (1 - alpha))) / (alpha - 1)
def rest(a): return a[1:] / a[1:].sum()
def biggest(V): return np.sqrt(np.einsum("td,td->t", V, V)).max()
def between(lo, x, hi): return Relation(lo, "<=", x) & Relation(x, "<=", hi)
def bern(a, b): return sp.rel_entr(a, b) + sp.rel_entr(1 - a, 1 - b)


def bits(a):
    h = 0
    for i in range(len(a)):
        h -= a[i] * math.log2(a[i])
    return h


def torch_pinsker(p, q):
    P, Q = torch.tensor(p), torch.tensor(q)
    divergence = F.kl_div(Q.log(), P, reduction="sum")
    return Relation(torch.linalg.vector_norm(P - Q, ord=1), "<=", torch.sqrt(2 * divergence))


def torch_log_softmax(logits):
    x = torch.as_tensor(logits)
    return Relation(torch.log_softmax(x, dim=-1), "<", 0)


def torch_output_triangle(q, V_h):
    a, v = torch.as_tensor(q), torch.as_tensor(V_h)
    return Relation(torch.norm(a @ v), "<=", (a * v.norm(dim=-1)).sum())


def kl_convex_second(p, q, r, share):
    mixed = share * q + (1 - share) * r
    return Relation(D(p, mixed), "<=", share * D(p, q) + (1 - share) * D(p, r)).given(between(0, share, 1))


def kl_chain_rule(p, q):
    return Relation(D(p, q), "==", bern(p[0], q[0]) + (1 - p[0]) * D(rest(p), rest(q)))


def hoeffding(p, V):
    v = V[:, 0]
    return Relation(np.log(p @ np.exp(v)), "<=", p @ v + (v.max() - v.min()) ** 2 / 8)


def popoviciu(p, V):
    return Relation(p @ V**2 - (p @ V) ** 2, "<=", (V.max(0) - V.min(0)) ** 2 / 4)


def hellinger_outputs(p, q, V):
    energy = np.sum(V**2, axis=1)
    return Relation(norm((p - q) @ V) ** 2, "<=", 2 * hell(p, q) ** 2 * (p @ energy + q @ energy))


def write_gap(z_g, z_h, W_g, W_h):
    bound = norm(z_g - z_h) * norm(W_h, "fro") + norm(z_g) * norm(W_g - W_h, "fro")
    return Relation(norm(z_g @ W_g - z_h @ W_h), "<=", bound)


def csiszar_merge(p, q, f):
    coarse = q[0] * f(p[0] / q[0]) + (1 - q[0]) * f((1 - p[0]) / (1 - q[0]))
    return Relation(coarse, "<=", (q * f(p / q)).sum())


TRUE = {
    # divergences
    "torch_pinsker": torch_pinsker,
    "jeffreys_above_l1_sq": lambda p, q: Relation(jeffreys(p, q), ">=", l1(p, q) ** 2),
    "hellinger_sq_below_chi2": lambda p, q: Relation(hell(p, q) ** 2, "<=", pearson(p, q)),
    "tv_below_hellinger_gs": lambda p, q: Relation(delta(p, q), "<=", hell(p, q)),
    "lecam_hellinger_sandwich": lambda p, q: between(hell(p, q) ** 2, lecam(p, q), 2 * hell(p, q) ** 2),
    "js_pinsker": lambda p, q: Relation(l1(p, q), "<=", np.sqrt(8) * jensenshannon(p, q)),
    "lecam_below_chi2": lambda p, q: Relation(lecam(p, q), "<=", min(pearson(p, q), pearson(q, p))),
    "jeffreys_above_hellinger": lambda p, q: Relation(4 * hell(p, q) ** 2, "<=", jeffreys(p, q)),
    "jeffreys_below_sym_chi2": lambda p, q: Relation(jeffreys(p, q), "<=", (pearson(p, q) + pearson(q, p)) / 2),
    "lin_k_half_kl": lambda p, q: Relation(st.entropy(p, (p + q) / 2, base=2), "<=", st.entropy(p, q, base=2) / 2),
    "kl_above_l2_sq": lambda p, q: Relation(sp.kl_div(p, q).sum(), ">=", np.sum(np.square(p - q))),
    "chi2_by_min_mass": lambda p, q: Relation(pearson(p, q), "<=", norm(p - q) ** 2 / np.min(q)),
    "separation_above_tv": lambda p, q: Relation(delta(p, q), "<=", np.max(1 - p / q)),
    "bounded_ratio_kl": lambda p, q: Relation(st.entropy(p, q, base=2), "<=", 1).given(Relation(p, "<=", 2 * q)),
    "far_rows_large_js": lambda p, q: Relation(jsd(p, q), ">=", 0.125).given(Relation(l1(p, q), ">=", 1)),
    "overlap_below_affinity": lambda p, q: between(sum(min(a, b) for a, b in zip(p, q)), sum(math.sqrt(a * b) for a, b in zip(p, q)), 1),
    # entropy
    "bits_above_min_entropy": lambda p: Relation(bits(p), ">=", math.log2(1 / max(p))),
    "renyi_half_below_hartley": lambda p: Relation(renyi(p, 0.5), "<=", math.log(len(p))),
    "collision_twice_min": lambda p: Relation(renyi(p, 2), "<=", -2 * np.log(np.max(p))),
    "cross_entropy_collision": lambda p, q: Relation(-sp.xlogy(p, q).sum(), ">=", -np.log(np.dot(p, q))),
    "cross_entropy_range": lambda p, q: between(-np.log(q.max()), st.entropy(p) + st.entropy(p, q), -np.log(q.min())),
    "mean_surprisal": lambda q: Relation(-np.mean(np.log(q)), ">=", np.log(q.size)),
    # norms
    "l2_sq_half_l1_sq": lambda p, q: Relation(2 * np.sum((p - q) ** 2), "<=", l1(p, q) ** 2),
    "l3_below_l2": lambda p, q: Relation(norm(p - q, ord=3), "<=", norm(p - q, ord=2)),
    "holder_1_inf": lambda p, q, r: Relation(abs((p - q) @ r), "<=", l1(p, q) * norm(r, ord=np.inf)),
    "l2_below_hellinger": lambda p, q: Relation(norm(p - q), "<=", 2 * hell(p, q)),
    # mixtures
    "kl_convex_second": kl_convex_second,
    "chi2_along_segment": lambda p, q, share: Relation(pearson(share * p + (1 - share) * q, q), "<=", share * pearson(p, q)).given(between(0, share, 1)),
    "three_head_mean_entropy": lambda p, q, r: between(0, ent((p + q + r) / 3) - (ent(p) + ent(q) + ent(r)) / 3, np.log(3)),
    "affinity_concave": lambda p, q, r: Relation(np.sqrt(r * (p + q) / 2).sum(), ">=", (np.sqrt(r * p).sum() + np.sqrt(r * q).sum()) / 2),
    # softmax
    "torch_log_softmax": torch_log_softmax,
    "lse_above_mean": lambda logits: Relation(sp.logsumexp(logits, axis=1), ">=", logits.mean(axis=1) + np.log(logits.shape[1])),
    "softmax_mean_logit": lambda logits: Relation(sp.softmax(logits[0]) @ logits[0], ">=", np.mean(logits[0])),
    # sink and content
    "kl_chain_rule": kl_chain_rule,
    "tv_sink_content": lambda p, q: Relation(delta(p, q), "<=", abs(p[0] - q[0]) + (1 - p[0]) * delta(rest(p), rest(q))),
    "sink_overlap_cosine": lambda p, q: Relation(p @ q / (norm(p) * norm(q)), ">=", p[0] * q[0]),
    # outputs
    "torch_output_triangle": torch_output_triangle,
    "output_in_box": lambda V_h, z_h: between(V_h.min(axis=0), z_h, V_h.max(axis=0)),
    "same_row_other_values": lambda p, V_g, V_h, z_g: Relation(norm(z_g - p @ V_h), "<=", biggest(V_g - V_h)),
    "write_gap": write_gap,
    # harder
    "js_tv_tight": lambda p, q: Relation(jsd(p, q), ">=", LN2 - sp.entr((1 - delta(p, q)) / 2) - sp.entr((1 + delta(p, q)) / 2)),
    "jeffreys_tv_tight": lambda p, q: Relation(jeffreys(p, q), ">=", 2 * delta(p, q) * np.log((1 + delta(p, q)) / (1 - delta(p, q)))),
    "chi2_tv_large": lambda p, q: Relation(pearson(p, q), ">=", delta(p, q) / (1 - delta(p, q))).given(Relation(delta(p, q), ">=", 0.5)),
    "kl_above_lecam": lambda p, q: Relation(D(p, q), ">=", 27 / 32 * lecam(p, q)),
    "renyi_div_monotone": lambda p, q: Relation(renyi_div(p, q, 2), "<=", renyi_div(p, q, 3)),
    "gilardoni_renyi_pinsker": lambda p, q: Relation(renyi_div(p, q, 0.5), ">=", l1(p, q) ** 2 / 4),
    "log_sum_weighted": lambda p, q, w: Relation(np.sum(w * p * np.log(p / q)), ">=", (w @ p) * np.log((w @ p) / (w @ q))),
    "feder_merhav": lambda p: Relation(bits(p), ">=", 2 * (1 - np.max(p))),
    "entropy_continuity": lambda p, q: Relation(abs(ent(p) - ent(q)), "<=", delta(p, q) * np.log(len(p)) + LN2),
    "kl_bounded_ratio_hellinger": lambda p, q: Relation(D(p, q), "<=", (2 + np.log(np.max(p / q))) * hell(p, q) ** 2),
    "csiszar_merge": csiszar_merge,
    "sharpening_lowers_entropy": lambda p: Relation(ent(p**2 / np.sum(p**2)), "<=", ent(p)),
    "lse_convex": lambda p, logits: Relation(sp.logsumexp((logits[0] + np.log(p)) / 2), "<=", sp.logsumexp(logits[0]) / 2),
    "softmax_floor": lambda logits: Relation(sp.softmax(logits, axis=1), ">=", np.exp(-2) / logits.shape[1]).given(Relation(np.abs(logits), "<=", 1)),
    "hoeffding": hoeffding,
    "popoviciu": popoviciu,
    "hellinger_outputs": hellinger_outputs,
    "sink_value_is_free": lambda p, q, V: Relation(norm(p @ V - q @ V), "<=", np.abs(p[1:] - q[1:]) @ norm(V[1:] - V[0], axis=1)),
    "write_gap_by_js": lambda p, q, V, W_h: Relation(norm((p - q) @ V @ W_h), "<=", np.sqrt(8 * jsd(p, q)) * biggest(V @ W_h)),
    "output_gap_spectral": lambda p, q, V: Relation(norm((p - q) @ V), "<=", l1(p, q) / np.sqrt(2) * norm(V, ord=2)),
}

FALSE = {
    # counterexample: p=[.51,.49]; q=[.49,.51]
    "jeffreys_101": lambda p, q: Relation(jeffreys(p, q), ">=", 1.01 * l1(p, q) ** 2),
    # counterexample: p=[.51,.49]; q=[.5,.5]
    "chi2_l1_sharper": lambda p, q: Relation(l1(p, q), "<=", 0.999 * np.sqrt(pearson(p, q))),
    # counterexample: p=[1e-6,1-1e-6]; q=[.01,.99]
    "kl_hellinger_110": lambda p, q: Relation(D(p, q), ">=", 1.1 * hell(p, q) ** 2),
    # counterexample: p=[.002,.998]; q=[.01,.99]
    "kl_lecam_090": lambda p, q: Relation(D(p, q), ">=", 0.9 * lecam(p, q)),
    # counterexample: p=[1e-8,1-1e-8]; q=[.1,.9]
    "js_below_quarter_kl": lambda p, q: Relation(jsd(p, q), "<=", D(p, q) / 4),
    # counterexample: p=[1e-8,1-1e-8]; q=[1-1e-8,1e-8]
    "js_tv_069": lambda p, q: Relation(jsd(p, q), "<=", 0.69 * delta(p, q)),
    # counterexample: p=[.5,.5]; q=[1e-30,1-1e-30]
    "kl_below_20_js": lambda p, q: Relation(st.entropy(p, q), "<=", 20 * jsd(p, q)),
    # counterexample: p=[1e-4,1-1e-4]; q=[1e-9,1-1e-9]
    "small_tv_small_chi2": lambda p, q: Relation(pearson(p, q), "<=", 1).given(Relation(l1(p, q), "<=", 0.001)),
    # counterexample: p=[.5,.5]; q=[.1,.9]; r=[1e-4,1-1e-4]
    "root_kl_metric": lambda p, q, r: Relation(np.sqrt(D(p, r)), "<=", np.sqrt(D(p, q)) + np.sqrt(D(q, r))),
    # counterexample: p=[.5,.5]; q=[.5,.5]
    "strict_affinity": lambda p, q: Relation(np.sqrt(p * q).sum(), "<", 1),
    # counterexample: p=[.5,.5]
    "strict_feder_merhav": lambda p: Relation(bits(p), ">", 2 * (1 - np.max(p))),
    # counterexample: p=U(4)
    "strict_purity": lambda p: Relation(np.sum(p**2), ">", 1 / len(p)),
    # counterexample: p=U(1024)
    "root_mass_30": lambda p: Relation(np.sqrt(p).sum(), "<=", 30),
    # counterexample: p=S(20000,.99)
    "renyi_half_near_shannon": lambda p: Relation(renyi(p, 0.5), "<=", ent(p) + 3),
    # counterexample: p=S(10000,.5); q=S(10000,.999)
    "entropy_gap_dimension_free": lambda p, q: Relation(abs(ent(p) - ent(q)), "<=", 5 * delta(p, q) + LN2),
    # counterexample: p=np.tile([1.9,.1],200)/400; q=np.tile([.1,1.9],200)/400
    "entrywise_close_rows": lambda p, q: Relation(delta(p, q), "<=", 0.5).given(Relation(np.abs(p - q), "<=", 0.005)),
    # counterexample: p=[.6,.4]; q=[.99,.01]
    "cross_entropy_below_ln_n": lambda p, q: Relation(-(p * np.log(q)).sum(), "<=", np.log(len(p))),
    # counterexample: p=[.999,.001]; q=[.001,.999]; r=[.5,.5]
    "kl_quasiconcave_first": lambda p, q, r: Relation(D((p + q) / 2, r), ">=", min(D(p, r), D(q, r))),
    # counterexample: p=[1-2e-6,1e-6,1e-6]; q=[1e-6,1-2e-6,1e-6]; r=[1e-6,1e-6,1-2e-6]
    "three_head_js_109": lambda p, q, r: Relation(ent((p + q + r) / 3) - (ent(p) + ent(q) + ent(r)) / 3, "<=", 1.09),
    # counterexample: logits=np.zeros((1,2))
    "strict_lse_mean": lambda logits: Relation(np.mean(np.exp(logits[0])), ">", np.exp(np.mean(logits[0]))),
    # counterexample: logits=np.r_[5.,np.zeros(199)][None]
    "logit_margin_makes_sink": lambda logits: Relation(sp.softmax(logits[0])[0], ">=", 0.5).given(Relation(logits[0, 0], ">=", logits[0, 1:] + 5)),
    # counterexample: logits=np.r_[-1.,np.ones(9)][None]
    "softmax_floor_one": lambda logits: Relation(sp.softmax(logits, axis=1), ">=", np.exp(-1) / logits.shape[1]).given(Relation(np.abs(logits), "<=", 1)),
    # counterexample: p=[.9,.09,.01]; q=[.9,.01,.09]
    "content_kl_contracts": lambda p, q: Relation(D(rest(p), rest(q)), "<=", D(p, q)),
    # counterexample: p=[.9,.099,.001]; q=[.9,.001,.099]
    "cosine_099_on_sinks": lambda p, q: Relation(p @ q / (norm(p) * norm(q)), ">=", 0.99).given(Relation(p[0], ">=", 0.9) & Relation(q[0], ">=", 0.9)),
    # counterexample: p=[.5,.5]; V=[[1.],[-1.]]
    "output_above_min_norm": lambda p, V: Relation(norm(p @ V), ">=", norm(V, axis=1).min()),
    # counterexample: p=np.tile([1.9,.1],50)/100; q=np.tile([.1,1.9],50)/100; V=np.tile([1.,-1.],50)[:,None]
    "output_gap_l2_max_norm": lambda p, q, V: Relation(norm((p - q) @ V), "<=", 5 * norm(p - q) * biggest(V)),
    # counterexample: p=[.5,.5]; V=[[.1],[-.1]]
    "hoeffding_ninth": lambda p, V: Relation(np.log(p @ np.exp(V[:, 0])), "<=", p @ V[:, 0] + (V[:, 0].max() - V[:, 0].min()) ** 2 / 9),
    # counterexample: p=[.5,.5]; q=[.5,.5]; V_g=[[1.],[1.]]; V_h=[[1.],[1.]]; W_g=[[1.]]; W_h=[[-1.]]
    "write_gap_ignores_slots": lambda z_g, z_h, W_g, W_h: Relation(norm(z_g @ W_g - z_h @ W_h), "<=", norm(z_g - z_h) * max(norm(W_g), norm(W_h))),
    # counterexample: p=[.9,.1]; q=[.5,.5]; V=[[10.],[0.]]
    "content_only_output_gap": lambda p, q, V: Relation(norm((p - q) @ V), "<=", l1(p, q) * biggest(V[1:])),
    # counterexample: p=[.6,.4]; q=[.5,.5]; f=lambda t: t*t-2
    "csiszar_without_normalising": lambda p, q, f: Relation((q * f(p / q)).sum(), ">=", 0),
}
