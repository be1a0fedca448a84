"""Counterexamples: what they are about, how they are confirmed, shrunk, stored and replayed."""
