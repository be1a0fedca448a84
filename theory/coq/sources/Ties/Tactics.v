(* What every tie needs: the domain conditions of a traced claim, and Python's way with content. *)
From Headproof Require Export Divergences.

(* Shows that divisors, and the arguments of ln and sqrt, are in their domains. *)
Ltac defined :=
  cbv beta;
  solve [ assumption | lazymatch goal with
    | |- True => exact I
    | |- _ /\ _ => split; defined
    | |- each _ _ => let i := fresh "i" in let Hi := fresh "Hi" in intros i Hi; defined
    | |- _ <> 0 => apply Rgt_not_eq; unfold Rgt; defined
    | |- 0 <= Rsqr _ => apply Rle_0_sqr
    | |- 0 <= sum _ _ => apply sum_nonneg; intros; defined
    | |- 0 <= ?a * ?b => apply Rmult_le_pos; defined
    | |- 0 <= _ => apply Rlt_le; defined
    | |- 0 < sum _ _ => apply sum_pos; [lia | intros; defined]
    | |- 0 < Rsqr _ => apply Rsqr_pos_lt; defined
    | |- 0 < _ + _ => apply Rplus_lt_0_compat; defined
    | |- 0 < _ * _ => apply Rmult_lt_0_compat; defined
    | |- 0 < _ / _ => apply Rdiv_lt_0_compat; defined
    | |- 0 < sqrt _ => apply sqrt_lt_R0; defined
    | |- 0 < exp _ => apply exp_pos
    | |- 0 < INR _ => apply lt_0_INR; lia
    | |- 0 < INR (S ?m) - 1 => rewrite S_INR; generalize (lt_0_INR m ltac:(lia)); lra
    | |- 0 < prepend _ _ ?i => destruct i; cbn [prepend]; defined
    | |- 0 < IZR _ => lra
    | |- 0 < ?p ?i => eapply row_pos; [eassumption | lia]
    end ].

(* Leaves the conclusions of a traced claim, once its last part, the domain conditions, is shown. *)
Ltac conclusions := lazymatch goal with |- _ /\ _ => split; [|first [defined | conclusions]] end.

(* Equates two expressions of the same shape, whose leaves are equal as rational functions. *)
Ltac agree :=
  solve [ reflexivity
        | unfold Rsqr; field; repeat split; lra
        | lazymatch goal with
          | |- sum _ _ = sum _ _ => apply sum_ext; let i := fresh "i" in intros i ?; entries i;
            agree
          | |- -1 * ?x = - ?y => replace x with y; [ring | symmetry; agree]
          | |- 1 * _ = _ => rewrite Rmult_1_l; agree
          | |- Rsqr _ = _ ^ 2 => rewrite <- Rsqr_pow2; agree
          | |- _ => progress f_equal; agree
          end ].

(* Python adds up the content mass, so that it stays accurate under a near-total sink. *)
Lemma content_mass n s a : row n a -> sum n (fun i => (1 - s) * a i) = 1 - s.
Proof. intros. spread. totals. ring. Qed.

Lemma binary_row s : prepend s (fun _ => 1 - s) = binary s.
Proof. extensionality i. destruct i; simpl; ring. Qed.

(* Restates a traced formula of two joins with their masses and content rows. *)
Ltac by_parts := cbn [join]; rewrite ?content_mass, ?binary_row by assumption.

Ltac as_join P s a :=
  let Ms := fresh "M" s in let A := fresh "Row_" a in
  apply row_is_join in P as (s & a & Ms & A & ->); [pose proof Ms as [? ?] | assumption].
