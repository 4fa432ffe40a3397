"""Hand-outs of an instructor's own lesson, and what `release` refuses."""

import signal
import subprocess
import time

import nbformat
import psutil
import pytest

from autograder.course import Course
from tests.commands import MFRL
from tests.handout.unpacked import Handout, mfrl

MODULE = """
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case


def horizon(gamma):
    return 1 / (1 - gamma)  # a private remark


def cases(rng):
    return [Case(gamma=float(gamma)) for gamma in rng.uniform(0.6, 0.9, 3)]


swapped = Mistake("Swaps the ends", "γ is the chance to go on.", lambda gamma: 1 / gamma)
EXERCISES = [Exercise(horizon, "Horizons", [Part("any γ", cases)], [swapped])]
"""
LESSON = """\
---
kernelspec: {{display_name: Python 3, language: python, name: python3}}
---

```{{code-cell}} ipython3
import numpy as np

import mfrl_utils as mfrl
from mfrl_utils import plots
from mfrl_utils.experiments import eligibility_traces as experiments
```

+++ {{"exercise": "ours.horizon", "title": "Horizon"}}

Return the sum of all the discounts.

```{{code-cell}} ipython3
def horizon(gamma):
    ### BEGIN SOLUTION
    return {answer}
    ### END SOLUTION
```

```{{code-cell}} ipython3
def draw(lam):
    fig, ax = plots.figure()
    ax.plot(experiments.trace_history([0, 1], 2, gamma=1.0, lam=lam))
    return fig


plots.slider(draw, "λ", [0.25, 0.5], start=0.5, alt="Two traces.")
```

+++ {{"only": "course"}}

The library has schedules too.

```{{code-cell}} ipython3
:tags: [{tag}]

mfrl.q_learning
```
"""
SETTINGS = """
timezone = "Europe/Oslo"
[assignments.hw1]
title = "Far horizons"
lesson = "ours.md"
due = 2030-03-01 23:59:00
"""


def course_in(folder, answer="1 / (1 - gamma)", tag="library"):
    root = Course.create(folder / "course").root
    (root / "exercises").mkdir(exist_ok=True)
    (root / "exercises" / "ours.py").write_text(MODULE, "utf-8")
    (root / "ours.md").write_text(LESSON.format(answer=answer, tag=tag), "utf-8")
    (root / "course.toml").write_text(SETTINGS)
    return root


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    return Handout(course_in(folder), "hw1", folder)


def test_a_private_exercise_is_checked_and_diagnosed_without_its_module(handout):
    wrong = "def horizon(gamma): return 1 / gamma\nmfrl.check('ours.horizon')"
    *solved, mistaken = handout.run([*handout.code(solved=True), wrong])
    assert "✓ horizon: passed" in "".join(solved)
    assert "RAISED" not in "".join(solved)
    assert "Mistake: Swaps the ends." in mistaken
    texts = [*handout.package_texts().values(), handout.notebook.read_text()]
    assert not any("1 / (1 - gamma)" in text or "private remark" in text for text in texts)


def test_every_stop_of_a_slider_replays_even_if_its_last_digits_differ(handout):
    call = "print(experiments.trace_history([0, 1], 2, lam={}, gamma=1)[1, 0])"
    lams = ["0.25", "np.nextafter(0.25, 1)", "0.2501"]
    shown = handout.run([*handout.code(solved=False)[:2], *map(call.format, lams)])
    assert shown[2:4] == ["0.25\n", "0.25\n"]
    assert "not recorded with these arguments" in shown[4]


def test_the_notebook_and_the_readme_give_the_title_due_date_points_and_time(handout):
    readme = (handout.folder / "README.md").read_text("utf-8")
    for text in (readme, handout.cells(solved=False)[1]["source"]):
        assert text.startswith("# Far horizons\n")
        for fact in ("Friday 01 March 2030 at 23:59 CET", "1 point", "10 to 20 minutes"):
            assert fact in text


def test_it_is_a_valid_notebook_that_does_not_mention_what_it_lacks(handout):
    nbformat.validate(nbformat.read(handout.notebook, 4))
    text = "".join(cell["source"] for cell in handout.cells(solved=False)[1:])
    assert "q_learning" not in text
    assert "library" not in text


def test_the_notebook_alone_can_be_asked_for(handout, tmp_path):
    out = tmp_path / "hw1.ipynb"
    assert mfrl("release", "hw1", "--course", handout.course.root, "--out", out).exit_code == 0
    assert out.read_bytes() == handout.notebook.read_bytes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"answer": "1 / gamma"}, "fails its own check"),
        ({"tag": "other"}, "Tag a cell `library`"),
    ],
)
def test_a_handout_that_would_not_work_is_not_written(tmp_path, fault, message):
    out = tmp_path / "hw1.zip"
    result = mfrl("release", "hw1", "--course", course_in(tmp_path, **fault), "--out", out)
    assert (result.exit_code, out.exists()) == (1, False)
    assert message in result.output


def test_an_unknown_assignment_is_refused_with_the_known_ones(tmp_path):
    result = mfrl("release", "hw9", "--course", tmp_path / "course")
    assert result.exit_code == 1
    assert "no assignment 'hw9'" in result.output
    assert "05_control" in result.output


def test_a_notebook_is_not_written_over(tmp_path):
    notes = tmp_path / "notes.ipynb"
    notes.write_text("mine")
    assert mfrl("release", "5", "--course", tmp_path / "course", "--out", notes).exit_code == 1
    assert notes.read_text() == "mine"


def test_ctrl_c_ends_the_kernel_and_the_command_with_no_traceback(tmp_path):
    started = tmp_path / "started"
    waits = f"open({str(started)!r}, 'w').close() or __import__('time').sleep(60)"
    course = course_in(tmp_path)
    with (course / "ours.md").open("a", encoding="utf-8") as source:
        source.write(f"\n```{{code-cell}} ipython3\n{waits}\n```\n")
    command = [*MFRL, "release", "hw1", "--course", course]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not started.exists():
            assert process.poll() is None
            time.sleep(0.1)
        kernels = process.children()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].strip() == "Aborted!"
    assert not any(kernel.is_running() for kernel in kernels)
