"""What every command shares: help in sections, no option dropped, and no input written over."""

import os
from collections import Counter
from typing import Any

import click

from slopewise.errors import OptionError

OWN, OUTPUT, FITTING, READING = SECTIONS = ("Options", "Output", "Fitting", "Reading the file")


class SharedOption(click.Option):
    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


class Sectioned(click.Command):
    def __init__(self, plain: click.Command) -> None:
        super().__init__(
            plain.name, plain.context_settings, plain.callback, plain.params, plain.help
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click keeps only the last of a repeated option, unless the option takes several."""
        if not ctx.resilient_parsing:
            _, _, in_order = self.make_parser(ctx).parse_args(list(args))
            for option, count in Counter(in_order).items():
                if count > 1 and not (option.multiple or option.is_eager):
                    raise OptionError("options.repeated", option=option.opts[-1], count=count)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        files = {
            name: path
            for name in ("file", "model", "output", "save")
            if isinstance(path := ctx.params.get(name), str) and os.path.isfile(path)
        }
        for read, written in (("file", "output"), ("file", "save"), ("model", "output")):
            if {read, written} <= files.keys() and os.path.samefile(files[read], files[written]):
                raise OptionError(f"--{written} would replace {files[read]}. Name another file.")
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records: dict[str, list[tuple[str, str]]] = {section: [] for section in SECTIONS}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                records[getattr(option, "section", OWN)].append(record)
        for section, listed in records.items():
            if listed:
                with formatter.section(section):
                    formatter.write_dl(listed)
