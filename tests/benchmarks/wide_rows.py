"""Every public feature at three sizes, to find what is slow and what grows faster than its job."""

import warnings

import numpy as np
from data import normal
from measure import best_time, duration, print_row
from sklearn.exceptions import ConvergenceWarning
from wide_cases import CASES

import kalgebra as ka

HEADER = (
    "| work, and what its size counts | usual size | small | usual | ten times | growth | peer | its time over ours |\n"
    "|---|--:|--:|--:|--:|--:|---|---|"
)
_SECONDS_PER_JOB = 0.06


def time_case(work, sizes, peer, make):
    ours, ratios = [], []
    for size in sizes:
        jobs = make(size) if peer else [make(size)]
        if not ours:
            for job in jobs:
                job()  # Loads what the case needs.
        seconds = [best_time(job, _SECONDS_PER_JOB) for job in jobs]
        ours.append(seconds[0])
        ratios.append(f"{seconds[-1] / seconds[0]:.2g}×" if seconds[-1] < 99 * seconds[0] else "over 99×")
    if len(sizes) == 1:
        print_row(work, "", "", duration(ours[0]), "", "", "", "")
    else:
        growth = f"{ours[2] / ours[1]:.0f}×"
        print_row(work, f"{sizes[1]:,}", *map(duration, ours), growth, peer or "", ", ".join(ratios) if peer else "")


def wide():
    # Potentials never separate overlapping classes, and say so.
    warnings.simplefilter("ignore", ConvergenceWarning)
    # A process uses NumPy until that has cost as much as loading Numba would. Only the last rows are to time that.
    ka.gaussian().matvec(normal(5000, 3), normal(5000, 3), np.ones(5000))
    print(f"\n{HEADER}", flush=True)
    for case in CASES:
        time_case(*case)
