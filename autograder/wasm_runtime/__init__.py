"""Python in WebAssembly, for the portable sandbox and the live book.

Pyodide and the wheels come from their makers' packages, through Deno and pip, which use whatever
registry the user has configured. They are kept in the user's cache and checked at each use.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path, PurePosixPath

import platformdirs
from filelock import FileLock

from autograder.errors import UserError

_PINS = tomllib.loads((files(__name__) / "pins.toml").read_text("utf-8"))
PYODIDE_FILES: dict[str, str] = _PINS["pyodide"]["files"]
"""What `loadPyodide` needs in its `indexURL`, with their SHA-256 hashes."""
WHEELS: dict[str, str] = _PINS["wheels"]["files"]

FOLDER_VARIABLE = "MFRL_WASM_RUNTIME"
_DOWNLOAD_SECONDS = 600
_STUBS = {"_multiprocessing.py": "multiprocessing_stub.py", "numba.py": "numba_stub.py"}
_UNUSED_FOLDERS = {"tests", "include", "f2py", "_pyinstaller", "img", "font", "assets"}
_UNUSED_SUFFIXES = {".pyi", ".pxd", ".pyx", ".a"}


class RuntimeUnavailable(UserError):
    """The runtime is not on this machine, and could not be fetched."""


def folder() -> Path:
    """Where the runtime is kept, whether or not it is there yet."""
    cache = platformdirs.user_cache_path("mfrl") / f"pyodide-{_PINS['pyodide']['version']}"
    return Path(os.environ.get(FOLDER_VARIABLE) or cache).resolve()


def fetch() -> Path:
    """Return the folder that holds `PYODIDE_FILES` and `WHEELS`, downloading what it lacks."""
    home = folder()
    if _missing(home):
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "download.lock"):
            _download(home)
    return home


def library_files() -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each file that belongs in this Python's site-packages."""
    home = fetch()
    for name in WHEELS:
        with zipfile.ZipFile(home / name) as wheel:
            yield from ((path, wheel.read(path)) for path in wheel.namelist() if _is_used(path))
    for path, stub in _STUBS.items():
        yield path, (files(__name__) / stub).read_bytes()


def deno() -> str:
    """Return the path of the Deno program."""
    try:
        from deno import find_deno_bin

        return find_deno_bin()
    except (ImportError, FileNotFoundError):
        raise RuntimeUnavailable(
            "Python in WebAssembly needs Deno, which is not installed. `pip install deno` brings "
            "it to macOS, 64-bit Windows and Linux with glibc."
        ) from None


def _is_used(name: str) -> bool:
    path = PurePosixPath(name)
    is_unused = path.suffix in _UNUSED_SUFFIXES or _UNUSED_FOLDERS.intersection(path.parts)
    return not (is_unused or name.endswith("/"))


def _missing(home: Path) -> list[str]:
    pins = PYODIDE_FILES | WHEELS
    return [name for name, expected in pins.items() if _sha256(home / name) != expected]


def _sha256(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _download(home: Path) -> None:
    missing = _missing(home)  # Another process may have fetched them while this one waited.
    with tempfile.TemporaryDirectory(dir=home) as name:
        staging = Path(name)
        if any(name in PYODIDE_FILES for name in missing):
            _download_pyodide(staging)
        if wheels := [name for name in missing if name in WHEELS]:
            _download_wheels(staging, wheels)
        for name in missing:
            if _sha256(staging / name) != (PYODIDE_FILES | WHEELS)[name]:
                raise _unavailable(f"The file {name} that came does not have its pinned hash.")
            (staging / name).replace(home / name)


def _download_pyodide(staging: Path) -> None:
    package = f"npm:pyodide@{_PINS['pyodide']['version']}"
    options = ["--no-config", "--no-lock", "--node-modules-dir=auto"]
    _run_client("Pyodide (6 MB)", [deno(), "cache", *options, package], staging)
    for name in PYODIDE_FILES:
        shutil.copyfile(staging / "node_modules" / "pyodide" / name, staging / name)


def _download_wheels(staging: Path, wheels: list[str]) -> None:
    requirements = ["==".join(wheel.split("-")[:2]) for wheel in wheels]
    target = [f"--{option}={_PINS['wheels'][option]}" for option in ("platform", "python-version")]
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    _run_client("NumPy and Gymnasium for it (6 MB)", [*pip, *target, *requirements], staging)


def _run_client(what: str, command: list[str], staging: Path) -> None:
    print(f"Fetching {what}, once ... ", end="", file=sys.stderr, flush=True)
    variables = {"DENO_DIR": str(staging / "deno"), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    try:
        subprocess.run(
            command,
            cwd=staging,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DOWNLOAD_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        print("failed.", file=sys.stderr)
        timed_out = isinstance(error, subprocess.TimeoutExpired)
        raise _unavailable("It took too long." if timed_out else str(error.stderr)[-600:]) from None
    print("done.", file=sys.stderr)


def _unavailable(cause: str) -> RuntimeUnavailable:
    return RuntimeUnavailable(
        f"Python in WebAssembly could not be fetched from npm and PyPI.\n\n{cause.strip()}\n\n"
        "Connect to the network and try again. Or run `mfrl runtime` on a connected machine, of "
        f"any system, and copy the files of the folder that it names into {folder()}"
    )
