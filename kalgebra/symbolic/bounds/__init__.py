"""The machinery behind `symbolic.ranges`: signs and ranges of scalar formulas whose variables lie in intervals."""
