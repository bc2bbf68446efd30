"""slopewise ridge, slopewise lasso"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import emit
from slopewise.features.penalised import api
from slopewise.features.penalised.result import PenalisedFit, model_of
from slopewise.features.save.files import write_model
from slopewise.present.plots.style import save_figure

_shared = options.together(
    click.option(
        "--penalty", "--lambda", type=float, multiple=True, callback=options.one_or_several
    ),
    click.option("--rule", type=click.Choice(["min", "1se"])),
    click.option("--folds", type=int),
    options.seed,
    click.option("--save", type=options.FILE, metavar="MODEL"),
    click.option("--plot", type=options.FILE),
    click.option("--plot-cv", type=options.FILE),
    options.output(),
    options.lang,
    options.weighting,
    options.calendar,
    options.scheduler,
    options.reading,
)
_OUTPUTS = ("save", "plot", "plot_cv", "format", "output")


@click.command("ridge")
@options.file_and_formula
@click.option("--explain", is_flag=True)
@_shared
def ridge(file: str, formula: str | None, explain: bool, **keywords: Any) -> None:
    """
    slopewise ridge examples/boston.csv "MEDV ~ ." --plot trace.png
    slopewise ridge examples/boston.csv "MEDV ~ RM + LSTAT" --penalty 0.1 --explain
    """
    outputs = {name: keywords.pop(name) for name in _OUTPUTS}
    _write(api.ridge(formula, file, **options.given(keywords)), explain, **outputs)


@click.command("lasso")
@options.file_and_formula
@click.option("--l1-ratio", type=float)
@_shared
def lasso(file: str, formula: str | None, **keywords: Any) -> None:
    """slopewise lasso examples/boston.csv "MEDV ~ ." --rule 1se --save lasso.json"""
    outputs = {name: keywords.pop(name) for name in _OUTPUTS}
    _write(api.lasso(formula, file, **options.given(keywords)), False, **outputs)


def _write(
    fit: PenalisedFit,
    explain: bool,
    save: str | None,
    plot: str | None,
    plot_cv: str | None,
    format: str | None,
    output: str | None,
) -> None:
    shown = fit.explain() if explain else fit
    if plot_cv is not None:
        save_figure(fit.plot("cv"), plot_cv)
    if plot is not None:
        save_figure(fit.plot(), plot)
    if save is not None:
        write_model(model_of(fit), save)
    emit(shown, format, output, table=shown.tidy)
