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
    """Compile every kernel now, so that even the first large job runs at full speed.

    Run it when building an image, on the kind of processor that the image will run on. Elsewhere
    there is no need, since kernels are compiled in the background when they are first wanted.

    \b
    Example:
      slopewise compile
    """
    folder = cache.folder()
    if not cache.is_writable(folder):
        raise OptionError("process.unwritable_cache", folder=str(folder))
    with kernel.forced("compiled"):
        if kernel.mode() != "compiled":
            raise OptionError("process.numba_disabled")
        for job in jobs().values():
            job()
    click.echo(visible(str(say(lang, "process.compiled", folder=str(folder)))))
