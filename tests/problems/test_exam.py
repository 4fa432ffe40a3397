"""`mfrl exam`: its versions, and the pages that it writes."""

import re

import pytest

from autograder.publish.exam.versions import draw_versions
from mfrl_utils.self_test.session import TOPICS, first_problems
from tests.handout.unpacked import mfrl


def drawn(lessons=("control",), **changes):
    settings = {"count": 3, "short": 5, "proofs": 1, "seed": 1, "sitting": 1}
    return draw_versions(lessons, **settings | changes)


@pytest.mark.parametrize("topic", TOPICS)
def test_versions_are_alike_in_kind_and_differ_from_each_other_and_the_self_test(topic):
    practised = {problem.question for problem in first_problems(topic, proof=False)}
    for column in zip(*(version.problems for version in drawn([topic], count=8))):
        assert len({(problem.title, problem.points) for problem in column}) == 1
        if column[0].form != "proof":
            assert len({problem.question for problem in column} - practised) == 8
        if column[0].form == "numbers":
            assert len({problem.expected for problem in column}) == 8


def test_the_seed_and_the_sitting_decide_and_more_versions_keep_the_first():
    assert drawn() == drawn(count=5)[:3]
    codes = {version.code for version in [*drawn(), *drawn(seed=2), *drawn(sitting=2)]}
    assert len(codes) == 9


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    return lambda out, *words: mfrl("exam", *words, "--out", out, "--course", course)


def pages(folder):
    return {path.name: path.read_text("utf-8") for path in sorted(folder.glob("*.html"))}


def test_papers_repeat_work_offline_and_hold_no_answer(exam, tmp_path):
    for out, lesson in (("first", "5"), ("again", "control")):
        assert exam(tmp_path / out, lesson, "--versions", 2, "--title", "<b>Ré").exit_code == 0
    written = pages(tmp_path / "first")
    assert list(written) == ["key-1.html", "key-2.html", "paper-1.html", "paper-2.html"]
    assert written == pages(tmp_path / "again")
    for name, text in written.items():
        assert "<h1>&lt;b&gt;Ré</h1>" in text
        assert not re.search(r"https?:|<script|<link|<code", text)
        verdict = r"\b[A-D] is false"
        for secret in ("Answer:", "Usual mistake", "One point for each", verdict, "Exploring"):
            assert bool(re.search(secret, text)) == name.startswith("key")
    codes = [re.search(r"code (\w+)", text)[1] for text in written.values()]
    assert codes[:2] == codes[2:] and codes[0] != codes[1]


def test_an_edited_paper_is_kept_and_leftovers_are_named(exam, tmp_path):
    small = "1", "--problems", 1, "--proofs", 0
    exam(tmp_path, *small)
    assert "key-2.html, paper-2.html" in exam(tmp_path, *small, "--versions", 1).output
    (tmp_path / "paper-1.html").write_text("Mine")
    before = pages(tmp_path)
    result = exam(tmp_path, *small, "--sitting", 2)
    assert result.exit_code == 1 and "paper-1.html" in result.output
    assert pages(tmp_path) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["contorl"], "There is no lesson 'contorl'"),
        (["5", "--versions", 0], "not in the range"),
        (["5", "--proofs", 3], "--proofs can be at most 2"),
        (["5", "--proofs", 0, "--problems", 0], "at least one"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(exam, tmp_path, words, message):
    result = exam(tmp_path / "out", *words)
    assert result.exit_code and message in result.output
    assert not (tmp_path / "out").exists()
