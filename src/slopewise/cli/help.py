"""A command's help, in the user's language.

The words are in its feature's catalogues, in the table [help.NAME]: a `purpose` of one line, an
`about` if there is more to say, and a line for each option, such as `--folds = "How many folds."`.
Shared options are in the `options` catalogues. The command's docstring holds only its examples.
"""

import inspect
import re
from collections.abc import Iterable
from typing import Any

import click

from slopewise.arguments import chosen_language
from slopewise.language.catalogue import has_sentence, say
from slopewise.language.characters import width

OWN, SUMMARY, OUTPUT, FITTING, READING = SECTIONS = (
    "own",
    "summary",
    "output",
    "fitting",
    "reading",
)
PLACEHOLDER = re.compile(r"\b[A-Z]{3,}\b")  # such as FILE, but not the choice HC3
# click wraps and aligns by counting characters, so one that fills two cells is given a filler.
_FILLER = "\0"


class SharedOption(click.Option):
    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


def said(key: str, /, **values: Any) -> str:
    return "".join(say(chosen_language(), key, **values))


def help_of(ctx: click.Context, table: str) -> str:
    """The whole help of the context's command, whose own words are in the catalogues' `table`."""
    page, command = ctx.make_formatter(), ctx.command
    _write_usage(page, ctx)
    page.write_paragraph()
    with page.indentation():
        page.write_text(_filled(said(_first(f"{table}.about", f"{table}.purpose"))))
    with page.section(said("options.heading.example")):
        page.write_text("\b\n" + inspect.cleandoc(command.help or ""))
    options = [each for each in command.get_params(ctx) if isinstance(each, click.Option)]
    for section in SECTIONS:
        chosen = [each for each in options if getattr(each, "section", OWN) == section]
        write_list(page, section, [_entry(each, ctx, table) for each in chosen if not each.hidden])
    command.format_epilog(ctx, page)
    return _text(page)


def usage_of(ctx: click.Context) -> str:
    page = ctx.make_formatter()
    _write_usage(page, ctx)
    return _text(page)


def write_list(page: click.HelpFormatter, heading: str, entries: Iterable[tuple[str, str]]) -> None:
    if rows := [(_filled(name), _filled(meaning)) for name, meaning in entries]:
        with page.section(said(f"options.heading.{heading}")):
            page.write_dl(rows)


def placeholders(text: str) -> str:
    """Text such as "--weights COLUMN", with each word that stands for a value translated."""

    def translated(word: re.Match[str]) -> str:
        key = f"options.placeholder.{word[0]}"
        return said(key) if has_sentence(key) else word[0]

    return PLACEHOLDER.sub(translated, text)


def _write_usage(page: click.HelpFormatter, ctx: click.Context) -> None:
    pieces = placeholders(" ".join(ctx.command.collect_usage_pieces(ctx)))
    heading = said("options.heading.usage")
    page.write_usage(ctx.command_path, _filled(pieces), prefix=_filled(f"{heading}: "))


def _entry(option: click.Option, ctx: click.Context, table: str) -> tuple[str, str]:
    name = max(option.opts, key=len)
    choices = list(getattr(option.type, "choices", ()))
    meaning = said(_first(f"{table}.{name}", f"options.help.{name}"), choices=choices)
    if default := option.get_help_extra(ctx).get("default"):
        meaning = said("options.help.with_default", help=meaning, default=default)
    if option.required:
        meaning = said("options.help.required", help=meaning)
    spelling, _ = option.get_help_record(ctx) or ("", "")
    return placeholders(spelling), meaning


def _first(preferred: str, fallback: str) -> str:
    return preferred if has_sentence(preferred) else fallback


def _filled(text: str) -> str:
    return text if text.isascii() else "".join(c + _FILLER * (width(c) - 1) for c in text)


def _text(page: click.HelpFormatter) -> str:
    return page.getvalue().replace(_FILLER, "").rstrip("\n")
