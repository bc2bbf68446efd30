"""Every function on the survey of wages. Each time includes the fit, and any reading or coding.

A job that no peer does is raced against one plain fit, so its target is a budget: 0.2 is five fits.
"""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import fereg
import numpy as np
import pandas as pd
import pingouin
import polars as pl
import polars_ds
import polars_ols  # noqa: F401 (it adds the least_squares namespace)
import statsmodels.api as sm
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import cross_val_score

import slopewise as sw
from benchmarks import data, peers, survey
from benchmarks.features import checks_by_statsmodels, figures_of_checks
from benchmarks.harness import Race
from benchmarks.survey import FORMULA, ITEMS, NUMBERS, SIZES

TARGET = 2
FACTORS = ["sex", "schooling", "region"]
USED = ["wage", "age", "hours", "tenure", "hired", "weight", *FACTORS]
PEERS_FORMULA = "y ~ log_hours + age + age2 + days + tenure * sex + schooling + region"
SHORT_FORMULA = "log(wage) ~ log(hours) + age"
SHORT_TERMS = [pl.col("hours").log(), pl.col("age").cast(pl.Float64)]


@dataclass
class Survey:
    """The survey in the form that a user has it, and what each library then makes of it."""

    rows: int
    form: str

    @cached_property
    def given(self) -> Any:
        table = survey.frame(self.rows)
        if self.form == "CSV":
            return survey.file(self.rows)
        return table.to_pandas() if self.form == "pandas" else table

    def fit(self, formula: str = FORMULA, **options: Any) -> sw.Fit:
        return sw.ols(formula, self.given, **{"weights": "weight", **options})

    def in_polars(self, columns: list[str]) -> pl.DataFrame:
        if self.form == "CSV":
            return pl.read_csv(self.given, columns=columns, try_parse_dates=True).select(columns)
        return pl.from_pandas(self.given[columns]) if self.form == "pandas" else self.given[columns]

    def in_pandas(self, columns: list[str]) -> pd.DataFrame:
        return self.given[columns] if self.form == "pandas" else self.in_polars(columns).to_pandas()

    def prepared(self, *others: str) -> pl.DataFrame:
        """The model's complete rows, with its logs and its dates as numbers."""
        table = self.in_polars([*USED, *others]).drop_nulls()
        return table.select(
            pl.col("wage").log().alias("y"),
            pl.col("hours").log().alias("log_hours"),
            (pl.col("age") ** 2).alias("age2"),
            (pl.col("hired").dt.epoch("d") - 15_000).alias("days"),
            *["age", "tenure", "weight", *FACTORS, *others],
        )

    def coded(self) -> pl.DataFrame:
        """With dummies: the quickest way there is to a peer's design matrix."""
        table = self.prepared().with_columns(by_sex=pl.col("tenure") * (pl.col("sex") == "여성"))
        return table.to_dummies(FACTORS, drop_first=True).cast(pl.Float64)

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """X without its constant, y and the weights. The first column of X is log(hours)."""
        table = self.coded()
        return table.drop("y", "weight").to_numpy(), *table["y", "weight"].to_numpy().T

    def by_statsmodels(self, **options: Any) -> Any:
        x, y, weights = self.arrays()
        return sm.WLS(y, sm.add_constant(x), weights).fit(**options)


def on_hours(fit: sw.Fit, column: str = "std_error") -> float:
    return fit.tidy()[column][fit.terms.index("log(hours)")]


def fit(wages: Survey) -> Race:
    def by_polars_ds() -> float:
        """Its own weights fail on polars 2, so the rows are scaled for it."""
        table, root = wages.coded().with_columns(constant=1.0), pl.col("weight").sqrt()
        table = table.select(pl.exclude("weight") * root)
        report = polars_ds.lin_reg_report(*table.drop("y").columns, target="y")
        return table.select(report).to_series().struct.field("beta")[0]

    def by_polars_ols() -> float:
        table = wages.coded()
        names = table.drop("y", "weight").columns
        return peers.by_polars_ols(table, names, sample_weights="weight")[1]

    rivals = {"polars-ds": by_polars_ds, "polars-ols": by_polars_ols}
    rivals["fereg"] = lambda: _by_fereg(wages).coef()["log_hours"]
    return Race(lambda: on_hours(wages.fit(), "estimate"), rivals, TARGET)


def _by_fereg(wages: Survey, *others: str, **options: Any) -> Any:
    table = wages.prepared(*others).to_pandas()
    return fereg.feols(PEERS_FORMULA, table, weights="weight", **options)


def robust(wages: Survey, kind: str) -> Race:
    def theirs() -> float:
        if kind == "cluster":
            return _by_fereg(wages, "firm", vcov={"CRV1": "firm"}).se()["log_hours"]
        return _by_fereg(wages, vcov=kind, ssc=fereg.ssc(k_adj=False)).se()["log_hours"]

    options = {"cluster": "firm"} if kind == "cluster" else {"vcov": kind}
    return Race(lambda: on_hours(wages.fit(**options)), {"fereg": theirs}, TARGET)


def newey_west(wages: Survey) -> Race:
    theirs = partial(wages.by_statsmodels, cov_type="HAC", cov_kwds={"maxlags": 8})
    rivals = {"statsmodels": lambda: theirs().bse[1]}
    return Race(lambda: on_hours(wages.fit(vcov="HAC", lags=8)), rivals, TARGET)


def after_the_fit(wages: Survey, ours: Callable, theirs: Callable) -> Race:
    rivals = {"statsmodels": lambda: theirs(wages.by_statsmodels())}
    return Race(lambda: ours(wages.fit()), rivals, TARGET)


def _whitened(fit: Any) -> Any:
    """statsmodels has its measures of influence, and most of its tests, only without weights."""
    plain = sm.OLS(fit.model.wendog, fit.model.wexog)
    plain.pinv_wexog, plain.rank = fit.model.pinv_wexog, fit.model.rank
    plain.normalized_cov_params = fit.normalized_cov_params
    return plain.fit()


def _known(values: Any) -> np.ndarray:
    values = np.asarray(values, float)
    return values[~np.isnan(values)]


# What we do with a fit, and what statsmodels does with its own.
AFTER_THE_FIT = {
    "summary": (
        lambda fit: len(str(fit.summary())) and fit.rsquared,
        lambda fit: len(str(fit.summary())) and fit.rsquared,
    ),
    "resid": (lambda fit: _known(fit.resid), lambda fit: fit.resid),
    "test": (
        lambda fit: fit.test("log(hours) = 0.5, tenure:sex[여성] = 0").statistic,
        lambda fit: fit.f_test(f"x1 = 0.5, x{len(fit.params) - 1} = 0").fvalue,
    ),
    "predict": (
        lambda fit: np.max(_known(fit.predict()["upper"])),
        lambda fit: fit.get_prediction().conf_int()[:, 1].max(),
    ),
    "augment": (
        lambda fit: _known(fit.augment()["cooks_d"]),
        lambda fit: _whitened(fit).get_influence().cooks_distance[0],
    ),
    "diagnose": (
        lambda fit: figures_of_checks(fit)[1:],
        lambda fit: checks_by_statsmodels(_whitened(fit), inflation=False)[1:],
    ),
}


def describe(wages: Survey, by: str | None = None) -> Race:
    """The peers count no levels, and do not look for codes of missing values."""
    names, keys = ["count", "mean", "std", "min", "median", "max", "skew"], [by] if by else []

    def by_polars() -> np.ndarray:
        table = wages.in_polars([*NUMBERS, *keys])
        each = [getattr(pl.col(NUMBERS), n)().name.suffix(n) for n in [*names, "kurtosis"]]
        found = table.group_by(by).agg(each).sort(by) if by else table.select(each)
        return found.select(f"{name}std" for name in NUMBERS).to_numpy().T.ravel()

    def by_pandas() -> np.ndarray:
        table = wages.in_pandas([*NUMBERS, *keys])
        if by is None:
            return table.agg([*names, "kurt"]).loc["std"]
        return table.groupby(by).agg([*names, "kurt"]).xs("std", axis=1, level=1).T.values.ravel()

    rivals = {"polars": by_polars, "pandas": by_pandas}
    return Race(lambda: sw.describe(wages.given, NUMBERS, by).tidy()["sd"], rivals, TARGET)


def correlate(wages: Survey, method: str = "pearson", missing: str = "listwise") -> Race:
    """The peers give no tests or intervals."""
    pairs = np.triu_indices(len(NUMBERS), 1)

    def by_polars() -> np.ndarray:
        table = wages.in_polars(NUMBERS)
        if missing == "listwise":
            table = table.drop_nulls()
            table = table.select(pl.all().rank()) if method == "spearman" else table
            return table.corr().to_numpy()[pairs]
        each = (pl.corr(NUMBERS[i], NUMBERS[j], method=method) for i, j in zip(*pairs))
        return table.select(r.alias(str(at)) for at, r in enumerate(each)).row(0)

    def by_pandas() -> np.ndarray:
        table = wages.in_pandas(NUMBERS)
        return (table.dropna() if missing == "listwise" else table).corr(method).to_numpy()[pairs]

    ours = partial(sw.correlate, wages.given, NUMBERS, method=method, missing=missing)
    rivals = {"polars": by_polars, "pandas": by_pandas}
    return Race(lambda: ours().tidy()["estimate"], rivals, TARGET)


def reliability(wages: Survey) -> Race:
    def theirs() -> float:
        return pingouin.cronbach_alpha(wages.in_pandas(ITEMS), nan_policy="listwise")[0]

    return Race(lambda: sw.reliability(wages.given, ITEMS).alpha, {"pingouin": theirs}, TARGET)


def groups(wages: Survey) -> Race:
    report = polars_ds.lin_reg_report(*SHORT_TERMS, target=pl.col("wage").log(), add_bias=True)

    def theirs() -> np.ndarray:
        table = wages.in_polars(["wage", "hours", "age", "firm"]).drop_nulls()
        fits = table.group_by("firm").agg(report.alias("fit")).sort("firm")
        return fits.explode("fit").unnest("fit")["std_err"].to_numpy()[::3]

    ours = partial(sw.ols_by, SHORT_FORMULA, wages.given, "firm")
    return Race(lambda: np.asarray(ours().bse)[:, 1], {"polars-ds": theirs}, TARGET)


def rolling(wages: Survey) -> Race:
    """polars-ols gives no standard errors, and leaves missing values out in another way."""
    options = {"window_size": 250, "add_intercept": True, "mode": "coefficients"}
    moving = pl.col("wage").log().least_squares.rolling_ols(*SHORT_TERMS, **options)

    def theirs() -> None:
        wages.in_polars(["wage", "hours", "age"]).select(moving)

    ours = partial(sw.rolling, SHORT_FORMULA, wages.given, 250)
    return Race(lambda: ours().bse, {"polars-ols": theirs}, TARGET)


def by_scikit_learn(wages: Survey, ours: Callable, theirs: Callable) -> Race:
    """Each draws its own folds, so their answers are not compared."""

    def rival() -> None:
        x, y, _ = wages.arrays()
        theirs((x - x.mean(axis=0)) / x.std(axis=0), y)

    return Race(lambda: ours(FORMULA, wages.given), {"scikit-learn": rival}, TARGET)


LEARNERS = {
    "cross_validate": (
        lambda *model: sw.ols(*model).cross_validate(),
        lambda x, y: cross_val_score(LinearRegression(), x, y, cv=10),
    ),
    "lasso": (sw.lasso, lambda x, y: LassoCV(cv=10).fit(x, y)),
    "ridge": (sw.ridge, lambda x, y: RidgeCV(np.logspace(-3, 6, 10)).fit(x, y)),
}


def mediate(wages: Survey) -> Race:
    def theirs() -> float:
        table = wages.in_pandas(["wage", "tenure", "hours", "age"])
        found = pingouin.mediation_analysis(table, "tenure", "hours", "wage", "age", n_boot=100)
        return found["coef"].iloc[-1]

    def ours() -> float:
        model = "wage ~ tenure + hours + age", wages.given
        found = sw.mediate(*model, treatment="tenure", mediators="hours", bootstrap=100)
        return found.total_indirect()["estimate"][0]

    return Race(ours, {"pingouin": theirs}, TARGET)


def _drawn(wages: Survey, kind: str) -> None:
    wages.fit().plot(kind).savefig(io.BytesIO())


def _scratch(name: str) -> Path:
    return Path(data.SCRATCH.name, name)


# The jobs that no peer does, each with the number of fits that it may cost at 1M rows.
IN_FITS: dict[str, tuple[Callable[[Survey], Any], float]] = {
    "anova": (lambda w: str(w.fit().anova_summary(2)), 1.5),
    "thesis table": (lambda w: str(w.fit().summary(style="thesis")), 2),
    "CR2": (lambda w: w.fit(cluster="age", vcov="CR2").tidy(), 8),
    "CR3": (lambda w: w.fit(cluster="age", vcov="CR3").tidy(), 6),
    "wild bootstrap": (lambda w: w.fit(cluster="age").test("tenure = 0.01", bootstrap=999), 6),
    "original scale": (lambda w: w.fit().predict(scale="original"), 4),
    "slopes": (lambda w: str(w.fit().slopes()), 3),
    "means": (lambda w: str(w.fit().means("region").pairs()), 3),
    "johnson_neyman": (lambda w: w.fit(f"{FORMULA} + age * q1").johnson_neyman("age", "q1"), 6),
    "transforms": (lambda w: str(w.fit().transforms()), 8),
    "explain": (lambda w: str(w.fit().explain()), 6),
    "compare": (lambda w: str(sw.compare(w.fit(f"{FORMULA} - region"), w.fit())), 4),
    "select": (lambda w: str(sw.select(FORMULA, w.given, weights="weight")), 2),
    "save": (lambda w: w.fit().save(_scratch("model.json")), 3),
    "update": (lambda w: w.fit().update(w.given), 4),
    "scatter plot": (partial(_drawn, kind="scatter"), 5),
    "diagnostic plots": (partial(_drawn, kind="diagnostics"), 8),
    "report": (lambda w: w.fit().report(_scratch("report.html")), 16),
}


def in_fits(wages: Survey, job: Callable[[Survey], Any], budget: float) -> Race:
    def single() -> None:
        wages.fit().tidy()

    return Race(partial(job, wages), {"slopewise, one fit": single}, 1 / budget)


def _with_peers() -> dict[str, Callable[[Survey], Race]]:
    jobs: dict[str, Callable[[Survey], Race]] = {"ols": fit}
    jobs |= {kind: partial(robust, kind=kind) for kind in ("HC3", "cluster")} | {"HAC": newey_west}
    for race, pairs in ((after_the_fit, AFTER_THE_FIT), (by_scikit_learn, LEARNERS)):
        jobs |= {name: partial(race, ours=a, theirs=b) for name, (a, b) in pairs.items()}
    return jobs | {
        "describe": describe,
        "describe by region": partial(describe, by="region"),
        "correlate": correlate,
        "correlate pairwise": partial(correlate, missing="pairwise"),
        "correlate ranks": partial(correlate, method="spearman"),
        "correlate ranks pairwise": partial(correlate, method="spearman", missing="pairwise"),
        "reliability": reliability,
        "ols_by": groups,
        "rolling": rolling,
        "mediate": mediate,
    }


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for rows in SIZES:
        for form in ("pandas", "polars", "CSV"):
            jobs, wages = _with_peers(), Survey(rows, form)
            if rows == SIZES[-1]:  # with fewer, the fixed cost of a plot or a page outweighs a fit
                jobs |= {n: partial(in_fits, job=job, budget=b) for n, (job, b) in IN_FITS.items()}
            for name, prepare in jobs.items():
                yield f"{data.size_name(rows)}, {form}, {name}", partial(prepare, wages)
