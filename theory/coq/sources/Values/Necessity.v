(* What distances say about the Gram matrix, and why rows alone cannot pick a neighbour. *)
From Headproof Require Export Spectra.

Lemma polarise n G G' u v : symmetric n G -> symmetric n G' ->
  quadratic n G u = quadratic n G' u -> quadratic n G v = quadratic n G' v ->
  quadratic n G (sub u v) = quadratic n G' (sub u v) -> form n G u v = form n G' u v.
Proof.
  intros Sym Sym' U V.
  replace (sub u v) with (add (scale 1 u) (scale (-1) v))
    by (extensionality i; unfold add, sub, scale; ring).
  rewrite !quadratic_combination by auto. lra.
Qed.

Lemma sum_zero_is_difference n w : (0 < n)%nat -> sum n w = 0 ->
  exists p q c, row n p /\ row n q /\ w = scale c (sub p q).
Proof.
  intros Hn Z. pose proof (norm_nonneg n w). assert (0 < INR n) by positive.
  exists (fun i => (1 + w i / (1 + norm n w)) / INR n), (uniform n), (INR n * (1 + norm n w)).
  split; [split | split; auto].
  - intros i Hi. pose proof (entry_le_norm n w i Hi).
    assert (-1 < w i / (1 + norm n w)) by (apply lt_div; cases_abs). positive.
  - spread. rewrite Z. field. lra.
  - extensionality i. unfold scale, sub, uniform. field. lra.
Qed.

Theorem distances_fix_gram n d d' V V' : (0 < n)%nat ->
  (forall p q, row n p -> row n q -> distance n d p V q V = distance n d' p V' q V') ->
  forall u v, sum n u = 0 -> sum n v = 0 -> form n (gram d V) u v = form n (gram d' V') u v.
Proof.
  intros Hn H.
  assert (Q : forall w, sum n w = 0 -> quadratic n (gram d V) w = quadratic n (gram d' V') w).
  { intros w Z. destruct (sum_zero_is_difference n w Hn Z) as (p & q & c & P & Q & ->).
    unfold quadratic. rewrite !form_scale_l, !form_scale_r. do 2 f_equal.
    generalize (gram_identity n d p q V) (gram_identity n d' p q V'). rewrite H by auto.
    unfold quadratic. lra. }
  intros u v U W. apply polarise; auto using gram_symmetric. apply Q. unfold sub. spread. lra.
Qed.

(* Of m observed rows P 0, ..., P (m - 1). *)
Definition differences (P : matrix) : matrix := fun j => sub (P j) (P O).
Definition same_distances n m (P : matrix) d V d' V' :=
  each m (fun j => each m (fun k => distance n d (P j) V (P k) V
    = distance n d' (P j) V' (P k) V')).

Theorem observed_rows_fix_span n m P d V d' V' u v : same_distances n m P d V d' V' ->
  in_span n m (differences P) u -> in_span n m (differences P) v ->
  form n (gram d V) u v = form n (gram d' V') u v.
Proof.
  intros H [a U] [b W]. rewrite !(form_ext _ _ _ _ _ _ U W), !form_mix, !(form_entries m).
  apply sum_ext; intros j Hj. apply sum_ext; intros k Hk. f_equal.
  apply polarise; auto using gram_symmetric; unfold differences.
  3: replace (sub (sub (P j) (P O)) _) with (sub (P j) (P k))
    by (extensionality i; unfold sub; ring).
  all: rewrite <- !gram_identity, H by lia; reflexivity.
Qed.

Lemma dot_span n m U c u : each m (fun j => dot n (U j) u = 0) -> dot n (mix m c U) u = 0.
Proof. intros H. rewrite dot_mix. apply sum_zero. intros. rewrite H by auto. ring. Qed.

(* Gram-Schmidt. *)
Lemma projection n m U : forall w, exists c, each m (fun j => dot n (U j) (sub w (mix m c U)) = 0).
Proof.
  induction m; intros w; [exists w; intros j Hj; lia|].
  destruct (IHm w) as [a A], (IHm (U m)) as [b B].
  set (r := sub w (mix m a U)) in *. set (e := sub (U m) (mix m b U)) in *.
  set (k := dot n e r / dot n e e). exists (stack m (sub a (scale k b)) (fun _ => k)).
  replace (sub w _) with (sub r (scale k e)).
  - intros j Hj. rewrite dot_sub_r, dot_scale_r.
    destruct (Nat.eq_dec j m) as [->|]; [|rewrite A, B by lia; ring].
    replace (U m) with (add e (mix m b U)) by (extensionality i; unfold e, add, sub; ring).
    rewrite !dot_add_l, !dot_span by auto. unfold k.
    destruct (Req_dec (dot n e e) 0) as [Z|];
      [rewrite (dot_zero_l n e r), Z by auto; ring | now field].
  - change (mix (S m) ?c U) with (add (mix m c U) (scale (c m) (U m))).
    rewrite stack_last, (mix_ext m _ (sub a (scale k b))) by (intros j Hj; now apply stack_left).
    bilinear. extensionality i. unfold r, e, sub, add, scale. ring.
Qed.

Lemma separating_vector n m U w : ~ in_span n m U w ->
  exists u, each m (fun j => dot n (U j) u = 0) /\ 0 < dot n w u.
Proof.
  intros N. destruct (projection n m U w) as [c C]. set (u := sub w (mix m c U)) in *.
  exists u. split; auto. destruct (dot_nonneg n u) as [P | Z].
  - unfold u at 1 in P. rewrite dot_sub_l, dot_span in P by auto. lra.
  - destruct N. exists c. intros i Hi. apply Rminus_diag_uniq, (dot_zero n u); auto.
Qed.

(* One more coordinate in the values changes G at w, and no observed distance. *)
Theorem observed_rows_fix_no_more n m P d V w : ~ in_span n m (differences P) w ->
  exists V', same_distances n m P d V (S d) V' /\
    quadratic n (gram d V) w < quadratic n (gram (S d) V') w.
Proof.
  intros N. destruct (separating_vector _ _ _ _ N) as (u & U & W).
  set (V' := fun i => stack d (V i) (fun _ => u i)). exists V'.
  assert (E : forall x, dot (S d) (mix n x V') (mix n x V')
    = dot d (mix n x V) (mix n x V) + dot n x u ^ 2).
  { intros x. unfold dot at 1. cbn [sum]. replace (mix n x V' d) with (dot n x u).
    - f_equal; [|ring]. termwise. f_equal; termwise; unfold V'; now rewrite stack_left.
    - termwise. unfold V'. now rewrite stack_last. }
  split.
  - intros j Hj k Hk. rewrite !distance_shared. unfold norm. f_equal. rewrite E.
    generalize (U j Hj) (U k Hk). unfold differences. rewrite !dot_sub_l. nra.
  - unfold quadratic. rewrite !form_gram, E. nra.
Qed.

Definition independent n u v := forall a b, same n (scale a u) (scale b v) -> a = 0 /\ b = 0.

Lemma nearer n d p q r : (0 < d)%nat -> independent n (sub p q) (sub p r) ->
  exists V, distance n d p V q V < distance n d p V r V.
Proof.
  intros Hd I. destruct (separating_vector n 1 (fun _ => sub p q) (sub p r)) as (u & U & W).
  - intros [c C]. destruct (I (c O) 1); [|lra]. intros i Hi. unfold scale. rewrite C by auto.
    unfold mix. simpl. ring.
  - exists (fun i => scale (u i) (basis 0)).
    rewrite !distance_shared, !mix_collinear, !norm_scale, norm_basis, (U O) by auto. cases_abs.
Qed.

Theorem neighbour_reversal n d p q r : (0 < d)%nat -> independent n (sub p q) (sub p r) ->
  (exists V, distance n d p V q V < distance n d p V r V) /\
  (exists V, distance n d p V r V < distance n d p V q V).
Proof.
  intros Hd I. split; apply nearer; auto. intros a b E. apply and_comm, I. intros i Hi. symmetry.
  auto.
Qed.

Example independent_rows_exist :
  exists p q r, row 3 p /\ row 3 q /\ row 3 r /\ independent 3 (sub p q) (sub p r).
Proof.
  exists (join (1 / 2) (binary (1 / 2))), (join (1 / 4) (binary (1 / 2))),
    (join (1 / 2) (binary (1 / 4))).
  do 3 (split; auto). intros a b E. generalize (E O ltac:(lia)) (E 1%nat ltac:(lia)).
  unfold scale, sub. simpl. lra.
Qed.

(* Whatever a rule answers from the rows, some values make it wrong. *)
Theorem no_rule_picks_the_neighbour n d p q r (q_is_nearer : Prop) :
  (0 < d)%nat -> independent n (sub p q) (sub p r) ->
  ~ forall V, q_is_nearer <-> distance n d p V q V < distance n d p V r V.
Proof.
  intros Hd I H. destruct (neighbour_reversal n d p q r Hd I) as [[V A] [V' B]].
  apply H, (H V') in A. lra.
Qed.
