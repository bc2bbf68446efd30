"""The reference distribution of a test, for a covariance under which it varies by test."""

from collections.abc import Iterator
from typing import Any, Protocol, Self

import numpy as np

from slopewise.numerics.lanes import Floats


class Reference(Protocol):
    """A named tuple of arrays. Several fits may be stacked on their first axis.

    Directions are columns of weights on the whitened columns. Degrees of freedom are NaN where the
    covariance gives a direction no variance.
    """

    def each(self, directions: Floats) -> Floats:
        """The degrees of freedom of a t test along each direction, which may have any length."""

    def joint(self, directions: Floats) -> tuple[Any, Any]:
        """What Wald's F is multiplied by, and the degrees of freedom of its denominator.

        The test is of all that the directions span. They must be of about the same length.
        """

    def __iter__(self) -> Iterator[Any]: ...

    def _asdict(self) -> dict[str, Any]: ...

    @classmethod
    def _make(cls, arrays: Any) -> Self: ...


def all_but(constant: Floats, kept: Any = True) -> Floats:
    """Directions that span what the overall F tests. The arguments are as for `overall_f`."""
    axes = np.eye(constant.shape[-1]) * np.broadcast_to(kept, constant.shape)[..., None]
    return axes - constant[..., :, None] * constant[..., None, :]
