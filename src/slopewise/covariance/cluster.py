"""Clustered errors: Σ ttᵀ over the clusters' total scores t, after Liang and Zeger (1986).

Two ways add their meats and take off that of their intersections, as Cameron, Gelbach and Miller
(2011) do. Each of the three has its own G/(G − 1).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from slopewise.covariance.kind import Covariance, Meat, Notation, Options
from slopewise.covariance.labelled import SquaredTotals, squares_by_label
from slopewise.covariance.model import ScoredModel
from slopewise.covariance.wald import rounding_of
from slopewise.errors import ModelError, Note, OptionError
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats

FEW_CLUSTERS = 30


@dataclass(frozen=True)
class Cluster(Covariance):
    columns: tuple[str, ...]
    counts: tuple[int, ...] = field(default=(), compare=False)  # of the clusters, once fitted
    is_corrected: bool = True

    names = ("cluster",)
    options = ("cluster",)
    joins = "clusters"
    assumption = "cluster"
    about_df = ("test.cluster_df",)
    most_ways: ClassVar[int] = 2

    @classmethod
    def asked(cls, name: str, options: Options) -> Self:
        if not 1 <= len(options.cluster) <= cls.most_ways:
            key = "covariance.ways" if cls.most_ways == 2 else "covariance.one_way"
            raise OptionError(key, kind=name, count=len(options.cluster))
        return cls(options.cluster)

    @classmethod
    def restored(cls, name: str, details: Mapping[str, Any]) -> Self:
        return replace(super().restored(name, details), counts=tuple(map(int, details["clusters"])))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.columns

    @property
    def details(self) -> dict[str, Any]:
        return {"cluster": list(self.columns), "clusters": list(self.counts)}

    @property
    def uncorrected(self) -> "Cluster":
        return Cluster(self.columns, is_corrected=False)

    def meat(self, model: ScoredModel) -> Meat:
        found = squares_by_label(model, self.columns)
        counts = np.array([way.sizes for way in found[: len(self.columns)]])
        self.check_counts(model, counts)
        squares = [_corrected(way, model) if self.is_corrected else way.sums for way in found]
        sums, unsigned = squares[0], None
        if len(self.columns) == 2:
            first, second, counted_twice = squares
            sums, unsigned = first + second - counted_twice, first + second + counted_twice
        fewest = np.maximum(counts.min(axis=0), 1)
        settled = replace(self, counts=tuple(counts[:, 0].tolist()))
        return Meat(sums, fewest - 1, settled, joined=model.nobs / fewest, unsigned=unsigned)

    def check_counts(self, model: ScoredModel, counts: Indices) -> None:
        """`counts` has a row for each way, and a column for each fit."""
        for name, count in zip(self.columns, counts):
            model.refuse(count < 2, "one_cluster", ModelError("covariance.one_cluster", name=name))

    @property
    def label(self) -> Note:
        return Note("summary.cluster")

    def footnotes(self, df: int) -> Iterator[Note]:
        yield Note("summary.errors_cluster", {**self.details, "df": df})

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        n, k, f, w, _ = notation
        values = {"names": list(self.columns), "clusters": list(self.counts), "n": n, "k": k}
        yield Note("robust.cluster", values)
        yield (
            rf"\mathbf{{s}}_g &= \sum_{{i \in g}} {f}{w}e_i \mathbf{{x}}_i",
            r"\mathbf{M} &= \frac{G}{G - 1} \cdot \frac{n - 1}{n - k}"
            r" \sum_g \mathbf{s}_g \, \mathbf{s}_g^\top",
        )
        if len(self.columns) == 2:
            yield Note("robust.two_way", dict(zip(("first", "second"), self.columns)))
            yield (r"\mathbf{M} = \mathbf{M}_1 + \mathbf{M}_2 - \mathbf{M}_{12}",)

    def cautions(self, df: int) -> Iterator[Note]:
        if df + 1 < FEW_CLUSTERS:
            key = "covariance.few_clusters" + "_two_way" * (len(self.columns) == 2)
            yield Note(key, {"clusters": df + 1, "enough": FEW_CLUSTERS})

    def remarks(self, meat: Floats) -> Iterator[Note]:
        if len(self.columns) == 2 and np.linalg.eigvalsh(meat).min(initial=0) < -rounding_of(meat):
            yield Note("covariance.indefinite")

    def why_no_f(self, tested: int) -> Note:
        if min(self.counts) > tested:
            return super().why_no_f(tested)
        return Note("covariance.few_for_f", {"clusters": min(self.counts), "tested": tested})

    def why_untestable(self, restrictions: int) -> Note:
        clusters = min(self.counts)
        if clusters > restrictions:
            return Note("covariance.singular_clusters")
        values = {"clusters": clusters, "most": clusters - 1, "restrictions": restrictions}
        return Note("covariance.few_for_test", values)


def _corrected(totals: SquaredTotals, model: ScoredModel) -> Floats:
    """G/(G − 1)·(n − 1)/(n − k)·Σ ttᵀ."""
    clusters = totals.sizes
    for_clusters = clusters / np.maximum(clusters - 1, 1)
    for_rows = (model.nobs - 1) / np.maximum(model.df_resid, 1)
    return (for_clusters * for_rows)[:, None, None] * totals.sums
