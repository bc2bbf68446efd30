"""Data to try the app on, each with a model that shows one of its uses."""

from pathlib import Path

from slopewise.app.model import Model
from slopewise.app.sources import File
from slopewise.app.study import Scale, Study

_STRESS = Scale("stress", ("q1", "q2", "q3", "q4"), ("q3",), 1, 5)
_DEMAND = {"packs": "log", "price": "log"}

EXAMPLES = {
    "dose": Study(model=Model("duration", ("dose",))),
    "boston": Study(model=Model("MEDV", ("RM",))),
    "items": Study(
        scales=(_STRESS,),
        model=Model("quit", ("age", "region", "stress"), design="blocks", blocks={"stress": 2}),
    ),
    "cigarettes": Study(
        model=Model(
            "packs",
            ("price",),
            transforms=_DEMAND,
            absorbed=("state", "year"),
            options={"cluster": "state"},
        )
    ),
}


def example_file(name: str) -> File:
    path = Path(__file__).with_name(f"{name}.csv")
    return File(path.name, path.read_bytes(), is_users=False)
