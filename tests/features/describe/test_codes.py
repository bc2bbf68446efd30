import numpy as np
import polars as pl
import pytest

import slopewise as sw


def notes_on_codes(result):
    return [note for note in result.notes if "codes for missing" in note]


@pytest.mark.parametrize("analyse", [sw.describe, sw.reliability])
@pytest.mark.parametrize("code", [9, 99, -999])
def test_a_code_for_no_answer_is_named(analyse, code):
    items = dict(zip("abc", np.random.default_rng(0).integers(1, 6, (3, 80)).astype(float)))
    items["b"][:4] = items["c"][4:7] = code
    (note,) = notes_on_codes(analyse(items, ["a", "b", "6 - c"]))
    assert f"b = {code}, 6 - c = {6 - code}." in note or (code == 9 and "b = 9" in note)


@pytest.mark.parametrize("analyse", [sw.describe, sw.reliability])
@pytest.mark.parametrize("points", [2, 5, 9, 11, 100])
def test_the_ends_of_a_scale_are_not_taken_for_codes(analyse, points):
    items = dict(zip("abc", np.random.default_rng(0).integers(0, points + 1, (3, 400))))
    assert not notes_on_codes(analyse(items, ["a", "b", "c"]))


@pytest.mark.parametrize("by", [None, "g"])
def test_a_code_is_found_in_long_columns_with_nulls(by):
    random, size = np.random.default_rng(0), 40_000
    answers = random.integers(1, 6, size).astype(float)
    answers[:50], answers[50::7] = 99, np.nan
    whole = pl.DataFrame({"q": answers, "g": random.integers(2, size=size)}, nan_to_null=True)
    halves = whole.cast(pl.Int64).iter_slices(size // 2)
    result = sw.describe(pl.concat(halves, rechunk=False)[3:], "q", by)
    assert "q = 99" in notes_on_codes(result)[0]
    right = sw.describe({"q": answers[3:], "g": whole["g"].to_numpy()[3:]}, "q", by)
    assert result.tidy().equals(right.tidy())
