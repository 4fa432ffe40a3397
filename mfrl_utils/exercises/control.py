"""The exercises of the control lesson."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import choices, inputs, slips
from mfrl_utils.checks.authoring.exercise import Exercise, Mistake, Part
from mfrl_utils.checks.authoring.inputs import BOTH, TERMINATED, TRUNCATED, Cases, Episodes, at
from mfrl_utils.checks.authoring.learners import Loop, exposes, is_clear
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case, Lookup, Script
from mfrl_utils.checks.comparison import Distribution, OneOf
from mfrl_utils.engine.play import play
from mfrl_utils.reference.control import q_learning, sarsa
from mfrl_utils.reference.off_policy_td import off_policy_td
from mfrl_utils.reference.policies import epsilon_greedy_policy, greatest
from mfrl_utils.reference.policy_iteration import mc_control, optimistic_policy_iteration
from mfrl_utils.reference.returns import one_step_target
from mfrl_utils.reference.trace_control import sarsa_lambda

MODEL = model_answers("control")

_STUCK = Mistake(
    "Never moves to the next state",
    "The agent goes on choosing and learning as if it were still where the episode began, so no "
    "other row is ever updated. Look at which way round the state is handed on.",
    edit=("state = next_state", "next_state = state"),
)
_AFTER_TERMINATION = replace(
    slips.IGNORES_TERMINATION,
    why="Nothing follows a terminal step, so its target is the reward alone.",
    edit=("reward if terminated else ", ""),
)
_ITERATION_MISTAKES = [
    Mistake(
        "Never improves the policy",
        "The first policy is evaluated for ever, so what is learned never changes what is done.",
        edit=("episode % improve_every", "episode"),
    ),
    Mistake(
        "Improves after every episode",
        "The policy is meant to stay fixed for a whole round of episodes.",
        edit=("episode % improve_every == 0", "True"),
    ),
    Mistake(
        "Improves after the first episode",
        "The rounds are out of step: the first one is a single episode long. Episodes counted from "
        "0 complete a round one later than their number suggests.",
        edit=("episode % improve_every == 0", "episode == 0 or (episode - 1) % improve_every == 0"),
    ),
    Mistake(
        "Bootstraps from the best action",
        "Within a round Q changes but the policy does not, so the policy's action in the next "
        "state need not be the best there. Evaluation must follow the policy.",
        edit=(", policy[next_state]]", "].max()"),
    ),
    Mistake(
        "Writes to the next pair",
        "A step's reward is evidence about the pair that was just tried, not the one after it.",
        edit=("q[state, action] =", "q[next_state, policy[next_state]] ="),
    ),
    _STUCK,
]


def _iteration_cases(*rounds: tuple[int, Episodes]) -> Cases:
    """Give a case for each (improve_every, episodes), and the last again with more actions."""

    def draw(rng: np.random.Generator, every: int, shape: Episodes, actions: int = 2) -> Case:
        env, q = inputs.script(rng, shape, actions=actions), inputs.values(rng, 3, actions)
        rates = inputs.rates(rng, "gamma")
        return Case(env=env, q=q, episodes=len(shape), improve_every=every, **rates)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        clear = partial(_is_sharp, "optimistic_iteration", [])
        sharp = partial(_is_sharp, "optimistic_iteration", _ITERATION_MISTAKES)
        for every, shape in rounds:
            yield inputs.first(partial(draw, rng, every, shape), sharp if every > 1 else clear)
        yield inputs.first(
            lambda: inputs.negative("q")(Case(draw(rng, *rounds[-1], 4), gamma=1.0)), clear
        )

    return cases


def _is_sharp(name: str, mistakes: Sequence[Mistake], case: Case) -> bool:
    """Say whether a case tells these mistakes apart, and leaves no choice to rounding."""
    return exposes(case, MODEL[name], MODEL.wrong(name, mistakes)) and is_clear(case, MODEL[name])


_TWO_EPISODES = Case(
    env=Script(2, 2, [(0, [(1, 1.0, False, False), (0, 3.0, True, False)])] * 2),
    q=np.array([[0.0, -1.0], [-1.0, 2.0]]),
    episodes=2,
    improve_every=2,
    gamma=0.5,
)
# Later steps overwrite earlier ones, so each kind of ending also comes last.
_LIMITED_ROUNDS = [
    (1, [(2, TRUNCATED), (1, BOTH)]),
    (3, [(3, TRUNCATED), (3, BOTH), (3, TERMINATED), (3, TRUNCATED)]),
]

OPTIMISTIC_ITERATION = MODEL.exercise(
    "optimistic_iteration",
    [
        Part(
            "episodes that terminate",
            _iteration_cases((1, [(3, TERMINATED)] * 2), (2, [(3, TERMINATED)] * 5)),
            [_TWO_EPISODES],
        ),
        Part("time limits", _iteration_cases(*_LIMITED_ROUNDS)),
    ],
    [*_ITERATION_MISTAKES, slips.NO_DISCOUNT, *slips.endings()],
    expect=lambda env, q, **arguments: play(optimistic_policy_iteration, env, q, **arguments),
)


def _probability_cases(*patterns: list[float]) -> Cases:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern in patterns:
            epsilon = float(rng.choice([*range(5, 45), *range(56, 96)]) / 100)
            yield Case(values=rng.permutation(pattern) + inputs.number(rng), epsilon=epsilon)

    return cases


_FIRST_ONLY = "(np.arange(len(values)) == values.argmax())"
_ALMOST_TIED = Case(values=np.array([0.0, 1e-6, -2.0]), epsilon=0.3)

EPSILON_GREEDY_PROBABILITIES = MODEL.exercise(
    "epsilon_greedy_probabilities",
    [
        Part(
            "one best action",
            _probability_cases([0, 1], [0, 0, 1], [-9, 0, 1, 1.9, 2]),
            [_ALMOST_TIED],
        ),
        Part(
            "tied best actions",
            _probability_cases([0, 1, 1], [1, 1, 1, 1], [-9, 1, 2, 2, 2]),
            [Case(values=np.array([3.0, 1.0, 3.0, 0.0]), epsilon=0.2)],
        ),
    ],
    [
        replace(choices.NEVER_EXPLORES, edit=("epsilon / len(values) + (1 - epsilon) * ", "")),
        replace(choices.FIRST_TIE, edit=("values == values.max()", _FIRST_ONLY)),
        replace(
            choices.FULL_TIES_ONLY,
            edit=("values == values.max()", f"{_FIRST_ONLY} | (values.min() == values.max())"),
        ),
        replace(
            choices.SKIPS_GREEDY,
            edit=(
                "epsilon / len(values)",
                "epsilon * (others := ~greedy | greedy.all()) / others.sum()",
            ),
        ),
        replace(choices.SWAPPED, edit=("    greedy =", "    epsilon = 1 - epsilon; greedy =")),
        Mistake(
            "Gives every tied action the whole of 1 − ε",
            "The probabilities then add up to more than 1. Tied actions have to share.",
            edit=(" / greedy.sum()", ""),
        ),
        Mistake(
            "Gives every action the whole of ε",
            "The exploring draw has probability ε in all, which the actions have to share.",
            edit=(" / len(values)", ""),
        ),
    ],
    expect=lambda values, epsilon: epsilon_greedy_policy(values, epsilon=epsilon),
    variations=[at(epsilon=0.0), at(epsilon=1.0), inputs.negative("values")],
)


def _choice_cases(*patterns: list[float]) -> Cases:
    """The last pattern is played greedily, with its values below 0."""

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for pattern, epsilon in zip(patterns, (0.3, 0.7, 0.0)):
            values = rng.permutation(pattern) + (inputs.number(rng) if epsilon else -7)
            yield Case(values=values, epsilon=epsilon, rng=inputs.generator(rng))

    return cases


def _choice_distribution(values: np.ndarray, epsilon: float, rng: Any) -> Distribution:
    return Distribution.over_indices(epsilon_greedy_policy(values, epsilon=epsilon))


def _with_distribution(mistake: Mistake) -> Mistake:
    """Give a sampler's mistake its exact probabilities, which its edit could only sample."""
    twin = next(m for m in EPSILON_GREEDY_PROBABILITIES.mistakes if m.name == mistake.name)

    def act(values: np.ndarray, epsilon: float, rng: Any) -> Distribution:
        [wrong] = MODEL.wrong("epsilon_greedy_probabilities", [twin])
        return Distribution.over_indices(wrong(values, epsilon=epsilon))

    return replace(mistake, act=act)


_CHOICE_MISTAKES = [
    replace(choices.NEVER_EXPLORES, edit=("rng.random() < epsilon", "False")),
    replace(choices.FIRST_TIE, edit=("rng.choice(", "min(")),
    replace(
        choices.FULL_TIES_ONLY,
        edit=[("< epsilon", "< epsilon or values.min() == values.max()"), ("rng.choice(", "min(")],
    ),
    replace(
        choices.SKIPS_GREEDY,
        edit=[
            ("< epsilon", "< epsilon and values.min() < values.max()"),
            ("rng.integers(len(values))", "rng.choice(np.flatnonzero(values < values.max()))"),
        ],
    ),
    replace(choices.SWAPPED, edit=("< epsilon", "> epsilon")),
]

EPSILON_GREEDY = MODEL.exercise(
    "epsilon_greedy",
    [
        Part("one best action", _choice_cases([0, 1], [0, 1, 2], [0, 1, 1.99, 2])),
        Part("tied best actions", _choice_cases([1, 1], [0, 1, 1], [0, 1, 2, 2, 2])),
    ],
    [_with_distribution(mistake) for mistake in _CHOICE_MISTAKES],
    expect=_choice_distribution,
    draws=1000,
)


def _learner(
    name: str,
    loop: Loop,
    shown: Sequence[Mistake],
    others: Sequence[Mistake],
    shown_by_limits: Sequence[Mistake] = (),
) -> Exercise:
    """Return an ε-greedy learner. Its greedy cases are drawn until they tell `shown` apart."""

    def greedy(shapes: Sequence[Episodes], mistakes: Sequence[Mistake]) -> Cases:
        return lambda rng: loop.greedy_cases(rng, *shapes, unlike=MODEL.wrong(name, mistakes))

    ends = [(2, TERMINATED)], [(7, TERMINATED), (6, TERMINATED)]
    limits = [(1, TRUNCATED)], [(5, TRUNCATED), (4, BOTH), (5, TRUNCATED)]
    parts = [
        Part("episodes that terminate", greedy(ends, shown)),
        Part("time limits", greedy(limits, [*shown, *shown_by_limits])),
        Part("exploring", loop.exploring_cases, judge=loop.replay),
    ]
    wrong_choices = [
        replace(choices.NEVER_EXPLORES, edit=("epsilon=epsilon", "epsilon=0")),
        replace(choices.FIRST_TIE, edit=("rng.choice(", "min(")),
        replace(choices.DECAYS, edit=("env.reset()", "env.reset(); epsilon *= 0.99")),
    ]
    mistakes = [*shown, *shown_by_limits, *others, *wrong_choices]
    return MODEL.exercise(name, parts, mistakes, expect=loop)


_KEEP_RETURN = "first_returns[state, action] = tail"
_EVERY_VISIT = Mistake(
    "Uses every visit",
    "That is a sound method too, but this one uses a single return per pair from each episode.",
    edit=(_KEEP_RETURN, "q[state, action] += alpha * (tail - q[state, action])"),
)

MC_CONTROL = _learner(
    "mc_control",
    Loop(mc_control),
    shown=[
        _EVERY_VISIT,
        replace(
            _EVERY_VISIT,
            edit=[
                (_KEEP_RETURN, "first_returns[state, action, len(first_returns)] = tail"),
                (
                    "first_returns.items()",
                    "[(visit[:2], g) for visit, g in reversed(first_returns.items())]",
                ),
            ],
        ),
        Mistake(
            "Uses the last visit",
            "Going backwards, the first time you meet a pair is its last visit. That return is "
            "biased: it comes only from futures that never return to the pair.",
            edit=(_KEEP_RETURN, "first_returns.setdefault((state, action), tail)"),
        ),
        Mistake(
            "Adds up past rewards",
            "An action's value is about what follows it, not what came before.",
            edit=[
                ("reversed(steps)", "steps"),
                (_KEEP_RETURN, "first_returns.setdefault((state, action), tail)"),
            ],
        ),
        Mistake(
            "Discounts the first reward",
            "The reward that directly follows an action counts in full.",
            edit=("reward + gamma * tail", "gamma * (reward + tail)"),
        ),
        _STUCK,
    ],
    others=[
        slips.NO_DISCOUNT,
        *slips.STEP_SIZE,
        slips.IGNORES_TIME_LIMIT,
        Mistake(
            "Takes one first visit per state",
            "A later visit that takes another action is the first visit to that pair, and has a "
            "return of its own.",
            edit=(
                _KEEP_RETURN,
                "first_returns = {p: g for p, g in first_returns.items() if p[0] != state}; "
                + _KEEP_RETURN,
            ),
        ),
    ],
)

_CHOOSE = "epsilon_greedy(q[state], epsilon=epsilon, rng=rng)"
_HAND_ON = "state, action = next_state, next_action"
_NEXT_VALUE = "q[next_state, next_action]"
_WEIGHTS = "epsilon_greedy_probabilities(q[next_state], epsilon=epsilon)"
_AVERAGE = f"{_WEIGHTS} @ q[next_state]"
_SARSA_LOOP_MISTAKES = [
    Mistake(
        "Does not play the action that it bootstraps from",
        "The next action is chosen afresh after the update, so the one in the target was never "
        "played. Sarsa chooses it once, before the update, and uses it for both.",
        edit=(_HAND_ON, f"state = next_state; action = {_CHOOSE}"),
    ),
    replace(_STUCK, edit=(_HAND_ON, "next_state, action = state, next_action")),
    replace(_STUCK, edit=(_HAND_ON, "next_state, next_action = state, action")),
]
_AVERAGES = Mistake(
    "Bootstraps from the ε-greedy average",
    "That is the target of Expected Sarsa. It is a sound method, but not the one asked for here.",
    edit=(_NEXT_VALUE, f"({_AVERAGE})"),
)
_MAXIMISES = Mistake(
    "Bootstraps from the best action",
    "The target must use the action chosen next, even when that choice explores. Otherwise the "
    "values leave out the cost of exploring.",
    edit=(_NEXT_VALUE, "q[next_state].max()"),
)
_OLD_STATE = Mistake(
    "Bootstraps from the old state",
    "The target never looks at where the step led, so no value passes back along an episode.",
    edit=(_NEXT_VALUE, "q[state, next_action]"),
)

SARSA = _learner(
    "sarsa",
    Loop(sarsa),
    shown=[
        *_SARSA_LOOP_MISTAKES,
        Mistake(
            "Repeats its first action",
            "The next action is chosen and used in the target, but never handed on to the next "
            "step.",
            edit=(_HAND_ON, "state = next_state"),
        ),
        Mistake(
            "Chooses the next action in the old state",
            "The next action will be played in the next state, so it must be chosen from that row.",
            edit=("(q[next_state],", "(q[state],"),
        ),
        _OLD_STATE,
        Mistake(
            "Bootstraps from the old action",
            "The target values repeating the same action in the next state, which is not the "
            "policy.",
            edit=(_NEXT_VALUE, "q[next_state, action]"),
        ),
        Mistake(
            "Subtracts the next value from γ",
            "The discount should multiply the next value. Look for a mistyped operator.",
            edit=("gamma * ", "gamma - "),
        ),
    ],
    others=[slips.NO_DISCOUNT, *slips.STEP_SIZE, _AVERAGES, _MAXIMISES, *slips.endings()],
)

_OLD_ROW = Mistake(
    "Weights by the old state's policy",
    "The average is over the action taken in the next state, so it needs that state's policy.",
    edit=("(q[next_state],", "(q[state],"),
)
_PROBABILITIES = "epsilon_greedy_probabilities(q[state], epsilon=epsilon)"
_STORE_POLICY = (
    "q = q.copy()",
    "q = q.copy(); policy = [epsilon_greedy_probabilities(row, epsilon=epsilon) for row in q]",
)
_EXPECTATION_MISTAKES = [
    Mistake(
        "Reads a stale row of the policy",
        "A row is refreshed before its state's values change, and read at the next state. By then "
        "it can favour an action that is no longer the best.",
        edit=[
            _STORE_POLICY,
            (_WEIGHTS, "policy[next_state]"),
            ("weights = ", f"policy[state] = {_PROBABILITIES}; weights = "),
        ],
    ),
    Mistake(
        "Never refreshes the policy",
        "The weights are those of the initial table, so this evaluates the first policy for ever.",
        edit=[_STORE_POLICY, (_WEIGHTS, "policy[next_state]")],
    ),
    _OLD_ROW,
    Mistake(
        "Gives every action the whole of ε",
        "The weights add up to more than 1, so the values are inflated at every step.",
        edit=(" / len(values)", ""),
    ),
    Mistake(
        "Bootstraps from the best action",
        "That is Q-learning's target. Expected Sarsa also counts the exploring actions.",
        edit=("weights @ q[next_state]", "q[next_state].max()"),
    ),
]


def _recorded_cases(rng: np.random.Generator) -> Iterator[Case]:
    def draw(lengths: list[int], actions: int) -> Case:
        env = inputs.script(rng, [(n, TERMINATED) for n in lengths], actions=actions)
        steps = [step[:5] for step in env.steps(rng.integers(actions, size=11).tolist())]
        rates = inputs.rates(rng, "alpha", "gamma", "epsilon")
        return Case(q=inputs.values(rng, 3, actions), steps=steps, **rates)

    name = "expected_sarsa_updates"
    sharp = partial(exposes, reference=MODEL[name], rivals=MODEL.wrong(name, _EXPECTATION_MISTAKES))
    yield inputs.first(partial(draw, [5], 2), sharp)
    yield inputs.first(partial(draw, [6, 5], 3), sharp)


_TWO_STEPS = Case(
    q=np.array([[0.0, 0.0], [1.0, 0.0]]),
    steps=[(1, 1, 5.0, 0, True), (0, 0, 0.0, 1, False)],
    alpha=1.0,
    gamma=1.0,
    epsilon=0.5,
)

EXPECTED_SARSA_UPDATES = MODEL.exercise(
    "expected_sarsa_updates",
    [Part("the updates", _recorded_cases, [_TWO_STEPS])],
    [
        *_EXPECTATION_MISTAKES,
        slips.NO_DISCOUNT,
        replace(_AFTER_TERMINATION, edit=(" * (not terminated)", "")),
    ],
    variations=[at(epsilon=0.0), at(epsilon=1.0), at(q=np.ones((3, 3))), inputs.negative("q")],
)

_TARGET_VALUE = "target[next_state] @ q[next_state]"
_OFF_POLICY_MISTAKES = [
    Mistake(
        "Bootstraps from the behaviour's action",
        "That is Sarsa for the behaviour policy: it learns the values of b, and never consults π.",
        edit=(_TARGET_VALUE, "q[next_state, behaviour(next_state)]"),
    ),
    Mistake(
        "Bootstraps from the best action",
        "That is Q-learning, whose target policy is greedy. Here the target policy is given.",
        edit=(_TARGET_VALUE, "q[next_state].max()"),
    ),
    Mistake(
        "Averages the next values equally",
        "Each next action counts in proportion to the chance that the target policy takes it.",
        edit=(_TARGET_VALUE, "q[next_state].mean()"),
    ),
    replace(_OLD_ROW, edit=("target[next_state]", "target[state]")),
    _STUCK,
]


def _off_policy_cases(short: Episodes, long: Episodes) -> Cases:
    def draw(rng: np.random.Generator, shape: Episodes) -> Case:
        return Case(
            env=inputs.script(rng, shape, actions=3),
            q=inputs.values(rng, 3, 3),
            behaviour=Lookup(rng.permutation(3).tolist()),
            target=rng.permutation([[0.1, 0.2, 0.7], [0.6, 0.4, 0.0], [0.2, 0.5, 0.3]]),
            episodes=len(shape),
            **inputs.rates(rng, "alpha", "gamma"),
        )

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        sharp = partial(_is_sharp, "off_policy_td", _OFF_POLICY_MISTAKES)
        yield draw(rng, short)
        yield inputs.first(partial(draw, rng, long), sharp)

    return cases


def _off_policy_td(env: Script, q: np.ndarray, behaviour: Lookup, **arguments: Any) -> np.ndarray:
    # The library demands that the behaviour can take any action, so each keeps a trace of a chance.
    policy = epsilon_greedy_policy(np.eye(q.shape[1])[behaviour.table], epsilon=1e-15)
    return play(off_policy_td, env, q, behaviour=policy, **arguments)


OFF_POLICY_TD = MODEL.exercise(
    "off_policy_td",
    [
        Part(
            "episodes that terminate",
            _off_policy_cases([(2, TERMINATED)], [(5, TERMINATED), (4, TERMINATED)]),
        ),
        Part(
            "time limits",
            _off_policy_cases([(1, TRUNCATED)], [(3, TRUNCATED), (3, TRUNCATED), (3, BOTH)]),
        ),
    ],
    [*_OFF_POLICY_MISTAKES, slips.NO_DISCOUNT, *slips.STEP_SIZE, *slips.endings()],
    expect=_off_policy_td,
    variations=[at(gamma=1.0), inputs.whole_rewards],
)


def _target_cases(rng: np.random.Generator) -> Iterator[Case]:
    for actions, terminated in ((2, False), (3, False), (5, False), (2, True), (3, True)):
        ordered = np.sort(rng.choice(np.arange(5, 51), actions, replace=False)) / 10
        # The best value comes last, first and in the middle, and is once negative.
        next_values = {2: ordered, 3: -ordered, 5: np.roll(ordered, 3)}[actions]
        case = Case(reward=inputs.number(rng), next_values=next_values)
        yield Case(case, **inputs.rates(rng, "gamma"), terminated=terminated)


def _q_learning_target(next_values: np.ndarray, **step: Any) -> float:
    return one_step_target(next_value=greatest(next_values), **step)


_ONE_STEP = Case(reward=1.0, next_values=np.array([2.0, 6.0]), gamma=0.5, terminated=False)

Q_LEARNING_TARGET = MODEL.exercise(
    "q_learning_target",
    [Part("the target", _target_cases, [_ONE_STEP])],
    [
        slips.NO_DISCOUNT,
        _AFTER_TERMINATION,
        Mistake(
            "Uses the best action's number",
            "The target needs the largest value, not the position at which it stands.",
            edit=(".max()", ".argmax()"),
        ),
        Mistake(
            "Averages the next values equally",
            "That evaluates the uniform policy. The target policy here is greedy.",
            edit=(".max()", ".mean()"),
        ),
    ],
    expect=_q_learning_target,
    variations=[at(reward=0, gamma=1.0), at(next_values=np.array([-3e6, -2e6, -2e6]))],
)

Q_LEARNING = _learner(
    "q_learning",
    Loop(q_learning),
    shown=[
        _STUCK,
        Mistake(
            "Chooses the next action before the update",
            "Sarsa must, because its target needs that action. Q-learning's target does not, so it "
            "acts on the freshest values. The two differ when a step returns to the same state.",
            edit=[
                (f"action = {_CHOOSE}", "action = ahead"),
                ("env.reset()", f"env.reset(); ahead = {_CHOOSE}"),
                (
                    "target = ",
                    "ahead = epsilon_greedy(q[next_state], epsilon=epsilon, rng=rng); target = ",
                ),
            ],
        ),
        replace(_OLD_STATE, edit=("q[next_state]", "q[state]")),
    ],
    others=[
        replace(slips.NO_DISCOUNT, edit=("gamma=gamma", "gamma=1")),
        *slips.STEP_SIZE,
        replace(_AVERAGES, edit=("q[next_state]", f"np.array([{_AVERAGE}])")),
        *slips.endings("=terminated"),
    ],
)


def _double_cases(rng: np.random.Generator) -> Iterator[Case]:
    ranks = [
        ([1, 0], [0, 1], False),
        ([0, 1, 2], [2, 0, 1], False),
        ([0, 3, 1, 2], [3, 1, 0, 2], False),
        ([2, 0, 2], [0, 2, 1], False),
        ([0, 1], [1, 0], True),
    ]
    for selector, evaluator, terminated in ranks:
        yield Case(
            reward=inputs.number(rng),
            selector=np.array(selector) - rng.integers(35, 50) / 10,
            evaluator=np.array(evaluator) + rng.integers(5, 30) / 10,
            **inputs.rates(rng, "gamma"),
            terminated=terminated,
        )


def _double_targets(selector: np.ndarray, evaluator: np.ndarray, **step: Any) -> OneOf:
    values = evaluator[selector == selector.max()]
    return OneOf(sorted({one_step_target(next_value=value, **step) for value in values}))


_ONE_TABLE = Mistake(
    "One table both selects and evaluates",
    "An action that was picked for its lucky estimate is then valued by that same estimate, so the "
    "bias remains.",
    edit=("evaluator[selector.argmax()]", "selector.max()"),
)

DOUBLE_Q_TARGET = MODEL.exercise(
    "double_q_target",
    [Part("the target", _double_cases)],
    [
        _ONE_TABLE,
        replace(_ONE_TABLE, edit=("evaluator[selector.argmax()]", "evaluator.max()")),
        Mistake(
            "Swaps the two tables",
            "The selector ranks the actions and the evaluator supplies the value.",
            edit=("evaluator[selector.argmax()]", "selector[evaluator.argmax()]"),
        ),
        slips.NO_DISCOUNT,
        _AFTER_TERMINATION,
    ],
    expect=_double_targets,
    variations=[
        inputs.negative("evaluator"),
        inputs.scaled("selector", -1),
        at(reward=0, gamma=1.0),
    ],
)

_ONLY_CURRENT = Mistake(
    "Updates only the current pair",
    "The traces are kept but pass nothing back. Each TD error belongs to every pair that has a "
    "trace, in proportion to it.",
    edit=(
        "q += alpha * td_error * traces",
        "q[state, action] += alpha * td_error * traces[state, action]",
    ),
)
_FADES_BY_LAMBDA = Mistake(
    "Traces fade by λ alone",
    "An error k steps later enters the λ-return with weight (γλ)^k, so both factors are needed.",
    edit=("gamma * lam", "lam"),
)
_REPLACES = Mistake(
    "Replaces the trace",
    "This exercise asks for accumulating traces: a revisit adds to what is left of the last one.",
    edit=("+= 1", "= 1"),
)

SARSA_LAMBDA = _learner(
    "sarsa_lambda",
    Loop(sarsa_lambda, ("alpha", "gamma", "lam")),
    shown=[
        *_SARSA_LOOP_MISTAKES,
        Mistake(
            "Never clears the traces",
            "Pairs from a finished episode are credited with rewards that they had no part in.",
            edit=[
                ("        traces = np.zeros(q.shape)\n", ""),
                ("q = q.copy()", "q, traces = q.copy(), np.zeros(q.shape)"),
            ],
        ),
        _ONLY_CURRENT,
        _FADES_BY_LAMBDA,
        _REPLACES,
        Mistake(
            "Fades the traces before using them",
            "The pair just tried should get the whole of its own TD error, as in one-step Sarsa.",
            edit=[
                ("            traces *= gamma * lam\n", ""),
                ("q += ", "traces *= gamma * lam; q += "),
            ],
        ),
    ],
    shown_by_limits=[
        Mistake(
            "Keeps the traces after a time limit",
            "The last step still bootstraps, but the next episode starts afresh and owes nothing "
            "to it.",
            edit=[
                (
                    "traces = np.zeros(q.shape)",
                    "traces = np.zeros(q.shape) if terminated else traces",
                ),
                ("q = q.copy()", "q, terminated = q.copy(), True"),
            ],
        )
    ],
    others=[
        Mistake(
            "Traces last only one step",
            "The results are those of one-step Sarsa. The traces must live through an episode.",
            edit=("td_error = ", "traces = np.zeros(q.shape); td_error = "),
        ),
        slips.NO_STEP_SIZE,
        _AVERAGES,
        _MAXIMISES,
        *slips.endings(),
    ],
)

_EXPLORES = "next_values[actions[t + 1]] < next_values.max()"
_WRONG_CUTS = [
    Mistake(
        "Judges the next action after the update",
        "The action was chosen from the values before this update, and the target uses those too. "
        "They decide whether it was greedy.",
        edit=("if explores", f"if not last and {_EXPLORES}"),
    ),
    Mistake(
        "Never cuts the traces",
        "What follows an exploring action is then credited to the greedy policy's values.",
        edit=("0.0 if explores else ", ""),
    ),
    Mistake(
        "Cuts on the wrong step's action",
        "The action being updated may be anything, since its value is conditional on it. It is the "
        "next action that must be greedy for later errors to count.",
        edit=(_EXPLORES, "q[states[t], actions[t]] < q[states[t]].max()"),
    ),
    Mistake(
        "Cuts before the update",
        "This step's error looks only at the best next value, so it is sound whatever is done "
        "next. Earlier pairs should still get it.",
        edit=("traces[states", "traces *= not explores; traces[states"),
    ),
    Mistake(
        "Bootstraps from the action taken",
        "The target policy is greedy, so the error uses the best next value even when the "
        "behaviour explores.",
        edit=(
            "(reward, next_values,",
            "(reward, next_values if last else next_values[[actions[t + 1]]],",
        ),
    ),
]
_WRONG_TRACES = [
    _REPLACES,
    replace(
        _ONLY_CURRENT,
        edit=(
            "q += alpha * td_error * traces",
            "pair = states[t], actions[t]; q[pair] += alpha * td_error * traces[pair]",
        ),
    ),
    _FADES_BY_LAMBDA,
]
_CUTS_AT_TIES = Mistake(
    "Cuts at a tied action",
    "Any action that shares the largest value is greedy, not only the first of them. On a fresh "
    "table this cuts most traces for no reason.",
    edit=(_EXPLORES, "actions[t + 1] != next_values.argmax()"),
)


def _watkins_case(
    rng: np.random.Generator, q: np.ndarray, states: np.ndarray, terminated: bool
) -> Case:
    steps = len(states) - 1
    case = Case(q=q, states=states, actions=rng.integers(q.shape[1], size=steps))
    rates = inputs.rates(rng, "alpha", "gamma", "lam")
    return Case(case, rewards=inputs.values(rng, steps), **rates, terminated=terminated)


def _untied_cases(rng: np.random.Generator) -> Iterator[Case]:
    def draw(terminated: bool, steps: int = 7, actions: int = 2) -> Case:
        q, states = inputs.values(rng, 2, actions), rng.integers(2, size=steps + 1)
        return _watkins_case(rng, q, states, terminated)

    def costly() -> Case:
        return Case(
            inputs.whole_rewards(inputs.negative("q")(draw(False, actions=3))), gamma=1.0, lam=1.0
        )

    sharp = partial(_is_sharp, "watkins_updates")
    yield inputs.first(partial(draw, True), partial(sharp, _WRONG_CUTS))
    yield inputs.first(partial(draw, False), partial(sharp, _WRONG_TRACES))
    yield inputs.first(costly, partial(sharp, _WRONG_TRACES[:1]))
    yield draw(False, steps=1)


def _tied_cases(rng: np.random.Generator) -> Iterator[Case]:
    """No state recurs in these, so their ties are exact in any arithmetic."""

    def draw(terminated: bool) -> Case:
        patterns = rng.permuted(np.tile([0, 0, -1], (6, 1)), axis=1)
        return _watkins_case(
            rng, inputs.values(rng, 6, 1) + patterns, rng.permutation(6), terminated
        )

    for terminated, mistakes in ((True, [_CUTS_AT_TIES]), (False, _WRONG_CUTS[1:])):
        right, wrong = MODEL["watkins_updates"], MODEL.wrong("watkins_updates", mistakes)
        yield inputs.first(
            partial(draw, terminated), partial(exposes, reference=right, rivals=wrong)
        )


_THREE_STEPS = Case(
    q=np.array([[0.0, 0.0], [2.0, 0.0], [4.0, 0.0]]),
    states=np.array([0, 1, 2, 0]),
    actions=np.array([0, 0, 1]),
    rewards=np.array([0.0, 0.0, 8.0]),
    alpha=0.5,
    gamma=1.0,
    lam=0.5,
    terminated=True,
)

WATKINS_UPDATES = MODEL.exercise(
    "watkins_updates",
    [
        Part("one best action", _untied_cases, [_THREE_STEPS]),
        Part("tied best actions", _tied_cases),
    ],
    [
        *_WRONG_CUTS,
        *_WRONG_TRACES,
        _CUTS_AT_TIES,
        replace(_AFTER_TERMINATION, edit=("terminated and last", "False")),
        replace(
            slips.LIMIT_AS_TERMINAL,
            why="If the episode did not terminate, its last state still has value.",
            edit=("terminated and last", "last"),
        ),
    ],
)

EXERCISES = [
    OPTIMISTIC_ITERATION,
    EPSILON_GREEDY_PROBABILITIES,
    EPSILON_GREEDY,
    MC_CONTROL,
    SARSA,
    EXPECTED_SARSA_UPDATES,
    OFF_POLICY_TD,
    Q_LEARNING_TARGET,
    Q_LEARNING,
    DOUBLE_Q_TARGET,
    SARSA_LAMBDA,
    WATKINS_UPDATES,
]
