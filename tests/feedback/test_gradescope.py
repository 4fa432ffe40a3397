"""The Gradescope zip, run in the folders that Gradescope documents."""

import json
import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import psutil
import pytest

from tests.commands import mfrl
from tests.sample_class import CONTROL, answer, solved, write_class


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    mfrl(folder, "gradescope", CONTROL, "--out", "autograder.zip")
    return zipfile.ZipFile(folder / "autograder.zip")


def run_autograder(root, archive, work):
    """Return results.json, and the most memory that all its processes held at once, in MB."""
    archive.extractall(root / "source")
    (root / "venv").symlink_to(sys.prefix)  # What setup.sh would install.
    write_class(root / "submission", upload=work)
    process = psutil.Popen(["bash", "source/run_autograder"], cwd=root, env={"PATH": os.defpath})
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.01)
    assert process.returncode == 0
    return json.loads((root / "results" / "results.json").read_text()), peak / 2**20


def test_its_scripts_are_at_the_root_and_executable(archive):
    for name in ("setup.sh", "run_autograder"):
        assert archive.getinfo(name).external_attr >> 16 & 0o111
        subprocess.run(["bash", "-n"], input=archive.read(name), check=True)


def test_it_grades_and_diagnoses_within_768_mb_even_with_a_greedy_answer(tmp_path, archive):
    greedy = "def q_learning(*a, **k):\n    kept = []\n    while True: kept.append(np.ones(10**6))"
    slip = answer("control.q_learning_target", "Leaves out the discount")
    results, peak = run_autograder(
        tmp_path, archive, solved(q_learning=greedy, q_learning_target=slip)
    )
    lost = {
        test["name"]: test["output"]
        for test in results["tests"]
        if test["score"] < test["max_score"]
    }
    assert lost.keys() == {"q_learning", "q_learning_target"}
    assert "Leaves out the discount" in lost["q_learning_target"]
    assert peak < 768


def test_an_unreadable_upload_is_told_why(tmp_path, archive):
    assert "empty" in run_autograder(tmp_path, archive, b"")[0]["output"]
