"""Prose made ready to read: its formulas typeset, and its photographs cut down to a screen."""

import base64
import html
import io
import re
from functools import lru_cache

from markupsafe import Markup
from PIL import Image, ImageOps

from autograder.feedback.tex import typeset
from autograder.prose import Author, inert_html

MAX_PIXELS = 80_000_000
LONGEST_SIDE = 2_000
SMALL_PICTURE = 300_000
"""In characters. A smaller picture goes into the page as it is, if browsers can show it."""

_FORMULA = re.compile(r'<code class="tex( display)?">([^<]*)</code>')
_PICTURE = re.compile(r'<img alt="A pasted picture" src="data:image/([^;]+);base64,([^"]*)">')
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_UNSHOWN = "<em>(A pasted picture cannot be shown here. See the submitted file.)</em>"


@lru_cache(maxsize=64)
def prose(text: str, author: Author = "student") -> Markup:
    """Return Markdown as HTML for a page that also has `letter_outlines` and `prose.css`."""
    return Markup(f'<div class="prose">{finished(inert_html(text, author))}</div>')


def finished(inert: str) -> str:
    """Complete what `inert_html` began."""
    formulas = [(html.unescape(tex), bool(display)) for display, tex in _FORMULA.findall(inert)]
    drawings = iter(typeset(formulas) if formulas else [])

    def drawn(formula: re.Match[str]) -> str:
        if not (svg := next(drawings)):
            return formula[0]
        kind = f"formula{formula[1] or ''}"
        return f'<span class="{kind}" role="math" title="{formula[2]}">{svg}</span>'

    return _PICTURE.sub(_fitted, _FORMULA.sub(drawn, inert))


def _fitted(picture: re.Match[str]) -> str:
    kind, encoded = picture.groups()
    if kind == "svg+xml":  # In an <img>, it can run no script and load nothing.
        return picture[0]
    try:
        image = Image.open(io.BytesIO(base64.b64decode(encoded)), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            return _UNSHOWN
        if len(encoded) < SMALL_PICTURE and image.format != "TIFF":
            return picture[0]
        smaller = base64.b64encode(_as_jpeg(image)).decode()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return _UNSHOWN
    return f'<img alt="A pasted picture" src="data:image/jpeg;base64,{smaller}">'


def _as_jpeg(image: Image.Image) -> bytes:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    paper = Image.new("RGB", upright.size, "white")  # A tablet's ink has no background.
    paper.paste(upright, mask=upright)
    data = io.BytesIO()
    paper.save(data, "JPEG", quality=80)
    return data.getvalue()
