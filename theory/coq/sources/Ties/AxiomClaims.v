(* The axioms of an example dissimilarity, as Python states them. *)
From Headproof Require Import Tactics.
From Headproof Require Traced.

Theorem sink_plus_content_apart_tie : Traced.sink_plus_content_apart.
Proof.
  intros m p q Hm P Q Apart. conclusions. as_join P s a. as_join Q t b. by_parts.
  replace (sum m _ / 2) with (tv m a b) by (unfold tv, norm1, sub; agree).
  destruct (tv_definite m a b Row_a Row_b) as [Nonnegative Definite]. intros Zero.
  assert (s = t /\ tv m a b = 0) as [? ?] by (revert Zero; clear - Nonnegative; cases_abs).
  assert (Same : same (S m) (join s a) (join t b)) by (apply same_join; tauto).
  rewrite sum_zero in Apart; [lra|]. intros i Hi. rewrite Same by auto. cases_abs.
Qed.
