"""The arguments of a command that first fits a model, as `ols` takes them."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeAlias

import click

from slopewise.cli import options
from slopewise.cli.help import FITTING, READING
from slopewise.features.ols.api import ols
from slopewise.fit import Fit

Fitter: TypeAlias = Callable[..., Fit]


def with_fit(command: Callable[..., Any]) -> Any:
    """Take FILE, FORMULA and the options of `ols`, and give the command `fit` in their place.

    `fit()` reads the data, so a command can refuse a mistake in its own options before that.
    """

    @wraps(command)
    def run(file: str, formula: str | None, **keywords: Any) -> Any:
        known = click.get_current_context().command.params
        names = [str(p.name) for p in known if getattr(p, "section", "") in (FITTING, READING)]
        fitting = options.taken(keywords, names)
        return command(fit=partial(ols, formula=formula, data=file, **fitting), **keywords)

    return options.file_and_formula(options.fitting(run))
