import pickle

import numpy as np
import pytest

from slopewise.language.numbers import (
    column,
    count,
    exact_p,
    fixed,
    interval_ends,
    p_value,
    percent,
    significant,
)


def test_the_boston_summary_can_be_written():
    assert column([-34.67062, 9.102109], 4) == ["-34.6706", "9.1021"]
    assert column([2.649803, 0.4190266]) == ["2.650", "0.419"]
    assert [fixed(6.95e-34), exact_p(2.487e-74)] == ["0.000", "2.49e-74"]
    assert [significant(471.85 - 1e-3), significant(3350.15)] == ["471.8", "3350"]
    assert [fixed(-1673.076, 1), percent(0.975), count(506.0)] == ["-1673.1", "97.5%", "506"]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (significant(9.99996), "10.00"),
        (significant(1e-200, trim=True), "1e-200"),
        (significant(1200.0, 6, trim=True), "1200"),
        (significant(float("nan")), "NaN"),
        (fixed(-1e-9), "0.000"),
        (fixed(-float("inf")), "-inf"),
        (exact_p(0.0), "< 1e-300"),
        (p_value(float("nan")), "NaN"),
        (p_value(1e-5), "< 0.001"),
        (count(2_000_000), "2,000,000"),
        (count(12.5), "12.5"),
    ],
)
def test_edges(shown, expected):
    assert shown == expected


def test_a_column_keeps_two_digits_at_any_scale_and_aligns_its_points():
    rng = np.random.default_rng(0)
    for values in rng.normal(size=(200, 5)) * 10.0 ** rng.integers(-15, 16, (200, 5)):
        shown = column(values)
        np.testing.assert_allclose([float(text) for text in shown], values, rtol=5e-2)
        ordinary = [text for text in shown if "e" not in text and abs(text.value) < 1e5]
        assert len({len(text.partition(".")[2]) for text in ordinary}) <= 1


def test_a_number_keeps_its_value_through_pickling():
    assert pickle.loads(pickle.dumps(fixed(1 / 3))).value == 1 / 3


def test_the_ends_of_intervals_share_their_decimals():
    low, high = interval_ends([4.487, -0.324], [4.96081, -0.0509])
    assert [*low, *high] == ["4.4870", "-0.3240", "4.9608", "-0.0509"]
