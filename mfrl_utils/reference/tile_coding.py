"""Semi-gradient Sarsa(λ) on tile-coded observations (Sutton and Barto, sections 9.5 and 12.7).

Q(s, a) is the sum of one weight from each tiling: that of the tile that s lies in, for a.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from mfrl_utils.arguments import count, fraction, run_index
from mfrl_utils.engine.jit import allocation_free
from mfrl_utils.engine.learner import Agent, Learner, Step
from mfrl_utils.engine.rates import PerVisit, Schedule
from mfrl_utils.engine.results import Result
from mfrl_utils.engine.runs import Options, Training, greedy_returns, train
from mfrl_utils.engine.stepping import feature_count, require_same_spaces, vectoriser
from mfrl_utils.engine.traces import empty_traces
from mfrl_utils.envs.spaces import action_range
from mfrl_utils.reference.policies import epsilon_greedy_action
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.td_lambda import erase_traces

MAX_TILES = 10_000_000
"""The most tiles in all tilings together."""


class Tiling(NamedTuple):
    """Grids over a box, each shifted from the last by a fraction of a tile."""

    low: np.ndarray
    high: np.ndarray
    tilings: int
    tiles: int
    """Along each side of the box. A grid has one more, so that it still covers it once shifted."""

    @property
    def total(self) -> int:
        return self.tilings * (self.tiles + 1) ** len(self.low)

    def same_as(self, other: "Tiling") -> bool:
        corners = np.array_equal([self.low, self.high], [other.low, other.high])
        return corners and (self.tilings, self.tiles) == (other.tilings, other.tiles)


class Coding(NamedTuple):
    grids: Tiling
    lam: float


@allocation_free
def active_tile(grids: Tiling, state: np.ndarray, tiling: int) -> int:
    """Return the number of the tile that holds the state in one tiling.

    Shifts of 1, 3, 5, ... units along the axes keep the tilings from lining up on the diagonal.
    """
    tile = tiling
    for axis in range(len(state)):
        share = (state[axis] - grids.low[axis]) / (grids.high[axis] - grids.low[axis])
        shift = tiling * (2 * axis + 1) % grids.tilings / grids.tilings
        tile = tile * (grids.tiles + 1) + int(min(max(share, 0.0), 1.0) * grids.tiles + shift)
    return tile


@allocation_free
def find_values(grids: Tiling, weights: np.ndarray, state: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` with Q(s, ·)."""
    for action in range(len(values)):
        values[action] = 0.0
    for tiling in range(grids.tilings):
        tile = active_tile(grids, state, tiling)
        for action in range(len(values)):
            values[action] += weights[tile, action]


@allocation_free
def act_on_tiles(agent: Agent[Coding], state: np.ndarray) -> int:
    """Act ε-greedily. The agent's memory is room for one state's values."""
    find_values(agent.settings.grids, agent.table, state, agent.memory)
    return epsilon_greedy_action(agent.memory, agent.epsilon.scale, agent.rng)


@allocation_free
def tile_sarsa_lambda_step(agent: Agent[Coding], step: Step) -> None:
    """Set the traces of the tiles of (S, A) to 1, and add δ e α / tilings to the weights."""
    grids, weights, values, traces = (
        agent.settings.grids,
        agent.table,
        agent.memory,
        agent.workspace,
    )
    find_values(grids, weights, step.next_state, values)
    target = one_step_target(step.reward, values[step.next_action], step.terminated, agent.gamma)
    find_values(grids, weights, step.state, values)
    for tiling in range(grids.tilings):
        traces.assign(active_tile(grids, step.state, tiling) * len(values) + step.action, 1.0)
    change = agent.alpha.scale / grids.tilings * (target - values[step.action])
    traces.credit(weights, change, agent.gamma * agent.settings.lam)


def _learner(grids: Tiling, lam: float) -> Learner[Coding]:
    return Learner(
        act_on_tiles,
        tile_sarsa_lambda_step,
        start=erase_traces,
        chooses_ahead=True,
        settings=Coding(grids, lam),
        memory=lambda weights: np.zeros(weights.shape[1]),
        workspace=empty_traces,
    )


@dataclass(frozen=True)
class TileAgents(Result):
    """What `tile_sarsa_lambda` returns: one linear agent per run."""

    weights: np.ndarray = field(repr=False)
    """Shape (runs, tiles in all tilings, actions)."""
    grids: Tiling
    observation_space: gym.Space = field(repr=False)
    actions: range

    def __post_init__(self) -> None:
        # Compiled code checks no bounds, and these may have been read from a file.
        low, high, tilings, tiles = self.grids
        sound = min(tilings, tiles) > 0 and low.shape == high.shape and np.all(low < high)
        fits = low.shape == (gym.spaces.flatdim(self.observation_space),)
        if not (sound and fits and self.weights.shape[1:] == (self.grids.total, len(self.actions))):
            raise ValueError("The weights do not fit the tilings.")

    def values(self, observation: Any, run: int = 0) -> np.ndarray:
        """Return Q(s, ·), shape (actions,)."""
        state, values = vectoriser(self.observation_space)(observation), np.zeros(len(self.actions))
        find_values(self.grids, self.weights[run_index(run, len(self.weights))], state, values)
        return values

    def act(self, observation: Any, run: int = 0) -> int:
        """Return the greedy action."""
        return self.actions[self.values(observation, run).argmax()]

    def evaluate(self, env: gym.Env, *, episodes: int = 20, seed: int | None = None) -> np.ndarray:
        """Return each run's undiscounted returns when it acts greedily, shape (runs, episodes)."""
        require_same_spaces(env, len(self.grids.low), self.actions)
        return greedy_returns(_learner(self.grids, 0.0), env, self.weights, episodes, seed)


def tile_sarsa_lambda(
    env: gym.Env,
    *,
    episodes: int,
    lam: float = 0.9,
    alpha: Schedule = 0.2,
    gamma: float = 1.0,
    epsilon: Schedule = 0.0,
    tilings: int = 16,
    tiles: int = 8,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    **options: Unpack[Options],
) -> TileAgents:
    """Sarsa(λ) with replacing traces, for observations of a few continuous numbers.

    The defaults solve MountainCar-v0 in 500 episodes. Its rewards are negative, so weights of 0 are
    optimistic, and explore with ε = 0. Where rewards are positive, raise `epsilon`.

    Args:
        env: A Gymnasium environment with discrete actions, whose observations are a `Box`.
        episodes: The number of episodes in each run.
        lam: How far back an error reaches.
        alpha: The share of an error that one step removes: a constant, one value per episode, or a
            function of the episode. Each weight moves by `alpha / tilings`.
        gamma: The discount.
        epsilon: The chance of a uniformly random action, in the same forms.
        tilings: The number of overlapping grids.
        tiles: The tiles along each axis of a grid.
        bounds: (low, high), the box to cover, which is the observation space by default. An
            observation outside it counts as the nearest one inside.
        options: `runs`, `seed`, `initial` (each weight), `keep` and `resume`; see `Options`.
    """
    if isinstance(alpha, PerVisit) or isinstance(epsilon, PerVisit):
        raise ValueError("alpha and epsilon cannot be per_visit, since tiles do not count visits.")
    grids = Tiling(*_box(env, bounds), count("tilings", tilings), count("tiles", tiles))
    if grids.total > MAX_TILES:
        raise ValueError(
            f"{tilings} tilings of {tiles} tiles along {len(grids.low)} axes make over "
            f"{MAX_TILES:,} tiles. Lower tiles or tilings, or use dqn."
        )
    earlier = options.get("resume")
    if isinstance(earlier, TileAgents) and not earlier.grids.same_as(grids):
        raise ValueError("To resume, give the same tilings, tiles and bounds as before.")
    learner, actions = _learner(grids, fraction("lam", lam)), action_range(env)
    training = Training(
        episodes=episodes, alpha=alpha, gamma=gamma, epsilon=epsilon, options=options
    )
    shape = grids.total, len(actions)
    result, weights = train(learner, env, shape, training, field="weights", vectors=True)
    return TileAgents(
        **vars(result),
        weights=weights,
        grids=grids,
        observation_space=env.observation_space,
        actions=actions,
    )


def _box(env: gym.Env, bounds: tuple[ArrayLike, ArrayLike] | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the lowest and the highest corner of the box that the tiles cover."""
    size, space = feature_count(env), env.observation_space
    if not isinstance(space, gym.spaces.Box):
        raise ValueError(f"env must have a Box observation space, not {space}. Use sarsa_lambda.")
    try:
        corners = np.array((space.low, space.high) if bounds is None else bounds, float)
        low, high = corners.reshape(2, size)
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be (low, high), each of {size} numbers.") from None
    # Some environments mark an axis as unbounded by the largest float32.
    if not (np.abs(corners).max() < 1e30 and (low < high).all()):
        raise ValueError(
            f"Tiles need a finite box, with low below high, not {low} to {high}. "
            "Give bounds=(low, high) around the observations that matter."
        )
    return low, high
