"""Write docs/api.md from the docstrings: `python docs/make_api.py`.

tests/test_interface.py holds the same public names to the form that is read here.
"""

import ast
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path

import slopewise
import slopewise.features
import slopewise.typing
from slopewise import sklearn
from slopewise.present.result import Result

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """\
# API

This page is written from the docstrings by `python docs/make_api.py`, and `help()` shows the same.
The [reference](reference.md) has the errors, the commands and the rules that all calls share,
and [Files](files.md#options) has the meaning of each option for reading.
The examples go on from this one, in the project's folder:"""


def public_functions() -> dict:
    exported = {name: getattr(slopewise, name) for name in slopewise.__all__}
    return {name: each for name, each in exported.items() if inspect.isfunction(each)}


def public_classes() -> list[type]:
    """The classes that the package exports, other than errors, and every kind of result."""
    for module in pkgutil.walk_packages(slopewise.features.__path__, "slopewise.features."):
        if not re.search(r"\.(command|compute|document|plot)\b", module.name):
            import_module(module.name)
    exported = [getattr(slopewise, name) for name in slopewise.__all__]
    classes = [c for c in exported if inspect.isclass(c) and not issubclass(c, Exception)]
    results = sorted(_descendants(Result), key=lambda cls: cls.__name__)
    regressors = [sklearn.LinearRegressor, *_descendants(sklearn.LinearRegressor)]
    return list(dict.fromkeys([*classes, Result, *results, *regressors]))


def _descendants(cls: type) -> Iterator[type]:
    for child in cls.__subclasses__():
        if child.__module__.startswith("slopewise."):
            yield from (child, *_descendants(child))


def methods_of(cls: type) -> dict:
    """Its own public methods. Those that scikit-learn adds to an estimator are no functions."""
    own = vars(cls).items()
    return {name: each for name, each in own if name[0] != "_" and inspect.isfunction(each)}


def attributes_of(cls: type) -> dict[str, tuple[str, str | None]]:
    """The type and the description of each of its own public properties."""
    found = {}
    for name, each in vars(cls).items():
        if name[0] != "_" and isinstance(each, property | cached_property):
            getter = each.fget if isinstance(each, property) else each.func
            found[name] = written(definition_of(getter).returns), each.__doc__
    return found


def definition_of(function) -> ast.FunctionDef:
    """The source names an alias, where the function itself holds only what it stands for."""
    return ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]


def written(node: ast.expr | None) -> str:
    """A type or a default, as it is typed."""
    text = "" if node is None else ast.unparse(node).replace("'", '"')
    return re.sub(r'^"([A-Z][\w |]*)"$', r"\1", text)  # a forward reference needs no quotes


def types_of(function) -> dict[str, str]:
    """Each parameter's type, as it is typed."""
    given = definition_of(function).args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return {each.arg: written(each.annotation) for each in every if each and each.arg != "self"}


def sections_of(thing) -> dict[str, str]:
    """A docstring's parts by their headings. The opening description is under ""."""
    parts = re.split(r"^([A-Z]\w+):\n", inspect.cleandoc(thing.__doc__ or ""), flags=re.MULTILINE)
    texts = [textwrap.dedent(text).strip() for text in parts[::2]]
    return dict(zip(["", *parts[1::2]], texts))


def entries_of(section: str) -> dict[tuple[str, ...], str]:
    """The lines "x, y: meaning" of a section such as Args."""
    entries = re.findall(r"^(\w[\w, ]*): (.*(?:\n .*)*)", section, re.MULTILINE)
    return {tuple(names.split(", ")): meaning for names, meaning in entries}


def table(headings: list[str], rows: list[list[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    lines = [headings, ["---"] * len(headings), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def code(texts) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def described(thing, types: dict[str, str], returned: str = "") -> Iterator[str]:
    for heading, text in sections_of(thing).items():
        if heading == "Args":
            rows = [
                [f"`{name}`", f"`{types[name]}`", meaning]
                for names, meaning in entries_of(text).items()
                for name in names
            ]
            yield table(["Parameter", "Type", "Meaning"], rows)
        elif heading == "Attributes":
            rows = [[code(names), meaning] for names, meaning in entries_of(text).items()]
            yield table(["Attribute", "Meaning"], rows)
        elif heading == "Returns":
            yield f"Returns `{returned}`. {text}"
        elif heading == "Example":
            yield f"```pycon\n{text}\n```"
        else:
            yield f"{heading}: {text}" if heading else text


def call_of(name: str, function) -> str:
    signature = inspect.signature(function)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return f"`{name}{bare}`".replace("'", '"')


def function_entry(name: str, function) -> Iterator[str]:
    yield from (f"### {name}", call_of(name.rpartition(".")[2], function))
    yield from described(function, types_of(function), written(definition_of(function).returns))


def class_entry(cls: type) -> Iterator[str]:
    yield f"## {cls.__name__}"
    is_built_by_users = "Args" in sections_of(cls)
    if is_built_by_users:
        yield call_of(f"{cls.__module__}.{cls.__name__}", cls.__init__)
    yield from described(cls, types_of(cls.__init__) if is_built_by_users else {})
    if cls is not Result and issubclass(cls, Result):
        yield "It has all that a [Result](#result) has."
    if attributes := attributes_of(cls):
        rows = [[f"`{name}`", f"`{kind}`", text or ""] for name, (kind, text) in attributes.items()]
        yield table(["Attribute", "Type", "Meaning"], rows)
    for name, method in methods_of(cls).items():
        yield from function_entry(f"{cls.__name__}.{name}", method)


def types_entry() -> Iterator[str]:
    """The aliases of `slopewise.typing`, each with the text below it, and its sets of keywords."""
    module, rows, keyword_sets = ast.parse(inspect.getsource(slopewise.typing)), [], []
    nodes = [n for node in module.body for n in (node.body if isinstance(node, ast.If) else [node])]
    for node, following in zip(nodes, [*nodes[1:], None]):
        if isinstance(node, ast.AnnAssign):
            rows.append([f"`{node.target.id}`", f"`{written(node.value)}`", following.value.value])
        elif isinstance(node, ast.ClassDef) and node.name.endswith("Options"):
            keyword_sets.append(node)
        elif isinstance(node, ast.ClassDef):
            rows.append([f"`{node.name}`", "A protocol", ast.get_docstring(node)])
    yield from ("## Types", "These names are in `slopewise.typing`.")
    yield table(["Name", "Stands for", "Meaning"], rows)
    for node in keyword_sets:
        bases = [f"`{written(base)}`" for base in node.bases if written(base) != "TypedDict"]
        also = f" They include those of {' and '.join(bases)}." if bases else ""
        keys = {n.target.id: written(n.annotation) for n in node.body[1:]}
        rows = [[f"`{key}`", f"`{kind}`"] for key, kind in keys.items() if kind != "Never"]
        yield from (f"### {node.name}", ast.get_docstring(node) + also)
        yield table(["Keyword", "Type"], rows)


def page() -> str:
    blocks = [INTRODUCTION, f"```pycon\n{sections_of(slopewise)['Example']}\n```", "## Functions"]
    for name, function in public_functions().items():
        blocks += function_entry(name, function)
    for cls in public_classes():
        blocks += class_entry(cls)
    return "\n\n".join([*blocks, *types_entry()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
