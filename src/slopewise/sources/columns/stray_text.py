"""Refuse numbers stored as text, which would silently become a factor with a level per value."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from slopewise.errors import DataError, Note
from slopewise.sources.columns.vector import Vector
from slopewise.sources.names import quote
from slopewise.sources.table import Column

SAMPLE_ROWS = 2000
BLOCK_ROWS = 1 << 16
NUMBER = re.compile(r"\s*[-+−]?(\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def refuse_numbers_as_text(
    name: str, vector: Vector, size: int, locate: Callable[[int], Note]
) -> None:
    """Raise a DataError if most of the values, judged on an even sample, are numbers."""
    sample = vector.column(slice(0, size, size // SAMPLE_ROWS | 1 if size > SAMPLE_ROWS else None))
    if len(sample.levels) and not any(map(NUMBER.fullmatch, sample.levels)):
        return
    numbers, words = _classify(sample)
    if not (numbers.any() or words.any()):  # nearly all missing, so go and find some values
        found = (_classify(block) for _, block in _blocks(vector, size) if len(block.levels))
        numbers, words = next(found, (numbers, words))
    if np.count_nonzero(numbers) <= np.count_nonzero(words):
        return

    for key, is_number in (("sources.stray_text", False), ("sources.numbers_as_text", True)):
        if example := _first(vector, size, is_number):
            row, value = example
            said = {"name": name, "quoted": quote(name), "value": repr(value), "where": locate(row)}
            raise DataError(key, **said)


def _classify(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Which rows hold a number, and which hold other text."""
    is_number = [NUMBER.fullmatch(level) is not None for level in column.levels]
    numbers = np.array([*is_number, False])[column.values]  # a missing value's code is -1
    return numbers, (column.values >= 0) & ~numbers


def _first(vector: Vector, size: int, number: bool) -> tuple[int, str] | None:
    for start, block in _blocks(vector, size):
        numbers, words = _classify(block)
        for row in np.flatnonzero(numbers if number else words):
            return start + int(row), block.levels[block.values[row]]
    return None


def _blocks(vector: Vector, size: int) -> Iterator[tuple[int, Column]]:
    for start in range(0, size, BLOCK_ROWS):
        yield start, vector.column(slice(start, min(start + BLOCK_ROWS, size)))
