"""Holding sentences to numbers, by the catalogue's keys.

Every sentence is recorded as it is said, with its key and its values. A claim's check then asks the
fit's public methods, or the data, whether it is so. A comparison of rows is redone by `predict`.
"""

import re
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from itertools import product
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd

import slopewise as sw
from slopewise.language.catalogue import catalogue
from support import awkward
from support.models import Model, models

MORE_FORMULAS = [
    *("y ~ x * g * treated", "y ~ x * z * g", "y ~ g + g:x", "y ~ 0 + g * x", "y ~ treated"),
    *("log(y) ~ log(x) * g + z", "y ~ (x + I(x^2)) * g", "y ~ x + z + I(x * z)", "y ~ g * kind"),
    *('y ~ x * C(g, "sum")', 'y ~ x * C(g, base="west")', "y ~ x * C(unit)", "y ~ 0 + noise"),
    *("y ~ x + offset(z)", "y ~ 1", "y ~ g + noise + z", "I(2 * y) ~ x", "I(y / x) ~ z"),
]
# These models are all of least squares. Sentences on instruments are held to their numbers in
# first_stage/test_verdicts.py, and those on absorbed effects in report/test_absorbed.py.
OF_OTHER_ESTIMATORS = re.compile(
    r"effects_alone|"
    r"(within|stages|instrumented|weak_instruments|overidentification)(\..*)?|absorbed"
    r"|step\.(within|\w+_stage)|assume\.(relevant|exogenous)|question\.(effect|strong|valid)"
    r"|cause\.instruments|why\.(just_identified|absorbed|many_absorbed)"
)


class Case:
    """A fit, its data, and the level at which it is worded."""

    def __init__(self, formula, data, alpha=0.05, at=None, **options):
        self.data, self.options, self.alpha, self.at = pd.DataFrame(data), options, alpha, at
        self.fit, self.formula = sw.ols(formula, self.data, **options), formula
        table = self.fit.tidy().set_index("term")
        self.params, self.bse, self.pvalues = table.estimate, table.std_error, table.p_value
        self.rows = self.data.dropna().head(8).to_dict("records")
        self.response, self.right = formula.split(" ~ ")
        self.is_weighted = "weights" in options
        self.is_robust = "vcov" in options or "cluster" in options
        self.has_intercept = not self.right.startswith("0 +")

    def __repr__(self):
        return f"{self.formula}, {self.options}, {self.fit.nobs} rows, alpha={self.alpha}"

    @cached_property
    def counts(self):
        """What each row counts for in a sum."""
        columns = [self.options[key] for key in ("weights", "frequencies") if key in self.options]
        return self.data[columns].prod(axis=1).to_numpy()

    @cached_property
    def has_constant(self):
        return self.has_intercept or self.fit.df_model < self.params.notna().sum()

    @cached_property
    def terms(self):
        return self.fit.anova(2).set_index("term").drop("residual")

    def column(self, name):
        """The values of a column, or of a simple expression such as log(x)."""
        return np.asarray(self.data.eval(re.sub(r"^I", "", name).replace("^", "**")), float)

    def reads(self, label):
        return set(re.findall(r"\w+", label)) & set(self.data)

    def conditions(self, text):
        """From `g = north and log(x) = 0` to values of the data's columns."""
        found = {}
        for name, value in re.findall(r"(\S+(?: \d\))?) = (.+?)(?:, | and |$)", str(text)):
            (column,) = self.reads(name)
            if value.startswith("the average"):
                found[column] = list(self.data[column].unique())
            elif name == column:
                found[column] = self.value(column, value)
            elif name.startswith("log("):
                found[column] = np.exp(float(value))
        return found

    def value(self, column, text):
        kind = self.data[column].dtype.kind
        if kind == "M":
            return pd.Timestamp(str(text))
        if kind not in "if":
            return str(text) == "True" if kind == "b" else str(text)
        # A row's value is printed to six digits or more.
        near = self.data[column][np.isclose(self.data[column], float(text), rtol=5e-6, atol=0)]
        return near.iloc[np.argmin(abs(near - float(text)))] if len(near) else float(text)

    def predict(self, at, row=0, **options):
        """At some values, with the rest from one of the rows. A list of values is averaged over."""
        values = {**self.rows[row], **at}
        grid = product(*(each if isinstance(each, list) else [each] for each in values.values()))
        new = dict(zip(values, map(list, zip(*grid))))
        found = self.fit.predict(new, level=1 - self.alpha, **options)
        return SimpleNamespace(**{name: np.mean(found[name].to_numpy()) for name in found})

    def gaps(self, name, where, this="", base="", step="1"):
        """The change in the fit over one step, from two rows that differ in all else."""
        (column,) = self.reads(name)
        found = []
        for row in (0, 7):
            start = self.rows[row][column]
            if this and name != column:  # a comparison, such as I(g == "north")
                truth = self.column(name) == 1
                ends = [self.data[column][truth == (end == "True")].iloc[0] for end in (this, base)]
            elif this:
                ends = [self.value(column, end) for end in (this, base)]
            elif step == "one day":
                ends = start + pd.Timedelta(days=1), start
            else:
                ratio = 1.1 if step == "10%" else np.e if name.startswith("log(") else 0
                ends = start * ratio or start + 1, start
            high, low = (self.predict({**where, column: end}, row).fitted for end in ends)
            found.append(high - low)
        return np.array(found)


def cases():
    """Generated models, then the shapes that they lack, then awkward fits."""
    for i, model in enumerate(models(52)):
        yield Case(model.formula, model.data, (0.05, 0.1, 0.01)[i % 3], **model.options)
    for formula, model in zip(MORE_FORMULAS * 2, models(2 * len(MORE_FORMULAS), seed=1)):
        data = Model("slopes", "", model.weights, model.fault, 60, model.seed).data
        yield Case(formula, data, **model.options)
    for formula, options in awkward.MODELS.values():
        if not re.search("huge|tiny|1/x|C\\(x", formula):
            yield Case(formula, awkward.columns(), **options)
    yield Case("y ~ x + z", awkward.columns(), at={"x": 50})
    yield Case("y ~ x + twice", awkward.columns(), at={"x": 5, "twice": 1})
    yield Case("line ~ x * g", awkward.columns())
    yield Case("y ~ x * many", awkward.columns(80), cluster="g")
    data = awkward.columns()
    yield Case("y ~ g * yes", data | {"yes": data["yes"] & (data["g"] != "south")})
    yield Case("y ~ 1", awkward.columns(), weights="f")


def agrees(shown, value):
    """A number as it is printed is this value, to its last digit."""
    text = str(shown).replace("−", "-").replace(",", "")
    if text.startswith("<"):
        return value < float(text[1:])
    printed, scale = Decimal(text.removesuffix("%")), 100 if text.endswith("%") else 1
    slack = 0.5001 * 10.0 ** printed.as_tuple().exponent + 1e-9 * abs(float(printed))
    return bool(np.all(np.abs(float(printed) - scale * np.asarray(value)) <= slack))


@contextmanager
def recorded(speaker):
    """All that a class's `say` says, in order."""
    said, say = [], speaker.say

    def recording(self, key, /, **values):
        text = say(self, key, **values)
        said.append(SimpleNamespace(**{**values, "key": key, "text": text, "earlier": said[:]}))
        return text

    with patch.object(speaker, "say", recording):
        yield said


def by_key(checks):
    """Keys that share a check are written together, with spaces between them."""
    return {key: check for keys, check in checks.items() for key in keys.split()}


def unchecked(area, claims, labels):
    """The keys that are neither checked nor declared to claim nothing, and any that are gone."""
    keys = {key for key in catalogue("en", area) if not OF_OTHER_ESTIMATORS.fullmatch(key)}
    return keys ^ {*claims, *labels.split()}


def false_claims(case, said, claims):
    return [
        f"{case}: {each.key}: {each.text}"
        for each in said
        if each.key in claims and not claims[each.key](case, each)
    ]
