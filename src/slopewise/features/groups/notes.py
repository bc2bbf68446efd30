"""What a reader should know about many fits."""

from collections.abc import Iterator

from slopewise.design.plan import Plan
from slopewise.errors import Note
from slopewise.inference.notes import notes_on_plan, notes_on_rows
from slopewise.moments.census import Census


def notes_on_batch(plan: Plan, census: Census) -> Iterator[Note]:
    yield from notes_on_plan(plan)
    yield from census.notes
    yield from notes_on_rows(census)
    for name, kind in plan.kinds.items():
        if kind == "date":
            yield Note("fit.date", {"name": name})
    if plan.learned:
        yield Note("groups.learned")
