"""The course as nbgrader's own configuration describes it: its folders, database and plug-ins."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cached_property
from glob import escape, glob, iglob
from pathlib import Path
from typing import Any

from autograder.errors import UserError

_STEPS = ("source", "release", "submitted", "autograded", "feedback")
_ANY = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Holds the place of an unknown name in a path."""


class Configuration:
    """What `nbgrader` would load if it were run in `root`, the user's and system's files too."""

    def __init__(self, root: Path) -> None:
        from nbgrader.apps.baseapp import NbGrader  # A worker needs none of this slow import.
        from nbgrader.coursedir import CourseDirectory

        self.root = root
        with self.as_nbgrader_runs():
            app = NbGrader(raise_config_file_errors=True, log=logging.Logger("", logging.FATAL))
            app.load_config_file(suppress_errors=False)
            self.config = app.config
            self.directory = CourseDirectory(config=self.config)
        self.stated_root = Path(self.directory.root).resolve()
        self.directory.root = str(root)

    @contextmanager
    def as_nbgrader_runs(self) -> Iterator[None]:
        """Let the instructor's settings name files and modules relative to the course."""
        sys.path.append(str(self.root))
        try:
            with chdir(self.root):
                yield
        except UserError:
            raise
        except Exception as error:  # The configuration is the instructor's own program.
            raise UserError(f"nbgrader's configuration in {self.root} fails: {error!r}") from None
        finally:
            sys.path.remove(str(self.root))

    def folder(self, step: str, student: str, assignment: str) -> Path:
        """Return a folder of `submitted` or the like. The student of a source or release is "."."""
        name = getattr(self.directory, f"{step}_directory") if step in _STEPS else step
        return Path(self.directory.format_path(name, student, assignment))

    def supplementary_files(self, folder: Path) -> list[Path]:
        """Return the files that nbgrader copies along with the notebooks of a source folder."""
        from nbgrader.utils import find_all_files

        return sorted(map(Path, find_all_files(str(folder), [*self.directory.ignore, "*.ipynb"])))

    def source_names(self) -> list[str]:
        return _names(self.folder("source", ".", _ANY))

    def students_in(self, step: str, assignment: str) -> list[str]:
        return _names(self.folder(step, _ANY, assignment))

    def has_graded_notebooks(self) -> bool:
        pattern = escape(str(self.folder("autograded", _ANY, _ANY))).replace(_ANY, "*")
        return any(iglob(f"{pattern}/*.ipynb"))

    @cached_property
    def gradebook_path(self) -> Path | None:
        """None if the gradebook is on a database server."""
        scheme, _, path = self.directory.db_url.partition(":///")
        return self.root / path if scheme.startswith("sqlite") else None

    @property
    def db_url(self) -> str:
        path = self.gradebook_path
        return f"sqlite:///{path}" if path else self.directory.db_url

    @cached_property
    def late_plugin(self) -> Any:
        """nbgrader's late plug-in, if the course has set one."""
        from nbgrader.preprocessors import AssignLatePenalties

        method = self.config.LateSubmissionPlugin.get("penalty_method", "none")
        if method == "none" and "plugin_class" not in self.config.AssignLatePenalties:
            return None
        with self.as_nbgrader_runs():
            penalties = AssignLatePenalties(config=self.config)
            penalties.init_plugin()
        return penalties.plugin_inst


def _names(pattern: Path) -> list[str]:
    """Return the names that, in place of `_ANY`, give a folder that exists."""
    folders = filter(Path.is_dir, map(Path, glob(escape(str(pattern)).replace(_ANY, "*"))))
    named = re.compile(re.escape(str(pattern)).replace(_ANY, "(.+)"))
    return sorted(found[1] for folder in folders if (found := named.fullmatch(str(folder))))
