(* Splits of the divergences whose sink part depends on the sink masses alone.

   The rows are p = join s a and q = join t b, with content masses x = 1 - s and y = 1 - t. *)
From Headproof Require Export Divergences.

Definition on_masses (D : dissimilarity) s t := D 2%nat (binary s) (binary t).

Lemma blend_join k s t a b : mass k -> mass s -> mass t ->
  blend k (join s a) (join t b)
  = join (k * s + (1 - k) * t) (blend (k * (1 - s) / (k * (1 - s) + (1 - k) * (1 - t))) a b).
Proof. intros [? ?] [? ?] [? ?]. extensionality i. destruct i; unfold blend; simpl; field; nra. Qed.

Lemma entropy_binary s : entropy 2 (binary s) = - (s * ln s + (1 - s) * ln (1 - s)).
Proof. unfold entropy. simpl. rewrite Rmult_1_r. ring. Qed.

Theorem split_entropy n s a : mass s -> row n a ->
  entropy (S n) (join s a) = entropy 2 (binary s) + (1 - s) * entropy n a.
Proof.
  intros [? ?] A. rewrite entropy_binary. unfold entropy. rewrite sum_head. simpl.
  summand (fun i => (1 - s) * ln (1 - s) * a i + (1 - s) * (a i * ln (a i)))
    by (entries i; rewrite ln_mult by lra; ring).
  spread. totals. ring.
Qed.

Lemma js_entropies n p q : row n p -> row n q -> js n p q = weighted_js (1 / 2) n p q.
Proof.
  intros P Q. unfold js, weighted_js, kl, entropy.
  rewrite <- !sum_opp, <- !sum_scale, <- !sum_minus, <- sum_plus, <- sum_div. termwise. entries i.
  unfold blend. rewrite !ln_quotient by lra. lra.
Qed.

Lemma mass_share x y : 0 < x -> 0 < y -> mass (x / (x + y)).
Proof. split; [positive | apply div_lt; lra]. Qed.

Section Splits.
  Variables (n : nat) (s t : R) (a b : vector).
  Hypotheses (Ms : mass s) (Mt : mass t) (A : row n a) (B : row n b).
  Notation x := (1 - s).
  Notation y := (1 - t).
  Notation keep D := (D (S n) (join s a) (join t b)).

  Definition f_content_part (f : R -> R) :=
    y * sum n (fun i => b i * (f (x / y * (a i / b i)) - f (x / y))).

  Theorem split_f_divergence f :
    keep (f_divergence f) = on_masses (f_divergence f) s t + f_content_part f.
  Proof.
    destruct Ms, Mt. unfold on_masses, f_divergence, f_content_part. rewrite (sum_head n). simpl.
    rewrite !Rmult_1_r.
    summand (fun i => y * (b i * (f (x / y * (a i / b i)) - f (x / y))) + y * f (x / y) * b i) by
      (entries i; replace (x * a i / (y * b i)) with (x / y * (a i / b i)) by (field; lra); ring).
    spread. totals. ring.
  Qed.

  Theorem f_content_part_nonneg f : convex f -> 0 <= f_content_part f.
  Proof.
    intros C. destruct Ms, Mt. apply Rmult_le_pos; [lra|].
    summand (fun i => b i * f (x / y * (a i / b i)) - f (x / y) * b i) by ring.
    generalize (jensen f n b (fun i => x / y * (a i / b i)) C ltac:(intros i Hi; entries i; split;
      positive)).
    unfold dot. rewrite (sum_ext n (fun k => b k * (x / y * _)) (fun i => x / y * a i))
      by (intros; entries i; field; lra).
    spread. totals. replace (x / y * 1 / 1) with (x / y) by (field; lra). lra.
  Qed.

  Theorem split_kl : keep kl = on_masses kl s t + x * kl n a b.
  Proof.
    destruct Ms, Mt. unfold on_masses, kl. rewrite (sum_head n). simpl. rewrite !Rmult_1_r.
    summand (fun i => x * ln (x / y) * a i + x * (a i * ln (a i / b i))) by
      (entries i; rewrite !ln_quotient, !ln_mult by positive; ring).
    spread. totals. ring.
  Qed.

  Theorem split_js : keep js = on_masses js s t + (x + y) / 2 * weighted_js (x / (x + y)) n a b.
  Proof.
    assert (M : mass (x / (x + y))) by (destruct Ms, Mt; apply mass_share; lra).
    unfold on_masses. rewrite !js_entropies by auto. unfold weighted_js at 1 2.
    replace (blend _ (binary s) _) with (binary (1 / 2 * s + (1 - 1 / 2) * t))
      by (extensionality i; destruct i; unfold blend; simpl; lra).
    rewrite blend_join by auto.
    replace (1 / 2 * x / _) with (x / (x + y)) by (destruct Ms, Mt; field; lra).
    rewrite !(split_entropy n) by auto using row_blend. unfold weighted_js. destruct Ms, Mt. field.
    lra.
  Qed.

  Theorem split_hellinger :
    keep sqhellinger = on_masses sqhellinger s t + sqrt (x * y) * sqhellinger n a b.
  Proof.
    destruct Ms, Mt. unfold on_masses, sqhellinger. rewrite (sum_head n). simpl. rewrite !Rmult_1_r.
    summand (fun i => sqrt (x * y) * sqrt (a i * b i))
      by (rewrite <- sqrt_mult_alt by nra; f_equal; ring).
    spread. ring.
  Qed.

  Theorem split_chi2 : keep chi2 = on_masses chi2 s t + x ^ 2 / y * chi2 n a b.
  Proof.
    destruct Ms, Mt. unfold on_masses, chi2. rewrite (sum_head n). cbn [sum join binary].
    summand (fun i => x ^ 2 / y * ((a i - b i) ^ 2 / b i) + (2 * x ^ 2 / y - 2 * x) * a i
      + (y - x ^ 2 / y) * b i)
      by (entries i; field; lra).
    spread. totals. field. lra.
  Qed.

  Definition tv_content_part := (norm1 n (sub (scale x a) (scale y b)) - Rabs (s - t)) / 2.

  Theorem split_tv : keep tv = Rabs (s - t) + tv_content_part.
  Proof. unfold tv, tv_content_part, norm1, sub, scale. rewrite sum_head. simpl. lra. Qed.

  Theorem tv_content_part_bounds : 0 <= tv_content_part <= Rmin x y * tv n a b.
  Proof.
    destruct Ms, Mt. unfold tv_content_part, tv, norm1, sub, scale. split.
    - generalize (sum_abs n (fun i => x * a i - y * b i)). spread. totals.
      replace (x * 1 - y * 1) with (- (s - t)) by ring. rewrite Rabs_Ropp. lra.
    - set (m := Rmin x y).
      assert (L : sum n (fun i => Rabs (x * a i - y * b i))
                  <= sum n (fun i => m * Rabs (a i - b i) + (x - m) * a i + (y - m) * b i)).
      { apply sum_le. intros. entries i. unfold m, Rmin. destruct Rle_dec; cases_abs; nra. }
      revert L. spread. totals. replace (Rabs (s - t)) with (x + y - 2 * m); [lra|].
      unfold m, Rmin. destruct Rle_dec; cases_abs.
  Qed.

  (* u_a and u_b are the outputs of the content rows. *)
  Theorem split_output (V : matrix) k :
    let u_a := mix n a (fun i => V (S i)) k in let u_b := mix n b (fun i => V (S i)) k in
    mix (S n) (sub (join s a) (join t b)) V k
      = (s - t) * (V O k - (u_a + u_b) / 2) + (x + y) / 2 * (u_a - u_b).
  Proof.
    unfold mix, sub. rewrite sum_head. simpl.
    summand (fun i => x * (a i * V (S i) k) - y * (b i * V (S i) k)) by ring. spread. lra.
  Qed.
End Splits.
