"""A coefficient's name as it is printed. `terms` and `tidy()` keep the same names everywhere."""

from slopewise.design.coding import CONSTANT_NAME
from slopewise.language.catalogue import say


def shown_term(name: str, lang: str) -> str:
    return say(lang, "phrases.constant") if name == CONSTANT_NAME else name
