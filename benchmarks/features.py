"""Every other public function, beside the quickest way that a peer gives the same figures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import fereg
import numpy as np
import polars as pl
import polars_ds
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from statsmodels.stats import diagnostic, outliers_influence, stattools

import slopewise as sw
from benchmarks import data
from benchmarks.harness import Race
from benchmarks.headlines import ours
from slopewise.sklearn import OLSRegressor

COUNT = 5
XS, FORMULA = data.predictors(COUNT), data.formula(COUNT)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    yield "HC3, 2M x 10", partial(robust, 2_000_000, "HC3", 10, 3)
    yield "20,000 clusters, 2M x 10", partial(robust, 2_000_000, "cluster", 10, 3)
    yield "50,000 text clusters, 1M x 5", partial(text_clusters, 1_000_000, 50_000)
    yield "two-way clusters, 1M x 5", partial(two_way, 1_000_000)
    yield "two-way clusters, 4M x 5", partial(two_way, 4_000_000)
    yield "predict with intervals, 2M x 10", partial(predict, 2_000_000, 10, 5)
    yield "the same, peer's matrix ready-made", partial(predict, 2_000_000, 10, ready=True)
    yield "augment, 1M x 10", partial(augment, 1_000_000, 10, 5)
    yield "diagnose, 1M x 10", partial(diagnose, 1_000_000, 10, 5)
    yield "stepwise, 1M x 50", stepwise
    yield "ols_by, 20,000 groups of 100 x 3", partial(groups, 2_000_000, 5)
    yield "rolling, 1M x 3, window 250", partial(rolling, 1_000_000, 250, 2)
    yield "rolling, 1M x 3, window 25,000", partial(rolling, 1_000_000, 25_000, 2)
    yield "report, 1M x 10", partial(report, 1_000_000)
    for response in ("log(y)", "sqrt(y)", "I(y^0.3)", "I(1 / y)"):
        for interval in ("confidence", "prediction"):
            name = f"original scale of {response}, {interval}, 1M x 10"
            yield name, partial(original_scale, 1_000_000, response, interval)
    jobs = {
        "summary": summary,
        "resid": residuals,
        **{kind: partial(robust, kind=kind) for kind in ("HC3", "cluster", "HAC")},
        "test": test,
        "anova": anova,
        "predict": predict,
        "augment": augment,
        "diagnose": diagnose,
        "compare": compare,
        "correlate": correlate,
        "cross_validate": cross_validate,
        "ols_by": groups,
        "rolling": rolling,
        "OLSRegressor": regressor,
    }
    for rows in data.SIZES:
        for name, prepare in jobs.items():
            yield f"{data.size_name(rows)}, {name}", partial(_at_size, prepare, rows)


def _at_size(prepare: Callable[[int], Race], rows: int) -> Race:
    return replace(prepare(rows), target=2 if rows >= 100_000 else 1)


def _both(rows: int, count: int = COUNT) -> tuple[Callable, Callable, pl.DataFrame]:
    """Ways to fit one table, by us and by statsmodels. Races include the fit."""
    table = data.frame(rows, count)
    return partial(sw.ols, data.formula(count), table), lambda: _model(table).fit(), table


def _matrix(table: pl.DataFrame) -> np.ndarray:
    return sm.add_constant(table.drop("y").to_numpy())


def _model(table: pl.DataFrame) -> sm.OLS:
    """From arrays, which spares statsmodels its slow formulas."""
    return sm.OLS(table["y"].to_numpy(), _matrix(table))


def summary(rows: int) -> Race:
    def printed(fitting: Callable) -> float:
        fit = fitting()
        return len(str(fit.summary())) and fit.rsquared

    mine, theirs, _ = _both(rows)
    return Race(partial(printed, mine), {"statsmodels": partial(printed, theirs)})


def residuals(rows: int) -> Race:
    mine, theirs, table = _both(rows)
    by_polars = pl.col("y").least_squares.ols(*XS, add_intercept=True, mode="residuals")
    rivals = {
        "statsmodels": lambda: theirs().resid,
        "polars-ols": lambda: table.select(by_polars).to_series().to_numpy(),
    }
    return Race(lambda: mine().resid, rivals)


def robust(rows: int, kind: str, count: int = COUNT, target: float = 1) -> Race:
    table, formula = data.frame(rows, count), data.formula(count)
    frame = data.with_extras(table, clusters=min(20_000, rows // 10)).to_pandas()
    options = {"cluster": "id"} if kind == "cluster" else {"vcov": kind}
    if kind == "HAC":
        options["lags"], frame = 8, table
        chosen = {"cov_type": "HAC", "cov_kwds": {"maxlags": 8}}
        rivals = {"statsmodels": lambda: _model(table).fit(**chosen).bse}
    else:
        vcov = {"CRV1": "id"} if kind == "cluster" else kind
        factors = fereg.ssc(k_adj=kind == "cluster")  # by default it scales HC3 too
        fitted = partial(fereg.feols, formula, frame, vcov=vcov, ssc=factors)
        rivals = {"fereg": lambda: fitted().tidy()["Std. Error"]}
    return Race(lambda: sw.ols(formula, frame, **options).tidy()["std_error"], rivals, target)


def text_clusters(rows: int, clusters: int) -> Race:
    frame = data.with_extras(data.frame(rows, COUNT), clusters=clusters).to_pandas()
    frame["id"] = "firm" + frame["id"].astype(str)
    fitted = partial(fereg.feols, FORMULA, frame, vcov={"CRV1": "id"})
    rivals = {"fereg": lambda: fitted().tidy()["Std. Error"]}
    return Race(lambda: sw.ols(FORMULA, frame, cluster="id").tidy()["std_error"], rivals, 2.5)


def two_way(rows: int) -> Race:
    frame = data.with_extras(data.frame(rows, COUNT)).to_pandas()
    frame["period"] = np.random.default_rng(1).integers(1000, size=rows)
    factors = fereg.ssc(G_df="conventional")  # each of the three meats has its own G
    fitted = partial(fereg.feols, FORMULA, frame, vcov={"CRV1": "id+period"}, ssc=factors)
    mine = partial(sw.ols, FORMULA, frame, cluster=["id", "period"])
    rivals = {"fereg": lambda: fitted().tidy()["Std. Error"]}
    return Race(lambda: mine().tidy()["std_error"], rivals, 2.5)


def test(rows: int) -> Race:
    mine, theirs, _ = _both(rows)
    text = "x1 = x2, x3 = 0"
    rivals = {"statsmodels": lambda: theirs().f_test(text).fvalue}
    return Race(lambda: mine().test(text).statistic, rivals)


def anova(rows: int) -> Race:
    frame = data.frame(rows, COUNT).to_pandas()
    rivals = {"statsmodels": lambda: sm.stats.anova_lm(smf.ols(FORMULA, frame).fit(), typ=2)["F"]}
    return Race(lambda: sw.ols(FORMULA, frame).anova(2)["statistic"], rivals)


def predict(rows: int, count: int = COUNT, target: float = 1, ready: bool = False) -> Race:
    """From models already fitted. `ready` hands statsmodels its design matrix, already built."""
    mine, theirs, table = _both(rows, count)
    fit, peer = mine(), theirs()

    def upper() -> np.ndarray:
        x = peer.model.exog if ready else _matrix(table)
        return peer.get_prediction(x).conf_int(obs=True)[:, 1]

    return Race(lambda: fit.predict(table, "prediction")["upper"], {"statsmodels": upper}, target)


def original_scale(rows: int, response: str, interval: str) -> Race:
    """No peer smears, so the rival is the same prediction on the model's scale."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame({name: rng.normal(size=rows) for name in data.predictors(10)})
    table = table.with_columns(y=(3 + 0.1 * (pl.col("x1") + rng.normal(size=rows))).exp())
    predicted = partial(sw.ols(f"{response} ~ .", table).predict, table, interval)

    def as_fitted() -> None:
        predicted()

    rivals = {"slopewise, model's scale": as_fitted}
    return Race(partial(predicted, scale="original"), rivals, 1 / 2)


def augment(rows: int, count: int = COUNT, target: float = 1) -> Race:
    """statsmodels refits for each row to studentise, so it is given the closed form."""

    def influence() -> np.ndarray:
        fit = theirs()
        found = fit.get_influence()
        r, h = found.resid_studentized_internal, found.hat_matrix_diag
        _ = r * np.sqrt((fit.df_resid - 1) / (fit.df_resid - r**2)) * np.sqrt(h / (1 - h))
        return found.cooks_distance[0]

    mine, theirs, _ = _both(rows, count)
    return Race(lambda: mine().augment()["cooks_d"], {"statsmodels": influence}, target)


def checks_by_statsmodels(fit: Any, inflation: bool = True) -> list[float]:
    """It is spared White's test, whose matrix of products takes gigabytes."""
    x, e = fit.model.exog, fit.resid
    diagnostic.linear_reset(fit, 3, use_f=True)
    diagnostic.acorr_breusch_godfrey(fit, 1)
    stattools.omni_normtest(e), stats.shapiro(e[:5000])
    _ = fit.get_influence().cooks_distance
    for j in range(1, x.shape[1] if inflation else 0):
        outliers_influence.variance_inflation_factor(x, j)
    has_constant = np.ptp(x[:, 0]) == 0
    spread = diagnostic.het_breuschpagan(e, x if has_constant else sm.add_constant(x))
    return [spread[0], stattools.durbin_watson(e), stattools.jarque_bera(e)[0]]


def figures_of_checks(fit: sw.Fit) -> list[float]:
    table = fit.diagnose().tidy()
    found = dict(zip(table["check"], table["statistic"]))
    return [found[name] for name in ("breusch_pagan", "durbin_watson", "jarque_bera")]


def diagnose(rows: int, count: int = COUNT, target: float = 1) -> Race:
    mine, theirs, _ = _both(rows, count)
    rivals = {"statsmodels": lambda: checks_by_statsmodels(theirs())}
    return Race(lambda: figures_of_checks(mine()), rivals, target)


def report(rows: int) -> Race:
    """statsmodels gives only its summary and its checks, with no plot and no derivation."""
    mine, theirs, _ = _both(rows, 10)

    def summary_and_checks() -> None:
        fit = theirs()
        str(fit.summary()), checks_by_statsmodels(fit)

    return Race(lambda: mine().report().to_html(), {"statsmodels": summary_and_checks}, 2)


def compare(rows: int) -> Race:
    mine, theirs, table = _both(rows)

    def nested() -> float:
        full = theirs()
        return full.compare_f_test(sm.OLS(full.model.endog, full.model.exog[:, :3]).fit())[0]

    def compared() -> float:
        return sw.compare(sw.ols("y ~ x1 + x2", table), mine()).tests()["statistic"][0]

    return Race(compared, {"statsmodels": nested})


def correlate(rows: int) -> Race:
    """The peers give no tests or intervals."""
    table = data.frame(rows, COUNT)
    frame, pairs = table.to_pandas(), np.triu_indices(COUNT + 1, 1)
    rivals = {
        "pandas": lambda: frame.corr().to_numpy()[pairs],
        "polars": lambda: table.corr().to_numpy()[pairs],
    }
    return Race(lambda: sw.correlate(table).tidy()["estimate"], rivals)


def cross_validate(rows: int) -> Race:
    mine, _, table = _both(rows)
    x, y = table[XS].to_numpy(), table["y"].to_numpy()

    def folds() -> None:
        cross_val_score(LinearRegression(), x, y, cv=10)

    return Race(lambda: mine().cross_validate().rmse, {"scikit-learn": folds})


def stepwise() -> Race:
    table = data.frame(1_000_000, 50)

    def single() -> None:
        ours("y ~ .", table)

    return Race(lambda: sw.select("y ~ .", table).tidy(), {"slopewise, one fit": single}, 1 / 3)


def groups(rows: int, target: float = 1) -> Race:
    table, xs = data.with_extras(data.frame(rows, 3), clusters=rows // 100), data.predictors(3)
    report = polars_ds.lin_reg_report(*xs, target="y", add_bias=True).alias("fit")

    def grouped() -> np.ndarray:
        fits = table.group_by("id").agg(report).sort("id").explode("fit").unnest("fit")
        return np.roll(fits["std_err"].to_numpy().reshape(-1, 4), 1, axis=1).ravel()

    def mine() -> pl.Series:
        return sw.ols_by(data.formula(3), table, by="id").tidy()["std_error"]

    return Race(mine, {"polars-ds": grouped}, target)


def rolling(rows: int, window: int = 250, target: float = 1) -> Race:
    """polars-ols gives no standard errors."""
    table, xs = data.frame(rows, 3), data.predictors(3)
    options = {"window_size": window, "min_periods": window, "mode": "coefficients"}
    moving = pl.col("y").least_squares.rolling_ols(*xs, add_intercept=True, **options)

    def mine() -> np.ndarray:
        fits = sw.rolling(data.formula(3), table, window=window)
        _ = fits.bse
        return fits.params[window:, 1]

    rivals = {"polars-ols": lambda: table.select(moving).to_series().struct.field("x1")[window:]}
    return Race(mine, rivals, target)


def regressor(rows: int) -> Race:
    table = data.frame(rows, COUNT)
    x, y = table[XS].to_numpy(order="c"), table["y"].to_numpy()
    rivals = {"scikit-learn": lambda: LinearRegression().fit(x, y).predict(x)}
    return Race(lambda: OLSRegressor().fit(x, y).predict(x), rivals)
