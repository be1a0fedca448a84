(* Substituting one head for another. z is an output, W a slot, and D the width of the model. *)
From Headproof Require Export Rows.

Definition slot_distance d D donor recipient W := norm D (mix d (sub donor recipient) W).

(* What H heads write, and the same heads with the output of h replaced. *)
Definition layer H d (z : matrix) (W : nat -> matrix) : vector :=
  fun k => sum H (fun h => mix d (z h) (W h) k).
Definition put (z : matrix) h new : matrix := fun g => if Nat.eqb g h then new else z g.

Theorem changes_add H d z z' W :
  sub (layer H d z' W) (layer H d z W) = layer H d (fun h => sub (z' h) (z h)) W.
Proof.
  extensionality k. unfold sub at 1, layer. rewrite <- sum_minus. termwise. now rewrite mix_sub.
Qed.

Theorem substitution_change H d D z W h new : (h < H)%nat ->
  norm D (sub (layer H d (put z h new) W) (layer H d z W)) = slot_distance d D new (z h) (W h).
Proof.
  intros Hh. rewrite changes_add. apply norm_ext. intros k _.
  rewrite <- (sum_basis H h (fun _ => mix d (sub new (z h)) (W h) k)) by auto.
  termwise. rewrite !mix_sub. unfold put, basis, sub. destruct (Nat.eqb_spec i h) as [->|]; ring.
Qed.

Theorem removal_change H d D z W h : (h < H)%nat ->
  norm D (sub (layer H d (put z h (fun _ => 0)) W) (layer H d z W)) = norm D (mix d (z h) (W h)).
Proof.
  intros. rewrite substitution_change by auto. unfold slot_distance.
  rewrite (mix_ext d _ (scale (-1) (z h))), mix_scale, norm_scale
    by (intros i _; unfold sub, scale; ring). cases_abs.
Qed.

Theorem slot_criterion d D donor recipient W :
  slot_distance d D donor recipient W < norm D (mix d recipient W) <->
  2 * dot D (mix d donor W) (mix d recipient W) > norm D (mix d donor W) ^ 2.
Proof.
  unfold slot_distance. rewrite mix_sub. set (u := mix d donor W). set (o := mix d recipient W).
  generalize (norm_sub_sq D u o) (norm_nonneg D (sub u o)) (norm_nonneg D o). split; nra.
Qed.

Definition best_gain D u o := dot D u o / dot D u u.

(* u is the donor's output in the recipient's slot, and o the recipient's own. *)
Theorem scaled_substitution D u o : 0 < norm D u -> 0 < norm D o ->
  let change := fun gain => norm D (sub (scale gain u) o) in
  change (best_gain D u o) = norm D o * sin (acos (cosine D u o)) /\
  (forall gain, change (best_gain D u o) <= change gain) /\ change (best_gain D u o) <= norm D o.
Proof.
  intros U O change. pose proof (cosine_bounds D u o U O) as C. pose proof (norm_sq D u) as Uu.
  assert (Best : forall gain, change (best_gain D u o) <= change gain).
  { intros g. apply sqrt_le_1_alt. bilinear. rewrite (dot_sym D o u). set (k := best_gain D u o).
    replace (dot D u o) with (k * dot D u u) by (unfold k, best_gain; field; nra).
    assert (0 <= dot D u u * (g - k) ^ 2)
      by (apply Rmult_le_pos; [apply dot_nonneg | apply pow2_ge_0]). lra. }
  repeat split; auto.
  - rewrite sin_acos by auto. apply norm_is; [apply Rmult_le_pos; [lra | apply sqrt_pos]|].
    rewrite Rpow_mult_distr, pow2_sqrt by (unfold Rsqr; nra). bilinear.
    unfold best_gain, Rsqr, cosine. rewrite (dot_sym D o u), <- !norm_sq. field. lra.
  - eapply Rle_trans; [apply (Best 0)|]. right. unfold change, norm. f_equal. bilinear. ring.
Qed.

Theorem slot_shared_values n d D p q V W :
  slot_distance d D (mix n p V) (mix n q V) W = norm D (mix n (sub p q) (product d V W)) /\
  (same n p q -> slot_distance d D (mix n p V) (mix n q V) W = 0).
Proof.
  unfold slot_distance. rewrite <- mix_sub, mix_mix. split; auto.
  intros E. apply norm_zero. intros k _. apply sum_zero. intros i Hi. unfold sub. rewrite E by auto.
  ring.
Qed.

Definition inverse d (M M' : matrix) := each d (fun i => same d (product d M M' i) (basis i)).

Lemma mix_inverse d z M M' W : inverse d M M' -> mix d (mix d z M) (product d M' W) = mix d z W.
Proof.
  intros I. rewrite <- mix_mix. apply mix_ext. intros k Hk.
  rewrite mix_mix, <- (sum_basis d k z) by auto.
  termwise. rewrite I, basis_sym by auto. ring.
Qed.

(* So the model, and the distance between any two projected outputs, stay as they were. *)
Theorem reparameterisation_keeps_output n d p V W M M' : inverse d M M' ->
  mix d (mix n p (product d V M)) (product d M' W) = mix d (mix n p V) W.
Proof. intros. rewrite <- (mix_mix n d p). now apply mix_inverse. Qed.

Theorem reparameterisation_keeps_slot n d D p V q V' W M M' : inverse d M M' ->
  slot_distance d D (mix n p (product d V M)) (mix n q (product d V' M)) (product d M' W)
  = slot_distance d D (mix n p V) (mix n q V') W.
Proof.
  intros. unfold slot_distance.
  now rewrite <- (mix_mix n d p), <- (mix_mix n d q), <- mix_sub, mix_inverse.
Qed.

Lemma slot_distance_first d D a b c : (0 < d)%nat -> (0 < D)%nat ->
  slot_distance d D (scale a (basis 0)) (scale b (basis 0)) (fun i => scale c (basis i))
    = Rabs (a - b) * Rabs c.
Proof.
  intros. unfold slot_distance.
  rewrite (mix_ext d _ (scale (a - b) (basis 0))) by (intros i _; unfold sub, scale; ring).
  rewrite mix_scale, mix_basis, !norm_scale, norm_basis by auto. ring.
Qed.

Theorem reparameterising_the_donor_changes_slot d D : (0 < d)%nat -> (0 < D)%nat ->
  exists donor recipient W M M', inverse d M M' /\
    slot_distance d D (mix d donor M) recipient W <> slot_distance d D donor recipient W.
Proof.
  intros. exists (basis 0), (scale 1 (basis 0)), (fun i => scale 1 (basis i)),
    (fun i => scale 2 (basis i)), (fun i => scale (1 / 2) (basis i)). split.
  - intros i Hi j Hj. unfold product. rewrite mix_scale, mix_basis by auto. unfold scale. lra.
  - rewrite mix_basis, slot_distance_first by auto.
    replace (basis 0) with (scale 1 (basis 0)) at 1 by (extensionality i; unfold scale; ring).
    rewrite slot_distance_first by auto. cases_abs.
Qed.

Theorem slot_distance_asymmetric d D : (0 < d)%nat -> (0 < D)%nat ->
  exists z z' W W', slot_distance d D z z' W' <> slot_distance d D z' z W.
Proof.
  intros. exists (scale 1 (basis 0)), (scale 2 (basis 0)), (fun i => scale 1 (basis i)),
    (fun i => scale 2 (basis i)).
  rewrite !slot_distance_first by auto. cases_abs.
Qed.

Theorem near_orthogonal D u v : 0 < norm D u -> 0 < norm D v ->
  Rabs (norm D (sub u v) ^ 2 - norm D u ^ 2 - norm D v ^ 2)
    <= Rabs (cosine D u v) * (norm D u ^ 2 + norm D v ^ 2).
Proof.
  intros U V. rewrite norm_sub_sq.
  replace (_ - norm D v ^ 2) with (- cosine D u v * (2 * norm D u * norm D v))
    by (unfold cosine; field; lra).
  rewrite Rabs_mult, Rabs_Ropp, (Rabs_pos_eq (2 * _ * _)) by nra.
  apply Rmult_le_compat_l; [apply Rabs_pos|]. pose proof (pow2_ge_0 (norm D u - norm D v)). lra.
Qed.
