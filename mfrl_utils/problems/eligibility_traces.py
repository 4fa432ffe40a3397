"""Problems for lesson 4."""

from fractions import Fraction
from random import Random

from mfrl_utils.problems.arithmetic import (
    HALF,
    QUARTER,
    THREE_QUARTERS,
    dot,
    integers,
    step_size,
    uneven_chance,
)
from mfrl_utils.problems.kinds import Calculation, Proof, calculation, proof, true_claim
from mfrl_utils.problems.writing import NAMES, estimates, listed, path, products


def _history(states: list[int], state: int, fade: Fraction, kept: Fraction | int) -> list[Fraction]:
    """Return one state's trace after each step, if a visit keeps that share of the faded trace."""
    traces = [Fraction(0)]
    for visited in states:
        faded = fade * traces[-1]
        traces.append(kept * faded + 1 if visited == state else faded)
    return traces[1:]


@calculation("Accumulating traces", points=2)
def accumulating(rng: Random) -> Calculation:
    states = rng.sample([0, 1, 2, rng.randrange(3)], 4)
    gamma, lam = rng.choice(
        [(HALF, HALF), (THREE_QUARTERS, Fraction(2, 3)), (HALF, Fraction(2, 3))]
    )
    fade = gamma * lam

    def traces(fade: Fraction, kept: int = 1) -> list[Fraction]:
        return [_history(states, state, fade, kept)[-1] for state in range(3)]

    return Calculation(
        rf"""An episode begins with visits to ${listed(NAMES[state] for state in states)}$. With
        $\gamma = {gamma}$ and $\lambda = {lam}$, give the accumulating traces of $A$, $B$ and $C$
        just after the last of these visits is marked.""",
        traces(fade),
        rf"""Traces fade by $\gamma \lambda = {fade}$ a step. So the four visits, oldest first, now
        count ${listed(fade**age for age in (3, 2, 1, 0))}$. Add up those of each state.""",
        {
            r"The traces fade by $\lambda$ alone.": traces(lam),
            "A second visit resets the trace to 1, as a replacing trace does.": traces(fade, 0),
            "The latest visit has faded already.": [fade * trace for trace in traces(fade)],
        },
        {"states": states, "gamma": gamma, "lam": lam},
    )


@calculation("Three kinds of trace", points=3)
def three_traces(rng: Random) -> Calculation:
    states = [0, *rng.sample([0, 1, rng.choice([1, 2])], 3)]
    lam, alpha = rng.choice([HALF, uneven_chance(rng)]), uneven_chance(rng)
    histories = [_history(states, 0, lam, kept) for kept in (1, 0, 1 - alpha)]
    added, replaced, dutch = (history[-1] for history in histories)
    return Calculation(
        rf"""An episode begins with visits to ${listed(NAMES[state] for state in states)}$. Take
        $\gamma = 1$, $\lambda = {lam}$ and $\alpha = {alpha}$. Just after the last of these visits
        is marked, what is the trace of $A$ if it is accumulating, if it is replacing, and if it is
        dutch?""",
        [added, replaced, dutch],
        rf"""Every step first multiplies the trace by ${lam}$. A visit to $A$ then turns $e$ into:

        - $e + 1$ if it is accumulating, which gives ${listed(histories[0])}$;
        - $1$ if it is replacing, which gives ${listed(histories[1])}$;
        - $(1 - \alpha)\,e + 1$ if it is dutch, which gives ${listed(histories[2])}$.""",
        {
            r"The dutch trace keeps the share $\alpha$, not $1 - \alpha$.": [
                added,
                replaced,
                _history(states, 0, lam, alpha)[-1],
            ],
            "Accumulating and replacing traces are swapped.": [replaced, added, dutch],
        },
        {"states": states, "lam": lam, "alpha": alpha},
    )


@calculation("One step of TD(λ)", points=3)
def one_step(rng: Random) -> Calculation:
    v, (reward,) = integers(rng, 3, times=2), integers(rng, 1)
    alpha, gamma, lam = step_size(rng), HALF, HALF
    before = [Fraction(1), gamma * lam, Fraction(0)]
    traces = [gamma * lam * before[0], gamma * lam * before[1], Fraction(1)]
    error = reward + gamma * v[0] - v[2]

    def updated(traces: list[Fraction]) -> list[Fraction]:
        return [value + alpha * error * trace for value, trace in zip(v, traces)]

    return Calculation(
        rf"""Online TD(λ) has {estimates(v)}. Its last update used the traces
        $e = ({listed(before)})$, in the same order. Now it steps from $C$ to $A$ and receives
        ${reward}$, and the episode goes on. With $\alpha = {alpha}$, $\gamma = {gamma}$ and
        $\lambda = {lam}$, give the three values after this step.""",
        updated(traces),
        rf"""Fade the traces by $\gamma \lambda = {gamma * lam}$ and mark $C$:
        $e = ({listed(traces)})$. The error is
        $\delta = {reward} + {gamma} \cdot {v[0]} - {v[2]} = {error}$. Every state gains
        $\alpha \delta = {alpha * error}$ times its trace.""",
        {
            "Only the current state is updated.": updated([Fraction(0), Fraction(0), traces[2]]),
            "The old traces do not fade.": updated([*before[:2], traces[2]]),
            "The current state is marked after the update.": updated([*traces[:2], before[2]]),
        },
        {"v": v, "before": before, "reward": reward, "alpha": alpha, "gamma": gamma, "lam": lam},
    )


@calculation("An episode of offline TD(λ)", points=3)
def offline_episode(rng: Random) -> Calculation:
    v, rewards, states = integers(rng, 2, times=2), integers(rng, 3, times=2), [0, 1, 0]
    alpha, lam = HALF, rng.choice([HALF, QUARTER])
    errors = [rewards[0] + v[1] - v[0], rewards[1] + v[0] - v[1], rewards[2] - v[0]]
    of_a, of_b = (_history(states, state, lam, 1) for state in (0, 1))

    def updated(fade: Fraction, kept: int = 1) -> list[Fraction]:
        return [v[s] + alpha * dot(errors, _history(states, s, fade, kept)) for s in (0, 1)]

    return Calculation(
        rf"""Run offline TD(λ), with accumulating traces, on the episode {path(states, rewards)},
        whose rewards are on the arrows. Start from {estimates(v)}, with $\alpha = {alpha}$,
        $\gamma = 1$ and $\lambda = {lam}$. Give $V(A)$ and $V(B)$ afterwards.""",
        updated(lam),
        rf"""The table is frozen during the episode, so the TD errors are ${listed(errors)}$. On
        those steps the trace of $A$ is ${listed(of_a)}$, and that of $B$ is ${listed(of_b)}$. So
        $V(A) = {v[0]} + {alpha}\,[{products(of_a, errors)}]$ and
        $V(B) = {v[1]} + {alpha}\,[{products(of_b, errors)}]$.""",
        {
            "Each error reaches only the state that it came from.": updated(Fraction(0)),
            "The second visit resets the trace to 1.": updated(lam, 0),
            "The traces never fade.": updated(Fraction(1)),
        },
        {"v": v, "rewards": rewards, "alpha": alpha, "lam": lam},
    )


claims = true_claim(
    "Claims about eligibility traces",
    true={
        r"With $\lambda = 0$, online TD(λ) is TD(0).": "Only the current state has a trace.",
        "If no state is visited twice, accumulating, replacing and dutch traces are equal.": (
            "They differ only in what a visit does to a trace that is not 0."
        ),
        "Offline TD(λ) with accumulating traces makes the forward view's summed updates.": (
            "With a frozen table each λ-error is a sum of TD errors, so the sums can be exchanged."
        ),
        r"With $\alpha = 1$, a dutch trace is a replacing trace.": (
            r"A visit keeps the share $1 - \alpha = 0$ of the old trace, and adds 1."
        ),
    },
    false={
        "Online TD(λ) with accumulating traces always equals offline TD(λ).": (
            "Online, later errors come from a table that has already changed."
        ),
        "After a time limit, TD(λ) carries its traces over into the next episode.": (
            "It clears them. This episode's states did not lead to the next episode's errors."
        ),
        "An accumulating trace never exceeds 1.": "A second visit adds 1 to what is left.",
        "Each step of TD(λ) changes only the value of the current state.": (
            "It changes every state that has a trace."
        ),
        "TD(λ) must store all the states of the episode, in order.": (
            "One trace for each state is enough."
        ),
        r"Traces fade by $\lambda$ on each step, whatever $\gamma$ is.": (
            r"They fade by $\gamma \lambda$."
        ),
    },
)


@proof("How large can a trace be?", points=3)
def trace_bound(rng: Random) -> Proof:
    gamma, lam = Fraction(rng.choice([5, 8, 9]), 10), uneven_chance(rng)
    bound = 1 / (1 - gamma * lam)
    return Proof(
        rf"""Take $\gamma = {gamma}$ and $\lambda = {lam}$. Prove that the accumulating traces of
        all the states together total less than ${bound}$ on every step, and that their total
        approaches this number in a long episode, whichever states it visits.""",
        rf"""Let $u_t = \sum_s e_t(s)$. Each step multiplies all the traces by $\gamma \lambda$ and
        adds 1 to exactly one of them. So $u_0 = 1$ and $u_t = \gamma \lambda\,u_{{t-1}} + 1$,
        whatever the states. By induction,
        $$u_t = \sum_{{k=0}}^{{t}} (\gamma \lambda)^k =
        \frac{{1 - (\gamma \lambda)^{{t+1}}}}{{1 - \gamma \lambda}}.$$
        Since $\gamma \lambda = {gamma * lam}$ lies between 0 and 1, this is below
        $\frac{{1}}{{1 - \gamma \lambda}} = {bound}$, and tends to it.""",
        [
            "Finds a recursion or a sum for the total, which does not depend on the states.",
            "Solves it.",
            "Deduces both the bound and the limit.",
        ],
        {"gamma": gamma, "lam": lam, "bound": bound},
    )


@proof("Replacing traces leave the forward view", points=3)
def replacing_differs(rng: Random) -> Proof:
    alpha = Fraction(1, rng.randint(2, 10))
    return Proof(
        rf"""Refute this claim: "With $\gamma = \lambda = 1$ and $\alpha = {alpha}$, an episode of
        offline TD(λ) with replacing traces changes each $V(s)$ by the sum of
        $\alpha\,(G_t - V(s))$ over all the steps $t$ with $S_t = s$." """,
        rf"""Take the episode {path([0, 0], [0, 1])}, with $V(A) = 0$. Both returns are 1, so the
        claim adds $2 \alpha = {2 * alpha}$. The TD errors are 0 and 1, and the replacing trace is 1
        on both steps. So the method adds $\alpha = {alpha}$, which is the update for the first
        visit alone.""",
        [
            "Gives a table, and an episode that visits a state twice.",
            "Computes the update from the errors and the replacing traces.",
            "Computes the claimed update, which differs.",
        ],
        {"alpha": alpha, "claimed": 2 * alpha},
    )
