"""The values of one partition, once they are loaded."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from slopewise.errors import Note
from slopewise.numerics.stored import Stored

Kind = Literal["number", "boolean", "date", "text"]


class Column(NamedTuple):
    """One partition's values of one column.

    Numbers, booleans (0 and 1) and dates (days since 1970) are float64 with NaN for a missing
    value, and may be a strided, read-only view of the user's memory. Text is int32 codes into
    `levels`, with -1 for a missing value. Levels belong to the partition, and some may be unused.
    """

    kind: Kind
    values: NDArray[Any]
    levels: Sequence[Any] = ()
    declared: bool = False  # the order of the levels is the user's own, as in a categorical
    zone: tzinfo | None = None  # of dates that have one; their values are in UTC
    shared: bool = False  # the table coded these labels once: all its partitions have these levels


class Chunk(NamedTuple):
    """A loaded partition."""

    size: int
    columns: Mapping[str, Column]
    labels: Mapping[str, Column]  # columns read as exact identifiers, always of kind "text"
    notes: tuple[Note, ...] = ()  # what reading these rows decided or left out
    stored: Mapping[str, Stored] = {}  # columns that kernels can read before they are converted
