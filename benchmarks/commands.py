"""Each command as a whole process, beside a script for pandas and statsmodels that does its job."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import slopewise as sw
from benchmarks import data, survey
from benchmarks.data import SCRATCH
from benchmarks.harness import Race

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMAND = Path(sys.executable).with_name("slopewise")


class Problem(NamedTuple):
    """What fills the fields of a job."""

    file: Path
    formula: str
    theirs: str  # the formula as statsmodels takes it
    y: str
    x: str  # a numeric predictor
    other: str  # and another
    group: str
    items: str


BOSTON = Problem(
    EXAMPLES / "boston.csv", "MEDV ~ RM", "MEDV ~ RM", "MEDV", "RM", "LSTAT", "CHAS", "RM ZN DIS"
)


def wages(rows: int) -> Problem:
    theirs = "np.log(wage) ~ age + I(age**2) + np.log(hours) + tenure * sex + schooling + region"
    theirs += " + I(pd.to_datetime(hired).astype('int64') / 1e14)"
    names = "wage", "tenure", "hours", "region", " ".join(survey.ITEMS)
    return Problem(survey.file(rows), survey.FORMULA, theirs, *names)


READ = "import numpy as np, pandas as pd; table = pd.read_csv({file!r})\n"
SMF = READ + "import statsmodels.formula.api as smf\n"
FIT = SMF + "fit = smf.ols({theirs!r}, table).fit()\n"
SUMMARY = FIT + "print(fit.summary())\n"
PLOT = """import matplotlib.pyplot as plt
plt.scatter(fit.fittedvalues, fit.resid); plt.savefig("plot.png")
"""
CHECKS = """from statsmodels.stats import diagnostic as d
print(d.linear_reset(fit), d.het_breuschpagan(fit.resid, fit.model.exog))
fit.get_influence().cooks_distance
"""
LEARN = (
    SMF
    + """from sklearn import linear_model as lm, preprocessing
model = smf.ols({theirs!r}, table); x, y = preprocessing.scale(model.exog[:, 1:]), model.endog
"""
)
MEDIATE = """import pingouin
print(pingouin.mediation_analysis(table, {x!r}, {other!r}, {y!r}, n_boot=100))
"""

# Each command's words and its rival. Where no peer does the job, the rival does less than it.
JOBS = {
    "fit": ("{file} {formula}", SUMMARY),
    "fit --by": (
        "{file} '{y} ~ {x}' --by {group}",
        SMF + "for _, g in table.groupby({group!r}): print(smf.ols('{y} ~ {x}', g).fit().bse)",
    ),
    "explain": ("{file} {formula}", SUMMARY),
    "diagnose": ("{file} {formula}", SUMMARY + CHECKS),
    "plot": ("{file} {formula} --kind residuals -o plot.png", FIT + PLOT),
    "report": ("{file} {formula} -o report.html", SUMMARY + CHECKS + PLOT),
    "predict": (
        "model.json {file} -o out.csv",
        FIT + "fit.get_prediction().summary_frame().to_csv('out.csv')",
    ),
    "update": ("model.json {file} --save updated.json", SUMMARY),
    "calibrate": (
        "{file} '{y} ~ {x}' --y 30",
        SMF + "print(smf.ols('{y} ~ {x}', table).fit().bse)",
    ),
    "test": ("{file} {formula} const=1", FIT + "print(fit.t_test('Intercept = 1'))"),
    "anova": (
        "{file} {formula} --type 2",
        FIT + "from statsmodels.stats.anova import anova_lm; print(anova_lm(fit, typ=2))",
    ),
    "effects": ("{file} {formula}", SUMMARY),
    "johnson-neyman": (
        "{file} '{y} ~ {x} * {other}' --variable {x} --by {other}",
        SMF + "print(smf.ols('{y} ~ {x} * {other}', table).fit().summary())",
    ),
    "first-stage": (
        "{file} '{y} ~ 1 | {other} ~ {x}'",
        SMF + "print(smf.ols('{other} ~ {x}', table).fit().summary())",
    ),
    "mediate": (
        "{file} '{y} ~ {x} + {other}' --treatment {x} --mediators {other} --bootstrap 100",
        READ + MEDIATE,
    ),
    "compare": ("{file} {formula} {formula}", SUMMARY),
    "select": ("{file} {formula}", SUMMARY),
    "ridge": ("{file} {formula}", LEARN + "print(lm.RidgeCV().fit(x, y).coef_)"),
    "lasso": ("{file} {formula}", LEARN + "print(lm.LassoCV(cv=10).fit(x, y).coef_)"),
    "transform": ("{file} {formula}", SUMMARY),
    "validate": ("{file} {formula}", FIT + "print(fit.get_influence().resid_press)"),
    "describe": ("{file}", READ + "print(table.describe(include='all'))"),
    "correlate": ("{file}", READ + "print(table.corr(numeric_only=True))"),
    "reliability": (
        "{file} {items}",
        READ + "import pingouin; print(pingouin.cronbach_alpha(table[{items!r}.split()]))",
    ),
}


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for rows in (0, *survey.SIZES):
        for name in JOBS:
            size = data.size_name(rows) if rows else "Boston"
            yield f"{size}, slopewise {name}", partial(race, name, rows)


def race(name: str, rows: int) -> Race:
    problem, (words, script) = wages(rows) if rows else BOSTON, JOBS[name]
    if "model.json" in words:
        sw.ols(problem.formula, problem.file).save(Path(SCRATCH.name, "model.json"))
    fields = problem._asdict() | {"file": str(problem.file)}
    quoted = fields | {name: shlex.quote(fields[name]) for name in ("file", "formula")}
    mine = partial(_run, COMMAND, name.split()[0], *shlex.split(words.format(**quoted)))
    theirs = partial(_run, sys.executable, "-c", script.format(**fields))
    return Race(mine, {"script": theirs}, 2 if rows or name == "fit" else 1)


def _run(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), cwd=SCRATCH.name, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
