"""Where Monte Carlo and TD(0) settle when all the episodes so far are replayed for ever."""

from typing import NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.engine.arguments import count, fraction, policy_table
from mfrl_utils.engine.jit import jitable
from mfrl_utils.engine.rates import Rate, per_visit
from mfrl_utils.engine.runs import Options, PredictionResult, predict
from mfrl_utils.engine.stepping import Env
from mfrl_utils.envs.spaces import table_shape
from mfrl_utils.envs.table import Random
from mfrl_utils.reference.monte_carlo import mc_prediction
from mfrl_utils.reference.policies import sample_action

MAX_LINKS = 12_500_000
"""The most pairs of states that solving may link. They take 200 MB, and fit any 5,000 states."""
_TOO_LINKED = f"env is too large for batch_td: it links over {MAX_LINKS:,} pairs. Use td_zero."


def batch_mc(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """Return the limit of batch Monte Carlo: the mean return over every visit to each state.

    A state that was never visited keeps its `initial` value. The arguments are those of `td_zero`.
    """
    return mc_prediction(
        env, policy, episodes=episodes, alpha=per_visit(), gamma=gamma, visits="every", **options
    )


class Tally(NamedTuple):
    """The steps seen so far. Setting each state's total TD error to 0 gives the equations

    (exits[s] + Σ_j moves[s, j]) V(s) = paid[s] + Σ_j moves[s, j] V(j).
    """

    moves: dict[int, float]  # At s * states + j: γ for each step s → j that did not terminate.
    exits: np.ndarray  # 1 for each step from s that terminated, and 1 - γ for any other.
    paid: np.ndarray
    initial: np.ndarray
    played: np.ndarray  # One number: how many episodes.


@jitable
def empty_tally(v: np.ndarray) -> Tally:
    size = len(v)
    moves = {0: 0.0}  # An entry tells Numba the types.
    return Tally(moves, np.zeros(size), np.zeros(size), v.copy(), np.zeros(1, np.int64))


@jitable
def _chain_by_state(keys: list[int], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the place of each state's last key, and of the one before each key; -1 if none."""
    last, before = np.zeros(size, np.int64), np.zeros(len(keys), np.int64)
    last.fill(-1)
    for place, key in enumerate(keys):
        before[place], last[key // size] = last[key // size], place
    return last, before


@jitable
def solve_tally(tally: Tally, v: np.ndarray) -> None:
    """Write the solution of the tally's equations into `v`, by eliminating one state at a time.

    Weights are only ever added, so they lose nothing to cancellation however long the episodes
    are, and a state whose value the equations leave open has a total weight of exactly 0.
    """
    size, keys = len(v), list(tally.moves)
    last, before = _chain_by_state(keys, size)
    exits, paid = tally.exits.copy(), tally.paid.copy()
    # Once the states before k are eliminated, links `first[k]` to `first[k + 1]` are its moves.
    first, targets, weights = np.zeros(size + 1, np.int64), [0], [0.0]
    first[0] = 1  # Link 0 only tells Numba the types.
    row, totals = np.zeros(size), np.zeros(size)
    for i in range(size):
        low, high, place = i, i, last[i]
        while place >= 0:
            j = keys[place] % size
            row[j] = tally.moves[keys[place]]
            low, high, place = min(low, j), max(high, j), before[place]
        for k in range(low, i):
            if row[k] > 0:
                share, row[k] = row[k] / totals[k], 0.0
                exits[i] += share * exits[k]
                paid[i] += share * paid[k]
                for link in range(first[k], first[k + 1]):
                    row[targets[link]] += share * weights[link]
                    high = max(high, targets[link])
        totals[i], row[i] = exits[i], 0.0
        for j in range(i + 1, high + 1):
            if row[j] > 0:
                targets.append(j)
                weights.append(row[j])
                totals[i], row[j] = totals[i] + row[j], 0.0
        first[i + 1] = len(targets)
        if len(targets) > MAX_LINKS:
            raise ValueError(_TOO_LINKED)
        if totals[i] == 0:  # The batch never leaves i, or always comes back to it.
            totals[i] = exits[i] = 1.0
            paid[i] = tally.initial[i] if abs(paid[i]) < 1e-9 else paid[i] * np.inf
    for k in range(size - 1, -1, -1):
        for link in range(first[k], first[k + 1]):
            paid[k] += weights[link] * v[targets[link]]
        v[k] = paid[k] / totals[k]


@jitable
def tally_episode(env: Env, rng: Random, tally: Tally, policy: np.ndarray, gamma: float) -> None:
    state = env.reset()
    while True:
        next_state, reward, terminated, truncated = env.step(sample_action(policy[state], rng))
        onward = 0.0 if terminated else gamma
        key = state * len(tally.exits) + next_state
        tally.moves[key] = tally.moves.get(key, 0.0) + onward
        tally.exits[state] += 1 - onward
        tally.paid[state] += reward
        if terminated or truncated:
            return
        state = next_state


@jitable
def batch_td_episode(
    env: Env,
    rng: Random,
    v: np.ndarray,
    tally: Tally,
    alpha: Rate,
    epsilon: Rate,
    policy: np.ndarray,
    gamma: float,
    reported: np.ndarray,
) -> None:
    tally_episode(env, rng, tally, policy, gamma)
    if reported[tally.played[0]]:
        solve_tally(tally, v)
    tally.played[0] += 1


def batch_td(
    env: gym.Env,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    gamma: float = 1.0,
    **options: Unpack[Options],
) -> PredictionResult:
    """Return the limit of batch TD(0): the exact values of the model fitted to the episodes.

    This certainty-equivalence estimate is solved for at the end, and once for each entry of
    `keep`. A state from which no step was seen keeps its `initial` value. At γ = 1, time limits
    can leave a set of states that the fitted model never leaves. If they pay, the run is marked
    as diverged; if not, their values are fixed by the `initial` value of the last of them.
    The arguments are those of `td_zero`.

    >>> walk = gym.make("mfrl/RandomWalk-v0", states=3)
    >>> batch_td(walk, episodes=1_000_000, seed=0).v.round(2)
    array([[0.25, 0.5 , 0.75]])
    """
    states, actions = table_shape(env)
    wanted = [count("keep", k) for k in options.get("keep", ())] + [count("episodes", episodes)]
    reported = np.isin(np.arange(1, episodes + 1), wanted)
    constants = (
        policy_table("policy", policy, states, actions),
        fraction("gamma", gamma),
        reported,
    )
    return predict(batch_td_episode, env, episodes, 0.0, constants, options, empty_tally)
