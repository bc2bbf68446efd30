"""The first large job compiles every kernel that it uses, so the second waits for none."""

import subprocess
import sys

import pytest

TWICE = """
import numpy as np, slopewise as sw
from slopewise.numerics.kernel import Kernel
x, y = np.random.default_rng(0).normal(size=(2, 300_000))
data = dict(x=x, y=y, g=np.arange(len(x)) % 40)
for _ in range(2):
    Kernel.interpreted_seconds = 0.0
    sw.{call}
    print(sum(len(each.compiled) for each in Kernel.everyone), Kernel.interpreted_seconds)
"""


@pytest.mark.parametrize(
    "call", ["ols_by('y ~ x', data, 'g')", "rolling('y ~ x', data, 50, by='g')"]
)
def test_the_second_call_neither_compiles_nor_interprets(call):
    command = [sys.executable, "-c", TWICE.format(call=call)]
    printed = subprocess.check_output(command, timeout=300)
    compiled, _, compiled_later, interpreted = printed.split()
    assert (compiled_later, float(interpreted)) == (compiled, 0)
