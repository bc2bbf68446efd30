"""A cluster's workers find and leave out a file's totals, as one process does."""

import numpy as np
import pytest

import slopewise as sw


@pytest.mark.usefixtures("streamed")
def test_subtotals_and_decimal_commas(frame, client, tmp_path):
    rows = frame.select("g", "z", "y").sort("g")
    text = "g;z;y\n"
    for (name,), group in rows.group_by("g", maintain_order=True):
        text += group.write_csv(separator=";", include_header=False, decimal_comma=True)
        text += f"{name} Total;{group['z'].sum():.3f};{group['y'].sum():.3f}\n".replace(".", ",")
    (tmp_path / "sums.csv").write_text(text)
    fit = sw.ols("y ~ z + g", tmp_path / "sums.csv", client=client)
    np.testing.assert_allclose(fit.params, sw.ols("y ~ z + g", rows).params, rtol=1e-10)
    assert "4 summary rows" in fit.notes[0]
