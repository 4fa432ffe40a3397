"""Starting, repeating, failing and tidying up."""

import errno
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from autograder.sandbox import (
    ConfinementUnavailable,
    Limits,
    Sandbox,
    SandboxError,
    allowlist,
    landlock,
    seccomp,
)

WHO_AND_WHERE = "import os; channel.ask([os.getpid(), os.getppid(), os.getcwd()])"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def test_every_child_draws_the_same_numbers_and_hashes(sandbox, open_sandbox, run_in):
    code = "import random, numpy; channel.send([random.random(), numpy.random.rand(), hash('a')])"
    with open_sandbox(choice="unconfined") as unconfined:
        first, *others = (run_in(box, code)[1] for box in (sandbox, sandbox, unconfined))
    assert first
    assert others == [first, first]


def test_runs_leak_no_descriptors(sandbox, run_in):
    _, [[_, server, _]] = run_in(sandbox, WHO_AND_WHERE)
    processes = psutil.Process(), psutil.Process(server)
    before = [process.num_fds() for process in processes]
    for code in "", "1 / 0", "import os; os.abort()":
        run_in(sandbox, code)
    assert [process.num_fds() for process in processes] == before


@pytest.mark.parametrize("choice", ["native", "unconfined"])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_in_on_message_kills_the_child_and_propagates(open_sandbox, run_in, choice, error):
    def fail(message):
        raise error(message[0])

    with open_sandbox(choice=choice) as sandbox:
        with pytest.raises(error) as raised:
            sandbox.run({"code": WHO_AND_WHERE}, Limits(), fail)
        assert not is_running(raised.value.args[0])
        assert run_in(sandbox, "")[0] == "finished"


def test_closing_leaves_no_process_and_no_folder(open_sandbox, run_in):
    with open_sandbox() as sandbox:
        _, [[child, server, folder]] = run_in(sandbox, f"{WHO_AND_WHERE}; open('a', 'w')")
    assert not is_running(child)
    assert not is_running(server)
    assert not Path(folder).parent.exists()


def test_a_process_started_by_an_unconfined_child_ends_with_it(open_sandbox, run_in):
    code = "import subprocess; channel.send(subprocess.Popen(['sleep', '60']).pid)"
    with open_sandbox(choice="unconfined") as sandbox:
        _, [pid] = run_in(sandbox, code)
    eventually(lambda: not is_running(pid))


@pytest.mark.parametrize("choice", ["native", "unconfined"])
def test_nothing_runs_on_after_the_grader_is_killed(start_grader, choice):
    grader = start_grader("checkout")
    grader.submit("open('started', 'w')\nwhile True: pass", {}, {"choice": choice})
    eventually(lambda: any(grader.folder.rglob("started")))
    descendants = psutil.Process(grader.process.pid).children(recursive=True)
    assert len(descendants) == (2 if choice == "native" else 1)
    grader.process.kill()
    eventually(lambda: not any(is_running(process.pid) for process in descendants))
    if choice == "native":
        assert not any(grader.folder.iterdir())


def test_a_fork_server_that_died_between_runs_is_replaced(open_sandbox, run_in):
    with open_sandbox() as sandbox:
        _, [[_, server, _]] = run_in(sandbox, WHO_AND_WHERE)
        psutil.Process(server).kill()
        assert run_in(sandbox, "channel.send(1)") == ("finished", [1])


def test_a_fork_server_that_dies_during_a_run_is_not_blamed_on_the_child(open_sandbox, run_in):
    children = []

    def kill_server(message):
        children.append(message[0])
        psutil.Process(message[1]).kill()

    with open_sandbox() as sandbox:
        with pytest.raises(SandboxError, match="fork server"):
            sandbox.run({"code": f"{WHO_AND_WHERE}\nwhile True: pass"}, Limits(), kill_server)
        eventually(lambda: not is_running(children[0]))
        assert run_in(sandbox, "")[0] == "finished"


@pytest.mark.parametrize("choice", ["native", "unconfined"])
def test_an_entry_that_does_not_import_is_reported_with_its_cause(choice):
    with (
        pytest.raises(SandboxError, match="No module named 'absent'"),
        Sandbox("absent:entry", choice=choice) as sandbox,
    ):
        sandbox.run(None, Limits(), print)


def no_landlock(*_):
    raise OSError(errno.ENOSYS, "no such call")


def grant_everything(scratch, *_):
    return [(Path("/"), landlock.READ), (scratch, landlock.READ_AND_WRITE)]


def grant_no_library(scratch, *_):
    return [(scratch, landlock.READ_AND_WRITE)]


@pytest.mark.parametrize(
    ("owner", "name", "value", "cause"),
    [
        (sys, "platform", "darwin", "this is darwin"),
        (landlock, "call", no_landlock, "no Landlock"),
        (seccomp, "LIBRARY", "libabsent.so", "libseccomp is missing"),
        (seccomp, "compile_filter", lambda: bytes(8), "kernel refused"),
        (seccomp, "_HARMLESS", seccomp._HARMLESS | {"hole": "socket"}, "still make a socket"),
        (allowlist, "grants", grant_everything, "still read a private file"),
        (allowlist, "grants", grant_no_library, "not read Python's library"),
    ],
)
def test_missing_or_faulty_confinement_is_refused_with_the_ways_forward(
    open_sandbox, monkeypatch, tmp_path, owner, name, value, cause
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(ConfinementUnavailable) as raised:
        patch.setattr(owner, name, value)
        open_sandbox()
    message = str(pickle.loads(pickle.dumps(raised.value)))
    assert message == str(raised.value)
    assert all(words in message for words in (cause, "--sandbox auto", "--unconfined"))
    assert not os.listdir(tmp_path)


def test_the_package_imports_without_the_modules_that_windows_lacks():
    code = """
import sys, psutil, selectors, signal, subprocess
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios"]))
del signal.SIGKILL, signal.SIGSTOP, selectors.PollSelector
import autograder.sandbox.spawned_main, autograder.sandbox.wasm.launcher"""
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", code], cwd=root).returncode == 0
