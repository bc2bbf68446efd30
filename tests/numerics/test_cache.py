"""The cache of compiled kernels, as whole processes meet it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.numerics import cache

# The smallest kernel, since a test that starts with an empty cache has to compile it.
SORT = """
import numpy as np
from slopewise.numerics.sorting import sort_by_code
print(*sort_by_code(np.array([2, 0, 1], np.int32), 3)[0])
"""


def python(*arguments, folder, **settings):
    settings = {"SLOPEWISE_CACHE": str(folder), "SLOPEWISE_KERNELS": "compiled", **settings}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=os.environ | settings, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done


def compiles(folder, **settings):
    done = python("-c", SORT, folder=folder, **settings)
    assert done.stdout.split() == [b"1", b"2", b"0"]
    assert done.stderr.strip() in (b"", b"slopewise: compiling for this machine (once)...")
    return bool(done.stderr)


@pytest.fixture
def table(tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 1_000_000))
    pl.DataFrame({"x": x[0], "y": x[1]}).write_parquet(tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


def test_a_damaged_cache_of_kernels_is_rebuilt(table, tmp_path):
    fit, folder = ("-m", "slopewise", "fit", table), tmp_path / "cache"
    first = python(*fit, folder=folder)
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    second, third = python(*fit, folder=folder), python(*fit, folder=folder)
    assert first.stdout == second.stdout == third.stdout
    assert [done.stderr.count(b"compiling") for done in (first, second, third)] == [1, 1, 0]


def test_any_damage_is_noticed(tmp_path):
    cache.write(path := tmp_path / "a.kernel", b"machine code")
    whole = path.read_bytes()
    assert cache.read(path) == b"machine code"
    for place in range(len(whole)):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            path.write_bytes(damaged)
            assert cache.read(path) is None
    (other := tmp_path / "b.kernel").write_bytes(whole)
    assert cache.read(other) is None


def test_several_processes_mend_one_cache(tmp_path):
    assert compiles(tmp_path)
    [file] = tmp_path.iterdir()
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 4] ^= 16
    file.write_bytes(damaged)
    with ThreadPoolExecutor(3) as pool:
        assert any(list(pool.map(compiles, [tmp_path] * 3)))
    assert not compiles(tmp_path)
    assert list(tmp_path.iterdir()) == [file]


def test_reinstalling_keeps_the_cache_and_a_changed_kernel_does_not(tmp_path):
    assert compiles(tmp_path / "cache")
    copy = tmp_path / "elsewhere" / "slopewise"
    shutil.copytree(Path(sw.__file__).parent, copy, copy_function=shutil.copyfile)
    assert not compiles(tmp_path / "cache", PYTHONPATH=str(copy.parent))
    source = copy / "numerics" / "sorting.py"
    source.write_text(source.read_text("utf-8").replace("code >= 0", "code > -1"), "utf-8")
    assert compiles(tmp_path / "cache", PYTHONPATH=str(copy.parent))


def test_the_key_follows_the_constants_that_a_function_reads():
    def key(limit):
        return cache.key_of([eval("lambda x: x + LIMIT", {"LIMIT": limit})], ())

    assert key(1) == key(1) != key(2)


def test_nowhere_to_write_a_cache(tmp_path):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file" / "cache")


def test_numba_can_be_switched_off(table, tmp_path):
    arguments = "-X", "importtime", "-m", "slopewise", "fit", table
    done = python(*arguments, folder=tmp_path / "cache", NUMBA_DISABLE_JIT="1")
    assert b"1,000,000" in done.stdout
    assert b"numba" not in done.stderr
