"""Fetching the runtime. The clients are replaced here, so that no test needs a registry."""

import hashlib
import sys

import pytest

from autograder import wasm_runtime


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    """A runtime of one wheel, whose client writes `served[0]` or, for None, has no network."""
    wheel, served = "tiny-1.0-py3-none-any.whl", []
    monkeypatch.setenv(wasm_runtime.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(wasm_runtime, "PYODIDE_FILES", {})
    monkeypatch.setattr(wasm_runtime, "WHEELS", {wheel: hashlib.sha256(b"right").hexdigest()})
    run_client = wasm_runtime._run_client

    def fake_client(what, command, staging):
        assert "tiny==1.0" in command
        content = served.pop()
        code = f"open({wheel!r}, 'wb').write({content})" if content else "exit('No route')"
        run_client(what, [sys.executable, "-I", "-c", code], staging)

    monkeypatch.setattr(wasm_runtime, "_run_client", fake_client)
    return tmp_path / wheel, served


def test_it_is_fetched_once_and_again_if_damaged(runtime, capsys):
    wheel, served = runtime
    served += [b"right", b"right"]
    assert wasm_runtime.fetch() == wasm_runtime.fetch() == wheel.parent
    assert capsys.readouterr().err.count("Fetching") == 1
    wheel.write_bytes(b"rig")
    wasm_runtime.fetch()
    assert wheel.read_bytes() == b"right"


def test_a_file_with_another_hash_is_refused_and_not_kept(runtime):
    wheel, served = runtime
    served.append(b"wrong")
    with pytest.raises(wasm_runtime.RuntimeUnavailable, match="pinned hash"):
        wasm_runtime.fetch()
    assert not any(wheel.parent.rglob("*.whl"))


def test_with_no_network_the_message_gives_a_way_that_works(runtime):
    wheel, served = runtime
    served.append(None)
    with pytest.raises(wasm_runtime.RuntimeUnavailable) as raised:
        wasm_runtime.fetch()
    assert all(
        part in str(raised.value) for part in ("No route", "mfrl runtime", f"{wheel.parent}")
    )
    wheel.write_bytes(b"right")
    assert wasm_runtime.fetch() == wheel.parent
