"""Taking and printing figures."""

import os
import statistics
import time
from pathlib import Path

HERE = Path(__file__).parent


def timed(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def side_by_side(rounds, **works):
    """The median milliseconds of each. They take turns, so that noise falls on all alike."""
    times = {name: [] for name in works}
    for round in range(rounds + 1):
        for name in list(works)[:: 1 if round % 2 else -1]:
            times[name].append(timed(works[name]))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def p99(times):
    return statistics.quantiles(times, n=100)[-1]


def megabytes(pid, field="VmHWM"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


def cpu_seconds(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def row(what, figure, target="", met=None, against=""):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {what} | {figure} | {against} | {target} | {verdict} |", flush=True)


def ratio(what, ours, baseline, name, most=None):
    figure = f"{ours:.3g} ms" if ours < 1000 else f"{ours / 1000:.3g} s"
    against = f"{ours / baseline:.2f}x {name}"
    row(what, figure, f"at most {most}x" * bool(most), most and ours <= most * baseline, against)


def under(what, figure, most, unit):
    row(what, f"{figure:.3g} {unit}", f"under {most} {unit}", figure < most)
