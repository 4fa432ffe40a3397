"""One homework from release to export, on a generated class: `python -m examples.term DIR`.

The students are imaginary, and their answers are model-written.
"""

import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from nbgrader.api import Gradebook

from examples.sample_class import CONTROL, as_bytes, blank, cell, solved, varied

QUESTION = "why_off_policy"
WRITTEN = "The target $R + \\gamma \\max_a Q(S', a)$ samples no action after the one being updated."


def make_class(folder):
    """Write what Canvas would give: a zip of submissions, and a gradebook."""
    works = [solved(**{QUESTION: WRITTEN}), blank(), *map(varied, range(8))]
    for work in works[2:6]:
        cell(work, QUESTION)["source"] = WRITTEN
    files = [as_bytes(work) for work in works] + [as_bytes(works[0])[:5000]]
    with zipfile.ZipFile(folder / "submissions.zip", "w") as archive:
        for k, data in enumerate(files):
            student = f"{chr(97 + k)}sample{'_LATE' if k == 3 else ''}_{101 + k}"
            archive.writestr(f"{student}_{9910000 + k}_homework (1).ipynb", data)
    rows = [f'"{chr(65 + k)}, Sample",{101 + k},,s{k},A,' for k in range(len(files) + 1)]
    header = f"Student,ID,SIS User ID,SIS Login ID,Section,{CONTROL} (7001)"
    (folder / "canvas.csv").write_text("\n".join([header, *rows, ""]))


def mark_written_answers(course):
    """Stand in for a marker in the Formgrader."""
    print("\nIn place of `mfrl mark`, the demo gives every written answer full marks.")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        for submission in book.notebook_submissions(CONTROL, CONTROL):
            for grade in submission.grades:
                if grade.auto_score is None:
                    grade.manual_score, grade.needs_manual_grade = grade.max_score, False
        book.db.commit()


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
    mark_written_answers(folder / "course")
    mfrl(f"export {CONTROL} --gradebook canvas.csv")
    print(f"\nOpen the report: {(folder / 'course/export' / CONTROL / 'report.html').resolve()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
