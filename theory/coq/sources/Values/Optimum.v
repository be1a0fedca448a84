(* When the semidefinite programs attain their optima, and how they can fail to. *)
From Headproof Require Export Semidefinite Compactness.

Definition bounds_every_norm n K :=
  exists r, forall G, feasible n K G -> each n (fun i => G i i <= r).

Lemma tends_pairing n F A L : filter F ->
  each n (fun i => each n (fun j => tends F (fun G : matrix => G i j) (L i j))) ->
  tends F (pairing n A) (pairing n A L).
Proof.
  intros H T. apply tends_sum; auto. intros i Hi. apply tends_sum; auto. intros j Hj.
  apply tends_scale; auto.
  now apply T.
Qed.

Lemma feasible_closed n K F L : filter F -> F (feasible n K) ->
  each n (fun i => each n (fun j => tends F (fun G : matrix => G i j) (L i j))) -> feasible n K L.
Proof.
  intros H Feasible T. pose proof (fun A => tends_pairing n F A L H T) as TP.
  pose proof (fun Q => weaken F _ Q H Feasible) as W. repeat split.
  - intros i Hi j Hj. pose proof (T i Hi j Hj) as Tij. pose proof (T j Hj i Hi) as Tji.
    apply Rle_antisym;
      [apply (tends_le F _ _ _ _ H Tij Tji) | apply (tends_le F _ _ _ _ H Tji Tij)];
      apply W; intros G [[Sym _] _]; rewrite Sym by auto; lra.
  - intros w. rewrite quadratic_pairing. apply (tends_le F _ _ _ _ H (tends_const F 0 H) (TP _)), W.
    intros G [[_ P] _]. now rewrite <- quadratic_pairing.
  - intros A b Hb. apply (tends_le F _ _ _ _ H (TP A) (tends_const F b H)), W. intros G [_ M]. auto.
Qed.

Lemma maximum_exists n K C : (exists G, feasible n K G) -> bounds_every_norm n K ->
  exists L, feasible n K L /\ forall G, feasible n K G -> pairing n C G <= pairing n C L.
Proof.
  intros [G0 H0] [r B].
  (* Eventually: for every feasible matrix that is at least as good as some fixed one. *)
  set (F := fun P : matrix -> Prop => exists G, feasible n K G /\
              forall G', feasible n K G' -> pairing n C G <= pairing n C G' -> P G').
  assert (H : filter F).
  { split; [exists G0; auto | | intros P (G & HG & I); exists G; apply I; auto; lra].
    intros P Q R (G & HG & I) (G' & HG' & I') J.
    destruct (Rle_dec (pairing n C G) (pairing n C G')); [exists G' | exists G];
      split; auto; intros; apply J; (apply I || apply I'); auto; lra. }
  destruct (bounded_matrices_cluster n F (fun G => G) r H) as (F' & L & [H' Finer] & T).
  { intros i Hi j Hj. exists G0. split; auto. intros G HG _.
    generalize (entry_bound n G i j (proj1 HG) Hi Hj) (B G HG i Hi) (B G HG j Hj). lra. }
  exists L. split.
  - apply (feasible_closed n K F'); auto. apply Finer. exists G0. auto.
  - intros G HG. apply (tends_le F' _ _ _ _ H' (tends_const F' _ H') (tends_pairing n F' C L H' T)),
      Finer.
    exists G. auto.
Qed.

Theorem optima_exist n K w : (exists G, feasible n K G) -> bounds_every_norm n K ->
  exists Low High, feasible n K Low /\ feasible n K High /\
    encloses n K w (quadratic n Low w) (quadratic n High w).
Proof.
  intros E B.
  destruct (maximum_exists n K (fun i => scale (-1) (fun j => w i * w j)) E B)
    as (Low & HL & Least).
  destruct (maximum_exists n K (fun i j => w i * w j) E B) as (High & HH & Most).
  assert (Opp : forall G, pairing n (fun i => scale (-1) (fun j => w i * w j)) G
    = -1 * quadratic n G w).
  { intros. rewrite quadratic_pairing. unfold pairing. rewrite <- sum_scale. termwise.
    apply dot_scale_l. }
  exists Low, High. do 2 (split; auto). intros G HG. split.
  - specialize (Least G HG). rewrite !Opp in Least. lra.
  - rewrite !quadratic_pairing. auto.
Qed.

(* Both ends are attained by values, in any dimension that reaches the rank of an optimiser. *)
Theorem ends_attained n K p q : (exists G, feasible n K G) -> bounds_every_norm n K ->
  exists Low High, feasible n K Low /\ feasible n K High /\
    encloses n K (sub p q) (quadratic n Low (sub p q)) (quadratic n High (sub p q)) /\
    forall G d, feasible n K G -> rank_at_most n d G ->
      exists V, meets n K (gram d V) /\ distance n d p V q V ^ 2 = quadratic n G (sub p q).
Proof.
  intros E B. destruct (optima_exist n K (sub p q) E B) as (Low & High & ? & ? & ?).
  exists Low, High. do 3 (split; auto). intros G d. apply feasible_is_attained.
Qed.

(* A radius is such a set of constraints. *)
Example radius_bounds_every_norm n :
  let K := fun A b => b = 1 /\ exists i, (i < n)%nat /\ A = entry 1 i i in
  (exists G, feasible n K G) /\ bounds_every_norm n K.
Proof.
  split.
  - exists (gram 0 basis). split; [apply gram_semidefinite|]. intros A b (-> & i & Hi & ->).
    rewrite pairing_entry by auto. unfold gram, dot. simpl. lra.
  - exists 1. intros G [_ M] i Hi. specialize (M (entry 1 i i) 1 ltac:(simpl; eauto)).
    rewrite pairing_entry in M by auto. lra.
Qed.

(* Without those hypotheses: no feasible matrix, no upper bound, and an infimum that is not
   attained. *)
Theorem programs_can_fail : exists p q, row 2 p /\ row 2 q /\
  let value := fun G => quadratic 2 G (sub p q) in
  (exists K, forall G, ~ feasible 2 K G) /\
  (exists K, forall c, exists G, feasible 2 K G /\ c < value G) /\
  (exists K, (forall G, feasible 2 K G -> 0 < value G) /\ forall e, 0 < e ->
    exists G, feasible 2 K G /\ value G < e).
Proof.
  exists (binary (3 / 4)), (binary (1 / 4)). do 2 (split; auto). intros value.
  assert (Value : forall G, value G = (G O O - G O 1%nat - G 1%nat O + G 1%nat 1%nat) / 4).
  { intros. unfold value, quadratic, form, dot, mix, sub. simpl. lra. }
  set (line := fun x y => gram 1 (fun i _ => match i with O => x | _ => y end)).
  split; [|split].
  - exists (fun A b => A = entry 1 0 0 /\ b = -1). intros G [H M].
    specialize (M _ _ (conj eq_refl eq_refl)).
    rewrite pairing_entry in M by lia. pose proof (diagonal_nonneg 2 G O H ltac:(lia)). lra.
  - exists (fun _ _ => False). intros c. exists (line (2 * (c ^ 2 + 1)) 0).
    split; [split; [apply gram_semidefinite | now intros A b]|]. rewrite Value.
    unfold line, gram, dot. simpl. nra.
  - (* <v0 - v1, v0> >= 1 keeps v0 from v1, but by less and less as v0 grows. *)
    set (A := fun i => scale (basis 0 i) (sub (basis 1) (basis 0))).
    assert (Pairing : forall G, pairing 2 A G = G O 1%nat - G O O)
      by (intros; unfold pairing, dot, A, scale, sub, basis; simpl; lra).
    exists (fun A' b => A' = A /\ b = -1). split.
    + intros G [H M]. specialize (M _ _ (conj eq_refl eq_refl)). rewrite Pairing in M.
      rewrite Value, (proj1 H 1%nat ltac:(lia) O) by lia. set (k := G O O + 1).
      pose proof (diagonal_nonneg 2 G O H ltac:(lia)).
      pose proof (two_by_two 2 G 0 1 (k - 1) (- k) H ltac:(lia) ltac:(lia)).
      assert (0 < k ^ 2 * (G O O - 2 * G O 1%nat + G 1%nat 1%nat)) by (unfold k in *; nra). nra.
    + intros e He. set (r := sqrt e).
      assert (0 < r /\ r * r = e) as [? ?] by (split; [positive | apply sqrt_sqrt; lra]).
      assert (r * / r = 1) by (field; lra). exists (line (/ r) (/ r - r)).
      split; [split; [apply gram_semidefinite | intros A' b [-> ->]; rewrite Pairing] |
        rewrite Value];
        unfold line, gram, dot; simpl; lra.
Qed.
