"""Differences between adjusted means, with tests that allow for how many there are."""

import math
from typing import NamedTuple

import numpy as np

from slopewise.errors import LimitError, ModelError, Note, check_choice
from slopewise.features.effects.compute.estimates import MOST_EFFECTS, EffectTable, notes_on_forms
from slopewise.formula.names import quote
from slopewise.inference.multiplicity import adjusted
from slopewise.inference.prediction.linear_forms import linear_forms
from slopewise.inference.prediction.predictor import Predictor
from slopewise.inference.statistics import t_critical
from slopewise.inference.studentised_range import range_critical, range_tail
from slopewise.inference.tidy import t_columns
from slopewise.numerics.double import add
from slopewise.numerics.lanes import Floats

PAIR_ADJUSTMENTS = ("tukey", "holm", "bonferroni", "none")


class PairTable(NamedTuple):
    rows: list[tuple[int, int]]  # of the table of means: the later one, and the earlier
    numbers: dict[str, Floats]
    notes: tuple[Note, ...]


def pairs_of(predictor: Predictor, means: EffectTable, adjust: str, alpha: float) -> PairTable:
    check_choice("adjust", adjust, PAIR_ADJUSTMENTS)
    count = len(means.forms.estimates)
    if means.terms or count < 2:
        raise ModelError("effects.error.no_pairs")
    if (size := math.comb(count, 2)) > MOST_EFFECTS:
        raise LimitError("effects.error.too_many", count=size, limit=MOST_EFFECTS)
    earlier, later = np.triu_indices(count, 1)
    high, low = means.vectors
    vectors = np.array(add((high[later], low[later]), (-high[earlier], -low[earlier])))
    forms = linear_forms(predictor, vectors, np.ones(size, bool))
    numbers = t_columns(forms.estimates, forms.std_errors, forms.df, alpha)
    t = numbers["statistic"]
    # The family holds only the comparisons that could be made, and the means that are in them.
    made = ~np.isnan(t)
    tests, compared = int(made.sum()), len(np.union1d(earlier[made], later[made]))
    if adjust == "tukey" and compared > 2:
        p_values = range_tail(math.sqrt(2) * np.abs(t), compared, forms.df)
        critical = range_critical(alpha, compared, forms.df) / math.sqrt(2)
    else:
        p_values = adjusted(numbers["p_value"], "none" if adjust == "tukey" else adjust)
        critical = t_critical(forms.df, alpha / 2 / (1 if adjust == "none" else max(tests, 1)))
    numbers |= {
        "p_value": p_values,
        "conf_low": forms.estimates - critical * forms.std_errors,
        "conf_high": forms.estimates + critical * forms.std_errors,
        **({"df": forms.df} if np.ndim(forms.df) else {}),
    }
    method = Note(f"effects.adjusted.{adjust}", {"means": compared, "tests": tests})
    of_means = [*notes_on_forms(means.forms)]
    shared = [note for note in means.notes if note not in of_means]
    for name, values in means.keys.items():
        if means.inputs[name].is_numeric and len(set(values)) > 2:
            shared.insert(0, Note("effects.not_groups", {"name": name, "quoted": quote(name)}))
    rows = list(zip(later.tolist(), earlier.tolist()))
    return PairTable(rows, numbers, (method, *notes_on_forms(forms), *shared))
