"""The copy report, on the model-written class of the benchmark."""

import csv

import pytest

from autograder.similarity import features
from autograder.similarity.report import as_page, matches
from autograder.similarity.works import SOLUTIONS, Work, solutions_of
from benchmarks.similar import COPIES, STUDENTS, homework, notebook_of
from examples.sample_class import write_class
from tests.handout.unpacked import mfrl

EVERYONE = [Work(who, "", entry["answers"]) for who, entry in STUDENTS.items()]
INDEPENDENT = [work for work in EVERYONE if "copies" not in STUDENTS[work.student]]

ORIGINAL = """
def f(rewards, *, gamma):
    total = 0  # The sum so far.
    weight = 1
    for reward in rewards:
        total += weight * reward
        weight *= gamma
    return total
"""
DISGUISED = '''
def f(rs: list, *, gamma: float) -> float:
    """Add them up."""
    w: float = 1.0
    G = 0.0
    for r in rs:
        w = gamma * w
        G = G + r * w
    return G
'''


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return homework(tmp_path_factory.mktemp("course"))


def pairs(found):
    return [frozenset([match.first.student, match.second.student]) for match in found]


def test_renaming_reordering_and_recommenting_change_no_shape():
    assert features.shapes(ORIGINAL) == features.shapes(DISGUISED)
    assert features.shapes(ORIGINAL) != features.shapes(ORIGINAL.replace("+=", "-="))


@pytest.mark.parametrize("code", ["def f(:\n  a b c", "x = " + "1 + " * 4000 + "1", "a b \0 c"])
def test_code_that_cannot_be_parsed_is_compared_as_text(code):
    assert features.shapes(code) == features.phrases(code) != frozenset()


def test_an_answer_is_compared_with_the_helpers_that_it_calls():
    helpers = features.helper_definitions(["def g(): return h()\ndef h(): pass\ndef other(): pass"])
    whole = features.with_helpers("def f(): return g()", helpers)
    assert whole == "def f(): return g()\n\ndef g(): return h()\n\ndef h(): pass"


def test_no_one_is_flagged_in_a_class_with_no_copies(assignment):
    assert matches(assignment, INDEPENDENT) == []


def test_disguised_copies_come_first(assignment):
    assert set(pairs(matches(assignment, EVERYONE, at_least=5))) == COPIES


def test_pastes_of_the_solutions_are_found_however_many_there_are(assignment):
    model = solutions_of(assignment.tasks.values()).answers
    pastes = [Work(f"paste{k}", "", model) for k in range(40)]
    found = pairs(matches(assignment, INDEPENDENT + pastes))
    assert set(found) == {frozenset([work.student, SOLUTIONS]) for work in pastes}


def test_untouched_notebooks_are_not_alike(assignment):
    cells = {
        cell["metadata"].get("nbgrader", {}).get("grade_id"): cell
        for cell in assignment.released["cells"]
    }
    stubs = {task.name: cells[task.name]["source"] for task in assignment.tasks.values()}
    blank = [Work("a", "", stubs), Work("b", "", stubs)]
    assert not any(
        {"a", "b"} & pair for pair in pairs(matches(assignment, INDEPENDENT + blank, 500))
    )


def test_a_shared_rare_wrong_result_raises_a_pairs_score(assignment):
    def score(wrong_results):
        two = [Work(w.student, "", w.answers, wrong_results) for w in INDEPENDENT[:2]]
        found = matches(assignment, two + INDEPENDENT[2:30], at_least=500)
        return sum(m.score for m in found if (m.first, m.second) == tuple(two))

    assert score({"q_learning": "[1, 2]"}) > score({}) + 10


def test_what_students_wrote_stays_text_in_the_page(assignment):
    hostile = "<script>alert(1)</script>"
    answers = {name: f"{text}\n# {hostile}" for name, text in INDEPENDENT[0].answers.items()}
    found = matches(assignment, [Work("a", hostile, answers), Work(hostile, "", answers)], 1)
    page = as_page(assignment, found).decode()
    assert "<script" not in page
    assert "&lt;script&gt;" in page


def test_the_command_lists_a_copy_and_changes_no_grade(tmp_path):
    course, table = tmp_path / "course", tmp_path / "pairs.csv"
    assignment = homework(course)
    assert "Run `mfrl grade` first" in mfrl("similar", "hw", "--course", course).output
    answers = {"a": INDEPENDENT[0], "b": INDEPENDENT[1], "c": INDEPENDENT[0]}
    work = {who: notebook_of(assignment, work.answers) for who, work in answers.items()}
    mfrl("grade", write_class(tmp_path / "class", **work), "--course", course, "--workers", 1)
    before = mfrl("table", "--course", course).output

    assert mfrl("similar", "hw", "--course", course, "--csv", table).exit_code == 0
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [(row["student"], row["other"]) for row in rows] == [("a", "c")]
    assert "def q_learning" in (course / "similar" / "hw.html").read_text("utf-8")
    assert mfrl("table", "--course", course).output == before
