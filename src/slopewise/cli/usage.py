"""What every command shares: mistakes in the user's language, and no option or input lost."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import IO, Any

import click

from slopewise.cli.help import help_of, placeholders, said, usage_of
from slopewise.cli.paths import check_outputs
from slopewise.language.characters import visible


class Failure(click.ClickException):
    def show(self, file: IO[Any] | None = None) -> None:
        lines = said("options.usage.error", message=self.message).split("\n")
        click.echo("\n".join(map(visible, lines)), file, err=True)


class Misuse(Failure):
    """A line that cannot be understood. It is shown under the command's usage."""

    exit_code = click.UsageError.exit_code

    def __init__(self, message: str, ctx: click.Context) -> None:
        super().__init__(message)
        self.ctx = ctx

    def show(self, file: IO[Any] | None = None) -> None:
        hint = said("options.usage.see_help", command=self.ctx.command_path)
        click.echo(f"{usage_of(self.ctx)}\n{hint}\n", file, err=True)
        super().show(file)


class Worded(click.Command):
    """A command whose help and usage errors come from the catalogues, and not from click."""

    table = "options.help"

    def get_help(self, ctx: click.Context) -> str:
        return help_of(ctx, self.table)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # the shell is completing a line
            return super().parse_args(ctx, args)
        typed: Mapping[str, Any] = {}
        try:
            typed, extra, in_order = self.make_parser(ctx).parse_args(list(args))
            # click keeps only the last of a repeated option, unless the option takes several.
            for option, count in Counter(in_order).items():
                if count > 1 and not (option.multiple or option.is_eager):
                    raise Failure(said("options.repeated", option=option.opts[-1], count=count))
            return super().parse_args(ctx, args)
        except (click.NoSuchOption, click.BadOptionUsage) as error:
            raise Misuse(self._bad_option(error.option_name, ctx), ctx) from None
        except click.BadParameter as error:
            raise Misuse(_bad_value(error, typed), ctx) from None
        except click.UsageError:
            if typed and extra:  # the shell has split or expanded something
                raise Misuse(said("options.usage.extra", words=extra), ctx) from None
            raise

    def _bad_option(self, name: str, ctx: click.Context) -> str:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        known = {spelling: each for each in options for spelling in each.opts + each.secondary_opts}
        if name not in known:
            return unknown("options.usage.no_such_option", name, known)
        key = "options.usage.takes_no_value" if known[name].is_flag else "options.usage.needs_value"
        return said(key, name=name)


class Subcommand(Worded):
    def __init__(self, plain: click.Command, feature: str) -> None:
        super().__init__(
            plain.name, plain.context_settings, plain.callback, plain.params, plain.help
        )
        self.table = f"{feature}.help.{plain.name}"

    def invoke(self, ctx: click.Context) -> Any:
        check_outputs(ctx.params)
        return super().invoke(ctx)


def unknown(key: str, name: str, known: Iterable[str]) -> str:
    """The sentence `key` on a name that does not exist, with the nearest one that does."""
    from difflib import get_close_matches

    problem = said(key, name=name)
    nearest = get_close_matches(name, list(known), 1)
    if not nearest:
        return problem
    return said("options.usage.did_you_mean", problem=problem, meant=nearest[0])


def _bad_value(error: click.BadParameter, typed: Mapping[str, Any]) -> str:
    parameter = error.param
    assert parameter is not None  # click names it for every error of parsing
    is_option = isinstance(parameter, click.Option)
    name = parameter.opts[-1] if is_option else placeholders(parameter.human_readable_name)
    if isinstance(error, click.MissingParameter):
        key = "options.usage.missing_option" if is_option else "options.usage.missing_argument"
        return said(key, name=name)
    value, kind = typed.get(parameter.name or ""), parameter.type
    if isinstance(value, list | tuple):  # of a repeated option's values, the one that click names
        value = next((each for each in value if repr(each) in error.message), value)
    if isinstance(kind, click.Choice):
        choices = [f"'{choice}'" for choice in kind.choices]
        return said("options.usage.not_a_choice", name=name, value=value, choices=choices)
    if kind is click.INT or kind is click.FLOAT:
        key = "options.usage.not_an_integer" if kind is click.INT else "options.usage.not_a_number"
        return said(key, name=name, value=value)
    return said("options.usage.invalid", name=name, reason=error.message)
