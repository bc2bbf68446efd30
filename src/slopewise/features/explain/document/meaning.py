"""What the coefficients mean, in words, and the line that an interaction gives each group."""

import math
from decimal import Decimal

from slopewise.features.effects.compute.interpretations import step_of
from slopewise.features.effects.compute.meanings import GroupLine, group_lines, meaning_of, term_of
from slopewise.features.effects.phrases import comparison_fields, conditions_text
from slopewise.features.explain.document.worksheet import Blocks, Worksheet
from slopewise.language.maths import tex_number
from slopewise.language.numbers import significant
from slopewise.numerics.lanes import Floats
from slopewise.present.arithmetic import shown
from slopewise.present.document import Bullets, Math, Paragraph, Tabular, join

ROUND = 3  # digits of a number that is quoted in a sentence
MOST_READ = 6
MOST_LINES = 12


def direction(value: Decimal) -> str:
    return "rises" if value > 0 else "falls" if value < 0 else "flat"


def meaning(sheet: Worksheet, j: int) -> Paragraph:
    """A coefficient in words. One that holds only for some rows says first which those are."""
    work = sheet.work
    found = meaning_of(work.estimate, work.kept[j])
    said = _sentences(sheet, j)
    if found.kind in ("slope", "level") and work.beta[j]:
        formula = work.estimate.plan.formula
        variables = {variable for term in formula.terms for variable in term.variables}
        if len(variables) > 1 + len(found.where):
            said.append(sheet.say("meaning.others_equal"))
        said.append(sheet.say("meaning.association"))
    return Paragraph(join(said))


def whose(sheet: Worksheet, j: int) -> Blocks:
    """A reminder, for a coefficient that holds only for some rows or carries another."""
    work = sheet.work
    if work.intercept and j == 0:
        return
    found = meaning_of(work.estimate, work.kept[j])
    if found.where and not found.against:
        yield sheet.text("test.conditional", where=conditions_text(found.where, sheet.lang))
    elif found.kind == "tied":
        yield sheet.text("meaning.tied", term=work.names[j])


def interaction(sheet: Worksheet) -> Blocks:
    """The largest one that holds the tested term, or else the model's largest."""
    work, estimate = sheet.work, sheet.work.estimate
    spans = estimate.spans
    tested = {v for term in spans if work.kept[work.focus] in spans[term] for v in term.variables}
    crossed = [term for term in spans if len(term.variables) > 1]
    if not crossed:
        return
    term = max(crossed, key=lambda each: (tested <= set(each.variables), len(each.variables)))
    within = [span for each, span in spans.items() if set(each.variables) <= set(term.variables)]
    places = [j for j, column in enumerate(work.kept) if any(column in span for span in within)]
    kinds = {j: meaning_of(estimate, work.kept[j]).kind for j in places[: MOST_READ + 1]}
    others = [j for j, kind in kinds.items() if j != work.focus and kind in ("slope", "level")]
    yield Bullets(join(_sentences(sheet, j)) for j in others)
    along, lines = group_lines(estimate, term, MOST_LINES + 1)
    if lines:
        variables = {variable for each in spans for variable in each.variables}
        keys = ["lines.slopes" if along else "lines.means"]
        keys += ["lines.origin"] * (len(variables) > len(lines[0].where) + bool(along))
        yield sheet.text(*keys, *["lines.first"] * (len(lines) > MOST_LINES), x=along)
        header = ["group", "intercept", "slope"] if along else ["group", "mean"]
        rows = [_line(sheet, each) for each in lines[:MOST_LINES]]
        yield Tabular([sheet.say(f"lines.{key}", x=along) for key in header], rows)


def _sentences(sheet: Worksheet, j: int) -> list[str]:
    work, estimate, lang = sheet.work, sheet.work.estimate, sheet.lang
    found, term = meaning_of(estimate, work.kept[j]), work.names[j]
    if found.kind not in ("slope", "level"):
        return [sheet.say(f"meaning.{found.kind}", term=term)]
    variables = term_of(estimate, work.kept[j]).variables
    is_daily = any(step_of(estimate, each)[:2] == (found.variable, "day") for each in variables)
    step = "level" if found.kind == "level" or found.against else "day" if is_daily else "unit"
    size, rises = shown(abs(work.beta[j]), ROUND), work.beta[j] > 0
    values = {
        **comparison_fields(lang, estimate.plan, step, found.variable, work.response, size, rises),
        "term": term,
        "this": found.level,
        "base": found.base,
        "where": conditions_text(found.where, lang),
        "against": conditions_text(found.against, lang),
    }
    if not work.beta[j]:
        return [sheet.say("meaning.zero", term=term)]
    if found.against:
        keys = [f"meaning.{found.kind}_gap", *["meaning.each_unit"] * bool(found.per)]
        return [sheet.say(key, per=found.per, **values) for key in keys]
    if not found.where:
        return [sheet.say(f"meaning.{found.kind}", **values)]
    said = [sheet.say(f"meaning.{found.kind}_{part}", **values) for part in ("whose", "within")]
    if outside := [each for each in found.where if each.is_outside]:
        said.append(sheet.say("meaning.outside", where=conditions_text(outside, lang)))
    return said


def _line(sheet: Worksheet, line: GroupLine) -> list[str]:
    sums = [_added(sheet, *each) for each in zip(line.multiples, line.estimates)]
    return [conditions_text(line.where, sheet.lang), *sums]


def _added(sheet: Worksheet, multiples: Floats, value: float) -> str:
    """A sum of coefficients with its value, such as β̂₁ + β̂₃ = 2.74."""
    if math.isnan(value):
        return sheet.say("lines.undetermined")
    terms = [
        f"{'-' if multiple < 0 else '+'} {'' if abs(multiple) == 1 else f'{abs(multiple):g}'}"
        + sheet.beta(j)
        for j, multiple in enumerate(multiples[sheet.work.kept])
        if multiple
    ]
    total = tex_number(significant(value, 6, trim=True))
    return Math(f"{' '.join(terms).removeprefix('+ ')} = {total}" if terms else total)
