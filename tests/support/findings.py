"""Read a diagnosis, and follow its advice."""

import slopewise as sw
from slopewise.fit import fitted_of


def found_in(fit, **options):
    return {row["check"]: row for row in fit.diagnose(**options).to_dict()["checks"]}


def refit(formula, data, remedy):
    if "~" in remedy:
        return sw.ols(remedy, data)
    return eval(f"ols(formula, data, {remedy})", {"ols": sw.ols, "formula": formula, "data": data})


def durbin_watson(fit):
    """As the summary has it."""
    return fitted_of(fit).residual_sums.durbin_watson
