"""Set D: model-written claims, labelled by a model from checks in floats. See README.md."""

# ruff: noqa: E501, B905
# fmt: off

import math

import numpy as np
import scipy.linalg
import torch
from numpy.linalg import norm
from scipy.spatial.distance import cosine, jensenshannon, minkowski
from scipy.special import kl_div, log_softmax, logsumexp, rel_entr, softmax, xlogy
from scipy.stats import entropy

from headproof.theory import Relation

R = Relation
NATS_PER_BIT = np.log(2)
SINK = 0
HEAVY = 0.95
RADIUS = 3


def kl(x, y): return rel_entr(x, y).sum()
def bits(x, y): return (x * np.log2(x / y)).sum()
def l1(x, y): return np.abs(x - y).sum()
def tv(x, y): return 0.5 * l1(x, y)
def pearson(x, y): return (y * (x / y - 1) ** 2).sum()
def affinity(x, y): return np.sum((x * y) ** 0.5)
def hellinger(x, y): return norm(np.sqrt(x) - np.sqrt(y)) / np.sqrt(2)
def shannon(x): return -xlogy(x, x).sum()
def jsd(x, y): return shannon((x + y) / 2) - (shannon(x) + shannon(y)) / 2
def gini(x): return 1 - np.inner(x, x)
def renyi(x, alpha=2): return math.log(sum(t**alpha for t in x)) / (1 - alpha)
def renyi_div(x, y, alpha=2): return np.log((y * (x / y) ** alpha).sum()) / (alpha - 1)
def tsallis(x, alpha=2): return (1 - np.power(x, alpha).sum()) / (alpha - 1)
def var(x, v): return np.sum(x * (v - np.sum(x * v)) ** 2)
def rest(x): return x[1:] / (1 - x[SINK])
def blend(t, x, y): return t * x + (1 - t) * y
def radius(V): return max(norm(v) for v in V)
def in_unit(t): return R(t, ">=", 0) & R(1, ">=", t)


def plain_chi2(x, y):
    out = 0.0
    for i, a in enumerate(x):
        out += (a - y[i]) ** 2 / y[i]
    return out


def plain_entropy(x):
    out = 0.0
    for a in x:
        out -= a * math.log(a)
    return out


def torch_hellinger_tv(q, r):
    x, y = torch.as_tensor(q), torch.as_tensor(r)
    return R(torch.sum((torch.sqrt(x) - torch.sqrt(y)) ** 2), "<=", torch.sum(torch.abs(x - y)))


def torch_softmax_entropy(logits):
    x = torch.as_tensor(logits)[0]
    return R(-(torch.softmax(x, dim=-1) * torch.log_softmax(x, dim=-1)).sum(), "<=", math.log(x.shape[0]))


def torch_written_output(q, V_h, W_h):
    x, values, slot = torch.as_tensor(q), torch.as_tensor(V_h), torch.as_tensor(W_h)
    return R(torch.linalg.norm(x @ values @ slot), "<=", torch.linalg.norm(values) * torch.linalg.norm(slot))


def torch_sharper_bits(p, q):
    x, y = torch.as_tensor(p), torch.as_tensor(q)
    return R((x - y).abs().sum() ** 2, "<=", 1.386 * (x * torch.log2(x / y)).sum())


def four_step_ladder(p, q):
    t, d = tv(p, q), kl(p, q)
    return R(hellinger(p, q) ** 4, "<=", t**2) & R(t**2, "<=", d / 2) & R(d, "<=", pearson(p, q))


def same_row_other_values(p, V_g, V_h):
    return R(norm(p @ V_g - p @ V_h), "<=", np.max(norm(V_g - V_h, axis=-1)))


def centred_values(p, q, r, V):
    return R(norm(p @ V - q @ V), "<=", l1(p, q) * norm(V - r @ V, axis=1).max())


def silent_sink(p, V):
    return R(norm(p @ V), "<=", (1 - p[SINK]) * norm(V, axis=1).max()).given(R(V[SINK], "==", 0))


def three_way_js(p, q, r):
    mean = (p + q + r) / 3
    return (kl(p, mean) + kl(q, mean) + kl(r, mean)) / 3


TRUE = {
    # divergences
    "l1_by_bits": lambda q, w: R(l1(q, w), "<=", np.sqrt(2 * NATS_PER_BIT * bits(w, q))),
    "bits_above_two_tv_squared": lambda p, q: R(entropy(p, q, base=2), ">=", 2.8 * tv(p, q) ** 2),
    "tv_best_of_two": lambda p, q: R(tv(p, q), "<=", np.minimum(np.sqrt(kl(p, q) / 2), 1 - np.exp(-kl(p, q)) / 2)),
    "kl_above_log_one_minus_tv2": lambda r, w: R(kl(r, w) + np.log(1 - tv(r, w) ** 2), ">=", 0),
    "tv_below_root2_hellinger": lambda p, r: R(tv(p, r), "<=", 1.5 * hellinger(p, r)),
    "hellinger_by_smaller_kl": lambda p, q: R(hellinger(p, q), "<=", np.sqrt(min(kl(p, q), kl(q, p)) / 2)),
    "log_chi2_above_tv": lambda p, q: R(math.log(1 + plain_chi2(p, q)), ">=", 2 * tv(p, q) ** 2),
    "js_below_chi2_half": lambda p, q: R(jsd(p, q), "<=", pearson(q, p) / 2),
    "js_distance_above_tv": lambda p, q: R(tv(p, q), "<=", math.sqrt(2) * jensenshannon(p, q)),
    "js_min_of_three": lambda p, q: R(jsd(p, q), "<=", min(NATS_PER_BIT, tv(p, q), (kl(p, q) + kl(q, p)) / 4)),
    "generalised_kl_terms": lambda p, q: R(kl_div(p, q), ">=", 0),
    "jeffreys_above_hellinger": lambda p, q: R(kl(p, q) + kl(q, p), ">=", 8 * (1 - affinity(p, q))),
    "jeffreys_below_chi2_sum": lambda p, q: R(2 * (kl(p, q) + kl(q, p)), "<=", pearson(p, q) + pearson(q, p)),
    "tv_three_hops": lambda p, q, r, w: R(l1(p, w) - l1(p, q), "<=", l1(q, r) + l1(w, r)),
    "kl_relaxed_triangle_for_tv": lambda p, q, r: R(tv(p, r) ** 2, "<=", kl(p, q) + kl(q, r)),
    "affinity_plus_tv": lambda q, r: R(affinity(q, r) + tv(q, r), ">=", 1),
    "overlap_above_half_fidelity": lambda p, q: R(2 * np.minimum(p, q).sum(), ">=", affinity(p, q) ** 2),
    "chi2_below_max_ratio": lambda p, q: R(pearson(p, q), "<=", np.max(p / q) - 1),
    "torch_hellinger_tv": torch_hellinger_tv,
    "four_step_ladder": four_step_ladder,
    # premises
    "hundredth_of_a_bit": lambda p, q: R(np.abs(p - q).max(), "<", 0.06).given(R(bits(p, q), "<=", 0.01)),
    "chi2_budget": lambda p, q, c: R(l1(p, q), "<=", c).given(R(c, ">", 0) & R(pearson(p, q), "<=", c * c)),
    "small_js_small_tv": lambda p, q: R(tv(p, q), "<=", 0.15).given(R(jsd(p, q), "<=", 0.01)),
    "high_affinity_small_tv": lambda r, w: R(tv(r, w), "<=", 0.2).given(R(affinity(r, w), ">=", 0.98)),
    "dominated_row": lambda p, q, c: R(tv(p, q), "<=", 1 - c).given(R(p, ">=", c * q)),
    "low_entropy_has_a_peak": lambda p: R(max(p), ">=", 0.6).given(R(shannon(p), "<=", 0.5)),
    "far_rows_large_chi2": lambda p, q: R(plain_chi2(q, p), ">", 1).given(R(tv(p, q), ">", 0.5)),
    # entropy, Renyi, Tsallis
    "entropy_above_one_minus_top": lambda w: R(plain_entropy(w), ">=", 1 - max(w)),
    "participation_below_perplexity": lambda p: R(1 / np.sum(p**2), "<=", np.exp(entropy(p))),
    "normalised_entropy": lambda q: R(0, "<", shannon(q) / np.log(len(q))) & R(shannon(q) / np.log(len(q)), "<=", 1),
    "renyi_4_below_shannon": lambda p: R(renyi(p, 4), "<=", plain_entropy(p)),
    "collision_below_twice_min_entropy": lambda p: R(renyi(p), "<=", -2 * math.log(max(p))),
    "tsallis_below_renyi": lambda r, alpha=3: R(tsallis(r, alpha), "<=", renyi(r, alpha)),
    "renyi_divergences_ordered": lambda p, q: R(renyi_div(p, q), "<=", renyi_div(p, q, alpha=3)),
    "tsallis_half_above_shannon": lambda p: R(tsallis(p, 0.5), ">=", shannon(p)),
    "mean_surprisal": lambda p: R(-np.mean(np.log(p)), ">=", np.log(p.size)),
    "cross_entropy_by_floor": lambda p, q: R(entropy(p) + entropy(p, q), "<=", -np.log(q.min())),
    # norms, cosine, variance
    "l2_below_root2_tv": lambda p, q: R(np.sum((p - q) ** 2), "<=", 2 * tv(p, q) ** 2),
    "l4_by_kl": lambda p, q: R(minkowski(p, q, 4), "<=", np.sqrt(2 * kl(p, q))),
    "l3_triangle": lambda p, q, r: R(norm(p - r, 3), "<=", norm(p - q, 3) + norm(q - r, 3)),
    "l2_by_l4_and_n": lambda p, q: R(norm(p - q) ** 4, "<=", len(p) * np.sum((p - q) ** 4)),
    "collision_below_top": lambda w: R(w.max() ** 2, "<=", w @ w) & R(w @ w, "<=", w.max()),
    "l2_below_chi2_times_top": lambda p, q: R(scipy.linalg.norm(p - q) ** 2, "<=", q.max() * pearson(p, q)),
    "cosine_distance_by_l2": lambda p, q: R(2 * cosine(p, q) * norm(p) * norm(q), "<=", norm(p - q) ** 2),
    "dot_below_affinity": lambda p, q: R(p.dot(q), "<=", affinity(p, q) ** 2),
    "variance_is_least_square": lambda p, V, c: R(var(p, V[:, 0]), "<=", p @ (V[:, 0] - c) ** 2),
    "gini_lipschitz": lambda p, q: R(abs(gini(p) - gini(q)), "<=", 2 * l1(p, q)),
    # mixtures
    "kl_convex_in_second": lambda p, q, r, share: R(kl(p, blend(share, q, r)), "<=", share * kl(p, q) + (1 - share) * kl(p, r)).given(in_unit(share)),
    "common_part_contracts_kl": lambda p, q, r: R(kl(blend(0.75, p, r), blend(0.75, q, r)), "<=", kl(p, q)),
    "chi2_of_a_blend": lambda p, q, share: R(pearson(blend(share, p, q), q), "<=", share * pearson(p, q)).given(in_unit(share)),
    "gini_concave": lambda p, q, share: R(gini(blend(share, p, q)), ">=", share * gini(p) + (1 - share) * gini(q)).given(in_unit(share)),
    "three_way_js_cap": lambda p, q, r: R(three_way_js(p, q, r), "<=", math.log(3)),
    # softmax
    "torch_softmax_entropy": torch_softmax_entropy,
    "softmax_below_exp_gap": lambda logits: R(softmax(logits[0]), "<=", np.exp(logits[0] - logits[0].max())),
    "softmax_loss_above_entropy": lambda p, logits: R(-p @ log_softmax(logits[0]), ">=", entropy(p)),
    # sink and content
    "sink_gap_by_hellinger": lambda p, q: R(abs(p[SINK] - q[SINK]), "<=", np.sqrt(2) * hellinger(p, q)),
    "content_entropy_share": lambda p: R((1 - p[0]) * shannon(rest(p)), "<=", shannon(p)),
    "heavy_sinks_small_js": lambda p, q: R(jsd(p, q), "<=", 0.05).given(R(p[SINK], ">=", HEAVY) & R(q[SINK], ">=", HEAVY)),
    "tv_by_sink_and_content": lambda p, q: R(tv(p, q), "<=", abs(p[0] - q[0]) + (1 - p[0]) * tv(rest(p), rest(q))),
    # outputs
    "torch_written_output": torch_written_output,
    "same_row_other_values": same_row_other_values,
    "centred_values": centred_values,
    "silent_sink": silent_sink,
    "output_gap_by_hellinger": lambda p, q, V: R(norm(V.T @ (p - q)), "<=", 2 * math.sqrt(2) * hellinger(p, q) * radius(V)),
    "output_gap_column_norms": lambda p, q, V: R(np.abs(p @ V - q @ V), "<=", norm(p - q) * norm(V, axis=0)),
    "output_gap_min_of_bounds": lambda p, q, V: R(norm((p - q) @ V), "<=", min(l1(p, q) * radius(V), norm(p - q) * norm(V, ord=2))),
    "bounded_values_small_kl": lambda p, q, V, c: R(norm((p - q) @ V) ** 2, "<=", 2 * RADIUS**2 * c).given(R(norm(V, axis=1), "<=", RADIUS) & R(kl(p, q), "<=", c)),
    "output_below_weighted_norms": lambda p, V_g, z_g: R(norm(z_g), "<=", sum(a * norm(v) for a, v in zip(p, V_g))),
    "written_gap_operator_norm": lambda z_g, z_h, W_h: R(norm(z_g @ W_h - z_h @ W_h), "<=", norm(W_h, 2) * (norm(z_g) + norm(z_h))),
    "outputs_inner_product": lambda z_g, z_h, V_g, V_h: R(abs(z_g @ z_h), "<=", radius(V_g) * radius(V_h)),
}

FALSE = {
    # barely too sharp
    # counterexample: p=B(.502); q=B(.5)
    "torch_bits_1386": torch_sharper_bits,
    # counterexample: p=B(.505); r=B(.495)
    "tv_hellinger_1414": lambda p, r: R(tv(p, r), "<=", 1.414 * hellinger(p, r)),
    # counterexample: p=B(.51); q=B(.49)
    "jeffreys_hellinger_801": lambda p, q: R(kl(p, q) + kl(q, p), ">=", 8.01 * (1 - affinity(p, q))),
    # counterexample: p=B(.51); q=B(.49)
    "js_hellinger_0999": lambda p, q: R(jsd(p, q), "<=", 0.999 * hellinger(p, q) ** 2),
    # counterexample: p=B(1e-12); q=B(1-1e-12)
    "js_above_07_hellinger": lambda p, q: R(jsd(p, q), ">=", 0.7 * hellinger(p, q) ** 2),
    # counterexample: p=B(.51); q=B(.49)
    "jeffreys_chi2_201": lambda p, q: R(2.01 * (kl(p, q) + kl(q, p)), "<=", pearson(p, q) + pearson(q, p)),
    # counterexample: p=B(1e-12); q=B(1e-3)
    "js_below_third_of_kl": lambda p, q: R(3 * jsd(p, q), "<=", kl(p, q)),
    # counterexample: p=B(1-1e-12); q=B(.999)
    "kl_0995_log_chi2": lambda p, q: R(kl(p, q), "<=", 0.995 * math.log(1 + plain_chi2(p, q))),
    # counterexample: p=B(.75); q=B(.25)
    "l3_l1_0629": lambda p, q: R(minkowski(p, q, 3), "<=", 0.629 * l1(p, q)),
    # counterexample: p=B(.5)
    "entropy_above_139_gini": lambda p: R(plain_entropy(p), ">=", 1.39 * gini(p)),
    # counterexample: p=[1-2e-9,1e-9,1e-9]; q=[1e-9,1-2e-9,1e-9]; r=[1e-9,1e-9,1-2e-9]
    "three_way_js_1098": lambda p, q, r: R(three_way_js(p, q, r), "<=", 1.098),
    # counterexample: p=B(.505); q=B(.5); V=[[1.],[-1.]]
    "output_kl_141": lambda p, q, V: R(norm((p - q) @ V), "<=", 1.41 * np.sqrt(kl(p, q)) * radius(V)),
    # counterexample: q=B(.5); V_h=[[1.,0.],[1.,0.]]; W_h=[[1.,0.],[0.,.5]]
    "slot_operator_0999": lambda z_h, W_h: R(norm(z_h @ W_h), "<=", 0.999 * norm(z_h) * norm(W_h, 2)),
    # counterexample: p=B(1e-12); q=B(1e-3); share=.999
    "blend_kl_power": lambda p, q, share: R(kl(blend(share, p, q), q), "<=", share**10 * kl(p, q)).given(in_unit(share)),
    # long rows
    # counterexample: q=U(700)
    "collision_entropy_nine_bits": lambda q: R(renyi(q) / NATS_PER_BIT, "<=", 9),
    # counterexample: p=U(1200)
    "root_sum_32": lambda p: R(sum(math.sqrt(a) for a in p), "<=", 32),
    # counterexample: p=S(2000,.999)
    "kl_to_uniform_7": lambda p: R(kl(p, np.full(len(p), 1 / len(p))), "<=", 7),
    # counterexample: p=A(1500,.5); q=U(1500)
    "l1_100_l3": lambda p, q: R(l1(p, q), "<=", 100 * norm(p - q, 3)),
    # counterexample: p=A(1000,.5); q=U(1000)
    "l2_20_linf": lambda p, q: R(norm(p - q), "<=", 20 * norm(p - q, np.inf)),
    # counterexample: p=S(3000,.9); q=S(3000,.99)
    "close_rows_close_entropy": lambda p, q: R(abs(shannon(p) - shannon(q)), "<=", 0.95).given(R(tv(p, q), "<=", 0.1)),
    # counterexample: p=S(4000,.95)
    "heavy_sink_perplexity": lambda p: R(np.exp(shannon(p)), "<=", 1.75).given(R(p[SINK], ">=", HEAVY)),
    # counterexample: logits=np.zeros((1,1200))
    "top_log_softmax_floor": lambda logits: R(log_softmax(logits[0]).max(), ">=", -7),
    # counterexample: p=S(3000,.2)
    "entropy_min_entropy_gap": lambda p: R(shannon(p), "<=", 5 - np.log(p.max())),
    # counterexample: p=S(2000,.5); q=S(2000,.5)[::-1]
    "half_overlap_bounds_cosine": lambda p, q: R(cosine(p, q), "<=", 0.995).given(R(tv(p, q), "<=", 0.5)),
    # counterexample: V=np.ones((900,1))
    "frobenius_25_radius": lambda V: R(norm(V), "<=", 25 * radius(V)),
    # narrow premises
    # counterexample: p=B(.5588); q=B(.5)
    "hundredth_of_a_bit_0058": lambda p, q: R(np.abs(p - q).max(), "<", 0.058).given(R(bits(p, q), "<=", 0.01)),
    # counterexample: p=B(.5705); q=B(.4295)
    "small_js_tv_014": lambda p, q: R(tv(p, q), "<=", 0.14).given(R(jsd(p, q), "<=", 0.01)),
    # counterexample: r=B(.5994); w=B(.4006)
    "high_affinity_0198": lambda r, w: R(tv(r, w), "<=", 0.198).given(R(affinity(r, w), ">=", 0.98)),
    # counterexample: p=B(.8005)
    "low_entropy_peak_081": lambda p: R(max(p), ">=", 0.81).given(R(shannon(p), "<=", 0.5)),
    # counterexample: p=[.95,.05-1e-12,1e-12]; q=[.95,1e-12,.05-1e-12]
    "heavy_sinks_js_00345": lambda p, q: R(jsd(p, q), "<=", 0.0345).given(R(p[SINK], ">=", HEAVY) & R(q[SINK], ">=", HEAVY)),
    # counterexample: p=B(.50002); q=B(.5); c=2e-9
    "kl_budget_is_linear": lambda p, q, c: R(tv(p, q), "<=", 1000 * c).given(R(kl(p, q), "<=", c)),
    # counterexample: p=[.25,.5,.25]; q=[.25,.25,.5]
    "same_sink_same_collision_close": lambda p, q: R(tv(p, q), "<=", 0.2).given(R(p[0], "==", q[0]) & R(p @ p, "==", q @ q)),
    # counterexample: p=B(.5499); q=B(.45); V=[[3.],[-3.]]
    "bounded_values_0599": lambda p, q, V: R(norm((p - q) @ V), "<=", 0.599).given(R(norm(V, axis=1), "<=", RADIUS) & R(tv(p, q), "<=", 0.1)),
    # near the boundary
    # counterexample: p=B(.5); q=B(1e-60)
    "kl_below_300_js": lambda p, q: R(kl(p, q), "<=", 300 * jsd(p, q)),
    # counterexample: p=B(1e-4); q=B(1e-11)
    "small_kl_bounds_chi2": lambda p, q: R(pearson(p, q), "<=", 100).given(R(kl(p, q), "<=", 0.002)),
    # counterexample: p=B(1e-8); q=B(1e-14)
    "hellinger_1000_tv": lambda p, q: R(hellinger(p, q), "<=", 1000 * tv(p, q)),
    # counterexample: p=B(.9); q=B(1e-30)
    "cross_entropy_60": lambda p, q: R(-np.sum(p * np.log(q)), "<=", 60),
    # counterexample: p=B(1e-10)
    "renyi_half_1000_shannon": lambda p: R(renyi(p, 0.5), "<=", 1000 * shannon(p)),
    # counterexample: p=B(.5); q=B(1e-6); r=B(1e-100)
    "kl_triangle_factor_10": lambda p, q, r: R(kl(p, r), "<=", 10 * (kl(p, q) + kl(q, r))),
    # exact ties
    # counterexample: p=B(.5); q=B(.5)
    "strict_js_positive": lambda p, q: R(jsd(p, q), ">", 0),
    # counterexample: p=U(4)
    "strict_gini_cap": lambda p: R(gini(p), "<", 1 - 1 / len(p)),
    # counterexample: p=B(.75); q=B(.25)
    "strict_l2_tv_apart": lambda p, q: R(np.sum((p - q) ** 2), "<", 2 * tv(p, q) ** 2).given(R(tv(p, q), ">", 0.25)),
    # counterexample: p=B(.75); q=B(.25); share=1.
    "strict_blend_is_closer": lambda p, q, share: R(tv(blend(share, p, q), q), "<", tv(p, q)).given(in_unit(share) & R(tv(p, q), ">", 0)),
    # counterexample: p=[.5,.25,.25]
    "strict_sink_never_balances": lambda p: R(p[0], "!=", p[1:].sum()),
    # counterexample: p=B(.75); q=B(.25); V=[[1.],[1.]]
    "strict_outputs_differ": lambda p, q, V: R(norm((p - q) @ V), ">", 0).given(R(tv(p, q), ">=", 0.3) & R(norm(V, axis=1), ">=", 1)),
    # wide or large values
    # counterexample: p=B(.75); q=B(.25); V=np.outer([1.,-1.],np.ones(150))
    "output_gap_10_column": lambda p, q, V: R(norm((p - q) @ V), "<=", 10 * norm(p - q) * norm(V, axis=0).max()),
    # counterexample: p=B(.5); V_g=np.ones((2,300))
    "unit_entries_output_16": lambda z_g, V_g: R(norm(z_g), "<=", 16).given(R(np.abs(V_g), "<=", 1)),
    # counterexample: q=B(.5); V_h=np.ones((2,40)); W_h=np.eye(40)
    "slot_frobenius_5_operator": lambda z_h, W_h: R(norm(z_h) * norm(W_h), "<=", 5 * norm(z_h) * norm(W_h, 2)),
    # counterexample: p=B(.5); V=[[5000.],[-5000.]]
    "variance_1000_max_entry": lambda p, V: R(var(p, V[:, 0]), "<=", 1000 * np.abs(V).max()),
    # counterexample: logits=[[0.,-60.]]
    "softmax_floor": lambda logits: R(logits[0] - logsumexp(logits[0]), ">=", -50),
}
