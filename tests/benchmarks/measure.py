"""Timing of one job beside its peers, and the rows of the Markdown table."""

import ctypes
import statistics
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

HEADER = (
    "| work | kalgebra | fastest peer | ratio | must reach | aim | peak MB (peer's) | other peers |\n"
    "|---|--:|---|--:|---|---|--:|---|"
)
# Each job is repeated for about this long, and its best time counts. A slow job is timed once.
SECONDS_PER_JOB, SLOW_SECONDS = 0.6, 1.0
_CACHED = type(cache(int))


@dataclass
class Run:
    answer: object
    seconds: float
    megabytes: float


def resident_megabytes(field="VmHWM"):
    """The peak (VmHWM) or present (VmRSS) resident memory of this process. Only Linux tells."""
    if sys.platform != "linux":
        return float("nan")
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[field].split()[0]) * 1024 / 1e6


def forget_peak():
    if sys.platform == "linux":
        # Freed memory goes back to the system, or the job would reuse it unseen.
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        Path("/proc/self/clear_refs").write_text("5")


def timed(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_time(job, seconds):
    """The least time of as many calls as fit in about `seconds`."""
    times = [timed(job)]
    while sum(times) < seconds and len(times) < 50:
        times.append(timed(job))
    return min(times)


def first_call(job):
    """Call with every cached result of SymPy and kalgebra forgotten, but not the tables made once in a process."""
    sys.modules["sympy"].core.cache.clear_cache()
    for name, module in list(sys.modules.items()):
        if name.startswith("kalgebra."):
            for value in list(vars(module).values()):
                if isinstance(value, _CACHED) and value.cache_info().maxsize is not None:
                    value.cache_clear()
    return job()


def run(job, warm_up=True):
    """The job's answer, best time and extra memory. A warm-up call keeps compilation out of them."""
    time.sleep(0.15)  # The last library's idle threads spin for a while.
    if warm_up:
        job()
    answers = []
    forget_peak()
    before = resident_megabytes("VmRSS")
    first = timed(lambda: answers.append(job()))
    megabytes = max(resident_megabytes() - before, 0.0)
    # The first answer is still held, so the next call may be the first to touch its memory. That one needs a repeat.
    later = [best_time(job, SECONDS_PER_JOB / 2) for _ in range(2 if first < SLOW_SECONDS else 0)]
    return Run(answers[0], min([first, *later]), megabytes)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def compare(work, job, peers, agree=close, must=None, aim=None, cold=()):
    """Print one row, once `agree(our answer, a peer's)` has passed for every peer. Give the ratio and the answers.

    The peers named in `cold` have nothing left to compile and are slow, so they get no warm-up call.
    """
    ours = run(job)
    runs = {name: run(peer, warm_up=name not in cold) for name, peer in peers.items()}
    for name, theirs in runs.items():
        try:
            agree(ours.answer, theirs.answer)
        except AssertionError as error:
            raise SystemExit(f"{work}: kalgebra and {name} disagree. {error}") from None
    fastest, *others = sorted(runs, key=lambda name: runs[name].seconds)
    ratio = runs[fastest].seconds / ours.seconds
    print_row(
        work,
        duration(ours.seconds),
        f"{fastest} {duration(runs[fastest].seconds)}",
        f"{ratio:.1f}×",
        target(ratio, must),
        target(ratio, aim),
        f"{ours.megabytes:.0f} ({runs[fastest].megabytes:.0f})",
        ", ".join(f"{name} {duration(runs[name].seconds)}" for name in others),
    )
    return ratio, {"kalgebra": ours.answer} | {name: theirs.answer for name, theirs in runs.items()}


def summarise(work, ratios, must=None, aim=None):
    mean = statistics.geometric_mean(ratios)
    print_row(f"**{work}, geometric mean**", "", "", f"**{mean:.1f}×**", target(mean, must), target(mean, aim), "", "")


def target(ratio, goal):
    return "" if goal is None else f"{goal}× {verdict(ratio >= goal)}"


def verdict(is_met):
    return "met" if is_met else "**missed**"


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
