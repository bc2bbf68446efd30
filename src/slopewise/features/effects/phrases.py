"""Phrases for comparing rows: the unit in a name's brackets, a step, and where it is taken."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from slopewise.design.plan import Plan
from slopewise.features.effects.compute.meanings import Condition
from slopewise.language.catalogue import say
from slopewise.present.terms import listed

_BRACKETED = re.compile(r"(.*\S)\s*[(\[]\s*([^()\[\]]+?)\s*[)\]]")
# Only known units count, since brackets also hold remarks: score (before), 매출(2024).
# Korean has one set of verbs for amounts, which are many or few, and another for measures.
_AMOUNT = re.compile(
    r"[mkµμu]?g|[mdµμ]?[lL]|cc|k?cal|kWh|USD|EUR|GBP|KRW|JPY|h|hrs?|min|ms|sec"
    r"|(second|minute|hour|day|week|month|year|dollar|euro|pound|ton|tonne)s"
    r"|[십백천]?[만억조]? ?(원|달러|명|개|건|대|톤)|회|번|권|잔|초|분|시간|일|주|개월|년|세|살"
)
_MEASURE = re.compile(
    r"[kcmnµμ]?m[²³23]?|km/h|m/s|mph|mpg|hp|ft[²³23]?|inch|oz|ha|lbs?|°[CF]|[℃℉㎝㎜㎞㎏㎎㎡%]|mmHg|[kh]?Pa|pp[mb]"
    r"|mg/d?[lL]|kg/m[²2]|k?W|dB|bpm|points|점|도|평|층|인치|피트|마일|(킬로|센티|밀리)?미터"
)


class Quantity(NamedTuple):
    name: str
    unit: str = ""

    @property
    def kind(self) -> str:
        return "amount" if _AMOUNT.fullmatch(self.unit) else "measure"

    def difference(self, size: str, lang: str) -> str:
        """A difference between two of its values. One between percentages is in points."""
        key = {"": "bare", "%": "points"}.get(self.unit, "with_unit")
        is_plural = len(self.unit) > 3 and self.unit.endswith("s")
        unit = self.unit[:-1] if is_plural and size == "1" else self.unit
        return say(lang, f"phrases.{key}", size=size, unit=unit, count=2 - (size == "1"))


def quantity_of(label: str, plan: Plan) -> Quantity:
    """Only a column's own name can have a unit: the g of log(g) is not grams."""
    found = _BRACKETED.fullmatch(label) if label in plan.kinds else None
    if found and (_AMOUNT.fullmatch(found[2]) or _MEASURE.fullmatch(found[2])):
        return Quantity(*found.groups())
    return Quantity(label)


def comparison_fields(
    lang: str, plan: Plan, step: str, predictor: str, response: str, size: str, rises: bool
) -> dict[str, str]:
    """What a sentence needs to say that y is `size` higher or lower where x is one `step` on.

    The step is a unit, a day, a tenth or a level. A size that is a percentage takes no unit.
    """
    x, y = quantity_of(predictor, plan), quantity_of(response, plan)
    steps = {"day": say(lang, "phrases.day"), "tenth": "10%"}
    way = f"{'level' if step == 'level' else y.kind}.{'rises' if rises else 'falls'}"
    return {
        "x": predictor if step == "level" else x.name,
        "y": y.name,
        "step": steps.get(step) or x.difference("1", lang),
        "more": say(lang, f"phrases.more.{'day' if step == 'day' else x.kind}"),
        "size": size if size.endswith("%") else y.difference(size, lang),
        "way": say(lang, f"phrases.{way}"),
    }


def conditions_text(conditions: Iterable[Condition], lang: str) -> str:
    """A phrase such as `g = north and z = 0`."""
    return listed(
        [
            say(
                lang,
                "phrases.averaged" if value is None else "phrases.held",
                name=name,
                value=value,
            )
            for name, value, _ in conditions
        ],
        lang,
    )
