import os
import signal
import sys
import sysconfig

import pytest
from hypothesis import settings

# As if the environment were activated: stock nbgrader looks for `alembic` on PATH.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])

# A shell's background job ignores Ctrl-C, so the tests of interruption would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Property tests draw the same examples on every run, and a busy machine does not fail them.
settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("repeatable")


@pytest.fixture
def run_cell(monkeypatch, tmp_path):
    """Give a function that runs a cell in a fresh IPython, and returns all that it showed."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from traitlets.config import Config

    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path), colors="nocolor")

    def run(cell):
        with capture_output() as captured:
            shell.run_cell(cell, store_history=True)
        shown = [o.data.get("text/markdown") or o.data["text/plain"] for o in captured.outputs]
        return "\n".join([captured.stdout, captured.stderr, *shown]).strip()

    run("import numpy as np, gymnasium as gym, mfrl_utils as mfrl")
    yield run
    InteractiveShell.clear_instance()
