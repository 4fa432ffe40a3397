"""Problems for lesson 3."""

from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import (
    HALF,
    QUARTER,
    THREE_QUARTERS,
    discount,
    discounted,
    dot,
    integers,
    moved,
    powers,
    step_size,
    uneven_chance,
)
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import estimates, listed, path, products


def _weights(lam: Fraction, steps: int) -> list[Fraction]:
    return [*((1 - lam) * power for power in powers(lam, steps - 1)), lam ** (steps - 1)]


@calculation("n-step returns", points=3)
def n_step_returns(rng: Random) -> Calculation:
    v, rewards, gamma = integers(rng, 3, times=4), integers(rng, 3, times=2), HALF
    one, two = discounted([rewards[0], v[1]], gamma), discounted([*rewards[:2], v[2]], gamma)
    full, paid = discounted(rewards, gamma), discounted(rewards[:2], gamma)
    return Calculation(
        rf"""The episode {path([0, 1, 2], rewards)} has its rewards on the arrows. The table has
        {estimates(v)}, and $\gamma = {gamma}$. Give $G_0^{{(1)}}$, $G_0^{{(2)}}$ and
        $G_0^{{(4)}}$.""",
        [one, two, full],
        rf"""- $G_0^{{(1)}} = {rewards[0]} + {gamma} \cdot {v[1]} = {one}$.
        - $G_0^{{(2)}} = {rewards[0]} + {products([gamma, gamma**2], [rewards[1], v[2]])} = {two}$.
        - A window of four stops at the end, and does not bootstrap:
        $G_0^{{(4)}} = {rewards[0]} + {products([gamma, gamma**2], rewards[1:])} = {full}$.""",
        {
            r"The two-step return discounts $V$ by $\gamma$, not $\gamma^2$.": [
                one,
                paid + gamma * v[2],
                full,
            ],
            "The longest return bootstraps from $V(C)$ after the end.": [
                one,
                two,
                full + gamma**3 * v[2],
            ],
            "No return bootstraps.": [rewards[0], paid, full],
        },
        {"v": v, "rewards": rewards, "gamma": gamma},
    )


@calculation("The λ-return's weights", points=2)
def mixture_weights(rng: Random) -> Calculation:
    returns, lam = integers(rng, 3, times=2), uneven_chance(rng)
    weights = _weights(lam, 3)

    def mixed(weights: list[Fraction]) -> list[Fraction]:
        return [*weights, dot(weights, returns)]

    return Calculation(
        rf"""An episode has three steps left. Its one-step, two-step and three-step returns are
        ${listed(returns)}$. With $\lambda = {lam}$, give the weight of each in the λ-return, and
        then the λ-return.""",
        mixed(weights),
        rf"""The first two have the weights $(1 - \lambda) \lambda^{{n-1}}$, which are
        ${listed(weights[:2])}$. The full return takes all that is left, $\lambda^2 = {weights[2]}$.
        So $G^\lambda = {products(weights, returns)}$.""",
        {
            "The full return does not get the leftover weight.": mixed(_weights(lam, 4)[:3]),
            r"The factor $1 - \lambda$ is missing.": mixed(powers(lam, 3)),
            r"$\lambda$ and $1 - \lambda$ are swapped.": mixed(_weights(1 - lam, 3)),
        },
        {"returns": returns, "lam": lam},
    )


@calculation("λ-returns, backwards", points=3)
def backward_pass(rng: Random) -> Calculation:
    v, rewards = integers(rng, 3, times=4), integers(rng, 3, times=4)
    gamma, lam = HALF, rng.choice([QUARTER, THREE_QUARTERS])

    def targets(gamma: Fraction | int, lam: Fraction | int) -> list[Fraction | int]:
        second = rewards[1] + gamma * ((1 - lam) * v[2] + lam * rewards[2])
        return [rewards[0] + gamma * ((1 - lam) * v[1] + lam * second), second, rewards[2]]

    right, shares = targets(gamma, lam), [1 - lam, lam]
    return Calculation(
        rf"""The episode {path([0, 1, 2], rewards)} has its rewards on the arrows. The table has
        {estimates(v)}. With $\gamma = {gamma}$ and $\lambda = {lam}$, give $G_0^\lambda$,
        $G_1^\lambda$ and $G_2^\lambda$.""",
        right,
        rf"""Use $G_t^\lambda = R_{{t+1}} + \gamma\,[(1 - \lambda) V(S_{{t+1}}) +
        \lambda G_{{t+1}}^\lambda]$, starting at the end.

        - $G_2^\lambda = {right[2]}$.
        - $G_1^\lambda = {rewards[1]} + {gamma}\,[{products(shares, [v[2], right[2]])}] =
        {right[1]}$.
        - $G_0^\lambda = {rewards[0]} + {gamma}\,[{products(shares, [v[1], right[1]])}] =
        {right[0]}$.""",
        {
            r"$\lambda$ and $1 - \lambda$ are swapped.": targets(gamma, 1 - lam),
            "The discount is left out.": targets(1, lam),
            "These are λ-errors. A return does not subtract $V(S_t)$.": [
                target - value for target, value in zip(right, v)
            ],
        },
        {"v": v, "rewards": rewards, "gamma": gamma, "lam": lam},
    )


@calculation("An update from TD errors", points=2)
def lambda_error(rng: Random) -> Calculation:
    start, *errors = integers(rng, 4, times=4)
    alpha, gamma, lam = step_size(rng), HALF, discount(rng)
    fade = gamma * lam
    total = discounted(errors, fade)
    return Calculation(
        rf"""An episode terminates after three steps. With one fixed table, in which
        $V(S_0) = {start}$, its TD errors are ${listed(errors)}$. Take $\gamma = {gamma}$ and
        $\lambda = {lam}$. What is $V(S_0)$ after one update towards $G_0^\lambda$, with
        $\alpha = {alpha}$?""",
        start + alpha * total,
        rf"""The errors fade by $\gamma \lambda = {fade}$ a step, so $G_0^\lambda - V(S_0) =
        {errors[0]} + {products([fade, fade**2], errors[1:])} = {total}$. The new value is
        ${start} + {alpha} \cdot {total}$.""",
        {
            r"The errors fade by $\lambda$ alone.": start + alpha * discounted(errors, lam),
            r"The sum is multiplied by $1 - \lambda$.": start + alpha * (1 - lam) * total,
            "The sum is treated as a target. It is already an error.": moved(start, total, alpha),
        },
        {"start": start, "errors": errors, "alpha": alpha, "gamma": gamma, "lam": lam},
    )


@calculation("The bias of a two-step target", points=3)
def target_bias(rng: Random) -> Calculation:
    (reward, estimate), onward, gamma = integers(rng, 2, 1, 12), uneven_chance(rng), HALF
    fade = gamma * onward
    value = reward / (1 - fade)
    expected = dot(powers(fade, 3), [reward, reward, estimate])
    return Calculation(
        rf"""A task has one state. Each step pays ${reward}$, and the episode then goes on with
        probability ${onward}$. Take $\gamma = {gamma}$ and $V = {estimate}$. Give the true value
        $v_\pi$, and then the mean of the two-step return.""",
        [value, expected],
        rf"""Each further step counts ${gamma} \cdot {onward} = {fade}$ as much, on average. So
        $v_\pi = {reward} + {fade}\,v_\pi$, which gives ${value}$. The two-step return has the mean
        ${reward} + {products([fade, fade**2], [reward, estimate])} = {expected}$. Its bias is
        ${fade**2}$ times the table's error.""",
        {
            "The window never meets the end of the episode.": [
                value,
                discounted([reward, reward, estimate], gamma),
            ],
            "That is the mean of the one-step return.": [value, reward + fade * estimate],
            "The target is taken to be unbiased.": [value, value],
        },
        {"reward": reward, "estimate": estimate, "onward": onward, "gamma": gamma},
    )


claims = true_claim(
    "Claims about n-step returns and λ-returns",
    true={
        r"With $\lambda = 0$, the λ-return is the TD(0) target.": (
            "All the weight is on the one-step return."
        ),
        r"If an episode terminates, its λ-return with $\lambda = 1$ is the full return.": (
            "The leftover weight, which goes to the full return, is then 1."
        ),
        r"If $V = v_\pi$, every $n$-step return is unbiased.": (
            r"Its mean is $n$ Bellman backups of $v_\pi$, and each leaves $v_\pi$ as it is."
        ),
        "A window that ends at a time limit, without termination, still bootstraps.": (
            "The last state is not terminal, so it still has value."
        ),
    },
    false={
        "A larger $n$ always learns faster.": "Longer returns are usually noisier.",
        r"Every sampled $n$-step return is within $\gamma^n \lVert V - v_\pi \rVert$ of $v_\pi$.": (
            "The bound is on the mean. One sample can be far off, even with a perfect table."
        ),
        r"The λ-return's weights total less than 1 in a finite episode.": (
            "The full return takes the leftover weight."
        ),
        r"The λ-return is $\sum_k (\gamma \lambda)^k \delta_{t+k}$.": (
            "That sum is the λ-return minus $V(S_t)$."
        ),
        r"Changing $\lambda$, like changing $\gamma$, changes the true values.": (
            r"$\gamma$ is part of the task. $\lambda$ is part of the method only."
        ),
        "$n$-step TD must always wait for the end of the episode.": "It waits at most $n$ steps.",
    },
)


@proof("Error reduction for the λ-return", points=4)
def lambda_contraction(rng: Random) -> Proof:
    gamma, lam = Fraction(rng.choice([5, 8, 9]), 10), uneven_chance(rng)
    factor = gamma * (1 - lam) / (1 - gamma * lam)
    return Proof(
        rf"""A finite MDP has no terminal state, and a table's largest error is $c$. Take a state
        whose true value is $v_\pi$. You may use that the mean of each $n$-step return from it is
        within $\gamma^n c$ of $v_\pi$. With $\gamma = {gamma}$ and $\lambda = {lam}$, prove that
        the mean of its λ-return is within ${factor}\,c$ of $v_\pi$.""",
        rf"""The weights $w_n = (1 - \lambda) \lambda^{{n-1}}$ total 1, and the returns are bounded,
        so we may take means term by term:
        $$\mathbb{{E}}[G^\lambda] - v_\pi =
        \sum_{{n \ge 1}} w_n\,(\mathbb{{E}}[G^{{(n)}}] - v_\pi).$$
        No weight is negative, so by the triangle inequality the size of this is at most
        $$c \sum_{{n \ge 1}} (1 - \lambda) \lambda^{{n-1}} \gamma^n =
        \frac{{\gamma (1 - \lambda)}}{{1 - \gamma \lambda}}\,c = {factor}\,c.$$""",
        [
            "Writes the mean λ-return as a mixture of mean $n$-step returns.",
            r"Moves $v_\pi$ inside the sum, because the weights total 1.",
            "Applies the triangle inequality and the given bound.",
            "Sums the geometric series.",
        ],
        {"gamma": gamma, "lam": lam, "factor": factor},
    )


@proof("A longer look-ahead can be more biased", points=3)
def longer_is_worse(rng: Random) -> Proof:
    gamma = Fraction(rng.randint(1, 9), 10)
    return Proof(
        rf"""Refute this claim: "With $\gamma = {gamma}$, for every task, table and state, the mean
        two-step return is at least as close to the true value as the mean one-step return." Why
        does your example not contradict the error-reduction theorem?""",
        rf"""Take the chain {path([0, 1, 2], [0, 0, 0])}, whose true values are all 0. Let
        {estimates([0, 0, 1])}. From $A$, the one-step return is $\gamma V(B) = 0$, which is exact.
        The two-step return is $\gamma^2 V(C) = {gamma**2}$. The theorem only bounds the bias, by
        $\gamma^n$ times the largest error in the whole table. Here that error is 1, and both
        biases are within their bounds.""",
        [
            "Gives a complete task, its true values and a table.",
            "Computes both means in one state, and finds the two-step one worse.",
            "Explains that the theorem gives a bound, in terms of the table's largest error.",
        ],
        {"gamma": gamma, "two_step": gamma**2},
    )
