"""The autograder zip. It holds this package, so the container needs only third-party libraries."""

import io
import json
import zipfile
from dataclasses import asdict, astuple
from importlib.metadata import version
from pathlib import Path

import autograder
import mfrl_utils
from autograder.grading.grader import Plan
from mfrl_utils.checks.authoring import model

_LIBRARIES = ("filelock", "gymnasium", "matplotlib", "numpy", "psutil", "scipy", "tqdm", "tzdata")
MEMORY_MB = 400
"""What one exercise may take, so that the whole run fits Gradescope's default 768 MB."""

_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
apt-get update
apt-get install -y python3-venv libseccomp2
# The image's own Python may be older than 3.11, in which case uv fetches one.
python3 -m venv bootstrap
bootstrap/bin/pip install uv
bootstrap/bin/uv venv --python {python} ../venv
bootstrap/bin/uv pip install --python ../venv/bin/python --compile-bytecode -r requirements.txt
"""
_RUN = """\
#!/usr/bin/env bash
# Gradescope starts this in /autograder.
OPENBLAS_NUM_THREADS=1 PYTHONPATH="$PWD/source" exec venv/bin/python -m autograder.gradescope.run
"""


def gradescope_zip(plan: Plan, python: str) -> bytes:
    """Return the zip for one assignment, for the Python version "3.N"."""
    limits = asdict(plan.limits) | {"memory_mb": min(plan.limits.memory_mb, MEMORY_MB)}
    settings = {
        "assignment": astuple(plan.assignment),
        "seed": plan.seed,
        "limits": limits,
        "private_modules": plan.private_modules,
        "sandbox": plan.sandbox,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, script in (("setup.sh", _SETUP.format(python=python)), ("run_autograder", _RUN)):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, script)
        archive.writestr("requirements.txt", "".join(f"{n}=={version(n)}\n" for n in _LIBRARIES))
        archive.writestr("plan.json", json.dumps(settings))
        for root in (Path(package.__path__[0]) for package in (mfrl_utils, autograder)):
            for path in sorted(root.rglob("*.py")):
                archive.write(path, path.relative_to(root.parent))
        for path in model.lesson_sources():  # The checks read the model answers from these.
            archive.write(path, model.PACKAGED / path.name)
    return buffer.getvalue()
