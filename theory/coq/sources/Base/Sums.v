(* Finite sums and maxima.

   A vector is a function on nat, and its length n travels beside it. No definition reads an entry
   at or past n, and `same n u v` is equality of vectors. *)
From Coq Require Export Reals Lra Lia Psatz FunctionalExtensionality Classical_Prop.
#[global] Open Scope R_scope.

Definition vector := nat -> R.
Definition matrix := nat -> nat -> R.

Definition each (n : nat) (P : nat -> Prop) := forall i, (i < n)%nat -> P i.
Definition same n (u v : vector) := each n (fun i => u i = v i).

(* f 0 + ... + f (n - 1) *)
Fixpoint sum (n : nat) (f : vector) : R := match n with O => 0 | S m => sum m f + f m end.
Definition mean n f := sum n f / INR n.

(* The largest of f 0, ..., f (n - 1), for n >= 1. *)
Fixpoint maximum (n : nat) (f : vector) : R :=
  match n with O => f O | S m => Rmax (maximum m f) (f m) end.

Definition basis (j : nat) : vector := fun i => if Nat.eqb i j then 1 else 0.

(* x, then v; and the n entries of u, then v. *)
Definition prepend x (v : vector) : vector := fun i => match i with O => x | S j => v j end.
Definition stack {A} n (u v : nat -> A) i := if Nat.ltb i n then u i else v (i - n)%nat.

Lemma each_last n P : each (S n) P -> each n P /\ P n.
Proof. intros H; split; [intros i Hi|]; apply H; lia. Qed.

Lemma sum_le n f g : (forall i, (i < n)%nat -> f i <= g i) -> sum n f <= sum n g.
Proof.
  induction n; simpl; intros H; [lra|]. apply each_last in H as [H ?]. specialize (IHn H). lra.
Qed.

Lemma sum_ext n f g : (forall i, (i < n)%nat -> f i = g i) -> sum n f = sum n g.
Proof. intros H; apply Rle_antisym; apply sum_le; intros; rewrite H by auto; lra. Qed.

Lemma sum_plus n f g : sum n (fun i => f i + g i) = sum n f + sum n g.
Proof. induction n; simpl; lra. Qed.
Lemma sum_minus n f g : sum n (fun i => f i - g i) = sum n f - sum n g.
Proof. induction n; simpl; lra. Qed.
Lemma sum_opp n f : sum n (fun i => - f i) = - sum n f.
Proof. induction n; simpl; lra. Qed.
Lemma sum_scale n c f : sum n (fun i => c * f i) = c * sum n f.
Proof. induction n; simpl; lra. Qed.
Lemma sum_scale_r n c f : sum n (fun i => f i * c) = sum n f * c.
Proof. induction n; simpl; lra. Qed.
Lemma sum_div n c f : sum n (fun i => f i / c) = sum n f / c.
Proof. apply sum_scale_r. Qed.
Lemma sum_const n c : sum n (fun _ => c) = INR n * c.
Proof. induction n; [simpl | rewrite S_INR; cbn [sum]]; lra. Qed.

Lemma sum_head n f : sum (S n) f = f O + sum n (fun i => f (S i)).
Proof. induction n; simpl in *; lra. Qed.

Lemma sum_swap n m (f : matrix) :
  sum n (fun i => sum m (fun j => f i j)) = sum m (fun j => sum n (fun i => f i j)).
Proof. induction n; simpl; [rewrite sum_const; ring | now rewrite sum_plus, IHn]. Qed.

(* Push sums inwards through everything linear, and undo the eta-expansions that this leaves. *)
Ltac eta := repeat match goal with |- context [fun i : nat => ?f i] => change (fun i : nat => f i)
  with f end.
Ltac spread :=
  repeat first [ rewrite sum_const | rewrite sum_plus | rewrite sum_minus | rewrite sum_opp
               | rewrite sum_scale | rewrite sum_scale_r | rewrite sum_div ]; eta.

(* Restate the summand of the first sum in the goal as g. *)
Tactic Notation "summand" constr(g) "by" tactic3(t) :=
  rewrite (sum_ext _ _ g) by (intros; cbv beta; t).
Ltac termwise := apply sum_ext; intros; cbv beta.

Lemma sum_zero n f : (forall i, (i < n)%nat -> f i = 0) -> sum n f = 0.
Proof. intros H. rewrite (sum_ext _ _ _ H), sum_const. ring. Qed.

Lemma sum_nonneg n f : (forall i, (i < n)%nat -> 0 <= f i) -> 0 <= sum n f.
Proof. intros H. rewrite <- (sum_zero n (fun _ => 0)) by auto. now apply sum_le. Qed.

Lemma term_le_sum n f j : (forall i, (i < n)%nat -> 0 <= f i) -> (j < n)%nat -> f j <= sum n f.
Proof.
  induction n; simpl; intros H Hj; [lia|]. apply each_last in H as [H ?].
  destruct (Nat.eq_dec j n) as [->|]; [pose proof (sum_nonneg n f H); lra|].
  specialize (IHn H ltac:(lia)). lra.
Qed.

Lemma sum_pos n f : (0 < n)%nat -> (forall i, (i < n)%nat -> 0 < f i) -> 0 < sum n f.
Proof.
  intros Hn H. apply Rlt_le_trans with (f O); auto. apply term_le_sum; auto using Rlt_le.
Qed.

Lemma sum_zero_terms n f :
  (forall i, (i < n)%nat -> 0 <= f i) -> sum n f = 0 -> forall i, (i < n)%nat -> f i = 0.
Proof. intros H E i Hi. pose proof (term_le_sum n f i H Hi). specialize (H i Hi). lra. Qed.

Lemma sum_nonzero_term n f : sum n f <> 0 -> exists i, (i < n)%nat /\ f i <> 0.
Proof.
  intros H. apply NNPP; intros N. apply H, sum_zero. intros i Hi. apply NNPP; eauto.
Qed.

Lemma sum_abs n f : Rabs (sum n f) <= sum n (fun i => Rabs (f i)).
Proof.
  induction n; simpl; [rewrite Rabs_R0; lra|]. pose proof (Rabs_triang (sum n f) (f n)). lra.
Qed.

Lemma basis_same j : basis j j = 1.
Proof. unfold basis. now rewrite Nat.eqb_refl. Qed.
Lemma basis_other i j : i <> j -> basis j i = 0.
Proof. unfold basis. now destruct (Nat.eqb_spec i j). Qed.
Lemma basis_sym i j : basis j i = basis i j.
Proof. unfold basis. now rewrite Nat.eqb_sym. Qed.

Lemma sum_basis n j f : (j < n)%nat -> sum n (fun i => basis j i * f i) = f j.
Proof.
  induction n; simpl; intros Hj; [lia|]. destruct (Nat.eq_dec j n) as [->|].
  - rewrite basis_same, sum_zero; [ring|]. intros. rewrite basis_other by lia. ring.
  - rewrite IHn, basis_other by lia. ring.
Qed.

Lemma basis_total n j : (j < n)%nat -> sum n (basis j) = 1.
Proof. intros. rewrite <- (sum_basis n j (fun _ => 1)) by auto. termwise. ring. Qed.

Lemma sum_app n m f : sum (n + m) f = sum n f + sum m (fun i => f (n + i)%nat).
Proof. induction m; [rewrite Nat.add_0_r | rewrite Nat.add_succ_r]; simpl; lra. Qed.

Lemma stack_left {A} n (u v : nat -> A) i : (i < n)%nat -> stack n u v i = u i.
Proof. unfold stack. destruct (Nat.ltb_spec i n); auto; lia. Qed.
Lemma stack_right {A} n (u v : nat -> A) i : stack n u v (n + i) = v i.
Proof. unfold stack. destruct (Nat.ltb_spec (n + i) n); [|f_equal]; lia. Qed.
Lemma stack_last {A} n (u v : nat -> A) : stack n u v n = v O.
Proof. rewrite <- (stack_right n u v O). f_equal. lia. Qed.

Lemma each_stack n m (P : nat -> Prop) :
  each n P -> each m (fun i => P (n + i)%nat) -> each (n + m) P.
Proof.
  intros L H i Hi. destruct (lt_dec i n); auto. replace i with (n + (i - n))%nat by lia. apply H.
  lia.
Qed.

Lemma maximum_ge n f i : (i < n)%nat -> f i <= maximum n f.
Proof.
  induction n; simpl; intros; [lia|]. destruct (Nat.eq_dec i n) as [->|]; [apply Rmax_r|].
  eapply Rle_trans; [apply IHn; lia | apply Rmax_l].
Qed.

Lemma maximum_attained n f : (0 < n)%nat -> exists i, (i < n)%nat /\ maximum n f = f i.
Proof.
  induction n as [|[|n] IH]; intros; [lia | exists O; split; [lia | apply Rmax_left; simpl; lra] |].
  destruct IH as (i & Hi & E); [lia|].
  change (maximum (S (S n)) f) with (Rmax (maximum (S n) f) (f (S n))).
  apply Rmax_case; [exists i | exists (S n)]; split; auto.
Qed.

Lemma maximum_le n f c : (0 < n)%nat -> (forall i, (i < n)%nat -> f i <= c) -> maximum n f <= c.
Proof. intros Hn H. destruct (maximum_attained n f Hn) as (i & Hi & ->). auto. Qed.

Lemma maximum_ext n f g : (0 < n)%nat -> (forall i, (i < n)%nat -> f i = g i) ->
  maximum n f = maximum n g.
Proof.
  intros Hn H. apply Rle_antisym; apply maximum_le; auto; intros i Hi;
    [rewrite H by auto | rewrite <- H by auto]; now apply maximum_ge.
Qed.

(* Small facts about real numbers. *)

Ltac positive :=
  repeat first [ assumption | apply Rdiv_lt_0_compat | apply Rmult_lt_0_compat |
    apply Rinv_0_lt_compat
               | apply exp_pos | apply sqrt_lt_R0 | apply lt_0_INR; lia ]; try lra; try nra.

Ltac cases_abs := unfold Rabs in *; repeat destruct Rcase_abs; try lra.

Lemma div_le a b c : 0 < b -> a <= c * b -> a / b <= c.
Proof.
  intros. apply Rmult_le_reg_r with b; auto. now replace (a / b * b) with a by (field; lra).
Qed.
Lemma le_div a b c : 0 < b -> c * b <= a -> c <= a / b.
Proof.
  intros. apply Rmult_le_reg_r with b; auto. now replace (a / b * b) with a by (field; lra).
Qed.
Lemma div_lt a b c : 0 < b -> a < c * b -> a / b < c.
Proof.
  intros. apply Rmult_lt_reg_r with b; auto. now replace (a / b * b) with a by (field; lra).
Qed.
Lemma lt_div a b c : 0 < b -> c * b < a -> c < a / b.
Proof.
  intros. apply Rmult_lt_reg_r with b; auto. now replace (a / b * b) with a by (field; lra).
Qed.

Lemma ln_quotient a b : 0 < a -> 0 < b -> ln (a / b) = ln a - ln b.
Proof. intros. unfold Rdiv. rewrite ln_mult, ln_Rinv by positive. ring. Qed.

Lemma ln_lt_pred x : 0 < x -> x <> 1 -> ln x < x - 1.
Proof.
  intros H N. pose proof (exp_ineq1 (ln x) (ln_neq_0 x N H)) as E. rewrite exp_ln in E; lra.
Qed.

Lemma ln_le_pred x : 0 < x -> ln x <= x - 1.
Proof.
  intros. destruct (Req_dec x 1) as [->|]; [rewrite ln_1; lra | now apply Rlt_le, ln_lt_pred].
Qed.

(* Every point between two ends is a mixture of them. *)
Lemma between low high c :
  low <= c <= high -> exists k, 0 <= k <= 1 /\ c = (1 - k) * low + k * high.
Proof.
  intros H. destruct (Req_dec low high); [exists 0; lra|]. exists ((c - low) / (high - low)).
  repeat split; [apply le_div | apply div_le | field]; lra.
Qed.
