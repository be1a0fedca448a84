(* The distances that two rows leave open when only the lengths of the values are known. *)
From Headproof Require Export Rows.

(* Between heads with values V and V', which are shared when V = V'. *)
Definition distance n d p V q V' := norm d (sub (mix n p V) (mix n q V')).
Definition within n d (V : matrix) r := each n (fun i => norm d (V i) <= r).
Definition has_norms n d (V : matrix) (r : vector) := each n (fun i => norm d (V i) = r i).

(* The interval of the lengths of a sum of n vectors with lengths w. *)
Definition in_polygon_range n w c := Rmax 0 (2 * maximum n w - sum n w) <= c <= sum n w.

Lemma distance_shared n d p q V : distance n d p V q V = norm d (mix n (sub p q) V).
Proof. unfold distance. now rewrite mix_sub. Qed.

Lemma mix_stack n m u v U V : mix (n + m) (stack n u v) (stack n U V) = add (mix n u U) (mix m v V).
Proof.
  extensionality k. unfold mix, add. rewrite sum_app.
  f_equal; termwise; now rewrite ?stack_right, ?stack_left.
Qed.

Lemma distance_own n d p V q V' :
  distance n d p V q V' = norm d (mix (n + n) (stack n p (scale (-1) q)) (stack n V V')).
Proof. rewrite mix_stack, mix_scale. apply norm_ext. intros k _. unfold sub, add, scale. ring. Qed.

Theorem gram_identity n d p q V : distance n d p V q V ^ 2 = quadratic n (gram d V) (sub p q).
Proof. unfold quadratic. now rewrite distance_shared, norm_sq, form_gram. Qed.

Theorem gram_identity_own n d p V q V' :
  distance n d p V q V' ^ 2 = quadratic (n + n) (gram d (stack n V V')) (stack n p (scale (-1) q)).
Proof. unfold quadratic. now rewrite distance_own, norm_sq, form_gram. Qed.

(* A radius. *)

Lemma norm_mix_within n d w V r : within n d V r -> norm d (mix n w V) <= r * norm1 n w.
Proof.
  intros H. eapply Rle_trans; [apply norm_mix|]. unfold norm1. rewrite <- sum_scale.
  apply sum_le. intros i Hi. specialize (H i Hi). pose proof (Rabs_pos (w i)). simpl in H. nra.
Qed.

Theorem radius_bound n d p q V r :
  within n d V r -> 0 <= distance n d p V q V <= r * norm1 n (sub p q).
Proof. intros. rewrite distance_shared. auto using norm_nonneg, norm_mix_within. Qed.

Definition sign x := if Rcase_abs x then -1 else 1.
Lemma sign_abs x : Rabs (sign x) = 1.
Proof. unfold sign. destruct (Rcase_abs x); cases_abs. Qed.
Lemma sign_times x : x * sign x = Rabs x.
Proof. unfold sign. cases_abs. Qed.

Lemma mix_collinear n w (c u : vector) : mix n w (fun i => scale (c i) u) = scale (dot n w c) u.
Proof. extensionality k. unfold mix, scale, dot. induction n; simpl; lra. Qed.

Theorem radius_attained n d p q r c : (0 < d)%nat -> 0 <= r -> 0 <= c <= r * norm1 n (sub p q) ->
  exists V, within n d V r /\ distance n d p V q V = c.
Proof.
  intros Hd Hr Hc. destruct (between _ _ _ Hc) as (k & Hk & E).
  exists (fun i => scale (k * r * sign (sub p q i)) (basis 0)). split.
  - intros i _. rewrite norm_scale, norm_basis, Rabs_mult, sign_abs, Rabs_pos_eq by (auto; nra).
    nra.
  - rewrite distance_shared, mix_collinear, norm_scale, norm_basis by auto. unfold dot.
    summand (fun i => k * r * Rabs (sub p q i)) by (rewrite <- sign_times; ring).
    rewrite sum_scale. fold (norm1 n (sub p q)). rewrite Rabs_pos_eq; lra.
Qed.

Lemma norm1_weights n p : weights n p -> norm1 n p = 1.
Proof. intros [P <-]. termwise. now apply Rabs_pos_eq, P. Qed.

Theorem unshared_bound n d p V q V' r : weights n p -> weights n q ->
  within n d V r -> within n d V' r -> 0 <= distance n d p V q V' <= 2 * r.
Proof.
  intros P Q H H'. split; [apply norm_nonneg|].
  rewrite distance_own, mix_stack, mix_scale. eapply Rle_trans; [apply norm_triangle|].
  apply (norm_mix_within n d p) in H. apply (norm_mix_within n d q) in H'.
  rewrite norm1_weights in H, H' by auto. rewrite norm_scale. cases_abs.
Qed.

Theorem unshared_attained n d p q r c :
  (0 < d)%nat -> weights n p -> weights n q -> 0 <= c <= 2 * r ->
  exists V V', within n d V r /\ within n d V' r /\ distance n d p V q V' = c.
Proof.
  intros Hd [_ P] [_ Q] Hc.
  exists (fun _ => scale (c / 2) (basis 0)), (fun _ => scale (- c / 2) (basis 0)).
  repeat split; try (intros i _; rewrite norm_scale, norm_basis by auto; cases_abs).
  unfold distance. rewrite (norm_ext _ _ (scale c (basis 0))).
  - rewrite norm_scale, norm_basis by auto. cases_abs.
  - intros k _. unfold sub, mix, scale. spread. rewrite P, Q. lra.
Qed.

(* Known norms. *)

Lemma norms_range n d w V : (0 < n)%nat ->
  in_polygon_range n (fun i => Rabs (w i) * norm d (V i)) (norm d (mix n w V)).
Proof.
  intros Hn. split; [|apply norm_mix]. apply Rmax_lub; [apply norm_nonneg|].
  destruct (maximum_attained n (fun i => Rabs (w i) * norm d (V i)) Hn) as (j & Hj & ->).
  (* The longest term is the whole sum less the others. *)
  set (others := sub (scale (w j) (basis j)) w).
  pose proof (norm_triangle d (mix n w V) (mix n others V)) as T.
  rewrite (norm_ext d _ (scale (w j) (V j))), norm_scale in T.
  2: { intros k _. unfold others. bilinear. rewrite mix_basis by auto. unfold add, sub. ring. }
  generalize (norm_mix n d others V).
  summand (fun i => Rabs (w i) * norm d (V i) - basis j i * (Rabs (w i) * norm d (V i))) by
    (replace (Rabs (others i)) with (Rabs (w i) - basis j i * Rabs (w i)); [ring|];
     unfold others, sub, scale, basis; destruct (Nat.eqb_spec i j) as [->|]; cases_abs).
  rewrite sum_minus, sum_basis by auto. lra.
Qed.

Lemma polygon_range_ext n w w' c :
  (0 < n)%nat -> same n w w' -> in_polygon_range n w c -> in_polygon_range n w' c.
Proof.
  intros Hn E. unfold in_polygon_range. now rewrite (sum_ext n w w'), (maximum_ext n w w').
Qed.

Theorem norms_bound n d p q V r : (0 < n)%nat -> has_norms n d V r ->
  in_polygon_range n (fun i => r i * Rabs (p i - q i)) (distance n d p V q V).
Proof.
  intros Hn H. rewrite distance_shared. eapply polygon_range_ext, norms_range; auto.
  intros i Hi. rewrite H by auto. apply Rmult_comm.
Qed.

Definition own_lengths n (p r q r' : vector) := stack n (fun i => r i * p i) (fun i => r' i * q i).

Lemma own_lengths_abs n p r q r' : weights n p -> weights n q ->
  same (n + n) (fun i => Rabs (stack n p (scale (-1) q) i) * stack n r r' i)
    (own_lengths n p r q r').
Proof.
  intros [P _] [Q _]. unfold own_lengths.
  apply each_stack; intros i Hi; rewrite ?stack_right, ?stack_left by auto;
    specialize (P i Hi); specialize (Q i Hi); unfold scale; simpl in *.
  - rewrite Rabs_pos_eq by auto. ring.
  - rewrite Rabs_left1 by lra. ring.
Qed.

Lemma weights_size n p : weights n p -> (0 < n)%nat.
Proof. intros [_ H]. destruct n; [simpl in H; lra | lia]. Qed.

Theorem norms_bound_own n d p V r q V' r' : weights n p -> weights n q ->
  has_norms n d V r -> has_norms n d V' r' ->
  in_polygon_range (n + n) (own_lengths n p r q r') (distance n d p V q V').
Proof.
  intros P Q H H'. pose proof (weights_size n p P).
  rewrite distance_own. eapply polygon_range_ext, norms_range; try lia.
  intros i Hi. rewrite <- own_lengths_abs by auto. f_equal.
  unfold stack. destruct (Nat.ltb_spec i n); [apply H | apply H']; lia.
Qed.

(* Two sides of lengths a and b close a triangle with any third side that is long and short enough.
   *)
Lemma close_triangle x y a b c :
  0 <= a -> 0 <= b -> x ^ 2 + y ^ 2 = a ^ 2 -> Rabs (a - b) <= c <= a + b ->
  exists u v, u ^ 2 + v ^ 2 = 1 /\ (x + b * u) ^ 2 + (y + b * v) ^ 2 = c ^ 2.
Proof.
  intros Ha Hb E Hc.
  assert (exists e f, e ^ 2 + f ^ 2 = 1 /\ x = a * e /\ y = a * f) as (e & f & U & -> & ->).
  { destruct Ha as [Ha | <-]; [exists (x / a), (y / a) | exists 1, 0; repeat split; nra].
    repeat split; field_simplify_eq; lra. }
  destruct (between ((a - b) ^ 2) ((a + b) ^ 2) (c ^ 2)) as (k & Hk & ->); [cases_abs; nra|].
  set (co := 2 * k - 1). set (si := sqrt (1 - co ^ 2)).
  assert (Si : si ^ 2 = 1 - co ^ 2) by (apply pow2_sqrt; unfold co; nra).
  exists (co * e - si * f), (co * f + si * e). split.
  - transitivity ((co ^ 2 + si ^ 2) * (e ^ 2 + f ^ 2)); [|rewrite U, Si]; ring.
  - transitivity (((a + b * co) ^ 2 + b ^ 2 * si ^ 2) * (e ^ 2 + f ^ 2));
      [|rewrite U, Si; unfold co]; ring.
Qed.

(* Directions (u i, v i) in the plane, one side at a time. *)
Lemma close_polygon n w : each n (fun i => 0 <= w i) -> forall c,
  0 <= c <= sum n w -> each n (fun i => 2 * w i - sum n w <= c) ->
  exists u v, each n (fun i => u i ^ 2 + v i ^ 2 = 1) /\ dot n w u ^ 2 + dot n w v ^ 2 = c ^ 2.
Proof.
  induction n; intros W c Hc L.
  { exists w, w. split; [intros i Hi; lia | unfold dot; simpl in *; nra]. }
  apply each_last in W as [W Wn]. apply each_last in L as [L Ln]. simpl in Hc, L, Ln.
  pose proof (sum_nonneg n w W). set (a := Rmin (sum n w) (c + w n)).
  assert (A : 0 <= a <= sum n w /\ Rabs (a - w n) <= c <= a + w n)
    by (unfold a, Rmin; destruct Rle_dec; cases_abs).
  destruct (IHn W a) as (u & v & U & E); [tauto | |].
  { intros i Hi. specialize (L i Hi). pose proof (term_le_sum n w i W Hi).
    apply Rmin_glb; simpl in L; lra. }
  destruct (close_triangle (dot n w u) (dot n w v) a (w n) c) as (x & y & U' & E'); try tauto.
  exists (stack n u (fun _ => x)), (stack n v (fun _ => y)). split.
  - intros i Hi. unfold stack. destruct (Nat.ltb_spec i n); auto.
  - rewrite <- E'. unfold dot. cbn [sum]. rewrite !stack_last.
    do 3 f_equal; termwise; now rewrite stack_left.
Qed.

Lemma norms_range_attained n d w r c : (2 <= d)%nat -> each n (fun i => 0 <= r i) ->
  in_polygon_range n (fun i => Rabs (w i) * r i) c ->
  exists V, has_norms n d V r /\ norm d (mix n w V) = c.
Proof.
  intros Hd Hr [Low High]. set (l := fun i => Rabs (w i) * r i) in *.
  pose proof (Rmax_l 0 (2 * maximum n l - sum n l)).
  pose proof (Rmax_r 0 (2 * maximum n l - sum n l)).
  destruct (close_polygon n l) with (c := c) as (u & v & U & E); [| lra | |].
  { intros i Hi. apply Rmult_le_pos; auto using Rabs_pos. }
  { intros i Hi. pose proof (maximum_ge n l i Hi). lra. }
  set (plane := fun x y => add (scale x (basis 0)) (scale y (basis 1))).
  assert (Plane : forall x y z, 0 <= z -> x ^ 2 + y ^ 2 = z ^ 2 -> norm d (plane x y) = z).
  { intros. apply norm_is; auto. unfold plane. bilinear. rewrite !dot_basis by lia.
    unfold basis; simpl. lra. }
  exists (fun i => scale (sign (w i) * r i) (plane (u i) (v i))). split.
  - intros i Hi. rewrite norm_scale, Rabs_mult, sign_abs, (Plane _ _ 1), Rabs_pos_eq; auto; try lra.
    rewrite U by auto. ring.
  - rewrite <- (Plane _ _ c ltac:(lra) E). apply norm_ext. intros k _.
    unfold plane, mix, add, scale, dot, l. rewrite <- !sum_scale_r, <- sum_plus. termwise.
    rewrite <- sign_times. ring.
Qed.

Theorem norms_attained n d p q r c : (0 < n)%nat -> (2 <= d)%nat -> each n (fun i => 0 <= r i) ->
  in_polygon_range n (fun i => r i * Rabs (p i - q i)) c ->
  exists V, has_norms n d V r /\ distance n d p V q V = c.
Proof.
  intros Hn Hd Hr Hc. destruct (norms_range_attained n d (sub p q) r c) as (V & ?); auto.
  - eapply polygon_range_ext; eauto. intros i _. apply Rmult_comm.
  - exists V. now rewrite distance_shared.
Qed.

Theorem norms_attained_own n d p r q r' c : (2 <= d)%nat -> weights n p -> weights n q ->
  each n (fun i => 0 <= r i) -> each n (fun i => 0 <= r' i) ->
  in_polygon_range (n + n) (own_lengths n p r q r') c ->
  exists V V', has_norms n d V r /\ has_norms n d V' r' /\ distance n d p V q V' = c.
Proof.
  intros Hd P Q Hr Hr' Hc. pose proof (weights_size n p P).
  destruct (norms_range_attained (n + n) d (stack n p (scale (-1) q)) (stack n r r') c)
    as (V & N & <-); auto.
  - apply each_stack; intros i Hi; rewrite ?stack_right, ?stack_left; auto.
  - eapply polygon_range_ext; eauto; [lia|]. intros i Hi. symmetry. now apply own_lengths_abs.
  - exists V, (fun i => V (n + i)%nat). repeat split; try (intros i Hi; rewrite N by lia).
    + now apply stack_left.
    + apply stack_right.
    + rewrite distance_own. apply norm_ext. intros k _. termwise. f_equal.
      unfold stack. destruct (Nat.ltb_spec i n); f_equal; lia.
Qed.

(* On a line, unit values give the rows (3/4, 1/4) and (1/4, 3/4) only the distances 0 and 1. *)
Theorem norms_gap_on_a_line : exists p q r c, row 2 p /\ row 2 q /\ each 2 (fun i => 0 < r i) /\
  in_polygon_range 2 (fun i => r i * Rabs (p i - q i)) c /\
  forall V, has_norms 2 1 V r -> distance 2 1 p V q V <> c.
Proof.
  exists (binary (3 / 4)), (binary (1 / 4)), (fun _ => 1), (1 / 2). do 2 (split; auto).
  split; [intros i _; lra|]. split.
  - unfold in_polygon_range. simpl. rewrite (Rabs_pos_eq (3 / 4 - _)), Rabs_left by lra.
    unfold Rmax. repeat destruct Rle_dec; lra.
  - intros V N E. generalize (norm_sq 1 (V O)) (norm_sq 1 (V 1%nat))
      (gram_identity 2 1 (binary (3 / 4)) (binary (1 / 4)) V).
    rewrite E, !N by lia. unfold quadratic, form, gram, dot, mix, sub. simpl. intros A B C.
    assert (V O O * V 1%nat O = 1 / 2) by lra. assert ((V O O * V 1%nat O) ^ 2 = 1) by nra. nra.
Qed.
