"""Teaches Numba the operations on tables: those of `lines` and of `lookups`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from slopewise.numerics import lanes, lines, lookups
from slopewise.numerics.lanes import HIGH, LOOKED_UP, LOOKUPS
from slopewise.numerics.lookups import CODES, COUNT, FIRST, LAST, ORDER, SIZE, TABLE
from slopewise.numerics.native.memory import INLINED, compile_as, lanes_at, prefetch_at, reader
from slopewise.numerics.native.simd import DOUBLES, INT32, INT64, OPTIONS, WIDTH, Emitter, teach

CACHED = 1 << 20  # bytes of a table that stay near the processor

_whole_at = reader(INT64, types.int64)
_code_at = reader(INT32, types.int64, "sext")


def _store_at(address: int, values: Any) -> None: ...
def _transpose_square(source: Any, i: int, j: int, target: Any) -> None: ...


def _emit_store(call: Emitter) -> Any:
    return call.ir.store(call.values[1], call.ir.inttoptr(call.values[0], DOUBLES.as_pointer()), 8)


def _emit_transpose(call: Emitter) -> Any:
    """To transpose a square, interleave its upper and lower rows log₂(WIDTH) times."""
    (source, i, j, target), half = call.values, WIDTH // 2

    def pointer(position: int, array: Any, row: Any, column: Any) -> Any:
        kind = call.kinds[position]
        array = call.context.make_array(kind)(call.context, call.ir, array)
        entry = cgutils.get_item_pointer(call.context, call.ir, kind, array, [row, column])
        return call.ir.bitcast(entry, DOUBLES.as_pointer())

    places = [pointer(0, source, call.ir.add(i, INT64(k)), j) for k in range(WIDTH)]
    rows = [call.ir.load(place, align=8) for place in places]
    orders = [
        ir.VectorType(INT32, WIDTH)([start + k // 2 + k % 2 * WIDTH for k in range(WIDTH)])
        for start in (0, half)
    ]
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:])
        rows = [call.ir.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
    for k, row in enumerate(rows):
        call.ir.store(row, pointer(3, target, call.ir.add(j, INT64(k)), i), align=8)


teach(_store_at, lambda address, values: types.none, _emit_store)
teach(_transpose_square, lambda source, i, j, target: types.none, _emit_transpose)


def _add_line(table: Any, i: int, at: int, values: Any) -> None:
    lanes.store(table, i, at, lanes.load(table, i, at) + values)


def _transpose(source: Any, rows: int, columns: int, target: Any) -> None:
    for i in range(0, rows, WIDTH):
        for j in range(0, columns, WIDTH):
            _transpose_square(source, i, j, target)


@register_jitable(**INLINED)
def _described(description: int, lookup: int, start: int) -> tuple[int, int, int, int]:
    own = description + 32 * (lookup + 1)
    table, codes = _whole_at(own + 8 * TABLE), _whole_at(own + 8 * CODES) + 4 * start
    return table, _whole_at(own + 8 * LAST), codes, _whole_at(own + 8 * FIRST)


@register_jitable(**INLINED)
def _prefetch_next(description: int, lookup: int, start: int, count: int) -> None:
    """The next block's lines, if they are scattered over a large table."""
    table, last, codes, first = _described(description, lookup, start + count)
    pitch, rows = 8 * _whole_at(description + 8 * ORDER), _whole_at(description + 8 * SIZE)
    rows = min(count, rows - start - count)
    if rows > 0 and last * pitch > CACHED and abs(_code_at(codes) - _code_at(codes - 4)) > 1:
        for at in range(0, pitch, 64):
            for r in range(rows):
                prefetch_at(table + pitch * (_code_at(codes + 4 * r) - first) + at)


def _prefetch(table: Any, i: int) -> None:
    address = np.int64(table.ctypes.data) + i * table.strides[0]
    prefetch_at(address)
    prefetch_at(address + table.strides[0] - 8)


def _gather(description: int, start: int, count: int, by_row: Any) -> None:
    order = _whole_at(description + 8 * ORDER)
    for lookup in range(_whole_at(description + 8 * COUNT)):
        table, last, codes, first = _described(description, lookup, start)
        for at in range(0, order, WIDTH):
            for r in range(count):
                row = min((_code_at(codes + 4 * r) - first) & 0xFFFFFFFF, last)
                values = lanes_at(table + 8 * (row * order + at))
                lanes.store(by_row, r, at, values + lanes.load(by_row, r, at) if lookup else values)
        _prefetch_next(description, lookup, start, count)


def _scatter(description: int, start: int, count: int, by_row: Any) -> None:
    order = _whole_at(description + 8 * ORDER)
    for lookup in range(_whole_at(description + 8 * COUNT)):
        table, last, codes, first = _described(description, lookup, start)
        for at in range(0, order, WIDTH):
            for r in range(count):
                row = min((_code_at(codes + 4 * r) - first) & 0xFFFFFFFF, last)
                address = table + 8 * (row * order + at)
                _store_at(address, lanes_at(address) + lanes.load(by_row, r, at))
        _prefetch_next(description, lookup, start, count)


compile_as(lines.across, lambda table: range(0, table.shape[1], WIDTH))
compile_as(lines.line, lambda table, i, at: lanes.load(table, i, at))
compile_as(lines.leading, lambda table, i: lanes.get(table, i, 0))
compile_as(lines.put_line, lambda table, i, at, values: lanes.store(table, i, at, values))
compile_as(lines.add_line, _add_line)
compile_as(lines.prefetch, _prefetch)
compile_as(lines.summed, lambda values: values)
compile_as(lines.transpose, _transpose, OPTIONS)
compile_as(lookups.order_of, lambda description: _whole_at(description + 8 * ORDER))
compile_as(lookups.gather, _gather, OPTIONS)
compile_as(lookups.scatter, _scatter, OPTIONS)
compile_as(lanes.lookups_of, lambda columns: columns[0, HIGH, LOOKUPS])
compile_as(lanes.looked_up, lambda columns, j: columns[j, HIGH, LOOKED_UP])
