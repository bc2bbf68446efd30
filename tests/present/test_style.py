import io
import warnings

import matplotlib
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure
from present.sample import plot

import slopewise as sw
from slopewise.errors import OptionError, SlopewiseError
from slopewise.present.plots import fonts
from slopewise.present.plots.fonts import korean_font
from slopewise.present.plots.style import canvas, draw_points, figure_bytes, figure_of, save_figure

BAD_MATHS = r"$\nonsense{$"


def test_global_settings_are_left_alone():
    before = matplotlib.rcParams.copy()
    figure_bytes(plot("복용량"), "svg")
    assert matplotlib.rcParams.copy() == before


@pytest.mark.parametrize("own_axes", [False, True])
def test_a_later_savefig_has_every_glyph_and_literal_labels(own_axes):
    if not fonts.korean_font():
        pytest.skip("no Korean font is installed")
    with canvas(Figure().subplots() if own_axes else None) as ax:
        ax.set_yticks(range(-6, 6), [f"{BAD_MATHS} 서울"] * 12)
        ax.set(xlim=(-2, 2), xlabel=f"복용량 − β̂₁ {BAD_MATHS}\x1b")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # A missing glyph is a warning.
        figure_of(ax).savefig(io.BytesIO(), format="png")
    assert ax.get_xlabel().endswith(r"\x1b")


def test_the_users_own_maths_and_logarithmic_ticks_are_still_typeset():
    ax = Figure().subplots()
    ax.set_title(r"$\beta$")
    with canvas(ax):
        ax.set(yscale="log", ylim=(1, 1e6), xlabel="$x$")
    assert ax.title.get_parse_math()
    assert all(label.get_parse_math() for label in ax.get_yticklabels())
    assert not ax.xaxis.label.get_parse_math()


@pytest.mark.filterwarnings("error")
def test_without_a_korean_font_only_svg_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "korean_font", lambda: None)
    figure = plot("복용량")
    for name in ("a.png", "a.pdf"):
        with pytest.raises(SlopewiseError, match="fonts-nanum"):
            save_figure(figure, tmp_path / name)
    with pytest.raises(SlopewiseError, match="fonts-nanum"):
        figure.savefig(tmp_path / "a.png")
    with pytest.raises(OptionError, match=r"\.svg"):
        save_figure(figure, tmp_path / "a.bmp")
    save_figure(figure, tmp_path / "a.svg")
    assert [">복용량<" in file.read_text() for file in tmp_path.iterdir()] == [True]


def test_a_figure_shows_in_a_notebook_without_pyplot():
    shown, _ = DisplayFormatter().format(plot("dose"))
    assert shown["image/png"].startswith("iVBOR")


@pytest.mark.parametrize("spread", [0.0, 1.0])
def test_a_density_counts_every_finite_row_where_it_lies(spread):
    x = np.append(np.linspace(0, spread, 10_000), np.nan)
    with canvas() as ax:
        image = draw_points(ax, x, 5 - x)
    counts = image.get_array()
    assert counts.sum() == 10_000
    assert ax.get_ylim()[0] < 5 - spread <= 5 < ax.get_ylim()[1]
    if spread:
        assert counts[-1, 0] > 0
        assert counts.mask[0, 0]


@pytest.mark.filterwarnings("error:Glyph")
def test_minus_signs_are_drawn_under_a_users_korean_font(tmp_path):
    if korean_font() is None:
        pytest.skip("No Korean font is installed")
    with matplotlib.rc_context({"font.family": ["NanumGothic"]}):
        figure = sw.ols(x=[-3, -1, 0, 2, 4], y=[-9, -2, 1, 3, 8]).plot()
        figure.savefig(tmp_path / "a.png")
    assert any("−" in label.get_text() for label in figure.axes[0].get_xticklabels())
