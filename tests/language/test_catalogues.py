"""The source and the catalogues agree: no message lacks its key, its fields or its Korean."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import slopewise
from slopewise.language.catalogue import catalogue, spans
from slopewise.language.characters import has_hangul

SOURCE = Path(slopewise.__file__).parent
AREAS = sorted(
    {file.stem for file in SOURCE.glob("language/locales/*/*.toml")}
    | {file.parent.name for file in SOURCE.glob("features/*/*.toml")}
)
ENGLISH, KOREAN = (
    {f"{area}.{key}": text for area in AREAS for key, text in catalogue(lang, area).items()}
    for lang in ("en", "ko")
)
TREES = {file: ast.parse(file.read_text("utf-8")) for file in SOURCE.rglob("*.py")}
NODES = [(file, node) for file, tree in TREES.items() for node in ast.walk(tree)]


def fields(sentence):
    return {field for span in spans(sentence) for _, field, _ in span.pieces if field}


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def place(file, node):
    return f"{file.relative_to(SOURCE)}:{node.lineno}"


def calls_of(names):
    for file, node in NODES:
        if isinstance(node, ast.Call) and node.args and name_of(node.func) in names:
            yield place(file, node), node


@cache
def error_classes():
    classes = [node for _, node in NODES if isinstance(node, ast.ClassDef)]
    found = {"SlopewiseError"}
    while more := {each.name for each in classes if found & {*map(name_of, each.bases)}} - found:
        found |= more
    return found


def pattern_of(node):
    """What a string or an f-string can be, as a regular expression. Otherwise None."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return re.escape(node.value)
    if isinstance(node, ast.JoinedStr):
        return "".join(pattern_of(part) or ".*" for part in node.values)
    return None


def keys_of(node):
    """The keys that an argument may be, or None if it is only known when the program runs."""
    if isinstance(node, ast.IfExp):
        first, second = keys_of(node.body), keys_of(node.orelse)
        return first and second and first + second
    if isinstance(node, ast.BinOp):
        return keys_of(node.left)
    pattern = pattern_of(node)
    # A covariance names its worked steps by their keys within explain.
    return pattern and [*filter(re.compile(rf"(explain\.(?=robust))?{pattern}").fullmatch, ENGLISH)]


def messages():
    """Each call that names a sentence: its place, its key's node, and its fields if all known."""
    for where, call in calls_of({*error_classes(), "then", "error", "said"}):
        given = {keyword.arg for keyword in call.keywords}
        if "pl.when(" not in ast.unparse(call):  # polars has a `then` too
            yield where, call.args[0], None if None in given else given
    for where, call in calls_of({"say"}):
        given = {keyword.arg for keyword in call.keywords}
        if isinstance(call.func, ast.Name) and len(call.args) == 2:
            yield where, call.args[1], None if None in given else given
    for where, call in calls_of({"Note"}):
        values = call.args[1] if call.args[1:] else ast.Dict([], [])
        names = values.keys if isinstance(values, ast.Dict) else [None]
        is_known = all(isinstance(name, ast.Constant) for name in names)
        yield where, call.args[0], {name.value for name in names} if is_known else None


def test_every_error_and_note_names_a_key_and_gives_its_fields():
    found, faults = list(messages()), []
    for where, node, given in found:
        keys = keys_of(node)
        if keys == [] and not isinstance(node, ast.BinOp):
            faults.append(f"{where}: {ast.unparse(node)[:60]} is not a catalogue key")
        elif keys and given is not None and all(fields(ENGLISH[key]) - given for key in keys):
            faults.append(f"{where}: {keys[0]} needs {fields(ENGLISH[keys[0]]) - given}")
    assert len(found) > 500
    assert not faults, "\n".join(faults)


def test_whatever_looks_like_a_key_is_one():
    """This covers a key that is chosen first and used later."""
    looks = re.compile(rf"({'|'.join(AREAS)})(\.\w+)+")
    unknown = [
        f"{place(file, node)}: {node.value}"
        for file, node in NODES
        if isinstance(node, ast.Constant) and looks.fullmatch(str(node.value))
        if not any(f".{node.value}" in f".{key}" for key in ENGLISH)  # or a part of one
    ]
    assert not unknown, "\n".join(unknown)


def test_no_warning_or_remark_is_written_in_the_source():
    printed = [(where, call.args[0]) for where, call in calls_of({"warn", "print", "echo"})]
    assert [where for where, text in printed if re.search("[a-z]{2}", pattern_of(text) or "")] == []


def test_every_key_is_used():
    """Whole, by an f-string, or by its last part in a function that supplies the rest."""
    texts = {node.value for _, node in NODES if isinstance(node, ast.Constant)}
    built = {pattern_of(node) for _, node in NODES if isinstance(node, ast.JoinedStr)}
    wanted = re.compile("|".join(each for each in built if re.search(r"^\w|[a-z]{3}$", each)))

    def is_used(key):
        tails = [key.split(".", n)[-1] for n in range(key.count(".") + 1)]
        is_suffixed = any(key[:n] in texts and key[n:] in texts for n in range(len(key)))
        return is_suffixed or any(tail in texts or wanted.fullmatch(tail) for tail in tails)

    # Help is found by the options' names, and tests/cli holds it to them.
    keys = (key.removeprefix("in_app.") for key in ENGLISH if ".help." not in key)
    assert [key for key in keys if not is_used(key)] == []


def test_every_english_sentence_is_translated():
    def is_prose(sentence):
        words = (text for span in spans(sentence) if not span.mark for text, _, _ in span.pieces)
        return re.search(r"\b[a-z]{2,} [a-z]{2,}\b", " ".join(words))

    assert KOREAN.keys() == ENGLISH.keys()
    assert [key for key in ENGLISH if is_prose(KOREAN[key]) and not has_hangul(KOREAN[key])] == []
    assert [key for key in ENGLISH if is_prose(ENGLISH[key]) and KOREAN[key] == ENGLISH[key]] == []


def fixed_particles(sentence):
    """Particles whose form depends on a value, but which are written out after its field."""
    text = "".join(
        literal + ("" if field is None else "\0" if not re.search("[/|]", spec) else "\1")
        for span in spans(sentence)
        for literal, field, spec in span.pieces
    )
    particles = "은|는|이|가|을|를|[과와][의는도]?|으?로[는도만서써]?|으?로부터|이?나|이?라는|이?란"
    return re.findall(rf"\0['\"’”]?({particles})(?![가-힣])", text)


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("{name}을 봅니다", ["을"]),
        ("'{name}'과의 차이는 $t = {t}$로 검정합니다", ["과의", "로"]),
        ("{name:을/를} '{x}'{:은/는} {n}개는 {x}이고 $S_{{xx}}$는", []),
    ],
)
def test_the_search_for_fixed_particles(sentence, found):
    assert fixed_particles(sentence) == found


def test_no_particle_is_fixed_after_a_field():
    assert {key: found for key, text in KOREAN.items() if (found := fixed_particles(text))} == {}


def test_korean_keeps_to_one_set_of_terms():
    """검정 is a test, and 상호작용 an interaction. Requests end in 십시오."""
    avoided = re.compile("검사|교호작용|고전적|공분산 추정|상수항|결측치|관측치|세요")
    assert {key: found for key, text in KOREAN.items() if (found := avoided.findall(text))} == {}


@pytest.mark.parametrize("sentences", [ENGLISH, KOREAN])
def test_the_app_rewords_real_keys_without_naming_options(sentences):
    reworded = {k[len("in_app.") :]: v for k, v in sentences.items() if k.startswith("in_app.")}
    assert [key for key, text in reworded.items() if fields(text) - fields(sentences[key])] == []
    assert [key for key, text in reworded.items() if re.search(r"[a-z]=|--[a-z]", text)] == []
