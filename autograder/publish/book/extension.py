"""The Sphinx extension that finishes each page: its links, and its place in the search."""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from autograder.publish.book import links, search
from autograder.publish.book.assets import import_map


def setup(app: Any) -> None:
    pages = _Pages()
    app.set_html_assets_policy("always")  # Search results and problems bring formulas later.
    app.add_js_file(None, body=import_map(), type="importmap")
    app.connect("builder-inited", _without_sphinx_search)
    app.connect("html-page-context", pages.finish)
    app.connect("build-finished", pages.write_search_text)


def _without_sphinx_search(app: Any) -> None:
    app.builder.search = False


class _Pages:
    def __init__(self) -> None:
        self._places = links.course_places()
        self._sections: list[dict[str, Any]] = []

    def finish(self, app: Any, page: str, template: str, context: dict[str, Any], *_: Any) -> None:
        def url(place: links.Place) -> str:
            return f"{app.builder.get_relative_uri(page, place[0])}#{place[1]}".removesuffix("#")

        if "body" in context:
            body = BeautifulSoup(context["body"], "html.parser")
            elsewhere = {name: at for name, at in self._places.items() if at != (page, "")}
            links.link_mentions(body, elsewhere, url)
            links.link_code(body, _library_names(app, page), url)
            for corner in body.select("th"):
                if not corner.get_text(strip=True):  # A screen reader would announce it as a name.
                    corner.name = "td"
            self._sections += search.sections(body, page)
            context["body"] = str(body)

    def write_search_text(self, app: Any, error: Exception | None) -> None:
        # A script, because a page that is opened as a plain file may fetch nothing else.
        if error is None:
            script = f"const SECTIONS = {json.dumps(self._sections, ensure_ascii=False)};\n"
            Path(app.outdir, "_static", "sections.js").write_text(script, "utf-8")


def _library_names(app: Any, page: str) -> dict[str, links.Place]:
    """In a lesson, `sarsa` is the reader's function, and only `mfrl.sarsa` is the library's."""
    names = {}
    for path, entry in app.env.get_domain("py").objects.items():
        if entry.objtype in ("function", "class", "exception", "type"):
            name, place = path.rpartition(".")[2], (entry.docname, entry.node_id)
            names[f"mfrl.{name}"] = place
            if not page.startswith("solutions/"):
                names[name] = place
    return names
