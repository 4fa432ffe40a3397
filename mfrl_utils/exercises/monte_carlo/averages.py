"""Means: keeping one up to date, and choosing what to divide by."""

from collections.abc import Iterator

import numpy as np

from mfrl_utils.checks.authoring import inputs
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part, altered
from mfrl_utils.checks.cases import Case
from mfrl_utils.exercises.monte_carlo.episodes import Episode


def updated_mean(mean: float, sample: float, count: int) -> float:
    return mean + (sample - mean) / count


def _mean_cases(rng: np.random.Generator) -> Iterator[Case]:
    for count in (1, 2, 3, int(rng.integers(4, 10))):
        mean = inputs.number(rng)
        yield Case(mean=mean, sample=round(mean + inputs.number(rng), 1), count=count)


UPDATED_MEAN = Exercise(
    updated_mean,
    "How good is an average?",
    parts=[Part("the new mean", _mean_cases, [Case(mean=3.0, sample=7.0, count=4)])],
    mistakes=[
        Mistake(
            "Counts the new sample twice",
            "The count already includes it. With one more, the starting guess stays in the mean "
            "as though it were a sample.",
            altered(updated_mean, count=lambda case: case["count"] + 1),
        ),
        Mistake(
            "Moves halfway each time",
            "The newest sample weighs as much as all the others together, so noise never fades.",
            altered(updated_mean, count=2),
        ),
        Mistake(
            "Steps away from the sample",
            "The difference has the wrong sign, so a high sample lowers the mean.",
            altered(updated_mean, count=lambda case: -case["count"]),
        ),
        Mistake(
            "Adds a share of the sample, not of the error",
            "A sample that equals the mean should leave it unchanged.",
            lambda mean, sample, count: mean + sample / count,
        ),
        Mistake(
            "Returns only the change",
            "This is how far the mean moves. The exercise asks where it ends up.",
            lambda mean, sample, count: (sample - mean) / count,
        ),
    ],
)


def _share(episodes: list[Episode], weights: list[int]) -> float:
    wins = [int(rewards[-1] > 0) for _, rewards in episodes]
    return float(np.dot(wins, weights) / max(sum(weights), 1))


def chance_of_winning(episodes: list[Episode], state: int) -> float:
    return _share(episodes, [state in states for states, _ in episodes])


def _game_cases(rng: np.random.Generator) -> Iterator[Case]:
    """Each batch has a repeated visit, a draw, and wins and losses that miss the state.

    Earlier rewards outweigh the last, so that judging a game by its total shows.
    """
    for extra in (0, *rng.choice(np.arange(1, 8), 3, replace=False).tolist()):
        games = [([1, 0, 0], 1), ([0, 2], -1), ([2, 0, 1], 0), ([1, 2], 1), ([2], 1), ([1], -1)]
        games += [([0, 1], int(rng.choice([-1, 1])))] * extra
        names = rng.permutation(6)
        episodes = [
            (names[route], np.append(np.full(len(route) - 1, -2 * outcome, float), outcome))
            for route, outcome in (games[k] for k in rng.permutation(len(games)))
        ]
        yield Case(episodes=episodes, state=int(names[0]))


_TWO_GAMES = Case(
    episodes=[(np.array([1, 0]), np.array([0.0, 1.0])), (np.array([1]), np.array([0.0]))], state=0
)

CHANCE_OF_WINNING = Exercise(
    chance_of_winning,
    "Is the first-visit estimate right on average?",
    parts=[Part("the mended function", _game_cases, [_TWO_GAMES])],
    mistakes=[
        Mistake(
            "Divides by the number of episodes",
            "An episode that never reaches the state is counted as a game not won from there, "
            "so rarely visited states look worse than they are.",
            lambda episodes, state: np.mean([state in s and r[-1] > 0 for s, r in episodes]),
        ),
        Mistake(
            "Counts an episode once per visit",
            "An episode that comes back to the state is still one game, with one outcome.",
            lambda episodes, state: _share(episodes, [sum(s == state) for s, _ in episodes]),
        ),
        Mistake(
            "Ignores the state",
            "This is the share of all games that were won, whether or not they reached the state.",
            lambda episodes, state: _share(episodes, [1] * len(episodes)),
        ),
    ],
)


def two_averages(trials: list[np.ndarray]) -> tuple[float, float]:
    sums, sizes = np.array([(np.sum(trial), len(trial)) for trial in trials]).T
    return sums.sum() / sizes.sum(), (sums / sizes).mean()


def _trial_cases(rng: np.random.Generator) -> Iterator[Case]:
    for sizes in ([1, 3], [4, 2, 1], [2, 5, 2, 3]):
        # Longer trials hold larger numbers, which keeps the two averages apart.
        yield Case(trials=[(inputs.values(rng, size) + 6 * size).round(1) for size in sizes])


TWO_AVERAGES = Exercise(
    two_averages,
    "What if the number of samples is random?",
    parts=[
        Part(
            "both averages",
            _trial_cases,
            [Case(trials=[np.array([1.0]), np.array([0.0, 0.0, 1.0])])],
        )
    ],
    mistakes=[
        Mistake(
            "Returns the averages in the other order",
            "The pooled average comes first, and the mean of the trials' own means second.",
            lambda trials: two_averages(trials)[::-1],
        ),
        Mistake(
            "Takes a mean of ratios for a ratio of means",
            "Both results weigh each trial equally. In the pooled average, a trial weighs as "
            "much as it has samples.",
            lambda trials: two_averages(trials)[1:] * 2,
        ),
        Mistake(
            "Pools both averages",
            "Both results weigh each sample equally. In the second, a short trial counts as "
            "much as a long one.",
            lambda trials: two_averages(trials)[:1] * 2,
        ),
        Mistake(
            "Divides the total by the number of trials",
            "That estimates the sum of one trial. The pooled average is per sample.",
            lambda trials: (sum(map(np.sum, trials)) / len(trials), two_averages(trials)[1]),
        ),
    ],
)
