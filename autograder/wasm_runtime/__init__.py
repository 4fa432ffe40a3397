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
from collections.abc import Callable, Iterable, Iterator, Mapping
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


class _DownloadFailed(Exception):
    """Its message is the cause."""


def folder() -> Path:
    """Where the runtime is kept, whether or not it is there yet."""
    cache = platformdirs.user_cache_path("mfrl") / f"pyodide-{_PINS['pyodide']['version']}"
    return Path(os.environ.get(FOLDER_VARIABLE) or cache).resolve()


def fetch() -> Path:
    """Return the folder that holds `PYODIDE_FILES` and `WHEELS`, downloading what it lacks."""
    try:
        return _provide(folder(), PYODIDE_FILES | WHEELS, _download_runtime)
    except _DownloadFailed as error:
        raise RuntimeUnavailable(
            f"Python in WebAssembly could not be fetched from npm and PyPI.\n\n{error}\n\n"
            "Connect to the network and try again. Or run `mfrl runtime` on a connected machine, "
            f"of any system, and copy the files of the folder that it names into {folder()}"
        ) from None


def fetch_npm(what: str, versions: Mapping[str, str], hashes: Mapping[str, str]) -> Path:
    """Return a folder that holds these files of npm packages, each named "package/path"."""

    def download(staging: Path, _: list[str]) -> None:
        modules = _download_npm(what, versions, staging)
        _copy(hashes, modules, staging)

    home = folder().with_name("npm")
    try:
        return _provide(home, hashes, download)
    except _DownloadFailed as error:
        raise RuntimeUnavailable(
            f"Could not fetch {what} from npm.\n\n{error}\n\nConnect to the network and try "
            f"again, or copy {home} from a machine on which this command has run."
        ) from None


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


def _missing(home: Path, hashes: Mapping[str, str]) -> list[str]:
    return [name for name, expected in hashes.items() if _sha256(home / name) != expected]


def _sha256(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _provide(
    home: Path, hashes: Mapping[str, str], download: Callable[[Path, list[str]], None]
) -> Path:
    """Let `download` put the missing files in a staging folder, and keep them if they are right."""
    if not _missing(home, hashes):
        return home
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "download.lock"), tempfile.TemporaryDirectory(dir=home) as staging:
        # Another process may have fetched them while this one waited.
        if missing := _missing(home, hashes):
            download(Path(staging), missing)
        for name in missing:
            if _sha256(Path(staging, name)) != hashes[name]:
                raise _DownloadFailed(f"The file {name} that came does not have its pinned hash.")
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).replace(home / name)
    return home


def _download_runtime(staging: Path, missing: list[str]) -> None:
    if any(name in PYODIDE_FILES for name in missing):
        modules = _download_npm("Pyodide (6 MB)", {"pyodide": _PINS["pyodide"]["version"]}, staging)
        _copy(PYODIDE_FILES, modules / "pyodide", staging)
    if wheels := [name for name in missing if name in WHEELS]:
        _download_wheels(staging, wheels)


def _download_npm(what: str, versions: Mapping[str, str], staging: Path) -> Path:
    packages = [f"npm:{name}@{version}" for name, version in versions.items()]
    options = ["--no-config", "--no-lock", "--node-modules-dir=auto"]
    _run_client(what, [deno(), "cache", *options, *packages], staging)
    return staging / "node_modules"


def _copy(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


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
        cause = "It took too long." if timed_out else str(error.stderr)[-600:].strip()
        raise _DownloadFailed(cause) from None
    print("done.", file=sys.stderr)
