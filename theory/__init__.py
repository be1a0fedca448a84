"""Rows, dissimilarities, theorems, proofs and certified intervals."""
