"""Problems for lesson 7."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import HALF, QUARTER, discount, dot, integers, step_size
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import listed, products, table


@calculation("Through a network and back", points=3)
def network(rng: Random) -> Calculation:
    x, w1 = integers(rng, 2, 1, 3), [integers(rng, 2, -3, 3) for _ in range(2)]
    w2, (b2,) = integers(rng, 2, -3, 4), integers(rng, 1)
    totals = rng.sample([rng.randint(1, 4), -rng.randint(1, 4)], 2)  # One unit on, and one off.
    b1 = [total - dot(row, x) for total, row in zip(totals, w1)]
    outputs = [max(total, 0) for total in totals]
    value = dot(w2, outputs) + b2
    slopes = [weight if total > 0 else 0 for weight, total in zip(w2, totals)]
    gradient, unmasked = [slope * x[0] for slope in slopes], [weight * x[0] for weight in w2]
    matrix = r" \\ ".join(f"{left} & {right}" for left, right in w1)
    return Calculation(
        rf"""A network with one output computes $Q = W_2 \max(W_1 x + b_1, 0) + b_2$, where
        $$W_1 = \begin{{pmatrix}} {matrix} \end{{pmatrix}}, \quad b_1 = ({listed(b1)}), \quad
        W_2 = ({listed(w2)}), \quad b_2 = {b2}.$$
        For $x = ({listed(x)})$, give $Q$, and then its derivatives by the two entries in the first
        column of $W_1$, from the top.""",
        [value, *gradient],
        rf"""The hidden totals are $z = W_1 x + b_1 = ({listed(totals)})$, so the outputs are
        $u = ({listed(outputs)})$ and $Q = {products(w2, outputs)} + {b2} = {value}$. A unit that is
        off passes nothing back, so the derivatives by $z$ are $({listed(slopes)})$. The first
        column multiplies the first input, so multiply these by ${x[0]}$.""",
        {
            "The ReLU is left out.": [dot(w2, totals) + b2, *unmasked],
            "The unit that is off still passes a gradient back.": [value, *unmasked],
            "The derivatives are not multiplied by the input.": [value, *slopes],
        },
        {"x": x, "w1": w1, "b1": b1, "w2": w2, "b2": b2},
    )


@calculation("A semi-gradient step", points=3)
def semi_gradient(rng: Random) -> Calculation:
    weights, x, next_x = integers(rng, 2), integers(rng, 2, -1, 2), integers(rng, 2, -1, 2)
    (reward,), alpha, gamma = integers(rng, 1), step_size(rng), HALF
    value, next_value = dot(weights, x), dot(weights, next_x)
    error = reward + gamma * next_value - value

    def stepped(size: Fraction, direction: Sequence[Fraction | int]) -> list[Fraction]:
        return [weight + size * entry for weight, entry in zip(weights, direction)]

    return Calculation(
        rf"""A linear estimate $V(s) = \theta \cdot x(s)$ has $\theta = ({listed(weights)})$. A step
        from the features $({listed(x)})$ pays ${reward}$, and leads to a state that is not terminal
        and has the features $({listed(next_x)})$. With $\alpha = {alpha}$ and $\gamma = {gamma}$,
        give $\theta$ after one update of semi-gradient TD(0).""",
        stepped(alpha * error, x),
        rf"""The two states have the estimates ${value}$ and ${next_value}$, so
        $\delta = {reward} + {gamma} \cdot {next_value} - {value} = {error}$. The target is held
        fixed, so the gradient is $x(S)$, and $\theta$ gains ${alpha * error}$ times
        $({listed(x)})$.""",
        {
            "The step has the wrong sign.": stepped(-alpha * error, x),
            "The target is differentiated too, which gives the residual gradient.": stepped(
                alpha * error, [now - gamma * then for now, then in zip(x, next_x)]
            ),
            "The step follows the next state's features.": stepped(alpha * error, next_x),
        },
        {
            "weights": weights,
            "x": x,
            "next_x": next_x,
            "reward": reward,
            "alpha": alpha,
            "gamma": gamma,
        },
    )


@calculation("Targets of DQN and Double DQN", points=2)
def two_targets(rng: Random) -> Calculation:
    online, frozen = integers(rng, 3, times=2), integers(rng, 3, times=2)
    (reward,), gamma = integers(rng, 1), discount(rng)
    judged = frozen[online.index(max(online))]

    def targets(*next_values: int) -> list[Fraction]:
        return [reward + gamma * value for value in next_values]

    rows = [[r"Online, $\theta$", *online], [r"Target, $\theta^-$", *frozen]]
    return Calculation(
        rf"""A replayed step paid ${reward}$ and did not terminate. The two networks value the
        actions in its next state as follows.

        {table(["Network", "Action 0", "Action 1", "Action 2"], rows)}

        With $\gamma = {gamma}$, give the target of DQN, and then that of Double DQN.""",
        targets(max(frozen), judged),
        rf"""DQN takes the target network's maximum: ${reward} + {gamma} \cdot {max(frozen)}$. In
        Double DQN the online network selects action {online.index(max(online))}, and the target
        network values it: ${reward} + {gamma} \cdot {judged}$.""",
        {
            "DQN's maximum is taken from the online network.": targets(max(online), judged),
            "Double DQN lets the online network value its own choice.": targets(
                max(frozen), max(online)
            ),
            "In Double DQN the networks' roles are swapped.": targets(
                max(frozen), online[frozen.index(max(frozen))]
            ),
        },
        {"online": online, "frozen": frozen, "reward": reward, "gamma": gamma},
    )


@calculation("A weight that runs away", points=3)
def divergence(rng: Random) -> Calculation:
    (start,), ratio = integers(rng, 1, 1, 8), rng.randint(2, 6)
    alpha, gamma = rng.choice([HALF, QUARTER]), discount(rng)
    growth = alpha * (gamma * ratio - 1)
    first, second = start * (1 + growth), start * (1 + growth) ** 2
    threshold = Fraction(1, ratio)
    return Calculation(
        rf"""Two states share one weight, and have the estimates $\theta$ and ${ratio} \theta$.
        Semi-gradient TD(0) is trained only on the step from the first to the second, which pays 0.
        Start from $\theta = {start}$, with $\alpha = {alpha}$ and $\gamma = {gamma}$. Give $\theta$
        after two updates, and then the discount above which $\theta$ grows without limit.""",
        [second, threshold],
        rf"""The error is $({ratio} \gamma - 1)\,\theta$ and the gradient is 1, so each update
        multiplies $\theta$ by $1 + \alpha\,({ratio} \gamma - 1) = {1 + growth}$. That gives
        ${first}$ and then ${second}$. The factor exceeds 1 exactly when $\gamma > {threshold}$.""",
        {
            "The second update reuses the first error.": [start * (1 + 2 * growth), threshold],
            "The second update keeps the first target, as a target network would.": [
                first + alpha * (gamma * ratio * start - first),
                threshold,
            ],
            "The gradient is taken at the second state.": [
                start * (1 + ratio * growth) ** 2,
                threshold,
            ],
        },
        {"start": start, "ratio": ratio, "alpha": alpha, "gamma": gamma},
    )


claims = true_claim(
    "Claims about deep Q-learning",
    true={
        "With one-hot features, linear semi-gradient TD(0) is tabular TD(0).": (
            "Each state has its own weight, and the gradient picks out that weight alone."
        ),
        "With the same two networks, Double DQN's target is never above DQN's.": (
            "The target network's value of any one action is at most its maximum."
        ),
        "DQN's target for a step that terminated is always the reward alone.": (
            "Nothing follows termination. That is why the buffer records it."
        ),
        "Off-policy semi-gradient TD can diverge even with linear features.": (
            "Baird's example does."
        ),
    },
    false={
        "A target network guarantees that DQN converges.": (
            "It holds the target still for a while, but the targets can still grow with each copy."
        ),
        "Sarsa stays on-policy when it replays the next actions that it stored long ago.": (
            "Older policies chose those actions."
        ),
        "Keeping one copy of identical transitions in a buffer leaves the mean target as it is.": (
            "It changes how often each outcome appears. Nine rewards of 0 and one of 1 would "
            "average $1/2$."
        ),
        "Semi-gradient TD differentiates both the prediction and the target in the TD error.": (
            "That is the residual-gradient method. Semi-gradient TD holds the target fixed."
        ),
        r"Uncorrected $n$-step Q-learning aims at $q_\ast$ for every $n$.": (
            "The rewards in its window come from exploring or stale actions."
        ),
        "Updating a network on one state leaves its values of other states unchanged.": (
            "The states share the weights."
        ),
    },
)


@proof("How large may the step be?", points=3)
def stable_step(rng: Random) -> Proof:
    x = integers(rng, 3, -3, 4)
    norm = dot(x, x)
    return Proof(
        rf"""A linear estimate $\theta \cdot x$ is updated again and again towards one fixed label
        $y$, by $\theta \leftarrow \theta + \alpha\,(y - \theta \cdot x)\,x$ with
        $x = ({listed(x)})$. It does not start at $y$. Prove that it converges to $y$ exactly when
        $0 < \alpha < {2 / norm}$.""",
        rf"""Let $d = y - \theta \cdot x$. An update raises $\theta \cdot x$ by
        $\alpha\,d\,(x \cdot x) = {norm} \alpha d$, so it multiplies $d$ by $1 - {norm} \alpha$.
        After $k$ updates the error is $(1 - {norm} \alpha)^k d$. Since $d \ne 0$, this tends to 0
        exactly when $\lvert 1 - {norm} \alpha \rvert < 1$, that is, when
        $0 < \alpha < {2 / norm}$.""",
        [
            "Finds how one update changes the estimate.",
            "Shows that the error is multiplied by a constant.",
            "Deduces the range, in both directions.",
        ],
        {"x": x, "limit": 2 / norm},
    )


@proof("Learning one state can spoil another", points=3)
def interference(rng: Random) -> Proof:
    alpha = Fraction(1, rng.randint(2, 10))
    return Proof(
        rf"""Refute this claim: "With linear features and $\alpha = {alpha}$, an update of gradient
        Monte Carlo whose return equals the state's true value never increases the largest error
        over all the states." """,
        rf"""Take one weight $\theta = 0$, and two states that both have the feature 1. State $A$
        pays 1 and terminates. State $B$ pays $-1$ and terminates. Both estimates are 0, so the
        largest error is 1. An update from $A$, with the return 1, makes $\theta = {alpha}$. The
        error in $B$ is now ${1 + alpha}$.""",
        [
            "Gives true values, features and starting weights. One state that overshoots will do.",
            "Makes the update correctly.",
            "Shows that the largest error has grown.",
        ],
        {"alpha": alpha, "error": 1 + alpha},
    )
