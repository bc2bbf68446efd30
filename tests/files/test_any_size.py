"""One odd cell has the same effect wherever it stands, in a file of any size."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from files.reading import load, read

from slopewise.errors import DataError

# The usual cells of a column, and an odd one.
COLUMNS = {
    "a word among truths": (["true", "false"], "maybe"),
    "a fraction of a year among months": (["2024.03", "2024.11"], "2024.5"),
    "a count among days": (["20240131", "20240201"], "17"),
    "a count among a spreadsheet's days": (["45304", "45305"], "17"),
    "a month among seasons": (["2010-11", "2011-12"], "2012-05"),
    "a time among dilutions": (["1:10", "1:20"], "9:30"),
    "a whole number beside thousands": (["1.200", "3.400"], "905"),
    "a decimal comma beside thousands": (["1.200", "3.400"], '"0,5"'),
    "a point beside thousands with commas": (['"1,200"', "905"], "1.200"),
    "a decimal comma beside thousands with commas": (['"1,200"', "905"], '"0,5"'),
    "a list among answers": (["1", "2"], '"1,3"'),
    "a number among lists": (['"1,3"', "2"], '"2,0"'),
    "a price among numbers": (["12", "7"], "$5"),
    "a percentage among zeros": (["0"], "5%"),
    "a value among gaps": (["", "NA"], "word"),
    "a word among a few numbers": ([""] * 700 + ["5"], "word"),
    "a word among numbers": (["1.5", "2"], "word"),
    "NA among countries": (["US", "DE"], "NA"),
    "a full stop among levels": (["+", "a"], "."),
    "a day that shows the order": (["01/02/2024", "03/04/2024"], "13/01/2024"),
    "a year of the last century": (["15-Mar-05", "15-Mar-15"], "15-Mar-95"),
    "a time among days": (["2024-01-02", "2024-01-03"], "2024-01-02 18:00"),
}


def outcome(path, row):
    """The first values, the odd one and the note, or else the refusal."""
    try:
        frame, note = read(path, ["date"])
        loaded, labels = (load(path, *uses)[0]["date"] for uses in ([["date"]], [[], ["date"]]))
    except DataError as error:
        return error.note.code, error.choices
    return [repr([*own[:2], own[row]]) for own in (frame["date"], loaded, labels)], note


@pytest.mark.parametrize("kind", COLUMNS)
def test_an_odd_cell(write, request, kind):
    usual, odd = COLUMNS[kind]

    def file(rows, row):
        cells = [odd if i == row else usual[i % len(usual)] for i in range(rows)]
        return write("date,y\n" + "".join(f"{cell},{i % 7}\n" for i, cell in enumerate(cells)))

    small = outcome(file(9_000, 6_543), 6_543)
    request.getfixturevalue("streamed")
    assert outcome(file(9_000, 6_543), 6_543) == small


def test_a_late_fraction_of_a_year_makes_numbers_of_months(write, streamed):
    months = "2024.03,1\n2024.11,2\n" * 2500
    assert read(write(f"date,x\n{months * 2}"))[0]["date"][0] == date(2024, 3, 1)
    assert read(write(f"date,x\n{months}2024.5,3\n{months * 2}"))[0]["date"][0] == 2024.03


def test_digits_in_a_typed_file_are_text_only_if_all_are(tmp_path):
    cells = np.arange(30_000).astype(str).astype(object)
    cells[7_654] = "0.5"
    pl.DataFrame({"v": cells.tolist()}).write_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet")[0]["v"][7_654] == 0.5
