(* Bolzano-Weierstrass for matrices, stated with filters so that no subsequence need be chosen. *)
From Headproof Require Export Sums.

Section Filters.
  Context {A : Type}.
  Implicit Type F : (A -> Prop) -> Prop.

  (* F P reads "eventually P". *)
  Record filter F := {
    always : F (fun _ => True);
    both : forall P Q R : A -> Prop, F P -> F Q -> (forall x, P x -> Q x -> R x) -> F R;
    sometime : forall P, F P -> exists x, P x }.

  Definition refines F' F := filter F' /\ forall P, F P -> F' P.
  Definition tends F (f : A -> R) l := forall e, 0 < e -> F (fun x => Rabs (f x - l) < e).

  Lemma weaken F (P Q : A -> Prop) : filter F -> F P -> (forall x, P x -> Q x) -> F Q.
  Proof. intros H HP I. apply (both F H P P); auto. Qed.

  Lemma tends_const F c : filter F -> tends F (fun _ => c) c.
  Proof. intros H e He. apply (weaken F _ _ H (always F H)). intros. cases_abs. Qed.

  Lemma tends_plus F f g k l :
    filter F -> tends F f k -> tends F g l -> tends F (fun x => f x + g x) (k + l).
  Proof.
    intros H Tf Tg e He. apply (both F H _ _ _ (Tf (e / 2) ltac:(lra)) (Tg (e / 2) ltac:(lra))).
    intros. cases_abs.
  Qed.

  Lemma tends_scale F c f l : filter F -> tends F f l -> tends F (fun x => c * f x) (c * l).
  Proof.
    intros H T e He. pose proof (Rabs_pos c). set (r := e / (Rabs c + 1)).
    assert (0 < r /\ r * (Rabs c + 1) = e) as [Hr E] by (unfold r; split; [positive | field; lra]).
    apply (weaken F _ _ H (T r Hr)). intros. rewrite <- Rmult_minus_distr_l, Rabs_mult. nra.
  Qed.

  Lemma tends_sum F n (f : A -> vector) l : filter F ->
    each n (fun i => tends F (fun x => f x i) (l i)) -> tends F (fun x => sum n (f x)) (sum n l).
  Proof.
    intros H. induction n; intros T; [exact (tends_const F 0 H)|]. apply each_last in T as [? ?].
    apply tends_plus; auto.
  Qed.

  Lemma tends_le F f g k l : filter F -> tends F f k -> tends F g l -> F (fun x => f x <= g x) ->
    k <= l.
  Proof.
    intros H Tf Tg L. apply Rnot_lt_le. intros N.
    assert (Far : F (fun x => g x < f x)).
    { apply (both F H _ _ _ (Tf ((k - l) / 2) ltac:(lra)) (Tg ((k - l) / 2) ltac:(lra))). intros.
      cases_abs. }
    destruct (sometime F H (fun _ => False)); auto. apply (both F H _ _ _ L Far). intros. lra.
  Qed.

  (* The limit inferior is a cluster point. *)
  Lemma bounded_clusters F f b :
    filter F -> F (fun x => Rabs (f x) <= b) -> exists F' l, refines F' F /\ tends F' f l.
  Proof.
    intros H B. destruct (completeness (fun t => F (fun x => t <= f x))) as (l & Upper & Least).
    { exists b. intros t T. destruct (sometime F H (fun _ => t <= b)); auto.
      apply (both F H _ _ _ B T). intros. cases_abs. }
    { exists (- b). apply (weaken F _ _ H B). intros. cases_abs. }
    exists (fun P : A -> Prop => exists e, 0 < e /\ F (fun x => Rabs (f x - l) < e -> P x)), l.
    assert (Finer : forall P, F P -> exists e, 0 < e /\ F (fun x => Rabs (f x - l) < e -> P x)).
    { intros P HP. exists 1. split; [lra|]. apply (weaken F _ _ H HP). auto. }
    split; [split; [split|]|]; auto.
    - apply Finer, always, H.
    - intros P Q R (e & He & HP) (e' & He' & HQ) I. exists (Rmin e e').
      split; [now apply Rmin_pos|].
      apply (both F H _ _ _ HP HQ). intros x ? ? [? ?]%Rmin_Rgt. auto.
    - intros P (e & He & HP). apply NNPP. intros N.
      assert (l <= l - e); [|lra]. apply Least. intros t T. apply Rnot_lt_le. intros Ht.
      assert (l + e <= l); [|lra]. apply Upper, (both F H _ _ _ HP T). intros x I ?.
      apply Rnot_lt_le. intros ?. apply N. exists x. apply I. cases_abs.
    - intros e He. exists e. split; auto. apply (weaken F _ _ H (always F H)). auto.
  Qed.

  Lemma refine_each {X} (x0 : X) n (P : nat -> ((A -> Prop) -> Prop) -> X -> Prop) F : filter F ->
    (forall i F1 F2 x, refines F2 F1 -> P i F1 x -> P i F2 x) ->
    each n (fun i => forall F1, refines F1 F -> exists F2 x, refines F2 F1 /\ P i F2 x) ->
    exists F' xs, refines F' F /\ each n (fun i => P i F' (xs i)).
  Proof.
    intros H Keep. induction n; intros Step.
    { exists F, (fun _ => x0). split; [split; auto | intros i Hi; lia]. }
    apply each_last in Step as [Step Last]. destruct (IHn Step) as (F1 & xs & R1 & P1).
    destruct (Last F1 R1) as (F2 & x & R2 & P2). exists F2, (stack n xs (fun _ => x)). split.
    - destruct R1, R2. split; auto.
    - intros i Hi. unfold stack. destruct (Nat.ltb_spec i n); [eauto | now replace i with n by lia].
  Qed.

  Theorem bounded_matrices_cluster n F (G : A -> matrix) b : filter F ->
    each n (fun i => each n (fun j => F (fun x => Rabs (G x i j) <= b))) ->
    exists F' (L : matrix), refines F' F /\
      each n (fun i => each n (fun j => tends F' (fun x => G x i j) (L i j))).
  Proof.
    intros H B.
    apply (refine_each (fun _ => 0) n (fun i F' l =>
      each n (fun j => tends F' (fun x => G x i j) (l j)))); auto.
    { intros i F1 F2 l [_ R] T j Hj e He. now apply R, T. }
    intros i Hi F1 [H1 R1]. apply (refine_each 0 n (fun j F' l => tends F' (fun x => G x i j) l));
      auto.
    { intros j F2 F3 l [_ R] T e He. now apply R, T. }
    intros j Hj F2 [H2 R2]. apply bounded_clusters with b; auto. now apply R2, R1, B.
  Qed.
End Filters.
