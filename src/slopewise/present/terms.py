"""Names as they are printed. `terms` and `tidy()` keep the same names everywhere."""

from collections.abc import Sequence

from slopewise.design.coding import CONSTANT_NAME
from slopewise.design.column_labels import distinct_labels, in_words
from slopewise.formula.terms import Factor, Variable
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.present.document import join


def shown_term(name: str, lang: str) -> str:
    return say(lang, "phrases.constant") if name == CONSTANT_NAME else name


def labelled(estimate: Estimate, name: str) -> str:
    """The name of a column, a term or a factor's level, with its SPSS or Stata labels."""
    labels, formula = distinct_labels(estimate.column_labels), estimate.plan.formula

    def shown(variable: Variable) -> str:
        node = variable.node.argument if isinstance(variable.node, Factor) else variable.node
        return in_words(node, labels) or variable.label

    if name in labels or not labels:
        return labels.get(name, name)
    if name == formula.response.label:
        return shown(formula.response)
    for term in formula.terms:
        if name == term.label or name.startswith(f"{term.label}["):
            return ":".join(map(shown, term.variables)) + name.removeprefix(term.label)
    return name


def listed(items: Sequence[str], lang: str) -> str:
    """A list in words, such as `a, b and c`."""
    if len(items) < 2:
        return join(items)
    return say(lang, "phrases.and", first=list(items[:-1]), last=items[-1])
