"""No module needs itself, even by an import that is lazy or made only for type checkers."""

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
