"""How much longer predictions take on the original scale: python -m benchmarks.original_scale"""

from functools import partial

import numpy as np
import polars as pl

import slopewise as sw
from benchmarks.harness import timed

ROWS, COLUMNS = 1_000_000, 10


def main() -> None:
    rng = np.random.default_rng(0)
    data = pl.DataFrame({f"x{j}": rng.normal(size=ROWS) for j in range(COLUMNS)})
    data = data.with_columns(y=(3 + 0.1 * (pl.col("x0") + rng.normal(size=ROWS))).exp())
    print("| Response | Interval | Model's scale, ms | Original, ms | Times as long |")
    print("|---|---|--:|--:|--:|")
    for response in ("log(y)", "sqrt(y)", "I(y^0.3)", "I(1 / y)"):
        fit = sw.ols(f"{response} ~ .", data)
        for interval in ("confidence", "prediction"):
            model, original = (
                1e3 * timed(partial(fit.predict, data, interval, scale=scale), True)[0]
                for scale in ("model", "original")
            )
            times = f"{model:.0f} | {original:.0f} | {original / model:.1f}"
            print(f"| {response} | {interval} | {times} |")


if __name__ == "__main__":
    main()
