"""One partition's rows as a matrix of raw columns. A row with any missing value is left out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.evaluate import Evaluator
from slopewise.design.kinds import kind_of
from slopewise.design.levels import Layout, Levels, cell_starts, name_of, plain_level
from slopewise.design.plan import Plan, labelled_column, numeric
from slopewise.errors import DataError, LimitError, Note, some
from slopewise.formula.limits import MAX_LEVELS
from slopewise.formula.names import quote
from slopewise.formula.terms import Factor, Variable, columns_in
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.differences import quasi_differenced
from slopewise.numerics.effects.levels import densified
from slopewise.numerics.lanes import Columns, Floats
from slopewise.sources.keys import Codes
from slopewise.sources.table import Column, Partition
from slopewise.sources.timed import TimedRows, carryover_in

LARGEST_WEIGHT = 1e120  # beyond this weight, or its inverse, sums of squares leave float64's range
MOST_OBSERVATIONS = 2**53  # float64 counts no further


class Block(NamedTuple):
    """Every array here has an entry for each row of the partition, left out or not."""

    matrix: Matrix  # its weights are analytic weights times frequencies
    layout: Layout
    codes: tuple[Codes, ...]  # each factor's, into the layout's levels; meaningless where left out
    weights: Floats | None
    frequencies: Floats | None
    source: Evaluator  # .chunk.labels has the plan's keys; .values(node) evaluates anything else
    flipped: NDArray[np.bool_] | None = None  # rows whose sign the matrix has reversed
    absorbed_leverage: Floats | None = None  # of any absorbed effects, where it was asked for

    @property
    def given_weights(self) -> Floats | None:
        """The data's own weights. Under AR(1) errors, `weights` are of the transformed rows."""
        name = self.source.plan.weights
        return None if name is None else self.source.chunk.columns[name].values

    @property
    def response(self) -> Floats:
        """The response as observed, with no offset subtracted."""
        return self.source.values(numeric(self.source.plan.formula.response))[0]


def make_block(plan: Plan, partition: Partition, layout: Layout | None = None) -> Block:
    return block_of(Evaluator(plan, partition), layout)


def block_of(source: Evaluator, layout: Layout | None) -> Block:
    """Code factors by a given layout, or by the levels that the partition has.

    Under AR(1) errors the rows are quasi-differenced, if the partition says by how much.
    """
    block = observed_block(source, layout)
    if not source.plan.has_ar1_errors:
        return block
    partition, matrix = source.partition, densified(block.matrix)
    if not isinstance(partition, TimedRows) or (carried := carryover_in(partition)) is None:
        return block._replace(matrix=matrix)
    before = observed_block(Evaluator(source.plan, partition.rows_at(carried.earlier)), layout)
    shares, scales = carried.shares.take(carried.gaps), carried.scales.take(carried.gaps)
    matrix, flipped = quasi_differenced(
        matrix, densified(before.matrix), shares, scales, carried.exact
    )
    return block._replace(matrix=matrix, weights=matrix.weights, flipped=flipped)


def observed_block(source: Evaluator, layout: Layout | None) -> Block:
    """The rows as the data has them."""
    plan, chunk = source.plan, source.chunk
    weights = _weights(source, plan.weights, whole=False)
    frequencies = _weights(source, plan.frequencies, whole=True)
    combined = frequencies if weights is None else weights
    if weights is not None and frequencies is not None:
        combined = weights * frequencies

    high: list[Any] = [combined]
    low: list[Floats | None] = [None] * (1 + len(plan.products))
    for j, (name, pieces) in enumerate(zip(plan.plain_names, plan.products), 1):
        if name is not None:
            high.append(chunk.stored.get(name) or chunk.columns[name].values)
        elif plan.reads(pieces):
            values, low[j] = source.for_kernels(pieces)
            high.append(values)
        else:
            high.append(np.zeros(chunk.size))
    dense = plan.response_column + 1
    if not plan.factors and not plan.required_labels:
        matrix = Matrix(chunk.size, Columns(high, low), dense, dense)
        return Block(matrix, (), (), weights, frequencies, source)

    coded = [
        _coded(source, factor, layout[f] if layout else None)
        for f, factor in enumerate(plan.factors)
    ]
    codes, layout = tuple(each[0] for each in coded), tuple(each[1] for each in coded)
    for each in (*codes, *[chunk.labels[key].values for key in plan.required_labels]):
        if each.min(initial=0) < 0:
            high[0] = np.where(each < 0, np.nan, 1.0 if high[0] is None else high[0])
    starts = cell_starts(plan, layout)
    cells = np.empty((len(plan.cell_sets), chunk.size), np.int32)
    for row, start, cell_set in zip(cells, starts, plan.cell_sets):
        np.maximum(codes[cell_set.factors[0]], 0, out=row)
        for f in cell_set.factors[1:]:
            row *= len(layout[f].values)
            row += np.maximum(codes[f], 0)
        row += start
    carriers = np.array(plan.carrier_columns, np.int64)
    matrix = Matrix(chunk.size, Columns(high, low), dense, starts[-1], cells, carriers)
    return Block(matrix, layout, codes, weights, frequencies, source)


def _weights(source: Evaluator, name: str | None, whole: bool) -> Floats | None:
    if name is None:
        return None
    values = source.chunk.columns[name].values
    most = MOST_OBSERVATIONS if whole else LARGEST_WEIGHT
    faulty = (values < 0) | (values > most)
    if whole:
        faulty |= np.floor(values) < values
    if faulty.any():
        row = int(faulty.argmax())
        key = "design.bad_frequency" if whole else "design.bad_weight"
        shown = Note("design.negative", {"value": values[row]}) if values[row] < 0 else values[row]
        raise DataError(
            key, name=name, value=shown, where=source.partition.locate(row), most=f"{most:.0e}"
        )
    return values


def _coded(source: Evaluator, factor: Variable, known: Levels | None) -> tuple[Codes, Levels]:
    if known and factor in source.plan.unread:
        return np.zeros(source.chunk.size, np.int32), known
    _, codes, found, declared, *_ = _factor_column(source, factor)
    if len(found) > MAX_LEVELS:  # many may be unused, or used only by rows left out
        used = np.unique(codes[source.usable])
        if len(used) > MAX_LEVELS:
            name, column = factor.label, quote(columns_in(factor.node)[0])
            raise LimitError(
                "absorbed.many_levels", name=name, levels=len(used), limit=MAX_LEVELS, column=column
            )
        places = np.full(len(found) + 1, -1, np.int32)
        places[:-1], places[used] = 0, range(len(used))
        codes, found = places[codes], [found[int(place)] for place in used]
    values = [plain_level(level) for level in found] or [""]
    if known is None:
        known = Levels(tuple({name_of(level): level for level in values}.values()), declared)
    places = known.places_of(values)
    if (places < 0).any():
        source.meet_new_levels(
            np.append(places < 0, False)[codes],
            lambda row: DataError(
                "design.new_level",
                name=factor.label,
                value=name_of(values[codes[row]]),
                where=source.locate(row),
                levels=some(known.names, 10),
            ),
        )
    if not np.array_equal(places, range(len(places))):
        codes = np.append(places, np.int32(-1)).take(codes)
    return codes, known


def _factor_column(source: Evaluator, factor: Variable) -> Column:
    name = labelled_column(factor)
    if name is not None:
        return source.chunk.labels[name]
    node = factor.node
    expression = node.argument if isinstance(node, Factor) else numeric(factor)
    if kind_of(expression, source.kinds) == "text":
        return source.column(expression)
    values = source.values(expression)[0]
    if source.plan.is_boolean(factor):
        codes = np.where(np.isnan(values), -1, values != 0).astype(np.int32)
        return Column("text", codes, (False, True))
    levels = np.unique(values[~np.isnan(values)])
    codes = np.where(np.isnan(values), -1, np.searchsorted(levels, values)).astype(np.int32)
    return Column("text", codes, levels.tolist())
