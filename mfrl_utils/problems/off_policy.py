"""Problems for lesson 6."""

from fractions import Fraction
from itertools import accumulate
from math import prod
from operator import mul
from random import Random

from mfrl_utils.problems.arithmetic import (
    HALF,
    QUARTER,
    discounted,
    dot,
    integers,
    mean,
    powers,
)
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import added, listed, products, table


def _ratios(rng: Random, count: int) -> list[Fraction]:
    return rng.sample([QUARTER, HALF, Fraction(3, 2), Fraction(2), Fraction(3), Fraction(4)], count)


@calculation("The weight of an episode", points=2)
def episode_weight(rng: Random) -> Calculation:
    parts = rng.choice([3, 4, 5, 6, 8])
    target, behaviour = (Fraction(share, parts) for share in rng.sample(range(1, parts), 2))
    actions = rng.sample([0, 1, rng.randrange(2)], 3)
    by_action = [(1 - target) / (1 - behaviour), target / behaviour]
    ratios = [by_action[action] for action in actions]
    return Calculation(
        rf"""Every state has the actions 0 and 1. The target policy takes action 1 with probability
        ${target}$, and the behaviour with probability ${behaviour}$. An episode's actions are
        ${listed(actions)}$. Give the importance weight of $G_0$ as a sample of $v_\pi(S_0)$, and
        then as a sample of $q_\pi(S_0, A_0)$.""",
        [prod(ratios), prod(ratios[1:])],
        rf"""The ratio $\pi / b$ is ${by_action[0]}$ for action 0 and ${by_action[1]}$ for action 1,
        so the steps have the ratios ${listed(ratios)}$. A state value needs the product of all
        three. An action value takes $A_0$ as given, and so leaves out the first.""",
        {
            "The ratios are upside down.": [Fraction(1, prod(ratios[t:])) for t in (0, 1)],
            "The ratios are added.": [sum(ratios), sum(ratios[1:])],
            "The action value's weight includes the first action.": [prod(ratios)] * 2,
        },
        {"target": target, "behaviour": behaviour, "actions": actions},
    )


@calculation("Ordinary and weighted estimates", points=2)
def two_estimates(rng: Random) -> Calculation:
    weights, returns = rng.sample([Fraction(0), *_ratios(rng, 3)], 4), integers(rng, 4, times=2)
    total = dot(weights, returns)
    ordinary, weighted = total / 4, total / sum(weights)
    return Calculation(
        f"""Four episodes from one state have these importance weights and returns.

        {table(["Episode", 1, 2, 3, 4], [["Weight", *weights], ["Return", *returns]])}

        Give the ordinary and then the weighted importance-sampling estimate.""",
        [ordinary, weighted],
        f"""The weighted returns total ${products(weights, returns)} = {total}$. The ordinary
        estimate divides this by the number of episodes, 4. The weighted one divides it by the total
        weight, ${sum(weights)}$.""",
        {
            "The two estimates are swapped.": [weighted, ordinary],
            "The episode of weight 0 is not counted.": [total / 3, weighted],
            "The ordinary estimate ignores the weights.": [mean(returns), weighted],
        },
        {"weights": weights, "returns": returns},
    )


@calculation("Effective sample size", points=2)
def effective_size(rng: Random) -> Calculation:
    weights = [*rng.choices(range(7), k=rng.choice([3, 4])), rng.randint(1, 8)]
    total, squares = sum(weights), dot(weights, weights)
    return Calculation(
        f"""Some episodes have the importance weights ${listed(weights)}$. What is their effective
        sample size?""",
        total**2 / squares,
        rf"""The weights total ${total}$, and their squares total
        ${added(weight**2 for weight in weights)} = {squares}$. So
        $n_\text{{eff}} = \frac{{{total}^2}}{{{squares}}}$.""",
        {
            "The total is not squared.": total / squares,
            "That is the total weight.": total,
            "That counts the episodes with a positive weight.": len(weights) - weights.count(0),
        },
        {"weights": weights},
    )


@calculation("A per-decision return", points=3)
def per_decision(rng: Random) -> Calculation:
    ratios, rewards, gamma = _ratios(rng, 3), integers(rng, 3, times=2), HALF
    so_far = list(accumulate(ratios, mul))

    def weighted(weights: list[Fraction]) -> Fraction:
        return discounted([weight * reward for weight, reward in zip(weights, rewards)], gamma)

    return Calculation(
        rf"""An episode terminates after three steps. Its importance ratios are
        $\rho_0, \rho_1, \rho_2 = {listed(ratios)}$, and its rewards are ${listed(rewards)}$. With
        $\gamma = {gamma}$, what is the per-decision return $\tilde G_0$, as a sample of
        $v_\pi(S_0)$?""",
        weighted(so_far),
        rf"""Each reward carries the ratios of the actions up to its own, whose products are
        ${listed(so_far)}$. With the discounts,
        $\tilde G_0 = {products(powers(gamma, 3), so_far, rewards)}$.""",
        {
            "Every reward carries the whole product.": weighted([so_far[-1]] * 3),
            "Each reward carries only its own step's ratio.": weighted(ratios),
            "Each product stops one step early.": weighted([Fraction(1), *so_far[:2]]),
        },
        {"ratios": ratios, "rewards": rewards, "gamma": gamma},
    )


@calculation("Weights for n-step updates", points=2)
def n_step_weights(rng: Random) -> Calculation:
    ratios, n, t = _ratios(rng, 6), rng.choice([2, 3]), rng.choice([0, 1])

    def weights(first: int, last: int) -> list[Fraction | int]:
        return [prod(ratios[first : last + 1]), prod(ratios[first:last])]

    return Calculation(
        rf"""A long episode begins with the importance ratios
        $\rho_0, \dots, \rho_5 = {listed(ratios)}$. Give the weight of the update to
        $Q(S_{t}, A_{t})$ under off-policy {n}-step Sarsa, and then under {n}-step Expected
        Sarsa.""",
        weights(t + 1, t + n),
        rf"""$A_{t}$ is given, so the product starts at $\rho_{t + 1}$. Sarsa bootstraps from the
        sampled $A_{t + n}$, so it multiplies ${listed(ratios[t + 1 : t + n + 1])}$. Expected Sarsa
        averages over that action under $\pi$, and so leaves out the last of these.""",
        {
            "The ratio of the action being updated is included.": weights(t, t + n),
            "Both products start and end one step early.": weights(t, t + n - 1),
            "Expected Sarsa keeps the last ratio.": [weights(t + 1, t + n)[0]] * 2,
        },
        {"ratios": ratios, "n": n, "t": t},
    )


claims = true_claim(
    "Claims about importance sampling",
    true={
        r"If $b$ covers $\pi$, the ratio $\rho_t$ has mean 1 under $b$.": (
            r"Its mean in each state is $\sum_a \pi(a \mid s)$."
        ),
        "If some weight is positive, a weighted estimate lies within the range of the returns.": (
            "It is an average of them, with shares that total 1."
        ),
        "An episode's importance weight can be computed without the task's dynamics.": (
            "The dynamics are the same under both policies, and cancel."
        ),
        "Doubling every weight leaves the effective sample size as it is.": (
            "Its numerator and its denominator are both multiplied by 4."
        ),
    },
    false={
        "With coverage, the weighted estimate is always unbiased.": (
            "From one episode with a positive weight it is just that return, which came from $b$."
        ),
        "An ordinary estimate always lies within the range of the returns.": (
            "One return of 1 with a weight of 10 gives the estimate 10."
        ),
        r"Coverage means that $\pi$ may take every action that $b$ may take.": (
            r"It is the reverse: $b$ must try whatever $\pi$ may do."
        ),
        "Importance sampling always has more variance than sampling from the target policy.": (
            "A behaviour that favours a rare, rewarding action can have less."
        ),
        "If the returns are bounded, the ordinary estimate has finite variance.": (
            "The weights of long episodes can grow so fast that it is infinite."
        ),
        "The ordinary estimate stays unbiased if episodes of weight 0 are not counted.": (
            "They belong in its count. Without them the weights no longer average 1."
        ),
    },
)


@proof("The range of the effective sample size", points=4)
def effective_size_range(rng: Random) -> Proof:
    return Proof(
        r"""The weights $W_1, \dots, W_n$ are not negative, and not all 0. Prove that
        $n_\text{eff} = (\sum_i W_i)^2 / \sum_i W_i^2$ lies between 1 and $n$. When is it 1, and
        when is it $n$?""",
        r"""Expand $(\sum_i W_i)^2 = \sum_i W_i^2 + 2 \sum_{i < j} W_i W_j$. No product is negative,
        so $n_\text{eff} \ge 1$. Equality needs every product to be 0, so that exactly one weight is
        positive.

        Next, $0 \le \sum_{i < j} (W_i - W_j)^2 = n \sum_i W_i^2 - (\sum_i W_i)^2$, so
        $n_\text{eff} \le n$. Equality needs every difference to be 0, so that all the weights are
        equal.""",
        [
            "Proves the lower bound, using that no weight is negative.",
            "Proves the upper bound, directly or by the Cauchy–Schwarz inequality.",
            "Says that it is 1 exactly when only one weight is positive.",
            "Says that it is $n$ exactly when all the weights are equal.",
        ],
    )


@proof("The weighted estimate is biased", points=3)
def weighted_bias(rng: Random) -> Proof:
    target = Fraction(rng.choice([1, 2, 3, 4, 6, 7, 8, 9]), 10)
    return Proof(
        rf"""Refute this claim: "If the behaviour covers the target policy, the weighted
        importance-sampling estimate is unbiased." Use a target policy that takes one of two actions
        with probability ${target}$.""",
        rf"""Take one state. That action pays 1, the other pays 0, and both end the episode. So
        $v_\pi = {target}$. Let the behaviour toss a fair coin, which covers $\pi$, and use one
        episode. Its weight is positive and cancels, so the estimate is the reward itself. Its mean
        is $1/2$, which is the behaviour's value.""",
        [
            "Gives a complete task, a covering behaviour and a number of episodes.",
            "Finds the estimate for each possible outcome.",
            "Computes its mean, which differs from the target's value.",
        ],
        {"target": target},
    )
