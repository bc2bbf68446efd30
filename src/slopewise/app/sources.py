"""Where data comes from: a file, a grid that is typed into, or an exercise's sums."""

import csv
import io
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from slopewise import LimitError

MOST_MEGABYTES = 500
MOST_BYTES = MOST_MEGABYTES * 10**6
MOST_GRID_ROWS, MOST_GRID_COLUMNS = 1000, 50


@dataclass(frozen=True, eq=False)
class File:
    """A file's bytes. They are held in memory, so that no copy outlives the process."""

    name: str
    contents: bytes = field(repr=False)
    is_users: bool = True  # the user has this file, as they do not an example or pasted text

    @classmethod
    def at(cls, path: Path) -> Self:
        if path.stat().st_size > MOST_BYTES:
            raise LimitError("app.too_large", most=MOST_MEGABYTES)
        return cls(str(path), path.read_bytes())


@dataclass(frozen=True)
class Grid:
    """Cells as they were typed. The first row has the names."""

    rows: tuple[tuple[str, ...], ...] = (("x", "y"),)
    name = "grid.csv"
    is_users = False

    @property
    def contents(self) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(self.rows)
        return text.getvalue().encode()

    @property
    def has_enough(self) -> bool:
        """Whether there are two points yet. Until then, a failure to fit is nobody's mistake."""
        return sum(sum(map(bool, row)) >= 2 for row in self.rows[1:]) >= 2

    def filled(self, top: int, left: int, block: list[list[str]]) -> Self:
        """The grid with a block of cells written into it. It grows to hold them."""
        height = max(len(self.rows), top + len(block))
        width = max(len(self.rows[0]), left + max(map(len, block)))
        if height - 1 > MOST_GRID_ROWS or width > MOST_GRID_COLUMNS:
            raise LimitError("app.grid.too_large", rows=MOST_GRID_ROWS, columns=MOST_GRID_COLUMNS)
        rows = [[*row, *[""] * (width - len(row))] for row in self.rows]
        rows += [[""] * width for _ in range(height - len(rows))]
        for i, cells in enumerate(block, top):
            rows[i][left : left + len(cells)] = [cell.strip() for cell in cells]
        rows[0] = [name or f"x{j}" for j, name in enumerate(rows[0], 1)]
        while not any(rows[-1]):
            rows.pop()
        return replace(self, rows=tuple(map(tuple, rows)))


# The keywords of `from_summary` in each form that exercises give.
SUM_FORMS = {
    "raw": ("n", "sum_x", "sum_y", "sum_xx", "sum_yy", "sum_xy"),
    "centred": ("n", "mean_x", "mean_y", "sxx", "syy", "sxy"),
}


@dataclass(frozen=True)
class TypedSums:
    """An exercise's sums as they were typed, by keyword."""

    form: str = "raw"
    typed: dict[str, str] = field(default_factory=dict)

    @property
    def keywords(self) -> dict[str, Any]:
        """The chosen form's numbers. One that is blank or unreadable is None."""
        return {name: number_in(self.typed.get(name, "")) for name in SUM_FORMS[self.form]}


Source: TypeAlias = File | Grid | TypedSums


def number_in(text: str) -> float | None:
    """The finite number that was typed, if it is one. A comma is ambiguous, and so is not read."""
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        return None
    if not abs(value) < float("inf"):
        return None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
