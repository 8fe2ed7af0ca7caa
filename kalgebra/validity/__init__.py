"""Proofs, counterexamples and certificates."""
