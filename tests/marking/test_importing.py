"""Merging markers' files and the instructor's decisions."""

import json

import pytest

from autograder.gradebook.ledger import open_ledger
from examples.term import page_data
from tests.commands import mark
from tests.course.term import QUESTION, SLIP, TARGET
from tests.marking.pages import (
    cards_of,
    grade_answers,
    marks_in,
    saved_by_hand,
    write_pages,
    write_review,
)
from tests.platforms.archives import HandIn, download


def merge(term, *files, expect=0):
    return term.mfrl("mark", "--import", *files, expect=expect)


def log(term):
    with open_ledger(term.course) as ledger:
        return ledger.changes()


def test_importing_again_changes_nothing_and_an_older_file_never_wins(term):
    grade_answers(term, a="one")
    (page,) = write_pages(term, "A")
    first = saved_by_hand(page, {"one": {"adjustment": 1, "comment": "Hm."}})
    second = saved_by_hand(page, {"one": {"adjustment": 2}}, edited=2)
    assert "1 imported" in merge(term, first)
    logged = log(term)
    assert "1 already in" in merge(term, first)
    assert log(term) == logged
    assert "1 older" in merge(term, second, first)
    assert (marks_in(term), term.results()["a"].comments) == ({"a": 2}, {})


def test_a_mark_from_elsewhere_or_a_changed_answer_is_reported_and_left(term):
    grade_answers(term, a="one", b="two", c="three", d="four")
    (ann,), (bo,) = write_pages(term, "Ann"), write_pages(term, "Bo")
    mark(term.root, "a", QUESTION, 3, lesson="hw1")
    grade_answers(term, b="rewritten")
    ones = {word: {"adjustment": 1} for word in ("one", "two", "three", "four")}
    bos = saved_by_hand(bo, {"three": {"adjustment": 2}, "four": {"adjustment": 1}})
    printed = merge(term, saved_by_hand(ann, ones), bos, expect=1)
    assert f"Conflict: {QUESTION} of a has 3 from the Formgrader" in printed
    assert f"Changed: the answer for {QUESTION} of b" in printed
    assert f"Conflict: {QUESTION} of c has 1 from Ann, which stands. Bo gave 2." in printed
    assert printed.count("Conflict") == 2
    assert marks_in(term) == {"a": 3, "b": None, "c": 1, "d": 1}

    mark(term.root, "d", QUESTION, 1, "The instructor's own comment.", lesson="hw1")
    second = saved_by_hand(ann, {"four": {"adjustment": 0}}, edited=2)
    assert "Conflict" in merge(term, second, expect=1)
    assert marks_in(term)["d"] == 1


@pytest.mark.parametrize("where", ["Formgrader", "command"])
def test_importing_again_does_not_bring_back_a_mark_that_was_cleared(term, where):
    grade_answers(term, a="one")
    saved = saved_by_hand(*write_pages(term, "A"), {"one": {"adjustment": 1}})
    merge(term, saved)
    if where == "Formgrader":
        mark(term.root, "a", QUESTION, None, lesson="hw1")
    else:
        term.mfrl("set-mark", "a", "hw1", QUESTION, "--undo", "--reason", "To mark again")
    assert "Conflict" in merge(term, saved, expect=1)
    assert marks_in(term) == {"a": None}
    merge(term, saved_by_hand(*write_pages(term, "A"), {"one": {"adjustment": 2}}, edited=2))
    assert marks_in(term) == {"a": 2}


def test_an_items_new_points_reach_every_marker_unless_two_disagree(term):
    grade_answers(term, a="one", b="two")
    (ann,), (bo,) = write_pages(term, "Ann"), write_pages(term, "Bo")
    item = page_data(ann)["questions"][QUESTION]["items"][0]
    ticked = {"items": [item["id"]], "adjustment": 1}

    def worth(points, **more):
        return [{"id": item["id"], "text": item["text"], "points": points} | more]

    merge(term, saved_by_hand(bo, {"two": ticked}))
    assert marks_in(term) == {"a": None, "b": 2}
    merge(term, saved_by_hand(ann, {"one": ticked}, worth(0.5)))
    assert marks_in(term) == {"a": 1.5, "b": 1.5}
    disputed = saved_by_hand(bo, {"two": ticked}, worth(2), edited=2)
    assert "Conflict" in merge(term, disputed, expect=1)
    assert marks_in(term) == {"a": 1.5, "b": 1.5}
    merge(term, saved_by_hand(ann, {"one": ticked}, worth(5), edited=2))
    assert marks_in(term) == {"a": 3, "b": 3}

    # From a newer page, Bo puts the first points back. Ann's file must not undo that.
    merge(term, saved_by_hand(bo, {}, worth(1, was_edited=2), edited=3))
    merge(term, saved_by_hand(ann, {"one": ticked}, worth(5), edited=2), expect=1)
    assert marks_in(term) == {"a": 2, "b": 2}


def test_a_bad_file_is_named_and_nothing_is_imported(term):
    grade_answers(term, a="one")
    (page,) = write_pages(term, "A")
    good, bad = saved_by_hand(page, {"one": {"adjustment": 1}}), term.folder / "bad.json"
    text = good.read_text()
    for content, message in {
        text[:-20]: "damaged",
        "": "damaged",
        "[" * 100_000: "damaged",
        text.replace('"adjustment": 1', '"adjustment": 1e999'): "damaged",
        json.dumps(json.loads(text) | {"course": "another"}): "another course",
        json.dumps(json.loads(text) | {"format": 2}): "another version",
    }.items():
        bad.write_text(content)
        assert message in merge(term, good, bad, expect=1)
    assert "not a file of marks" in merge(term, page, expect=1)
    assert marks_in(term) == {"a": None}
    bad.write_bytes(text.encode("utf-8-sig"))
    assert "1 imported" in merge(term, bad)


def decided(page, choice, **more):
    card = cards_of(page)[0]
    decision = {"case": card["case"], "version": card["choices"][choice]["version"]} | more
    return saved_by_hand(page, decisions=[decision], edited=choice)


def test_choosing_another_version_regrades_it_once(term):
    files = {"best.ipynb": term.work(), "meant.ipynb": term.work(**{TARGET: SLIP})}
    term.grade(term.download(1, a=files))
    page = write_review(term)
    labels = [choice["label"] for choice in cards_of(page)[0]["choices"]]
    assert ("best.ipynb" in labels[0], "meant.ipynb" in labels[1]) == (True, True)
    assert "1 settled" in merge(term, decided(page, 1))
    assert term.results()["a"].status == "graded"
    assert term.totals()["a"] < 4
    assert "1 already settled" in merge(term, decided(page, 1))
    assert "Changed" in merge(term, decided(page, 0), expect=1)


def test_a_decision_on_work_that_has_since_changed_is_left_out(term):
    files = {"x.ipynb": term.work(), "y.ipynb": term.work(**{TARGET: SLIP})}
    term.grade(term.download(1, a=files))
    page = write_review(term)
    term.grade(term.download(2, a=files | {"x.ipynb": term.work(**{QUESTION: "new"})}))
    assert "Changed" in merge(term, decided(page, 0), expect=1)
    assert term.results()["a"].status == "review"


def test_a_partners_version_can_be_chosen(term):
    settings = (term.root / "course.toml").read_text()
    term.configure(settings.replace("due =", 'groups = { one = ["a", "b"] }\ndue ='))
    term.grade(term.files(a=term.work(**{TARGET: SLIP}), b=term.work()))
    merge(term, decided(write_review(term), 1))
    assert term.totals() == {"a": 4, "b": 4}


def test_lateness_with_no_time_is_settled_in_days(term):
    late = HandIn("7", "Sample A", {"a.ipynb": term.work()}, late=True)
    term.grade(download(term.folder / "class.zip", "canvas", [late]))
    page = write_review(term)
    assert cards_of(page)[0]["asks_days_late"]
    merge(term, decided(page, 0, days_late=2))
    assert "Conflict" in merge(term, decided(page, 0, days_late=1), expect=1)
    assert term.totals() == {"7": 3.2}
