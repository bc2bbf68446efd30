import pickle

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson

import slopewise as sw
from slopewise.present.document import Tabular, merged_cells


def table_of(result):
    return next(block for block in result._document().blocks if isinstance(block, Tabular))


def rows_of(result):
    """Each row's cells by its label. The line under a coefficient has none."""
    rows = ([cell.text for cell in merged_cells(row)] for row in table_of(result).rows)
    return {label.strip("\xa0"): cells for label, *cells in rows if label}


def terms_of(result):
    table = table_of(result)
    return [row[0].strip("\xa0") for row in table.rows[: min(table.rules)] if row[0]]


def test_the_hierarchical_table_agrees_with_statsmodels(sample):
    frame, formulas = pd.DataFrame(sample), ["y ~ g", "y ~ g + x + z"]
    small, large = (smf.ols(formula, frame).fit() for formula in formulas)
    result = sw.compare([sw.ols(formula, frame) for formula in formulas], style="thesis")
    rows = rows_of(result)
    beta = large.params["x"] * frame.x.std() / frame.y.std()
    vif = variance_inflation_factor(large.model.exog, 3)
    expected = [large.params["x"], large.bse["x"], beta, large.tvalues["x"], vif]
    assert [cell.rstrip("*") for cell in rows["x"]] == [""] * 4 + [f"{v:.3f}" for v in expected]
    assert rows["x"][7].endswith("***") and large.pvalues["x"] < 0.001
    assert rows["ΔR²"] == ["", f"{large.rsquared - small.rsquared:.3f}"]
    assert rows["ΔF"] == ["", f"{large.compare_f_test(small)[0]:.3f}***"]
    assert rows["Durbin-Watson"] == [f"{durbin_watson(each.resid):.3f}" for each in (small, large)]
    assert terms_of(result) == ["Constant", "g (ref. a)", "b", "c", "x", "z"]
    assert result.tidy()["std_estimate"].iloc[-2] == pytest.approx(beta)


def test_a_step_down_is_not_a_gain(sample):
    result = sw.compare(sw.ols("y ~ x + z", sample), sw.ols("y ~ x", sample), style="thesis")
    assert "ΔF" not in str(result) and "Hierarchical" not in str(result)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"keep": ["z", "x"]}, ["z", "x"]),
        ({"keep": "g"}, ["g: b", "g: c"]),
        ({"keep": ["g[c]", "z:x", "const"]}, ["g: c", "x × z", "Constant"]),
        ({"drop": ["C(f)", "g", "Intercept"]}, ["x", "z", "x × z"]),
        ({"keep": "x*", "drop": "x"}, ["x × z"]),
    ],
)
def test_keep_and_drop(sample, options, expected):
    result = sw.compare(sw.ols("y ~ x * z + g + C(f)", sample), **options)
    assert terms_of(result) == expected
    assert len(result.tidy()) == len(expected)


def test_what_is_left_out_is_declared(sample):
    fits = [sw.ols(f"y ~ {terms}", sample) for terms in ("x", "x + z + g", "x + z + v | g")]
    result = sw.compare(fits, keep="x", test=False)
    assert rows_of(result)["Controls"] == rows_of(result)["g fixed effects"] == ["No", "Yes", "Yes"]
    assert "Included but not shown: z in (2); z, v in (3)." in table_of(result).footnotes


def test_rows_say_how_each_model_was_fitted(sample):
    sample["t"] = np.arange(60)
    fits = [
        sw.ols("y ~ x", sample, weights="f", cluster=["g", "h"]),
        sw.ols("v ~ 1 | g | x ~ z", sample),
        sw.ols("y ~ x", sample, time="t", errors="AR1"),
        sw.ols("y ~ x + offset(z)", sample, vcov="HAC", lags=2),
    ]
    for style in ("standard", "thesis"):
        rows = rows_of(sw.compare(fits, test=False, style=style, labels={"g": "Site"}))
        assert rows["Estimator"] == ["OLS", "2SLS", "Prais-Winsten", "OLS"]
        assert rows["Site fixed effects"] == ["No", "Yes", "No", "No"]
        assert [rows[key][0] for key in ("Weights", "Clustered by")] == ["f", "Site; h"]
        assert (rows["Clusters"][0], rows["Instruments"][1], rows["Offset"][3]) == (
            "3; 2",
            "z",
            "z",
        )
        assert rows["Standard errors"][3] == "HAC, 2 lags"
    assert table_of(sw.compare(fits, test=False)).groups[1:4] == ("y", "v", "y")
    for fit in fits[1:3]:  # β and VIF describe least squares on the columns as observed
        assert table_of(fit.summary(style="thesis")).header[1:] == ("B", "SE", "t", "p")


@pytest.mark.parametrize(
    ("formula", "labels", "expected"),
    [
        ("center(x) * center(z)", {"x": "Age"}, ["Age", "z", "Age × z"]),
        ("center(x) + I(center(x)^2)", {}, ["x", "x²"]),
        ("scale(x) + exp(z)", {"z": "Pay"}, ["x (standardised)", "exp(Pay)"]),
        ("x * h", {"h[v]": "Women"}, ["x", "Women", "x × Women"]),
        ("x * z", {"z:x": "Both"}, ["x", "z", "Both"]),
        ("poly(x, 2)", {"x": "Age"}, ["poly(Age) 1", "poly(Age) 2"]),
        ("I(x > 0)", {}, ["x > 0"]),
    ],
)
def test_labels(sample, formula, labels, expected):
    assert terms_of(sw.compare(sw.ols(f"y ~ {formula}", sample), labels=labels))[1:] == expected


def test_rows_match_only_where_they_mean_the_same(sample):
    formulas = ["x * z + g", "z * x + C(g, base='c')", "center(x)"]
    result = sw.compare([sw.ols(f"y ~ {each}", sample) for each in formulas], test=False)
    assert terms_of(result)[1:] == ["x", "z", "g: b", "g: c", "g: a", "x × z", "x (centred)"]
    assert "Reference categories: g = a in (1); c in (2)." in table_of(result).footnotes


def test_variable_labels_are_used_and_saved(sample, tmp_path):
    readstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame(sample).assign(
        f=lambda d: d.f.astype(float), v=lambda d: d.v.mask(d.x > 1)
    )
    labels = {"y": "이직의도", "x": "스트레스", "f": "직급", "v": "쓰지 않는 열"}
    values = {"f": {1: "사원", 2: "대리", 3: "과장"}}
    readstat.write_sav(
        frame, path := tmp_path / "a.sav", column_labels=labels, variable_value_labels=values
    )
    fit = sw.ols("y ~ center(x) + f", path, lang="ko")
    fit.save(tmp_path / "model.json")
    assert "쓰지 않는" not in (tmp_path / "model.json").read_text("utf-8")
    refitted = sw.compare(fit, sw.ols("y ~ v", path), common_rows=True).fits[0]
    for model in (fit, sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)), refitted):
        summary = model.summary("ko", style="thesis")
        assert terms_of(summary) == ["(상수)", "스트레스", "직급(기준: 사원)", "대리", "과장"]
        assert "종속변수: 이직의도." in table_of(summary).footnotes
    assert "Stress" in terms_of(sw.compare(fit, labels={"x": "Stress"}))


@pytest.mark.parametrize("scale", [1e-3, 1.0, 1e3, 1e6])
@pytest.mark.parametrize("digits", [None, 0, 2, 5])
def test_decimals_are_uniform(sample, scale, digits):
    scale = scale if digits is None else max(scale, 10.0 ** (3 - digits))  # so that none reads as 0
    data = {**sample, "y": sample["y"] * scale, "z": sample["z"] * 50}
    table = table_of(sw.compare(sw.ols("y ~ x", data), sw.ols("y ~ x + z", data), digits=digits))
    cells = [cell.strip("(*)") for row in table.rows[:6] for cell in row[1:] if cell]
    (decimals,) = {len(cell.partition(".")[2]) for cell in cells}
    assert decimals == digits if digits is not None else float(cells[-1]) > 0


def test_stars_follow_their_levels(sample):
    fit = sw.ols("y ~ x + z + v", sample)
    p = fit.pvalues["v"]
    cases = [([p * 1.01, p * 0.99], "*"), ([p * 1.01, p * 1.02], "**"), ({"†": p * 1.01}, "†")]
    for stars, mark in [*cases, (False, "")]:
        assert rows_of(sw.compare(fit, stars=stars))["v"] == [f"{fit.params['v']:.3f}{mark}"]
    assert "* p < 0.10, ** p < 0.05" in str(sw.compare(fit, stars=[0.05, 0.1]))
    assert "*" not in str(sw.compare(fit, stars=False))


def test_chosen_columns_and_statistics_in_apa_style(sample):
    options = {"columns": ["B", "CI", "p"], "statistics": ["rsquared"], "leading_zero": False}
    summary = (fit := sw.ols("y ~ x + z", sample)).summary(style="thesis", **options)
    low, high = fit.conf_int()["x"]
    rows = rows_of(summary)
    assert rows["x"] == [f"{fit.params['x']:.3f}***", f"{low:.3f}", f"{high:.3f}", "< .001"]
    assert list(rows)[3:] == ["R²"] and rows["R²"] == [f"{fit.rsquared:.3f}"[1:]]


@pytest.mark.parametrize(
    "options",
    [
        *({"keep": "w"}, {"drop": ["x", "w*"]}, {"keep": 3}, {"labels": {"w": "W"}}),
        *({"labels": ["x"]}, {"labels": {"x": 1}}, {"digits": -1}, {"digits": 2.5}),
        *({"digits": True}, {"stars": [5, 1]}, {"stars": "yes"}, {"stars": [0.1, 0.1]}),
        *({"style": "apa"}, {"columns": ["B"]}, {"style": "thesis", "columns": ["b"]}),
        *({"style": "thesis", "columns": []}, {"statistics": ["r2"]}, {"leading_zero": "no"}),
    ],
)
def test_bad_options_are_refused_at_once(sample, options):
    fit = sw.ols("y ~ x", sample)
    for call in (lambda: sw.compare(fit, **options), lambda: fit.summary(**options)):
        with pytest.raises(sw.OptionError):
            call()


@pytest.fixture
def steps(sample):
    fits = [sw.ols(formula, sample) for formula in ("y ~ x", "y ~ x + z")]
    return sw.compare(fits, style="thesis", labels={"z": "R&D <b>_1"})


def test_a_bare_tabular(steps):
    first, *lines, last = steps.to_tabular().splitlines()
    assert first.startswith(r"\begin{tabular}{") and last == r"\end{tabular}"
    assert (lines[0], lines[-1]) == (r"\toprule", r"\bottomrule")
    assert lines[2] == r"\cmidrule(lr){2-5} \cmidrule(lr){6-10}"
    assert any(line.startswith(r"R\&D") for line in lines)
    assert steps.to_tabular().isascii()


def test_merged_cells_and_stars_in_each_format(steps, tmp_path):
    t = steps.fits[1].tvalues["z"]
    assert '<th class="c" colspan="4">Model 1</th>' in steps.to_html()
    assert "<b>" not in steps.to_html() and "| Model 2 SE |" in steps.to_markdown()
    steps.save(tmp_path / "a.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    at = header.index("Model 2 t")
    assert rows[2][at : at + 2] == (pytest.approx(t, rel=1e-14), "***")
    steps.save(tmp_path / "a.docx")
    (table,) = docx.Document(tmp_path / "a.docx").tables
    assert [cell.text for cell in table.rows[0].cells] == ["", *["Model 1"] * 4, *["Model 2"] * 5]
    assert table.rows[4].cells[8].text == f"{t:.3f}***"


@pytest.mark.parametrize(
    ("models", "tables", "is_turned"), [(3, 1, False), (4, 1, True), (7, 2, True)]
)
def test_a_wide_table_turns_the_page_and_then_splits(sample, tmp_path, models, tables, is_turned):
    fits = [sw.ols("y ~ x + z", sample)] * models
    sw.compare(fits, style="thesis", test=False).save(tmp_path / "a.docx")
    word = docx.Document(tmp_path / "a.docx")
    page = word.sections[0]
    assert (page.page_width > page.page_height) == is_turned
    assert len(word.tables) == tables and len(word.sections) == 1 + is_turned
    assert sum(len(table.columns) - 1 for table in word.tables) == 4 * models + 1
    for table in word.tables:
        room = page.page_width - page.left_margin - page.right_margin
        assert sum(column.width for column in table.columns) == pytest.approx(room, rel=0.01)


def test_the_command_mirrors_the_keywords(run, examples):
    path, formula = examples / "boston.csv", "MEDV ~ RM + I(AGE >= 50) + TAX"
    options = [
        "--drop",
        "TAX",
        "--labels",
        "I(AGE >= 50) = Old",
        "--digits",
        2,
        "--stars",
        "0.1,0.05",
    ]
    printed = run("compare", path, formula, *options, "--format", "tabular").stdout
    keywords = {"drop": "TAX", "labels": {"I(AGE >= 50)": "Old"}, "digits": 2, "stars": [0.1, 0.05]}
    assert printed == sw.compare(sw.ols(formula, path), **keywords).to_tabular()
    assert "Old" in run("fit", path, formula, "--style", "thesis", *options).stdout
    assert "--style thesis" in run("fit", path, formula, *options).stderr


@pytest.mark.parametrize("digits", [None, 0, 3])
@pytest.mark.parametrize("slope", [-3e-4, 2e-9])
def test_a_significant_coefficient_never_reads_as_zero(sample, slope, digits):
    size = sw.ols("y ~ x + z", sample).params["x"] / slope
    fit = sw.ols("y ~ x + z", {**sample, "x": sample["x"] * size})
    coefficient, error = rows_of(fit.summary(style="thesis", digits=digits))["x"][:2]
    assert float(coefficient) == pytest.approx(slope, rel=0.05) and float(error) > 0
    assert rows_of(sw.compare(fit, digits=digits))["x"] == [f"{coefficient}***"]


@pytest.mark.parametrize("style", [{}, {"style": "thesis"}])
@pytest.mark.parametrize(
    ("formulas", "options"),
    [
        (["y ~ 1 | x ~ z", "y ~ v | x ~ z"], {}),
        (["y ~ x - 1", "y ~ x"], {}),
        (["y ~ x", "y ~ x + z + v"], {"cluster": "g"}),
    ],
)
def test_a_statistic_that_does_not_exist_is_blank(sample, formulas, options, style):
    result = sw.compare([sw.ols(each, sample, **options) for each in formulas], **style)
    assert "NaN" not in str(result)


def test_a_term_that_is_left_out_whole_is_named_once(sample):
    fit = sw.ols("y ~ z + g:x", sample)
    assert "not shown: g × x." in str(sw.compare([fit], keep="z"))
    assert "not shown: g: " in str(sw.compare([fit], keep=["z", fit.terms[-1]]))


def test_statistics_of_one_kind_stand_together():
    data = dict(zip("yabcd", np.random.default_rng(0).normal(size=(5, 60))))
    fits = [sw.ols(f"y ~ 1 | {name} ~ c + d", data) for name in "ab"]
    labels = [*rows_of(sw.compare(fits, test=False))]
    assert labels.index("First-stage F: b") == labels.index("First-stage F: a") + 1


def test_a_note_says_that_weights_differ(sample):
    weights = np.arange(1.0, len(sample["y"]) + 1)
    plain, weighted = sw.ols("y ~ x", sample), sw.ols("y ~ x", sample, weights=weights)
    assert "differ in their weights" in str(sw.compare(plain, weighted, test=False))
    assert "differ in their weights" not in str(sw.compare(weighted, weighted, test=False))
