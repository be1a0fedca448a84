(* The claims about slots, as Python states them. *)
From Headproof Require Import Tactics Slots.
From Headproof Require Traced.

Theorem slot_changes_tie : Traced.slot_changes.
Proof.
  intros d D z_g z_h W_g W_h others _ _. conclusions.
  - f_equal. termwise. f_equal. transitivity (sub (mix d z_g W_h) (mix d z_h W_h) i).
    + unfold sub, mix. ring.
    + now rewrite <- mix_sub.
  - f_equal. termwise. rewrite (sum_zero d (fun i => 0 * _ * _)) by (intros; ring). unfold Rsqr.
    ring.
  - intros k _. ring.
Qed.

Theorem slot_margin_tie : Traced.slot_margin.
Proof.
  intros d D z_g z_h W _ _. conclusions. rewrite !Rsqr_pow2.
  change (norm D (mix d z_h W) ^ 2 - norm D (mix d (sub z_g z_h) W) ^ 2
          = 2 * dot D (mix d z_g W) (mix d z_h W) - dot D (mix d z_g W) (mix d z_g W)).
  rewrite mix_sub, norm_sub_sq, !norm_sq. ring.
Qed.

Theorem smaller_if_aligned_tie : Traced.smaller_if_aligned.
Proof.
  intros d D z_g z_h W _ _ Aligned. conclusions. apply (slot_criterion d D z_g z_h W).
  now rewrite norm_sq.
Qed.

Theorem aligned_if_smaller_tie : Traced.aligned_if_smaller.
Proof.
  intros d D z_g z_h W _ _ Smaller%(slot_criterion d D z_g z_h W). rewrite norm_sq in Smaller.
  now conclusions.
Qed.

Theorem near_orthogonal_tie : Traced.near_orthogonal.
Proof.
  intros D u v _ U V. conclusions.
  generalize (near_orthogonal D u v (sqrt_lt_R0 _ U) (sqrt_lt_R0 _ V)).
  rewrite !norm_sq. now replace (_ - _ - _)
    with (dot D (sub u v) (sub u v) - (dot D u u + dot D v v)) by ring.
Qed.

Theorem scaled_substitution_tie : Traced.scaled_substitution.
Proof.
  intros d D z_g z_h W c _ _ U O. set (u := mix d z_g W). set (o := mix d z_h W).
  pose proof (cosine_bounds D u o (sqrt_lt_R0 _ U) (sqrt_lt_R0 _ O)).
  destruct (scaled_substitution D u o (sqrt_lt_R0 _ U) (sqrt_lt_R0 _ O))
    as (Sine & Least & Removal).
  assert (Through : forall gain, sub (scale gain u) o = mix d (sub (scale gain z_g) z_h) W)
    by (intros; now bilinear).
  specialize (Least c). rewrite !Through in *. conclusions.
  - apply (f_equal (fun x => x ^ 2)) in Sine.
    now rewrite Rpow_mult_distr, !norm_sq, sin_acos, pow2_sqrt in Sine by (unfold Rsqr; nra).
  - apply sqrt_le_0; [defined | defined | exact Least].
  - apply sqrt_le_0; [defined | defined | exact Removal].
Qed.
