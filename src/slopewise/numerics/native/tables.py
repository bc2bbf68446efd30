"""Teaches Numba the operations on tables: those of `lines` and of `lookups`.

A table has a line for each row of the data, and a block has one for each column. Values pass
between the two a *square* at a time, which is transposed in the processor's registers.
"""

from typing import Any

from llvmlite import ir
from numba import carray, types
from numba.core import cgutils
from numba.extending import register_jitable

from slopewise.numerics import lanes, lines, lookups
from slopewise.numerics.lanes import HIGH, LOOKED_UP, LOOKUPS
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
from slopewise.numerics.native.memory import INLINED, compile_as, lanes_at, prefetch_at, reader
from slopewise.numerics.native.simd import (
    DOUBLE,
    DOUBLES,
    INT32,
    INT64,
    OPTIONS,
    WIDTH,
    Emitter,
    teach,
)

CACHED = 1 << 20  # bytes of a table that stay near the processor

_whole_at = reader(INT64, types.int64)
_code_at = reader(INT32, types.int64, "sext")


def _store_at(address: int, values: Any) -> None: ...
def _room_for_square() -> Any: ...
def _transpose_square(source: Any, i: int, j: int, target: Any, k: int, m: int) -> None: ...


def _emit_store(call: Emitter) -> Any:
    return call.ir.store(call.values[1], call.ir.inttoptr(call.values[0], DOUBLES.as_pointer()), 8)


def _emit_room(call: Emitter) -> Any:
    """On the stack, so that the compiler can keep it in registers."""
    room = cgutils.alloca_once(call.ir, ir.ArrayType(DOUBLES, WIDTH))
    return call.ir.bitcast(room, DOUBLE.as_pointer())


def _emit_transpose(call: Emitter) -> Any:
    """To transpose a square, interleave its upper and lower rows log₂(WIDTH) times."""
    half = WIDTH // 2

    def pointers(position: int) -> list[Any]:
        kind = call.kinds[position]
        array = call.context.make_array(kind)(call.context, call.ir, call.values[position])
        row, column = (call.cast(position + step, types.intp) for step in (1, 2))
        places = ([call.ir.add(row, INT64(k)), column] for k in range(WIDTH))
        entries = (cgutils.get_item_pointer(call.context, call.ir, kind, array, p) for p in places)
        return [call.ir.bitcast(entry, DOUBLES.as_pointer()) for entry in entries]

    rows = [call.ir.load(place, align=8) for place in pointers(0)]
    orders = [
        ir.VectorType(INT32, WIDTH)([start + k // 2 + k % 2 * WIDTH for k in range(WIDTH)])
        for start in (0, half)
    ]
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:])
        rows = [call.ir.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
    for row, place in zip(rows, pointers(3)):
        call.ir.store(row, place, align=8)


teach(_store_at, lambda address, values: types.none, _emit_store)
teach(_room_for_square, lambda: types.CPointer(types.float64), _emit_room)
teach(_transpose_square, lambda source, i, j, target, k, m: types.none, _emit_transpose)


def _add_line(table: Any, i: int, at: int, values: Any) -> None:
    lanes.store(table, i, at, lanes.load(table, i, at) + values)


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
    """The next block's codes, and the lines of a large table that they reach."""
    pitch, rows = 8 * _whole_at(description + 8 * ORDER), _whole_at(description + 8 * SIZE)
    rows = min(count, rows - start - count)
    for lookup in range(_whole_at(description + 8 * COUNT) if rows > 0 else 0):
        table, last, codes, first = _described(description, lookup, start + count)
        for at in range(0, 0 if column else 4 * count, 64):
            prefetch_at(codes + 4 * count + at)
        if last * pitch > CACHED:
            lines_from, lowest = table - pitch * first + 8 * column, _code_at(codes)
            highest = _code_at(codes + 4 * (rows - 1))
            if lowest <= _code_at(codes + 4 * (rows // 2)) <= highest < lowest + rows:  # in order
                for code in range(lowest, highest + 1):
                    prefetch_at(lines_from + pitch * code)
            else:
                for r in range(rows):
                    prefetch_at(lines_from + pitch * _code_at(codes + 4 * r))


@register_jitable(**INLINED)
def _gather_square(
    description: int, start: int, rows: int, first: int, j: int, block: Any, at: int
) -> None:
    """Past the last of so many rows, that row is taken again."""
    square = carray(_room_for_square(), (WIDTH, WIDTH))
    pitch = 8 * _whole_at(description + 8 * ORDER)
    for k in range(WIDTH):
        lanes.store(square, k, 0, 0.0)
    for lookup in range(_whole_at(description + 8 * COUNT)):
        described = _described(description, lookup, start + at)
        for k in range(WIDTH):
            address = _line_of(described, min(k, rows - 1), pitch) + 8 * (first + j)
            lines.add_line(square, k, 0, lanes_at(address))
    _transpose_square(square, 0, 0, block, j, at)


def _gather(description: int, start: int, count: int, first: int, block: Any) -> None:
    whole = count - count % WIDTH
    for j in range(0, LINE, WIDTH):
        for at in range(0, whole, WIDTH):
            _gather_square(description, start, WIDTH, first, j, block, at)
        if whole < count:
            _gather_square(description, start, count - whole, first, j, block, whole)
    _prefetch_next(description, start, count, first)


@register_jitable(**INLINED)
def _scatter_square(
    description: int, start: int, rows: int, j: int, block: Any, columns: int, at: int
) -> None:
    """Past the last of so many rows the block holds zeros, which go to that row's lines."""
    square = carray(_room_for_square(), (WIDTH, WIDTH))
    pitch = 8 * _whole_at(description + 8 * ORDER)
    for k in range(WIDTH):
        values = lanes.load(block, j + k, at) if j + k < columns else lanes.splat(0.0)
        lanes.store(square, k, 0, values)
    _transpose_square(square, 0, 0, square, 0, 0)
    for lookup in range(_whole_at(description + 8 * COUNT)):
        described = _described(description, lookup, start + at)
        # Rows that follow one another in a level are added to it once.
        latest, pending = _line_of(described, 0, pitch) + 8 * j, lanes.load(square, 0, 0)
        for k in range(1, WIDTH):
            address = _line_of(described, min(k, rows - 1), pitch) + 8 * j
            if address == latest:
                pending = pending + lanes.load(square, k, 0)
            else:
                _store_at(latest, lanes_at(latest) + pending)
                latest, pending = address, lanes.load(square, k, 0)
        _store_at(latest, lanes_at(latest) + pending)


def _scatter(description: int, start: int, count: int, block: Any, columns: int) -> None:
    whole = count - count % WIDTH
    for j in range(0, columns, WIDTH):
        for at in range(0, whole, WIDTH):
            _scatter_square(description, start, WIDTH, j, block, columns, at)
        if whole < count:
            _scatter_square(description, start, count - whole, j, block, columns, whole)
        if j % LINE == 0:
            _prefetch_next(description, start, count, j)


compile_as(lines.across, lambda table: range(0, table.shape[1], WIDTH))
compile_as(lines.line, lambda table, i, at: lanes.load(table, i, at))
compile_as(lines.leading, lambda table, i: lanes.get(table, i, 0))
compile_as(lines.put_line, lambda table, i, at, values: lanes.store(table, i, at, values))
compile_as(lines.add_line, _add_line)
compile_as(lines.summed, lambda values: values)
compile_as(lookups.order_of, lambda description: _whole_at(description + 8 * ORDER))
compile_as(lookups.gather, _gather, OPTIONS)
compile_as(lookups.scatter, _scatter, OPTIONS)
compile_as(lanes.lookups_of, lambda columns: columns[0, HIGH, LOOKUPS])
compile_as(lanes.looked_up, lambda columns, j: columns[j, HIGH, LOOKED_UP])
