"""Print a Markdown table of every race, or of those whose names match a pattern."""

import argparse
import re
import sys
import warnings
from importlib import import_module

from benchmarks.harness import HEADER, run

SUITES = (
    "headlines",
    "fits",
    "absorbed",
    "instruments",
    "bootstrap",
    "mediation",
    "serial",
    "penalised",
    "features",
    "realistic",
    "reading",
    "commands",
)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("-k", metavar="PATTERN", default="", help="only the jobs that match")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers'
    missed, wrong = [], []
    for suite in options.suites or SUITES:
        print(f"\n### {suite.capitalize()}\n\n{HEADER}", flush=True)
        for name, prepare in import_module(f"benchmarks.{suite}").races():
            if re.search(options.k, name):
                row, met, agreed = run(name, prepare())
                print(row, flush=True)
                missed += [] if met else [name]
                wrong += [] if agreed else [name]
    print(f"\nBelow target: {'; '.join(missed) or 'none'}.")
    print(f"Answers differ: {'; '.join(wrong) or 'none'}.")
    return 1 if wrong else 0


sys.exit(main())
