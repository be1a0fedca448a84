(* What a shift of the logits changes. l is one head's logits, and L has those of H heads. *)
From Headproof Require Export Divergences.

Definition lse n (l : vector) := ln (sum n (fun j => exp (l j))).
Definition softmax n (l : vector) : vector := fun j => exp (l j - lse n l).
Definition shift (l : vector) c : vector := fun j => l j + c.
Definition gate H n tau (L : matrix) : vector :=
  scale (INR H) (softmax H (fun h => lse n (L h) / tau)).

Lemma sum_exp_pos n (l : vector) : (0 < n)%nat -> 0 < sum n (fun j => exp (l j)).
Proof. intros. apply sum_pos; auto using exp_pos. Qed.

Lemma exp_lse n l : (0 < n)%nat -> exp (lse n l) = sum n (fun j => exp (l j)).
Proof. intros. now apply exp_ln, sum_exp_pos. Qed.

Lemma exp_minus x y : exp (x - y) = exp x / exp y.
Proof. unfold Rminus. now rewrite exp_plus, exp_Ropp. Qed.

Lemma softmax_quotient n l j :
  (0 < n)%nat -> softmax n l j = exp (l j) / sum n (fun j => exp (l j)).
Proof. intros. unfold softmax. now rewrite exp_minus, exp_lse. Qed.

Lemma softmax_row n l : (0 < n)%nat -> row n (softmax n l).
Proof.
  intros Hn. split; [intros j _; apply exp_pos|].
  erewrite sum_ext by (intros; now apply softmax_quotient).
  rewrite sum_div. pose proof (sum_exp_pos n l Hn). field. lra.
Qed.

Theorem gauge_shift n l c :
  (0 < n)%nat -> lse n (shift l c) = lse n l + c /\ softmax n (shift l c) = softmax n l.
Proof.
  intros Hn. assert (E : lse n (shift l c) = lse n l + c).
  { unfold lse, shift. summand (fun j => exp (l j) * exp c) by apply exp_plus.
    rewrite sum_scale_r, ln_mult, ln_exp; auto using exp_pos, sum_exp_pos. }
  split; auto. extensionality j. unfold softmax. rewrite E. unfold shift. f_equal. ring.
Qed.

(* In plain attention the logits are c <query, key j>, and the bias is added to every key. *)
Theorem key_bias_is_a_gauge n d c query (keys : matrix) bias V (loss : vector -> R) : (0 < n)%nat ->
  let logits := fun t j => c * dot d query (add (keys j) (scale t bias)) in
  (forall t, logits t = shift (logits 0) (c * t * dot d query bias)) /\
  forall t, derivable_pt_lim (fun t => loss (mix n (softmax n (logits t)) V)) t 0.
Proof.
  intros Hn logits. assert (E : forall t, logits t = shift (logits 0) (c * t * dot d query bias)).
  { intros. extensionality j. unfold logits, shift. bilinear. ring. }
  split; auto. intros t.
  replace (fun t => loss _) with (fct_cte (loss (mix n (softmax n (logits 0)) V))).
  - apply derivable_pt_lim_const.
  - extensionality u. now rewrite (E u), (proj2 (gauge_shift n _ _ Hn)).
Qed.

Theorem centered_lse n l : (0 < n)%nat ->
  lse n l - mean n l = ln (INR n) + kl n (uniform n) (softmax n l) /\
    ln (INR n) <= lse n l - mean n l /\
  forall c, lse n (shift l c) - mean n (shift l c) = lse n l - mean n l.
Proof.
  intros Hn. assert (0 < INR n) by positive.
  assert (E : lse n l - mean n l = ln (INR n) + kl n (uniform n) (softmax n l)).
  { unfold kl, uniform, softmax.
    summand (fun j => / INR n * (lse n l - ln (INR n) - l j))
      by (rewrite ln_quotient, ln_Rinv, ln_exp by positive; ring).
    spread. unfold mean. field. lra. }
  repeat split; auto.
  - destruct (kl_definite n _ _ (row_uniform n Hn) (softmax_row n l Hn)). lra.
  - intros c. rewrite (proj1 (gauge_shift n l c Hn)). unfold mean, shift. spread. field. lra.
Qed.

Definition joint H n (L : matrix) : matrix :=
  fun h j => exp (L h j) / sum H (fun g => sum n (fun k => exp (L g k))).

Theorem joint_softmax H n L h j : (0 < H)%nat -> (0 < n)%nat ->
  joint H n L h j = softmax H (fun g => lse n (L g)) h * softmax n (L h) j.
Proof.
  intros HH Hn. unfold joint. summand (fun g => exp (lse n (L g))) by now rewrite exp_lse.
  rewrite !softmax_quotient, <- (exp_lse n) by auto.
  pose proof (sum_exp_pos H (fun g => lse n (L g)) HH). pose proof (exp_pos (lse n (L h))). field.
  lra.
Qed.

Theorem gate_at_one H n L h j :
  (0 < H)%nat -> (0 < n)%nat -> gate H n 1 L h * softmax n (L h) j = INR H * joint H n L h j.
Proof.
  intros. rewrite joint_softmax by auto. unfold gate, scale.
  replace (fun g => lse n (L g) / 1) with (fun g => lse n (L g)) by (extensionality g; lra). ring.
Qed.

Theorem gate_near_one H n tau L h r : (0 < H)%nat -> 0 < tau ->
  each H (fun g => Rabs (lse n (L g) - lse n (L h)) <= r) -> exp (- (r / tau)) <= gate H n tau L h
    <= exp (r / tau).
Proof.
  intros HH Tau Spread. unfold gate, scale. rewrite softmax_quotient by auto.
  replace (INR H * _)
    with (INR H * exp (lse n (L h) / tau) / sum H (fun g => exp (lse n (L g) / tau)))
    by apply Rmult_assoc.
  assert (Up : forall x y, x <= y -> exp (x / tau) <= exp (y / tau)).
  { intros x y [Lt | ->]; [apply Rlt_le, exp_increasing, Rmult_lt_compat_r; positive | lra]. }
  split; [apply le_div | apply div_le]; try (now apply sum_exp_pos);
    rewrite <- sum_scale, <- sum_const;
    apply sum_le; intros g Hg; specialize (Spread g Hg); cbv beta in Spread;
    rewrite <- exp_plus, <- ?Ropp_div, <- Rdiv_plus_distr; apply Up; cases_abs.
Qed.

Lemma sum_exp_continuous H (e : vector) x :
  continuity_pt (fun u => sum H (fun h => exp (e h * u))) x.
Proof.
  induction H; simpl; [reg|]. apply (continuity_pt_plus _ (fun u => exp (e H * u))); [auto | reg].
Qed.

Theorem gate_limit H n L h : (0 < H)%nat ->
  forall e, 0 < e -> exists T, forall tau, T < tau -> Rabs (gate H n tau L h - 1) < e.
Proof.
  intros HH e He. assert (0 < INR H) by positive.
  (* The gate is a continuous function of 1 / tau, with the value 1 at 0. *)
  set (total := fun u => sum H (fun g => exp (lse n (L g) * u))).
  assert (Total : total 0 = INR H).
  { unfold total. summand (fun _ : nat => 1) by now rewrite Rmult_0_r, exp_0. spread. ring. }
  assert (C : continuity_pt (fun u => INR H * exp (lse n (L h) * u) / total u) 0).
  { apply (continuity_pt_div (fun u => INR H * exp (lse n (L h) * u)) total);
      [reg | apply sum_exp_continuous | lra]. }
  destruct (C e He) as (r & Hr & Near). exists (/ r). intros tau Far.
  assert (0 < / r) by positive. assert (0 < / tau) by (apply Rinv_0_lt_compat; lra).
  assert (/ tau < r) by (rewrite <- (Rinv_inv r); apply Rinv_lt_contravar; nra).
  specialize (Near (/ tau)). simpl in Near. unfold R_dist, D_x, no_cond in Near.
  rewrite Total, Rmult_0_r, exp_0 in Near.
  eapply Rle_lt_trans; [|apply Near; repeat split; clear Near; cases_abs]. right. f_equal.
  unfold gate, scale. rewrite softmax_quotient by auto. unfold total, Rdiv.
  rewrite Rmult_1_r, Rinv_r by lra. ring.
Qed.

Theorem only_a_common_shift_keeps_gates H n tau L (c : vector) :
  (0 < H)%nat -> (0 < n)%nat -> 0 < tau ->
  same H (gate H n tau (fun h => shift (L h) (c h))) (gate H n tau L) <->
    each H (fun h => c h = c O).
Proof.
  intros HH Hn Tau. assert (0 < INR H) by positive. unfold gate, scale, softmax.
  set (before := fun h => lse n (L h) / tau).
  set (after := fun h => lse n (shift (L h) (c h)) / tau).
  assert (After : forall h, after h = before h + c h / tau).
  { intros. unfold after, before. rewrite (proj1 (gauge_shift n _ _ Hn)). lra. }
  split.
  - intros E.
    assert (Each : forall h, (h < H)%nat -> c h / tau = lse H after - lse H before).
    { intros h Hh. specialize (E h Hh). apply Rmult_eq_reg_l, exp_inv in E; [|lra].
      fold (after h) (before h) in E. rewrite After in E. lra. }
    intros h Hh. apply Rmult_eq_reg_r with (/ tau); [|apply Rinv_neq_0_compat; lra].
    generalize (Each h Hh) (Each O HH). lra.
  - intros E h Hh. fold (after h) (before h). do 2 f_equal.
    replace (lse H after) with (lse H (shift before (c O / tau))).
    + rewrite (proj1 (gauge_shift H _ _ HH)), After, E by auto. ring.
    + unfold lse. f_equal. termwise. now rewrite After, (E i).
Qed.
