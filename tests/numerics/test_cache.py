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


def test_a_first_run_does_not_wait_for_the_compiler(table, tmp_path):
    (tmp_path / "file").touch()  # with nowhere to write, nothing is compiled in the background
    fit = "-m", "slopewise", "fit", table, "--vcov", "HC3"
    first = python("-X", "importtime", *fit, folder=tmp_path / "file", SLOPEWISE_KERNELS="auto")
    assert b"numba" not in first.stderr
    assert first.stdout == python(*fit, folder=cache.folder()).stdout


def test_the_background_compiles_for_later_runs_and_then_ends(tmp_path):
    program = f"""
import os, sys, threading
from slopewise.numerics.kernel import Kernel
Kernel.busy = True
os.setpriority = lambda *_: None  # a busy machine would keep the test waiting
{SORT}
assert "numba" not in sys.modules
for thread in set(threading.enumerate()) - {{threading.current_thread()}}:
    thread.join()
"""
    (tmp_path / "left-by-another-version.request").write_bytes(b"?")
    done = python("-c", program, folder=tmp_path, SLOPEWISE_KERNELS="auto")
    assert (done.stdout.split(), done.stderr) == ([b"1", b"2", b"0"], b"")
    assert not list(tmp_path.glob("*.request"))
    assert not compiles(tmp_path)


def test_after_the_compile_command_large_jobs_compile_nothing(tmp_path):
    program = """
import sys, numpy as np, polars as pl, slopewise as sw
from slopewise.cli.main import main
from slopewise.numerics.kernel import Kernel
def signatures():
    return {(each.function.__name__, types) for each in Kernel.everyone for types in each.compiled}
main(["compile"], standalone_mode=False)
ahead = signatures()
random, size = np.random.default_rng(0), 300_000
x, z, y = random.normal(size=(3, size))
g, firm = random.choice(list("abc"), size), random.integers(3000, size=size)
data = pl.DataFrame(dict(x=x, z=z, y=y, g=g, firm=firm))
data.write_parquet(sys.argv[1], row_group_size=50_000)
for rows in (data, data.to_pandas(), sys.argv[1]):
    for options in ({}, {"vcov": "HC1"}, {"cluster": "firm"}, {"vcov": "HAC", "lags": 2}):
        str(sw.ols("y ~ x * g + z", rows, **options).summary())
    sw.ols("y ~ x + z", rows, cluster=["firm", "g"]).bse, sw.describe(rows, by="g")
    sw.ols("y ~ x + z", rows).predict(rows, interval="confidence")
    sw.ols_by("y ~ x", rows, "firm").bse, sw.rolling("y ~ x", rows, 50).bse
assert signatures() == ahead, signatures() - ahead
"""
    done = python("-c", program, tmp_path / "t.parquet", folder=cache.folder())
    assert str(cache.folder()).encode() in done.stdout


def test_the_compile_command_says_why_it_cannot(run, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "NUMBA_DISABLE_JIT" in run("compile").stderr
    (tmp_path / "file").touch()
    monkeypatch.setenv("SLOPEWISE_CACHE", str(tmp_path / "file"))
    assert "SLOPEWISE_CACHE" in run("compile").stderr
