"""Problems for lesson 0."""

from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import HALF, discount, dot, integers, mean, uneven_chance
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import estimates, listed, products, table


@calculation("Conditional means", points=2)
def conditional_means(rng: Random) -> Calculation:
    outcomes = sorted(integers(rng, 2, times=2))
    chances = [Fraction(tenths, 10) for tenths in rng.sample([1, 2, 3, 4], 4)]
    joint = [chances[:2], chances[2:]]
    totals, sums = [sum(row) for row in joint], [dot(row, outcomes) for row in joint]
    means = [part / total for part, total in zip(sums, totals)]
    rows = [[f"$X = {x}$", *row] for x, row in enumerate(joint)]
    return Calculation(
        rf"""The table gives the chance of each pair of values of $X$ and $Y$.

        {table(["", *(f"$Y = {y}$" for y in outcomes)], rows)}

        Give $\mathbb{{E}}[Y \mid X = 0]$, $\mathbb{{E}}[Y \mid X = 1]$ and $\mathbb{{E}}[Y]$.""",
        [*means, sum(sums)],
        rf"""The rows total ${totals[0]}$ and ${totals[1]}$. Weight the outcomes by a row, and
        divide by its total: $({products(joint[0], outcomes)}) \div {totals[0]} = {means[0]}$ and
        $({products(joint[1], outcomes)}) \div {totals[1]} = {means[1]}$. By the tower rule,
        $\mathbb{{E}}[Y] = {products(totals, means)} = {sum(sums)}$.""",
        {
            "The rows are not divided by their totals.": [*sums, sum(sums)],
            "The two conditional means are weighted equally.": [*means, mean(means)],
        },
        {"joint": joint, "outcomes": outcomes},
    )


@calculation("Looking one step ahead", points=2)
def look_ahead(rng: Random) -> Calculation:
    rewards, v, gamma = integers(rng, 3), integers(rng, 2, times=2), discount(rng)
    chances = [Fraction(quarters, 4) for quarters in rng.sample([1, 1, 2], 3)]
    reward, onward = dot(chances, rewards), dot(chances[:2], v)
    rows = zip(chances, rewards, ["$A$", "$B$", "terminal"])
    return Calculation(
        rf"""An action has three possible outcomes.

        {table(["Chance", "Reward", "Next state"], rows)}

        Under a policy $\pi$, $v_\pi(A) = {v[0]}$ and $v_\pi(B) = {v[1]}$. With $\gamma = {gamma}$,
        what is the action's value $q_\pi$?""",
        reward + gamma * onward,
        rf"""The mean reward is ${products(chances, rewards)} = {reward}$. A terminal state is worth
        0, so the mean next value is ${products(chances, v)} = {onward}$. The action's value is
        ${reward} + {gamma} \cdot {onward}$.""",
        {
            "The discount is left out.": reward + onward,
            "The reward is discounted too.": gamma * (reward + onward),
            "The terminating outcome's reward is dropped.": (
                dot(chances[:2], rewards[:2]) + gamma * onward
            ),
        },
        {"chances": chances, "rewards": rewards, "v": v, "gamma": gamma},
    )


@calculation("Solving the Bellman equation", points=3)
def bellman_equation(rng: Random) -> Calculation:
    (first, second), back, gamma = integers(rng, 2, -3, 9), uneven_chance(rng), HALF

    def values(back: Fraction | int, gamma: Fraction | int) -> list[Fraction]:
        start = Fraction(first + gamma * second) / (1 - gamma**2 * back)
        return [start, second + gamma * back * start]

    return Calculation(
        rf"""Under a policy $\pi$, state $A$ pays ${first}$ and leads to $B$. State $B$ pays
        ${second}$, and then leads back to $A$ with probability ${back}$; otherwise the episode
        terminates. With $\gamma = {gamma}$, give $v_\pi(A)$ and $v_\pi(B)$.""",
        values(back, gamma),
        rf"""The equations are $v_\pi(A) = {first} + {gamma}\,v_\pi(B)$ and
        $v_\pi(B) = {second} + {gamma * back}\,v_\pi(A)$. Putting the second into the first gives
        $v_\pi(A) = {first + gamma * second} + {gamma**2 * back}\,v_\pi(A)$, so
        $v_\pi(A) = {values(back, gamma)[0]}$. The second equation then gives $v_\pi(B)$.""",
        {
            "The way back to $A$ is ignored.": values(0, gamma),
            "The discount is left out.": values(back, 1),
            "The chances of going back and of ending are swapped.": values(1 - back, gamma),
        },
        {"rewards": [first, second], "back": back, "gamma": gamma},
    )


@calculation("Two sweeps of value iteration", points=3)
def value_iteration(rng: Random) -> Calculation:
    stay, switch = integers(rng, 2), integers(rng, 2)
    v, gamma = [Fraction(x) for x in integers(rng, 2, times=4)], HALF

    def options(v: list[Fraction], state: int) -> list[Fraction]:
        return [stay[state] + gamma * v[state], switch[state] + gamma * v[1 - state]]

    def sweep(v: list[Fraction]) -> list[Fraction]:
        return [max(options(v, state)) for state in (0, 1)]

    def in_place(v: list[Fraction]) -> list[Fraction]:
        return [sweep(v)[0], sweep([sweep(v)[0], v[1]])[1]]

    def averaged(v: list[Fraction]) -> list[Fraction]:
        return [mean(options(v, state)) for state in (0, 1)]

    def written(v: list[Fraction]) -> str:
        return " and ".join(
            rf"$V({name}) = \max({listed(options(v, state))}) = {sweep(v)[state]}$"
            for state, name in enumerate("AB")
        )

    return Calculation(
        rf"""In each of two states, the agent can stay or switch to the other. The rewards are:

        {table(["State", "Stay", "Switch"], zip(["$A$", "$B$"], stay, switch))}

        Start from {estimates(v)}, with $\gamma = {gamma}$. Give $V(A)$ and $V(B)$ after two sweeps
        of value iteration. Each sweep reads only the table from before it.""",
        sweep(sweep(v)),
        rf"""Each action is worth its reward plus $\gamma$ times the value of where it leads. The
        first sweep gives {written(v)}. The second gives {written(sweep(v))}.""",
        {
            "Only one sweep is made.": sweep(v),
            "$B$ reads the value that $A$ was given in the same sweep.": in_place(in_place(v)),
            "The actions are averaged, not maximised.": averaged(averaged(v)),
        },
        {"stay": stay, "switch": switch, "v": v, "gamma": gamma},
    )


claims = true_claim(
    "Claims about optimality",
    setting=r"Take a finite MDP with $\gamma < 1$.",
    true={
        "Some deterministic policy is optimal in every state at once.": (
            r"Any policy that is greedy for $q_\ast$ is."
        ),
        "A policy that is greedy for its own exact action values is optimal.": (
            "Its values then solve the optimality equation, which has only one solution."
        ),
        "Doubling every reward leaves the optimal policies as they are.": (
            "It doubles every policy's values, and so keeps their order."
        ),
        r"Value iteration always converges to $v_\ast$, whatever table it starts from.": (
            r"Each sweep multiplies the largest error by at most $\gamma$."
        ),
    },
    false={
        "There is always exactly one optimal policy.": (
            "The optimal values are unique, but two actions can tie."
        ),
        "An optimal policy always takes the action with the largest mean immediate reward.": (
            "A small reward now can lead to a much better state."
        ),
        r"The optimal policies never depend on $\gamma$.": (
            r"A reward of 1 now beats 2 on the next step exactly when $\gamma < 1/2$."
        ),
        "One greedy improvement of any policy gives an optimal policy.": (
            "It gives a policy that is no worse. More rounds may be needed."
        ),
        r"Value iteration always reaches $v_\ast$ exactly, after finitely many sweeps.": (
            r"Take one state that pays 1 for ever, and $\gamma = 1/2$. From $V = 0$, each sweep "
            "only halves the error."
        ),
        "The Markov property says that the next state does not depend on the action.": (
            "It says that, given the state and the action, the earlier past does not matter."
        ),
    },
)


@proof("A bonus on every step", points=3)
def shifted_rewards(rng: Random) -> Proof:
    bonus, gamma = rng.randint(1, 9), Fraction(rng.choice([5, 8, 9]), 10)
    shift = bonus / (1 - gamma)
    return Proof(
        rf"""A finite MDP has no terminal state, and $\gamma = {gamma}$. We add ${bonus}$ to every
        reward. Prove that every value of every policy rises by the same amount, and find it.
        Deduce that the optimal policies stay the same.""",
        rf"""The chances of all states and actions under a policy are unchanged. Each return has
        infinitely many terms, so it rises by $\sum_{{k \ge 0}} {bonus} \gamma^k =
        \frac{{{bonus}}}{{1 - \gamma}} = {shift}$. Taking means, so does $v_\pi(s)$, for every $\pi$
        and $s$. Adding one constant to both sides keeps each inequality
        $v_\pi(s) \ge v_{{\pi'}}(s)$ true or false as it was, so the same policies are optimal.""",
        [
            "Splits the new return into the old one and a geometric series.",
            f"Finds ${shift}$, whatever the policy and the state.",
            "Concludes that the order of the policies is unchanged.",
        ],
        {"bonus": bonus, "gamma": gamma, "shift": shift},
    )


@proof("A bonus in a task that ends", points=3)
def shifted_episodes(rng: Random) -> Proof:
    bonus = rng.randint(2, 9)
    return Proof(
        rf"""Refute this claim: "In every finite MDP with $\gamma = 1/2$, adding ${bonus}$ to the
        reward of every step leaves the optimal policies as they are." Episodes may terminate.""",
        rf"""Take one state with two actions. *Leave* pays 1 and terminates. *Stay* pays 0 and
        returns to the state. Leaving is worth 1, and no policy is paid more, so it is optimal. With
        the bonus, leaving is worth ${bonus + 1}$ and staying for ever
        $\frac{{{bonus}}}{{1 - \gamma}} = {2 * bonus}$, which is more. Longer episodes collect
        more bonuses.""",
        [
            "Gives a complete task, in which the policy affects when the episode ends.",
            "Finds an optimal policy without the bonus, or one with it.",
            "Shows by values that this policy is not optimal in the other case.",
        ],
        {"bonus": bonus, "after": 2 * bonus},
    )
