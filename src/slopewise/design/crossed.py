"""Clusters that are each combination of several columns' labels, written as `state:year`."""

from collections.abc import Iterable, Sequence

import numpy as np

from slopewise.design.directory import names_of_levels
from slopewise.design.roles import CrossedName
from slopewise.sources.keys import grouped
from slopewise.sources.table import Chunk, Column


def with_crossed(chunk: Chunk, names: Iterable[str]) -> Chunk:
    """The chunk with each combination among these labels, if it has the parts."""
    crossed: dict[str, Column] = {
        name: _combined([chunk.labels[part] for part in name.split(":")])
        for name in names
        if isinstance(name, CrossedName) and chunk.labels.keys() >= set(name.split(":"))
    }
    return chunk._replace(labels={**chunk.labels, **crossed}) if crossed else chunk


def _combined(parts: Sequence[Column]) -> Column:
    """A combination is named by its parts' names, so that it matches across partitions."""
    codes, keys = grouped(parts)
    columns = []
    for key in keys:
        used, places = np.unique(key.values, return_inverse=True)
        levels = [key.levels[code] for code in used.tolist()]
        escaped = [
            name.replace("\\", "\\\\").replace(":", "\\:") for name in names_of_levels(levels)
        ]
        columns.append(np.array(escaped, object)[places].tolist())
    return Column("text", codes, list(map(":".join, zip(*columns))))
