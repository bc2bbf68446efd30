"""Write survey.xlsx, a synthetic survey of 320 employees. Nobody answered it: all is simulated.

Stress raises burnout, and both raise the intention to quit. Support weakens the slope of stress.
"""

from datetime import datetime
from pathlib import Path

import numpy as np
import xlsxwriter

PEOPLE, SKIPPED = 320, 0.015  # the share of the items that are left blank
NOTICE = "make_survey.py가 난수로 만든 가상의 자료입니다. 실제 조사 결과가 아닙니다."

random = np.random.default_rng(2)


def noise(sd):
    return random.normal(0, sd, PEOPLE)


def items(name, trait, count, reverse=()):
    """Answers on a five-point scale."""
    for number in range(1, count + 1):
        answers = np.clip(np.rint(3 + 0.8 * trait + noise(0.6)), 1, 5)
        answers = 6 - answers if number in reverse else answers
        blank = random.random(PEOPLE) < SKIPPED
        yield f"{name}{number}", [None if gap else each for each, gap in zip(answers, blank)]


age = random.integers(24, 59, PEOPLE)
degree = random.choice(["고졸", "대졸", "대학원졸"], PEOPLE, p=[0.25, 0.55, 0.2])
stress = noise(1)
support = -0.2 * stress + noise(1)
burnout = 0.55 * stress - 0.15 * support + noise(0.8)
leaving = 0.25 * stress + 0.4 * burnout - 0.15 * support - 0.22 * stress * support
leaving += -0.02 * (age - 41) + 0.35 * (degree == "대학원졸") + noise(0.7)

columns = dict(
    [
        ("번호", range(1, PEOPLE + 1)),
        ("성별", random.integers(1, 3, PEOPLE).tolist()),
        ("연령", age.tolist()),
        ("학력", degree.tolist()),
        *items("스트레스", stress, 4, reverse=[3]),
        *items("지지", support, 3),
        *items("소진", burnout, 3),
        *items("이직", leaving, 3),
    ]
)

with xlsxwriter.Workbook(Path(__file__).with_name("survey.xlsx")) as book:
    book.set_properties({"comments": NOTICE, "created": datetime(2026, 1, 1)})
    sheet = book.add_worksheet("응답")
    for place, (name, values) in enumerate(columns.items()):
        sheet.write_column(0, place, [name, *values])
    book.add_worksheet("안내").write(0, 0, NOTICE)
