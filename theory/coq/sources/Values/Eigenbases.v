(* The spectral interval again, with the eigenvectors as the rows of one matrix E. *)
From Headproof Require Export Spectra.

(* E' diag(l) E. *)
Definition synthesis m (E : matrix) (l : vector) : matrix :=
  fun i j => sum m (fun k => E k i * l k * E k j).

(* E' E projects onto the vectors of S m entries that sum to zero. *)
Definition sum_zero_basis m (E : matrix) :=
  each (S m) (fun i =>
    each (S m) (fun j => sum m (fun k => E k i * E k j) = basis i j - 1 / INR (S m))).

Definition minimum n (f : vector) := -1 * maximum n (scale (-1) f).

Lemma minimum_le n f i : (i < n)%nat -> minimum n f <= f i.
Proof. intros Hi. generalize (maximum_ge n (scale (-1) f) i Hi). unfold minimum, scale. lra. Qed.

Lemma minimum_attained n f : (0 < n)%nat -> exists i, (i < n)%nat /\ minimum n f = f i.
Proof.
  intros Hn. unfold minimum. destruct (maximum_attained n (scale (-1) f) Hn) as (i & Hi & ->).
  exists i. unfold scale. split; auto. ring.
Qed.

Lemma quadratic_synthesis n m G E l w : each n (fun i => same n (G i) (synthesis m E l i)) ->
  quadratic n G w = sum m (fun k => l k * dot n (E k) w ^ 2).
Proof.
  intros H. unfold quadratic. rewrite form_entries.
  transitivity (sum n (fun i => sum m (fun k => l k * dot n (E k) w * (E k i * w i)))).
  - termwise. summand (fun j => sum m (fun k => w i * w j * (E k i * l k * E k j)))
      by now rewrite H, sum_scale.
    rewrite sum_swap. termwise. unfold dot. rewrite <- sum_scale, <- sum_scale_r. termwise. ring.
  - rewrite sum_swap. termwise. rewrite sum_scale. unfold dot. ring.
Qed.

Lemma parseval m E w :
  sum_zero_basis m E -> sum (S m) w = 0 -> dot (S m) w w = sum m (fun k => dot (S m) (E k) w ^ 2).
Proof.
  intros B Z. summand (fun k => 1 * dot (S m) (E k) w ^ 2) by ring.
  rewrite <- (quadratic_synthesis (S m) m (fun i j => basis i j + - (1 / INR (S m)) + 0)).
  - rewrite only_sum_zero_matters by auto. apply dot_ext; auto. intros i Hi.
    rewrite <- (sum_basis _ i w Hi).
    termwise. rewrite basis_sym. ring.
  - intros i Hi j Hj. unfold synthesis. summand (fun k => E k i * E k j) by ring. rewrite B by auto.
    ring.
Qed.

Theorem spectral_bound_by_basis m d p q V E l low high :
  row (S m) p -> row (S m) q -> sum_zero_basis m E ->
  let C := fun i k => V i k - mean (S m) (fun j => V j k) in
  each (S m) (fun i => same (S m) (gram d C i) (synthesis m E l i)) ->
    each m (fun k => low <= l k <= high) ->
  low * dot (S m) (sub p q) (sub p q) <= distance (S m) d p V q V ^ 2
    <= high * dot (S m) (sub p q) (sub p q).
Proof.
  intros P Q B C Diagonal L.
  assert (Z : sum (S m) (sub p q) = 0) by auto using difference_total, row_weights.
  replace (distance (S m) d p V q V) with (distance (S m) d p C q C).
  - rewrite gram_identity, (quadratic_synthesis _ _ _ _ _ _ Diagonal), (parseval m E), <- !sum_scale
      by auto.
    split; apply sum_le; intros k Hk; apply Rmult_le_compat_r; try apply pow2_ge_0; now apply L.
  - rewrite !distance_shared. apply norm_ext. intros k _. unfold mix, C.
    summand (fun i => sub p q i * V i k - mean (S m) (fun j => V j k) * sub p q i) by ring. spread.
    rewrite Z. ring.
Qed.

Lemma sum_zero_basis_exists m : (0 < m)%nat -> exists E, sum_zero_basis m E.
Proof.
  intros Hm. assert (0 < INR m) by positive. set (r := sqrt (1 / INR (S m))).
  assert (Rr : r * r = 1 / INR (S m)) by (apply sqrt_sqrt, Rlt_le; positive).
  assert (Rm : INR m * (r * r) = 1 - r * r) by (rewrite Rr, S_INR; field; lra).
  set (c := (1 - r) / INR m). assert (Cm : INR m * c = 1 - r) by (unfold c; field; lra).
  assert (Cc : c * (1 + r) = r * r) by (apply Rmult_eq_reg_l with (INR m); nra).
  exists (fun k => prepend (- r) (fun j => basis j k - c)).
  intros [|i] Hi [|j] Hj; rewrite <- Rr; cbn [prepend].
  - spread. rewrite basis_same. lra.
  - spread. rewrite basis_total, basis_other, Cm by lia. ring.
  - spread. rewrite basis_total, basis_other, Cm by lia. ring.
  - summand (fun k => basis i k * (basis j k - c) - c * basis j k + c * c) by ring.
    rewrite sum_plus, sum_minus, sum_basis by lia. spread.
    rewrite basis_total, (basis_sym i j) by lia.
    change (basis (S i) (S j)) with (basis i j). nra.
Qed.

(* The coordinates of w can be turned into any others of the same length. *)
Lemma turn_basis m E w z : sum_zero_basis m E -> sum (S m) w = 0 -> dot m z z = dot (S m) w w ->
  exists E', sum_zero_basis m E' /\ each m (fun k => dot (S m) (E' k) w = z k).
Proof.
  intros B Z Length. set (y := fun k => dot (S m) (E k) w).
  assert (Y : dot m y y = dot m z z)
    by (rewrite Length, (parseval m E) by auto; termwise; unfold y; ring).
  destruct (dot_nonneg m (sub y z)) as [Apart | Equal].
  2: { exists E. split; auto. intros k Hk. apply Rminus_diag_uniq, (dot_zero m (sub y z)); auto. }
  set (h := sub y z) in *. exists (fun k => mix m (reflect m h (basis k)) E).
  assert (Entry : forall k v, (k < m)%nat -> dot m (reflect m h (basis k)) v = reflect m h v k)
    by (intros; now rewrite <- reflect_adjoint, dot_basis).
  split.
  - intros i Hi j Hj. rewrite <- B by auto. fold (dot m (fun k => E k i) (fun k => E k j)).
    rewrite <- (reflect_isometry m h) by auto. termwise. now rewrite <- !Entry.
  - intros k Hk. rewrite dot_mix, Entry by auto. fold y. unfold h. now rewrite reflect_onto.
Qed.

Theorem spectral_attained_by_basis m l w k : (0 < m)%nat -> sum (S m) w = 0 -> 0 <= k <= 1 ->
  exists E, sum_zero_basis m E /\
    sum m (fun j => l j * Rsqr (dot (S m) (E j) w))
      = ((1 - k) * minimum m l + k * maximum m l) * dot (S m) w w.
Proof.
  intros Hm Z K. pose proof (dot_nonneg (S m) w). set (total := dot (S m) w w) in *.
  destruct (minimum_attained m l Hm) as (i & Hi & ->), (maximum_attained m l Hm) as (j & Hj & ->).
  set (squares := fun x => basis i x * ((1 - k) * total) + basis j x * (k * total)).
  assert (Root : forall x, sqrt (squares x) * sqrt (squares x) = squares x).
  { intros. apply sqrt_sqrt. unfold squares, basis. destruct (Nat.eqb x i), (Nat.eqb x j); nra. }
  destruct (sum_zero_basis_exists m Hm) as [E0 B0].
  destruct (turn_basis m E0 w (fun x => sqrt (squares x))) as (E & B & Turned); auto.
  - fold total. unfold dot. rewrite (sum_ext _ _ squares) by auto. unfold squares.
    rewrite sum_plus, !sum_basis by auto. ring.
  - exists E. split; auto.
    summand (fun x => basis i x * (l x * (1 - k) * total) + basis j x * (l x * k * total))
      by (unfold Rsqr; rewrite Turned, Root by auto; unfold squares; ring).
    rewrite sum_plus, !sum_basis by auto. ring.
Qed.
