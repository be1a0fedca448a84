(* Keeping the sink and dropping it rank some two pairs of rows in opposite ways. *)
From Headproof Require Export Masses Angles.

Theorem reversal_criterion (S1 K1 S2 K2 : R) : S1 + K1 > S2 + K2 <-> S1 - S2 > K2 - K1.
Proof. lra. Qed.

(* On n content tokens, with content rows that all satisfy `allowed`. *)
Definition reverses_among (allowed : vector -> Prop) n (D : dissimilarity) :=
  exists s t a b s' t' a' b',
  (mass s /\ mass t /\ mass s' /\ mass t') /\ (row n a /\ row n b /\ row n a' /\ row n b') /\
  (allowed a /\ allowed b /\ allowed a' /\ allowed b') /\
  D n a b < D n a' b' /\ D (S n) (join s' a') (join t' b') < D (S n) (join s a) (join t b).
Definition reverses := reverses_among (fun _ => True).

(* f-divergences. *)

Lemma f_divergence_same f n a : row n a -> f_divergence f n a a = f 1.
Proof.
  intros A. unfold f_divergence.
  summand (fun i => a i * f 1) by (entries i; do 2 f_equal; field; lra).
  spread. totals. ring.
Qed.

Lemma on_masses_f f s t :
  on_masses (f_divergence f) s t = t * f (s / t) + (1 - t) * f ((1 - s) / (1 - t)).
Proof. unfold on_masses, f_divergence. simpl. rewrite !Rmult_1_r. ring. Qed.

Lemma f_same_content f n s t a : mass s -> mass t -> row n a ->
  f_divergence f (S n) (join s a) (join t a) = on_masses (f_divergence f) s t.
Proof.
  intros Ms Mt A. rewrite split_f_divergence by auto. unfold f_content_part.
  rewrite sum_zero; [ring|].
  intros. entries i. replace (a i / a i) with 1 by (field; lra). rewrite Rmult_1_r. ring.
Qed.

(* The first pair differs only in the sink; the second differs alike in the content, of half the
   mass. *)
Lemma f_reverses f n s t :
  (2 <= n)%nat -> mass s -> mass t -> f 1 < on_masses (f_divergence f) s t ->
  reverses n (f_divergence f).
Proof.
  intros Hn Ms Mt Gain. destruct n as [|m]; [lia|]. assert (0 < m)%nat by lia.
  exists s, t, (two_level m s), (two_level m s), (1 / 2), (1 / 2), (two_level m s), (two_level m t).
  do 3 (split; [auto 8|]).
  assert (Half : forall n a b, row n b -> f_divergence f (S n) (join (1 / 2) a) (join (1 / 2) b)
    = (f 1 + f_divergence f n a b) / 2).
  { intros n a b B. unfold f_divergence. rewrite sum_head. simpl.
    replace (1 / 2 / (1 / 2)) with 1 by lra.
    summand (fun i => b i * f (a i / b i) / 2) by
      (entries i; replace (_ * a i / _) with (a i / b i) by (field; lra); lra).
    rewrite sum_div. lra. }
  rewrite Half, f_divergence_same, f_same_content by auto. unfold two_level.
  rewrite f_same_content by auto. lra.
Qed.

Lemma bent_somewhere f : convex f -> ~ affine f -> exists s t, mass s /\ mass t /\
  f 1 < on_masses (f_divergence f) s t.
Proof.
  intros C N. apply NNPP. intros Flat. apply N.
  assert (Chord : forall u v, 0 < u < 1 -> 1 < v -> (f 1 - f u) * (v - 1) = (f v - f 1) * (1 - u)).
  { intros u v U V. set (t := (v - 1) / (v - u)).
    assert (Mt : 0 < t < 1) by (unfold t; split; [positive | apply div_lt; lra]).
    specialize (C t u v ltac:(lra) ltac:(lra) ltac:(lra)).
    replace (t * u + (1 - t) * v) with 1 in C by (unfold t; field; lra).
    destruct C as [Bent | ->]; [|unfold t; field; lra].
    destruct Flat. exists (t * u), t. repeat split; try nra. rewrite on_masses_f.
    replace (t * u / t) with u by (field; lra).
    now replace ((1 - t * u) / (1 - t)) with v by (unfold t; field; lra). }
  exists (f 2 - f 1). intros x X.
  destruct (Rtotal_order x 1) as [L | [-> | G]]; [generalize (Chord x 2) | |]; try lra.
  generalize (Chord (1 / 2) x ltac:(lra) G) (Chord (1 / 2) 2 ltac:(lra) ltac:(lra)). nra.
Qed.

Theorem f_divergence_reverses f n :
  (2 <= n)%nat -> convex f -> ~ affine f -> reverses n (f_divergence f).
Proof.
  intros Hn C N. destruct (bent_somewhere f C N) as (s & t & ? & ? & ?).
  now apply (f_reverses f n s t).
Qed.

Lemma definite_positive D n p q : definite D -> row n p -> row n q -> ~ same n p q -> 0 < D n p q.
Proof. intros Def P Q N. destruct (Def n p q P Q) as [[|Z] E]; auto. now destruct N; apply E. Qed.

Lemma definite_zero D n p : definite D -> row n p -> D n p p = 0.
Proof. intros Def P. now apply Def. Qed.

Lemma joins_differ n s t a b : s <> t -> ~ same (S n) (join s a) (join t b).
Proof. intros N E. apply N, (E O). lia. Qed.

Lemma generated_reverses f D n : generates f D -> definite D -> (2 <= n)%nat -> reverses n D.
Proof.
  intros G Def Hn.
  destruct (f_reverses f n (1 / 2) (1 / 4))
    as (s & t & a & b & s' & t' & a' & b' & M & R & _ & Order); auto.
  - rewrite <- (f_divergence_same f 2 (binary (1 / 2))) by auto. unfold on_masses.
    rewrite <- !G, definite_zero by auto.
    apply definite_positive; auto. apply joins_differ. lra.
  - exists s, t, a, b, s', t', a', b'. do 3 (split; auto).
    now rewrite !G by (try apply row_join; tauto).
Qed.

(* The geometric entries. The first pair again differs only in the sink, and the second pair has so
   little content that it is nearer than that. *)

Lemma reverses_by_fading (allowed : vector -> Prop) n (D : dissimilarity) s t a b c :
  mass s -> mass t -> row n a -> row n b -> allowed a -> allowed b -> D n a a < D n a b ->
  0 < D (S n) (join s a) (join t a) ->
  (forall r, 3 / 4 <= r < 1 -> D (S n) (join r a) (join r b) <= c * (1 - r)) ->
    reverses_among allowed n D.
Proof.
  intros Ms Mt A B ? ? Drop Keep Fade. set (e := D (S n) (join s a) (join t a)) in *.
  pose proof (Rabs_pos c).
  set (x := Rmin (1 / 4) (e / (Rabs c + 1))).
  assert (0 < x) by (apply Rmin_pos; positive). assert (x <= 1 / 4) by apply Rmin_l.
  assert (x * (Rabs c + 1) <= e).
  { replace e with (e / (Rabs c + 1) * (Rabs c + 1)) by (field; lra).
    apply Rmult_le_compat_r; [lra | apply Rmin_r]. }
  exists s, t, a, a, (1 - x), (1 - x), a, b. do 4 (split; auto 8).
  specialize (Fade (1 - x) ltac:(lra)). fold e. pose proof (Rle_abs c). nra.
Qed.

Lemma sqeuclidean_fades n r a b :
  0 <= r <= 1 -> sqeuclidean (S n) (join r a) (join r b) <= sqeuclidean n a b * (1 - r).
Proof.
  intros. rewrite split_euclidean. unfold euclidean_sink_part.
  assert (0 <= r * (1 - r) * sqeuclidean n a b) by (apply Rmult_le_pos; [nra | apply dot_nonneg]).
  lra.
Qed.

Lemma cosine_distance_chord n u v : 0 < norm n u -> 0 < norm n v ->
  cosine_distance n u v = sqeuclidean n (scale (/ norm n u) u) (scale (/ norm n v) v) / 2.
Proof.
  intros. unfold cosine_distance, cosine, sqeuclidean. bilinear.
  rewrite (dot_sym n v u), <- !norm_sq. field. lra.
Qed.

Lemma cosine_distance_same n u : 0 < norm n u -> cosine_distance n u u = 0.
Proof. intros. unfold cosine_distance, cosine. rewrite <- norm_sq. field. lra. Qed.

Lemma cosine_distance_positive n u v : 0 < norm n u -> 0 < norm n v ->
  (forall c, 0 < c -> ~ same n u (scale c v)) -> 0 < cosine_distance n u v.
Proof.
  intros U V N. rewrite cosine_distance_chord by auto. unfold sqeuclidean. set (w := sub _ _).
  destruct (dot_nonneg n w) as [|Z]; [lra|]. destruct (N (norm n u / norm n v)); [positive|].
  intros i Hi. generalize (dot_zero n w (eq_sym Z) i Hi). unfold w, sub, scale. intros.
  apply Rmult_eq_reg_l with (/ norm n u); [|apply Rinv_neq_0_compat; lra].
  transitivity (/ norm n v * v i); [lra | field; lra].
Qed.

Lemma cosine_distance_below n u v :
  1 / 4 <= norm n u -> 1 / 4 <= norm n v -> cosine_distance n u v <= 8 * sqeuclidean n u v.
Proof.
  intros U V. pose proof (dot_nonneg n (sub u v)) as P. fold (sqeuclidean n u v) in P.
  assert (1 / 16 <= norm n u * norm n v) by nra.
  replace (cosine_distance n u v)
    with ((sqeuclidean n u v - (norm n u - norm n v) ^ 2) / (2 * (norm n u * norm n v))).
  - apply div_le; [lra|]. pose proof (pow2_ge_0 (norm n u - norm n v)). nra.
  - unfold cosine_distance, cosine, sqeuclidean. rewrite <- norm_sq, norm_sub_sq. field. lra.
Qed.

Lemma cosine_definite : definite cosine_distance.
Proof.
  intros n p q P Q. pose proof (row_norm n p P). pose proof (row_norm n q Q).
  destruct (classic (same n p q)) as [E | N].
  - assert (cosine_distance n p q = 0); [|split; [lra | tauto]].
    rewrite <- (cosine_distance_same n q) by auto. unfold cosine_distance, cosine.
    now rewrite (norm_ext _ _ _ E), (dot_ext n p q q q).
  - assert (0 < cosine_distance n p q); [|split; [lra | split; [lra | tauto]]].
    apply cosine_distance_positive; auto. intros c _ E. apply N. generalize (sum_ext _ _ _ E).
    unfold scale. spread. totals.
    intros ? i Hi. rewrite E by auto. unfold scale. nra.
Qed.

Lemma first_entry_le_norm n (u : vector) c : c <= u O -> c <= norm (S n) u.
Proof. generalize (entry_le_norm (S n) u O ltac:(lia)) (Rle_abs (u O)). lra. Qed.

Lemma definite_reverses n D c : (2 <= n)%nat -> definite D ->
  (forall r a b, 3 / 4 <= r < 1 -> D (S n) (join r a) (join r b)
    <= c * (sqeuclidean n a b * (1 - r))) -> reverses n D.
Proof.
  intros Hn Def Fade. destruct n as [|m]; [lia|]. assert (0 < m)%nat by lia.
  set (a := two_level m (1 / 2)). set (b := two_level m (1 / 4)).
  assert (row (S m) a /\ row (S m) b) as [A B] by (unfold a, b; auto).
  apply (reverses_by_fading _ _ D (1 / 2) (1 / 4) a b (c * sqeuclidean (S m) a b)); auto.
  - rewrite (definite_zero D) by auto. apply definite_positive; auto. apply joins_differ. lra.
  - apply definite_positive; auto. apply joins_differ. lra.
  - intros. rewrite Rmult_assoc. auto.
Qed.

Lemma centred_row n p : row n p -> centred n p = sub p (uniform n).
Proof. intros P. extensionality i. unfold centred, mean, sub, uniform. totals. lra. Qed.

Lemma correlation_positive n p q : row (S n) p -> row (S n) q -> q O < / INR (S n) < p O ->
  varies (S n) p /\ varies (S n) q /\ 0 < correlation_distance (S n) p q.
Proof.
  intros P Q Order. unfold varies, correlation_distance. rewrite !centred_row by auto.
  assert (Nonzero : forall r :
    vector, r O <> / INR (S n) -> 0 < norm (S n) (sub r (uniform (S n)))).
  { intros r N. eapply Rlt_le_trans; [|apply (entry_le_norm _ _ O); lia]. apply Rabs_pos_lt.
    unfold sub, uniform. lra. }
  repeat split; try apply cosine_distance_positive; try (apply Nonzero; lra).
  intros c C E. generalize (E O ltac:(lia)). unfold scale, sub, uniform. nra.
Qed.

Lemma uniform_weight n : (2 <= n)%nat -> 0 < / INR n <= 1 / 2.
Proof.
  intros Hn%le_INR. simpl in Hn. split; [positive|]. rewrite <- (Rmult_1_l (/ INR n)).
  apply (div_le 1 (INR n)); lra.
Qed.

Theorem correlation_reverses n : (2 <= n)%nat -> reverses_among (varies n) n correlation_distance.
Proof.
  intros Hn. pose proof (uniform_weight n Hn). pose proof (uniform_weight (S n) ltac:(lia)).
  destruct n as [|m]; [lia|]. assert (0 < m)%nat by lia.
  set (a := two_level m (3 / 4)). set (b := two_level m (/ INR (S m) / 2)).
  assert (row (S m) a /\ row (S m) b) as [A B] by (unfold a, b; auto).
  destruct (correlation_positive m a b A B) as (Va & Vb & Apart); [cbn [a b two_level join]; lra|].
  apply (reverses_by_fading _ _ _ (3 / 4) (/ INR (S (S m)) / 2) a b (8 * sqeuclidean (S m) a b));
    auto.
  - unfold correlation_distance at 1. now rewrite cosine_distance_same.
  - apply correlation_positive; auto. cbn [join]. lra.
  - intros r Hr. unfold correlation_distance. rewrite !centred_row by auto.
    eapply Rle_trans; [apply cosine_distance_below; apply first_entry_le_norm;
      unfold sub, uniform, join; lra|].
    replace (sqeuclidean _ (sub _ _) _) with (sqeuclidean (S (S m)) (join r a) (join r b))
      by (termwise; unfold sub; ring).
    generalize (sqeuclidean_fades (S m) r a b). lra.
Qed.

(* The balance is onto, so the first pair can be as far apart as we like. *)
Theorem aitchison_reverses n : (2 <= n)%nat -> reverses n sqaitchison.
Proof.
  intros Hn. destruct n as [|m]; [lia|]. assert (0 < m)%nat by lia. assert (0 < INR m) by positive.
  set (a := two_level m (1 / 2)). set (b := two_level m (1 / 4)).
  assert (row (S m) a /\ row (S m) b) as [A B] by (unfold a, b; auto).
  assert (Zero : sqaitchison (S m) a a = 0) by (apply sum_zero; intros; unfold sub; ring).
  assert (Apart : 0 < sqaitchison (S m) a b).
  { unfold sqaitchison, sqeuclidean. set (w := sub _ _).
    destruct (dot_nonneg (S m) w) as [|Z]; auto.
    generalize (dot_zero _ w (eq_sym Z) O ltac:(lia)) (dot_zero _ w (eq_sym Z) 1%nat ltac:(lia))
      (ln_increasing (1 / 4) (1 / 2) ltac:(lra) ltac:(lra))
      (ln_increasing ((1 - 1 / 2) * / INR m) ((1 - 1 / 4) * / INR m) ltac:(positive)
        ltac:(apply Rmult_lt_compat_r; positive)).
    unfold w, sub, centred. change (logs ?p ?i) with (ln (p i)). cbn [a b two_level join].
    unfold uniform. lra. }
  set (far := sqaitchison (S (S m)) (join (1 / 2) a) (join (1 / 2) b)).
  destruct (balance_bijective _ a (balance (S m) (join (1 / 2) a) + (Rabs far + 1)) A)
    as (s & [Ms E] & _).
  exists s, (1 / 2), a, a, (1 / 2), (1 / 2), a, b. do 3 (split; auto 8). split; [lra|].
  fold far. rewrite split_aitchison, E, Zero by auto. generalize (Rle_abs far) (Rabs_pos far). nra.
Qed.

Theorem every_entry_reverses n : (2 <= n)%nat ->
  reverses n kl /\ reverses n js /\ reverses n sqhellinger /\ reverses n chi2 /\ reverses n tv /\
  reverses n sqeuclidean /\ reverses n cosine_distance /\
    reverses_among (varies n) n correlation_distance /\
  reverses n sqaitchison.
Proof.
  intros Hn. repeat apply conj.
  - now apply (generated_reverses _ _ _ kl_generated kl_definite).
  - now apply (generated_reverses _ _ _ js_generated js_definite).
  - now apply (generated_reverses _ _ _ hellinger_generated hellinger_definite).
  - now apply (generated_reverses _ _ _ chi2_generated chi2_definite).
  - now apply (generated_reverses _ _ _ tv_generated tv_definite).
  - apply (definite_reverses n _ 1 Hn sqeuclidean_definite). intros r a b ?.
    generalize (sqeuclidean_fades n r a b). lra.
  - apply (definite_reverses n _ 8 Hn cosine_definite). intros r a b ?.
    eapply Rle_trans; [apply cosine_distance_below; apply first_entry_le_norm; simpl; lra|].
    generalize (sqeuclidean_fades n r a b). lra.
  - now apply correlation_reverses.
  - now apply aitchison_reverses.
Qed.

Example a_bent_generator_exists : convex tv_generator /\ ~ affine tv_generator.
Proof.
  split; [apply tv_convex|]. intros [slope E]. generalize (E 2 ltac:(lra)) (E (1 / 2) ltac:(lra)).
  unfold tv_generator. cases_abs.
Qed.
