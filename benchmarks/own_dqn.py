"""Measure how often, and how quickly, the model answers of lesson 8 solve CartPole-v1.

    python -m benchmarks.own_dqn [SEEDS [FIRST_SEED]]

It runs the lesson's own functions. Their settings were chosen on seeds below 1,000. Each agent is
judged as in the lesson, by 10 greedy episodes, and its time includes those.
"""

import sys

from autograder.lesson.model import installed_lesson
from benchmarks.measure import spread, table, timed
from mfrl_utils.checks.authoring.model import model_answers

SOLVED = 475


def lesson_functions():
    """Run the lesson's imports, its model answers, and the cells that only define functions."""
    passages = installed_lesson("08_own_agents").passages
    imports, *cells = (passage.source for passage in passages if passage.is_code)
    definitions = [cell for cell in cells if cell.startswith("def ")]
    namespace = {}
    exec("\n".join([imports, model_answers("own_agents").code, *definitions]), namespace)
    return namespace


def main(seeds=40, first_seed=80_000):
    train = lesson_functions()["train_on_the_pole"]
    seconds, runs = zip(*(timed(train, first_seed + k) for k in range(seeds)))
    greedy, values = ([run[name] for run in runs] for name in ("greedy", "value"))
    solved = sum(mean >= SOLVED for mean in greedy)
    columns = [f"Agents that reach {SOLVED}", "Mean greedy return", "Value of the start", "Time, s"]
    table(columns, [(f"{solved} of {seeds}", spread(greedy), spread(values), spread(seconds))])
    return solved >= 0.9 * seeds


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
