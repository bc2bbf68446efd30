"""Every kernel gives the same answer interpreted and compiled, and refuses unsafe columns."""

import pkgutil
from fractions import Fraction
from importlib import import_module

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.features.compile.rehearsal import jobs
from slopewise.numerics.fingerprints import fingerprints_of
from slopewise.numerics.kernel import Kernel, forced
from slopewise.numerics.lanes import Columns
from slopewise.numerics.scatter import by_entry
from slopewise.numerics.stored import Stored

MODES = ("interpreted", "compiled")


@pytest.fixture(scope="module")
def rehearsed():
    """Each job's figures in each mode, and each kernel with the mode that it really ran in."""
    figures, ran, choose = {}, set(), Kernel._choose

    def spy(kernel, *arguments):
        compiled = choose(kernel, *arguments)
        ran.add((kernel, "compiled" if compiled else "interpreted"))
        return compiled

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "_choose", spy)
        for mode in MODES:
            with forced(mode):
                figures[mode] = {name: numbers(job()) for name, job in jobs().items()}
    return figures, ran


def numbers(result):
    if isinstance(result, pl.DataFrame):
        result = result.select(pl.selectors.numeric())
    return np.asarray(result, float)


def test_every_kernel_runs_in_both_modes(rehearsed):
    for module in pkgutil.walk_packages(sw.__path__, "slopewise."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    assert len(Kernel.everyone) > 15
    wanted = {(kernel, mode) for kernel in Kernel.everyone for mode in MODES}
    missed = [(kernel.function.__name__, mode) for kernel, mode in wanted - rehearsed[1]]
    assert not missed, "Add a job to rehearsal.py that runs each of these."


@pytest.mark.parametrize("job", jobs())
def test_the_modes_agree(rehearsed, job):
    interpreted, compiled = (rehearsed[0][mode][job] for mode in MODES)
    assert np.isfinite(compiled).any()
    np.testing.assert_allclose(interpreted, compiled, rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"cluster": "id"}, {"weights": "w"}])
@pytest.mark.parametrize("period", [7, 256, 150_000])
def test_a_large_fit_is_within_its_digits_in_either_mode(options, period):
    """Rows that repeat are the hardest, since their rounding errors do not average out."""
    random = np.random.default_rng(period)
    rows = np.arange(150_000) % period
    x = random.normal(size=(5, period)) + random.normal(size=period) * 30 + 1000
    data = {f"x{j}": each[rows] for j, each in enumerate(x[:3])}
    data["y"] = (x[0] - 2 * x[1] + x[3] - x[4])[rows] + random.normal(size=len(rows))
    data |= {name: random.integers(1, top, len(rows)) for name, top in [("w", 5), ("id", 500)]}
    fits = []
    for mode in MODES:
        with forced(mode):
            fits.append(sw.ols("y ~ x0 + x1 + x2 + C(w)", data, **options))
    tolerance = 10.0 ** -min(fit.digits for fit in fits)
    assert fits[0].digits == pytest.approx(fits[1].digits, abs=0.5)
    np.testing.assert_allclose(fits[0].params, fits[1].params, rtol=tolerance)
    np.testing.assert_allclose(fits[0].bse, fits[1].bse, rtol=tolerance)


@pytest.mark.parametrize("spread", [1, 100_000])
def test_sums_by_entry_are_exact_to_two_words(spread):
    random = np.random.default_rng(spread)
    i, j = random.integers(3, size=(2, 2000)) * spread
    high = random.normal(size=2000) * 10.0 ** (random.integers(-9, 9, 2000) + 30 * (i > 0))
    low = high * random.normal(size=2000) * 2.0**-54
    rows, columns, totals = by_entry(i, j, (high, low))
    assert len(rows) == 9
    for row, column, *words in zip(rows, columns, *totals):
        own = (i == row) & (j == column)
        error = sum(map(Fraction, [*high[own], *low[own]])) - sum(map(Fraction, words))
        assert abs(error) < 2.0**-104 * np.abs(high[own]).sum()


VALUES, BITS = np.zeros(16), np.zeros(2, np.uint8)


@pytest.mark.parametrize(
    "column",
    [
        VALUES.astype(np.float32),
        VALUES.astype(np.int64),
        VALUES.astype(VALUES.dtype.newbyteorder()),
        VALUES.reshape(16, 1),
        VALUES.tolist(),
        VALUES[:15],
        Stored(VALUES.astype(np.int16)),
        Stored(VALUES, BITS[:1]),
        Stored(VALUES, BITS, 1),
        Stored(VALUES, BITS, -1),
        Stored(VALUES, np.zeros(4, np.uint8)[::2]),
    ],
)
def test_a_column_of_the_wrong_type_or_length_is_refused(column):
    assert Columns([VALUES, Stored(VALUES, BITS)], [None, VALUES]).size == 16
    for high, low in [([VALUES, column], [None, None]), ([VALUES], [column])]:
        with pytest.raises((TypeError, ValueError)):
            Columns(high, low)


def test_a_kernel_reads_no_further_than_its_columns(mode):
    with pytest.raises(ValueError, match="fewer than 17 rows"):
        fingerprints_of(17, Columns([VALUES], [None]))


def test_an_unknown_mode_is_refused(monkeypatch):
    monkeypatch.setenv("SLOPEWISE_KERNELS", "fast")
    with pytest.raises(sw.OptionError, match="SLOPEWISE_KERNELS"):
        sw.ols(x=[1, 2, 3], y=[1, 3, 2])
