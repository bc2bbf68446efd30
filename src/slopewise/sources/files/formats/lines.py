"""A file in which each row is a line or a few, cut into blocks of bytes that hold whole rows."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from slopewise.sources.files.formats.source import BLOCK_CELLS, END_ROWS, CellBlock, CellSource

BLOCK_BYTES = 8 << 20
PROBES, PROBE_BYTES = 8, 1 << 14


class LineSource(CellSource):
    start: int  # the byte at which the first row starts

    @abstractmethod
    def row_starts(self, near: Iterable[int]) -> list[int]:
        """For each of these bytes, which are in order, where the next row starts."""

    @abstractmethod
    def block(self, start: int, stop: int) -> CellBlock: ...

    @cached_property
    def all_blocks(self) -> list[CellBlock]:
        return self.even_blocks(self.store.size)

    def even_blocks(self, stop: int) -> list[CellBlock]:
        """A file that is too long to sample whole has a block for each probe, or more."""
        length, sampled = stop - self.start, PROBES * PROBE_BYTES
        size = min(BLOCK_BYTES, max(length // PROBES + 1, 2 * sampled))
        size = min(size, int(BLOCK_CELLS * self.row_length / len(self.names)))
        # Once it has freed this much, glibc reuses one block's memory for the next. Otherwise it
        # hands the pages back each time, and faulting them in again adds a tenth to the time.
        bytes(7 * size // 2)
        count = -(-length // max(size, 1))
        cuts = self.row_starts(self.start + length * i // count for i in range(1, count))
        return [self.block(*ends) for ends in pairwise(sorted({self.start, *cuts, stop}))]

    def cut(self, columns: int, max_rows: int | None) -> list[CellBlock]:
        return self.all_blocks

    def probes(self) -> list[CellBlock]:
        """The first rows of some blocks."""
        blocks = self.all_blocks
        if not blocks or blocks[-1].stop - self.start <= 2 * PROBES * PROBE_BYTES:
            return [self.block(each.start, each.stop) for each in blocks]
        blocks = blocks[:: -(-len(blocks) // PROBES)]
        reach = max(PROBES * PROBE_BYTES // len(blocks), int(4 * self.row_length))
        stops = self.row_starts(each.start + reach for each in blocks)
        return [self.block(each.start, min(stop, each.stop)) for each, stop in zip(blocks, stops)]

    def ends(self) -> list[CellBlock]:
        stop = max((block.stop for block in self.all_blocks), default=self.start)
        reach = int(2 * END_ROWS * self.row_length)
        if stop - self.start <= 3 * reach:
            return [self.block(self.start, stop)]
        head, tail = self.row_starts([self.start + reach, stop - reach])
        return [self.block(self.start, head), self.block(min(tail, stop), stop)]
