(* Splits of the geometric dissimilarities, whose sink parts also depend on the content rows. *)
From Headproof Require Export Divergences.

Lemma dot_join n s t a b : dot (S n) (join s a) (join t b) = s * t + (1 - s) * (1 - t) * dot n a b.
Proof. unfold dot. rewrite sum_head, <- sum_scale. simpl. f_equal. termwise. ring. Qed.

Definition euclidean_sink_part n s t a b :=
  (s - t) ^ 2 + ((1 - s) - (1 - t)) * ((1 - s) * dot n a a - (1 - t) * dot n b b).

Theorem split_euclidean n s t a b :
  sqeuclidean (S n) (join s a) (join t b)
    = euclidean_sink_part n s t a b + (1 - s) * (1 - t) * sqeuclidean n a b.
Proof.
  unfold sqeuclidean, euclidean_sink_part. bilinear. rewrite !dot_join, (dot_sym n b a). ring.
Qed.

Theorem euclidean_sink_part_can_be_negative :
  exists s t a b, mass s /\ mass t /\ row 2 a /\ row 2 b /\ euclidean_sink_part 2 s t a b < 0.
Proof.
  exists (2 / 5), (1 / 2), (binary (1 / 2)), (binary (99 / 100)). do 4 (split; auto).
  unfold euclidean_sink_part, dot. simpl. lra.
Qed.

(* A vector of length l, whose part along one axis is h and whose other part has length r. *)
Lemma angle_of h r l : 0 <= r -> 0 < l -> l ^ 2 = h ^ 2 + r ^ 2 -> sin (asin (h / l)) = h / l /\
  cos (asin (h / l)) = r / l.
Proof.
  intros R L E. assert (-1 <= h / l <= 1) by (split; [apply le_div | apply div_le]; nra).
  rewrite sin_asin, cos_asin by auto. split; auto.
  rewrite <- (sqrt_pow2 (r / l)) by (apply le_div; lra). f_equal. unfold Rsqr.
  field_simplify_eq; lra.
Qed.

Definition angular_split alpha beta C := 1 - cos (alpha - beta) + cos alpha * cos beta * C.

(* u is h along an axis and x a across it, and v is k along it and y b across. *)
Lemma split_angles m n u v a b h k x y : 0 < x -> 0 < y -> 0 < norm n a -> 0 < norm n b ->
  dot m u u = h * h + x * x * dot n a a -> dot m v v = k * k + y * y * dot n b b ->
  dot m u v = h * k + x * y * dot n a b ->
  cosine_distance m u v = angular_split (asin (h / norm m u)) (asin (k / norm m v))
    (cosine_distance n a b).
Proof.
  intros X Y A B U V UV. rewrite <- !norm_sq in U, V.
  assert (0 < x * norm n a /\ 0 < y * norm n b) as [? ?] by (split; nra).
  assert (0 < norm m u) by (pose proof (norm_nonneg m u); nra).
  assert (0 < norm m v) by (pose proof (norm_nonneg m v); nra).
  destruct (angle_of h (x * norm n a) (norm m u)) as [Sa Ca], (angle_of k (y * norm n b) (norm m v))
    as [Sb Cb]; try lra.
  unfold angular_split, cosine_distance, cosine. rewrite cos_minus, Sa, Ca, Sb, Cb, UV. field. lra.
Qed.

Lemma row_norm n p : row n p -> 0 < norm n p.
Proof. intros P. apply sqrt_lt_R0, sum_pos; [eapply row_size; eauto|]. intros. entries i. nra. Qed.

Definition sink_angle n (p : vector) := asin (p O / norm n p).

Theorem split_cosine n s t a b : mass s -> mass t -> row n a -> row n b ->
  cosine_distance (S n) (join s a) (join t b)
  = angular_split (sink_angle (S n) (join s a)) (sink_angle (S n) (join t b))
    (cosine_distance n a b).
Proof.
  intros [? ?] [? ?] A B. apply split_angles with (x := 1 - s) (y := 1 - t);
    auto using row_norm, dot_join; lra.
Qed.

Lemma dot_centred n u v :
  (0 < n)%nat -> dot n (centred n u) (centred n v) = dot n u v - sum n u * sum n v / INR n.
Proof.
  intros. assert (0 < INR n) by positive. unfold dot, centred.
  summand (fun i => u i * v i - mean n v * u i - mean n u * v i + mean n u * mean n v) by ring.
  spread. unfold mean. field. lra.
Qed.

Definition varies n u := 0 < norm n (centred n u).
Definition centred_sink n (s : R) := sqrt (INR n / (INR n - 1)) * (s - 1 / INR n).
Definition centred_sink_angle n (p : vector) := asin (centred_sink n (p O) / norm n (centred n p)).

Lemma dot_centred_join n s t a b : mass s -> mass t -> row n a -> row n b ->
  dot (S n) (centred (S n) (join s a)) (centred (S n) (join t b))
  = centred_sink (S n) s * centred_sink (S n) t + (1 - s) * (1 - t) * dot n (centred n a)
    (centred n b).
Proof.
  intros Ms Mt A B. pose proof (row_size n a A). assert (0 < INR n) by positive.
  rewrite !dot_centred, dot_join, !row_sum by (auto; lia). unfold centred_sink. rewrite S_INR.
  set (r := sqrt _).
  replace (r * _ * _) with (r * r * (s - 1 / (INR n + 1)) * (t - 1 / (INR n + 1))) by ring.
  unfold r. rewrite sqrt_sqrt by (apply le_div; lra). field. lra.
Qed.

Theorem split_correlation n s t a b : mass s -> mass t -> row n a -> row n b -> varies n a ->
  varies n b ->
  correlation_distance (S n) (join s a) (join t b)
  = angular_split (centred_sink_angle (S n) (join s a)) (centred_sink_angle (S n) (join t b))
      (correlation_distance n a b).
Proof.
  intros Ms Mt A B Va Vb. apply split_angles with (x := 1 - s) (y := 1 - t);
    auto using dot_centred_join;
    destruct Ms, Mt; lra.
Qed.

(* Of a row of n content tokens and the sink. *)
Definition balance n (p : vector) :=
  sqrt (INR n / (INR n + 1)) * (ln (p O) - mean n (fun i => ln (p (S i)))).

Lemma balance_join n s a : mass s -> row n a ->
  balance n (join s a) = sqrt (INR n / (INR n + 1)) * (ln s - ln (1 - s) - mean n (logs a)).
Proof.
  intros [? ?] A. pose proof (row_size n a A). assert (0 < INR n) by positive. unfold balance, mean.
  simpl. f_equal.
  summand (fun i => ln (1 - s) + logs a i) by (entries i; apply ln_mult; lra). spread. field. lra.
Qed.

Lemma sqaitchison_variance n p q : (0 < n)%nat ->
  sqaitchison n p q = sum n (fun i => (ln (p i) - ln (q i)) ^ 2)
    - (sum n (logs p) - sum n (logs q)) ^ 2 / INR n.
Proof.
  intros. assert (0 < INR n) by positive.
  summand (fun i => logs p i * logs p i - 2 * (logs p i * logs q i) + logs q i * logs q i)
    by (unfold logs; ring).
  spread. unfold sqaitchison, sqeuclidean. bilinear.
  rewrite !dot_centred, (dot_sym n (logs q) (logs p)) by auto.
  unfold dot. field. lra.
Qed.

Theorem split_aitchison n s t a b : mass s -> mass t -> row n a -> row n b ->
  sqaitchison (S n) (join s a) (join t b)
    = (balance n (join s a) - balance n (join t b)) ^ 2 + sqaitchison n a b.
Proof.
  intros Ms Mt A B. pose proof (row_size n a A). assert (0 < INR n) by positive.
  rewrite !balance_join, <- Rmult_minus_distr_l, Rpow_mult_distr, pow2_sqrt
    by (auto; apply le_div; lra).
  rewrite !sqaitchison_variance, !sum_head, S_INR by lia. unfold mean, logs. cbn [join].
  destruct Ms, Mt.
  set (c := ln (1 - s) - ln (1 - t)).
  summand (fun i => (ln (a i) - ln (b i)) ^ 2 + 2 * c * (ln (a i) - ln (b i)) + c ^ 2)
    by (entries i; rewrite !ln_mult by lra; unfold c; ring).
  rewrite (sum_ext n (fun i => ln ((1 - s) * a i)) (fun i => ln (1 - s) + ln (a i))),
          (sum_ext n (fun i => ln ((1 - t) * b i)) (fun i => ln (1 - t) + ln (b i)))
    by (intros; entries i; apply ln_mult; lra).
  spread. unfold c. field. lra.
Qed.

(* For each content row, the balance runs once through the real line. *)
Lemma balance_bijective n a u : row n a -> exists! s, mass s /\ balance n (join s a) = u.
Proof.
  intros A. pose proof (row_size n a A). assert (0 < INR n) by positive.
  set (r := sqrt (INR n / (INR n + 1))). assert (0 < r) by (unfold r; positive).
  set (odds := exp (u / r + mean n (logs a))). assert (0 < odds) by apply exp_pos.
  assert (Key : forall s, mass s -> balance n (join s a) = u <-> s / (1 - s) = odds).
  { intros s M. rewrite balance_join by auto. fold r. destruct M. rewrite <- ln_quotient by lra.
    unfold odds. split.
    - intros <-. rewrite <- (exp_ln (s / (1 - s))) at 1 by positive. f_equal. field. lra.
    - intros ->. rewrite ln_exp. field. lra. }
  assert (M : mass (odds / (odds + 1))) by (split; [positive | apply div_lt; lra]).
  exists (odds / (odds + 1)). split.
  - split; auto. apply Key; auto. field. lra.
  - intros s [Ms E]. apply Key in E as <-; auto. destruct Ms. field. lra.
Qed.
