"""What cells mean: numbers, missing values, dates, truth values and identifiers."""

from datetime import date, datetime
from math import inf

import pytest
from files.reading import load, read

from slopewise.errors import DataError

pytestmark = pytest.mark.usefixtures("each_parser")


@pytest.fixture
def column(write):
    """A file of the cells, beside a column that shows a decimal mark or none."""

    def column(cells, sep=",", beside="7"):
        quoted = [f'"{cell}"' if sep in cell else cell for cell in [*cells.split("|"), beside]]
        rows = [f"{cell}{sep}{quoted[-1]}{sep}a row of the table\n" for cell in quoted[:-1]]
        return write(f"v{sep}w{sep}remark\n" + "".join(rows))

    return column


@pytest.mark.parametrize(
    ("cells", "sep", "beside", "values"),
    [
        ("1,5|2|-0,25", ";", "7", [1.5, 2, -0.25]),
        ("1,5|2|3,25|2,0", ",", "7", [1.5, 2, 3.25, 2]),
        ("1,5|2|3", ";", "7", [1.5, 2, 3]),
        ("1,5|2|3", ",", "0,5", [1.5, 2, 3]),
        ("1.200,5|3.400|1.000.000", ";", "7", [1200.5, 3400, 1e6]),
        ("1,200.5|3,400|950", ",", "7", [1200.5, 3400, 950]),
        ("950|1,200|800", ",", "0.5", [950, 1200, 800]),
        ("950|1,200|800", ";", "0,5", [950, 1.2, 800]),
        ("950|1.200|800", ";", "0,5", [950, 1200, 800]),
        ("4.462|1.200|8.125", ";", "0.5", [4.462, 1.2, 8.125]),
        ("4.462|1.200|8.125", ",", "7", [4.462, 1.2, 8.125]),
        ("1,200|1,200,000|12,34,567", ",", "7", [1200, 1200000, 1234567]),
        ("1 200|1\u00a0200,5|1\u202f000", ";", "7", [1200, 1200.5, 1000]),
        ("1'200.5|3|4", ";", "7", [1200.5, 3, 4]),
        ("12%|3.5 %|0", ",", "7", [12, 3.5, 0]),
        ("$1,200|-$5|($3.50)", ",", "7", [1200, -5, -3.5]),
        ("₩1,200|₩5|₩30,000", ",", "7", [1200, 5, 30000]),
        ("1,200원|5원|7", ",", "7", [1200, 5, 7]),
        ("1,50 €|2 €|−3,25 €", ";", "7", [1.5, 2, -3.25]),
        ("−1.5|+2|３", ",", "7", [-1.5, 2, 3]),
        ("1e3|1.5E-12|-.5e+1", ",", "7", [1000, 1.5e-12, -5]),
        ("1,5E-12|2|3", ";", "7", [1.5e-12, 2, 3]),
        ("inf|-Inf|1", ",", "7", [inf, -inf, 1]),
        ("1||NA|N/A|#N/A|NaN|null|.|-|n/a", ",", "7", [1] + [None] * 9),
        ("TRUE|false|NA|True", ",", "7", [True, False, None, True]),
        ("None|NA|low||low", ",", "7", ["None", None, "low", None, "low"]),
    ],
)
def test_spellings(column, cells, sep, beside, values):
    path = column(cells, sep, beside)
    assert read(path)[0]["v"].to_list() == values
    assert load(path, ["v"])[0]["v"] == values


@pytest.mark.parametrize(
    ("cells", "sep", "message"),
    [
        ("1|2|x|4", ",", r"'v' is mostly numbers: line 4 of .* holds 'x'.*--na.*C\(v\)"),
        ("about 3|2|4", ",", "line 2 .* 'about 3'"),
        ("1|2|4|<5", ",", "line 5 .* '<5'"),
        ("1|10²|4", ",", "line 3"),
        ("950|1.200|800", ",", r"ambiguous: line 3 .* '1.200'.*--decimal"),
        ("950|1,200|800", "\t", r"ambiguous: line 3 .* '1,200'.*--decimal"),
        ("950|1.200|800", ";", r"ambiguous: line 3 .* '1.200'.*--decimal"),
        ("4.462|1,5|8.125", ",", "ambiguous: line 2"),
        ("1.5|2.5|3,5", ";", "decimal point: line 4"),
        ("1,3|2|2,4", ",", "lists of answers: line 2"),
        ("2|1,3|1,2,4|1", "\t", "lists of answers: line 3"),
        ("12%|15%|0.2", ",", "is in %: line 4"),
        ("$1|$2|€3", ",", r"is in \$: line 4"),
        ("01/02/2024|03/04/2024", ",", "ambiguous: line 2 .*--dayfirst.*--no-dayfirst"),
        ("24.01.15|24.02.16", ",", "ambiguous.*--date-format"),
        ("2024-01-01|2024-02-30|2024-01-03", ",", "mostly dates.* line 3"),
    ],
)
def test_what_is_unclear_is_refused(column, cells, sep, message):
    with pytest.raises(DataError, match=message):
        load(column(cells, sep), ["v"])


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        ("950|1,200", {"decimal": "."}, [950, 1200]),
        ("950|1,200", {"decimal": ","}, [950, 1.2]),
        ("1|?|-999|-999.0", {"na": ["?", -999]}, [1, None, None, None]),
        ("a|NA|b", {"na": "NA"}, ["a", None, "b"]),
        ("1|2|3+", {"text": "v"}, ["1", "2", "3+"]),
        ("01/02/2024", {"dayfirst": True}, [date(2024, 2, 1)]),
        ("01/02/2024", {"dayfirst": False}, [date(2024, 1, 2)]),
        ("24.01.15", {"date_format": "%y.%m.%d"}, [date(2024, 1, 15)]),
        ("20240115", {"date_format": "%Y%m%d"}, [date(2024, 1, 15)]),
    ],
)
def test_an_option_settles_it(column, cells, options, values):
    assert read(column(cells), **options)[0]["v"].to_list() == values


@pytest.mark.parametrize(
    "cells",
    [
        "2024-01-02|2024-01-31",
        "2024/1/2|2024/1/31",
        "2024. 1. 2.|2024. 1. 31.",
        "2024년 1월 2일|2024년 1월 31일",
        "02.01.2024|31.01.2024",
        "2/1/2024|31/1/2024",
        "1/2/2024|1/31/2024",
        "1/2/24|1/31/24",
        "02-Jan-24|31-Jan-24",
        "2 January 2024|31 January 2024",
        "Jan 2, 2024|Wednesday, January 31st, 2024",
    ],
)
def test_dates(column, cells):
    assert read(column(cells))[0]["v"].to_list() == [date(2024, 1, 2), date(2024, 1, 31)]
    assert load(column(cells), ["v"])[0]["v"] == [19724, 19753]


def test_times_of_day(column):
    cells = "2024-01-02 18:00|2024-01-02T18:00:00Z|2024-01-03T03:00:00.0+09:00|2024-01-02 6:00 PM"
    path = column(cells + "|2024-01-02 오후 6:00:00")
    assert set(read(path)[0]["v"]) == {datetime(2024, 1, 2, 18)}
    assert set(load(path, ["v"])[0]["v"]) == {19724.75}


@pytest.mark.parametrize("first", [2**53, 2**63 - 1, 10**25])
def test_long_ids_are_exact(column, first):
    path = column(f"{first}|{first + 1}|")
    assert read(path)[0]["v"].to_list() == [first, first + 1, None]
    assert load(path, [], ["v"])[0]["v"] == [first, first + 1, None]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("10|2|NA", [10, 2, None]),
        ("1|1.0|2.5", [1.0, 1.0, 2.5]),
        ("1|2|3+", ["1", "2", "3+"]),
        ("007|7|8", ["007", "7", "8"]),
        ("1.200|1|25", ["1.200", "1", "25"]),
        ("2024-01-02|2024-01-03", [date(2024, 1, 2), date(2024, 1, 3)]),
    ],
)
def test_labels_are_never_refused(column, cells, levels):
    found = load(column(cells), [], ["v"])[0]["v"]
    assert (found, list(map(type, found))) == (levels, list(map(type, levels)))


def test_postal_codes_keep_their_zeros(column):
    assert read(column("04524|48058"))[0]["v"].to_list() == ["04524", "48058"]


def test_one_note_says_all_that_was_decided(write):
    _, note = read(write("Preise\na;b;c\n1.200,5 €;12%;5%\n3 €;4,5%;6%\nSumme;;\n"))
    assert note == (
        "Read FILE: separated by semicolons, 1 line above the table skipped, the footnote "
        "“Summe” skipped, decimal commas, thousands separators in a, a in €, "
        "b, c in percent (12% is 12)."
    )


def test_the_won_sign_of_cp949_is_a_backslash(write):
    frame, note = read(write('값,n\n"\\1,200",1\n\\700,2\n"-\\35,000",3\n'))
    assert (frame["값"].to_list(), "in ₩" in note) == ([1200, 700, -35000], True)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ("North South north", "“North” and “north” in g kept as two levels"),
        ("160cm 172cm 181cm", "g kept as text (“160cm” is not a plain number)"),
        ("1학년 2학년 1학년 2학년", ""),
        ("A+ A A-", ""),
    ],
)
def test_text_that_may_not_be_meant_as_levels_gets_a_note(write, cells, said):
    frame, note = read(write("g,y\n" + "".join(f"{cell},1\n" for cell in cells.split())))
    assert frame["g"].to_list() == cells.split()
    assert said in note if said else note == ""


@pytest.mark.parametrize("name", ["*", "^GSPC in $"])
def test_a_name_is_never_a_pattern(write, name):
    path = write(f"{name},g\n1%,a\nNA,b\n-nan,b\n3%,a\n")
    assert read(path)[0].to_dict(as_series=False)[name] == [1, None, None, 3]
    assert load(write(f"{name},y\na,1\nb,2\n"), [name], [name])[0][name] == ["a", "b"]


def test_a_long_list_is_no_number_with_thousands(write):
    listed = ",".join(map(str, range(290, 300)))
    assert read(write(f'nm,x\n"{listed}",1\n"{listed}",2\n'))[0]["nm"][0] == listed


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize(("late", "value"), [("04524", "04524"), ("4524", 4524)])
def test_a_postal_code_keeps_its_zero_wherever_it_stands(write, late, value):
    path = write("zip,x\n" + "10001,1\n" * 3777 + f"{late},2\n" + "94110,3\n" * 5000)
    assert read(path)[0]["zip"][3777] == value


def test_a_no_break_space_makes_no_new_level(write):
    path = write("g,x\nNew York,1\nNew\u00a0York,2\n")
    assert read(path)[0]["g"].to_list() == load(path, ["g"])[0]["g"] == ["New York"] * 2
