"""The app's state, with no browser."""

from datetime import date

import polars as pl
import pytest

import slopewise as sw
from slopewise.app import actions
from slopewise.app.analysis import Analysis, point_of
from slopewise.app.examples import EXAMPLES, example_file
from slopewise.app.history import History
from slopewise.app.model import Model
from slopewise.app.sources import File
from slopewise.app.study import Filter, Scale, Study, Viewing
from slopewise.app.table import Sheet, data_bytes, data_file, prepared, read

COLUMNS = ["y", "a", "b", "g", "net + gain", "dose(mg)", "net pay"]


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("y~a+b", "y ~ a + b"),
        ("log(y) ~ a * C(g)", "log(y) ~ a + C(g) + a:C(g)"),
        ("y ~ a + b + I(a^2) + I(a^3)", "y ~ a + I(a^2) + b + I(a^3)"),
        ("y ~ dose(mg) + log(net pay) + a", "y ~ `dose(mg)` + log(`net pay`) + a"),
        ("y ~ `net + gain` + I(a + b)", "y ~ `net + gain` + I(a + b)"),
    ],
)
def test_the_lists_follow_a_typed_formula(typed, listed):
    model = Model().with_formula(typed, COLUMNS)
    assert (model.typed, model.formula) == ("", listed)


@pytest.mark.parametrize(
    "typed",
    [
        *("y ~ a - 1", "y ~ 0 + a", "y ~ a:b", "y ~ a + log(a)", "y ~ I(a^2)", "y ~ a | g"),
        *(
            "y ~ a + a:b",
            "y ~ a +",
            "y ~ y",
            "y ~ a**2",
            "y ~ a + log(b) - log(b)",
            "y ~",
            "~",
            "y",
        ),
    ],
)
def test_any_other_formula_is_kept_as_typed(typed):
    assert Model("y", ("b",)).with_formula(typed, COLUMNS).formula == typed


def test_a_term_enters_with_its_last_block():
    model = Model(design="blocks", blocks={"a": 3})
    steps = model.with_formula("y ~ a * b + I(a^3)", COLUMNS).steps
    assert steps == ["y ~ b", "y ~ b + a + I(a^3) + a:b"]


@pytest.mark.parametrize("name", ["in", "pi", "a`b", "1st", "log", "NA", "TRUE", "x²", "a.b", "키"])
def test_any_name_and_level_can_be_chosen(name):
    data = {name: [1, 2, 3, 5, 9], "g": ["it's", "it's", "a\\b", 'a"b', "c"], "y": [2, 5, 5, 9, 0]}
    kept = Filter("g", "in", ("it's", "a\\b", 'a"b'))
    study = Study(filters=(kept, Filter(name, ">", (0,))), model=Model("y", (name,)))
    fit = sw.ols(study.model.formula, data, **study.keywords)
    assert list(fit.params) == pytest.approx(list(sw.ols(x=[1, 2, 3, 5], y=[2, 5, 5, 9]).params))


def test_edits_keep_each_columns_kind_and_survive_saving(tmp_path):
    levels = pl.Enum(["low", "high"])
    columns = {"n": [1, 2], "day": [date(2024, 1, 1)] * 2, "g": ["low", "high"], "t": ["01", "NA"]}
    frame = pl.DataFrame(columns, schema_overrides={"g": levels})
    edits = {(0, "n"): "1.5", (1, "day"): "2024-02-03", (0, "g"): "middle", (1, "n"): ""}
    for kept in (["n", "t"], list(columns)):
        own = {place: text for place, text in edits.items() if place[1] in kept}
        study = Study(File("a.xlsx", b""), edits=own)
        sheet = prepared(Sheet(frame.select(kept)), study, "en")
        file = data_file(study, sheet)
        (tmp_path / file.name).write_bytes(data_bytes(study, sheet))
        assert sw.read(tmp_path / file.name, **file.reading).rows() == sheet.frame.rows()
    assert sheet.frame.rows() == [
        (1.5, date(2024, 1, 1), "low", "01"),
        (None, date(2024, 2, 3), "high", "NA"),
    ]
    assert list(sheet.problems) == [(0, "g")]


def test_rows_that_a_remedy_names_are_the_ones_left_out(examples):
    frame = sw.read(examples / "boston.csv")
    study = Study(model=Model("MEDV", ("RM",)))
    remedies = sw.ols("MEDV ~ RM", frame, **study.keywords).diagnose().remedies
    rows = next(each["rows"] for each in remedies if each["rows"])
    assert 369 in rows  # a small house at the top price
    study = actions.remedy(study, frame.columns, {}, rows)
    fit = sw.ols("MEDV ~ RM", prepared(Sheet(frame), study, "en").frame, **study.keywords)
    rest = frame.with_row_index(offset=1).filter(~pl.col("index").is_in(rows))
    assert list(fit.params) == pytest.approx(list(sw.ols("MEDV ~ RM", rest).params))


@pytest.mark.parametrize("backwards", [(), ("a",)])
def test_a_scale_is_not_scored_on_the_wrong_range(backwards):
    sheet = Sheet(pl.DataFrame({"a": [1, 4, 7, None], "b": [7, 3, 1, 2]}))
    wrong, right = (Scale(f"to{top}", ("a", "b"), backwards, 1, top) for top in (5, 7))
    problems = prepared(sheet, Study(scales=(wrong, right)), "en").problems
    assert list(problems) == [wrong] and "a has the value 7" in problems[wrong]


def test_undo_reaches_the_file_before_this_one_and_no_further():
    first, second, third = (Study(File(name, b"")) for name in "abc")
    history = History().then(first).then(second).then(third)
    assert history.undone().now == second and history.undone().redone() == history
    assert first not in history.past


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_are_the_projects(name, examples):
    assert example_file(name).contents == (examples / f"{name}.csv").read_bytes()


def test_an_interaction_can_have_a_later_block_but_no_earlier_one():
    model = Model("y", ("a", "b"), interactions=(("a", "b"),), design="blocks", blocks={"b": 2})
    later, earlier = (actions.block(Study(model=model), "a:b", n).model for n in "31")
    assert later.steps == ["y ~ a", "y ~ a + b", "y ~ a + b + a:b"]
    assert earlier.steps == ["y ~ a", "y ~ a + b + a:b"]


def test_a_topic_is_asked_only_what_it_takes():
    view = Viewing(question={"null": "2", "alternative": "less", "alpha": "0.1", "term": "2020"})
    assert view.asked == {"term": "2020", "null": 2, "alternative": "less", "alpha": 0.1}
    assert view.asking("topic", "durbin_watson").asked == {"topic": "durbin_watson", "alpha": 0.1}


def test_terms_are_tested_where_the_coefficients_do_not_tell():
    sheet = Sheet(pl.DataFrame({"y": [2, 5, 5, 9, 0, 4], "a": range(6), "b": [1, 0, 3, 1, 2, 2]}))
    crossed, plain = (Analysis(Study(model=Model(typed=f"y ~ a {s} b")), sheet, "en") for s in "*+")
    assert crossed.document("terms", Viewing()).tidy()["term"][:3].to_list() == ["a", "b", "a:b"]
    assert plain.document("terms", Viewing()) is None


def test_only_values_that_this_model_can_use_are_a_point():
    sheet = Sheet(pl.DataFrame({"y": [1], "a": [2], "b": [3], "c": [4], "g": ["u"]}))
    view = Viewing(at={"a": "0", "b": "many", "c": "5", "g": "u", "y": "1"})
    plain, absorbed = (Study(model=Model(typed=f"y ~ a + b {sign} g")) for sign in "+|")
    assert point_of(plain, sheet, view) == {"at": {"a": 0, "g": "u"}}
    assert point_of(absorbed, sheet, view) == {}
    dotted = Study(model=Model(typed="y ~ ."))
    assert point_of(dotted, sheet, Viewing(at={"c": "5"})) == {"at": {"c": 5}}


@pytest.mark.filterwarnings("ignore")
def test_codes_that_become_a_category_take_their_labels(tmp_path):
    pyreadstat, pd = pytest.importorskip("pyreadstat"), pytest.importorskip("pandas")
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1.0, 2, 2], "age": [20.0, 30, 40]}),
        str(path := tmp_path / "a.sav"),
        variable_value_labels={"sex": {1: "man", 2: "woman"}},
        variable_measure={"sex": "scale"},
    )
    study = Study(file := File.at(path))
    assert read(file, {}, "en").labelled == ["sex"]
    grouped = actions.kind(study, "sex", True, "category", has_labels=True)
    assert read(file, grouped.reading, "en").frame["sex"].to_list() == ["man", "woman", "woman"]
    assert actions.kind(grouped, "sex", False, "number") == study
