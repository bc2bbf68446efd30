"""What the passes over a table have read, so that a later pass can be checked against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple, TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import DataError, Phrase
from slopewise.numerics.fingerprints import (
    GOLDEN_TURN,
    IMAGINARY,
    REAL,
    SIZE,
    fingerprints_of,
    phases_of,
)
from slopewise.numerics.lanes import Columns, Floats
from slopewise.sources.chunk import Chunk, Column

ColumnUse: TypeAlias = tuple[str, bool]  # a column's name, and whether it was read as labels

# How far rounding may move a fingerprint, as a share of its size. This also forgives the last
# bits of a column that a query has summed in another order.
WAVE_ROUNDING, SIZE_ROUNDING = 1e-13, 1e-10


class Fingerprints(NamedTuple):
    """The fingerprint of each column, over some consecutive rows."""

    rows: int
    readings: tuple[ColumnUse, ...]
    waves: NDArray[np.complex128]
    sizes: Floats

    @classmethod
    def of(cls, chunk: Chunk, known: Mapping[str, Floats] = {}) -> "Fingerprints":
        """`known` holds the fingerprints that a kernel has already summed, by column."""
        sums = {(name, False): each for name, each in known.items()}
        rest: dict[ColumnUse, Any] = {
            (name, False): chunk.stored.get(name) or _as_numbers(chunk.columns[name])
            for name in chunk.columns
            if name not in known
        }
        # Shared labels are the table's own copy, which cannot change.
        labels = {name: column for name, column in chunk.labels.items() if not column.shared}
        rest |= {(name, True): _as_numbers(column) for name, column in labels.items()}
        if rest:
            columns = Columns(list(rest.values()), [None] * len(rest))
            sums.update(zip(rest, fingerprints_of(chunk.size, columns)))
        readings = tuple(sorted(sums))
        found = np.array([sums[each] for each in readings]).reshape(-1, 3).T
        return cls(chunk.size, readings, found[REAL] + 1j * found[IMAGINARY], found[SIZE])

    def merged(self, later: "Fingerprints") -> "Fingerprints":
        waves = self.waves + phases_of(self.rows) * later.waves
        return Fingerprints(self.rows + later.rows, self.readings, waves, self.sizes + later.sizes)


@dataclass
class Record:
    """The fingerprint that each column of a table had when it was first read."""

    title: Phrase
    is_query: bool = False  # a query runs again for each pass, and may change its rows' order
    needs_order: bool = False  # something has been matched to the rows by position
    order_varies: bool = False  # a pass has met the same rows in another order
    rows: int | None = None
    columns: dict[ColumnUse, tuple[complex, float]] = field(default_factory=dict)

    def copy(self, needs_order: bool = False) -> "Record":
        """A separate record, for a table that adds columns of its own to these rows."""
        return replace(self, needs_order=needs_order, columns=dict(self.columns))

    def check(self, met: Fingerprints, in_order: bool) -> None:
        """Refuse rows that have changed. A query's rows may be reordered, unless order matters."""
        if self.rows not in (None, met.rows):
            raise changed(self.title)
        found = dict(zip(met.readings, zip(met.waves.tolist(), met.sizes.tolist())))
        moved = False
        for reading in found.keys() & self.columns.keys():
            (wave, size), (first_wave, first_size) = found[reading], self.columns[reading]
            scale = max(first_size, 1e-290)  # below this, sums lose digits to underflow
            if abs(size - first_size) > SIZE_ROUNDING * scale:
                raise changed(self.title)
            moved |= abs(wave - first_wave) > WAVE_ROUNDING * scale
        if moved and not self.is_query:
            raise changed(self.title)
        self.order_varies |= moved
        if self.order_varies and (in_order or self.needs_order):
            raise DataError("rows.order_varies")
        self.rows, self.columns = met.rows, found | self.columns

    def differs_from(self, other: "Record", name: str) -> bool:
        """Whether two tables of one length are known to hold different values under a name."""
        ours, theirs = (each.columns.get((name, False)) for each in (self, other))
        if ours is None or theirs is None or self.rows != other.rows:
            return False
        return abs(ours[0] - theirs[0]) > SIZE_ROUNDING * ours[1]


def changed(title: Phrase) -> DataError:
    return DataError("rows.changed", title=title)


def _as_numbers(column: Column) -> Floats:
    """A column as numbers. A label is hashed into [1, 2), whatever its code in this partition."""
    if column.kind != "text":
        return column.values
    codes, levels = column.values, column.levels
    bits: NDArray[Any]
    if isinstance(levels, np.ndarray):
        bits = (levels + np.float64(0)).view(np.uint64) if levels.dtype.kind == "f" else levels
    elif len(levels) > len(codes):  # a categorical brings all its levels to every partition
        used = np.unique(codes[codes >= 0])
        bits = np.zeros(len(levels), np.uint64)
        bits[used] = _checksums([levels[code] for code in used.tolist()])
    else:
        bits = _checksums(levels)
    mixed = bits.astype(np.uint64) * GOLDEN_TURN
    mixed = (mixed ^ mixed >> np.uint64(32)) * GOLDEN_TURN
    return np.append(1 + mixed * 2.0**-64, 0.0).take(codes)  # a missing label is −1


def _checksums(levels: Sequence[Any]) -> NDArray[np.uint32]:
    """Python's own hash of text differs between processes, and so between a cluster's workers."""
    try:
        return np.fromiter(map(crc32, map(str.encode, levels)), np.uint32, len(levels))
    except (TypeError, UnicodeError):
        return np.fromiter(map(_checksum, levels), np.uint32, len(levels))


def _checksum(level: Any) -> int:
    text = str(hash(level) if isinstance(level, Real) else level)  # 1 and 1.0 are one label
    return crc32(text.encode(errors="surrogatepass"))
