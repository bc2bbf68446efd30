"""A mediation analysis: its paths, its effects, what they show and what they assume."""

from collections.abc import Iterator

from slopewise.features.mediate.compute.effects import Decomposition, PathEffect
from slopewise.features.mediate.compute.paths import Equations, sobel_tests
from slopewise.features.mediate.compute.tables import FIGURES, path_columns
from slopewise.features.tables.compute.rows import references_of
from slopewise.language.catalogue import say
from slopewise.language.inline import join
from slopewise.language.numbers import Number, column, fixed, p_value, percent, significant
from slopewise.present.document import (
    Document,
    DocumentBlock,
    Drawing,
    Figure,
    Notes,
    Paragraph,
    Tabular,
)
from slopewise.present.estimates import method_footnotes, model_line
from slopewise.present.terms import labelled


def mediation_document(found: Decomposition, draw: Drawing, lang: str) -> Document:
    equations, names = found.equations, names_of(found.equations)
    blocks: list[DocumentBlock] = [
        model_line(equations.outcome.estimate.plan.formula, lang),
        _paths_table(found, lang),
        _effects_table(found, lang),
        _sobel_table(found, lang),
        Figure(draw, alt=say(lang, "mediate.alt", **names)),
        Paragraph(join(_findings(found, lang), " ")),
        Paragraph(join(_assumptions(equations, lang), " ")),
        Notes(found.notes),
    ]
    return Document(say(lang, "mediate.title", **names), lang, blocks)


def names_of(equations: Equations) -> dict[str, str | list[str]]:
    x, y = label_in(equations, equations.treatment.label), _response(equations)
    return {"x": x, "y": y, "mediators": [label_in(equations, path.source) for path in equations.b]}


def label_in(equations: Equations, name: str) -> str:
    return labelled(equations.outcome.estimate, name)


def _response(equations: Equations) -> str:
    return label_in(equations, equations.c[0].target)


def _route(equations: Equations, *names: str) -> str:
    return " → ".join(label_in(equations, name) for name in names)


def on_covariates(equations: Equations, lang: str) -> list[str]:
    names = [label_in(equations, term.label) for term in equations.covariates]
    return [say(lang, "mediate.covariates", names=names)] if names else []


def _on_reference(equations: Equations, lang: str) -> Iterator[str]:
    name = equations.treatment.label
    if base := references_of(equations.outcome.estimate).get(name):
        yield say(lang, "tables.references", pairs=f"{label_in(equations, name)} = {base.suffix}")


def _paths_table(found: Decomposition, lang: str) -> Tabular:
    equations, numbers = found.equations, path_columns(found)
    outcome = equations.outcome.estimate
    columns = {
        say(lang, "mediate.path"): [
            f"{_route(equations, p.source, p.target)} ({p.symbol})" for p in equations.paths
        ],
        "B": column(numbers["estimate"], digits=2),
        "SE": column(numbers["std_error"], digits=2),
        "β": [*map(fixed, numbers["std_estimate"])],
        "t": [*map(fixed, numbers["statistic"])],
        "p": [*map(p_value, numbers["p_value"])],
        "R²": [fixed(path.equation.rsquared) for path in equations.paths],
    }
    footnotes = [
        say(lang, "mediate.same_rows", n=outcome.nobs),
        *_on_reference(equations, lang),
        *on_covariates(equations, lang),
        *method_footnotes(outcome, lang),
    ]
    caption = say(lang, "mediate.paths")
    return Tabular(columns, zip(*columns.values()), caption=caption, footnotes=footnotes)


def _shown_effects(found: Decomposition) -> dict[PathEffect, list[Number]]:
    """Each with its figures as printed, all to the same decimals. One mediator needs no sum."""
    effects = [e for e in found.effects if not e.is_sum or len(found.equations.mediators) > 1]
    shown = iter(column([getattr(each, name) for each in effects for name in FIGURES], digits=2))
    return {each: [_with_sign(next(shown)) for _ in FIGURES] for each in effects}


def _with_sign(number: Number) -> Number:
    """An end of an interval must not be rounded to zero, since its sign is the verdict."""
    return number if float(number) else significant(number.value, 2)


def _effects_table(found: Decomposition, lang: str) -> Tabular:
    level = percent(1 - found.alpha)
    keys = ("effect", "estimate", "boot_error", "low", "high")
    header = [say(lang, f"mediate.{key}", level=level) for key in keys]
    rows = [[_label(found, each, lang), *cells] for each, cells in _shown_effects(found).items()]
    method = say(lang, "mediate.method", count=found.resamples, seed=str(found.seed))
    return Tabular(header, rows, caption=say(lang, "mediate.effects"), footnotes=[method])


def _label(found: Decomposition, each: PathEffect, lang: str) -> str:
    kind = "sum" if each.is_sum else each.effect
    label = say(lang, f"mediate.label.{kind}", mediator=_mediator(found, each))
    return (
        f"{label_in(found.equations, each.term)}: {label}" if len(found.equations.c) > 1 else label
    )


def _mediator(found: Decomposition, each: PathEffect) -> str:
    return label_in(found.equations, each.mediator or "")


def _sobel_table(found: Decomposition, lang: str) -> Tabular:
    tests, y = sobel_tests(found.equations), found.equations.c[0].target
    columns = {
        say(lang, "mediate.path"): [
            _route(found.equations, e.term, e.mediator or "", y) for e in found.indirect
        ],
        say(lang, "mediate.estimate"): column(tests["estimate"], digits=2),
        "SE": column(tests["std_error"], digits=2),
        "z": [*map(fixed, tests["statistic"])],
        "p": [*map(p_value, tests["p_value"])],
    }
    return Tabular(columns, zip(*columns.values()), caption=say(lang, "mediate.sobel"))


def _findings(found: Decomposition, lang: str) -> Iterator[str]:
    """A sentence for each indirect effect, and then for the direct one and what they add up to."""
    shown, y = _shown_effects(found), _response(found.equations)
    for term in (path.source for path in found.equations.c):
        _, direct, *indirect = (each for each in shown if each.term == term)
        for each in (*indirect, direct):
            kind = "sum" if each.is_sum else each.effect
            x, mediator = label_in(found.equations, term), _mediator(found, each)
            subject = say(lang, f"mediate.subject.{kind}", x=x, y=y, mediator=mediator)
            key = "mediate.significant" if each.excludes_zero else "mediate.not_significant"
            figures = dict(zip(FIGURES, shown[each]))
            yield say(lang, key, subject=subject, level=percent(1 - found.alpha), **figures)
        yield say(lang, f"mediate.pattern.{_pattern(direct, indirect)}")


def _pattern(direct: PathEffect, indirect: list[PathEffect]) -> str:
    signs = {each.estimate > 0 for each in indirect if each.excludes_zero}
    if not signs:
        return "none"
    if len(signs) > 1 or (direct.excludes_zero and signs != {direct.estimate > 0}):
        return "opposed"
    return "partial" if direct.excludes_zero else "indirect_only"


def _assumptions(equations: Equations, lang: str) -> Iterator[str]:
    yield say(lang, "mediate.assumes", **names_of(equations))
    if len(equations.mediators) > 1:
        yield say(lang, "mediate.assumes_parallel")
    yield say(lang, "mediate.cannot_show")
