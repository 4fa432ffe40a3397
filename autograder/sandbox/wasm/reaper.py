"""Tidies up after a grader that dies: `reaper WORKSPACE`, with process ids on its input.

Deno cannot notice that the grader has gone while a child is in an endless loop.
"""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from autograder.sandbox import scratch


def main() -> None:
    latest = None
    for line in sys.stdin:
        with suppress(psutil.Error):
            latest = psutil.Process(int(line))  # It can tell if its id is later given to another.
    if latest:
        with suppress(psutil.Error):
            latest.kill()
            latest.wait(timeout=2)
    scratch.remove(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
