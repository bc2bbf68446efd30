"""Linear regression that is exact, fast and shows its work.

The examples in the docstrings go on from this one, in the project's folder.

Example:
    >>> import slopewise as sw
    >>> boston = "examples/boston.csv"
    >>> fit = sw.ols("MEDV ~ RM + LSTAT", boston)
    >>> fits = sw.ols_by("MEDV ~ RM", boston, by="CHAS")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slopewise.errors import (
    DataError,
    FormulaError,
    LimitError,
    ModelError,
    OptionError,
    SlopewiseError,
)

if TYPE_CHECKING:
    from slopewise.arguments import set_language
    from slopewise.features.collect.api import collect
    from slopewise.features.compare.api import compare
    from slopewise.features.correlate.api import correlate
    from slopewise.features.describe.api import describe
    from slopewise.features.from_summary.api import from_summary
    from slopewise.features.groups.api.groups import ols_by
    from slopewise.features.groups.api.rolling import rolling
    from slopewise.features.groups.result import Fits
    from slopewise.features.mediate.api import mediate
    from slopewise.features.ols.api import ols
    from slopewise.features.penalised.api import lasso, ridge
    from slopewise.features.penalised.result import PenalisedFit
    from slopewise.features.read.api import read
    from slopewise.features.reliability.api import reliability
    from slopewise.features.save.api import load, merge
    from slopewise.features.select.api import select
    from slopewise.fit import Fit

__version__ = "0.2.0"

__all__ = [
    "DataError",
    "Fit",
    "Fits",
    "FormulaError",
    "LimitError",
    "ModelError",
    "OptionError",
    "PenalisedFit",
    "SlopewiseError",
    "collect",
    "compare",
    "correlate",
    "describe",
    "from_summary",
    "lasso",
    "load",
    "mediate",
    "merge",
    "ols",
    "ols_by",
    "read",
    "reliability",
    "ridge",
    "rolling",
    "select",
    "set_language",
]

# Each name is imported when first used, so that a program pays only for what it calls.
_HOMES = {
    "collect": "features.collect.api",
    "compare": "features.compare.api",
    "correlate": "features.correlate.api",
    "describe": "features.describe.api",
    "from_summary": "features.from_summary.api",
    "load": "features.save.api",
    "mediate": "features.mediate.api",
    "merge": "features.save.api",
    "ols": "features.ols.api",
    "read": "features.read.api",
    "reliability": "features.reliability.api",
    "rolling": "features.groups.api.rolling",
    "ridge": "features.penalised.api",
    "lasso": "features.penalised.api",
    "PenalisedFit": "features.penalised.result",
    "select": "features.select.api",
    "ols_by": "features.groups.api.groups",
    "Fit": "fit",
    "Fits": "features.groups.result",
    "set_language": "arguments",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'slopewise' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"slopewise.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
