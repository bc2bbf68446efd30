"""What only a whole process shows: imports, forks, pipes and consoles."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import slopewise as sw

LARGE_FIT = """
import numpy as np, slopewise as sw
x = np.random.default_rng(0).normal(size=(400_000, 4))
def slope(_=None):
    return sw.ols(x=x[:, 1:], y=x[:, 0]).params[1]
print(slope())
"""


def python(*arguments, **environment):
    environment = {**os.environ, **environment}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done


@pytest.mark.parametrize("command", ["fit", "explain", "diagnose"])
def test_a_small_job_loads_no_heavy_library(examples, command, tmp_path):
    arguments = command, examples / "boston.csv", "MEDV ~ RM"
    done = python("-X", "importtime", "-m", "slopewise", *arguments, SLOPEWISE_CACHE=str(tmp_path))
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "pandas", "pyarrow", "matplotlib", "rich", "dask"}


def test_a_large_fit_leaves_no_kernel_interpreted():
    again = """
from slopewise.numerics.kernel import Kernel
Kernel.interpreted_seconds = 0.0
slope()
print(Kernel.interpreted_seconds)
"""
    assert python("-c", LARGE_FIT + again).stdout.split()[1] == b"0.0"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers():
    forked = "import multiprocessing as m; print(*m.get_context('fork').Pool(2).map(slope, 'ab'))"
    slopes = python("-c", LARGE_FIT + forked).stdout.split()
    assert slopes == slopes[:1] * 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_text_with_gaps_in_a_worker_forked_after_polars_has_run():
    program = """
import multiprocessing, numpy as np, polars as pl, slopewise as sw
x, y = np.random.default_rng(0).normal(size=(2, 100_000))
text = lambda count: [f"n{row % count}" if row % 97 else None for row in range(len(x))]
data = pl.DataFrame({"x": x, "y": y, "g": text(5), "firm": text(5000)}).sort("x")
def error(_=None):
    return sw.ols("y ~ x + g", data, cluster="firm").bse[1]
print(error(), *multiprocessing.get_context("fork").Pool(1).map_async(error, "a").get(60))
"""
    in_parent, in_worker = python("-c", program).stdout.split()
    assert in_worker == in_parent


def test_several_threads_at_once():
    x = np.random.default_rng(0).normal(size=(300_000, 7))
    fits = [lambda j=j: sw.ols(x=x[:, j + 1 :], y=x[:, j]).params.tolist() for j in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda fit: fit(), fits)) == [fit() for fit in fits]


@pytest.mark.parametrize("command", ["fit", "explain", "diagnose"])
def test_a_cp949_console(examples, command):
    arguments = command, examples / "dose-cp949.csv", "--lang", "ko"
    printed = python("-m", "slopewise", *arguments, PYTHONIOENCODING="cp949").stdout.decode("cp949")
    assert "복용량(mg)" in printed
    assert "\\u" not in printed


@pytest.mark.parametrize("format", ["text", "json", "csv"])
def test_a_closed_pipe_is_quiet(examples, format):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "slopewise", "fit", examples / "dose.csv", "--format", format]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.parametrize(
    "command",
    ["fit", "fit --by g", "anova", "diagnose", "effects", "select", "transform", "validate"],
)
def test_notes_reach_the_user_beside_a_csv(run, command):
    rows = "".join(f"{x},{x * x % 7 + 1},a\n" for x in range(20))
    result = run(*command.split(), "-", "y ~ x", "--format", "csv", input=f"x,y,g\n{rows}3,,a\n")
    assert "missing" in result.stderr
    assert "missing" not in result.stdout


def test_version_and_completion(run):
    assert sw.__version__ in run("--version").stdout
    asked = {"_SLOPEWISE_COMPLETE": "bash_complete", "COMP_CWORD": "3"}
    done = python("-m", "slopewise", **asked, COMP_WORDS="slopewise fit f --vc")
    assert done.stdout.strip() == b"plain,--vcov"
