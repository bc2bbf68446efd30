"""HC0 to HC3, of White (1980) and MacKinnon and White (1985): Σ eᵢ²·zᵢzᵢᵀ / (1 − hᵢ)^power."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import methodcaller
from typing import Self

import numpy as np

from slopewise.covariance.kind import Covariance, Meat, Notation, Options
from slopewise.covariance.model import ScoredModel, Squares, least_complement
from slopewise.errors import ModelError, Note


@dataclass(frozen=True)
class HC(Covariance):
    version: int

    names = ("HC0", "HC1", "HC2", "HC3")

    @classmethod
    def asked(cls, name: str, options: Options) -> Self:
        return cls(cls.names.index(name))

    @property
    def kind(self) -> str:
        return self.names[self.version]

    @property
    def power(self) -> int:
        return max(self.version - 1, 0)

    @property
    def needs_leverage(self) -> bool:
        return self.power > 0

    @property
    def uncorrected(self) -> "HC":
        return HC(0)

    def meat(self, model: ScoredModel) -> Meat:
        sums, complement, place = model.sum(methodcaller("squared", self.power), _merge)
        error = ModelError("covariance.leverage_one", kind=self.kind, place=place)
        model.refuse(complement < least_complement(model.rounding), "leverage_one", error)
        if self.version == 1:
            sums *= (model.nobs / np.maximum(model.df_resid, 1))[:, None, None]
        return Meat(sums, model.df_resid, self, complement=complement)

    def footnotes(self, df: int) -> Iterator[Note]:
        yield Note("summary.errors_HC", {"kind": self.kind, "df": df})

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        n, k, f, w, inverse = notation
        squared = f + w.replace("w_i", "w_i^2") + "e_i^2"
        variances = (
            rf"\sum {squared}",
            rf"\frac{{n}}{{n - k}} \sum {squared}",
            rf"\sum \frac{{{squared}}}{{1 - h_i}}",
            rf"\sum \frac{{{squared}}}{{(1 - h_i)^2}}",
        )
        meat = rf"\mathbf{{M}} &= {variances[self.version]} \mathbf{{x}}_i \mathbf{{x}}_i^\top"
        leverage = rf"h_i &= {w}\mathbf{{x}}_i^\top {inverse} \mathbf{{x}}_i"
        yield Note(f"robust.{self.kind}", {"n": n, "k": k})
        yield (meat, leverage) if self.needs_leverage else (meat,)


@np.errstate(invalid="ignore")  # a leverage of 1 makes the sums infinite, and is refused later
def _merge(left: Squares, right: Squares) -> Squares:
    complement = np.minimum(left.complement, right.complement)
    return Squares(left.sums + right.sums, complement, left.place or right.place)
