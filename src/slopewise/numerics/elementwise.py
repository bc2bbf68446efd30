"""Double-double arithmetic on whole columns, so that a power or a product loses no digits."""

from typing import TypeAlias

from slopewise.numerics.blocks import fetch_block, new_block, room_for, zero_block
from slopewise.numerics.double import add, divide, exact_sum, multiply
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    Columns,
    Floats,
    block_rows,
    lane_numbers,
    load,
    splat,
    store,
    total,
    where,
    width,
)

Values: TypeAlias = tuple[Floats, Floats | None]  # high words, and low words unless all zero

OPERATORS = ("+", "-", "*", "/")
PLUS, MINUS, TIMES = range(3)


def calculate(operator: str, left: Values, right: Values) -> tuple[Values, bool]:
    """The result, and whether it is finite wherever neither operand is NaN."""
    size = len(left[0])
    result, steps = room_for(2, size), 20 * blocks_in(size)
    operands = Columns((left[0], right[0]), (left[1], right[1]))
    faults = _calculate(OPERATORS.index(operator), size, operands, result, steps=steps)
    return (result[0, :size], result[1, :size]), not faults


@Kernel
def _calculate(operator: int, size: int, operands: Columns, result: Floats) -> float:
    high, low, faults = new_block(2), zero_block(2), splat(0.0)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(operands, start, count, high, low)
        for at in range(0, count, width()):
            a, b = (load(high, 0, at), load(low, 0, at)), (load(high, 1, at), load(low, 1, at))
            if operator == PLUS:
                value = add(a, b)
            elif operator == MINUS:
                value = add(a, (-b[0], -b[1]))
            else:
                value = multiply(a, b) if operator == TIMES else divide(a, b)
            value = exact_sum(value[0], value[1])
            given = (a[0] == a[0]) & (b[0] == b[0]) & (lane_numbers() < count - at)
            faults = faults + where(given & (value[0] * 0.0 != 0.0), 1.0, 0.0)
            store(result, 0, start + at, value[0])
            store(result, 1, start + at, value[1])
    return total(faults)
