"""The search for counterexamples. Floats and fixed-point numbers propose; only ball arithmetic certifies."""
