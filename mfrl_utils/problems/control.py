"""Problems for lesson 5."""

from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import HALF, discount, dot, integers, mean, moved, step_size
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import listed, products


def _epsilon_greedy(row: list[int], epsilon: Fraction) -> list[Fraction]:
    share = (1 - epsilon) / row.count(max(row))
    return [epsilon / len(row) + (share if value == max(row) else 0) for value in row]


@calculation("An ε-greedy policy with a tie", points=2)
def tied_policy(rng: Random) -> Calculation:
    low, middle, high = sorted(integers(rng, 3))
    row = rng.sample([low, middle, high, high], 4)
    epsilon = Fraction(rng.randint(1, 8), 10)

    def spread(greedy: Fraction, other: Fraction) -> list[Fraction]:
        return [greedy if value == high else other for value in row]

    first_only = [int(action == row.index(high)) for action in range(4)]
    return Calculation(
        rf"""A state has four actions, with $Q(s, \cdot) = ({listed(row)})$. The policy is ε-greedy
        with $\varepsilon = {epsilon}$, and breaks ties at random. Give the four probabilities.""",
        _epsilon_greedy(row, epsilon),
        rf"""Exploring gives every action ${epsilon} \cdot 1/4 = {epsilon / 4}$. The two greedy
        actions also share $1 - \varepsilon = {1 - epsilon}$, so each of them has
        ${epsilon / 4} + {(1 - epsilon) / 2} = {HALF - epsilon / 4}$.""",
        {
            "Exploration leaves out the greedy actions.": spread((1 - epsilon) / 2, epsilon / 2),
            r"Each greedy action gets all of $1 - \varepsilon$.": spread(
                1 - epsilon + epsilon / 4, epsilon / 4
            ),
            "The first greedy action wins the tie.": _epsilon_greedy(first_only, epsilon),
        },
        {"row": row, "epsilon": epsilon},
    )


@calculation("Three learners, one step", points=3)
def three_learners(rng: Random) -> Calculation:
    row, (old, reward) = integers(rng, 2, times=4), integers(rng, 2)
    alpha, gamma, epsilon = step_size(rng), discount(rng), HALF
    taken, best = min(row), max(row)
    policy = _epsilon_greedy(row, epsilon)
    average = dot(policy, row)

    def updates(*next_values: Fraction | int, gamma: Fraction | int = gamma) -> list[Fraction]:
        return [moved(old, reward + gamma * value, alpha) for value in next_values]

    targets = [reward + gamma * value for value in (taken, average, best)]
    return Calculation(
        rf"""A learner has $Q(S, A) = {old}$. It takes $A$, receives ${reward}$ and reaches $S'$,
        which is not terminal. There $Q(S', \cdot) = ({listed(row)})$, and its ε-greedy policy picks
        the action worth ${taken}$. With $\alpha = {alpha}$, $\gamma = {gamma}$ and
        $\varepsilon = {epsilon}$, give the new $Q(S, A)$ under Sarsa, Expected Sarsa and
        Q-learning, in that order.""",
        updates(taken, average, best),
        rf"""Sarsa values $S'$ by the action taken, ${taken}$. Expected Sarsa uses the policy's
        average, ${products(policy, row)} = {average}$. Q-learning uses the maximum, ${best}$.
        Multiplying by $\gamma$ and adding the reward gives the targets ${listed(targets)}$. Each
        new value is ${old} + {alpha}\,(\text{{target}} - {old})$.""",
        {
            "Sarsa and Q-learning are swapped.": updates(best, average, taken),
            "Expected Sarsa weights the actions equally.": updates(taken, mean(row), best),
            "The discount is left out.": updates(taken, average, best, gamma=1),
            "The old value is not subtracted from the target.": [old + alpha * y for y in targets],
        },
        {
            "old": old,
            "reward": reward,
            "row": row,
            "alpha": alpha,
            "gamma": gamma,
            "epsilon": epsilon,
        },
    )


@calculation("A step of Double Q-learning", points=2)
def double_q_step(rng: Random) -> Calculation:
    first, second = integers(rng, 3, times=2), integers(rng, 3, times=2)
    (old, reward), alpha, gamma = integers(rng, 2), step_size(rng), discount(rng)
    action = first.index(max(first))
    target = reward + gamma * second[action]

    def update(next_value: int) -> Fraction:
        return moved(old, reward + gamma * next_value, alpha)

    return Calculation(
        rf"""Double Q-learning is about to update $Q_1(S, A) = {old}$. The step paid ${reward}$ and
        led to $S'$, which is not terminal. There $Q_1(S', \cdot) = ({listed(first)})$ and
        $Q_2(S', \cdot) = ({listed(second)})$. With $\alpha = {alpha}$ and $\gamma = {gamma}$, what
        is the new $Q_1(S, A)$?""",
        update(second[action]),
        rf"""$Q_1$ selects the action, the one that it values at ${max(first)}$. $Q_2$ values that
        action at ${second[action]}$. The target is
        ${reward} + {gamma} \cdot {second[action]} = {target}$, and the new value is
        ${old} + {alpha}\,({target} - {old})$.""",
        {
            "$Q_1$ both selects and values the action.": update(max(first)),
            "$Q_2$ both selects and values the action.": update(max(second)),
            "The tables' roles are swapped.": update(first[second.index(max(second))]),
        },
        {
            "old": old,
            "reward": reward,
            "first": first,
            "second": second,
            "alpha": alpha,
            "gamma": gamma,
        },
    )


@calculation("Watkins's cut", points=3)
def watkins_cut(rng: Random) -> Calculation:
    rewards, row = integers(rng, 3, 1, 6, times=2), sorted(integers(rng, 2, 1, 4, times=2))
    alpha, lam = HALF, discount(rng)
    errors = [rewards[0] + row[1], rewards[1] - row[0], rewards[2]]
    second, third = row[0] + alpha * (errors[1] + lam * errors[2]), alpha * errors[2]
    later = lam * errors[1] + lam**2 * errors[2]
    return Calculation(
        rf"""An episode passes through states $A$, $B$ and $C$, receives ${listed(rewards)}$ and
        terminates. Each state has two actions, and the learner takes action 0 each time. At first
        $Q(B, \cdot) = ({listed(row)})$, and all other entries are 0. Run Watkins's Q(λ) with
        $\alpha = {alpha}$, $\gamma = 1$ and $\lambda = {lam}$. An action that ties for the maximum
        counts as greedy. Give $Q(A, 0)$, $Q(B, 0)$ and $Q(C, 0)$ afterwards.""",
        [alpha * errors[0], second, third],
        rf"""The errors are $\delta_0 = {rewards[0]} + {row[1]} - 0 = {errors[0]}$,
        $\delta_1 = {rewards[1]} + 0 - {row[0]} = {errors[1]}$ and $\delta_2 = {errors[2]}$.
        Action 0 is not greedy in $B$, so the trace of $(A, 0)$ is cut after $\delta_0$, and
        $Q(A, 0) = \alpha \delta_0$. It is greedy in $C$, so
        $Q(B, 0) = {row[0]} + \alpha\,(\delta_1 + \lambda \delta_2)$. Last,
        $Q(C, 0) = \alpha \delta_2$.""",
        {
            "The traces are never cut.": [alpha * (errors[0] + later), second, third],
            "The cut comes one step late: it tests the action just taken, not the next one.": [
                alpha * (errors[0] + lam * errors[1]),
                row[0] + alpha * errors[1],
                third,
            ],
            "The trace of the exploring action is cut too.": [
                alpha * errors[0],
                row[0] + alpha * errors[1],
                third,
            ],
            "The first target uses the action taken, not the maximum.": [
                alpha * (rewards[0] + row[0]),
                second,
                third,
            ],
        },
        {"rewards": rewards, "row": row, "alpha": alpha, "lam": lam},
    )


claims = true_claim(
    "Claims about control",
    true={
        "Q-learning's target does not depend on which action is taken next.": (
            "It takes the maximum over the next state's row."
        ),
        r"With $\varepsilon = 0$, Expected Sarsa has the same target as Q-learning.": (
            "All the probability is then on the maximisers."
        ),
        r"Steps $\alpha_n = 1/n$ meet both of the step-size conditions for convergence.": (
            "Their sum diverges, and the sum of their squares converges."
        ),
        "The maximum of several unbiased estimates can be biased.": (
            "Two independent estimates that are $-1$ or $1$ with equal chances have a mean "
            "maximum of $1/2$."
        ),
    },
    false={
        r"With a fixed $\varepsilon > 0$, Sarsa converges to $q_\ast$ on every task.": (
            "It aims at the values of the best ε-soft policy, which pays for its exploration."
        ),
        "One-step Q-learning needs importance weights, because it is off-policy.": (
            "Its target depends on no action that the behaviour picks after $A_t$."
        ),
        r"Steps $\alpha_n = 1/n^2$ meet both of the step-size conditions for convergence.": (
            "Their sum is finite, so learning can stall short of the answer."
        ),
        "Double Q-learning never underestimates a value.": (
            "One table may select a poor action, which the other then values fairly."
        ),
        r"Every schedule with $\varepsilon \to 0$ tries every pair infinitely often.": (
            "Exploration can fade so fast that it happens only finitely often."
        ),
        "Q-learning always earns at least as much as Sarsa while it is learning.": (
            "On the cliff it walks along the edge, and its exploration makes it fall more often."
        ),
    },
)


@proof("The optimality operator contracts", points=4)
def optimality_contracts(rng: Random) -> Proof:
    return Proof(
        r"""In a finite MDP with $\gamma < 1$, let $(\mathcal{T}Q)(s, a) = r(s, a) + \gamma
        \sum_{s'} P(s' \mid s, a) \max_{a'} Q(s', a')$, which is the mean of Q-learning's target.
        Here $P$ is the chance of moving to $s'$ without terminating.
        Prove that $\lVert \mathcal{T}Q_1 - \mathcal{T}Q_2 \rVert \le \gamma \lVert Q_1 - Q_2
        \rVert$, where $\lVert \cdot \rVert$ is the largest entry in absolute value. Deduce that
        $\mathcal{T}$ has at most one fixed point.""",
        r"""Write $c = \lVert Q_1 - Q_2 \rVert$. For every $a'$,
        $Q_1(s', a') \le Q_2(s', a') + c \le \max_{a''} Q_2(s', a'') + c$, and so
        $\max_{a'} Q_1(s', a')$ has this bound too. The same holds with the tables swapped, so the
        two maxima in $s'$ differ by at most $c$.

        In $(\mathcal{T}Q_1 - \mathcal{T}Q_2)(s, a)$ the rewards cancel. What is left is $\gamma$
        times a sum of such differences, with weights that are not negative and total at most 1. So
        its size is at most $\gamma c$.

        If both tables are fixed points, then $c \le \gamma c$, which forces $c = 0$.""",
        [
            "Shows that the two maxima differ by at most the norm, in both directions.",
            "Cancels the rewards.",
            "Bounds the sum, using that the probabilities total at most 1.",
            r"Deduces uniqueness from $\gamma < 1$.",
        ],
    )


@proof("When an ε-greedy step does harm", points=3)
def harmful_step(rng: Random) -> Proof:
    epsilon = Fraction(rng.randint(2, 9), 10)
    before, after = 1 - epsilon / 4, 1 - epsilon / 2
    return Proof(
        rf"""Refute this claim: "Let $\pi$ be any policy that gives every action a positive
        probability, and let $\pi'$ be ε-greedy for the exact $q_\pi$, with
        $\varepsilon = {epsilon}$. Then $v_{{\pi'}} \ge v_\pi$." Which condition on $\pi$
        does the theorem on ε-greedy improvement have instead?""",
        rf"""Take one state with two actions, which pay 0 and 1 and end the episode. Let $\pi$ take
        the worse one with probability ${epsilon / 4}$, so $v_\pi = {before}$. Then $\pi'$ takes it
        with probability $\varepsilon / 2 = {epsilon / 2}$, so $v_{{\pi'}} = {after}$, which is
        less. The claim holds if $\pi$ is ε-soft for the same $\varepsilon$: it must give each of
        the $m$ actions at least $\varepsilon / m$.""",
        [
            "Gives a complete task, and a policy that meets the claim's conditions.",
            "Computes both values, and finds the new one lower in some state.",
            r"Names the condition $\pi(a \mid s) \ge \varepsilon / m$.",
        ],
        {"epsilon": epsilon, "before": before, "after": after},
    )
