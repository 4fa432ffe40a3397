"""The API reference, with the learners grouped by what they return."""

from collections.abc import Callable
from typing import Any

import mfrl_utils
from mfrl_utils.engine.results import (
    ControlResult,
    DivergenceWarning,
    PredictionResult,
    TruncationWarning,
)
from mfrl_utils.engine.runs import Options
from mfrl_utils.reference.deep.results import Agents, ValueNetworks
from mfrl_utils.reference.tile_coding import TileAgents

_LEARNERS = {
    PredictionResult: "State values in a table",
    ControlResult: "Action values in a table",
    TileAgents: "Action values on tiles",
    ValueNetworks: "State values in a network",
    Agents: "Action values in a network",
}
_OTHERS = {
    "exact": "Exact values",
    "checks": "Checking exercises",
    "saving": "Saving and plotting results",
    "plots": "Saving and plotting results",
}
_REST = "Environments, policies and schedules"
_SCHEDULE = """\
.. py:type:: mfrl_utils.Schedule

   What `alpha` and `epsilon` accept: one number; a sequence with a number for each episode; a
   function of the episode's index, counted from 0; or the result of `per_visit`.
   :doc:`docs/library` has examples."""


def api_page() -> str:
    """Return reStructuredText that documents every name in `mfrl_utils.__all__`."""
    sections: dict[str, list[str]] = {
        title: [f"Each of these returns :class:`~{_path(result)}`."]
        for result, title in _LEARNERS.items()
    }
    for name in mfrl_utils.__all__:
        entry = f".. autofunction:: mfrl_utils.{name}"
        sections.setdefault(_section(getattr(mfrl_utils, name)), []).append(entry)
    sections["Options and results"] = [
        _SCHEDULE,
        *(
            f".. autoclass:: {_path(kind)}()\n   :members:\n   :inherited-members: dict"
            for kind in (Options, *_LEARNERS)
        ),
        f".. autoexception:: {_path(DivergenceWarning)}",
        f".. autoexception:: {_path(TruncationWarning)}",
    ]
    blocks = [
        "API reference\n=============",
        "After `import mfrl_utils as mfrl`, each function below is `mfrl.name`. "
        "Arguments are named after the :doc:`symbols <docs/notation>`: `alpha` is the step size α, "
        "`gamma` the discount γ, `epsilon` the exploration rate ε, and `lam` the λ of traces and "
        "λ-returns. :doc:`docs/library` explains what the learners share.",
    ]
    for title, entries in sections.items():
        blocks += [f"{title}\n{'-' * len(title)}", *entries]
    return "\n\n".join(blocks) + "\n"


def _section(function: Callable[..., Any]) -> str:
    package = function.__module__.split(".")[1]
    return _LEARNERS.get(function.__annotations__["return"]) or _OTHERS.get(package, _REST)


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
