"""Grade the model answers and the independent ones under many course seeds.

    python -m benchmarks.fairness [SEEDS [LESSON ...]]

The default of 50 seeds takes about two minutes.
"""

import sys

from benchmarks.answers import exercises, independent_verdicts, verdict_on
from mfrl_utils.checks.authoring.keys import find
from mfrl_utils.checks.report import as_text


def main(seeds="50", *lessons):
    graded = rejected = 0
    for exercise in exercises(lessons):
        for seed in range(1000, 1000 + int(seeds)):
            for verdict in [*independent_verdicts(exercise, seed), verdict_on(exercise, seed=seed)]:
                graded += 1
                if verdict.credit < 1 or verdict.notes:
                    rejected += 1
                    print(f"REJECTED under seed {seed}: {as_text(verdict)}")
    pairs = sum(len(find(exercise)[0].mistakes) for exercise in exercises(lessons))
    print(f"{len(exercises(lessons))} exercises, with {pairs} exercise-and-mistake pairs.")
    print(f"{rejected} of {graded:,} gradings of a right answer lost points, over {seeds} seeds.")


if __name__ == "__main__":
    main(*sys.argv[1:])
