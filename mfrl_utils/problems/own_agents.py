"""Problems for lesson 8."""

from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import HALF, discount, dot, integers, mean, step_size
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import added, listed, path, products, table


@calculation("Two states, one weight", points=3)
def aggregation(rng: Random) -> Calculation:
    rewards, gamma = integers(rng, 2, -3, 9), discount(rng)
    values = [rewards[0] + gamma * rewards[1], Fraction(rewards[1])]
    by_mc, by_td = mean(values), sum(rewards) / (2 - gamma)
    return Calculation(
        rf"""Every episode is {path([0, 1], rewards)}, with the rewards on the arrows, and
        $\gamma = {gamma}$. States $A$ and $B$ are aggregated, so both have the estimate $\theta$.
        As the step size shrinks, where does $\theta$ settle under gradient Monte Carlo, and where
        under semi-gradient TD(0)?""",
        [by_mc, by_td],
        rf"""The states are visited equally often. Monte Carlo settles at the mean of their returns,
        ${values[0]}$ and ${values[1]}$, which is ${by_mc}$. TD settles where an episode's errors
        total 0: $({rewards[0]} + {gamma} \theta - \theta) + ({rewards[1]} - \theta) = 0$, so
        $\theta = {by_td}$.""",
        {
            "TD is taken to find the best fit too.": [by_mc, by_mc],
            "TD bootstraps on the terminating step.": [by_mc, mean(rewards) / (1 - gamma)],
            "Monte Carlo uses only the return from the start.": [values[0], by_td],
        },
        {"rewards": rewards, "gamma": gamma},
    )


@calculation("How far does an update spread?", points=3)
def shared_tiles(rng: Random) -> Calculation:
    width, tilings = 8, 4
    trained, other = rng.sample(range(1, 24, 2), 2)  # Odd, and so on no tile's edge.
    (change,) = integers(rng, 1, 1, 12, times=4)
    shifts = range(0, width, width // tilings)
    here, there = ([(x + shift) // width for shift in shifts] for x in (trained, other))
    shared = sum(one == two for one, two in zip(here, there))
    share = Fraction(shared, tilings)
    return Calculation(
        rf"""Four tilings cover a line. In tiling $k = 0, 1, 2, 3$, the point $x$ lies in tile
        $\lfloor (x + 2k) / {width} \rfloor$. Each tiling has its own weights. An update at
        $x = {trained}$ changes its four active weights equally, and raises its estimate by
        ${change}$. How many of those weights are active at $x = {other}$ too, and by how much does
        the estimate there rise?""",
        [shared, share * change],
        rf"""The point ${trained}$ lies in the tiles ${listed(here)}$, and ${other}$ in
        ${listed(there)}$. They agree in {shared} of the tilings. Each active weight rose by
        ${change // tilings}$, so the other estimate rises by
        ${shared} \cdot {change // tilings}$.""",
        {
            "Each weight is given the whole change.": [shared, shared * change],
            "That counts the tiles that differ.": [tilings - shared, (1 - share) * change],
        },
        {"trained": trained, "other": other, "change": change},
    )


@calculation("Sarsa on tiles", points=3)
def tile_sarsa(rng: Random) -> Calculation:
    weights, (reward,) = integers(rng, 4), integers(rng, 1)
    active, following = [0, 2], rng.choice([[0, 3], [1, 2], [1, 3]])
    step, gamma = step_size(rng) / 2, HALF
    now, then = ([weights[tile] for tile in tiles] for tiles in (active, following))
    error = reward + gamma * sum(then) - sum(now)

    def raised(change: Fraction) -> list[Fraction]:
        return [weight + change for weight in now]

    return Calculation(
        rf"""A tile coder has the weights $\theta_0, \dots, \theta_3 = {listed(weights)}$. The pair
        $(S, A)$ activates tiles {active[0]} and {active[1]}. The step pays ${reward}$ and does not
        terminate, and $(S', A')$ activates tiles {following[0]} and {following[1]}. Take
        $\gamma = {gamma}$, and a step size of ${step}$ for each weight. Give $\theta_0$ and
        $\theta_2$ after one update of semi-gradient Sarsa.""",
        raised(step * error),
        rf"""A value is the sum of its active weights: $Q(S, A) = {added(now)} = {sum(now)}$ and
        $Q(S', A') = {added(then)} = {sum(then)}$. So
        $\delta = {reward} + {gamma} \cdot {sum(then)} - {sum(now)} = {error}$, and both active
        weights gain ${step} \cdot {error}$.""",
        {
            "The active weights are averaged, not added.": raised(
                step * (reward + gamma * mean(then) - mean(now))
            ),
            "Each weight has an error of its own. They share one.": [
                weight + step * (reward + gamma * sum(then) - weight) for weight in now
            ],
            "The discount is left out.": raised(step * (reward + sum(then) - sum(now))),
        },
        {
            "weights": weights,
            "following": following,
            "reward": reward,
            "step": step,
            "gamma": gamma,
        },
    )


@calculation("A target network's delay", points=3)
def target_delay(rng: Random) -> Calculation:
    reward, start = integers(rng, 2, 1, 8, times=2)
    alpha, gamma = HALF, HALF

    def history(period: int) -> list[Fraction]:
        values = [Fraction(start)]
        for update in range(3):
            frozen = values[update - update % period]
            values.append(values[-1] + alpha * (reward + gamma * frozen - values[-1]))
        return values[1:]

    first, second, third = history(2)
    return Calculation(
        rf"""A task has one state and one action, which pays ${reward}$ and never terminates. The
        network is a single number, $Q = \theta$, and $\theta = \theta^- = {start}$ at first. Each
        update moves $\theta$ halfway to DQN's target, with $\gamma = {gamma}$. After every second
        update, $\theta$ is copied to $\theta^-$. Give $\theta$ after each of the first three
        updates.""",
        [first, second, third],
        rf"""The first two updates share the target
        ${reward} + {gamma} \cdot {start} = {reward + gamma * start}$, and give ${first}$ and
        ${second}$. After the copy the target is
        ${reward} + {gamma} \cdot {second} = {reward + gamma * second}$, which gives ${third}$.""",
        {
            "The targets come from the online network.": history(1),
            "The target network is never refreshed.": history(3),
        },
        {"reward": reward, "start": start, "alpha": alpha, "gamma": gamma},
    )


@calculation("The gradient of a batch", points=3)
def batch_gradient(rng: Random) -> Calculation:
    weights, x, targets = integers(rng, 2, -2, 3), integers(rng, 3, -2, 3), integers(rng, 3)
    actions = rng.sample([0, 1, rng.randrange(2)], 3)
    errors = [weights[a] * feature - y for a, feature, y in zip(actions, x, targets)]
    masked = [[error if a == own else 0 for a, error in zip(actions, errors)] for own in (0, 1)]
    sums = [dot(row, x) for row in masked]
    return Calculation(
        rf"""A network has one weight for each action, $Q(x, a) = \theta_a x$, with
        $\theta_0, \theta_1 = {listed(weights)}$. The loss is half the mean of $(Q(x, a) - y)^2$
        over this batch.

        {table(["Feature $x$", "Action $a$", "Target $y$"], zip(x, actions, targets))}

        Give the derivatives of the loss by $\theta_0$ and by $\theta_1$.""",
        [total / 3 for total in sums],
        f"""The errors $Q - y$ are ${listed(errors)}$. Each adds its error times $x$ to the weight
        of the action taken, and nothing to the other. That gives
        ${products(masked[0], x)} = {sums[0]}$ and ${products(masked[1], x)} = {sums[1]}$. Divide
        both by the size of the batch, 3.""",
        {
            "The batch is summed, not averaged.": sums,
            "That is the direction of descent, which is minus the gradient.": [
                -total / 3 for total in sums
            ],
            "Each action is averaged over its own rows only.": [
                total / actions.count(action) for action, total in enumerate(sums)
            ],
        },
        {"weights": weights, "x": x, "actions": actions, "targets": targets},
    )


claims = true_claim(
    "Claims about whole agents",
    true={
        "A tile coder has the same number of active features in every state.": (
            "Exactly one tile of each tiling is active."
        ),
        "Tile coding with a single tiling is state aggregation.": (
            "Each state then has one active feature, which its group shares."
        ),
        "When every step pays $-1$, starting all action values at 0 is always optimistic.": (
            "Every true action value is negative. So untried actions look best, and get tried."
        ),
        "An agent can act well while its action values are far from the true ones.": (
            "A greedy choice depends only on which action ranks first."
        ),
    },
    false={
        "With aggregated states, gradient Monte Carlo and semi-gradient TD always settle alike.": (
            "TD bootstraps from the coarse estimates, which can move its fixed point."
        ),
        "If each weight keeps its step size, more tilings do not make the estimate move further.": (
            "An estimate moves by that step size times the number of tilings."
        ),
        "A learner that passes the probe environments will solve every task.": (
            "Probes reveal certain bugs. They say nothing of exploration or stability."
        ),
        "One good run shows that an agent's settings are reliable.": (
            "Runs vary widely with the seed."
        ),
        "DQN's loss compares the value of every action in a replayed state with the target.": (
            "The target is about the action taken, and only that output has an error."
        ),
        "If CartPole reaches its time limit with the pole up, the target is the reward alone.": (
            "The pole has not fallen, so the next state still has value."
        ),
    },
)


@proof("The best value for a group", points=3)
def best_group_value(rng: Random) -> Proof:
    return Proof(
        r"""The states of one group share the estimate $\theta$. State $s$ is visited with frequency
        $\mu(s) > 0$, and these total 1. Prove that $\sum_s \mu(s)\,(v_\pi(s) - \theta)^2$ is least
        at $m = \sum_s \mu(s)\,v_\pi(s)$ and nowhere else. Prove also that the mean update of
        gradient Monte Carlo, from a state drawn with these frequencies, is 0 there and nowhere
        else.""",
        r"""Write $v_\pi(s) - \theta = (v_\pi(s) - m) + (m - \theta)$ and square it. The cross terms
        total 0, by the definition of $m$. So the error is
        $\sum_s \mu(s)\,(v_\pi(s) - m)^2 + (m - \theta)^2$, which is least exactly at $\theta = m$.

        The gradient of the estimate is 1, so an update adds $\alpha\,(G - \theta)$. A return from
        $s$ has the mean $v_\pi(s)$. Averaging over the states too, the mean update is
        $\alpha\,(m - \theta)$, which is 0 exactly at $\theta = m$.""",
        [
            "Shows that $m$ is the only minimum, by algebra or by convexity.",
            r"Writes the update as $\alpha\,(G - \theta)$.",
            "Takes its mean over both returns and states, and finds it 0 only at $m$.",
        ],
    )


@proof("Too large a step for the tilings", points=3)
def overshoot(rng: Random) -> Proof:
    step = Fraction(1, rng.randint(2, 10))
    tilings = 3 * step.denominator
    return Proof(
        rf"""Refute this claim: "With any tile coder, adding ${step}$ of the error to each active
        weight moves an estimate closer to its target, unless they are already equal." Which step
        size would make the estimate equal its target in one update?""",
        rf"""With $K$ tilings, $K$ weights are active, so the estimate moves by $K \cdot {step}$ of
        the error. Take $K = {tilings}$, all weights 0, and the target 1. The estimate becomes 3, so
        its distance from the target has doubled. A step size of $\frac{{1}}{{K}}$ lands on the
        target.""",
        [
            "Notes that the estimate is a sum of one weight from each tiling.",
            "Gives a case in which the distance does not shrink.",
            "Names the step size: 1 divided by the number of tilings.",
        ],
        {"step": step, "tilings": tilings},
    )
