"""Which powers straighten a model."""

import math

from slopewise.features.transform.compute.search import Powers
from slopewise.language.catalogue import say
from slopewise.language.numbers import fixed
from slopewise.present.document import (
    Callout,
    Code,
    Document,
    DocumentBlock,
    Notes,
    Paragraph,
    Tabular,
)

SHOWN = 8
CLEARLY_BETTER = 4.0  # in AIC (Burnham and Anderson, 2002)


def transforms_document(powers: Powers, lang: str) -> Document:
    best, current = powers.candidates[0], next(c for c in powers.candidates if c.is_current)
    gain = current.aic - best.aic
    verdict = say(lang, "transform.keep", formula=Code(str(current.formula)))
    if gain > CLEARLY_BETTER:
        verdict = say(
            lang, "transform.change", formula=Code(str(best.formula)), gain=fixed(gain, 1)
        )
    rows = [
        (
            rank,
            say(lang, "transform.current", formula=Code(str(each.formula)))
            if each.is_current
            else Code(str(each.formula)),
            fixed(each.aic, 2),
            fixed(each.aic - best.aic, 2),
        )
        for rank, each in enumerate(powers.candidates, 1)
        if rank <= SHOWN or each.is_current
    ]
    header = [say(lang, "transform.rank"), say(lang, "transform.formula"), "AIC", "ΔAIC"]
    blocks: list[DocumentBlock] = [
        Callout(verdict),
        Tabular(header, rows, footnotes=[say(lang, "transform.scale")]),
    ]
    if powers.box_cox is not None:
        key = "box_cox_open" if any(map(math.isnan, powers.box_cox)) else "box_cox"
        numbers = {name: fixed(value) for name, value in powers.box_cox._asdict().items()}
        blocks.append(Paragraph(say(lang, f"transform.{key}", **numbers)))
    return Document(say(lang, "transform.title"), lang, [*blocks, Notes(powers.notes)])
