"""Each limit ends a child that passes it, and spares one that does not."""

import math
import os
import subprocess
import sys
import time

import pytest

from autograder.errors import UserError
from autograder.sandbox import Limits
from autograder.sandbox.protocol import Kind, encode

PRELUDE = "import ctypes, mmap, os, signal, tempfile, threading, time\nchannel.send('before')\n"
TIGHT = {"cpu_seconds": 0.15, "memory_mb": 64, "output_mb": 1, "disk_mb": 1}
LIMIT_OF = {"time": "cpu_seconds", "memory": "memory_mb", "output": "output_mb", "disk": "disk_mb"}
STAY = "\ntime.sleep(60)"

EXCESSES = {
    "a loop": ("time", "while True: pass"),
    "a loop in C": ("time", "sum(range(10**12))"),
    "a loop in a thread": (
        "time",
        "threading.Thread(target=sum, args=[range(10**12)]).start()" + STAY,
    ),
    "sleep": ("time", STAY),
    "short naps": ("time", "while True: time.sleep(0.002)"),
    "naps between questions": ("time", "while True: channel.ask(0); time.sleep(0.005)"),
    "stopping itself": ("time", "while True: os.kill(os.getpid(), signal.SIGSTOP)"),
    "one large object": ("memory", "data = b'x' * 2**27" + STAY),
    "a growing list": (
        "memory",
        "data = []\nfor _ in range(200): data.append(b'x' * 2**20)" + STAY,
    ),
    "one large message": ("output", "channel.send('x' * 2**21)"),
    "endless messages": ("output", "while True: channel.send('x' * 5000)"),
    "one large file": ("disk", "open('a', 'wb').write(bytes(2**21))"),
    "one large nameless file": (
        "disk",
        "f = tempfile.TemporaryFile(); f.write(bytes(2**21))" + STAY,
    ),
    "a sparse file": ("disk", "open('a', 'wb').truncate(2**40)"),
    "several files": ("disk", "for name in 'abc': open(name, 'wb').write(bytes(2**19))"),
    "empty files": ("disk", "for name in range(300): open(str(name), 'w').close()"),
    "deleted files": (
        "disk",
        "files = [tempfile.TemporaryFile() for _ in range(3)]\n"
        "for file in files: file.write(bytes(2**19))" + STAY,
    ),
    "deleted files held by a mapping": (
        "disk",
        "for _ in range(3):\n"
        "    with tempfile.TemporaryFile() as file:\n"
        "        file.write(bytes(2**19))\n"
        "        ctypes.CDLL(None).mmap(None, 1, 1, 2, file.fileno(), ctypes.c_long(0))" + STAY,
    ),
    "files in an unreadable folder": (
        "disk",
        "os.mkdir('d', 0o300)\nfor name in 'abc': open(f'd/{name}', 'wb').write(bytes(2**19))",
    ),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_a_child_is_ended_for(grader, excess):
    kind, code = EXCESSES[excess]
    ending, messages = grader.run(PRELUDE + code, **{LIMIT_OF[kind]: TIGHT[LIMIT_OF[kind]]})
    assert (ending, messages[0]) == (kind, "before")
    assert grader.run("import os; channel.send(os.listdir())") == ("finished", [[]])


@pytest.mark.parametrize(
    "excess", ["a loop", "sleep", "one large object", "endless messages", "several files"]
)
def test_an_unconfined_child_is_ended_for(open_sandbox, run_in, excess):
    kind, code = EXCESSES[excess]
    with open_sandbox(choice="unconfined") as sandbox:
        ending, messages = run_in(
            sandbox, PRELUDE + code, **{LIMIT_OF[kind]: TIGHT[LIMIT_OF[kind]]}
        )
    assert (ending, messages[0]) == (kind, "before")


@pytest.mark.parametrize("choice", ["native", "unconfined"])
def test_a_child_within_every_limit_finishes(grader, choice):
    code = "data = b'x' * 2**25; open('a', 'wb').write(data[:2**20]); channel.send('x' * 10**6)"
    limits = TIGHT | {"cpu_seconds": 2}
    ending, _ = grader.run(f"{PRELUDE}{code}; time.sleep(0.1)", {}, {"choice": choice}, **limits)
    assert ending == "finished"


def test_a_tree_too_deep_for_any_path_is_refused_and_cleared(grader):
    code = "import os\nfor _ in range(2500): os.mkdir('d', 0o700); os.chdir('d')\nos.mkdir('e', 0)"
    assert grader.run(code)[0] == "disk"
    assert grader.run("import os; channel.send(os.listdir())")[1] == [[]]


def test_shared_memory_counts_and_the_limit_cannot_be_raised(grader):
    code = "import mmap; mmap.mmap(-1, 2**27)"
    assert grader.run(code)[0] == "finished"
    assert "Cannot allocate memory" in grader.error_of(code, memory_mb=64)
    code = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed to raise" in grader.error_of(code)


def test_threads_are_limited(grader):
    code = """
threading.stack_size(2**16)
for _ in range(300): threading.Thread(target=time.sleep, args=[60]).start()"""
    assert grader.run(PRELUDE + code + STAY)[0] == "memory"


def test_printing_costs_nothing_and_there_is_no_input(sandbox, run_in):
    code = "import sys\nfor s in sys.stdout, sys.stderr: print('x' * 2**22, file=s)"
    _, [error] = run_in(sandbox, f"{code}\nerror_of('input()')", output_mb=1, disk_mb=1)
    assert "EOFError" in error


def test_time_in_on_message_is_not_the_childs(sandbox):
    request = {"code": "channel.ask(0); channel.ask(0)"}
    ending = sandbox.run(request, Limits(cpu_seconds=0.1), lambda _: time.sleep(0.2))
    assert ending == "finished"


def test_a_child_cannot_fill_the_disk_while_the_grader_is_in_on_message(sandbox):
    code = "import os, time; channel.send(os.getcwd()); time.sleep(0.5); open('a', 'w')"
    seen = []
    sandbox.run(
        {"code": code}, Limits(), lambda folder: (time.sleep(0.7), seen.extend(os.listdir(folder)))
    )
    assert seen == []


def test_a_backlog_of_quick_messages_does_not_put_off_the_checks(sandbox):
    code = """
import time
channel._transmit(frame * 200)
time.sleep(0.05)
for name in "abc": open(name, "wb").write(bytes(2**19))
time.sleep(0.5)
channel.send("unchecked")"""
    request, seen = {"code": f"frame = {encode(Kind.TELL, 0)!r}{code}"}, []
    ending = sandbox.run(request, Limits(disk_mb=1), lambda m: (time.sleep(0.005), seen.append(m)))
    assert ending == "disk"
    assert "unchecked" not in seen


def test_waiting_for_a_busy_processor_is_not_the_childs_time(sandbox):
    core = {min(os.sched_getaffinity(0))}
    code = """
import os, time
channel.ask(os.getpid())
started = time.monotonic()
while time.process_time() < 0.1: pass
channel.send(time.monotonic() - started)"""
    # The scheduler may share a core out by session, so each rival has its own.
    spin = [sys.executable, "-S", "-c", "while True: pass"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(3)]
    messages = []

    def starve(message):
        messages.append(message)
        if len(messages) == 1:
            for pid in message, *(rival.pid for rival in rivals):
                os.sched_setaffinity(pid, core)

    try:
        ending = sandbox.run({"code": code}, Limits(cpu_seconds=0.15), starve)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert ending == "finished"
    assert messages[1] > 0.15, "the child was never kept waiting, so this proved nothing"


@pytest.mark.parametrize("field", LIMIT_OF.values())
@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf, 10**7, True, "10", None])
def test_a_senseless_limit_is_refused_by_name(field, value):
    with pytest.raises(UserError, match=field):
        Limits(**{field: value})


def test_only_the_time_limit_may_be_a_fraction():
    assert Limits(cpu_seconds=0.5).cpu_seconds == 0.5
    with pytest.raises(UserError, match="whole number"):
        Limits(disk_mb=0.5)
