"""One homework from release to export, on a generated class: `python -m examples.term DIR`.

The students are imaginary, and their answers are model-written.
"""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from bs4 import BeautifulSoup

from examples.sample_class import CONTROL, as_bytes, blank, cell, solved, varied

QUESTION = "why_off_policy"
WRITTEN = [
    "The target $R + \\gamma \\max_a Q(S', a)$ samples no action after the one being updated.",
    "Given $S$ and $A$, the reward and $S'$ do not depend on $b$, which only picks the pairs.",
    "The maximum stands for the greedy policy, so nothing drawn from $b$ needs a weight.",
    "Because it is off-policy.",
    "Exploring actions are rare when $\\varepsilon$ is small.",
]


def make_class(folder):
    """Write what Canvas would give: a zip of submissions, and a gradebook."""
    works = [solved(**{QUESTION: WRITTEN[0]}), blank(), *map(varied, range(8))]
    for work, text in zip(works[2:], WRITTEN[1:]):
        cell(work, QUESTION)["source"] = text
    files = [as_bytes(work) for work in works] + [as_bytes(works[0])[:5000]]
    with zipfile.ZipFile(folder / "submissions.zip", "w") as archive:
        for k, data in enumerate(files):
            student = f"{chr(97 + k)}sample{'_LATE' if k == 3 else ''}_{101 + k}"
            archive.writestr(f"{student}_{9910000 + k}_homework (1).ipynb", data)
    rows = [f'"{chr(65 + k)}, Sample",{101 + k},,s{k},A,' for k in range(len(files) + 1)]
    header = f"Student,ID,SIS User ID,SIS Login ID,Section,{CONTROL} (7001)"
    (folder / "canvas.csv").write_text("\n".join([header, *rows, ""]))


def page_data(path):
    """Return what a marking page shows its marker."""
    return json.loads(BeautifulSoup(path.read_bytes(), "html.parser").find(id="data").string)


def give_full_marks(path):
    """Stand in for a marker: write the file that the page's "Save marks" would, and return it."""
    page = page_data(path)
    cards = [card for section in page["sections"] for card in section["cards"]]
    saved = {field: page[field] for field in ("format", "course", "assignment", "marker")}
    saved |= {"items": [], "marks": [], "decisions": []}
    for card in cards:
        mark = {"scored": True, "adjustment": page["questions"][card["question"]]["points"]}
        saved["marks"].append(
            {"question": card["question"], "answers": card["answers"], "mark": mark, "edited": 1}
        )
    file = path.with_suffix(".json")
    file.write_text(json.dumps(saved))
    return file


def main(folder):
    def mfrl(command):
        print(f"\n$ mfrl {command}", flush=True)
        subprocess.run(
            [sys.executable, "-m", "autograder", *shlex.split(command)], cwd=folder, check=True
        )

    if (folder / ".demo").exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    (folder / ".demo").touch()  # Marks the folder as one that the next run may replace.
    make_class(folder)
    mfrl("init course")
    with (folder / "course" / "course.toml").open("a") as settings:
        settings.write("\n[late]\nflagged_percent = 10\n")
    mfrl(f"release {CONTROL} --out homework.zip")
    mfrl("grade submissions.zip --roster canvas.csv")
    print("\nThe sample class is made from the model answers, so the next command flags it.")
    mfrl(f"similar {CONTROL}")
    mfrl(f"mark {CONTROL} --markers A,B --out pages")
    print("\nIn place of the markers, the demo gives every written answer full marks.")
    saved = [give_full_marks(page) for page in sorted(folder.glob("pages/*.html"))]
    mfrl("mark --import " + " ".join(f"pages/{file.name}" for file in saved))
    mfrl(f"export {CONTROL} --gradebook canvas.csv")
    print(f"\nOpen the report: {(folder / 'course/export' / CONTROL / 'report.html').resolve()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
