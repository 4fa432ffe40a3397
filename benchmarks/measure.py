"""Timing, and printing what was timed as Markdown."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from mfrl_utils.engine.cores import usable_cores

REPEATS, ROUNDS = 3, 5


def timed(function, *args, clock=time.process_time, **kwargs):
    """Return the seconds that a call takes, of CPU time by default, and its result."""
    start = clock()
    result = function(*args, **kwargs)
    return clock() - start, result


def seconds(function, *args, **kwargs):
    """Return the time of each repeat of a call."""
    return [timed(function, *args, **kwargs)[0] for _ in range(REPEATS)]


def race(*rivals, clock=time.process_time):
    """Return each rival's units a second in each round. A rival says how many units it did.

    They take turns, since a shared machine's speed can drift by half from one minute to the next.
    """
    turns = [[timed(rival, clock=clock) for rival in rivals] for _ in range(ROUNDS)]
    return [[units / took for took, units in results] for results in zip(*turns)]


def in_new_process(*arguments, **variables):
    """Run Python with some environment variables added. Return its CPU time and its output."""
    command, environment = [sys.executable, *arguments], os.environ | variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return usage.ru_utime + usage.ru_stime, output


def on_all_cores(function, items):
    """Map a function that times processes of its own, with one of those on each core."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield from pool.map(function, items)


def figure(number):
    """Write a number to three significant figures, with k for thousands and M for millions."""
    number = float(f"{number:.3g}")
    size, suffix = next(pair for pair in [(1e6, "M"), (1e3, "k"), (0, "")] if number >= pair[0])
    return f"{number / (size or 1):g}{suffix}"


def spread(samples, scale=1):
    """Write the median and the range."""
    middle, low, high = (figure(scale * pick(samples)) for pick in (median, min, max))
    return f"{middle} ({low}–{high})"


def ratio(above, below, target=None):
    """Write the median of the rounds' ratios, and mark it if it falls short of its target."""
    times = median(one / other for one, other in zip(above, below, strict=True))
    text = f"{times:,.0f}×" if times >= 100 else f"{times:.3g}×"
    return f"**{text}, missed**" if target and times < target else text


def table(columns, rows):
    """Print a Markdown table, each row as soon as it has been measured."""
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
