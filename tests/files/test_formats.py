"""Workbooks, Parquet, Arrow, JSON Lines, SPSS and Stata."""

import json
from datetime import date
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from files.reading import DOSE, DURATION, PAIRS, load, read

from slopewise.errors import DataError

FRAME = pl.DataFrame(
    {
        "dose": DOSE,
        "duration": [value / 8 for value in DURATION],
        "arm": list("abababbaab"),
        "day": [date(2024, 1, day) for day in range(1, 11)],
        "cured": [value > 14 for value in DURATION],
    }
)
WRITERS = ["write_parquet", "write_ipc", "write_ipc_stream", "write_ndjson", "write_excel"]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 1, row)
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize("writer", WRITERS)
def test_each_format_reads_back_whatever_its_name(tmp_path, writer):
    getattr(FRAME, writer)(tmp_path / "table[1].xlsx")
    frame, note = read((tmp_path / "table[1].xlsx").rename(tmp_path / "table[1].data"))
    assert (frame.schema, frame.rows(), note) == (FRAME.schema, FRAME.rows(), "")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_truncated_file_is_refused(tmp_path, writer):
    path = tmp_path / "table.xlsx"
    getattr(FRAME, writer)(path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(DataError, match=r"table\.xlsx.*truncated"):
        read(path)


def test_a_sheet_is_laid_out_like_text(workbook):
    rows = [["Trial"], [], ["dose", "duration"], *PAIRS, ["합계", 151], [], ["Source: a book"]]
    path = workbook(Empty=[], Data=rows, Other=[["a"], [1]])
    frame, note = read(path)
    assert (frame.rows(), "sheet Data of 3" in note) == (PAIRS, True)
    assert read(path, sheet="other")[0].rows() == read(path, sheet=3)[0].rows() == [(1,)]
    assert read(workbook(A=[["x", *DOSE], ["y", *DURATION]]))[0].rows() == PAIRS


def test_a_missing_sheet_lists_the_others(workbook):
    with pytest.raises(DataError, match=r"no sheet 'B'.*'A'"):
        read(workbook(A=[["x"], [1]]), sheet="B")


def test_numbers_in_a_sheet_are_exact_beside_text(workbook):
    path = workbook(A=[["v", "w"], [1.5e-12, 1.234], ["-", "2,5"], [1.234, 3]])
    assert read(path)[0].rows() == [(1.5e-12, 1.234), (None, 2.5), (1.234, 3)]
    with pytest.raises(DataError, match=r"row 4 of .* 'oops'"):
        read(workbook(A=[["v"], [1], [2], ["oops"], [3]]))


def test_json_values_may_vary(write):
    records = [{"a": 1, "b": 2**60 + 1}, {"b": 3, "a": "NA"}, {"a": float("nan"), "c": [1]}]
    path = write("\n\n".join(map(json.dumps, [*records, {"a": 0.1}])))
    assert read(path, ["a", "b"])[0].rows() == [
        (1, 2**60 + 1),
        (None, 3),
        (None, None),
        (0.1, None),
    ]
    with pytest.raises(DataError, match=r"line 3 of .* 'x'"):
        read(write('{"a": 1}\n{"a": 2}\n{"a": "x"}\n'))


def test_text_in_a_typed_file(tmp_path):
    columns = {"code": ["1", "2", "1"], "price": ["1,200.5", "3", "4"], "bad": ["1.5", "2", "oops"]}
    pl.DataFrame({**columns, "nested": [[1], [2], [3]]}).write_parquet(path := tmp_path / "t.pq")
    assert load(path, ["code", "price"])[0] == {"code": ["1", "2", "1"], "price": [1200.5, 3, 4]}
    for name, message in [("bad", "row 3"), ("nested", "cannot use")]:
        with pytest.raises(DataError, match=message):
            load(path, [name])


@pytest.mark.parametrize("writer", ["write_sav", "write_dta"])
def test_value_labels_become_levels_in_their_order(tmp_path, writer):
    readstat = pytest.importorskip("pyreadstat")
    frame = pl.DataFrame({"size": [3.0, 1.0, None, 2.0], "score": [1.0, 2.0, 5.0, 4.0]})
    labels = {"size": {1: "small", 2: "medium", 3: "large"}, "score": {1: "never", 5: "always"}}
    getattr(readstat, writer)(frame, path := tmp_path / "survey", variable_value_labels=labels)
    found, note = read(path)
    assert found["size"].dtype == pl.Enum(["small", "medium", "large"])
    assert found.rows() == [("large", 1), ("small", 2), (None, 5), ("medium", 4)]
    assert "score kept as codes" in note
    assert load(path, ["size"])[1][0].columns["size"].declared
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(DataError, match="truncated"):
        read(path)


@pytest.mark.parametrize("name", ["dose.xls", "dose.ods"])
def test_workbooks_saved_by_libreoffice(name):
    """Each has a title, dates, a dash among numbers, and a total that is a formula."""
    frame, note = read(Path(__file__).with_name("fixtures") / name)
    assert frame.to_dict(as_series=False) == {
        "복용량": DOSE,
        "duration": DURATION,
        "day": [date(2024, 1, day) for day in range(5, 15)],
        "trace": [1.5e-12, None, *[2.0] * 8],
    }
    assert "1 line above" in note and "합계" in note
