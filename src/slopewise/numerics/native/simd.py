"""Teaches Numba the operations of `lanes` as SIMD instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from slopewise.numerics import lanes, lines
from slopewise.numerics.lookups import LINE

WIDTH = 8 if binding.get_host_cpu_features().get("avx512f") else 4
OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True}
BORROWING: Any = {**OPTIONS, "_nrt": False}  # for a function that makes and returns no array

DOUBLE, INT32, INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
DOUBLES, LINE_OF_DOUBLES = ir.VectorType(DOUBLE, WIDTH), ir.VectorType(DOUBLE, LINE)


class Register(types.Type):
    """A register of numbers, or of truth values."""


VECTOR, MASK = Register(f"float64x{WIDTH}"), Register(f"boolx{WIDTH}")
WHOLE_LINE = Register("line")  # which LLVM spreads over two registers if they are narrow
# A mask is all ones or all zeros in each lane, as the hardware keeps it.
HELD_AS = {VECTOR: DOUBLES, WHOLE_LINE: LINE_OF_DOUBLES, MASK: ir.VectorType(INT64, WIDTH)}


@register_model(Register)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Register) -> None:
        super().__init__(manager, kind, HELD_AS[kind])


class Emitter:
    """Emits the instructions of one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.ir, self.kinds, self.values = context, builder, signature.args, values
        self.packed = any(isinstance(k, Register) for k in (*self.kinds, signature.return_type))
        self.vector = (
            LINE_OF_DOUBLES if WHOLE_LINE in (*self.kinds, signature.return_type) else DOUBLES
        )

    def cast(self, position: int, kind: Any) -> Any:
        return self.context.cast(self.ir, self.values[position], self.kinds[position], kind)

    def number(self, position: int, packed: bool = False) -> Any:
        """An argument as float64, copied into every lane if the operation is a packed one."""
        if self.kinds[position] in (VECTOR, WHOLE_LINE):
            return self.values[position]
        value = self.cast(position, types.float64)
        return self.register([value] * self.vector.count) if packed or self.packed else value

    def numbers(self) -> list[Any]:
        return [self.number(position) for position in range(len(self.values))]

    def register(self, values: list[Any]) -> Any:
        result = self.vector(ir.Undefined)
        for lane, value in enumerate(values):
            result = self.ir.insert_element(result, value, INT32(lane))
        return result

    def intrinsic(self, name: str, arguments: list[Any]) -> Any:
        kind = arguments[0].type
        suffix = f"v{WIDTH}f64" if self.packed else "f64"
        declared = ir.FunctionType(kind, [kind] * len(arguments))
        function = cgutils.get_or_insert_function(self.ir.module, declared, f"llvm.{name}.{suffix}")
        return self.ir.call(function, arguments)

    def pointer(self, packed: bool) -> Any:
        """The address of array[i, j] for the first three arguments, with no wrap-around."""
        kind = self.kinds[0]
        array = self.context.make_array(kind)(self.context, self.ir, self.values[0])
        indices = [self.cast(1, types.intp), self.cast(2, types.intp), INT64(0)][: kind.ndim]
        pointer = cgutils.get_item_pointer(self.context, self.ir, kind, array, indices)
        return self.ir.bitcast(pointer, self.vector.as_pointer()) if packed else pointer

    def truth(self) -> Any:
        mask = self.values[0]
        return self.ir.icmp_signed("<", mask, mask.type(None)) if self.packed else mask


def teach(function: Any, result: Callable[..., Any], emit: Callable[[Emitter], Any]) -> None:
    """Give a Python function its result type and its machine code."""

    @type_callable(function)
    def _type(context: Any) -> Any:
        return result

    def _lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = emit(Emitter(context, builder, signature, values))
        return context.get_dummy_value() if signature.return_type == types.none else value

    if function.__module__.startswith("slopewise"):
        lower_builtin(function, types.VarArg(types.Any))(_lower)
    else:  # an operator, which keeps its meaning for every other type
        for kinds in [
            (Register,),
            (Register, Register),
            (Register, types.Number),
            (types.Number, Register),
        ]:
            lower_builtin(function, *kinds)(_lower)


def _like(*kinds: Any) -> Any:
    return VECTOR if any(isinstance(kind, Register) for kind in kinds) else types.float64


def _binary(
    function: Any, operand: Register, result: Register, emit: Callable[[Emitter], Any]
) -> None:
    teach(function, lambda a, b: result if operand in (a, b) else None, emit)


def _arithmetic(instruction: str) -> Callable[[Emitter], Any]:
    return lambda call: getattr(call.ir, instruction)(*call.numbers())


def _comparison(symbol: str) -> Callable[[Emitter], Any]:
    def emit(call: Emitter) -> Any:
        compare = call.ir.fcmp_unordered if symbol == "!=" else call.ir.fcmp_ordered
        return call.ir.sext(compare(symbol, *call.numbers()), ir.VectorType(INT64, WIDTH))

    return emit


def _logic(instruction: str) -> Callable[[Emitter], Any]:
    return lambda call: getattr(call.ir, instruction)(*call.values)


def _product_error(call: Emitter) -> Any:
    a, b, product = call.numbers()
    return call.intrinsic("fma", [a, b, call.ir.fneg(product)])


def _anywhere(call: Emitter) -> Any:
    if not call.packed:
        return call.values[0]
    bits = call.ir.bitcast(call.truth(), ir.IntType(WIDTH))
    return call.ir.icmp_unsigned("!=", bits, bits.type(0))


def _rotate(call: Emitter, values: Any, places: Any) -> Any:
    sources = [call.ir.and_(call.ir.add(places, INT64(k)), INT64(WIDTH - 1)) for k in range(WIDTH)]
    return call.register([call.ir.extract_element(values, source) for source in sources])


def _total(call: Emitter) -> Any:
    values, places = call.values[0], WIDTH
    while places := places // 2:
        values = call.ir.fadd(values, _rotate(call, values, INT64(places)))
    return call.ir.extract_element(values, INT32(0))


def _write(call: Emitter, packed: bool) -> Any:
    value = call.number(3, packed)
    return call.ir.store(value, call.pointer(packed), align=8)


for _names, _operand, _result, _emit in [
    *[
        ((name, "i" + name), kind, kind, _arithmetic("f" + name))
        for name in ("add", "sub", "mul")
        for kind in (VECTOR, WHOLE_LINE)
    ],
    (("truediv", "itruediv"), VECTOR, VECTOR, _arithmetic("fdiv")),
    *[
        ((name,), VECTOR, MASK, _comparison(symbol))
        for name, symbol in zip(
            ("lt", "le", "gt", "ge", "eq", "ne"), ("<", "<=", ">", ">=", "==", "!=")
        )
    ],
    (("and_", "iand"), MASK, MASK, _logic("and_")),
    (("or_", "ior"), MASK, MASK, _logic("or_")),
]:
    for _name in _names:
        _binary(getattr(operator, _name), _operand, _result, _emit)

teach(operator.neg, lambda a: a if a in (VECTOR, WHOLE_LINE) else None, _arithmetic("fneg"))
teach(abs, lambda a: a if a == VECTOR else None, lambda c: c.intrinsic("fabs", c.numbers()))
teach(lanes.width, lambda: types.intp, lambda c: INT64(WIDTH))
teach(lanes.block_rows, lambda: types.intp, lambda c: INT64(lanes.BLOCK))
teach(lanes.splat, lambda a: VECTOR, lambda c: c.number(0))
teach(lanes.lane_numbers, lambda: VECTOR, lambda c: DOUBLES([float(k) for k in range(WIDTH)]))
teach(lanes.load, lambda a, i, j: VECTOR, lambda c: c.ir.load(c.pointer(True), align=8))
teach(lanes.store, lambda a, i, j, v: types.none, lambda c: _write(c, True))
teach(lines.line, lambda a, i, j: WHOLE_LINE, lambda c: c.ir.load(c.pointer(True), align=8))
teach(lines.put_line, lambda a, i, j, v: types.none, lambda c: _write(c, True))
teach(
    lanes.get,
    lambda a, i, j: VECTOR if a.ndim == 3 else types.float64,
    lambda c: c.ir.load(c.pointer(c.packed), align=8),
)
teach(lanes.put, lambda a, i, j, v: types.none, lambda c: _write(c, c.kinds[0].ndim == 3))
teach(lanes.product_error, lambda a, b, p: _like(a, b, p), _product_error)
for _fused in (lanes.fma, lanes.multiply_add):
    teach(_fused, lambda a, b, c: _like(a, b, c), lambda c: c.intrinsic("fma", c.numbers()))
teach(lanes.sqrt, lambda a: _like(a), lambda c: c.intrinsic("sqrt", c.numbers()))
teach(
    lanes.where,
    lambda m, a, b: _like(m, a, b),
    lambda c: c.ir.select(c.truth(), c.number(1), c.number(2)),
)
teach(lanes.anywhere, lambda m: types.boolean, _anywhere)
teach(lanes.total, lambda a: types.float64, _total)
teach(lanes.front, lambda a, k: VECTOR, lambda c: c.values[0])
teach(lanes.back, lambda a, k: VECTOR, lambda c: _rotate(c, c.values[0], c.cast(1, types.int64)))
teach(lanes.first, lambda a: types.float64, lambda c: c.ir.extract_element(c.values[0], INT32(0)))
