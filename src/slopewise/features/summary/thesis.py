"""The regression table that theses print: B, SE, β, t, p, tolerance and VIF."""

from collections.abc import Iterator, Sequence

from slopewise.errors import Note
from slopewise.features.anova.compute.effect_sizes import standardised
from slopewise.features.summary.document import method_footnotes, own_statistics
from slopewise.inference.collinearity import vif
from slopewise.inference.estimate import Estimate
from slopewise.inference.multiplicity import adjusted
from slopewise.inference.residuals import ResidualSums
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, count, degrees, fixed, p_value, percent
from slopewise.numerics.lanes import Floats
from slopewise.present.document import Block, Cell, Code, Document, Facts, Notes, Paragraph, Table
from slopewise.present.significance import LEGEND, stars


def thesis_document(
    estimate: Estimate,
    residuals: ResidualSums | None,
    notes: Sequence[Note],
    lang: str,
    alpha: float = 0.05,
    adjust: str = "none",
) -> Document:
    blocks: list[Block] = [
        Paragraph(say(lang, "summary.model", formula=Code(str(estimate.plan.formula)))),
        _coefficients(estimate, lang, alpha, adjust),
        Facts(_on_model(estimate, residuals, lang)),
        Notes(notes),
    ]
    return Document(say(lang, "summary.title"), lang, blocks)


def _coefficients(estimate: Estimate, lang: str, alpha: float, adjust: str) -> Table:
    pvalues = adjusted(estimate.pvalues, adjust)
    constant, inflation = int(estimate.plan.formula.intercept), vif(estimate)

    def but_constant(values: Floats) -> list[Cell]:
        return [*[None] * constant, *map(fixed, values[constant:])]

    names = [*[say(lang, "thesis.constant")] * constant, *estimate.design.names[constant:]]
    columns: list[tuple[str, Sequence[Cell]]] = [
        (say(lang, "thesis.variable"), names),
        ("B", column(estimate.params)),
        ("SE", column(estimate.bse)),
        ("β", but_constant(standardised(estimate))),
        ("t", [*map(fixed, estimate.tvalues)]),
        ("", [*map(stars, pvalues)]),
        ("p", [p_value(p, floor=True) for p in pvalues]),
        (say(lang, "thesis.tolerance"), but_constant(1 / inflation)),
        ("VIF", but_constant(inflation)),
    ]
    if alpha != 0.05:  # the table has no intervals unless a level is asked for
        bounds = zip((alpha / 2, 1 - alpha / 2), estimate.conf_int(alpha))
        columns += [(percent(tail), column(bound)) for tail, bound in bounds]
    header, cells = zip(*columns)
    return Table(header, zip(*cells), footnotes=_footnotes(estimate, lang))


def _footnotes(estimate: Estimate, lang: str) -> Iterator[str]:
    yield LEGEND
    yield say(lang, "thesis.legend", response=estimate.plan.formula.response.label)
    if estimate.plan.formula.absorbed:
        yield say(lang, "absorbed.within_units")
    elif not estimate.plan.formula.intercept:
        yield say(lang, "thesis.about_zero")
    yield from method_footnotes(estimate, lang)


def _on_model(
    estimate: Estimate, residuals: ResidualSums | None, lang: str
) -> Iterator[tuple[str, Cell]]:
    centring = "" if estimate.is_centred else "_uncentred"
    f = "thesis.wald_f" if estimate.covariance.is_robust else "thesis.f"
    yield say(lang, f"summary.rsquared{centring}"), fixed(estimate.rsquared)
    yield say(lang, f"summary.rsquared_adj{centring}"), fixed(estimate.rsquared_adj)
    yield (
        say(lang, f, df=f"{estimate.df_model}, {degrees(estimate.df_overall)}"),
        fixed(estimate.fvalue),
    )
    yield "p", p_value(estimate.f_pvalue, floor=True)
    if residuals is not None:
        yield "Durbin-Watson", fixed(residuals.durbin_watson)
    yield from own_statistics(estimate, lang)
    yield "N", count(estimate.nobs)
