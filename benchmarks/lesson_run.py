"""Run one solved lesson top to bottom in IPython, and print what it cost as JSON.

python -m benchmarks.lesson_run NOTEBOOK
"""

import io
import json
import re
import resource
import sys
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import psutil
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from benchmarks import measure

HIDDEN_TESTS = re.compile("### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", re.DOTALL)
RSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
timed = partial(measure.timed, clock=time.perf_counter)


def costs(notebook):
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    checks, cells = {}, []
    for cell in json.loads(Path(notebook).read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            source = HIDDEN_TESTS.sub("", "".join(cell["source"]))
            took, result = timed(shell.run_cell, source)
            result.raise_error()
            cells.append(took)
            if checked := re.search(r'mfrl\.check\("\w+\.(\w+)"\)', source):
                checks[checked[1]] = took
    return {
        "total": time.time() - psutil.Process().create_time(),
        "slowest cell": max(cells),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_PER_MB,
        "checks": checks,
    }


if __name__ == "__main__":
    with redirect_stdout(io.StringIO()):
        measured = costs(sys.argv[1])
    print(json.dumps(measured))
