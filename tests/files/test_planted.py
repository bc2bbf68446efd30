"""Totals, look-alike labels and missing marks, planted anywhere, never change the clean result."""

import os
import random
from collections import Counter
from statistics import mean, stdev

from files.reading import read

from slopewise.errors import DataError
from slopewise.sources.files.formats import lines, store

ROUNDS = int(os.environ.get("SLOPEWISE_ROUNDS", 1))  # raise it for a longer search
LOOK_ALIKES = ["Total", "SD", "SE", "Max", "Min", "Average", "Total Oil", "All Saints", "Sum"]
MARKS = ["", "NA", "nan", "#N/A", "?", ".."]
SUBTOTALS = ["{} Total,", "{},소계", "{},Subtotal", "Total {},", "{},Total"]
TOTALS = ["Total,", "Grand Total,", "합계,", ",Total", "All,", "전국,"]


def planted(rng):
    """The text of a file, and its rows of data: region, shop, colour, a count and an amount."""
    size = rng.choice([4, 12, 150])
    groups = [
        [
            [region, f"s{i}", rng.choice(["red", "blue"]), rng.randint(1, 9000), amount(rng)]
            for i in range(rng.randint(3, size))
        ]
        for region in ["North", "South", "East", "West"][: rng.randint(2, 4)]
    ]
    rows = [row for group in groups for row in group]
    for label in rng.sample(LOOK_ALIKES, rng.choice([0, 1, 1, 3])):
        rng.choice(rows)[1] = label
    for _ in range(rng.choice([0, 1, len(rows) // 8])):
        rng.choice(rows)[rng.choice([2, 3, 4])] = None

    def line(row):
        return ",".join(rng.choice(MARKS) if cell is None else str(cell) for cell in row)

    def summary(label, some, statistic=sum):
        values = (statistic([row[j] for row in some if row[j] is not None]) for j in (3, 4))
        return ",".join([label, "", *(f"{value:.2f}" for value in values)])

    lines, subtotal, is_above = [], rng.choice([None, *SUBTOTALS]), rng.random() < 0.3
    for group in groups:
        own = [summary(subtotal.format(group[0][0]), group)] if subtotal else []
        lines += [*own, *map(line, group)] if is_above else [*map(line, group), *own]
    if rng.random() < 0.7:
        at = rng.choice([0, len(lines), len(lines), rng.randrange(len(lines))])
        lines.insert(at, summary(rng.choice(TOTALS), rows))
    if rng.random() < 0.3:
        lines += [summary("Mean,", rows, mean), summary("SD,", rows, stdev)]
    return "\n".join(["region,shop,colour,count,amount", *lines, ""]), list(map(tuple, rows))


def amount(rng):
    return round(rng.lognormvariate(5, 1), 2)


def outcome(path, **options):
    try:
        return read(path, **options)[0].rows()
    except DataError as error:
        if error.choices[0] == {"na": ["?"]} and not options:
            return outcome(path, **error.choices[0])
        assert error.choices == [{"totals": "drop"}, {"totals": "keep"}], error
        return "asked"


def test_planted_rows_give_the_clean_table_or_a_question(write, monkeypatch):
    seen = Counter()
    for seed in range(40 * ROUNDS):
        rng = random.Random(seed)
        content, rows = planted(rng)
        path = write(content)
        kept = outcome(path)
        assert kept in ("asked", rows), f"seed {seed}"
        with monkeypatch.context() as patch:
            patch.setattr(store, "KEPT_BYTES", 0)
            patch.setattr(lines, "BLOCK_BYTES", len(content) // rng.choice([2, 3, 9]))
            assert outcome(path) == kept, f"seed {seed}"
        seen[kept == "asked"] += 1
    assert seen[True] < seen[False] / 10
