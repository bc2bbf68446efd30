"""Missing is missing in every kind of column."""

import numpy as np
import pytest
from files.ordinary import CLEAN, CODE, GROUP, RATE, WITH_GROUP, X, Y, check, lines
from files.reading import load, read

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


FILES = {
    # Missing is missing in every kind of column.
    "NA as R writes it": (
        '"x","y","g"\n' + lines(X, Y, (f'"{g}"' if g else "NA" for g in GROUP)),
        "y ~ x + g",
        *WITH_GROUP,
    ),
    "nan among labels": (
        "x,y,g\n" + lines(X, Y, (g or "nan" for g in GROUP)),
        "y ~ x + g",
        *WITH_GROUP,
    ),
    "? among labels": (
        "x,y,g\n" + lines(X, Y, (g or "?" for g in GROUP)),
        "y ~ x + g",
        *WITH_GROUP,
    ),
    "mostly .. among numbers": (
        "x,y\n" + lines(X, Y) + lines([".."] * 9, range(9)),
        "y ~ x",
        CLEAN,
    ),
    "mostly <5 among numbers": (
        "x,y\n" + lines(X, Y) + lines(["<5"] * 9, range(9)),
        "y ~ x",
        CLEAN,
        "y ~ x",
        "<5",
    ),
    "no header, and ? in the first row": (lines(["?", *RATE[1:]], CODE, X, Y), "x4 ~ x3", CLEAN),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_fit_of_its_clean_table(write, name):
    text, *rest = FILES[name]
    check(write(text), *rest)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["US", "NA", "DE"], ["US", "NA", "DE"]),
        (["M", "NA", "F"], ["M", None, "F"]),
        (['"US"', '"NA"', "NA", '"DE"'], ["US", "NA", None, "DE"]),
        (["None", "#N/A", "..", "-"], ["None", None, None, "-"]),
    ],
)
def test_na_is_a_level_only_where_the_file_shows_it(write, cells, levels):
    path = write("g,x\n" + lines(cells, X))
    assert read(path)[0]["g"].to_list() == load(path, ["g"])[0]["g"] == levels


def test_a_file_that_quotes_everything_shows_nothing_by_it(write):
    assert read(write('"g","x"\n"a","1"\n"NA","2"\n"b","3"\n'))[0]["g"][1] is None


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize(("far", "level"), [("FR", "NA"), ("other", None)])
def test_every_row_has_a_say_on_the_fellow_codes(write, far, level):
    cells = ["US", "DE"] * 10_000
    cells[5_432], cells[14_321] = "NA", far
    assert load(write("g,x\n" + lines(cells, range(20_000))), ["g"])[0]["g"][5_432] == level


def test_a_model_reads_new_files_by_its_own_kinds_and_levels(write):
    data = {"g": ["NA", "b"] * 4, "month": ["2024-01"] * 4 + ["2024-02"] * 4, "y": Y}
    data["date"] = [202400 + month for month in (1, 2, 3, 5, 6, 9, 7, 12)]
    fit = sw.ols("y ~ g + month + date", data)
    path = write("g,month,date\n" + lines(data["g"], data["month"], data["date"]))
    np.testing.assert_allclose(fit.predict(path)["fitted"], fit.predict(data)["fitted"])


@pytest.mark.usefixtures("streamed")
def test_one_question_mark_among_numbers_may_be_a_slip_but_two_are_missing(write):
    cells = [1.5] * 20_000
    cells[5_432] = "?"
    with pytest.raises(sw.DataError, match=r"line 5434 .* na="):
        read(write("x,y\n" + lines(cells, range(20_000))))
    cells[14_321] = "?"
    assert read(write("x,y\n" + lines(cells, range(20_000))))[0]["x"].null_count() == 2


def test_na_is_no_state(write):
    assert read(write("state,x\nCA,1\nNA,2\nTX,3\n"))[0]["state"].to_list() == ["CA", None, "TX"]


def test_a_full_stop_is_missing_among_numbers_and_a_level_in_text(write):
    frame, note = read(write("strand,x\n+,1\n.,.\n+,3\n"))
    assert (frame.row(1), "“.” in strand kept as a level" in note) == ((".", None), True)


def test_flagged_figures_are_no_factor(write):
    path = write("geo,2005\nAL,22\nAT,125 b\nBA,25\nBE,120 b\nBG,37 p\nCH,137 b\n")
    with pytest.raises(sw.DataError, match=r"read as numbers: line 3 .* '125 b'.* C\(`2005`\)"):
        read(path)
    assert read(write("wait,y\n0,1\n5 d,2\n10 d,3\n"))[0]["wait"].to_list() == ["0", "5 d", "10 d"]


def test_a_column_that_must_be_numbers_is_never_text(write):
    with pytest.raises(sw.DataError, match=r"line 3 .* 'low'"):
        read(write("g,y\n1,1\nlow,2\nhigh,3\n"), numbers=["g"])
