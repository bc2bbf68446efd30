import csv
import json
import re
import zipfile

import polars as pl
import pytest

import slopewise as sw

HOSTILE = "=1+1"
COMMANDS = {
    "test": [f"y ~ `{HOSTILE}` + z", f"`{HOSTILE}` = 0"],
    "anova": [f"y ~ `{HOSTILE}` * g", "--type", "3"],
    "compare": ["y ~ z", f"y ~ z + `{HOSTILE}`", "--name", "@SUM(1)", "--name", HOSTILE],
    "correlate": [],
    "fit": [f"y ~ `{HOSTILE}` + z", "--style", "thesis"],
}


@pytest.fixture
def file(sample, tmp_path):
    pl.DataFrame(sample).rename({"x": HOSTILE}).write_csv(path := tmp_path / "data.csv")
    return path


@pytest.mark.parametrize("command", COMMANDS)
def test_a_cell_that_starts_with_equals_cannot_run(run, file, tmp_path, command):
    cells = [
        cell
        for row in csv.reader(
            run(command, file, *COMMANDS[command], "--format", "csv").stdout.splitlines()
        )
        for cell in row
    ]
    assert any(HOSTILE in cell for cell in cells)
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in cells)

    assert run(command, file, *COMMANDS[command], "-o", tmp_path / "out.xlsx").exit_code == 0
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheets = "".join(book.read(name).decode() for name in book.namelist() if ".xml" in name)
    assert HOSTILE in sheets and not re.search("<f[ >]", sheets)


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize("command", COMMANDS)
def test_every_format_in_each_language(run, file, tmp_path, command, lang):
    for suffix in ("txt", "md", "tex", "html"):
        path = tmp_path / f"out.{suffix}"
        assert run(command, file, *COMMANDS[command], "--lang", lang, "-o", path).exit_code == 0
        assert bool(re.search("[가-힣]", path.read_text(encoding="utf-8"))) == (lang == "ko")


def test_json_has_the_numbers_of_the_library(run, examples):
    boston = examples / "boston.csv"

    def output(command, *arguments):
        return json.loads(run(command, boston, *arguments, "--format", "json").stdout)

    fit = sw.ols("MEDV ~ RM + CRIM", boston, vcov="HC3")
    wald, robust = pytest.approx(fit.tvalues["CRIM"] ** 2), ("--vcov", "HC3")
    assert output("test", fit.formula, "CRIM < 0", *robust)["statistic"] ** 2 == wald
    assert output("anova", fit.formula, "--type", 2, *robust)["terms"][1]["statistic"] == wald
    assert output("compare", "MEDV ~ RM", fit.formula, *robust)["tests"][0]["statistic"] == wald
    (pair,) = output("correlate", "MEDV", "RM")["pairs"]
    assert pair["statistic"] == pytest.approx(21.72203, abs=1e-5)


def test_compare_reads_standard_input_once_and_offers_the_common_rows(run):
    rows = "x,z,y\n1,3,2\n2,,1\n3,4,5\n4,1,4\n5,5,8\n6,9,7\n"
    refused = run("compare", "-", "y ~ x", "y ~ x + z", input=rows)
    assert refused.exit_code == 1 and "--common-rows" in refused.stderr
    common = run("compare", "-", "y ~ x", "y ~ x + z", "--common-rows", "--lang", "en", input=rows)
    assert "5 rows that they have in common" in common.stdout


def test_a_hypothesis_is_needed_but_two_columns_need_no_formula(run):
    rows = "x,y\n1,2\n2,1\n3,5\n4,4\n5,8\n6,7\n"
    assert "no hypothesis" in run("test", "-", "y ~ x", input=rows).stderr
    assert "1.2857" in run("test", "-", "x = 1", input=rows).stdout


def test_the_thesis_columns_reach_csv_and_json(run):
    rows = "x,y,z\n1,2,3\n2,1,1\n3,5,4\n4,4,1\n5,8,5\n6,7,9\n"
    fit = ("fit", "-", "y ~ x + z", "--style", "thesis", "--format")
    header = run(*fit, "csv", input=rows).stdout.splitlines()[0]
    assert header.endswith("std_estimate,tolerance,vif")
    constant, x, _ = json.loads(run(*fit, "json", input=rows).stdout)["terms"]
    assert constant["vif"] is None
    assert x["vif"] == pytest.approx(1.940436933223413)
    assert x["std_estimate"] == pytest.approx(x["estimate"] * (17.5 / 37.5) ** 0.5)


@pytest.mark.parametrize("command", ["select", "transform", "validate"])
def test_the_searches_print_in_each_format(run, examples, command):
    arguments = command, examples / "boston.csv", "MEDV ~ LSTAT + AGE"
    assert "LSTAT" in run(*arguments, "--lang", "ko").stdout
    assert "notes" in json.loads(run(*arguments, "--format", "json").stdout)
    assert run(*arguments, "--format", "csv").stdout.count("\n") > 2


@pytest.mark.parametrize(
    ("command", "formula", "option"),
    [("diagnose", "y ~ x", "--augment"), ("fit", "y ~ x | g", "--fixed-effects")],
)
def test_no_table_is_written_over_the_data(command, formula, option, run, tmp_path):
    rows = "y,x,g\n" + "".join(f"{i * i % 7},{i},{i % 3}\n" for i in range(12))
    (path := tmp_path / "rows.csv").write_text(rows)
    result = run(command, path, formula, option, path)
    assert f"{option} would replace" in result.stderr
    assert path.read_text() == rows


def test_the_command_refuses_influence_where_the_library_does(run, tmp_path):
    model = ["examples/cigarettes.csv", "packs ~ 1 | price ~ excise"]
    result = run("diagnose", *model, "--augment", tmp_path / "rows.csv")
    assert "augment is not available" in result.stderr
    assert not list(tmp_path.iterdir())
