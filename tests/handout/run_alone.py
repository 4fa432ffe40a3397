"""Run as `python -I -S run_alone.py SITE_PACKAGES...`, with code cells as JSON on stdin.

Without `site`, no .pth file leads back to the checkout. It prints what each cell showed, as JSON.
"""

import contextlib
import io
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:0] = sys.argv[1:]
    for name in ("autograder", "nbgrader", "numba", "llvmlite", "jupytext", "tqdm"):
        sys.modules[name] = None
    namespace, shown = {"__name__": "__main__"}, []
    for source in json.load(sys.stdin):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            try:
                exec(source, namespace)
            except Exception as error:
                print(f"RAISED {type(error).__name__}: {error}")
        shown.append(output.getvalue())
    assert Path(sys.modules["mfrl_utils"].__file__).parents[1].name.startswith("mfrl-")
    print(json.dumps(shown))
