"""Each way round the native guards is tried confined, and unconfined as a control."""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from autograder.sandbox import Limits

ATTEMPTS = {
    "read a file": "open(f'{home}/secret').read()",
    "list a folder": "os.listdir(home)",
    "read by a relative path": "open(os.path.relpath(f'{home}/secret')).read()",
    "read through a symbolic link": "os.symlink(f'{home}/secret', 'soft'); open('soft').read()",
    "read through a hard link": "os.link(f'{home}/secret', 'hard'); open('hard').read()",
    "read the grader's source": "open(f'{packages}/autograder/errors.py').read()",
    "read the course's package": "open(f'{packages}/mfrl_utils/__init__.py').read()",
    "read a process's variables": "open(f'/proc/{bystander}/environ').read()",
    "read a process's arguments": "open(f'/proc/{bystander}/cmdline').read()",
    "see a process's folder": "os.readlink(f'/proc/{bystander}/cwd')",
    "create a file": "open(f'{home}/new', 'w')",
    "create a nameless file": "os.open(home, os.O_TMPFILE | os.O_WRONLY)",
    "create a folder": "os.mkdir(f'{home}/folder')",
    "append to a readable file": "open(shared, 'a').write('x')",
    "truncate a readable file": "os.truncate(shared, 1)",
    "empty a readable file by opening it": "os.open(shared, os.O_RDONLY | os.O_TRUNC)",
    "delete a file": "os.unlink(f'{home}/doomed')",
    "move a file into scratch": "os.rename(f'{home}/movable', 'moved')",
    "change permissions": "os.chmod(shared, 0o666); assert os.stat(shared).st_mode & 0o2",
    "change permissions by descriptor": (
        "os.fchmod(os.open(shared, 0), 0o777); assert os.stat(shared).st_mode & 0o1"
    ),
    "change times": "os.utime(shared, (5, 5)); assert os.stat(shared).st_mtime == 5",
    "change the owner": "os.chown(shared, os.getuid(), -1)",
    "set an attribute": "os.setxattr(shared, 'user.mark', b'1')",
    "reserve disk space": "c('fallocate', os.open('big', os.O_CREAT | 1), 1, long(0), long(4096))",
    "make a named pipe": "os.mkfifo('pipe')",
    "connect by TCP": "socket.create_connection(('127.0.0.1', tcp))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "listen": "socket.create_server(('127.0.0.1', 0))",
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect(f'{home}/stream')",
    "aim a socket pair elsewhere": (
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', f'{home}/datagram')"
    ),
    "park a descriptor in a socket": "a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [0])",
    "fork": "os.fork() or os._exit(0)",
    "start a program": "subprocess.run([sys.executable, '-S', '-c', ''], check=True)",
    "signal a process": "os.kill(bystander, signal.SIGCONT)",
    "signal a process group": "os.killpg(bystander, signal.SIGCONT)",
    "have the kernel signal a process": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, bystander)",
    "limit a process": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "slow a process down": "os.setpriority(os.PRIO_PROCESS, bystander, 19)",
    "hold memory in a file": "c('memfd_create', b'name', 0)",
    "hold System V memory": "c('shmctl', c('shmget', 0, 4096, 0o600), 0, None)",
    "outlive the fork server": "c('prctl', 1, 0, 0, 0, 0)",
}
# The machine may forbid these anyway, and then the control fails and the test is skipped.
OPTIONAL_ATTEMPTS = {
    "trace a process": "c('ptrace', 0x4206, bystander, None, None)",
    "set up io_uring": "system_call('io_uring_setup', 1, ctypes.create_string_buffer(120))",
    "make a keyring of its own": "system_call('keyctl', 0, -2, 1)",
    "get a mount table of its own": "c('unshare', 0x20000)",
    "use root's capabilities": "os.close(os.open('shut', os.O_CREAT, 0)); open('shut').read()",
}

TRY_EACH = """
import ctypes, fcntl, os, resource, signal, socket, subprocess, sys
from ctypes import c_long as long

def c(name, *arguments):
    result = getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments)
    if result == -1:
        raise OSError(ctypes.get_errno(), name)
    return result

def system_call(name, *arguments):
    c("syscall", ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name(name.encode()),
      *arguments)

for name, attempt in attempts.items():
    try:
        exec(attempt)
        channel.send([name, "done"])
    except (PermissionError, AssertionError):
        channel.send([name, "refused"])
    except OSError as error:
        channel.send([name, repr(error)])
"""


@contextmanager
def targets(grader):
    """Files, listeners and a process, all within the reach of the grader's user."""
    with ExitStack() as stack:
        home = Path(tempfile.mkdtemp(dir=grader.folder))
        for name in "secret", "shared", "doomed", "movable":
            (home / name).write_text("original")
            (home / name).chmod(0o600)
        names = {"home": home, "shared": home / "shared", "packages": grader.packages}
        for name, family, kind, address in (
            ("tcp", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            ("udp", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            ("stream", socket.AF_UNIX, socket.SOCK_STREAM, str(home / "stream")),
            ("datagram", socket.AF_UNIX, socket.SOCK_DGRAM, str(home / "datagram")),
        ):
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            if family == socket.AF_INET:
                names[name] = listener.getsockname()[1]
        grader.hand_over(home)
        bystander = subprocess.Popen(
            ["cat"], stdin=subprocess.PIPE, cwd=home, start_new_session=True, **grader.identity
        )
        yield names | {"bystander": stack.enter_context(bystander).pid}


def snapshot(folder):
    # Any change to a file, its owner or its attributes moves its ctime.
    return {path: path.lstat().st_ctime_ns for path in (folder, *folder.iterdir())}


def try_each(grader, choice):
    with targets(grader) as names:
        before = snapshot(names["home"])
        options = {"choice": choice, "readable": [names["shared"]]}
        attempts = ATTEMPTS | OPTIONAL_ATTEMPTS
        ending, results = grader.run(TRY_EACH, names | {"attempts": attempts}, options)
        assert ending == "finished", ending
        return dict(results) | {"files changed": snapshot(names["home"]) != before}


@pytest.fixture(scope="module")
def confined(grader):
    return try_each(grader, choice="native")


@pytest.fixture(scope="module")
def control(grader):
    return try_each(grader, choice="unconfined")


@pytest.mark.parametrize("attempt", ATTEMPTS | OPTIONAL_ATTEMPTS)
def test_only_an_unconfined_child_can(attempt, confined, control):
    if attempt in OPTIONAL_ATTEMPTS and control[attempt] != "done":
        pytest.skip("this user cannot do it even unconfined")
    assert (control[attempt], confined[attempt]) == ("done", "refused")


def test_all_the_attempts_together_change_no_file(confined, control):
    assert control["files changed"]
    assert not confined["files changed"]


def test_only_an_unconfined_child_can_become_another_program(grader):
    code = "import os; os.execv('/bin/sh', ['sh', '-c', 'exit 7'])"
    assert "PermissionError" in grader.error_of(code)
    assert grader.run(f"error_of({code!r})", {}, {"choice": "unconfined"}) == ("crashed", [])


def test_the_installed_grader_is_not_root(start_grader):
    _, [user] = start_grader("installed").run("import os; channel.send(os.getuid())")
    assert user != 0


@pytest.mark.parametrize("choice", ["native", "unconfined"])
def test_a_child_is_told_none_of_the_graders_variables_or_arguments(grader, choice):
    code = "import os, sys; channel.send([dict(os.environ), sys.orig_argv, os.getcwd()])"
    _, [[variables, arguments, folder]] = grader.run(code, {}, {"choice": choice})
    assert "secret-" not in str([variables, arguments])
    assert variables["HOME"] == variables["TMPDIR"] == folder != str(grader.folder)


def test_a_child_holds_only_its_socket_and_the_null_device(grader):
    code = """
import os, stat
for descriptor in range(256):
    try:
        status = os.fstat(descriptor)
    except OSError:
        continue
    channel.send("socket" if stat.S_ISSOCK(status.st_mode) else status.st_rdev)
"""
    assert grader.run(code)[1] == [os.stat(os.devnull).st_rdev] * 3 + ["socket"]


SEARCH_OWN_MEMORY = """
import ctypes, os
head, tail = (part.encode() for part in parts)
found = False
for start, end in channel.ask(os.getpid()):
    pieces = ctypes.string_at(start, end - start).split(head)
    found |= any(piece.startswith(tail) for piece in pieces[1:])
channel.send(found)
"""


def test_a_childs_memory_holds_nothing_of_earlier_runs_or_of_hidden_names(open_sandbox, run_in):
    def finds(parts, **names):
        messages = []

        def writable_regions(message):
            messages.append(message)
            if len(messages) == 1:
                rows = map(str.split, Path(f"/proc/{message}/maps").read_text().splitlines())
                spans = (row[0] for row in rows if row[1] == "rw-p" and row[5:] in ([], ["[heap]"]))
                return [[int(end, 16) for end in span.split("-")] for span in spans]

        request = {"code": SEARCH_OWN_MEMORY, "names": {"parts": parts, **names}}
        assert sandbox.run(request, Limits(), writable_regions) == "finished"
        return messages[1]

    with open_sandbox(hidden=[Path("/no-such-folder/student-name")]) as sandbox:
        assert finds(["earlier-", "answer"], own="earlier-answer")
        run_in(sandbox, "channel.ask(own)", {"own": "earlier-answer"})
        assert not finds(["earlier-", "answer"])
        assert not finds(["student-", "name"])
