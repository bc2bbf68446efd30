"""What every table of estimates shares: its columns, the model above it, and the method below."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

from slopewise.formula.terms import Formula
from slopewise.inference.estimate import Estimate
from slopewise.inference.tidy import tidy_columns
from slopewise.language.catalogue import say, word
from slopewise.language.numbers import (
    Number,
    column,
    count,
    fixed,
    interval_ends,
    p_value,
    percent,
    significant,
)
from slopewise.present.document import Cell, Code, Document, Paragraph, Tabular
from slopewise.present.terms import shown_term

PFormat: TypeAlias = Callable[[float], Number]
HeadedColumns: TypeAlias = list[tuple[str, Iterable[Cell]]]  # each with its heading

# By the `style` of a statistic that an estimator adds.
STATISTIC_FORMATS: dict[str, Callable[..., Cell]] = {
    style.__name__: style for style in (count, fixed, significant, p_value)
}


def model_line(formula: Formula | str, lang: str) -> Paragraph:
    return Paragraph(say(lang, "summary.model", formula=Code(str(formula))))


def coefficient_table(
    estimate: Estimate, lang: str, alpha: float, adjust: str = "none", show_p: PFormat = p_value
) -> Tabular:
    numbers = tidy_columns(estimate, alpha, adjust)
    columns = [term_column(numbers["term"], lang), *estimate_columns(numbers, lang, alpha, show_p)]
    return Tabular.of_columns(columns, footnotes=method_footnotes(estimate, lang))


def term_column(names: Iterable[str], lang: str) -> tuple[str, list[str]]:
    return say(lang, "summary.term"), [shown_term(name, lang) for name in names]


def estimate_columns(
    numbers: Mapping[str, Any],
    lang: str,
    alpha: float,
    show_p: PFormat = p_value,
    heading: str = "summary.estimate",
    brief: bool = False,
) -> HeadedColumns:
    """From the estimate to its interval, for `numbers` with the names that `tidy` gives them.

    The test and its degrees of freedom are shown if they are there. `brief` shows one digit fewer.
    """
    columns: HeadedColumns = [
        (say(lang, heading), column(numbers["estimate"], 4 - brief)),
        (say(lang, "summary.std_error"), column(numbers["std_error"], digits=3 - brief)),
    ]
    tests: list[tuple[str, str, PFormat]] = [
        ("t", "statistic", fixed),
        ("df", "df", partial(fixed, decimals=2)),
        ("p", "p_value", show_p),
    ]
    for key, name, show in tests:
        if name in numbers:
            columns.append((say(lang, f"summary.{key}"), map(show, numbers[name])))
    return columns + interval_columns(numbers["conf_low"], numbers["conf_high"], alpha)


def interval_columns(low: Iterable[float], high: Iterable[float], alpha: float) -> HeadedColumns:
    """The ends of some intervals, under headings such as 2.5% and 97.5%."""
    return list(zip((percent(alpha / 2), percent(1 - alpha / 2)), interval_ends(low, high)))


def covariance_name(estimate: Estimate, lang: str) -> str:
    return word(estimate.covariance.label, lang)


def method_footnotes(estimate: Estimate, lang: str) -> Iterator[str]:
    plan, covariance = estimate.plan, estimate.covariance
    for role, name in (("weights", plan.weights), ("frequencies", plan.frequencies)):
        if name is not None:
            yield say(lang, f"summary.{role}", name=name)
    if plan.timing and (calendar := plan.timing.calendar).step:
        key = "time.panel" if calendar.unit else "time.series"
        yield say(lang, key, time=calendar.time, unit=calendar.unit, step=calendar.step.note)
    for note in (*estimate.footnotes(), *covariance.footnotes(estimate.df_tests)):
        yield word(note, lang)


def without_model_line(document: Document) -> Document:
    """The document as a paper would print it, without its opening `model_line`."""
    return Document(document.title, document.lang, document.blocks[1:])
