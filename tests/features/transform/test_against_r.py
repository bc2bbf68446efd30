import json
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import slopewise as sw

REFERENCE = Path(__file__).parents[2] / "reference"
MODELS = json.loads((REFERENCE / "improving.json").read_text())


@pytest.fixture(params=MODELS, ids=lambda model: model["data"])
def model(request):
    model = request.param
    given = {"data": REFERENCE / "data" / f"{model['data']}.csv", "weights": model.get("weights")}
    return {**model, "given": {"formula": model["formula"], **given}}


def test_box_cox(model):
    transforms = sw.ols(**model["given"]).transforms()
    assert list(transforms.box_cox) == approx(model["box_cox"], abs=1e-8)
    ladder = transforms.tidy().filter(pl.col("predictor") == "").sort("response_power")
    assert ladder["response_power"].to_list() == model["ladder"]["power"]
    assert ladder["llf"].to_list() == approx(model["ladder"]["llf"], rel=1e-10)
