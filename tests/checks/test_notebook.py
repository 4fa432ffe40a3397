"""The checks as a learner meets them, in IPython."""

import pytest

from mfrl_utils.checks import notebook

CHECK = "mfrl.check('monte_carlo.episode_return')"
HEAD = "def episode_return(rewards, *, gamma):\n"
BODY = "    return sum(gamma**t * r for t, r in enumerate(rewards))\n"
COMMENT, RAISE = "    # YOUR CODE HERE\n", "    raise NotImplementedError()\n"


@pytest.mark.parametrize(
    ("body", "told"),
    [
        (COMMENT + RAISE, "not attempted yet"),
        (COMMENT + RAISE + "\nprint(1)", "not attempted yet"),
        (COMMENT + RAISE + BODY, "stops at line 3"),
        (COMMENT + "    total = sum(rewards)\n" + RAISE, "stops at line 4"),
        (COMMENT + BODY + RAISE, "passed"),
    ],
)
def test_an_answer_beside_the_stubs_raise_is_not_taken_for_a_blank(run_cell, body, told):
    run_cell(HEAD + body)
    assert told in run_cell(CHECK)


@pytest.mark.parametrize(
    ("edited", "told"),
    [
        (HEAD + BODY.replace("))", ")"), "syntax error at line 2"),
        (HEAD + "    x = 1\n  y = 2\n", "syntax error at line 3"),
        ("import absent\n" + HEAD + "    return 0", "stopped with an error"),
    ],
)
def test_the_old_function_is_not_judged_after_its_cell_has_failed(run_cell, edited, told):
    run_cell(HEAD + BODY)
    run_cell(edited)
    assert told in run_cell(CHECK)
    run_cell(HEAD + BODY)
    run_cell("# def episode_return(")
    assert run_cell(CHECK).startswith("✓")


def test_prints_are_shown_and_the_failing_case_can_be_run(run_cell):
    run_cell(HEAD + "    print('rewards:', rewards)\n" + BODY.replace("* r", "+ r"))
    shown = run_cell(CHECK)
    printed = run_cell(shown.rpartition("yourself: ")[2].strip("`") + ";")
    assert printed.startswith("rewards: [")
    assert f"your function printed:\n    {printed.splitlines()[0]}" in shown


def test_there_is_no_failing_case_for_a_right_answer(run_cell):
    run_cell(HEAD + BODY)
    assert "no failing case" in run_cell("mfrl.failing_case('monte_carlo.episode_return')")


def test_sleeping_neither_costs_points_nor_hides_an_endless_loop(run_cell, monkeypatch):
    run_cell(f"import time\nfrom time import sleep\n{HEAD}    time.sleep(999); sleep(999)\n{BODY}")
    assert run_cell(CHECK).startswith("✓")
    monkeypatch.setattr(notebook, "VISIBLE_SECONDS", 0.1)
    monkeypatch.setattr(notebook, "explain", lambda *_: None)
    run_cell(f"{HEAD}    while True:\n        time.sleep(999)")
    assert "timed out at line" in run_cell(CHECK)
    assert run_cell("print(sleep is time.sleep, type(sleep).__name__)").startswith("True builtin")


def test_a_waiting_cell_names_the_exercise_that_is_at_fault(run_cell):
    from autograder.lesson.model import find_task

    run_cell(find_task("first_visit_values")[1].model_answer)
    run_cell("def returns_to_go(rewards, *, gamma):\n    return rewards")
    waiting = run_cell("mfrl.solved('monte_carlo.first_visit_values');")
    assert "waits for Exercise 1.4 (returns_to_go)" in waiting


def test_a_check_can_be_profiled(run_cell):
    run_cell(HEAD + BODY)
    assert "✓" in run_cell(f"import cProfile\nwith cProfile.Profile():\n    {CHECK}")
