"""A report writes every p-value one way, and has no long cell."""

import re

import pytest
from support.models import models

import slopewise as sw
from slopewise.language.numbers import MOST_DIGITS, Number
from slopewise.present.document import Facts, Heading, Tabular
from slopewise.present.significance import STARS

IN_PROSE = re.compile(r"(?:\bp|p-value of|p값은?) ?(?:= )?(<? ?\d[\d.e-]*\d)")
ONE_WAY = re.compile(r"< 0\.001|(?!0\.000)[01]\.\d{3}|NaN|undefined|정의되지 않음")


def p_values(report):
    for block in report._document().blocks:
        if isinstance(block, Tabular):
            for heading, *cells in block.columns:
                yield from filter(None, cells) if heading in ("p", "P>|t|", "p값") else ()
        elif isinstance(block, Facts):
            yield from (cell for name, cell in block.items if re.search("Prob|p값", name))
    yield from IN_PROSE.findall(report.to_text(width=10_000).replace(STARS.legend(), ""))


def cells_before_the_derivation(report):
    """The derivation writes as many digits as each of its steps needs."""
    for block in report._document().blocks:
        if isinstance(block, Heading) and block.text.startswith("1. "):
            return
        if isinstance(block, Tabular):
            yield from (cell for row in block.rows for cell in row if isinstance(cell, Number))


def check(report):
    found = [*p_values(report)]
    assert len(found) > 5 and [p for p in found if not ONE_WAY.fullmatch(p.strip())] == []
    for cell in cells_before_the_derivation(report):
        digits = re.sub(r"\D", "", cell.partition("e")[0]).lstrip("0")
        assert len(digits) <= MOST_DIGITS or "." not in cell


@pytest.mark.parametrize("model", models(16, seed=5), ids=str)
def test_reports_of_many_models(model):
    check(model.fit().report(lang=("en", "ko")[model.seed % 2]))


@pytest.mark.parametrize(
    "formula",
    [
        "I(MEDV * 1000) ~ RM + I(TAX^2) + I(AGE^3)",
        "I(MEDV / 1000) ~ NOX + TAX",
        "MEDV ~ RM + AGE | RAD",
        "MEDV ~ RM | LSTAT ~ DIS + NOX",
    ],
)
def test_awkward_units_and_other_estimators(examples, formula):
    check(sw.ols(formula, examples / "boston.csv").report())


def test_collected_results(examples):
    fit = sw.ols("MEDV ~ RM + AGE", examples / "boston.csv")
    check(sw.collect([fit.summary(), fit.anova_summary(2), fit.summary(style="thesis")]))


def test_wide_tables_fit_a_desktop_and_p_shows_on_a_phone(visit, examples, tmp_path):
    data, terms = examples / "boston.csv", ["RM", "LSTAT", "I(TAX^2)", "NOX"]
    fits = [sw.ols("I(MEDV * 1000) ~ " + " + ".join(terms[:k]), data) for k in (1, 2, 3, 4)]
    last = fits[-1]
    results = [last.summary(), last.summary(style="thesis"), last.anova_summary(2), last.diagnose()]
    sw.collect([*results, sw.compare(fits, style="thesis")]).save(path := tmp_path / "a.html")
    desktop, phone = visit(path, 1280), visit(path, 360)
    hidden = "e => e.map(each => each.scrollWidth - each.clientWidth)"
    assert max(desktop.page.locator(".sw-scroll").evaluate_all(hidden)) <= 1
    assert max(phone.page.locator(".sw-scroll").evaluate_all(hidden)) > 100
    edges = phone.page.locator("th.sw-p").evaluate_all(
        "e => e.map(p => p.getBoundingClientRect().right)"
    )
    assert len(edges) == 4 and max(edges) <= 360
    assert not desktop.scrolls_sideways() and not phone.scrolls_sideways()
