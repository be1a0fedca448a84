(* Each dissimilarity's traced formula, sink part and content part are those written by hand. *)
From Headproof Require Export Tactics Masses Angles.
From Headproof Require Traced.

Definition traced := nat -> vector -> vector -> R.
Definition part := nat -> R -> R -> vector -> vector -> R.

(* On all rows, `total` is D. Where the content rows are allowed, the parts are sink' and
   content', which take the two sink masses and the two content rows. *)
Definition tied_among (allowed : nat -> vector -> Prop) (total sink content : traced)
    (D : dissimilarity) (sink' content' : part) :=
  forall n s t a b, mass s -> mass t -> row n a -> row n b ->
    let p := join s a in let q := join t b in
    total n p q = D (S n) p q /\
    (allowed n a -> allowed n b -> sink n p q = sink' n s t a b /\
      content n p q = content' n s t a b).
Definition tied := tied_among (fun _ _ => True).

Ltac tie total sink content :=
  intros n s t a b Ms Mt A B; pose proof Ms as [? ?]; pose proof Mt as [? ?];
  pose proof (row_join n s a Ms A) as P; pose proof (row_join n t b Mt B) as Q;
  pose proof (row_binary s Ms); pose proof (row_binary t Mt);
  cbv zeta; unfold total, sink, content, on_masses; split; [|intros Va Vb; split]; by_parts.

Theorem kl_formulas : tied Traced.kl_total Traced.kl_sink Traced.kl_content
  kl (fun _ s t _ _ => on_masses kl s t) (fun n s _ a b => (1 - s) * kl n a b).
Proof. tie Traced.kl_total Traced.kl_sink Traced.kl_content; unfold kl; agree. Qed.

Theorem js_formulas : tied Traced.js_total Traced.js_sink Traced.js_content
  js (fun _ s t _ _ => on_masses js s t)
  (fun n s t a b => ((1 - s) + (1 - t)) / 2 * weighted_js ((1 - s) / ((1 - s) + (1 - t))) n a b).
Proof.
  tie Traced.js_total Traced.js_sink Traced.js_content; unfold js, kl, weighted_js, entropy, blend;
    agree.
Qed.

Theorem chi2_formulas : tied Traced.chi2_total Traced.chi2_sink Traced.chi2_content
  chi2 (fun _ s t _ _ => on_masses chi2 s t) (fun n s t a b => (1 - s) ^ 2 / (1 - t) * chi2 n a b).
Proof. tie Traced.chi2_total Traced.chi2_sink Traced.chi2_content; unfold chi2; agree. Qed.

Theorem tv_formulas : tied Traced.tv_total Traced.tv_sink Traced.tv_content
  tv (fun _ s t _ _ => Rabs (s - t)) tv_content_part.
Proof. tie Traced.tv_total Traced.tv_sink Traced.tv_content; reflexivity. Qed.

Theorem sqhellinger_formulas :
  tied Traced.sqhellinger_total Traced.sqhellinger_sink Traced.sqhellinger_content
  sqhellinger (fun _ s t _ _ => on_masses sqhellinger s t)
    (fun n s t a b => sqrt ((1 - s) * (1 - t)) * sqhellinger n a b).
Proof.
  tie Traced.sqhellinger_total Traced.sqhellinger_sink Traced.sqhellinger_content;
    unfold sqhellinger; agree.
Qed.

Theorem sqeuclidean_formulas :
  tied Traced.sqeuclidean_total Traced.sqeuclidean_sink Traced.sqeuclidean_content
  sqeuclidean euclidean_sink_part (fun n s t a b => (1 - s) * (1 - t) * sqeuclidean n a b).
Proof.
  tie Traced.sqeuclidean_total Traced.sqeuclidean_sink Traced.sqeuclidean_content;
    unfold sqeuclidean, euclidean_sink_part, dot, sub; agree.
Qed.

Lemma sqaitchison_centred n p q :
  sqaitchison n p q = sum n (fun i =>
    Rsqr (ln (p i) - ln (q i) - sum n (fun j => ln (p j) - ln (q j)) / INR n)).
Proof. termwise. rewrite sum_minus. unfold Rsqr, sub, centred, mean, logs, Rdiv. ring. Qed.

Theorem sqaitchison_formulas :
  tied Traced.sqaitchison_total Traced.sqaitchison_sink Traced.sqaitchison_content
  sqaitchison (fun n s t a b => (balance n (join s a) - balance n (join t b)) ^ 2)
    (fun n _ _ a b => sqaitchison n a b).
Proof.
  tie Traced.sqaitchison_total Traced.sqaitchison_sink Traced.sqaitchison_content;
    rewrite ?sqaitchison_centred; try agree.
  rewrite S_INR, Rsqr_pow2. now replace (INR n + 1 - 1) with (INR n) by ring.
Qed.

Lemma sink_angle_sides n s a : mass s -> row n a -> let p := join s a in
  sin (sink_angle (S n) p) = s / norm (S n) p /\
    cos (sink_angle (S n) p) = norm n (scale (1 - s) a) / norm (S n) p.
Proof.
  intros M A. apply angle_of; auto using norm_nonneg, row_norm. rewrite !norm_sq, dot_join.
  bilinear. simpl. ring.
Qed.

Theorem cosine_formulas :
  tied Traced.cosine_total Traced.cosine_sink Traced.cosine_content cosine_distance
  (fun n s t a b => 1 - cos (sink_angle (S n) (join s a) - sink_angle (S n) (join t b)))
  (fun n s t a b => cos (sink_angle (S n) (join s a)) * cos (sink_angle (S n)
    (join t b)) * cosine_distance n a b).
Proof.
  tie Traced.cosine_total Traced.cosine_sink Traced.cosine_content;
    destruct (sink_angle_sides n s a Ms A) as [Sa Ca], (sink_angle_sides n t b Mt B) as [Sb Cb];
    rewrite ?cos_minus, ?Sa, ?Ca, ?Sb, ?Cb; try reflexivity.
  f_equal. unfold cosine_distance, cosine, norm, dot. agree.
Qed.

Lemma centred_angle_sides n s a : mass s -> row n a -> varies n a ->
  let p := join s a in let spread := norm (S n) (centred (S n) p) in
  sin (centred_sink_angle (S n) p) = centred_sink (S n) s / spread /\
  cos (centred_sink_angle (S n) p) = norm n (centred n (scale (1 - s) a)) / spread.
Proof.
  intros M A V p spread. replace (centred n _) with (scale (1 - s) (centred n a))
    by (extensionality i; unfold centred, mean, scale; spread; lra).
  assert (E : spread ^ 2 = centred_sink (S n) s ^ 2 + norm n (scale (1 - s) (centred n a)) ^ 2).
  { unfold spread, p. rewrite !norm_sq, dot_centred_join by auto. bilinear. ring. }
  assert (0 < norm n (scale (1 - s) (centred n a)))
    by (rewrite norm_scale; destruct M; positive; cases_abs).
  assert (0 <= spread) by apply norm_nonneg. pose proof (pow2_ge_0 (centred_sink (S n) s)).
  apply (angle_of (centred_sink (S n) s) _ spread); auto; nra.
Qed.

Theorem correlation_formulas :
  tied_among varies Traced.correlation_total Traced.correlation_sink Traced.correlation_content
    correlation_distance
  (fun n s t a b => 1
    - cos (centred_sink_angle (S n) (join s a) - centred_sink_angle (S n) (join t b)))
  (fun n s t a b =>
     cos (centred_sink_angle (S n) (join s a)) * cos (centred_sink_angle (S n)
       (join t b)) * correlation_distance n a b).
Proof.
  tie Traced.correlation_total Traced.correlation_sink Traced.correlation_content;
    [reflexivity | |];
    destruct (centred_angle_sides n s a Ms A Va) as [Sa Ca], (centred_angle_sides n t b Mt B Vb)
      as [Sb Cb];
    rewrite ?cos_minus, ?Sa, ?Ca, ?Sb, ?Cb; unfold centred, mean, scale; rewrite !content_mass
      by auto; [reflexivity|].
  f_equal. unfold correlation_distance, cosine_distance, cosine, norm, dot, centred, mean, Rsqr.
  agree.
Qed.
