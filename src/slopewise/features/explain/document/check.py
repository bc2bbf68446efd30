"""The last step: the textbook formulas beside the engine, and why they differ where they do."""

from slopewise.features.explain.compute.agreement import ENOUGH_DIGITS, CheckedQuantity
from slopewise.features.explain.document.worksheet import MSE, SSE, SXX, SXY, SYY, Blocks, Worksheet
from slopewise.language.numbers import count
from slopewise.present.arithmetic import shown
from slopewise.present.document import Bullets, Callout, Math, Tabular, join

SHOWN_DIGITS = 15
SYMBOLS = {
    "sxx": SXX,
    "syy": SYY,
    "sxy": SXY,
    "sse": SSE,
    "mse": MSE,
    "rsquared": "R^2",
    "t": "t",
    "fitted": r"\hat{y}_0",
    "fitted_se": r"\mathrm{se}(\hat{y}_0)",
}


def check(sheet: Worksheet) -> Blocks:
    agreement = sheet.work.agreement
    yield sheet.text("check.intro" if sheet.work.given == "rows" else "given.check")
    listed = [
        each
        for each in agreement.comparisons
        if each.column is None or each.column in sheet.places or each is agreement.worst
    ]
    hidden = len(agreement.comparisons) - len(listed)
    yield Tabular(
        [sheet.say(f"check.{key}") for key in ("quantity", "textbook", "engine", "digits")],
        (
            [
                _label(sheet, each),
                shown(each.textbook, SHOWN_DIGITS),
                shown(each.engine, SHOWN_DIGITS),
                count(each.digits),
            ]
            for each in listed
        ),
        footnotes=[sheet.say("check.hidden", count=hidden)] if hidden else [],
    )
    fewest = agreement.worst.digits
    if fewest >= ENOUGH_DIGITS:
        yield Callout(sheet.say("check.agree", digits=fewest), tone="good")
    else:
        values = {"digits": fewest, "name": _label(sheet, agreement.worst)}
        verdict = sheet.say("check.differ" if fewest else "check.disagree", **values)
        sure = int(sheet.work.estimate.digits)
        yield Callout(join([verdict, sheet.say("check.engine_holds", sure=sure)]), tone="warning")
    yield Bullets(
        sheet.say(f"loss.{loss.cause}", name=loss.name, digits=loss.digits)
        for loss in agreement.losses
    )


def _label(sheet: Worksheet, comparison: CheckedQuantity) -> str:
    quantity, j = comparison.quantity, comparison.column
    if j is not None:
        return Math(sheet.beta(j) if quantity == "estimate" else sheet.se(j))
    return Math(SYMBOLS[quantity]) if quantity in SYMBOLS else sheet.say(f"check.{quantity}")
