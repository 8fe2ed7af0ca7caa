"""The stated limits on input. Past one, kalgebra refuses at once with a `LimitError`."""

FORMULA_CHARACTERS = 100_000
FORMULA_NESTING = 40
EXPONENT = 10_000
NUMBER_DIGITS = 1_000
DIMENSION = 1_000_000
KERNEL_JSON_CHARACTERS = 10_000_000
