"""A mediation model's numbers, as the columns of tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slopewise.features.mediate.compute.effects import Decomposition, PathEffect
from slopewise.features.mediate.compute.paths import sobel_tests
from slopewise.inference.standardised import standardised
from slopewise.inference.tidy import tidy_columns

FIGURES = ("estimate", "std_error", "conf_low", "conf_high")


def decomposition_columns(found: Decomposition, effects: Sequence[PathEffect]) -> dict[str, Any]:
    figures = {name: np.array([getattr(each, name) for each in effects]) for name in FIGURES}
    names = {"effect": [e.effect for e in effects], "mediator": [e.mediator for e in effects]}
    return _terms(found, effects) | names | figures


def sobel_columns(found: Decomposition) -> dict[str, Any]:
    mediators = {"mediator": [each.mediator for each in found.indirect]}
    return _terms(found, found.indirect) | mediators | sobel_tests(found.equations)


def path_columns(found: Decomposition) -> dict[str, Any]:
    rows = []
    for path in found.equations.paths:
        columns = tidy_columns(path.equation, found.alpha)
        columns["std_estimate"] = standardised(path.equation)
        own = {name: values[path.column] for name, values in columns.items()}
        rows.append({"path": path.symbol, "response": path.target, **own})
    return {name: np.array([row[name] for row in rows]).tolist() for name in rows[0]}


def _terms(found: Decomposition, effects: Sequence[PathEffect]) -> dict[str, Any]:
    """A treatment with three or more levels has effects for each level but its base."""
    return {"term": [each.term for each in effects]} if len(found.equations.c) > 1 else {}
