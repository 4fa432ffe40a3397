"""What runs in the solved notebook's kernel, to record all that it takes from withheld modules."""

import json
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from mfrl_utils import experiments, plots
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.observation import plain
from mfrl_utils.checks.packing import pack
from mfrl_utils.checks.recording import recordable
from mfrl_utils.checks.verdict import Key


class Recorder:
    """Starts to record when it is made. It changes the process for good."""

    def __init__(self, private_modules: dict[str, str]) -> None:
        self.keys: dict[str, Any] = {}
        self.experiments: dict[str, dict[str, Any]] = {}
        keys.use_private_modules(private_modules)
        self._full_key = keys.answer_key
        vars(keys)["answer_key"] = self._key
        vars(plots).update(show=lambda fig, alt: None, slider=_draw_every_frame)

        # Once all are imported they hold each other directly, so only the notebook meets a spy.
        found = pkgutil.walk_packages(experiments.__path__, f"{experiments.__name__}.")
        for module in [import_module(entry.name) for entry in found]:
            parent, _, name = module.__name__.rpartition(".")
            spy = sys.modules[module.__name__] = self._spy(module)
            setattr(sys.modules[parent], name, spy)

    def save(self, path: str) -> None:
        recording = {"keys": self.keys, "experiments": self.experiments}
        Path(path).write_text(json.dumps(recording, separators=(",", ":")), "utf-8")

    def _key(self, exercise: str, seed: int | None = None) -> Key:
        if seed is not None:
            raise ValueError("mfrl.score belongs between BEGIN HIDDEN TESTS and END HIDDEN TESTS.")
        key = recordable(self._full_key(exercise))
        if not key.trials:
            raise ValueError(
                f"{exercise} needs a part with no judge, for its check to be recorded."
            )
        self.keys[exercise] = pack(key)
        return key

    def _spy(self, module: ModuleType) -> ModuleType:
        def attribute(name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            value, entries = getattr(module, name), self.experiments.setdefault(module.__name__, {})
            if callable(value):
                return _recorded(value, entries.setdefault(name, {"calls": []})["calls"])
            entries[name] = {"value": pack(value)}
            return value

        spy = ModuleType(module.__name__)
        vars(spy)["__getattr__"] = attribute
        return spy


def _recorded(function: Callable[..., Any], calls: list[Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        pack([args, kwargs])  # Refuses arguments that are not data, and so cannot be told apart.
        arguments, result = plain([args, kwargs]), function(*args, **kwargs)
        if all(arguments != earlier for earlier, _ in calls):
            calls.append([arguments, pack(result)])
        return result

    return call


def _draw_every_frame(
    draw: Callable[[Any], Any], name: str, values: Sequence[Any], **_: Any
) -> None:
    for value in values:
        draw(value)
