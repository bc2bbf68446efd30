"""From a saved model's fields back to the model, which is solved again from its moments."""

from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.covariance.choice import restored
from slopewise.covariance.sandwich import USUAL_ERROR, Sandwich
from slopewise.design.levels import Layout, Levels, cell_starts
from slopewise.design.plan import Plan, value_columns, variables_of
from slopewise.errors import Note
from slopewise.estimators.choice import estimator_for
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.save.encode import StoredModel, product_names, raw_names
from slopewise.features.save.preparation import learned_from, preparation_from
from slopewise.features.save.schema import Damaged, Named, check
from slopewise.features.save.timing import timing_from
from slopewise.formula.parse import parse
from slopewise.inference.estimate import Estimate
from slopewise.inference.residuals import ResidualSums
from slopewise.inference.smearing import Smearing
from slopewise.language.catalogue import languages, word
from slopewise.moments.census import Census
from slopewise.moments.whole import Moments
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Floats

JsonObject = dict[str, Any]


def model_from(fields: JsonObject) -> StoredModel:
    plan = plan_from(fields)
    saved = fields["coefficients"]
    dropped = tuple(t for t, value in zip(saved["terms"], saved["estimates"]) if value == "nan")
    estimator = estimator_for(plan)
    section = fields.get("estimator", {"name": LeastSquares.name})  # format 1 had no other
    check(section, {"name": {estimator.name}, **estimator.section_shape}, "estimator")
    own = {"remarks": notes_from(fields["notes"]), **estimator.restored_fields(section)}
    own["column_labels"] = fields.get("column_labels", {})
    check(own["column_labels"], Named(str), "column_labels")
    estimate = estimator.from_moments(plan, _moments(fields, plan), dropped, **own)
    estimate.check_degrees_of_freedom()
    if fields["residual_length"] is not None:
        estimate = estimate.with_residual_length(float(fields["residual_length"]))
    estimate = _with_covariance(estimate, fields["covariance"])
    _check_coefficients(estimate, saved)
    return StoredModel(estimate, _residuals(fields["residuals"]), _smearing(fields["smearing"]))


def plan_from(fields: JsonObject) -> Plan:
    timing, names = timing_from(fields["timing"]), tuple(fields["columns"])
    formula = parse(
        fields["formula"], timing.without_shifts(names + timing.names) if timing else names
    )
    kinds = {name: fields["columns"][name] for name in value_columns(formula)}
    learned = learned_from(fields["transforms"], [v.node for v in variables_of(formula)])
    preparation = preparation_from(
        fields["preparation"], *(timing.shifts, timing.names) if timing else ()
    )
    keys = tuple(fields["labels"])
    return Plan(
        formula,
        kinds,
        fields["weights"],
        fields["frequencies"],
        keys,
        learned,
        preparation,
        timing=timing,
        errors=fields["errors"],
    )


def layout_from(fields: JsonObject, plan: Plan) -> Layout:
    _expect([each["name"] for each in fields["factors"]], [f.label for f in plan.factors])
    return tuple(Levels(tuple(each["levels"]), each["declared"]) for each in fields["factors"])


def census_from(rows: JsonObject, layout: Layout) -> Census:
    return Census(
        present=tuple(np.ones(len(levels.values), np.bool_) for levels in layout),
        kept=rows["kept"],
        incomplete=rows["incomplete"],
        weightless=rows["weightless"],
        gaps={each["column"]: each["count"] for each in rows["missing"]},
        notes=notes_from(rows["notes"]),
    )


def ranges_from(ranges: JsonObject, plan: Plan) -> list[Floats]:
    _expect(ranges["columns"], product_names(plan.products))
    size = len(plan.products)
    return [np.append(1.0, array_from(ranges, end, size)) for end in ("lowest", "highest")]


def _moments(fields: JsonObject, plan: Plan) -> Moments:
    rows, ranges, sums = fields["rows"], fields["ranges"], fields["moments"]
    layout = layout_from(fields, plan)
    size = cell_starts(plan, layout)[-1]
    _expect(sums["columns"], raw_names(plan, layout))
    gram = Gram(
        np.array([_from_lower_triangle(sums, part, size) for part in ("high", "low")]),
        **{name: array_from(sums, name, size) for name in ("shift", "scale", "noise")},
        unabsorbed=array_from(sums, "unabsorbed", size) if plan.formula.absorbed else None,
    )
    lowest, highest = ranges_from(ranges, plan)
    return Moments(
        gram=gram,
        layout=layout,
        census=census_from(rows, layout),
        precise=sums["precise"],
        nobs=rows["observations"],
        log_weight=float(rows["log_weight"]),
        lowest=lowest,
        highest=highest,
    )


def _with_covariance(estimate: Estimate, fields: JsonObject) -> Estimate:
    details = fields["details"]
    covariance = restored(fields["kind"], details)
    if not covariance.is_robust:
        return estimate
    meat = array_from(fields, "meat", estimate.rank, estimate.rank)
    sandwich = Sandwich(
        meat,
        array_from(details, "gross", len(meat)) if "gross" in details else np.abs(meat.diagonal()),
        fields["df"] or estimate.df_resid,
        float(fields["f"]),
        float(details.get("error", USUAL_ERROR)),
        notes_from(fields["notes"]),
    )
    if covariance.reference and (covariance.has_own_df or "reference" in details):
        arrays = (
            np.array(details["reference"][name], float) for name in covariance.reference._fields
        )
        df_overall = details["df_overall"] and float(details["df_overall"])
        sandwich = sandwich._replace(
            reference=covariance.reference._make(arrays), df_overall=df_overall
        )
    return replace(estimate, covariance=covariance, sandwich=sandwich)


def _residuals(fields: JsonObject | None) -> ResidualSums | None:
    if fields is None:
        return None
    return ResidualSums(array_from(fields, "powers", 5), float(fields["squared_steps"]))


def _smearing(fields: JsonObject | None) -> Smearing | None:
    if fields is None:
        return None
    size = max(len(fields["diagonal"]), 1)
    return Smearing(
        array_from(fields, "diagonal", size),
        array_from(fields, "beside", size - 1),
        float(fields["nobs"]),
        float(fields["rate"]),
        float(fields["log_mean"]),
        tuple(map(float, fields["signs"])),
        None if fields["error"] is None else float(fields["error"]),
    )


def _check_coefficients(estimate: Estimate, saved: JsonObject) -> None:
    """Whatever changes in how models are solved, an old file must never mean another model."""
    _expect(saved["terms"], list(estimate.names))
    params, bse = (
        array_from(saved, key, len(saved["terms"])) for key in ("estimates", "std_errors")
    )
    tolerance = 1e-6 * np.fmax(np.abs(params), bse)
    for found, stated in ((estimate.params, params), (estimate.bse, bse)):
        if not ((np.abs(found - stated) <= tolerance) | (np.isnan(found) & np.isnan(stated))).all():
            raise Damaged("save.damage.other_coefficients")


def notes_from(saved: list[JsonObject]) -> tuple[Note, ...]:
    return tuple(map(_note, saved))


def _note(saved: JsonObject) -> Note:
    """A note that the catalogues no longer have keeps its English text."""
    note = Note(saved["code"], saved["values"])
    try:
        for lang in languages():
            word(note, lang)
    except (LookupError, OSError, TypeError, ValueError):
        return Note("save.as_saved", {"text": saved["text"]})
    return note


def array_from(fields: JsonObject, key: str, *shape: int) -> Floats:
    array = np.array(fields[key], np.float64)
    if array.shape != shape and (array.size or all(shape)):
        raise Damaged("save.damage.wrong_size", field=key)
    return array.reshape(shape)


def _from_lower_triangle(fields: JsonObject, key: str, size: int) -> Floats:
    if [len(row) for row in fields[key]] != list(range(1, size + 1)):
        raise Damaged("save.damage.wrong_size", field=key)
    matrix = np.zeros((size, size))
    for i, row in enumerate(fields[key]):
        matrix[i, : i + 1] = row
    return matrix


def _expect(saved: list[str], implied: list[str]) -> None:
    if saved != implied:
        raise Damaged("save.damage.other_columns")
