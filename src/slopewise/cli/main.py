"""The command's entry point: it finds the subcommand, and turns errors into a few plain lines."""

import atexit
import gc
import io
import sys
from contextlib import nullcontext, suppress
from importlib import import_module
from typing import Any

import click

from slopewise import __version__
from slopewise.cli.interrupt import stopping_promptly
from slopewise.cli.sections import Sectioned
from slopewise.errors import SlopewiseError

# Each command's feature and purpose, so that help and completion need not import them all.
COMMANDS = {
    "fit": ("ols", "Fit a model and print its summary."),
    "explain": ("explain", "Work a regression through by hand, step by step."),
    "report": ("report", "Write a report with findings, plots and the derivation."),
    "plot": ("plots", "Draw a plot as PNG, SVG or PDF."),
    "diagnose": ("diagnose", "Check the model's assumptions, and say what to try."),
    "predict": ("predict", "Predict new rows from a saved model."),
    "test": ("hypothesis", "Test a linear hypothesis about the coefficients."),
    "anova": ("anova", "Print an analysis of variance."),
    "effects": ("effects", "Estimate average slopes or adjusted means."),
    "compare": ("compare", "Put models side by side, with nested F tests."),
    "select": ("select", "Choose terms by AIC or BIC."),
    "transform": ("transform", "Find a power or log that straightens the fit."),
    "validate": ("validate", "Measure how well the model predicts new rows."),
    "correlate": ("correlate", "Print correlations with tests and intervals."),
    "update": ("save", "Add new rows to a saved model."),
    "compile": ("compile", "Compile for this machine ahead of time, as for an image."),
}
# A command does one job, so no later one will repay the loading.
SECONDS_TO_LOAD_NUMBA = 0.4


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return Sectioned(
            import_module(f"slopewise.features.{COMMANDS[cmd_name][0]}.command").command
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, purpose) for name, (_, purpose) in COMMANDS.items()])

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
        with stopping_promptly() if owns_process else nullcontext():
            # Windows users' globs are ours to expand, and a formula's * and ~ must stay as typed.
            return super().main(*arguments, windows_expand_args=False, obj=owns_process, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SlopewiseError as error:
            from slopewise.language.characters import visible

            lines = map(visible, str(error).split("\n"))
            raise click.ClickException("\n".join(lines)) from None
        except click.UsageError as error:
            if error.message.startswith("Got unexpected extra"):  # the shell split or expanded it
                hint = 'Put quotes around a formula or a pattern, as in "data/*.csv".'
                raise click.UsageError(f"{error.message}. {hint}", error.ctx) from None
            raise
        except BrokenPipeError:  # click leaves quietly
            raise
        except OSError as error:  # such as a full disk
            if ctx.obj:  # the process is ours, and its exit would try the unwritten output again
                with suppress(OSError):
                    sys.stdout.close()
            raise click.ClickException(f"Reading or writing failed: {error}") from None


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="slopewise")
@click.pass_obj
def main(owns_process: bool) -> None:
    """Linear regression that is exact, fast and shows its work.

    \b
    Example:
      slopewise fit examples/boston.csv "MEDV ~ RM"
    """
    if owns_process:
        from slopewise.numerics.kernel import Kernel

        Kernel.patience = SECONDS_TO_LOAD_NUMBA
