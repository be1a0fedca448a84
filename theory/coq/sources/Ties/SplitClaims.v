(* The splits, as Python states them. *)
From Headproof Require Import Formulas.
From Headproof Require Traced.

Lemma adds_up total sink content D sink' content' m p q :
  tied total sink content D sink' content' -> (0 < m)%nat -> row (S m) p -> row (S m) q ->
  (forall s t a b, mass s -> mass t -> row m a -> row m b ->
     D (S m) (join s a) (join t b) = sink' m s t a b + content' m s t a b) ->
  total m p q = sink m p q + content m p q.
Proof.
  intros Tied Hm P Q Split. as_join P s a. as_join Q t b.
  destruct (Tied m s t a b) as [-> [-> ->]]; auto.
Qed.

Ltac from_split formulas split :=
  intros m p q Hm P Q; conclusions;
  apply (adds_up _ _ _ _ _ _ m p q formulas Hm P Q); intros; now apply split.

Theorem split_kl_tie : Traced.split_kl.
Proof. from_split kl_formulas split_kl. Qed.

Theorem split_js_tie : Traced.split_js.
Proof. from_split js_formulas split_js. Qed.

Theorem split_chi2_tie : Traced.split_chi2.
Proof. from_split chi2_formulas split_chi2. Qed.

Theorem split_tv_tie : Traced.split_tv.
Proof. from_split tv_formulas split_tv. Qed.

Theorem split_sqhellinger_tie : Traced.split_sqhellinger.
Proof. from_split sqhellinger_formulas split_hellinger. Qed.

Theorem split_sqeuclidean_tie : Traced.split_sqeuclidean.
Proof. from_split sqeuclidean_formulas split_euclidean. Qed.

Theorem split_sqaitchison_tie : Traced.split_sqaitchison.
Proof. from_split sqaitchison_formulas split_aitchison. Qed.

Theorem split_cosine_tie : Traced.split_cosine.
Proof. from_split cosine_formulas split_cosine. Qed.

Lemma content_row n s a :
  mass s -> row n a -> (fun i => join s a (S i) / sum n (fun j => join s a (S j))) = a.
Proof. intros [? ?] A. by_parts. extensionality i. field. lra. Qed.

Theorem split_correlation_tie : Traced.split_correlation.
Proof.
  intros m p q Hm P Q Vp Vq Va Vb. conclusions. as_join P s a. as_join Q t b.
  assert (varies m a) by (rewrite <- (content_row m s a) by auto; exact (sqrt_lt_R0 _ Va)).
  assert (varies m b) by (rewrite <- (content_row m t b) by auto; exact (sqrt_lt_R0 _ Vb)).
  destruct (correlation_formulas m s t a b) as [Total [Sink Content]]; auto.
  refine (eq_trans Total (eq_trans _ (eq_sym (f_equal2 Rplus Sink Content)))).
  now apply split_correlation.
Qed.

Theorem tv_content_bounds_tie : Traced.tv_content_bounds.
Proof.
  intros m p q Hm P Q. conclusions; as_join P s a; as_join Q t b; by_parts;
    destruct (tv_content_part_bounds m s t a b) as [Low High]; auto.
  apply (Rle_trans _ _ _ High). right. f_equal.
  - unfold Rmin, Rmax. repeat destruct Rle_dec; lra.
  - unfold tv, norm1, sub. agree.
Qed.

Theorem split_f_divergence_tie : Traced.split_f_divergence.
Proof.
  intros m f p q Hm _ P Q. conclusions. as_join P s a. as_join Q t b. by_parts.
  refine (eq_trans (split_f_divergence m s t a b Ms Mt Row_a Row_b f) _). f_equal.
  unfold f_content_part. agree.
Qed.

Theorem f_content_is_nonnegative_tie : Traced.f_content_is_nonnegative.
Proof.
  intros m f p q Hm C P Q. conclusions. as_join P s a. as_join Q t b. by_parts.
  apply Rle_trans with (f_content_part m s t a b f); [now apply f_content_part_nonneg|]. right.
  unfold f_content_part. agree.
Qed.

Theorem split_entropy_tie : Traced.split_entropy.
Proof.
  intros m p Hm P. conclusions. as_join P s a. by_parts.
  transitivity (entropy (S m) (join s a)); [|rewrite split_entropy by auto; symmetry];
    unfold entropy; agree.
Qed.

Theorem split_output_tie : Traced.split_output.
Proof.
  intros m d p q V Hm _ P Q. conclusions. as_join P s a. as_join Q t b. intros k _. by_parts.
  refine (eq_trans (split_output m s t a b V k) _). unfold mix. agree.
Qed.
