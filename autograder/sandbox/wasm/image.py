"""The image that each child starts from: Pyodide, the importable files and a memory snapshot.

The snapshot is taken after the entry has been imported, and before any request exists.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from autograder import wasm_runtime
from autograder.files import digest
from autograder.sandbox.environment import OWN_PACKAGES, Workspace, package_folder
from autograder.sandbox.outcomes import SandboxError
from autograder.sandbox.wasm import deno

_GUEST = "autograder.sandbox.wasm.guest"
_GUEST_NEEDS = (
    "autograder.errors",
    "autograder.sandbox.outcomes",
    "autograder.sandbox.protocol",
    "autograder.sandbox.serving",
)
# Every compiled module that is imported before the snapshot.
_LINKED_LIBRARIES = re.compile(r".*/(_multiarray_umath|_umath_linalg|random/\w+|_core)\.[\w-]+\.so")
_REALM = deno.HOST.with_name("realm.js")
_CACHED_IMAGES = 6


def provide(
    workspace: Workspace, entry: str, readable: Sequence[Path], hidden: Sequence[Path | str]
) -> Path:
    """Put the image in the workspace, from the user's cache if it is there. Return its folder."""
    own_files = _own_files(entry, readable, hidden)
    folders = Path(__file__).parent, Path(wasm_runtime.__file__).parent
    sources = [path for folder in folders for path in sorted(folder.glob("*.*"))]
    fingerprint = digest(
        entry,
        *(path.read_bytes() for path in sources),
        *(part for item in sorted(own_files.items()) for part in item),
    )
    cached = platformdirs.user_cache_path("mfrl") / "sandbox-images" / fingerprint[:32]
    image = workspace.root / "image"
    try:
        shutil.copytree(cached, image)
        os.utime(cached)
    except OSError:
        shutil.rmtree(image, ignore_errors=True)
        _build(workspace, image, entry, own_files)
        with suppress(OSError):  # The cache only saves time. It may be read-only, or just filled.
            _store(image, cached)
    return image


def _store(image: Path, cached: Path) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as staging:
        shutil.copytree(image, Path(staging, "image")).rename(cached)
    by_last_use = sorted(cached.parent.iterdir(), key=os.path.getmtime)
    for old in by_last_use[:-_CACHED_IMAGES]:
        # Renamed first, so that nobody copies a folder that is half deleted.
        shutil.rmtree(old.rename(old.with_suffix(".old")))


def _build(workspace: Workspace, image: Path, entry: str, own_files: dict[str, bytes]) -> None:
    runtime = wasm_runtime.fetch()
    lock = json.loads((runtime / "pyodide-lock.json").read_bytes())
    site = f"/lib/python{lock['info']['python'].rpartition('.')[0]}/site-packages"
    files = {
        f"{site}/{name}": data
        for name, data in (*wasm_runtime.library_files(), *own_files.items())
        # Pyodide cannot take a snapshot once it has found the metadata of a package.
        if ".dist-info/" not in name
    }
    linked = {path: data for path, data in files.items() if _LINKED_LIBRARIES.fullmatch(path)}
    files |= dict.fromkeys(linked, b"")  # Python need only find their names.
    modules = {"main": (runtime / "pyodide.asm.wasm").read_bytes(), **linked}
    settings = {
        "files": [[path, len(data)] for path, data in files.items()],
        "modules": list(modules),
        "lock": lock | {"packages": {}},
        "variables": {"PYTHONHASHSEED": "0"},
        "guest": _GUEST,
        "start_up": f"import {_GUEST}; {_GUEST}.prepare({entry!r})",
    }
    contents = {
        "settings.json": json.dumps(settings).encode(),
        "site-packages.bin": b"".join(files.values()),
        "realm.js": _realm_script(runtime).encode(),
        "python_stdlib.zip": (runtime / "python_stdlib.zip").read_bytes(),
        **{f"{number}.wasm": data for number, data in enumerate(modules.values())},
    }
    image.mkdir()
    for name, data in contents.items():
        (image / name).write_bytes(data)
    with deno.start(workspace, ["read", "write"], deno.HOST, "snapshot", deno.IMAGE) as process:
        if process.wait():
            raise workspace.failure("Python in WebAssembly could not start.")


def _realm_script(runtime: Path) -> str:
    """Turn Pyodide's two modules into functions of one plain script, which cannot import."""

    def as_function(name: str, filename: str, export: str, returned: str) -> str:
        source = (runtime / filename).read_text("utf-8")
        source = re.sub(export, returned, source).replace("import.meta.url", '""')
        source = re.sub(r"\bimport\(", "Promise.reject(", source)
        return f"function {name}() {{\n{source}\n}}"

    return "\n".join(
        [
            '"use strict";',
            as_function("importLoader", "pyodide.mjs", r"export\{(\w+) as .*", r"return \1;"),
            as_function("importEmscripten", "pyodide.asm.mjs", r"export default ", "return "),
            _REALM.read_text("utf-8"),
        ]
    )


def _own_files(
    entry: str, readable: Sequence[Path], hidden: Sequence[Path | str]
) -> dict[str, bytes]:
    """Return the project's files that a child gets, by their path in its site-packages."""
    secrets = {Path(path).resolve() for path in hidden}
    homes = {package_folder(name).parent.resolve() for name in OWN_PACKAGES}
    homes |= {Path(folder).resolve() for folder in sys.path}
    modules = [_source_of(name) for name in (entry.partition(":")[0], _GUEST, *_GUEST_NEEDS)]
    files = {}
    for root in (Path(path).resolve() for path in (*modules, *readable)):
        if not (home := next((folder for folder in root.parents if folder in homes), None)):
            continue
        for path in _with_initialisers(root, home):
            # A hidden folder may hold the whole installation, as a course holds its environment.
            if not any(path.is_relative_to(s) and s.is_relative_to(home) for s in secrets - {home}):
                files[path.relative_to(home).as_posix()] = path.read_bytes()
    # The real one imports the launchers, which need what this Python lacks.
    return files | {"autograder/sandbox/__init__.py": b""}


def _source_of(module: str) -> Path:
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise SandboxError(f"No module named {module!r}")
    return Path(spec.origin)


def _with_initialisers(root: Path, home: Path) -> Iterator[Path]:
    """Yield the files at or below `root`, and the `__init__` files of the packages above it."""
    above = (home / folder / "__init__.py" for folder in root.relative_to(home).parents[:-1])
    for path in root, *sorted(root.rglob("*")), *above:
        if path.is_file() and not path.is_symlink() and "__pycache__" not in path.parts:
            yield path
