"""What version 0.1.0 made must keep working. Never remake the archive with a later version.

It holds, all with model-written answers and invented students:
- `course/`, graded, marked and exported by 0.1.0. `extra` is a private exercise. In `hw1`, bo is
  late, cy has a mistake and an override, dara an extension, eli two files, fay a cut-off file, gus
  no work and hal a penalty set by hand;
- `hw1.zip`, the download that was graded;
- `learner/`, with one solved lesson.
"""

import ast
import pkgutil
import tarfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.batch.attempts import attempts_of
from autograder.course import Course
from autograder.errors import UserError
from autograder.gradebook.ledger import open_ledger
from autograder.gradebook.results import results
from tests.commands import graded, invoke, rows

TOTALS = {
    "hw1": {"ann": "9", "bo": "6.4", "cy": "4.5", "dara": "9", "eli": "7", "hal": "8.55"},
    "extra": {"ann": "2", "bo": "0"},
}


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("version-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_exports_as_it_did(folder):
    for name, totals in TOTALS.items():
        invoke(folder, "export", name, "--out", name)
        now = rows(folder / name / "grades.csv")
        then = rows(folder / "course" / "export" / name / "grades.csv")
        assert {student: row["total"] for student, row in now.items() if row["total"]} == totals
        for column in ("lesson", "auto_score", "status", "maximum", "late_percent"):
            assert [row[column] for row in now.values()] == [row[column] for row in then.values()]


def test_a_finished_course_exports_the_same_totals_without_a_regrade(released):
    assert_exports_as_it_did(released)
    assert "Good." in (released / "hw1" / "feedback" / "ann.html").read_text("utf-8")
    page = (released / "hw1" / "feedback" / "cy.html").read_text("utf-8")
    assert "Leaves out the discount" in page


def test_a_finished_course_regrades_to_the_same_totals(released):
    notebooks = {path: path.read_bytes() for path in released.glob("course/[sr]*/*/*.ipynb")}
    assert " 8 checked" in graded(released, "--workers", "1")[0]
    assert "Scores that changed" not in graded(released, "hw1.zip", "--workers", "1")[0]
    assert_exports_as_it_did(released)
    assert notebooks == {path: path.read_bytes() for path in notebooks}


def test_an_edit_before_the_upgrade_holds_back_only_its_own_totals(released):
    with (released / "course" / "exercises" / "mine.py").open("a") as module:
        module.write("# Edited.")
    with open_ledger(Course.open(released / "course")) as ledger:
        assert {result.total for result in results(ledger, "extra")} == {None}
        assert sum(result.total is not None for result in results(ledger, "hw1")) == 6
        ann = ledger.book.find_student("ann")
        assert (ann.first_name, ann.last_name) == ("Ann", "Sample")
        assert not any(student.name_is_corrected for student in ledger.students)
        assert len(attempts_of(ledger, ledger.record("hw1", "eli"))) == 2


def test_grades_kept_where_the_configuration_does_not_say_are_not_hidden(released):
    with (released / "course" / "nbgrader_config.py").open("a") as config:
        config.write('c.CourseDirectory.db_url = "sqlite:///other.db"')
    with pytest.raises(UserError, match="without heeding nbgrader's db_url"):
        Course.open(released / "course")


@pytest.mark.slow
def test_a_learners_solved_notebook_still_runs_and_passes(released):
    notebook = nbformat.read(released / "learner" / "03_lambda_returns.ipynb", 4)
    NotebookClient(notebook, timeout=600).execute(cwd=released / "learner")
    checks = [cell for cell in notebook.cells if "exercise" in cell.metadata.get("mfrl", {})]
    assert len(checks) > 5
    assert all("✓" in str(cell.outputs) and "✗" not in str(cell.outputs) for cell in checks)


def names_used(notebook):
    """Yield the full name of all that a notebook imports or reaches through an import."""
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    nodes = [node for source in code for node in ast.walk(ast.parse(source))]
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {name.asname or name.name: package + name.name for name in node.names}
    yield from imported.values()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in imported and rest.replace(".", "").isidentifier():
                yield f"{imported[first]}.{rest}"


def test_every_name_that_a_released_lesson_uses_still_exists(released):
    lessons = sorted(released.glob("course/source/0*/*.ipynb"))
    names = {name for path in lessons for name in names_used(nbformat.read(path, 4))}
    ours = {name for name in names if name.startswith("mfrl_utils")}
    assert len(lessons) == 7
    assert len(ours) > 100
    for name in sorted(ours):
        pkgutil.resolve_name(name)
