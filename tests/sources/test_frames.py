import subprocess
import sys
import tracemalloc
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

import slopewise as sw
from slopewise.errors import DataError, OptionError
from slopewise.language.catalogue import word
from slopewise.sources.files.options import Settings
from slopewise.sources.frames import array_table, frame_table
from slopewise.sources.open import open_table

NAN = np.nan
SEOUL = ZoneInfo("Asia/Seoul")


def decoded(column):
    assert column.values.dtype == np.int32
    assert len(set(column.levels)) == len(column.levels)
    return [None if code < 0 else column.levels[code] for code in column.values]


def read(table, name, max_rows=None):
    columns = [part.load().columns[name] for part in table.partitions([name], (), max_rows)]
    assert {column.kind for column in columns} == set(table.kinds([name]))
    if columns[0].kind == "text":
        return [value for column in columns for value in decoded(column)]
    assert all(column.values.dtype == np.float64 for column in columns)
    return np.concatenate([column.values for column in columns])


def read_labels(table, name, max_rows=None):
    parts = table.partitions([], [name], max_rows)
    return [value for part in parts for value in decoded(part.load().labels[name])]


class Stream:
    """Offers nothing but the Arrow stream protocol."""

    def __init__(self, values):
        self.__arrow_c_stream__ = pa.table({"v": values}).__arrow_c_stream__


CONTAINERS = {
    "list": lambda values: {"v": values},
    "polars": lambda values: pl.DataFrame({"v": values}),
    "lazy": lambda values: pl.LazyFrame({"v": values}),
    "pandas": lambda values: pd.DataFrame({"v": pd.array(values)}),
    "pandas objects": lambda values: pd.DataFrame({"v": pd.Series(values, dtype=object)}),
    "pandas on arrow": lambda values: pa.table({"v": values}).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": lambda values: pa.table(
        {"v": pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]])}
    ),
    "record batch": lambda values: pa.record_batch({"v": values}),
    "stream": Stream,
}
VALUES = {
    "floats": ([1.5, None, -2.0], "number", [1.5, NAN, -2]),
    "large integers": ([2**60 + 1, None, 2**60], "number", [2.0**60, NAN, 2.0**60]),
    "decimals": ([Decimal("0.30"), None, Decimal("1.10")], "number", [0.3, NAN, 1.1]),
    "booleans": ([True, None, False], "boolean", [1, NAN, 0]),
    "dates": ([date(2024, 1, 1), None, date(1969, 12, 31)], "date", [19723, NAN, -1]),
    "times": ([datetime(1970, 1, 2, 6), None, datetime(2024, 1, 1)], "date", [1.25, NAN, 19723]),
    "zoned": ([datetime(1970, 1, 2, 21, tzinfo=SEOUL), None], "date", [1.5, NAN]),
    "durations": ([timedelta(hours=36), None, timedelta(0)], "number", [1.5, NAN, 0]),
    "text": (["나", None, "가", "나"], "text", ["나", None, "가", "나"]),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("case", VALUES)
def test_every_library_gives_the_same_column(container, case):
    values, kind, expected = VALUES[case]
    table = open_table(CONTAINERS[container](values))
    assert table.kinds(["v"]) == (kind,)
    labels = {"decimals": [0.3, None, 1.1], "durations": ["1 day, 12:00:00", None, "0:00:00"]}
    for max_rows in (None, 1):
        assert_array_equal(read(table, "v", max_rows), expected)
        assert read_labels(table, "v", max_rows) == labels.get(case, values)


@pytest.mark.parametrize("container", CONTAINERS)
def test_long_text_keeps_its_values(container):
    rng = np.random.default_rng(1)
    values = [None if i == 0 else f"level {i}" for i in rng.integers(0, 300, 5000)]
    table = open_table(CONTAINERS[container](["first", *values]))
    assert read(table, "v") == read(table, "v", 1500) == ["first", *values]


@pytest.mark.parametrize("size", [0, 1, 255, 3000])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i8", "u8", ">i4", "f4", "f8", "U", "T", "O"])
@pytest.mark.parametrize("spread", [5, 2**62])
def test_labels_decode_to_the_values(size, dtype, spread):
    rng = np.random.default_rng(size)
    values = rng.choice(rng.integers(-spread, spread, size // 2 + 1), size * 2)
    values = (values / 3 if dtype[0] == "f" else values).astype(dtype)[::2]
    assert read_labels(frame_table({"v": values}), "v") == values.tolist()


def test_signed_zeros_are_one_label_and_nanoseconds_are_not():
    zeros = np.tile([0.0, -0.0, 0.5], 200)
    assert read_labels(frame_table({"v": zeros}), "v") == zeros.tolist()
    instants = np.array([1001, 1002]).astype("M8[ns]")
    assert len(set(read_labels(frame_table({"v": instants}), "v"))) == 2


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"v": pd.Categorical(["1", None, "2"], ["0", "2", "1"])}),
        pl.DataFrame({"v": ["1", None, "2"]}, {"v": pl.Enum(["0", "2", "1"])}),
        pa.table({"v": pa.DictionaryArray.from_arrays([2, None, 1], ["0", "2", "1"])}),
    ],
)
def test_a_declared_order_is_kept_and_never_refused(data):
    column = frame_table(data).partitions(["v"])[0].load().columns["v"]
    assert (column.levels, column.declared) == (["0", "2", "1"], True)
    assert decoded(column) == ["1", None, "2"]


@pytest.mark.parametrize("repeats", [1, 1000])
def test_polars_categoricals_share_no_levels(repeats):
    other = pl.Series(["elsewhere"], dtype=pl.Categorical)
    values = ["2", None, "1"] * repeats
    table = frame_table(pl.DataFrame({"v": values}, {"v": other.dtype}))
    column = table.partitions(["v"])[0].load().columns["v"]
    assert (sorted(column.levels), column.declared, decoded(column)) == (["1", "2"], False, values)


def test_other_pandas_columns():
    frame = pd.DataFrame(
        {
            0: np.array([10, 120], np.int8),
            "sparse": pd.arrays.SparseArray([NAN, 2.0]),
            "flag": pd.Series([True, NAN], dtype=object),
            "text": pd.array(["a", None], dtype="string[python]"),
            "mixed": pd.Series([np.float32(0.5), pd.NA], dtype=object),
        }
    )
    table = frame_table(frame)
    assert table.kinds(table.names) == ("number", "number", "boolean", "text", "number")
    for name, expected in zip(
        table.names, [[10, 120], [NAN, 2], [1, NAN], ["a", None], [0.5, NAN]]
    ):
        assert_array_equal(read(table, name), expected)


@pytest.mark.parametrize("container", ["list", "polars", "lazy", "pandas", "arrow"])
def test_numbers_stored_as_text_are_refused(container):
    where = "index 2" if container == "pandas" else "row 3"
    stray = open_table(CONTAINERS[container](["1.5", "2", "n/a", None, "4"]))
    with pytest.raises(DataError, match=rf"'v' is mostly numbers.*{where} holds 'n/a'.*C\(v\)"):
        read(stray, "v")
    assert read_labels(stray, "v") == ["1.5", "2", "n/a", None, "4"]
    with pytest.raises(DataError, match=r"stored as text.*'1e3'"):
        read(open_table(CONTAINERS[container](["1e3", "2"])), "v")
    assert read(open_table(CONTAINERS[container](["1", "a", "b"])), "v") == ["1", "a", "b"]


def test_stray_text_is_found_far_down_and_among_missing_values():
    values = [0.5] * 100_000
    values[99_998] = "oops"
    with pytest.raises(DataError, match="row 99999 holds 'oops'"):
        read(frame_table({"v": values}), "v")
    with pytest.raises(DataError, match="'7' in row 2"):
        read(frame_table(pl.DataFrame({"v": [None, "7", *[None] * 9000]})), "v")


@pytest.mark.parametrize("library", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_an_unusable_column_is_an_error_only_when_asked_for(library):
    table = open_table(library({"x": [1.0, 2.0], "nested": [{"a": 1}, {"a": 2}]}))
    assert_array_equal(read(table, "x"), [1, 2])
    with pytest.raises(DataError, match="'nested' holds values"):
        table.kinds(["nested"])


def test_a_repeated_name_is_an_error_only_when_asked_for():
    table = frame_table(pd.DataFrame([[1, 2, 3]], columns=["a", "b", "a"]))
    assert_array_equal(read(table, "b"), [2])
    with pytest.raises(DataError, match="2 columns named 'a'"):
        table.kinds(["a"])


def test_a_series_is_aligned_by_label_or_refused():
    frame = pd.DataFrame({"x": [1.0, 2, 3]}, index=list("abc"))
    assert_array_equal(read(frame_table(frame, {"w": frame.x[::-1]}), "w"), [1, 2, 3])
    assert_array_equal(read(array_table(frame, frame.x[::-1].rename("y")), "y"), [1, 2, 3])
    assert_array_equal(read(frame_table({"x": frame.x, "z": frame.x[::-1]}), "z"), [1, 2, 3])
    for index, message in [("abd", "lacks the data's label 'c'"), ("aab", "repeat")]:
        with pytest.raises(DataError, match=message):
            frame_table(frame, {"w": pd.Series([1, 2, 3], list(index))})
    with pytest.raises(DataError, match="'w' has 2 values, but the data has 3 rows"):
        frame_table(frame, {"w": [1, 2]})
    repeated = frame.set_axis([0, 1, 0])
    table = frame_table(repeated, {"w": repeated.x})
    assert table.index is repeated.index
    assert (
        word(table.partitions(["w"])[0].locate(2), "en") == "the row with index 0 (at position 2)"
    )


@pytest.mark.parametrize(
    ("x", "y", "names"),
    [
        ([1, 2], (5, 6), ("x", "y")),
        ([[1, 3], [2, 4]], np.array([[5], [6]]), ("x1", "x2", "y")),
        (np.asfortranarray([[1.0, 3], [2, 4]]), range(5, 7), ("x1", "x2", "y")),
        (pl.Series("dose", [1, 2]), pl.DataFrame({"effect": [5, 6]}), ("dose", "effect")),
        (pd.DataFrame({"y": [1, 2]}), pd.Series([5, 6]), ("y", "y_")),
        (np.array([(1, 3), (2, 4)], "i1,f8"), pa.array([5, 6]), ("f0", "f1", "y")),
    ],
)
def test_arrays(x, y, names):
    table = array_table(x, y, {"w": [7, 8]})
    assert table.names == (*names, "w")
    assert [list(read(table, name)) for name in (names[0], names[-1])] == [[1, 2], [5, 6]]


def test_masked_values_are_missing():
    x = np.ma.masked_equal([[1.0, 9], [2, 4]], 9)
    table = array_table(x, np.ma.masked_equal([9, 6], 9))
    assert_array_equal([read(table, name) for name in table.names], [[1, 2], [NAN, 4], [NAN, 6]])
    assert x.data[0, 1] == 9


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1, 2], [3]], [1, 2], "differ in length"),
        ([1, 2], np.ones((2, 2)), "'y' has shape"),
        (np.ones((2, 2, 2)), [1, 2], "x has shape"),
        ("dose", [1], "type str"),
        ([1, 2], [1], "1 values"),
    ],
)
def test_bad_arrays(x, y, message):
    with pytest.raises(DataError, match=message):
        array_table(x, y)


def test_bad_data_and_options():
    with pytest.raises(DataError, match="x= and y="):
        open_table(np.ones(3))
    with pytest.raises(OptionError, match="already a frame"):
        open_table({"x": [1]}, Settings(sep=";"))
    for streamed in ("data.csv", pl.LazyFrame({"x": [1]})):
        with pytest.raises(OptionError, match="column's name"):
            open_table(streamed, None, {"w": [1]})


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: {"v": x},
        lambda x: pd.DataFrame({"v": x}, copy=False),
        lambda x: pl.DataFrame({"v": x}),
        lambda x: pl.concat([pl.DataFrame({"v": part}) for part in np.split(x, 3)], rechunk=False),
        lambda x: pa.table({"v": pa.chunked_array(np.split(x, 3))}),
    ],
)
def test_floats_are_not_copied(wrap):
    x = np.arange(300_000.0)
    table = frame_table(wrap(x))
    for part in table.partitions(["v"]):
        assert np.shares_memory(part.load().columns["v"].values, x)
    assert_array_equal(read(table, "v"), x)


@pytest.mark.parametrize(("rows", "count"), [(0, 1), (60_000, 1), (70_000, 2), (10**7, 8)])
def test_views_make_few_partitions(rows, count):
    constant = np.broadcast_to(1.0, rows)
    parts = array_table(constant, constant).partitions(["x", "y"])
    assert len(parts) == count
    assert sum(part.load().size for part in parts) == rows


def test_conversion_takes_a_few_megabytes():
    table = frame_table({"v": np.broadcast_to(np.int8(1), 10**7)})
    tracemalloc.start()
    rows = sum(part.load().size for part in table.partitions(["v"], ["v"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 10**7
    assert peak < 10e6


def test_a_lazy_query_runs_once_per_pass_on_the_used_columns():
    seen = []

    def spy(series):
        seen.append(len(series))
        return series

    query = pl.LazyFrame({"^x$": np.arange(1000.0), "z": 1.0, "bad": "a"}).with_columns(
        pl.col("z").map_batches(spy, pl.Float64, is_elementwise=True), pl.col("bad").cast(float)
    )
    parts = open_table(query).partitions(["^x$", "z"], max_rows=100)
    for passes in (1, 2):
        assert [word(part.locate(0), "en") for part in parts] == [
            f"row {i + 1}" for i in range(0, 1000, 100)
        ]
        assert sum(seen) == 1000 * passes
    with pytest.raises(DataError, match="query failed"):
        read(open_table(query), "bad")
    assert len(read(open_table(query.filter(False)), "z")) == 0


def test_a_dask_frame_loads_in_process():
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "g": list("bbca"), 7: [0.5] * 4})
    lazy = dd.from_pandas(frame, 4)
    table = open_table(lazy[lazy.x != 2])
    assert_array_equal(read(table, "x"), [1, 3, 4])
    assert_array_equal(read(table, "7"), [0.5] * 3)
    assert read(table, "g") == read_labels(table, "g") == list("bca")
    assert word(table.partitions(["x"])[3].locate(0), "en") == "the row with index 3 in partition 3"
    for data, declared in [(lazy.astype({"g": "category"}), False), (lazy.categorize("g"), True)]:
        assert open_table(data).partitions(["g"])[0].load().columns["g"].declared is declared
    with pytest.raises(DataError, match="true type"):
        read(open_table(lazy.g.map(len, meta=("g", object)).to_frame()), "g")


def test_no_library_is_imported_unless_the_data_is_its_own():
    script = """
import sys
sys.modules["pyarrow"] = None
from slopewise.sources.open import open_table
def load(data):
    return open_table(data).partitions(["x", "g"], ["x"])[0].load()
data = {"x": [1, None], "g": ["a", "b"]}
load(data)
assert not {"pandas", "polars", "dask"} & set(sys.modules)
import pandas
assert load(pandas.DataFrame(data)).columns["g"].levels == ["a", "b"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "encode",
    [
        lambda g: pa.DictionaryArray.from_arrays(
            g.dictionary_encode().indices, g.unique().drop_null().cast(pa.string_view())
        ),
        lambda g: pc.run_end_encode(g),
        lambda g: pc.run_end_encode(pa.concat_arrays([g, g]))[len(g) :],
        lambda g: pa.RunEndEncodedArray.from_arrays(range(1, 10), g.cast(pa.string_view())),
        lambda g: pa.chunked_array([pc.run_end_encode(g[:4]), pc.run_end_encode(g[4:])]),
    ],
)
def test_arrow_encodings_read_as_their_values(encode):
    g, x = pa.array(["a", "a", "b", None, "b", "c", "c", "c", "a"]), pa.array([1, 1, 2] * 3)
    y = [2.0, 1, 5, 4, 8, 7, 9, 12, 3]
    plain = sw.ols("y ~ x + g", pa.table({"g": g, "x": x, "y": y}))
    encoded = sw.ols("y ~ x + g", pa.table({"g": encode(g), "x": pc.run_end_encode(x), "y": y}))
    assert encoded.tidy().equals(plain.tidy())
