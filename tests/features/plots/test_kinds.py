import io
import re
from html import unescape
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from support.awkward import CASES, NAMES, awkward_fit, oddly_named_fit

import slopewise as sw
from slopewise.features.plots.plot.kinds import KINDS
from slopewise.present.plots.fonts import korean_font
from slopewise.present.plots.style import figure_bytes

# The further kinds that each case puts a strain on.
TRYING = {
    "curve": "component_residual",
    "two factors": "deviations component_residual",
    "boolean": "t matrix",
    "origin": "contour added_variable",
    "mean": "deviations contour t coefficients leverage added_variable matrix",
    "dropped": "t contour coefficients component_residual",
    "constant predictor": "added_variable component_residual",
    "perfect": "contour t coefficients residuals qq added_variable",
    "constant response": "contour matrix diagnostics order histogram",
    "date": "matrix",
    "leverage of one": "diagnostics",
    "huge": "histogram order contour residuals component_residual matrix",
    "tiny": "contour added_variable",
    "three rows": "t histogram normal_curves diagnostics",
    "fifty predictors": "coefficients added_variable",
}
UNSUITED = {
    "mean": "added_variable matrix",
    "constant predictor": "added_variable component_residual",
    "perfect": "t qq",
    "constant response": "diagnostics histogram",
}


@pytest.fixture(scope="module")
def fit():
    return awkward_fit("grouped")


@pytest.mark.parametrize("case", CASES)
def test_an_awkward_fit_is_drawn_or_refused_with_a_reason(case):
    fit, refused = awkward_fit(case), set()
    for kind in ["scatter", *TRYING.get(case, "").split()]:
        try:
            assert fit.plot(kind).axes[0].has_data()
        except sw.SlopewiseError:
            refused.add(kind)
    assert refused == set(UNSUITED.get(case, "").split())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_korean_labels_have_glyphs_and_stay_inside_the_figure(fit, kind):
    if not korean_font():
        pytest.skip("no Korean font is installed")
    if kind == "normal_curves":  # which needs a straight line
        fit = sw.ols(x=[3, 3, 4, 5, 6], y=[9, 5, 12, 9, 14])
    if kind == "event":  # which needs a factor of periods
        fit = sw.ols("y ~ C(t)", {"y": [1, 2, 4, 6, 5, 9], "t": [0, 0, 1, 1, 2, 2]})
    figure = fit.plot(kind, lang="ko")
    figure.savefig(io.BytesIO(), format="png", dpi=100)
    drawn, page = figure.get_tightbbox(), figure.bbox_inches
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and drawn.x1 <= page.x1 and drawn.y1 <= page.y1


@pytest.mark.filterwarnings("error")
def test_korean_levels_have_glyphs_where_nothing_else_is_korean():
    if not korean_font():
        pytest.skip("no Korean font is installed")
    figure = sw.ols("y ~ g", {"y": [1, 2, 4, 6], "g": [*"남남여여"]}).plot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert all(korean_font() in each.get_fontfamily() for each in figure.axes[0].get_xticklabels())


@pytest.mark.parametrize("dpi", [72, 90, 120])
def test_a_long_label_is_not_cut_at_any_resolution(dpi):
    if not korean_font():
        pytest.skip("no Korean font is installed")
    name, picture = "하루 평균 스마트폰 사용 시간", io.BytesIO()
    fit = sw.ols(f"y ~ `{name}`", {name: [1, 2, 3, 5], "y": [2, 3, 7, 8]})
    fit.plot("coefficients").savefig(picture, format="png", dpi=dpi)
    picture.seek(0)
    assert np.all(imread(picture)[:, :2] == 1)


@pytest.mark.parametrize("kind", ["diagnostics", "added_variable", "component_residual"])
def test_the_numbers_along_an_axis_do_not_touch(kind):
    income, rate, noise = np.random.default_rng(3).uniform(1, 2.6, (3, 40))
    data = {"income": 1e5 * income, "rate": rate / 1e3, "price": 1e5 * income + 2e4 * noise}
    figure = sw.ols("price ~ income + rate", data).plot(kind)
    figure.draw_without_rendering()
    for ax in figure.axes:
        low, high = ax.get_xlim()
        shown = [each for each in ax.get_xticklabels() if low <= each.get_position()[0] <= high]
        boxes = [label.get_window_extent() for label in shown]
        assert len(boxes) > 1 and all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_power_of_ten_stays_clear_of_the_title():
    figure = sw.ols(x=[1, 2, 3, 5], y=[2e9, 3e9, 7e9, 8e9]).plot("residuals")
    figure.draw_without_rendering()
    power = figure.axes[0].yaxis.get_offset_text()
    assert power.get_text() == "1e9"
    assert power.get_window_extent().x1 <= figure.axes[0].bbox.x0 + 1


@pytest.mark.parametrize("kind", ["coefficients", "added_variable", "component_residual", "matrix"])
def test_names_appear_as_typed(kind):
    svg = figure_bytes(oddly_named_fit().plot(kind), "svg").decode()
    labels = unescape(" ".join(re.findall(r">([^<>]+)</text>", svg)))
    assert [name for name in NAMES[1:] if name not in labels] == []
    assert "<script>" not in svg


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_term_is_found_by_its_typed_name(name):
    assert name in oddly_named_fit().plot("t", term=name).axes[0].get_title("left")


def test_drawing_on_given_axes_leaves_the_rest_alone(fit):
    settings, figure = dict(matplotlib.rcParams), Figure()
    left, right = figure.subplots(1, 2)
    assert fit.plot(ax=right) is figure
    assert right.has_data() and not left.has_data()
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("pie", {}, "Choose from 'scatter', 'deviations'"),
        ("qq", {"term": "x"}, "has no option 'term'"),
        ("scatter", {"colour": "red"}, "no keyword 'colour'"),
        ("scatter", {"alpha": 5}, "alpha cannot be 5"),
        ("scatter", {"term": "z"}, "predictors are: x, g"),
        ("scatter", {"term": 1}, "Give a name"),
        ("scatter", {"ax": "left"}, "Give one matplotlib Axes"),
        ("t", {"term": "g"}, r"Choose from g\[north\], g\[south\]"),
        ("t", {"term": "nope"}, "coefficients are: const, x"),
        ("t", {"alternative": "up"}, "'two-sided'"),
        ("contour", {"term": ["x", "g"]}, "one or two"),
        ("diagnostics", {"ax": Figure().subplots()}, "ax holds one"),
        ("added_variable", {"ax": Figure().subplots()}, "Choose one with term="),
    ],
)
def test_a_bad_request_says_what_to_do(fit, kind, options, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        fit.plot(kind, **options)


def test_a_loaded_model_draws_what_needs_no_rows(fit, tmp_path):
    fit.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert loaded.plot("coefficients").axes[0].has_data()
    with pytest.raises(sw.SlopewiseError, match="needs the rows"):
        loaded.plot()


@pytest.mark.parametrize(("suffix", "mark"), [("png", b"PNG"), ("svg", b"xml"), ("pdf", b"PDF")])
def test_the_command_writes_by_suffix(run, examples, tmp_path, suffix, mark):
    path = tmp_path / f"dose.{suffix}"
    result = run("plot", examples / "dose.csv", "--kind", "t", "--null", "2", "-o", path)
    assert result.exit_code == 0
    assert mark in path.read_bytes()[:8]


def test_the_command_refuses_before_it_reads(run, tmp_path):
    result = run("plot", tmp_path / "absent.csv", "-o", tmp_path / "plot.gif")
    assert result.exit_code == 1 and ".png, .svg, .pdf" in result.stderr
    assert not list(tmp_path.iterdir())
