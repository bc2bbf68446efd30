"""An absorbed fit's own section of a saved model: each fitted level, its estimate and its sets."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from slopewise.design.directory import CrossedDirectory
from slopewise.design.levels import plain_level
from slopewise.estimators.absorbed.effects import (
    AbsorbedEffect,
    AbsorbedEffects,
    Absorption,
    Connection,
    levels_at,
)
from slopewise.sources.columns.codes import encode_objects
from slopewise.sources.keys import listed


def section_of(absorption: Absorption) -> dict[str, Any]:
    absorbed, singletons, mean, length, errors = absorption
    orders = [effect.order() for effect in absorbed.effects]
    effects = [
        {
            "columns": effect.columns,
            "labels": [
                list(map(plain_level, listed(levels_at(key, order))))
                for key in effect.directory.keys()  # noqa: SIM118 (it is no dict)
            ],
            "estimates": estimates[order].T,
        }
        for effect, order, estimates in zip(absorbed.effects, orders, absorbed.normalised(orders))
    ]
    sets: list[Any] = [
        [
            own[orders[e]].tolist() if connection.size > 1 else []
            for e, own in zip(pair, connection.sets)
        ]
        for pair, connection in sorted(absorbed.connections.items())
    ]
    response = {"response_mean": mean, "response_length": length}
    return {
        "effects": effects,
        "sets": sets,
        "singletons": singletons,
        "errors": errors,
        **response,
    }


def absorption_from(section: Mapping[str, Any]) -> Absorption:
    """Raises a ValueError if the parts do not fit together."""
    effects = tuple(map(_effect_from, section["effects"]))
    connections = {}
    for pair, saved in zip(combinations(range(len(effects)), 2), section["sets"], strict=True):
        flags = [effects[e].fitted for e in pair]
        first, second = (np.array(own or kept - 1, np.int32) for own, kept in zip(saved, flags))
        numbers = np.arange(len(np.unique(first[first >= 0])))
        for own, kept in zip((first, second), flags):
            if not (
                np.array_equal(own >= 0, kept) and np.array_equal(np.unique(own[kept]), numbers)
            ):
                raise ValueError("the connected sets are not those of the levels")
        connections[pair] = Connection(len(numbers), (first, second))
    return Absorption(
        AbsorbedEffects(effects, connections),
        section["singletons"],
        float(section["response_mean"]),
        float(section["response_length"]),
        np.array(section["errors"], np.float64),
    )


def _effect_from(saved: Mapping[str, Any]) -> AbsorbedEffect:
    estimates, directory = (
        np.array(saved["estimates"], np.float64).T,
        CrossedDirectory(len(saved["columns"])),
    )
    labels = [encode_objects(own) for own in saved["labels"]]
    for at, column in enumerate(labels):  # whole numbers are matched far faster as an array
        if set(map(type, column.levels)) == {int} and max(map(abs, column.levels)) < 2**63:
            labels[at] = column._replace(levels=np.array(column.levels))  # type: ignore[arg-type]
    if not np.array_equal(directory.codes(labels, add=True), np.arange(len(estimates))):
        raise ValueError("an effect must have one estimate for each of its levels")
    met, fitted = np.ones(len(estimates), np.bool_), ~np.isnan(estimates[:, 0])
    return AbsorbedEffect(
        tuple(saved["columns"]), directory, met, fitted, estimates, is_sorted=True
    )
