"""The exercises of the off-policy lesson."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mfrl_utils.checks.authoring import inputs, slips
from mfrl_utils.checks.authoring.exercise import Mistake, Part
from mfrl_utils.checks.authoring.inputs import Cases, Variation, at, scaled
from mfrl_utils.checks.authoring.learners import exposes, is_clear
from mfrl_utils.checks.authoring.model import model_answers
from mfrl_utils.checks.cases import Case
from mfrl_utils.reference.off_policy import effective_sample_size

MODEL = model_answers("off_policy")
FORBIDDEN = 2
"""The action that the targets of `_policies` never take, before any relabelling."""
# Long episodes have such weights, and they still count. Their squares fit in a float32.
_EXTREME_WEIGHTS = [scaled("weights", 1e-15), scaled("weights", 1e15)]


def _ratios(rng: np.random.Generator, present: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return different ratios, none near 1, whose products stay moderate; 0 where not `present`."""
    ratios = rng.choice([0.4, 0.6, 0.7, 0.8, 1.2, 1.5, 1.8, 2.2], len(present), replace=False)
    return np.where(present, ratios, 0.0)


def _policies(rng: np.random.Generator, states: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a target and a behaviour over three actions, with no ratio near 1."""
    targets = [[0.25, 0.75, 0], [0.3, 0.7, 0], [0.7, 0.3, 0], [0.75, 0.25, 0], [0.2, 0.8, 0]]
    behaviours = [[0.4, 0.45, 0.15], [0.5, 0.4, 0.1], [0.45, 0.5, 0.05], [0.4, 0.4, 0.2]]
    return rng.choice(targets, states), rng.choice(behaviours, states)


def _seldom(policy: str, factor: float) -> Variation:
    """Make one policy nearly always take the forbidden action, for tiny or huge weights."""

    def vary(case: Case) -> Case:
        old = case[policy]
        new = np.where(case["target"] > 0, factor * old, 1 - factor * (1 - old))
        varied = Case(case, **{policy: new})
        # A huge weight would magnify the rounding in a return whose rewards cancel.
        return (
            inputs.with_rewards(varied, np.abs) if {"rewards", "episodes"} & set(case) else varied
        )

    return vary


def _decision_part(name: str, weighted: bool) -> Part:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        (target,), (behaviour,), never = *_policies(rng, 1), FORBIDDEN
        light = int(target[:2].argmin())  # On its own, it gives a total weight below 1.
        for taken in ([1], [0, 1], [light, never], [0, 1, 1, never], [0, 0, 1, 0, 1], [never] * 2):
            labels, order = rng.permutation(3), rng.permutation(len(taken))
            # Rewards that are far apart and of one sign cannot hide a wrong weight.
            rewards = (1 + 4 * np.array(taken) + rng.integers(20, size=len(taken)) / 10).round(1)
            yield Case(
                actions=labels.argsort()[taken][order],
                rewards=rewards[order] * rng.choice([-1, 1]),
                target=target[labels],
                behaviour=behaviour[labels],
                weighted=weighted,
            )

    example = Case(actions=np.array([0, 1, 1]), rewards=np.array([2.0, 5.0, 7.0]))
    example.update(target=np.array([0.25, 0.75]), behaviour=np.array([0.5, 0.5]), weighted=weighted)
    return Part(name, cases, [example])


_NO_WEIGHTS = Mistake(
    "Leaves out the weights",
    "Every sample counts alike, so this estimates the value of the behaviour policy.",
    edit=("target[actions] / behaviour[actions]", "np.ones(len(actions))"),
)
_UPSIDE_DOWN = Mistake(
    "Has the ratio upside down",
    "An action that the behaviour takes too seldom must count for more, and this makes it count "
    "for less.",
    edit=("target[actions] / behaviour[actions]", "behaviour[actions] / target[actions]"),
)
_TARGET_ALONE = Mistake(
    "Weights by the target's probability alone",
    "The data already hold each action in proportion to the behaviour's probability, and the "
    "weight has to undo that as well.",
    edit=(" / behaviour[actions]", ""),
)
_DROPS_ZEROS = Mistake(
    "Does not count samples of weight 0",
    "In the ordinary estimate such a sample adds nothing to the total but still adds to the count. "
    "The large weights are there to balance those zeros.",
    section="Can we update the estimates one sample at a time?",
    edit=("len(weights)", "(weights > 0).sum()"),
)
_DIVIDES_BY_ZERO = Mistake(
    "Divides by a total weight of 0",
    "While no sample has any weight there is nothing to average. Zero over zero is NaN, which "
    "spoils everything computed from it.",
    edit=(" if divisor > 0 else 0.0", ""),
)
_ONE_ESTIMATE_ONLY = [
    Mistake(
        f"Always gives the {kind} estimate",
        "The two differ in their divisor: the number of samples, or their total weight.",
        edit=("if weighted", f"if {weighted}"),
    )
    for kind, weighted in (("weighted", True), ("ordinary", False))
]


IMPORTANCE_ESTIMATE = MODEL.exercise(
    "importance_estimate",
    [_decision_part("the ordinary estimate", False), _decision_part("the weighted estimate", True)],
    [*_ONE_ESTIMATE_ONLY, _NO_WEIGHTS, _UPSIDE_DOWN, _TARGET_ALONE, _DROPS_ZEROS, _DIVIDES_BY_ZERO],
    variations=[_seldom("target", 1e-12), _seldom("behaviour", 1e-3), inputs.whole_rewards],
)


def _stream_cases(rng: np.random.Generator) -> Iterator[Case]:
    for present in ([1], [0, 0], [1, 1, 1], [0, 1, 1], [0, 0, 1, 1, 0, 1, 1]):
        weights, returns = _ratios(rng, present), inputs.values(rng, len(present))
        yield Case(weights=weights, returns=returns, initial=inputs.number(rng))


_THREE_SAMPLES = Case(weights=np.array([0.0, 2, 1]), returns=np.array([5.0, 1, 4]), initial=9.0)

RUNNING_WEIGHTED_ESTIMATES = MODEL.exercise(
    "running_weighted_estimates",
    [Part("the running estimate", _stream_cases, [_THREE_SAMPLES])],
    [
        replace(_DIVIDES_BY_ZERO, edit=("if total > 0", "if True")),
        Mistake(
            "Divides the weight by the number of samples",
            "That step can exceed 1 and overshoot the return. A sample's step is its share of all "
            "the weight seen so far.",
            edit=("/ total", "/ (len(estimates) + 1)"),
        ),
        Mistake(
            "Leaves the weight out of the step",
            "A heavy sample then moves the estimate no further than one of weight 0.",
            edit=("weight / total", "1 / total"),
        ),
        Mistake(
            "Adds the weight to the total too late",
            "The total must include the present sample. Only then does the first sample with any "
            "weight replace the initial value.",
            edit=[
                ("        total += weight\n", ""),
                ("estimates.append(v)", "estimates.append(v); total += weight"),
            ],
        ),
        Mistake(
            "Ignores the initial value",
            "Until some weight arrives, the estimate is the one that the caller supplied.",
            edit=("= initial", "= 0.0"),
        ),
    ],
    variations=[*_EXTREME_WEIGHTS, inputs.whole("returns")],
)


def _record_cases(rng: np.random.Generator) -> Iterator[Case]:
    for route, present in (
        ([0, 1, 0], [1, 1, 0]),
        ([0, 1, 0], [0, 0, 1]),
        ([0, 1, 0, 2, 1, 0, 1], [1, 0, 1, 1, 1, 0, 1]),
    ):
        size = max(route) + 2
        case = Case(states=rng.permutation(size)[route], weights=_ratios(rng, present))
        yield Case(case, returns=inputs.values(rng, len(route)), size=size)


def _heavy(case: Case) -> Case:
    return Case(case, weights=1e6 * case["weights"], returns=np.abs(case["returns"]))


_SHARE_COUNT = ("/ counts[state]", "/ counts.sum()")
_SKIP_ZEROS = ("counts[state] += 1", "if weight == 0: continue\n        counts[state] += 1")

ORDINARY_STATE_MEANS = MODEL.exercise(
    "ordinary_state_means",
    [Part("the mended function", _record_cases)],
    [
        Mistake(
            "Has both faults still",
            "Both concern the divisor. Ask which samples each state's estimate is the mean of.",
            edit=[_SHARE_COUNT, _SKIP_ZEROS],
        ),
        Mistake(
            "Shares one count among the states",
            "Samples from other states then shrink this state's steps, so its estimate is no "
            "longer the mean of its own samples.",
            edit=_SHARE_COUNT,
        ),
        replace(_DROPS_ZEROS, edit=_SKIP_ZEROS),
    ],
    variations=[_heavy, inputs.whole("returns")],
)


def _episode_cases(rng: np.random.Generator) -> Iterator[Case]:
    for length, forbidden_steps in ((1, []), (3, []), (8, []), (5, [1]), (2, [1]), (5, [0, 2])):
        target, behaviour = _policies(rng, 4)
        actions, labels = rng.integers(2, size=length), rng.permutation(3)
        actions[forbidden_steps] = FORBIDDEN
        yield Case(
            states=rng.permutation(4)[[0, 1, 2, 0, 3, 3, 1, 0][:length]],
            actions=labels.argsort()[actions],
            target=target[:, labels],
            behaviour=behaviour[:, labels],
        )


_TAILS = "np.cumprod(ratios[::-1])[::-1]"

TAIL_WEIGHTS = MODEL.exercise(
    "tail_weights",
    [Part("the weights", _episode_cases)],
    [
        replace(
            _UPSIDE_DOWN, edit=[("ratios = ", "ratios = 1 / ("), ("actions]\n", "actions])\n")]
        ),
        replace(_TARGET_ALONE, edit=(" / behaviour[states, actions]", "")),
        Mistake(
            "Multiplies the ratios up to each step",
            "The return from a step depends on the actions from then on. How the episode got there "
            "makes no difference to that state's value.",
            edit=("[::-1]", ""),
        ),
        Mistake(
            "Leaves out the step's own ratio",
            "That is the weight for an action value. A state value averages over the first action "
            "too, and the behaviour chose it.",
            section="Where does the product start and end?",
            edit=(_TAILS, f"np.append({_TAILS}[1:], 1)"),
        ),
        Mistake(
            "Uses the step's own ratio alone",
            "Every later action also shaped the return, and the behaviour chose them all.",
            edit=(_TAILS, "ratios"),
        ),
        Mistake(
            "Gives every step the whole episode's weight",
            "Actions before a step do not affect its return. Their ratios add noise, and one zero "
            "among them throws away a usable tail.",
            edit=(_TAILS, "[ratios.prod()] * len(ratios)"),
        ),
    ],
    variations=[_seldom("behaviour", 0.01)],
)


def _log_cases(rng: np.random.Generator, weighted: bool) -> Iterator[Case]:
    # Each episode is its states, and the steps at which it takes the forbidden action. The long
    # log has revisits, a state whose every weight is 0, and a state that is never seen.
    short: list[Any] = [([0, 1], []), ([1, 0, 1], [])]
    long: list[Any] = [([0, 1, 0, 2], []), ([3, 1, 2], [0]), ([1, 0, 1], [1]), ([2, 0], [])]
    for size, log in ((2, short), (5, long), (5, long[::-1] + short)):
        target, behaviour = _policies(rng, size)
        names, labels, episodes = rng.permutation(size), rng.permutation(3), []
        for route, forbidden_steps in log:
            actions = rng.integers(2, size=len(route))
            actions[forbidden_steps] = FORBIDDEN
            episodes.append(
                (names[route], labels.argsort()[actions], inputs.values(rng, len(route)))
            )
        case = Case(episodes=episodes, target=target[:, labels], behaviour=behaviour[:, labels])
        yield Case(case, **inputs.rates(rng, "gamma"), weighted=weighted)


OFF_POLICY_VALUES = MODEL.exercise(
    "off_policy_values",
    [
        Part("ordinary estimates", partial(_log_cases, weighted=False)),
        Part("weighted estimates", partial(_log_cases, weighted=True)),
    ],
    [
        *_ONE_ESTIMATE_ONLY,
        slips.NO_DISCOUNT,
        replace(_NO_WEIGHTS, edit=("weights[t]", "1")),
        replace(_DROPS_ZEROS, edit=("else 1", "else weights[t] > 0")),
        replace(_DIVIDES_BY_ZERO, edit=(", where=divisors > 0", "")),
        Mistake(
            "Divides by the number of all episodes",
            "An episode that never reaches a state says nothing about it. Counting it shrinks the "
            "values of seldom-visited states towards 0.",
            edit=("(totals, divisors,", "(totals, divisors if weighted else len(episodes),"),
        ),
        Mistake(
            "Uses every visit",
            "Only a state's earliest occurrence in an episode gives a first-visit sample.",
            edit=("state not in states[:t]", "True"),
        ),
        Mistake(
            "Uses the last visit",
            "Going backwards, the first occurrence that you meet is the episode's last. Its return "
            "is biased, because it is known never to come back to the state.",
            edit=("states[:t]", "states[t + 1 :]"),
        ),
        Mistake(
            "Discounts from the episode's start",
            "The power of γ counts from the visit, so the reward just after it is not discounted.",
            edit=("* tail\n                div", "* tail * gamma**t\n                div"),
        ),
        Mistake(
            "Weights every visit by the whole episode",
            "A product starts at that state's own first visit. Earlier ratios add noise, and one "
            "zero among them throws away a usable tail.",
            section="Why do we need no model?",
            edit=("weights[t]", "weights[0]"),
        ),
        Mistake(
            "Leaves out the visit's own ratio",
            "A state value averages over the action taken at the visit too, and the behaviour "
            "chose it.",
            section="Why do we need no model?",
            edit=("weights[t]", "[*weights, 1][t + 1]"),
        ),
    ],
    variations=[
        at(gamma=1.0),
        inputs.whole_rewards,
        _seldom("target", 1e-6),
        _seldom("behaviour", 0.01),
    ],
)


def _weight_cases(rng: np.random.Generator) -> Iterator[Case]:
    for present in ([1], [1, 1], [1, 0, 1, 1], [1, 1, 1, 0, 0, 1, 1], [0, 0]):
        yield Case(weights=_ratios(rng, rng.permutation(present)))


EFFECTIVE_EPISODES = MODEL.exercise(
    "effective_episodes",
    [Part("the effective size", _weight_cases, [Case(weights=np.array([4.0, 0, 1, 1]))])],
    [
        Mistake(
            "Does not square the total",
            "Doubling every weight leaves the estimate as it was, so it must not change its worth.",
            edit=(".sum() ** 2", ".sum()"),
        ),
        Mistake(
            "Assumes that the weights add up to 1",
            "The reciprocal of the sum of squares is right only for weights scaled to total 1.",
            edit=("weights.sum() ** 2", "1"),
        ),
        Mistake(
            "Returns a share of the sample",
            "The result is a number of episodes: n equal weights are worth n, not 1.",
            edit=("/ squares", "/ squares / len(weights)"),
        ),
        replace(_DIVIDES_BY_ZERO, edit=(" if squares > 0 else 0.0", "")),
    ],
    expect=effective_sample_size,
    variations=_EXTREME_WEIGHTS,
)


def _reward_cases(rng: np.random.Generator) -> Iterator[Case]:
    for present in ([1], [1, 1], [0, 1, 0], [1, 1, 1, 1], [1, 1, 0, 1, 1]):
        ratios, rewards = _ratios(rng, present), inputs.values(rng, len(present))
        yield Case(ratios=ratios, rewards=rewards, **inputs.rates(rng, "gamma"))


def _large_ratios(case: Case) -> Case:
    return Case(case, ratios=100 * case["ratios"], rewards=np.abs(case["rewards"]))


_TWO_STEPS = Case(ratios=np.array([2.0, 0.5]), rewards=np.array([1.0, 8.0]), gamma=0.5)
_RECURSION = "ratios[t] * (rewards[t] + gamma * tail)"

PER_DECISION_RETURNS = MODEL.exercise(
    "per_decision_returns",
    [Part("the returns", _reward_cases, [_TWO_STEPS])],
    [
        slips.NO_DISCOUNT,
        Mistake(
            "Gives every reward the whole product",
            "That is the ordinary estimate. It is unbiased too, but each reward carries the noise "
            "of actions that came after it.",
            edit=(
                f"= returns[t] = {_RECURSION}",
                "= rewards[t] + gamma * tail; returns[t] = ratios[t:].prod() * tail",
            ),
        ),
        Mistake(
            "Gives each reward its own ratio alone",
            "Earlier actions decided in which state the reward was earned, so they need correcting "
            "as well.",
            edit=(_RECURSION, "ratios[t] * rewards[t] + gamma * tail"),
        ),
        Mistake(
            "Leaves out the ratio of the action that earned the reward",
            "A reward depends on the action just before it, which the behaviour chose.",
            edit=(_RECURSION, "rewards[t] + gamma * ratios[t] * tail"),
        ),
        Mistake(
            "Starts every product at the episode's first step",
            "The return from a step takes that step's state as given, so its products start there.",
            edit=("return returns", "return returns * np.cumprod([1, *ratios[:-1]])"),
        ),
    ],
    variations=[at(gamma=1.0), inputs.whole_rewards, _large_ratios],
)


def _window_part(name: str, expected: bool) -> Part:
    def cases(rng: np.random.Generator) -> Iterator[Case]:
        shapes = (1, [1] * 3), (2, [1] * 5), (3, [1, 1, 0, 1, 1, 1, 1]), (6, [1] * 4), (2, [1])
        for n, present in shapes:
            yield Case(ratios=_ratios(rng, present), n=n, expected=expected)

    return Part(name, cases, [Case(ratios=np.array([7.0, 2, 3, 5]), n=2, expected=expected)])


N_STEP_WEIGHTS = MODEL.exercise(
    "n_step_weights",
    [_window_part("Sarsa", False), _window_part("Expected Sarsa", True)],
    [
        Mistake(
            "Includes the ratio of the action being valued",
            "An action value takes its own action as given, whoever chose it, so that choice needs "
            "no correction.",
            edit=("[t + 1 :", "[t :"),
        ),
        Mistake(
            "Leaves out Sarsa's last action",
            "Sarsa bootstraps from the action that the behaviour chose n steps on. Uncorrected, "
            "that choice pulls the target towards the behaviour's value.",
            edit=("if expected", "if True"),
        ),
        Mistake(
            "Corrects an action that Expected Sarsa does not use",
            "Expected Sarsa averages over its last action under the target policy. The ratio of "
            "the action really taken there only adds noise.",
            edit=("if expected", "if False"),
        ),
        Mistake(
            "Ends both products one step early",
            "The last action on which each target depends goes uncorrected. Remember that the "
            "formula's upper limit is included.",
            edit=("last + 1]", "last]"),
        ),
        Mistake(
            "Ends both products one step late",
            "The extra action comes after everything in the target, so its ratio only adds noise.",
            edit=("last + 1]", "last + 2]"),
        ),
    ],
    variations=[scaled("ratios", 100)],
)

_NOT_GREEDY = "action != q[state].argmax()"
_ADD_WEIGHT = "totals[state, action] += weight"
_WRONG_STOPS = [
    slips.NO_DISCOUNT,
    Mistake(
        "Carries on past a non-greedy action",
        "The greedy policy would never take it, so every earlier step has weight 0. Using those "
        "steps mixes the behaviour's blunders into the values.",
        edit=(_NOT_GREEDY, "False"),
    ),
    Mistake(
        "Stops before updating the non-greedy action",
        "An action value takes its own action as given, so that pair's return is a fair sample. "
        "Without it, an action that looks bad can never recover.",
        edit=[
            (_NOT_GREEDY, "False"),
            (_ADD_WEIGHT, f"if {_NOT_GREEDY}: break\n            {_ADD_WEIGHT}"),
        ],
    ),
    Mistake(
        "Judges the action by the values before the update",
        "The update can change which action is greedy, and the target is the latest greedy policy.",
        edit=[
            (_NOT_GREEDY, "action != best"),
            (_ADD_WEIGHT, f"best = q[state].argmax(); {_ADD_WEIGHT}"),
        ],
    ),
]
_WRONG_WEIGHTS = [
    Mistake(
        "Multiplies by the behaviour's probability",
        "A tail that the behaviour seldom produces must count for more, not less.",
        edit=("weight /= ", "weight *= "),
    ),
    Mistake(
        "Keeps the weight at 1",
        "Greedy tails then count in the proportions in which the behaviour produces them, which "
        "favours short ones.",
        edit=("/= behaviour[state, action]", "= 1"),
    ),
    Mistake(
        "Resets the total weights for each episode",
        "Each episode's return then overwrites all that earlier episodes taught.",
        edit=("tail, weight = 0.0, 1.0", "tail, weight, totals = 0.0, 1.0, 0 * q"),
    ),
]


def _control_cases(short: list[int], long: list[int], shown: list[Mistake]) -> Cases:
    """Give logs with these lengths of episodes, which have no close call and tell `shown` apart."""
    right = MODEL["greedy_action_values"]

    def draw(rng: np.random.Generator, lengths: list[int], shares: list[list[float]]) -> Case:
        actions = len(shares[0])
        episodes = [
            (rng.integers(3, size=n), rng.integers(actions, size=n), inputs.values(rng, n))
            for n in lengths
        ]
        q, behaviour = inputs.values(rng, 3, actions), rng.permuted(shares, axis=1)
        return Case(episodes=episodes, q=q, behaviour=behaviour, **inputs.rates(rng, "gamma"))

    def is_sharp(mistakes: list[Mistake], case: Case) -> bool:
        wrong = MODEL.wrong("greedy_action_values", mistakes)
        return exposes(case, right, wrong, margin=0.01) and is_clear(case, right)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        def costly() -> Case:
            case = draw(rng, long, [[0.1, 0.3, 0.6]] * 3)
            return Case(inputs.whole_rewards(inputs.negative("q")(case)), gamma=1.0)

        shares = [[0.3, 0.7], [0.4, 0.6], [0.45, 0.55]]
        for lengths in (short, long):
            yield inputs.first(partial(draw, rng, lengths, shares), partial(is_sharp, shown))
        yield inputs.first(costly, partial(is_sharp, _WRONG_STOPS[1:2]))

    return cases


GREEDY_ACTION_VALUES = MODEL.exercise(
    "greedy_action_values",
    [
        Part("one episode", _control_cases([3], [5], _WRONG_STOPS)),
        Part(
            "several episodes",
            _control_cases([4, 3, 4], [4, 5, 1, 4, 5], _WRONG_STOPS + _WRONG_WEIGHTS),
        ),
    ],
    _WRONG_STOPS + _WRONG_WEIGHTS,
)

EXERCISES = [
    IMPORTANCE_ESTIMATE,
    RUNNING_WEIGHTED_ESTIMATES,
    ORDINARY_STATE_MEANS,
    TAIL_WEIGHTS,
    OFF_POLICY_VALUES,
    EFFECTIVE_EPISODES,
    PER_DECISION_RETURNS,
    N_STEP_WEIGHTS,
    GREEDY_ACTION_VALUES,
]
