"""How often 95% intervals hold the true slope with few, unequal clusters, for the manual.

Run it as `python -m benchmarks.coverage [TRIALS]`.
"""

import sys

import numpy as np

import slopewise as sw

CLUSTERS = (6, 10, 15, 20, 30)
METHODS = ("cluster", "CR2", "CR3", "Wild bootstrap")


def sample(rng: np.random.Generator, clusters: int, treatment: bool) -> dict[str, np.ndarray]:
    """Sizes run from 10 to 100 rows, and a third of the errors' variance is the cluster's own."""
    g = np.repeat(np.arange(clusters), np.geomspace(10, 100, clusters).round().astype(int))
    if treatment:
        x = (rng.permutation(clusters) < round(clusters / 3))[g].astype(float)
    else:
        x = rng.normal(size=clusters)[g] + rng.normal(size=len(g))
    errors = rng.normal(size=clusters)[g] + np.sqrt(2) * rng.normal(size=len(g))
    return {"y": x + errors, "x": x, "g": g}


def coverage(clusters: int, treatment: bool, trials: int) -> np.ndarray:
    """An interval holds the true slope exactly when the test of that slope does not reject."""
    rng, covered = np.random.default_rng([clusters, treatment]), np.zeros(len(METHODS))
    for trial in range(trials):
        fit = sw.ols("y ~ x", sample(rng, clusters, treatment), cluster="g")
        fits = [fit, *[fit.with_vcov(vcov, cluster="g") for vcov in ("CR2", "CR3")]]
        tests = [each.test("x = 1") for each in fits]
        tests.append(fit.test("x = 1", bootstrap=999, seed=trial))
        covered += [test.p_value >= 0.05 for test in tests]
    return covered / trials


def main(trials: int = 2000) -> None:
    print(f"| Predictor | Clusters | {' | '.join(METHODS)} |\n|---|{'--:|' * 5}")
    for treatment, name in ((False, "Continuous"), (True, "Treatment")):
        for clusters in CLUSTERS:
            shares = " | ".join(
                f"{100 * each:.1f}" for each in coverage(clusters, treatment, trials)
            )
            print(f"| {name} | {clusters} | {shares} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
