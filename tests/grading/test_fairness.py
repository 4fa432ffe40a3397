"""An answer that passed for its author gets its points, or goes to a person with the cause."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from autograder.course import Assignment
from autograder.grading.grader import Grader, Plan
from autograder.grading.stand_in_calls import stand_in
from autograder.grading.stand_in_server import StandInServer
from autograder.intake import read_document, read_file, with_helpers
from autograder.lesson import solution_path, student_path
from autograder.sandbox import Limits
from examples.sample_class import answer, as_bytes, blank, cell

FIRST, SECOND = "01_monte_carlo", "02_temporal_difference"
HEAD = "def episode_return(rewards, *, gamma):\n    "
SUM = "sum(gamma**t * r for t, r in enumerate(rewards))"
SCALED = f"{HEAD}return {SUM} * "
DISCOUNTED = f"def discounted(rewards, gamma):\n    return {SUM}\n"
CALLS_HELPER = f"{HEAD}return discounted(rewards, gamma)"


@pytest.fixture(scope="module")
def graders():
    def grader(lesson):
        texts = (path(lesson).read_text("utf-8") for path in (solution_path, student_path))
        return Grader(Plan(Assignment(lesson, lesson, *texts), 0, Limits(cpu_seconds=2)))

    made = {lesson: grader(lesson) for lesson in (FIRST, SECOND)}
    yield made
    for each in made.values():
        each.close()


def notebook_with(answers, above="", saved=None, lesson=FIRST):
    """Return a notebook with these answers. The last has a cell `above` and a `saved` report."""
    notebook, name = blank(lesson), list(answers)[-1]
    for grade_id, source in answers.items():
        cell(notebook, grade_id)["source"] = source
    if saved:
        report = {"output_type": "display_data", "data": {"text/plain": [saved.format(name)]}}
        cell(notebook, f"check_{name}")["outputs"] = [report]
    index = notebook["cells"].index(cell(notebook, name))
    notebook["cells"].insert(index, {"cell_type": "code", "metadata": {}, "source": above})
    return as_bytes(notebook)


@pytest.fixture
def grade(graders):
    """Return a function that gives the verdict on the last answer, and the outcome."""

    def graded(answers, above="", files=None, saved=None, lesson=FIRST):
        answers = {"episode_return": answers} if isinstance(answers, str) else answers
        document = read_document(notebook_with(answers, above, saved, lesson), "work.ipynb")
        readers = {path: text.encode for path, text in (files or {}).items()}
        outcome = graders[lesson].grade(with_helpers(document, readers))
        return outcome.scores[f"check_{list(answers)[-1]}"].verdict, outcome

    return graded


def assert_full_marks(verdict, outcome):
    assert (verdict.status, outcome.doubts, outcome.provisional) == ("passed", [], False)


CONFIG = "class Config:\n    {}\n    def load(self):\n        self.one = 1\n        return True\n"
UNTRACEABLE = {
    "a method's effect": (CONFIG.format("pass") + "cfg = Config()\nok = cfg.load()", "cfg.one"),
    "a wrong value, and no error": (
        CONFIG.format("one = 0") + "c = Config()\nok = c.load()",
        "c.one",
    ),
    "a table filled two calls deep": (
        "T = [0]\ndef inner(t): t[0] = 1\ndef outer(t): inner(t)\nouter(T)",
        "T[0]",
    ),
    "a patched library": ("np.float = float", "np.float(1)"),
    "exec": ("exec('ONE = 1')", "ONE"),
    "a name in a string": ("def one(): return 1", "globals()['one']()"),
    "among experiments": (
        "import os\nwhile True: pass\nos._exit(1)\ninput()\nglobals().update(ONE=1)",
        "ONE",
    ),
    "nested quotes": ("D = {'a': 1}\ndef one(): return int(f'{D['a']}')", "one()"),
}


@pytest.mark.parametrize("habit", UNTRACEABLE)
def test_a_preparation_counts_however_it_is_made(grade, habit):
    above, one = UNTRACEABLE[habit]
    assert_full_marks(*grade(SCALED + one, above))


def test_pylab_brings_numpys_names(grade):
    assert_full_marks(*grade(f"{HEAD}return dot(rewards, gamma ** arange(len(rewards)))", "%pylab"))


HELPERS = {
    "imported": ("from helpers import discounted", {"helpers.py": DISCOUNTED}),
    "star": ("from helpers import *", {"helpers.py": DISCOUNTED}),
    "renamed by Canvas": ("from helpers import discounted", {"helpers-1.py": DISCOUNTED}),
    "run": ("%run helpers.py", {"helpers.py": DISCOUNTED + "while __name__: pass"}),
    "run in place": ('%run -i "./my helpers.py"', {"my helpers.py": DISCOUNTED}),
    "a package that reads a file": (
        "from lib import discounted",
        {
            "lib/__init__.py": "from .sums import discounted",
            "lib/sums.py": "exec(open('rule.txt').read(), globals())",
            "rule.txt": DISCOUNTED,
        },
    ),
    "on the path": (
        "import sys\nsys.path.append('lib')\nfrom sums import discounted",
        {"lib/sums.py": DISCOUNTED},
    ),
}


@pytest.mark.parametrize("habit", HELPERS)
def test_a_helper_file_is_used_and_shown(grade, habit):
    verdict, outcome = grade(CALLS_HELPER, *HELPERS[habit])
    assert_full_marks(verdict, outcome)
    assert any(extra.startswith("# The file") for extra in outcome.extras)


@pytest.mark.parametrize("line", ["%run mine", "from mine import *"])
def test_the_answer_itself_may_be_in_a_helper_file(grade, line):
    assert_full_marks(*grade(line, files={"mine.py": SCALED + "1"}))


def test_a_right_answer_stands_in_inside_a_helper_file(grade):
    answers = {name: f"from mine import {name}" for name in ("returns_to_go", "every_visit_values")}
    mine = f"import numpy as np\n{WRONG_RETURNS}\n{RIGHT_VALUES}"
    assert_full_marks(*grade(answers, files={"mine.py": mine}))


def test_a_learners_helper_files_are_found_beside_the_notebook(tmp_path):
    files = {"helpers.py": DISCOUNTED, "unused.py": "1", "mfrl_utils/helpers.py": "1"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    path = tmp_path / "work.ipynb"
    path.write_bytes(notebook_with({"episode_return": CALLS_HELPER}, "from helpers import *"))
    assert list(read_file(path).helpers) == ["helpers.py"]


ENVIRONMENTS = {
    "pip install absent_package": (SCALED + "pd.one", "import absent_package as pd"),
    "pip install absent_in_function": (f"{HEAD}import absent_in_function", ""),
    "pip install absent_compiler": (f"@njit\n{SCALED}1", "from absent_compiler import njit"),
    "ask for helpers.py": (CALLS_HELPER, "from helpers import discounted"),
    "file that was not handed in": (CALLS_HELPER, "%run helpers.py"),
    "other versions have": (SCALED + "np.float_(1)", ""),
    "the student's versions": (SCALED + "np.trapz([1, 1])", ""),
    "pip install absent_but_caught": (
        SCALED + "fast.one",
        "try:\n    import absent_but_caught as fast\nexcept ImportError:\n    fast = None",
    ),
    "did not finish": (SCALED + "ONE", "import os\nONE = os._exit(0)"),
}


@pytest.mark.parametrize("cause", ENVIRONMENTS)
def test_what_may_be_the_graders_lack_goes_to_a_person_and_is_tried_again(grade, cause):
    verdict, outcome = grade(*ENVIRONMENTS[cause])
    (doubt,) = outcome.doubts
    assert cause in doubt
    assert (verdict.credit, outcome.provisional) == (0, True)


@pytest.mark.parametrize(
    ("source", "above"),
    [
        (SCALED + "math.sumprod([1], [1])", "import math"),
        (SCALED + "sumprod([1], [1])", "from math import *"),
        (SCALED + "float(np.ones(1))", ""),
        (SCALED + "len(f'{'\\n'.join('a')}')", ""),
        (SCALED.replace("return(", "return[T](") + "1", ""),
    ],
)
def test_a_newer_python_gives_full_marks_or_a_doubt(grade, source, above):
    verdict, outcome = grade(source, above)
    assert (verdict.status == "passed") != any("Python" in doubt for doubt in outcome.doubts)


@pytest.mark.parametrize(
    ("factor", "above"),
    [
        ("2", "print(1)"),
        ("gama", "import absent_and_unused"),
        ("np.onse(1)", ""),
        ("n.ones(1)", "import nunpy as n"),
        ("rewards.product()", ""),
        ("(1", ""),
        ("int(f'{1')", ""),
    ],
)
def test_an_ordinary_slip_needs_no_person(grade, factor, above):
    verdict, outcome = grade(SCALED + factor, above)
    assert verdict.credit == 0
    assert (outcome.doubts, outcome.provisional) == ([], False)


@pytest.mark.parametrize("source", [SCALED + "2", SCALED + "(", HEAD + "pass"])
def test_a_saved_pass_is_a_doubt_and_never_gives_points(grade, source):
    verdict, outcome = grade(source, saved="✓ {}: passed")
    assert verdict.credit == 0
    assert "says “passed”" in outcome.doubts[0]
    assert grade(source, saved="✗ {}: not right yet")[1].doubts == []


def test_a_saved_pass_is_no_doubt_when_only_a_hidden_case_fails(grade, graders):
    trials = graders[FIRST].tests["check_episode_return"].key.trials
    hidden = next(trial.call.arguments["gamma"] for trial in trials if not trial.visible)
    assert all(trial.call.arguments["gamma"] != hidden for trial in trials if trial.visible)
    verdict, outcome = grade(SCALED + f"(gamma != {hidden})", saved="✓ {}: passed")
    assert (verdict.status, outcome.doubts) == ("failed", [])


@pytest.mark.parametrize("kills", [2, 3])
def test_a_killed_child_is_run_again_and_then_goes_to_a_person(grade, graders, monkeypatch, kills):
    sandbox, endings = graders[FIRST].sandbox, ["killed"] * kills
    run = sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda *args: endings.pop() if endings else run(*args))
    verdict, outcome = grade(SCALED + "1")
    if kills == 2:
        assert_full_marks(verdict, outcome)
    else:
        assert "killed from outside" in outcome.doubts[0]
        assert outcome.provisional


def test_an_earlier_answer_that_passes_with_lists_is_stood_in_for(grade):
    lists = answer("temporal_difference.fit_model") + (
        "\nas_arrays = fit_model\n"
        "def fit_model(*a, **k): return [part.tolist() for part in as_arrays(*a, **k)]"
    )
    later = answer("temporal_difference.certainty_equivalence")
    assert "gamma * onward" in later
    assert_full_marks(*grade({"fit_model": lists, "certainty_equivalence": later}, lesson=SECOND))


WRONG_RETURNS = "def returns_to_go(rewards, *, gamma, scale=1):\n    return list(rewards)"
RIGHT_VALUES = answer("monte_carlo.every_visit_values")
SEQUENCES = ["deque(rewards)", "map(float, rewards)", "array('d', rewards)", "np.float64(rewards)"]


@pytest.mark.parametrize("sequence", SEQUENCES)
def test_a_stand_in_takes_any_sequence(grade, sequence):
    later = RIGHT_VALUES.replace("returns_to_go(rewards", f"returns_to_go({sequence}")
    assert later != RIGHT_VALUES
    answers = {"returns_to_go": WRONG_RETURNS, "every_visit_values": later}
    assert_full_marks(*grade(answers, "from array import array\nfrom collections import deque"))


@pytest.mark.parametrize(
    "arguments", ["env, lambda s: policy(s)", "gym.Wrapper(env), policy", "env, Table(policy).act"]
)
def test_a_stand_in_takes_functions_and_objects(grade, arguments):
    right = answer("monte_carlo.monte_carlo_evaluation")
    later = right.replace("play_episode(env, policy", f"play_episode({arguments}")
    assert later != right
    table = "class Table:\n    def __init__(self, f): self.act = lambda s: f(s)"
    assert_full_marks(*grade({"monte_carlo_evaluation": later}, table))


def test_a_call_that_only_the_students_own_version_takes_goes_to_a_person(grade):
    later = RIGHT_VALUES.replace("gamma=gamma", "gamma=gamma, scale=1")
    _, outcome = grade({"returns_to_go": WRONG_RETURNS, "every_visit_values": later})
    (doubt,) = outcome.doubts
    assert "every_visit_values lost points, but it calls returns_to_go" in doubt


def test_an_endless_answer_is_run_once(grade, graders, monkeypatch):
    sandbox, requests = graders[FIRST].sandbox, []
    run = sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda ask, *more: requests.append(ask) or run(ask, *more))
    endless = "def returns_to_go(rewards, *, gamma):\n    while True: pass"
    assert_full_marks(*grade({"returns_to_go": endless, "every_visit_values": RIGHT_VALUES}))
    assert [request["stand_ins"] for request in requests] == [[], ["returns_to_go"]]


def served(stand_in_of):
    """Return a stand-in that is wired straight to a server, and a list of its messages."""
    server, messages = StandInServer({"f": stand_in_of}, seconds=60), []

    def ask(message):
        messages.append(message)
        return json.loads(json.dumps(server.call(json.loads(json.dumps(message)), True)))

    return stand_in("f", SimpleNamespace(ask=ask)), messages


def test_drawing_ahead_uses_each_number_of_the_callers_generator_once():
    draw, messages = served(lambda row, rng: rng.random())
    rng = np.random.default_rng(0)
    draws = [draw(np.zeros(2), rng=rng) for _ in range(256)] + [rng.random()]
    assert sorted(draws) == sorted(np.random.default_rng(0).random(257))
    assert len(messages) < 20


def test_drawing_ahead_does_not_hide_a_generator_that_is_seeded_at_each_call():
    draw, _ = served(lambda rng: rng.random())
    assert len({draw(np.random.default_rng(0)) for _ in range(20)}) == 1


def test_a_remembered_result_follows_its_arguments_and_is_a_fresh_copy():
    doubled, messages = served(lambda row: 2 * row)
    row = np.ones(2)
    doubled(row)[0] = 9
    assert (doubled(row).tolist(), len(messages)) == ([2, 2], 1)
    row[0] = 3
    assert doubled(row).tolist() == [6, 2]
