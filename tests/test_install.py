"""The package as it is shipped: its wheel, its conda environment and its README."""

import os
import re
import sys
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

from examples.sample_class import solved, write_class
from tests.commands import rows, run

ROOT = Path(__file__).parents[1]


def test_conda_installs_everything_that_pip_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    listed = yaml.safe_load((ROOT / "environment.yml").read_text("utf-8"))["dependencies"]
    pip_names = {"matplotlib-base": "matplotlib", "python-tzdata": "tzdata"}
    conda = [Requirement(entry) for entry in listed if isinstance(entry, str)]
    from_conda = {(pip_names.get(r.name, r.name), r.specifier) for r in conda if r.name != "python"}
    # Conda chooses a build that exists for the platform by itself, so it needs no markers.
    wanted = {
        (r.name, r.specifier) for r in map(Requirement, project["dependencies"]) if not r.marker
    }
    assert from_conda <= wanted
    assert {name for name, _ in wanted - from_conda} == {"mini-racer", "sphinx-mathjax-offline"}


def test_the_wheel_carries_the_lessons_and_grades_outside_the_checkout(tmp_path, monkeypatch):
    site = tmp_path / "site"
    run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, ROOT], tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.fspath(site))
    where = run([sys.executable, "-c", "from autograder.lesson import ROOT; print(ROOT)"], tmp_path)
    assert Path(where.strip()).is_relative_to(site)
    write_class(tmp_path / "class", a=solved("01_monte_carlo"))
    run([sys.executable, "-m", "autograder", "grade", "class", "--csv", "grades.csv"], tmp_path)
    row = rows(tmp_path / "grades.csv")["a"]
    assert row["auto_score"] == row["auto_max"] != "0"
    run([sys.executable, "-m", "autograder", "export", "1"], tmp_path)


def test_the_readmes_program_runs():
    namespace = {}
    exec(
        re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[1], namespace
    )
    assert namespace["result"].returns.shape == (1000, 500)


def test_every_link_between_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", text):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8").lower())
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, (page.name, anchor)
