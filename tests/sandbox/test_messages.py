"""The conversation between a child and the grader."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.sandbox import Limits
from autograder.sandbox.protocol import HEADER, MAX_CONTAINERS, MAX_DEPTH, Kind

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)
SEND_RAW = "channel.send('before'); channel._transmit(bytes.fromhex(raw)); os._exit(0)"


def frame(payload, kind=Kind.TELL):
    return HEADER.pack(kind, len(payload)) + payload


def send_raw(run_in, sandbox, raw):
    return run_in(sandbox, f"import os; {SEND_RAW}", {"raw": raw.hex()})


@given(request_value=json_values, reply=json_values)
def test_any_json_value_survives_both_directions(sandbox, request_value, reply):
    messages = []
    request = {"code": "channel.send(channel.ask(value))", "names": {"value": request_value}}
    ending = sandbox.run(request, Limits(), lambda message: messages.append(message) or reply)
    assert ending == "finished"
    assert json.dumps(messages) == json.dumps([request_value, reply])


@pytest.mark.parametrize("choice", ["native", "unconfined"])
def test_values_larger_than_the_sockets_buffer_survive(open_sandbox, choice):
    messages = []
    code = "channel.send([channel.ask(text) == text * 2, float('nan')])"
    request = {"code": code, "names": {"text": "é" * 10**6}}
    with open_sandbox(choice=choice) as sandbox:
        sandbox.run(request, Limits(), lambda message: messages.append(message) or message * 2)
    assert messages[1][0] is True
    assert math.isnan(messages[1][1])


@given(
    st.lists(
        st.binary()
        | st.builds(frame, st.binary(), st.integers(0, 6))
        | st.builds(frame, json_values.map(json.dumps).map(str.encode), st.integers(0, 6))
    )
)
def test_no_bytes_from_a_child_raise_in_the_grader(sandbox, run_in, pieces):
    ending, messages = send_raw(run_in, sandbox, b"".join(pieces))
    assert messages[0] == "before"
    assert ending in ("finished", "crashed", "output", "memory")


BAD_FRAMES = {
    "not JSON": frame(b"\x80\x04K\x01."),
    "an unknown kind": frame(b"1", kind=99),
    "one level too deep": frame(b"[" * (MAX_DEPTH + 1) + b"]" * (MAX_DEPTH + 1)),
    "far too deep": frame(b"[" * 10**5),
    "too many lists": frame(b"[" + b"[]," * MAX_CONTAINERS + b"0]"),
    "a number that is slow to parse": frame(b"9" * 10**5),
}


@pytest.mark.parametrize("fault", BAD_FRAMES)
def test_a_bad_message_ends_the_child_and_nothing_after_it_arrives(sandbox, run_in, fault):
    ending, messages = send_raw(run_in, sandbox, BAD_FRAMES[fault] + frame(b'"after"'))
    assert (ending, messages) == ("crashed", ["before"])


def test_a_message_at_the_depth_limit_arrives(sandbox, run_in):
    payload = b"[" * MAX_DEPTH + b"]" * MAX_DEPTH
    assert send_raw(run_in, sandbox, frame(payload))[1] == ["before", json.loads(payload)]


def test_an_announced_size_is_refused_before_it_is_read(sandbox, run_in):
    assert send_raw(run_in, sandbox, HEADER.pack(Kind.TELL, 2**60))[0] == "output"


def test_text_arrives_fit_to_be_written_as_utf_8(sandbox, run_in):
    assert run_in(sandbox, r"channel.send({'\ud800': '😀\udfff'})")[1] == [{"?": "😀?"}]


def test_a_child_that_never_reads_its_reply_does_not_block_the_grader(sandbox):
    request = {"code": "import time; channel.write(2, None); time.sleep(60)"}
    assert sandbox.run(request, Limits(cpu_seconds=0.1), lambda _: "x" * 10**7) == "time"


@pytest.mark.parametrize(
    "death",
    [
        "raise KeyError('state')",
        "raise SystemExit(0)",
        "channel.send({1})",
        "os._exit(0)",
        "os.abort()",
        "ctypes.string_at(0)",
        "os.closerange(3, 256); time.sleep(60)",
        "threading.Thread(target=time.sleep, args=[60]).start()\n"
        "ctypes.CDLL(None).pthread_exit(None)",
    ],
)
def test_every_message_before_a_crash_arrives(sandbox, run_in, death):
    code = f"import ctypes, os, threading, time\nfor n in range(300): channel.send(n)\n{death}"
    ending, messages = run_in(sandbox, code)
    assert (ending, messages) == ("crashed", list(range(300)))


def test_threads_can_share_the_channel(sandbox):
    code = """
from concurrent.futures import ThreadPoolExecutor
assert list(ThreadPoolExecutor(8).map(channel.ask, range(200))) == list(range(0, 400, 2))"""
    assert sandbox.run({"code": code}, Limits(), lambda n: 2 * n) == "finished"
