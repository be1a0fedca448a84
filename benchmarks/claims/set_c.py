"""Set C: model-written claims, labelled by a model from checks in floats. See README.md."""

# ruff: noqa: E501, B905
# fmt: off

import math

import numpy as np
import torch
from scipy import special, stats
from scipy.spatial import distance

from headproof.theory import Relation as R

norm = np.linalg.norm
LN2 = math.log(2)
BUDGET = 0.08
FLOOR = 0.01


def kl(a, b): return np.dot(a, np.log(a) - np.log(b))
def tv(a, b): return norm(a - b, 1) / 2
def chi2(a, b): return np.sum(np.square(a - b) / b)
def bc(a, b): return np.sqrt(a) @ np.sqrt(b)
def hel2(a, b): return 1 - bc(a, b)
def lecam(a, b): return ((a - b) ** 2 / (a + b)).sum()
def js(a, b): return 0.5 * (stats.entropy(a, (a + b) / 2) + stats.entropy(b, (a + b) / 2))
def H(a): return special.entr(a).sum()
def renyi(a, order): return np.log(np.sum(a**order)) / (1 - order)
def renyi_div(a, b, order): return np.log(np.sum(a**order * b ** (1 - order))) / (order - 1)
def tsallis(a, order): return (1 - np.sum(a**order)) / (order - 1)
def cosine(a, b): return a @ b / (norm(a) * norm(b))
def variance(a, v): return a @ v**2 - (a @ v) ** 2
def content(a): return a[1:] / a[1:].sum()
def mix(a, b, t): return (1 - t) * a + t * b
def widest(V): return np.sqrt((V * V).sum(axis=1)).max()
def unit(t): return R(0, "<=", t) & R(t, "<=", 1)


def loop_tv(a, b):
    total = 0
    for i in range(len(a)):
        total += abs(a[i] - b[i])
    return total / 2


def loop_kl(a, b):
    return sum(x * math.log(x / y) for x, y in zip(a, b))


def torch_pinsker(p, q):
    a, b = torch.as_tensor(p), torch.as_tensor(q)
    divergence = torch.nn.functional.kl_div(b.log(), a, reduction="sum")
    return R(torch.linalg.vector_norm(a - b, ord=1), "<=", torch.sqrt(2 * divergence))


def torch_output_gap(p, q, V):
    a, b, values = torch.as_tensor(p), torch.as_tensor(q), torch.as_tensor(V)
    return R((a @ values - b @ values).abs().max(), "<=", (a - b).abs().sum() * values.abs().max())


def torch_entropy_bits(w):
    a = torch.as_tensor(w)
    return R(-(a * torch.log2(a)).sum(), "<=", math.log2(a.numel()))


def torch_js_cap(p, q):
    a, b = torch.as_tensor(p), torch.as_tensor(q)
    m = (a + b) / 2
    return R(0.5 * (a * (a / m).log()).sum() + 0.5 * (b * (b / m).log()).sum(), "<=", 0.69 * 0.5 * (a - b).abs().sum())


def chain_rule_at_the_sink(p, q):
    return R((1 - p[0]) * kl(content(p), content(q)), "<=", kl(p, q))


def output_spread(p, V):
    centred = V - p @ V
    return R(p @ (centred**2).sum(axis=1), "<=", widest(V) ** 2)


def smoothing_moves_little(p, eps=0.05):
    return R(tv(p, (1 - eps) * p + eps / len(p)), "<=", eps)


def sink_logit_margin(logits):
    x = logits[0]
    return R(special.softmax(x)[0], ">=", 0.5).given(R(x[0], ">=", x[1:] + 7))


TRUE = {
    # divergences
    "pinsker_root_other_rows": lambda r, w: R(loop_tv(r, w), "<=", math.sqrt(loop_kl(w, r) / 2)),
    "pinsker_better_direction": lambda p, q: R(2 * tv(p, q) ** 2, "<=", min(kl(p, q), kl(q, p))),
    "jeffreys_above_l1_squared": lambda p, q: R(np.sum((p - q) * np.log(p / q)), ">=", distance.cityblock(p, q) ** 2),
    "weak_pinsker_difference": lambda q, r: R(stats.entropy(q, r) - 1.5 * tv(q, r) ** 2, ">=", 0),
    "tv_min_of_one_and_chi": lambda p, q: R(tv(p, q), "<=", min(1, 0.5 * np.sqrt(chi2(q, p)))),
    "hellinger_below_chi2": lambda p, q: R(2 * hel2(p, q), "<=", chi2(p, q)),
    "affinity_above_exp_kl": lambda p, w: R(bc(p, w), ">=", np.exp(-kl(w, p) / 2)),
    "js_by_root_kl": lambda p, q: R(js(p, q), "<=", LN2 * np.sqrt(kl(p, q) / 2)),
    "js_pinsker": lambda p, q: R(norm(p - q, 1) ** 2, "<=", 8 * js(p, q)),
    "kl_above_max_of_bounds": lambda p, q: R(kl(p, q), ">=", max(2 * tv(p, q) ** 2, 2 * hel2(p, q))),
    "tv_through_a_reference": lambda p, q, r: R(tv(p, q), "<=", np.sqrt(kl(p, r) / 2) + np.sqrt(kl(q, r) / 2)),
    "tv_reverse_triangle": lambda p, q, r: R(abs(tv(p, r) - tv(q, r)), "<=", tv(p, q)),
    "second_moment_above_exp_kl": lambda p, q: R(np.sum(p * p / q), ">=", 2 ** stats.entropy(p, q, base=2)),
    "fidelity_circle": lambda r, w: R(bc(r, w) ** 2 + tv(r, w) ** 2, "<=", 1),
    "overlap_below_affinity": lambda p, q: R(sum(min(a, b) for a, b in zip(p, q)), "<=", sum(math.sqrt(a * b) for a, b in zip(p, q))),
    "lecam_hellinger_sandwich": lambda p, q: R(2 * hel2(p, q), "<=", lecam(p, q)) & R(lecam(p, q), "<=", 4 * hel2(p, q)),
    "chi2_by_l2_and_floor": lambda p, q: R(chi2(p, q) * q.min(), "<=", distance.sqeuclidean(p, q)),
    "js_below_half_kl": lambda p, q: R(2 * js(p, q), "<=", kl(q, p)),
    "torch_pinsker": torch_pinsker,
    "js_below_seven_tenths_tv": lambda q, w: R(js(q, w), "<=", 0.7 * tv(w, q)),
    # premises
    "budget_bounds_l1": lambda p, q: R(norm(p - q, 1), "<=", 0.41).given(R(kl(q, p), "<", BUDGET)),
    "far_rows_have_large_kl": lambda p, q, c: R(kl(p, q), ">=", 2 * c**2).given(R(c, ">=", 0) & R(tv(p, q), ">=", c)),
    "bounded_ratio_bounds_kl": lambda p, q: R(stats.entropy(p, q, base=2), "<=", 2).given(R(p, "<=", 4 * q)),
    "small_chi2_small_kl": lambda p, q, c: R(kl(p, q), "<=", c).given(R(chi2(p, q), "<=", c)),
    "floor_reverses_pinsker": lambda p, q: R(kl(p, q), "<=", norm(p - q) ** 2 / FLOOR).given(R(q, ">=", FLOOR)),
    "two_short_hops": lambda p, q, r: R(tv(p, r), "<=", 0.3).given(R(tv(p, q), "<=", 0.1) & R(kl(q, r), "<=", 0.07)),
    "flat_rows_have_two_bits": lambda p: R(stats.entropy(p, base=2), ">=", 2).given(R(p.max(), "<=", 0.25)),
    # entropy, Renyi, Tsallis
    "torch_entropy_bits": torch_entropy_bits,
    "top_weight_above_inverse_perplexity": lambda r: R(np.max(r) * np.exp(H(r)), ">=", 1),
    "renyi_3_below_renyi_2": lambda p: R(renyi(p, 3), "<=", renyi(p, 2)),
    "renyi_below_ln_n": lambda q, order=3: R(renyi(q, order), "<=", math.log(len(q))),
    "tsallis_3_below_shannon": lambda p: R(tsallis(p, 3), "<=", H(p)),
    "renyi_divergence_3_above_kl": lambda p, q: R(renyi_div(p, q, 3), ">=", kl(p, q)),
    "renyi_half_pinsker": lambda p, q: R(renyi_div(p, q, 0.5), ">=", tv(p, q) ** 2),
    "cross_entropy_gap": lambda p, q: R(-p @ np.log(q), ">=", H(p) + 2 * tv(p, q) ** 2),
    "cross_entropy_above_log_overlap": lambda p, q: R(-np.sum(p * np.log(q)), ">=", -np.log(p @ q)),
    "entropy_below_n_minus_1": lambda p: R(H(p), "<", p.size - 1),
    # norms, cosine, variance
    "norm_ladder": lambda p, q: R(norm(p - q, 4), "<=", norm(p - q, 3)) & R(norm(p - q, 3), "<=", norm(p - q, 2)),
    "l2_squared_below_kl": lambda p, q: R(distance.euclidean(p, q) ** 2, "<=", kl(p, q)),
    "l3_holder": lambda p, q: R(np.sum(abs(p - q) ** 3), "<=", np.max(abs(p - q)) * np.sum((p - q) ** 2)),
    "l1_below_n_linf": lambda r, w: R(np.mean(np.abs(r - w)), "<=", distance.chebyshev(r, w)),
    "moments_log_convex": lambda p: R(np.sum(p**2) ** 2, "<=", np.sum(p**3)),
    "cosine_range": lambda p, q: R(0, "<", cosine(p, q)) & R(cosine(p, q), "<=", 1),
    "cosine_above_dot": lambda p, q: R(1 - distance.cosine(p, q), ">=", np.dot(p, q)),
    "row_variance_cap": lambda p: R(np.var(p), "<=", 1 / p.size),
    "popoviciu": lambda p, V: R(variance(p, V[:, 0]), "<=", (V[:, 0].max() - V[:, 0].min()) ** 2 / 4),
    "l2_by_hellinger": lambda p, q: R(norm(p - q) ** 2, "<=", 8 * hel2(p, q)),
    # mixtures
    "kl_shrinks_toward_target": lambda p, q, share: R(kl(mix(p, q, share), q), "<=", (1 - share) * kl(p, q)).given(unit(share)),
    "tv_along_the_segment": lambda p, q, share: R(tv(p, mix(p, q, share)), "==", share * tv(p, q)).given(unit(share)),
    "mixture_entropy_above_min": lambda p, q: R(H(0.25 * p + 0.75 * q), ">=", min(H(p), H(q))),
    "affinity_concave": lambda p, q, r: R(2 * bc((p + q) / 2, r), ">=", bc(p, r) + bc(q, r)),
    "smoothing_moves_little": smoothing_moves_little,
    # softmax
    "log_softmax_negative": lambda logits: R(special.log_softmax(logits[0]), "<", 0),
    "lse_above_mean": lambda logits: R(special.logsumexp(logits[0]), ">=", np.mean(logits[0]) + np.log(logits.shape[1])),
    "softmax_pinsker": lambda logits, q: R(2 * tv(special.softmax(logits[0]), q) ** 2, "<=", kl(q, special.softmax(logits[0]))),
    # sink and content
    "sink_gap_by_chi2": lambda p, q: R((p[0] - q[0]) ** 2, "<=", q[0] * (1 - q[0]) * chi2(p, q)),
    "chain_rule_at_the_sink": chain_rule_at_the_sink,
    "sinks_force_overlap": lambda p, q: R(bc(p, q), ">=", 0.8).given(R(p[0], ">=", 0.8) & R(q[0], ">=", 0.8)),
    "tv_by_smaller_sink": lambda p, q: R(tv(p, q), "<=", 1 - min(p[0], q[0])),
    # outputs
    "torch_output_gap": torch_output_gap,
    "output_gap_operator_norm": lambda p, q, V: R(norm(p @ V - q @ V), "<=", norm(V, 2) * norm(p - q)),
    "output_gap_by_chi2": lambda p, q, V: R(norm((p - q) @ V) ** 2, "<=", chi2(p, q) * widest(V) ** 2),
    "output_gap_by_js": lambda r, w, V: R(norm(r @ V - w @ V), "<=", 3 * np.sqrt(js(r, w)) * widest(V)),
    "output_in_column_range": lambda V_h, z_h: R(V_h.min(axis=0), "<=", z_h) & R(z_h, "<=", V_h.max(axis=0)),
    "output_spread": output_spread,
    "unit_values_close_rows": lambda p, q, V: R(norm((p - q) @ V), "<=", 0.1).given(R(norm(V, axis=1), "<=", 1) & R(tv(p, q), "<=", 0.05)),
    "written_gap": lambda p, q, V, W_h: R(norm((p - q) @ V @ W_h), "<=", 2 * tv(p, q) * widest(V) * norm(W_h, "fro")),
    "slot_operator_norm": lambda z_h, V_h, W_h: R(norm(z_h @ W_h), "<=", norm(W_h, ord=2) * widest(V_h)),
    "outputs_apart_at_most": lambda z_g, z_h, V_g, V_h: R(norm(z_g - z_h), "<=", widest(V_g) + widest(V_h)),
    "output_l1_by_row_l1": lambda p, q, V: R(norm((p - q) @ V, 1), "<=", norm(p - q, 1) * np.abs(V).sum(axis=1).max()),
}

FALSE = {
    # barely too sharp
    # counterexample: r=B(.5); w=B(.502)
    "pinsker_2001": lambda r, w: R(loop_kl(w, r), ">=", 2.001 * loop_tv(r, w) ** 2),
    # counterexample: p=B(.6); q=B(.5)
    "tv_chi_0499": lambda p, q: R(tv(p, q), "<=", 0.499 * np.sqrt(chi2(p, q))),
    # counterexample: p=B(.505); q=B(.495)
    "jeffreys_401": lambda p, q: R(kl(p, q) + kl(q, p), ">=", 4.01 * tv(p, q) ** 2),
    # counterexample: p=B(.51); q=B(.49)
    "js_pinsker_799": lambda p, q: R(norm(p - q, 1) ** 2, "<=", 7.99 * js(p, q)),
    # counterexample: p=B(1e-7); q=B(1-1e-7)
    "torch_js_069_tv": torch_js_cap,
    # counterexample: p=B(1e-12); q=B(1e-3)
    "kl_hellinger_201": lambda p, q: R(kl(p, q), ">=", 2.01 * hel2(p, q)),
    # counterexample: p=B(1e-12); q=B(1e-3)
    "kl_chi2_099": lambda p, q: R(kl(p, q), "<=", 0.99 * chi2(p, q)),
    # counterexample: p=B(1e-9); q=B(1-1e-9)
    "hellinger_tv_0999": lambda p, q: R(hel2(p, q), "<=", 0.999 * tv(p, q)),
    # counterexample: p=B(.6); q=B(.45)
    "quartic_thirtieth": lambda p, q: R(kl(p, q), ">=", norm(p - q, 1) ** 2 / 2 + norm(p - q, 1) ** 4 / 30),
    # counterexample: p=B(.51); q=B(.49)
    "lecam_hellinger_399": lambda p, q: R(lecam(p, q), "<=", 3.99 * hel2(p, q)),
    # counterexample: p=B(.51); q=B(.5)
    "l2_kl_099": lambda p, q: R(distance.sqeuclidean(p, q), "<=", 0.99 * kl(p, q)),
    # counterexample: p=B(.7); q=B(.3)
    "l4_tv_1189": lambda p, q: R(norm(p - q, 4), "<=", 1.189 * tv(p, q)),
    # counterexample: p=B(.5); V=[[1.],[-1.]]
    "popoviciu_401": lambda p, V: R(variance(p, V[:, 0]), "<=", (V[:, 0].max() - V[:, 0].min()) ** 2 / 4.01),
    # counterexample: p=B(.51); q=B(.49); V=[[1.],[-1.]]
    "output_js_28": lambda p, q, V: R(norm((p - q) @ V), "<=", 2.8 * np.sqrt(js(p, q)) * widest(V)),
    # long rows
    # counterexample: w=U(1000)
    "perplexity_900": lambda w: R(np.exp(H(w)), "<=", 900),
    # counterexample: p=A(1000,.5); q=U(1000)
    "l1_25_l2": lambda p, q: R(norm(p - q, 1), "<=", 25 * norm(p - q)),
    # counterexample: p=A(2000,.5); q=U(2000)
    "tv_600_linf": lambda p, q: R(tv(p, q), "<=", 600 * distance.chebyshev(p, q)),
    # counterexample: p=U(3000)
    "collision_floor": lambda p: R(sum(x * x for x in p), ">=", 5e-4),
    # counterexample: p=S(4000,.8)
    "renyi_half_gap": lambda p: R(renyi(p, 0.5), "<=", H(p) + 2.5),
    # counterexample: p=U(1500)
    "tsallis_2_cap": lambda p: R(tsallis(p, 2), "<=", 0.999),
    # counterexample: p=A(2000,.5); q=U(2000)
    "l2_6_l4": lambda p, q: R(norm(p - q), "<=", 6 * norm(p - q, 4)),
    # counterexample: p=S(3000,.999)
    "cosine_to_flat_floor": lambda p: R(cosine(p, np.ones_like(p)), ">=", 0.025),
    # counterexample: logits=np.r_[7.,np.zeros(1500)][None]
    "sink_logit_margin": sink_logit_margin,
    # counterexample: p=S(2000,.99)
    "heavy_sink_root_sum": lambda p: R(np.sqrt(p).sum(), "<=", 4).given(R(p[0], ">=", 0.99)),
    # counterexample: p=A(2000,.5); q=U(2000)
    "entrywise_close_is_close": lambda p, q: R(tv(p, q), "<=", 0.2).given(R(abs(p - q), "<=", 5e-4)),
    # narrow premises
    # counterexample: p=B(.5995); q=B(.4005)
    "budget_l1_039": lambda p, q: R(norm(p - q, 1), "<=", 0.39).given(R(kl(q, p), "<", BUDGET + 0.001)),
    # counterexample: p=B(1-1e-7); q=B(.25)
    "bounded_ratio_199_bits": lambda p, q: R(stats.entropy(p, q, base=2), "<=", 1.99).given(R(p, "<=", 4 * q)),
    # counterexample: p=B(.5); q=B(.5); c=-1.
    "far_rows_any_sign": lambda p, q, c: R(kl(p, q), ">=", 2 * c**2).given(R(tv(p, q), ">=", c)),
    # counterexample: p=[.8,.2-1e-9,1e-9]; q=[.8,1e-9,.2-1e-9]
    "sinks_overlap_0801": lambda p, q: R(bc(p, q), ">=", 0.801).given(R(p[0], ">=", 0.8) & R(q[0], ">=", 0.8)),
    # counterexample: p=B(.6); q=B(.5001); r=B(.4002)
    "two_hops_0199": lambda p, q, r: R(tv(p, r), "<=", 0.199).given(R(tv(p, q), "<=", 0.1) & R(tv(q, r), "<=", 0.1)),
    # counterexample: p=[.25,.25,.25,.25-1e-6,1e-6]
    "flat_rows_201_bits": lambda p: R(stats.entropy(p, base=2), ">=", 2.01).given(R(p.max(), "<=", 0.25)),
    # counterexample: p=B(.37025); q=B(.5)
    "narrow_sink_window": lambda p, q: R(kl(p, q), ">=", 0.035).given(R(p[0], ">", 0.37) & R(p[0], "<", 0.3705) & R(q[0], ">=", 0.5)),
    # counterexample: p=B(.9); q=B(.1); share=.9995
    "mixture_squared_rate": lambda p, q, share: R(tv(mix(p, q, share), q), "<=", 900 * (1 - share) ** 2).given(unit(share)),
    # near the boundary
    # counterexample: p=B(.005); q=B(1e-100)
    "small_tv_small_kl": lambda p, q: R(kl(p, q), "<=", 1).given(R(tv(p, q), "<=", 0.01)),
    # counterexample: p=B(1e-4); q=B(1e-14)
    "chi2_below_10000_kl": lambda p, q: R(chi2(p, q), "<=", 1e4 * kl(p, q)),
    # counterexample: p=B(.5); q=B(1e-40)
    "kl_directions_within_50": lambda p, q: R(kl(p, q), "<=", 50 * kl(q, p)),
    # counterexample: p=B(1e-12)
    "entropy_below_12_gini": lambda p: R(H(p), "<=", 12 * np.sum(p * (1 - p))),
    # counterexample: p=B(1e-10); q=B(1-1e-10)
    "cosine_floor": lambda p, q: R(cosine(p, q), ">=", 1e-8),
    # counterexample: p=[1-1e-4,9e-5,1e-5]; q=[1-1e-4,1e-5,9e-5]
    "content_tv_within_1000": lambda p, q: R(tv(content(p), content(q)), "<=", 1000 * tv(p, q)),
    # exact ties
    # counterexample: p=B(.5); q=B(.5)
    "strict_affinity": lambda p, q: R(bc(p, q), "<", 1),
    # counterexample: p=U(4)
    "strict_top_weight": lambda p: R(p.max() * len(p), ">", 1),
    # counterexample: p=B(.75); q=B(.5); r=B(.25)
    "strict_triangle_of_distinct_rows": lambda p, q, r: R(tv(p, r), "<", tv(p, q) + tv(q, r)).given(R(tv(p, q), ">", 0) & R(tv(q, r), ">", 0)),
    # counterexample: p=B(.75); q=B(.5)
    "strict_l1_chi2_apart": lambda p, q: R(norm(p - q, 1) ** 2, "<", chi2(p, q)).given(R(tv(p, q), ">=", 0.1)),
    # counterexample: p=B(.25); q=B(.75)
    "strict_entropy_tells_rows_apart": lambda p, q: R(H(p), "!=", H(q)).given(R(tv(p, q), ">", 0.2)),
    # counterexample: q=B(.5); V_h=[[1.],[1.]]
    "strict_output_in_ball": lambda V_h, z_h: R(norm(z_h), "<", widest(V_h)).given(R(widest(V_h), ">", 0)),
    # wide or large values
    # counterexample: p=B(.5); V=np.ones((2,200))
    "output_12_max_entry": lambda p, V: R(norm(p @ V), "<=", 12 * np.abs(V).max()),
    # counterexample: q=B(.5); V_h=np.ones((2,100))
    "output_l1_8_l2": lambda z_h: R(norm(z_h, 1), "<=", 8 * norm(z_h)),
    # counterexample: q=B(.5); V_h=np.ones((2,1)); W_h=np.ones((1,64))
    "slot_6_column_norm": lambda z_h, W_h: R(norm(z_h @ W_h), "<=", 6 * norm(z_h) * norm(W_h, axis=0).max()),
    # counterexample: p=B(.75); q=B(.25); V=[[1e7],[-1e7]]
    "output_gap_million": lambda p, q, V: R(norm((p - q) @ V), "<=", 1e6 * tv(p, q)),
    # counterexample: p=A(600,.5); q=U(600); V=np.tile([[1.],[-1.]],(300,1))
    "output_gap_20_l2": lambda p, q, V: R(norm((p - q) @ V), "<=", 20 * norm(p - q) * widest(V)),
}
