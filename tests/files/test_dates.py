"""Dates as people spell them. A month or a quarter stands for its first day."""

import datetime as dt

import pytest
from files.ordinary import Y, check, lines
from files.reading import read

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def dated(header, spell, days):
    return f"{header},y\n" + lines(map(spell, days), Y), f"y ~ {header}", {"x": days, "y": Y}


DAYS = [dt.date(2023, 12, 28) + dt.timedelta(i) for i in range(8)]
MONTHS = [dt.date(2023 + m // 12, m % 12 + 1, 1) for m in range(8, 16)]
BIRTHS = [dt.date(year, 3, 15) for year in (1955, 1962, 1966, 1970, 1981, 1985, 1990, 1994)]

FILES = {
    "20231228": (*dated("date", lambda d: f"{d:%Y%m%d}", DAYS), "y ~ x", "date_format"),
    "202309": (*dated("계약년월", lambda d: f"{d:%Y%m}", MONTHS), "y ~ x", "date_format"),
    "2023.09": (*dated("시점", lambda d: f"{d:%Y.%m}", MONTHS), "y ~ x", "date_format"),
    "2023-09": dated("month", lambda d: f"{d:%Y-%m}", MONTHS),
    "Sep-23": (*dated("month", lambda d: f"{d:%b-%y}", MONTHS), "y ~ x", "date_format"),
    "15-Mar-55": (*dated("born", lambda d: f"{d:%d-%b-%y}", BIRTHS), "y ~ x", "year"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_fit_of_its_clean_table(write, name):
    text, *rest = FILES[name]
    check(write(text), *rest)


@pytest.mark.parametrize(
    "cells",
    [
        *["2024Q1|2024Q4", "Q1 2024|Q4 2024", "2024.1/4|2024.4/4", "2024년 1분기|2024년 4분기"],
        *["2024년 1월|2024년 10월", "2024M01|2024M10", "Jan 2024|October 2024", "2024.01|2024.1"],
    ],
)
def test_months_and_quarters(write, cells):
    frame, _ = read(write("period\ty\n" + lines(cells.split("|"), Y, sep="\t")))
    assert frame["period"].to_list() == [dt.date(2024, 1, 1), dt.date(2024, 10, 1)]


def test_what_only_looks_like_a_month(write):
    path = write(
        "season,code,date,time\n2010-11,202401,202401,2020.25\n2011-12,202402,202402,2020.5\n"
    )
    assert read(path, numbers="date")[0].row(0) == ("2010-11", 202401, 202401, 2020.25)


def test_two_digit_years_that_run_past_today_are_a_question(write):
    now = dt.date.today().year
    path = write("due,y\n" + lines((f"15-Mar-{(now + i) % 100:02}" for i in (-1, 0, 3)), Y))
    with pytest.raises(sw.DataError, match="latest_year") as raised:
        read(path)
    years = [read(path, **choice)[0]["due"][-1].year for choice in raised.value.choices]
    assert years == [now - 97, now + 3]


def test_a_spreadsheets_count_of_days_under_the_name_date(write):
    frame, _ = read(write("Order Date,sales per day\n45304,45304\n45305,45305\n"))
    assert frame.row(0) == (dt.date(2024, 1, 13), 45304)


def test_a_provisional_month_is_a_month(write):
    frame, _ = read(write("시점,x\n2023.10,1\n2023.11,2\n2023.12 p),3\n"))
    assert frame["시점"].to_list() == [dt.date(2023, month, 1) for month in (10, 11, 12)]


def test_a_monthly_amount_is_no_month(write):
    assert read(write("monthly_pay,x\n200101,1\n190512,2\n"))[0]["monthly_pay"][0] == 200101


@pytest.mark.parametrize("odd", ["03/04/24", "15-Mar-24"])
def test_a_short_year_is_not_taken_to_come_first_like_the_long_ones(write, odd):
    with pytest.raises(sw.DataError, match=f"line 5 .* '{odd}'"):
        read(write(f"day,x\n2024-01-02,1\n2024-01-03,2\n2024-01-04,3\n{odd},4\n"))


def test_a_space_may_follow_each_dash(write):
    assert read(write("날짜,x\n2026- 06- 02,1\n2026- 06- 13,2\n"))[0]["날짜"][1] == dt.date(
        2026, 6, 13
    )
