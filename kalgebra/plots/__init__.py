"""Pictures of kernels, matrices and models. Each function draws on `ax`, or on a new figure, and returns the axes."""

from kalgebra.plots.counterexamples import witness
from kalgebra.plots.data import lifted, pivots, points
from kalgebra.plots.matrices import gram, spectrum
from kalgebra.plots.profiles import radial_profile
from kalgebra.plots.regions import decision_grid, decision_regions
from kalgebra.plots.scores import error_reject, parameter_grid

__all__ = [
    "decision_grid",
    "decision_regions",
    "error_reject",
    "gram",
    "lifted",
    "parameter_grid",
    "pivots",
    "points",
    "radial_profile",
    "spectrum",
    "witness",
]
