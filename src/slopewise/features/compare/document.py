"""Models side by side, as journals print them, with the tests between them."""

from collections.abc import Callable, Iterator, Sequence

from slopewise.errors import Note
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.features.compare.compute import NestedTest
from slopewise.features.summary.document import covariance_name
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.language.numbers import Number, column, count, degrees, fixed, p_value, significant
from slopewise.present.document import Block, Bullets, Cell, Code, Document, Notes, Table
from slopewise.present.significance import LEGEND, stars
from slopewise.present.terms import shown_term


def comparison_document(
    names: Sequence[str],
    estimates: Sequence[Estimate],
    tests: Sequence[NestedTest],
    notes: Sequence[Note],
    lang: str,
) -> Document:
    formulas = (
        say(lang, "compare.model", name=name, formula=Code(str(estimate.plan.formula)))
        for name, estimate in zip(names, estimates)
    )
    blocks: list[Block] = [Bullets(formulas), _side_by_side(names, estimates, lang)]
    if tests:
        blocks.append(_tests(names, estimates, tests, lang))
    return Document(say(lang, "compare.title"), lang, [*blocks, Notes(notes)])


def _side_by_side(names: Sequence[str], estimates: Sequence[Estimate], lang: str) -> Table:
    """Each model has a column of numbers, and a narrow one of stars."""
    rows = [*_coefficients(estimates, lang), *_absorbed_effects(estimates, lang)]
    statistics = [
        [say(lang, key), *(cell for estimate in estimates for cell in (show(estimate), None))]
        for key, show in _statistics(lang).items()
        if key != "absorbed.rsquared_within" or any(isinstance(e, Absorbed) for e in estimates)
    ]
    return Table(
        [say(lang, "summary.term"), *(cell for name in names for cell in (name, ""))],
        rows + statistics,
        align="l" + "rl" * len(names),
        caption=say(lang, "compare.coefficients"),
        rules=[len(rows)],
        footnotes=[say(lang, "compare.standard_errors"), LEGEND],
    )


def _coefficients(estimates: Sequence[Estimate], lang: str) -> Iterator[list[Cell]]:
    places = [{term: j for j, term in enumerate(each.design.names)} for each in estimates]
    for term in dict.fromkeys(term for each in places for term in each):
        above: list[Cell] = [shown_term(term, lang)]
        below: list[Cell] = [None]
        for estimate, place in zip(estimates, places):
            if (j := place.get(term)) is None:
                above += [None, None]
                below += [None, None]
            else:
                coefficient, error = column([estimate.params[j], estimate.bse[j]])
                above += [coefficient, stars(estimate.pvalues[j])]
                below += [_bracketed(error), None]
        yield above
        yield below


def _absorbed_effects(estimates: Sequence[Estimate], lang: str) -> Iterator[list[Cell]]:
    """A row for each effect, which says whether each model absorbs it."""
    absorbed = [
        {frozenset(t.variables): t.label for t in e.plan.formula.absorbed} for e in estimates
    ]
    for effect, name in {key: name for own in absorbed for key, name in own.items()}.items():
        answers = (
            say(lang, "absorbed.yes" if effect in own else "absorbed.no") for own in absorbed
        )
        cells = (cell for answer in answers for cell in (answer, None))
        yield [say(lang, "absorbed.compared", name=name), *cells]


def _bracketed(number: Number) -> str:
    """One with an exponent stays plain text, as LaTeX could not set it as a number."""
    return (
        Number(f"({number})", number.value)
        if number[-1].isdigit() and "e" not in number
        else f"({number})"
    )


def _statistics(lang: str) -> dict[str, Callable[[Estimate], Cell]]:
    return {
        "summary.nobs": lambda estimate: count(estimate.nobs),
        "summary.rsquared": lambda estimate: fixed(estimate.rsquared),
        "summary.rsquared_adj": lambda estimate: fixed(estimate.rsquared_adj),
        "absorbed.rsquared_within": lambda estimate: (
            fixed(estimate.rsquared_within) if isinstance(estimate, Absorbed) else None
        ),
        "summary.sigma": lambda estimate: significant(estimate.sigma),
        "summary.f": lambda estimate: fixed(estimate.fvalue) if estimate.df_model else None,
        "summary.aic": lambda estimate: fixed(estimate.aic, 1),
        "summary.bic": lambda estimate: fixed(estimate.bic, 1),
        "summary.covariance": lambda estimate: covariance_name(estimate, lang),
    }


def _tests(
    names: Sequence[str], estimates: Sequence[Estimate], tests: Sequence[NestedTest], lang: str
) -> Table:
    keys = ["compare.restricted", "compare.full", "anova.sum_sq", "compare.change"]
    keys += ["summary.f", "compare.df_num", "compare.df_denom", "anova.p"]
    robust = any(estimates[test.full].covariance.is_robust for test in tests)
    return Table(
        [say(lang, key) for key in keys],
        (
            [
                *(names[test.restricted], names[test.full], sum_sq, fixed(test.rsquared_change)),
                *(fixed(test.source.statistic), count(test.source.df), degrees(test.df_denom)),
                p_value(test.source.p_value),
            ]
            for test, sum_sq in zip(tests, column(test.source.sum_sq for test in tests))
        ),
        caption=say(lang, "compare.tests"),
        footnotes=[say(lang, "compare.wald" if robust else "compare.classical")],
    )
