"""The dual QP solver and the kernel expansion, on arrays alone."""
