"""A table with one more column of labels, which is missing in the rows to be left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from slopewise.sources.table import Chunk, Column, Partition, Table, TableView, Wrapper


class MaskedTable(TableView):
    """`excluded` has a flag for each row. A model drops those rows if `label` is among its keys."""

    def __init__(self, table: Table, label: str, excluded: NDArray[np.bool_]) -> None:
        super().__init__(table)
        self.label, self.excluded, self.index = label, excluded, table.index
        self.record = table.record and table.record.copy(needs_order=True)
        self.starts: dict[object, list[int]] = {}  # only loading a partition tells its size

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        request = tuple(columns), tuple(name for name in labels if name != self.label), max_rows
        partitions = list(self.table.partitions(*request))
        if request not in self.starts:
            self.starts[request] = [0, *accumulate(each.load().size for each in partitions)]
        return [
            MaskedPartition(partition, self.label, self.excluded[start:stop])
            for partition, (start, stop) in zip(partitions, pairwise(self.starts[request]))
        ]


@dataclass(frozen=True, eq=False)
class MaskedPartition(Wrapper):
    label: str
    excluded: NDArray[np.bool_]

    def load(self) -> Chunk:
        chunk = self.partition.load()
        mask = Column("text", -self.excluded.astype(np.int32), (True,))
        return chunk._replace(labels={**chunk.labels, self.label: mask})
