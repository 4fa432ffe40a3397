"""What runs in the solved notebook's kernel, to record all that it takes from withheld modules."""

import inspect
import json
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.files import digest, write_atomically
from mfrl_utils import experiments, plots
from mfrl_utils.checks.authoring import keys
from mfrl_utils.checks.observation import plain
from mfrl_utils.checks.packing import pack, unpack
from mfrl_utils.checks.recording import recordable
from mfrl_utils.checks.verdict import Key
from mfrl_utils.self_test.session import TOPICS


class Recorder:
    """Starts to record when it is made. It changes the process for good."""

    def __init__(self, private_modules: dict[str, str], cache: str) -> None:
        self.keys: dict[str, Any] = {}
        self._used: dict[str, dict[str, Any]] = {}
        self._cache = Path(cache)
        keys.use_private_modules(private_modules)
        self._full_key = keys.answer_key
        vars(keys)["answer_key"] = self._key
        vars(plots).update(show=lambda fig, alt: None, slider=self._slider)

        # Once all are imported they hold each other directly, so only the notebook meets a spy.
        found = pkgutil.walk_packages(experiments.__path__, f"{experiments.__name__}.")
        for module in [import_module(entry.name) for entry in found]:
            parent, _, name = module.__name__.rpartition(".")
            spy = sys.modules[module.__name__] = self._spy(module)
            setattr(sys.modules[parent], name, spy)

    def save(self, path: str) -> None:
        recorded = {
            module: {name: _recording_of(value) for name, value in used.items()}
            for module, used in self._used.items()
        }
        practised = [topic for topic in TOPICS if f"mfrl_utils.problems.{topic}" in sys.modules]
        recording = {"keys": self.keys, "experiments": recorded, "practised": practised}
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
            value, used = getattr(module, name), self._used.setdefault(module.__name__, {})
            if name not in used:
                used[name] = _Experiment(value, self._cache) if callable(value) else value
            return used[name]

        spy = ModuleType(module.__name__)
        vars(spy)["__getattr__"] = attribute
        return spy

    def _slider(
        self, draw: Callable[[Any], Any], name: str, values: Sequence[Any], **_: Any
    ) -> None:
        for value in values:
            draw(value)
        for used in self._used.values():
            for experiment in used.values():
                if isinstance(experiment, _Experiment):
                    experiment.call_for_each_stop(values)


def _recording_of(used: Any) -> dict[str, Any]:
    return used.recording() if isinstance(used, _Experiment) else {"value": pack(used)}


class _Experiment:
    """An experiment that remembers each call. Results are cached, for the next release."""

    def __init__(self, function: Callable[..., Any], cache: Path) -> None:
        self._function, self._cache = function, cache
        self._parameters = list(inspect.signature(function).parameters)
        self._arguments: dict[str, dict[str, Any]] = {}
        self._results: dict[str, Any] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(self._parameters, args)) | kwargs
        # Packing refuses arguments that are not data, and so cannot be told apart.
        call = digest(self._function.__module__, self._function.__name__, repr(pack(arguments)))
        path = self._cache / f"{call}.json"
        if not path.exists():
            write_atomically(path, json.dumps(pack(self._function(**arguments))).encode())
        self._arguments[call], self._results[call] = arguments, json.loads(path.read_bytes())
        return unpack(self._results[call])

    def call_for_each_stop(self, stops: Sequence[Any]) -> None:
        """Repeat any call that took all of a slider's stops, with each stop alone."""
        for arguments in list(self._arguments.values()):
            for name, value in arguments.items():
                if plain(value) == plain(stops):
                    for stop in stops:
                        self(**arguments | {name: [stop]})

    def recording(self) -> dict[str, Any]:
        calls = [[plain(self._arguments[call]), result] for call, result in self._results.items()]
        return {"parameters": self._parameters, "calls": calls}
