"""`python -m kalgebra`."""

from kalgebra.cli.main import main

main()
