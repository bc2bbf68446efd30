"""R's answers on the topics of a course, which reference/course.R stored."""

import json
from pathlib import Path

ANSWERS = json.loads((Path(__file__).parents[1] / "reference" / "course.json").read_text())


def model_of(case):
    """The formula and the data."""
    return case["formula"], ANSWERS["data"][case["data"]]
