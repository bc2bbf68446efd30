"""A command loses no file, and says why it cannot write one."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import slopewise as sw

ROWS = "y,x\n1,1\n3,2\n2,3\n5,4\n"
SMALL_DISK = """
import resource
from slopewise.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
main()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("1.csv", "2.csv"):
        (tmp_path / name).write_text(ROWS)
    return tmp_path


@pytest.mark.parametrize("pattern", ["*.csv", "**/[12].csv"])
def test_a_file_of_a_pattern_is_not_written_over(run, folder, pattern):
    assert "--output would replace 2.csv" in run("fit", pattern, "y ~ x", "-o", "2.csv").stderr
    assert (folder / "2.csv").read_text() == ROWS


def test_two_outputs_cannot_share_a_file(run, folder):
    result = run("fit", "1.csv", "y ~ x", "--save", "fit.json", "-o", folder / "fit.json")
    assert "--output and --save both name" in result.stderr
    assert not (folder / "fit.json").exists()


def test_no_output_is_written_if_another_has_no_place(run, folder):
    result = run("fit", "1.csv", "y ~ x", "--save", "model.json", "-o", "nowhere/fit.txt")
    assert "nowhere does not exist" in result.stderr
    assert not (folder / "model.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_a_disk_that_fills(folder, suffix):
    pl.DataFrame({"x": np.random.default_rng(0).normal(size=5000)}).write_csv("new.csv")
    sw.ols("y ~ x", "1.csv").save("model.json")
    (output := folder / f"scores.{suffix}").write_text("old")
    before = set(folder.iterdir())
    command = [sys.executable, "-c", SMALL_DISK, "predict", "model.json", "new.csv", "-o", output]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stderr.startswith(f"Error: Cannot write {output}: File too large. Make room")
    assert "Traceback" not in done.stderr
    assert (done.returncode, output.read_text(), set(folder.iterdir())) == (1, "old", before)
