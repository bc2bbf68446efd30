"""Read a saved model."""

from slopewise.arguments import public
from slopewise.features.penalised.result import PenalisedFit
from slopewise.features.save.encode import StoredModel
from slopewise.features.save.files import read_model
from slopewise.fit import Fit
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
