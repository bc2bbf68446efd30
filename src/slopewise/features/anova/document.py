"""An analysis of variance, as textbooks lay it out."""

from collections.abc import Iterator, Sequence

from slopewise.errors import Note
from slopewise.features.anova.compute.effect_sizes import partial_eta_squared
from slopewise.features.anova.compute.table import Anova
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, count, fixed, p_value
from slopewise.present.document import Cell, Document, Notes, Tabular
from slopewise.present.estimates import method_footnotes, model_line
from slopewise.present.terms import labelled


def anova_document(estimate: Estimate, anova: Anova, notes: Sequence[Note], lang: str) -> Document:
    model = model_line(estimate.plan.formula, lang)
    title = say(lang, "anova.title")
    if anova.type is not None:
        title = say(lang, "anova.title_typed", type="I" * anova.type)
    table = anova_table(estimate, anova, lang)
    if anova.type:
        rows = [(labelled(estimate, name), *rest) for name, *rest in table.rows]
        table = table.changed(rows=rows)
    return Document(title, lang, [model, table, Notes(notes)])


def anova_table(estimate: Estimate, anova: Anova, lang: str) -> Tabular:
    """Cells that do not apply are blank. The table of terms also has their partial η²."""
    tested, rows = anova.tested, anova.rows
    names = [row.term if anova.type else say(lang, f"anova.{row.term}") for row in tested]
    names += [say(lang, f"anova.{row.term}") for row in rows[len(tested) :]]
    columns: dict[str, Sequence[Cell]] = {
        "anova.source": names,
        "anova.df": [count(row.df) for row in rows],
        "anova.sum_sq": column(row.sum_sq for row in rows),
        "anova.mean_sq": column(row.mean_sq for row in rows[: len(tested) + 1]),
        "summary.f": [fixed(row.statistic) for row in tested],
    }
    if anova.has_own_df:
        columns["anova.df_denom"] = [fixed(row.df_denom, 2) for row in tested]
    columns["anova.p"] = [p_value(row.p_value) for row in tested]
    if anova.type:
        columns["anova.partial_eta_sq"] = [*map(fixed, partial_eta_squared(anova))]
    headed = [(say(lang, key), cells) for key, cells in columns.items()]
    return Tabular.of_columns(headed, rules=[-1], footnotes=_footnotes(estimate, anova, lang))


def _footnotes(estimate: Estimate, anova: Anova, lang: str) -> Iterator[str]:
    if anova.type:
        yield say(lang, f"anova.type_{anova.type}")
    yield from method_footnotes(estimate, lang)
    if estimate.covariance.is_robust:
        yield say(lang, "anova.wald")
