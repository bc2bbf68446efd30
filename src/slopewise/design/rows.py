"""A model's rows, as a stream of blocks that can be played again.

Every pass goes through `Rows.map` or `Rows.reduce`, and is checked against the table's record of
the passes before it, since a file, an array or the result of a query can change.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from slopewise.design.block import Block, block_of
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout
from slopewise.design.plan import Plan
from slopewise.design.sharing import PassJob, PassRequest, served
from slopewise.engines.engine import Engine, Output, merge_pairs
from slopewise.engines.threads import THREADS
from slopewise.errors import DataError
from slopewise.sources.ordering import in_time_order
from slopewise.sources.record import Fingerprints, Record
from slopewise.sources.table import Partition, Table
from slopewise.sources.timed import by_calendar

BYTES_PER_BLOCK = 16 << 20  # in shorter blocks, threads spend their time waiting for the GIL


class BlockMaker(Protocol):
    """An estimator's own way to turn a partition's columns into a block."""

    @property
    def bytes_per_row(self) -> int: ...

    def block(self, source: Evaluator, layout: Layout | None) -> Block: ...


class Rows(NamedTuple):
    """Functions given to `map` and `reduce` may run in other processes, so they must pickle.

    `room` is how many bytes a function allocates for each row; blocks are cut smaller to suit.
    `in_order` says that the result depends on the order of the rows, which a query may not keep.
    """

    table: Table
    plan: Plan
    engine: Engine = THREADS
    layout: Layout | None = None  # None until the levels are known: each block has its own
    checked: bool = True  # false for memory that was read earlier in the same call
    maker: BlockMaker | None = None

    @property
    def order_varies(self) -> bool:
        """Whether the passes so far have met a query's rows in different orders."""
        return self.table.record is not None and self.table.record.order_varies

    def in_time_order(self, within: Sequence[str] = (), *, strict: bool = True) -> "Rows":
        """The rows sorted by the model's calendar, or else by a dated index if they have one.

        Where times repeat, that is an error if `strict`, and otherwise the rows stay as they are.
        """
        if self.plan.timing is not None:
            try:
                table = by_calendar(self.table, self.plan.timing.calendar, self.engine.map)
            except DataError:
                if strict:
                    raise
                return self
            return self._replace(table=table, engine=THREADS)
        return self._replace(table=in_time_order(self.table, within, strict=strict))

    def partitions(self, room: int = 0) -> Iterable[Partition]:
        room += self.plan.bytes_per_row + (self.maker.bytes_per_row if self.maker else 0)
        max_rows = max(BYTES_PER_BLOCK // room, 2048) if room else None
        return self.table.partitions(self.plan.columns, self.plan.labels, max_rows)

    def map(
        self, function: Callable[[Block], Output], room: int = 0, *, in_order: bool = True
    ) -> Iterator[Output]:
        """What the function makes of each block. The check comes after the last."""
        record, met = self._record, None
        visit = partial(_visit, self.on_columns(function), self.plan, record is not None)
        for result, fingerprints in self.engine.map(visit, self.partitions(room)):
            met = _merge_fingerprints(met, fingerprints)
            yield result
        if record and met:
            record.check(met, in_order)

    def reduce(
        self,
        function: Callable[[Block], Output],
        merge: Callable[[Output, Output], Output],
        room: int = 0,
        *,
        in_order: bool = False,
    ) -> Output:
        """What the function makes of each block, merged in order. See also `sharing.together`."""
        reduction = PassJob(function, merge, room, in_order)
        result: Output = served(PassRequest(reduction, tuple(map(id, self)), self._reduce))
        return result

    def _reduce(self, reduction: PassJob) -> Any:
        function, merge, room, in_order = reduction
        return self.reduce_columns(
            self.on_columns(function), merge, self.partitions(room), in_order
        )

    def reduce_columns(
        self,
        function: Callable[[Evaluator], Output],
        merge: Callable[[Output, Output], Output],
        partitions: Iterable[Partition],
        in_order: bool = False,
    ) -> Output:
        """As `reduce`, for a function of each partition's columns before they become a block."""
        record = self._record
        visit = partial(_visit, function, self.plan, record is not None)
        merge_both = partial(merge_pairs, merge, _merge_fingerprints)
        result, met = self.engine.reduce(visit, merge_both, partitions)
        if record and met:
            record.check(met, in_order)
        return result

    def on_columns(self, function: Callable[[Block], Output]) -> Callable[[Evaluator], Output]:
        return partial(
            _on_block, function, self.maker.block if self.maker else block_of, self.layout
        )

    @property
    def _record(self) -> Record | None:
        return self.table.record if self.checked else None


def _on_block(
    function: Callable[[Block], Output],
    make: Callable[[Evaluator, Layout | None], Block],
    layout: Layout | None,
    source: Evaluator,
) -> Output:
    return function(make(source, layout))


def _visit(
    function: Callable[[Evaluator], Output], plan: Plan, checked: bool, partition: Partition
) -> tuple[Output, Fingerprints | None]:
    source = Evaluator(plan, partition)
    chunk = source.chunk  # the function may narrow it
    result = function(source)
    return result, Fingerprints.of(chunk, source.fingerprints) if checked else None


def _merge_fingerprints(
    left: Fingerprints | None, right: Fingerprints | None
) -> Fingerprints | None:
    return left.merged(right) if left and right else right
