// The program of a Deno process: `host.js snapshot|serve IMAGE [CANARY]`.
//
// `serve` runs one child after another, each in a new realm: a set of JavaScript globals with
// none of Deno's interfaces. Only strings and numbers may enter a realm once its child runs,
// because any object of this one would lead back here.
//
// Each record on stdout is a kind (1 byte), a length (4 bytes) and that many bytes. The grader
// writes to stdin only to answer READ, and with one byte to start a child.

import vm from "node:vm";

const [READY, WRITE, READ, LAST_WRITE] = [1, 2, 3, 4];
const [mode, image, canary] = Deno.args;

const readFile = (name) => Deno.readFileSync(`${image}/${name}`);
const readText = (name) => new TextDecoder().decode(readFile(name));
const names = ["pyodide.asm.wasm", "python_stdlib.zip", "site-packages.bin"];
const files = new Map(names.map((name) => [name, readFile(name)]));
const script = new vm.Script(readText("realm.js"));
const [index, settings] = ["site-packages.json", "settings.json"].map(readText);

// V8 shares compiled code between equal modules only while one of them is alive.
const compiled = new Map();

/** Call the function `name` of a new realm, and return what it resolves to. */
function inNewRealm(name, ...texts) {
  // With a queue of promises of its own, a realm runs only when it is called.
  const realm = vm.createContext(vm.constants.DONT_CONTEXTIFY, { microtaskMode: "afterEvaluate" });
  const host = {
    size: (name) => files.get(name).length,
    copy: (name, target) => Uint8Array.prototype.set.call(target, files.get(name)),
    keep: (name, bytes) => compiled.has(name) || compiled.set(name, new WebAssembly.Module(bytes)),
    log: (text) => console.error(text),
    now: () => performance.now(),
    write: (text) => send(WRITE, text),
    read: receive,
  };
  const outcome = script.runInContext(realm)(host, index, settings, name, ...texts);
  vm.runInContext("", realm); // Runs the promises.
  if (!outcome.value) throw new Error(`Pyodide did not start: ${outcome.error}`);
  return outcome.value;
}

function send(kind, text = "") {
  const record = Buffer.allocUnsafe(5 + text.length);
  record.writeUInt8(kind);
  record.writeUInt32BE(text.length, 1);
  record.write(text, 5, "latin1");
  for (let done = 0; done < record.length; ) done += Deno.stdout.writeSync(record.subarray(done));
}

function readExactly(size) {
  const bytes = Buffer.alloc(size);
  for (let done = 0; done < size; ) {
    done += Deno.stdin.readSync(bytes.subarray(done)) ?? Deno.exit(0); // The grader has gone.
  }
  return bytes;
}

function receive() {
  send(READ);
  return readExactly(readExactly(4).readUInt32BE()).toString("latin1");
}

function snapshot() {
  const { memory, handles } = inNewRealm("snapshot");
  Deno.writeFileSync(`${image}/memory.bin`, new Uint8Array(memory));
  Deno.writeTextFileSync(`${image}/handles.json`, handles);
}

/** Return what this process can still do that it should not, or nothing. */
function flaw() {
  for (const name of ["read", "write", "net", "env", "sys", "run", "ffi", "import"]) {
    if (Deno.permissions.querySync({ name }).state === "granted") return `use Deno's ${name} right`;
  }
  const forbidden = {
    "read a private file": () => Deno.readFileSync(canary),
    "write a file": () => Deno.openSync(canary, { append: true }).close(),
    "make a socket": () => Deno.listen({ hostname: "127.0.0.1", port: 0 }).close(),
  };
  for (const [action, attempt] of Object.entries(forbidden)) {
    try {
      attempt();
      return action;
    } catch (error) {
      if (!(error instanceof Deno.errors.NotCapable)) throw error;
    }
  }
  return "";
}

function serve() {
  files.set("memory.bin", readFile("memory.bin"));
  const handles = readText("handles.json");
  Deno.permissions.revokeSync({ name: "read" });
  send(READY, flaw());
  for (;;) {
    readExactly(1);
    const run = inNewRealm("restore", handles);
    send(READY);
    const last = run();
    // Anything else means that Python itself has ended or broken.
    if (typeof last !== "string") Deno.exit(typeof last === "number" ? last : 1);
    send(LAST_WRITE, last);
  }
}

// Nothing here awaits. While the event loop never turns, no callback of a child's can run.
({ snapshot, serve })[mode]();
