"""The import rules of Canvas and Moodle, as their source code has them, over a live gradebook."""

import csv
import io
import re
from dataclasses import dataclass, field


def cells(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


@dataclass
class LiveCanvas:
    scores: dict
    """By (user id, assignment id)."""
    maxima: dict
    notes: dict = field(default_factory=dict)
    """A custom column, by user id."""

    def take(self, data):
        """Every cell overwrites the live one, however old the file is, and a blank clears it."""
        header, *rows = cells(data)
        assert len(header) > 3 and "Student" in header[0] and "ID" in header[1]
        identity = 3 + sum(heading.startswith("SIS") for heading in header)
        assert header[identity - 1] == "Section"
        for row in rows:
            for heading, cell in zip(header[identity:], row[identity:], strict=True):
                assignment = re.search(r"\((\d+)\)$", heading)
                if heading == "Notes":
                    self.notes[row[1]] = cell
                elif assignment and "Points Possible" in row[0]:
                    self.maxima[assignment[1]] = float(cell)
                elif assignment and row[1]:
                    self.scores[row[1], assignment[1]] = cell


@dataclass
class LiveMoodle:
    maximum: float
    grades: dict = field(default_factory=dict)
    comments: dict = field(default_factory=dict)
    locked: set = field(default_factory=set)
    changed_since_download: set = field(default_factory=set)

    def take_worksheet(self, data):
        """Return how many grades were taken. The others are skipped without a word."""
        header, *rows = cells(data)
        assert {"Identifier", "Grade", "Last modified (grade)"} <= set(header)
        taken = 0
        for row in (dict(zip(header, row, strict=True)) for row in rows):
            who = row["Identifier"][len("Participant ") :]
            if who in self.changed_since_download:
                continue
            if row["Grade"] and who not in self.locked and 0 <= float(row["Grade"]) <= self.maximum:
                self.grades[who] = float(row["Grade"])
                taken += 1
            if "Feedback comments" in row:
                self.comments[who] = row["Feedback comments"]
        return taken

    def take_feedback(self, paths):
        self.changed_since_download |= {path.split("_")[1] for path in paths}
