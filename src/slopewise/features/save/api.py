"""Read a saved model."""

from slopewise.arguments import public
from slopewise.features.save.files import read_model
from slopewise.fit import Fit
from slopewise.inference.fitted import Fitted
from slopewise.present.files import PathLike


@public
def load(path: PathLike) -> Fit:
    """A model that `fit.save` wrote. It has everything but the rows that it was fitted on.

    The file is JSON, and nothing in it is ever run.
    """
    estimate, sums, smearing = read_model(path)
    return Fit(Fitted(estimate, known_sums=sums, known_errors=smearing))
