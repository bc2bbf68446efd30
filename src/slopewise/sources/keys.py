"""Groups of rows that share their labels in one column or several."""

from collections.abc import Sequence
from datetime import UTC
from itertools import chain
from typing import Any, TypeAlias
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from slopewise.sources.columns.codes import encode_array, encode_objects
from slopewise.sources.columns.distinct import distinct_in_order, distinct_integers
from slopewise.sources.columns.whole import AsciiLevels
from slopewise.sources.names import composed
from slopewise.sources.table import Column

Codes: TypeAlias = NDArray[np.int32]
Keys: TypeAlias = tuple[Column, ...]  # columns of labels, with a row for each group


def listed(levels: Any) -> list[Any]:
    return levels.tolist() if isinstance(levels, np.ndarray) else list(levels)


def taken(column: Column, rows: Any) -> Column:
    return column._replace(values=column.values[rows])


def joined(columns: Sequence[Column]) -> Column:
    """One column after another. Text is coded again, by the levels of them all."""
    columns = [column for column in columns if len(column.values)] or columns[:1]
    if len(columns) == 1:
        return columns[0]
    if columns[0].kind != "text":
        return columns[0]._replace(values=np.concatenate([column.values for column in columns]))
    levels: list[Any] = [column.levels for column in columns if len(column.levels)]
    declared = all(column.declared for column in columns)
    dtypes = {str(getattr(each, "dtype", "list")) for each in levels}
    if len(dtypes) == 1 and dtypes != {"list"} and not declared:
        united = encode_array(np.concatenate(levels))
    else:
        united = encode_objects(list(chain.from_iterable(map(listed, levels))))
    places = np.split(united.values, np.cumsum([len(column.levels) for column in columns]))
    codes = [np.append(own, np.int32(-1))[column.values] for own, column in zip(places, columns)]
    return Column("text", np.concatenate(codes), united.levels, declared)


def composed_levels(levels: Any) -> Any:
    """The levels with their text in NFC. If it all is already, they are the same object."""
    if isinstance(levels, np.ndarray | AsciiLevels):
        return levels
    try:
        if is_normalized("NFC", "\n".join(levels)):
            return levels
    except TypeError:  # some are not text
        pass
    return composed_label(tuple(levels))


def composed_label(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(composed_label, label))
    return composed(label) if isinstance(label, str) else label


def with_one_spelling(column: Column) -> Column:
    """Labels that differ only in their Unicode form take the code of the first of them."""
    names = composed_levels(column.levels)
    if names is column.levels:
        return column
    firsts: dict[Any, int] = {}
    codes = [firsts.setdefault(name, code) for code, name in enumerate(names)]
    return column._replace(values=np.array([*codes, -1], np.int32)[column.values])


def grouped(labels: Sequence[Column]) -> tuple[Codes, Keys]:
    """Each row's group, or -1 if it lacks a label, and each group's labels."""
    labels = [with_one_spelling(column) for column in labels]
    if any(column.values.min(initial=0) < 0 for column in labels):
        complete = np.logical_and.reduce([column.values >= 0 for column in labels])
        codes = np.full(len(complete), -1, np.int32)
        codes[complete], keys = grouped([taken(column, complete) for column in labels])
        return codes, keys
    codes, used = distinct_integers(labels[0].values)
    keys = (labels[0]._replace(values=used),)
    for column in labels[1:]:
        codes, (earlier, own) = paired(codes, column.values, len(column.levels))
        keys = (*[taken(key, earlier) for key in keys], column._replace(values=own))
    return codes, keys


def paired(first: Codes, second: Codes, count: int) -> tuple[Codes, tuple[Any, Any]]:
    """A code for each row's pair of codes, and the pair of each. The second is below `count`."""
    codes, used = distinct_in_order(first * np.int64(count) + second)
    firsts = used // max(count, 1)  # several times quicker than divmod
    return codes, (firsts, used - firsts * count)


def matched(*sets: Keys) -> tuple[list[NDArray[np.int64]], Keys]:
    """The groups of all the sets, and where each set's groups are among them."""
    codes, keys = grouped([joined(columns) for columns in zip(*sets)])
    edges = np.cumsum([len(each[0].values) for each in sets[:-1]])
    return np.split(codes.astype(np.int64), edges), keys


def places_in(known: Keys, keys: Keys) -> NDArray[np.int64]:
    """Where each group is among the known ones, or -1."""
    (old, new), union = matched(known, keys)
    places = np.full(len(union[0].values), -1)
    places[old] = np.arange(len(old))
    return places[new]


def sorting_order(keys: Keys) -> NDArray[np.int64]:
    """The groups' order by the first label and then the next, as declared or else by value."""
    return np.lexsort([ranks_of(key)[key.values] for key in reversed(keys)])


def comparable(levels: Any) -> Any:
    """Levels that can be sorted. Where NumPy's and Python's times are mixed, all become NumPy's."""
    if isinstance(levels, np.ndarray) or np.datetime64 not in set(map(type, levels)):
        return levels
    in_utc = [
        each.astimezone(UTC).replace(tzinfo=None) if getattr(each, "tzinfo", None) else each
        for each in levels
    ]
    return np.array(in_utc, "M8[ns]")


def ranks_of(column: Column) -> NDArray[np.int64]:
    """Each level's place in order."""
    levels = composed_levels(comparable(column.levels))
    ranks = np.arange(len(levels))
    if column.declared:
        return ranks
    if isinstance(levels, np.ndarray):
        ranks[np.argsort(levels)] = ranks.copy()
    else:
        mixed = len(set(map(type, levels))) > 1
        values = [(isinstance(level, str), level) for level in levels] if mixed else levels
        ranks[sorted(range(len(values)), key=values.__getitem__)] = ranks.copy()
    return ranks


def labels_of(column: Column) -> list[Any]:
    """Each row's label as a Python value, or None."""
    levels = [*listed(column.levels), None]
    return [levels[code] for code in column.values.tolist()]
