"""Kernel values for Numba code: a block, or one row against a packed set of points."""

import numpy as np
from llvmlite import ir
from numba import types

from kalgebra.numeric.jit import njit
from kalgebra.numeric.layout import ENTRY, PANEL, RESULT, ROW_PANELS, SCRATCH
from kalgebra.numeric.simd import FLOATS, INTEGERS, Lanes, Pointer, Variable, address, loop, traced, zeros


@traced(FLOATS, INTEGERS, FLOATS, types.int64, FLOATS, types.int64, FLOATS)
def run_block(program: Pointer, left: Pointer, rows: Lanes, right: Pointer, panels: Lanes, scratch: Pointer) -> Pointer:
    """Run the program on 1 or ROWS left points against some panels, and give the address of the values, row by row.

    The call goes through the address that the program holds, so that the interpreter is compiled only once.
    """
    arguments = [argument.value for argument in (program, left, rows, right, panels, scratch)]
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    rows.builder.call(rows.builder.inttoptr(program[ENTRY].value, signature.as_pointer()), arguments)
    return scratch + program[RESULT]


@traced(types.float64, FLOATS, types.int64, FLOATS, types.int64)
def copy_panels(source: Pointer, offset: Lanes, target: Pointer, panels: Lanes) -> Lanes:
    """Copy from source[offset] on. Gives 0 if every value is finite, else NaN."""
    check = Variable(zeros(panels.builder, PANEL))
    with loop(panels * PANEL, PANEL) as i:
        values = (source + offset + i).load(PANEL)
        (target + i).store(values)
        check.set(check.get() + values * 0.0)
    return check.get().fold(Lanes.__add__)


@traced(types.int64, FLOATS)
def _misalignment(start: Pointer) -> Lanes:
    """The values from `start` to the next cache line."""
    return (-Lanes(start.builder, start.builder.ptrtoint(start.value, ir.IntType(64))) >> 3) & (PANEL - 1)


@njit
def aligned(size: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    values = np.zeros(size + PANEL)
    start = _misalignment(address(values, 0))
    return values[start : start + size]


@njit
def new_scratch(program: np.ndarray) -> np.ndarray:
    """The registers of the interpreter. Each thread needs its own."""
    return aligned(program[SCRATCH])


@njit
def pack(columns: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """columns[indices] as (panel, column, lane). The last point fills the last panel."""
    count, width = len(indices), columns.shape[1]
    panels = (count + PANEL - 1) // PANEL
    packed = aligned(panels * width * PANEL).reshape(panels, width, PANEL)
    for j in range(panels * PANEL):
        source = address(columns, indices[min(j, count - 1)] * width)
        target = address(packed, (j // PANEL) * width * PANEL + j % PANEL)
        for column in range(width):
            target[column * PANEL] = source[column]
    return packed


@njit
def kernel_row(
    program: np.ndarray, left: np.ndarray, i: int, right: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> bool:
    """out[j] = k(left point i, right point j), the padding of `right` included. False if a value is not finite."""
    check, point, registers = 0.0, address(left, i * left.shape[1]), address(scratch, 0)
    for first in range(0, len(right), program[ROW_PANELS]):
        panels = min(program[ROW_PANELS], len(right) - first)
        values = run_block(
            address(program, 0), point, 1, address(right, first * right.shape[1] * PANEL), panels, registers
        )
        check += copy_panels(values, 0, address(out, first * PANEL), panels)
    return check == 0.0
