(* What rows leave open, as Python states it. *)
From Headproof Require Import Tactics Eigenbases.
From Headproof Require Traced.

#[local] Hint Resolve row_weights : core.

Theorem gram_identity_tie : Traced.gram_identity.
Proof.
  intros m d p q V _ _ _ _. conclusions.
  - intros k _. rewrite <- sum_minus. agree.
  - generalize (gram_identity (S m) d p q V). unfold distance. now rewrite norm_sq.
Qed.

Theorem gram_identity_own_tie : Traced.gram_identity_own.
Proof.
  intros m d p q V V' _ _ _ _. conclusions. generalize (gram_identity_own (S m) d p V q V').
  unfold distance.
  replace (stack (S m) V V') with (fun i k => stack (S m) (fun j => V j k) (fun j => V' j k) i);
    [now rewrite norm_sq|].
  extensionality i. unfold stack. now destruct Nat.ltb.
Qed.

Theorem free_off_the_span_tie : Traced.free_off_the_span.
Proof.
  intros k m d differences u V _ _ Hd Unseen Length. change (0 < dot (S m) u u) in Length.
  (* Move the values along u until u's own output is a first coordinate longer than the old one. *)
  set (old := mix (S m) u V). set (new := scale (norm d old + 1) (basis 0)).
  set (U := fun i j => V i j + u i * ((new j - old j) / dot (S m) u u)).
  assert (Moved : forall w j, mix (S m) w U j
    = mix (S m) w V j + dot (S m) w u * ((new j - old j) / dot (S m) u u)).
  { intros. unfold mix, dot at 1, U. rewrite <- sum_scale_r, <- sum_plus. termwise. ring. }
  exists U. conclusions.
  - intros i Hi j _. refine (eq_trans (Moved (differences i) j) _). unfold dot at 1.
    rewrite Unseen by auto. unfold mix. ring.
  - change (dot d (mix (S m) u U) (mix (S m) u U) <> dot d old old).
    rewrite <- !norm_sq, (norm_ext d _ new).
    + unfold new. rewrite norm_scale, norm_basis by auto. pose proof (norm_nonneg d old). cases_abs.
    + intros j _. rewrite Moved. unfold old. field. lra.
Qed.

Theorem radius_bound_tie : Traced.radius_bound.
Proof.
  intros m d p q V r _ _ _ _ Within. conclusions. apply (radius_bound (S m) d p q V r Within).
Qed.

Theorem radius_attained_tie : Traced.radius_attained.
Proof.
  intros m d p q r k _ Hd _ _ Hr ? ?.
  assert (0 <= r * norm1 (S m) (sub p q)) by (apply Rmult_le_pos, sum_nonneg; auto using Rabs_pos).
  destruct (radius_attained (S m) d p q r (k * (r * norm1 (S m) (sub p q)))) as (V & ? & ?); auto;
    [nra|].
  exists V. now conclusions.
Qed.

Theorem unshared_bound_tie : Traced.unshared_bound.
Proof.
  intros m d p q V V' r _ _ P Q ? ?. conclusions. apply (unshared_bound (S m) d p V q V' r); auto.
Qed.

Theorem unshared_attained_tie : Traced.unshared_attained.
Proof.
  intros m d p q V r k _ Hd P Q Hr ? ?. assert (Root : 0 < sqrt (INR d)) by positive.
  assert (Even : forall u c, 0 <= c -> (forall j, u j = c / sqrt (INR d)) -> norm d u = c).
  { intros u c Hc E. apply norm_is; auto. unfold dot. erewrite sum_ext by (intros; now rewrite E).
    rewrite sum_const, <- (sqrt_sqrt (INR d)) at 1 by apply pos_INR. field. lra. }
  conclusions.
  - intros i _. apply Rle_trans with (k * r); [right; apply Even; intros; [nra | field; lra] | nra].
  - apply Even; [nra|]. intros j. rewrite <- sum_minus.
    summand (fun i => (p i + q i) * (k * r / sqrt (INR d))) by (field; lra). spread. totals. field.
    lra.
Qed.

Theorem shared_norms_bound_tie : Traced.shared_norms_bound.
Proof.
  intros m d p q V _ _ _ _. destruct (norms_bound (S m) d p q V (fun i => norm d (V i)));
    [lia | now intros i _ |].
  now conclusions.
Qed.

Theorem own_norms_bound_tie : Traced.own_norms_bound.
Proof.
  intros m d p q V V' _ _ P Q.
  destruct (norms_bound_own (S m) d p V (fun i => norm d (V i)) q V' (fun i => norm d (V' i)));
    auto; try now intros i _.
  now conclusions.
Qed.

Lemma part_way n w k : (0 < n)%nat -> each n (fun i => 0 <= w i) -> 0 <= k <= 1 ->
  in_polygon_range n w ((1 - k) * Rmax 0 (2 * maximum n w - sum n w) + k * sum n w).
Proof.
  intros Hn W K. assert (Rmax 0 (2 * maximum n w - sum n w) <= sum n w); [|split; nra].
  apply Rmax_lub; [now apply sum_nonneg|].
  generalize (maximum_le n w (sum n w) Hn (fun i => term_le_sum n w i W)). lra.
Qed.

Theorem shared_norms_attained_tie : Traced.shared_norms_attained.
Proof.
  intros m d p q _ r k _ _ _ _ Hd%(INR_le 2) Hr ? ?.
  edestruct (norms_attained (S m) d p q r) as (V & ? & ?);
    [lia | auto | auto | apply (part_way _ _ k); auto; [lia|] |].
  - intros i Hi. apply Rmult_le_pos; auto using Rabs_pos.
  - exists V. now conclusions.
Qed.

Theorem own_norms_attained_tie : Traced.own_norms_attained.
Proof.
  intros m d p q _ r r' k _ _ P Q Hd%(INR_le 2) Hr Hr' ? ?.
  edestruct (norms_attained_own (S m) d p r q r') as (V & V' & ? & ? & ?); auto;
    [apply (part_way _ _ k); auto; [lia|] |].
  - unfold own_lengths. apply each_stack; intros i Hi; rewrite ?stack_right, ?stack_left by auto;
      entries i;
      apply Rmult_le_pos; auto; lra.
  - exists V, V'. now conclusions.
Qed.

Theorem spectral_bound_tie : Traced.spectral_bound.
Proof.
  intros m d p q V E l low high Hm _ P Q Basis Diagonal Nonneg Low High.
  assert (0 <= high) by (generalize (Low O Hm) (High O Hm); lra).
  destruct (spectral_bound_by_basis m d p q V E l low high P Q Basis Diagonal) as [A B];
    [intros k Hk; auto|].
  unfold distance in A, B. rewrite norm_sq in A, B. conclusions; now apply sqrt_le_1_alt.
Qed.

Theorem spectral_attained_tie : Traced.spectral_attained.
Proof.
  intros m p q l k Hm P Q _ ? ?.
  destruct (spectral_attained_by_basis m l (sub p q) k) as (E & ? & ?); auto using difference_total.
  exists E. now conclusions.
Qed.
