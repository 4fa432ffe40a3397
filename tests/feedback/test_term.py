"""From a graded class to its feedback, report and exported grades."""

import re
import shlex
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from autograder.inert import safe_name
from examples.sample_class import CONTROL, answer
from examples.term import QUESTION, give_full_marks, make_class
from tests.commands import graded, invoke, mark, rows
from tests.course.term import SETTINGS, SLIP, TARGET
from tests.feedback.writing import HOSTILE
from tests.platforms.archives import HandIn, download


def test_the_instructors_guide_runs_as_written(tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    make_class(tmp_path)
    commands = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^mfrl (.+)$", guide)]
    assert {"init", "release", "grade", "export"} <= {command[0] for command in commands}
    for command in commands:
        if command[0] == "release":  # tests/handout releases whole lessons, which takes long.
            command[command.index(CONTROL)] = "hw2"
        invoke(tmp_path, *command)
        if command[0] == "mark":  # tests/marking fills in the page in a browser.
            (page,) = tmp_path.glob("course/marking/*/*.html")
            invoke(tmp_path, "mark", "--import", give_full_marks(page))
        if command[0] == "init":
            settings = "".join(re.findall(r"(?s)```toml\n(.*?)```", guide))
            (tmp_path / "course" / "course.toml").write_text(settings, encoding="utf-8")

    out = tmp_path / "course" / "export" / CONTROL
    table = rows(out / "grades.csv")
    assert (table["102"]["total"], table["111"]["total"], table["112"]["total"]) == ("0", "", "")
    assert (table["111"]["status"], table["112"]["status"]) == ("unreadable", "missing")
    assert table["104"]["late_percent"] == "10"
    filled = (out / "upload-to-canvas.csv").read_text().splitlines()
    assert filled[1].endswith(f",{float(table['101']['total']):.2f}")
    assert len(filled[1:]) == sum(row["total"] != "" for row in table.values())
    assert len(zipfile.ZipFile(out / "feedback.zip").namelist()) == 11


def test_lateness_covers_manual_points_and_nothing_unmarked_is_exported(term):
    dates = "due = 2031-03-05T01:00:00Z\nextensions.spared = 2031-03-06"
    settings = SETTINGS.replace("due = 2031-03-01", dates).replace("day = 10", "day = 25")
    term.configure('timezone = "America/New_York"' + settings.replace("= 4,", "= 4, sarsa = 2,"))
    written = "$\\alpha < 1$\n\n" + "\n\n".join(HOSTILE)
    work = term.work(**{TARGET: SLIP, QUESTION: written}, sarsa=answer("control.sarsa"))
    hours = {"early": 19, "late": 21, "spared": 21, "unmarked": 19}
    hand_ins = [
        HandIn(s, "Sample A", {"a.ipynb": work}, datetime(2031, 3, 4, h)) for s, h in hours.items()
    ]
    term.grade(download(term.folder / "class.zip", "blackboard", hand_ins))
    for student in ("early", "late", "spared"):
        mark(term.root, student, QUESTION, 2, "See <b>$\\gamma$</b>.", lesson="hw1")
    invoke(term.folder, "export", "hw1", "--out", "out")

    table = rows(term.folder / "out" / "grades.csv")
    whole = float(table["early"]["auto_score"]) + 2
    assert [float(table[s]["total"]) for s in ("early", "late", "spared")] == [
        whole,
        0.75 * whole,
        whole,
    ]
    assert table["unmarked"]["total"] == ""
    page = (term.folder / "out" / "feedback" / "late.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Leaves out the discount", "25% off", "<svg", "&lt;b&gt;"))
    assert not re.search(r"<(script|img|a |link)|Rubric|Model answer", page)
    report = (term.folder / "out" / "report.html").read_text(encoding="utf-8")
    assert re.search(r">4</td>\s*<td><b>Leaves out the discount", report)


def test_a_late_flag_with_no_time_waits_for_a_person(term):
    hand_in = HandIn("7", "Sample A", {"a.ipynb": term.work()}, late=True)
    archive = download(term.folder / "class.zip", "canvas", [hand_in])
    assert graded(term.folder, archive)[1]["7"]["status"] == "review"
    invoke(term.folder, "accept", "7", "hw1", "--late-percent", "5")
    row = graded(term.folder, archive)[1]["7"]
    assert (row["status"], row["late_percent"]) == ("graded", "5")


@pytest.mark.parametrize(
    "name", ["..", "../x", "a/b", "", ".hidden", "a*", "x" * 300, "<b>", "a'b"]
)
def test_any_id_becomes_a_safe_and_distinct_folder_name(name):
    assert re.fullmatch(r"\w[\w.-]{0,70}|-\w+", safe_name(name))
    assert safe_name(name) != safe_name(name + "?")
    assert safe_name(safe_name(name)) == safe_name(name)
