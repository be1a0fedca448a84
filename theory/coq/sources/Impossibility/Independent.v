(* Each hypothesis of the impossibility theorems is needed: without it, the others can be met. *)
From Headproof Require Export Impossible Masses Angles.

(* The data processing inequality. *)
Theorem f_divergence_monotone f : convex f -> monotone (f_divergence f).
Proof.
  intros C n m K p q p' q' Stochastic (P & _ & Ep) (Q & _ & Eq). unfold f_divergence.
  apply Rle_trans with (sum m (fun j => sum n (fun i => q i * K i j * f (p i / q i)))).
  - apply sum_le. intros j Hj. rewrite Ep, Eq by auto.
    replace (mix n p K j) with (dot n (fun i => q i * K i j) (fun i => p i / q i))
      by (termwise; entries i; field; lra).
    apply (jensen f n (fun i => q i * K i j) (fun i => p i / q i) C). intros i Hi. entries i.
    pose proof (proj1 (Stochastic i Hi) j Hj). simpl in *. split; positive.
  - rewrite sum_swap. right. termwise. spread. rewrite (proj2 (Stochastic i H)). ring.
Qed.

Lemma generated_monotone f D : generates f D -> convex f -> monotone D.
Proof.
  intros G C n m K p q p' q' St Tp Tq. rewrite !G by (apply Tp || apply Tq).
  now apply (f_divergence_monotone f C n m K).
Qed.

Theorem kl_monotone : monotone kl.
Proof. exact (generated_monotone _ _ kl_generated kl_convex). Qed.
Theorem hellinger_monotone : monotone sqhellinger.
Proof. exact (generated_monotone _ _ hellinger_generated hellinger_convex). Qed.
Theorem tv_monotone : monotone tv.
Proof. exact (generated_monotone _ _ tv_generated tv_convex). Qed.

Theorem js_monotone : monotone js.
Proof.
  intros n m K p q p' q' St Tp Tq.
  assert (T : takes n m K (blend (1 / 2) p q) (blend (1 / 2) p' q')).
  { destruct Tp as (? & ? & Ep), Tq as (? & ? & Eq). do 2 (split; auto using row_blend).
    intros j Hj.
    change (blend (1 / 2) p q) with (add (scale (1 / 2) p) (scale (1 - 1 / 2) q)). bilinear.
    unfold blend. now rewrite Ep, Eq. }
  generalize (kl_monotone _ _ _ _ _ _ _ St Tp T) (kl_monotone _ _ _ _ _ _ _ St Tq T). unfold js.
  lra.
Qed.

Lemma tv_near_the_sink n p q : row (S n) p -> row (S n) q -> tv (S n) p q <= (1 - p O) + (1 - q O).
Proof.
  intros [P Sp%row_tail] [Q Sq%row_tail]. unfold tv, norm1, sub. rewrite sum_head.
  assert (L : sum n (fun i => Rabs (p (S i) - q (S i))) <= sum n (fun i => p (S i) + q (S i))).
  { apply sum_le. intros i Hi. generalize (P (S i) ltac:(lia)) (Q (S i) ltac:(lia)). cases_abs. }
  rewrite sum_plus, Sp, Sq in L.
  assert (0 <= 1 - p O) by (rewrite <- Sp; apply sum_nonneg; intros; apply Rlt_le, P; lia).
  assert (0 <= 1 - q O) by (rewrite <- Sq; apply sum_nonneg; intros; apply Rlt_le, Q; lia).
  assert (Rabs (p O - q O) <= (1 - p O) + (1 - q O)) by (clear L; cases_abs). lra.
Qed.

Lemma continuous_below_tv n D :
  definite D -> (forall n p q, row n p -> row n q -> D n p q <= tv n p q) ->
  boundary_continuous n D.
Proof.
  intros Def Below. exists 0. intros e He. exists (e / 2). split; [lra|]. intros p q P Q.
  generalize (proj1 (Def _ p q P Q)) (Below _ p q P Q) (tv_near_the_sink n p q P Q). cases_abs.
Qed.

Lemma hellinger_below_tv n p q : row n p -> row n q -> sqhellinger n p q <= tv n p q.
Proof.
  intros P Q. rewrite hellinger_squares by auto. unfold tv, norm1, sub. rewrite <- sum_div.
  apply sum_le. intros. entries i.
  replace (p i - q i) with (sqrt (p i) ^ 2 - sqrt (q i) ^ 2) by (rewrite !pow2_sqrt; lra).
  generalize (sqrt (p i)) (sqrt (q i)) (sqrt_pos (p i)) (sqrt_pos (q i)). intros u v ? ?.
  destruct (Rle_dec u v); [rewrite Rabs_left1 | rewrite Rabs_pos_eq]; nra.
Qed.

Lemma js_below_tv n p q : row n p -> row n q -> js n p q <= tv n p q.
Proof.
  intros P Q. unfold js, kl, tv, norm1, sub, blend. rewrite <- sum_plus, <- !sum_div. apply sum_le.
  intros. entries i.
  set (m := 1 / 2 * p i + _). assert (0 < m) by (unfold m; lra).
  generalize (ln_le_pred (p i / m) ltac:(positive)) (ln_le_pred (q i / m) ltac:(positive)). intros.
  assert (p i * (p i / m - 1) + q i * (q i / m - 1) <= Rabs (p i - q i)); [|nra].
  replace (_ + _) with ((p i - q i) ^ 2 / (p i + q i)) by (unfold m; field; lra).
  apply div_le; cases_abs; nra.
Qed.

Definition all_but_separable D := monotone D /\ forall n,
  nonnegative n D /\ identity n D /\ boundary_continuous n D /\
    ((2 <= n)%nat -> ~ sigma_separable n D).

Lemma all_but_separable_intro D : definite D -> monotone D ->
  (forall n p q, row n p -> row n q -> D n p q <= tv n p q) -> all_but_separable D.
Proof.
  intros Def M Below. split; auto. intros n.
  generalize (definite_has_both n D Def) (continuous_below_tv n D Def Below)
    (impossible_monotone n D). tauto.
Qed.

Theorem separability_is_needed : all_but_separable js /\ all_but_separable sqhellinger /\
  all_but_separable tv.
Proof.
  split; [|split]; apply all_but_separable_intro;
    auto using js_definite, js_monotone, js_below_tv, hellinger_definite, hellinger_monotone,
      hellinger_below_tv,
      tv_definite, tv_monotone, Rle_refl.
Qed.

Definition sink_and_content : dissimilarity :=
  fun n p q => (p O - q O) ^ 2 + sqeuclidean (pred n) (content p) (content q).

Lemma sink_and_content_form n :
  has_form n sink_and_content (fun s t a b => (s - t) ^ 2 + sqeuclidean n a b).
Proof.
  intros s t a b **. unfold sink_and_content. now rewrite !content_join.
Qed.

Theorem continuity_or_monotonicity_is_needed n : (0 < n)%nat ->
  nonnegative n sink_and_content /\ identity n sink_and_content /\ separable n sink_and_content.
Proof.
  intros Hn. split; [|split].
  1,2: intros p q (s & a & Ms & A & ->)%row_is_join (t & b & Mt & B & ->)%row_is_join; auto;
    rewrite sink_and_content_form by auto; destruct (sqeuclidean_definite n a b A B) as [? E];
    pose proof (pow2_ge_0 (s - t)).
  - lra.
  - rewrite same_join, <- E by auto. split; [split|]; nra.
  - exists (fun s t => (s - t) ^ 2), (sqeuclidean n). apply sink_and_content_form.
Qed.

(* So the hypothesis of `impossible_combined` can be met, and square roots do not escape it. *)
Theorem square_root_is_combined n : combined n (fun m p q => sqrt (sink_and_content m p q)).
Proof.
  exists (fun u v => sqrt (u + v)), (fun s t => (s - t) ^ 2), (sqeuclidean n).
  split; [|split; [|split]].
  - intros u v w ? ?. split; apply sqrt_lt_1_alt; lra.
  - intros s t _ _. pose proof (pow2_ge_0 (s - t)). repeat split; nra.
  - apply sqeuclidean_definite.
  - intros s t a b **. now rewrite sink_and_content_form.
Qed.

Theorem identity_is_needed n : let D := fun _ _ _ => 0 in
  nonnegative n D /\ separable n D /\ monotone D /\ boundary_continuous n D.
Proof.
  intros D. unfold D. repeat split; try (hnf; intros; lra).
  - exists (fun _ _ => 0), (fun _ _ => 0). hnf. intros. ring.
  - exists 0. intros e He. exists 1. split; intros; cases_abs.
Qed.

Theorem three_tokens_are_needed :
  nonnegative 1 tv /\ identity 1 tv /\ separable 1 tv /\ monotone tv /\ boundary_continuous 1 tv.
Proof.
  assert (separable 1 tv).
  { exists (fun s t => Rabs (s - t)), (fun _ _ => 0). intros s t a b _ _ [_ A] [_ B]. simpl in A, B.
    unfold tv, norm1, sub. simpl. replace (a O) with 1 by lra. replace (b O) with 1 by lra.
    cases_abs. }
  destruct separability_is_needed as (_ & _ & M & All). specialize (All 1%nat). tauto.
Qed.

Lemma aitchison_is_sigma_separable n : sigma_separable n sqaitchison.
Proof.
  exists R, (balance n), (fun _ => True), (fun u v => (u - v) ^ 2), (sqaitchison n). split.
  - intros a A. split; auto. intros u _. now apply balance_bijective.
  - intros s t a b **. now apply split_aitchison.
Qed.

Lemma kl_from_uniform n a : row n a -> kl n (uniform n) a = - ln (INR n) - mean n (logs a).
Proof.
  intros A. pose proof (row_size n a A). assert (0 < INR n) by positive. unfold kl, uniform.
  summand (fun i => / INR n * (- ln (INR n) - logs a i))
    by (entries i; rewrite ln_quotient, ln_Rinv by positive; reflexivity).
  spread. unfold mean. field. lra.
Qed.

Lemma aitchison_is_not_separable n : (2 <= n)%nat -> ~ separable n sqaitchison.
Proof.
  intros Hn Sep. destruct n as [|m]; [lia|]. assert (1 <= INR m) by (apply (le_INR 1); lia).
  set (u := uniform (S m)). set (a := two_level m (3 / 4)).
  assert (U : row (S m) u) by (apply row_uniform; lia).
  assert (A : row (S m) a) by (apply row_two_level; auto; lia).
  assert (Differ : mean (S m) (logs a) <> mean (S m) (logs u)).
  { intros E. assert (Z : kl (S m) u a = 0).
    { rewrite <- (proj2 (proj2 (kl_definite _ u u U U))) by auto. unfold u at 1 2.
      now rewrite !kl_from_uniform, E. }
    apply kl_definite in Z; auto. specialize (Z O ltac:(lia)). unfold u, uniform in Z.
    rewrite S_INR in Z. simpl in Z.
    assert (/ (INR m + 1) * (INR m + 1) = 1) by (field; lra). nra. }
  generalize (proj1 (separable_by_four_points (S m) _ ltac:(lia)) Sep (3 / 4) (1 / 2) (1 / 2)
    (1 / 2) a u u u
    ltac:(auto) mass_half mass_half mass_half A U U U).
  rewrite !split_aitchison, !balance_join by auto. replace (1 - 1 / 2) with (1 / 2) by lra.
  set (r := sqrt _). assert (0 < r) by (unfold r; rewrite S_INR; positive).
  pose proof (ln_increasing (1 - 3 / 4) (3 / 4) ltac:(lra) ltac:(lra)). intros Four.
  apply Differ, Rmult_eq_reg_l with (r * r * (ln (3 / 4) - ln (1 - 3 / 4)));
    [lra | apply Rgt_not_eq; red; positive].
Qed.

Theorem sigma_separability_is_wider n :
  (2 <= n)%nat -> sigma_separable n sqaitchison /\ ~ separable n sqaitchison.
Proof. auto using aitchison_is_sigma_separable, aitchison_is_not_separable. Qed.
