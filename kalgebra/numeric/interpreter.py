"""The tile interpreter: one compiled routine that runs any program on a block of pairs of points.

A block is 1 or ROWS left points against some panels of right points. Every instruction sweeps the whole block, so
decoding it costs next to nothing per pair, and a new formula needs no compiler.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce

from numba import types

from kalgebra.numeric import layout, matern_table
from kalgebra.numeric.jit import cfunc
from kalgebra.numeric.layout import PANEL, ROWS, WIDE
from kalgebra.numeric.operations import CONTRACTION_TERMS, ELEMENTWISE, OPCODES
from kalgebra.numeric.simd import FLOATS, INTEGER, INTEGERS, Lanes, Pointer, Variable, loop, traced, when, zeros
from kalgebra.numeric.steps import MOST_CANCELLATION
from kalgebra.numeric.vector_math import at_least, at_most, polynomial

_PANELS_AT_ONCE = 4  # For a single row, whose sums would otherwise wait on one another.

Term = Callable[[Lanes, Lanes, Lanes, Lanes], Lanes]


class _Machine:
    """Emits the code of each kind of instruction. `fields` points at the instruction being run."""

    fields: Pointer

    def __init__(
        self, program: Pointer, left: Pointer, rows: Lanes, right: Pointer, panels: Lanes, scratch: Pointer
    ) -> None:
        self.builder = rows.builder
        self.program, self.constants, self.scratch = program, Pointer(self.builder, program.value), scratch
        self.left, self.left_width, self.rows = left, program[layout.LEFT_WIDTH], rows
        self.right, self.right_width, self.panels = right, program[layout.RIGHT_WIDTH], panels
        self.counter, self.coordinate = Variable(rows.like(layout.HEADER)), Variable(rows.like(0))

    def emit(self) -> None:
        handlers: dict[str, Callable[[], None]] = {
            **{name: partial(self.elementwise, *operation) for name, operation in ELEMENTWISE.items()},
            **{name: partial(self.contraction, term) for name, term in CONTRACTION_TERMS.items()},
            "expanded_distance": partial(self.expanded_distance, given=False),
            "distance_from_dot": partial(self.expanded_distance, given=True),
            "log_matern": self.log_matern,
            "left": self.load_left,
            "right": self.load_right,
            "repeat": self.repeat,
        }
        builder = self.builder
        test, decode, done = (builder.append_basic_block(name) for name in ("test", "decode", "done"))
        builder.branch(test)
        builder.position_at_end(test)
        builder.cbranch((self.counter.get() < self.program[layout.END]).value, decode, done)
        builder.position_at_end(decode)
        self.fields = self.program + self.counter.get()
        self.counter.set(self.counter.get() + layout.INSTRUCTION)
        switch = builder.switch(self.fields[0].value, done)
        for name, code in OPCODES.items():
            case = builder.append_basic_block(name)
            switch.add_case(INTEGER(code), case)
            builder.position_at_end(case)
            handlers[name]()
            builder.branch(test)
        builder.position_at_end(done)

    def target(self) -> Pointer:
        return self.scratch + self.fields[1]

    def place(self, target: Pointer, row: Lanes | int, panel: Lanes) -> Pointer:
        return target + (self.panels * row + panel) * PANEL

    def right_column(self, panel: Lanes, column: Lanes) -> Pointer:
        return self.right + (panel * self.right_width + column) * PANEL

    def elementwise(self, arity: int, function: Callable[..., Lanes]) -> None:
        """target = function(operands). The index into a constant is masked to 0."""
        target, operands = self.target(), []
        for field in (self.fields[2 + i] for i in range(arity)):
            start = self.builder.select(
                (field < 0).value, (self.constants + -field).value, (self.scratch + field).value
            )
            operands.append((Pointer(self.builder, start), (field < 0).select(field.like(0), -1)))
        with loop(self.rows * self.panels * PANEL, WIDE) as i:
            (target + i).store(function(*((start + (i & mask)).load(WIDE) for start, mask in operands)))

    def column(self) -> Lanes:
        """Fields: the first column, and 1 if it moves on with the coordinate of a loop."""
        return self.fields[2] + self.fields[3] * self.coordinate.get()

    def load_left(self) -> None:
        target, column = self.target(), self.column()
        with loop(self.rows) as row:
            value = self.left[row * self.left_width + column].spread(PANEL)
            with loop(self.panels) as panel:
                self.place(target, row, panel).store(value)

    def load_right(self) -> None:
        target, column = self.target(), self.column()
        with loop(self.rows) as row, loop(self.panels) as panel:
            self.place(target, row, panel).store(self.right_column(panel, column).load(PANEL))

    def repeat(self) -> None:
        """Fields: where the loop over coordinates starts, and how many there are."""
        following = self.coordinate.get() + 1
        again = following < self.fields[3]
        self.coordinate.set(again.select(following, 0))
        self.counter.set(again.select(self.fields[2], self.counter.get()))

    def log_matern(self) -> None:
        """Fields: the register of t, and where the table is."""
        target, source, table = self.target(), self.scratch + self.fields[2], self.constants + self.fields[3]
        rest, first = 52 - matern_table.PIECE_BITS, (1023 + matern_table.LOWEST_OCTAVE) << matern_table.PIECE_BITS
        with loop(self.rows * self.panels * PANEL) as i:
            t = source[i]
            bits = t.reinterpreted()
            row = at_most(at_least((bits >> rest) - (first - 1), 0), matern_table.PIECES + 1)
            place = (((bits & (2**rest - 1)) << matern_table.PIECE_BITS) | (1024 << 52)).reinterpreted() - 3.0
            value = polynomial(place, [table[row * matern_table.TERMS + k] for k in range(matern_table.TERMS)])
            (target + i).store((t > 0.0).select(at_most(value, 0.0), t.equals(0.0).select(0.0, math.nan)))

    def used_coordinates(self, left_column: Lanes, width: Lanes) -> tuple[Pointer, Lanes]:
        """A list, and its length, that holds every coordinate in which one of the ROWS left points is not 0."""
        start = self.scratch + (self.program[layout.SCRATCH] - self.left_width)
        listed, count = Pointer(self.builder, start.value, INTEGER), Variable(width.like(0))
        # Dense data would pay for the search and gain nothing, so it is made only if the first values hold a 0.
        whole = (self.left + left_column).load(PANEL).equals(0.0).any().select(width & -PANEL, 0)
        with loop(whole, PANEL) as k:
            rows = ((self.left + (self.left_width * row + left_column + k)).load(PANEL) for row in range(ROWS))
            union = reduce(lambda a, b: a | b, [row.reinterpreted() for row in rows])
            flags = (~union.equals(0)).bits()
            for lane in range(PANEL):
                (listed + count.get()).store(k + lane)
                count.set(count.get() + ((flags >> lane) & 1))
        with loop(width - whole) as k:
            (listed + (count.get() + k)).store(whole + k)
        return listed, count.get() + width - whole

    def sums(
        self, term: Term, fields: list[Lanes], rows: int, panels: list[Lanes], only: tuple[Pointer, Lanes] | None = None
    ) -> list[Lanes]:
        """The contraction of some rows with some panels, on every coordinate or `only` some, summed in registers."""
        left_column, right_column, width, weights = fields
        totals = [Variable(zeros(self.builder, PANEL)) for _ in range(rows * len(panels))]
        with loop(only[1] if only else width) as position:
            k = only[0][position] if only else position
            weight = self.constants[weights + k].spread(PANEL)
            vs = [self.right_column(panel, right_column + k).load(PANEL) for panel in panels]
            for row in range(rows):
                u = self.left[self.left_width * row + left_column + k].spread(PANEL)
                for total, v in zip(totals[row * len(panels) :], vs, strict=False):
                    total.set(term(total.get(), u, v, weight))
        return [total.get() for total in totals]

    def dots(self, fields: list[Lanes], only: tuple[Pointer, Lanes] | None, panel: Lanes) -> list[Lanes]:
        return self.sums(CONTRACTION_TERMS["dot"], fields, ROWS, [panel], only)

    def contraction(self, term: Term, first_panel: Lanes | int = 0) -> None:
        """Fields: the first left column, the first right column, their number, and where the weights are."""
        target, fields = self.target(), [self.fields[i] for i in range(2, 6)]
        with when(self.rows.equals(ROWS)), loop(self.panels - first_panel) as count:
            panel = count + first_panel
            for row, total in enumerate(self.sums(term, fields, ROWS, [panel])):
                self.place(target, row, panel).store(total)
        with when(self.rows < ROWS), loop(self.panels, _PANELS_AT_ONCE) as first:
            panels = [(first + i < self.panels).select(first + i, first) for i in range(_PANELS_AT_ONCE)]
            for panel, total in zip(panels, self.sums(term, fields, 1, panels), strict=True):
                self.place(target, 0, panel).store(total)

    def expanded_distance(self, given: bool) -> None:
        """‖u‖² + ‖v‖² − 2⟨u, v⟩, at the speed of a matrix product.

        Fields: as for a contraction, with the register of ⟨u, v⟩ for the weights if it is `given`; then the columns of
        the two norms. From the first panel in which a pair cancels the block goes by differences, since such pairs
        seldom come alone.
        """
        target, fields = self.target(), [self.fields[i] for i in range(2, 6)]
        left_norm, right_norm, finished = self.fields[6], self.fields[7], Variable(self.rows.like(0))

        def expand(products: Callable[[Lanes], list[Lanes]]) -> None:
            with loop(self.panels) as panel, when(finished.get().equals(panel)):
                found = products(panel)
                norms, sound = self.right_column(panel, right_norm).load(PANEL), []
                for row, product in enumerate(found):
                    size = norms + self.left[self.left_width * row + left_norm].spread(PANEL)
                    distance = product.multiply_add(-2.0, size)
                    self.place(target, row, panel).store(distance)
                    sound.append(distance * MOST_CANCELLATION > size)
                cancels = (~reduce(Lanes.__and__, sound)).any()
                finished.set(cancels.select(panel, panel + 1))

        with when(self.rows.equals(ROWS)):
            if given:
                source = self.scratch + fields[3]
                expand(lambda panel: [self.place(source, row, panel).load(PANEL) for row in range(ROWS)])
            else:
                # Images and counts are mostly zeros. Skipping them hides no NaN, which the norms hold too.
                used = self.used_coordinates(fields[0], fields[2])
                is_sparse = used[1] * 4 < fields[2] * 3
                for only, applies in (used, is_sparse), (None, ~is_sparse):
                    with when(applies):
                        expand(partial(self.dots, fields, only))
        self.contraction(CONTRACTION_TERMS["squared_distance"], finished.get())


_PARAMETERS = (INTEGERS, FLOATS, types.int64, FLOATS, types.int64, FLOATS)
_run = traced(types.void, *_PARAMETERS)(lambda *arguments: _Machine(*arguments).emit())


def _interpret(program: Pointer, left: Pointer, rows: int, right: Pointer, panels: int, scratch: Pointer) -> None:
    _run(program, left, rows, right, panels, scratch)


INTERPRETER = cfunc(types.void(*_PARAMETERS), _interpret)
