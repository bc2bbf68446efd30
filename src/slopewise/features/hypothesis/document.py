"""A test of a linear hypothesis: what was claimed, what was estimated, and the verdict."""

import math
from collections.abc import Iterable, Iterator, Sequence

from slopewise.errors import Note
from slopewise.features.hypothesis.compute.bootstrap import BootstrapTest
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import LinearTest
from slopewise.language.catalogue import say
from slopewise.language.numbers import (
    column,
    count,
    degrees,
    fixed,
    interval_ends,
    percent,
    significant,
)
from slopewise.present.document import (
    Callout,
    Cell,
    Code,
    Document,
    DocumentBlock,
    Facts,
    Notes,
    Paragraph,
    Tabular,
)
from slopewise.present.estimates import PFormat, method_footnotes, model_line

_COMPLEMENTS = {">": "≤", "<": "≥"}


def hypothesis_document(
    estimate: Estimate, test: LinearTest, notes: Sequence[Note], lang: str, show_p: PFormat
) -> Document:
    blocks = [
        model_line(estimate.plan.formula, lang),
        *map(Paragraph, _hypotheses(test, lang)),
        _estimates(estimate, test, lang, show_p),
        _statistic(test, lang, show_p),
        *_verdict(test, lang),
        Notes(notes),
    ]
    title = "hypothesis.title_delta" if Note("hypothesis.delta") in notes else "hypothesis.title"
    return Document(say(lang, title), lang, blocks)


def _hypotheses(test: LinearTest, lang: str) -> tuple[str, str]:
    if test.is_joint:
        null = say(lang, "hypothesis.null", restrictions=[*map(Code, test.labels)])
        return null, say(lang, "hypothesis.alternative_joint")
    left, _, right = test.labels[0].rpartition(f" {test.relation} ")
    null = f"{left} {_COMPLEMENTS.get(test.relation, '=')} {right}"
    alternative = f"{left} {test.relation.replace('=', '≠')} {right}"
    return (
        say(lang, "hypothesis.null", restrictions=Code(null)),
        say(lang, "hypothesis.alternative", restriction=Code(alternative)),
    )


def _estimates(estimate: Estimate, test: LinearTest, lang: str, show_p: PFormat) -> Tabular:
    low, high = interval_ends(*test.interval)
    columns: dict[str, Iterable[Cell]] = {
        "hypothesis.restriction": test.labels,
        "hypothesis.estimate": column(test.estimates, 4),
        "hypothesis.value": [significant(value, 12, trim=True) for value in test.values],
        "summary.std_error": column(test.std_errors),
        "summary.t": map(fixed, test.tvalues),
        "hypothesis.p": map(show_p, test.pvalues),
        "hypothesis.lower": low,
        "hypothesis.upper": high,
    }
    header = [say(lang, key, level=percent(1 - test.alpha)) for key in columns]
    footnotes = [say(lang, "hypothesis.each_alone")] if test.is_joint else []
    footnotes += _method(estimate, test, lang)
    return Tabular(header, zip(*columns.values()), footnotes=footnotes)


def _method(estimate: Estimate, test: LinearTest, lang: str) -> Iterator[str]:
    if not isinstance(test, BootstrapTest):
        yield from method_footnotes(estimate, lang)
        return
    yield from method_footnotes(estimate.classical, lang)
    yield say(lang, "hypothesis.bootstrap_errors", **estimate.covariance.details)
    draws, key = test.draws, "hypothesis.bootstrap" + "_exhaustive" * test.draws.is_exhaustive
    values = {"draws": draws.size, "seed": str(draws.seed), "cluster": test.cluster}
    yield say(lang, key, factors="Webb" if draws.is_webb else "Rademacher", **values)


def _statistic(test: LinearTest, lang: str, show_p: PFormat) -> Facts:
    df = f"{test.df_num}, {degrees(test.df_denom)}" if test.is_joint else degrees(test.df_denom)
    two_sided = test.relation == "=" and not test.is_joint
    critical = "hypothesis.critical_size" if two_sided else "hypothesis.critical"
    return Facts(
        [
            (say(lang, "summary.f" if test.is_joint else "summary.t"), fixed(test.statistic)),
            (say(lang, "hypothesis.draws"), count(test.draws.size))
            if isinstance(test, BootstrapTest)
            else (say(lang, "hypothesis.df"), df),
            (say(lang, "hypothesis.p_value"), show_p(test.p_value)),
            (say(lang, critical, alpha=percent(test.alpha)), fixed(test.critical)),
        ]
    )


def _verdict(test: LinearTest, lang: str) -> Iterator[DocumentBlock]:
    if math.isnan(test.p_value):
        return
    if not test.is_joint and not isinstance(test, BootstrapTest):
        low, high = column([bound[0] for bound in test.acceptance], 4)
        side = {"=": "", ">": "_below", "<": "_above"}[test.relation]
        yield Paragraph(say(lang, f"hypothesis.acceptance{side}", low=low, high=high))
    verdict = "rejected" if test.p_value < test.alpha else "retained"
    yield Callout(say(lang, f"hypothesis.{verdict}", alpha=percent(test.alpha)))
