"""Random tables in random dialects read back exactly, and no damage ends in a traceback."""

import contextlib
import csv
import gzip
import io
import os
import random
import struct

import pytest
from files.reading import load, read

from slopewise.errors import SlopewiseError
from slopewise.sources.files.formats import plain
from slopewise.sources.files.formats import text as text_format

ROUNDS = int(os.environ.get("SLOPEWISE_ROUNDS", 1))  # raise it for a longer search
WORDS = ["low", "None", "New York", "a,b", "c;d", 'say "hi"', "two\nlines", "x|y"]


def random_table(rng):
    """The bytes of a file, and the columns that it holds."""
    sep, mark = rng.choice(",;\t| "), rng.choice(".,")
    encoding, name = rng.choice(
        [
            ("utf-8", "값é"),
            ("utf-8-sig", "값"),
            ("utf-16", "값"),
            ("cp949", "측정값"),
            ("cp1252", "durée"),
        ]
    )
    group, size = (
        rng.choice(["", {".": ",", ",": "."}[mark], "\u00a0" * (name != "측정값")]),
        rng.randint(4, 60),
    )
    group = "" if sep in (" ", mark) else group  # 1.200 in such a file needs an option
    makers = [
        lambda: rng.randint(-(10**6), 10**6),
        lambda: round(rng.gauss(0, 3000), 2),
        lambda: rng.gauss(0, 1) * 10 ** rng.randint(-12, 3),
        lambda: rng.choice(WORDS),
    ]
    columns = {name: [rng.randint(0, 99) + 0.25 for _ in range(size)]}
    for j in range(rng.randint(1, 4)):
        make = rng.choice(makers)
        gaps = 0 if make is makers[-1] else 0.1
        columns[f"v{j}"] = [None if rng.random() < gaps else make() for _ in range(size)]

    def spell(value):
        if value is None:
            return rng.choice(["NA", "N/A", "#N/A", "NaN", "null", ".", "-"] + [""] * (sep != " "))
        if isinstance(value, str):
            return value
        return f"{value:,}".translate({ord(","): group, ord("."): mark})

    text, end = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=sep, lineterminator="\r\n", quoting=quoting)
    writer.writerows([["Results of the trial"], []][: rng.choice([0, 0, 1, 2])])
    writer.writerow(columns)
    for row in zip(*columns.values()):
        writer.writerows([map(spell, row)] + [[]] * (rng.random() < 0.03))
    if rng.random() < 0.3:
        sums = [None if isinstance(v[0], str) else sum(filter(None, v)) for v in columns.values()]
        if any(sums[1:]):
            writer.writerow(["Total", *map(spell, sums[1:])])
    if rng.random() < 0.3:
        writer.writerow(["Source: made up"])
    data = text.getvalue().replace("\r\n", end).encode(encoding)
    return gzip.compress(data) if rng.random() < 0.1 else data, columns


@pytest.mark.usefixtures("each_parser")
def test_random_tables_read_back(write):
    for seed in range(120 * ROUNDS):
        data, columns = random_table(random.Random(seed))
        assert read(write(data))[0].to_dict(as_series=False) == columns, f"seed {seed}"


def damaged(rng):
    data = bytearray(random_table(rng)[0])
    for _ in range(rng.randint(1, 8)):
        at = rng.randrange(len(data) + 1)
        junk = rng.choice([b"", b'"', b",", b"\n", b"\r", b" ", b"#", b"e", b"-", rng.randbytes(2)])
        data[at : at + rng.choice([0, 0, 1, 5, 2000])] = junk
    return bytes(data)


def test_both_parsers_agree_on_damaged_files(write, monkeypatch):
    for seed in range(250 * ROUNDS):
        path, outcomes = write(damaged(random.Random(seed))), []
        for parser in (lambda *_: None, plain.parse_plain):
            monkeypatch.setattr(text_format, "parse_plain", parser)
            try:
                outcomes.append(repr(read(path)[0].rows()).replace(" ", ""))
            except SlopewiseError as error:
                outcomes.append(str(error))
        assert outcomes[0] == outcomes[1], f"seed {seed}"


def test_scraps_raise_only_our_errors(write):
    scraps = [
        *',;\t|" \n\n\n\r#-.%',
        "1",
        "2,5",
        "1.200",
        "a",
        "NA",
        "Total",
        "1/2/24",
        "sep=",
        "{",
    ]
    options = [{}, {}, {"transpose": True}, {"header": 2}, {"header": 0}, {"sep": "space"}]
    outcomes = 0
    for seed in range(600 * ROUNDS):
        rng = random.Random(seed)
        path = write("".join(rng.choices(scraps, k=rng.randint(1, 40))))
        with contextlib.suppress(SlopewiseError):
            chosen = rng.choice(options)
            names = read(path, **chosen)[0].columns
            outcomes += bool(load(path, names, names, **chosen))
    assert outcomes > 20


def test_numbers_are_rounded_as_python_does(write):
    rng = random.Random(0)
    spellings = [
        lambda: repr(rng.gauss(0, 1)),
        lambda: f"{rng.uniform(-999, 999):.{rng.randint(1, 4)}f}",
        lambda: f"{rng.uniform(-1, 1) * 10 ** rng.randint(-4, 9):.{rng.randint(1, 25)}f}",
        lambda: f"{rng.random() * 10.0 ** rng.randint(-200, 12):.{rng.randint(0, 20)}e}",
        lambda: str(rng.randint(-(10 ** rng.randint(0, 15)), 10**9)),
    ]
    for spell in spellings:
        cells = [spell() for _ in range(20_000 * ROUNDS)]
        path = write("v,w\n" + "".join(f"{cell},0.5\n" for cell in cells))
        assert read(path)[0]["v"].to_list() == list(map(float, cells))


def test_halfway_and_extreme_numbers_are_rounded_rightly(write):
    halfway = "1.00000000000000011102230246251565404236316680908203125"
    for cell in ["9007199254740993.0", halfway, halfway + "1", "5e-324", "1.7976931348623157e308"]:
        value = load(write("v\n" + "0.5\n" * 20 + cell), ["v"])[0]["v"][-1]
        assert struct.pack("d", value) == struct.pack("d", float(cell))
