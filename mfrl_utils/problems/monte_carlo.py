"""Problems for lesson 1."""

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
    powers,
    uneven_chance,
)
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import added, bullets, listed, path, products


@calculation("Returns", points=2)
def returns(rng: Random) -> Calculation:
    rewards, gamma = integers(rng, 3, times=2), discount(rng)
    tails = [discounted(rewards[t:], gamma) for t in range(3)]
    return Calculation(
        rf"""An episode pays $R_1, R_2, R_3 = {listed(rewards)}$ and terminates. With
        $\gamma = {gamma}$, give $G_0$, $G_1$ and $G_2$.""",
        tails,
        rf"""Work backwards, with $G_t = R_{{t+1}} + \gamma G_{{t+1}}$. First $G_2 = {tails[2]}$,
        then $G_1 = {rewards[1]} + {gamma} \cdot {tails[2]} = {tails[1]}$, and last
        $G_0 = {rewards[0]} + {gamma} \cdot {tails[1]} = {tails[0]}$.""",
        {
            "The discount is left out.": [sum(rewards[t:]) for t in range(3)],
            "The first reward of each return is discounted too.": [gamma * g for g in tails],
            r"The powers of $\gamma$ count from the start of the episode, not from $t$.": [
                gamma**t * tails[t] for t in range(3)
            ],
        },
        {"rewards": rewards, "gamma": gamma},
    )


@calculation("First visits and every visit", points=3)
def visits(rng: Random) -> Calculation:
    routes = [rng.choice([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), rng.choice([[0, 1], [1, 0]]), [1]]
    episodes = [(states, integers(rng, len(states))) for states in rng.sample(routes, 3)]
    by_episode = [
        [sum(rewards[t:]) for t, state in enumerate(states) if state == 0]
        for states, rewards in episodes
        if 0 in states
    ]
    first, every = [found[0] for found in by_episode], [g for found in by_episode for g in found]
    return Calculation(
        rf"""Here are three episodes, with the rewards on the arrows.

        {bullets(path(*episode) for episode in episodes)}

        With $\gamma = 1$, give the first-visit and the every-visit estimate of $v_\pi(A)$.""",
        [mean(first), mean(every)],
        f"""Two episodes reach $A$. The returns from their first visits are ${listed(first)}$, with
        mean ${mean(first)}$. The returns from all three visits are ${listed(every)}$, with mean
        ${mean(every)}$.""",
        {
            "The episode that never reaches $A$ is counted in the first-visit divisor.": [
                Fraction(sum(first), 3),
                mean(every),
            ],
            "Every-visit returns are averaged within each episode first. Pool them.": [
                mean(first),
                mean([mean(found) for found in by_episode]),
            ],
            "Last visits are used in place of first ones.": [
                mean([found[-1] for found in by_episode]),
                mean(every),
            ],
        },
        {"episodes": episodes},
    )


@calculation("A running mean", points=2)
def running_mean(rng: Random) -> Calculation:
    count, (old, *samples) = rng.randint(2, 6), integers(rng, 3, -4, 12)

    def after(first_step: Fraction, second_step: Fraction) -> list[Fraction]:
        middle = moved(old, samples[0], first_step)
        return [middle, moved(middle, samples[1], second_step)]

    steps = Fraction(1, count + 1), Fraction(1, count + 2)
    middle, last = after(*steps)
    return Calculation(
        f"""The mean of a state's first {count} returns is ${old}$. The next two returns are
        ${samples[0]}$ and ${samples[1]}$. Give the mean after each of them.""",
        [middle, last],
        rf"""Return number $n$ moves the mean by one $n$th of the gap. So the mean becomes
        ${old} + {steps[0]}\,({samples[0]} - {old}) = {middle}$, and then
        ${middle} + {steps[1]}\,({samples[1]} - {middle}) = {last}$.""",
        {
            "The count leaves out the new return.": after(Fraction(1, count), steps[0]),
            "The old mean counts as a single return each time.": after(HALF, HALF),
            "The count is not raised for the second return.": after(steps[0], steps[0]),
        },
        {"count": count, "old": old, "samples": samples},
    )


@calculation("What a time limit hides", points=3)
def time_limit(rng: Random) -> Calculation:
    reward, ending, limit = rng.randint(2, 12), uneven_chance(rng), 3
    reached = powers(1 - ending, limit)
    value, cut = reward / ending, reward * sum(reached)
    finished = dot(reached, range(1, limit + 1)) / sum(reached)
    return Calculation(
        rf"""A task has one state. Each step pays ${reward}$, and then terminates with probability
        ${ending}$. Take $\gamma = 1$. Give the state's value, and then the limit of first-visit
        Monte Carlo if episodes are cut off after {limit} steps. A cut episode is kept, and its
        return is the sum of the rewards that it received.""",
        [value, cut],
        rf"""An episode lasts ${1 / ending}$ steps on average, so the value is
        ${reward} \cdot {1 / ending} = {value}$. The first three steps happen with probabilities
        ${listed(reached)}$, so a cut return has the mean
        ${reward}\,({added(reached)}) = {cut}$.""",
        {
            "Every episode is taken to last until the limit.": [value, reward * limit],
            "The episodes that were cut off are left out.": [value, reward * finished],
            "The terminating step is not paid.": [value - reward, cut * (1 - ending)],
        },
        {"reward": reward, "ending": ending, "limit": limit},
    )


@calculation("A random number of samples", points=3)
def random_count(rng: Random) -> Calculation:
    prize, chance = rng.randint(2, 12), uneven_chance(rng)
    chances = [chance, (1 - chance) * chance, (1 - chance) ** 2]
    sums, averages = [prize, prize, 0], [Fraction(prize), Fraction(prize, 2), Fraction(0)]
    total, average = dot(chances, sums), dot(chances, averages)
    return Calculation(
        f"""Independent samples are ${prize}$ with probability ${chance}$, and otherwise 0. You draw
        one. If it is 0, you draw one more. Give the expected sum of your samples, and then their
        expected average.""",
        [total, average],
        rf"""You see $({prize})$, $(0, {prize})$ or $(0, 0)$, with chances ${listed(chances)}$. The
        expected sum is ${products(chances, sums)} = {total}$. This agrees with Wald's identity,
        $\mathbb{{E}}[N]\,\mu = {2 - chance} \cdot {chance * prize}$. The expected average is
        ${products(chances, averages)} = {average}$, which is above $\mu$.""",
        {
            "The mean of a ratio is taken to be the ratio of the means.": [total, chance * prize],
            "Two samples are always drawn.": [2 * chance * prize, chance * prize],
        },
        {"prize": prize, "chance": chance},
    )


claims = true_claim(
    "Claims about Monte Carlo prediction",
    true={
        "Every-visit Monte Carlo can be biased, and yet converge to the true value.": (
            "It is a ratio of two dependent totals, and the bias fades as episodes are added."
        ),
        "To halve the standard error of a mean takes four times as many independent returns.": (
            r"The standard error is $\sigma / \sqrt{n}$."
        ),
        "If no episode visits a state twice, first-visit and every-visit estimates are equal.": (
            "Every visit is then a first visit."
        ),
        "Monte Carlo can estimate one state's value without estimating any other's.": (
            "A return is made of rewards alone."
        ),
    },
    false={
        "The returns from two visits in one episode are always independent.": (
            "They share all the rewards after the later visit."
        ),
        "A first-visit estimate divides by all the episodes, even those that miss the state.": (
            "It divides by the number that reached the state."
        ),
        "Enough episodes remove the bias that a time limit causes.": (
            "The estimate converges to the mean of the cut return, whatever that is."
        ),
        "An average of a random number of samples is always biased.": (
            "If the number is independent of the samples, the average is unbiased."
        ),
        "Wald's identity says that an average is unbiased under any stopping rule.": (
            "It is about the sum. Stopping at the first head biases the share of heads upwards."
        ),
        "Monte Carlo prediction needs the task's transition probabilities.": (
            "It needs only sampled episodes."
        ),
    },
)


@proof("How much can a time limit hide?", points=3)
def truncation_bound(rng: Random) -> Proof:
    largest, limit = rng.randint(2, 9), rng.randint(3, 6)
    bound = 2 * largest * HALF**limit
    return Proof(
        rf"""Every reward has $\lvert R \rvert \le {largest}$, and $\gamma = 1/2$. Prove that
        cutting a return off after {limit} rewards changes its mean by at most ${bound}$. Show that
        no smaller bound holds for all such tasks.""",
        rf"""The part that is lost is $\sum_{{k \ge {limit}}} \gamma^k R_{{k+1}}$. By the triangle
        inequality its size is at most ${largest} \sum_{{k \ge {limit}}} \gamma^k =
        \frac{{{largest} \gamma^{limit}}}{{1 - \gamma}} = {bound}$. That holds in every episode,
        and so for the mean. A task that pays ${largest}$ on every step, for ever, loses exactly
        this much.""",
        [
            "Writes the lost part as a discounted sum that starts at the right power.",
            "Bounds it by a geometric series, and passes to the mean.",
            "Gives a task that attains the bound.",
        ],
        {"largest": largest, "limit": limit, "bound": bound},
    )


@proof("Every-visit Monte Carlo is biased", points=3)
def every_visit_bias(rng: Random) -> Proof:
    reward = 2 * rng.randint(1, 9)
    value, estimate = 2 * reward, 3 * reward // 2
    return Proof(
        rf"""Refute this claim: "The every-visit estimate from one episode has the mean
        $v_\pi(s)$." Use a Markov task with $\gamma = 1$, in which every step pays ${reward}$.""",
        rf"""Take one state, and let each step terminate with probability $1/2$. The length $T$ has
        mean 2, so $v_\pi = {value}$. The returns of an episode are ${reward}$ times
        $T, T - 1, \dots, 1$, so their average is ${reward}\,\frac{{T + 1}}{{2}}$. Its mean is
        ${reward} \cdot 3/2 = {estimate}$, which is too low.""",
        [
            "Gives a Markov task in which a state can recur, and finds its value.",
            "Writes the estimate in terms of the episode.",
            "Computes the estimate's mean, which differs from the value.",
        ],
        {"reward": reward, "value": value, "estimate": estimate},
    )
