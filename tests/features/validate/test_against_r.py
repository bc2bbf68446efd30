import json
from pathlib import Path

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


def test_press(model):
    assert sw.ols(**model["given"]).cross_validate().press == approx(model["press"], rel=1e-10)
