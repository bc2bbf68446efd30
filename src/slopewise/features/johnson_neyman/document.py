"""The regions of significance in words, with the simple slopes."""

from collections.abc import Iterator

from slopewise.features.effects.compute.estimates import SLOPE
from slopewise.features.effects.document import effects_table, response_of
from slopewise.features.johnson_neyman.compute import Moderation, Region
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, p_value, percent, significant
from slopewise.present.document import (
    Bullets,
    Document,
    DocumentBlock,
    Drawing,
    Figure,
    Notes,
    Paragraph,
)
from slopewise.present.estimates import model_line
from slopewise.present.terms import labelled


def moderation_document(found: Moderation, draw: Drawing, lang: str) -> Document:
    estimate, names = found.line.estimate, names_of(found, lang)
    caption = say(lang, "johnson_neyman.simple_slopes", **names)
    blocks: list[DocumentBlock] = [
        model_line(estimate.plan.formula, lang),
        Paragraph(_on_change(found, lang)),
        effects_table(estimate, found.simple_slopes, lang, found.alpha, caption),
        Paragraph(_on_bounds(found, lang)),
        Bullets(_on_regions(found, lang)),
        Figure(draw, alt=say(lang, "johnson_neyman.alt", **names)),
        Notes(found.simple_slopes.notes),
    ]
    return Document(say(lang, "johnson_neyman.title", **names), lang, blocks)


def names_of(found: Moderation, lang: str) -> dict[str, str]:
    """What the sentences speak of. The effect of a factor is the difference of its two levels."""
    name, contrast = found.simple_slopes.terms[0]
    x, by = (labelled(found.line.estimate, each) for each in (name, found.moderator))
    y, kind = response_of(found.line.estimate), "slope" if contrast == SLOPE else "difference"
    effect = say(lang, f"johnson_neyman.{kind}", x=x, y=y, contrast=contrast)
    return {"x": x, "y": y, "by": by, "effect": effect}


def value_label(found: Moderation, value: float) -> str:
    """A value of the moderator, with decimals that suit its range."""
    _, _, decimals = significant(2 * found.line.half_range).partition(".")
    return column([value], len(decimals), digits=1)[0]


def _on_change(found: Moderation, lang: str) -> str:
    change, p = found.line.change()
    key = "moderated" if p < found.alpha else "not_moderated"
    test = say(lang, "johnson_neyman.p_below" if p < 0.001 else "johnson_neyman.p", p=p_value(p))
    numbers = {"change": column([change])[0], "test": test}
    return say(lang, f"johnson_neyman.{key}", **names_of(found, lang), **numbers)


def _on_bounds(found: Moderation, lang: str) -> str:
    line, bounds = found.line, []
    for bound in found.bounds:
        shown, is_inside = value_label(found, bound), line.lowest <= bound <= line.highest
        bounds.append(shown if is_inside else say(lang, "johnson_neyman.outside", value=shown))
    return say(
        lang,
        "johnson_neyman.bounds" if bounds else "johnson_neyman.no_bounds",
        by=labelled(line.estimate, found.moderator),
        level=percent(found.alpha),
        bounds=bounds,
        low=value_label(found, line.lowest),
        high=value_label(found, line.highest),
    )


def _on_regions(found: Moderation, lang: str) -> Iterator[str]:
    for region in found.regions:
        yield say(
            lang,
            "johnson_neyman.region" if len(found.regions) > 1 else "johnson_neyman.everywhere",
            **names_of(found, lang),
            low=value_label(found, region.low),
            high=value_label(found, region.high),
            share=percent(region.share, 3),
            verdict=say(lang, f"johnson_neyman.verdict.{_verdict(region)}"),
        )


def _verdict(region: Region) -> str:
    return {-1: "negative", 0: "unclear", 1: "positive"}[region.sign]
