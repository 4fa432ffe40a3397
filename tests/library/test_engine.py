"""The engine's parts: generator, sampler, vector code, cache and progress bar."""

import ast
import errno
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.caching import IndexDataCacheFile

import mfrl_utils as mfrl
from mfrl_utils.engine import compiler, jit, progress
from mfrl_utils.engine.generator import Stream
from mfrl_utils.engine.rows import greatest, place_of_greatest, total
from mfrl_utils.engine.tables import WHOLE, table_stepper
from mfrl_utils.envs.table import Table, TableEnv


def next_bits(rng):
    return rng.bits()


def test_the_compiled_generator_is_wyrand_in_whole_numbers():
    rng, word = Stream(np.array([5], np.uint64), 0), 5
    for _ in range(100):
        word = (word + 0x2D358DCCAA6C78A5) % 2**64
        product = word * (word ^ 0x8BB84B93962EACC9)
        assert jit.compiled(next_bits)(rng) == product >> 64 ^ product % 2**64


def summarise(row, word):
    return greatest(row), total(row), place_of_greatest(row, word)


@settings(deadline=None)
@given(st.lists(st.integers(-2, 1), min_size=1, max_size=11))
def test_each_tied_maximum_takes_an_equal_share_of_the_random_words(numbers):
    row, places = np.array(numbers, float), np.flatnonzero(np.equal(numbers, max(numbers)))
    for k, place in enumerate(places):
        for word in (-(-k * 2**32 // len(places)), -(-(k + 1) * 2**32 // len(places)) - 1):
            expected = max(numbers), sum(numbers), place
            assert jit.compiled(summarise)(row, word) == summarise(row, word) == expected


@pytest.mark.parametrize("length", [1, 3, 4, 8, 9])
def test_a_row_of_nan_still_gives_an_action(length):
    assert jit.compiled(summarise)(np.full(length, np.nan), 2**32 - 1)[2] in range(length)


@given(st.lists(st.lists(st.floats(1e-12, 1), min_size=1, max_size=7), min_size=1, max_size=4))
def test_the_aliases_give_each_outcome_its_probability(rows):
    listed = [[(weight / sum(row), 0, 0.0, False) for weight in row] for row in rows]
    table = Table.of([listed], [1.0])
    chances = [Fraction(0)] * len(table.outcomes)
    for slot, (share, other) in enumerate(table_stepper(table).aliases.tolist()):
        length = len(table.row(table.rows[slot]))
        chances[slot] += Fraction(WHOLE - share, WHOLE * length)
        chances[other] += Fraction(share, WHOLE * length)
        assert share == 0 or table.rows[other] == table.rows[slot]
    assert list(map(float, chances)) == pytest.approx(table.outcomes["probability"], abs=1e-9)


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["compiled", "python"])
def test_uneven_outcomes_and_starts_come_up_as_often_as_they_should(wrap):
    rows = [[[(p, 0, 3 * s + k, True) for k, p in enumerate([0.1, 0.6, 0.3])]] for s in range(2)]
    env = wrap(TableEnv(Table.of(rows, [0.8, 0.2])))
    met = np.bincount(mfrl.td_zero(env, episodes=20_000, seed=0).returns[0].astype(int))
    expected = 20_000 * np.outer([0.8, 0.2], [0.1, 0.6, 0.3]).ravel()
    assert (np.abs(met - expected) < 5 * np.sqrt(expected)).all()


def doubled(number):
    return 2 * number


@pytest.fixture
def compile_afresh(tmp_path, monkeypatch):
    """Compile `doubled` as a new process would. Return whether it came from the cache."""
    monkeypatch.setattr(jit, "cache_folder", lambda: tmp_path / "cache")

    def was_cached():
        function = compiler.dispatcher.__wrapped__(doubled)
        assert function(4) == 8
        return bool(function.stats.cache_hits)

    return was_cached


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_cut_off_cache_file_costs_one_compilation(compile_afresh, tmp_path, suffix, kept):
    assert not compile_afresh()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert [compile_afresh(), compile_afresh()] == [False, True]


def test_a_full_disk_or_no_folder_only_means_that_nothing_is_kept(
    compile_afresh, tmp_path, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "cache").touch()
    assert [compile_afresh(), compile_afresh()] == [False, False]
    (tmp_path / "cache").unlink()
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert [compile_afresh(), compile_afresh()] == [False, False]


def test_in_a_notebook_progress_is_one_line_of_text_that_ends_empty(monkeypatch, capsys):
    shown = []
    handle = SimpleNamespace(update=lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=1))
    monkeypatch.setattr("IPython.display.display", lambda *_, **__: handle)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.0)
    mfrl.q_learning(gym.make("FrozenLake-v1"), episodes=1000)
    assert "episodes/s" in shown[0]["text/plain"]
    assert shown[-1] == {"text/plain": ""}
    assert capsys.readouterr() == ("", "")


def test_editors_are_told_of_exactly_the_names_that_load():
    tree = ast.parse(Path(mfrl.__file__).read_text("utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    told = {alias.name: line.module for line in block.body for alias in line.names}
    assert told == {name: getattr(mfrl, name).__module__ for name in mfrl.__all__}
