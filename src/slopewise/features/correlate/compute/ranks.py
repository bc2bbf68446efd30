"""Ranks within any choice of a column's rows, from one sorting of it."""

from typing import NamedTuple

import numpy as np

from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.distinct import distinct_floats

GLANCE = 4096  # rows, which show whether values repeat often


class Ordinals(NamedTuple):
    """Each row's place among the distinct values, counted from 1. A missing value has 0."""

    places: Indices

    def ranks(self, counts: Floats) -> Floats:
        """Ranks from 1, where ties share their mean and each row counts as often as is given."""
        tied = np.bincount(self.places, counts)
        means = np.cumsum(tied) - (tied - 1) / 2
        means[0] = np.nan
        return means.take(self.places)


def ordinals_of(values: Floats) -> Ordinals:
    places = np.zeros(len(values), np.int64)
    known = ~gaps if (gaps := np.isnan(values)).any() else slice(None)
    values = values[known]
    glance = values[:: len(values) // GLANCE + 1]
    if len(np.unique(glance)) > 0.99 * len(glance):
        places[known] = _by_sorting(values)
    else:  # it is then quicker to sort just the distinct values
        codes, distinct = distinct_floats(values)
        places[known] = _by_sorting(distinct).take(codes)
    return Ordinals(places)


def _by_sorting(values: Floats) -> Indices:
    order, places = np.argsort(values), np.empty(len(values), np.int64)
    ordered, is_new = values.take(order), np.ones(len(values), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    places[order] = np.cumsum(is_new)
    return places
