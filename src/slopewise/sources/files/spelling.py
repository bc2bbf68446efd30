"""How people spell numbers, periods and missing values. Both `re` and polars read the patterns."""

import re
from collections.abc import Iterable, Set
from typing import NamedTuple

import numpy as np
import polars as pl

_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")  # of spreadsheets
# These are missing in any column. The rest of MISSING may be levels, as "-" is beside "+".
ALWAYS_MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "null", "NULL", "?", "..", "...", "…"]
).union(_ERRORS)
QUOTED_NA = "NA\u200b"  # stands for an NA that the file marks as text, by quoting it
_DASHES = ("-", "--", "−", "–", "—")
_RARER = (".", ":", "***", "na", "n.a.", "#n/a", "<na>", "Null", "-nan", "NAN", "NaT", QUOTED_NA)
MISSING = ALWAYS_MISSING.union(_DASHES, _RARER)
SURELY_MISSING = MISSING - {"?"}  # one question mark alone among numbers may be a slip
CENSORED = r"^[<>≤≥]=? ?[0-9.,]+$"  # a placeholder such as <5
FLAGGED = r"^(?:-?[0-9.,]+|:) [bcdefnprsuz]{1,3}$"  # as Eurostat marks a figure, in 125 p
LOOK_ALIKES = {
    **dict(zip("０１２３４５６７８９．，％＋－＄￦", "0123456789.,%+-$₩")),
    "−": "-",
    "–": "-",
    "’": "'",
    "\u00a0": " ",
    "\u202f": " ",
    "\u2009": " ",
    "\u200b": "",
    "\\": "₩",  # CP949 has the won sign where ASCII has the backslash
}
POINT_CURRENCY = r"[$£¥₩원円]|US\$|USD|KRW|GBP|JPY"  # written with a decimal point everywhere
CURRENCY = rf"R\$|{POINT_CURRENCY}|[€₹]|EUR|CHF"
FEW_CELLS = 1000
OTHER_MARK = {".": ",", ",": "."}

# Each rewrites a cell, so that only the number and its sign are left.
UNDRESS = (
    (rf"^\(([^-+]*(?:[.,]|{CURRENCY})[^-+]*)\)$", r"-\1"),  # an accountant's negative
    (rf"^([-+]?) ?(?:{CURRENCY}) ?", r"\1"),
    (rf" ?(?:{CURRENCY}|%)$", ""),
)

YEAR = "(?:1[89]|20)[0-9]{2}"
COMPACT_DATE = rf"^{YEAR}(?:(?:0[1-9]|1[0-2])(?:[0-3][0-9])?|\.(?:0[1-9]|1[0-2]?))$"
DATE_NAME = re.compile(
    r"(?i)date|datum|fecha|month(?!ly)|period|yyyy|(?<![a-z])(?:day|dt|ym|ymd|time)(?![a-z])"
    r"|날짜|일자|일시|년월|연월|시점|기간|[월일]$"
)


def number_pattern(mark: str) -> str:
    """A number with this decimal mark. Thousands, or India's lakhs, may be set apart.

    More than seven groups of three digits are a list, such as one of wavelengths.
    """
    point, group = re.escape(mark), re.escape(OTHER_MARK[mark])
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}}){{1,6}}|(?:[ '][0-9]{{3}}){{1,6}})"
        rf"|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    )
    decimals = "[0-9]*" if mark == "." else "[0-9]+"  # "3." is a number, and "3," starts a list
    digits = rf"(?:[0-9]+(?:{point}{decimals})?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    return rf"^[-+]?(?:{digits}|(?:{grouped})(?:{point}[0-9]+)?|[iI](?:nf|NF)(?:inity|INITY)?)$"


def twofold_pattern(marks: str) -> str:
    """A number such as 1,200, which either decimal mark can read."""
    return rf"^[-+]?[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}$"


_PLAIN = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")  # which only a decimal point can read
_NUMBERS = {mark: re.compile(number_pattern(mark)) for mark in ".,"}
_UNDRESS = [(re.compile(pattern), replacement) for pattern, replacement in UNDRESS]
_TRANSLATION = str.maketrans(LOOK_ALIKES)
_WORD = re.compile(rf"(?!{CURRENCY}|[iI])[^\W\d]")
_TICKED = re.compile("[1-9][0-9]?(?:,[1-9][0-9]?)*")
_DIGIT = re.compile(r"\d|inf", re.IGNORECASE)


def readings_of(cell: str) -> dict[str, float]:
    """A cell's value under each decimal mark that can read it."""
    if cell.isascii() and cell.isdigit():
        return dict.fromkeys(".,", float(cell))
    if _PLAIN.fullmatch(cell):
        return {".": float(cell)}
    if _WORD.match(cell) or not _DIGIT.search(cell):
        return {}
    cell = cell.translate(_TRANSLATION)
    for pattern, replacement in _UNDRESS:
        cell = pattern.sub(replacement, cell)
    bare = cell.replace(" ", "").replace("'", "")
    return {
        mark: float(bare.replace(OTHER_MARK[mark], "").replace(",", "."))
        for mark, pattern in _NUMBERS.items()
        if pattern.match(cell) and not cell.endswith("\n")
    }


def is_number(cell: str) -> bool:
    return bool(_NUMBERS["."].match(cell) or readings_of(cell))


def may_be_lists(cells: Iterable[str], in_order: bool = True) -> bool:
    """Whether cells such as 2 and 1,3 may all be the boxes that someone ticked."""
    has_list = False
    for cell in cells:
        boxes = list(map(int, cell.split(","))) if _TICKED.fullmatch(cell) else []
        if not boxes or (in_order and boxes != sorted(set(boxes))):
            return False
        has_list |= "," in cell
    return has_list


class Plain(NamedTuple):
    """A form of cell that polars can parse by itself."""

    dtype: type[pl.DataType]
    mark: str = "."
    gap: str = ""  # a word for a missing value


AS_WRITTEN = Plain(pl.String)


def plain_numbers(cells: pl.Series, mark: str, missing: Set[str] = SURELY_MISSING) -> Plain:
    """The form of these cells, if each is missing or a bare number. Whole numbers stay exact."""
    if mark == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    is_gap = np.isnan(cells.cast(pl.Float64, strict=False).to_numpy())
    gaps = cells.filter(is_gap).drop_nulls() if is_gap.any() else cells.clear()
    if len(gaps) and not gaps.is_in(list(missing)).all():
        return AS_WRITTEN
    gap = str(gaps.max() or "")
    for whole in (pl.Int64, pl.Int128):
        if cells.cast(whole, strict=False).null_count() == is_gap.sum():
            return Plain(whole, gap=gap)
    return Plain(pl.Float64, mark, gap)


def repeats(cells: pl.Series) -> bool:
    """Whether it would pay to look only at the distinct cells."""
    return len(cells) > FEW_CELLS and cells.head(FEW_CELLS).n_unique() < 0.95 * FEW_CELLS


def undressed(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The cells in ordinary characters, and then also without their signs of unit."""
    tidy = bare = cells.str.replace_many(LOOK_ALIKES)
    if tidy.str.contains(f"[(%]|{CURRENCY}").any():
        for pattern, replacement in UNDRESS:
            bare = bare.str.replace(pattern, replacement.replace(r"\1", "${1}"))
    return tidy, bare


def ungrouped(bare: pl.Series, mark: str) -> pl.Series:
    """Numbers with this decimal mark, as a program writes them."""
    return bare.str.replace_all(f"[ '{OTHER_MARK[mark]}]", "").str.replace(",", ".", literal=True)


def shortened(cell: str) -> str:
    """A cell as a message may quote it: short, and with nothing that a terminal would obey."""
    shown = "".join(c if c.isprintable() else " " for c in cell[:60])
    return shown if len(cell) <= 60 else shown + "…"
