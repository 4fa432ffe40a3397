"""A hand-out as a student has it."""

import ast
import json
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from click.testing import CliRunner

import mfrl_utils
from autograder.cli import main
from autograder.course import Course
from mfrl_utils.checks.withheld import WITHHELD


def mfrl(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


class Handout:
    def __init__(self, course, name, folder):
        self.zip = folder / "handout.zip"
        result = mfrl("release", name, "--course", course, "--out", self.zip)
        assert result.exit_code == 0, result.output
        self.course = Course.open(course)
        self.assignment = self.course.assignment(name)
        with zipfile.ZipFile(self.zip) as archive:
            archive.extractall(folder)
        self.folder = folder / self.assignment.name
        self.notebook = self.folder / f"{self.assignment.notebook}.ipynb"

    def cells(self, *, solved):
        cells = json.loads(self.notebook.read_bytes())["cells"]
        for cell in cells:
            about = cell["metadata"].get("nbgrader", {})
            if solved and about.get("solution"):
                cell["source"] = self.assignment.cells[about["grade_id"]]["source"]
        return cells

    def code(self, *, solved):
        return [cell["source"] for cell in self.cells(solved=solved) if cell["cell_type"] == "code"]

    def run(self, code):
        """Return what each cell shows, with only third-party packages at hand, as in Colab."""
        script = Path(__file__).with_name("run_alone.py")
        packages = [sysconfig.get_path(kind) for kind in ("purelib", "platlib")]
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-B", script, *packages],
            input=json.dumps(code),
            capture_output=True,
            text=True,
            cwd=self.zip.parent,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def package_texts(self):
        """Return the text of every file but the notebook, whose statements quote faulty answers."""
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: path.read_text("utf-8") for path in files if path != self.notebook}

    def answer_lines(self):
        """Return the lines of calculation in the model answers."""
        sources = "\n".join(cell["source"] for cell in self.assignment.cells.values())
        bodies = re.findall(r"(?s)### BEGIN SOLUTION(.*?)### END SOLUTION", sources)
        return _calculations("\n".join(bodies).splitlines())


def withheld_lines():
    """Return the lines of calculation in the references, experiments and named mistakes."""
    top, lines = Path(mfrl_utils.__file__).parents[1], []
    for package in WITHHELD:
        for path in top.joinpath(*package.split(".")).rglob("*.py"):
            text = path.read_text("utf-8")
            kinds = (ast.Assign, ast.AugAssign, ast.Return)
            starts = [node.lineno for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)]
            rows = text.splitlines()
            lines += [rows[start - 1] for start in starts]
    return _calculations(lines)


def _calculations(lines):
    return {
        line.strip() for line in lines if len(line.strip()) > 24 and re.search(r" [-+*/@]=? ", line)
    }
