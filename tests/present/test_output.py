import datetime
import json
import os
import subprocess
import sys

import openpyxl
import polars as pl
import pytest

from slopewise.errors import LimitError, OptionError
from slopewise.present.document import Document, Tabular
from slopewise.present.files import atomic_path
from slopewise.present.output import save, write_frames
from slopewise.present.render import sheets

FRAME = pl.DataFrame(
    {
        "=key": ["=1+1", "-2.5", None],
        "^지역$": pl.Series(["@a", "서울", "a,b"], dtype=pl.Categorical),
        "x": [-1 / 3, float("nan"), float("inf")],
        "day": [datetime.date(2020, 1, 2)] * 3,
        "flag": [True, False, None],
    }
)


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    (tmp_path / "a").write_text("old")
    with pytest.raises(failure), atomic_path(tmp_path / "a") as draft:
        draft.write_text("half")
        raise failure
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old"}


def test_links_and_permissions(tmp_path):
    (tmp_path / "usual").touch()
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    for name in ("new", "link"):
        with atomic_path(tmp_path / name) as draft:
            draft.write_text("text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "private").read_text() == "text"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(OptionError, match="nowhere does not exist"):
        write_frames([FRAME], tmp_path / "nowhere" / "a.csv")


def test_standard_output_is_written_in_order_and_in_its_encoding():
    program = """
from slopewise.present.document import Document
from slopewise.present.output import atomic_path, save
print("a")
with atomic_path("/dev/stdout") as draft:
    draft.write_text("b")
save(Document("σ²", "en", []), "-")
"""
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output([sys.executable, "-c", program], env=ascii_only)
    assert output == b"a\nbsigma^2\n=======\n"


def test_csv(capsys, tmp_path):
    write_frames([FRAME[:1], FRAME[:0], FRAME[1:]])
    expected = [
        "'=key,^지역$,x,day,flag",
        "'=1+1,'@a,-0.3333333333333333,2020-01-02,true",
        "-2.5,서울,,2020-01-02,false",
        ',"a,b",inf,2020-01-02,',
    ]
    assert capsys.readouterr().out.splitlines() == expected
    write_frames([FRAME], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == ["\ufeff" + expected[0], *expected[1:]]


@pytest.mark.parametrize("frames", [[], [FRAME[:0]], [FRAME, FRAME[:0], FRAME]])
def test_json(tmp_path, frames):
    write_frames(iter(frames), tmp_path / "a.json")
    rows = json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail)
    assert [row["x"] for row in rows] == [-1 / 3, None, None] * (sum(map(len, frames)) // 3)


def test_parquet_keeps_the_order(tmp_path):
    write_frames((pl.DataFrame({"i": [i]}) for i in range(12)), tmp_path / "a[1].parquet")
    assert pl.read_parquet(tmp_path / "a[1].parquet", glob=False)["i"].to_list() == [*range(12)]
    assert len(list(tmp_path.iterdir())) == 1


def test_xlsx(tmp_path, monkeypatch):
    write_frames([FRAME, FRAME], tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    row = ["=1+1", "@a", -1 / 3, datetime.datetime(2020, 1, 2), True]
    assert [cell.value for cell in sheet[5]] == row
    assert sheet["A5"].data_type == "s"
    monkeypatch.setattr(sheets, "_MOST_ROWS", 3)
    with pytest.raises(LimitError, match="Parquet"):
        write_frames([FRAME], tmp_path / "b.xlsx")
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_frames_for_reading_make_one_table(capsys, format):
    write_frames([FRAME, FRAME], format=format)
    text = capsys.readouterr().out
    assert (text.count("flag"), text.count("-0.3333")) == (1, 2)


def test_hangul_that_comes_late_still_marks_a_csv(tmp_path, monkeypatch):
    monkeypatch.setattr("slopewise.present.output._MOVED_AT_ONCE", 4)
    names = ["alpha", "beta", "gamma", "서울", "부산"]
    write_frames((pl.DataFrame({"name": [name]}) for name in names), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8").split() == ["\ufeffname", *names]


def test_a_workbook_keeps_dates_before_1900(tmp_path):
    write_frames(
        [pl.DataFrame({"day": [datetime.date(1871, 3, 1), datetime.date(1950, 6, 2)]})],
        tmp_path / "a.xlsx",
    )
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]]
    assert cells == ["day", "1871-03-01", datetime.datetime(1950, 6, 2)]


def test_a_draft_is_a_plain_file_beside_its_target(tmp_path):
    (tmp_path / "plain").touch()
    with atomic_path(tmp_path / "a.txt") as draft:
        assert draft.parent == tmp_path
        assert draft.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_sheet_with_no_usable_name_is_called_sheet(tmp_path):
    import openpyxl

    save(Document("", "en", [Tabular(["x"], [[1]], caption="?*")]), tmp_path / "book.xlsx")
    assert openpyxl.load_workbook(tmp_path / "book.xlsx").sheetnames == ["Sheet"]
