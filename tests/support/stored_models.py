"""The stored models of format 2, and the figures that each must go on giving.

To store a new case, run this file. It never rewrites a model that is stored already, and it takes
the figures from the fit itself, before that is saved.
"""

import json
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import slopewise as sw

FOLDER = Path(__file__).resolve().parents[1] / "features/save/stored"
PANEL = {"time": "year", "unit": "firm"}
PREPARED = {"define": ["m = rowmean(x, z, v)", "s = scale(v)"], "subset": "z > -1.5"}
INSTRUMENTED = "y ~ v | x ~ z + I(z^2)"
BOTH = "y ~ v | firm | x ~ z + I(z^2)"


def ols(formula, **options):
    return partial(sw.ols, formula, **options)


def labelled(data):
    data.to_pandas().to_stata("labelled.dta", write_index=False, variable_labels={"x": "Hours"})
    return sw.ols("y ~ x", "labelled.dta")


CASES = {
    "labelled": labelled,
    "weighted": ols("y ~ x * g + offset(v)", weights="w", frequencies="n"),
    "redundant": ols("y ~ x + I(2 * x) + ifelse(v > -1, v, NA)"),
    "smeared": ols("sqrt(y) ~ x"),
    "nearly-perfect": ols("u ~ x", define="u = 2 * x + 1e-12 * v"),
    **{kind: ols("y ~ x + v", vcov=kind) for kind in ("HC0", "HC1", "HC2", "HC3")},
    "newey-west": ols("y ~ x + v", vcov="HAC", lags=2),
    "driscoll-kraay": ols("y ~ x + v", vcov="DK", **PANEL),
    "cluster": ols("y ~ x + v", cluster="firm"),
    "two-way-cluster": ols("y ~ x + v", cluster=["firm", "year"]),
    **{kind: ols("y ~ x + v", vcov=kind, cluster="firm") for kind in ("CR2", "CR3")},
    "splines": ols("y ~ ns(x, df=3) + bs(v, df=4)"),
    "transforms": ols("y ~ poly(x, 2) + center(v) + scale(w) + cut(z, 2)"),
    "prepared": ols("y ~ m + s", **PREPARED),
    "lags": ols("y ~ lag(y) + diff(x) + lead(u)", define="u = v^2", **PANEL),
    "absorbed": ols("y ~ x + g | firm + year", cluster="firm"),
    "instrumented": ols(INSTRUMENTED),
    "instrumented-robust": ols(INSTRUMENTED, vcov="HC1"),
    "absorbed-instrumented": ols(BOTH, cluster="firm"),
    "ar1": ols("y ~ x + v", errors="AR1", **PANEL),
    "ar1-absorbed": ols("y ~ x + v | firm", errors="AR1", **PANEL),
    "ar1-instrumented": ols(INSTRUMENTED, errors="AR1", **PANEL),
    "ar1-absorbed-instrumented": ols(BOTH, errors="AR1", **PANEL),
    "ridge": partial(sw.ridge, "y ~ x + v", penalty=0.1, weights="w"),
    "lasso-of-twins": partial(sw.lasso, "y ~ x + I(2 * x)", penalty=0.1),
    "lasso": partial(sw.lasso, "y ~ ns(x, 3) + g + m", penalty=[1, 0.1, 0.01], **PREPARED),
    "elastic-net-in-time": partial(
        sw.lasso, "y ~ lag(x) + v", penalty=[1, 0.1, 0], l1_ratio=0.5, rule="1se", **PANEL
    ),
}


def sample():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(72), 9)
    z, v, first, error = rng.normal(size=(4, 72))
    x = z + first + 0.2 * firm
    y = 20 + x - v + np.sin(firm) + 0.5 * first + np.convolve(error, [1, 0.5], "same")
    columns = {"x": x, "z": z, "v": v, "y": y, "w": rng.uniform(1, 3, 72)}
    columns |= {"n": rng.integers(1, 4, 72), "g": rng.choice(["a", "b", "c"], 72)}
    return pl.DataFrame({**columns, "firm": firm, "year": 2001 + year})


def figures_of(model, new):
    """Every number that a test holds a model to, by name."""
    found = {"params": model.params, "nobs": model.nobs, "rsquared": model.rsquared}
    if isinstance(model, sw.PenalisedFit):
        found |= {name: getattr(model, name) for name in ("penalty", "penalty_1se", "df_model")}
        found |= {"fitted": model.predict(new)["fitted"], "path": model.path()["estimate"][::7]}
        if not np.isnan(model.penalty_min):
            found |= model.validation().to_dict()
    else:
        names = "bse", "pvalues", "sigma", "df_resid", "fvalue", "f_pvalue"
        found |= {name: getattr(model, name) for name in names}
        predicted = model.predict(new, "confidence", scale="original")
        found |= {name: predicted[name] for name in ("fitted", "lower")}
        with suppress(sw.ModelError):  # only AR(1) errors have it
            found["rho"] = model.rho
        if " ~ z" in model.formula:
            found["first_stage"] = model.first_stage().tidy().select(pl.selectors.float())
    return {name: np.array(values, float).ravel() for name, values in found.items()}


def store_new_cases():
    path, data = FOLDER / "expected.json", sample()
    empty = {"new": data.head(5).to_dict(as_series=False), "models": {}}
    expected = json.loads(path.read_text("utf-8")) if path.exists() else empty
    for name, fit in CASES.items():
        if name not in expected["models"]:
            model = fit(data)
            figures = {key: own.tolist() for key, own in figures_of(model, expected["new"]).items()}
            expected["models"][name] = {"terms": model.terms, "figures": figures}
            model.save(FOLDER / f"{name}.json")
    lines = [f"{json.dumps(name)}: {json.dumps(own)}" for name, own in expected["models"].items()]
    models = ",\n".join(lines)
    path.write_text(f'{{"new": {json.dumps(expected["new"])},\n"models": {{\n{models}\n}}}}\n')


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        store_new_cases()
