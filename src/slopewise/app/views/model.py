"""The panel in which the model is chosen."""

from collections.abc import Iterable, Iterator

from htmltools import Tag, TagChild, TagList, tags

from slopewise.app.analysis import groups_of, is_factor
from slopewise.app.model import DESIGNS, TRANSFORMS
from slopewise.app.screen import Screen
from slopewise.app.views.widgets import (
    as_options,
    button,
    chip,
    chips,
    fault,
    fold,
    hint,
    key,
    labelled,
    removable,
    select,
    sends,
)

MOST_BLOCKS = 5
COVARIANCES = ("HC3", "HC1", "HAC", "CR2")


def model_view(screen: Screen) -> TagList:
    say, title = screen.say, tags.h2(screen.say("model.title"))
    if not (screen.data.columns or screen.model.response):
        return TagList(title, hint(say("model.no_data")))
    if screen.model.typed:
        lists = button(say("model.use_lists"), sends("use_lists"))
        notice = tags.div(hint(say("model.typed")), lists, class_="notice")
        design = _design(screen) if screen.model.third_variables else ()
        return TagList(title, notice, *design, _advanced(screen))
    extras = [
        removable(t, say("remove"), sends("remove_term", term=t)) for t in screen.model.extras
    ]
    return TagList(
        title,
        _response(screen),
        _ticks(screen, "predictors", _others(screen)),
        tags.div(*extras, key("extras"), class_="stack") if extras else None,
        tags.div(*_design(screen), key("design"), class_="stack"),
        tags.div(_transforms(screen), _interactions(screen), _advanced(screen), class_="folds"),
    )


def _offered(screen: Screen) -> list[str]:
    """Scales come first, since a survey's many items would push them out of sight."""
    return list(dict.fromkeys([*screen.data.scales, *screen.data.columns]))


def _others(screen: Screen) -> list[str]:
    return [name for name in _offered(screen) if name != screen.model.response]


def _numbers(screen: Screen, names: Iterable[str]) -> list[str]:
    return [n for n in names if screen.data.is_number(n) and n not in screen.model.categories]


def _response(screen: Screen) -> Tag:
    options = as_options(_numbers(screen, _offered(screen)), screen.say("model.choose"))
    control = select(options, screen.model.response, sends("response"), id="response")
    return labelled(screen.say("model.response"), control)


def _ticks(screen: Screen, role: str, offered: list[str]) -> Tag:
    """A chosen column that the data no longer has stays in the list, so that it can be unticked."""
    chosen = getattr(screen.model, role)
    boxes = (
        chip(name, name in chosen, sends("tick", role=role, name=name))
        for name in dict.fromkeys([*offered, *chosen])
    )
    return chips(screen.say(f"model.{role}"), boxes)


def _design(screen: Screen) -> Iterator[TagChild]:
    say, model = screen.say, screen.model
    designs = {name: say(f"design.{name}") for name in DESIGNS}
    yield labelled(
        say("design.title"), select(designs, model.design, sends("choose", role="design"))
    )
    if model.design == "blocks":
        numbered = {str(n): say("design.block", n=n) for n in range(1, MOST_BLOCKS + 1)}
        for names in (*((name,) for name in model.predictors), *model.products):
            does = sends("block", name=":".join(names))
            control = select(numbered, str(model.block_of(*names)), does)
            yield labelled(" × ".join(names), control, "field beside")
        if len(model.steps) < 2:
            yield hint(say("design.blocks_hint"))
    elif model.design == "means":
        factors = as_options(n for n in model.predictors if is_factor(n, model, screen.data))
        control = select(factors, groups_of(model, screen.data), sends("choose", role="focal"))
        yield labelled(say("design.groups"), control) if factors else hint(say("design.means_hint"))
    elif model.design != "plain":
        focal = as_options(name for name in model.predictors if name not in model.third_variables)
        control = select(focal, model.treatment, sends("choose", role="focal"))
        yield labelled(say("design.focal"), control)
        others = [name for name in _others(screen) if name != model.treatment]
        if model.design == "mediation":
            yield _ticks(screen, "mediators", _numbers(screen, others))
        else:
            options = as_options(others, say("model.choose"))
            control = select(options, model.moderator, sends("choose", role="moderator"))
            yield labelled(say("design.moderator"), control)
            yield hint(say("design.centre_hint"))


def _transforms(screen: Screen) -> Tag:
    model, rows = screen.model, []
    names = _numbers(
        screen, dict.fromkeys([model.response, *model.predictors, *model.third_variables])
    )
    for name in names:
        kinds = [kind for kind in TRANSFORMS if (name, kind) != (model.response, "square")]
        options = {kind: screen.say(f"transform.{kind}") for kind in kinds}
        control = select(options, model.transforms.get(name, "none"), sends("transform", name=name))
        rows.append(labelled(name, control, "field beside"))
    count = sum(model.transforms.get(name, "none") != "none" for name in names)
    contents = rows or [hint(screen.say("transform.hint"))]
    return fold(screen.say("transform.title"), *contents, count=count)


def _interactions(screen: Screen) -> Tag:
    say, names = screen.say, screen.model.predictors
    chosen = [
        removable(" × ".join(each), say("remove"), sends("remove_interaction", names=each))
        for each in screen.model.products
    ]
    builder = hint(say("model.needs_pair"))
    if len(names) > 1:
        first, second = (
            select(as_options(names), name, {}, name="pair", aria_label=say("model.factor", n=n))
            for n, name in enumerate(names[:2], 1)
        )
        does = sends("add_interaction") | key(names)
        builder = tags.form(first, "×", second, tags.button(say("add")), does, class_="row tight")
    problem = fault(screen.faults.get("add_interaction"))
    return fold(say("model.interactions"), *chosen, builder, problem, count=len(chosen))


def _advanced(screen: Screen) -> Tag:
    say, model, problem = screen.say, screen.model, screen.faults.get("options")
    lists = {
        "weights": as_options(_numbers(screen, _others(screen)), say("none")),
        "vcov": {"": say("errors.usual")} | {kind: say(f"errors.{kind}") for kind in COVARIANCES},
        "cluster": as_options(_others(screen), say("none")),
    }
    controls = []
    for name, value in (dict.fromkeys(lists, "") | model.options).items():
        does = sends("option", name=name)
        if name in lists and isinstance(value, str):
            controls.append(labelled(say(f"model.{name}"), select(lists[name], value, does)))
        else:  # a remedy set it
            chosen = say("model.set", name=say(f"model.{name}"), value=value)
            controls.append(removable(chosen, say("remove"), does))
    return fold(
        say("model.advanced"),
        *controls,
        fault(problem),
        None if model.typed else _ticks(screen, "absorbed", _others(screen)),
        count=len(model.options) + len(model.absorbed),
        is_open=bool(problem),
    )
