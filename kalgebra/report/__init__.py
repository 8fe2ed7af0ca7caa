"""Proofs demonstrated on numbers, and reports as an HTML page or a LaTeX document."""
