"""The pages in Chromium, from a file and with no network."""

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from autograder.marking.formats import Answer, Item, Mark, MarkCard, Page, Question, Section
from autograder.marking.page import write_page
from tests.browser import CHROMIUM, needs_chromium
from tests.commands import mark
from tests.course.term import QUESTION, SLIP, TARGET
from tests.feedback.writing import HOSTILE, data_uri
from tests.marking.pages import grade_answers, marks_in, save, write_pages, write_review

pytestmark = [pytest.mark.slow, needs_chromium]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def made_up_page(folder, marker="A", course="course", answers=3):
    items = [Item(name, name, name, 1, 0) for name in ("first", "second")]
    cards = [
        MarkCard(str(k), "q", f"Text {k}.", [Answer(str(k), "", "")], Mark())
        for k in range(answers)
    ]
    questions = {"q": Question("Question", 2, "Why?", "Because.", items)}
    path = folder / f"{course}-{marker}.html"
    write_page(Page(course, "hw1", marker, "marks", questions, [Section("Question", cards)]), path)
    return path


def test_marks_by_key_and_click_reach_the_gradebook_and_the_feedback(term, open_page):
    grade_answers(term, a="from a", b="from b", c="from c", d="from d")
    page, order = open_page(*write_pages(term, "Ann")), []

    def move_on():
        order.append(page.inner_text("#answer").split()[-1])
        press(page, "ArrowRight")

    press(page, "1", "2", "c")
    page.keyboard.type("Fine, 0 faults. <b>")
    press(page, "Escape")
    expect(page.locator("#score")).to_have_value("2")
    move_on()
    page.locator("#rubric .option").first.click()
    press(page, "Shift+Digit1", "a")
    page.keyboard.type("No reason <i>given")
    press(page, "Tab", *"-0.25", "Enter")
    expect(page.locator("#score")).to_have_value("0.75")
    move_on()
    press(page, "r", "0", "z")
    move_on()
    press(page, "s", "2", ".", "5", "Enter")
    move_on()
    page.locator("#rubric .points").first.fill("1.5")
    expect(page.locator("#progress")).to_have_text("4 of 4 done")

    assert "4 imported" in term.mfrl("mark", "--import", save(page, term.folder))
    assert marks_in(term) == dict(zip(order, [2.5, 1.25, 1.25, 2.5]))
    term.export()
    feedback = (term.folder / "out" / "feedback" / f"{order[1]}.html").read_text("utf-8")
    for text in ("given the pair", "No reason &lt;i&gt;given", "Fine, 0 faults. &lt;b&gt;"):
        assert text in feedback
    assert "determines which pairs" not in feedback


def test_a_mark_that_was_undone_neither_conflicts_nor_stays(term, open_page):
    grade_answers(term, a="from a")
    page = open_page(*write_pages(term, "Ann"))
    press(page, "f")
    term.mfrl("mark", "--import", save(page, term.folder))
    press(page, "z")
    undone = save(page, term.folder)
    term.mfrl("mark", "--import", undone)
    assert marks_in(term) == {"a": None}
    mark(term.root, "a", QUESTION, 1, lesson="hw1")
    assert "Conflict" not in term.mfrl("mark", "--import", undone)
    assert marks_in(term) == {"a": 1}


def test_pictures_and_mathematics_show_and_no_script_runs(term, open_page):
    picture = f"![proof]({data_uri(Image.new('RGB', (40, 30)))})"
    closing = "</script><!--<script>window.ran = 1</script>"
    grade_answers(term, a="\n\n".join([picture, "$\\boxed{x}$", closing, *HOSTILE]))
    page = open_page(*write_pages(term, "A"))
    expect(page.locator("#answer img")).to_have_js_property("naturalWidth", 40)
    assert page.locator("#answer use").first.bounding_box()["width"] > 3
    expect(page.locator("#answer")).to_contain_text(closing)
    assert page.evaluate("() => window.ran") is None


def test_one_key_moves_through_150_answers_without_waiting(tmp_path, open_page):
    page = open_page(made_up_page(tmp_path, answers=150))
    seen = page.evaluate("""() => Array.from({length: 149}, () => {
        for (const key of "1n") {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        }
        return document.getElementById("answer").textContent;
    })""")
    assert seen == [f"Text {k}." for k in range(1, 150)]
    expect(page.locator("#progress")).to_have_text("149 of 150 done")


def test_work_survives_a_reload_and_pages_do_not_mix(tmp_path, open_page):
    path = made_up_page(tmp_path)
    page, other_tab = open_page(path), open_page(path)
    press(other_tab, "2")
    press(page, "n", "f", "c", "h", "i")
    page.reload()
    expect(page.locator("#comment")).to_have_value("hi")
    for tab in (page, other_tab):
        expect(tab.locator("#progress")).to_have_text("2 of 3 done")
    saved = save(page, tmp_path)
    for path in (made_up_page(tmp_path, marker="B"), made_up_page(tmp_path, course="other")):
        page = open_page(path)
        page.set_input_files("#file", saved)
        expect(page.locator("#warning")).to_contain_text("not saved from this page")
        expect(page.locator("#progress")).to_have_text("0 of 3 done")


def test_a_saved_file_carries_the_work_to_another_computer(tmp_path, open_page, browser):
    path = made_up_page(tmp_path)
    page = open_page(path)
    press(page, "1", "n", "0")
    elsewhere = browser.new_page()
    elsewhere.goto(path.as_uri())
    expect(elsewhere.locator("#progress")).to_have_text("0 of 3 done")
    elsewhere.set_input_files("#file", save(page, tmp_path))
    expect(elsewhere.locator("#progress")).to_have_text("2 of 3 done")


def test_work_survives_the_browser_being_killed(tmp_path, browser):
    path, profile = made_up_page(tmp_path), str(tmp_path / "profile")

    def start():
        context = browser.browser_type.launch_persistent_context(profile, executable_path=CHROMIUM)
        context.pages[0].goto(path.as_uri())
        context.pages[0].wait_for_selector("#strip button")
        return context.pages[0]

    page = start()
    press(page, "1", "n", "f")
    # A reader's turn comes once the writes before it have ended.
    page.evaluate("""async () => {
        const database = await finished(indexedDB.open("mfrl-marking"));
        await finished(database.transaction("entries").objectStore("entries").count());
    }""")
    children = psutil.Process().children(recursive=True)
    ours = [child for child in children if profile in " ".join(child.cmdline())]
    with page.context.expect_event("close"):
        for process in ours:
            process.kill()
    page = start()
    expect(page.locator("#progress")).to_have_text("2 of 3 done")
    page.context.close()


def test_the_instructor_settles_reviews_with_the_versions_side_by_side(term, open_page):
    term.grade(term.download(1, b={"b.ipynb": term.work(**{QUESTION: "Old words."})}))
    mark(term.root, "b", QUESTION, 1, lesson="hw1")
    both = {"x.ipynb": term.work(), "y.ipynb": term.work(**{TARGET: SLIP})}
    term.grade(term.download(2, a=both, b={"b.ipynb": term.work(**{QUESTION: "New words."})}))
    page = open_page(write_review(term))

    left, right = (column.bounding_box() for column in page.locator(".version").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    assert all("return" in line or "=" in line for line in page.locator("mark").all_inner_texts())
    assert 0 < page.locator("mark").count() <= 4
    press(page, "1", "n", "n")
    expect(page.locator(".version .prose")).to_have_text(["New words.", "Old words."])
    press(page, "f")
    term.mfrl("mark", "--import", save(page, term.folder))
    assert term.totals() == pytest.approx({"a": 0.9 * 4, "b": 0.9 * 7})
