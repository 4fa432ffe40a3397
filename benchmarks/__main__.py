"""Run benchmarks, and rewrite their blocks in docs/performance.md.

python -m benchmarks [TOPIC ...]
"""

import os
import platform
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from mfrl_utils.engine.cores import usable_cores

TOPICS = [
    "tabular",
    "stepped",
    "deep",
    "cartpole",
    "own_dqn",
    "lessons",
    "tutor",
    "book",
    "grading",
    "marking",
    "similar",
    "commands",
    "kernels",
]
PRINTED_ONLY = ["sweeps", "wide", "compilation"]
"""For finding what has become slow. They have no block, and run only when named."""
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
PACKAGES = ["numpy", "numba", "gymnasium", "jax", "mushroom-rl", "stable-baselines3", "torch"]


def run(topic):
    """Return what a topic prints. Its own process keeps it clear of the others' imports."""
    command = [sys.executable, "-uc", f"from benchmarks.{topic} import main; main()"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1", "TQDM_DISABLE": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # It makes imports two or three times slower.
    lines = []
    with subprocess.Popen(
        command, cwd=PAGE.parents[1], env=environment, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    return None if process.returncode else "".join(lines)


def hardware():
    processor, packages = platform.machine(), []
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].splitlines()[0]
    for name in PACKAGES:
        with suppress(PackageNotFoundError):
            packages.append(f"{name} {version(name)}")
    return (
        f"{processor}, {usable_cores()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, {', '.join(packages)}."
    )


def rewrite(block, text):
    opening, closing = f"<!-- {block} -->", f"<!-- /{block} -->"
    before, rest = PAGE.read_text("utf-8").split(opening)
    _, after = rest.split(closing)
    PAGE.write_text(f"{before}{opening}\n\n{text.strip()}\n\n{closing}{after}", "utf-8")


def main(topics):
    known = TOPICS + PRINTED_ONLY
    if unknown := set(topics) - set(known):
        sys.exit(f"There is no topic {min(unknown)!r}. The topics are {', '.join(known)}.")
    failed = []
    for topic in topics:
        start = time.perf_counter()
        text = run(topic)
        if not text:
            failed.append(topic)
        elif topic in TOPICS:
            rewrite(topic, text)
            rewrite("hardware", hardware())
        print(f"[{topic} took {time.perf_counter() - start:.0f} s]\n")
    if failed:
        sys.exit(f"Failed, and left as they were in {PAGE.name}: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:] or TOPICS)
