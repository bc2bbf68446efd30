"""Split an effect into its direct part and the parts that pass through mediators."""

from collections.abc import Sequence
from typing import Literal, Unpack, get_args

from slopewise.arguments import public
from slopewise.design.roles import one_or_more
from slopewise.errors import OptionError, check_choice
from slopewise.features.mediate.compute.effects import decompose
from slopewise.features.mediate.compute.paths import equations_of
from slopewise.features.mediate.result import Mediation
from slopewise.features.ols.api import ols
from slopewise.fit import fitted_of
from slopewise.inference.statistics import check_probability
from slopewise.typing import ColumnLike, DaskClient, DataLike, DataOptions, Lang

# Resampling rows takes them to be independent, so the paths' covariance must do so too.
IndependentVcov = Literal["classical", "HC0", "HC1", "HC2", "HC3"]


@public
def mediate(
    formula: str,
    data: DataLike,
    *,
    treatment: str,
    mediators: str | Sequence[str],
    bootstrap: int = 5000,
    seed: int = 0,
    alpha: float = 0.05,
    vcov: IndependentVcov = "classical",
    weights: ColumnLike | None = None,
    frequencies: ColumnLike | None = None,
    client: DaskClient | None = None,
    lang: Lang | None = None,
    **reading: Unpack[DataOptions],
) -> Mediation:
    """Estimate a treatment's direct effect, and its indirect effects through parallel mediators.

    Args:
        formula: the response on the treatment, the mediators and any covariates.
        data: anything that `ols` takes. Every equation uses the rows that have all the variables.
        treatment: the independent variable. A factor's levels are compared with its base level.
        mediators: one numeric term of the formula, or a list of them.
        bootstrap: how many times to resample the rows.
        seed: decides the resamples.
        alpha: intervals cover 1 − alpha.
        vcov: the covariance behind the paths' t tests and the Sobel test.
        weights, frequencies, client, lang: as in `ols`.
        reading: `subset`, `define` and options for a file, as in `ols`.

    Returns:
        The effects with percentile intervals, the paths, the Sobel test and a path diagram.

    Example:
        >>> found = sw.mediate("MEDV ~ LSTAT + RM", boston, treatment="LSTAT", mediators="RM")
        >>> found.tidy()["estimate"].round(2).to_list()
        [-0.95, -0.64, -0.31]
    """
    check_probability("alpha", alpha)
    check_choice("vcov", vcov, get_args(IndependentVcov))
    names = one_or_more(mediators)
    if not names or not all(isinstance(name, str) for name in (treatment, *names)):
        raise OptionError("mediate.error.not_names")
    fit = ols(
        formula, data, vcov=vcov, weights=weights, frequencies=frequencies, client=client, **reading
    )
    outcome = fitted_of(fit)
    found = decompose(equations_of(outcome, treatment, names), bootstrap, seed, alpha)
    return Mediation(found, _remarks=found.notes, _pandas=outcome.pandas)
