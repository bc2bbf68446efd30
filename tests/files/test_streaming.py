"""Large files and sets of files. The `streamed` fixture makes a small file count as large."""

import errno
import gc
import gzip
import os
import pickle
from pathlib import Path

import polars as pl
import pytest
from files.reading import load, read

from slopewise.errors import DataError
from slopewise.language.catalogue import word
from slopewise.sources.files import open_files
from slopewise.sources.files.formats import typed
from slopewise.sources.files.formats.store import spool

N, FAR = 20_000, 12_345
X = [float(i % 97) for i in range(N)]


def table(far=None, sep=",", row="{g}{sep}{x}{sep}7"):
    rows = [row.format(g=f"g{i % 5}", x=i % 97, sep=sep) for i in range(N)]
    if far:
        rows[FAR] = far
    return "\n".join([sep.join("gxy"), *rows, ""])


@pytest.mark.usefixtures("streamed")
class TestALargeFile:
    @pytest.mark.parametrize(
        "content",
        [
            table().encode(),
            table().replace("\n", "\r").encode(),
            table().replace("\n", "\r\n").encode(),
            table(sep="   ").encode(),
            table().replace("g1", "서울").encode("cp949"),
            table().encode("utf-16"),
            gzip.compress(table().encode(), mtime=0),
            ("Title\n\n" + table() + f"Total,{sum(X)},2\n\nSource: none\n").encode(),
            table(row='"{g}\n1,2,""3""\n",{x},7').encode(),
            table(row='"\n{g},\n",{x},""').encode(),
            table(row='{g} 5" disk,{x},7').encode(),
            "".join(f'{{"x": {x}}}\n' for x in X).encode(),
        ],
        ids=lambda content: str(content[:24]),
    )
    def test_is_read_in_parts_that_pickle(self, write, content, monkeypatch):
        monkeypatch.chdir(write(content).parent)
        found = open_files("table.csv")
        parts = pickle.loads(pickle.dumps(found.partitions(["x"])))
        monkeypatch.chdir("..")
        assert len(parts) > 3 and not found.in_memory
        assert len(pickle.dumps(parts[1])) < 2000
        loaded = [part.load().columns["x"].values.tolist() for part in reversed(parts)]
        assert [x for values in reversed(loaded) for x in values] == X

    @pytest.mark.parametrize(("far", "sep"), [("g1,0.5,7", ","), ("g1;0,5;7", ";")])
    def test_may_have_its_first_decimal_far_down(self, write, far, sep):
        path = write(table(far, sep))
        assert load(path, ["x"])[0]["x"] == [*X[:FAR], 0.5, *X[FAR + 1 :]]
        assert read(path)[0]["x"].to_list() == [*X[:FAR], 0.5, *X[FAR + 1 :]]

    @pytest.mark.parametrize(
        ("far", "cause"),
        [
            ("g1,oops,7", "mostly numbers"),
            ("g1,1.200,7", "ambiguous"),
            ("g1,5%,7", "same unit"),
            ("g1,1,7,8", "ragged"),
            ("g1,1,7,8\ng1,1", "ragged"),
            ('"g1,1,7', "quote"),
        ],
    )
    def test_has_a_fault_far_down_named_by_line(self, write, far, cause):
        with pytest.raises(DataError, match=cause) as raised:
            load(write(table(far).replace("\n", "\r\n")), ["x"])
        assert f"line {FAR + 2} of" in str(raised.value)

    def test_loses_a_total_far_down_with_a_note(self, write):
        frame, note = read(write(table(f"Total,{sum(X[:FAR]):.0f},7")))
        assert frame["x"].to_list() == X[:FAR] + X[FAR + 1 :]
        assert "1 summary row" in note

    @pytest.mark.parametrize(("cell", "kind"), [("5", int), ("0.5", float), ("A5", str)])
    def test_has_labels_of_one_type(self, write, cell, kind):
        assert set(map(type, load(write(table(f"g1,{cell},7")), [], ["x"])[0]["x"])) == {kind}

    def test_is_read_on_until_a_column_is_clear(self, write):
        path = write(table("13/01/2024,word,7", row="02/01/2024,,7"))
        values = load(path, ["g", "x"])[0]
        assert (set(values["g"]), set(values["x"])) == ({19724, 19735}, {None, "word"})

    def test_keeps_to_max_rows_and_locates_them(self, write):
        path = write(table())
        parts = open_files(path).partitions(["x"], max_rows=500)
        sizes = [part.load().size for part in parts]
        assert sum(sizes) == N and max(sizes) < 550
        assert word(parts[7].locate(3), "en") == f"line {sum(sizes[:7]) + 5} of {path}"

    @pytest.mark.parametrize("pack", [bytes, gzip.compress])
    def test_must_not_change(self, write, pack):
        path = write(pack(table().encode()))
        parts = open_files(path).partitions(["x"])
        os.utime(path, ns=(0, 0))
        with pytest.raises(DataError, match="has changed"):
            parts[0].load()
        path.unlink()
        with pytest.raises(DataError, match="no longer"):
            parts[0].load()

    def test_leaves_no_unpacked_copy(self, write):
        parts = open_files(write(gzip.compress(table().encode()))).partitions(["x"])
        copy = Path(parts[0].shared.block.grid.store.path)
        gc.collect()
        assert copy.exists()
        del parts
        gc.collect()
        assert not copy.exists()

    @pytest.mark.parametrize("max_rows", [None, 700])
    def test_of_parquet_is_read_in_spans(self, tmp_path, monkeypatch, max_rows):
        monkeypatch.setattr(typed, "SPAN_CELLS", 1100)
        pl.DataFrame({"x": X}).write_parquet(path := tmp_path / "x.parquet", row_group_size=1000)
        values, chunks = load(path, ["x"], max_rows=max_rows)
        assert values["x"] == X
        assert max(chunk.size for chunk in chunks) == (544 if max_rows else 1024)
        last = pickle.loads(pickle.dumps(open_files(path).partitions(["x"], (), max_rows)[-1]))
        assert last.load().columns["x"].values[-1] == X[-1]


def test_a_small_file_outlives_its_deletion(write):
    path = write(table())
    found = open_files(path)
    path.unlink()
    parts = found.partitions(["x"], ["g"], max_rows=3000)
    assert found.in_memory and [part.load().size for part in parts] == [3000] * 6 + [2000]
    assert word(parts[1].locate(0), "en") == f"line 3002 of {path}"


def test_a_small_file_is_judged_by_every_cell(write):
    path = write(table('g1,"0,5",7', row="{g},{x},7777777777777"))
    assert load(path, ["x"])[0]["x"][FAR] == 0.5


@pytest.mark.parametrize("large", [False, True])
def test_files_are_read_as_one(write, tmp_path, request, large):
    if large:
        request.getfixturevalue("streamed")
    for i, text in enumerate(["a,b\n1,\n", "", "a,b\n", "b,a\nx,2.5\n", "Title\na;b\n3;y\n"]):
        write(text, f"part{i}.csv")
    assert load(tmp_path / "part*.csv", ["a", "b"])[0] == {"a": [1, 2.5, 3], "b": [None, "x", "y"]}
    with pytest.raises(DataError, match=r"part0\.csv has 'b', and .*other\.csv does not"):
        open_files([tmp_path / "part0.csv", write("a,c\n1,2\n", "other.csv")])


def test_typed_files_must_agree_in_kind(tmp_path):
    for name, values in {"a": [1], "b": [2.5], "c": [None], "d": ["x"]}.items():
        pl.DataFrame({"v": values}).write_parquet(tmp_path / f"{name}.parquet")
    assert load(tmp_path / "[abc].parquet", [], ["v"])[0]["v"] == [1.0, 2.5, None]
    with pytest.raises(DataError, match="different types"):
        load(tmp_path / "*.parquet", ["v"])


@pytest.mark.usefixtures("streamed")
def test_a_loaded_block_is_freed_without_the_garbage_collector(write):
    """Otherwise memory grows with the file, since the collector counts objects and not bytes."""
    parts = open_files(write(table())).partitions(["x", "g"])
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is pl.Series for each in gc.get_objects())
        assert sum(part.load().size for part in parts) == N
        assert sum(type(each) is pl.Series for each in gc.get_objects()) == before
    finally:
        gc.enable()


def test_a_file_that_is_named_twice_is_refused(write, tmp_path):
    first, second = write("x,y\n1,2\n", "m1.csv"), write("x,y\n3,4\n", "m10.csv")
    with pytest.raises(DataError, match=r"m1\.csv is among the files twice"):
        open_files([tmp_path / "m1*.csv", first])
    (tmp_path / "newest.csv").symlink_to(second)
    with pytest.raises(DataError, match=r"newest\.csv is among the files twice"):
        open_files(tmp_path / "*.csv")


def test_the_pattern_offered_for_a_folder_reads_its_files(tmp_path):
    for year in (2023, 2024):
        (tmp_path / f"year={year}").mkdir()
        pl.DataFrame({"x": [year]}).write_parquet(tmp_path / f"year={year}" / "0.parquet")
    (tmp_path / "_SUCCESS").touch()
    with pytest.raises(DataError, match="is a folder") as refusal:
        open_files(tmp_path)
    assert read(str(refusal.value).split('"')[1])[0]["x"].to_list() == [2023, 2024]


def test_a_header_that_comes_again_is_named(write, streamed):
    with pytest.raises(DataError, match=f"comes again on line {N + 2} "):
        read(write(table() + table()))


def test_a_copy_that_does_not_fit_names_the_temporary_folder():
    def pieces():
        yield b"x,y\n"
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(DataError, match="set TMPDIR"):
        spool("rows.csv.gz", pieces(), keep=0)
