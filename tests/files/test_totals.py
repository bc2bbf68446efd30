"""A row is left out only when its numbers prove it a summary."""

import numpy as np
import polars as pl
import pytest
from files.ordinary import CITY, CLEAN, CODE, RATE, X, Y, check, lines
from files.reading import read

import slopewise as sw
from slopewise.errors import Note
from slopewise.language.catalogue import languages, word
from slopewise.sources.files.layout.tally import Tally

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def shops(count, label):
    """Two regions of shops, each followed by its subtotal."""
    x, y = np.random.default_rng(0).integers(1, 900, (2, 2, count))
    text = "region,shop,x,y\n"
    for region, xs, ys in zip(("North", "South"), x, y):
        text += lines([region] * count, (f"s{i}" for i in range(count)), xs, ys)
        text += f"{label.format(region)},{xs.sum()},{ys.sum()}\n"
    return text, "y ~ x", {"x": x.ravel(), "y": y.ravel()}


def by_year():
    x, y = (np.add.outer(values, [0, 3, 4]) for values in (X, Y))
    text = "시도,연도,x,y\n" + lines(["전국"] * 3, [2020, 2021, 2022], x.sum(0), y.sum(0))
    text += lines(np.repeat(CITY, 3), [2020, 2021, 2022] * 8, x.ravel(), y.ravel())
    return text, "y ~ x", {"x": x.ravel(), "y": y.ravel()}


FILES = {
    # A row is left out when its numbers prove it a summary, in a file of any size.
    "subtotals in a long file": shops(30_000, "{} Total,"),
    "소계 in a long file": shops(30_000, "{},소계"),
    "a total for each year": by_year(),
    "a total above rates": (
        "시도,rate,x\n" + f"전국,0.78,{sum(X)}\n" + lines(CITY, RATE, X),
        "rate ~ x",
        {"x": X, "y": RATE},
    ),
    "a total labelled in the second column": (
        "연도,시도,rate,x\n" + f"2022,합계,0.78,{sum(X)}\n" + lines([2022] * 8, CITY, RATE, X),
        "rate ~ x",
        {"x": X, "y": RATE},
    ),
    "합계 as the parent of every row": (
        "구(1),구(2),x,y\n" + f"합계,소계,{sum(X)},{sum(Y)}\n" + lines(["합계"] * 8, CITY, X, Y),
        "y ~ x",
        CLEAN,
    ),
    # A label alone drops nothing.
    "a firm called Total": (
        "firm,x,y\n" + lines([*CODE[:7], "Total"], X, Y),
        "y ~ x",
        CLEAN,
        "y ~ x",
        "totals",
    ),
    "the countries SD and SE": (
        "code,x,y\n" + lines([*CODE[:6], "SD", "SE"], X, Y),
        "y ~ x",
        CLEAN,
    ),
    "the names Max and Min": (
        "name,x,y\n" + lines([*CODE[:6], "Max", "Min"], X, Y),
        "y ~ x",
        CLEAN,
    ),
    "the rating Average": (
        "rating,x,y\n"
        + lines(["Good", "Poor", "Fair", "Good", "Poor", "Fair", "Good", "Average"], X, Y),
        "y ~ x",
        CLEAN,
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_fit_of_its_clean_table(write, name):
    text, *rest = FILES[name]
    check(write(text), *rest)


def test_predict_gives_a_row_for_each_new_row(tmp_path):
    (tmp_path / "new.csv").write_text("name,x\nA,10\nB,20\nC,30\nMax,40\nMin,50\n")
    assert len(sw.ols("y ~ x", CLEAN).predict(str(tmp_path / "new.csv"))) == 5


TABLE = "city,x,y\n" + lines(CITY, X, Y)


def test_each_margin_of_a_cube_is_left_out_and_counted(write):
    counts = np.random.default_rng(0).integers(100, 9999, (8, 2, 3))
    counts = np.concatenate([counts.sum(0, keepdims=True), counts])
    counts = np.concatenate([counts.sum(1, keepdims=True), counts], axis=1)
    rows = [
        f"{city},{sex},{2020 + k},{counts[i, j, k]}\n"
        for i, city in enumerate(["전국", *CITY])
        for j, sex in enumerate(["계", "남자", "여자"])
        for k in range(3)
    ]
    frame, note = read(write("시도,성별,시점,인구\n" + "".join(rows)))
    assert frame["인구"].to_list() == counts[1:, 1:].ravel().tolist()
    assert "33 summary rows" in note


@pytest.mark.parametrize(
    ("label", "statistic"),
    [("Median", np.median), ("Max", max), ("N", len), ("SD", np.std), ("평균", np.mean)],
)
def test_a_named_statistic(write, label, statistic):
    frame, note = read(write(TABLE + f"{label},{statistic(X):.1f},{statistic(Y):.1f}\n"))
    assert (frame["x"].to_list(), label in note) == (X, True)


@pytest.mark.parametrize("row", [f"Total,{2 * sum(X)},{2 * sum(Y)}", "전국,450,200"])
def test_a_total_that_cannot_be_proven_is_a_question(write, row):
    path = write(f"{TABLE}{row}\n")
    with pytest.raises(sw.DataError, match=r"line 10 .* totals=") as raised:
        read(path)
    assert [read(path, **choice)[0].height for choice in raised.value.choices] == [8, 9]


def test_a_firm_called_total_counts_towards_the_true_total(write):
    frame, _ = read(write(TABLE.replace("대구", "Total") + f"Total,{sum(X)},{sum(Y)}\n"))
    assert frame["x"].to_list() == X


@pytest.mark.parametrize("level", ["Total", "Average", "All", "Max"])
def test_a_level_loses_no_row_to_a_match_by_chance(write, level):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        columns = rng.choice(["Other", level], 30), *rng.normal(60, 3, (2, 30)).round(seed % 2)
        assert read(write("g,a,b\n" + lines(*columns)))[0].height == 30, f"seed {seed}"


def test_the_notes_that_saved_models_hold_can_still_be_worded():
    old = [Note(f"reader.{key}", {"label": "Sum"}) for key in ("total_row", "subtotals")]
    for lang in languages():
        assert word(Note("reader.also", {"decisions": old}), lang).count("Sum") == 2


def test_a_subtotal_that_is_its_groups_only_row_stays(write):
    rows = [
        *(f"서울,{name},{x},{y}" for name, x, y in zip(CODE[:4], X, Y)),
        f"서울,소계,{sum(X[:4])},{sum(Y[:4])}",
        "세종,소계,386,171",
        *(f"부산,{name},{x},{y}" for name, x, y in zip(CODE[4:], X[4:], Y[4:])),
        f"부산,소계,{sum(X[4:])},{sum(Y[4:])}",
    ]
    for nation in ("전국", "Korea"):
        total = f"{nation},소계,{sum(X) + 386},{sum(Y) + 171}"
        frame, _ = read(write("\n".join(["시도,구,x,y", total, *rows])))
        assert frame["x"].to_list() == [*X[:4], 386, *X[4:]]


@pytest.mark.parametrize("copies", [1, 3000])
@pytest.mark.parametrize("is_first", [True, False])
def test_exact_sums_at_either_end_go_under_any_name(write, copies, is_first):
    def height(x, y):
        body, own = lines(CODE, X, Y) * copies, f"Scotland,{x},{y}\n"
        frame, note = read(write("area,x,y\n" + (own + body if is_first else body + own)))
        return frame.height, "Scotland" in note

    x, y = sum(X) * copies, sum(Y) * copies
    assert height(x, y) == (8 * copies, True)
    assert height(x + 7, y - 3) == (8 * copies + 1, False)


def test_a_sum_by_coincidence_keeps_its_named_row(write):
    assert read(write("g,x\nA,10\nB,20\nC,30\nD,60\n"))[0].height == 4


def test_short_labels_count_at_the_top_too(write):
    top = f"Min,{min(X)},{min(Y)}\nMax,{max(X)},{max(Y)}\n"
    assert read(write("g,x,y\n" + top + lines(CODE, X, Y)))[0]["x"].to_list() == X


def test_both_sexes_are_a_total_of_their_year(write):
    rows = (
        f"{2000 + i},Both sexes,{x + y}\n{2000 + i},M,{x}\n{2000 + i},F,{y}\n"
        for i, (x, y) in enumerate(zip(X, Y))
    )
    assert read(write("year,sex,n\n" + "".join(rows)))[0]["n"].sum() == sum(X) + sum(Y)


def test_a_world_beside_some_countries_is_kept_and_pointed_out(write):
    frame, note = read(write(f"{TABLE}World,{9 * sum(X)},{7 * sum(Y)}\n"))
    assert (frame.height, "“World” kept" in note) == (9, True)


@pytest.mark.parametrize("rows", [8, 4000])
@pytest.mark.parametrize("words", [("Min", "Max"), ("minimum", "maximum"), ("최소", "최대")])
def test_extremes_in_the_middle_of_a_table(write, streamed, words, rows):
    rng, text, kept = np.random.default_rng(0), "g,x,y\n", []
    for _ in range(2):
        x, y = rng.normal(50, 9, (2, rows)).round(2)
        text += lines(["a"] * rows, x, y) + lines(words, [min(x), max(x)], [min(y), max(y)])
        kept += [*x]
    frame, note = read(write(text + lines(["b"] * 300, [50.5] * 300, [1.5] * 300)))
    assert (frame["x"].to_list(), "4 summary rows" in note) == (kept + [50.5] * 300, True)


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ndjson"])
@pytest.mark.parametrize("label", ["Total", "소계"])
@pytest.mark.parametrize("count", [4, 3000])
def test_totals_are_the_same_in_every_format(tmp_path, writer, label, count):
    text, _, clean = shops(count, f"{{}},{label}")
    getattr(pl.read_csv(text.encode()), writer)(path := tmp_path / "table")
    frame, note = read(path, ["x"])
    assert (frame["x"].to_list(), "2 summary rows" in note) == (clean["x"].tolist(), True)
    check(path, "y ~ x", clean)
    assert read(path, totals="keep")[0].height == 2 * count + 2


def test_a_typed_file_asks_about_a_total_by_its_row(tmp_path):
    frame = pl.read_csv(f"{TABLE}Total,{2 * sum(X)},{2 * sum(Y)}\n".encode())
    frame.cast({"city": pl.Categorical}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(sw.DataError, match=r"row 9 of .* totals="):
        read(tmp_path / "t.parquet")


def test_a_column_of_y_and_n_costs_no_search_for_totals(write, monkeypatch):
    monkeypatch.setattr(Tally, "pieces", lambda *_, **__: pytest.fail("The rows were summed."))
    assert read(write("paid,x,y\n" + lines("YNNYNYYN", X, Y)))[0].height == 8


def test_extremes_that_chance_could_match_are_a_question(write):
    block = lines(CODE, [3, 5, 7, 4, 6], [9, 2, 4, 8, 5])
    path = write(f"g,x,y\n{block}Min,3,2\nMax,7,9\nf,13,1\ng,2,12\nh,8,8\n")
    with pytest.raises(sw.DataError, match=r"'Min' on line 7") as raised:
        read(path)
    assert [read(path, **choice)[0].height for choice in raised.value.choices] == [8, 10]


@pytest.mark.parametrize("flights", [2, 5])
def test_what_a_whole_group_shares_proves_nothing(write, flights):
    rng, days = np.random.default_rng(0), np.repeat(np.arange(30), flights)
    airports = ["Will Rogers World", *CODE[: flights - 1]] * 30
    weather = rng.normal(50, 20, (3, 30)).round(2)[:, days]
    own = rng.integers(30, 900, (2, len(days)))
    content = lines((f"d{day}" for day in days), airports, *weather, *own)
    assert read(write("day,airport,temp,humid,wind,time,seats\n" + content))[0].height == len(days)


def test_a_usual_value_within_the_rounding_of_a_sum_proves_nothing(write):
    rng, row = np.random.default_rng(0), np.arange(3000)
    rain = np.where((row % 20 == 7) & (abs(row - 1500) < 1300), 0.3, 0)
    airports = np.where(row % 100 == 50, "Will Rogers World", "Logan")
    content = lines(airports, rain, *rng.integers(30, 900, (2, 3000)))
    assert read(write("airport,rain,time,seats\n" + content))[0].height == 3000


def test_a_common_name_is_tried_on_a_few_rows_and_subtotals_on_all(write, monkeypatch):
    rng, judged, pieces = np.random.default_rng(0), [], Tally.pieces
    monkeypatch.setattr(
        Tally, "pieces", lambda self, rows, *a: judged.append(len(rows)) or pieces(self, rows, *a)
    )
    text, kept = "team,name,x,y\n", []
    for team in range(100):
        x, y = rng.integers(1, 9000, (2, 30))
        text += lines([f"t{team}"] * 30, rng.choice(["Max", "Ann", "Bo"], 30), x, y)
        text += f"t{team} Total,,{x.sum()},{y.sum()}\n"
        kept += [*x]
    assert read(write(text))[0]["x"].to_list() == kept
    assert judged == [60 + 60, 60 + 100]


def districts():
    """A city, its first district, that district's villages, and the start of the next."""
    villages = np.random.default_rng(4).integers(50, 9000, (9, 3))
    rows = np.vstack([villages.sum(0) * 7, villages.sum(0), villages, villages[:3] * 2])
    names = ["서울특별시", "종로구", *(f"{i}동" for i in range(12))]
    return "name,x,y,z\n" + lines(names, *rows.T)


def test_an_unlabelled_whole_above_its_parts_is_kept_and_pointed_out(write):
    frame, note = read(write(districts()))
    assert len(frame) == 14
    assert "“종로구” kept as data, though it is the sum of the 9 rows below it" in note
    assert not read(write(districts()), totals="keep")[1]


def test_skewed_rows_are_not_taken_for_wholes(write):
    rng = np.random.default_rng(5)
    for _ in range(30):
        rows = (rng.lognormal(5, 1.5, (90, 1)) * rng.lognormal(0, 0.1, (90, 4))).round()
        assert not read(write("name,a,b,c,d\n" + lines(map("s{}".format, range(90)), *rows.T)))[1]
