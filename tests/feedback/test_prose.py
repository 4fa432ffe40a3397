"""What students write, as a marker sees it."""

import base64
import io
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from autograder.feedback.display import LONGEST_SIDE, prose
from autograder.feedback.tex import letter_outlines
from autograder.lesson import lesson_names
from autograder.lesson.model import installed_lesson
from autograder.prose import as_markdown, inert_html
from tests.feedback.writing import HOSTILE, data_uri


def parsed(text, author="student"):
    return BeautifulSoup(prose(text, author), "html.parser")


def letters(html):
    return [use["href"].rpartition("-")[2] for use in html.select("use")]


@pytest.mark.parametrize(
    "text",
    [
        r"$\underset{a}{\max} Q \overset{d}{=} \boxed{x} \not= y \therefore \cancel{z}$",
        r"\(a_1 * b_1 * c\)",
        r"\\(\mathbb{E}[\bm{x}]\\)",
        r"$\text{if $x < 1$}$",
        "$$\n\\begin{cases} 1 & x > 0 \\\\\n- 1 & \\text{else} \\end{cases}\n$$",
        "| a |\n|---|\n| $|x|$ |",
        "> $$\n> a\n> $$",
    ],
)
def test_ordinary_tex_is_drawn_whole(text):
    html = parsed(text)
    assert len(html.select(".formula")) == 1
    assert not html.select("code, [fill=red]")
    drawn = re.findall(r'id="([^"]+)"', letter_outlines(str(html)))
    assert {use["href"] for use in html.select("use")} == {f"#{name}" for name in drawn}


@pytest.mark.parametrize(
    "text",
    [
        r"$$x = 1 \\ 0 = y$$",
        r"\[ x &= 1 \\[2pt] 0 &= y \]",
        r"$$\begin{aligned} x &= 1 \\ 0 &= y \end{aligned}$$",
        "\\begin{align}\nx &= 1 \\\\\n0 &= y\n\\end{align}",
    ],
)
def test_two_lines_of_mathematics_stay_two_lines(text):
    html, one_line = parsed(text), parsed("$$x = 10 = y$$")
    assert letters(html) == letters(one_line)
    heights = [float(each.svg["height"].removesuffix("ex")) for each in (html, one_line)]
    assert heights[0] > 2 * heights[1]


def test_every_formula_of_the_courses_questions_is_drawn():
    tasks = [task for name in lesson_names() for task in installed_lesson(name).tasks]
    for task in filter(lambda task: task.written, tasks):
        html = parsed(f"{task.statement}\n\n{task.answer_cell}", "instructor")
        assert not html.select(".tex, [fill=red]"), task.name


def test_code_and_escaped_dollars_are_not_mathematics():
    html = parsed("`$a$` costs \\$5 or \\$6\n```\n$b$\n```\n\n    $c$")
    assert not html.select(".formula")
    assert html.get_text().split() == ["$a$", "costs", "$5", "or", "$6", "$b$", "$c$"]


@pytest.mark.parametrize(
    "definition",
    [
        r"\def\alpha{y}",
        r"\renewcommand{\alpha}{y}",
        r"\let\alpha y",
        r"\DeclareMathOperator{\alpha}{y}",
        r"\DeclarePairedDelimiter\alpha{(}{)}",
    ],
)
def test_a_macro_lasts_for_its_own_answer_alone(definition):
    assert "1D6FC" not in letters(parsed(rf"${definition}$ and $\alpha 1$"))
    assert letters(parsed(rf"Not `{definition}`: $\alpha$")) == ["1D6FC"]


def test_wrong_or_endless_tex_is_shown_as_typed():
    doubling = "".join(
        rf"\def\{a}{{\sqrt{{\{b}\{b}}}}}"
        for a, b in zip("abcdefghijklmnopqrst", "bcdefghijklmnopqrstu")
    )
    for tex in (r"\frac{1", r"\def\a{\a\a}\a", r"\def\a{\sqrt{\a}}\a", doubling + r"\a"):
        assert parsed(f"${tex}$").code.get_text() == tex


@pytest.mark.parametrize(
    "form",
    [
        "![image.png]({})",
        '![a $ b]({} "title")',
        '<img width="300" src="{}"/>',
        "![][1]\n\n[1]: <{}>",
    ],
)
def test_a_pasted_picture_is_shown_in_each_form(form):
    uri = data_uri(Image.new("RGB", (4, 3)))
    html = parsed(f"It costs $5. {form.format(uri)} And $6.")
    assert [image["src"] for image in html.select("img")] == [uri]


def test_a_large_photograph_is_made_small_and_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Sample Name"  # Turned by a quarter; the artist.
    html = parsed(data_uri(Image.effect_noise((3000, 600), 60), "JPEG", exif=exif))
    data = base64.b64decode(html.img["src"].partition(",")[2])
    assert Image.open(io.BytesIO(data)).size == (400, LONGEST_SIDE)
    assert b"Sample Name" not in data


def test_a_damaged_picture_or_a_huge_answer_makes_a_small_page():
    page = prose(f"![](data:image/png;base64,{'A' * 1_000_000}) After")
    assert "cannot be shown" in page and "After" in page and len(page) < 500
    assert len(prose("word " * 200_000)) < 100_000


def test_only_a_markers_links_are_live():
    text = "[notes](https://example.org/$a$) [x](javascript:1) <b>"
    assert [link["href"] for link in parsed(text, "marker").select("a, b")] == [
        "https://example.org/$a$"
    ]
    assert not parsed(text).select("a, b")


SCRAPS = [
    *HOSTILE,
    "$",
    "$$",
    "\n\n",
    "`",
    "```",
    "\\text{",
    "}",
    "</div>",
    "\r",
    '"',
    "\\(",
    "\\)",
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(SCRAPS)).map("".join))
def test_no_mixture_of_markup_comes_alive(text):
    for html in (parsed(text), BeautifulSoup(inert_html(text), "html.parser")):
        assert not html.select("script, img, a, style, [onerror], [id], [style*=position]")
        assert all(tag["href"].startswith("#MJX-") for tag in html.select("[href]"))
    assert len(as_markdown(text).splitlines()) == 1
