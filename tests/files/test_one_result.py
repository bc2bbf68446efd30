"""One table gives one result, in every format."""

import datetime as dt
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from files.ordinary import CLEAN, GROUP, RATE, WITH_GROUP, X, Y, check, lines
from files.reading import read

import slopewise as sw
from slopewise.sources.files import Settings, open_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def sheet_of(*columns):
    book = openpyxl.Workbook()
    for row in zip(*columns):
        book.active.append(row)
    return book, book.active


def test_a_percentage_is_the_same_in_a_workbook(tmp_path):
    book, sheet = sheet_of(["x", *RATE], ["y", *Y])
    for cell in sheet["A"][1:]:
        cell.number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    check(tmp_path / "t.xlsx", "y ~ x", {"x": np.array(RATE) * 100, "y": Y})


def test_a_merged_label_belongs_to_each_of_its_rows(tmp_path):
    book, sheet = sheet_of(
        ["g", "a", None, None, None, "b", None, None, None], ["x", *X], ["y", *Y]
    )
    sheet.merge_cells("A2:A5")
    sheet.merge_cells("A6:A9")
    book.save(tmp_path / "t.xlsx")
    check(tmp_path / "t.xlsx", "y ~ x + g", {**CLEAN, "g": list("aaaabbbb")}, "y ~ x + g")


LIKERT = [1, 2, 2, 3, 4, 5, 5, 4]
AGREE = dict(enumerate(["never", "seldom", "sometimes", "often", "always"], 1))


def test_a_labelled_item_serves_as_a_number(tmp_path):
    frame = pd.DataFrame({"q1": LIKERT, "q2": LIKERT[::-1], "x": X}, dtype=float)
    pyreadstat.write_sav(
        frame, tmp_path / "t.sav", variable_value_labels={"q1": AGREE, "q2": AGREE}
    )
    check(tmp_path / "t.sav", "q1 ~ x", {"x": X, "y": LIKERT})
    check(tmp_path / "t.sav", "x ~ I(q1 + 2 * q2)", frame, "x ~ I(q1 + 2 * q2)")


def test_a_code_labelled_as_no_answer(tmp_path):
    frame = pd.DataFrame({"x": [*LIKERT, 99], "y": [*Y, 100]}, dtype=float)
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"x": {99: "No answer"}})
    check(tmp_path / "t.sav", "y ~ x", {"x": LIKERT, "y": Y}, asks="99")


def test_an_empty_string_is_missing_in_stata(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({**CLEAN, "g": [g or "" for g in GROUP]}), tmp_path / "t.dta")
    check(tmp_path / "t.dta", "y ~ x + g", *WITH_GROUP)


def test_a_categorical_keeps_its_order_through_parquet(tmp_path):
    dose = pd.Categorical(["low", "mid", "high", "low"] * 2, ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"dose": dose, "y": Y})
    frame.to_parquet(tmp_path / "t.parquet")
    check(tmp_path / "t.parquet", "y ~ dose", frame, "y ~ dose")


@pytest.mark.parametrize("name", ["shown.xls", "shown.ods"])
def test_percentages_and_merged_labels_in_other_workbooks(name):
    frame, _ = read(Path(__file__).with_name("fixtures") / name)
    assert frame.rows() == [("a", 7), ("a", 12), ("b", 59), ("b", 100)]


def test_times_are_counted_in_days(write, tmp_path):
    times = [dt.time(6), dt.time(12), dt.time(18)]
    sheet_of(["t", *times], ["y", *Y])[0].save(tmp_path / "t.xlsx")
    pd.DataFrame({"t": times}).to_parquet(tmp_path / "t.parquet")
    for path in (tmp_path / "t.xlsx", tmp_path / "t.parquet", write("t,y\n" + lines(times, Y))):
        assert read(path)[0]["t"].to_list() == [0.25, 0.5, 0.75]


@pytest.mark.parametrize(("encoding", "word"), [("euc_kr", "서울"), ("latin_1", "éèêë")])
def test_an_old_stata_file_with_its_encoding_and_labels(write, tmp_path, encoding, word):
    frame = pd.DataFrame({"g": ["XXXX", "b"] * 4, "y": Y})
    frame.to_stata(tmp_path / "t.dta", version=114, variable_labels={"y": "Yield"})
    path = write((tmp_path / "t.dta").read_bytes().replace(b"XXXX", word.encode(encoding)))
    assert read(path, encoding=encoding)[0]["g"][0] == word
    assert open_files(path, Settings(encoding=encoding)).labels == {"y": "Yield"}


def test_a_labelled_column_is_a_factor_unless_it_is_a_scale_or_is_needed_as_numbers(tmp_path):
    frame = pd.DataFrame({"q": [*LIKERT[:7], 9], "s": LIKERT, "y": Y}, dtype=float)
    labels = {"q": {**AGREE, 9: "Don't know"}, "s": AGREE}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, variable_measure={"s": "scale"})
    assert read(path, na=9)[0].rows()[-2:] == [("always", 5, 49), (None, 4, 590)]
    assert sw.ols('y ~ I(q == "seldom")', path).nobs == 8
    with pytest.raises(sw.DataError, match="Don't know") as raised:
        sw.ols("q ~ y", path)
    assert [sw.ols("q ~ y", path, **choice).nobs for choice in raised.value.choices] == [7, 8]


def test_a_scale_gives_its_labels_when_it_is_asked_for_as_a_category(tmp_path):
    frame, path = pd.DataFrame({"s": LIKERT, "y": Y}, dtype=float), tmp_path / "t.sav"
    marked = {"variable_value_labels": {"s": AGREE}, "variable_measure": {"s": "scale"}}
    pyreadstat.write_sav(frame, path, **marked)
    fit = sw.ols("y ~ C(s)", path)
    assert "seldom" in fit.tidy()["term"][1]
    np.testing.assert_allclose(fit.predict(path)["fitted"], fit.fittedvalues)


def test_the_periods_that_stata_and_spss_count_are_dates(tmp_path):
    counts = {"%tm": 771.0, "%tmMon_CCYY": 771.0, "%tq": 257.0, "%tw": 3341.0, "%th": 129.0}
    names = dict(zip("abcde", counts))
    frame = pd.DataFrame({name: [counts[format], None] for name, format in names.items()})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_format=names)
    april, july = dt.date(2024, 4, 1), dt.date(2024, 7, 1)
    assert read(tmp_path / "t.dta")[0].rows() == [(*[april] * 4, july), (None,) * 5]
    assert read(tmp_path / "t.dta", numbers="A")[0]["a"][0] == 771
    frame = pd.DataFrame({"q": [13_923_446_400.0]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_format={"q": "QYR8"})
    assert read(tmp_path / "t.sav")[0].item() == dt.date(2024, 1, 1)


def test_lists_of_answers_in_a_workbook_are_a_question(tmp_path):
    sheet_of(["q", 1, "1,3", 2], ["y", *RATE])[0].save(tmp_path / "t.xlsx")
    with pytest.raises(sw.DataError, match="lists of answers") as raised:
        read(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx", **raised.value.choices[1])[0].row(1) == ("1,3", RATE[1])
