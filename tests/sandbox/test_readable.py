"""What a child can read and import."""

import os

import pytest

from autograder.sandbox import landlock

READ_EACH = """
import os
for path in paths:
    try:
        os.listdir(path) if os.path.isdir(path) else open(path).read()
        channel.send(True)
    except PermissionError:
        channel.send(False)
"""


def write_files(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("value = 1")


def test_hidden_files_stay_hidden_inside_a_readable_tree(grader):
    tree = grader.folder / "tree"
    write_files(tree, "open.txt", "a/open.txt", "a/course/key.txt", "a/course/deep/key.txt")
    (tree / "link").symlink_to(tree / "a/course")
    grader.hand_over(tree)
    expected = {
        "open.txt": True,
        "a/open.txt": True,
        "a/course": False,
        "a/course/key.txt": False,
        "a/course/deep/key.txt": False,
        "link/key.txt": False,
    }
    names = {"paths": [tree / name for name in expected]}
    options = {"readable": [tree, tree / "a/course/deep"]}
    assert all(grader.run(READ_EACH, names, options)[1])
    _, results = grader.run(READ_EACH, names, options | {"hidden": [tree / "link"]})
    assert dict(zip(expected, results, strict=True)) == expected


def test_a_hidden_folder_made_after_the_start_is_hidden_too(open_sandbox, run_in, tmp_path):
    write_files(tmp_path, "open.txt")
    with open_sandbox(readable=[tmp_path], hidden=[tmp_path / "course"]) as sandbox:
        write_files(tmp_path, "course/key.txt")
        paths = [str(tmp_path / name) for name in ("open.txt", "course/key.txt")]
        assert run_in(sandbox, READ_EACH, {"paths": paths})[1] == [True, False]


IMPORT_EACH = """
import importlib
importlib.invalidate_caches()
for name in modules:
    try:
        channel.send(bool(importlib.import_module(name)))
    except (ImportError, PermissionError):
        channel.send(False)
"""


@pytest.mark.parametrize("layout", ["checkout", "site-packages", "course holds the environment"])
def test_of_our_own_package_only_the_readable_parts_import(start_grader, layout):
    grader = start_grader("installed")
    package = grader.packages / "mfrl_utils"
    if layout == "checkout":
        # The grader's working folder comes first on its path, so this copy is the one in use.
        package = grader.folder / "mfrl_utils"
    write_files(package, "__init__.py", "lone.py", "key.py", "lent/__init__.py", "lent/part.py")
    options = {"readable": [package / "lone.py", package / "lent"]}
    if layout == "course holds the environment":
        options["hidden"] = [grader.packages.parents[3]]
    modules = ["mfrl_utils.lone", "mfrl_utils.lent.part", "tqdm", "sqlite3", "mfrl_utils.key"]
    _, control = grader.run(IMPORT_EACH, {"modules": modules}, {"choice": "unconfined"})
    assert control == [True] * 5
    assert grader.run(IMPORT_EACH, {"modules": modules}, options)[1] == [True] * 4 + [False]
    copies = [package / "key.py", grader.packages / "mfrl_utils/__init__.py"]
    assert grader.run(READ_EACH, {"paths": copies}, options)[1] == [False, layout != "checkout"]


def test_packages_import_from_a_site_folder_that_holds_a_hidden_one(start_grader):
    grader = start_grader("installed")
    course = grader.packages / "course"
    write_files(course, "key.py")
    options = {"hidden": [course]}
    modules = {"modules": ["tqdm", "course.key"]}
    assert grader.run(IMPORT_EACH, modules)[1] == [True, True]
    assert grader.run(IMPORT_EACH, modules, options)[1] == [True, False]
    assert grader.run(READ_EACH, {"paths": [course]}, options)[1] == [False]


HONEST_WORK = {
    "scipy": "import scipy.linalg; result = scipy.linalg.det([[2, 0], [0, 2]])",
    "matplotlib": "import matplotlib.pyplot as p; result = len(p.plot([[1] * 4])); p.savefig('a')",
    "numba": "import numba; result = numba.njit(lambda x: x * x)(2)",
    "tqdm": "import tqdm; result = len(list(tqdm.trange(4)))",
    "gymnasium": "import gymnasium; result = len(gymnasium.make('CartPole-v1').reset()[0])",
    "IPython": (
        "from IPython import InteractiveShell as Shell\n"
        "result = Shell.instance().run_cell('import asyncio; await asyncio.sleep(0, 4)').result"
    ),
    "threads": (
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "result = sum(Pool(4).map(abs, [-1] * 4))"
    ),
    "files": (
        "import os, shutil, tempfile\n"
        "with tempfile.TemporaryDirectory() as folder:\n"
        "    open(f'{folder}/a', 'w').write('four'); shutil.copy2(f'{folder}/a', 'b')\n"
        "    shutil.move('b', f'{folder}/b'); result = os.path.getsize(f'{folder}/b')"
    ),
    "a mapped temporary file": (
        "import numpy, tempfile, time\n"
        "table = numpy.memmap(tempfile.TemporaryFile(), shape=4); time.sleep(0.1)\n"
        "result = len(table)"
    ),
}


@pytest.mark.parametrize("work", HONEST_WORK)
def test_honest_work_runs_confined(sandbox, run_in, work):
    ending, messages = run_in(sandbox, f"{HONEST_WORK[work]}\nchannel.send(result)")
    assert (ending, messages) == ("finished", [4])


def test_files_cannot_be_emptied_under_the_first_version_of_landlock(
    open_sandbox, run_in, tmp_path, monkeypatch
):
    monkeypatch.setattr(landlock, "version", lambda: 1)
    write_files(tmp_path, "shared")
    names = {"path": str(tmp_path / "shared")}
    with open_sandbox(readable=[tmp_path]) as sandbox:
        for attempt in (
            "truncate(path, 0)",
            f"open(path, {os.O_TRUNC})",
            "open(path, 3 | os.O_TRUNC)",
        ):
            _, [error] = run_in(sandbox, f"import os; error_of('os.{attempt}')", names)
            assert "PermissionError" in error
        assert run_in(sandbox, "channel.send(open(path).read())", names)[1] == ["value = 1"]
