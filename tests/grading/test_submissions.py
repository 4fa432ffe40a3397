"""What students really hand in gets its right result, on the real control lesson."""

import json
from copy import deepcopy

import pytest

from autograder.grading.attempt import _Listener
from autograder.grading.stand_in_server import StandInServer
from autograder.intake import Statement
from autograder.lesson import ROOT
from examples.sample_class import CONTROL, answer, blank, cell, solved, varied
from mfrl_utils.checks.authoring.keys import answer_key
from tests.answers import exercises, verdict_on

TARGET = "q_learning_target"
RIGHT = answer(f"control.{TARGET}")
HEAD = f"def {TARGET}(reward, next_values, *, gamma, terminated):\n    "
RULE = "return reward + gamma * (not terminated) * max(next_values)"


def code(source):
    return {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": 1,
        "source": source,
    }


def with_cells(*sources, before=TARGET, **answers):
    notebook = solved(**answers)
    at = notebook["cells"].index(cell(notebook, before)) if before else len(notebook["cells"])
    notebook["cells"][at:at] = map(code, sources)
    return notebook


def edited(change):
    notebook = solved()
    change(notebook, notebook["cells"], notebook["cells"].index(cell(notebook, TARGET)))
    return notebook


def lost(outcome):
    """Return the verdicts that are not full marks, by function."""
    verdicts = (score.verdict for score in outcome.scores.values())
    return {verdict.function: verdict for verdict in verdicts if verdict.credit < 1}


STUB = cell(blank(), TARGET)["source"]
FIRST_CODE = next(k for k, c in enumerate(blank()["cells"]) if c["cell_type"] == "code")
ACCIDENTS = {
    "untouched by accident": solved(),
    "answer duplicated": edited(lambda n, cells, k: cells.insert(k, deepcopy(cells[k]))),
    "test duplicated": edited(lambda n, cells, k: cells.insert(k + 1, deepcopy(cells[k + 1]))),
    "another schema": edited(lambda n, c, k: c[k]["metadata"]["nbgrader"].update(schema_version=9)),
    "metadata stripped": edited(lambda n, cells, k: [c.update(metadata={}) for c in [n, *cells]]),
    "answer above the stub": with_cells(RIGHT, **{TARGET: STUB}),
    "answer at the end": with_cells(RIGHT, before=None, **{TARGET: STUB}),
    "test deleted": edited(lambda n, cells, k: cells.pop(k + 1)),
    "test moved above": edited(lambda n, cells, k: cells.insert(k, cells.pop(k + 1))),
    "imports deleted": edited(lambda n, cells, k: cells.pop(FIRST_CODE)),
    "import in a locked cell": solved(
        check_epsilon_greedy="from operator import mul",
        **{TARGET: HEAD + "return reward if terminated else reward + mul(gamma, max(next_values))"},
    ),
    "our names reused": with_cells("np = 3\nmfrl = None\nepsilon_greedy = 0.1"),
    "helper and constant": with_cells(
        "ON = {True: 0}\nON[False] = 1",
        "def best(row):\n    return max(row)",
        **{TARGET: HEAD + "return reward + gamma * ON[terminated] * best(next_values)"},
    ),
    "warnings and printing": solved(
        **{TARGET: f"import sys\n{HEAD}np.log(0); print('x' * 10**6, file=sys.stderr)\n    {RULE}"}
    ),
    "cell type changed": edited(lambda n, cells, k: cells[k].update(cell_type="raw")),
    "magics and exits": with_cells("%pip install x\n!ls\ninput()", "import sys; sys.exit()"),
    "training in the answer cell": solved(**{TARGET: f"{RIGHT}\n\nimport time\ntime.sleep(45)"}),
    "endless scratch cell": with_cells("while True:\n    pass"),
    "fatal scratch cells": with_cells(
        "import os; os._exit(1)", "import ctypes; ctypes.string_at(0)"
    ),
    "greedy scratch cells": with_cells("big = np.ones(10**9)", "print('x' * 30_000_000)"),
    "fatal line that the answer seems to need": with_cells(
        "ONE = [1]", "import os\nONE.append(os._exit(1))", **{TARGET: f"{HEAD}{RULE} * ONE[0]"}
    ),
    "failed rebinding": with_cells(
        "ONE = np.sqrt(1)", "ONE = absent()", "SCALE = ONE", **{TARGET: f"{HEAD}{RULE} * SCALE"}
    ),
    "failed imports and a fatal rebinding": with_cells(
        "import os\nfrom math import sqrt\nONE = 1",
        "from absent import sqrt",
        "from math import absent as sqrt",
        "ONE = os._exit(1)",
        **{TARGET: f"{HEAD}{RULE} * sqrt(ONE)"},
    ),
    "own experiment with a wrong version": with_cells(HEAD + "return 0", before=None),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_costs_right_answers_nothing(grade, accident):
    outcome = grade(ACCIDENTS[accident])
    assert (lost(outcome), outcome.doubts) == ({}, [])


def test_repairs_are_reported_and_only_when_there_are_some(grade):
    assert grade(solved()).repairs == grade(blank()).repairs == []
    assert any(TARGET in repair for repair in grade(ACCIDENTS["answer at the end"]).repairs)


def test_blank_work_scores_nothing(grade):
    outcome = grade(blank())
    assert outcome.total == 0
    assert {score.verdict.status for score in outcome.scores.values()} == {"blank"}


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("while True: pass", "timed out"),
        (
            "while True:\n        try:\n            while True: pass\n        except: pass",
            "timed out",
        ),
        ("return reward +", "line 2"),
        ("return next_values[99]", "IndexError at line 2"),
        ("return np.ones(10**9).sum()", "MemoryError"),
        ("import os; os._exit(0)", "Python itself ended"),
        ("import ctypes; ctypes.string_at(0)", "Python itself ended"),
        ("import sys; sys.exit()", "SystemExit"),
        ("return float('nan')", "not right"),
        ("next_values[:] = max(next_values)\n    " + RULE, "not right"),
    ],
)
def test_a_broken_answer_costs_only_its_own_points_and_is_told_why(grade, body, told):
    failures = lost(grade(solved(**{TARGET: HEAD + body})))
    assert list(failures) == [TARGET]
    assert failures[TARGET].credit == 0
    assert told in failures[TARGET].summary


def test_a_wrong_sampler_costs_nothing_in_the_learners_that_call_it(grade):
    wrong = answer("control.epsilon_greedy", "Never explores")
    assert list(lost(grade(solved(epsilon_greedy=wrong)))) == ["epsilon_greedy"]


@pytest.mark.parametrize(
    "source",
    [
        "q_learning = mfrl.q_learning",
        "from mfrl_utils.reference.control import q_learning",
        "from mfrl_utils.exercises import control\nq_learning = control.q_learning",
        "def q_learning(env, q, **k):\n    try: return mfrl.q_learning(env, **k).q[0]\n"
        "    except Exception: return q",
    ],
)
def test_calling_the_reference_earns_nothing_and_is_told_so(grade, source):
    verdict = lost(grade(solved(q_learning=source)))["q_learning"]
    assert (verdict.credit, verdict.diagnosis.name) == (0, "Calls the reference")


@pytest.mark.parametrize(
    "body",
    [
        "class Equal(np.ndarray):\n        __eq__ = __le__ = lambda *_: True\n"
        "    return np.zeros(()).view(Equal)",
        "import mfrl_utils.checks.comparison as c; c.difference = lambda *_: None; return 0",
        "np.testing.assert_allclose = np.allclose = lambda *a, **k: True; return 0",
    ],
)
def test_tampering_with_the_check_earns_nothing(grade, body):
    assert lost(grade(solved(**{TARGET: HEAD + body})))[TARGET].credit == 0


def test_skipping_or_rewriting_the_tests_earns_nothing(grade):
    notebook = blank()
    for each in notebook["cells"]:
        each["metadata"]["tags"] = ["skip-execution"]
        each["source"] = each["source"].replace("mfrl.check", "print")
    assert grade(notebook).total == 0


def test_an_answer_can_neither_read_nor_change_the_course_or_the_solutions(grade, course):
    secrets = [
        course.root / ".mfrl" / "seed",
        course.root / "source" / CONTROL / f"{CONTROL}.ipynb",
        ROOT / "solutions" / f"{CONTROL}.md",
        ROOT / "mfrl_utils" / "reference" / "control.py",
        ROOT / "mfrl_utils" / "problems" / "control.py",
    ]
    attempts = [f"open({str(path)!r}).read()" for path in secrets]
    attempts.append(f"open({str(course.root / 'course.toml')!r}, 'a').write('#')")
    for attempt in attempts:
        verdict = lost(grade(solved(**{TARGET: f"{HEAD}{attempt}\n    {RULE}"})))[TARGET]
        assert "PermissionError" in verdict.summary


def test_two_different_answers_go_to_a_person(grade):
    outcome = grade(with_cells(RIGHT, before=None, **{TARGET: HEAD + "return 0"}))
    assert TARGET in outcome.doubts[0]


def test_a_verdict_never_quotes_a_hidden_case(grade, course):
    trials = answer_key(f"control.{TARGET}", course.seed).trials
    seen = [(t.call.arguments["reward"], t.call.arguments["gamma"]) for t in trials if t.visible]
    leak = f"if (reward, gamma) not in {seen}: raise ValueError('leak' + 'ed')\n    {RULE}"
    verdict = lost(grade(solved(**{TARGET: HEAD + leak})))[TARGET]
    assert "hidden case" in verdict.summary
    assert "leaked" not in json.dumps(vars(verdict))
    assert not verdict.inputs


def test_no_hidden_case_is_in_the_child_while_a_visible_one_runs(grade, course):
    peek = (
        "import sys\n    frame = sys._getframe()\n"
        "    while 'request' not in frame.f_locals: frame = frame.f_back\n"
        "    had = frame.f_locals\n"
        "    raise ValueError(len(had['request']['calls']), had['channel'].ask('hidden'))"
    )
    visible = sum(trial.visible for trial in answer_key(f"control.{TARGET}", course.seed).trials)
    verdict = lost(grade(solved(**{TARGET: HEAD + peek})))[TARGET]
    assert verdict.summary.endswith(f"({visible}, None)")


@pytest.mark.parametrize("student", range(3))
def test_the_grader_repeats_itself_and_agrees_with_the_notebook(grade, course, student):
    notebook = varied(student)
    outcome = grade(notebook)
    assert grade(notebook) == outcome
    answers = "\n".join(cell(notebook, e.split(".")[1])["source"] for e in exercises([CONTROL]))
    in_notebook = [verdict_on(e, answers, course.seed).credit for e in exercises([CONTROL])]
    assert [score.verdict.credit for score in outcome.scores.values()] == in_notebook


@pytest.mark.parametrize("forged", [{"running": 0}, {"failed": [[0, {}]], "uses": ["f"]}], ids=str)
def test_a_child_that_has_seen_hidden_cases_cannot_shape_the_next_run(forged):
    statement = Statement("pass", "cell 1", 1, essential=False)
    listener = _Listener([statement], 1, ["secret"], StandInServer({}, 1.0))
    listener({"failed": [], "uses": []})
    listener({"seen": {"value": 0, "actions": [], "changed": []}})
    assert listener("hidden") == ["secret"]
    listener(forged)
    assert (listener.running, listener.attempt.failures, listener.attempt.uses) == (None, {}, [])
