(* Rows are probability vectors, and token 0 is the sink. *)
From Headproof Require Export Vectors.

(* Zeros are allowed in `weights`, and not in `row`. *)
Definition weights n (p : vector) := each n (fun i => 0 <= p i) /\ sum n p = 1.
Definition row n (p : vector) := each n (fun i => 0 < p i) /\ sum n p = 1.
Definition mass s := 0 < s < 1.

(* The row (s, (1 - s) a), and the way back to a. *)
Definition join s (a : vector) : vector := fun i => match i with O => s | S j => (1 - s) * a j end.
Definition content (p : vector) : vector := fun i => p (S i) / (1 - p O).

Definition uniform n : vector := fun _ => / INR n.
Definition binary s := join s (fun _ => 1).

(* s on the first token, and the rest spread evenly over n others. *)
Definition two_level n s := join s (uniform n).

Lemma row_pos n p i : row n p -> (i < n)%nat -> 0 < p i.
Proof. intros [H _]. apply H. Qed.
Lemma row_sum n p : row n p -> sum n p = 1.
Proof. now intros [_ H]. Qed.
Lemma row_size n p : row n p -> (0 < n)%nat.
Proof. intros [_ H]. destruct n; [simpl in H; lra | lia]. Qed.
Lemma row_weights n p : row n p -> weights n p.
Proof. intros [H E]. split; auto. intros i Hi. now apply Rlt_le, H. Qed.

(* Record that entry i of every row in the context is positive, and replace totals by 1. *)
Ltac entries i :=
  repeat match goal with H : row ?n ?p, Hi : (i < ?n)%nat |- _ =>
    lazymatch goal with _ : 0 < p i |- _ => fail | _ => pose proof (row_pos n p i H Hi) end end.
Ltac totals := repeat match goal with H :
  row ?n ?p |- context [sum ?n ?p] => rewrite (row_sum n p H) end.

Lemma row_join n s a : mass s -> row n a -> row (S n) (join s a).
Proof.
  intros [? ?] [P E]. split.
  - intros [|i] Hi; simpl; auto. specialize (P i ltac:(lia)). simpl in P. nra.
  - rewrite sum_head. simpl. spread. rewrite E. ring.
Qed.

Lemma row_uniform n : (0 < n)%nat -> row n (uniform n).
Proof.
  intros. assert (0 < INR n) by positive. unfold uniform.
  split; [intros i _; positive | spread; field; lra].
Qed.

Lemma row_two_level n s : (0 < n)%nat -> mass s -> row (S n) (two_level n s).
Proof. intros. now apply row_join, row_uniform. Qed.

Lemma row_binary s : mass s -> row 2 (binary s).
Proof. intros. apply row_join; auto. split; [intros i _ | simpl]; lra. Qed.

Lemma row_tail n p : sum (S n) p = 1 -> sum n (fun i => p (S i)) = 1 - p O.
Proof. rewrite sum_head. lra. Qed.

Lemma join_content p : p O <> 1 -> join (p O) (content p) = p.
Proof. intros. extensionality i. destruct i; unfold content; simpl; field; lra. Qed.

Lemma content_join s a : mass s -> content (join s a) = a.
Proof. intros [? ?]. extensionality i. unfold content; simpl. field. lra. Qed.

(* Every row of two tokens or more is a join, so a statement about joins is about all rows. *)
Lemma row_is_join n p : (0 < n)%nat -> row (S n) p -> exists s a, mass s /\ row n a /\ p = join s a.
Proof.
  intros Hn [P E]. apply row_tail in E.
  assert (0 < 1 - p O) by (rewrite <- E; apply sum_pos; auto; intros; apply P; lia).
  exists (p O), (content p). rewrite join_content by lra. repeat split; try lra.
  - apply P. lia.
  - intros i Hi. apply Rdiv_lt_0_compat; auto. apply P. lia.
  - unfold content. rewrite sum_div, E. field. lra.
Qed.

Lemma same_join n s t a b : mass s -> same (S n) (join s a) (join t b) <-> s = t /\ same n a b.
Proof.
  intros [? ?]. split.
  - intros E. assert (s = t) as <- by (apply (E O); lia). split; auto.
    intros i Hi. specialize (E (S i) ltac:(lia)). simpl in E. nra.
  - intros [<- E] [|i] Hi; simpl; auto. rewrite E by lia. auto.
Qed.

Lemma same_refl n u : same n u u.
Proof. now intros i _. Qed.

Lemma mass_half : mass (1 / 2).
Proof. unfold mass. lra. Qed.

Lemma difference_total n p q : weights n p -> weights n q -> sum n (sub p q) = 0.
Proof. intros [_ P] [_ Q]. unfold sub. spread. lra. Qed.

#[global] Hint Resolve row_join row_uniform row_two_level row_binary same_refl mass_half : core.
#[global] Hint Extern 5 (mass _) => unfold mass in *; lra : core.
