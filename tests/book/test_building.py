"""Making chapters, and writing the site beside the user's files."""

import sys
import tomllib

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import UserError
from autograder.lesson import ROOT
from autograder.lesson.model import Lesson, Passage
from autograder.publish.book.build import DOCS, build_book
from autograder.publish.book.chapters import chapter
from autograder.publish.book.links import link_mentions
from autograder.publish.book.typography import typeset
from autograder.publish.delivery import RECORD, deliver

FILES = st.dictionaries(
    st.sampled_from(["index.html", "api.html", "_static/book.css"]),
    st.sampled_from([b"a", b"b", b"c"]),
)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def read(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@given(first=FILES, second=FILES)
def test_a_second_build_updates_the_first_and_deletes_nothing(tmp_path_factory, first, second):
    root, mine = tmp_path_factory.mktemp("builds"), {"_static/logo.png": b"mine"}
    folder = write(root / "book", mine)
    deliver(write(root / "first", first), folder)
    deliver(write(root / "second", second), folder)
    assert read(folder) == mine | first | second


@pytest.mark.parametrize("built_before", [False, True])
@pytest.mark.parametrize("name", ["index.html", "search.html/notes.txt"])
def test_a_users_file_in_the_way_stops_the_build_before_it_writes(tmp_path, built_before, name):
    folder = tmp_path / "book"
    if built_before:
        deliver(write(tmp_path / "old", {"api.html": b"old", "index.html": b"old"}), folder)
    before = read(write(folder, {name: b"mine"}))
    site = write(tmp_path / "new", dict.fromkeys(["api.html", "index.html", "search.html"], b"new"))
    with pytest.raises(UserError, match=name.partition("/")[0]):
        deliver(site, folder)
    assert read(folder) == before


def test_a_damaged_record_is_named(tmp_path):
    with pytest.raises(UserError, match="damaged"):
        deliver(tmp_path / "site", write(tmp_path, {RECORD: b"{"}))


def test_a_missing_extra_is_named_with_its_cure(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "furo", None)
    with pytest.raises(UserError, match=r"needs furo\..*\[book\]"):
        build_book(tmp_path)


def test_the_wheel_carries_the_pages_that_the_book_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    included = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    for name in DOCS:
        assert included[f"docs/{name}.md"] == f"autograder/material/docs/{name}.md"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (
            'x = 1\nif mfrl.solved("a"):\n    # Why.\n    for y in x:\n        f(y)\ng()',
            "x = 1\n# Why.\nfor y in x:\n    f(y)\ng()",
        ),
        ('if (\n    mfrl.solved("a")\n    and mfrl.solved("b")\n):\n    f()', "f()"),
        ("if all(mfrl.solved(part) for part in parts):\n    f()", "f()"),
        ('if mfrl.solved("a") and x:\n    f()', None),
        ('if mfrl.solved("a"):\n    f()\nelse:\n    g()', "f()"),
    ],
)
def test_a_guard_is_dropped_unless_it_tests_something_else(source, shown):
    (cell,) = chapter(Lesson("a", (Passage(source, is_code=True),))).cells
    assert cell.source == (shown or source)


@pytest.mark.parametrize(
    ("with_answers", "shown"), [(True, ["all", "course", "library"]), (False, ["all"])]
)
def test_a_chapter_leaves_out_what_its_reader_cannot_follow(with_answers, shown):
    cells = (
        Passage("all", is_code=False),
        Passage("notebook", is_code=False, only="notebook"),
        Passage("course", is_code=False, only="course"),
        Passage("library", is_code=True, tags=("library",)),
        Passage("commands", is_code=False, only="course", tags=("not-in-book",)),
    )
    page = chapter(Lesson("a", cells), with_answers=with_answers)
    assert [cell.source for cell in page.cells] == shown


def test_a_book_without_answers_is_not_built_over_one_with_them(tmp_path):
    with pytest.raises(UserError, match="holds a book with answers"):
        build_book(write(tmp_path, {"api.html": b""}), with_answers=False)


def test_mentions_become_links_in_sentences_only():
    places = {"lesson 3": ("three", ""), "exercise 3.1": ("three", "e")}
    body = BeautifulSoup(
        "<h2>Lesson 3</h2><p>Exercise\n3.1 of lesson 3, not lesson 30 or <code>lesson 3</code>."
        " Lessons 2 and 3.</p>",
        "html.parser",
    )
    text = body.get_text()
    link_mentions(body, places, "#".join)
    assert [(link.string, link["href"]) for link in body.select("a")] == [
        ("Exercise\n3.1", "three#e"),
        ("lesson 3", "three#"),
        ("3", "three#"),
    ]
    assert body.get_text() == text


def test_a_docstrings_notation_is_typeset_and_its_code_is_not():
    assert typeset("G_t^λ and V(S')") == r"G\ :sub:`t`\ \ :sup:`λ`\  and V(S′)"
    for line in ("`v_t` and q_learning's", ">>> v_t", "n_step: A count."):
        assert typeset(line) == line
