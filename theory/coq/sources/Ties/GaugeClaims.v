(* The inequalities about the log-sum-exp, as Python states them. *)
From Headproof Require Import Tactics Eigenbases Gauge.
From Headproof Require Traced.

Theorem at_least_log_n_tie : Traced.at_least_log_n.
Proof. intros m l _. conclusions. apply (centered_lse (S m) l). lia. Qed.

Theorem near_one_when_hot_tie : Traced.near_one_when_hot.
Proof.
  intros H m L tau HH _ Tau. set (e := fun h => lse (S m) (L h)).
  assert (Near : forall h, (h < H)%nat -> let r := (maximum H e - minimum H e) / tau in
                 exp (- r) <= gate H (S m) tau L h <= exp r).
  { intros h Hh. apply gate_near_one; auto. intros g Hg. fold (e g) (e h).
    generalize (maximum_ge H e g Hg) (maximum_ge H e h Hh) (minimum_le H e g Hg)
      (minimum_le H e h Hh). cases_abs. }
  conclusions; intros h Hh; destruct (Near h Hh) as [Low High]; unfold gate, scale in Low, High;
    rewrite softmax_quotient in Low, High by auto; [|exact High].
  refine (Rle_trans _ _ _ _ Low). right. f_equal. unfold minimum, scale, e, lse. lra.
Qed.
