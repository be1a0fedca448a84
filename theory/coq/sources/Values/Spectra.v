(* Known eigenvalues on the subspace of vectors that sum to zero. *)
From Headproof Require Export Intervals.

Definition in_span n m (U : matrix) w := exists c, same n w (mix m c U).

(* U 0, ..., U (m - 1) are orthonormal and diagonalise the form of G, with eigenvalues l. *)
Definition eigenvectors n G m (U : matrix) (l : vector) :=
  each m (fun j => each m (fun k => dot n (U j) (U k) = basis j k /\
    form n G (U j) (U k) = basis j k * l j)).

Definition spectrum n G m U l :=
  eigenvectors n G m U l /\ each m (fun k => sum n (U k) = 0) /\ forall w, sum n w = 0 ->
    in_span n m U w.

Theorem only_sum_zero_matters n G (a b : vector) w : sum n w = 0 ->
  quadratic n (fun i j => G i j + a i + b j) w = quadratic n G w.
Proof.
  intros Z. unfold quadratic. rewrite !form_entries.
  summand (fun i => sum n (fun j => w i * w j * G i j) + w i * a i * sum n w + w i * dot n w b)
    by (unfold dot; rewrite <- !sum_scale, <- !sum_plus; termwise; ring).
  spread. rewrite Z. ring.
Qed.

Lemma form_diagonal m G l c : each m (fun j => each m (fun k => G j k = basis j k * l j)) ->
  form m G c c = sum m (fun j => l j * c j ^ 2).
Proof.
  intros H. rewrite form_entries. termwise.
  summand (fun j => basis i j * (l i * c i * c j)) by (rewrite H by auto; ring).
  rewrite sum_basis by auto. ring.
Qed.

Lemma rayleigh n G m U l low high w : eigenvectors n G m U l -> in_span n m U w ->
  each m (fun k => low <= l k <= high) -> low * norm n w ^ 2 <= quadratic n G w
    <= high * norm n w ^ 2.
Proof.
  intros E [c W] L. unfold quadratic.
  rewrite (norm_ext _ _ _ W), (form_ext _ _ _ _ _ _ W W), norm_sq, form_mix, <- form_gram.
  rewrite (form_diagonal m (gram n U) (fun _ => 1)), (form_diagonal m _ l).
  - rewrite <- !sum_scale. split; apply sum_le; intros k Hk; specialize (L k Hk); simpl in L; nra.
  - intros j Hj k Hk. now apply E.
  - intros j Hj k Hk. rewrite Rmult_1_r. now apply E.
Qed.

Theorem spectral_bound n d p q V m U l low high : weights n p -> weights n q ->
  spectrum n (gram d V) m U l -> each m (fun k => low <= l k <= high) ->
  low * norm n (sub p q) ^ 2 <= distance n d p V q V ^ 2 <= high * norm n (sub p q) ^ 2.
Proof.
  intros P Q (E & _ & Span) L. rewrite gram_identity. eapply rayleigh; eauto using difference_total.
Qed.

(* A product of two reflections whose mirrors sum to zero is a rotation within that subspace. *)
Definition reflect n h w := sub w (scale (2 * dot n h w / dot n h h) h).
Definition mirror n h := sum n h = 0 /\ 0 < dot n h h.
Definition rotate_values n h h' (V : matrix) : matrix :=
  fun i k => reflect n h (reflect n h' (fun j => V j k)) i.

Lemma reflect_adjoint n h u v : dot n u (reflect n h v) = dot n (reflect n h u) v.
Proof. unfold reflect. bilinear. rewrite (dot_sym n u h). unfold Rdiv. ring. Qed.

Lemma reflect_isometry n h u v : 0 < dot n h h -> dot n (reflect n h u) (reflect n h v) = dot n u v.
Proof. intros. unfold reflect. bilinear. rewrite (dot_sym n u h). field. lra. Qed.

Lemma reflect_twice n h w : 0 < dot n h h -> reflect n h (reflect n h w) = w.
Proof.
  intros. unfold reflect at 1. unfold reflect at 2. bilinear.
  extensionality i. unfold reflect, sub, scale. field. lra.
Qed.

Lemma reflect_onto n u v : dot n u u = dot n v v -> 0 < dot n (sub u v) (sub u v) ->
  reflect n (sub u v) u = v.
Proof.
  intros E. unfold reflect. bilinear. rewrite <- E, (dot_sym n v u). intros.
  extensionality i. unfold sub, scale. field. lra.
Qed.

Lemma mix_rotated n h h' w V :
  mix n w (rotate_values n h h' V) = mix n (reflect n h' (reflect n h w)) V.
Proof.
  extensionality k. change (dot n w (reflect n h (reflect n h' (fun j => V j k)))
    = dot n (reflect n h' (reflect n h w)) (fun j => V j k)). now rewrite !reflect_adjoint.
Qed.

(* Two eigenvalues need n >= 3. Every value between them is then attained by rotating the values. *)
Theorem spectral_attained n d p q V u v low high c : weights n p -> weights n q ->
  sum n u = 0 -> sum n v = 0 -> dot n u u = 1 -> dot n v v = 1 -> dot n u v = 0 ->
  quadratic n (gram d V) u = low -> quadratic n (gram d V) v = high -> form n (gram d V) u v = 0 ->
  low * norm n (sub p q) ^ 2 <= c <= high * norm n (sub p q) ^ 2 ->
  exists h h', mirror n h /\ mirror n h' /\
    let V' := rotate_values n h h' V in distance n d p V' q V' ^ 2 = c.
Proof.
  intros P Q Su Sv Uu Vv Uv Low High Cross Hc. pose proof (difference_total n p q P Q) as Sw.
  rewrite norm_sq in Hc. set (w := sub p q) in *. pose proof (dot_nonneg n w).
  destruct (between _ _ _ Hc) as (k & Hk & Ec).
  set (a := sqrt ((1 - k) * dot n w w)).
  assert (A : a ^ 2 = (1 - k) * dot n w w) by (apply pow2_sqrt; nra).
  set (b := sqrt (k * dot n w w)). assert (B : b ^ 2 = k * dot n w w) by (apply pow2_sqrt; nra).
  assert (Value : forall a', a' ^ 2 = a ^ 2 -> quadratic n (gram d V) (add (scale a' u) (scale b v))
    = c).
  { intros a' E. rewrite quadratic_combination, Low, High, Cross, E, A, B by apply gram_symmetric.
    lra. }
  assert (Rotated : forall h h',
    distance n d p (rotate_values n h h' V) q (rotate_values n h h' V) ^ 2
                                 = quadratic n (gram d V) (reflect n h' (reflect n h w))).
  { intros. unfold quadratic. now rewrite distance_shared, mix_rotated, norm_sq, form_gram. }
  set (target := add (scale a u) (scale b v)). assert (Mu : mirror n u) by (split; lra).
  destruct (dot_nonneg n (sub w target)) as [Apart | Equal].
  - exists (sub w target), u. split; [|split]; auto.
    + split; auto. unfold sub, target, add, scale. spread. rewrite Sw, Su, Sv. ring.
    + cbv zeta. rewrite Rotated, reflect_onto; auto.
      * rewrite <- (Value (- a)) by ring. f_equal. unfold reflect, target. bilinear. rewrite Uu, Uv.
        extensionality i. unfold sub, add, scale. field.
      * unfold target. bilinear. rewrite (dot_sym n v u), Uu, Vv, Uv. lra.
  - exists u, u. do 2 (split; auto). cbv zeta. rewrite Rotated, reflect_twice, <- (Value a) by lra.
    apply form_ext; intros i Hi; apply Rminus_diag_uniq, (dot_zero n (sub w target)); auto.
Qed.

(* The hypothesis `spectrum` can be met: on two tokens every G has one. *)
Example spectrum_exists G : exists U l, spectrum 2 G 1 U l.
Proof.
  set (c := sqrt (1 / 2)). assert (C : c * c = 1 / 2) by (apply sqrt_sqrt; lra).
  set (u := fun i => match i with O => c | _ => - c end).
  exists (fun _ => u), (fun _ => form 2 G u u). split; [|split].
  - intros [|j] Hj [|k] Hk; try lia. rewrite basis_same. split; [unfold dot; simpl|]; lra.
  - intros k _. simpl. lra.
  - intros w Z. simpl in Z. exists (fun _ => 2 * c * w O).
    assert (c * c * w O = w O / 2) by (rewrite C; lra).
    intros [|[|i]] Hi; try lia; unfold mix; simpl; lra.
Qed.
