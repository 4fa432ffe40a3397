"""Saving what a learner returns, and loading it again, without pickle.

A file is NumPy's `.npz` archive: the arrays, and one JSON text that says how they fit together.
Loading one runs no code of its own, and builds only the classes that are listed here.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from mfrl_utils.engine.driver import MAX_BYTES
from mfrl_utils.engine.results import Checkpoint, ControlResult, PredictionResult
from mfrl_utils.reference.deep.results import Agents, ValueNetworks
from mfrl_utils.reference.tile_coding import TileAgents, Tiling

FORMAT = 1
Saved = ControlResult | PredictionResult | TileAgents | Agents | ValueNetworks
_SPACES: dict[type, tuple[str, ...]] = {
    spaces.Box: ("low", "high", "dtype"),
    spaces.Discrete: ("n", "start"),
    spaces.MultiDiscrete: ("nvec", "start"),
    spaces.MultiBinary: ("n",),
    spaces.Tuple: ("spaces",),
    spaces.Dict: ("spaces",),
}
"""The arguments that rebuild each kind of space."""
_CLASSES = {kind.__name__: kind for kind in (*Saved.__args__, Checkpoint, Tiling, *_SPACES)}


def save(result: Saved, path: str | os.PathLike[str]) -> None:
    """Write a learner's result to a file, which by custom ends in `.npz`."""
    if not isinstance(result, Saved):
        raise TypeError(f"result must be what a learner returned, not a {type(result).__name__}.")
    arrays: dict[str, Any] = {}
    contents = json.dumps({"format": FORMAT, "result": _describe(result, arrays)})
    # An earlier file of that name stays whole until the new one is.
    partial = Path(f"{os.fspath(path)}.partial")
    try:
        with partial.open("wb") as file:
            np.savez_compressed(file, contents=np.array(contents), **arrays)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Return the result that `save` wrote. It can act, be plotted, and be given as `resume`."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return _read(archive)
        except (LookupError, TypeError, ValueError, AttributeError, *_DAMAGE) as error:
            raise ValueError(f"{path} is not a whole file from mfrl.save: {error}") from error


_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, AssertionError, RecursionError, MemoryError)


def _read(archive: Any) -> Saved:
    if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GB.")
    contents = json.loads(archive["contents"].item())
    if contents["format"] != FORMAT:
        raise ValueError(f"its format is {contents['format']}, and this version reads {FORMAT}.")
    if not isinstance(result := _rebuild(contents["result"], archive), Saved):
        raise TypeError("it holds no result.")
    return result


def _describe(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return a value as JSON data, adding the arrays in it to `arrays`."""
    kind = type(value)
    if kind is np.ndarray:
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}
    if kind in _CLASSES.values():
        parts = {name: _describe(getattr(value, name), arrays) for name in _arguments(kind)}
        return {"class": kind.__name__, "arguments": parts}
    if isinstance(value, list | tuple):
        return [_describe(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"items": [[key, _describe(item, arrays)] for key, item in value.items()]}
    if isinstance(value, range):
        return {"range": [value.start, value.stop]}
    if isinstance(value, str | np.dtype):
        return str(value)
    if isinstance(value, int | np.integer):
        return int(value)
    raise TypeError(f"A result that holds {value!r} cannot be saved.")


def _arguments(kind: Any) -> Sequence[str]:
    if is_dataclass(kind):
        return [part.name for part in fields(kind)]
    return _SPACES.get(kind) or kind._fields


def _rebuild(data: Any, archive: Any) -> Any:
    """Undo `_describe`."""
    match data:
        case {"array": name}:
            return archive[name]
        case {"class": "Dict", "arguments": {"spaces": {"items": items}}}:
            # Given as pairs, the parts keep their order, which is that of the features.
            return spaces.Dict([(key, _rebuild(item, archive)) for key, item in items])
        case {"class": name, "arguments": parts}:
            return _CLASSES[name](**{key: _rebuild(part, archive) for key, part in parts.items()})
        case {"range": [start, stop]}:
            return range(start, stop)
        case list():
            return [_rebuild(item, archive) for item in data]
    return data
