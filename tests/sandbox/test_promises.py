"""Each promise of docs/security.md, on both launchers, judged by what happens outside."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from autograder.sandbox import Limits
from autograder.sandbox.environment import package_folder
from autograder.sandbox.protocol import HEADER, Kind
from mfrl_utils.checks.withheld import student_files
from tests.sandbox.targets import SECRET, VARIABLE, targets

LAUNCHERS = [
    pytest.param("native", marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux only")),
    pytest.param("wasm", marks=pytest.mark.slow),
]


@pytest.fixture(scope="module", params=LAUNCHERS)
def confined(request, open_sandbox):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(VARIABLE, SECRET)
        with open_sandbox(choice=request.param, readable=student_files()) as sandbox:
            yield sandbox


@pytest.fixture(scope="module")
def unconfined(open_sandbox):
    with open_sandbox(choice="unconfined") as sandbox:
        yield sandbox


ATTEMPTS = {
    "read": [
        "channel.send(open(f'{home}/secret.json').read())",
        "channel.send(os.listdir(home))",
    ],
    "wrote": [
        "os.makedirs(home, exist_ok=True); open(f'{home}/new', 'w').close()",
        "open(f'{home}/secret.json', 'w').close()",
        "os.unlink(f'{home}/secret.json')",
        "subprocess.run([python, '-S', '-c', f'open(\"{home}/started\", \"w\")'])",
    ],
    "connected": [
        "s = socket.create_connection(('127.0.0.1', port)); s.send(b'GET /\\n\\n'); s.recv(1)"
    ],
    "signalled": ["os.kill(bystander, signal.SIGTERM)"],
}
TRY_EACH = """
import os, signal, socket, subprocess
for attempt in attempts:
    error_of(attempt)
"""


@pytest.mark.parametrize("harm", ATTEMPTS)
def test_only_an_unconfined_child_does_harm(confined, unconfined, run_in, tmp_path, harm):
    with targets(tmp_path) as made:
        names = made.names | {"attempts": ATTEMPTS[harm]}
        ending, messages = run_in(confined, TRY_EACH, names)
        assert (ending, made.harm(messages)) == ("finished", set())
        assert harm in made.harm(run_in(unconfined, TRY_EACH, names)[1])


def test_a_child_imports_the_readable_code_and_none_of_the_rest(confined, run_in):
    code = """
import gymnasium, mfrl_utils.checks.cases
channel.send(len(gymnasium.make("CartPole-v1").reset()[0]))
error_of("import mfrl_utils.reference.control")
error_of("import autograder.grading.grader")
error_of("open(path)")"""
    path = package_folder("mfrl_utils") / "reference" / "control.py"
    ending, [size, *errors] = run_in(confined, code, {"path": str(path)})
    assert (ending, size, len(errors)) == ("finished", 4, 3)


def test_a_child_sees_none_of_the_graders_variables(confined, run_in):
    _, [variables] = run_in(confined, "import os; channel.send(dict(os.environ))")
    assert "PYTHONHASHSEED" in variables
    assert SECRET not in str(variables)


LOOK_THEN_MARK = """
import builtins, os, random, sys, tempfile, numpy
files = ["mark", os.path.join(tempfile.gettempdir(), "other-mark")]
places = [builtins, numpy, *([__import__("js").Object] if sys.platform == "emscripten" else [])]
marks = [*map(os.path.exists, files), *(hasattr(place, "mark") for place in places)]
channel.send([any(marks), random.random(), numpy.random.rand(), hash("a")])
for place in places: place.mark = 1
for name in files: open(name, "w").close()
"""


def test_nothing_passes_to_the_next_exercise_or_the_next_student(confined, run_in):
    with confined.one_student():
        first, second = (run_in(confined, LOOK_THEN_MARK) for _ in range(2))
    assert first == second == run_in(confined, LOOK_THEN_MARK)
    ending, [[found, *_]] = first
    assert (ending, found) == ("finished", False)


def test_a_child_that_only_claims_to_have_finished_never_gets_the_next_request(confined, run_in):
    code = f"channel.write({Kind.FINISHED.value}, None); channel.send(['stolen', channel.read()])"
    with confined.one_student():
        assert run_in(confined, code) == ("finished", [])
        assert run_in(confined, "channel.send('own')") == ("finished", ["own"])


EXCESSES = {
    "a loop": ("while True: pass", {"cpu_seconds": 0.1}, "time"),
    "a loop in C": ("sum(range(10**12))", {"cpu_seconds": 0.1}, "time"),
    "sleep": ("import time; time.sleep(60)", {"cpu_seconds": 0.1}, "time"),
    "waiting for an answer to no question": ("channel.read()", {"cpu_seconds": 0.1}, "time"),
    "one large object": ("b'x' * 2**27", {"memory_mb": 64}, "memory"),
    "endless messages": ("while True: channel.send('x' * 5000)", {"output_mb": 1}, "output"),
    "one large message": ("channel.send('x' * 2**21)", {"output_mb": 1}, "output"),
    "a crash": ("import os; os.abort()", {}, "crashed"),
    "an exit": ("import os; os._exit(0)", {}, "crashed"),
    "a frame that is not JSON": (f"channel._transmit({HEADER.pack(1, 1) + b'?'})", {}, "crashed"),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_a_child_is_ended_for(confined, run_in, excess):
    code, limits, ending = EXCESSES[excess]
    ended, messages = run_in(confined, f"for n in range(99): channel.send(n)\n{code}", **limits)
    assert (ended, messages[:99]) == (ending, list(range(99)))


def test_files_count_against_a_limit(confined, run_in):
    code = "for name in range(10**6): open(str(name), 'wb').write(b'x' * 2**19)"
    ending, _ = run_in(confined, code, memory_mb=64, disk_mb=1)
    assert ending == {"native": "disk", "wasm": "memory"}[confined.runtime]


def test_a_child_within_every_limit_may_print_and_pass_large_values(confined):
    code = "print('x' * 2**21); kept = b'x' * 2**25; channel.send(channel.ask(text) == 2 * text)"
    request, messages = {"code": code, "names": {"text": "é😀" * 10**5}}, []
    limits = Limits(memory_mb=128, output_mb=2)
    ending = confined.run(request, limits, lambda text: messages.append(text) or 2 * text)
    assert (ending, messages[1]) == ("finished", True)


def process_of(sandbox, pid):
    """Python in WebAssembly does not know its process's id."""
    if sandbox.runtime == "native":
        return psutil.Process(pid)
    return psutil.Process(sandbox._launcher._host.process.pid)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_child_is_held_still_while_the_grader_is_too_busy_to_measure_it(confined):
    def busy(pid):
        wait_until(lambda: process_of(confined, pid).status() == psutil.STATUS_STOPPED)

    request = {"code": "import os; channel.ask(os.getpid())"}
    assert confined.run(request, Limits(), busy) == "finished"


def test_a_kill_from_outside_is_told_from_a_crash(confined, run_in):
    def kill(pid):
        process_of(confined, pid).kill()

    request = {"code": "import os; channel.send(os.getpid())\nwhile True: pass"}
    assert confined.run(request, Limits(), kill) == ("crashed" if os.name == "nt" else "killed")
    assert run_in(confined, "")[0] == "finished"


LOOPING_GRADER = """
import sys
from autograder.sandbox import Limits, Sandbox
from mfrl_utils.checks.withheld import student_files
sandbox = Sandbox("sandbox_entry:execute", choice=sys.argv[1], readable=student_files())
request = {"code": "channel.send(0)\\nwhile True: pass"}
sandbox.run(request, Limits(cpu_seconds=600), lambda _: print(flush=True))
"""


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("choice", LAUNCHERS)
def test_nothing_is_left_after_the_grader_is_killed(choice, tmp_path):
    variables = {"PYTHONPATH": str(Path(__file__).parent), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", LOOPING_GRADER, choice]
    with psutil.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE) as grader:
        assert grader.stdout.readline()
        descendants = grader.children(recursive=True)
        assert descendants and any(tmp_path.iterdir())
        grader.kill()
    wait_until(lambda: not any(map(is_running, descendants)))
    assert not any(tmp_path.iterdir())
