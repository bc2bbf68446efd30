"""Where the table lies in a sheet of rows: its names, its first and last rows, its totals."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.header import (
    STUDIED_ROWS,
    Shape,
    filled,
    find_header,
    is_blank,
    is_value,
    shape_of,
)
from slopewise.sources.files.options import Settings, spelled
from slopewise.sources.files.reading import shortened
from slopewise.sources.files.records import Row
from slopewise.sources.files.spelling import marks_in
from slopewise.sources.files.totals import (
    STARTS_AS_TOTAL,
    find_markers,
    is_total,
    label_of,
    marker_of,
    may_be_sums,
    outweighs,
    sort_labels,
    stands_out,
    summaries,
)

FOOTER_ROWS = 30
_MARKUP = (
    r"#(?: |$)|[-=_+:| ]*(?:[-=_]{3}|:-)|```|[-=_+:| ]*[=_+:|]$"  # a comment, or part of a rule
)
MAY_BE_ASIDE = rf"^\s*(?:$|{_MARKUP}|{STARTS_AS_TOTAL})"  # sifts labels for `may_set_aside`
_FOOTNOTE = re.compile(
    r"(?i)[*†※]|#\s|(sources?|notes?|quelle|fuente|주\d?|자료|출처|단위|참고)\s*[:)]|\(\d+ rows?\)"
)


@dataclass(frozen=True)
class Layout:
    """What a block needs to know about its file in order to tell data from the rest."""

    fields: dict[str, int]
    width: int
    needed: int  # the fields after these are blank, and a row may leave them off
    totals: frozenset[str]  # labels known to mark totals
    levels: frozenset[str]  # labels that look as if they did, but are data
    policy: str | None  # the user's word on totals
    markers: frozenset[tuple[int, str]] = frozenset()  # fields and words of further totals

    def is_total(self, label: str) -> bool:
        return self.policy != "keep" and label not in self.levels and is_total(label)

    def may_set_aside(self, label: str) -> bool:
        """Whether `body` might leave out a complete row whose first value this is."""
        return self.is_total(label) or bool(re.match(_MARKUP, label))

    def body(
        self, rows: Iterable[Row], where: Callable[[int], str]
    ) -> tuple[list[Row], tuple[Note, ...]]:
        """The rows that hold data, and notes on the others. `where` words a line's number."""
        kept: list[Row] = []
        dropped: Counter[str] = Counter()
        notes: dict[str, Note] = {}
        for row in rows:
            cells = row.cells
            label = label_of(cells)
            if not label[-1:].isdigit() or label[0] == "#":
                if self.width == 1 and not label:  # the only way to write an empty value
                    kept.append(Row(row.line, [""]))
                if is_blank(cells):
                    continue
                if label[0] == "#" and (len(cells) != self.width or label[1:2] == " "):
                    notes["#"] = Note("reader.comments")
                    continue
                if self.is_total(label):
                    dropped[label] += 1
                    if dropped[label] > 1 and label not in self.totals and not self.policy:
                        raise _unsure_of_totals(label, where(row.line))
                    continue
            if len(cells) != self.width and (
                len(cells) < self.needed or label_of(cells[self.width :])
            ):
                raise ragged(where(row.line), len(cells), self.needed)
            if self.markers and (word := self._marker(cells)):
                notes[word] = Note("reader.subtotals", {"label": word})
                continue
            kept.append(row)
        return kept, (*notes.values(), *map(_total_note, dropped))

    def _marker(self, cells: list[str]) -> str:
        """The word, as written, that marks this row as a total."""
        for j, word in self.markers:
            if j < len(cells) and marker_of(cells[j]) == word:
                return next(each for each in cells[j].split() if each.lower() == word)
        return ""

    def columns(self, rows: Sequence[Row], names: Iterable[str]) -> dict[str, pl.Series]:
        fields = {name: self.fields[name] for name in names}
        return {
            name: pl.Series(name, [cells[field] for _, cells in rows], pl.String)
            for name, field in fields.items()
        }


class Survey(NamedTuple):
    layout: Layout
    names: tuple[str, ...]
    first: int | None  # the line of the head at which the data starts
    last: int | None  # the line of the tail at which the footer starts
    marks: frozenset[str]
    notes: tuple[Note, ...]
    unlabelled: Row | None  # the last row of data, if it may hold sums. Only all the rows can tell
    is_outlying: bool  # whether that row dwarfs those just above it


def survey(head: list[Row], tail: list[Row] | None, options: Settings, title: str) -> Survey:
    """Lay out a table from its first rows and its last. `tail` is None if the head is all."""
    rows = [row for row in head if not is_blank(row.cells)]
    if not rows:
        raise EmptyFile(f"{title} is empty. Check that it was saved or exported in full.")
    stated = options.header if type(options.header) is int else 0
    shape = shape_of([row for row in rows if row.line > stated] or rows, options)
    header = find_header(rows, shape, options, title)
    body = rows[header.body :]
    notes = [Note("reader.titles", {"count": header.titles})] * bool(header.titles and not stated)
    notes += [Note("reader.units")] * header.units

    ending = body if tail is None else [row for row in tail if not is_blank(row.cells)]
    seen = [row.cells for row in (body if tail is None else body + ending)]
    footer, remarks = _footer(ending, seen, shape, options, is_sample=tail is not None)
    unlabelled, is_outlying = None, False
    if options.totals != "keep" and len(ending) > footer:
        *above, final = ending[: len(ending) - footer][-FOOTER_ROWS:]
        if may_be_sums(final.cells, shape.numeric):
            unlabelled = final
            is_outlying = stands_out(final.cells, [row.cells for row in above], shape.numeric)
    last = ending[-footer].line if footer else None
    body = body[: len(body) - footer] if tail is None else body
    cells = [row.cells for row in body]

    totals, levels = sort_labels(cells, shape.numeric)
    if options.totals:
        levels = frozenset()
    notes += [Note("reader.total_kept", {"label": label}) for label in sorted(levels)]

    names = _names(header.names, seen[: len(seen) - footer], shape, notes)
    fields = {name: j for j, name in enumerate(names) if name}
    if not fields:
        raise EmptyFile(f"{title} holds no table. Check that it is the right file.")
    markers = frozenset() if options.totals == "keep" else find_markers(cells, shape.numeric)
    needed = max(fields.values()) + 1
    layout = Layout(fields, len(names), needed, totals, levels, options.totals, markers)
    marks = marks_in(cell for row in cells[:STUDIED_ROWS] for cell in row)
    first = body[0].line if body else None
    named = tuple(filter(None, names))
    return Survey(layout, named, first, last, marks, (*notes, *remarks), unlabelled, is_outlying)


class EmptyFile(DataError):
    """A file with no table in it, which does no harm among many."""


def _names(
    written: list[str] | None, body: list[list[str]], shape: Shape, notes: list[Note]
) -> list[str]:
    """A name for each field, or "" for one that is left out."""
    used = [any(row[j] for row in body if j < len(row)) for j in range(shape.width)]
    if written is None:
        count = sum(used)
        made = ["x", "y"] if count == 2 else [f"x{j + 1}" for j in range(count)]
        notes.append(Note("reader.no_header", {"names": made[:2] + ["…"] * (count > 2)}))
        return [made.pop(0) if is_used else "" for is_used in used]

    index = [row[0] for row in body[:STUDIED_ROWS]]
    is_index = len(index) > 1 and any(
        index == [str(i + start) for i in range(len(index))] for start in (0, 1)
    )
    names = [" ".join(name.split()) if "\n" in name else name for name in written]
    row_names = is_index or (0 not in shape.numeric and len(set(index)) == len(index))
    if body and len(names) == shape.width - 1 and used[-1] and row_names:
        names = ["", *names]  # as R writes a table with row names
    while len(names) > shape.width and not names[-1]:
        names.pop()
    if not any(used[len(names) :]):  # or else the rows are too long, and will be refused
        names += [""] * (shape.width - len(names))
    if is_index and not names[0] and len(names) > 2:
        notes.append(Note("reader.row_numbers"))
        used[0] = False
    return [
        name or (f"column{j + 1}" if j < len(used) and used[j] else "")
        for j, name in enumerate(names)
    ]


def _footer(
    rows: list[Row], seen: list[list[str]], shape: Shape, options: Settings, is_sample: bool
) -> tuple[int, list[Note]]:
    """How many of the last rows are totals and footnotes."""
    rows = rows[-FOOTER_ROWS:]
    gaps = [i for i in range(1, len(rows)) if rows[i].line > rows[i - 1].line + 1]
    apart = gaps[0] if 0 < 2 * len(gaps) < len(rows) else len(rows)
    statistics = summaries([label_of(row.cells) for row in rows])
    notes: list[Note] = []
    for i in range(len(rows) - 1, 0, -1):
        cells = rows[i].cells
        label = label_of(cells)
        derived = next(filter(is_total, cells[:3]), label if label in statistics else "")
        if is_sample and marker_of(label) and outweighs(cells, seen, shape.numeric):
            derived = label
        if derived and options.totals != "keep" and sum(derived in row for row in seen) == 1:
            notes.insert(0, _total_note(derived))
        elif _is_footnote(cells, shape, i >= apart):
            notes.insert(0, Note("reader.footnote", {"text": shortened(label)}))
        else:
            break
    return len(notes), notes


def _is_footnote(cells: list[str], shape: Shape, apart: bool) -> bool:
    label = label_of(cells)
    if is_value(label) or label in shape.missing or is_total(label):
        return False
    complete = len(cells) == shape.width and shape.values(cells) == len(shape.numeric)
    if complete:
        return False
    if _FOOTNOTE.match(label):
        return True
    if shape.width == 1:
        return apart or " " in label
    if filled(cells) == 1 and sum(map(str.isalpha, label)) > 1:
        return apart or bool(shape.words(cells)) or (" " in label and len(label) > 20)
    prose = shape.words(cells) > shape.values(cells) or (apart and shape.words(cells) > 0)
    return prose and (apart or len(cells) != shape.width)


def _total_note(label: str) -> Note:
    return Note("reader.total_row", {"label": shortened(label)})


def _unsure_of_totals(label: str, where: str) -> DataError:
    return DataError(
        f"Several rows are labelled '{label}', such as {where}. Pass {spelled('totals', 'drop')} "
        f"if they are totals, or {spelled('totals', 'keep')} if they are data."
    )


def ragged(where: str, found: int, expected: int) -> DataError:
    cause = (
        "The row is incomplete or the file truncated: complete the row or remove it."
        if found < expected
        else "Put quotes around a value that holds the separator, or name every column."
    )
    return DataError(
        f"The rows are ragged: {where} has {found} field{'s' * (found != 1)}, "
        f"but the table has {expected}. {cause} "
        "If the separator or the header was mistaken, state sep (--sep) or header (--header)."
    )
