"""A Fit's methods for saving, pickling and adding rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from slopewise.errors import DataError
from slopewise.present.files import PathLike
from slopewise.results.core import FitCore

if TYPE_CHECKING:
    from slopewise.storage.encode import Model


class Saving(FitCore):
    def save(self, path: PathLike) -> None:
        """Write the model as JSON, without its rows. `slopewise.load` reads it back."""
        from slopewise.storage.files import write_model

        write_model(self._without_rows(), path)

    def update(
        self,
        new: Any = None,
        *,
        x: Any = None,
        y: Any = None,
        weights: Any = None,
        frequencies: Any = None,
        client: Any = None,
        **reading: Any,
    ) -> Self:
        """The fit to the old rows and some new ones. The old rows are not needed.

        The arguments are as in `ols`. Weights and frequencies are by default the columns that the
        fit used. The result has no rows of its own, like a loaded model.
        """
        from slopewise.inference.updating import check_updatable, with_rows
        from slopewise.results.new_data import rows_to_add

        check_updatable(self.estimate)
        roles = {"weights": weights, "frequencies": frequencies}
        rows = rows_to_add(self.estimate, new, x, y, roles, client, reading)
        return type(self)(with_rows(self.estimate, rows), pandas=self.pandas)

    def _without_rows(self) -> "Model":
        from slopewise.storage.encode import Model
        from slopewise.storage.privacy import without_traces

        try:
            weighted = self.estimate.plan.weights is not None
            smearing = self.smearing if weighted else self.unit_smearing
            return without_traces(Model(self.estimate, self.residual_sums, smearing))
        except DataError:  # the rows have changed or gone, and the estimate does not need them
            return without_traces(Model(self.estimate, None, None))

    def __reduce__(self) -> tuple[Any, ...]:
        estimate, sums, smearing = self._without_rows()
        return type(self), (estimate, None, self.pandas, sums, smearing)

    def __copy__(self) -> Self:
        return replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Nothing in a fit can change, so a copy shares it all, rows included."""
        return replace(self)
