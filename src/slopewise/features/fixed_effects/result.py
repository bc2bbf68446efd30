"""The absorbed effects as a table, with a row for each level."""

from typing import Any

import numpy as np

from slopewise.errors import ModelError
from slopewise.estimators.absorbed.effects import names_of
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.present.tables import table_of


def absorbed_estimate(estimate: Estimate, feature: str) -> Absorbed:
    if not isinstance(estimate, Absorbed):
        raise ModelError("absorbed.none", feature=feature)
    return estimate


def fixed_effects_table(fit: Fitted) -> Any:
    estimate = absorbed_estimate(fit.estimate, "fixed_effects")
    absorbed, terms = estimate.absorbed, estimate.plan.formula.absorbed
    orders = [effect.order() for effect in absorbed.effects]
    orders = [order[effect.fitted[order]] for effect, order in zip(absorbed.effects, orders)]
    names, levels, estimates = [], [], []
    for term, effect, order, own in zip(
        terms, absorbed.effects, orders, absorbed.normalised(orders)
    ):
        names += [term.label] * len(order)
        levels += names_of(effect.directory.keys(), order)
        estimates.append(own[order, 0])
    columns = {"effect": names, "level": levels, "estimate": np.concatenate(estimates)}
    return table_of(columns, fit.pandas)
