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


@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("method", ["stepwise", "forward", "backward"])
def test_selection(model, method, criterion):
    right = model["selected"][criterion][method]
    found = sw.select(**model["given"], method=method, criterion=criterion)
    as_sets = [{frozenset(t.split(":")) for t in terms} for terms in (found.terms, right["terms"])]
    assert as_sets[0] == as_sets[1]
    assert found.tidy()[criterion][-1] == approx(right["criterion"], rel=1e-10)
    assert getattr(found.fit, criterion) == approx(right["criterion"], rel=1e-10)
