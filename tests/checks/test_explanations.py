"""What a failed check adds to its verdict. No search here is bounded by the clock."""

import inspect
import itertools
import json
import math
import random
import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks.tutor import measure
from mfrl_utils.checks import notebook
from mfrl_utils.checks.authoring.keys import answer_key, find
from mfrl_utils.checks.cases import Call
from mfrl_utils.checks.explanation import listing, search
from mfrl_utils.checks.explanation.edits import Slip
from mfrl_utils.checks.explanation.patterns import pattern
from mfrl_utils.checks.explanation.probes import openings
from mfrl_utils.checks.explanation.runner import Runner
from mfrl_utils.checks.explanation.survey import Kind, kind_of
from mfrl_utils.checks.observation import Observation, observe
from mfrl_utils.checks.report import as_html
from mfrl_utils.checks.verdict import Trial, fault
from tests.answers import exercises, lesson_of, namespace_with, run, source_lesson

RETURN, TD = "monte_carlo.episode_return", "temporal_difference.td_prediction"
SUM = """def episode_return(rewards, *, gamma):
    total, t = 0.0, 0
    while t < len(rewards):
        total += gamma**t * rewards[t]
        t += 1
    return total
"""
LEARNER = """def td_prediction(env, policy, v, *, episodes, alpha, gamma):
    values = v.copy()
    for _ in range(episodes):
        state, _ = env.reset()
        done = False
        while not done:
            after, reward, terminated, truncated, _ = env.step(policy(state))
            target = reward + (0 if terminated else gamma * values[after])
            values[state] += alpha * (target - values[state])
            state, done = after, terminated or truncated
    return values
"""


def examined(exercise, source, *edits):
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in source
        source = source.replace(old, new)
    return notebook.examine(exercise, namespace_with(lesson_of(exercise), source), math.inf)


def examined_body(name, body):
    """Examine an answer given without its signature, and indented as in the tests below."""
    [exercise] = [exercise for exercise in exercises() if exercise.endswith(f".{name}")]
    function = namespace_with(lesson_of(exercise))[name]
    parameters = ", ".join(inspect.signature(function).parameters)
    return examined(exercise, f"def {name}({parameters}):\n{' ' * 12}{body}")


def lines(report):
    return [clue.place.number for clue in report.explanation.clues]


@pytest.fixture
def short_search(monkeypatch):
    monkeypatch.setattr(search, "WORK", 200_000)


@pytest.mark.parametrize(
    ("old", "new", "line", "slip"),
    [
        ("total +=", "total -=", 4, Slip.ASSIGNMENT),
        ("* rewards[t]", "* rewards[t] * rewards[t]", 4, Slip.EXTRA),
        ("t < len", "t <= len", 3, Slip.CONDITION),
        ("    return", "        return", 6, Slip.PLACE),
        ("0.0, 0", "1.0, 0", 2, Slip.CONSTANT),
        ("gamma**t * rewards[t]", "(\n gamma**t\n * rewards[0]\n)", 6, Slip.NAME),
    ],
)
def test_a_slip_is_located_and_its_kind_is_told(old, new, line, slip):
    [clue] = examined(RETURN, SUM, old, new).explanation.clues
    assert (clue.place.number, clue.slip) == (line, slip)


def test_the_mended_code_is_never_shown():
    report = examined(RETURN, SUM, "gamma**t * rewards[t]", "gamma**t + rewards[t]")
    assert lines(report) == [4]
    assert "* rewards" not in repr(report) + as_html(report.verdict, report.explanation)


def test_greek_names_do_not_shift_an_edit():
    greek = "    γ = gamma\n    total, t"
    assert lines(examined(RETURN, SUM, "    total, t", greek, "gamma**t *", "γ**t +")) == [5]


def test_a_fault_in_a_helper_is_located_there():
    helper = "weight = lambda gamma, t: gamma * t\ndef episode_return"
    report = examined(RETURN, SUM, "gamma**t", "weight(gamma, t)", "def episode_return", helper)
    assert [(c.place.function, c.place.number) for c in report.explanation.clues] == [("weight", 1)]


def test_two_faults_are_both_located():
    report = examined(TD, LEARNER, "reward + (", "reward - (", "target - values", "target + values")
    assert lines(report) == [8, 9]


def test_a_condition_is_located_without_an_edit_that_mends_it():
    source = """def episode_td_errors(v, states, rewards, *, gamma, terminated):
    errors = []
    for reward, here, there in zip(rewards, states, states[1:]):
        ahead = gamma * v[there]
        if hash((int(here), int(there))) % 2:
            ahead = 0.0
        errors.append(reward + ahead - v[here])
    return errors
"""
    [clue] = examined("temporal_difference.episode_td_errors", source).explanation.clues
    assert (clue.place.number, clue.slip) == (5, Slip.CONDITION)


def test_of_two_faults_the_one_that_acts_alone_in_a_part_is_named():
    edits = ("0 if terminated", "0 if truncated else 7 if terminated")
    assert examined(TD, LEARNER, *edits).verdict.diagnosis.name == "Treats a time limit as terminal"


def test_swapped_flags_are_blamed_where_they_are_unpacked():
    swap = "terminated, truncated, _", "truncated, terminated, _"
    assert lines(examined(TD, LEARNER, *swap, "reward + (", "reward - (")) == [7, 8]


@pytest.mark.parametrize(
    ("exercise", "body", "line"),
    [
        pytest.param(
            "n_step_weights",
            """weights, steps = [], len(ratios)
            for t in range(steps):
                last = min(t + n - expected, steps - 1)
                weights.append(np.prod(ratios[t + 1 : last]))
            return weights""",
            5,
            id="the end of a slice",
        ),
        pytest.param(
            "tail_weights",
            """ratios = (target / behaviour)[states, actions]
            return ratios.cumprod()[::-1]""",
            3,
            id="the direction of a running product",
        ),
        pytest.param(
            "replay_append",
            """older = buffer[-(capacity - 1) :]
            return [*older, transition]""",
            2,
            id="none from the end",
        ),
        pytest.param(
            "chance_of_winning",
            """paid = [rewards for states, rewards in episodes if state in states]
            return np.mean([np.sum(rewards) > 0 for rewards in paid])""",
            3,
            id="a total for an entry",
        ),
        pytest.param(
            "batch_loss",
            """errors = targets - values[np.arange(len(actions)), actions]
            return 0.5 * errors.mean() ** 2""",
            3,
            id="a power outside a call",
        ),
        pytest.param(
            "expected_n_step_return",
            """onward = gamma * transitions
            paid = sum(np.linalg.matrix_power(onward, k) @ mean_rewards for k in range(n))
            return paid + onward**n @ v""",
            4,
            id="a power of each entry",
        ),
        pytest.param(
            "batch_loss",
            """total = 0.0
            for row in range(len(targets)):
                action = actions[row]
                total += np.mean((targets[row] - values[row]) ** 2)
            return total / (2 * len(targets))""",
            5,
            id="a row for an entry",
        ),
        pytest.param(
            "chance_of_winning",
            """wins = []
            for states, rewards in episodes:
                first = list(states).index(state) if state in states else None
                if first:
                    wins.append(rewards[-1] > 0)
            return sum(wins) / max(len(wins), 1)""",
            5,
            id="zero for None",
        ),
        pytest.param(
            "epsilon_greedy",
            """if rng.random() < epsilon:
                return rng.integers(len(values) - 1)
            return rng.choice(np.flatnonzero(values == values.max()))""",
            3,
            id="a slip that few draws do not show",
        ),
        pytest.param(
            "episode_return",
            """total = 0.0
            for t in range(len(rewards)):
                reward = rewards[t]
                rewards = gamma**t * reward
                total += rewards
            return total""",
            5,
            id="a name used for two things",
        ),
    ],
)
def test_a_slip_is_blamed_on_its_own_line_and_not_on_a_neighbour(exercise, body, line):
    assert lines(examined_body(exercise, body)) == [line]


def test_no_line_is_added_to_a_named_mistake_if_several_would_mend_it():
    body = """steps = np.arange(len(rewards))
            delay = steps[:, None] - steps
            weights = (delay >= 0) * gamma ** abs(delay)
            return weights @ rewards"""
    report = examined_body("returns_to_go", body)
    assert report.verdict.diagnosis and not lines(report)


def test_a_guard_that_skips_too_much_is_one_fault_and_not_two():
    body = """estimates, estimate, total = [], initial, 0.0
            for weight, sample in zip(weights, returns):
                if weight == 0:
                    continue
                total += weight
                estimate += weight / total * (sample - estimate)
                estimates.append(estimate)
            return estimates"""
    assert lines(examined_body("running_weighted_estimates", body)) in ([4], [5])


def test_a_loop_that_runs_too_long_is_not_blamed_on_whatever_could_be_skipped_in_it():
    body = """q = q.copy()
            for played in range(0, episodes, improve_every):
                greedy = q.argmax(axis=1)
                for _ in range(improve_every):
                    state, _ = env.reset()
                    done = False
                    while not done:
                        after, reward, terminated, truncated, _ = env.step(greedy[state])
                        onward = 0 if terminated else q[after, greedy[after]]
                        q[state, greedy[state]] = reward + gamma * onward
                        state, done = after, terminated or truncated
            return q"""
    assert lines(examined_body("optimistic_iteration", body)) in ([], [5])


@pytest.mark.parametrize("steps", [itertools.count(), itertools.repeat(0), range(10**20)])
def test_what_a_loop_never_exhausts_is_not_edited_as_a_collection(steps):
    assert kind_of(steps) == Kind.OTHER


def test_nothing_is_pointed_at_when_nothing_is_known(short_search):
    source = """def episode_return(rewards, *, gamma):
    a = np.sin(rewards).sum()
    b = np.cos(gamma + a)
    return np.tan(a * b)
"""
    assert lines(examined(RETURN, source)) == []


def test_the_search_leaves_the_kernel_as_it_was(tmp_path, capfd, short_search):
    log = tmp_path / "log"
    source = f"""calls = []
def episode_return(rewards, *, gamma):
    calls.append(np.random.rand() + random.random())
    with open({str(log)!r}, "a") as file:
        file.write("x")
    print("called")
    slope = np.linalg.lstsq(np.ones((1, 1)) / gamma, np.ones(1))[0] if gamma else 0
    return sum(rewards) + slope
"""
    namespace = namespace_with("01_monte_carlo", "import random", source)

    def after(action):
        namespace["calls"].clear()
        log.write_text("")
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        action(RETURN, namespace)
        return [*namespace["calls"]], log.read_text(), random.random(), np.random.rand()  # noqa: NPY002

    before = dict(namespace)
    assert after(lambda *args: notebook.examine(*args, math.inf)) == after(notebook.assess)
    assert namespace == before
    assert capfd.readouterr() == ("", "")


def test_an_edit_never_reaches_the_students_own_version_of_a_stand_in(short_search):
    source = """calls = []
def returns_to_go(*args, **kwargs):
    calls.append(1)
    return np.zeros(len(args[0]))
"""
    task = next(t for t in source_lesson("01_monte_carlo").tasks if t.name == "every_visit_values")
    wrong = task.model_answer.replace("+= target", "+= 3 * target + 7")
    namespace, exercise = namespace_with("01_monte_carlo", source, wrong), task.exercise
    notebook.assess(exercise, namespace)
    once = len(namespace["calls"])
    notebook.examine(exercise, namespace, math.inf)
    assert len(namespace["calls"]) == 2 * once


def test_a_list_that_doubles_without_end_is_stopped_long_before_memory_runs_out():
    source = "def f():\n    items = [0]\n    while True:\n        items += items\n"
    answer = listing.Answer("f", run(source, {"__name__": "__main__"}))
    runner = Runner(answer, math.inf)
    assert runner.run(runner.function(listing.read(answer)), Call({}, {})).error == "TimeUp"
    assert runner.ticks < 29


def test_an_endless_loop_is_located_though_most_edits_loop_too(monkeypatch):
    monkeypatch.setattr(notebook, "VISIBLE_SECONDS", 0.2)
    report = examined(RETURN, SUM, "        t += 1\n", "")
    assert report.verdict.status == "limit"
    assert set(lines(report)) <= {3, 4, 5} and lines(report)


@pytest.mark.parametrize(
    ("old", "new", "line", "advice"),
    [
        ("state, _ = env.reset()", "state = env.reset()", 4, "returns a pair"),
        ("truncated, _ = env", "info = env", 7, "five values"),
        ("gamma * values", "gamma ^ values", 8, "exclusive or"),
        ("policy(state)", "policy[state]", 7, "round brackets"),
        ("policy(state)", "np.random.default_rng().randint(2)", 7, "rng.integers"),
    ],
)
def test_a_beginners_exception_is_explained_at_its_cause(old, new, line, advice, short_search):
    report = examined(TD, LEARNER, old, new)
    assert lines(report) == [line]
    assert advice in report.explanation.hints[0]


@pytest.mark.parametrize(
    ("expected", "got", "told"),
    [
        ([1.5, 2.5, 4.5], None, "returns None"),
        ([1.5, -2.5, 4.5], [1, -2, 4], "fractions cut off"),
        ([1.5, 2.5, 4.5], [4.5, 2.5, 1.5], "reverse order"),
        ([1.5, 2.5, 4.5], [2.5, 4.5, 0.1], "shifted"),
        ([[1.5, 2.5], [3.5, 4.5]], [[1.5, 3.5], [2.5, 4.5]], "transposed"),
        ([1.5, 2.5, 4.5], [7.1, 8.1, 9.1], "unchanged"),
        ([1.5, 2.5], [[1.5, 0.1], [0.2, 2.5]], "(B, B)"),
        (([1.5, 2.5], 3.5), [[2.5, 1.5], 3.5], "reverse order"),
        ([1.5, 2.5, 4.5], [1.5, 2.6, 4.7], None),
    ],
)
def test_a_pattern_in_the_result_is_told(expected, got, told):
    trial = Trial("", Call({"v": np.array([7.1, 8.1, 9.1])}, {}), True, Observation(expected))
    found = pattern([(trial, Observation(got))])
    assert told in found if told else found is None


def test_the_first_wrong_update_is_the_true_one_and_its_sums_are_right(short_search):
    """The entry that step 1 updates rightly may be spoiled later, and must not be blamed."""
    counted = (
        "done = False",
        "done, t = False, 0",
        "            state, done",
        "            t += 1\n            state, done",
    )
    report = examined(TD, LEARNER, *counted, "target = reward", "target = 10 * (t == 1) + reward")
    where, step, entry, expected, yours = report.explanation.wrong_update
    assert where == "First wrong update: step 2 of episode 1."
    assert re.fullmatch(r"State \d, action \d, reward \S+, next state \d.*", step)
    formula, result = expected.removeprefix("Expected: ").split(" = ")
    assert eval(formula.replace("×", "*").replace("−", "-")) == pytest.approx(float(result), 1e-4)
    target, own = float(entry.split()[-1].rstrip(".")), float(yours.split()[-1])
    assert own == pytest.approx(target + 10, abs=1e-3)
    assert report.explanation.inputs["env"].count("reward") == 2  # No later step is shown.


def test_a_learner_that_fails_only_when_it_explores_is_shown_a_few_episodes(short_search):
    task = next(t for t in source_lesson("05_control").tasks if t.name == "sarsa")
    report = examined(
        "control.sarsa", task.model_answer, "q[next_state, next_action]", "q[next_state].max()"
    )
    assert int(report.explanation.inputs["episodes"]) <= 10 < int(report.verdict.inputs["episodes"])


def test_a_right_answer_passes_every_shortened_case():
    for exercise in exercises():
        key, right = answer_key(exercise), find(exercise)[0].reference
        shortened = [short for trial in key.trials for short in openings(trial, 1, 12)]
        assert not any(fault(t, observe(right, t.call)) for t in key.shorter + shortened), exercise


def test_each_key_has_its_headings_label_and_each_scripted_learner_its_tables():
    for exercise in exercises():
        key, tasks = answer_key(exercise), source_lesson(lesson_of(exercise)).tasks
        assert key.label == next(task.label for task in tasks if task.exercise == exercise)
    for trial in answer_key(TD).trials:
        assert len(trial.tables) == len(trial.expected.actions) + 1


@pytest.mark.slow
def test_most_sample_answers_are_named_or_located_and_few_lines_are_stray():
    """These model-written answers shaped the search. The benchmark's did not."""
    answers = json.loads(Path(__file__).with_name("sample_answers.json").read_bytes())
    results = [measure(answer, math.inf) for answer in answers[::3]]
    assert np.mean([result.is_explained for result in results]) >= 0.85
    pointed = sum(len(result.lines) for result in results)
    assert sum(len(result.right_lines) for result in results) >= 0.9 * pointed
