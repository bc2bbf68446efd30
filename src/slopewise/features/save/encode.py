"""From a model to the fields that state what it means."""

import math
from collections.abc import Iterable
from itertools import chain, product
from typing import Any, NamedTuple

from slopewise.covariance.sandwich import Sandwich
from slopewise.design.learn import transforms_of
from slopewise.design.levels import Layout
from slopewise.design.plan import Plan, Product, variables_of
from slopewise.errors import Note
from slopewise.features.save.preparation import preparation_fields
from slopewise.features.save.timing import timing_fields
from slopewise.formula.names import describe, quote
from slopewise.formula.terms import columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.residuals import ResidualSums
from slopewise.inference.smearing import Smearing
from slopewise.language.catalogue import word
from slopewise.moments.census import Census
from slopewise.numerics.lanes import Floats


class StoredModel(NamedTuple):
    """A fit without its rows."""

    estimate: Estimate
    residuals: ResidualSums | None
    smearing: Smearing | None


def fields_of(model: StoredModel) -> dict[str, Any]:
    estimate, residuals, smearing = model
    plan, moments = estimate.plan, estimate.moments
    return {
        **plan_fields(plan, moments.layout),
        **({"column_labels": dict(estimate.column_labels)} if estimate.column_labels else {}),
        "estimator": {"name": estimate.name, **estimate.section()},
        "coefficients": {
            "terms": estimate.names,
            "estimates": estimate.params,
            "std_errors": estimate.bse,
        },
        "rows": {**census_fields(moments.census, moments.nobs), "log_weight": moments.log_weight},
        "ranges": range_fields(plan, moments.lowest, moments.highest),
        "moments": {
            "columns": raw_names(plan, moments.layout),
            "precise": moments.precise,
            **moments.gram.as_lists(),
        },
        "residual_length": estimate.residual_length if estimate.remeasured else None,
        "covariance": _covariance(estimate),
        "residuals": None
        if residuals is None
        else {"powers": residuals.powers, "squared_steps": residuals.squared_steps},
        "smearing": None if smearing is None else smearing._asdict(),
        "notes": note_fields(estimate.remarks),
    }


def plan_fields(plan: Plan, layout: Layout) -> dict[str, Any]:
    names = columns_in(*[v.node for v in variables_of(plan.formula)])
    names += tuple(chain(*plan.formula.absorbed_columns))
    return {
        "formula": str(plan.formula),
        "columns": {name: plan.kinds.get(name, "label") for name in names},
        "weights": plan.weights,
        "frequencies": plan.frequencies,
        "labels": plan.keys,
        "transforms": {
            describe(node, quote): plan.learned[node] for node in transforms_of(plan.formula)
        },
        "preparation": preparation_fields(plan),
        "timing": timing_fields(plan.timing),
        "errors": plan.errors,
        "factors": [
            {"name": factor.label, "levels": levels.values, "declared": levels.declared}
            for factor, levels in zip(plan.factors, layout)
        ],
    }


def census_fields(census: Census, nobs: int) -> dict[str, Any]:
    return {
        "kept": census.kept,
        "incomplete": census.incomplete,
        "weightless": census.weightless,
        "observations": nobs,
        "missing": [{"column": name, "count": n} for name, n in census.gaps.items()],
        "notes": note_fields(census.notes),
    }


def range_fields(plan: Plan, lowest: Floats, highest: Floats) -> dict[str, Any]:
    return {"columns": product_names(plan.products), "lowest": lowest[1:], "highest": highest[1:]}


def _covariance(estimate: Estimate) -> dict[str, Any]:
    kind, sandwich = estimate.covariance.kind, estimate.sandwich
    if sandwich is None:
        return {"kind": kind, "meat": None, "df": None, "f": math.nan, "details": {}, "notes": []}
    return {
        "kind": kind,
        "meat": sandwich.meat,
        "df": sandwich.df,
        "f": sandwich.fvalue,
        "details": {
            **estimate.covariance.details,
            "error": sandwich.error,
            "gross": sandwich.gross.tolist(),
            **_reference(sandwich),
        },
        "notes": note_fields(sandwich.notes),
    }


def _reference(sandwich: Sandwich) -> dict[str, Any]:
    if sandwich.reference is None:
        return {}
    arrays = {name: each.tolist() for name, each in sandwich.reference._asdict().items()}
    return {"reference": arrays, "df_overall": sandwich.df_overall}


def product_names(products: Iterable[Product]) -> list[str]:
    return [":".join(describe(piece, quote) for piece in pieces) for pieces in products]


def raw_names(plan: Plan, layout: Layout) -> list[str]:
    names = ["1", *product_names(plan.products[: plan.response_column])]
    for carrier, factors in plan.cell_sets:
        levels = [[f"{plan.factors[f].label}[{name}]" for name in layout[f].names] for f in factors]
        carried = product_names([carrier]) if carrier else []
        names += [":".join([*cell, *carried]) for cell in product(*levels)]
    return names


def note_fields(notes: Iterable[Note]) -> list[dict[str, Any]]:
    return [
        {"code": note.code, "values": dict(note.values), "text": str(word(note, "en"))}
        for note in notes
    ]
