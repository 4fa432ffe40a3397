"""From a Canvas download to Canvas's gradebook, through the commands."""

import json

from examples.sample_class import answer, as_bytes, cell
from tests.commands import graded, invoke
from tests.platforms.archives import HandIn, download
from tests.platforms.stand_ins import LiveCanvas

TARGET = "q_learning_target"
GRADEBOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Homework 3 (71),Final exam (72)
    Points Possible,,,,,10.00,100.00
"Quïll, Mara",512,,mquill,A,,
"Tern, Odo",513,,otern,A,,
"""


def test_only_totals_that_are_certain_reach_canvas(tmp_path):
    course = tmp_path / "course"
    course.mkdir()
    (course / "course.toml").write_text(
        f"""late.flagged_percent = 10
        assignments.hw3 = {{ lesson = "control", exercises = ["{TARGET}"] }}"""
    )
    invoke(tmp_path, "init", "course")
    (tmp_path / "canvas.csv").write_text(GRADEBOOK, encoding="cp1252")

    def work(mistake):
        notebook = json.loads((course / "release" / "hw3" / "hw3.ipynb").read_bytes())
        cell(notebook, TARGET)["source"] = answer(f"control.{TARGET}", mistake)
        return as_bytes(notebook)

    right, wrong = work(None), work("Leaves out the discount")
    hand_ins = [
        HandIn("512", "Mara Quill", {"hw3.ipynb": right}, late=True),
        HandIn("513", "Odo Tern", {"final.ipynb": right, "draft.ipynb": wrong}),
    ]
    table = graded(tmp_path, download(tmp_path / "class.zip", "canvas", hand_ins))[1]
    assert table["513"]["status"] == "review"

    printed = invoke(tmp_path, "export", "hw3", "--gradebook", "canvas.csv", "--out", "out")
    upload = tmp_path / "out" / "upload-to-canvas.csv"
    since = {("512", "72"): "88.00", ("513", "71"): "5.00"}
    canvas = LiveCanvas(dict(since), {})
    canvas.take(upload.read_bytes())
    assert canvas.scores == since | {("512", "71"): "9.00"}
    assert "charged twice" in printed

    invoke(tmp_path, "export", "hw3", "--out", "out")
    assert not upload.exists()
