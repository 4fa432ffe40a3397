"""The files of a hand-out, other than its notebook and its recording."""

import re
from collections.abc import Iterable
from datetime import datetime
from importlib.metadata import requires
from pathlib import Path
from string import Template

import mfrl_utils
from mfrl_utils.checks.withheld import student_files

_SCIENCE = ("gymnasium", "matplotlib", "numpy", "scipy")
_JUPYTER = ("ipywidgets", "jupyterlab")

_KEYS = "from mfrl_utils.checks.recording import answer_key, stand_ins\n"
_EXPERIMENT = (
    "from mfrl_utils.checks.recording import replayed\n\n__getattr__ = replayed(__name__)\n"
)
_LIBRARY = """\
from mfrl_utils.checks.recording import NotInHandout

raise NotInHandout(
    "The library's algorithms, such as mfrl.q_learning, are not in a hand-out, because they are "
    "the answers. Call the function that you wrote, without `mfrl.` before its name."
)
"""


def student_package(experiments: Iterable[str]) -> dict[str, bytes]:
    """Return `mfrl_utils` by path, with modules that replay in place of those withheld."""
    top = Path(mfrl_utils.__file__).parents[1]
    sources = [
        path
        for entry in student_files()
        for path in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
        if path.suffix == ".py"
    ]
    replacements = {
        "mfrl_utils/checks/authoring/__init__.py": "",
        "mfrl_utils/checks/authoring/keys.py": _KEYS,
        "mfrl_utils/reference/__init__.py": _LIBRARY,
        "mfrl_utils/experiments/__init__.py": "",
    } | {f"{module.replace('.', '/')}.py": _EXPERIMENT for module in experiments}
    files = {path.relative_to(top).as_posix(): path.read_bytes() for path in sources}
    return files | {name: text.encode() for name, text in replacements.items()}


def instructions(name: str, notebook: str, archive: str, due: datetime | None) -> dict[str, bytes]:
    """Return the README and the list of third-party requirements."""
    readme = Template(Path(__file__).with_name("README.template.md").read_text("utf-8")).substitute(
        name=name,
        notebook=notebook,
        archive=archive,
        due=f" It is due on {due:%A %d %B %Y at %H:%M %Z}." if due else "",
        # Colab has a front end of its own, which works only with its own ipywidgets.
        science=" ".join(f'"{spec}"' for spec in _requirements(_SCIENCE)),
    )
    listed = "".join(f"{spec}\n" for spec in _requirements(_SCIENCE + _JUPYTER))
    return {"README.md": readme.encode(), "requirements.txt": listed.encode()}


def _requirements(names: tuple[str, ...]) -> list[str]:
    return [spec for spec in requires("mfrl") or () if re.split(r"[^\w-]", spec)[0] in names]
