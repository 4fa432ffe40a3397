"""Values as JSON and back, types included, for crossing to another process or into a recording.

Unlike a pickle, packed data runs no code, so it may come from a student's process.
"""

import base64
import dataclasses
from typing import Any, TypeVar

import numpy as np

Class = TypeVar("Class", bound=type)
_ANY_SEED = np.random.SeedSequence(0)
_SCALARS = {type(None), bool, int, float, str}
_RECORDS: dict[str, Any] = {}


def packable(cls: Class) -> Class:
    """Let a dataclass be packed."""
    _RECORDS[cls.__name__] = cls
    return cls


def pack(value: Any) -> Any:
    """Return JSON data from which `unpack` rebuilds `value`."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.generic):
        return pack(value.item())
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, list | range):
        return [pack(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [pack(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[pack(key), pack(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {
            "array": [
                value.dtype.str,
                list(value.shape),
                base64.b64encode(value.tobytes()).decode(),
            ]
        }
    if isinstance(value, np.random.Generator):
        return {"generator": value.bit_generator.state}
    if type(value) in _RECORDS.values():
        fields = {f.name: pack(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"record": [type(value).__name__, fields]}
    raise TypeError(f"A {type(value).__name__} is not plain data.")


def unpack(data: Any) -> Any:
    """Rebuild a value from `pack`."""
    if type(data) in _SCALARS:  # Most of any case, and slow to fall through the patterns.
        return data
    if type(data) is list:
        return [item if type(item) in _SCALARS else unpack(item) for item in data]
    match data:
        case {"tuple": list(items)}:
            return tuple(unpack(items))
        case {"dict": pairs}:
            return {unpack(key): unpack(item) for key, item in pairs}
        case {"array": [dtype, shape, text]} if np.dtype(dtype).kind in "biuf":
            return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
        case {"generator": state}:
            generator = np.random.Generator(np.random.PCG64(_ANY_SEED))
            generator.bit_generator.state = state
            return generator
        case {"record": [name, fields]}:
            return _RECORDS[name](**{field: unpack(item) for field, item in fields.items()})
        case dict():
            raise ValueError("This is not packed data.")
    return data
