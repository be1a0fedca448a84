(* No dissimilarity on three tokens or more separates the sink from the content and is also
   monotone, or continuous at the all-sink row. *)
From Headproof Require Export Leaks.

(* Two paths to the all-sink row, along which D stays apart. *)
Lemma two_limits n D a b gap : row n a -> row n b -> 0 < gap ->
  (forall s, mass s ->
    gap <= Rabs (D (S n) (join s a) (join s b) - D (S n) (join s a) (join s a))) ->
  ~ boundary_continuous n D.
Proof.
  intros A B G Apart [limit L]. destruct (L (gap / 2)) as (r & Hr & Near); [lra|].
  assert (exists s, mass s /\ 1 - s < r) as (s & M & Close).
  { exists (1 - Rmin r 1 / 2). unfold mass, Rmin. destruct Rle_dec; lra. }
  generalize (Apart s M) (Near _ _ (row_join n s a M A) (row_join n s a M A) Close Close)
    (Near _ _ (row_join n s a M A) (row_join n s b M B) Close Close). cases_abs.
Qed.

Section AnySigma.
  Variables (n : nat) (D : dissimilarity) (T : Type) (sigma : vector -> T) (U : T -> Prop).
  Variables (F : T -> T -> R) (C : vector -> vector -> R).
  Hypotheses (Nonneg : nonnegative n D) (Identity : identity n D) (Sigma : coordinate n sigma U).
  Hypothesis Form : has_form n D (fun s t a b => F (sigma (join s a)) (sigma (join t b)) + C a b).

  Notation d s a t b := (D (S n) (join s a) (join t b)).
  Notation matched s a t b := (sigma (join s a) = sigma (join t b)).

  (* C, shifted so that it vanishes on the diagonal. *)
  Let gap a b := C a b - C a a.

  Lemma match_exists s a b : mass s -> row n a -> row n b -> exists t, mass t /\ matched s a t b.
  Proof.
    intros M A B. destruct (proj2 (Sigma b B) (sigma (join s a))) as (t & [? ?] & _);
      [now apply Sigma | eauto].
  Qed.

  Lemma match_unique s t a : mass s -> mass t -> row n a -> matched s a t a -> s = t.
  Proof.
    intros Ms Mt A E. destruct (proj2 (Sigma a A) (sigma (join s a))) as (u & _ & Only);
      [now apply Sigma|].
    rewrite <- (Only s), <- (Only t); auto.
  Qed.

  Lemma gap_is_least s a t b : mass s -> mass t -> row n a -> row n b ->
    gap a b <= d s a t b /\ (d s a t b = gap a b <-> matched s a t b).
  Proof.
    intros Ms Mt A B. destruct (match_exists t b a) as (t' & Mt' & E); auto.
    replace (d s a t b) with (d s a t' a + gap a b) by (rewrite !Form, E by auto; unfold gap; ring).
    pose proof (Nonneg (join s a) (join t' a) ltac:(auto) ltac:(auto)).
    pose proof (Identity (join s a) (join t' a) ltac:(auto) ltac:(auto)) as I.
    rewrite same_join in I by auto.
    rewrite E. repeat split; [lra | |].
    - intros Z. now destruct (proj1 I ltac:(lra)) as [-> _].
    - intros Same%match_unique; auto. rewrite (proj2 I); auto. ring.
  Qed.

  Lemma gap_positive a b : row n a -> row n b -> ~ same n a b -> 0 < gap a b.
  Proof.
    intros A B N. destruct (match_exists (1 / 2) a b) as (t & Mt & E); auto.
    apply gap_is_least in E as <-; auto. destruct (Nonneg (join (1 / 2) a) (join t b)) as [|Z];
      auto.
    symmetry in Z. apply Identity, same_join in Z; auto. tauto.
  Qed.

  Lemma not_boundary_continuous a b :
    row n a -> row n b -> ~ same n a b -> ~ boundary_continuous n D.
  Proof.
    intros A B N. apply (two_limits n D a b (gap a b)); auto using gap_positive. intros s M.
    rewrite (proj2 (Identity (join s a) (join s a) ltac:(auto) ltac:(auto))), Rminus_0_r by auto.
    eapply Rle_trans; [|apply Rle_abs]. now apply gap_is_least.
  Qed.

  Hypothesis Monotone : monotone D.

  Lemma leak_narrows_gap l a b :
    shares n l -> row n a -> row n b -> gap (leaked n l a) (leaked n l b) <= gap a b.
  Proof.
    intros L A B. destruct (match_exists (1 / 2) a b) as (t & Mt & E); auto.
    apply gap_is_least in E as <-; auto.
    eapply Rle_trans; [|apply (leak_shrinks n D l); auto].
    apply gap_is_least; auto using leaked_row, leaked_mass.
  Qed.

  (* Another leak undoes this one's effect on the content, so the gap stays as it was. *)
  Lemma leak_keeps_match l least s a t b : 0 < least -> (forall i, least <= l i <= 1) ->
    mass s -> mass t -> row n a -> row n b -> matched s a t b ->
    matched (leaked_sink n l s a) (leaked n l a) (leaked_sink n l t b) (leaked n l b).
  Proof.
    intros Pos Bounds Ms Mt A B E.
    assert (L : shares n l) by (intros i _; specialize (Bounds i); lra).
    set (back := fun i => least / l i).
    assert (Back : shares n back)
      by (intros i _; specialize (Bounds i); split; [unfold back; positive | apply div_le; lra]).
    assert (Undo : forall c, row n c -> leaked n back (leaked n l c) = c).
    { intros c R. destruct (kept_share n l c L R). extensionality i. unfold leaked at 1, dot at 1.
      summand (fun k => least / dot n l c * c k)
        by (unfold back, leaked; specialize (Bounds i0); field; lra).
      spread. totals. unfold back, leaked. specialize (Bounds i). field. lra. }
    pose proof (leak_narrows_gap back _ _ Back (leaked_row n l a L A) (leaked_row n l b L B))
      as Wide.
    rewrite !Undo in Wide by auto. apply gap_is_least in E; auto.
    pose proof (leak_shrinks n D l s t a b Monotone L Ms Mt A B).
    apply gap_is_least; auto using leaked_row, leaked_mass.
    apply Rle_antisym; [lra | apply gap_is_least; auto using leaked_row, leaked_mass].
  Qed.

  (* Uniform leaks make the matching linear, and as it is onto, it cannot lower the content mass. *)
  Lemma match_keeps_mass s a t b : mass s -> mass t -> row n a -> row n b -> matched s a t b ->
    s <= t.
  Proof.
    intros Ms Mt A B E. apply Rnot_lt_le. intros Lt. set (c := 1 - t). set (s' := 1 - (1 - s) / c).
    assert (Ms' : mass s').
    { destruct Ms, Mt.
      assert (0 < (1 - s) / c < 1) by (unfold c; split; [positive | apply div_lt; lra]).
      unfold mass, s'. lra. }
    destruct (match_exists s' a b) as (t' & Mt' & E'); auto.
    assert (0 < c < 1) by (destruct Mt; unfold c; lra).
    assert (Kept : forall r, row n r -> dot n (fun _ => c) r = c)
      by (intros; unfold dot; spread; totals; ring).
    assert (Same : forall r, row n r -> leaked n (fun _ => c) r = r).
    { intros. extensionality i. unfold leaked. rewrite Kept by auto. field. lra. }
    apply (leak_keeps_match (fun _ => c) c) in E'; auto; try (intros; lra).
    unfold leaked_sink in E'. rewrite !Same, !Kept in E' by auto.
    replace (1 - (1 - s') * c) with s in E' by (unfold s'; field; lra). rewrite E in E'.
    destruct Mt'. apply match_unique in E'; auto; [unfold c in * | split]; nra.
  Qed.

  Lemma leaks_keep_equal_shares l least a b : 0 < least -> (forall i, least <= l i <= 1) ->
    row n a -> row n b -> dot n l a = dot n l b.
  Proof.
    intros Pos Bounds A B. assert (L : shares n l) by (intros i _; specialize (Bounds i); lra).
    assert (Equal : forall s a t b, mass s -> mass t -> row n a -> row n b -> matched s a t b ->
      s = t).
    { intros s0 a0 t0 b0 **. apply Rle_antisym;
        [apply (match_keeps_mass s0 a0 t0 b0) | apply (match_keeps_mass t0 b0 s0 a0)]; auto. }
    destruct (match_exists (1 / 2) a b) as (t & Mt & E); auto.
    assert (1 / 2 = t) as <- by (apply (Equal _ a _ b); auto).
    apply (leak_keeps_match l least), Equal in E; auto using leaked_row, leaked_mass.
    unfold leaked_sink in E. lra.
  Qed.
End AnySigma.

Theorem impossible_boundary n D : (2 <= n)%nat ->
  ~ (nonnegative n D /\ identity n D /\ sigma_separable n D /\ boundary_continuous n D).
Proof.
  intros Hn (N & I & (T & sigma & U & F & C & Sigma & Form) & B). destruct n as [|n]; [lia|].
  assert (0 < n)%nat by lia. revert B.
  apply (not_boundary_continuous _ D T sigma U F C N I Sigma Form (two_level n (1 / 2))
    (two_level n (1 / 3))); auto.
  apply two_levels_differ. lra.
Qed.

Theorem impossible_monotone n D : (2 <= n)%nat ->
  ~ (nonnegative n D /\ identity n D /\ sigma_separable n D /\ monotone D).
Proof.
  intros Hn (N & I & (T & sigma & U & F & C & Sigma & Form) & M). destruct n as [|n]; [lia|].
  assert (Pos : (0 < n)%nat) by lia.
  assert (Kept : forall u, dot (S n) (two_shares (1 / 2) 1) (two_level n u) = 1 - u / 2).
  { intros. unfold dot. rewrite sum_head. simpl. spread. rewrite row_sum by auto. lra. }
  generalize (leaks_keep_equal_shares _ D T sigma U F C N I Sigma Form M (two_shares (1 / 2) 1)
    (1 / 2)
    (two_level n (1 / 2)) (two_level n (1 / 3)) ltac:(lra) ltac:(intros [|i]; simpl; lra)
      ltac:(auto) ltac:(auto)).
  rewrite !Kept. lra.
Qed.

Corollary impossible_boundary_separable n D : (2 <= n)%nat ->
  ~ (nonnegative n D /\ identity n D /\ separable n D /\ boundary_continuous n D).
Proof. generalize (impossible_boundary n D) (separable_is_sigma_separable n D). tauto. Qed.

(* For sigma = s the two paths differ by a constant, and its sign does not matter. *)
Theorem impossible_boundary_any_sign n D : (2 <= n)%nat ->
  ~ (identity n D /\ separable n D /\ boundary_continuous n D).
Proof.
  intros Hn (I & (F & C & Form) & Limit). destruct n as [|n]; [lia|]. assert (0 < n)%nat by lia.
  set (a := two_level n (1 / 2)). set (b := two_level n (1 / 3)).
  assert (row (S n) a /\ row (S n) b) as [A B] by (unfold a, b; auto).
  revert Limit. apply (two_limits _ D a b (Rabs (C a b - C a a))); auto.
  - apply Rabs_pos_lt. intros Z. apply (two_levels_differ n (1 / 2) (1 / 3)); [lra|].
    assert (E : same (S (S n)) (join (1 / 2) a) (join (1 / 2) b)).
    { pose proof (proj2 (I (join (1 / 2) a) (join (1 / 2) a) ltac:(auto) ltac:(auto))
        (same_refl _ _)) as Zero.
      apply I; auto. rewrite Form in Zero by auto. rewrite Form by auto. lra. }
    apply same_join in E; auto. apply E.
  - intros s M. rewrite !Form by auto. right. f_equal. ring.
Qed.

(* For sigma = s, two leaks suffice: the content terms cancel in the sum of their inequalities. *)
Theorem impossible_monotone_separable n D : (2 <= n)%nat ->
  ~ (nonnegative n D /\ identity n D /\ separable n D /\ monotone D).
Proof.
  intros Hn (N & I & (F & C & Form) & M). destruct n as [|n]; [lia|].
  assert (Pos : (0 < n)%nat) by lia.
  set (a := two_level n (1 / 2)). assert (A : row (S n) a) by (unfold a; auto).
  assert (Apart : forall s t, mass s -> mass t -> s <> t -> F (1 / 2) (1 / 2) < F s t).
  { intros s t Ms Mt Ne.
    pose proof (proj2 (I (join (1 / 2) a) (join (1 / 2) a) ltac:(auto) ltac:(auto)) (same_refl _ _))
      as Z.
    destruct (N (join s a) (join t a)) as [P | E]; auto; [rewrite Form in P, Z by auto; lra|].
    symmetry in E. apply I, same_join in E; auto. tauto. }
  generalize (two_leaks n D Pos M) (Apart (5 / 8) (2 / 3)) (Apart (2 / 3) (5 / 8)). cbv zeta beta.
  rewrite !Form by auto. unfold mass. lra.
Qed.

Theorem impossible_combined n D : (2 <= n)%nat -> combined n D -> ~ boundary_continuous n D /\
  ~ monotone D.
Proof.
  intros Hn (Phi & F & C & Up & HF & HC & Form). destruct n as [|n]; [lia|].
  assert (Pos : (0 < n)%nat) by lia.
  assert (Diagonal : forall s, mass s -> F s s = 0) by (intros; now apply HF).
  assert (Cpos : forall u v, mass u -> mass v -> u <> v -> 0 < C (two_level n u) (two_level n v)).
  { intros u v ? ? Ne. destruct (HC (two_level n u) (two_level n v)) as [[|Z] E]; auto.
    now destruct (two_levels_differ n u v Ne); apply E. }
  assert (Fpos : forall s t, mass s -> mass t -> s <> t -> 0 < F s t).
  { intros s t ? ? Ne. destruct (HF s t) as [[|Z] E]; auto. now destruct Ne; apply E. }
  pose proof (Cpos (1 / 3) (1 / 2) ltac:(auto) ltac:(auto) ltac:(lra)) as C1.
  pose proof (Cpos (1 / 2) (2 / 3) ltac:(auto) ltac:(auto) ltac:(lra)) as C2.
  split.
  - set (a := two_level n (1 / 3)) in *. set (b := two_level n (1 / 2)) in *.
    assert (row (S n) a /\ row (S n) b) as [A B] by (unfold a, b; auto).
    apply (two_limits _ D a b (Phi 0 (C a b) - Phi 0 0)); auto.
    + destruct (Up 0 (C a b) 0); lra.
    + intros s M. rewrite !Form, Diagonal, (proj2 (proj2 (HC a a A A))) by auto. apply Rle_abs.
  - intros M. generalize (two_leaks n D Pos M). cbv zeta beta. rewrite !Form, Diagonal by auto.
    generalize (Up 0 _ _ (conj (Rle_refl 0)
      (Fpos (5 / 8) (2 / 3) ltac:(auto) ltac:(auto) ltac:(lra))) (Rlt_le _ _ C1))
               (Up 0 _ _ (conj (Rle_refl 0)
                 (Fpos (2 / 3) (5 / 8) ltac:(auto) ltac:(auto) ltac:(lra))) (Rlt_le _ _ C2)).
    lra.
Qed.
