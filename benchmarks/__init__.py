"""Times slopewise beside its peers. Run `python -m benchmarks --help`."""

import os

# A race must not share its cores with a compiler. `first_run` times the default behaviour.
os.environ.setdefault("SLOPEWISE_KERNELS", "wait")
