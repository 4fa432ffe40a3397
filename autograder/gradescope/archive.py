"""The autograder zip. It holds this package, so the container needs only third-party libraries."""

import io
import pickle
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

import autograder
import mfrl_utils
from autograder.grading.grader import Plan
from mfrl_utils.checks.authoring import model

_VARIABLES = """\
export OPENBLAS_NUM_THREADS=1 PYTHONPATH="$PWD/source" XDG_CACHE_HOME="$PWD/cache"
"""
_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
apt-get update
apt-get install -y python3-venv libseccomp2
# The image's own Python may be older than 3.11, in which case uv fetches one.
python3 -m venv bootstrap
bootstrap/bin/pip install uv
bootstrap/bin/uv venv --python {python} venv
bootstrap/bin/uv pip install --python venv/bin/python --compile-bytecode -r source/requirements.txt
{variables}\
venv/bin/python -m autograder.gradescope.run --prepare
"""
_RUN = """\
#!/usr/bin/env bash
# Gradescope starts this in /autograder. The first result stands if Python cannot even start.
mkdir -p results
echo '{{"score": 0, "output": "The grader did not start. Tell the staff."}}' > results/results.json
{variables}\
exec venv/bin/python -m autograder.gradescope.run --minutes {minutes}
"""


def gradescope_zip(plan: Plan, python: str, minutes: int, show_scores: bool) -> bytes:
    """Return the zip for one assignment, for the Python version "3.N" and Gradescope's time-out."""
    run = _RUN.format(variables=_VARIABLES, minutes=minutes)
    scripts = {
        "setup.sh": _SETUP.format(python=python, variables=_VARIABLES),
        "run_autograder": f"{run.rstrip()} --show-scores\n" if show_scores else run,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in scripts.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16  # Unix, and executable.
            archive.writestr(entry, script)
        archive.writestr("requirements.txt", "".join(_requirements()))
        # The zip holds the very code that reads this.
        archive.writestr("plan.pickle", pickle.dumps(replace(plan, hidden=())))
        for path, place in _package_files():
            archive.write(path, place)
    return buffer.getvalue()


def _requirements() -> Iterator[str]:
    """All that an answer can count on here, in the same versions, so that it scores the same."""
    needed = [line for line in requires("mfrl") or () if "extra ==" not in line]
    for name in dict.fromkeys(re.split(r"[^\w.-]", line)[0] for line in needed):
        try:
            yield f"{name}=={version(name)}\n"
        except PackageNotFoundError:  # It is for another platform than this one.
            yield f"{name}\n"


def _package_files() -> Iterator[tuple[Path, Path]]:
    """Yield each file with its place in the zip. The checks read the lessons' model answers."""
    for root in (Path(package.__path__[0]) for package in (mfrl_utils, autograder)):
        for path in sorted(root.rglob("*")):
            name = path.relative_to(root.parent)
            if path.is_file() and {"__pycache__", "material"}.isdisjoint(name.parts):
                yield path, name
    for source in model.lesson_sources():
        yield source, model.PACKAGED / source.name
