"""Only a column's own values, or other numeric columns, settle its decimal mark."""

import pytest
from files.ordinary import X, Y, check, lines
from files.reading import load, read

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

THOUSANDS = [1200, 1410, 905, 1050, 780, 2125, 640, 1333]


FILES = {
    "1,200 in a file of commas": (
        "x,y\n" + lines(X, (f'"{v:,}"' for v in THOUSANDS)),
        "y ~ x",
        {"x": X, "y": THOUSANDS},
    ),
    "1,200 beside an unused list": (
        "x,y,rooms\n" + lines(X, (f'"{v:,}"' for v in THOUSANDS), ['"1,2"', 1, '"2,3"', 2] * 2),
        "y ~ x",
        {"x": X, "y": THOUSANDS},
        "y ~ x",
        "decimal",
    ),
    "1.200 beside 905": (
        "x\ty\n" + lines(X, (f"{v:,}".replace(",", ".") for v in THOUSANDS), sep="\t"),
        "y ~ x",
        {"x": X, "y": THOUSANDS},
        "y ~ x",
        "decimal",
    ),
    "1,025 beside unused ids such as 1.1": (
        "plot;x;y\n" + lines([1.1, 1.2, 2.1, 2.2] * 2, X, (f"1,{v % 1000:03}" for v in Y), sep=";"),
        "y ~ x",
        {"x": X, "y": [1 + v / 1000 for v in Y]},
        "y ~ x",
        "decimal",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_fit_of_its_clean_table(write, name):
    text, *rest = FILES[name]
    check(write(text), *rest)


def test_each_choice_answers_the_question(write):
    path = write("x,y\n1,1.200\n2,905\n3,-\n4,x\n")
    with pytest.raises(sw.DataError) as raised:
        read(path, na="y")
    assert raised.value.choices == [{"na": ["y", "x"]}, {"text": ["y"]}]
    with pytest.raises(sw.DataError) as raised:
        read(path, na="x")
    assert [read(path, na="x", **each)[0]["y"][0] for each in raised.value.choices] == [1.2, 1200]


@pytest.mark.parametrize("is_large", [False, True])
def test_one_value_far_down_settles_the_whole_column(write, request, is_large):
    if is_large:
        request.getfixturevalue("streamed")
    cells = ["905"] * 30_000
    cells[7_654], cells[21_987] = "1.200", "0,5"
    values = load(write("x;y\n" + lines(range(30_000), cells, sep=";")), ["y"])[0]["y"]
    assert (values[7_654], values[21_987]) == (1200, 0.5)


def test_answers_in_any_order_are_a_question_beside_decimal_points(write):
    path = write('q,x\n"3,1",1.5\n2,2\n"2,4",3\n')
    with pytest.raises(sw.DataError, match="lists of answers"):
        read(path)
    assert read(path, text=["q"])[0].rows() == [("3,1", 1.5), ("2", 2), ("2,4", 3)]
