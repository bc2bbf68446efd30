"""Teaches Numba the operations on memory: fetching `Columns` by address, and sums by row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload, register_jitable

from slopewise.numerics import lanes, scatter
from slopewise.numerics.lanes import (
    ADDRESS,
    BLOCK,
    FIRST_BIT,
    PIECE_COUNT,
    PIECES,
    PITCH,
    STRIDE,
    TYPE,
    VALID,
)
from slopewise.numerics.native.simd import (
    BORROWING,
    DOUBLE,
    DOUBLES,
    INT32,
    INT64,
    MASK,
    VECTOR,
    WIDTH,
    Emitter,
    teach,
)
from slopewise.numerics.stored import HIGHEST_POWER, ORIGIN, SCALE, START, STOP

INLINED: Any = {"forceinline": True, **BORROWING}
NAN = float("nan")
FLOAT64, INTEGER64, FLOAT32, INTEGER32 = range(4)  # places in STORED_TYPES; the last is bool


def reader(kind: Any, result: Any, conversion: str = "bitcast") -> Callable[[int], Any]:
    """A function for kernels that reads one `kind` at an address."""

    def read(address: int) -> Any: ...

    def emit(call: Emitter) -> Any:
        value = call.ir.load(call.ir.inttoptr(call.values[0], kind.as_pointer()), align=1)
        return getattr(call.ir, conversion)(value, call.context.get_value_type(result))

    teach(read, lambda address: result, emit)
    return read


lanes_at = reader(DOUBLES, VECTOR)
_float64_at = reader(DOUBLE, types.float64)
_int64_at = reader(INT64, types.float64, "sitofp")
_float32_at = reader(ir.FloatType(), types.float64, "fpext")
_int32_at = reader(INT32, types.float64, "sitofp")
_byte_at = reader(ir.IntType(8), types.int64, "zext")


def prefetch_at(address: int) -> None: ...
def _mask_of(bits: int) -> Any: ...


def _emit_prefetch(call: Emitter) -> Any:
    address = call.ir.inttoptr(call.values[0], cgutils.voidptr_t)
    declared = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(call.ir.module, declared, "llvm.prefetch.p0")
    return call.ir.call(function, [address, INT32(0), INT32(2), INT32(1)])  # read, to L2, data


def _emit_mask(call: Emitter) -> Any:
    bits = call.ir.trunc(call.values[0], ir.IntType(WIDTH))
    flags = call.ir.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH))
    return call.ir.sext(flags, ir.VectorType(INT64, WIDTH))


teach(prefetch_at, lambda address: types.none, _emit_prefetch)
teach(_mask_of, lambda bits: MASK, _emit_mask)


@register_jitable(**INLINED)
def _masked(values: Any, valid: int, bit: int, rows: int) -> Any:
    """NaN where Arrow's bits mark a null. No byte past those of these rows is read."""
    pair = _byte_at(valid + (bit >> 3)) | _byte_at(valid + (bit + rows - 1 >> 3)) << 8
    return lanes.where(_mask_of(pair >> (bit & 7) | -1 << rows), values, NAN)


def _has(columns: Any, j: int, word: int) -> bool:
    return columns[j, word, ADDRESS] != 0


def _fetch(columns: Any, j: int, word: int, start: int, count: int, block: Any) -> None:
    stride, kind = columns[j, word, STRIDE], columns[j, word, TYPE]
    address = columns[j, word, ADDRESS] + start * stride
    whole = count - count % WIDTH if stride == 8 and kind == FLOAT64 else 0
    valid, bit = columns[j, word, VALID], columns[j, word, FIRST_BIT] + start
    for at in range(0, whole, WIDTH):
        prefetch_at(address + 8 * (at + BLOCK))
        values = lanes_at(address + 8 * at)
        lanes.store(block, j, at, _masked(values, valid, bit + at, WIDTH) if valid else values)
    if whole < count:
        lanes.store(block, j, (count - 1) // WIDTH * WIDTH, 0.0)
    if kind == FLOAT64:
        for at in range(whole, count):
            lanes.put(block, j, at, _float64_at(address + stride * at))
    elif kind == INTEGER64:
        for at in range(count):
            prefetch_at(address + stride * (at + BLOCK))
            lanes.put(block, j, at, _int64_at(address + stride * at))
    elif kind == FLOAT32:
        for at in range(count):
            lanes.put(block, j, at, _float32_at(address + stride * at))
    elif kind == INTEGER32:
        for at in range(count):
            lanes.put(block, j, at, _int32_at(address + stride * at))
    else:
        for at in range(count):
            lanes.put(block, j, at, min(_byte_at(address + stride * at), 1))
    for at in range(whole, count if valid else 0, WIDTH):
        values = lanes.load(block, j, at)
        lanes.store(block, j, at, _masked(values, valid, bit + at, min(WIDTH, count - at)))
    if columns[j, word, PIECES]:
        _on_pieces(columns[j, word], block, j, count)


@register_jitable(**BORROWING)
def _on_pieces(column: Any, block: Any, j: int, count: int) -> None:
    """Four registers of rows share each reading of a piece's numbers."""
    pitch = 8 * column[PITCH]
    for at in range(0, count, 4 * WIDTH):
        a, b = lanes.load(block, j, at), lanes.load(block, j, at + WIDTH)
        c, d = lanes.load(block, j, at + 2 * WIDTH), lanes.load(block, j, at + 3 * WIDTH)
        of_a, of_b, of_c, of_d = a - a, b - b, c - c, d - d
        for k in range(column[PIECE_COUNT]):
            piece = column[PIECES] + k * pitch
            of_a, of_b = _on_piece(piece, pitch, a, of_a), _on_piece(piece, pitch, b, of_b)
            of_c, of_d = _on_piece(piece, pitch, c, of_c), _on_piece(piece, pitch, d, of_d)
        for k, values in enumerate((of_a, of_b, of_c, of_d)):
            lanes.store(block, j, at + k * WIDTH, values)
    for at in range(count, -(-count // WIDTH) * WIDTH):
        lanes.put(block, j, at, 0.0)


@register_jitable(**INLINED)
def _on_piece(piece: int, pitch: int, x: Any, elsewhere: Any) -> Any:
    """By Horner's rule. The last three steps are apart, so that a cubic needs no loop."""
    t = (x - _float64_at(piece + 8 * ORIGIN)) * _float64_at(piece + 8 * SCALE)
    value, last_three = lanes.splat(_float64_at(piece + 8 * HIGHEST_POWER)), piece + pitch - 24
    for address in range(piece + 8 * HIGHEST_POWER + 8, last_three, 8):
        value = lanes.multiply_add(value, t, _float64_at(address))
    for k in range(3):
        value = lanes.multiply_add(value, t, _float64_at(last_three + 8 * k))
    inside = (x >= _float64_at(piece + 8 * START)) & (x < _float64_at(piece + 8 * STOP))
    return lanes.where(inside, value, elsewhere)


def _add_at(matrix: Any, i: int, j: int, value: float) -> None:
    lanes.put(matrix, i, j, lanes.get(matrix, i, j) + value)


def _slide(sums: Any, j: int, leaving: float, entering: float) -> float:
    sums[j] = (sums[j] - leaving) + entering
    return sums[j]


def _append_if(chosen: bool, value: float, kept: Any, count: int) -> int:
    kept[np.uint64(count)] = value
    return count + chosen


def compile_as(function: Any, body: Any, options: Any = INLINED) -> None:
    overload(function, jit_options=options, strict=False)(lambda *arguments: body)


compile_as(lanes.has, _has)
compile_as(lanes.fetch, _fetch, BORROWING)
compile_as(lanes.each, lambda count: range(count))
compile_as(scatter.add_at, _add_at)
compile_as(scatter.append_if, _append_if)
compile_as(scatter.by_entry, lambda i, j, value: (i, j, value))
compile_as(scatter.slide, _slide)
