r"""One neutral document, which every format is rendered from.

    Document(say(lang, "summary.title"), lang, [
        Paragraph(say(lang, "summary.model", formula=Code(formula))),
        Equation.chain(r"\hat\beta_1", r"\frac{S_{xy}}{S_{xx}}", tex_number(slope)),
        Tabular(["term", Math(r"\hat\beta")], zip(names, numbers.column(estimates))),
        Notes(fit.notes),
    ])

Any text here may hold the markup of `language.inline`, whose names can be imported from here too.
Blocks take any iterable, and freeze it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, TypeAlias

from slopewise.errors import Note
from slopewise.language.inline import Code, Math, Strong, Text, join  # noqa: F401
from slopewise.language.numbers import Number, number
from slopewise.typing import Figure as Picture

# Makes a matplotlib figure. It is called only by the formats that show one.
Drawing: TypeAlias = Callable[[], Picture]

# Text; a number formatted by `language.numbers`; a bare number; or None for a blank.
Cell: TypeAlias = str | float | None


class _Merged(str):
    """A blank, in formats that cannot merge cells."""


MERGED = _Merged()  # in a table's row: the cell to the left reaches over this column too


class MergedCell(NamedTuple):
    text: str
    start: int
    size: int  # the columns that it covers


def merged_cells(row: Sequence[str]) -> list[MergedCell]:
    starts = [j for j, cell in enumerate(row) if not isinstance(cell, _Merged)]
    return [MergedCell(row[j], j, stop - j) for j, stop in zip(starts, [*starts[1:], len(row)])]


def _freeze(block: object, **fields: object) -> None:
    vars(block).update(fields)


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None else number(cell)


@dataclass(frozen=True)
class Heading:
    """A section's title: level 1 for the sections under the document's title, 2 within them."""

    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True, init=False)
class Bullets:
    items: tuple[str, ...]

    def __init__(self, items: Iterable[str]) -> None:
        _freeze(self, items=tuple(items))


@dataclass(frozen=True, init=False)
class Tabular:
    """Rows of cells under a header.

    `align` has a letter for each column, "l", "c" or "r"; by default, columns with numbers go
    right. A rule is drawn above each row whose index is in `rules`; -1 sets off a row of totals.
    `groups` is a row above the header, whose names reach over several columns by `MERGED`.
    """

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    align: str
    caption: str
    rules: frozenset[int]
    footnotes: tuple[str, ...]
    groups: tuple[str, ...]

    def __init__(
        self,
        header: Iterable[str],
        rows: Iterable[Iterable[Cell]],
        *,
        align: str = "",
        caption: str = "",
        rules: Iterable[int] = (),
        footnotes: Iterable[str] = (),
        groups: Iterable[str] = (),
    ) -> None:
        names = tuple(header)
        cells = tuple(tuple(map(_shown, row)) for row in rows)
        if any(len(row) != len(names) for row in cells) or len(align) not in (0, len(names)):
            raise ValueError(f"Each row, and align, must fit the table's {len(names)} columns.")
        align = align or "".join(
            "r" if any(isinstance(cell, Number) for cell in column) else "l"
            for column in zip(names, *cells)
        )
        above = frozenset(rule + len(cells) if rule < 0 else rule for rule in rules) - {0}
        _freeze(self, header=names, rows=cells, align=align, caption=caption, rules=above)
        _freeze(self, footnotes=tuple(footnotes), groups=tuple(groups))

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[str, Iterable[Cell]]], **options: Any) -> "Tabular":
        """From each column's heading and cells. A short column ends in blanks."""
        header, cells = zip(*columns)
        return cls(header, zip_longest(*cells), **options)

    def changed(self, **fields: Any) -> "Tabular":
        return Tabular(**(vars(self) | fields))

    @property
    def head(self) -> tuple[tuple[str, ...], ...]:
        return (self.groups, self.header) if self.groups else (self.header,)

    @property
    def flat_header(self) -> tuple[str, ...]:
        """Each column's name after its group's, for formats that have one row of headings."""
        above = [cell.text for cell in merged_cells(self.groups) for _ in range(cell.size)]
        names = zip(above or [""] * len(self.header), self.header)
        return tuple(join(filter(None, pair)) if pair[0] else pair[1] for pair in names)

    @property
    def columns(self) -> list[list[str]]:
        """The cells of each column, heading first, without those that reach over several."""
        columns: list[list[str]] = [[] for _ in self.header]
        for row in (self.header, *self.rows):
            for text, start, size in merged_cells(row):
                columns[start] += [text] * (size == 1)
        return columns


@dataclass(frozen=True, init=False)
class Facts:
    """Labelled values, read across and then down, `columns` to a line where they fit."""

    items: tuple[tuple[str, str], ...]
    columns: int

    def __init__(self, items: Iterable[tuple[str, Cell]], columns: int = 2) -> None:
        _freeze(self, items=tuple((name, _shown(cell)) for name, cell in items), columns=columns)

    def rows(self, columns: int | None = None) -> list[tuple[str, ...]]:
        """The grid: label, value, label, value, with blanks to fill the last row."""
        cells = [cell for item in self.items for cell in item]
        step = 2 * (columns or self.columns)
        cells += [""] * (-len(cells) % step)
        return [tuple(cells[start : start + step]) for start in range(0, len(cells), step)]


@dataclass(frozen=True, init=False)
class Equation:
    """Displayed maths: a line for each step, in the subset of `language.maths`, aligned at `&`.

    Keep a step short enough for a page: start a long sum's next line with `&\\quad +`.
    """

    steps: tuple[str, ...]

    def __init__(self, *steps: str) -> None:
        _freeze(self, steps=steps)

    @classmethod
    def chain(cls, left: str, first: str, *further: str) -> "Equation":
        """`left = first`, then `= further` on a line each: formula, numbers, result."""
        return cls(f"{left} &= {first}", *(f"&= {step}" for step in further))


@dataclass(frozen=True)
class Figure:
    """A plot. `alt` says in words what it shows."""

    draw: Drawing
    caption: str = ""
    alt: str = ""
    small: bool = False  # drawn for half a page's width, so that two can stand side by side


@dataclass(frozen=True, init=False)
class Notes:
    """Remarks under a heading, worded in the document's language. With none, nothing is shown."""

    items: tuple[Note | str, ...]

    def __init__(self, items: Iterable[Note | str]) -> None:
        _freeze(self, items=tuple(items))


@dataclass(frozen=True)
class Callout:
    """A verdict, set apart. The tone only colours it, so the words must say it all."""

    text: str
    title: str = ""
    tone: Literal["info", "good", "warning"] = "info"


DocumentBlock: TypeAlias = (
    Heading | Paragraph | Bullets | Tabular | Facts | Equation | Figure | Notes | Callout
)


def kind_of(block: DocumentBlock) -> str:
    """What users and programs know it as, such as "table" or "figure"."""
    return "table" if isinstance(block, Tabular) else type(block).__name__.lower()


@dataclass(frozen=True, init=False)
class Document:
    """A title, which may be empty, and blocks, written in the language `lang`."""

    title: str
    lang: str
    blocks: tuple[DocumentBlock, ...]

    def __init__(self, title: str, lang: str, blocks: Iterable[DocumentBlock]) -> None:
        shown = tuple(b for b in blocks if not isinstance(b, Notes | Bullets | Facts) or b.items)
        _freeze(self, title=title, lang=lang, blocks=shown)
