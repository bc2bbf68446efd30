"""The files that a command names. Its outputs are checked before it does any work."""

import os
from collections.abc import Mapping
from glob import glob
from itertools import combinations
from typing import Any

from slopewise.errors import OptionError
from slopewise.present.files import destination_of, is_stream

# The parameters that name a file to read, and those that name one to write.
INPUTS = ("file", "model", "models", "new")
OUTPUTS = ("output", "save", "augment", "fixed_effects", "plot", "plot_cv")


def check_outputs(parameters: Mapping[str, Any]) -> None:
    """Each output needs a place of its own. Only `update` may save a model over an input."""
    targets = {
        name: destination_of(path)
        for name in OUTPUTS
        if isinstance(path := parameters.get(name), str) and not is_stream(path)
    }
    for one, other in combinations(targets, 2):
        if targets[one] == targets[other]:
            names = {"one": _option(one), "other": _option(other)}
            raise OptionError("options.same_output", file=parameters[one], **names)
    for written, target in targets.items():
        for file in _inputs(parameters, written) if target.exists() else ():
            if os.path.isfile(file) and target.samefile(file):
                raise OptionError("options.replaces_input", option=_option(written), file=file)


def files_named(*names: str) -> list[str]:
    """Each name, or the files that match it if it is a pattern."""
    return [file for name in names for file in _matches(name) or [name]]


def _matches(name: str) -> list[str]:
    return [] if os.path.lexists(name) else sorted(glob(os.path.expanduser(name), recursive=True))


def _inputs(parameters: Mapping[str, Any], written: str) -> list[str]:
    names: list[str] = []
    for read in INPUTS:
        if (given := parameters.get(read)) and (read, written) != ("model", "save"):
            names += [given] if isinstance(given, str) else given
    return files_named(*names)


def _option(parameter: str) -> str:
    return parameter.replace("_", "-")
