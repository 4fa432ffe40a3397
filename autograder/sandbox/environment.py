"""Starts programs, such as a Python with this one's packages, that have none of our secrets."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from autograder.sandbox.outcomes import SandboxError

OWN_PACKAGES = ("autograder", "mfrl_utils")

# Some interpreters do not start without these.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")
_FOLDERS = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP")
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_LOG_TAIL = 2000


def package_folder(name: str) -> Path:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise SandboxError(f"The package {name} is not installed.")
    return Path(spec.origin).parent


class Workspace:
    """A private folder that holds a child's scratch folder and its interpreter's error log."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.scratch = root / "scratch"
        self.log = root / "errors.log"

    def start_python(self, module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-s", "-m", f"autograder.sandbox.{module}", *arguments]
        return self.start(command, _python_variables(), **options)

    def start(
        self, command: list[str], variables: dict[str, str], **options: Any
    ) -> subprocess.Popen[bytes]:
        """Start a program in the scratch folder, with hardly any variables but `variables`."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        defaults: dict[str, Any] = {
            "cwd": self.scratch,
            "env": inherited | dict.fromkeys(_FOLDERS, str(self.scratch)) | variables,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            # Ctrl-C is for the grader, and must not look like a student's crash.
            "start_new_session": True,
            "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        }
        with self.log.open("wb") as log:
            defaults["stderr"] = log
            return subprocess.Popen(command, **defaults | options)

    def failure(self, what: str) -> SandboxError:
        errors = self.log.read_text(encoding="utf-8", errors="replace")[-_LOG_TAIL:]
        return SandboxError(f"{what}\n{errors}".strip())


def _python_variables() -> dict[str, str]:
    return {
        **{f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS},
        "VECLIB_MAXIMUM_THREADS": "1",
        # Otherwise each thread reserves 64 MB of the memory limit for a heap of its own.
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "Agg",
        # Windows finds libraries on this path too, as conda's NumPy does for its linear algebra.
        "PATH": os.environ.get("PATH", os.defpath) if sys.platform == "win32" else os.defpath,
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(_search_path()),
        "PYTHONUTF8": "1",
    }


def _search_path() -> list[str]:
    """This interpreter's module path, less the working folder, which may hold submissions."""
    path = [entry for entry in map(os.path.abspath, sys.path) if entry != os.getcwd()]
    homes = dict.fromkeys(str(package_folder(name).parent) for name in OWN_PACKAGES)
    return [home for home in homes if home not in path] + path
