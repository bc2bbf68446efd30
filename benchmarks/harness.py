"""Time one job by slopewise and by its peers, check that they agree, and print the ratio."""

import gc
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Job = Callable[[], Any]

SECONDS_EACH, TURNS = 0.6, 3
SLOW_SECONDS = 3.0  # a peer this slow is timed only once


@dataclass
class Race:
    """Each job returns the numbers to compare, or None if it has none in common with the others."""

    ours: Job
    peers: Mapping[str, Job]
    target: float = 1.0  # how many times faster than the fastest peer we mean to be
    tolerance: float = 1e-6  # relative to the largest number
    inexact: bool = False  # the peers are known to be wrong here: time them, and say so
    floor: Job | None = None  # reading the same bytes once


def timed(job: Job, always_warm: bool = False) -> tuple[float, Any]:
    """The median seconds of a warm job, and its result."""
    return in_turns([job], always_warm)[0]


def in_turns(jobs: Sequence[Job], warm_first: bool) -> list[tuple[float, Any]]:
    """As `timed`. The jobs take turns, so that a slow spell of the machine falls on them all."""
    cold = [_once(job) for job in jobs]
    times: list[list[float]] = [[] for _ in jobs]
    for turn in range(1, TURNS + 1):
        for i, (job, own) in enumerate(zip(jobs, times)):
            if cold[i][0] < SLOW_SECONDS or (warm_first and i == 0):
                gc.collect()
                time.sleep(0.05)  # lets the last library's threads stop spinning
                while len(own) < turn or sum(own) < SECONDS_EACH * turn / TURNS:
                    own.append(_once(job)[0])
    return [(statistics.median(own or [first]), got) for own, (first, got) in zip(times, cold)]


def _once(job: Job) -> tuple[float, Any]:
    started = time.perf_counter()
    result = job()
    return time.perf_counter() - started, result


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    a, b = np.asarray(ours, float), np.asarray(theirs, float)
    if a.shape != b.shape or not np.array_equal(np.isnan(a), np.isnan(b)):
        return False
    return bool(np.nanmax(np.abs(a - b)) <= tolerance * np.nanmax(np.abs(a)))


HEADER = (
    "| Job | slopewise, ms | Fastest peer | Peer, ms | Ratio | Target | Read once, ms | Answers |\n"
    "|---|--:|---|--:|--:|--:|--:|---|"
)


def run(name: str, race: Race) -> tuple[str, bool, bool]:
    """A row of the table, whether the target is met, and whether the answers agree."""
    jobs = [race.ours, *race.peers.values()]
    (seconds, answer), *others = in_turns(jobs, warm_first=True)  # our first call may compile
    results = dict(zip(race.peers, others))
    fastest = min(results, key=lambda peer: results[peer][0])
    compared = {peer: theirs for peer, (_, theirs) in results.items() if theirs is not None}
    differing = [p for p, theirs in compared.items() if not agree(answer, theirs, race.tolerance)]
    verdict = "agree" if compared else "not comparable"
    if differing:
        verdict = f"{'inexact' if race.inexact else 'DIFFER'}: {', '.join(differing)}"
    ratio = results[fastest][0] / seconds
    met = ratio >= race.target
    cells = [
        name,
        milliseconds(seconds),
        fastest,
        milliseconds(results[fastest][0]),
        f"{ratio:.3g}x" if met else f"**{ratio:.3g}x**",
        f"{race.target:.3g}x",
        milliseconds(timed(race.floor)[0]) if race.floor else "",
        verdict,
    ]
    return f"| {' | '.join(cells)} |", met, race.inexact or not differing


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"
