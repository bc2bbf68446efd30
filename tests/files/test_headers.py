"""Headers as sources write them."""

import datetime as dt

import pandas as pd
import pytest
from files.ordinary import CITY, CLEAN, CODE, RATE, X, Y, check, lines
from files.reading import read

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DAYS = [dt.date(2023, 12, 28) + dt.timedelta(i) for i in range(8)]

FILES = {
    "R's row names of a subset": (
        '"","x","y"\n' + lines((f'"{i}"' for i in (2, 5, 7, 11, 12, 19, 20, 31)), X, Y),
        "y ~ .",
        CLEAN,
    ),
    "the same from write.table": (
        '"x" "y"\n' + lines((f'"{i}"' for i in (2, 5, 7, 11, 12, 19, 20, 31)), X, Y, sep=" "),
        "y ~ x",
        CLEAN,
    ),
    "years as names, below a preamble": (
        '"Data Source","Indicators",\n\n'
        '"Last Updated Date","2018-01-25",\n\n"Country","2015","2016",\n'
        + "".join(f'"{c}","{x}","{y}",\n' for c, x, y in zip(CODE, X, Y)),
        "`2016` ~ `2015`",
        CLEAN,
    ),
    "descending years as names": (
        "country,2022,2021\n" + lines(CODE, Y, X),
        "`2022` ~ `2021`",
        CLEAN,
    ),
    "months as names": (
        "시도,2023.01,2023.02\n" + lines(CITY, X, Y),
        "`2023.02` ~ `2023.01`",
        CLEAN,
    ),
    "two rows of names, joined by a space": (
        "시도,2021,2021,2022,2022\n시도,세대,인구,세대,인구\n" + lines(CITY, RATE, RATE, Y, X),
        "`2022 세대` ~ `2022 인구`",
        CLEAN,
    ),
    "a survey's rows of questions and ids": (
        'Q1,Q2\nHow far?,How long?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
        + lines(X, Y),
        "Q2 ~ Q1",
        CLEAN,
    ),
    "prices with rows for ticker and date": (
        "Price,Close,Open\nTicker,XYZ,XYZ\nDate,,\n" + lines(DAYS, Y, X),
        "Close ~ Open",
        CLEAN,
    ),
    "comments above columns with no names": (
        "# Monthly means\n#   year  first  second\n#\n# Source: a station\n"
        + lines(RATE, X, Y, sep="   "),
        "x3 ~ x2",
        CLEAN,
    ),
    "a second table below the first": (
        ",x,y\n" + lines(CODE, X, Y) + "\n Annual figures\n,x,y\n2023,21.1,3.2\n2024,19.7,-9.1\n",
        "y ~ x",
        CLEAN,
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_fit_of_its_clean_table(write, name):
    text, *rest = FILES[name]
    check(write(text), *rest)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Price,Close,Close\nTicker,A,B\nDate,,\n", ["Date", "Close A", "Close B"]),
        ("Ticker,A,A\nPrice,Open,High\nDate,,\n", ["Date", "Open", "High"]),
        ("day,Sales,\n,new,old\n", ["day", "new", "old"]),
        (
            'Start,Q1,Q2\nStart Date,"How old\nare you?\n",Why?\n'
            + ",".join(f'"{{""ImportId"":""{i}""}}"' for i in "abc")
            + "\n",
            ["Start", "Q1", "Q2"],
        ),
        ("#,x,y\n", ["#", "x", "y"]),
        ("# of days,x,y\n", ["# of days", "x", "y"]),
        ("# One, two; three\n#\n" * 60 + "day,x,y\n", ["day", "x", "y"]),
    ],
)
def test_rows_of_names(write, header, names):
    frame, _ = read(write(header + lines(DAYS, X, Y)))
    assert (frame.columns, frame.rows()) == (names, list(zip(DAYS, X, Y)))


def test_a_first_row_of_data_is_not_taken_for_names(write):
    assert read(write("g,x,y\na,2000,2010\n" + lines(CODE, X, Y)))[0].row(0) == ("a", 2000, 2010)
    with pytest.raises(sw.DataError, match=r"line 2 .* '<5'"):
        read(write("g,x,y\na,<5,<5\n" + lines(CODE, X, Y)))


def test_a_blank_line_alone_starts_no_second_table(write):
    for row in ("a,1999,2007", "a,NA,NA", "a,1999,NA"):
        assert read(write("g,x,y\n" + f"{lines(CODE, X, Y)}\n{row}\n" * 2))[0].height == 18


def test_a_dot_leaves_out_row_names(write):
    path = write('"","x","y"\n' + lines((f'"{code}"' for code in CODE), X, Y))
    check(path, "y ~ .", CLEAN)
    assert read(path)[0]["column1"].to_list() == CODE


@pytest.mark.usefixtures("streamed")
def test_a_second_table_in_the_middle_of_a_large_file(write):
    path = write("x,y\n" + "1,2\n" * 20_000 + "\nMore\na,b,c\n" + "3,4,5\n" * 20_000)
    frame, note = read(path)
    assert (frame.shape, "below line 20002" in note) == ((20_000, 2), True)
    assert read(path, header=20_004)[0].shape == (20_000, 3)


def test_paragraphs_in_a_cell_hide_no_second_table_and_start_none(write, streamed):
    row = '1,2,"좋다\n\na,b,c\n3,4,5\n3,4,5"\n'
    frame, note = read(write("x,y,said\n" + row * 5000 + "\nMore\na,b\n3,4\n5,6\n"))
    assert (frame.shape, "below line 25002" in note) == ((5000, 3), True)


def test_a_glob_keeps_to_the_numbers_and_skips_lock_files(write, tmp_path):
    for month in range(1, 13):
        write(f"x,y\n{month},1.5\n", f"m{month}.csv")
    write(b"\0\1\2", "~$m1.csv")
    assert sw.read(tmp_path / "*.csv")["x"].to_list() == list(range(1, 13))


def test_a_note_names_no_folder(write, tmp_path):
    sw.ols("y ~ x", write("x;y\n" + lines(X, Y, sep=";"))).save(tmp_path / "model.json")
    saved = (tmp_path / "model.json").read_text("utf-8")
    assert "table.csv" in saved and tmp_path.name not in saved


@pytest.mark.usefixtures("streamed")
def test_the_first_letter_beyond_ascii_may_come_late(write):
    rows = ["a,1\n"] * 100_000
    rows[54_321] = "서울특별시 종로구,2\n"
    assert (
        read(write("g,x\n" + "".join(rows), encoding="cp949"))[0]["g"][54_321]
        == "서울특별시 종로구"
    )


@pytest.mark.parametrize(
    "content",
    [
        "'x' 'y'\n" + lines(X, Y, sep=" "),
        "x y\n" + lines((f"{i:03}" for i in range(1, 9)), X, Y, sep=" "),
        "x y\ndegC hPa\n" + lines(X, Y, sep=" "),
    ],
    ids=["names in single quotes", "row numbers with zeros", "units of weather"],
)
def test_spaced_text_gives_just_its_columns(write, content):
    assert read(write(content))[0].to_dict(as_series=False) == CLEAN


def test_a_survey_of_three_answers_keeps_its_rows_of_questions_apart(write):
    head = 'Q1,Q2\nHow far?,How long?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    assert read(write(head + lines(X[:3], Y)))[0].rows() == list(zip(X[:3], Y))


def test_remarks_scattered_under_a_table_are_footnotes(write):
    frame, note = read(write("g,x,y,z\n" + lines(CODE, X, Y, RATE) + ",,checked by,Kim\n"))
    assert (frame.height, "checked by" in note) == (8, True)


@pytest.mark.parametrize("last", ["*I,3,,", "# of shops,3,4,0.5", "I,refused,,"])
def test_an_odd_last_row_of_data_is_no_remark(write, last):
    path = write("g,x,y,z\n" + lines(CODE, X, Y, RATE) + last)
    frame, note = read(path, ["g"])
    assert (frame.height, note) == (9, "")


def test_the_name_of_an_index_under_two_rows_of_names_is_no_row(write):
    frame, _ = read(write(",v,v\n,mean,sum\ng,,\n" + lines(CODE, X, Y)))
    assert (frame.columns[0], frame.rows()) == ("g", list(zip(CODE, X, Y)))


def test_a_dot_leaves_out_the_index_that_pandas_stores(tmp_path):
    pd.DataFrame(CLEAN, index=[5, 1, 9, 4, 7, 2, 30, 8]).to_parquet(tmp_path / "t.parquet")
    check(tmp_path / "t.parquet", "y ~ .", CLEAN)


def test_a_lone_word_above_scattered_remarks_is_one_of_them(write):
    table = "g,x,y,z\n" + lines(CODE, X, Y, RATE)
    assert read(write(table + "Some,,,\n,people write,,\n,,,below\n"))[0].height == 8
    assert read(write(table + "I,,,\nSource: a survey,,,\n"))[0].height == 9
