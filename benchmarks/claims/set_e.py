"""Set E: model-written claims, labelled by a model from checks in floats. See README.md."""

# ruff: noqa: E501, B905
# fmt: off

import math
from fractions import Fraction

import numpy as np
import torch
import torch.nn.functional as F
from scipy import special, stats
from scipy.spatial import distance

from headproof.theory import Relation as R

SINK = 0
SINK_THRESHOLD = 0.9
norm = np.linalg.norm


def kl(p, q): return np.sum(p * np.log(p / q))
def js(p, q): return (kl(p, (p + q) / 2) + kl(q, (p + q) / 2)) / 2
def tv(p, q): return np.sum(abs(p - q)) / 2
def bc(p, q): return np.sum(np.sqrt(p * q))
def chi2(p, q): return np.sum((p - q) ** 2 / q)
def entropy(p): return -np.sum(p * np.log(p))
def hellinger(p, q): return norm(np.sqrt(p) - np.sqrt(q)) / np.sqrt(2)
def le_cam(p, q): return np.sum((p - q) ** 2 / (p + q))
def h2(a): return -a * np.log(a) - (1 - a) * np.log(1 - a)
def sigmoid(x): return 1 / (1 + np.exp(-x))
def content(p): return p[1:] / (1 - p[SINK])
def mix(a, x, y): return a * x + (1 - a) * y
def biggest(V): return np.max(norm(V, axis=1))
def unit(share): return R(share, ">=", 0) & R(share, "<=", 1)


def softmax(x):
    e = np.exp(x - np.max(x))
    return e / e.sum()


def loop_kl(p, q):
    total = 0.0
    for a, b in zip(p, q):
        total += a * (math.log(a) - math.log(b))
    return total


def sink_coarsening(p, q):
    a, b = p[SINK], q[SINK]
    return R(a * np.log(a / b) + (1 - a) * np.log((1 - a) / (1 - b)), "<=", kl(p, q))


def loop_pinsker_l1(p, q):
    l1 = sum(abs(p[i] - q[i]) for i in range(len(p)))
    return R(l1 * l1, "<=", 2 * loop_kl(p, q))


def loop_harmonic(p):
    n = len(p)
    return R(math.fsum(1 / x for x in p), ">=", n * n)


def torch_kl_hellinger(p, q):
    p, q = torch.as_tensor(p), torch.as_tensor(q)
    return R(F.kl_div(q.log(), p, reduction="sum"), ">=", (p.sqrt() - q.sqrt()).pow(2).sum())


def torch_output_coordinate(p, q, V):
    p, q, V = map(torch.as_tensor, (p, q, V))
    return R((p @ V - q @ V).abs().max(), "<=", (p - q).abs().sum() * V.abs().max())


def torch_shift(logits, c):
    x = torch.as_tensor(logits)
    return R(torch.softmax(x + c, dim=-1), "==", torch.softmax(x, dim=-1))


def torch_cosine(p, q):
    cos = F.cosine_similarity(torch.as_tensor(p), torch.as_tensor(q), dim=0)
    return R(cos, ">", 0) & R(cos, "<=", 1)


def evict_last(p, V):
    kept = p[:-1] / p[:-1].sum()
    return R(norm(p @ V - kept @ V[:-1]), "<=", 2 * p[-1] * biggest(V))


def jacobian_form(p, V):
    x = V[:, 0]
    form = np.sum(p * x**2) - np.sum(p * x) ** 2
    return R(form, ">=", 0) & R(form, "<=", 0.5 * np.sum(x**2))


def bias_variance(p, q, V):
    z, other = p @ V, q @ V
    return R(p @ np.sum((V - other) ** 2, axis=1), "==", p @ np.sum((V - z) ** 2, axis=1) + np.sum((z - other) ** 2))


def donsker_varadhan(p, q, V):
    score = V[:, 0]
    return R(p @ score, "<=", kl(p, q) + np.log(q @ np.exp(score)))


def smoothed(p, q, eps=0.01):
    return R(kl(p, (1 - eps) * q + eps / len(q)), "<=", np.log(len(q) / eps))


def both_parked(p, q, level=SINK_THRESHOLD):
    return R(tv(p, q), "<=", 0.11).given(R(p[SINK], ">=", level), R(q[SINK], ">=", level))


def lse_sandwich(logits):
    lse = special.logsumexp(logits, axis=1)
    top = logits.max(axis=1)
    return R(top, "<=", lse) & R(lse, "<=", top + math.log(logits.shape[1]))


def torch_entropy_cap(p):
    p = torch.as_tensor(p)
    return R(-(p * p.log2()).sum(), "<=", 12)


def loop_reverse(p, q):
    return R(loop_kl(p, q), "<=", 40 * loop_kl(q, p))


def evict_last_sharper(p, V):
    kept = p[:-1] / p[:-1].sum()
    return R(norm(p @ V - kept @ V[:-1]), "<=", 1.999 * p[-1] * biggest(V))


TRUE = {
    "bretagnolle_huber_squared": lambda p, q: R(tv(p, q) ** 2 + np.exp(-kl(p, q)), "<=", 1),
    "bhattacharyya_distance_below_kl": lambda p, q: R(-2 * np.log(bc(p, q)), "<=", stats.entropy(p, q)),
    "kl_below_log_chi2": lambda p, q: R(kl(p, q), "<=", np.log1p(chi2(p, q))),
    "tv_below_root_chi2": lambda p, q: R(tv(p, q), "<=", 0.5 * np.sqrt(chi2(p, q))),
    "js_bits_below_tv": lambda p, q: R(js(p, q) / np.log(2), "<=", tv(p, q)),
    "fuchs_van_de_graaf": lambda p, q: R(tv(p, q) ** 2 + bc(p, q) ** 2, "<=", 1),
    "js_distance_above_l1": lambda p, q: R(distance.cityblock(p, q), "<=", 3 * distance.jensenshannon(p, q)),
    "js_below_jeffreys": lambda p, q: R(8 * js(p, q), "<=", np.sum((p - q) * (np.log(p) - np.log(q)))),
    "le_cam_sandwich": lambda p, q: R(2 * tv(p, q) ** 2, "<=", le_cam(p, q)) & R(le_cam(p, q), "<=", 2 * tv(p, q)),
    "hellinger_triangle": lambda p, q, r: R(hellinger(p, q) - hellinger(q, r), "<=", hellinger(p, r)),
    "kl_jointly_convex": lambda p, q, r, w, share: R(
        kl(mix(share, p, r), mix(share, q, w)), "<=", mix(share, kl(p, q), kl(r, w))).given(unit(share)),
    "sink_coarsening": sink_coarsening,
    "reverse_pinsker": lambda p, q: R(np.min(q) * kl(p, q), "<=", 4 * tv(p, q) ** 2),
    "kl_below_max_log_ratio": lambda p, q: R(special.rel_entr(p, q).sum(), "<=", np.max(np.log(p) - np.log(q))),
    "kl_to_uniform": lambda p: R(kl(p, np.ones_like(p) / len(p)) + entropy(p), "==", np.log(len(p))),
    "loop_pinsker_l1": loop_pinsker_l1,
    "torch_kl_hellinger": torch_kl_hellinger,
    "small_kl_small_tv": lambda p, q: R(tv(p, q), "<=", 0.1).given(R(kl(p, q), "<", 0.02)),
    "tv_is_one_minus_overlap": lambda p, q: R(np.minimum(p, q).sum(), "==", 1 - tv(p, q)),
    "chi2_second_moment": lambda p, q: R(stats.entropy(p, q) + 1, "<=", np.sum(p**2 / q)),
    "compensation_identity": lambda p, q, r: R((kl(p, r) + kl(q, r)) / 2, "==", js(p, q) + kl((p + q) / 2, r)),
    "tv_through_a_pivot": lambda p, q, r: R(tv(p, q) ** 2, "<=", kl(p, r) + kl(q, r)),
    "tv_quadrilateral": lambda p, q, r, w: R(abs(tv(p, q) - tv(r, w)), "<=", tv(p, r) + tv(q, w)),
    "f_divergence_floor": lambda p, q, f: R(np.sum(q * f(p / q)), ">=", f(1.0)),
    "smoothed_kl_is_bounded": smoothed,
    "collision_entropy": lambda p: R(np.exp(entropy(p)) * np.sum(p**2), ">=", 1),
    "entropy_above_gini": lambda p: R(special.entr(p).sum(), ">=", 1 - np.dot(p, p)),
    "entropy_concave": lambda p, q, share: R(
        entropy(mix(share, p, q)), ">=", mix(share, entropy(p), entropy(q))).given(R(share, ">=", 0), R(share, "<=", 1)),
    "entropy_grouping": lambda p: R(entropy(p), "==", h2(p[0]) + (1 - p[0]) * entropy(content(p))),
    "fano_for_the_sink": lambda p: R(entropy(p), "<=", np.log(2) + (1 - p[0]) * np.log(p.size - 1)),
    "entropy_deficit": lambda p: R(np.log(p.size) - entropy(p), ">=", 0.5 * norm(p - 1 / p.size, 1) ** 2),
    "low_entropy_has_a_peak": lambda p: R(p.max(), ">=", 0.6).given(R(entropy(p), "<=", 0.5)),
    "loop_harmonic": loop_harmonic,
    "purity_between_max_and_its_square": lambda p: R(p.max() ** 2, "<", p @ p) & R(p @ p, "<=", p.max()),
    "l1_below_root_n_l2": lambda p, q: R(norm(p - q, 1), "<=", math.sqrt(len(p)) * norm(p - q)),
    "entry_gap_below_tv": lambda p, q: R(np.abs(p - q), "<=", tv(p, q)),
    "entrywise_means": lambda p, q: R(2 * p * q / (p + q), "<=", np.sqrt(p * q)) & R(np.sqrt(p * q), "<=", (p + q) / 2),
    "kl_div_terms": lambda p, q: R(special.kl_div(p, q), ">=", (np.sqrt(p) - np.sqrt(q)) ** 2),
    "torch_cosine": torch_cosine,
    "both_parked": both_parked,
    "sink_overlap": lambda p, q: R(bc(p, q), "==", np.sqrt(p[0] * q[0])
                                   + np.sqrt((1 - p[0]) * (1 - q[0])) * bc(content(p), content(q))),
    "output_near_sink_value": lambda p, V: R(norm(p @ V - V[SINK]), "<=", 2 * (1 - p[SINK]) * biggest(V)),
    "null_sink_output": lambda p, V: R(norm(p @ V), "<=", (1 - p[0]) * biggest(V)).given(R(V[0], "==", 0)),
    "evict_last": evict_last,
    "output_in_the_box": lambda p, V: R(V.min(axis=0), "<=", p @ V) & R(p @ V, "<=", V.max(axis=0)),
    "output_gap_by_kl": lambda p, q, V: R(np.sum(((p - q) @ V) ** 2), "<=", 2 * kl(p, q) * np.max(np.sum(V * V, axis=1))),
    "output_gap_by_chi2": lambda p, q, V: R(norm(p @ V - q @ V) ** 2, "<=", chi2(p, q) * (q @ np.sum(V**2, axis=1))),
    "output_gap_by_frobenius": lambda p, q, V: R(norm(p @ V - q @ V), "<=", norm(p - q) * norm(V, "fro")),
    "unit_values": lambda p, q, V: R(norm((p - q) @ V), "<=", 2 * tv(p, q)).given(R(norm(V, axis=1), "<=", 1)),
    "torch_output_coordinate": torch_output_coordinate,
    "two_heads_two_terms": lambda p, q, V_g, V_h, z_g, z_h: R(
        norm(z_g - z_h), "<=", biggest(V_g - V_h) + 2 * tv(p, q) * biggest(V_h)),
    "pruned_head_write": lambda p, V_g, z_g, W_g: R(norm(z_g @ W_g), "<=", biggest(V_g) * norm(W_g)),
    "merged_slots": lambda z_g, z_h, W_g, W_h: R(z_g @ W_g + z_h @ W_h - z_g @ (W_g + W_h), "==", (z_h - z_g) @ W_h),
    "bias_variance": bias_variance,
    "jacobian_form": jacobian_form,
    "donsker_varadhan": donsker_varadhan,
    "torch_shift": torch_shift,
    "lse_sandwich": lse_sandwich,
    "softmax_floor": lambda logits: R(
        softmax(logits[0]), ">=", np.exp(logits[0].min() - logits[0].max()) / logits.shape[1]),
    "halved_temperature_sharpens": lambda p: R(np.max(p**2 / np.sum(p**2)), ">=", np.max(p)),
    "log_sandwich": lambda c: (R(c / (1 + c), "<=", np.log1p(c)) & R(np.log1p(c), "<=", c)).given(R(c, ">", -1)),
    "exp_on_the_unit_interval": lambda c: R(np.expm1(c), "<=", 2 * c).given(R(c, ">=", 0), R(c, "<=", 1)),
    "tanh_contracts": lambda c: R(abs(np.tanh(c)), "<=", abs(c)),
    "sigmoid_slope": lambda c: R(sigmoid(c) * (1 - sigmoid(c)), "<=", Fraction(1, 4)),
    "sigmoid_is_tanh": lambda c: R(special.expit(2 * c), "==", (1 + np.tanh(c)) / 2),
    "softplus_gap": lambda c: R(np.logaddexp(0, c) - np.maximum(c, 0), "<=", np.log(2)),
    "cosh_subgaussian": lambda c: R(math.cosh(c), "<=", math.exp(c * c / 2)),
    "x_log_x_floor": lambda c: R(c * np.log(c), ">=", -0.368).given(R(c, ">", 0)),
    "exp_chord": lambda c, share: R(np.exp(share * c), "<=", 1 - share + share * np.exp(c)).given(unit(share)),
    "step_towards_a_row": lambda p, q, share: R(tv(mix(share, q, p), p), "==", share * tv(p, q)).given(unit(share)),
}

FALSE = {
    # counterexample: p = B(.51); q = B(.5)
    "pinsker_2_001": lambda p, q: R(stats.entropy(p, q), ">=", 2.001 * tv(p, q) ** 2),
    # counterexample: p = B(1e-9); q = B(1 - 1e-9)
    "js_below_rounded_ln2_tv": lambda p, q: R(js(p, q), "<=", 0.693 * tv(p, q)),
    # counterexample: p = B(1e-12); q = B(1 - 1e-12)
    "js_above_0_694_hellinger": lambda p, q: R(js(p, q), ">=", 0.694 * (1 - bc(p, q))),
    # counterexample: p = B(.51); q = B(.49)
    "js_below_jeffreys_8_01": lambda p, q: R(8.01 * js(p, q), "<=", kl(p, q) + kl(q, p)),
    # counterexample: p = B(.5); q = B(1e-100)
    "kl_below_100_tv": lambda p, q: R(kl(p, q), "<=", 100 * tv(p, q)),
    # counterexample: p = B(.5); q = B(1e-40)
    "kl_nearly_symmetric": loop_reverse,
    # counterexample: p = B(1e-8); q = B(1e-3)
    "kl_below_0_99_chi2": lambda p, q: R(kl(p, q), "<=", 0.99 * chi2(p, q)),
    # counterexample: p = B(.75); q = B(.5)
    "chi2_above_4_001_tv": lambda p, q: R(chi2(p, q), ">=", 4.001 * tv(p, q) ** 2),
    # counterexample: p = B(1e-12); q = B(1 - 1e-12)
    "hellinger_below_0_999_tv": lambda p, q: R(1 - bc(p, q), "<=", 0.999 * tv(p, q)),
    # counterexample: p = B(.5); r = B(1e-200); q = B(1e-3)
    "kl_relaxed_triangle": lambda p, q, r: R(kl(p, r), "<=", 20 * (kl(p, q) + kl(q, r))),
    # counterexample: p = B(.49); q = B(.5); r = B(.51)
    "js_relaxed_triangle": lambda p, q, r: R(js(p, r), "<=", 1.99 * (js(p, q) + js(q, r))),
    # counterexample: p = B(.25); q = B(.5); r = B(.75)
    "strict_tv_triangle": lambda p, q, r: R(tv(p, r), "<", tv(p, q) + tv(q, r)),
    # counterexample: p = U(4); q = U(4)
    "strict_bc": lambda p, q: R(bc(p, q), "<", 1),
    # counterexample: p = U(4)
    "strict_purity": lambda p: R(len(p) * np.sum(p**2), ">", 1),
    # counterexample: p = B(.25)
    "strict_sink_polynomial": lambda p: R(p[0] * (1 - p[0]) ** 3, "<", Fraction(27, 256)),
    # counterexample: c = 0.
    "strict_sigmoid_slope": lambda c: R(sigmoid(c) * sigmoid(-c), "<", 0.25),
    # counterexample: c = 3.
    "strict_shifted_log": lambda c: R(np.log(c / 3), "<", (c - 3) / 3).given(R(c, ">", 0)),
    # counterexample: p = U(5000)
    "entropy_below_12_bits": torch_entropy_cap,
    # counterexample: p = U(3000)
    "some_token_stands_out": lambda p: R(np.max(p), ">=", 5e-4),
    # counterexample: p = S(30000, .9)
    "parked_head_has_low_entropy": lambda p: R(entropy(p), "<=", 1.25).given(R(p[SINK], ">=", SINK_THRESHOLD)),
    # counterexample: p = A(1000, .9); q = A(1000, -.9)
    "small_entry_gaps_small_tv": lambda p, q: R(tv(p, q), "<=", 0.5).given(R(abs(p - q), "<=", 0.002)),
    # counterexample: p = U(1000)
    "root_mass_below_30": lambda p: R(sum(math.sqrt(x) for x in p), "<=", 30),
    # counterexample: p = S(20000, .5)
    "entropy_by_collision": lambda p: R(entropy(p), "<=", 4 - np.log(p @ p)),
    # counterexample: p = S(5000, .9); q = S(5000, 1 - 1e-6)
    "entropy_lipschitz": lambda p, q: R(abs(entropy(p) - entropy(q)), "<=", 8 * tv(p, q) + 0.3),
    # counterexample: p = [.9001, .0999 - 1e-9, 1e-9]; q = [.9001, 1e-9, .0999 - 1e-9]
    "both_parked_sharper": lambda p, q: R(tv(p, q), "<=", 0.0995).given(R(p[0], ">=", 0.9), R(q[0], ">=", 0.9)),
    # counterexample: p = [.999, .001 - 1e-9, 1e-9]; q = [.999, 1e-9, .001 - 1e-9]
    "close_rows_close_content": lambda p, q: R(tv(content(p), content(q)), "<=", 0.99).given(R(js(p, q), "<=", 1e-3)),
    # counterexample: p = B(.5); V = [[1], [-1]]
    "evict_last_sharper": evict_last_sharper,
    # counterexample: p = B(.5); q = B(.51); V = [[1], [-1]]
    "output_gap_by_kl_sharper": lambda p, q, V: R(norm((p - q) @ V), "<=", 1.414 * np.sqrt(kl(p, q)) * biggest(V)),
    # counterexample: p = B(.9); q = B(.1); V = np.outer([1., -1.], np.ones(30))
    "output_gap_by_largest_entry": lambda p, q, V: R(norm((p - q) @ V), "<=", 10 * tv(p, q) * np.max(np.abs(V))),
    # counterexample: p = S(200, .99); V = np.eye(200)[:, :1]
    "output_below_mean_norm": lambda p, V: R(norm(p @ V), "<=", 100 * np.mean(norm(V, axis=1))),
    # counterexample: p = B(.9995); V = [[0], [1e6]]
    "parked_head_is_silent": lambda p, V: R(norm(p @ V), "<=", 100).given(R(p[0], ">=", 0.999), R(V[0], "==", 0)),
    # counterexample: p = B(.5); V = [[1], [-1]]
    "jacobian_below_0_499": lambda p, V: R(p @ V[:, 0] ** 2 - (p @ V[:, 0]) ** 2, "<=", 0.499 * np.sum(V[:, 0] ** 2)),
    # counterexample: logits = np.zeros((1, 1200))
    "lse_within_7_of_max": lambda logits: R(special.logsumexp(logits[0]), "<=", np.max(logits[0]) + 7),
    # counterexample: logits = 10 * np.eye(1, 30000)
    "margin_10_wins": lambda logits: R(softmax(logits[0])[0], ">=", 0.9).given(R(logits[0, 0] - logits[0, 1:], ">=", 10)),
    # counterexample: c = 1.2569
    "exp_below_1_plus_2c": lambda c: R(np.exp(c), "<=", 1 + 2 * c).given(R(c, ">=", 0), R(c, "<=", 1.257)),
    # counterexample: c = float(np.exp(-1))
    "x_log_x_rounded_floor": lambda c: R(c * np.log(c), ">=", -0.3678).given(R(c, ">", 0)),
    # counterexample: c = -1.2785
    "silu_floor": lambda c: R(c * special.expit(c), ">=", -0.2784),
    # counterexample: c = .01
    "tanh_slope_0_9999": lambda c: R(abs(math.tanh(c)), "<=", 0.9999 * abs(c)),
    # counterexample: p = B(1e-12); q = B(1 - 1e-12); share = .5
    "mixing_adds_0_693": lambda p, q, share: R(
        entropy(mix(share, p, q)), "<=", mix(share, entropy(p), entropy(q)) + 0.693).given(unit(share)),
    # counterexample: p = B(.1); q = B(.2); r = B(.3); w = B(.4)
    "three_steps_squared": lambda p, q, r, w: R(
        tv(p, w) ** 2, "<=", 2.99 * (tv(p, q) ** 2 + tv(q, r) ** 2 + tv(r, w) ** 2)),
}
