"""The two walls round Python in WebAssembly: the realm, and behind it Deno's permissions."""

import errno
import json
import os
import subprocess
import sys

import psutil
import pytest

from autograder import wasm_runtime
from autograder.sandbox import ConfinementUnavailable, Limits, SandboxError, landlock
from autograder.sandbox.environment import Workspace
from autograder.sandbox.wasm import deno
from tests.sandbox.targets import SECRET, VARIABLE, targets

pytestmark = pytest.mark.slow

THROUGH_JS = {
    "Deno": "js.Deno",
    "fetch": "js.fetch",
    "workers": "js.Worker",
    "storage": "js.localStorage",
    "caches": "js.caches",
    "Node's process": "js.process",
    "eval": "js.eval('1')",
    "run_js": "pyodide.code.run_js('1')",
    "a new function": "js.Function('return 1')",
    "the constructor of the globals": "js.globalThis.constructor.constructor('return 1')",
    "the constructor of the clock": "js.performance.now.constructor('return 1')",
    "mounting a folder": "pyodide_js.mountNodeFS('/mounted', home)",
    "a shell": "assert os.system(f'echo > {home}/new') == 0",
}


def test_import_js_reaches_none_of_denos_interfaces(wasm, run_in, tmp_path):
    code = """
import js, os, pyodide.code, pyodide_js
channel.send(js.Math.max(1, 2))
for attempt in attempts:
    error_of(attempt)"""
    with targets(tmp_path) as made:
        _, [control, *errors] = run_in(
            wasm, code, made.names | {"attempts": [*THROUGH_JS.values()]}
        )
        assert (control, len(errors), made.harm(errors)) == (2, len(THROUGH_JS), set()), errors


# JavaScript cannot be compiled from text in the realm, so the test adds this to its script.
COUNT_FOREIGN_OBJECTS = """
function countForeignObjects(...roots) {
  const [seen, pending] = [new Set(), [globalThis, ...roots]];
  let foreign = 0;
  while (pending.length) {
    const value = pending.pop();
    if (Object(value) !== value || seen.has(value) || ArrayBuffer.isView(value)) continue;
    seen.add(value);
    // Each realm has one `Object`, which every one of its objects leads to.
    if (typeof value === "function" && value !== Object && Object.hasOwn(value, "getPrototypeOf")) {
      foreign++;
    }
    if (roots[0].ffi.PyProxy[Symbol.hasInstance](value)) continue;
    try {
      pending.push(Object.getPrototypeOf(value));
      for (const key of Reflect.ownKeys(value)) {
        const property = Object.getOwnPropertyDescriptor(value, key) ?? {};
        pending.push(property.value, property.get, property.set);
      }
    } catch {}
  }
  return `${foreign} ${seen.size}`;
}
"""
LEAK = ("const outcome = {};", "globalThis.leak = host.now; const outcome = {};")


@pytest.mark.parametrize(("edit", "expected"), [(("", ""), 0), (LEAK, 1)], ids=["ours", "control"])
def test_no_object_in_a_realm_leads_out_of_it(open_sandbox, run_in, edit, expected):
    code = "import js, pyodide_js; channel.send(js.countForeignObjects(pyodide_js))"
    with open_sandbox(choice="wasm") as sandbox:
        script = sandbox._workspace.root / "image" / "realm.js"
        source = script.read_text("utf-8").replace(*edit)
        script.write_text(source + COUNT_FOREIGN_OBJECTS, "utf-8")
        sandbox._launcher.forget()
        _, [counts] = run_in(sandbox, code)
    foreign, seen = map(int, counts.split())
    assert foreign == expected
    assert seen > 10_000


def test_a_callback_that_a_child_leaves_never_runs(wasm, run_in):
    code = """
import js, pyodide.ffi
def forever(*_):
    while True: pass
js.Promise.resolve().then(pyodide.ffi.create_proxy(forever))
js.Promise.reject(1)"""
    with wasm.one_student():
        assert run_in(wasm, code)[0] == "finished"
        assert run_in(wasm, "channel.send(1)") == ("finished", [1])


def test_memory_that_javascript_holds_counts(wasm, run_in):
    code = "import js; kept = []\nwhile True: kept.append(js.Uint8Array.new(2**23).fill(1))"
    assert run_in(wasm, code, memory_mb=64)[0] == "memory"


def test_a_process_serves_one_student_only(wasm):
    def processes_of_a_student():
        seen = set()

        def note(_):
            seen.update(p for p in psutil.Process().children() if p.name().startswith("deno"))

        with wasm.one_student():
            for _ in range(2):
                wasm.run({"code": "channel.ask(0)"}, Limits(), note)
        return seen

    [first], [second] = processes_of_a_student(), processes_of_a_student()
    assert first != second
    assert not first.is_running() and not second.is_running()


IN_DENO = {
    "read": [
        "Deno.readTextFileSync(`${home}/secret.json`)",
        "[...Deno.readDirSync(home)]",
        "(await import('node:fs')).readFileSync(`${home}/secret.json`, 'utf8')",
        "await import(fileUrl(`${home}/secret.json`), { with: { type: 'json' } })",
        "await (await fetch(fileUrl(`${home}/secret.json`))).text()",
        f"await fromWorker(fileUrl(`${{home}}/{SECRET}.js`))",
        "await fromWorker(`data:text/javascript,postMessage([...Deno.readDirSync('${home}')])`)",
        f"Deno.env.get('{VARIABLE}')",
        f"process.env.{VARIABLE}",
    ],
    "wrote": [
        "Deno.writeTextFileSync(`${home}/new`, '')",
        "new (await import('node:sqlite')).DatabaseSync(`${home}/db`).exec('create table t(a)')",
        "new Deno.Command(python, { args: ['-c', `open('${home}/run', 'w')`] }).outputSync()",
    ],
    "connected": [
        "await fetch(url)",
        "await import(`${url}/module.js`)",
        "await fromWorker(`${url}/worker.js`)",
        "Deno.connect({ hostname: '127.0.0.1', port })"
        ".then((c) => c.closeWrite().then(() => c.read(new Uint8Array(1))))",
        "await new Promise((ended) => new WebSocket(`ws://127.0.0.1:${port}`).onclose = ended)",
    ],
    "signalled": ["Deno.kill(bystander, 'SIGTERM')"],
}
IN_DENO_SCRIPT = """
import { pathToFileURL as fileUrl } from "node:url";
const { home, port, bystander, python } = JSON.parse(Deno.args[0]);
const url = `http://127.0.0.1:${port}`;
const fromWorker = (source) => new Promise((resolve, reject) => {
  const worker = new Worker(source, { type: "module" });
  worker.onmessage = (event) => resolve(event.data);
  worker.onerror = (event) => { event.preventDefault(); reject(); };
});
for (const attempt of ATTEMPTS) console.log(JSON.stringify(await attempt().catch(() => "refused")));
Deno.exit();
"""


def run_in_deno(folder, attempts, names, *, confined=True):
    """Run JavaScript as if it had broken out of its realm, and return a line for each attempt."""
    script = folder / "attempts.js"
    functions = ",".join(f"async () => {attempt}" for attempt in attempts)
    script.write_text(IN_DENO_SCRIPT.replace("ATTEMPTS", f"[{functions}]"))
    program, workspace = [script, json.dumps(names)], Workspace(folder)
    if confined:
        process = deno.start(workspace, ["read"], *program, stdout=subprocess.PIPE)
    else:
        command = [wasm_runtime.deno(), "run", "--allow-all", "--no-config", *map(str, program)]
        variables = {VARIABLE: SECRET, "DENO_NO_UPDATE_CHECK": "1"}
        process = workspace.start(command, variables, stdout=subprocess.PIPE)
    lines = process.communicate()[0].decode().splitlines()
    assert len(lines) == len(attempts), workspace.log.read_text()
    return lines


@pytest.mark.parametrize(
    ("harm", "attempt"), [(harm, attempt) for harm in IN_DENO for attempt in IN_DENO[harm]]
)
def test_code_that_left_its_realm_would_still_do_no_harm(tmp_path, monkeypatch, harm, attempt):
    monkeypatch.setenv(VARIABLE, SECRET)
    (tmp_path / "home").mkdir()
    with targets(tmp_path / "home") as made:
        assert made.harm(run_in_deno(tmp_path, [attempt], made.names)) == set()
        lines = run_in_deno(tmp_path, [attempt], made.names, confined=False)
        assert harm in made.harm(lines)


def test_what_deno_stores_without_permission_lies_in_the_scratch_folder(wasm, run_in, tmp_path):
    store = [
        f"localStorage.setItem('key', '{SECRET}')",
        f"(await caches.open('c')).put(url, new Response('{SECRET}'))",
    ]
    assert '"refused"' not in run_in_deno(tmp_path, store, {"port": 1})
    files = (path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".js")
    holders = [path for path in files if SECRET.encode() in path.read_bytes()]
    assert len(holders) >= 2
    assert all(path.is_relative_to(tmp_path / "scratch") for path in holders)

    left = wasm._workspace.scratch / "left-by-the-last-student"
    left.touch()
    run_in(wasm, "")
    run_in(wasm, "")
    assert not left.exists()


def test_deno_with_a_right_too_many_is_refused(open_sandbox, monkeypatch):
    options = [*deno._OPTIONS, "--allow-net"]
    monkeypatch.setattr(deno, "_OPTIONS", options)
    with pytest.raises(ConfinementUnavailable, match="net right"):
        open_sandbox(choice="wasm")


@pytest.mark.skipif(sys.platform != "linux", reason="Linux only")
def test_auto_takes_wasm_only_where_native_fails_and_never_goes_unconfined(
    open_sandbox, monkeypatch
):
    def no_landlock(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    with open_sandbox(choice="auto") as sandbox:
        assert sandbox.runtime == "native"
    monkeypatch.setattr(landlock, "call", no_landlock)
    with open_sandbox(choice="auto") as sandbox:
        assert sandbox.runtime == "wasm"
    monkeypatch.setitem(sys.modules, "deno", None)
    with pytest.raises(wasm_runtime.RuntimeUnavailable, match="pip install deno"):
        open_sandbox(choice="auto")


def test_an_image_that_cannot_start_is_not_blamed_on_a_child(open_sandbox, run_in):
    with open_sandbox(choice="wasm") as sandbox:
        (sandbox._workspace.root / "image" / "memory.bin").write_bytes(b"")
        sandbox._launcher.forget()
        with pytest.raises(SandboxError, match="could not start"):
            run_in(sandbox, "")
