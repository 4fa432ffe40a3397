"""Marking in nbgrader's Formgrader, in real JupyterLab in Chromium."""

import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.server_extensions.formgrader import handlers
from PIL import Image
from playwright.sync_api import expect
from traitlets.config import Config

from autograder.feedback.formgrader import show_offline
from examples.sample_class import CONTROL, cell, solved, write_class
from tests.browser import jupyterlab, needs_chromium
from tests.commands import gradebook, graded
from tests.feedback.test_term import QUESTION
from tests.feedback.writing import HOSTILE, data_uri


@pytest.mark.slow
@needs_chromium
def test_a_marker_sees_the_rubric_and_saves_a_mark_and_no_script_runs(tmp_path):
    course, hostile = tmp_path / "course", "\n\n".join(HOSTILE)
    raises = f"def q_learning_target(*a, **k):\n    raise ValueError({hostile!r})"
    proof = "$$\\boxed{x} = 1 \\\\ 0 = y$$ ![image.png](attachment:image.png)"
    work = solved(q_learning_target=raises, **{QUESTION: hostile}, which_learner=proof)
    picture = data_uri(Image.new("RGB", (40, 30))).partition(",")[2]
    cell(work, "which_learner")["attachments"] = {"image.png": {"image/png": picture}}
    graded(tmp_path, write_class(tmp_path / "class", sample=work))
    write_class(course / "submitted" / "later" / CONTROL, **{CONTROL: solved()})

    with jupyterlab(tmp_path, "mark", "--course", course) as page:
        page.get_by_role("menuitem", name="Nbgrader").click()
        page.get_by_role("menuitem", name="Formgrader").first.click()
        formgrader = page.frame_locator("iframe").first
        formgrader.get_by_role("link", name="Manual Grading").click()
        formgrader.get_by_role("link", name=CONTROL).click()
        expect(formgrader.locator("th", has_text="Notebook ID")).to_be_visible()
        formgrader.locator("tbody").get_by_role("link", name=CONTROL).click()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        formgrader.get_by_role("link", name="Submission #1").click()

        body = formgrader.locator("body")
        for text in ("Rubric.", HOSTILE[0], HOSTILE[1], HOSTILE[4]):
            expect(body).to_contain_text(text)
        expect(formgrader.locator(".nbgrader_cell .formula").first).to_be_visible()
        expect(formgrader.locator(".nbgrader_cell img")).to_have_js_property("naturalWidth", 40)
        score = formgrader.locator(f"input#{QUESTION}")
        expect(score).to_have_class("score tabbable needs_manual_grade")
        score.fill("1.5")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            score.press("Escape")  # One of the Formgrader's own shortcuts.
        assert [url for url in requested if "//127.0.0.1" not in url] == []
        assert body.evaluate("() => window.ran || window.top.ran") is None
        assert formgrader.locator("[onerror], [href^='javascript:window']").count() == 0

        body.evaluate(f"() => location.assign('/formgrader/manage_submissions/{CONTROL}')")
        formgrader.locator("tr", has_text="later").locator(".autograde a").click()
        expect(formgrader.get_by_text("Successfully autograded")).to_be_visible()

    with gradebook(course) as book:
        assert book.find_grade(QUESTION, CONTROL, CONTROL, "sample").manual_score == 1.5
        later = book.find_submission(CONTROL, "later")
        assert later.code_score == later.max_code_score
    assert graded(tmp_path)[1].keys() == {"sample", "later"}


def test_work_that_nbgrader_graded_itself_is_shown_in_the_same_way():
    config = Config()
    config.HTMLExporter.template_name = "formgrade"
    config.HTMLExporter.extra_template_basedirs = [handlers.template_path]
    show_offline(config)
    picture = {"a.png": {"image/png": data_uri(Image.new("RGB", (4, 3))).partition(",")[2]}}
    text = "<u>Look</u>: $x$ ![](attachment:a.png)"
    answer = {"nbgrader": {"solution": True, "grade_id": "q"}}
    cells = [new_markdown_cell(text, attachments=picture, metadata=m) for m in ({}, answer)]
    exporter, about = HTMLExporter(config=config), {"index": 0, "total": 1}
    html, _ = exporter.from_notebook_node(new_notebook(cells=cells), about)
    shown = BeautifulSoup(html, "html.parser").select(".prose")
    assert [[tag.name for tag in cell.select("u, .formula, img")] for cell in shown] == [
        ["u", "span", "img"],
        ["span", "img"],
    ]
    assert "cdnjs" not in html
