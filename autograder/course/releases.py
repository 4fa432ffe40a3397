"""Making each assignment's student notebook, without replacing a file that we did not write."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.course.assignments import Assignment
from autograder.course.configuration import Configuration
from autograder.errors import UserError
from autograder.files import digest, json_bytes, write_atomically

_SECTIONS = (
    "GenerateAssignment",
    "IncludeHeaderFooter",
    "InstantiateTests",
    "LockCells",
    "ClearSolutions",
    "ClearHiddenTests",
    "ClearMarkScheme",
)
"""The parts of nbgrader's configuration that shape a student's notebook."""


@dataclass
class _Generated:
    key: str
    notebook: str
    released: str
    source: str = ""
    """The source with its header, footer and generated tests, if it has any."""


class Releases:
    """Generated notebooks are kept in `.mfrl/`, and copied to `release/` where that is ours."""

    def __init__(self, nbgrader: Configuration) -> None:
        self.nbgrader = nbgrader
        self.notices: list[str] = []
        config = nbgrader.config
        self._settings: list[bytes | str] = [
            repr((name, config[name])) for name in _SECTIONS if config[name]
        ]
        for part in ("header", "footer"):
            if (path := nbgrader.root / config.IncludeHeaderFooter.get(part, "")).is_file():
                self._settings.append(path.read_bytes())

    def assignment(self, name: str, source: Path, known: dict[str, str]) -> Assignment:
        data = source.read_bytes()
        release = self.nbgrader.folder("release", ".", name) / source.name
        if (made_from := known.pop("released", None)) and release.exists():  # Version 0.1.0.
            text = release.read_text("utf-8")
            known["written"] = _cells_fingerprint(text)
            self._keep(name, _Generated(made_from, source.stem, text))
        generated = self._kept(name)
        if generated is None or generated.key != digest(data, *self._settings):
            generated = self._generate(name, source, data, ours="made" in known)
            self._keep(name, generated)
        if not release.parent.exists():  # Later, a file may have been taken out on purpose.
            for path in self.nbgrader.supplementary_files(source.parent):
                copy = release.parent / path.relative_to(source.parent)
                write_atomically(copy, path.read_bytes())
        self._publish(release, generated.released, known)
        return Assignment(name, source.stem, generated.source or data.decode(), generated.released)

    def remember(self, name: str, notebook: str, source: bytes, released: str) -> None:
        """Take a student notebook that is ready made."""
        self._keep(name, _Generated(digest(source), notebook, released))

    def last_released(self, name: str) -> list[Assignment]:
        """Return enough of a broken assignment to recognise its submissions, if it ever worked."""
        kept = self._kept(name)
        return [Assignment(name, kept.notebook, kept.released, kept.released)] if kept else []

    def _publish(self, path: Path, text: str, known: dict[str, str]) -> None:
        wanted = _cells_fingerprint(text)
        present = _cells_fingerprint(path.read_bytes()) if path.exists() else None
        if present == wanted:
            return
        if present in (None, known.get("written")):
            write_atomically(path, text.encode())
            known["written"] = wanted
        else:
            self.notices.append(
                f"{path} is not what its source gives. mfrl did not write it, so it stays, and "
                "mfrl goes by the source. To renew it, delete it or use Generate in the Formgrader."
            )

    def _generate(self, name: str, path: Path, data: bytes, ours: bool) -> _Generated:
        import nbformat

        from autograder.lesson.student import preprocessed

        resources = {
            "nbgrader": {"assignment": name, "notebook": path.stem, "student": "."},
            "metadata": {"path": str(path.parent)},
        }
        with self.nbgrader.as_nbgrader_runs():
            additions, removals = self._steps(ours)
            try:
                source = nbformat.reads(data.decode(), 4)
                complete = preprocessed(source, additions, resources)
                released = preprocessed(complete, removals, resources)
            except Exception as error:  # nbgrader's preprocessors raise errors of many kinds.
                raise UserError(f"{path} is not a valid nbgrader notebook: {error}") from None
        return _Generated(
            digest(data, *self._settings),
            path.stem,
            json_bytes(released).decode(),
            "" if complete == source else json_bytes(complete).decode(),
        )

    def _steps(self, ours: bool) -> tuple[list[Any], list[Any]]:
        """Return the preprocessors that complete a source, and those that hide its secrets."""
        from nbgrader import preprocessors as stock
        from nbgrader.converters import GenerateAssignment
        from traitlets.utils.importstring import import_item

        from autograder.lesson.student import STEPS

        config = self.nbgrader.config
        if ours:  # It has the usual delimiters, and tests added by hand may have the course's.
            own = [stock.ClearHiddenTests(config=config), stock.ClearMarkScheme(config=config)]
            return [], [*own, *(step() for step in STEPS)]
        additions, removals = [], []
        for entry in GenerateAssignment(config=config).preprocessors:
            kind = import_item(entry) if isinstance(entry, str) else entry
            if issubclass(kind, stock.IncludeHeaderFooter | stock.InstantiateTests):
                additions.append(kind(config=config))
            elif not issubclass(kind, stock.SaveCells):  # The ledger does that.
                removals.append(kind(config=config))
        return additions, removals

    def _path(self, name: str) -> Path:
        return self.nbgrader.root / ".mfrl" / "generated" / f"{name}.json"

    def _kept(self, name: str) -> _Generated | None:
        path = self._path(name)
        return _Generated(**json.loads(path.read_bytes())) if path.exists() else None

    def _keep(self, name: str, generated: _Generated) -> None:
        write_atomically(self._path(name), json_bytes(vars(generated)))


def _cells_fingerprint(notebook: str | bytes) -> str:
    """Return what stays the same when Jupyter or nbgrader only saves a notebook again."""
    try:
        return digest(*("".join(cell["source"]) for cell in json.loads(notebook)["cells"]))
    except (ValueError, LookupError, TypeError):
        return digest(notebook)
