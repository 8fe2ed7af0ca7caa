"""Explicit SIMD for Numba: values with Python's operators that emit LLVM instructions as a function is traced.

Numba's own vectoriser gives up on calls and cannot keep a block of sums in registers. Code written on `Lanes` says
what it wants, at any width, and LLVM fits that to the processor at hand.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

FLOAT, INTEGER = ir.DoubleType(), ir.IntType(64)
Operand: TypeAlias = "Lanes | float"


def _arithmetic(on_floats: str, on_integers: str, reflected: bool = False) -> Callable[[Lanes, Operand], Lanes]:
    def method(self: Lanes, other: Operand) -> Lanes:
        pair = self.value, self.like(other).value
        emit = getattr(self.builder, on_floats if self.is_float else on_integers)
        return self.wrap(emit(*(pair[::-1] if reflected else pair)))

    return method


def _comparison(relation: str) -> Callable[[Lanes, Operand], Lanes]:
    def method(self: Lanes, other: Operand) -> Lanes:
        compare = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return self.wrap(compare(relation, self.value, self.like(other).value))

    return method


class Lanes:
    """A float64, an int64 or a truth value, or a vector of them. A comparison with NaN is false."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value
        self.width: int | None = getattr(value.type, "count", None)
        self.is_float = (value.type.element if self.width else value.type) == FLOAT

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", "sdiv"), _arithmetic("fdiv", "sdiv", reflected=True)
    __and__, __or__, __xor__ = _arithmetic("", "and_"), _arithmetic("", "or_"), _arithmetic("", "xor")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "lshr")
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    equals = _comparison("==")

    def __neg__(self) -> Lanes:
        return self.wrap(self.builder.fneg(self.value)) if self.is_float else 0 - self

    def __invert__(self) -> Lanes:
        return self.wrap(self.builder.not_(self.value))

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def wrap(self, value: ir.Value) -> Lanes:
        return Lanes(self.builder, value)

    def like(self, other: Operand) -> Lanes:
        """`other` with this value's type, if it is a Python number."""
        if isinstance(other, Lanes):
            return other
        number = float(other) if self.is_float else int(other)
        return self.wrap(ir.Constant(self.value.type, [number] * self.width if self.width else number))

    def call(self, name: str, *others: Operand) -> Lanes:
        """LLVM's intrinsic `name`, such as sqrt or copysign."""
        arguments = [self.value, *(self.like(other).value for other in others)]
        suffix = f"v{self.width}f64" if self.width else "f64"
        signature = ir.FunctionType(self.value.type, [self.value.type] * len(arguments))
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}.{suffix}")
        return self.wrap(self.builder.call(function, arguments))

    def each(self, name: str) -> Lanes:
        """The C library's function `name` on this vector, one lane at a time."""
        function = cgutils.get_or_insert_function(self.builder.module, ir.FunctionType(FLOAT, [FLOAT]), name)
        value = self.value
        for lane in map(INTEGER, range(self.value.type.count)):
            result = self.builder.call(function, [self.builder.extract_element(self.value, lane)])
            value = self.builder.insert_element(value, result, lane)
        return self.wrap(value)

    def multiply_add(self, factor: Operand, term: Operand) -> Lanes:
        """self·factor + term, fused where the processor can."""
        return self.call("fmuladd", factor, term)

    def is_nan(self) -> Lanes:
        return self.wrap(self.builder.fcmp_unordered("uno", self.value, self.value))

    def reinterpreted(self) -> Lanes:
        """The same bits as an integer if this is a float, and the other way round."""
        element = INTEGER if self.is_float else FLOAT
        return self.wrap(self.builder.bitcast(self.value, _vector(element, self.width)))

    def select(self, chosen: Operand, otherwise: Operand) -> Lanes:
        """`chosen` where this is true, else `otherwise`. Two Python numbers are taken as floats."""
        given = [option for option in (chosen, otherwise) if isinstance(option, Lanes)]
        model = given[0] if given else zeros(self.builder, self.width)
        return self.wrap(self.builder.select(self.value, model.like(chosen).value, model.like(otherwise).value))

    def any(self) -> Lanes:
        if not self.width:
            return self
        mask = self.builder.bitcast(self.value, ir.IntType(self.width))
        return self.wrap(self.builder.icmp_unsigned("!=", mask, mask.type(0)))

    def bits(self) -> Lanes:
        """These truth values as an integer, with lane i in bit i."""
        return self.wrap(self.builder.zext(self.builder.bitcast(self.value, ir.IntType(self.width)), INTEGER))

    def spread(self, width: int) -> Lanes:
        """This scalar in every lane."""
        first = self.builder.insert_element(ir.VectorType(self.value.type, width)(None), self.value, INTEGER(0))
        return self.wrap(first).shuffled([0] * width)

    def shuffled(self, lanes: Sequence[int]) -> Lanes:
        order = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
        return self.wrap(self.builder.shuffle_vector(self.value, self.value, order))

    def fold(self, combine: Callable[[Lanes, Lanes], Lanes]) -> Lanes:
        """The lanes combined into one scalar, half against half."""
        if self.width is None or self.width == 1:
            return self.wrap(self.builder.extract_element(self.value, INTEGER(0))) if self.width else self
        half = self.width // 2
        return combine(self.shuffled(range(half)), self.shuffled(range(half, self.width))).fold(combine)


class Pointer:
    """The address of float64 or int64 values. Offsets count values, and nothing checks them."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, element: ir.Type = FLOAT) -> None:
        self.builder, self.element = builder, element
        self.value = builder.bitcast(value, element.as_pointer())

    def __add__(self, offset: Lanes | int) -> Pointer:
        step = offset.value if isinstance(offset, Lanes) else INTEGER(offset)
        return Pointer(self.builder, self.builder.gep(self.value, [step]), self.element)

    def __getitem__(self, offset: Lanes | int) -> Lanes:
        return (self + offset).load()

    def load(self, width: int | None = None) -> Lanes:
        address = self.builder.bitcast(self.value, _vector(self.element, width).as_pointer())
        return Lanes(self.builder, self.builder.load(address, align=8))

    def store(self, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self.builder.bitcast(self.value, lanes.value.type.as_pointer()), align=8)


class Variable:
    """A value that a loop or a branch changes. LLVM keeps it in registers."""

    def __init__(self, initial: Lanes) -> None:
        self.builder = initial.builder
        self.slot = cgutils.alloca_once_value(self.builder, initial.value)

    def get(self) -> Lanes:
        return Lanes(self.builder, self.builder.load(self.slot))

    def set(self, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self.slot)


def _vector(element: ir.Type, width: int | None) -> ir.Type:
    return ir.VectorType(element, width) if width else element


def zeros(builder: ir.IRBuilder, width: int | None) -> Lanes:
    return Lanes(builder, ir.Constant(_vector(FLOAT, width), None))


@contextmanager
def loop(stop: Lanes, step: int = 1) -> Iterator[Lanes]:
    """`with loop(n) as i:` emits `for i in range(0, n, step)`."""
    with cgutils.for_range_slice(stop.builder, INTEGER(0), stop.value, INTEGER(step), INTEGER) as (index, _):
        yield stop.wrap(index)


@contextmanager
def when(condition: Lanes, likely: bool | None = None) -> Iterator[None]:
    """`with when(c):` emits `if c:`."""
    with condition.builder.if_then(condition.value, likely=likely):
        yield


def traced(result: types.Type, *parameters: types.Type) -> Callable[[Callable[..., Any]], Any]:
    """Make a function on `Lanes` and `Pointer`s callable from Numba code, which passes numbers and pointers."""

    def decorate(function: Callable[..., Any]) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
            arguments: list[Lanes | Pointer] = []
            for value, given, wanted in zip(
                cgutils.unpack_tuple(builder, packed[0]), signature.args[0], parameters, strict=True
            ):
                cast = context.cast(builder, value, given, wanted)
                if isinstance(wanted, types.CPointer):
                    arguments.append(Pointer(builder, cast, context.get_value_type(wanted.dtype)))
                else:
                    arguments.append(Lanes(builder, cast))
            returned = function(*arguments)
            return context.get_dummy_value() if returned is None else returned.value

        def typer(context: Any, *given: types.Type) -> Any:
            return result(types.StarArgTuple.from_types(given)), emit

        typer.__name__, typer.__doc__ = function.__name__, function.__doc__
        return intrinsic(typer)

    return decorate


FLOATS, INTEGERS = types.CPointer(types.float64), types.CPointer(types.int64)


def _address(context: Any, array: types.Array, offset: types.Integer) -> Any:
    """In Numba code, the address of element `offset` of a contiguous array, which the caller must keep alive."""
    if not (isinstance(array, types.Array) and array.layout == "C"):
        return None

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.int64), emit


address: Any = intrinsic(_address)
