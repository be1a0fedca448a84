(* A leak keeps a share of each content token and sends the rest to the sink. *)
From Headproof Require Export Properties.

Definition shares n (l : vector) := each n (fun i => 0 < l i <= 1).

Definition leak (l : vector) : matrix :=
  fun i => match i with O => basis 0 |
    S j => add (scale (1 - l j) (basis 0)) (scale (l j) (basis i)) end.

(* A leak keeps the share `dot n l a` of the content a, and leaves this content row. *)
Definition leaked n (l a : vector) : vector := fun i => l i * a i / dot n l a.
Definition leaked_sink n l s a := 1 - (1 - s) * dot n l a.

Lemma leak_stochastic n l : shares n l -> stochastic (S n) (S n) (leak l).
Proof.
  intros L [|i] Hi; split.
  - intros j _. simpl. unfold basis. destruct Nat.eqb; lra.
  - now apply basis_total.
  - intros j _. specialize (L i ltac:(lia)). simpl in *. unfold add, scale, basis.
    destruct (Nat.eqb j 0), (Nat.eqb j (S i)); lra.
  - unfold leak, add, scale. spread. rewrite !basis_total by lia. ring.
Qed.

Lemma kept_share n l a : shares n l -> row n a -> 0 < dot n l a <= 1.
Proof.
  intros L A. split;
    [apply sum_pos; [eapply row_size; eauto|] | rewrite <- (row_sum n a A); apply sum_le];
    intros i Hi; entries i; specialize (L i Hi); simpl in L; nra.
Qed.

Lemma leaked_row n l a : shares n l -> row n a -> row n (leaked n l a).
Proof.
  intros L A. destruct (kept_share n l a L A). unfold leaked. split.
  - intros i Hi. entries i. destruct (L i Hi). positive.
  - rewrite sum_div. fold (dot n l a). field. lra.
Qed.

Lemma leaked_mass n l s a : shares n l -> mass s -> row n a -> mass (leaked_sink n l s a).
Proof. intros L [? ?] A. destruct (kept_share n l a L A). unfold leaked_sink. split; nra. Qed.

Lemma leak_takes n l s a s' a' : shares n l -> mass s -> mass s' -> row n a -> row n a' ->
  each n (fun i => (1 - s') * a' i = l i * ((1 - s) * a i)) ->
    takes (S n) (S n) (leak l) (join s a) (join s' a').
Proof.
  intros L Ms Ms' A A' E. do 2 (split; auto). intros [|j] Hj; unfold mix; rewrite sum_head; simpl;
    unfold add, scale.
  - summand (fun i => (1 - s) * a i - (1 - s') * a' i)
      by (rewrite E by auto; unfold basis; simpl; ring).
    spread. totals. rewrite basis_same. ring.
  - summand (fun i => basis j i * (l i * ((1 - s) * a i)))
      by (rewrite (basis_sym i j); unfold basis; simpl; ring).
    rewrite sum_basis, E, basis_other by lia. ring.
Qed.

Lemma leak_shrinks n D l s t a b : monotone D -> shares n l -> mass s -> mass t -> row n a ->
  row n b ->
  D (S n) (join (leaked_sink n l s a) (leaked n l a)) (join (leaked_sink n l t b) (leaked n l b))
  <= D (S n) (join s a) (join t b).
Proof.
  intros M L Ms Mt A B. destruct (kept_share n l a L A), (kept_share n l b L B).
  apply (M _ _ (leak l)); auto using leak_stochastic; apply leak_takes;
    auto using leaked_row, leaked_mass;
    intros i _; unfold leaked, leaked_sink; field; lra.
Qed.

(* Keeps the share u of the first content token, and v of each other one. *)
Definition two_shares u v : vector := fun i => match i with O => u | _ => v end.

Lemma two_shares_valid n u v : 0 < u <= 1 -> 0 < v <= 1 -> shares n (two_shares u v).
Proof. now intros ? ? [|i] _. Qed.

(* The finite certificate: leak half of token 1, or half of every other content token. *)
Lemma two_leaks n D : (0 < n)%nat -> monotone D ->
  let d := fun s t u v => D (S (S n)) (join s (two_level n u)) (join t (two_level n v)) in
  d (5 / 8) (2 / 3) (1 / 3) (1 / 2) <= d (1 / 2) (1 / 2) (1 / 2) (2 / 3) /\
  d (2 / 3) (5 / 8) (1 / 2) (2 / 3) <= d (1 / 2) (1 / 2) (1 / 3) (1 / 2).
Proof.
  intros Hn M. split;
    [apply (M _ _ (leak (two_shares (1 / 2) 1))) | apply (M _ _ (leak (two_shares 1 (1 / 2))))];
    (apply leak_stochastic || apply leak_takes); auto; try (apply two_shares_valid; lra);
      intros [|i] _; simpl; lra.
Qed.
