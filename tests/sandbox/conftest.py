"""Sandboxes for the tests: one in this checkout, and one installed and run by an ordinary user."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from autograder.sandbox import Limits, Sandbox
from autograder.sandbox.environment import OWN_PACKAGES, package_folder

HERE = Path(__file__).parent
ENTRY = "sandbox_entry:execute"
NOBODY = 65534

PORTABLE = ("test_promises.py", "test_wasm.py", "test_wasm_runtime.py")

if sys.platform != "linux":
    collect_ignore = [path.name for path in HERE.glob("test_*.py") if path.name not in PORTABLE]


@pytest.fixture(scope="session")
def open_sandbox():
    """Makes sandboxes whose children execute the code that they are sent."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path, str(HERE)])
        yield lambda **options: Sandbox(ENTRY, **{"choice": "native"} | options)


@pytest.fixture(scope="session")
def sandbox(open_sandbox):
    with open_sandbox() as opened:
        yield opened


@pytest.fixture(scope="session")
def wasm(open_sandbox):
    with open_sandbox(choice="wasm") as opened:
        yield opened


@pytest.fixture(scope="session")
def run_in():
    """Runs code in a given sandbox, and returns the ending and the messages."""

    def run(sandbox, code, names=None, **limits):
        messages = []
        request = {"code": code, "names": names or {}}
        return sandbox.run(request, Limits(**limits), messages.append), messages

    return run


def link_or_copy(source, target):
    # A link shares its permissions with the original, which the tests must not change.
    try:
        if not os.stat(source).st_mode & 0o004:
            raise PermissionError(source)
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copyfile(source, target)
        os.chmod(target, 0o755)


def install_privately(prefix):
    """Lay out a Python like conda's, with our packages in its site-packages. Return that folder."""
    standard = Path(sysconfig.get_path("stdlib"))
    library = prefix / standard.parent.name / standard.name
    unneeded = shutil.ignore_patterns("site-packages", "test", "tests", "config-*", "*.opt-?.pyc")
    shutil.copytree(standard, library, ignore=unneeded, copy_function=link_or_copy)
    for shared in standard.parent.glob("*.so*") if sys.base_prefix != "/usr" else ():
        if shared.is_file():
            link_or_copy(shared, library.parent / shared.name)
    (prefix / "bin").mkdir()
    link_or_copy(sys.executable, prefix / "bin/python")
    site = library / "site-packages"
    bundled = package_folder("numpy").parent.glob("numpy.libs")
    for folder in *map(package_folder, ["numpy", "psutil", "tqdm"]), *bundled:
        shutil.copytree(folder, site / folder.name, ignore=unneeded, copy_function=link_or_copy)
    for name in OWN_PACKAGES:
        shutil.copytree(package_folder(name), site / name, ignore=unneeded)
    shutil.copy(HERE / "sandbox_entry.py", site)
    return site


class Grader:
    """A process of its own that runs code in sandboxes, as a given user and from a given Python."""

    def __init__(self, python, packages, folder, variables, identity):
        self.packages, self.folder, self.identity = packages, folder, identity
        self.hand_over(folder)
        self.process = subprocess.Popen(
            [python, "-m", "sandbox_entry", "secret-argument"],
            cwd=folder,
            env={**variables, "TMPDIR": str(folder), "INSTRUCTOR_TOKEN": "secret-variable"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            **identity,
        )

    def hand_over(self, folder):
        """Make this grader's user the owner, so that permissions alone protect nothing."""
        for path in (folder, *folder.rglob("*")) if self.identity else ():
            os.lchown(path, NOBODY, NOBODY)

    def submit(self, code, names=None, options=None, **limits):
        job = [options or {}, {"code": code, "names": names or {}}, limits]
        print(json.dumps(job, default=str), file=self.process.stdin, flush=True)

    def run(self, *job, **limits):
        self.submit(*job, **limits)
        return tuple(json.loads(self.process.stdout.readline()))

    def error_of(self, code, **limits):
        return self.run(f"error_of({code!r})", **limits)[1][0]


@pytest.fixture(scope="session")
def start_grader():
    """Starts graders. An installed one runs as an ordinary user, even if the tests run as root."""
    graders = []
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        root.chmod(0o755)
        site = install_privately(root / "prefix")

        def start(kind):
            folder = Path(tempfile.mkdtemp(dir=root))
            if kind == "checkout":
                home = package_folder("autograder").parent
                variables = {**os.environ, "PYTHONPATH": os.pathsep.join([str(home), str(HERE)])}
                graders.append(Grader(sys.executable, home, folder, variables, {}))
            else:
                nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
                identity = nobody if os.getuid() == 0 else {}
                variables = {"LD_LIBRARY_PATH": str(site.parents[1])}
                python = root / "prefix/bin/python"
                graders.append(Grader(python, site, folder, variables, identity))
            return graders[-1]

        yield start
        for grader in graders:
            grader.process.communicate()


@pytest.fixture(scope="session", params=["checkout", "installed"])
def grader(request, start_grader):
    return start_grader(request.param)
