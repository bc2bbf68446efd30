"""slopewise plot"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import remark
from slopewise.features.explain.compute.question import RELATIONS
from slopewise.features.ols.api import ols
from slopewise.features.plots.plot.kinds import KINDS, check_plot
from slopewise.fit import fitted_of
from slopewise.inference.notes import notes_of
from slopewise.language.catalogue import word
from slopewise.present.files import format_of
from slopewise.present.plots.style import FORMATS, save_figure
from slopewise.typing import PlotKind


@click.command("plot")
@options.file_and_formula
@click.option(
    "--kind", type=click.Choice(KINDS), default="scatter", show_default=True, metavar="KIND"
)
@click.option("-o", "--output", type=options.FILE, required=True)
@click.option("--format", type=click.Choice(FORMATS.values()))
@options.columns_option("--term")
@click.option("--null", type=float)
@click.option("--alternative", type=click.Choice(RELATIONS))
@click.option("--alpha", type=float)
@options.lang
@options.fitting
def command(
    file: str, formula: str | None, kind: PlotKind, output: str, format: str | None, **keywords: Any
) -> None:
    """
    slopewise plot examples/boston.csv "MEDV ~ RM" -o boston.png
    slopewise plot examples/boston.csv "MEDV ~ RM" --kind diagnostics -o checks.pdf
    """
    lang, names = keywords.pop("lang"), ("term", "null", "alternative", "alpha")
    drawing = options.given({name: keywords.pop(name) for name in names})
    format = format or format_of(output, FORMATS)
    check_plot(kind, drawing)
    fit = ols(formula, file, **options.given(keywords))
    remark(word(note, lang) for note in notes_of(fitted_of(fit).estimate))
    save_figure(fit.plot(kind, lang=lang, **drawing), output, format)
