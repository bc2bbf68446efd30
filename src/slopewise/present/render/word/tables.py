"""Three-line tables for Word, fitted to the page. Lengths are in points."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT, WD_TABLE_ALIGNMENT
from docx.shared import Pt

from slopewise.language.characters import width
from slopewise.language.inline import Math
from slopewise.language.numbers import Number, overhang
from slopewise.present.document import MergedCell, Tabular, merged_cells
from slopewise.present.render.word.runs import SIDES, element, fill

SIZES = (10, 9, 8, 7.5)  # a table takes the largest type in which it fits
MARGIN = 1.5  # on each side of a cell
GAP = 3  # between columns, where smaller type can make room for it
LABEL = 7  # ems that a column of words is not folded below
HEAVY, LIGHT = 12, 6  # the rules, in eighths of a point
MOST_ROWS_ON_ONE_PAGE = 40
# Widths in ems. They allow for the wider fonts that stand in where Times New Roman is missing.
EMS = dict.fromkeys("0123456789", 0.64) | dict.fromkeys(".,: ()ijlft", 0.33) | {"-": 0.4}
EMS |= dict.fromkeys("ABCDEFGHKLMNOPQRSTUVWXYZmw%<", 0.85)
LETTER, HANGUL, RAISED = 0.6, 1.0, 0.33


def fits_in(table: Tabular, line: float) -> bool:
    return sum(_widths(table, SIZES[-1])[0]) <= line


def panels(table: Tabular, line: float) -> Iterator[Tabular]:
    """A table that is too wide for any page, cut between groups. Each part has the first column."""
    if fits_in(table, line):
        yield table
        return
    least, chosen = _widths(table, SIZES[-1])[0], [0]
    for _, start, size in merged_cells(table.head[0])[1:]:
        group = range(start, start + size)
        if chosen[1:] and sum(least[j] for j in (*chosen, *group)) > line:
            yield _with_columns(table, chosen)
            chosen = [0]
        chosen += group
    yield _with_columns(table, chosen)


def _with_columns(table: Tabular, columns: Sequence[int]) -> Tabular:
    def cut(row: Sequence[str]) -> list[str]:
        return [row[j] for j in columns if row]

    head = {"header": cut(table.header), "groups": cut(table.groups)}
    return table.changed(rows=map(cut, table.rows), align="".join(cut(table.align)), **head)


def add_table(file: Any, table: Tabular, line: float) -> None:
    """Heavy rules above and below, and light ones under the head and at the table's `rules`."""
    head = table.head if any(table.header) else ()
    rows, rules = [*head, *table.rows], {len(head) + row for row in (0, *table.rules)} - {0}
    size, widths = _fitted(table, line)
    indents = [_indent(column, room, size) for column, room in zip(table.columns, widths)]
    grid, style = _empty_table(file, widths), file.styles["Table Text"].style_id
    for place, texts in enumerate(rows):
        row, is_head = grid.add_row(), place < len(head)
        row._tr.get_or_add_trPr().append(element("cantSplit"))
        if is_head:  # It is repeated on each page.
            row._tr.get_or_add_trPr().append(element("tblHeader"))
        is_followed = place + 1 < len(rows) or bool(table.footnotes)
        cells = row.cells
        for each in merged_cells(texts):
            cell = cells[each.start]
            if each.size > 1:
                cell = cell.merge(cells[each.start + each.size - 1])
            sides = {"top": LIGHT} if place in rules else {}
            sides |= {"bottom": LIGHT} if texts is table.groups and each.start and each.text else {}
            if sides:
                cell._tc.get_or_add_tcPr().append(_borders("tcBorders", **sides))
            cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.CENTER
            paragraph = fill(cell.paragraphs[0], each.text, size)
            paragraph._p.style = style
            _align(paragraph, each, table.align[each.start], indents[each.start], size)
            stays = is_head or (is_followed and len(rows) <= MOST_ROWS_ON_ONE_PAGE)
            paragraph.paragraph_format.keep_with_next = stays
            if not each.text:  # An empty cell would keep the style's size, and heighten its row.
                paragraph._p.get_or_add_pPr().append(mark := element("rPr"))
                mark.append(element("sz", val=str(int(2 * size))))


def _align(paragraph: Any, cell: MergedCell, side: str, indent: float, size: float) -> None:
    """A column's numbers end at one line, past which stars hang. Words above them are centred."""
    if cell.size == 1 and side == "r" and isinstance(cell.text, Number):
        paragraph.paragraph_format.left_indent = Pt(-MARGIN)  # Better tight than broken in two.
        paragraph.paragraph_format.right_indent = Pt(indent - size * _hanging(cell.text))
    elif cell.size > 1 or side == "r":
        side = "c"
    paragraph.alignment = SIDES[side]


def _indent(column: Sequence[str], room: float, size: float) -> float:
    """The space after a column's last digits that puts its numbers in the middle."""
    digits, hanging = _extent(column)
    return max(size * hanging, (room - 2 * MARGIN - size * digits) / 2)


def _empty_table(file: Any, widths: Sequence[float]) -> Any:
    grid = file.add_table(0, 0)
    grid.alignment, grid.autofit = WD_TABLE_ALIGNMENT.CENTER, False
    borders, margins = _borders("tblBorders", top=HEAVY, bottom=HEAVY), element("tblCellMar")
    for side in ("left", "right"):
        margins.append(element(side, w=str(Pt(MARGIN).twips), type="dxa"))
    grid._tbl.tblPr.insert_element_before(borders, "w:tblLayout", "w:tblLook")
    grid._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    for points in widths:
        grid.add_column(Pt(points))
    return grid


def _borders(name: str, **weights: int) -> Any:
    borders = element(name)
    for side, weight in weights.items():
        borders.append(element(side, val="single", sz=str(weight), space="0", color="000000"))
    return borders


def _fitted(table: Tabular, line: float) -> tuple[float, list[float]]:
    """The size of a table's type, and its columns' widths, which fill the line."""
    for size in SIZES:
        least, most = _widths(table, size)
        if sum(least) + GAP * len(least) <= line:
            break
    # Spare room goes first to the columns that have words to fold, and then to all alike.
    share = min(1.0, max(0.0, line - sum(least) - GAP * len(least)) / (sum(most) - sum(least) or 1))
    widths = [low + share * (high - low) for low, high in zip(least, most)]
    spare = max(0.0, line - sum(widths)) / len(widths)
    return size, [points * min(1.0, line / sum(widths)) + spare for points in widths]


def _widths(table: Tabular, size: float) -> tuple[list[float], list[float]]:
    """Each column's width with its words folded, and with nothing folded."""
    least, most = [], []
    for column, side in zip(table.columns, table.align):
        whole = max(1, sum(_extent(column)), *map(_ems, column))
        words = chain(*([c] if isinstance(c, Number | Math) else c.split(" ") for c in column))
        folded = max(1, sum(_extent(column)), *map(_ems, words), min(whole, LABEL) * (side == "l"))
        least.append(2 * MARGIN + size * folded)
        most.append(2 * MARGIN + size * whole)
    return least, most


def _extent(column: Sequence[str]) -> tuple[float, float]:
    """In ems, the widest of a column's numbers up to its last digit, and the widest overhang."""
    numbers = [cell for cell in column if isinstance(cell, Number)]
    digits = max((_ems(cell) - _hanging(cell) for cell in numbers), default=0.0)
    return digits, max(map(_hanging, numbers), default=0.0)


def _hanging(number: Number) -> float:
    return RAISED * len(overhang(number))


def _ems(text: str) -> float:
    end = overhang(text)
    upright = sum(
        EMS.get(sign, HANGUL if width(sign) > 1 else LETTER) for sign in text.removesuffix(end)
    )
    return upright + RAISED * len(end)
