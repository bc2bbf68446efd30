"""Read a saved model."""

from slopewise.arguments import public
from slopewise.features.save.files import read_model
from slopewise.fit import Fit
from slopewise.inference.fitted import Fitted
from slopewise.typing import PathLike


@public
def load(path: PathLike) -> Fit:
    """Read a model that `fit.save` wrote. The file is JSON, and nothing in it is ever run.

    Args:
        path: the model's file.

    Returns:
        The model, with everything but the rows that it was fitted on.

    Example:
        >>> fit.save("model.json")
        >>> sw.load("model.json").formula
        'MEDV ~ RM + LSTAT'
    """
    estimate, sums, smearing = read_model(path)
    return Fit(Fitted(estimate, known_sums=sums, known_errors=smearing))
