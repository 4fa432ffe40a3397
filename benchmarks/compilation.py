"""Time a new process that makes one small call, with an empty compile cache and then a full one."""

import tempfile

from benchmarks.measure import figure, in_new_process, on_all_cores, table

NAMES = [
    *("mc_prediction", "td_zero", "batch_td", "td_lambda", "q_learning", "sarsa_lambda"),
    *("tile_sarsa_lambda", "gradient_mc", "dqn"),
]
"""One of each kind. Their relatives take as long."""


def cold_then_warm(name):
    program = f"from benchmarks.calls import small_call; small_call({name!r})()"
    with tempfile.TemporaryDirectory() as cache:
        return [in_new_process("-c", program, NUMBA_CACHE_DIR=cache)[0] for _ in range(2)]


def row(name):
    return f"`{name}`", *map(figure, cold_then_warm(name))


def main():
    print("Seconds for a new process to make its first call, imports included:\n")
    table(["Function", "Empty cache", "Cached"], on_all_cores(row, NAMES))
