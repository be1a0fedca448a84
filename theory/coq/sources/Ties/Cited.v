(* Written by `python -m headproof.theory.coq`. Do not edit. *)
From Headproof Require Traced Formulas ValueClaims Necessity Semidefinite Optimum Spectra SlotClaims
  SplitClaims Angles Reversals Impossible Independent Properties Possible Gauge GaugeClaims.

Check Formulas.kl_formulas.

Check Formulas.js_formulas.

Check Formulas.chi2_formulas.

Check Formulas.tv_formulas.

Check Formulas.sqhellinger_formulas.

Check Formulas.sqeuclidean_formulas.

Check Formulas.sqaitchison_formulas.

Check Formulas.cosine_formulas.

Check Formulas.correlation_formulas.

Check (ValueClaims.gram_identity_tie : Traced.gram_identity).

Check (ValueClaims.gram_identity_own_tie : Traced.gram_identity_own).

Check (ValueClaims.free_off_the_span_tie : Traced.free_off_the_span).

(* Values with the same distances between all rows have the same G on the subspace. *)
Check @Necessity.distances_fix_gram.

(* Equal distances between observed rows give the same G on their differences' span. *)
Check @Necessity.observed_rows_fix_span.

(* For every w off that span, some values keep those distances and change wᵀGw. *)
Check @Necessity.observed_rows_fix_no_more.

(* So any answer from those three rows alone is wrong for some values. *)
Check @Necessity.no_rule_picks_the_neighbour.

(* Bounds on δᵀGδ over the feasible G ⪰ 0 bound dist² for every d. *)
Check @Semidefinite.program_bounds_distance.

(* Multipliers whose slack is semidefinite bound every feasible G. *)
Check @Semidefinite.weak_duality.

(* Every G ⪰ 0 of rank at most d is the Gram matrix of some values in d dimensions. *)
Check @Semidefinite.semidefinite_gram.

(* If the constraints are feasible and bound every norm, values attain each end once d reaches its optimiser's rank. *)
Check @Optimum.ends_attained.

(* Otherwise the answer may be infeasible, unbounded or not attained. *)
Check @Optimum.programs_can_fail.

(* More constraints never widen the interval. *)
Check @Semidefinite.more_constraints_never_widen.

(* All of G closes it to a point. *)
Check @Semidefinite.whole_gram_closes.

Check (ValueClaims.radius_bound_tie : Traced.radius_bound).

Check (ValueClaims.radius_attained_tie : Traced.radius_attained).

Check (ValueClaims.unshared_bound_tie : Traced.unshared_bound).

Check (ValueClaims.unshared_attained_tie : Traced.unshared_attained).

Check (ValueClaims.shared_norms_bound_tie : Traced.shared_norms_bound).

Check (ValueClaims.own_norms_bound_tie : Traced.own_norms_bound).

Check (ValueClaims.shared_norms_attained_tie : Traced.shared_norms_attained).

Check (ValueClaims.own_norms_attained_tie : Traced.own_norms_attained).

Check (ValueClaims.spectral_bound_tie : Traced.spectral_bound).

Check (ValueClaims.spectral_attained_tie : Traced.spectral_attained).

(* Given values can be rotated within the subspace to attain each such point. *)
Check @Spectra.spectral_attained.

Check (SlotClaims.slot_changes_tie : Traced.slot_changes).

Check (SlotClaims.slot_margin_tie : Traced.slot_margin).

Check (SlotClaims.smaller_if_aligned_tie : Traced.smaller_if_aligned).

Check (SlotClaims.aligned_if_smaller_tie : Traced.aligned_if_smaller).

Check (SlotClaims.scaled_substitution_tie : Traced.scaled_substitution).

Check (SlotClaims.near_orthogonal_tie : Traced.near_orthogonal).

Check (SplitClaims.split_kl_tie : Traced.split_kl).

Check (SplitClaims.split_js_tie : Traced.split_js).

Check (SplitClaims.split_chi2_tie : Traced.split_chi2).

Check (SplitClaims.split_tv_tie : Traced.split_tv).

Check (SplitClaims.tv_content_bounds_tie : Traced.tv_content_bounds).

Check (SplitClaims.split_sqhellinger_tie : Traced.split_sqhellinger).

Check (SplitClaims.split_sqeuclidean_tie : Traced.split_sqeuclidean).

(* The sink part can be negative. *)
Check @Angles.euclidean_sink_part_can_be_negative.

Check (SplitClaims.split_sqaitchison_tie : Traced.split_sqaitchison).

Check (SplitClaims.split_cosine_tie : Traced.split_cosine).

Check (SplitClaims.split_correlation_tie : Traced.split_correlation).

Check (SplitClaims.split_f_divergence_tie : Traced.split_f_divergence).

Check (SplitClaims.f_content_is_nonnegative_tie : Traced.f_content_is_nonnegative).

Check (SplitClaims.split_entropy_tie : Traced.split_entropy).

Check (SplitClaims.split_output_tie : Traced.split_output).

(* So it does for every convex f that is not affine. *)
Check @Reversals.f_divergence_reverses.

(* No D has the four together, for σ = s. *)
Check @Impossible.impossible_boundary_separable.

(* No D has the four together, whatever σ is. *)
Check @Impossible.impossible_boundary.

(* Squared Aitchison distance is σ-separable, and is not separable. *)
Check @Independent.sigma_separability_is_wider.

(* D is separable exactly when every mixed difference is 0. *)
Check @Properties.separable_by_four_points.

(* No D has the four together, for σ = s. *)
Check @Impossible.impossible_monotone_separable.

(* No D has the four together, whatever σ is. *)
Check @Impossible.impossible_monotone.

(* For n ≥ 3, where F, C ≥ 0 vanish exactly on the diagonal, D is neither. *)
Check @Impossible.impossible_combined.

(* √((s−t)² + ‖a−b‖²) is such a D. *)
Check @Independent.square_root_is_combined.

(* (s−t)² + ‖a−b‖² is nonnegative and separable, and has identity. *)
Check @Independent.continuity_or_monotonicity_is_needed.

(* JS, squared Hellinger and TV have every hypothesis but separability. *)
Check @Independent.separability_is_needed.

(* D = 0 has every other hypothesis. *)
Check @Independent.identity_is_needed.

(* For n = 2, TV has them all. *)
Check @Independent.three_tokens_are_needed.

(* Nonnegativity follows from identity and monotonicity. *)
Check @Properties.nonnegativity_follows.

(* Squared Hellinger is monotone and boundary-continuous. *)
Check @Possible.hellinger_is_weighted_separable.

(* Hilbert's metric is monotone, and independent of s when s = t. *)
Check @Possible.hilbert_ignores_equal_sinks.

(* So any loss has the derivative 0 along a change to the key bias. *)
Check @Gauge.key_bias_is_a_gauge.

Check (GaugeClaims.at_least_log_n_tie : Traced.at_least_log_n).

Check (GaugeClaims.near_one_when_hot_tie : Traced.near_one_when_hot).

(* As τ → ∞ every gate tends to 1. *)
Check @Gauge.gate_limit.

(* For τ > 0, shifts leave the gates as they were exactly when all are equal. *)
Check @Gauge.only_a_common_shift_keeps_gates.

Definition everything :=
  (@Formulas.kl_formulas, @Formulas.js_formulas, @Formulas.chi2_formulas, @Formulas.tv_formulas,
    @Formulas.sqhellinger_formulas, @Formulas.sqeuclidean_formulas, @Formulas.sqaitchison_formulas,
    @Formulas.cosine_formulas, @Formulas.correlation_formulas, @ValueClaims.gram_identity_tie,
    @ValueClaims.gram_identity_own_tie, @ValueClaims.free_off_the_span_tie,
    @Necessity.distances_fix_gram, @Necessity.observed_rows_fix_span,
    @Necessity.observed_rows_fix_no_more, @Necessity.no_rule_picks_the_neighbour,
    @Semidefinite.program_bounds_distance, @Semidefinite.weak_duality,
    @Semidefinite.semidefinite_gram, @Optimum.ends_attained, @Optimum.programs_can_fail,
    @Semidefinite.more_constraints_never_widen, @Semidefinite.whole_gram_closes,
    @ValueClaims.radius_bound_tie, @ValueClaims.radius_attained_tie,
    @ValueClaims.unshared_bound_tie, @ValueClaims.unshared_attained_tie,
    @ValueClaims.shared_norms_bound_tie, @ValueClaims.own_norms_bound_tie,
    @ValueClaims.shared_norms_attained_tie, @ValueClaims.own_norms_attained_tie,
    @ValueClaims.spectral_bound_tie, @ValueClaims.spectral_attained_tie, @Spectra.spectral_attained,
    @SlotClaims.slot_changes_tie, @SlotClaims.slot_margin_tie, @SlotClaims.smaller_if_aligned_tie,
    @SlotClaims.aligned_if_smaller_tie, @SlotClaims.scaled_substitution_tie,
    @SlotClaims.near_orthogonal_tie, @SplitClaims.split_kl_tie, @SplitClaims.split_js_tie,
    @SplitClaims.split_chi2_tie, @SplitClaims.split_tv_tie, @SplitClaims.tv_content_bounds_tie,
    @SplitClaims.split_sqhellinger_tie, @SplitClaims.split_sqeuclidean_tie,
    @Angles.euclidean_sink_part_can_be_negative, @SplitClaims.split_sqaitchison_tie,
    @SplitClaims.split_cosine_tie, @SplitClaims.split_correlation_tie,
    @SplitClaims.split_f_divergence_tie, @SplitClaims.f_content_is_nonnegative_tie,
    @SplitClaims.split_entropy_tie, @SplitClaims.split_output_tie, @Reversals.f_divergence_reverses,
    @Impossible.impossible_boundary_separable, @Impossible.impossible_boundary,
    @Independent.sigma_separability_is_wider, @Properties.separable_by_four_points,
    @Impossible.impossible_monotone_separable, @Impossible.impossible_monotone,
    @Impossible.impossible_combined, @Independent.square_root_is_combined,
    @Independent.continuity_or_monotonicity_is_needed, @Independent.separability_is_needed,
    @Independent.identity_is_needed, @Independent.three_tokens_are_needed,
    @Properties.nonnegativity_follows, @Possible.hellinger_is_weighted_separable,
    @Possible.hilbert_ignores_equal_sinks, @Gauge.key_bias_is_a_gauge,
    @GaugeClaims.at_least_log_n_tie, @GaugeClaims.near_one_when_hot_tie, @Gauge.gate_limit,
    @Gauge.only_a_common_shift_keeps_gates).
Print Assumptions everything.
