"""log matern(ν, t) as piecewise polynomials in t, which the interpreter reads in a hundredth of the time of K_ν.

Each octave of t is cut into equal pieces, so the leading bits of t name its piece, and the rest its place there.
"""

from functools import lru_cache

import numpy as np

from kalgebra.symbolic.functions import FUNCTIONS

PIECE_BITS = 3
TERMS = 10  # The function is analytic but at 0, so each term gains a factor of 34 on an eighth of an octave.
LOWEST_OCTAVE, OCTAVES = -128, 148
PIECES = OCTAVES << PIECE_BITS
SIZE = (PIECES + 2) * TERMS


@lru_cache(maxsize=32)
def matern_table(nu: float) -> np.ndarray:
    """A row of coefficients for each piece, in a variable from −1 to 1, between rows for smaller and larger t.

    A row is NaN where the table cannot answer, which sends those pairs to NumPy.
    """
    nodes = np.polynomial.chebyshev.chebpts1(TERMS)
    octave, piece = np.divmod(np.arange(PIECES)[:, None], 1 << PIECE_BITS)
    t = np.ldexp(1 + (piece + (nodes + 1) / 2) / (1 << PIECE_BITS), octave + LOWEST_OCTAVE)
    values = FUNCTIONS["matern"].numpy(nu, t)
    underflows = (values < np.finfo(float).tiny).any(axis=1)
    logs = np.log(np.where(underflows[:, None], 1, values))
    table = np.zeros((PIECES + 2, TERMS))
    table[1:-1] = np.linalg.solve(np.vander(nodes, increasing=True), logs.T).T
    table[1:-1][underflows, 0] = -np.inf
    table[0, 0] = 0 if nu >= 0.25 else np.nan  # Near 0 the function is 1 − O(t^2ν).
    table[-1, 0] = -np.inf if underflows[-1] else np.nan
    return table
