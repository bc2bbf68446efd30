"""Real processes: Ctrl-C, and the progress bar on a terminal."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

pty = pytest.importorskip("pty")

# The command, with a draft half written when it meets a call that no signal can interrupt.
STUCK = """
import hashlib, signal, time
from slopewise.cli.main import main
from slopewise.present.render import frames

def pieces(tables):
    yield from ("a", "b")
    print("writing", flush=True)
    {stuck}

frames.csv_pieces = pieces
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""

SLOW_PASS = """
import time
from slopewise.engines import progress, threads
progress.PATIENCE_SECONDS = 0
list(threads.THREADS.map(time.sleep, [0.01] * 4))
"""


@pytest.mark.parametrize(
    "stuck", ["time.sleep(600)", "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"]
)
def test_ctrl_c_leaves_nothing(stuck, examples, tmp_path):
    words = ["fit", examples / "boston.csv", "MEDV ~ RM", "-o", tmp_path / "fit.csv"]
    command = [sys.executable, "-c", STUCK.format(stuck=stuck), *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"writing\n"
            assert list(tmp_path.iterdir())
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert b"Traceback" not in errors
    assert not list(tmp_path.iterdir())


def test_ctrl_c_removes_the_copy_of_standard_input(tmp_path):
    command = [sys.executable, "-c", STUCK.format(stuck="pass"), "fit", "-", "y ~ x"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
        process.stdin.write(b"x,y\n" + b"1,2\n" * 10_000_000)
        process.stdin.flush()
        assert list(tmp_path.iterdir())
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    assert not list(tmp_path.iterdir())


def on_a_terminal(**variables):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm-256color", "LANG": "C.UTF-8", **variables}
    subprocess.run([sys.executable, "-c", SLOW_PASS], stderr=theirs, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    return shown.decode()


def test_the_bar_is_drawn_and_erased_on_a_terminal():
    shown = on_a_terminal()
    assert re.search(r"25% 0:\d\d \x1b\[38.*━", shown)
    assert re.search(r"\r +\r$", shown)


def test_no_color():
    shown = on_a_terminal(NO_COLOR="1")
    assert "25%" in shown
    assert "\x1b" not in shown


def test_a_pipe_gets_no_bar():
    assert subprocess.run([sys.executable, "-c", SLOW_PASS], capture_output=True).stderr == b""
