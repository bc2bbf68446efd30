"""The command's entry point: it finds the subcommand, and turns errors into a few plain lines."""

import atexit
import gc
import io
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import click

from slopewise import __version__
from slopewise.arguments import chosen_language, set_language
from slopewise.cli.help import said, write_list
from slopewise.cli.interrupt import interruptibly
from slopewise.cli.usage import Failure, Misuse, Subcommand, Worded, unknown
from slopewise.errors import SlopewiseError
from slopewise.language.catalogue import languages, locale_language

# Each command and its feature, whose `command` module is imported only when it is called.
COMMANDS = {
    "app": "app",
    "fit": "ols",
    "explain": "explain",
    "report": "report",
    "plot": "plots",
    "diagnose": "diagnose",
    "first-stage": "first_stage",
    "predict": "predict",
    "calibrate": "calibrate",
    "test": "hypothesis",
    "anova": "anova",
    "effects": "effects",
    "johnson-neyman": "johnson_neyman",
    "mediate": "mediate",
    "compare": "compare",
    "select": "select",
    "ridge": "penalised",
    "lasso": "penalised",
    "transform": "transform",
    "validate": "validate",
    "describe": "describe",
    "correlate": "correlate",
    "reliability": "reliability",
    "update": "save",
    "merge": "save",
    "compile": "compile",
}
# A command does only one job, so that job alone must repay the time taken to load Numba.
SECONDS_TO_LOAD_NUMBA = 0.4


class Commands(Worded, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        feature = COMMANDS[cmd_name]
        module = import_module(f"slopewise.features.{feature}.command")
        # A feature with several commands names each function after its own.
        return Subcommand(getattr(module, "command", None) or getattr(module, cmd_name), feature)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        purposes = [(name, said(f"{area}.help.{name}.purpose")) for name, area in COMMANDS.items()]
        write_list(formatter, "commands", purposes)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """The language is settled first, since help and mistakes may come before --lang."""
        set_language(chosen_language(_language_of(args)))
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            raise Misuse(unknown("options.usage.no_such_command", args[0], COMMANDS), ctx)
        return super().resolve_command(ctx, args)

    def main(self, *arguments: Any, **options: Any) -> Any:
        sys.stdout = sys.stdout or io.StringIO()  # None if it was closed
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a console may lack some of our characters
                stream.reconfigure(errors="backslashreplace")
        owns_process = not arguments and options.get("args") is None
        if owns_process:
            # Start-up makes many objects and little garbage, and the exit frees them all at once.
            gc.set_threshold(10_000)
            atexit.register(gc.freeze)
        # Windows users' globs are ours to expand, and a formula's * and ~ must stay as typed.
        options |= {"windows_expand_args": False, "obj": owns_process}
        command, usual_language = partial(super().main, *arguments, **options), chosen_language()
        try:
            return interruptibly(command, _say_aborted) if owns_process else command()
        finally:
            set_language(usual_language)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SlopewiseError as error:
            error.lang = chosen_language()
            raise Failure(str(error)) from None
        except KeyboardInterrupt:
            _say_aborted()
            ctx.exit(1)
        except BrokenPipeError:  # click leaves quietly
            raise
        except OSError as error:  # such as a full disk
            if ctx.obj:  # the process is ours, and its exit would try the unwritten output again
                with suppress(OSError):
                    sys.stdout.close()
            raise Failure(said("options.input_output", reason=str(error))) from None


def _say_aborted() -> None:
    click.echo("\n" + said("options.usage.aborted"), err=True)


def _language_of(words: list[str]) -> str:
    """The language that --lang names, wherever it stands, or else the locale's."""
    for word, following in pairwise([*words, ""]):
        for lang in languages():
            if word == f"--lang={lang}" or (word, following) == ("--lang", lang):
                return lang
    return locale_language()


@click.group(
    cls=Commands,
    invoke_without_command=True,
    no_args_is_help=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--lang", type=click.Choice(languages()), expose_value=False)
@click.version_option(__version__, prog_name="slopewise")
@click.pass_context
def main(ctx: click.Context) -> None:
    """
    slopewise fit examples/boston.csv "MEDV ~ RM"
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())
    elif ctx.obj:
        from slopewise.numerics.kernel import Kernel

        Kernel.patience = SECONDS_TO_LOAD_NUMBA
