"""Running Sphinx on gathered pages, for the book and for the slides."""

import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from autograder.errors import UserError
from autograder.publish.delivery import deliver

_EXTRA = ("sphinx", "myst_nb", "furo", "sphinx-mathjax-offline", "sphinx_revealjs")


def build_site(gather: Callable[[Path], None], folder: Path, builder: str = "html") -> None:
    """Let `gather` fill a folder with pages and `conf.py`, and copy the built site to `folder`."""
    if missing := [module for module in _EXTRA if find_spec(module) is None]:
        raise UserError(
            f"This needs {', '.join(missing)}. Install the course again with its `book` "
            "extra; in a checkout, that is: pip install -e '.[book]'"
        )
    from sphinx.cmd.build import build_main

    with tempfile.TemporaryDirectory() as scratch:
        pages, site = Path(scratch, "pages"), Path(scratch, "site")
        pages.mkdir()
        gather(pages)
        options = ["--quiet", "--builder", builder, "--doctree-dir", f"{scratch}/trees"]
        if build_main([str(pages), str(site), *options]):
            raise UserError(f"Sphinx failed, as it says above. {folder} is unchanged.")
        deliver(site, folder)
