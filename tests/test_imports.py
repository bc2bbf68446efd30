"""No module needs itself, even by an import that is lazy or made only for type checkers."""

import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_no_import_cycle_exists():
    graph = grimp.build_graph("slopewise", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "slopewise.features.summary.result" in imports["slopewise.fit"]  # a lazy one is seen
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_a_plain_fit_imports_no_other_estimator_or_covariance():
    code = (
        "import sys, slopewise as sw; str(sw.ols(x=[1, 2, 3, 4], y=[1, 3, 2, 5]));"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {name.removeprefix("slopewise.") for name in done.stdout.split()}
    estimators = {name for name in loaded if name.startswith("estimators.")}
    assert estimators == {"estimators.choice", "estimators.least_squares"}
    assert loaded.isdisjoint({"covariance.cluster", "numba", "matplotlib", "pandas"})
