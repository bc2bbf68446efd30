"""Read a saved model, or merge several."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, TypeGuard

from slopewise.arguments import public
from slopewise.errors import ModelError, OptionError
from slopewise.features.penalised.result import PenalisedFit
from slopewise.features.save.encode import StoredModel
from slopewise.features.save.files import read_model
from slopewise.features.save.merging import merged
from slopewise.fit import Fit, fitted_of
from slopewise.inference.fitted import Fitted
from slopewise.typing import Lang, PathLike


@public
def load(path: PathLike, *, lang: Lang | None = None) -> Fit | PenalisedFit:
    """Read a model that `fit.save` wrote. The file is JSON, and nothing in it is ever run.

    Args:
        path: the model's file.
        lang: the language of errors, and by default of all that the model prints.

    Returns:
        The model, with everything but the rows that it was fitted on. That of `ridge` or `lasso`
        is a `PenalisedFit`.

    Example:
        >>> fit.save("model.json")
        >>> sw.load("model.json").formula
        'MEDV ~ RM + LSTAT'
    """
    model = read_model(path)
    if not isinstance(model, StoredModel):
        return PenalisedFit(model)
    estimate, sums, smearing = model
    return Fit(Fitted(estimate, known_sums=sums, known_errors=smearing))


@public
def merge(*models: Fit | PathLike | Iterable[Fit | PathLike], lang: Lang | None = None) -> Fit:
    """Join fits of one model, each made on its own rows, into the fit to all the rows.

    Args:
        models: fits with classical errors, or the files of saved ones, or one list of those.
        lang: the language of errors, and by default of all that the model prints.

    Returns:
        The fit to all the rows. Like a loaded model, it has no rows of its own.

    Example:
        >>> homes = sw.read(boston)
        >>> sw.merge(sw.ols("MEDV ~ RM", homes[:300]), sw.ols("MEDV ~ RM", homes[300:])).nobs
        506
    """
    given: list[Any] = [
        model for each in models for model in (each if _is_several(each) else [each])
    ]
    if not given:
        raise OptionError("save.error.no_models")
    fits = [fitted_of(updatable(each)) for each in given]
    names = [
        f"({place})" if isinstance(each, Fit) else os.fspath(each)
        for place, each in enumerate(given, 1)
    ]
    return Fit(Fitted(merged([fit.estimate for fit in fits], names), pandas=fits[0].pandas))


def updatable(model: object) -> Fit:
    """A fit or a saved one, provided that it is of a kind that keeps its moments."""
    if isinstance(model, str | os.PathLike):
        model = load(model)
    if isinstance(model, PenalisedFit):
        raise ModelError("penalised.error.not_updated")
    if not isinstance(model, Fit):
        raise OptionError("save.error.not_a_model", kind=type(model).__name__)
    return model


def _is_several(given: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(given, list | tuple | Iterator)
