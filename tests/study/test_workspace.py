"""`mfrl lab` keeps a work folder fresh, and never loses an edit."""

import json
import re
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from autograder.cli import main
from autograder.errors import UserError
from autograder.lesson import lesson_names, student_path
from autograder.lesson.model import Lesson, Passage
from autograder.publish.build import build_pages
from autograder.study import lab, precompiling, workspace
from autograder.study.workspace import RECORD, WELCOME, fill, working_copy

LESSON = "05_control"


def write(path, *sources, **more):
    cells = [{"cell_type": "code", "source": text, **more} for text in sources]
    path.write_text(json.dumps({"cells": cells}))


def texts(folder):
    files = folder.glob("*.ipynb")
    return {path.name: json.loads(path.read_text())["cells"][0]["source"] for path in files}


def run_lab(folder, version):
    """Fill the folder from a read-only installation whose one lesson reads `version`."""
    with tempfile.TemporaryDirectory() as installed:
        path = Path(installed, "lesson")
        write(path, version)
        path.chmod(0o444)
        with mock.patch.multiple(
            workspace, student_path=lambda _: path, lesson_names=list, WELCOME="a"
        ):
            return fill(folder)


def test_a_new_folder_gets_every_lesson_and_the_welcome_page_links_them_all(tmp_path):
    assert fill(tmp_path / "new") == []
    names = {f"{lesson}.ipynb" for lesson in lesson_names()}
    assert {path.name for path in tmp_path.glob("new/*.ipynb")} == {*names, f"{WELCOME}.ipynb"}
    assert set(re.findall(r"\]\((\w+\.ipynb)\)", student_path(WELCOME).read_text("utf-8"))) == names


def test_a_folder_from_before_a_lesson_existed_gains_it_and_keeps_its_work(tmp_path):
    first, *older, last = lesson_names()
    with mock.patch.object(workspace, "lesson_names", lambda: older):
        fill(tmp_path)
    write(tmp_path / f"{LESSON}.ipynb", "mine")
    assert fill(tmp_path) == [f"Added {name}.ipynb, a new lesson." for name in (first, last)]
    assert texts(tmp_path)[f"{LESSON}.ipynb"] == "mine"
    assert (tmp_path / f"{last}.ipynb").read_bytes() == student_path(last).read_bytes()


def test_lab_compiles_from_the_learners_lesson_on_and_each_lesson_once(tmp_path, monkeypatch):
    monkeypatch.setattr(precompiling, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(lab, "open_jupyterlab", mock.Mock())
    monkeypatch.setenv("PYTHONUTF8", "0")
    fill(tmp_path)
    write(tmp_path / f"{LESSON}.ipynb", "mine")
    done, ran = lesson_names()[0], tmp_path / "ran"
    cells = [Passage("1 / 0", True), Passage(f"open({str(ran)!r}, 'w').close()", True)]
    with mock.patch.object(precompiling, "installed_lesson", lambda name: Lesson(name, cells)):
        precompiling.compile_lesson(done)
    assert ran.exists()
    with mock.patch("subprocess.Popen") as start:
        lab.launch(tmp_path, [], precompile=True)
    lessons = start.call_args.args[0][3:]
    assert (lessons[0], sorted([done, *lessons])) == (LESSON, lesson_names())
    start.return_value.terminate.assert_called_once()


def test_the_welcome_page_matches_its_source():
    assert build_pages(check=True) == []


def test_copies_from_a_read_only_installation_can_be_written(tmp_path):
    run_lab(tmp_path, "one")
    assert (tmp_path / "a.ipynb").stat().st_mode & 0o200


def test_a_copy_that_was_only_run_is_refreshed_by_an_upgrade_and_by_nothing_else(tmp_path):
    run_lab(tmp_path, "one")
    write(tmp_path / "a.ipynb", "one", "", outputs=["a figure"])
    assert run_lab(tmp_path, "one") == []
    assert "a figure" in (tmp_path / "a.ipynb").read_text()
    assert run_lab(tmp_path, "two") == ["Updated a.ipynb, which you had not edited."]
    assert texts(tmp_path) == {"a.ipynb": "two"}


def test_the_new_version_goes_beside_an_edited_copy_and_is_offered_once(tmp_path):
    run_lab(tmp_path, "one")
    write(tmp_path / "a.ipynb", "mine")
    assert run_lab(tmp_path, "one") == []
    assert "beside it, as a.new.ipynb" in run_lab(tmp_path, "two")[0]
    assert texts(tmp_path) == {"a.ipynb": "mine", "a.new.ipynb": "two"}
    (tmp_path / "a.new.ipynb").unlink()
    assert run_lab(tmp_path, "two") == []
    assert texts(tmp_path) == {"a.ipynb": "mine"}


def test_a_deleted_lesson_comes_back_and_a_damaged_one_is_kept(tmp_path):
    run_lab(tmp_path, "one")
    (tmp_path / "a.ipynb").unlink()
    run_lab(tmp_path, "one")
    assert texts(tmp_path) == {"a.ipynb": "one"}
    (tmp_path / "a.ipynb").write_text('{"cells": [{"source": "half of my')
    run_lab(tmp_path, "two")
    assert "half of my" in (tmp_path / "a.ipynb").read_text()


def test_a_damaged_record_is_named(tmp_path):
    (tmp_path / RECORD).write_text("<<<<<<< HEAD")
    with pytest.raises(UserError, match="is damaged"):
        fill(tmp_path)


@given(st.lists(st.tuples(st.sampled_from(["edit", "install", "forget"]), st.integers(0, 3))))
def test_no_history_of_edits_upgrades_and_downgrades_loses_work(history):
    with tempfile.TemporaryDirectory() as name:
        folder, work = Path(name), {}
        run_lab(folder, "version 0")
        for step, (action, k) in enumerate(history):
            if action == "edit":
                files = sorted(folder.glob("*.ipynb"))
                path = files[k % len(files)]
                work[path.name] = f"work {step}"
                write(path, work[path.name])
            elif action == "forget":
                (folder / RECORD).unlink(missing_ok=True)
            else:
                run_lab(folder, f"version {k}")
            assert work.items() <= texts(folder).items()


def test_progress_follows_the_edited_copy_not_the_blank_one_beside_it(tmp_path):
    fill(tmp_path)
    assert working_copy(tmp_path, LESSON) is None
    write(tmp_path / f"{LESSON}.ipynb", "mine")
    (tmp_path / f"{LESSON}.new.ipynb").write_bytes(student_path(LESSON).read_bytes())
    assert working_copy(tmp_path, LESSON) == tmp_path / f"{LESSON}.ipynb"


@pytest.mark.parametrize(("words", "folder"), [([], "my-lessons"), (["here"], "here")])
def test_options_go_to_jupyterlab_with_or_without_a_folder(tmp_path, monkeypatch, words, folder):
    monkeypatch.chdir(tmp_path)
    with mock.patch.object(lab, "launch") as launch:
        CliRunner().invoke(main, ["lab", *words, "--port", "9000", "-y"], catch_exceptions=False)
    launch.assert_called_once_with(Path(folder), ("--port", "9000", "-y"), precompile=True)
    assert (tmp_path / folder / f"{WELCOME}.ipynb").exists()
