"""An interaction in a report: its test, each group's line, and what the coefficients then mean."""

from collections.abc import Iterator

from slopewise.features.effects.phrases import conditions_text
from slopewise.features.plots.plot.subject import value_text
from slopewise.features.report.compute.interactions import Interaction, SimpleEffect
from slopewise.features.report.document.findings import MOST_READINGS, Answers, evidence
from slopewise.language.numbers import p_value, significant
from slopewise.present.document import (
    Bullets,
    Callout,
    Cell,
    DocumentBlock,
    Paragraph,
    Strong,
    Tabular,
    join,
)
from slopewise.present.plots.labels import signed
from slopewise.present.terms import listed


def interaction_blocks(answers: Answers, interaction: Interaction) -> Iterator[DocumentBlock]:
    x, *by = interaction.names
    sentences = [*_verdict(answers, interaction), *_whose(answers, interaction)]
    yield Callout(
        join(sentences), answers.say("question.depends", x=x, by=listed(by, answers.subject.lang))
    )
    effects = [each for each in interaction.effects if each.estimate]
    if len(effects) > MOST_READINGS:  # The table has the rest.
        clear = [each for each in effects if each.p_value < answers.alpha]
        strongest = sorted(clear, key=lambda each: each.p_value)[:MOST_READINGS]
        effects = [each for each in effects if each in strongest]
    told = [_told(answers, interaction, each) for each in effects]
    if any(each.reading.relative for each in effects):
        told[-1] = join([told[-1], answers.say("geometric")])
    yield Bullets(told)
    if interaction.effects:
        yield _table(answers, interaction)
    else:
        yield Paragraph(answers.say("simple.undetermined"))


def _verdict(answers: Answers, interaction: Interaction) -> Iterator[str]:
    test, (x, first, *others) = interaction.test, interaction.names
    terms = " + ".join(term.label for term in interaction.terms)
    values = {"x": x, "by": first, "others": others, "terms": terms}
    if interaction.is_nested:
        yield answers.say("interaction.nested", **values)
    elif not (interaction.estimate.residual_length and test.p_value >= 0):
        yield answers.say("interaction.untested", **values)
    else:
        key = "clear" if test.p_value < answers.alpha else "unclear"
        values |= evidence(test.statistic, test.p_value)
        yield answers.say(f"interaction.{key}{'_higher' * bool(others)}", **values)
        if test.df > 1:
            yield answers.say("interaction.together", count=test.df)
        if key == "unclear" and not others:
            yield answers.say("interaction.by_chance")
        if key == "unclear" and interaction.has_simpler_terms:
            yield answers.say("interaction.simpler")


def _whose(answers: Answers, interaction: Interaction) -> Iterator[str]:
    for meaning in interaction.conditional:
        where = conditions_text(meaning.where, answers.subject.lang)
        values = {"x": meaning.variable, "base": meaning.base, "where": where}
        yield answers.say(f"interaction.whose_{meaning.kind}", **values)
    held = dict.fromkeys(each for meaning in interaction.conditional for each in meaning.where)
    if outside := [each for each in held if each.is_outside]:
        yield answers.say(
            "interaction.outside", where=conditions_text(outside, answers.subject.lang)
        )
    if held:
        yield answers.say("interaction.not_overall")


def _told(answers: Answers, interaction: Interaction, effect: SimpleEffect) -> str:
    where, reading = ", ".join(answers.subject.settings(effect.where)), effect.reading
    if reading.step == "level":
        this, base = (value_text(interaction.focal, end) for end in effect.ends)
        reading = reading._replace(level=this, base=base)
    return join([Strong(f"{where}:"), answers.reading(reading)])


def _table(answers: Answers, interaction: Interaction) -> Tabular:
    say, subject = answers.say, answers.subject
    focal, variable = interaction.focal, interaction.straight_in
    predictors = subject.sample.predictors
    # A line in a date would have its intercept in 1970.
    has_lines = variable is not None and focal.kind != "date"

    def row(effect: SimpleEffect) -> Iterator[Cell]:
        yield from (value_text(predictors[name], at) for name, at in effect.where.items())
        if variable is None:
            yield " − ".join(value_text(focal, end) for end in effect.ends)
        elif has_lines:
            sign, slope = "−" if effect.estimate < 0 else "+", significant(abs(effect.estimate))
            yield f"ŷ = {signed(significant(effect.intercept))} {sign} {slope} {variable.label}"
        yield significant(effect.estimate)
        if interaction.estimate.residual_length:
            yield say("span", low=significant(effect.low), high=significant(effect.high))
            yield p_value(effect.p_value)

    kind = "difference" if variable is None else "slope"
    labels = [*interaction.moderators, *[focal.name] * (variable is None)]
    labels += [say("simple.line")] * has_lines
    numbers = [say(f"simple.{key}") for key in (kind, "interval", "p")]
    numbers = numbers if interaction.estimate.residual_length else numbers[:1]
    footnotes = [subject.held([focal.name, *interaction.moderators])]
    if around := interaction.set_around_mean:
        footnotes.insert(0, say("simple.around", names=around))
    if interaction.omits_levels:
        footnotes.append(say("simple.common_levels"))
    if len(interaction.effects) < len(interaction.asked):
        footnotes.append(say("simple.undetermined"))
    return Tabular(
        [*labels, *numbers],
        map(row, interaction.effects),
        align="l" * len(labels) + "r" * len(numbers),
        caption=say(f"simple.{kind}s", x=focal.name if variable is None else variable.label),
        footnotes=filter(None, footnotes),
    )
