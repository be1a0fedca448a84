(* Inner products, norms, and products with matrices. Row i of a matrix V is the vector V i. *)
From Headproof Require Export Sums.

Definition add (u v : vector) : vector := fun i => u i + v i.
Definition sub (u v : vector) : vector := fun i => u i - v i.
Definition scale c (u : vector) : vector := fun i => c * u i.

Definition dot d (u v : vector) := sum d (fun k => u k * v k).
Definition norm d u := sqrt (dot d u u).
Definition norm1 n (u : vector) := sum n (fun i => Rabs (u i)).
Definition cosine d u v := dot d u v / (norm d u * norm d v).

(* The row vector w times the matrix V: a head's output, for a row w and values V. *)
Definition mix n (w : vector) (V : matrix) : vector := fun k => sum n (fun i => w i * V i k).
Definition product n (A B : matrix) : matrix := fun i => mix n (A i) B.
Definition gram d (V : matrix) : matrix := fun i j => dot d (V i) (V j).

(* u' G v, and w' G w. *)
Definition form n (G : matrix) u v := dot n (mix n u G) v.
Definition quadratic n G w := form n G w w.

Lemma dot_sym d u v : dot d u v = dot d v u.
Proof. termwise. ring. Qed.
Lemma dot_add_l d u v w : dot d (add u v) w = dot d u w + dot d v w.
Proof. unfold dot, add. induction d; simpl; lra. Qed.
Lemma dot_sub_l d u v w : dot d (sub u v) w = dot d u w - dot d v w.
Proof. unfold dot, sub. induction d; simpl; lra. Qed.
Lemma dot_scale_l d c u w : dot d (scale c u) w = c * dot d u w.
Proof. unfold dot, scale. induction d; simpl; lra. Qed.
Lemma dot_add_r d u v w : dot d w (add u v) = dot d w u + dot d w v.
Proof. unfold dot, add. induction d; simpl; lra. Qed.
Lemma dot_sub_r d u v w : dot d w (sub u v) = dot d w u - dot d w v.
Proof. unfold dot, sub. induction d; simpl; lra. Qed.
Lemma dot_scale_r d c u w : dot d w (scale c u) = c * dot d w u.
Proof. unfold dot, scale. induction d; simpl; lra. Qed.

Lemma mix_add n u v V : mix n (add u v) V = add (mix n u V) (mix n v V).
Proof. extensionality k. apply (dot_add_l n u v (fun i => V i k)). Qed.
Lemma mix_sub n u v V : mix n (sub u v) V = sub (mix n u V) (mix n v V).
Proof. extensionality k. apply (dot_sub_l n u v (fun i => V i k)). Qed.
Lemma mix_scale n c u V : mix n (scale c u) V = scale c (mix n u V).
Proof. extensionality k. apply (dot_scale_l n c u (fun i => V i k)). Qed.

Ltac bilinear :=
  repeat first [ rewrite mix_add | rewrite mix_sub | rewrite mix_scale
               | rewrite dot_add_l | rewrite dot_sub_l | rewrite dot_scale_l
               | rewrite dot_add_r | rewrite dot_sub_r | rewrite dot_scale_r ].

Lemma dot_ext d u v u' v' : same d u u' -> same d v v' -> dot d u v = dot d u' v'.
Proof. intros U V. termwise. now rewrite U, V. Qed.
Lemma norm_ext d u v : same d u v -> norm d u = norm d v.
Proof. intros H. unfold norm. f_equal. now apply dot_ext. Qed.
Lemma mix_ext n u v V : same n u v -> mix n u V = mix n v V.
Proof. intros H. extensionality k. termwise. now rewrite H. Qed.
Lemma mix_basis n j V : (j < n)%nat -> mix n (basis j) V = V j.
Proof. intros. extensionality k. now apply (sum_basis n j (fun i => V i k)). Qed.
Lemma dot_basis n j u : (j < n)%nat -> dot n (basis j) u = u j.
Proof. apply sum_basis. Qed.

Lemma dot_mix n d w V u : dot d (mix n w V) u = dot n w (fun i => dot d (V i) u).
Proof.
  unfold dot, mix. summand (fun k => sum n (fun i => w i * V i k * u k)) by now rewrite sum_scale_r.
  rewrite sum_swap. termwise. rewrite <- sum_scale. termwise. ring.
Qed.

Lemma mix_mix n d w V W : mix d (mix n w V) W = mix n w (product d V W).
Proof. extensionality k. apply (dot_mix n d w V (fun j => W j k)). Qed.

Lemma dot_nonneg d u : 0 <= dot d u u.
Proof. apply sum_nonneg. intros. nra. Qed.
Lemma dot_zero d u : dot d u u = 0 -> same d u (fun _ => 0).
Proof.
  intros H i Hi. apply (sum_zero_terms d (fun k => u k * u k)) with (i := i) in H; intros; auto;
    nra.
Qed.
Lemma dot_zero_l d u v : dot d u u = 0 -> dot d u v = 0.
Proof. intros H. apply sum_zero. intros i Hi. rewrite (dot_zero d u H i Hi). ring. Qed.

Lemma norm_nonneg d u : 0 <= norm d u.
Proof. apply sqrt_pos. Qed.
Lemma norm_sq d u : norm d u ^ 2 = dot d u u.
Proof. apply pow2_sqrt, dot_nonneg. Qed.
Lemma norm_is d u c : 0 <= c -> dot d u u = c ^ 2 -> norm d u = c.
Proof. intros H E. unfold norm. rewrite E. now apply sqrt_pow2. Qed.
Lemma norm_zero d u : same d u (fun _ => 0) -> norm d u = 0.
Proof.
  intros H. apply norm_is; [lra|]. unfold dot. rewrite sum_zero; [ring|]. intros.
  rewrite H; auto; ring.
Qed.
Lemma norm_scale d c u : norm d (scale c u) = Rabs c * norm d u.
Proof.
  apply norm_is; [apply Rmult_le_pos; auto using Rabs_pos, norm_nonneg|].
  bilinear. rewrite Rpow_mult_distr, norm_sq, pow2_abs. ring.
Qed.
Lemma norm_basis d j : (j < d)%nat -> norm d (basis j) = 1.
Proof. intros. apply norm_is; [lra|]. rewrite dot_basis, basis_same by auto. ring. Qed.

Lemma entry_le_norm d u i : (i < d)%nat -> Rabs (u i) <= norm d u.
Proof.
  intros. rewrite <- sqrt_Rsqr_abs. apply sqrt_le_1_alt.
  apply (term_le_sum d (fun k => u k * u k)); auto. intros. nra.
Qed.

Lemma norm_sub_sq d u v : norm d (sub u v) ^ 2 = norm d u ^ 2 + norm d v ^ 2 - 2 * dot d u v.
Proof. rewrite !norm_sq. bilinear. rewrite (dot_sym d v u). ring. Qed.

Theorem cauchy_schwarz d u v : Rabs (dot d u v) <= norm d u * norm d v.
Proof.
  unfold norm. rewrite <- sqrt_mult, <- sqrt_Rsqr_abs by apply dot_nonneg. apply sqrt_le_1_alt.
  unfold Rsqr.
  destruct (dot_nonneg d u) as [P|Z]; [|rewrite (dot_zero_l d u v), <- Z by auto; lra].
  generalize (dot_nonneg d (sub (scale (dot d u u) v) (scale (dot d u v) u))).
  bilinear. rewrite (dot_sym d v u). intros. apply Rmult_le_reg_l with (dot d u u); lra.
Qed.

Lemma norm_triangle d u v : norm d (add u v) <= norm d u + norm d v.
Proof.
  pose proof (norm_nonneg d u). pose proof (norm_nonneg d v).
  rewrite <- (sqrt_pow2 (norm d u + norm d v)) by lra. apply sqrt_le_1_alt.
  bilinear. rewrite (dot_sym d v u), <- !norm_sq.
  pose proof (cauchy_schwarz d u v). pose proof (Rle_abs (dot d u v)). lra.
Qed.

Lemma norm_mix n d w V : norm d (mix n w V) <= sum n (fun i => Rabs (w i) * norm d (V i)).
Proof.
  induction n; [rewrite norm_zero; [simpl; lra | now intros i _]|].
  change (mix (S n) w V) with (add (mix n w V) (scale (w n) (V n))).
  eapply Rle_trans; [apply norm_triangle|]. rewrite norm_scale. simpl. lra.
Qed.

Lemma cosine_bounds d u v : 0 < norm d u -> 0 < norm d v -> -1 <= cosine d u v <= 1.
Proof.
  intros. pose proof (cauchy_schwarz d u v). split; [apply le_div | apply div_le]; try positive;
    cases_abs.
Qed.

Lemma form_gram n d V u v : form n (gram d V) u v = dot d (mix n u V) (mix n v V).
Proof.
  unfold form. rewrite !dot_mix. apply dot_ext; intros i _; auto.
  rewrite (dot_sym d), dot_mix, dot_sym. apply dot_ext; intros j _; auto. apply dot_sym.
Qed.

Definition symmetric n (G : matrix) := each n (fun i => each n (fun j => G i j = G j i)).

Lemma form_entries n G u v : form n G u v = sum n (fun i => sum n (fun j => u i * v j * G i j)).
Proof.
  unfold form. rewrite dot_mix. termwise. unfold dot. rewrite <- sum_scale. termwise. ring.
Qed.

Lemma form_sym n G u v : symmetric n G -> form n G u v = form n G v u.
Proof.
  intros Sym. rewrite !form_entries, sum_swap. termwise. termwise. rewrite Sym by auto. ring.
Qed.

Lemma form_ext n G u v u' v' : same n u u' -> same n v v' -> form n G u v = form n G u' v'.
Proof.
  intros U V. unfold form. rewrite (mix_ext n u u') by auto. apply dot_ext; auto. now intros i _.
Qed.

Lemma form_basis n G i j : (i < n)%nat -> (j < n)%nat -> form n G (basis i) (basis j) = G i j.
Proof. intros. unfold form. now rewrite mix_basis, dot_sym, dot_basis. Qed.

Lemma form_add_l n G u v w : form n G (add u v) w = form n G u w + form n G v w.
Proof. unfold form. now bilinear. Qed.
Lemma form_add_r n G u v w : form n G w (add u v) = form n G w u + form n G w v.
Proof. unfold form. now bilinear. Qed.
Lemma form_scale_l n G c u w : form n G (scale c u) w = c * form n G u w.
Proof. unfold form. now bilinear. Qed.
Lemma form_scale_r n G c u w : form n G w (scale c u) = c * form n G w u.
Proof. unfold form. now bilinear. Qed.

Lemma quadratic_combination n G a u b v : symmetric n G ->
  quadratic n G (add (scale a u) (scale b v))
  = a ^ 2 * quadratic n G u + 2 * a * b * form n G u v + b ^ 2 * quadratic n G v.
Proof.
  intros Sym. unfold quadratic. rewrite form_add_l, !form_add_r, !form_scale_l, !form_scale_r.
  rewrite (form_sym n G v u Sym). ring.
Qed.

Lemma form_mix n m G U c e :
  form n G (mix m c U) (mix m e U) = form m (fun k l => form n G (U k) (U l)) c e.
Proof.
  unfold form at 1 2. rewrite mix_mix, !dot_mix. apply dot_ext; intros k _; auto.
  rewrite (dot_sym n), dot_mix, dot_sym. apply dot_ext; intros l _; auto. apply dot_sym.
Qed.

Lemma gram_symmetric n d V : symmetric n (gram d V).
Proof. intros i _ j _. apply dot_sym. Qed.
