"""The studies that undo and redo move between."""

from dataclasses import dataclass, field
from typing import Self

from slopewise.app.sources import File
from slopewise.app.study import Study

MOST_STEPS = 200


@dataclass(frozen=True)
class History:
    now: Study = field(default_factory=Study)
    past: tuple[Study, ...] = ()
    future: tuple[Study, ...] = ()

    def then(self, study: Study) -> Self:
        if study == self.now:
            return self
        past = (*self.past, self.now)[-MOST_STEPS:]
        if isinstance(study.source, File) and study.source is not self.now.source:
            # A file is held in memory, so only the one before this is kept.
            past = tuple(each for each in past if not _has_other_file(each, self.now))
        return type(self)(study, past)

    def undone(self) -> Self:
        if not self.past:
            return self
        return type(self)(self.past[-1], self.past[:-1], (self.now, *self.future))

    def redone(self) -> Self:
        if not self.future:
            return self
        return type(self)(self.future[0], (*self.past, self.now), self.future[1:])


def _has_other_file(study: Study, kept: Study) -> bool:
    return isinstance(study.source, File) and study.source is not kept.source
