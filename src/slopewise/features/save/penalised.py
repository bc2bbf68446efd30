"""A penalised model, to and from its saved fields.

It keeps its path and not its moments, which with more columns than rows would give the rows away.
"""

from typing import Any

import numpy as np

from slopewise.design.coding import design_of
from slopewise.estimators.penalised.model import MOST_WORKED, CoefficientPath, PenalisedModel
from slopewise.estimators.penalised.problem import PenalisedProblem
from slopewise.estimators.penalised.tuning import Tuning
from slopewise.features.save import decode, encode
from slopewise.features.save.decode import JsonObject, array_from
from slopewise.features.save.schema import Damaged


def penalised_fields(model: PenalisedModel) -> dict[str, Any]:
    plan, problem, ranges = model.plan, model.problem, model.ranges.copy()
    ranges[:, plan.response_column] = -np.inf, np.inf  # each would be some row's own response
    return {
        **encode.plan_fields(plan, model.layout),
        "coefficients": {"terms": model.design.names, "estimates": model.params},
        "rows": encode.census_fields(model.census, model.nobs),
        "ranges": encode.range_fields(plan, *ranges),
        "penalised": {
            "penalty": model.penalty,
            "l1_ratio": problem.l1_ratio,
            "rsquared": model.rsquared,
            "df_model": model.df_model,
            "means": model.means,
            "units": problem.units,
            "products": problem.products if len(model.predictors) <= MOST_WORKED else [],
            "solution": model.solution,
            "path": model.path._asdict(),
            "tuning": model.tuning and model.tuning._asdict(),
        },
        "notes": encode.note_fields(model.remarks),
    }


def penalised_from(fields: JsonObject) -> PenalisedModel:
    plan, own = decode.plan_from(fields), fields["penalised"]
    layout = decode.layout_from(fields, plan)
    names = design_of(plan, layout).names
    size, steps = len(names) - plan.formula.intercept, len(own["path"]["penalties"])
    order = size + 1 if size <= MOST_WORKED else 0
    products, units = array_from(own, "products", order, order), array_from(own, "units", size + 1)
    if tuning := own["tuning"]:
        errors = {key: array_from(tuning, key, steps) for key in ("errors", "std_errors")}
        tuning = Tuning(**tuning | errors)
    model = PenalisedModel(
        plan,
        layout,
        decode.census_from(fields["rows"], layout),
        fields["rows"]["observations"],
        np.array(decode.ranges_from(fields["ranges"], plan)),
        array_from(own, "means", size + 1),
        PenalisedProblem(products, units, float(own["l1_ratio"])),
        float(own["penalty"]),
        array_from(own, "solution", size),
        float(own["rsquared"]),
        float(own["df_model"]),
        CoefficientPath(
            array_from(own["path"], "penalties", steps),
            array_from(own["path"], "solutions", steps, size),
        ),
        tuning,
        decode.notes_from(fields["notes"]),
    )
    # Whatever changes in how columns are coded, an old file must never mean another model.
    saved = fields["coefficients"]
    slopes = array_from(saved, "estimates", len(names))[-size:]
    if tuple(saved["terms"]) != names or not np.allclose(model.params[-size:], slopes, atol=0):
        raise Damaged("save.damage.other_coefficients")
    return model
