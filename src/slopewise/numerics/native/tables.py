"""Teaches Numba the operations on tables: those of `lines` and of `lookups`.

A table has a line for each row of the data, and a block has one for each column. Values pass
between the two a *square* at a time, which is transposed in the processor's registers.
"""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from slopewise.numerics import lanes, lines, lookups
from slopewise.numerics.lanes import BLOCK, HIGH, LOOKED_UP, LOOKUPS
from slopewise.numerics.lookups import (
    CODES,
    COPIES,
    COUNT,
    FIRST,
    LAST,
    LINE,
    ORDER,
    SIZE,
    TABLE,
    TURN,
)
from slopewise.numerics.native.memory import INLINED, compile_as, prefetch_at, reader
from slopewise.numerics.native.simd import (
    BORROWING,
    DOUBLE,
    DOUBLES,
    INT32,
    INT64,
    LINE_OF_DOUBLES,
    WHOLE_LINE,
    WIDTH,
    Emitter,
    teach,
)

MATRIX = types.float64[:, ::1]
TILE = 64  # rows whose lines are laid side by side, in the nearest cache
CACHED = 1 << 20  # bytes of a table that stay near the processor

_whole_at = reader(INT64, types.int64)
_line_at = reader(LINE_OF_DOUBLES, WHOLE_LINE)
_code_at = reader(INT32, types.int64, "sext")


def _store_at(address: int, values: Any) -> None: ...
def _room_for_tile() -> Any: ...
def _transpose_square(source: Any, i: int, j: int, target: Any, k: int, m: int) -> None: ...


def _emit_store(call: Emitter) -> Any:
    return call.ir.store(
        call.values[1], call.ir.inttoptr(call.values[0], call.vector.as_pointer()), 8
    )


def _emit_room(rows: int, columns: int, call: Emitter) -> Any:
    """An array on the stack, which takes no time to find."""
    room = cgutils.alloca_once(call.ir, ir.ArrayType(DOUBLES, rows * columns // WIDTH))
    array = call.context.make_array(MATRIX)(call.context, call.ir)
    shape, strides = [INT64(rows), INT64(columns)], [INT64(8 * columns), INT64(8)]
    start = call.ir.bitcast(room, DOUBLE.as_pointer())
    call.context.populate_array(
        array, data=start, shape=shape, strides=strides, itemsize=8, meminfo=None
    )
    return array._getvalue()


def _emit_transpose(call: Emitter) -> Any:
    """To transpose a square, swap the far corners of its parts of side 2, then 4, and so on."""

    def pointers(position: int) -> list[Any]:
        kind = call.kinds[position]
        array = call.context.make_array(kind)(call.context, call.ir, call.values[position])
        row, column = (call.cast(position + step, types.intp) for step in (1, 2))
        places = ([call.ir.add(row, INT64(k)), column] for k in range(WIDTH))
        entries = (cgutils.get_item_pointer(call.context, call.ir, kind, array, p) for p in places)
        return [call.ir.bitcast(entry, DOUBLES.as_pointer()) for entry in entries]

    rows = [call.ir.load(place, align=8) for place in pointers(0)]
    for side in (1 << power for power in range(WIDTH.bit_length() - 1)):
        upper = [k - side + WIDTH if k & side else k for k in range(WIDTH)]
        lower = [k + WIDTH if k & side else k + side for k in range(WIDTH)]
        for i in (i for i in range(WIDTH) if not i & side):
            rows[i], rows[i + side] = (
                call.ir.shuffle_vector(rows[i], rows[i + side], ir.VectorType(INT32, WIDTH)(order))
                for order in (upper, lower)
            )
    for row, place in zip(rows, pointers(3)):
        call.ir.store(row, place, align=8)


teach(_store_at, lambda address, values: types.none, _emit_store)
teach(_room_for_tile, lambda: MATRIX, partial(_emit_room, TILE, LINE))
teach(lanes.room_for_lines, lambda: MATRIX, partial(_emit_room, LINE, BLOCK + LINE))
teach(_transpose_square, lambda source, i, j, target, k, m: types.none, _emit_transpose)


def _add_line(table: Any, i: int, at: int, values: Any) -> None:
    lines.put_line(table, i, at, lines.line(table, i, at) + values)


@register_jitable(**INLINED)
def _described(description: int, lookup: int, start: int) -> tuple[int, int, int, int]:
    """The copy of a table whose turn it is, its last row, the codes from `start`, and the first."""
    own = description + 40 * (lookup + 1)
    last, turn = _whole_at(own + 8 * LAST), start // TURN & _whole_at(own + 8 * COPIES) - 1
    table = _whole_at(own + 8 * TABLE) + turn * (last + 1) * 8 * _whole_at(description + 8 * ORDER)
    return table, last, _whole_at(own + 8 * CODES) + 4 * start, _whole_at(own + 8 * FIRST)


@register_jitable(**INLINED)
def _line_of(described: tuple[int, int, int, int], r: int, pitch: int) -> int:
    table, last, codes, first = described
    return table + pitch * min((_code_at(codes + 4 * r) - first) & 0xFFFFFFFF, last)


@register_jitable(**INLINED)
def _prefetch_next(description: int, start: int, count: int, column: int) -> None:
    """The codes a block further on, and the lines that they reach in order in a large table.

    Lines in no order gain nothing from this, since the loops below ask for many at once.
    """
    pitch, rows = 8 * _whole_at(description + 8 * ORDER), _whole_at(description + 8 * SIZE)
    rows = min(count, rows - start - BLOCK)
    for lookup in range(_whole_at(description + 8 * COUNT) if rows > 0 else 0):
        table, last, codes, first = _described(description, lookup, start + BLOCK)
        for at in range(0, 0 if column else 4 * count, 64):
            prefetch_at(codes + 4 * BLOCK + at)
        lowest, highest = _code_at(codes), _code_at(codes + 4 * (rows - 1))
        if last * pitch > CACHED and highest < lowest + rows:
            for code in range(lowest, highest + 1):
                prefetch_at(table + pitch * (code - first) + 8 * column)


def _gather(description: int, start: int, count: int, first: int, columns: int, block: Any) -> None:
    tile, pitch = _room_for_tile(), 8 * _whole_at(description + 8 * ORDER)
    for at in range(0, count, TILE):
        rows = min(TILE, count - at)
        for r in range(rows, rows + -rows % WIDTH):
            _clear(tile, r)
        for lookup in range(_whole_at(description + 8 * COUNT)):
            described = _described(description, lookup, start + at)
            for r in range(rows):
                values = _line_at(_line_of(described, r, pitch) + 8 * first)
                lines.put_line(tile, r, 0, values + lines.line(tile, r, 0) if lookup else values)
        for j in range(0, columns, WIDTH):
            for r in range(0, rows, WIDTH):
                _transpose_square(tile, r, j, block, j, at + r)
        _prefetch_next(description, start + at, rows, first)


def _scatter(description: int, start: int, count: int, block: Any, columns: int) -> None:
    tile, pitch = _room_for_tile(), 8 * _whole_at(description + 8 * ORDER)
    for at in range(0, count, TILE):
        rows = min(TILE, count - at)
        for first in range(0, columns, LINE):
            for j in range(0, LINE, WIDTH):
                _lay_out(block, first + j, min(columns - first - j, WIDTH), at, rows, tile, j)
            for lookup in range(_whole_at(description + 8 * COUNT)):
                described = _described(description, lookup, start + at)
                # Rows that follow one another in a level are added to it once.
                latest, pending = _line_of(described, 0, pitch) + 8 * first, lines.line(tile, 0, 0)
                for r in range(1, rows):
                    address = _line_of(described, r, pitch) + 8 * first
                    if address == latest:
                        pending = pending + lines.line(tile, r, 0)
                    else:
                        _store_at(latest, _line_at(latest) + pending)
                        latest, pending = address, lines.line(tile, r, 0)
                _store_at(latest, _line_at(latest) + pending)
            _prefetch_next(description, start + at, rows, first)


@register_jitable(**INLINED)
def _lay_out(block: Any, first: int, columns: int, at: int, rows: int, tile: Any, j: int) -> None:
    """Put up to `WIDTH` of a block's columns in a tile's, from its j-th, with zeros after them."""
    for r in range(0, rows, WIDTH):
        for k in range(WIDTH):
            values = lanes.load(block, first + k, at + r) if k < columns else lanes.splat(0.0)
            lanes.store(tile, r + k, j, values)
        if columns > 0:
            _transpose_square(tile, r, j, tile, r, j)


@register_jitable(**INLINED)
def _clear(tile: Any, r: int) -> None:
    for j in range(0, LINE, WIDTH):
        lanes.store(tile, r, j, 0.0)


compile_as(lines.across, lambda table: range(0, table.shape[1], LINE))
compile_as(lines.leading, lambda table, i: lanes.get(table, i, 0))
compile_as(lines.add_line, _add_line)
compile_as(lines.summed, lambda values: values)
compile_as(lookups.order_of, lambda description: _whole_at(description + 8 * ORDER))
compile_as(lookups.gather, _gather, BORROWING)
compile_as(lookups.scatter, _scatter, BORROWING)
compile_as(lanes.lookups_of, lambda columns: columns[0, HIGH, LOOKUPS])
compile_as(lanes.looked_up, lambda columns, j: columns[j, HIGH, LOOKED_UP])
