"""Proofs for all sizes that need only SymPy and z3."""
