"""The findings on a model's assumptions: what is wrong and what to try, then every number."""

import math
from collections.abc import Iterator, Mapping

from slopewise.features.diagnose.compute import Findings
from slopewise.features.diagnose.compute.finding import LEVEL, Finding, Remedy
from slopewise.language.catalogue import say, word
from slopewise.language.numbers import count, fixed, p_value, significant
from slopewise.present.document import (
    Callout,
    Cell,
    Code,
    Document,
    DocumentBlock,
    Notes,
    Paragraph,
    Strong,
    Tabular,
    join,
)
from slopewise.present.estimates import model_line

MOST_TERMS_SHOWN = 30
FAR_VALUES = ("missing_codes", "leverage")  # These can look like a curve, so they are shown first.


def diagnosis_document(formula: str, findings: Findings, lang: str, command_line: bool) -> Document:
    model = model_line(formula, lang)
    blocks = [model, *diagnosis_blocks(findings, lang, command_line)]
    return Document(say(lang, "diagnose.title"), lang, blocks)


def diagnosis_blocks(
    findings: Findings, lang: str, command_line: bool = False
) -> list[DocumentBlock]:
    """The diagnosis with no title or headings, so that it fits under a report's own."""
    warned = {name: _warned(name, checks) for name, checks in findings.by_assumption.items()}
    blocks = [_headline(findings, sum(map(bool, warned.values())), lang)]
    if any(name in FAR_VALUES and f.verdict == "warning" for name, f in findings.by_check.items()):
        warned = {"unusual_rows": [], **warned}
    for assumption, found in warned.items():
        if found:
            text = join(word(each.message, lang) for each in found)
            blocks.append(Callout(text, _name(assumption, lang), "warning"))
            # On lines of their own, so that they are easy to copy.
            blocks += map(Paragraph, _to_try(found, lang, command_line))
            if assumption == "linearity" and not command_line:
                blocks.append(Paragraph(say(lang, "diagnose.try_transforms")))
    return [
        *blocks,
        _checks_table(findings, lang),
        *_inflation_table(findings, lang),
        Notes(dict.fromkeys(_notes(findings, lang, command_line))),
    ]


def sentence_of(finding: Finding, lang: str) -> str:
    return join((word(note, lang) for note in (finding.message, finding.remark) if note), " ")


def _name(assumption: str, lang: str) -> str:
    return say(lang, f"diagnose.assumption.{assumption}")


def _warned(assumption: str, checks: Mapping[str, Finding]) -> list[Finding]:
    """The warnings to print. Tests with one remedy say the same, so only one of them is shown."""
    warned = [each for each in checks.values() if each.verdict == "warning"]
    if assumption == "unusual_rows":
        return warned
    units = checks.get("within_units")
    if not units or units.verdict != "warning":
        return warned[:1]
    return [units, *(each for each in warned[:1] if each.remedy != units.remedy)]


def _headline(findings: Findings, alarms: int, lang: str) -> DocumentBlock:
    if alarms:
        return Paragraph(say(lang, "diagnose.alarms" if alarms > 1 else "diagnose.alarm", n=alarms))
    if not any(each.p_value >= 0 for each in findings.by_check.values()):
        return Callout(say(lang, "diagnose.untested"))
    suspect = [name for name, each in findings.by_check.items() if each.verdict == "suspect"]
    if suspect:
        checks = [say(lang, f"diagnose.check.{name}") for name in suspect]
        return Callout(say(lang, "diagnose.only_suspect", checks=checks, alpha=findings.alpha))
    verdicts = [each.verdict for each in findings.by_check.values()]
    if 2 * (skipped := verdicts.count("not_applicable")) > len(verdicts):
        return Callout(say(lang, "diagnose.few_apply", skipped=skipped, total=len(verdicts)))
    return Callout(say(lang, "diagnose.no_alarm"), tone="good")


def _to_try(found: list[Finding], lang: str, command_line: bool) -> list[str]:
    remedies = dict.fromkeys(each.remedy for each in found if each.remedy)
    return [_try(each, lang, command_line) for each in remedies]


def _try(remedy: Remedy, lang: str, command_line: bool) -> str:
    if remedy.formula:
        key = "diagnose.try_interaction" if remedy.interacts else "diagnose.try_formula"
        return say(lang, key, remedy=Code(remedy.formula))
    if not remedy.arguments:
        return say(lang, "diagnose.try_without", remedy=Code(str(remedy)))
    key = "diagnose.try_instead" if remedy.replaces else "diagnose.try_option"
    return say(lang, key, remedy=Code(remedy.arguments if command_line else remedy.keywords))


def _checks_table(findings: Findings, lang: str) -> Tabular:
    rows: list[tuple[Cell, ...]] = []
    for assumption, checks in findings.by_assumption.items():
        for at, (name, each) in enumerate(checks.items()):
            verdict = say(lang, f"diagnose.verdict.{each.verdict}")
            dfs = [count(df) for df in (each.df, each.df_denominator) if not math.isnan(df)]
            rows.append(
                (
                    "" if at else _name(assumption, lang),
                    say(lang, f"diagnose.check.{name}"),
                    None if math.isnan(each.statistic) else significant(each.statistic),
                    dfs[0] if len(dfs) == 1 else "; ".join(dfs),
                    None if math.isnan(each.p_value) else p_value(each.p_value),
                    Strong(verdict) if each.verdict == "warning" else verdict,
                )
            )
    header = _header(lang, "assumption", "check", "statistic", "df", "p", "verdict")
    footnotes = [
        say(lang, "diagnose.levels", alpha=findings.alpha, level=min(LEVEL, findings.alpha)),
        _about_neighbours(findings, lang),
    ]
    return Tabular(header, rows, align="llrrrl", footnotes=footnotes)


def _about_neighbours(findings: Findings, lang: str) -> str:
    if findings.calendar is None:
        return say(lang, "diagnose.order")
    time, unit, _ = findings.calendar
    if unit is None:
        return say(lang, "diagnose.order_in_time", time=time)
    has_p = findings.by_check["durbin_watson"].p_value >= 0
    said = say(lang, "diagnose.order_in_panel", time=time, unit=unit)
    return join([said, say(lang, "diagnose.go_by_p")]) if has_p else said


def _inflation_table(findings: Findings, lang: str) -> Iterator[Tabular]:
    terms = {name: each for name, each in findings.inflation.items() if each.df}
    if len(terms) < 2:
        return
    highest = set(sorted(terms, key=lambda name: -terms[name].per_column)[:MOST_TERMS_SHOWN])
    generalised = any(each.df > 1 for each in terms.values())
    rows = [
        (name, count(each.df), significant(each.gvif), fixed(math.sqrt(each.per_column), 2))
        for name, each in terms.items()
        if name in highest
    ]
    header = _header(lang, "term", "df", "gvif" if generalised else "vif", "widening")
    more = [say(lang, "diagnose.highest_shown", n=len(rows))] if len(rows) < len(terms) else []
    yield Tabular(header, rows, footnotes=[say(lang, "diagnose.widening"), *more])


def _header(lang: str, *names: str) -> list[str]:
    return [say(lang, f"diagnose.column.{name}") for name in names]


def _notes(findings: Findings, lang: str, command_line: bool) -> Iterator[str]:
    """Why a verdict is neither ok nor a warning. Checks that share a reason share a note."""
    shared: dict[str, tuple[Finding, list[str]]] = {}
    for name, each in findings.by_check.items():
        if each.verdict not in ("ok", "warning"):
            names = shared.setdefault(word(each.message, lang), (each, []))[1]
            names.append(say(lang, f"diagnose.check.{name}"))
    for each, names in shared.values():
        text = join([word(each.message, lang), *_to_try([each], lang, command_line)])
        yield say(lang, "diagnose.about", checks=names, text=text)
    yield from (word(each.remark, lang) for each in findings.by_check.values() if each.remark)
    yield from (word(note, lang) for note in findings.notes)
