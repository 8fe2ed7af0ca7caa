"""Named kernels. Each is a formula and nothing more: `check` derives its verdict as it does any other's.

A number passed to one stays a tunable parameter; None leaves it free. Degrees and orders are part of the formula.
"""

from kalgebra.kernels.catalogue import nonstationary, objects, stationary, windows
from kalgebra.kernels.catalogue.writing import CATALOGUE

__all__ = ["CATALOGUE", "nonstationary", "objects", "stationary", "windows"]
