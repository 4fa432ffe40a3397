"""Who gets which answers, and what a page may hold."""

import random
from itertools import pairwise

import pytest

from autograder.marking.likeness import alike_together
from examples.term import page_data
from tests.commands import mark
from tests.course.term import QUESTION, SLIP, TARGET
from tests.marking.pages import (
    cards_of,
    grade_answers,
    marks_in,
    saved_by_hand,
    write_pages,
)


def test_a_page_holds_no_name_seed_or_code(term):
    work = term.work(**{QUESTION: "Signed, sample a.", TARGET: f"# my_own_code\n{SLIP}"})
    term.grade(term.download(1, studentid77={"secretfile.ipynb": work}))
    (page,) = write_pages(term, "Ann")
    text = page.read_text("utf-8").lower()
    assert "signed, (name)." in text
    for secret in ("studentid77", "sample a", "secretfile", "my_own_code", str(term.course.seed)):
        assert secret not in text
    assert [item["points"] for item in page_data(page)["questions"][QUESTION]["items"]] == [1, 1]


def test_only_unmarked_answers_are_shared_and_the_same_words_are_marked_once(term):
    grade_answers(term, a="one", b="one", c="two", d="three", e="YOUR ANSWER HERE", f="four")
    mark(term.root, "f", QUESTION, 2, lesson="hw1")
    pages = write_pages(term, "A,B")
    assert [len(cards_of(page)) for page in pages] == [1, 2]
    term.mfrl("mark", "--import", *(saved_by_hand(p, {"one": {"adjustment": 1}}) for p in pages))
    assert marks_in(term) == {"a": 1, "b": 1, "c": None, "d": None, "e": 0, "f": 2}
    term.mfrl("mark", "hw1")
    assert len(cards_of(term.root / "marking" / "hw1" / "instructor.html")) == 2
    assert len(cards_of(*write_pages(term, "A", "--all"))) == 4


def test_answers_are_split_by_question_or_evenly(term):
    term.configure(
        '[assignments.hw1]\nlesson = "control"\n'
        f"points = {{ {TARGET} = 4, {QUESTION} = 3, which_learner = 2 }}"
    )
    work = {s: term.work(**{QUESTION: s, "which_learner": s}) for s in "abc"}
    term.grade(term.files(**work))
    shares = [[card["question"] for card in cards_of(page)] for page in write_pages(term, "A,B")]
    assert sorted(shares) == [["which_learner"] * 3, [QUESTION] * 3]
    cards = [cards_of(page) for page in write_pages(term, "A,B,C", "--split", "evenly")]
    assert [len(share) for share in cards] == [2, 2, 2]
    assert len({card["id"] for share in cards for card in share}) == 6


def test_markers_need_different_names(term):
    grade_answers(term, a="one")
    assert "same name" in term.mfrl("mark", "hw1", "--markers", "Ann, ann", expect=1)
    assert "1 to 60 characters" in term.mfrl("mark", "hw1", "--markers", "Ann,", expect=1)


def test_a_group_is_marked_once_for_all(term):
    settings = (term.root / "course.toml").read_text()
    term.configure(settings.replace("due =", 'groups = { one = ["a", "b"] }\ndue ='))
    grade_answers(term, a="ours", b="ours")
    (page,) = write_pages(term, "A")
    assert [len(card["answers"]) for card in cards_of(page)] == [1]
    term.mfrl("mark", "--import", saved_by_hand(page, {"ours": {"adjustment": 2}}))
    assert term.totals() == {"a": 6, "b": 6}


def test_like_answers_are_neighbours():
    rng = random.Random(0)
    themes = [[f"{theme}{k}" for k in range(12)] for theme in "abcde"]
    texts = [" ".join([*rng.sample(themes[k % 5], 8), "the policy"]) for k in range(150)]
    order = alike_together([*texts, "", "?"])
    assert sorted(order) == list(range(152))
    themes_met = [index % 5 for index in order if index < 150]
    assert sum(a != b for a, b in pairwise(themes_met)) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--all"], "Name one assignment"),
        (["--markers", "A"], "Name one assignment"),
        (["--import"], "Name the files"),
        (["hw1", "--markers", "A", "--review"], "only one"),
        (["hw1", "--markers", "A", "--splat"], "No such option"),
    ],
)
def test_a_command_that_is_not_whole_says_what_it_lacks(term, arguments, message):
    assert message in term.mfrl("mark", *arguments, expect=2)
