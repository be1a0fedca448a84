"""Whether any dissimilarity can have a given set of axioms."""
