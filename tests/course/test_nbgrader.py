"""The lessons are ordinary nbgrader assignments, and our courses are ordinary nbgrader courses."""

import shutil

from autograder.lesson import ROOT
from tests.commands import NBGRADER, gradebook, graded, mfrl, run
from tests.sample_class import CONTROL, answer, as_bytes, blank, solved, varied, write_class


def submit(course, **notebooks):
    for student, notebook in notebooks.items():
        write_class(course / "submitted" / student / CONTROL, **{CONTROL: notebook})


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


def test_the_exchange_and_autograde_work_confined_and_feedback_has_no_rubric(tmp_path):
    course, home, exchange, trophy = (
        tmp_path / n for n in ("course", "home", "exchange", "trophy")
    )
    home.mkdir()
    exchange.mkdir()
    mfrl(tmp_path, "init", "course")
    where = [f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache'}"]
    where += ["--course=course", CONTROL]
    run([*NBGRADER, "release_assignment", *where], course)
    run([*NBGRADER, "fetch_assignment", *where], home)
    escape = answer("control.q_learning_target") + f"\n\nMARK = open({str(trophy)!r}, 'w')"
    escape = escape.replace("    return ", "    MARK\n    return ")
    work = solved(q_learning_target=escape, why_off_policy="Because.")
    (home / CONTROL / f"{CONTROL}.ipynb").write_bytes(as_bytes(work))
    run([*NBGRADER, "submit", *where], home)
    run([*NBGRADER, "collect", *where], course)
    run([*NBGRADER, "autograde", CONTROL], course)
    run([*NBGRADER, "generate_feedback", CONTROL], course)

    assert not trophy.exists()
    with gradebook(course) as book:
        (submission,) = book.assignment_submissions(CONTROL)
        target = book.find_grade("check_q_learning_target", CONTROL, CONTROL, submission.student.id)
        assert submission.code_score == submission.max_code_score - target.max_score
    assert "Rubric" in next(course.glob("autograded/*/*/*.ipynb")).read_text()
    assert "Rubric" not in next(course.glob("feedback/*/*/*.html")).read_text()
