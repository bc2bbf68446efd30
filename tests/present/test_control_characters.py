"""Names and levels cannot act on a terminal, or break a picture or a table."""

import io
import re
import xml.dom.minidom

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.present.output import write_frames

BAD = "\x1b[31m\x07\x08\r\x9b\u202e"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
X, G, Y = f"x{BAD}", f"g{BAD}", f"y{BAD}"
FORMULA = f"`{Y}` ~ `{X}` + `{G}`"


@pytest.fixture(scope="module")
def data():
    x, y = np.random.default_rng(0).lognormal(size=(2, 30))
    return pl.DataFrame({X: x, Y: y, G: [f"{level}{BAD}" for level in "abc"] * 10})


def test_control_characters_stay_out_of_every_repr(data):
    fit, fits = sw.ols(FORMULA, data), sw.ols_by(f"`{Y}` ~ `{X}`", data, by=G)
    results = [fit, fit.params, fit.conf_int(), fit.summary(), fit.slopes(), fit.diagnose()]
    results += [fit.explain(), fits, fits.params, sw.rolling(FORMULA, data, 12), sw.correlate(data)]
    for result in results:
        assert not CONTROL.search(f"{result!r}{result}")


@pytest.mark.parametrize(
    "draw",
    [
        lambda fit: fit.plot("coefficients"),
        lambda fit: fit.means(G).plot(),
        lambda fit: fit.means([X, G]).plot(),
        lambda fit: fit.slopes().plot(),
    ],
)
def test_control_characters_stay_out_of_pictures(data, draw):
    picture = io.BytesIO()
    draw(sw.ols(FORMULA, data)).savefig(picture, format="svg")
    xml.dom.minidom.parseString(picture.getvalue())
    assert not CONTROL.search(picture.getvalue().decode())


def test_control_characters_stay_out_of_csv(data, tmp_path):
    write_frames([data], tmp_path / "rows.csv")
    sw.ols(FORMULA, data).summary().save(tmp_path / "summary.csv")
    for file in tmp_path.iterdir():
        assert not CONTROL.search(file.read_bytes().decode())
