(* Weaker kinds of separation that monotonicity does allow. *)
From Headproof Require Export Independent.

Theorem hellinger_is_weighted_separable n :
  has_form n sqhellinger (fun s t a b =>
    on_masses sqhellinger s t + sqrt ((1 - s) * (1 - t)) * sqhellinger n a b) /\
  nonnegative n sqhellinger /\ identity n sqhellinger /\ monotone sqhellinger /\
    boundary_continuous n sqhellinger.
Proof.
  split; [intros s t a b **; now apply split_hellinger|].
  destruct separability_is_needed as (_ & [M All] & _). specialize (All n). tauto.
Qed.

(* Hilbert's projective metric. *)
Definition largest_ratio n (p q : vector) := maximum n (fun i => p i / q i).
Definition hilbert : dissimilarity :=
  fun n p q => ln (largest_ratio n p q) + ln (largest_ratio n q p).

Lemma largest_ratio_bounds n p q i : row n q -> (i < n)%nat -> p i <= largest_ratio n p q * q i.
Proof.
  intros Q Hi. entries i. replace (p i) with (p i / q i * q i) at 1 by (field; lra).
  apply Rmult_le_compat_r; [lra | now apply (maximum_ge n (fun i => p i / q i))].
Qed.

Lemma largest_ratio_least n p q c :
  row n q -> each n (fun i => p i <= c * q i) -> largest_ratio n p q <= c.
Proof.
  intros Q L. apply maximum_le; [eapply row_size; eauto|]. intros. entries i. apply div_le; auto.
Qed.

Lemma largest_ratio_ge_1 n p q : row n p -> row n q -> 1 <= largest_ratio n p q.
Proof.
  intros P Q. generalize (sum_le n _ _ (fun i => largest_ratio_bounds n p q i Q)). spread. totals.
  lra.
Qed.

Lemma largest_ratio_monotone n m K p q p' q' :
  stochastic n m K -> takes n m K p p' -> takes n m K q q' -> ln (largest_ratio m p' q')
    <= ln (largest_ratio n p q).
Proof.
  intros St (P & P' & Ep) (Q & Q' & Eq). pose proof (largest_ratio_ge_1 m p' q' P' Q').
  assert (largest_ratio m p' q' <= largest_ratio n p q) as [| ->];
    [| apply Rlt_le, ln_increasing |]; try lra.
  apply largest_ratio_least; auto. intros j Hj. rewrite Ep, Eq by auto. unfold mix.
  rewrite <- sum_scale.
  apply sum_le. intros i Hi. generalize (largest_ratio_bounds n p q i Q Hi) (proj1 (St i Hi) j Hj).
  nra.
Qed.

Lemma largest_ratio_join n s a b : mass s -> row n a -> row n b ->
  largest_ratio (S n) (join s a) (join s b) = largest_ratio n a b.
Proof.
  intros M A B. pose proof M as [? ?]. apply Rle_antisym; apply largest_ratio_least; auto.
  - intros [|i] Hi; simpl; [generalize (largest_ratio_ge_1 n a b A B) |
      generalize (largest_ratio_bounds n a b i B ltac:(lia))]; nra.
  - intros i Hi. generalize (largest_ratio_bounds (S n) (join s a) (join s b) (S i) ltac:(auto)
      ltac:(lia)). simpl. nra.
Qed.

Theorem hilbert_ignores_equal_sinks : monotone hilbert /\
  forall n s a b, mass s -> row n a -> row n b -> hilbert (S n) (join s a) (join s b)
    = hilbert n a b.
Proof.
  split; unfold hilbert.
  - intros n m K **. apply Rplus_le_compat; now apply (largest_ratio_monotone n m K).
  - intros. now rewrite !largest_ratio_join.
Qed.

Theorem hilbert_definite : definite hilbert.
Proof.
  intros n p q P Q. unfold hilbert.
  assert (Log : forall x, 1 <= x -> 0 <= ln x /\ (ln x = 0 <-> x <= 1)).
  { intros x [H | <-]; [apply ln_increasing in H as L|]; rewrite ?ln_1 in *; lra. }
  destruct (Log _ (largest_ratio_ge_1 n p q P Q)) as [? A], (Log _ (largest_ratio_ge_1 n q p Q P))
    as [? B].
  repeat split; [lra | |].
  - intros Z i Hi. entries i. generalize (proj1 A ltac:(lra)) (proj1 B ltac:(lra))
      (largest_ratio_bounds n p q i Q Hi) (largest_ratio_bounds n q p i P Hi). nra.
  - intros E. rewrite (proj2 A), (proj2 B); [lra | |]; apply largest_ratio_least; auto; intros i Hi;
      rewrite E by auto; lra.
Qed.
