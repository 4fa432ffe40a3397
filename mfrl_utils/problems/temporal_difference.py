"""Problems for lesson 2."""

from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import (
    HALF,
    discount,
    discounted,
    dot,
    integers,
    mean,
    moved,
    step_size,
    uneven_chance,
)
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import bullets, estimates, listed, path, products


@calculation("Two ways to end", points=2)
def endings(rng: Random) -> Calculation:
    v, (reward,), gamma = integers(rng, 2, times=2), integers(rng, 1), discount(rng)
    ended, cut = reward - v[0], reward + gamma * v[1] - v[0]
    return Calculation(
        rf"""An episode's last step leaves $A$, pays ${reward}$ and shows the observation $B$. The
        table has {estimates(v)}, and $\gamma = {gamma}$. Give the TD error if the episode
        terminated, and then the TD error if a time limit cut it off.""",
        [ended, cut],
        rf"""Nothing follows termination, so $\delta = {reward} - {v[0]} = {ended}$. After a time
        limit $B$ still has its value, so
        $\delta = {reward} + {gamma} \cdot {v[1]} - {v[0]} = {cut}$.""",
        {
            "The time limit is treated as terminal.": [ended, ended],
            "The target bootstraps after termination.": [cut, cut],
            "The discount is left out.": [ended, ended + v[1]],
            "These are the targets. An error also subtracts $V(A)$.": [reward, cut + v[0]],
        },
        {"v": v, "reward": reward, "gamma": gamma},
    )


@calculation("An episode of TD(0)", points=3)
def td_zero(rng: Random) -> Calculation:
    v, rewards = integers(rng, 2, times=2), integers(rng, 3)
    alpha, gamma = HALF, HALF

    def errors(gamma: Fraction | int, *, frozen: bool = False) -> list[Fraction | int]:
        first = rewards[0] + gamma * v[1] - v[0]
        latest = v[0] if frozen else v[0] + alpha * first
        return [first, rewards[1] + gamma * latest - v[1], rewards[2] - latest]

    def table_after(errors: list[Fraction | int]) -> list[Fraction]:
        return [v[0] + alpha * (errors[0] + errors[2]), v[1] + alpha * errors[1]]

    deltas = errors(gamma)
    middle, final = v[0] + alpha * deltas[0], table_after(deltas)
    return Calculation(
        rf"""Run TD(0) on the episode {path([0, 1, 0], rewards)}, whose rewards are on the arrows.
        Start from {estimates(v)}, with $\alpha = {alpha}$ and $\gamma = {gamma}$. Give $V(A)$ and
        $V(B)$ afterwards.""",
        final,
        rf"""Each step adds $\alpha \delta$ at once, and the next step reads the new table.

        - $\delta_0 = {rewards[0]} + {gamma} \cdot {v[1]} - {v[0]} = {deltas[0]}$, so
        $V(A) = {middle}$.
        - $\delta_1 = {rewards[1]} + {gamma} \cdot {middle} - {v[1]} = {deltas[1]}$, so
        $V(B) = {final[1]}$.
        - $\delta_2 = {rewards[2]} - {middle} = {deltas[2]}$, so $V(A) = {final[0]}$.""",
        {
            "All the errors come from the old table.": table_after(errors(gamma, frozen=True)),
            "The discount is left out.": table_after(errors(1)),
            "The terminating step makes no update.": [middle, final[1]],
        },
        {"v": v, "rewards": rewards, "alpha": alpha, "gamma": gamma},
    )


@calculation("From TD errors to the return", points=2)
def telescoping(rng: Random) -> Calculation:
    (start, *errors), gamma = integers(rng, 4), discount(rng)
    total = discounted(errors, gamma)
    return Calculation(
        rf"""An episode terminates after three steps. With one fixed table, in which
        $V(S_0) = {start}$, its TD errors are ${listed(errors)}$. With $\gamma = {gamma}$, what is
        the return $G_0$?""",
        start + total,
        rf"""The errors telescope: $G_0 - V(S_0) = \delta_0 + \gamma \delta_1 + \gamma^2 \delta_2 =
        {errors[0]} + {products([gamma, gamma**2], errors[1:])} = {total}$. Add $V(S_0)$.""",
        {
            "The errors are not discounted.": start + sum(errors),
            "That is $G_0 - V(S_0)$.": total,
            "The first error is discounted too.": start + gamma * total,
        },
        {"start": start, "errors": errors, "gamma": gamma},
    )


@calculation("Bellman error and TD error", points=2)
def bellman_error(rng: Random) -> Calculation:
    v, rewards = integers(rng, 2, times=2), integers(rng, 2)
    chance, gamma = uneven_chance(rng), HALF
    chances = [chance, 1 - chance]
    errors = [rewards[0] + gamma * v[1] - v[0], Fraction(rewards[1] - v[0])]
    return Calculation(
        rf"""With probability ${chance}$, state $A$ pays ${rewards[0]}$ and leads to $B$. Otherwise
        it pays ${rewards[1]}$ and terminates. The table has {estimates(v)}, and
        $\gamma = {gamma}$. What is the Bellman error $\bar\delta(A)$?""",
        dot(chances, errors),
        rf"""The TD error is either ${rewards[0]} + {gamma} \cdot {v[1]} - {v[0]} = {errors[0]}$ or
        ${rewards[1]} - {v[0]} = {errors[1]}$. The Bellman error is its mean,
        ${products(chances, errors)}$.""",
        {
            "The outcomes are weighted equally.": mean(errors),
            "That is the TD error of the step to $B$ alone.": errors[0],
            "That is the mean target, before $V(A)$ is subtracted.": dot(chances, errors) + v[0],
        },
        {"v": v, "rewards": rewards, "chance": chance, "gamma": gamma},
    )


@calculation("Batch Monte Carlo and batch TD", points=3)
def batch(rng: Random) -> Calculation:
    first, *lasts = integers(rng, rng.choice([4, 5]), -2, 9)
    episodes = [([0, 1], [first, lasts[0]]), *(([1], [reward]) for reward in lasts[1:])]
    gamma = HALF
    by_mc, by_td = first + gamma * lasts[0], first + gamma * mean(lasts)
    return Calculation(
        rf"""A batch holds these episodes, with the rewards on the arrows.

        {bullets(path(*episode) for episode in episodes)}

        With $\gamma = {gamma}$, where does $V(A)$ settle under batch Monte Carlo, and where under
        batch TD(0)?""",
        [by_mc, by_td],
        rf"""Monte Carlo averages the returns from $A$. There is only one,
        ${first} + {gamma} \cdot {lasts[0]} = {by_mc}$. TD solves the fitted model. In it $B$ is
        worth the mean of ${listed(lasts)}$, which is ${mean(lasts)}$, and $A$ always leads to $B$.
        So $V(A) = {first} + {gamma} \cdot {mean(lasts)} = {by_td}$.""",
        {
            "The two methods are swapped.": [by_td, by_mc],
            "The step from $B$ in the first episode is left out of the model.": [
                by_mc,
                first + gamma * mean(lasts[1:]),
            ],
            "The discount is left out.": [first + lasts[0], first + mean(lasts)],
        },
        {"episodes": episodes, "gamma": gamma},
    )


@calculation("A constant step size", points=2)
def constant_step(rng: Random) -> Calculation:
    (old, first, second), alpha = integers(rng, 3, times=4), step_size(rng)
    middle = moved(old, first, alpha)
    return Calculation(
        rf"""A state starts with $V = {old}$. Two episodes visit it once each, with the returns
        ${first}$ and then ${second}$. What is $V$ after constant-α Monte Carlo with
        $\alpha = {alpha}$?""",
        moved(middle, second, alpha),
        rf"""The first return gives ${old} + {alpha}\,({first} - {old}) = {middle}$, and the second
        ${middle} + {alpha}\,({second} - {middle})$.""",
        {
            "That is the plain average of the returns.": mean([first, second]),
            "Both errors use the old value.": middle + alpha * (second - old),
            "The returns are taken in reverse order.": moved(
                moved(old, second, alpha), first, alpha
            ),
        },
        {"old": old, "returns": [first, second], "alpha": alpha},
    )


claims = true_claim(
    "Claims about TD learning",
    true={
        r"If $V = v_\pi$, the TD error from each state has mean 0.": (
            "That is the Bellman equation."
        ),
        "TD(0) can learn in a task that never ends.": "Its target needs only one step.",
        "Batch TD(0) can settle only on a solution of the fitted model's Bellman equation.": (
            "Its total error in each state is 0 exactly when that model's Bellman equation holds."
        ),
        "Once settled, batch Monte Carlo has the least squared error on the batch's returns.": (
            "It takes their mean in each state, and a mean minimises the squared error."
        ),
    },
    false={
        r"If $V = v_\pi$, every TD error is 0.": (
            "Only their mean is. Random rewards and moves still make single errors."
        ),
        r"The TD target is an unbiased estimate of $v_\pi(S_t)$, whatever the table.": (
            "It inherits the error in $V(S_{t+1})$."
        ),
        r"With any constant $\alpha$, TD(0) converges to $v_\pi$.": (
            "With noisy targets it keeps moving. The steps must shrink."
        ),
        "If a time limit cuts an episode short, its last TD target is the reward alone.": (
            "The last state still has value, so the target bootstraps from it."
        ),
        "Batch TD(0) and batch Monte Carlo always agree.": (
            "TD also uses what other episodes say about the next state."
        ),
        "With shrinking steps, TD(0) finds the true values even if observations hide the state.": (
            "Bootstrapping relies on the Markov property. Two starts worth 1 and 0 get one value "
            "if both lead, unpaid, to states that look the same."
        ),
    },
)


@proof("The noise that never fades", points=4)
def lasting_noise(rng: Random) -> Proof:
    alpha, variance = Fraction(1, rng.randint(2, 10)), rng.randint(2, 9)
    limit = alpha * variance / (2 - alpha)
    return Proof(
        rf"""Returns $G_1, G_2, \dots$ are independent, and each has variance ${variance}$. From a
        fixed $V_0$, let $V_n = V_{{n-1}} + \alpha\,(G_n - V_{{n-1}})$ with $\alpha = {alpha}$.
        Prove that $\mathrm{{Var}}(V_n)$ converges, and find its limit.""",
        rf"""Write $V_n = (1 - \alpha) V_{{n-1}} + \alpha G_n$. The two terms are independent,
        because $V_{{n-1}}$ depends only on earlier returns. So $u_n = \mathrm{{Var}}(V_n)$ obeys
        $u_n = (1 - \alpha)^2 u_{{n-1}} + {variance} \alpha^2$, with $u_0 = 0$. Unrolling it gives
        $u_n = {variance} \alpha^2 \sum_{{k < n}} (1 - \alpha)^{{2k}}$. This geometric series has a
        ratio below 1, so it converges, to
        $\frac{{{variance} \alpha}}{{2 - \alpha}} = {limit}$.""",
        [
            "Says why the new return is independent of the old estimate.",
            "Derives the recursion for the variance, or the weight of each return.",
            "Proves that it converges.",
            f"Finds the limit ${limit}$.",
        ],
        {"alpha": alpha, "variance": variance, "limit": limit},
    )


@proof("Small Bellman errors, large value errors", points=3)
def magnified_error(rng: Random) -> Proof:
    bound, horizon = rng.randint(1, 5), rng.choice([4, 5, 10, 20])
    gamma, estimate = 1 - Fraction(1, horizon), bound * horizon
    return Proof(
        rf"""Refute this claim: "With $\gamma = {gamma}$, if no state's Bellman error exceeds
        ${bound}$ in size, then no estimate is further than ${bound}$ from its true value." """,
        rf"""Take one state that pays 0 and leads to itself for ever, so $v_\pi = 0$. Let
        $V = {estimate}$. The Bellman error is $0 + {gamma} \cdot {estimate} - {estimate} =
        {-bound}$, yet the estimate is off by ${estimate}$. The true bound is larger by the factor
        $\frac{{1}}{{1 - \gamma}}$, and this task attains it.""",
        [
            "Gives a complete task and its true values.",
            "Gives a table, and checks all its Bellman errors.",
            "Shows a value error above the claimed bound.",
        ],
        {"bound": bound, "gamma": gamma, "estimate": estimate},
    )
