(* The axioms that a dissimilarity may have.

   Those that take n speak of rows with n content tokens and the sink, so n >= 2 here is
   "three tokens or more". *)
From Headproof Require Export Divergences.

Definition nonnegative n (D : dissimilarity) :=
  forall p q, row (S n) p -> row (S n) q -> 0 <= D (S n) p q.
Definition identity n (D : dissimilarity) :=
  forall p q, row (S n) p -> row (S n) q -> D (S n) p q = 0 <-> same (S n) p q.

(* The row-stochastic n by m matrix K takes the row p to the row p'. *)
Definition stochastic n m (K : matrix) := each n (fun i => weights m (K i)).
Definition takes n m K p p' := row n p /\ row m p' /\ same m p' (mix n p K).
Definition monotone (D : dissimilarity) := forall n m K p q p' q',
  stochastic n m K -> takes n m K p p' -> takes n m K q q' -> D m p' q' <= D n p q.

(* A row is within 2 (1 - p 0) of the all-sink row, in the 1-norm. *)
Definition boundary_continuous n (D : dissimilarity) :=
  exists limit, forall e, 0 < e -> exists r, 0 < r /\
  forall p q, row (S n) p -> row (S n) q -> 1 - p O < r -> 1 - q O < r -> Rabs (D (S n) p q - limit)
    < e.

(* D is this function of the two sink masses and the two content rows. *)
Definition has_form n (D : dissimilarity) (g : R -> R -> vector -> vector -> R) :=
  forall s t a b, mass s -> mass t -> row n a -> row n b -> D (S n) (join s a) (join t b)
    = g s t a b.

Definition separable n D := exists (F : R -> R -> R) (C : vector -> vector -> R),
  has_form n D (fun s t a b => F s t + C a b).

(* For each content row, sigma is a bijection from the sink masses onto the one set U. *)
Definition coordinate {T} n (sigma : vector -> T) (U : T -> Prop) := forall a, row n a ->
  (forall s, mass s -> U (sigma (join s a))) /\ forall u, U u -> exists! s, mass s /\
    sigma (join s a) = u.

Definition sigma_separable n D :=
  exists T (sigma : vector -> T) U (F : T -> T -> R) (C : vector -> vector -> R),
  coordinate n sigma U /\
    has_form n D (fun s t a b => F (sigma (join s a)) (sigma (join t b)) + C a b).

Definition increasing_in_each (Phi : R -> R -> R) :=
  forall u v w, 0 <= u < v -> 0 <= w -> Phi u w < Phi v w /\ Phi w u < Phi w v.

Definition combined n D :=
  exists Phi (F : R -> R -> R) (C : vector -> vector -> R), increasing_in_each Phi /\
  (forall s t, mass s -> mass t -> 0 <= F s t /\ (F s t = 0 <-> s = t)) /\
  (forall a b, row n a -> row n b -> 0 <= C a b /\ (C a b = 0 <-> same n a b)) /\
  has_form n D (fun s t a b => Phi (F s t) (C a b)).

Theorem separable_is_sigma_separable n D : separable n D -> sigma_separable n D.
Proof.
  intros (F & C & E). exists R, (fun p => p O), mass, F, C. split; auto.
  intros a _. split; auto. intros u U. exists u. split; auto. now intros s [_ <-].
Qed.

Theorem separable_by_four_points n D : (0 < n)%nat ->
  separable n D <->
  forall s t s' t' a b a' b', mass s -> mass t -> mass s' -> mass t' -> row n a -> row n b ->
    row n a' -> row n b' ->
    D (S n) (join s a) (join t b) - D (S n) (join s a') (join t b')
    - D (S n) (join s' a) (join t' b) + D (S n) (join s' a') (join t' b') = 0.
Proof.
  intros Hn. split.
  - intros (F & C & E). intros. rewrite !E by auto. ring.
  - intros Four. set (u := uniform n). set (h := join (1 / 2)).
    assert (row n u) by now apply row_uniform.
    exists (fun s t => D (S n) (join s u) (join t u)),
      (fun a b => D (S n) (h a) (h b) - D (S n) (h u) (h u)).
    intros s t a b ? ? ? ?. unfold h. apply Rminus_diag_uniq.
    rewrite <- (Four s t (1 / 2) (1 / 2) a b u u) by auto. ring.
Qed.

Theorem nonnegativity_follows n D : identity n D -> monotone D -> nonnegative n D.
Proof.
  intros I M p q P Q. rewrite <- (proj2 (I p p P P)) at 1 by auto.
  assert (T : forall r, row (S n) r -> takes (S n) (S n) (fun _ => p) r p).
  { intros r R. do 2 (split; auto). intros k _. unfold mix. rewrite sum_scale_r. totals. ring. }
  apply (M _ _ (fun _ => p)); auto. intros i _. now apply row_weights.
Qed.

Lemma definite_has_both n D : definite D -> nonnegative n D /\ identity n D.
Proof. intros H. split; intros p q P Q; now apply H. Qed.

Lemma two_levels_differ n s t : s <> t -> ~ same (S n) (two_level n s) (two_level n t).
Proof. intros N E. apply N, (E O). lia. Qed.
