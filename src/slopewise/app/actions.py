"""What each control does: a function from a study, and what was sent, to the next study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from slopewise import OptionError
from slopewise.app.examples import EXAMPLES, example_file
from slopewise.app.sources import Grid, TypedSums, number_in
from slopewise.app.spelling import names_in
from slopewise.app.study import Filter, Scale, Study

Item = TypeVar("Item")
ACTIONS: dict[str, Callable[..., Study]] = {}
LEFT_OUT = "left_out"  # the column that marks the rows which a remedy sets aside
GRID_READING = {"header": 1, "sep": ",", "transpose": False}


def action(function: Callable[..., Study]) -> Callable[..., Study]:
    ACTIONS[function.__name__] = function
    return function


@action
def example(study: Study, name: str) -> Study:
    return replace(EXAMPLES[name], source=example_file(name))


@action
def grid(study: Study) -> Study:
    return _model(Study(Grid(), GRID_READING), response="y", predictors=("x",))


@action
def sums(study: Study, form: str = "raw") -> Study:
    return Study(
        replace(study.source, form=form) if isinstance(study.source, TypedSums) else TypedSums()
    )


@action
def one_sum(study: Study, name: str, value: str) -> Study:
    assert isinstance(study.source, TypedSums)
    return Study(replace(study.source, typed=study.source.typed | {name: value.strip()}))


@action
def answer(study: Study, options: dict[str, Any]) -> Study:
    """Reading anew may move the rows, so edits made by row are dropped."""
    return replace(study, reading=_stated(study.reading | options), edits={})


@action
def reading(study: Study, name: str, value: str) -> Study:
    stated: Any = value.strip()
    if name == "na":
        stated = [each.strip() for each in value.split(",") if each.strip()]
    elif name in ("sheet", "header") and stated.isdecimal() and len(stated) < 4:
        stated = int(stated)
    return answer(study, {name: stated})


@action
def kind(study: Study, name: str, is_number: bool, value: str, has_labels: bool = False) -> Study:
    """Numbers become a factor in the formula. The reader turns text to numbers, codes to labels."""
    text = study.reading.get("text", ())
    if name not in study.reading.get("numbers", ()) and (has_labels or name in text):
        text = toggled(text, name, value == "category")
        return replace(study, reading=_stated(study.reading | {"text": list(text)}))
    if is_number and name not in study.reading.get("numbers", ()):
        categories = toggled(study.model.categories, name, value == "category")
        return _model(study, categories=categories)
    numbers = toggled(study.reading.get("numbers", ()), name, value == "number")
    return replace(study, reading=_stated(study.reading | {"numbers": list(numbers)}))


@action
def cell(study: Study, row: int, name: str, value: str) -> Study:
    return replace(study, edits=study.edits | {(row, name): value.strip()})


@action
def typed_cells(study: Study, row: int, column: int, value: str | list[list[str]] = "") -> Study:
    """One cell of the grid, or a block that was pasted into it."""
    assert isinstance(study.source, Grid)
    source = study.source.filled(row, column, [[value]] if isinstance(value, str) else value)
    names = dict(zip(study.source.rows[0], source.rows[0]))
    if len(set(source.rows[0])) < len(source.rows[0]):
        raise OptionError("app.grid.same_name")
    kept = tuple(each.renamed(names) for each in study.kept)
    return replace(study, source=source, model=study.model.renamed(names), kept=kept)


@action
def add_scale(
    study: Study, columns: Sequence[str], coded: list[str], value: dict[str, list[str]]
) -> Study:
    """Items whose values have labels are read by their codes from now on.

    A scale with the name of an earlier one takes its place.
    """
    name, backwards = value["name"][0].strip(), tuple(value.get("reversed", ()))
    ticked = {*value.get("items", ()), *backwards}
    lowest, highest = (number_in(value[end][0]) for end in ("lowest", "highest"))
    scales = {each.name: each for each in study.scales}
    if not name or (name in columns and name not in scales):
        raise OptionError("app.scale.needs_name")
    if len(ticked) < 2:
        raise OptionError("app.scale.needs_items")
    if lowest is None or highest is None or lowest >= highest:
        raise OptionError("app.scale.needs_range")
    items = tuple(each for each in columns if each in ticked)
    for item in (each for each in items if each in coded):
        study = kind(study, item, False, "number")
    scales[name] = Scale(name, items, backwards, lowest, highest)
    return replace(study, scales=tuple(scales.values()))


@action
def remove_scale(study: Study, place: int) -> Study:
    name = study.scales[place].name
    study = replace(study, scales=toggled(study.scales, study.scales[place], False))
    return tick(study, "predictors", name, False)


@action
def add_filter(study: Study, column: str, is_text: bool, value: dict[str, list[str]]) -> Study:
    texts = [text for text in value.get("values", ()) if text.strip()]
    numbers = [None if is_text else number_in(text) for text in texts]
    if not texts or (not is_text and None in numbers):
        raise OptionError("app.filter.needs_value")
    values = tuple(text if number is None else number for text, number in zip(texts, numbers))
    new = Filter(column, value.get("relation", ["in"])[0], values)
    return replace(study, filters=toggled(study.filters, new, True))


@action
def remove_filter(study: Study, place: int) -> Study:
    return replace(study, filters=toggled(study.filters, study.filters[place], False))


@action
def response(study: Study, value: str) -> Study:
    transforms = {k: v for k, v in study.model.transforms.items() if (k, v) != (value, "square")}
    return _model(tick(study, "predictors", value, False), response=value, transforms=transforms)


@action
def choose(study: Study, role: str, value: str) -> Study:
    """The design, the focal predictor or the moderator."""
    return _model(study, **{role: value})


@action
def tick(study: Study, role: str, name: str, value: bool) -> Study:
    """A column joins or leaves the predictors, the mediators or the absorbed effects."""
    if role == "predictors" and not value:
        extras = (term for term in study.model.extras if name not in names_in(term))
        study = _model(study, extras=tuple(extras))
    return _model(study, **{role: toggled(getattr(study.model, role), name, value)})


@action
def remove_term(study: Study, term: str) -> Study:
    return _model(study, extras=toggled(study.model.extras, term, False))


@action
def transform(study: Study, name: str, value: str) -> Study:
    return _model(study, transforms=study.model.transforms | {name: value})


@action
def block(study: Study, name: str, value: str) -> Study:
    return _model(study, blocks=study.model.blocks | {name: int(value)})


@action
def add_interaction(study: Study, value: dict[str, list[str]]) -> Study:
    pair = tuple(value["pair"])
    if len(set(pair)) < 2:
        raise OptionError("app.model.needs_pair")
    return _model(study, interactions=toggled(study.model.interactions, pair, True))


@action
def remove_interaction(study: Study, names: list[str]) -> Study:
    return _model(study, interactions=toggled(study.model.interactions, tuple(names), False))


@action
def option(study: Study, name: str, value: str = "") -> Study:
    return _model(study, options=_stated(study.model.options | {name: value}))


@action
def formula(study: Study, columns: Sequence[str], value: str) -> Study:
    return replace(study, model=study.model.with_formula(value, columns))


@action
def use_lists(study: Study) -> Study:
    return _model(study, typed="")


@action
def keep(study: Study) -> Study:
    return replace(study, kept=toggled(study.kept, study.model, True))


@action
def remove_kept(study: Study, place: int) -> Study:
    return replace(study, kept=toggled(study.kept, study.kept[place], False))


@action
def remedy(study: Study, columns: Sequence[str], options: dict[str, Any], rows: list[int]) -> Study:
    """Take one of `Diagnosis.remedies`. Rows are only marked, and so keep their numbers."""
    if rows:
        marks = {(row - 1, LEFT_OUT): "1" for row in rows}
        filters = toggled(study.filters, Filter(LEFT_OUT, "missing"), True)
        study = replace(study, edits=study.edits | marks, filters=filters)
    if "formula" in options:
        return formula(study, columns, options["formula"])
    return _model(study, options=_stated(study.model.options | options))


def _model(study: Study, **changes: Any) -> Study:
    return replace(study, model=replace(study.model, **changes))


def toggled(items: Sequence[Item], item: Item, is_in: bool) -> tuple[Item, ...]:
    others = tuple(each for each in items if each != item)
    return (*others, item) if is_in else others


def _stated(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, "", [])}
