"""The life of a child, on any launcher: take the request, call the entry, report."""

import gc
import importlib
import os
import random
import socket
import sys
from collections.abc import Callable
from typing import NoReturn

import numpy.random

from autograder.sandbox.outcomes import Limits
from autograder.sandbox.protocol import GREETING, Channel, Json, Kind

Entry = Callable[[Json, Channel], object]
Impose = Callable[[Limits], None]


def load(entry: str) -> Entry:
    """Return the function that `entry` names."""
    module, _, name = entry.partition(":")
    function: Entry = getattr(importlib.import_module(module), name)
    # A collection that visited these objects would make a forked child copy all their pages.
    gc.freeze()
    return function


def serve(function: Entry, connection: socket.socket, impose: Impose | None = None) -> NoReturn:
    """Answer one request and exit. No student is blamed for a failure before the greeting."""
    channel = Channel(connection.makefile("rb").read, connection.sendall)
    connection.sendall(GREETING.pack(os.getpid()))
    try:
        channel.write(answer(function, channel, impose), None)
    finally:
        os._exit(1)


def answer(function: Entry, channel: Channel, impose: Impose | None) -> Kind:
    """Read the request and call `function`. Return the kind of the last frame to send."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard_stream in range(3):
        os.dup2(nothing, standard_stream)
    os.close(nothing)
    random.seed(0)
    numpy.random.seed(0)  # noqa: NPY002
    sys.dont_write_bytecode = True
    limits, request = channel.read()
    if impose:
        impose(Limits(**limits))
    try:
        function(request, channel)
    except MemoryError:
        return Kind.OUT_OF_MEMORY
    except BaseException:
        return Kind.FAILED
    return Kind.FINISHED
