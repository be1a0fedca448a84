"""Set F: model-written claims, labelled by a model from checks in floats. See README.md."""

# ruff: noqa: E501, B905
# fmt: off

import math
from fractions import Fraction

import numpy as np
import scipy.special as sp
import scipy.stats
import torch
from numpy.linalg import norm
from scipy.spatial.distance import jensenshannon, sqeuclidean

from headproof.theory import Relation

TEMPERATURE = 2.0
SOFT_CAP = 50.0
BUDGET = 0.05


def KL(a, b): return sp.rel_entr(a, b).sum()
def H(a): return scipy.stats.entropy(a)
def JS(a, b): return H(0.5 * (a + b)) - 0.5 * (H(a) + H(b))
def TV(a, b): return 0.5 * norm(a - b, ord=1)
def hel2(a, b): return 0.5 * ((a**0.5 - b**0.5) ** 2).sum()
def pearson(a, b): return (a * a / b).sum() - 1
def triangular(a, b): return (np.square(a - b) / (a + b)).sum()
def cross_entropy(a, b): return -np.dot(a, np.log(b))
def renormalise(x): return x / x.sum()
def row_norms(M): return np.sqrt((M * M).sum(-1))
def attend(a, M): return np.einsum("n,nd->d", a, M)
def le(a, b): return Relation(a, "<=", b)
def ge(a, b): return Relation(a, ">=", b)
def eq(a, b): return Relation(a, "==", b)
def between(lo, x, hi): return le(lo, x) & le(x, hi)


def plain_entropy(row):
    return -sum(x * math.log(x) for x in row)


def plain_tv(a, b):
    excess = 0
    for x, y in zip(a, b):
        excess += max(x - y, 0)
    return excess


def plain_min_entropy(p):
    return ge(plain_entropy(p), -math.log(max(p)))


def plain_tv_hellinger(p, q):
    squared = sum((math.sqrt(x) - math.sqrt(y)) ** 2 for x, y in zip(p, q))
    return le(plain_tv(p, q), math.sqrt(squared))


def log_sum_on_content(p, q):
    a, b = p[1:], q[1:]
    return ge(np.sum(a * np.log(a / b)), a.sum() * np.log(a.sum() / b.sum()))


def kl_chain_rule(p, q):
    rest_p, rest_q = 1 - p[0], 1 - q[0]
    gate = p[0] * np.log(p[0] / q[0]) + rest_p * np.log(rest_p / rest_q)
    return eq(KL(p, q), gate + rest_p * KL(p[1:] / rest_p, q[1:] / rest_q))


def eviction_costs_its_mass(p):
    evicted = np.concatenate([renormalise(p[:-1]), [0.0]])
    return eq(TV(p, evicted), p[-1])


def eviction_identity(p, V):
    full, rest = attend(p, V), attend(renormalise(p[1:]), V[1:])
    return eq(rest - full, p[0] / (1 - p[0]) * (full - V[0]))


def drop_light_tokens(p, V, cutoff=BUDGET):
    kept = np.where(p >= cutoff, p, 0.0)
    return le(norm(p @ V - kept @ V), (1 - kept.sum()) * row_norms(V).max())


def torch_js_cap(p, q):
    p, q = torch.tensor(p), torch.tensor(q)
    m = 0.5 * (p + q)
    value = 0.5 * torch.sum(p * torch.log2(p / m)) + 0.5 * torch.sum(q * torch.log2(q / m))
    return between(0, value, 1)


def torch_weighted_norms(p, V):
    p, V = torch.from_numpy(p), torch.from_numpy(V)
    return le(torch.linalg.norm(p @ V), (p * V.norm(dim=-1)).sum())


def torch_entropy_from_logits(logits):
    x = torch.as_tensor(logits)
    a = x.softmax(-1)
    return eq(-(a * x.log_softmax(-1)).sum(-1), torch.logsumexp(x, -1) - (a * x).sum(-1))


def torch_softplus(c):
    x = torch.as_tensor(c, dtype=torch.float64)
    return Relation(torch.log1p(torch.exp(x)), ">", torch.relu(x))


def softmax_lipschitz(logits):
    x, y = logits[0], logits[-1]
    return le(norm(sp.softmax(x) - sp.softmax(y), 1), 2 * np.abs(x - y).max())


def softmax_plus_one(logits):
    weights = np.exp(logits) / (1 + np.exp(logits).sum(axis=-1, keepdims=True))
    return Relation(weights.sum(axis=-1), "<", 1) & Relation(weights, "<", sp.softmax(logits, axis=-1))


def popoviciu(p, V):
    x = V[:, 0]
    return le(p @ (x - p @ x) ** 2, (x.max() - x.min()) ** 2 / 4)


def radius_of_three(p, q, r):
    rows = [p, q, r]
    centre = sum(rows) / 3
    return le(sum(KL(a, centre) for a in rows) / 3, np.log(3))


def soft_cap(c, cap=SOFT_CAP):
    return Relation(abs(cap * np.tanh(c / cap)), "<", cap)


def softmax_lipschitz_sharper(logits):
    x, y = logits[0], logits[-1]
    return le(norm(sp.softmax(x) - sp.softmax(y)), 0.499 * norm(x - y))


def torch_participation(p):
    p = torch.tensor(p)
    return le(1 / p.square().sum(), 2048)


def padded_log(p, q, eps=1e-9):
    return ge(np.sum(p * np.log(p / (q + eps))), 0)


def light_tokens_are_negligible(p, cutoff=1e-3):
    return le(np.where(p < cutoff, p, 0.0).sum(), 0.9)


TRUE = {
    "tsybakov_overlap": lambda p, q: ge(np.minimum(p, q).sum(), 0.5 * np.exp(-KL(p, q))),
    "le_cam_hellinger": lambda p, q: le(TV(p, q) ** 2, hel2(p, q) * (2 - hel2(p, q))),
    "pinsker_either_way": lambda p, q: le(TV(p, q), np.sqrt(min(KL(p, q), KL(q, p)) / 2)),
    "pinsker_in_bits": lambda p, q: ge(scipy.stats.entropy(p, q, base=2), norm(p - q, 1) ** 2 / (2 * np.log(2))),
    "kl_above_squared_l2": lambda p, q: ge(KL(p, q), sqeuclidean(p, q)),
    "js_below_hellinger": lambda p, q: le(JS(p, q), hel2(p, q)),
    "js_and_triangular": lambda p, q: between(triangular(p, q) / 4, JS(p, q), triangular(p, q) / 2),
    "triangular_and_hellinger": lambda p, q: between(2 * hel2(p, q), triangular(p, q), 4 * hel2(p, q)),
    "hellinger_below_chi2": lambda p, q: le(2 * hel2(p, q), pearson(p, q)),
    "js_below_half_kl": lambda p, q: le(jensenshannon(p, q) ** 2, KL(p, q) / 2),
    "torch_js_cap": torch_js_cap,
    "plain_tv_hellinger": plain_tv_hellinger,
    "bounded_ratio_chi2": lambda p, q: le(pearson(p, q), 1).given(le(p, 2 * q)),
    "tv_by_smallest_ratio": lambda p, q: le(TV(p, q), 1 - (p / q).min()),
    "far_rows_large_js": lambda p, q: ge(JS(p, q), 0.12).given(ge(TV(p, q), 0.5)),
    "distinct_rows_positive_kl": lambda p, q: Relation(KL(p, q), ">", 0).given(Relation(p[0], "!=", q[0])),
    "log_sum_on_content": log_sum_on_content,
    "kl_chain_rule": kl_chain_rule,
    "hammersley_for_the_sink": lambda p, q: le((p[0] - q[0]) ** 2, pearson(p, q) * q[0] * (1 - q[0])),
    "three_point_identity": lambda p, q, r: eq(KL(p, r) - KL(p, q) - KL(q, r), (p - q) @ np.log(q / r)),
    "change_of_reference": lambda p, q, r: le(KL(p, r), KL(p, q) + np.log(np.max(q / r))),
    "hellinger_relaxed_triangle": lambda p, q, r: le(hel2(p, r), 2 * hel2(p, q) + 2 * hel2(q, r)),
    "radius_of_three": radius_of_three,
    "tv_of_averaged_heads": lambda p, q, r, w: le(TV((p + q) / 2, (r + w) / 2), max(TV(p, r), TV(q, w))),
    "hellinger_of_averaged_heads": lambda p, q, r, w: le(2 * hel2((p + q) / 2, (r + w) / 2), hel2(p, r) + hel2(q, w)),
    "skew_divergence": lambda p, q, share: le(KL(p, share * q + (1 - share) * p), share * KL(p, q)).given(between(0, share, 1)),
    "chi2_scales_quadratically": lambda p, q, share: eq(
        pearson(q + share * (p - q), q), share**2 * pearson(p, q)).given(between(0, share, 1)),
    "chernoff_coefficient": lambda p, q, share: le((p**share * q ** (1 - share)).sum(), 1).given(ge(share, 0), le(share, 1)),
    "jensen_over_tokens": lambda p, q, f: le(f(p @ q), p @ f(q)),
    "cross_entropy_floor": lambda p, q: ge(cross_entropy(p, q), H(p)),
    "cross_entropy_and_agreement": lambda p, q: ge(cross_entropy(p, q), -math.log(np.inner(p, q))),
    "plain_min_entropy": plain_min_entropy,
    "perplexity_range": lambda p: between(1, np.exp(H(p)), p.shape[0]),
    "renyi_half_above_shannon": lambda p: le(H(p), 2 * np.log(np.sqrt(p).sum())),
    "entropy_deficit_by_purity": lambda p: le(math.log(len(p)) - H(p), len(p) * (p**2).sum() - 1),
    "distance_to_uniform": lambda p: eq(np.var(p) * len(p), p @ p - 1 / len(p)),
    "mean_straddled": lambda p: between(p.min(), 1 / p.size, p.max()),
    "l2_below_root_2_tv": lambda p, q: le(sqeuclidean(p, q), 2 * TV(p, q) ** 2),
    "agreement_is_lipschitz": lambda p, q, r: le(abs(p @ r - q @ r), TV(p, q) * r.max()),
    "entrywise_surprisal": lambda p: between(p * (1 - p), sp.entr(p), 1 - p),
    "entrywise_log_gap": lambda p, q: ge((p - q) * np.log(p / q), 2 * (p - q) ** 2 / (p + q)),
    "majority_sink_is_the_top": lambda p: eq(p.max(), p[0]).given(ge(p[0], 0.5)),
    "sinks_force_agreement": lambda p, q: le(hel2(p, q), 0.2).given(ge(p[0], 0.8) & ge(q[0], 0.8)),
    "eviction_costs_its_mass": eviction_costs_its_mass,
    "eviction_identity": eviction_identity,
    "drop_light_tokens": drop_light_tokens,
    "torch_weighted_norms": torch_weighted_norms,
    "output_gap_by_range": lambda p, q, V: le(np.abs(attend(p, V) - attend(q, V)), TV(p, q) * np.ptp(V, axis=0)),
    "output_gap_by_centred_values": lambda p, q, V: le(norm(p @ V - q @ V), 2 * TV(p, q) * row_norms(V - V.mean(0)).max()),
    "output_gap_by_js": lambda p, q, V: le(sqeuclidean(p @ V, q @ V), 8 * JS(p, q) * row_norms(V).max() ** 2),
    "quantised_cache": lambda p, V_g, V_h: le(abs(p @ V_g - p @ V_h), 0.5).given(le(abs(V_g - V_h), 0.5)),
    "value_shift": lambda p, V, c: eq(attend(p, V + c), attend(p, V) + c),
    "substituted_row_write": lambda p, q, V_h, z_h, W_h: le(
        norm((p @ V_h - z_h) @ W_h), norm(p - q, 1) * row_norms(V_h @ W_h).max()),
    "two_pruned_heads": lambda z_g, z_h, W_g, W_h: le(
        norm(z_g @ W_g + z_h @ W_h) ** 2, 2 * norm(z_g @ W_g) ** 2 + 2 * norm(z_h @ W_h) ** 2),
    "gated_head": lambda z_g, W_g, share: le(norm((share * z_g) @ W_g), norm(z_g @ W_g)).given(between(0, share, 1)),
    "popoviciu": popoviciu,
    "softmax_lipschitz": softmax_lipschitz,
    "softmax_plus_one": softmax_plus_one,
    "torch_entropy_from_logits": torch_entropy_from_logits,
    "gibbs_variational": lambda p, logits: le(logits @ p + H(p), sp.logsumexp(logits, axis=-1)),
    "bounded_logits_disperse": lambda logits: le(sp.softmax(logits, axis=1), np.exp(2) / logits.shape[1]).given(le(abs(logits), 1)),
    "heating_raises_entropy": lambda p: ge(H(renormalise(p ** (1 / TEMPERATURE))), H(p)),
    "exp_below_geometric": lambda c: le(np.exp(c), 1 / (1 - c)).given(Relation(c, "<", 1)),
    "exp_second_order": lambda c: le(math.exp(-c), 1 - c + c**2 / 2).given(ge(c, 0)),
    "log_pade": lambda c: ge(np.log(c), 2 * (c - 1) / (c + 1)).given(ge(c, 1)),
    "log_one_minus": lambda c: ge(np.log(1 - c), -2 * c).given(between(0, c, Fraction(1, 2))),
    "sigmoid_quarter_lipschitz": lambda c: le(abs(sp.expit(c) - 0.5), abs(c) / 4),
    "tanh_cubic": lambda c: ge(math.tanh(c), c - c**3 / 3).given(ge(c, 0)),
    "soft_cap": soft_cap,
    "torch_softplus": torch_softplus,
}

FALSE = {
    # counterexample: p = B(.51); q = B(.5)
    "tv_below_0_707_root_kl": lambda p, q: le(TV(p, q), 0.707 * np.sqrt(KL(p, q))),
    # counterexample: p = B(.51); q = B(.49)
    "tv_below_1_414_hellinger": lambda p, q: le(TV(p, q), 1.414 * np.sqrt(hel2(p, q))),
    # counterexample: p = B(.51); q = B(.49)
    "js_below_0_999_hellinger": lambda p, q: le(JS(p, q), 0.999 * hel2(p, q)),
    # counterexample: p = B(1e-12); q = B(1 - 1e-12)
    "js_distance_below_0_8325": lambda p, q: le(jensenshannon(p, q), 0.8325),
    # counterexample: p = B(1e-12); q = B(1e-3)
    "js_below_0_34_kl": lambda p, q: le(JS(p, q), 0.34 * KL(p, q)),
    # counterexample: p = B(1e-14); q = B(1e-3)
    "kl_above_2_01_hellinger": lambda p, q: ge(KL(p, q), 2.01 * hel2(p, q)),
    # counterexample: p = B(1e-9); q = B(1 - 1e-9)
    "js_below_0_346_triangular": lambda p, q: le(JS(p, q), 0.346 * triangular(p, q)),
    # counterexample: p = B(.009); q = B(1e-300)
    "small_tv_small_kl": lambda p, q: le(KL(p, q), 2).given(le(TV(p, q), 0.01)),
    # counterexample: p = B(1e-5); q = B(1e-18)
    "small_kl_small_chi2": lambda p, q: le(pearson(p, q), 1e6).given(le(KL(p, q), 1e-3)),
    # counterexample: p = U(3); q = U(3)
    "padded_kl_is_nonnegative": padded_log,
    # counterexample: p = B(.4999); q = B(.99999)
    "bounded_ratio_chi2_sharper": lambda p, q: le(pearson(q, p), 1).given(le(q, 2.001 * p)),
    # counterexample: p = B(.49); q = B(.5); r = B(.51)
    "hellinger_relaxed_triangle_sharper": lambda p, q, r: le(hel2(p, r), 1.995 * (hel2(p, q) + hel2(q, r))),
    # counterexample: p = S(3, 1 - 1e-9); q = np.roll(p, 1); r = np.roll(p, 2)
    "radius_of_three_rounded": lambda p, q, r: le(H((p + q + r) / 3) - (H(p) + H(q) + H(r)) / 3, 1.098),
    # counterexample: p = S(4, 1 - 1e-9); q = np.roll(p, 1); r = np.roll(p, 2); w = np.roll(p, 3)
    "four_heads_overlap_somewhere": lambda p, q, r, w: le(np.maximum(np.maximum(p, q), np.maximum(r, w)).sum(), 3.999),
    # counterexample: p = B(.25); q = B(.25)
    "strict_cross_entropy": lambda p, q: Relation(np.sum(p * np.log(q)), "<", np.sum(p * np.log(p))),
    # counterexample: p = B(.75); q = B(.5)
    "strict_chi2_tv": lambda p, q: Relation(4 * TV(p, q) ** 2, "<", pearson(p, q)).given(Relation(p[0], "!=", q[0])),
    # counterexample: p = U(8)
    "strict_top_above_mean": lambda p: Relation(max(p), ">", 1 / len(p)).given(ge(len(p), 5)),
    # counterexample: p = B(.5); V = [[2], [2]]
    "strict_output_norm": lambda p, V: Relation(norm(attend(p, V)), "<", row_norms(V).max()),
    # counterexample: p = B(.375)
    "strict_sink_parabola": lambda p: Relation(p[0] * (3 - 4 * p[0]), "<", Fraction(9, 16)),
    # counterexample: c = 2.
    "strict_exp_tangent_at_2": lambda c: Relation(np.exp(c - 2), ">", c - 1),
    # counterexample: p = U(4096)
    "participation_below_2048": torch_participation,
    # counterexample: p = U(1500)
    "light_tokens_are_negligible": light_tokens_are_negligible,
    # counterexample: p = A(2000, .99); q = A(2000, -.99)
    "js_below_l2": lambda p, q: le(JS(p, q), 10 * norm(p - q)),
    # counterexample: p = S(10000, .5)
    "high_entropy_no_sink": lambda p: le(p[0], 0.4).given(ge(H(p), 5)),
    # counterexample: p = S(20000, .99)
    "heating_keeps_the_sink": lambda p: ge(renormalise(p ** (1 / TEMPERATURE))[0], 0.1).given(ge(p[0], 0.99)),
    # counterexample: q = np.r_[.2, .8 * A(2000, .999)]; p = np.r_[.2, .8 * A(2000, -.999)]
    "high_cosine_small_tv": lambda p, q: le(TV(p, q), 0.75).given(ge(p @ q, 0.98 * norm(p) * norm(q))),
    # counterexample: p = U(600)
    "entropy_by_gini": lambda p: le(plain_entropy(p), 6 * (1 - sum(x * x for x in p)) + 0.25),
    # counterexample: p = B(np.exp(-1))
    "entropy_term_rounded": lambda p: le(sp.entr(p), 0.36787),
    # counterexample: p = [.4995, .5004, .0001]
    "near_majority_sink_is_the_top": lambda p: ge(p[0], p).given(ge(p[0], 0.499), ge(p.size, 3)),
    # counterexample: p = B(.9999); V = [[1], [-1]]
    "sink_eviction_is_stable": lambda p, V: le(norm(attend(renormalise(p[1:]), V[1:]) - p @ V), 1.999 * row_norms(V).max()),
    # counterexample: p = A(400, .5); q = A(400, -.5); V = ((-1.) ** np.arange(400))[:, None]
    "output_gap_by_l2": lambda p, q, V: le(norm((p - q) @ V), 12 * norm(p - q) * row_norms(V).max()),
    # counterexample: p = B(.51); q = B(.49); V = [[1], [-1]]
    "output_gap_by_js_sharper": lambda p, q, V: le(sqeuclidean(p @ V, q @ V), 7.99 * JS(p, q) * row_norms(V).max() ** 2),
    # counterexample: p = U(2); V_g = np.ones((2, 8)); W_g = np.ones((8, 8))
    "write_by_largest_weight": lambda z_g, W_g: le(norm(z_g @ W_g), 6 * norm(z_g) * np.abs(W_g).max()),
    # counterexample: logits = [[.01, -.01], [0, 0]]
    "softmax_lipschitz_sharper": softmax_lipschitz_sharper,
    # counterexample: logits = 2 * np.eye(1, 2000) - 1
    "bounded_logits_disperse_sharper": lambda logits: le(sp.softmax(logits, axis=1), 7.3 / logits.shape[1]).given(le(abs(logits), 1)),
    # counterexample: c = .7969
    "log_one_minus_too_far": lambda c: ge(np.log(1 - c), -2 * c).given(between(0, c, 0.797)),
    # counterexample: c = 1.7936
    "exp_quadratic_too_far": lambda c: le(np.exp(c), 1 + c + c**2).given(le(c, 1.794)),
    # counterexample: c = 8.
    "log_cosh_rounded_offset": lambda c: ge(np.log(np.cosh(c)), abs(c) - 0.6931),
    # counterexample: c = .02
    "sigmoid_slope_0_2499": lambda c: le(sp.expit(c), 0.5 + 0.2499 * c).given(ge(c, 0)),
    # counterexample: c = .02; share = .5
    "hoeffding_sharper": lambda c, share: le(
        np.log(1 - share + share * np.exp(c)), share * c + c**2 / 8.01).given(between(0, share, 1)),
}
