"""The random factors by which the wild bootstrap multiplies each cluster's residuals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slopewise.numerics.lanes import Floats

FEWEST_FOR_SIGNS = 12  # fewer clusters have too few patterns of signs for a fine p-value
RADEMACHER = np.array([1.0, -1.0])
WEBB = np.outer(RADEMACHER, np.sqrt([1.0, 0.5, 1.5])).ravel()
RUN = 1 << 16  # factors that are drawn at a time


class Draws(NamedTuple):
    """The first draw is all ones, which gives back the sample itself."""

    clusters: int
    asked: int
    seed: int

    @property
    def is_webb(self) -> bool:
        return self.clusters < FEWEST_FOR_SIGNS

    @property
    def factors(self) -> Floats:
        return WEBB if self.is_webb else RADEMACHER

    @property
    def is_exhaustive(self) -> bool:
        """There are no more patterns than were asked for, so each is taken once."""
        return len(self.factors) ** min(self.clusters, 64) <= self.asked

    @property
    def size(self) -> int:
        return len(self.factors) ** self.clusters if self.is_exhaustive else self.asked

    def runs(self, longest: int) -> Iterator[Floats]:
        """Arrays with a row for each draw. The draws do not depend on `longest`."""
        for choices in self._choices():
            for at in range(0, len(choices), longest):
                yield self.factors.take(choices[at : at + longest])

    def _choices(self) -> Iterator[np.ndarray]:
        kinds, step = len(self.factors), max(RUN // self.clusters, 1)
        generator = np.random.default_rng(self.seed)
        if not self.is_exhaustive:
            yield np.zeros((1, self.clusters), np.uint8)
        for start in range(0, self.size, step):
            count = min(step, self.size - start)
            if self.is_exhaustive:
                patterns = np.arange(start, start + count)[:, None]
                yield patterns // kinds ** np.arange(self.clusters) % kinds
            else:
                yield generator.integers(kinds, size=(count, self.clusters), dtype=np.uint8)
