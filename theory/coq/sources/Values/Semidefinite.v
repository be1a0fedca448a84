(* Gram matrices are the positive semidefinite ones, so a semidefinite program bounds the distance.
   *)
From Headproof Require Export Intervals.

Definition semidefinite n G := symmetric n G /\ forall w, 0 <= quadratic n G w.
Definition same_matrix n (G G' : matrix) := each n (fun i => same n (G i) (G' i)).
Definition rank_at_most n r G := exists A B, same_matrix n G (product r A B).
Definition pairing n (A G : matrix) := sum n (fun i => dot n (A i) (G i)).

(* A set, finite or not, of pairs (A, b) that each ask <A, G> <= b. An equality is two of them. *)
Definition constraints := matrix -> R -> Prop.
Definition meets n (K : constraints) G := forall A b, K A b -> pairing n A G <= b.
Definition feasible n K G := semidefinite n G /\ meets n K G.
Definition encloses n K w low high := forall G, feasible n K G -> low <= quadratic n G w <= high.

Theorem gram_semidefinite n d V : semidefinite n (gram d V).
Proof.
  split; [apply gram_symmetric|]. intros w. unfold quadratic. rewrite form_gram. apply dot_nonneg.
Qed.

Lemma quadratic_pairing n G w : quadratic n G w = pairing n (fun i j => w i * w j) G.
Proof. apply form_entries. Qed.

Lemma pairing_ext n A G G' : same_matrix n G G' -> pairing n A G = pairing n A G'.
Proof. intros E. termwise. apply dot_ext; auto. Qed.

Lemma diagonal_nonneg n G i : semidefinite n G -> (i < n)%nat -> 0 <= G i i.
Proof. intros [_ H] Hi. rewrite <- (form_basis n G i i) by auto. apply H. Qed.

Lemma two_by_two n G i j a b : semidefinite n G -> (i < n)%nat -> (j < n)%nat ->
  0 <= a ^ 2 * G i i + 2 * a * b * G i j + b ^ 2 * G j j.
Proof.
  intros [Sym H] Hi Hj. specialize (H (add (scale a (basis i)) (scale b (basis j)))).
  rewrite quadratic_combination in H by auto. unfold quadratic in H. now rewrite !form_basis in H.
Qed.

Lemma entry_bound n G i j :
  semidefinite n G -> (i < n)%nat -> (j < n)%nat -> 2 * Rabs (G i j) <= G i i + G j j.
Proof.
  intros H Hi Hj. pose proof (two_by_two n G i j 1 1 H Hi Hj).
  pose proof (two_by_two n G i j 1 (-1) H Hi Hj).
  cases_abs.
Qed.

Definition schur (G : matrix) k : matrix := fun i j => G i j - G i k * G k j / G k k.

Lemma schur_semidefinite n G k :
  semidefinite n G -> (k < n)%nat -> 0 < G k k -> semidefinite n (schur G k).
Proof.
  intros [Sym H] Hk P. split.
  { intros i Hi j Hj. unfold schur. rewrite (Sym i Hi j Hj), (Sym i Hi k Hk), (Sym k Hk j Hj).
    field. lra. }
  intros w. set (c := mix n w G k).
  specialize (H (add (scale 1 w) (scale (- c / G k k) (basis k)))).
  rewrite quadratic_combination in H by auto. unfold quadratic in *.
  rewrite form_basis in H by auto.
  unfold form at 2 in H. rewrite dot_sym, dot_basis in H by auto. fold c in H.
  unfold form at 1. rewrite (dot_ext n _ w (sub (mix n w G) (scale (c / G k k) (G k))) w); auto.
  - bilinear. replace (dot n (G k) w) with c by (termwise; rewrite Sym by auto; ring).
    eapply Rle_trans; [apply H|]. right. unfold form. field. lra.
  - intros j Hj. unfold sub, scale, c, mix, schur.
    rewrite <- sum_div, <- sum_scale_r, <- sum_minus. termwise. field. lra.
Qed.

Definition skip k l := if Nat.ltb l k then l else S l.

Lemma sum_skip r k f : (k <= r)%nat -> sum (S r) f = sum r (fun l => f (skip k l)) + f k.
Proof.
  intros H. replace (S r) with (k + S (r - k))%nat by lia.
  replace r with (k + (r - k))%nat at 2 by lia.
  rewrite !sum_app, sum_head, Nat.add_0_r.
  rewrite (sum_ext k (fun l => f (skip k l)) f),
    (sum_ext _ (fun l => f (skip k (k + l))) (fun l => f (k + S l)%nat));
    [ring | |]; intros l Hl; unfold skip; f_equal.
  - destruct (Nat.ltb_spec (k + l) k); lia.
  - destruct (Nat.ltb_spec l k); lia.
Qed.

Lemma schur_rank n r G k : rank_at_most n (S r) G -> (k < n)%nat -> G k k <> 0 ->
  rank_at_most n r (schur G k).
Proof.
  intros (A & B & E) Hk P.
  destruct (sum_nonzero_term (S r) (fun l => A k l * B l k)) as (m & Hm & N); [now rewrite E in P|].
  assert (B m k <> 0) by nra.
  set (A' := fun i => sub (A i) (scale (G i k / G k k) (A k))).
  set (B' := fun l j => B l j - B l k * (B m j / B m k)).
  exists (fun i l => A' i (skip m l)), (fun l => B' (skip m l)). intros i Hi j Hj.
  transitivity (sum (S r) (fun l => A' i l * B' l j)).
  - change (schur G k i j
      = dot (S r) (A' i) (sub (fun l => B l j) (fun l => B l k * (B m j / B m k)))).
    rewrite dot_sub_r,
      (dot_ext _ _ (fun l => B l k * _) (A' i) (scale (B m j / B m k) (fun l => B l k)))
      by (intros l _; unfold scale; ring).
    unfold A'. bilinear. change (dot (S r) (A ?x) (fun l => B l ?y)) with (product (S r) A B x y).
    rewrite <- !E by auto. unfold schur. now field.
  - rewrite (sum_skip r m) by lia. replace (B' m j) with 0 by (unfold B'; now field).
    unfold product, mix. ring.
Qed.

(* Cholesky's factorisation, with a pivot. *)
Theorem semidefinite_gram n d : forall G, semidefinite n G -> rank_at_most n d G ->
  exists V, same_matrix n G (gram d V).
Proof.
  induction d; intros G H Rank; [destruct Rank as (A & B & E); exists A; exact E|].
  destruct (classic (exists k, (k < n)%nat /\ 0 < G k k)) as [(k & Hk & P) | N].
  - destruct (IHd (schur G k)) as [V E];
      [now apply schur_semidefinite | apply schur_rank; auto; lra |].
    exists (fun i => stack d (V i) (fun _ => G i k / sqrt (G k k))). intros i Hi j Hj.
    unfold gram, dot. cbn [sum]. rewrite !stack_last.
    summand (fun l => V i l * V j l) by now rewrite !stack_left.
    fold (dot d (V i) (V j)) (gram d V i j). rewrite <- E by auto. unfold schur.
    rewrite (proj1 H k Hk j Hj), <- (sqrt_sqrt (G k k)) at 1 by lra. field.
    apply Rgt_not_eq, sqrt_lt_R0, P.
  - exists (fun _ _ => 0). intros i Hi j Hj. unfold gram, dot. rewrite sum_const.
    assert (~ 0 < G i i /\ ~ 0 < G j j) by (split; eauto). pose proof (entry_bound n G i j H Hi Hj).
    cases_abs.
Qed.

Lemma rank_at_most_size n d G : (n <= d)%nat -> rank_at_most n d G.
Proof. intros. exists basis, G. intros i Hi j Hj. unfold product. now rewrite mix_basis by lia. Qed.

Theorem program_bounds_distance n d K p q V low high :
  encloses n K (sub p q) low high -> meets n K (gram d V) -> low <= distance n d p V q V ^ 2
    <= high.
Proof. intros E M. rewrite gram_identity. apply E. split; auto using gram_semidefinite. Qed.

Theorem feasible_is_attained n d K p q G : feasible n K G -> rank_at_most n d G ->
  exists V, meets n K (gram d V) /\ distance n d p V q V ^ 2 = quadratic n G (sub p q).
Proof.
  intros [H M] Rank. destruct (semidefinite_gram n d G H Rank) as [V E]. exists V. split.
  - intros A b Hb. rewrite <- (pairing_ext n A G) by auto. auto.
  - rewrite gram_identity, !quadratic_pairing. symmetry. now apply pairing_ext.
Qed.

Theorem more_constraints_never_widen n (K K' : constraints) w low high :
  (forall A b, K A b -> K' A b) -> encloses n K w low high -> encloses n K' w low high.
Proof. intros Sub E G [H M]. apply E. split; auto. intros A b Hb. auto. Qed.

Definition entry c i j : matrix := fun k => scale (basis i k * c) (basis j).

Lemma pairing_entry n c i j G : (i < n)%nat -> (j < n)%nat -> pairing n (entry c i j) G = c * G i j.
Proof.
  intros. unfold pairing, entry.
  summand (fun k => basis i k * (c * G k j)) by (rewrite dot_scale_l, dot_basis by auto; ring).
  now rewrite sum_basis.
Qed.

Theorem whole_gram_closes n (K : constraints) G w :
  each n (fun i => each n (fun j => K (entry 1 i j) (G i j) /\ K (entry (-1) i j) (- G i j))) ->
  encloses n K w (quadratic n G w) (quadratic n G w).
Proof.
  intros All G' [_ M]. rewrite !quadratic_pairing, (pairing_ext n _ G G'); [lra|].
  intros i Hi j Hj. destruct (All i Hi j Hj) as [Up%M Down%M].
  rewrite pairing_entry in Up, Down by auto. lra.
Qed.

Lemma pairing_semidefinite n A G : semidefinite n A -> semidefinite n G -> 0 <= pairing n A G.
Proof.
  intros [_ HA] HG. destruct (semidefinite_gram n n G HG) as [V E]; [now apply rank_at_most_size|].
  rewrite (pairing_ext _ _ _ _ E).
  replace (pairing n A (gram n V)) with (sum n (fun k => quadratic n A (fun i => V i k))).
  - apply sum_nonneg. auto.
  - erewrite sum_ext by (intros; apply form_entries). rewrite sum_swap. termwise. rewrite sum_swap.
    termwise.
    rewrite sum_scale_r. apply Rmult_comm.
Qed.

(* What a dual certificate shows: multipliers y >= 0 with sum y A - C semidefinite bound <C, G>. *)
Theorem weak_duality n m (A : nat -> matrix) (b y : vector) C G :
  semidefinite n G -> each m (fun k => 0 <= y k /\ pairing n (A k) G <= b k) ->
  semidefinite n (fun i => sub (mix m y (fun k => A k i)) (C i)) -> pairing n C G <= dot m y b.
Proof.
  intros HG M Dual. generalize (pairing_semidefinite n _ G Dual HG). unfold pairing at 1.
  summand (fun i => sum m (fun k => y k * dot n (A k i) (G i)) - dot n (C i) (G i))
    by now rewrite dot_sub_l, dot_mix.
  rewrite sum_minus, sum_swap. fold (pairing n C G). intros H.
  apply Rle_trans with (2 := Rle_refl _).
  eapply Rle_trans; [apply Rminus_le, Ropp_le_cancel; rewrite Ropp_0, Ropp_minus_distr; exact H|].
  apply sum_le. intros k Hk. rewrite sum_scale. apply Rmult_le_compat_l; now apply M.
Qed.
