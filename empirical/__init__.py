"""Measurements and claims on real checkpoints."""
