"""Where a command's output goes: a terminal, a pipe, or a notebook's cell under `%run`."""

import io
import sys


def in_notebook() -> bool:
    return "IPython" in sys.modules and sys.modules["IPython"].get_ipython() is not None


def write_utf8() -> None:
    """Windows encodes pipes and files in a code page that has no ε and no ✓."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
