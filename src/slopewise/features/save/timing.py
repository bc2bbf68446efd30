"""A model's calendar and its lags, to and from their saved fields."""

from collections.abc import Mapping
from typing import Any

from slopewise.design.timing import Timing, shifts_in
from slopewise.features.save.preparation import fields_of_preparation, preparation_from
from slopewise.features.save.schema import Damaged
from slopewise.formula.expressions import parse_expression, source_of
from slopewise.sources.periods import Step
from slopewise.sources.timeline import Calendar


def timing_fields(timing: Timing | None) -> dict[str, Any] | None:
    if timing is None:
        return None
    time, unit, step = timing.calendar
    return {
        "time": time,
        "unit": unit,
        "step": step and step._asdict(),
        "shifts": {each.name: source_of(each, timing.names) for each in timing.shifts},
        "preparation": fields_of_preparation(
            timing.preparation, [each.shift for each in timing.shifts if each.shift]
        ),
    }


def timing_from(fields: Mapping[str, Any] | None) -> Timing | None:
    if fields is None:
        return None
    step = fields["step"] and Step(**fields["step"])
    if step and not step.ticks:
        raise Damaged("save.damage.wrong_kind", field="timing.step.ticks")
    own, texts = fields["preparation"], fields["shifts"]
    known = [*own["columns"], *[each["name"] for each in own["definitions"]]]
    names = tuple(name for name in known if name not in texts)
    shifts = shifts_in(parse_expression(text, names) for text in texts.values())
    preparation = preparation_from(
        own, shifts, names, [each.shift for each in shifts if each.shift]
    )
    return Timing(Calendar(fields["time"], fields["unit"], step), shifts, preparation)
