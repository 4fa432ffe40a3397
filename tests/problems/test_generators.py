"""Every generator's answer is right, its mistakes are told apart, and its proofs' numbers hold."""

import re
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from autograder.feedback.display import prose
from autograder.lesson import lesson_names
from mfrl_utils import exact
from mfrl_utils.problems.kinds import kinds_of
from mfrl_utils.reference.lambda_returns import mixture_weights, n_step_returns
from mfrl_utils.reference.policies import epsilon_greedy_policy
from mfrl_utils.reference.returns import discounted_returns
from mfrl_utils.reference.temporal_difference import td_errors
from mfrl_utils.self_test.session import TOPICS
from tests.problems import oracles
from tests.problems.oracles import loop, task

SEEDS = [str(seed) for seed in range(60)]
KINDS = [k for topic in TOPICS for proof in (False, True) for k in kinds_of(topic, proof=proof)]


def each(*forms):
    kinds = [kind for kind in KINDS if kind.form in forms]
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.generate.__name__)


@cache
def problems(kind):
    return [kind.problem(seed) for seed in SEEDS]


def as_floats(given):
    def convert(name, value):
        if name == "episodes":
            return [(np.array(states), np.array(rewards, float)) for states, rewards in value]
        if isinstance(value, list):
            return np.array(value, float)
        return float(value) if isinstance(value, Fraction) else value

    return {name: convert(name, value) for name, value in given.items()}


def test_every_lesson_has_five_generators_and_two_proofs():
    for name in lesson_names():
        topic = TOPICS[int(name[:2])]
        assert topic == name[3:]
        assert len(kinds_of(topic, proof=False)) >= 5
        assert len(kinds_of(topic, proof=True)) >= 2
    assert len({kind.title for kind in KINDS}) == len(KINDS)


@each("numbers")
def test_the_answer_agrees_with_an_independent_computation(kind):
    oracle = getattr(oracles, kind.generate.__name__)
    for seed, problem in zip(SEEDS, problems(kind)):
        stated = [float(Fraction(number)) for number in problem.expected.split(",")]
        computed = np.ravel(oracle(**as_floats(kind.draw(seed).given)))
        assert stated == pytest.approx(list(computed), abs=1e-7), problem


@each("numbers", "choice")
def test_the_answer_passes_and_each_usual_mistake_is_named(kind):
    def forms(answer):
        if kind.form == "choice":
            return answer, answer.lower()
        floats = [float(Fraction(number)) for number in answer.split(",")]
        return answer, floats, np.round(floats, 3)

    assert len({problem.question for problem in problems(kind)}) >= 20
    for problem in problems(kind):
        assert all(problem.answer(typed).right for typed in forms(problem.expected))
        assert len(problem.mistakes) >= 2
        for wrong, cause in problem.mistakes.items():
            for reply in map(problem.answer, forms(wrong)[:2]):
                assert reply.right is False and reply.text.endswith(cause)


@each("numbers")
def test_the_arithmetic_that_a_worked_solution_shows_is_right(kind):
    for problem in problems(kind)[:20]:
        for formula in re.findall(r"\$+([^$]+)\$+", problem.working):
            sides = {value for side in formula.split("=") if (value := evaluated(side)) is not None}
            assert len(sides) <= 1, formula


def evaluated(tex):
    """Return the value of TeX that holds only numbers, and otherwise None."""
    code = re.sub(r"\\tfrac\{(\d+)\}\{(\d+)\}", r"(\1/\2)", " ".join(tex.split()))
    for old, new in [(r"\cdot", "*"), (r"\div", "/"), (r"\,", "*"), ("[", "("), ("]", ")")]:
        code = code.replace(old, new)
    if not re.fullmatch(r"[-+*/() \d]+", code):
        return None
    return eval(re.sub(r"\d+", r"Fraction(\g<0>)", code))


def test_the_reader_of_arithmetic_reads_it():
    assert evaluated(r"1 + \tfrac{1}{2}\,[3 \cdot (-2)]") == -2


@each("numbers", "choice", "proof")
def test_every_formula_is_typeset(kind):
    problem = problems(kind)[0]
    texts = [problem.question, problem.solution().text, *problem.mistakes.values()]
    html = prose("\n\n".join(texts), "instructor")
    assert "Fraction" not in html
    assert not re.findall(r"<code.*|.*[$\\].*", re.sub(r' title="[^"]*"', "", html))


@each("proof")
def test_a_rubric_has_an_item_for_each_point(kind):
    assert len(problems(kind)[0].rubric) == kind.points


def stay_or_leave(bonus):
    return task([[(1, 0, bonus, False)], [(1, 0, 1 + bonus, True)]])


def bandit_value(policy):
    env = task([[(1, 0, 0, True)], [(1, 0, 1, True)]])
    return exact.policy_values(env, [policy], gamma=1)[0]


def every_visit_mean(reward):
    lengths = range(1, 60)
    return sum(discounted_returns(np.full(n, 1.0 * reward), 1.0).mean() / 2**n for n in lengths)


def replacing_update(alpha):
    traces = oracles.TRACES["replacing_trace_history"](np.zeros(2, int), 1, gamma=1.0, lam=1.0)
    return alpha * td_errors(np.zeros(1), [0, 0, 0], [0.0, 1.0], True, 1.0) @ traces[:, 0]


def one_label(x, alpha):
    """Return the estimate after one update from 0 towards 1."""
    start = np.zeros(len(x))
    return oracles.semi_gradient(start, x, start, 1.0, alpha=alpha, gamma=1.0) @ x


# For each proof that states numbers: (what it states, what the library or a long sum gives).
STATED = {
    "shifted_rewards": lambda bonus, gamma, shift: (
        shift,
        exact.policy_values(loop(bonus, 0), gamma=gamma)[0],
    ),
    "shifted_episodes": lambda bonus, after: (
        [1, after],
        [exact.optimal_values(stay_or_leave(added), gamma=0.5)[0] for added in (0, bonus)],
    ),
    "truncation_bound": lambda largest, limit, bound: (
        bound,
        discounted_returns([0.0] * limit + [float(largest)] * 60, 0.5)[0],
    ),
    "every_visit_bias": lambda reward, value, estimate: (
        [value, estimate],
        [exact.policy_values(loop(reward, 0.5), gamma=1)[0], every_visit_mean(reward)],
    ),
    "lasting_noise": lambda alpha, variance, limit: (
        limit,
        variance * np.sum((alpha * (1 - alpha) ** np.arange(500)) ** 2),
    ),
    "magnified_error": lambda bound, gamma, estimate: (
        -bound,
        td_errors(np.array([1.0 * estimate]), [0, 0], [0.0], False, gamma)[0],
    ),
    "lambda_contraction": lambda gamma, lam, factor: (
        factor,
        mixture_weights(200, lam) @ gamma ** np.arange(1, 201),
    ),
    "longer_is_worse": lambda gamma, two_step: (
        [0, two_step],
        [n_step_returns(np.zeros(3), np.array([0.0, 1, 0]), True, gamma, n)[0] for n in (1, 2)],
    ),
    "trace_bound": lambda gamma, lam, bound: (
        bound,
        oracles.accumulating(np.arange(200) % 3, gamma, lam).sum(),
    ),
    "replacing_differs": lambda alpha, claimed: (
        [alpha, claimed],
        [replacing_update(alpha), alpha * discounted_returns([0.0, 1.0], 1.0).sum()],
    ),
    "harmful_step": lambda epsilon, before, after: (
        [before, after],
        [bandit_value(epsilon_greedy_policy([0, 1], epsilon=e)) for e in (epsilon / 2, epsilon)],
    ),
    "weighted_bias": lambda target: (
        [target, 0.5],
        [
            bandit_value([1 - target, target]),
            np.mean(
                [
                    oracles.two_estimates(np.array([2 * chance]), np.array([reward]))[1]
                    for chance, reward in [(target, 1.0), (1 - target, 0.0)]
                ]
            ),
        ],
    ),
    "stable_step": lambda x, limit: (2, one_label(x, limit)),
    "interference": lambda alpha, error: (error, one_label(np.ones(1), alpha) + 1),
    "overshoot": lambda step, tilings: (3, one_label(np.ones(tilings), step)),
}


@pytest.mark.parametrize(
    "kind",
    [kind for kind in KINDS if kind.form == "proof" and kind.draw("0").given],
    ids=lambda kind: kind.generate.__name__,
)
def test_the_numbers_in_a_proof_are_right(kind):
    for seed in SEEDS[:10]:
        stated, computed = STATED[kind.generate.__name__](**as_floats(kind.draw(seed).given))
        assert computed == pytest.approx(stated)
