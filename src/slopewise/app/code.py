"""The Python and the commands that give what the page shows."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from slopewise.app.analysis import design_of, groups_of, question_of
from slopewise.app.sources import TypedSums
from slopewise.app.spelling import quoted
from slopewise.app.study import Study, Viewing
from slopewise.app.table import Sheet, data_file

WIDTH = 80


def python_of(study: Study, sheet: Sheet, view: Viewing) -> str:
    model, lang = study.model, _unless({"lang": view.lang}, "en")
    lines = ["import slopewise as sw", ""]
    if isinstance(study.source, TypedSums):
        lines.append(_call("fit = sw.from_summary", **study.source.keywords, **lang))
    else:
        file = data_file(study, sheet)
        lines.append(_call("data = sw.read", file.name, **file.reading))
        lines.append(_call("fit = sw.ols", model.formula, _DATA, **study.keywords, **lang))
    lines.append(f"print(fit.{_call('summary', **_unless({'style': view.style}, 'standard'))})")
    if asked := question_of(study, sheet, view):
        lines.append(f"print(fit.{_call('explain', **asked)})")
    match design_of(study, sheet):
        case "blocks":
            lines.append(f"steps = {json.dumps(model.steps, ensure_ascii=False, indent=4)}")
            each = _call("    sw.ols", _ScriptVariable("step"), _DATA, **study.keywords).replace(
                "\n", "\n    "
            )
            lines.append(f"fits = [\n{each}\n    for step in steps\n]")
            shown = _call(
                "sw.compare", _ScriptVariable("fits"), common_rows=True, style="thesis", **lang
            )
        case "means":
            lines += [_call("means = fit.means", groups_of(model, sheet)), "print(means)"]
            shown = "means.pairs()"
        case "groups":
            shown = "fit." + _call("slopes", model.treatment, by=model.moderator)
        case "moderation":
            shown = "fit." + _call("johnson_neyman", model.treatment, by=model.moderator)
        case "mediation":
            roles = {"treatment": model.treatment, "mediators": list(model.third_variables)}
            shown = _call("sw.mediate", model.formula, _DATA, **roles, **study.keywords, **lang)
        case _:
            return "\n".join(lines)
    return "\n".join([*lines, f"print({shown})"])


def commands_of(study: Study, sheet: Sheet, view: Viewing) -> str:
    model, style = study.model, _unless({"style": view.style}, "standard")
    if isinstance(study.source, TypedSums):
        name, fitted, shared = "", [], {**study.source.keywords, "lang": view.lang}
    else:
        file = data_file(study, sheet)
        name = f"./{file.name}" if file.name.startswith("-") else file.name
        fitted, shared = (
            [name, model.formula],
            {**file.reading, **study.keywords, "lang": view.lang},
        )
    lines = [_command("fit", *fitted, **style, **shared)]
    if asked := question_of(study, sheet, view):
        asked["at"] = [f"{column}={value}" for column, value in asked.get("at", {}).items()]
        lines.append(_command("explain", *fitted, **asked, **shared))
    match design_of(study, sheet):
        case "blocks":
            shared |= {"common_rows": True, "style": "thesis"}
            lines.append(_command("compare", name, *model.steps, **shared))
        case "means":
            lines.append(_command("effects", *fitted, means=groups_of(model, sheet), **shared))
            lines.append(f"{lines[-1]} --pairs")
        case "groups":
            shared |= {"slopes": model.treatment, "by": model.moderator}
            lines.append(_command("effects", *fitted, **shared))
        case "moderation":
            shared |= {"variable": model.treatment, "by": model.moderator}
            lines.append(_command("johnson-neyman", *fitted, **shared))
        case "mediation":
            shared |= {"treatment": model.treatment, "mediators": list(model.third_variables)}
            lines.append(_command("mediate", *fitted, **shared))
    return "\n".join(lines)


class _ScriptVariable(str):
    """A variable of the script, which is written without quotes."""


_DATA = _ScriptVariable("data")


def _unless(keywords: Mapping[str, Any], default: str) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value != default}


def _call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    parts = [*map(_value, arguments), *(f"{k}={_value(v)}" for k, v in keywords.items())]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"{function}(", *(f"    {part}," for part in parts), ")"])


def _value(value: Any) -> str:
    if isinstance(value, _ScriptVariable | bool):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def _command(name: str, /, *arguments: str, **options: Any) -> str:
    return " ".join(["slopewise", name, *map(_word, [*arguments, *_flags(options)])])


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, dict):
            value = [f"{quoted(column)} = {expression}" for column, expression in value.items()]
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            for each in value if isinstance(value, list) else [value]:
                yield from (f"--{flag}", str(each))


def _word(text: str) -> str:
    """Double quotes where they are safe, since the shells of Windows take those too."""
    if re.fullmatch(r"[\w./-]+", text):
        return text
    return shlex.quote(text) if re.search(r'[`$"\\]|!(?!=)', text) else f'"{text}"'
