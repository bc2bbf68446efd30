"""Read a diagnosis, and follow its advice."""

import slopewise as sw


def found_in(fit, **options):
    return {row["check"]: row for row in fit.diagnose(**options).to_dict()["checks"]}


def refit(formula, data, remedy):
    if "~" in remedy:
        return sw.ols(remedy, data)
    return eval(f"ols(formula, data, {remedy})", {"ols": sw.ols, "formula": formula, "data": data})
