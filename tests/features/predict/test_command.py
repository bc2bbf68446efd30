import io
import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.sources.files.formats import store


@pytest.fixture
def model(six, tmp_path):
    sw.ols("y ~ x + g", six).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.fixture
def long_file(tmp_path, monkeypatch):
    """Too long to be kept in memory, or to be read in one block."""
    monkeypatch.setattr(store, "KEPT_BYTES", 1000)
    rows = np.arange(120_000)
    frame = pl.DataFrame({"id": rows, "x": rows % 7, "g": "b", "remark": "." * 100})
    frame.write_csv(tmp_path / "long.csv")
    return tmp_path / "long.csv"


def test_columns_are_kept_as_they_were_typed(run, model):
    text = "id,x,g,fitted\n007,1.50,a,=1+1\n008,,b,\n"
    lines = run("predict", model, "-", "--keep-all", input=text).stdout.splitlines()
    assert lines[0] == "id,x,g,fitted_input,fitted,std_error,lower,upper,extrapolates"
    assert lines[1].startswith("007,1.50,a,'=1+1,1.7777")
    assert lines[2] == "008,,b,,,,,,false"
    result = run(
        "predict", model, "-", "--keep", "id", "--keep", "x", "--format", "json", input=text
    )
    assert [(row["id"], row["x"]) for row in json.loads(result.stdout)] == [
        ("007", 1.5),
        ("008", None),
    ]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_long_file_keeps_its_order(run, model, long_file, tmp_path, name):
    run(
        "predict",
        model,
        long_file,
        "--interval",
        "prediction",
        "--keep",
        "id",
        "-o",
        tmp_path / name,
    )
    found = sw.read(tmp_path / name)
    right = sw.load(model).predict(pl.read_csv(long_file), "prediction")
    assert found["id"].to_list() == list(range(120_000))
    assert_allclose(found["upper"], right["upper"], rtol=1e-15)


def test_a_late_error_leaves_no_output(run, model, long_file, tmp_path):
    with long_file.open("a") as file:
        file.write("0,1,d,.\n")
    result = run("predict", model, long_file)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "'g' is 'd' at line 120002" in result.stderr.replace("120,002", "120002")
    assert run("predict", model, long_file, "-o", tmp_path / "out.csv").exit_code == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["long.csv", "model.json"]


@pytest.mark.filterwarnings("ignore:A saved model keeps")
def test_notes_go_to_standard_error(run, six, tmp_path):
    model = tmp_path / "model.json"
    sw.ols("log(y) ~ x", six, weights="w").save(model)
    result = run("predict", model, "-", "--scale", "original", "--lang", "ko", input="x,z\n7,1\n")
    assert "가중치를 1로" in result.stderr
    right = sw.load(model).predict(7, scale="original", weights=1)
    assert pl.read_csv(io.StringIO(result.stdout)).equals(right)


def test_a_file_of_one_column_keeps_its_gaps(run, six, tmp_path):
    sw.ols("y ~ x", six).save(tmp_path / "model.json")
    result = run("predict", tmp_path / "model.json", "-", input="x\n1\nNA\n3\n")
    assert_allclose(pl.read_csv(io.StringIO(result.stdout))["fitted"], [9 / 7, np.nan, 27 / 7])


def test_a_total_is_left_out_only_if_asked(run, model):
    rows = "who,g,x\nA,a,1\nB,b,3\nTotal,a,4\n"
    assert len(run("predict", model, "-", input=rows).stdout.splitlines()) == 4
    result = run("predict", model, "-", "--lang", "en", "--totals", "drop", input=rows)
    assert len(result.stdout.splitlines()) == 3
    assert "Total" in result.stderr


def test_it_says_why_absorbed_effects_give_no_intervals(run, model, six, tmp_path):
    sw.ols("y ~ x | g", six).save(tmp_path / "absorbed.json")
    said = run("predict", tmp_path / "absorbed.json", "-", input="x,g\n1,a\n").stderr
    assert "intervals are missing" in said
    assert not run("predict", model, "-", input="x,g\n1,a\n").stderr
