"""slopewise plot"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import remark
from slopewise.features.plots.plot.kinds import KINDS, check_plot
from slopewise.fit import fitted_of
from slopewise.inference.hypotheses import RELATIONS
from slopewise.inference.notes import notes_of
from slopewise.language.catalogue import word
from slopewise.present.files import PICTURE_FORMATS, format_of
from slopewise.present.plots.style import save_figure
from slopewise.typing import Lang, PlotKind


@click.command("plot")
@with_fit
@click.option(
    "--kind", type=click.Choice(KINDS), default="scatter", show_default=True, metavar="KIND"
)
@click.option("-o", "--output", type=options.FILE, required=True)
@click.option("--format", type=click.Choice(PICTURE_FORMATS))
@options.columns_option("--term")
@click.option("--null", type=float)
@click.option("--alternative", type=click.Choice(RELATIONS))
@click.option("--alpha", type=float)
@options.lang
def command(
    fit: Fitter, kind: PlotKind, output: str, format: str | None, lang: Lang, **drawing: Any
) -> None:
    """
    slopewise plot examples/boston.csv "MEDV ~ RM" -o boston.png
    slopewise plot examples/boston.csv "MEDV ~ RM" --kind diagnostics -o checks.pdf
    """
    format = format or format_of(output, PICTURE_FORMATS)
    check_plot(kind, options.given(drawing))
    model = fit()
    remark(word(note, lang) for note in notes_of(fitted_of(model).estimate))
    save_figure(model.plot(kind, lang=lang, **drawing), output, format)
