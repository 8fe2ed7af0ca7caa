"""The `kalgebra` command."""
