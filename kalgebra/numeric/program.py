"""From steps to a program for the tile interpreter.

Only the steps that depend on both points become instructions. What they read of one point is computed by NumPy, once
for each point, and laid out in columns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kalgebra.numeric import layout, matern_table
from kalgebra.numeric.operations import CONTRACTION_TERMS, ELEMENTWISE, OPCODES
from kalgebra.numeric.steps import BOTH, EXPANDED_FROM, LEFT, RIGHT, Lowered, needed

if TYPE_CHECKING:
    from kalgebra.numeric.reference import Reference

_SHARED_FROM = 10  # The width from which a squared distance is worth deriving from an inner product at hand.
_CACHED_VALUES = 1 << 15  # Values of the right points that one block keeps in the second-level cache.


class _Register(NamedTuple):
    number: int


class _Constant(NamedTuple):
    step: int
    form: str = "spread"
    """A scalar is "spread" over every lane, a vector is "weights", and Matérn's ν stands for its "table"."""


Field = _Register | _Constant | int


@dataclass(eq=False)
class Columns:
    """What the program reads of one point: values of steps, and squared norms of some, each at its first column."""

    starts: dict[tuple[int, bool], int] = field(default_factory=dict)
    width: int = 0

    def start(self, step: int, width: int, norm: bool = False) -> int:
        if (step, norm) not in self.starts:
            self.starts[step, norm] = self.width
            self.width += width
        return self.starts[step, norm]

    def of(self, reference: Reference, points: np.ndarray) -> np.ndarray:
        """The (n, width) table for these points. It is the points themselves if the program needs no more."""
        values = reference.per_point(tuple(step for step, _ in self.starts), points)
        parts = [
            np.einsum("ij,ij->i", value, value)[:, None] if norm else value
            for value, (_, norm) in zip(values, self.starts, strict=True)
        ]
        table = parts[0] if len(parts) == 1 else np.concatenate([np.empty((len(points), 0)), *parts], axis=1)
        return np.ascontiguousarray(table) if table.flags.writeable and table.flags.aligned else table.copy()


class Assembly:
    """A program for points of one dimension, complete but for the values of its constants."""

    def __init__(self, lowered: Lowered, dim: int) -> None:
        self.steps, self.dim = lowered.steps, dim
        self.columns = {LEFT: Columns(), RIGHT: Columns()}
        self.code: list[tuple[str, list[Field]]] = []
        self.loops: list[tuple[int, int]] = []
        self.values: dict[int, Field] = {}
        self.registers = 0
        order = [i for i in needed(self.steps, [lowered.result]) if self.steps[i].sides == BOTH]
        self.dots = {self.steps[i].arguments: i for i in order if self.steps[i].operation == "dot"}
        self.uses = Counter(argument for i in order for argument in self.steps[i].arguments)
        self.merged = {i: inner for i in order if (inner := self._merge(i)) is not None}
        for index in list(self.merged):  # A step that has absorbed another cannot be absorbed in turn.
            if self.merged[index] in self.merged:
                del self.merged[index]
        self.absorbed = set(self.merged.values())
        for index in order:
            if self.steps[index].width == 1:
                self._translate(index)
        result = self._operand(lowered.result)
        self._encode(result if isinstance(result, _Register) else self._emit("copy", result))
        if self._recipe(LEFT) == self._recipe(RIGHT):
            self.columns[RIGHT] = self.columns[LEFT]

    def _recipe(self, side: int) -> list[object]:
        """How the columns of one side are computed, in terms that are the same for x and for y."""
        starts = self.columns[side].starts
        order = {index: place for place, index in enumerate(needed(self.steps, [step for step, _ in starts]))}
        steps = (self.steps[index] for index in order)
        recipe = [(step.operation, step.detail, [order[argument] for argument in step.arguments]) for step in steps]
        return [recipe, [(order[step], norm) for step, norm in starts]]

    def _width(self, index: int) -> int:
        return self.steps[index].width or self.dim

    def _merge(self, index: int) -> int | None:
        """An argument that this step can compute on the way."""
        step = self.steps[index]
        for argument in step.arguments:
            inner = self.steps[argument]
            private = inner.sides == BOTH and self.uses[argument] == 1 and inner.width == step.width
            if private and f"{inner.operation} {step.operation}" in ELEMENTWISE:
                return argument
        return None

    def _emit(self, operation: str, *fields: Field, target: _Register | None = None) -> _Register:
        if target is None:
            target, self.registers = _Register(self.registers), self.registers + 1
        self.code.append((operation, [target, *fields]))
        return target

    def _operand(self, index: int) -> Field:
        step = self.steps[index]
        if step.sides == BOTH:
            return self.values[index]
        if not step.sides:
            return _Constant(index)
        start = self.columns[step.sides].start(index, self._width(index))
        return self._emit("left" if step.sides == LEFT else "right", start, int(step.width != 1))

    def _translate(self, index: int) -> None:
        operation, arguments = self.steps[index].operation, list(self.steps[index].arguments)
        if index in self.absorbed or (index in self.values and self.steps[index].width == 1):
            return
        if operation in CONTRACTION_TERMS:
            self.values[index] = self._contraction(operation, *arguments)
        elif operation in ("total", "product"):
            self.values[index] = self._reduction("add" if operation == "total" else "multiply", arguments[0])
        elif operation == "matern":
            logarithm = self._emit("log_matern", self._operand(arguments[1]), _Constant(arguments[0], "table"))
            self.values[index] = self._emit("exp", logarithm)
        else:
            if index in self.merged:
                inner = self.steps[self.merged[index]]
                arguments.remove(self.merged[index])
                operation, arguments = f"{inner.operation} {operation}", [*inner.arguments, *arguments]
            self.values[index] = self._emit(operation, *map(self._operand, arguments))

    def _contraction(self, operation: str, u: int, v: int, weights: int | None = None) -> _Register:
        width, sides = self._width(u), ((self.columns[LEFT], u), (self.columns[RIGHT], v))
        fields: list[Field] = [columns.start(vector, width) for columns, vector in sides]
        fields += [width, 0 if weights is None else _Constant(weights, "weights")]
        product = self.dots.get((u, v)) if width >= _SHARED_FROM else None
        if operation == "squared_distance" and (product is not None or width >= EXPANDED_FROM):
            operation = "expanded_distance" if product is None else "distance_from_dot"
            if product is not None:
                self._translate(product)
                fields[-1] = self.values[product]
            fields += [columns.start(vector, 1, norm=True) for columns, vector in sides]
        return self._emit(operation, *fields)

    def _reduction(self, operation: str, body: int) -> _Register:
        """A loop over the coordinates. The scalars in the body have been computed before."""
        total = self._emit("copy", _Constant(_ZERO if operation == "add" else _ONE))
        start, inside, pending = len(self.code), set(), [body]
        while pending:
            step = self.steps[index := pending.pop()]
            if step.sides == BOTH and step.width != 1 and index not in inside:
                inside.add(index)
                pending += step.arguments
        for index in sorted(inside):
            self._translate(index)
        self._emit(operation, total, self._operand(body), target=total)
        self._emit("repeat", layout.HEADER + start * layout.INSTRUCTION, self._width(body), target=total)
        self.loops.append((start, len(self.code) - 1))
        return total

    def _allocate(self, result: _Register) -> dict[_Register, int]:
        """An offset for each register. One that is no longer read is used again, which keeps the scratch in cache."""
        first: dict[_Register, int] = {}
        last: dict[_Register, int] = {}
        enclosing = {position: loop for loop in self.loops for position in range(loop[0], loop[1] + 1)}
        for position, (_, fields) in enumerate(self.code):
            start, end = enclosing.get(position, (0, position))
            for register in _registers(fields):
                last[register] = end if first.setdefault(register, position) < start else position
        last[result] = len(self.code)
        offsets: dict[_Register, int] = {}
        free: list[int] = []
        ending: dict[int, list[_Register]] = {}
        for register, position in last.items():
            ending.setdefault(position, []).append(register)
        self.scratch = 0
        for position, (_, fields) in enumerate(self.code):
            free += [offsets[register] for register in ending.get(position, ()) if register in offsets]
            for register in _registers(fields[:1]):
                if register not in offsets:
                    offsets[register] = free.pop() if free else self.scratch
                    self.scratch = max(self.scratch, offsets[register] + layout.REGISTER_STRIDE)
        return offsets

    def _encode(self, result: _Register) -> None:
        offsets, end = self._allocate(result), layout.HEADER + len(self.code) * layout.INSTRUCTION
        self.scratch += self.columns[LEFT].width  # Ends with room for a list of columns.
        self.constants: dict[_Constant, slice] = {}
        size, words = end, []
        for operation, fields in self.code:
            words.append(OPCODES[operation])
            for item in [*fields, *[0] * (layout.INSTRUCTION - 1 - len(fields))]:
                if isinstance(item, _Constant):
                    if item not in self.constants:
                        lengths = {"spread": layout.WIDE, "table": matern_table.SIZE}
                        length = lengths.get(item.form) or self._width(item.step)
                        self.constants[item], size = slice(size, size + length), size + length + -length % layout.PANEL
                    words.append(self.constants[item].start * (-1 if item.form == "spread" else 1))
                else:
                    words.append(offsets[item] if isinstance(item, _Register) else item)
        self.template = np.zeros(size + layout.PANEL, np.int64)
        self.template[layout.HEADER : end] = words
        panels, width = layout.REGISTER // layout.PANEL, self.columns[RIGHT].width
        cached = max(4, _CACHED_VALUES // (layout.PANEL * max(width, 1)))
        self.template[[layout.END, layout.SCRATCH, layout.RESULT]] = end, self.scratch, offsets[result]
        self.template[[layout.BLOCK_PANELS, layout.ROW_PANELS]] = min(panels // layout.ROWS, cached), panels
        self.template[[layout.LEFT_WIDTH, layout.RIGHT_WIDTH]] = self.columns[LEFT].width, width

    def link(self, reference: Reference) -> np.ndarray:
        """The program, with the reference's constants and this process's interpreter."""
        from kalgebra.numeric.interpreter import INTERPRETER

        program = self.template.copy()
        program[layout.ENTRY] = INTERPRETER.address
        steps = tuple(constant.step for constant in self.constants if constant.step >= 0)
        values = dict(zip(steps, reference.per_point(steps, np.zeros((1, self.dim))), strict=True))
        values |= {_ZERO: np.zeros(1), _ONE: np.ones(1)}
        for constant, place in self.constants.items():
            value = values[constant.step]
            value = matern_table.matern_table(value.item()) if constant.form == "table" else value
            program.view(np.float64)[place] = value.ravel()
        return program


_ZERO, _ONE = -1, -2  # Stand for steps, to start a total or a product.


def _registers(fields: Sequence[Field]) -> Iterator[_Register]:
    return (item for item in fields if isinstance(item, _Register))


@lru_cache(maxsize=256)
def assemble(lowered: Lowered, dim: int) -> Assembly | None:
    """The assembly, or None if a step on both points is one that the interpreter lacks."""
    known = {*ELEMENTWISE, *CONTRACTION_TERMS, "total", "product"}
    steps = (lowered.steps[i] for i in needed(lowered.steps, [lowered.result]))
    runs = all(
        step.sides != BOTH
        or step.operation in known
        or (step.operation == "matern" and not lowered.steps[step.arguments[0]].sides)
        for step in steps
    )
    return Assembly(lowered, dim) if runs else None
