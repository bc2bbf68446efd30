"""slopewise update and slopewise merge"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit, remark
from slopewise.cli.paths import files_named
from slopewise.features.save import api
from slopewise.language.catalogue import say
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
def update(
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
    format, old = chosen_format(format, output), api.updatable(model)
    fit = old.update(file, **options.given(adding))
    # The model is replaced last, so a run that failed can be repeated without adding rows twice.
    emit(fit.summary(lang), format, output)
    fit.save(path := save or model)
    counts = {"added": fit.nobs - old.nobs, "total": fit.nobs}
    remark([say(lang, "save.updated", path=path, **counts)])


@click.command("merge")
@click.argument("models", type=options.FILE, nargs=-1, required=True)
@click.option("--save", type=options.FILE, metavar="MODEL")
@options.output()
@options.lang
def merge(
    models: tuple[str, ...], save: str | None, format: str | None, output: str | None, lang: Lang
) -> None:
    """
    slopewise fit examples/dose.csv --save part1.json
    slopewise fit examples/dose.csv --save part2.json
    slopewise merge part1.json part2.json --save whole.json
    """
    format, fit = chosen_format(format, output), api.merge(files_named(*models))
    emit(fit.summary(lang), format, output)
    if save is not None:
        fit.save(save)
