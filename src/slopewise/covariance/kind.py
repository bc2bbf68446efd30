"""What every kind of covariance provides, and the classical one, which needs no rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from slopewise.covariance.model import ScoredModel
from slopewise.covariance.reference import Reference
from slopewise.errors import Note
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.timeline import Calendar


class Options(NamedTuple):
    """The keywords that go with `vcov`. A kind gets only those that it lists in `options`."""

    lags: int | None = None
    cluster: tuple[str, ...] = ()  # the exact names of columns
    calendar: Calendar | None = None  # the model's, which any kind may use


class Meat(NamedTuple):
    """What a covariance finds in the rows. Arrays have the fits on their first axis."""

    sums: Floats  # of squared scores, corrected. The estimator applies the bread
    df: Indices
    settled: "Covariance"  # itself, with what the first fit's rows decided, such as the lags
    complement: Floats | float = 1.0  # the least 1 − leverage that a score was divided by
    joined: Floats | Indices | int = 0  # how many scores make up a total, in which they may cancel
    unsigned: Floats | None = None  # if a part was subtracted, the sums with it added instead
    references: Sequence[tuple[Indices, Reference]] = ()  # of any fits that have one, stacked

    @property
    def gross(self) -> Floats:
        """The diagonal as if nothing had been subtracted, which sets the size of its rounding."""
        return np.abs((self.sums if self.unsigned is None else self.unsigned).diagonal(0, 1, 2))


class Notation(NamedTuple):
    """The counts and TeX symbols with which `explain` writes a covariance's formula."""

    nobs: int
    rank: int
    frequency: str  # the symbol for a row's frequency, or "" if there are none
    weight: str
    inverse: str  # of XᵀX


@dataclass(frozen=True)
class Covariance:
    """A kind overrides what differs from the defaults here, and is listed in `KINDS`."""

    names: ClassVar[tuple[str, ...]]  # the values of `vcov` that ask for it
    options: ClassVar[tuple[str, ...]] = ()

    # Traits. Code outside this package asks these, and never which kind it has.
    is_robust: ClassVar[bool] = True  # it is a sandwich, and takes a pass over the rows
    allows_unequal_variance: ClassVar[bool] = True
    allows_serial_correlation: ClassVar[bool] = False  # between any rows that are near in time
    follows_order: ClassVar[bool] = False  # it depends on the order of the rows
    joins: ClassVar[Literal["nothing", "neighbours", "periods", "clusters"]] = "nothing"
    needs_whitened_rows: ClassVar[bool] = False  # it calls `Scores.whitened`
    has_own_df: ClassVar[bool] = False  # each test has its own degrees of freedom
    reference: ClassVar[Any] = None  # the class of the `Reference` that its meat may hold

    @property
    def needs_leverage(self) -> bool:
        return False

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns whose labels say which rows it joins."""
        return ()

    @property
    def clusters(self) -> tuple[str, ...]:
        """The columns of cluster labels. Different clusters are taken to be independent."""
        return self.labels if self.joins == "clusters" else ()

    @property
    def reach(self) -> int | None:
        """How many rows apart it joins, if it joins neighbours."""
        return None

    # Choosing and saving.

    @classmethod
    def asked(cls, name: str, options: Options) -> Self:
        """The covariance that one of `names` asks for. It must check the options itself."""
        return cls()

    @classmethod
    def restored(cls, name: str, details: Mapping[str, Any]) -> Self:
        return cls.asked(name, Options(details.get("lags"), tuple(details.get("cluster", ()))))

    @property
    def kind(self) -> str:
        """Its name in tables and in saved models."""
        return self.names[0]

    @property
    def details(self) -> dict[str, Any]:
        """What `restored` needs, ready for JSON."""
        return {}

    # Computing.

    @property
    def uncorrected(self) -> "Covariance":
        """Its form for large samples, with no correction, as a score test takes it."""
        return self

    def meat(self, model: ScoredModel) -> Meat:
        raise NotImplementedError

    # Wording. The next two, and the notes of `formulas`, are keys in the `explain` catalogue.

    assumption: ClassVar[str] = "independent"  # in its table `assume`
    about_df: ClassVar[tuple[str, ...]] = ()  # where the degrees of freedom of a test come from

    @property
    def label(self) -> Note:
        return Note("covariance.name", {"kind": self.kind})

    def footnotes(self, df: int) -> Iterator[Note]:
        """What a table of coefficients says about its standard errors."""
        yield from ()

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        """How the meat M is found: sentences, and equations as lines of TeX."""
        yield from ()

    def cautions(self, df: int) -> Iterator[Note]:
        """Reasons to doubt tests that have this many degrees of freedom."""
        yield from ()

    def remarks(self, meat: Floats) -> Iterator[Note]:
        """Notes on anything that is wrong with one fit's meat."""
        yield from ()

    def why_no_variance(self, names: list[str]) -> Note:
        return Note("covariance.no_variance", {"names": names})

    def why_no_f(self, tested: int) -> Note:
        return Note("covariance.no_f")

    def why_untestable(self, restrictions: int) -> Note:
        return Note("covariance.singular", {"kind": self.kind})


@dataclass(frozen=True)
class Classical(Covariance):
    """Independent errors of equal variance. The meat is the identity."""

    names = ("classical",)
    is_robust = False
    allows_unequal_variance = False

    @property
    def label(self) -> Note:
        return Note("summary.classical")


CLASSICAL = Classical()
