(* The dissimilarities of strictly positive rows, and what Jensen's inequality says about them.

   Coq's ln, sqrt and division are total, with values such as ln 0 = 0 that mean nothing. So every
   theorem asks for positive rows, and for nonzero vectors where it takes a cosine. *)
From Headproof Require Export Rows.

Definition dissimilarity := nat -> vector -> vector -> R.

Definition blend k (p q : vector) : vector := fun i => k * p i + (1 - k) * q i.
Definition centred n (u : vector) : vector := fun i => u i - mean n u.
Definition logs (p : vector) : vector := fun i => ln (p i).
Definition entropy n (p : vector) := - sum n (fun i => p i * ln (p i)).

Definition kl : dissimilarity := fun n p q => sum n (fun i => p i * ln (p i / q i)).
Definition js : dissimilarity :=
  fun n p q => (kl n p (blend (1 / 2) p q) + kl n q (blend (1 / 2) p q)) / 2.
Definition weighted_js k : dissimilarity :=
  fun n p q => entropy n (blend k p q) - k * entropy n p - (1 - k) * entropy n q.
Definition sqhellinger : dissimilarity := fun n p q => 1 - sum n (fun i => sqrt (p i * q i)).
Definition chi2 : dissimilarity := fun n p q => sum n (fun i => (p i - q i) ^ 2 / q i).
Definition tv : dissimilarity := fun n p q => norm1 n (sub p q) / 2.
Definition f_divergence (f : R -> R) : dissimilarity :=
  fun n p q => sum n (fun i => q i * f (p i / q i)).
Definition sqeuclidean : dissimilarity := fun n p q => dot n (sub p q) (sub p q).
Definition cosine_distance : dissimilarity := fun n p q => 1 - cosine n p q.
Definition correlation_distance : dissimilarity :=
  fun n p q => cosine_distance n (centred n p) (centred n q).
Definition sqaitchison : dissimilarity :=
  fun n p q => sqeuclidean n (centred n (logs p)) (centred n (logs q)).

(* On the positive numbers. *)
Definition convex (f : R -> R) :=
  forall k x y, 0 <= k <= 1 -> 0 < x -> 0 < y -> f (k * x + (1 - k) * y) <= k * f x + (1 - k) * f y.
Definition affine (f : R -> R) := exists slope, forall x, 0 < x -> f x = f 1 + slope * (x - 1).

Lemma row_blend n k p q : mass k -> row n p -> row n q -> row n (blend k p q).
Proof.
  intros [? ?] P Q. unfold blend. split; [intros i Hi; entries i; nra | spread; totals; ring].
Qed.

Lemma positive_mixture n (w x : vector) : each n (fun i => 0 <= w i /\ 0 < x i) ->
  sum n w = 0 /\ dot n w x = 0 \/ 0 < sum n w /\ 0 < dot n w x.
Proof.
  unfold dot. induction n; simpl; intros H; [lra|].
  apply each_last in H as [H%IHn [[|<-] ?]]; [right|]; nra.
Qed.

Theorem jensen f n (w x : vector) : convex f -> each n (fun i => 0 <= w i /\ 0 < x i) ->
  sum n w * f (dot n w x / sum n w) <= sum n (fun i => w i * f (x i)).
Proof.
  intros C. induction n; intros H; [simpl; lra|]. apply each_last in H as [H [W X]].
  specialize (IHn H).
  change (dot (S n) w x) with (dot n w x + w n * x n). cbn [sum].
  destruct (positive_mixture n w x H) as [[Z Z'] | [P P']].
  - rewrite Z, Z' in *. destruct W as [W | <-]; [|lra].
    replace ((0 + w n * x n) / (0 + w n)) with (x n) by (field; lra). lra.
  - set (T := sum n w) in *. set (k := T / (T + w n)).
    specialize (C k (dot n w x / T) (x n) ltac:(split; [apply le_div | apply div_le]; lra)
      ltac:(positive) X).
    replace (k * _ + (1 - k) * x n) with ((dot n w x + w n * x n) / (T + w n)) in C
      by (unfold k; field; lra).
    eapply Rle_trans; [apply Rmult_le_compat_l, C; lra|].
    replace ((T + w n) * _) with (T * f (dot n w x / T) + w n * f (x n)) by (unfold k; field; lra).
    lra.
Qed.

Lemma convex_by_tangents f :
  (forall z, 0 < z -> exists slope, forall x, 0 < x -> f z + slope * (x - z) <= f x) -> convex f.
Proof.
  intros T k x y K X Y.
  destruct (T (k * x + (1 - k) * y)) as [slope L]; [destruct (Rle_dec x y); nra|].
  pose proof (Rmult_le_compat_l k _ _ ltac:(lra) (L x X)).
  pose proof (Rmult_le_compat_l (1 - k) _ _ ltac:(lra) (L y Y)). lra.
Qed.

Lemma gibbs_term x y :
  0 < x -> 0 < y -> x - y <= x * ln (x / y) /\ (x - y = x * ln (x / y) -> x = y).
Proof.
  intros X Y. assert (E : x * (y / x) = y) by (field; lra).
  destruct (Req_dec (y / x) 1) as [One | N].
  - assert (x = y) as -> by nra. rewrite One, ln_1. lra.
  - apply ln_lt_pred in N; [|positive]. rewrite ln_quotient in * by auto. nra.
Qed.

Definition kl_generator x := x * ln x.
Definition js_generator x := (x * ln (x / ((x + 1) / 2)) + ln (1 / ((x + 1) / 2))) / 2.
Definition hellinger_generator x := 1 - sqrt x.
Definition chi2_generator x := (x - 1) ^ 2.
Definition tv_generator x := Rabs (x - 1) / 2.

Definition generates f (D : dissimilarity) :=
  forall n p q, row n p -> row n q -> D n p q = f_divergence f n p q.

Lemma kl_generated : generates kl_generator kl.
Proof. intros n p q P Q. termwise. entries i. unfold kl_generator. field. lra. Qed.

Lemma js_generated : generates js_generator js.
Proof.
  intros n p q P Q. unfold js, kl. rewrite <- sum_plus, <- sum_div. termwise. entries i.
  unfold js_generator, blend.
  replace (p i / q i / _) with (p i / (1 / 2 * p i + (1 - 1 / 2) * q i)) by (field; lra).
  replace (1 / ((p i / q i + 1) / 2)) with (q i / (1 / 2 * p i + (1 - 1 / 2) * q i))
    by (field; lra). field. lra.
Qed.

Lemma hellinger_generated : generates hellinger_generator sqhellinger.
Proof.
  intros n p q P Q. unfold sqhellinger. rewrite <- (row_sum n q Q), <- sum_minus. termwise.
  entries i.
  replace (p i * q i) with (q i ^ 2 * (p i / q i)) by (field; lra).
  rewrite sqrt_mult_alt, sqrt_pow2 by nra. unfold hellinger_generator. ring.
Qed.

Lemma chi2_generated : generates chi2_generator chi2.
Proof. intros n p q P Q. termwise. entries i. unfold chi2_generator. field. lra. Qed.

Lemma tv_generated : generates tv_generator tv.
Proof.
  intros n p q P Q. unfold tv, norm1. rewrite <- sum_div. termwise. entries i. unfold tv_generator.
  replace (sub p q i) with (q i * (p i / q i - 1)) by (unfold sub; field; lra).
  rewrite Rabs_mult, (Rabs_pos_eq (q i)); lra.
Qed.

Lemma kl_convex : convex kl_generator.
Proof.
  apply convex_by_tangents. intros z Z. exists (ln z + 1). intros x X.
  destruct (gibbs_term x z X Z) as [G _]. rewrite ln_quotient in G by auto. unfold kl_generator.
  lra.
Qed.

Lemma hellinger_convex : convex hellinger_generator.
Proof.
  apply convex_by_tangents. intros z Z. pose proof (sqrt_lt_R0 z Z). exists (- / (2 * sqrt z)).
  intros x X.
  unfold hellinger_generator.
  replace (x - z) with (sqrt x ^ 2 - sqrt z ^ 2) by (rewrite !pow2_sqrt; lra).
  apply Rminus_le. replace (_ - (1 - sqrt x)) with (- (sqrt x - sqrt z) ^ 2 / (2 * sqrt z))
    by (field; lra).
  apply div_le; [lra|]. pose proof (pow2_ge_0 (sqrt x - sqrt z)). lra.
Qed.

Lemma tv_convex : convex tv_generator.
Proof. intros k x y K X Y. unfold tv_generator. cases_abs; nra. Qed.

(* Nonnegative, and zero exactly on equal rows. *)
Definition definite (D : dissimilarity) :=
  forall n p q, row n p -> row n q -> 0 <= D n p q /\ (D n p q = 0 <-> same n p q).

Lemma definite_by_terms (D : dissimilarity) (g : R -> R -> R) :
  (forall n p q, row n p -> row n q -> D n p q = sum n (fun i => g (p i) (q i))) ->
  (forall x y, 0 < x -> 0 < y -> 0 <= g x y /\ (g x y = 0 <-> x = y)) -> definite D.
Proof.
  intros E G n p q P Q. rewrite E by auto.
  assert (T : forall i, (i < n)%nat -> 0 <= g (p i) (q i) /\ (g (p i) (q i) = 0 <-> p i = q i))
    by (intros; entries i; auto).
  split; [|split].
  - apply sum_nonneg, T.
  - intros Z i Hi. apply T; auto. apply (sum_zero_terms n (fun i => g (p i) (q i))); auto. apply T.
  - intros Same. apply sum_zero. intros. apply T; auto.
Qed.

Theorem kl_definite : definite kl.
Proof.
  apply (definite_by_terms kl (fun x y => x * ln (x / y) - (x - y))).
  - intros. spread. totals. unfold kl. ring.
  - intros x y X Y. destruct (gibbs_term x y X Y) as [G E].
    repeat split; [lra | intros; apply E; lra |].
    intros ->. rewrite ln_quotient by auto. ring.
Qed.

Theorem js_definite : definite js.
Proof.
  intros n p q P Q. pose proof (row_blend n _ p q mass_half P Q) as M. unfold js.
  destruct (kl_definite n p _ P M) as (? & A & A'), (kl_definite n q _ Q M) as (? & _ & B').
  repeat split; [lra | |].
  - intros Z i Hi. specialize (A ltac:(lra) i Hi). unfold blend in A. simpl in A. lra.
  - intros E. rewrite A', B'; [lra | |]; intros i Hi; unfold blend; rewrite E by auto; lra.
Qed.

Lemma hellinger_squares n p q : row n p -> row n q ->
  sqhellinger n p q = sum n (fun i => (sqrt (p i) - sqrt (q i)) ^ 2 / 2).
Proof.
  intros P Q. summand (fun i => (p i + q i) / 2 - sqrt (p i * q i)) by
    (entries i; rewrite sqrt_mult by lra; generalize (sqrt_sqrt (p i)) (sqrt_sqrt (q i)); lra).
  spread. totals. unfold sqhellinger. lra.
Qed.

Theorem hellinger_definite : definite sqhellinger.
Proof.
  apply (definite_by_terms _ (fun x y => (sqrt x - sqrt y) ^ 2 / 2) hellinger_squares).
  intros x y X Y.
  pose proof (pow2_ge_0 (sqrt x - sqrt y)).
  repeat split; [lra | intros; apply sqrt_inj; nra | intros ->; lra].
Qed.

Theorem chi2_definite : definite chi2.
Proof.
  apply (definite_by_terms _ (fun x y => (x - y) ^ 2 / y)); auto. intros x y X Y.
  assert (E : (x - y) ^ 2 / y * y = (x - y) ^ 2) by (field; lra). pose proof (pow2_ge_0 (x - y)).
  repeat split; [apply le_div; lra | intros Z; rewrite Z in E; nra | intros ->; field; lra].
Qed.

Theorem tv_definite : definite tv.
Proof.
  apply (definite_by_terms _ (fun x y => Rabs (x - y) / 2)); intros;
    [now rewrite sum_div | cases_abs].
Qed.

Theorem sqeuclidean_definite : definite sqeuclidean.
Proof.
  apply (definite_by_terms _ (fun x y => (x - y) * (x - y))); auto. intros x y _ _.
  pose proof (pow2_ge_0 (x - y)). repeat split; nra.
Qed.
