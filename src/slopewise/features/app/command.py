"""slopewise app"""

from pathlib import Path

import click
from click.core import ParameterSource

from slopewise.cli import options
from slopewise.cli.output import remark
from slopewise.errors import Note, require
from slopewise.language.catalogue import say
from slopewise.typing import Lang


@click.command("app")
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N")
@click.option("--browser/--no-browser", default=True)
@options.lang
@click.pass_context
def command(ctx: click.Context, file: Path | None, port: int, browser: bool, lang: Lang) -> None:
    """
    slopewise app
    slopewise app examples/boston.csv
    """
    require("shiny", "app", Note("app.purpose"))
    from slopewise.app.server import serve
    from slopewise.app.sources import File

    def announce(address: str) -> None:
        click.echo(address)
        remark([say(lang, "app.running")])
        if browser:
            click.launch(address)

    origins = {each.get_parameter_source("lang") for each in (ctx, ctx.find_root())}
    asked = lang if ParameterSource.COMMANDLINE in origins else None  # else the browser decides
    serve(File.at(file) if file else None, port, asked, announce)
