"""The exercises of the Monte Carlo lesson."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Ending, at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Lookup, Script
from mfrl_utils.checks.comparison import Indices
from mfrl_utils.reference.monte_carlo import first_visits, nothing_seen
from mfrl_utils.reference.returns import discounted_returns

MODEL = model_answers("monte_carlo")
STATES, ACTIONS = 5, 3
Route = tuple[Sequence[int], Ending]
"""The states S_0..S_T of an episode, and how it ends."""


def _reward_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length in (1, 3, 4, 7):
        yield Case(rewards=inputs.values(rng, length), **inputs.rates(rng, "gamma"))


_THREE_REWARDS = Case(rewards=np.array([1.0, 2.0, 8.0]), gamma=0.5)
_DISCOUNTS_FIRST = Mistake(
    "Discounts the first reward",
    "Every power of γ is one too high. The reward that comes next counts in full.",
    edit=("rewards[t] + gamma * ", "gamma * rewards[t] + gamma * "),
)
_DROPS_LAST = Mistake(
    "Drops the last reward",
    "The step that ends an episode also pays, and in many games it is the only one to.",
    edit=[("np.empty", "np.zeros"), ("range(len(rewards))", "range(len(rewards) - 1)")],
)

EPISODE_RETURN = MODEL.exercise(
    "episode_return",
    [Part("the return", _reward_cases, [_THREE_REWARDS])],
    [
        replace(slips.NO_DISCOUNT, edit=("gamma**t * ", "")),
        replace(_DISCOUNTS_FIRST, edit=("enumerate(rewards)", "enumerate(rewards, 1)")),
        replace(_DROPS_LAST, edit=("enumerate(rewards)", "enumerate(rewards[:-1])")),
        Mistake(
            "Discounts in the wrong direction",
            "The last reward counts in full and the first counts least. It is the distant rewards "
            "that should fade.",
            edit=("enumerate(rewards)", "enumerate(rewards[::-1])"),
        ),
        Mistake(
            "Discounts every reward once",
            "The weight must shrink by a further factor γ with each step of delay.",
            edit=("gamma**t", "gamma"),
        ),
    ],
    expect=lambda rewards, gamma: discounted_returns(rewards, gamma)[0],
    variations=[at(gamma=0.0), at(gamma=1.0), inputs.whole_rewards],
)


def _following(rng: np.random.Generator, *routes: Route) -> Case:
    """Return an `env` that follows the routes, with states renamed, and a `policy`."""
    names = rng.permutation(STATES)
    served = [inputs.along(rng, names[list(route)], ending) for route, ending in routes]
    # The routes' states 0, 1 and 2 get different actions, so acting on a stale state shows.
    actions = rng.permutation(ACTIONS)[np.argsort(names) % ACTIONS]
    return Case(env=Script(STATES, ACTIONS, served), policy=Lookup(actions))


def _play_cases(*endings: Ending) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for ending in endings:
            yield _following(rng, ([0, 1], ending))
            yield _following(rng, ([0, 1, 1, 2, 0, 3], ending))
        # It is longer than the cap of 100 steps that an answer might set itself.
        yield inputs.whole_rewards(_following(rng, ([0, 1, 2] * 35, endings[0])))

    return cases


def _played(env: Script, policy: Lookup) -> tuple[Indices, np.ndarray]:
    states, rewards = MODEL["play_episode"](env, policy)
    return Indices(states), rewards


PLAY_EPISODE = MODEL.exercise(
    "play_episode",
    [
        Part("episodes that terminate", _play_cases(TERMINATED)),
        Part("time limits", _play_cases(TRUNCATED, BOTH)),
    ],
    [
        slips.IGNORES_TIME_LIMIT,
        Mistake(
            "Plays on after termination",
            "Either flag ends the episode, and the environment must not be stepped again.",
            edit=("if terminated or truncated", "if truncated"),
        ),
        Mistake(
            "Keeps the last observation",
            "No action is taken there and no reward follows, so it has no place in the states.",
            edit=("np.array(states)", "np.array([*states, state])"),
        ),
        Mistake(
            "Records the state after each step",
            "The start is lost, and each reward is paired with the state that it led to. It "
            "belongs with the state in which the action was chosen.",
            edit=[
                ("states.append(state)", "pass"),
                ("rewards.append(reward)", "rewards.append(reward); states.append(state)"),
            ],
        ),
        Mistake(
            "Never moves to the next state",
            "Every action is chosen for the start state. The observation that a step returns must "
            "become the current state.",
            edit=("state, reward, t", "next_state, reward, t"),
        ),
        Mistake(
            "Swaps the observation and the reward",
            "A Gymnasium step returns the observation first and the reward second.",
            edit=("state, reward, t", "reward, state, t"),
        ),
        Mistake(
            "Stores the states as floats",
            "The numbers are right, but later exercises look states up in a table, and a float "
            "cannot be an index. An empty NumPy array holds floats, and so does all that is "
            "appended to it.",
            edit=("np.array(states)", "np.array(states, float)"),
        ),
    ],
    expect=_played,
)


def _mean_cases(rng: np.random.Generator) -> Iterator[Case]:
    for count in (1, 2, 3, int(rng.integers(4, 10))):
        mean = inputs.number(rng)
        yield Case(mean=mean, sample=round(mean + inputs.number(rng), 1), count=count)
    yield Case(mean=0.0, sample=int(rng.integers(100, 900)), count=1001)
    yield Case(mean=inputs.number(rng), sample=0, count=3)


UPDATED_MEAN = MODEL.exercise(
    "updated_mean",
    [Part("the new mean", _mean_cases, [Case(mean=3.0, sample=7.0, count=4)])],
    [
        Mistake(
            "Counts the new sample twice",
            "The count already includes it. With one more, the starting guess stays in the mean as "
            "though it were a sample.",
            edit=("/ count", "/ (count + 1)"),
        ),
        Mistake(
            "Moves halfway each time",
            "The newest sample weighs as much as all the others together, so noise never fades.",
            edit=("/ count", "/ 2"),
        ),
        Mistake(
            "Steps away from the sample",
            "The difference has the wrong sign, so a high sample lowers the mean.",
            edit=("sample - mean", "mean - sample"),
        ),
        Mistake(
            "Adds a share of the sample, not of the error",
            "A sample that equals the mean should leave it unchanged.",
            edit=("(sample - mean)", "sample"),
        ),
        Mistake(
            "Returns only the change",
            "This is how far the mean moves. The exercise asks where it ends up.",
            edit=("mean + ", ""),
        ),
    ],
)

RETURNS_TO_GO = MODEL.exercise(
    "returns_to_go",
    [Part("the returns", _reward_cases, [_THREE_REWARDS])],
    [
        slips.NO_DISCOUNT,
        _DISCOUNTS_FIRST,
        _DROPS_LAST,
        Mistake(
            "Adds up past rewards",
            "Each entry holds the rewards up to its step. A state's value is about what follows.",
            edit=("reversed(", "("),
        ),
        Mistake(
            "Lists the returns backwards",
            "The numbers are right, but the last step's comes first, so each would be credited to "
            "the wrong state.",
            edit=("return returns", "return returns[::-1]"),
        ),
        Mistake(
            "Counts the discount from the start of the episode",
            "The powers of γ restart at each step. Otherwise a state would seem to be worth less "
            "merely because it was reached late.",
            edit=("rewards[t] + gamma * following", "gamma**t * rewards[t] + following"),
        ),
        Mistake(
            "Starts one reward late",
            "Entry t of the rewards is already R_{t+1}, the first reward of G_t.",
            edit=[
                ("following = rewards[t]", "returns[t], following = following, rewards[t]"),
                ("returns[t] = following", "pass"),
            ],
        ),
    ],
    expect=lambda rewards, gamma: discounted_returns(rewards, gamma),
    variations=EPISODE_RETURN.variations,
)


def _batch_cases(*batches: Sequence[Sequence[int]], unvisited: int = 0) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for routes in batches:
            n_states = max(map(max, routes)) + 1 + unvisited
            # With two unvisited states, one is the last, which the data alone would not reveal.
            names = rng.permutation(n_states - unvisited // 2)
            episodes = [(names[list(route)], inputs.values(rng, len(route))) for route in routes]
            yield Case(episodes=episodes, n_states=n_states, **inputs.rates(rng, "gamma"))

    return cases


def _mean_returns(first_only: bool) -> Callable[..., np.ndarray]:
    def means(episodes: list, n_states: int, gamma: float) -> np.ndarray:
        totals, counts = np.zeros((2, n_states))
        for states, rewards in episodes:
            used = first_visits(states, nothing_seen(totals)) if first_only else slice(None)
            np.add.at(totals, states[used], discounted_returns(rewards, gamma)[used])
            np.add.at(counts, states[used], 1)
        return totals / counts.clip(1)

    return means


_TWO_EPISODES = Case(
    episodes=[(np.array([0, 1, 0]), np.array([1.0, 2.0, 8.0])), (np.array([0]), np.array([6.0]))],
    n_states=3,
    gamma=0.5,
)
_AVERAGING_MISTAKES = [
    replace(slips.NO_DISCOUNT, edit=("gamma=gamma", "gamma=1")),
    Mistake(
        "Divides by the number of episodes",
        "A mean divides by the number of returns in it, and that differs from state to state. An "
        "episode that misses a state says nothing about it.",
        edit=("np.maximum(counts, 1)", "len(episodes)"),
    ),
    Mistake(
        "Adds up without averaging",
        "The totals grow with the data. Each must be divided by its number of returns.",
        edit=(" / np.maximum(counts, 1)", ""),
    ),
    Mistake(
        "Divides by zero for an unvisited state",
        "A state with no returns has no mean. The statement asks for 0 there.",
        edit=("np.maximum(counts, 1)", "counts"),
    ),
    Mistake(
        "Gives every state the whole episode's return",
        "Rewards that came before a visit are no part of that state's value.",
        edit=(
            "returns_to_go(rewards, gamma=gamma)",
            "np.full(len(states), episode_return(rewards, gamma=gamma))",
        ),
    ),
]
_EVERY_VISIT = Mistake(
    "Uses every visit",
    "A state that recurs in an episode contributes several overlapping returns. First-visit Monte "
    "Carlo takes only the one that follows its earliest visit.",
    edit=[
        ("totals[visited] += returns[first_steps]", "np.add.at(totals, states, returns)"),
        ("counts[visited] += 1", "np.add.at(counts, states, 1)"),
    ],
)
_LAST_VISIT = Mistake(
    "Uses the last visit",
    "Going backwards, the first occurrence that you meet is the episode's last. Its return covers "
    "only futures that never come back to the state, so it is biased.",
    edit=[
        ("np.unique(states", "np.unique(states[::-1]"),
        ("returns[first_steps]", "returns[::-1][first_steps]"),
    ],
)

FIRST_VISIT_VALUES = MODEL.exercise(
    "first_visit_values",
    [
        Part("one episode", _batch_cases([[0, 1, 0]], [[0, 1, 1, 2, 0, 1]])),
        Part(
            "several episodes",
            _batch_cases([[0, 0], [1, 0, 1]], [[0, 1, 0, 0, 2], [1], [2, 1, 1, 0]]),
        ),
        Part(
            "unvisited states",
            _batch_cases([[0, 1, 0, 0], [1, 1], [0]], unvisited=2),
            [_TWO_EPISODES],
        ),
    ],
    [
        *_AVERAGING_MISTAKES,
        _EVERY_VISIT,
        _LAST_VISIT,
        Mistake(
            "Remembers visits across episodes",
            "Each state gets one return in all, however much data there is. A first visit is the "
            "first within its own episode.",
            edit=[
                ("+= returns[first_steps]", "+= returns[first_steps] * (counts[visited] == 0)"),
                ("+= 1", "= 1"),
            ],
        ),
    ],
    expect=_mean_returns(first_only=True),
    variations=[at(gamma=1.0), inputs.whole_rewards],
)


def _game_cases(rng: np.random.Generator) -> Iterator[Case]:
    """Each batch has a repeated visit, a draw, and wins and losses that miss the state.

    Earlier rewards outweigh the last, so that judging a game by its total shows.
    """
    extras = [0, *rng.choice(np.arange(1, 8), 3, replace=False).tolist()]
    for extra, stake in zip(extras, (1.0, 0.01, 2.5, 20)):
        games = [([1, 0, 0], 1), ([0, 2], -1), ([2, 0, 1], 0), ([1, 2], 1), ([2], 1), ([1], -1)]
        games += [([0, 1], int(rng.choice([-1, 1])))] * extra
        names = rng.permutation(6)
        episodes = [
            (names[route], stake * outcome * np.array([*[-2] * (len(route) - 1), 1]))
            for route, outcome in (games[k] for k in rng.permutation(len(games)))
        ]
        yield Case(episodes=episodes, state=int(names[0]))


def _never_won(case: Case) -> Case:
    return inputs.with_rewards(case, lambda rewards: -np.abs(rewards))


_TWO_GAMES = Case(
    episodes=[(np.array([1, 0]), np.array([0.0, 1.0])), (np.array([1]), np.array([0.0]))], state=0
)

CHANCE_OF_WINNING = MODEL.exercise(
    "chance_of_winning",
    [Part("the mended function", _game_cases, [_TWO_GAMES])],
    [
        Mistake(
            "Divides by the number of episodes",
            "An episode that never reaches the state is counted as a game not won from there, so "
            "rarely visited states look worse than they are.",
            edit=("np.mean(wins)", "sum(wins) / len(episodes)"),
        ),
        Mistake(
            "Counts an episode once per visit",
            "An episode that comes back to the state is still one game, with one outcome.",
            edit=("if state in states", "for s in states if s == state"),
        ),
        Mistake(
            "Ignores the state",
            "This is the share of all games that were won, whether or not they reached the state.",
            edit=(" if state in states", ""),
        ),
    ],
    variations=[_never_won],
)

_EACH_VISIT = "zip(states, returns_to_go(rewards, gamma=gamma))"

EVERY_VISIT_VALUES = MODEL.exercise(
    "every_visit_values",
    FIRST_VISIT_VALUES.parts,
    [
        *_AVERAGING_MISTAKES,
        Mistake(
            "Uses first visits only",
            "Here each step of each episode contributes a return, repeated states included.",
            edit=(_EACH_VISIT, f"dict(reversed(list({_EACH_VISIT}))).items()"),
        ),
        Mistake(
            "Averages each episode first",
            "An episode with many visits then weighs no more than one with a single visit. That "
            "keeps the bias of one episode for ever, however many are played.",
            edit=[
                ("+= target", "+= target / sum(states == state)"),
                ("+= 1", "+= 1 / sum(states == state)"),
            ],
        ),
        Mistake(
            "Counts a repeated state once",
            "Every return is added, but the count rises once per episode. In NumPy, adding to an "
            "array through a list of indices affects a repeated index only once.",
            edit=("    counts[state] += 1", "counts[states] += 1"),
        ),
        Mistake(
            "Keeps one visit per episode, the last",
            "Earlier visits are overwritten. In NumPy, adding to an array through a list of "
            "indices keeps only the last addition to a repeated index.",
            edit=(_EACH_VISIT, f"dict({_EACH_VISIT}).items()"),
        ),
    ],
    expect=_mean_returns(first_only=False),
    variations=FIRST_VISIT_VALUES.variations,
)


def _trial_cases(rng: np.random.Generator) -> Iterator[Case]:
    for sizes in ([1, 3], [4, 2, 1], [2, 5, 2, 3]):
        # Longer trials hold larger numbers, which keeps the two averages apart.
        yield Case(trials=[(inputs.values(rng, size) + 6 * size).round(1) for size in sizes])
    for sizes in ([3], [2, 2], [4, 1, 3]):
        yield Case(trials=[rng.integers(-6, 3, size) for size in sizes])


TWO_AVERAGES = MODEL.exercise(
    "two_averages",
    [
        Part(
            "both averages",
            _trial_cases,
            [Case(trials=[np.array([1.0]), np.array([0.0, 0.0, 1.0])])],
        )
    ],
    [
        Mistake(
            "Returns the averages in the other order",
            "The pooled average comes first, and the mean of the trials' own means second.",
            edit=[("return pooled, ", "return "), ("in trials])", "in trials]), pooled")],
        ),
        Mistake(
            "Takes a mean of ratios for a ratio of means",
            "Both results weigh each trial equally. In the pooled average, a trial weighs as much "
            "as it has samples.",
            edit=(
                "np.concatenate(trials)",
                "np.array([trial.sum() / len(trial) for trial in trials])",
            ),
        ),
        Mistake(
            "Pools both averages",
            "Both results weigh each sample equally. In the second, a short trial counts as much "
            "as a long one.",
            edit=("for trial in trials]", "for trial in trials for _ in trial]"),
        ),
        Mistake(
            "Divides the total by the number of trials",
            "That estimates the sum of one trial. The pooled average is per sample.",
            edit=("(trials).mean()", "(trials).sum() / len(trials)"),
        ),
    ],
)


def _learner_cases(*batches: Sequence[Route]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for routes in batches:
            served, counts = _following(rng, *routes), rng.integers(1, 4, STATES)
            counts[served["env"].episodes[0][0]] = 0
            v, rates = inputs.values(rng, STATES), inputs.rates(rng, "gamma")
            yield Case(served, v=v, counts=counts, episodes=len(routes), **rates)

    return cases


_SEVERAL = [([0, 1, 0, 2], TERMINATED), ([1, 2, 1, 0, 0], TERMINATED), ([2, 3], TERMINATED)]
_LIMITED = [([0, 1, 0, 3], TRUNCATED), ([2, 1, 2, 0], BOTH), ([1, 0, 2], TRUNCATED)]

MONTE_CARLO_EVALUATION = MODEL.exercise(
    "monte_carlo_evaluation",
    [
        Part("one episode", _learner_cases(_SEVERAL[:1], [([0, 1, 1, 2, 0, 3], TERMINATED)])),
        Part("several episodes", _learner_cases(_SEVERAL)),
        Part("time limits", _learner_cases(_LIMITED)),
    ],
    [
        replace(slips.NO_DISCOUNT, edit=("gamma=gamma", "gamma=1")),
        slips.IGNORES_TIME_LIMIT,
        replace(_EVERY_VISIT, edit=("state not in seen", "True")),
        replace(_LAST_VISIT, edit=(_EACH_VISIT, f"reversed(list({_EACH_VISIT}))")),
        Mistake(
            "Keeps only the latest return",
            "Each estimate is overwritten, not averaged, so its noise never fades.",
            edit=("updated_mean(v[state], target, counts[state])", "target"),
        ),
        Mistake(
            "Counts the new return twice",
            "The step is one over the number of returns, the new one included. With one more, the "
            "starting guess stays in the mean.",
            edit=("target, counts[state]", "target, counts[state] + 1"),
        ),
        Mistake(
            "Updates the mean before the count",
            "The count must include the new return, or a state's first return divides by zero.",
            edit=("target, counts[state]", "target, counts[state] - 1"),
        ),
        Mistake(
            "Forgets the earlier counts",
            "The first new return wipes out an estimate that already averaged several.",
            edit=("counts.copy()", "np.zeros(len(v))"),
        ),
    ],
    variations=[at(gamma=1.0), lambda case: inputs.with_rewards(case, np.trunc)],
)

EXERCISES = [
    EPISODE_RETURN,
    PLAY_EPISODE,
    UPDATED_MEAN,
    RETURNS_TO_GO,
    FIRST_VISIT_VALUES,
    CHANCE_OF_WINNING,
    EVERY_VISIT_VALUES,
    TWO_AVERAGES,
    MONTE_CARLO_EVALUATION,
]
