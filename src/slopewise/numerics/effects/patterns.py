"""Groups that have the very same cells, and so enter the other effects' equations as one.

All the units of a balanced panel share one *pattern*, as do workers who stay at one firm.
"""

from typing import NamedTuple

import numpy as np

from slopewise.numerics.effects.levels import Codes
from slopewise.numerics.effects.table import CrossTable
from slopewise.numerics.gram import Indices
from slopewise.numerics.hashing import MIXER
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import across, add_line_keeping, line, new_table


class Patterns(NamedTuple):
    table: CrossTable  # with a group for each pattern, whose weights count its groups
    of_groups: Codes

    def pooled(self, sums: Floats) -> Floats:
        """The groups' sums for each pattern, with no build-up of rounding."""
        totals, lost = new_table(2, self.table.groups, sums.shape[1])
        _pool_sums(sums, self.of_groups, totals, lost, steps=len(sums) / 2)
        return np.add(totals, lost, out=totals)


@Kernel
def _pool_sums(sums: Floats, patterns: Codes, totals: Floats, lost: Floats) -> None:
    for group in range(len(sums)):
        for at in across(sums):
            add_line_keeping(totals, lost, patterns[group], at, line(sums, group, at))


def patterns_of(table: CrossTable) -> Patterns | None:
    """None if the cells have weights, or if too few groups are alike for it to pay."""
    if len(table.weights):
        return None
    starts, levels, _, edges, _ = table
    slots = np.zeros(1 << table.groups.bit_length(), np.int32)
    of_groups, (keys, firsts, counts) = (
        np.empty(table.groups, np.int32),
        np.empty((3, len(starts)), np.int64),
    )
    found = _match(starts, levels, slots, of_groups, keys, firsts, counts, steps=table.size / 5)
    if found < 0:
        return None
    firsts = firsts[:found]
    sizes = starts[firsts + 1] - starts[firsts]
    own_starts = np.append(0, np.cumsum(sizes))
    cells = np.arange(own_starts[-1]) + np.repeat(starts[firsts] - own_starts[:-1], sizes)
    weights = np.repeat(counts[:found].astype(np.float64), sizes)
    pooled = CrossTable(own_starts, levels.take(cells, axis=0), weights, edges, table.gathered)
    return Patterns(pooled, of_groups)


@Kernel
def _match(
    starts: Indices,
    levels: Codes,
    slots: Codes,
    patterns: Codes,
    keys: Indices,
    firsts: Indices,
    counts: Indices,
) -> int:
    """The number of patterns, or −1 if there are too many. `slots` number them from 1."""
    entries, width, mask = levels.ravel(), levels.shape[1], len(slots) - 1
    found = pattern = 0
    for group in range(len(patterns)):
        if not (found and _are_alike(starts, entries, width, group, group - 1)):
            key = np.int64(0)
            for at in range(starts[group] * width, starts[group + 1] * width):
                key = (key + entries[np.uint64(at)] + 1) * MIXER
            slot = (key >> 32) & mask
            pattern = slots[slot] - 1
            while pattern >= 0:
                if keys[pattern] == key and _are_alike(
                    starts, entries, width, group, firsts[pattern]
                ):
                    break
                slot = (slot + 1) & mask
                pattern = slots[slot] - 1
            if pattern < 0:
                if 2 * found > group + len(patterns) // 4:
                    return -1
                pattern, found = found, found + 1
                slots[slot], keys[pattern], firsts[pattern], counts[pattern] = found, key, group, 0
        patterns[group] = pattern
        counts[pattern] += 1
    return found


@helper
def _are_alike(starts: Indices, entries: Codes, width: int, group: int, other: int) -> bool:
    own, theirs = starts[np.uint64(group)], starts[np.uint64(other)]
    size, difference = starts[np.uint64(group + 1)] - own, np.int32(0)
    if starts[np.uint64(other + 1)] - theirs != size:
        return False
    for at in range(size * width):
        difference |= entries[np.uint64(own * width + at)] ^ entries[np.uint64(theirs * width + at)]
        if difference:
            return False
    return True
