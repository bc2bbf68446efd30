"""slopewise compile"""

import click

from slopewise.cli import options
from slopewise.errors import OptionError
from slopewise.features.compile.rehearsal import jobs
from slopewise.language.catalogue import say
from slopewise.language.characters import visible
from slopewise.numerics import cache, kernel


@click.command("compile")
@options.lang
def command(lang: str) -> None:
    """slopewise compile"""
    folder = cache.folder()
    if not cache.is_writable(folder):
        raise OptionError("process.unwritable_cache", folder=str(folder))
    with kernel.forced("compiled"):
        if kernel.mode() != "compiled":
            raise OptionError("process.numba_disabled")
        for job in jobs().values():
            job()
    click.echo(visible(str(say(lang, "process.compiled", folder=str(folder)))))
