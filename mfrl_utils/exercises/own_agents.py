"""The exercises of the lesson in which students build agents of their own."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part, altered
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes, at
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Lookup, Script, copied
from mfrl_utils.checks.comparison import Distribution, Indices
from mfrl_utils.reference.tile_coding import Tiling, active_tile

MODEL = model_answers("own_agents")


def _chain_cases(rng: np.random.Generator, method: str) -> Iterator[Case]:
    groups = np.eye(2)[[0, 0, 1]]
    overlapping = np.array([[1.0, 0.0], [1.0, 0.5], [0.5, 1.0], [-0.5, 2.0]])
    for features in (np.ones((2, 1)), np.eye(2), groups, overlapping):
        states = len(features)
        onward = rng.multinomial(8, rng.dirichlet(np.ones(states + 1), states))[:, :states] / 10
        visits = np.linalg.inv(np.eye(states) - onward).T @ (1 + np.arange(states))
        case = Case(features=features, visits=visits.round(1), rewards=inputs.values(rng, states))
        yield Case(case, onward=onward, method=method, **inputs.rates(rng, "gamma"))


_A_THEN_B = Case(features=np.ones((2, 1)), visits=np.ones(2), rewards=np.full(2, 2.0))
_A_THEN_B.update(onward=np.eye(2, k=1), gamma=1.0)

SETTLED_WEIGHTS = MODEL.exercise(
    "settled_weights",
    [
        Part(name, partial(_chain_cases, method=method), [Case(_A_THEN_B, method=method)])
        for name, method in (("Monte Carlo", "mc"), ("TD", "td"))
    ],
    [
        slips.NO_DISCOUNT,
        Mistake(
            "Counts every state equally",
            "A state pulls on the weights once for each visit, so the frequent ones count more.",
            edit=(" * visits", ""),
        ),
        Mistake(
            "Gives TD the least-squares fit",
            "TD never sees the true values. Its labels come from its own estimates.",
            edit=('method == "mc"', "True"),
        ),
        Mistake(
            "Fits the rewards, not the returns",
            "Monte Carlo's label is the whole return, whose mean solves the Bellman equation.",
            edit=("weighted @ true_values", "weighted @ rewards"),
        ),
        Mistake(
            "Transposes the matrix of moves",
            "A state's label looks at where it leads, so each row belongs to the state left.",
            edit=("* onward", "* onward.T"),
        ),
    ],
    variations=[at(gamma=1.0), at(gamma=0.0)],
)


def _tile_cases(rng: np.random.Generator, outside: bool) -> Iterator[Case]:
    for tilings, tiles in ((1, 2), (2, 1), (3, 4), (4, 3), (8, 8), (5, 2)):
        low = rng.integers(-4, 4, 2).astype(float)
        high = low + tiles * rng.choice([0.5, 1.0, 2.0], 2, replace=False)
        # Well clear of every tiling's lines, where rounding would decide.
        shares = (rng.integers(tiles * tilings, size=2) + rng.choice([0.2, 0.7], 2)) / tilings
        box = Case(low=low, high=high, tilings=tilings, tiles=tiles)
        observation = (low + shares / tiles * (high - low)).round(3)
        if outside:
            axis = tilings % 2
            observation[axis] = (high + 2.5 if tiles % 2 else low - 2.5)[axis]
        yield Case(box, observation=observation)
    for corner in (low, high, high + 3) if outside else ():
        yield Case(box, observation=corner)


def _active_tiles(observation: np.ndarray, **box: Any) -> Indices:
    return Indices([active_tile(Tiling(**box), observation, k) for k in range(box["tilings"])])


_PICTURED = Case(observation=np.array([0.7, 1.2]), low=np.zeros(2), high=np.full(2, 2.0))

ACTIVE_TILES = MODEL.exercise(
    "active_tiles",
    [
        Part(
            "inside the box",
            partial(_tile_cases, outside=False),
            [Case(_PICTURED, tilings=2, tiles=2)],
        ),
        Part("on its edge and outside", partial(_tile_cases, outside=True)),
    ],
    [
        Mistake(
            "Gives every tiling the same numbers",
            "Each tiling needs weights of its own, so its numbers start after the last one's.",
            edit=("k * width**2 + ", ""),
        ),
        Mistake(
            "Leaves out the spare row and column",
            "A shifted tiling is one tile wider than the box. Otherwise two tiles share a number.",
            edit=("tiles + 1", "tiles"),
        ),
        Mistake(
            "Shifts both axes alike",
            "The tilings then slide along one diagonal, and learning spreads in a streak.",
            edit=("3 * k % tilings", "k"),
        ),
        Mistake(
            "Shifts by more than a tile",
            "Without the remainder, the later tilings slide off the box.",
            edit=(" % tilings", ""),
        ),
        Mistake(
            "Does not clip",
            "An observation outside the box then lands in another row, or in another tiling.",
            edit=(".clip(0, 1)", ""),
        ),
        Mistake(
            "Swaps the two axes",
            "That would learn as well, but here the first coordinate counts in whole rows.",
            edit=("i * width + j", "j * width + i"),
        ),
    ],
    expect=_active_tiles,
)


def _update_cases(rng: np.random.Generator) -> Iterator[Case]:
    for rows, tilings, actions in ((2, 1, 2), (3, 2, 1), (3, 3, 2), (6, 4, 3)):
        case = Case(weights=inputs.values(rng, rows, actions), action=(tilings + 1) % actions)
        case.update(active=rng.permutation(rows)[:tilings], target=inputs.number(rng))
        yield Case(case, **inputs.rates(rng, "alpha"))


_THREE_TILES = Case(weights=np.array([[1.0], [5.0], [3.0]]), active=np.array([0, 2]), action=0)
_UNDIVIDED = Mistake(
    "Does not divide by the number of tilings",
    "All the active weights move, so the estimate moves that many times too far, and can diverge.",
    edit=(" / len(active)", ""),
)

TILE_UPDATE = MODEL.exercise(
    "tile_update",
    [Part("the new weights", _update_cases, [Case(_THREE_TILES, target=8.0, alpha=0.5)])],
    [
        Mistake(
            "Gives each tile an error of its own",
            "Each weight then heads for the whole target, although the estimate is their sum.",
            edit=(".sum()", ""),
        ),
        Mistake(
            "Averages the active weights",
            "The estimate is the sum of the active weights. It is the step that is shared out.",
            edit=(".sum()", ".mean()"),
        ),
        _UNDIVIDED,
        Mistake(
            "Updates every action",
            "The step says nothing about the actions that were not taken.",
            edit=("new[active, action]", "new[active]"),
        ),
    ],
    variations=[at(alpha=1.0, target=0)],
)


def _exploring_cases(rng: np.random.Generator) -> Iterator[Case]:
    fade = 4 * int(rng.integers(2, 30))
    settings = (0, 2, 0.1, 1), (1, 1, 0.0, 2), (fade // 4, 3, 0.2, fade), (3 * fade, 4, 0.4, fade)
    for step, actions, epsilon, length in (*settings, (fade, 2, 0.0, fade), (3, 2, 0.5, 4)):
        case = Case(step=step, actions=actions, epsilon=epsilon, fade=length)
        yield Case(case, rng=inputs.generator(rng))


def _exploring(step: int, actions: int, epsilon: float, fade: int, **_: Any) -> Distribution:
    chance = float(np.interp(step, [0, fade], [1, epsilon]))
    return Distribution([None, *range(actions)], [1 - chance] + [chance / actions] * actions)


def _unfloored(step: int, epsilon: float, fade: int, actions: int, **_: Any) -> Distribution:
    return _exploring(1, actions, max(1 - (1 - epsilon) * step / fade, 0), 1)


EXPLORING_ACTION = MODEL.exercise(
    "exploring_action",
    [Part("the chances", _exploring_cases)],
    [
        Mistake(
            "Lets ε go on falling",
            "After the fall, ε stays at its last value. Otherwise the agent stops exploring.",
            _unfloored,
            edit=("min(step / fade, 1)", "step / fade"),
        ),
        Mistake(
            "Uses the last ε from the start",
            "At first the values mean nothing, so the agent should begin by exploring always.",
            altered(_exploring, step=lambda case: case["fade"]),
            edit=("< chance", "< epsilon"),
        ),
    ],
    expect=_exploring,
    draws=1000,
)


def _explorer(rng: np.random.Generator, steps: int, actions: int, exploring: bool) -> Lookup:
    """Explore at two steps in three, with every action in turn, or never."""
    choices = [None if t % 3 == 1 else t % actions for t in rng.permutation(steps + 1).tolist()]
    return Lookup(choices if exploring else [None] * (steps + 1))


def _is_clear(name: str, nudge: Callable[[Any, float], Any], case: Case) -> bool:
    """Say whether a small change to the weights leaves a learner's path alone, as rounding must."""
    paths = []
    for size in (-2e-4, 2e-4):
        env = copied(case["env"])
        weights, _ = MODEL[name](**Case(case, env=env, weights=nudge(case["weights"], size)))
        paths.append((env.taken, np.concatenate(weights, axis=None)))
    (actions, weights), (other_actions, other_weights) = paths
    return actions == other_actions and np.allclose(weights, other_weights, atol=5e-3)


def _favour(weights: np.ndarray, size: float) -> np.ndarray:
    """Favour the later actions, which run along the last axis."""
    return weights + size * np.arange(weights.shape[-1])


_TILES = Lookup(np.array([[0, 3], [0, 4], [1, 4], [2, 3]]))


def _sarsa_cases(*settings: Episodes, exploring: bool) -> Cases:
    def draw(rng: np.random.Generator, episodes: Episodes, actions: int) -> Case:
        return Case(
            env=inputs.script(rng, episodes, states=4, actions=actions),
            encode=_TILES,
            explore=_explorer(rng, sum(length for length, _ in episodes), actions, exploring),
            weights=inputs.values(rng, 5, actions),
            episodes=len(episodes),
            **inputs.rates(rng, "alpha", "gamma"),
        )

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for actions, episodes in enumerate(settings, 2):
            is_clear = partial(_is_clear, "tile_sarsa", _favour)
            yield inputs.first(partial(draw, rng, episodes, actions), is_clear)

    return cases


_ONE_TILE = Case(
    env=Script(1, 2, [inputs.scripted([0, 0, 0], [-4, -8], TERMINATED)]),
    encode=Lookup(np.array([[0]])),
    explore=Lookup([None] * 3),
    weights=np.zeros((1, 2)),
)
_ONE_TILE.update(episodes=1, alpha=0.5, gamma=0.5)
_LIKE_THE_CAR = Case(_ONE_TILE, explore=Lookup([None] * 7), episodes=2, gamma=1.0)
_LIKE_THE_CAR["env"] = Script(1, 2, [inputs.scripted([0] * 4, [-1] * 3, TRUNCATED)] * 2)

_TWO = [(5, TERMINATED), (6, TERMINATED)]
_LIMITED = [(3, TRUNCATED), (2, BOTH), (3, TRUNCATED)]
_ZERO_AS_NONE = Mistake(
    "Takes action 0 for no action",
    "Python treats both 0 and None as false, so action 0 is never explored. Test for None itself.",
    edit=("action is None", "not action"),
)
_LAST_REWARD = Mistake(
    "Records only the last reward",
    "An episode's total adds up the rewards of all its steps.",
    edit=("total + reward", "reward"),
)

TILE_SARSA = MODEL.exercise(
    "tile_sarsa",
    [
        Part("greedy steps", _sarsa_cases([(2, TERMINATED)], _TWO, exploring=False), [_ONE_TILE]),
        Part("exploring steps", _sarsa_cases([(3, TERMINATED)], _TWO, exploring=True)),
        Part(
            "time limits", _sarsa_cases([(1, TRUNCATED)], _LIMITED, exploring=True), [_LIKE_THE_CAR]
        ),
    ],
    [
        *slips.endings(),
        slips.NO_DISCOUNT,
        _UNDIVIDED,
        _ZERO_AS_NONE,
        _LAST_REWARD,
        Mistake(
            "Bootstraps from the best action",
            "That is Q-learning. Sarsa values the action that it will really take next.",
            edit=("next_values[next_action]", "next_values.max()"),
        ),
        Mistake(
            "Chooses again after the update",
            "The action in the target is the one to take, even if the update has changed the best.",
            edit=(
                "= next_active, next_action",
                "= next_active, choose(weights[next_active].sum(axis=0), step)",
            ),
        ),
        Mistake(
            "Never moves to the next state",
            "Every update of an episode then goes to the tiles of its first state.",
            edit=("= next_active, next_action", "= active, next_action"),
        ),
        Mistake(
            "Counts steps afresh in each episode",
            "The count runs on across episodes. Otherwise ε starts again from 1 in each of them.",
            edit=(
                "active, total = encode(env.reset()[0]),",
                "active, step, total = encode(env.reset()[0]), 0,",
            ),
        ),
    ],
)


def _network(rng: np.random.Generator, d: int, h: int, m: int) -> tuple:
    """On features with one decimal, no total is 0: only the biases have a third decimal."""
    w1, b1 = inputs.values(rng, h, d), np.abs(inputs.values(rng, h)) * (-1) ** np.arange(h)
    return w1, (b1 + 0.005).round(3), inputs.values(rng, m, h), inputs.values(rng, m)


def _features(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.integers(2, 10, shape) * rng.choice([-1, 1], shape) / 10


def _gradient_cases(*shapes: tuple[int, int, int, int]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for batch, d, h, m in shapes:
            case = Case(features=_features(rng, batch, d), weights=_network(rng, d, h, m))
            actions = (1 + rng.permutation(batch)) % m
            yield Case(case, actions=actions, targets=inputs.values(rng, batch))

    return cases


_SMALL = Case(actions=np.array([0]), targets=np.array([4.5]))
_SMALL["weights"] = tuple(map(np.array, ([[1.0, -1], [2, 1]], [0.0, -1], [[3.0, 2]], [0.5])))
# The second puts a unit's total at exactly 0.
_SMALL_GRADIENTS = [Case(_SMALL, features=np.array([[1.0, last]])) for last in (2.0, 1.0)]

LOSS_GRADIENT = MODEL.exercise(
    "loss_gradient",
    [
        Part("one transition", _gradient_cases((1, 1, 2, 2), (1, 3, 4, 3)), _SMALL_GRADIENTS),
        Part("a batch", _gradient_cases((2, 1, 1, 1), (2, 2, 2, 2), (3, 3, 3, 3), (5, 3, 4, 2))),
    ],
    [
        Mistake(
            "Has the wrong sign",
            "A gradient points uphill, to a larger loss. It is Adam that steps the other way.",
            edit=("outputs[rows, actions] - targets", "targets - outputs[rows, actions]"),
        ),
        Mistake(
            "Sums over the batch",
            "The loss is a mean, so its gradient does not grow with the batch.",
            edit=(" / len(actions)", ""),
        ),
        Mistake(
            "Passes the gradient through units that are off",
            "A small change to the weights of a unit that is off changes nothing.",
            edit=(" * (hidden > 0)", ""),
        ),
        Mistake(
            "Pulls every action towards the target",
            "A transition says something only about the action that was taken.",
            edit=(
                "by_output[rows, actions] = (outputs[rows, actions] - targets)",
                "by_output = (outputs - targets[:, None])",
            ),
        ),
        Mistake(
            "Divides the biases' derivatives by B twice",
            "The errors have been divided by the size of the batch already, so their rows add up.",
            edit=(".sum(axis=0)", ".mean(axis=0)"),
        ),
    ],
)


def _batch_cases(rng: np.random.Generator) -> Iterator[Case]:
    for flags, d, h, m in (
        ([0], 1, 2, 2),
        ([1, 1], 2, 1, 1),
        ([0, 1], 2, 2, 2),
        ([0, 1, 0, 0], 3, 4, 3),
    ):
        size = len(flags)
        features, next_features = _features(rng, 2, size, d)
        actions, rewards = rng.permutation(size) % m, inputs.values(rng, size)
        batch = features, actions, rewards, next_features, np.array(flags, bool)
        networks = Case(weights=_network(rng, d, h, m), target_weights=_network(rng, d, h, m))
        yield Case(networks, batch=batch, **inputs.rates(rng, "gamma"))


def _costly(case: Case) -> Case:
    """Make the frozen network's values negative, and the discount 1."""
    w1, b1, w2, b2 = case["target_weights"]
    return Case(case, target_weights=(w1, b1, -np.abs(w2), -np.abs(b2)), gamma=1.0)


DQN_GRADIENT = MODEL.exercise(
    "dqn_gradient",
    [Part("the gradient", _batch_cases)],
    [
        slips.NO_DISCOUNT,
        replace(
            slips.IGNORES_TERMINATION,
            why="The network gives a terminal observation some value, but nothing follows it.",
            edit=("np.where(terminated, 0, best)", "best"),
        ),
        Mistake(
            "Takes its targets from the online weights",
            "The targets then move with every update, which the frozen copy is there to stop.",
            edit=("next_features, target_weights)", "next_features, weights)"),
        ),
        Mistake(
            "Differentiates the frozen network",
            "The estimate that is being corrected is the online network's.",
            edit=("targets, weights)", "targets, target_weights)"),
        ),
        Mistake(
            "Bootstraps from the state that it left",
            "A target looks one step ahead, so it needs the next state's features.",
            edit=("q_values(next_features", "q_values(features"),
        ),
        Mistake(
            "Takes one maximum over the whole batch",
            "Each transition has a next state of its own, so each row needs its own maximum.",
            edit=(".max(axis=1)", ".max()"),
        ),
    ],
    variations=[_costly],
)


def _adam_cases(rng: np.random.Generator, first: bool) -> Iterator[Case]:
    for shape, count in (((1,), 2), ((3,), 7), ((2, 2), 2000)):
        weight, gradient, mean, root = inputs.values(rng, 4, *shape)
        means = Case(mean=mean, square=(root**2).round(2), count=count)
        if first:
            means = Case(mean=np.zeros(shape), square=np.zeros(shape), count=1)
        yield Case(means, weight=weight, gradient=gradient, **inputs.rates(rng, "alpha"))


_FIRST_STEP = Case(weight=np.ones(1), gradient=np.array([10.0]), mean=np.zeros(1))
_FIRST_STEP.update(square=np.zeros(1), count=1, alpha=0.5)

ADAM_STEP = MODEL.exercise(
    "adam_step",
    [
        Part("the first update", partial(_adam_cases, first=True), [_FIRST_STEP]),
        Part("later updates", partial(_adam_cases, first=False)),
    ],
    [
        Mistake(
            "Steps uphill",
            "The gradient points to a larger loss, so the step goes against it.",
            edit=("weight - alpha", "weight + alpha"),
        ),
        Mistake(
            "Leaves out the corrections",
            "Both means start at 0 and fill at different speeds, so early steps are too large.",
            edit=[(" / (1 - 0.999**count)", ""), (" / (1 - 0.9**count)", "")],
        ),
        Mistake(
            "Returns the corrected means",
            "The next update would then correct them a second time.",
            edit=(
                "size, mean, square",
                "size, mean / (1 - 0.9**count), square / (1 - 0.999**count)",
            ),
        ),
        Mistake(
            "Leaves out the square root",
            "The mean of the squares has the size of g². The step must be divided by that of g.",
            edit=("np.sqrt", ""),
        ),
        Mistake(
            "Puts the small constant under the root",
            "There it acts as 0.0001, and shrinks the step wherever a derivative is small.",
            edit=(")) + 1e-8", ") + 1e-8)"),
        ),
    ],
    variations=[inputs.scaled("gradient", factor) for factor in (0.0, 1e-8, 1e-4, 100)],
)


def _replay_cases(rng: np.random.Generator) -> Iterator[Case]:
    late = int(rng.integers(6, 50))
    for stored, capacity, size in ((1, 3, 2), (3, 5, 1), (2, 2, 3), (late, 1, 1), (late, 3, 2)):
        yield Case(stored=stored, rng=inputs.generator(rng), capacity=capacity, size=size)


def _batches(rows: range, size: int) -> Distribution:
    batches = [list(batch) for batch in product(rows, repeat=size)]
    return Distribution(batches, [1 / len(batches)] * len(batches))


def _replayed(stored: int, capacity: int, size: int, **_: Any) -> Distribution:
    return _batches(range(stored)[-capacity:], size)


REPLAY_ROWS = MODEL.exercise(
    "replay_rows",
    [Part("the rows", _replay_cases)],
    [
        Mistake(
            "Ignores the capacity",
            "The oldest transitions then never leave, and taking out replay would change nothing.",
            altered(_replayed, capacity=lambda case: case["stored"]),
            edit=("max(stored - capacity, 0)", "0"),
        ),
        Mistake(
            "Keeps the oldest transitions",
            "Once the buffer is full, the agent would never learn from anything new.",
            altered(_replayed, stored=lambda case: min(case["stored"], case["capacity"])),
            edit=("max(stored - capacity, 0), stored", "0, min(stored, capacity)"),
        ),
        Mistake(
            "Draws rows before the first",
            "Until the buffer is full, its oldest row is 0. A negative row counts from the end "
            "of the memory, which is still empty.",
            lambda stored, capacity, size, rng: _batches(range(stored - capacity, stored), size),
            edit=("max(stored - capacity, 0)", "stored - capacity"),
        ),
    ],
    expect=_replayed,
    draws=400,
)


def _nudge_network(weights: tuple, size: float) -> tuple:
    w1, b1, w2, b2 = weights
    return w1, b1 + size, w2, _favour(b2, size)


def _dqn_cases(*settings: tuple[Episodes, int, int, int], exploring: bool = True) -> Cases:
    """Each setting is the episodes, the size of a batch, `update_every` and `target_every`."""

    def draw(rng: np.random.Generator, episodes: Episodes, size: int, *periods: int) -> Case:
        # The longest runs stop in the middle of an episode.
        steps = min(sum(length for length, _ in episodes), 14)
        batches = [np.append(rng.integers(t + 1, size=size - 1), t) for t in range(steps)]
        return Case(
            env=inputs.script(rng, episodes, states=3, actions=2),
            encode=Lookup(_features(rng, 3, 2)),
            explore=_explorer(rng, steps, 2, exploring),
            replay=Lookup([None, *batches]),
            weights=_network(rng, 2, 3, 2),
            steps=steps,
            **inputs.rates(rng, "alpha", "gamma"),
            **dict(zip(("update_every", "target_every"), periods)),
        )

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for setting in settings:
            is_clear = partial(_is_clear, "train_dqn", _nudge_network)
            yield inputs.first(partial(draw, rng, *setting), is_clear)

    return cases


_ONE_STEP = Case(
    env=Script(1, 1, [inputs.scripted([0, 0], [5], TERMINATED)]),
    encode=Lookup(np.ones((1, 1))),
    explore=Lookup([None, None]),
    replay=Lookup([None, np.array([0])]),
    weights=(np.ones((1, 1)), np.ones(1), np.ones((1, 1)), np.ones(1)),
)
_ONE_STEP.update(steps=1, alpha=0.5, gamma=1.0, update_every=1, target_every=1)
# The first update changes the greedy action, long before the frozen copy hears of it.
_CHANGE_OF_MIND = Case(_ONE_STEP, steps=2, target_every=5, explore=Lookup([None] * 3))
_CHANGE_OF_MIND.update(
    env=Script(1, 2, [inputs.scripted([0, 0], [-5], TERMINATED)] * 2),
    replay=Lookup([None, np.array([0]), np.array([1])]),
    weights=(np.ones((1, 1)), np.ones(1), np.ones((2, 1)), np.array([0.5, 0.0])),
)

TRAIN_DQN = MODEL.exercise(
    "train_dqn",
    [
        Part(
            "probes of one step",
            _dqn_cases(([(1, TERMINATED)] * 2, 1, 1, 1), ([(1, TERMINATED)] * 6, 2, 1, 1)),
            [_ONE_STEP],
        ),
        Part(
            "probes that bootstrap",
            _dqn_cases(([(2, TERMINATED)] * 2, 1, 1, 1), (_TWO, 2, 1, 1), exploring=False),
        ),
        Part("time limits", _dqn_cases(([(2, TRUNCATED)] * 2, 1, 1, 1), (_LIMITED, 2, 1, 1))),
        Part(
            "updates and refreshes at intervals",
            _dqn_cases(([(5, TERMINATED)], 1, 1, 2), (_TWO, 2, 3, 2), (_TWO * 2, 3, 2, 5)),
            [_CHANGE_OF_MIND],
        ),
    ],
    [
        *slips.endings("next_x, terminated)"),
        _ZERO_AS_NONE,
        _LAST_REWARD,
        Mistake(
            "Never refreshes the frozen copy",
            "The targets then bootstrap from the starting weights for ever.",
            edit=("(t + 1) % target_every == 0", "False"),
        ),
        Mistake(
            "Shares the weights after the first refresh",
            "Assignment gives one list a second name. From then on, every update changes the "
            "target network too.",
            edit=("online.copy()", "online"),
        ),
        Mistake(
            "Takes its targets from the online weights",
            "The frozen copy is unused, or is refreshed at every step, so the targets keep moving.",
            edit=("online, frozen, gamma", "online, online, gamma"),
        ),
        Mistake(
            "Acts with the frozen copy",
            "The frozen copy is only for targets. The agent acts on all that it has learned.",
            edit=("q_values(x, online)", "q_values(x, frozen)"),
        ),
        Mistake(
            "Gives Adam the number of steps",
            "Its corrections depend on how often its means have been updated.",
            edit=("count=count", "count=t + 1"),
        ),
        Mistake(
            "Forgets Adam's means",
            "They carry over from one update to the next. Otherwise only a gradient's sign counts.",
            edit=("online[k], means[k], squares[k] =", "online[k], _, _ ="),
        ),
        Mistake(
            "Keeps the step size constant",
            "The policy then never settles, and a good one may be lost just before the end.",
            edit=("alpha=rate", "alpha=alpha"),
        ),
        Mistake(
            "Never moves to the next state",
            "Every transition of an episode is then stored as leaving its first state.",
            edit=("x, total = next_x,", "x, total = x,"),
        ),
    ],
)

EXERCISES = [
    SETTLED_WEIGHTS,
    ACTIVE_TILES,
    TILE_UPDATE,
    EXPLORING_ACTION,
    TILE_SARSA,
    LOSS_GRADIENT,
    DQN_GRADIENT,
    ADAM_STEP,
    REPLAY_ROWS,
    TRAIN_DQN,
]
