"""The layout of points, registers and programs in memory, on which the assembler and the interpreter agree."""

PANEL = 8
"""Points stored side by side, as (panel, coordinate, lane), so that vector instructions run across points."""
ROWS = 6
"""Rows of a block. Their sums over one panel just fill the sixteen registers of AVX2."""
REGISTER = 768
"""Values in a register of the interpreter: ROWS rows of 16 panels, or one row of 96."""
REGISTER_STRIDE = REGISTER + 32  # Room for a last wide store, and no two registers on the same cache sets.
WIDE = 16
"""Lanes of an elementwise operation: enough independent work to hide the latency of a polynomial."""

# A program is one int64 array: this header, the instructions, then the constants as the bits of floats.
ENTRY, END, SCRATCH, RESULT, BLOCK_PANELS, ROW_PANELS, LEFT_WIDTH, RIGHT_WIDTH = range(8)
HEADER = 8
INSTRUCTION = 8
"""Fields of an instruction: the opcode, the target and operands. An operand ≥ 0 is an offset into the scratch
memory, and one < 0 is minus the offset into the program of a constant, stored WIDE times."""
