"""The lessons are ordinary nbgrader assignments, and our courses are ordinary nbgrader courses."""

import shutil

import pytest

from autograder.lesson import ROOT
from examples.sample_class import CONTROL, answer, as_bytes, blank, solved, varied, write_class
from tests.commands import NBGRADER, gradebook, graded, mfrl, run


def submit(course, **notebooks):
    for student, notebook in notebooks.items():
        write_class(course / "submitted" / student / CONTROL, **{CONTROL: notebook})


@pytest.mark.slow
def test_stock_nbgrader_gives_the_same_scores_as_mfrl_grade(tmp_path):
    stock, work = tmp_path / "stock", {"right": solved(), "blank": blank(), "some": varied(1)}
    (stock / "source" / CONTROL).mkdir(parents=True)
    shutil.copy(ROOT / "solutions" / f"{CONTROL}.ipynb", stock / "source" / CONTROL)
    run([*NBGRADER, "generate_assignment", CONTROL], stock)
    submit(stock, **work)
    run([*NBGRADER, "autograde", CONTROL], stock)

    rows = graded(tmp_path, write_class(tmp_path / "class", **work))[1]
    with gradebook(stock) as book:
        theirs = {student: book.find_submission(CONTROL, student).code_score for student in work}
    assert theirs == {student: float(row["auto_score"]) for student, row in rows.items()}
    assert (
        theirs["blank"] == 0 < theirs["some"] < theirs["right"] == float(rows["right"]["auto_max"])
    )


@pytest.mark.slow
def test_two_students_use_the_exchange_are_graded_confined_and_get_their_own_feedback(tmp_path):
    course, exchange, trophy = (tmp_path / name for name in ("course", "exchange", "trophy"))
    exchange.mkdir()
    mfrl(tmp_path, "init", "course")

    def nbgrader(command, user="teacher"):
        home = course if user == "teacher" else tmp_path / user
        home.mkdir(exist_ok=True)
        where = [f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache' / user}"]
        where += [] if user == "teacher" else [f"--CourseDirectory.student_id={user}"]
        return run([*NBGRADER, command, *where, "--course=course", CONTROL], home)

    escape = answer("control.q_learning_target") + f"\n\nMARK = open({str(trophy)!r}, 'w')"
    escape = escape.replace("    return ", "    MARK\n    return ")
    work = {"ann": {"q_learning_target": escape}, "bo": {}}
    nbgrader("release_assignment")
    for user, answers in work.items():
        nbgrader("fetch_assignment", user)
        notebook = solved(why_off_policy=f"Written by {user}.", **answers)
        (tmp_path / user / CONTROL / f"{CONTROL}.ipynb").write_bytes(as_bytes(notebook))
        nbgrader("submit", user)
    nbgrader("collect")
    run([*NBGRADER, "autograde", CONTROL, "--student=ann"], course)
    assert graded(course)[1].keys() == work.keys()
    run([*NBGRADER, "generate_feedback", CONTROL], course)
    nbgrader("release_feedback")

    assert not trophy.exists()
    with gradebook(course) as book:
        ann, bo = (book.find_submission(CONTROL, user) for user in work)
        assert ann.code_score < bo.code_score == bo.max_code_score
    assert "Rubric" in next(course.glob("autograded/*/*/*.ipynb")).read_text("utf-8")
    for user in work:
        nbgrader("fetch_feedback", user)
        (page,) = (tmp_path / user).glob(f"{CONTROL}/feedback/*/*.html")
        assert f"Written by {user}." in page.read_text("utf-8")
        assert "Rubric" not in page.read_text("utf-8")
