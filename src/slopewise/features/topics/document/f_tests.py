"""The partial F test, and the test of lack of fit."""

from decimal import Decimal

from slopewise.errors import FEW, some
from slopewise.features.explain.compute.sums import decimal
from slopewise.features.explain.document.worksheet import MSE, SSE, Blocks, p_equation
from slopewise.features.plots.plot.subject import value_text
from slopewise.features.topics.compute.f_tests import ExtraSumOfSquares, LackOfFit, PartialF
from slopewise.features.topics.document.sheet import TopicSheet, cell
from slopewise.language.maths import tex_number
from slopewise.language.numbers import count, p_value, percent
from slopewise.present.arithmetic import given, resolving, square, stated, tex, total, worked
from slopewise.present.document import Callout, Cell, Equation, Math, Tabular, join
from slopewise.present.terms import shown_term

FULL, REDUCED = f"{SSE}_F", f"{SSE}_R"
EXTRA, GAIN = (rf"\mathrm{{{name}}}_{{\mathrm{{extra}}}}" for name in ("SS", "MS"))
SSPE, SSLF, MSPE, MSLF = (rf"\mathrm{{{name}}}" for name in ("SSPE", "SSLF", "MSPE", "MSLF"))
MOST_WRITTEN = 6  # terms of a hypothesis or of a sum


def partial_f(sheet: TopicSheet, work: PartialF) -> Blocks:
    estimate, test = sheet.estimate, work.test
    kept = [shown_term(estimate.names[j], sheet.lang) for j in estimate.kept]
    names = some([kept[j] for j in work.tested], FEW)
    betas = [rf"\beta_{{{j + (not estimate.plan.formula.intercept)}}}" for j in work.tested]
    betas = betas if len(betas) <= MOST_WRITTEN else [betas[0], r"\cdots", betas[-1]]
    yield sheet.step(1, "hypotheses")
    yield sheet.text("partial.question", names=names, q=test.df_extra)
    yield Equation(f"H_0 : {' = '.join(betas)} = 0")
    yield sheet.text("partial.several" if betas[1:] else "partial.one")

    yield sheet.step(2, "two_models")
    yield sheet.text("partial.fit_both", k=estimate.rank, q=test.df_extra)
    reduced, df_reduced = test.error + test.extra, test.df_error + test.df_extra
    digits = resolving(reduced, test.extra)
    rows = [
        ("reduced", estimate.rank - test.df_extra, reduced, df_reduced),
        ("full", estimate.rank, test.error, test.df_error),
    ]
    yield Tabular(
        [sheet.say(f"column.{key}") for key in ("model", "coefficients", "sse", "df")],
        ([sheet.say(f"partial.{key}"), k, cell(sse, digits), df] for key, k, sse, df in rows),
    )
    yield sheet.text("partial.extra")
    yield worked(EXTRA, f"{REDUCED} - {FULL}", given(reduced) - test.error, test.extra)

    yield sheet.step(3, "f")
    yield sheet.text("partial.ratio")
    mse = test.error / test.df_error
    yield worked(rf"{MSE}_F", rf"\frac{{{FULL}}}{{n - k}}", given(test.error) / test.df_error, mse)
    gain = test.extra / test.df_extra
    yield worked(GAIN, rf"\frac{{{EXTRA}}}{{q}}", given(test.extra) / test.df_extra, gain)
    yield worked("F", rf"\frac{{{GAIN}}}{{{MSE}_F}}", given(gain) / mse, test.statistic)
    if test.df_extra == 1:
        yield sheet.text("partial.is_t_squared", t=cell(test.statistic.sqrt()))
    yield from _decision(sheet, test, 4, "partial", names=names)


def lack_of_fit(sheet: TopicSheet, work: LackOfFit) -> Blocks:
    estimate, test = sheet.estimate, work.test
    yield sheet.step(1, "hypotheses")
    yield sheet.text("lack.question", "lack.settings", n=estimate.nobs, m=len(work.counts))

    yield sheet.step(2, "pure_error")
    yield sheet.text("lack.pure")
    yield from _one_setting(sheet, work)
    yield sheet.text("lack.table")
    yield _settings_table(sheet, work)
    yield stated(SSPE, r"\sum_j \mathrm{SS}_j", test.error)

    yield sheet.step(3, "lack")
    yield sheet.text("lack.rest", k=estimate.rank, lack=test.df_extra, pure=test.df_error)
    sse = test.error + test.extra
    yield worked(SSLF, f"{SSE} - {SSPE}", given(sse) - test.error, test.extra)
    mslf, mspe = test.extra / test.df_extra, test.error / test.df_error
    yield worked(MSLF, rf"\frac{{{SSLF}}}{{m - k}}", given(test.extra) / test.df_extra, mslf)
    yield worked(MSPE, rf"\frac{{{SSPE}}}{{n - m}}", given(test.error) / test.df_error, mspe)
    yield worked("F", rf"\frac{{{MSLF}}}{{{MSPE}}}", given(mslf) / mspe, test.statistic)
    lack, pure, residual, *header = (
        sheet.say(f"column.{key}")
        for key in ("lack", "pure", "residual", "source", "ss", "df", "ms", "f", "p")
    )
    tested = cell(test.statistic), p_value(test.p_value)
    rows: list[list[Cell]] = [
        [lack, cell(test.extra), test.df_extra, cell(mslf), *tested],
        [pure, cell(test.error), test.df_error, cell(mspe), None, None],
        [residual, cell(sse), estimate.df_resid, cell(sse / estimate.df_resid), None, None],
    ]
    yield Tabular(header, rows, rules=[-1])
    yield from _decision(sheet, test, 4, "lack")


def _one_setting(sheet: TopicSheet, work: LackOfFit) -> Blocks:
    j = work.first_repeated
    if len(work.its_rows) > 2 * MOST_WRITTEN:
        return
    terms = []
    for y, weight in work.its_rows:
        term = square(given(decimal(y)) - decimal(work.means[j]))
        terms.append(term if weight == 1 else given(decimal(weight)) * term)
    w = "w_i " * sheet.estimate.is_weighted
    yield sheet.text("lack.example", j=j + 1)
    symbol, formula = rf"\mathrm{{SS}}_{{{j + 1}}}", rf"\sum {w}(y_i - \bar{{y}}_{{{j + 1}}})^2"
    yield worked(symbol, formula, total(terms), work.pure[j])


def _settings_table(sheet: TopicSheet, work: LackOfFit) -> Tabular:
    predictors, size = work.predictors[:MOST_WRITTEN], len(work.counts)
    digits = resolving(decimal(abs(work.means).max()), decimal(sheet.estimate.sigma) / 100)
    weight = r"\sum w_i" if sheet.estimate.plan.weights is not None else "n_j"
    symbols = ["n_j", r"\bar{y}_j", r"\hat{y}_j", r"\mathrm{SS}_j"]
    symbols.append(rf"{weight} (\bar{{y}}_j - \hat{{y}}_j)^2")
    header = [Math("j"), *(each.name for each in predictors), *map(Math, symbols)]

    def row(j: int) -> list[Cell]:
        settings = (value_text(each, each.values[j]) for each in predictors)
        centres = cell(work.means[j], digits), cell(work.fitted[j], digits)
        squares = cell(work.pure[j]), cell(work.lack[j])
        return [j + 1, *settings, count(work.counts[j]), *centres, *squares]

    totals: list[Cell] = [*[None] * len(predictors), sheet.estimate.nobs, None, None]
    totals += [cell(work.test.error), cell(work.test.extra)]
    return sheet.long_table(header, row, size, totals)


def _decision(
    sheet: TopicSheet, test: ExtraSumOfSquares, step: int, topic: str, **names: object
) -> Blocks:
    yield sheet.step(step, "decision")
    alpha, critical = percent(test.alpha), Decimal(test.critical)
    yield sheet.text("f.distribution", df1=test.df_extra, df2=test.df_error, alpha=alpha)
    degrees = f"{test.df_extra}, {test.df_error}"
    yield Equation(f"F({tex_number(test.alpha)}; {degrees}) = {tex(critical)}")
    yield p_equation(rf"P(F \ge {tex(test.statistic)})", test.p_value)
    verdict = "rejected" if test.p_value < test.alpha else "not_rejected"
    values = {"f": cell(test.statistic), "critical": cell(critical), "alpha": alpha}
    said = sheet.say(f"f.{verdict}", **values), sheet.say(f"{topic}.{verdict}", **names)
    yield Callout(join(said))
