"""Cut a job on long arrays into runs, for threads to share."""

from collections.abc import Callable, Iterable
from typing import Any

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # may use threads

ENTRIES_IN_A_RUN = 400_000
MOST_RUNS = 16


def count_of_runs(work: int, least: int = ENTRIES_IN_A_RUN) -> int:
    """A power of two. It depends on the work alone, so any number of threads round alike."""
    return 1 << max(min(work // least, MOST_RUNS).bit_length() - 1, 0)


def runs_of(size: int, entries: int) -> list[slice]:
    """Equal ranges of so many rows, which hold so many entries in all."""
    count = count_of_runs(entries)
    return [slice(size * run // count, size * (run + 1) // count) for run in range(count)]
