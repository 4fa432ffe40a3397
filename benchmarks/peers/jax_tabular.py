"""Tabular control as a jitted JAX scan, in float32, with its random numbers drawn ahead."""

from itertools import accumulate

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

CHUNK = 1024
"""Steps for which random numbers are drawn at once. A step takes four, of 16 bits each."""


def scramble(counter):
    """Hash counters into random words with MurmurHash3's finaliser. `jax.random` is far slower."""
    word = counter * jnp.uint32(0x9E3779B9)
    word = (word ^ word >> 16) * jnp.uint32(0x85EBCA6B)
    word = (word ^ word >> 13) * jnp.uint32(0xC2B2AE35)
    return word ^ word >> 16


def dense_tables(env):
    """Return next states, rewards and endings by (state, action, outcome), and the starts.

    In the three tasks raced, a pair's outcomes are equally likely, and so are the starts.
    """
    base = env.unwrapped
    width = len(base.P[0][0])  # The lake's holes list their one outcome only once.
    rows = np.array([[np.resize(row, (width, 4)) for row in s.values()] for s in base.P.values()])
    starts = np.flatnonzero(base.initial_state_distrib)
    return (
        jnp.int32(rows[..., 1]),
        jnp.float32(rows[..., 2]),
        jnp.bool(rows[..., 3]),
        jnp.int32(starts),
    )


def learner(method, env, *, lanes, episodes, alpha, gamma, epsilon, lam=0.0):
    """Return a function from a seed and a number of runs to their tables.

    `lanes` runs go together under `vmap`. A run learns for `episodes`, but steps on to the end of
    its chunk and of its slowest neighbour.
    """
    next_states, rewards, endings, starts = dense_tables(env)
    states, actions, outcomes = rewards.shape
    limit = env.spec.max_episode_steps or 2**30
    ahead = method in ("sarsa", "sarsa_lambda")

    def below(bound, bits):
        return bits * bound >> 16

    def add(table, state, action, amount):
        if lanes > 1:
            return table.at[state, action].add(amount, mode="promise_in_bounds")
        # A scatter would stop XLA from compiling the loop whole.
        entry = (table[state, action] + amount).reshape(1, 1)
        return lax.dynamic_update_slice(table, entry, (state, action))

    def choose(row, exploring, bits):
        allowed = [(value == row.max()) | (exploring < round(epsilon * 2**16)) for value in row]
        counts = list(accumulate(flag.astype(int) for flag in allowed))
        skip = below(counts[-1], bits)
        return sum((count <= skip).astype(int) for count in counts[:-1])

    def step(carry, words):
        q, traces, state, action, age, played = carry
        halves = [half.astype(int) for word in words for half in (word >> 16, word & 0xFFFF)]
        exploring, picking, moving, starting = halves
        if not ahead:
            action = choose(q[state], exploring, picking)
        taken = state, action, below(outcomes, moving)
        next_state, terminated = next_states[taken], endings[taken]
        done = terminated | (age + 1 == limit)
        row, next_action = q[next_state], action
        if ahead:
            next_action = choose(row, exploring, picking)
            next_value = row[next_action]
        elif method == "q_learning":
            next_value = row.max()
        else:
            next_value = (1 - epsilon) * row.max() + epsilon * row.mean()
        error = rewards[taken] + jnp.where(terminated, 0, gamma * next_value) - q[state, action]
        change = jnp.where(played < episodes, alpha * error, 0)
        if lam:
            traces = add(traces, state, action, 1)
            q, traces = q + change * traces, jnp.where(done, 0, gamma * lam) * traces
        else:
            q = add(q, state, action, change)
        state = jnp.where(done, starts[below(len(starts), starting)], next_state)
        if ahead:
            next_action = jnp.where(done, choose(q[state], exploring, picking), next_action)
        return (q, traces, state, next_action, jnp.where(done, 0, age + 1), played + done), None

    def run(key):
        def more(loop):
            carry, chunks = loop
            counters = key + 2 * (jnp.uint32(chunks) * CHUNK + jnp.arange(CHUNK, dtype=jnp.uint32))
            words = scramble(counters), scramble(counters + 1)
            return lax.scan(step, carry, words)[0], chunks + 1

        zeros = jnp.zeros((states, actions))
        first = starts[key % len(starts)], jnp.int32((key >> 16) % actions)
        carry = zeros, zeros if lam else None, *first, 0, 0
        carry, _ = lax.while_loop(lambda loop: loop[0][-1] < episodes, more, (carry, 0))
        return carry[0]

    def learn(seed, runs):
        keys = np.random.default_rng(seed).integers(2**32, size=runs, dtype=np.uint32)
        tables = list(map(jitted, keys if lanes == 1 else keys.reshape(-1, lanes)))
        return np.reshape(tables, (runs, states, actions))

    jitted = jax.jit(run if lanes == 1 else jax.vmap(run))
    return learn
