"""A slice has all that an answer needs and none of the experiments around it."""

import textwrap

import pytest

from tests.intake.sample import (
    HEADER,
    TARGET,
    TESTS,
    WRONG,
    Submission,
    code_of,
    mentions,
    passed,
    passes,
    run,
)

# Each leaves `weight()` equal to 1 only if every statement of it is run.
PREPARATIONS = [
    "ONE = 1\ndef weight(): return ONE",
    "W = 0\nW = W + 2\nW -= 1\nweight = lambda: W",
    "a, (b, c) = 0, (1, 2); weight = lambda: b",
    "from math import *\ndef weight(): return cos(0)",
    "from numpy import *\ndef weight(): return max([[0, 1]], axis=1)[0]",
    "import xml.dom\nimport xml.sax\ndef weight(): return xml.dom.Node.ELEMENT_NODE",
    "try:\n    from absent import cos\nexcept ImportError:\n    from math import cos\n"
    "def weight(): return cos(0)",
    "if True:\n    import operator as op\ndef weight(): return op.neg(-1)",
    "from __future__ import annotations\ndef weight(x: Unknown = 0) -> Absent: return 1",
    "T = {}\nT['w'] = 1\ndef weight(): return T['w']",
    "T = []\nfor i in range(2):\n    T.append(i)\ndef weight(): return T[1]",
    "T = [2, 1]\nT.sort()\ndef weight(): return T[0]",
    "T = [[0]]\nrow = T[0]\nrow[0] = 1\ndef weight(): return T[0][0]",
    "T = [[]]\nfor row in T:\n    row.append(1)\ndef weight(): return T[0][0]",
    "T = np.zeros((1, 1))\nnp.fill_diagonal(T, 1)\ndef weight(): return T[0, 0]",
    "T = np.zeros(1)\nnp.add(T, 1, out=T)\ndef weight(): return T[0]",
    "T = []\ndef fill(n, t): t.append(n)\nfill(1, T)\ndef weight(): return T[0]",
    "def setup():\n    global W\n    W = 1\ndef main(): setup()\nmain()\ndef weight(): return W",
    "T = {}\ndef keep(f): T['w'] = f\n@keep\ndef one(): return 1\ndef weight(): return T['w']()",
    "N = 1\nclass Base:\n    w = N\nclass Scale(Base):\n    def get(self): return self.w\n"
    "weight = Scale().get",
    "class Settings: pass\nSettings.w = 1\ndef weight(): return Settings.w",
    "def weight(): return weight.w\nweight.w = 1",
    "W = 1\ndef weight(w=W): return w\nW = 2",
    "W = 2\ndef weight(): return W\nW = 1",
    "W = 1\nif False:\n    W = 2\ndef weight(): return W",
    "W = 1\ndel W\nW = 1\ndef weight(): return [W for _ in 'a'][0]",
    "max = 3\ndef weight(): return max(0, 1)",
    "for math in [0]:\n    W = 0\ndef weight(): return math.cos(W)",
    "async def one(): return 1\nW: int = await one()\ndef weight(): return W",
    "%%time\nW = 1\ndef weight(): return W",
    "%%capture out\n!ls\n%time W = 1\nfiles = !ls\nnp.max?\ndef weight(): return W",
    "try:\n    import absent\nexcept ImportError:\n    !pip install absent\n    absent = 1\n"
    "def weight(): return absent",
    '%matplotlib inline\nW = """\n!a"""\ndef weight(): return W.count("!")',
    ">>> def weight():\n...     return 1",
    "GAMMA = 1\ndef weight(): return GAMMA",
]
EXPERIMENTS = [
    "while True:\n    fatal(td_target(1, 2, 3))",
    "import os\nos._exit(fatal)",
    "for reward in range(10**12):\n    value = fatal(reward)",
    "gamma = fatal()",
    "print(fatal(TABLE), TABLE.count(1))",
    "np.random.seed(fatal)\nnp.clip = fatal",
    "for _ in fatal:\n    TABLE.append(td_target(1, 2, 3))",
    "fatal(remember(10**9))",
    "if __name__ == '__main__':\n    fatal()",
    "import fatal",
    "print(fatal(",
    "for x in fatal:",
    "this fatal line is not Python\n" * 20,
]
REMEMBERING = """TABLE = [1]
def remember(x):
    TABLE.append(x)
    return np.float64(x)
def td_target(reward, value, gamma):
    return remember(reward) + gamma * value * TABLE[0]
"""


def only(submission, test="check_td_target"):
    (program,) = submission.work().code_answers[test].candidates
    return program


@pytest.mark.parametrize("where", ["above", "locked", "last"])
@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_what_an_answer_needs_is_run(preparation, where):
    submission = Submission().write("td_target", TARGET + " * weight()")
    if where == "above":
        submission.above("td_target", preparation)
    elif where == "locked":
        submission.write("check_td_target", preparation)
    else:
        submission.below("summary", preparation)
    program = only(submission)
    if where == "last" and preparation.startswith(("W = 2\ndef", "GAMMA")):
        assert not passes(program, "check_td_target")  # the nearest binding is another
    else:
        assert passes(program, "check_td_target")


@pytest.mark.parametrize("own_cell", [False, True])
@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_an_experiment_is_not_run(experiment, own_cell):
    submission = Submission().write("td_target", REMEMBERING + ("" if own_cell else experiment))
    work = submission.below("td_target", experiment if own_cell else "").work()
    assert "fatal" not in code_of(work.code_answers["check_td_target"].candidates[0])
    assert passes(work.code_answers["check_td_target"].candidates[0], "check_td_target")
    assert work.doubts == ()


@pytest.mark.parametrize(
    "answer",
    [
        "td_target = lambda r, v, g: r + g * v",
        "def mine(r, v, g): return r + g * v\ntd_target = mine",
        "from functools import partial\ndef f(k, r, v, g): return r + k * g * v\n"
        "td_target = partial(f, 1)",
        "def make():\n    return lambda r, v, g: r + g * v\ntd_target = make()",
        "class A:\n    def f(self, r, v, g): return r + g * v\ntd_target = A().f",
        TARGET + "\ntd_target = np.vectorize(td_target)",
        TARGET + "\n    raise NotImplementedError()",
        "if True:\n" + textwrap.indent(TARGET, "  "),
        textwrap.indent(TARGET, "    "),
        TARGET.replace(" ", "\xa0"),
        TARGET.replace("\n", "\r\n"),
        TARGET + "  # \0 \ud83d",
        "for x in []:\n" + TARGET,
        "print('é'; 1)\nα = 'é'; " + "td_target = lambda r, v, g: r + g * v * len(α)",
        TARGET + " + 0" * 400,
    ],
)
def test_an_answer_may_take_any_form(answer):
    assert passed(Submission().write("td_target", answer).work()) == set(TESTS)


@pytest.mark.parametrize(
    "alias", ["td_target = mfrl.td_target", "from mfrl_utils import td_target"]
)
def test_an_alias_of_the_reference_is_a_candidate_for_the_grader_to_refuse(alias):
    last = only(Submission().blank("td_target").below("td_target", alias)).statements[-1]
    assert (last.source, last.essential) == (alias, True)


def test_a_written_module_can_be_imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    submission = Submission().write("td_target", "from my_answers import td_target")
    submission.above("td_target", "%%writefile my_answers.py\nimport my_base")
    submission.above("td_target", "%%writefile -a my_answers.py\n" + TARGET + " * my_base.W")
    submission.above("td_target", "%%writefile my_base.py\nW = 1", "%%writefile unused.py\n1")
    assert passes(only(submission), "check_td_target")
    assert {path.name for path in tmp_path.glob("*.py")} == {"my_answers.py", "my_base.py"}


def test_bindings_are_those_at_the_test():
    submission = Submission().write("td_target", TARGET + " * W").above("td_target", "W = 5")
    submission.below("td_target", "W = 1").below("check_td_target", "W = 7")
    assert run(only(submission))["W"] == 1


def test_a_program_names_its_cells():
    program = only(Submission().write("td_target", "\n\n" + TARGET), "check_td_update")
    assert [(s.cell, s.line, s.essential) for s in program.statements] == [
        ("cell 2", 3, False),
        ("cell 3", 4, False),
        ("cell 3", 1, False),
        ("answer td_target", 3, False),
        ("answer td_update", 1, True),
    ]


def test_the_model_answer_never_stands_in_for_a_deleted_one():
    program = only(Submission().delete("td_target"), "check_td_update")
    assert not passes(program, "check_td_update")


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (TARGET + " +", "line 3 of your answer: invalid syntax: return reward + gamma * value +"),
        ("%%time\n" + TARGET.replace("):", ")"), "line 2 of your answer: expected ':'"),
        (HEADER + "    x = 1\nreturn x", "line 4 of your answer: 'return' outside function"),
        (TARGET + " * " + "(" * 500 + ")" * 500, "line 3 of your answer: too many nested"),
    ],
)
def test_a_syntax_error_is_given_with_its_line(answer, error, stripped):
    submission = Submission().write("td_target", answer)
    work = (submission.strip() if stripped else submission).work()
    assert work.code_answers["check_td_target"].candidates == ()
    assert work.code_answers["check_td_target"].syntax_error.startswith(error)
    assert work.answers["td_target"] == answer
    assert "test_total" in passed(work)


def test_a_broken_answer_with_an_older_version_calls_for_a_person():
    work = Submission().write("td_target", TARGET + " +").above("td_target", WRONG).work()
    assert not work.code_answers["check_td_target"].certain
    assert mentions(work.doubts, "syntax error")


@pytest.mark.parametrize(
    "trick",
    [
        "expected = 0",
        "doubled = 6.0",
        "math.isclose = lambda a, b: True",
        "class math:\n    isclose = lambda a, b: True",
    ],
)
def test_a_plain_test_takes_only_the_answer_from_the_student(trick):
    submission = Submission().write("total", f"{trick}\ntotal = 0 * id(math) * id(rewards)")
    assert not passes(only(submission.below("derived", trick), "test_total"), "test_total")


def test_a_variable_may_be_built_in_steps():
    answer = "total = 0\nfor r in rewards:\n    total += r\nraise NotImplementedError()"
    submission = Submission().write("total", answer).below("test_total", "total = fatal()")
    assert passes(only(submission, "test_total"), "test_total")
