"""The columns with which the wild bootstrap fits both stages again."""

import numpy as np

from slopewise.estimators.instrumented.checks import spare_directions
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.inference.passes import combinations_of
from slopewise.numerics.combine import Combinations
from slopewise.numerics.double import add
from slopewise.numerics.matrices import in_two_words, matrix_product


def columns_of_both_stages(estimate: TwoStage) -> tuple[Combinations, int]:
    """The residual and then the columns of `InstrumentedBootstrap`, and how many are spare."""
    stages, width = estimate.stages, len(estimate.moments.gram.shift)
    scores = combinations_of(estimate, estimate.score_columns)
    projected = scores.weights
    observed = combinations_of(estimate, estimate.regressors).weights
    residuals = np.array(add(tuple(observed[:, 1:]), tuple(-projected[:, 1:])))

    columns = [stages.first_stage(j) for j in stages.instrumented]
    firsts = [each.solved() for each in columns]
    parts, count = [projected, residuals], stages.excluded if firsts else 0
    if count > len(firsts):
        spare = spare_directions([first.effects[first.kept][-count:] for first in firsts])
        excluded = firsts[0].whitening_weights(columns[0].mapping, width)[:, -count:]
        parts.append(matrix_product(in_two_words(spare.T), excluded, exact=True))
    weights = np.concatenate(parts, axis=1)
    return scores._replace(weights=weights, exact=weights.shape[1]), count - len(firsts)
