"""slopewise update"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import ModelError
from slopewise.features.save.api import load
from slopewise.fit import Fit
from slopewise.language.catalogue import say
from slopewise.language.characters import visible
from slopewise.typing import Lang


@click.command("update")
@click.argument("model", type=options.FILE)
@click.argument("file", type=options.FILE)
@click.option("--save", type=options.FILE, metavar="MODEL")
@options.output()
@options.lang
@options.weighting
@options.scheduler
@options.reading
def command(
    model: str,
    file: str,
    save: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    **adding: Any,
) -> None:
    """
    slopewise fit examples/dose.csv --save model.json
    slopewise update model.json examples/dose.csv
    """
    format, old = chosen_format(format, output), load(model)
    if not isinstance(old, Fit):
        raise ModelError("penalised.error.not_updated")
    fit = old.update(file, **options.given(adding))
    # The model is replaced last, so a run that failed can be repeated without adding rows twice.
    emit(fit.summary(lang), format, output)
    fit.save(path := save or model)
    counts = {"added": fit.nobs - old.nobs, "total": fit.nobs}
    click.echo(visible(str(say(lang, "save.updated", path=path, **counts))), err=True)
