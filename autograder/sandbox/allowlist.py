"""Decides which files a confined child can read.

Landlock can only allow, and what it allows for a folder holds for everything below. So a tree
with something secret in it is granted piece by piece, going round the secret.
"""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import cache_from_source
from pathlib import Path

from autograder.sandbox.environment import OWN_PACKAGES, package_folder
from autograder.sandbox.landlock import READ, READ_AND_WRITE, Access

_LIBRARY_FOLDERS = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
# Facts about the machine that libraries look up when they are imported.
_SYSTEM_FILES = (
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
    "/usr/share/zoneinfo",
)

Grant = tuple[Path, Access]


def grants(
    scratch: Path, readable: Sequence[Path], hidden: Sequence[Path | str]
) -> Iterator[Grant]:
    """Everything that a child may do to files."""
    secrets = _resolved(hidden)
    own = _resolved(map(package_folder, OWN_PACKAGES))
    sites = _site_folders()
    prefixes = (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    libraries = _resolved([*_LIBRARY_FOLDERS, *prefixes])
    standard = _resolved([sysconfig.get_path("stdlib"), Path(os.__file__).parent])

    # Another Python on this machine may have its own copy of the course's packages.
    withheld = own | _resolved(
        [
            *(folder / name for folder in sites for name in OWN_PACKAGES),
            *(python for folder in libraries for python in folder.glob("python*")),
            *(folder / "site-packages" for folder in standard),
        ]
    )
    trees = _Trees(secrets, withheld)
    # These are granted even inside a hidden folder: a course may hold its virtual environment.
    for root in libraries | standard | sites | _resolved(_SYSTEM_FILES):
        yield from trees.around_exceptions(root)
    for root in _resolved(readable):
        if own.intersection(root.parents):
            for path in _needed_to_import(root, own):
                yield from trees.around_exceptions(path)
        elif secrets.isdisjoint(root.parents):
            yield from trees.around_exceptions(root)
    yield Path(os.devnull), READ_AND_WRITE
    yield scratch, READ_AND_WRITE


class _Trees:
    """Grants trees without their exceptions. Of `secrets`, even the names inside are kept back."""

    def __init__(self, secrets: set[Path], withheld: set[Path]) -> None:
        self._secrets = secrets
        self._withheld = withheld
        self._above_secrets = {parent for path in secrets for parent in path.parents}
        self._above_withheld = {parent for path in withheld for parent in path.parents}

    def around_exceptions(self, root: Path) -> Iterator[Grant]:
        if root in self._secrets:
            return
        if root not in self._above_secrets:
            if root not in self._above_withheld:
                yield root, READ
                return
            yield root, Access.LIST
        if root.is_dir():
            for entry in root.iterdir():
                # A link is as readable as its target, and must not make its target readable.
                if entry not in self._withheld and not entry.is_symlink():
                    yield from self.around_exceptions(entry)


def _site_folders() -> set[Path]:
    searched = _resolved(sys.path)
    named = {path for path in searched if path.name in ("site-packages", "dist-packages")}
    return named | _resolved([*site.getsitepackages(), package_folder("numpy").parent]) & searched


def _needed_to_import(module: Path, packages: set[Path]) -> Iterator[Path]:
    """A module or subpackage of one of `packages`, the `__init__` files above it, and bytecode."""
    inside = (folder for folder in module.parents if packages & {folder, *folder.parents})
    for path in module, *(folder / "__init__.py" for folder in inside):
        yield path
        if path.suffix == ".py":
            yield Path(cache_from_source(str(path)))


def _resolved(paths: Iterable[Path | str]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}
