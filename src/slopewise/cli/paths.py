"""The files that a command is to write are checked before it does any work."""

import os
from collections.abc import Mapping
from glob import glob
from itertools import combinations
from pathlib import Path
from typing import Any

from slopewise.errors import OptionError
from slopewise.present.files import destination_of, is_stream

# The parameters that name a file to read, and those that name one to write.
INPUTS = ("file", "model", "new")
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
        for read in INPUTS:
            if (read, written) != ("model", "save") and (file := _among(target, parameters, read)):
                raise OptionError("options.replaces_input", option=_option(written), file=file)


def _among(target: Path, parameters: Mapping[str, Any], read: str) -> str | None:
    """The target's name as an input, if that parameter names it or is a pattern that matches it."""
    if not (isinstance(given := parameters.get(read), str) and target.exists()):
        return None
    files = filter(os.path.isfile, [given, *glob(os.path.expanduser(given), recursive=True)])
    return next(filter(target.samefile, files), None)


def _option(parameter: str) -> str:
    return parameter.replace("_", "-")
