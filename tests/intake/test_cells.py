"""Whatever happens to the cells, the answers are found, and the repair is reported."""

import pickle

import pytest

from tests.intake.sample import (
    HEADER,
    RELEASED,
    STUBS,
    TARGET,
    TESTS,
    UPDATE,
    WHEN,
    WHY,
    WRONG,
    Submission,
    cell,
    mentions,
    passed,
    passes,
    prose,
)


def split(submission, id, *lines):
    text = submission[id]["source"].split("\n")
    first, *rest = ("\n".join(text[a:b]) for a, b in zip((0, *lines), (*lines, None)))
    return submission.write(id, first).below(id, *rest)


def merge(submission, first, second):
    text = submission[first]["source"] + "\n\n" + submission[second]["source"]
    return submission.write(first, text).delete(second)


ACCIDENTS = {
    "answer duplicated": lambda s: s.below("td_target", s.copy("td_target")),
    "stub left as a copy": lambda s: s.below("td_target", s.copy("td_target", STUBS["td_target"])),
    "test duplicated": lambda s: s.below("check_td_target", s.copy("check_td_target")),
    "split before the return": lambda s: split(s, "td_target", 2),
    "split after the signature": lambda s: split(s, "td_target", 1),
    "split with no return": lambda s: split(s, "td_update", 4),
    "split in three": lambda s: split(s, "td_update", 3, 4),
    "answer above the stub": lambda s: s.blank("td_target").above("td_target", TARGET),
    "answer at the end": lambda s: s.blank("td_target").below("summary", TARGET),
    "answer cell deleted": lambda s: s.below("summary", TARGET).delete("td_target"),
    "answer in another's cell": lambda s: s.blank("td_target").write(
        "td_update", f"{TARGET}\n{UPDATE}"
    ),
    "test deleted": lambda s: s.delete("check_td_target", "test_total"),
    "test above its answer": lambda s: s.move("check_td_target", above="td_target"),
    "test merged into the answer": lambda s: merge(s, "td_target", "check_td_target"),
    "imports deleted": lambda s: s.delete("imports"),
    "given helper deleted": lambda s: s.delete("given", "data", "derived"),
    "answer made markdown": lambda s: s.retype("td_target", "markdown"),
    "answer made raw": lambda s: s.retype("td_update", "raw"),
    "answer fenced in markdown": lambda s: s.blank("td_target").below(
        "td_target", prose(f"Here is my code:\n```python\n{TARGET}\n```")
    ),
    "our names reused": lambda s: s.above("td_update", "np = 3\nclip = 0.2\ntd_target = 1.5"),
    "own name reused": lambda s: s.below("td_target", "td_target = td_target(1, 2, 3)"),
    "written answer duplicated": lambda s: s.below("why", s.copy("why")),
    "written answer made code": lambda s: s.retype("why", "code"),
    "written answer made raw": lambda s: s.retype("why", "raw"),
    "written answer under the stub": lambda s: s.blank("why").below("why", prose(WHY)),
    "written answer in the question": lambda s: s.blank("why").write(
        "ask_why", s["ask_why"]["source"] + "\n\n" + WHY
    ),
    "written answer amid the question": lambda s: s.blank("why").write(
        "ask_why", s["ask_why"]["source"].replace("Be brief", WHY + "\nBe brief")
    ),
    "written answer in a copy of another": lambda s: s.blank("when").below(
        "when", s.copy("why", WHEN)
    ),
    "written answers merged": lambda s: merge(merge(s, "why", "ask_when"), "why", "when"),
}
HARMLESS = {
    "nothing": lambda s: s,
    "imports moved to the end": lambda s: s.move("imports", above="summary"),
    "questions deleted": lambda s: s.delete("ask_why", "ask_when"),
    "prose edited": lambda s: s.write("about_update", s["about_update"]["source"] + " Done!"),
    "old attempt made raw": lambda s: s.below("td_target", cell(WRONG, "raw")),
}


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("name", ACCIDENTS | HARMLESS)
def test_an_accident_costs_nothing(name, stripped):
    submission = (ACCIDENTS | HARMLESS)[name](Submission())
    work = (submission.strip() if stripped else submission).work()
    assert passed(work) == set(TESTS)
    assert all(task.certain for task in work.code_answers.values())
    assert (work.answers["why"], work.answers["when"]) == (WHY, WHEN)
    assert TARGET in work.answers["td_target"]
    assert work.answers["plot"] == "print('a plot')"
    assert work.doubts == ()


@pytest.mark.parametrize("name", ACCIDENTS)
def test_each_repair_is_reported(name):
    assert ACCIDENTS[name](Submission()).work().repairs


def test_a_completed_notebook_needs_no_repair():
    scratch = "print(td_target(1, 2, 3))"
    work = Submission().below("td_target", scratch, "%pip install tqdm", "").work()
    assert (work.repairs, work.doubts) == ((), ())
    assert work.extras == (scratch, "%pip install tqdm")
    assert pickle.loads(pickle.dumps(work)) == work


@pytest.mark.parametrize("stripped", [False, True])
def test_an_untouched_notebook_is_blank(stripped):
    submission = Submission(RELEASED)
    work = (submission.strip() if stripped else submission).work()
    assert work.answers == STUBS
    assert not any(task.candidates or task.syntax_error for task in work.code_answers.values())
    assert (work.extras, work.doubts) == ((), ())
    assert stripped or not work.repairs


@pytest.mark.parametrize(
    "body", ["", "    pass", "    ...  # later", "    raise NotImplementedError"]
)
def test_a_placeholder_is_blank(body):
    work = Submission().write("td_target", HEADER + body).work()
    assert work.code_answers["check_td_target"].candidates == ()
    assert work.doubts == ()


def test_the_version_in_force_at_the_test_comes_first_but_is_not_certain():
    task = Submission().write("td_target", WRONG).below("td_target", TARGET).work().code_answers
    first, second = task["check_td_target"].candidates
    assert (first.shown, second.shown) == (TARGET, WRONG)
    assert not task["check_td_target"].certain


@pytest.mark.parametrize("stripped", [False, True])
def test_a_later_experiment_does_not_displace_the_answer_cell(stripped):
    submission = Submission()
    submission.below("demo", submission.copy("td_target", WRONG))
    task = (submission.strip() if stripped else submission).work().code_answers["check_td_target"]
    assert [program.shown for program in task.candidates] == [TARGET, WRONG]
    assert task.certain


def test_each_copy_of_an_answer_keeps_its_own_helper():
    answer = (
        "def mix(a, b):\n    return a {} b\n" + HEADER + "    return mix(reward, gamma * value)"
    )
    submission = Submission().write("td_target", answer.format("+"))
    submission.below("td_target", submission.copy("td_target", answer.format("-")))
    task = submission.work().code_answers["check_td_target"]
    assert [passes(program, "check_td_target") for program in task.candidates] == [False, True]
    assert not task.certain


def test_too_many_versions_call_for_a_person():
    work = Submission().below("td_target", *(f"{WRONG} + {n}" for n in range(6))).work()
    assert len(work.code_answers["check_td_target"].candidates) == 4
    assert mentions(work.doubts, "over 4 different versions")


@pytest.mark.parametrize(
    "attempt",
    [TARGET.replace("td_target", "td_targte"), f"'''\n{TARGET}\n'''", "%%bash\n" + TARGET],
)
def test_an_attempt_that_defines_nothing_calls_for_a_person(attempt):
    work = Submission().write("td_target", attempt).work()
    assert work.code_answers["check_td_target"].candidates == ()
    assert work.answers["td_target"] == attempt
    assert mentions(work.doubts, "does not define td_target")


def test_written_answers_that_differ_are_all_kept():
    submission = Submission()
    work = submission.below("why", submission.copy("why", "Or perhaps not.")).work()
    assert work.answers["why"] == f"{WHY}\n\nOr perhaps not."
    assert mentions(work.doubts, "why is in several cells")


def test_text_that_could_answer_either_question_is_shown_for_both():
    work = Submission().delete("ask_why", "ask_when", "when").strip().work()
    assert work.answers["why"] == work.answers["when"] == WHY
    assert mentions(work.doubts, "unclear which text")


def test_the_submissions_own_tags_and_tests_count_for_nothing():
    submission = Submission().write("td_target", WRONG).write("check_td_target", "pass")
    submission["check_td_target"]["metadata"] = {"tags": ["skip-execution"], "nbgrader": 7}
    submission.below("summary", cell("assert True", id="bonus", grade=True, points=99))
    work = submission.work()
    assert set(work.code_answers) == set(TESTS)
    assert passed(work) == {"test_total"}
