"""A progress bar that appears only for long work, where someone can see it, and then vanishes."""

import sys
import time
from collections.abc import Callable
from typing import Any

QUIET_SECONDS = 1.5
"""Work that ends within this time shows no bar."""
REFRESH_SECONDS = 0.2


class Progress:
    """Shows `done()` out of `total`. It writes nothing to a file or a pipe."""

    def __init__(self, done: Callable[[], int], total: int, unit: str) -> None:
        self.done, self.total, self.unit = done, total, unit
        self.due = time.monotonic() + QUIET_SECONDS
        self.bar: Any = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def show(self) -> None:
        """Draw the bar, if it is time to."""
        if time.monotonic() < self.due:
            return
        self.due = time.monotonic() + REFRESH_SECONDS
        if self.bar is None and (screen := _screen()):
            from tqdm import tqdm

            style: dict[str, Any] = {"unit": f" {self.unit}", "unit_scale": True, "leave": False}
            self.bar = tqdm(total=self.total, initial=self.done(), file=screen, **style)
        elif self.bar is not None:
            self.bar.n = self.done()
            self.bar.refresh()


def _screen() -> Any:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _NotebookLine()
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None


class _NotebookLine:
    """A line of plain text in a cell's output, which each write replaces.

    A widget would be saved with the notebook, and show an error when that is opened again. Text on
    stderr would look like a warning.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self.handle = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text:
            self.handle.update({"text/plain": text.strip()}, raw=True)

    def flush(self) -> None:
        pass
