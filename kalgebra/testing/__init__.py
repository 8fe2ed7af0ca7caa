"""Test a kernel of your own: assertions driven by Hypothesis, and the strategies behind them."""

from kalgebra.testing.assertions import assert_cpd, assert_mercer
from kalgebra.testing.faults import KernelAssertionError
from kalgebra.testing.points import point_sets
from kalgebra.testing.trees import kernel_trees

__all__ = ["KernelAssertionError", "assert_cpd", "assert_mercer", "kernel_trees", "point_sets"]
