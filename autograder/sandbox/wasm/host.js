// The program of a Deno process: `host.js snapshot IMAGE` or `host.js serve IMAGE CANARY`.
//
// `serve` runs one child after another, each in a new realm: a set of JavaScript globals with
// none of Deno's interfaces. Only strings and numbers may enter a realm once its child runs,
// because any object of this one would lead back here.
//
// Each record on stdout is a kind (1 byte), a length (4 bytes) and that many bytes. The grader
// writes to stdin only to start a child, with one byte, and to answer READ.

import { Buffer } from "node:buffer";
import vm from "node:vm";

const [READY, WRITE, READ, LAST_WRITE] = [1, 2, 3, 4];
const COLLECT_ABOVE_BYTES = 300e6;
const [mode, image, canary] = Deno.args;

const readFile = (name) => Deno.readFileSync(`${image}/${name}`);
const readText = (name) => Deno.readTextFileSync(`${image}/${name}`);
const script = new vm.Script(readText("realm.js"));
const settings = readText("settings.json");
const files = new Map(["python_stdlib.zip", "site-packages.bin"].map((n) => [n, readFile(n)]));
// Compiled code cannot be changed, so every realm can use the same.
const modules = JSON.parse(settings).modules.map(
  (_, number) => new WebAssembly.Module(readFile(`${number}.wasm`)),
);

/** Have a new realm do `task`, and return the result. */
function inNewRealm(task, snapshotText) {
  const realm = vm.createContext(vm.constants.DONT_CONTEXTIFY, {
    codeGeneration: { strings: false }, // New JavaScript could use `import`.
    microtaskMode: "afterEvaluate", // With promises of its own, a realm runs only when called.
  });
  const host = {
    size: (name) => files.get(name).length,
    copy: (name, target, start = 0) =>
      target.set(files.get(name).subarray(start, start + target.length)),
    module: (number, prototype) => Object.setPrototypeOf(modules[number], prototype),
    log: (text) => console.error(text),
    now: () => performance.now(),
    write: (text) => send(WRITE, text),
    read: receive,
  };
  const outcome = script.runInContext(realm)(host, settings, task, snapshotText);
  vm.runInContext("", realm); // Runs the promises.
  if (!outcome.value) throw new Error(`Pyodide did not start: ${outcome.error}`);
  return outcome.value;
}

function send(kind, text = "") {
  const record = Buffer.alloc(5 + text.length);
  record.writeUInt8(kind);
  record.writeUInt32BE(text.length, 1);
  record.write(text, 5, "latin1");
  for (let done = 0; done < record.length; ) done += Deno.stdout.writeSync(record.subarray(done));
}

function receive() {
  send(READ);
  return readExactly(readExactly(4).readUInt32BE()).toString("latin1");
}

function readExactly(size) {
  const bytes = Buffer.alloc(size);
  for (let done = 0; done < size; ) {
    done += Deno.stdin.readSync(bytes.subarray(done)) ?? Deno.exit(0); // The grader has gone.
  }
  return bytes;
}

function snapshot() {
  const { pages, description } = inNewRealm("snapshot");
  Deno.writeFileSync(`${image}/memory.bin`, Buffer.concat(pages));
  Deno.writeTextFileSync(`${image}/snapshot.json`, description);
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

function runChild(snapshotText) {
  // V8 would let dead realms pile up, and a collection costs a third as much as a new one.
  if (Deno.memoryUsage().rss > COLLECT_ABOVE_BYTES) gc();
  const run = inNewRealm("restore", snapshotText);
  send(READY);
  const last = run();
  if (typeof last !== "string") Deno.exit(1); // Python itself has ended or broken.
  send(LAST_WRITE, last);
}

function serve() {
  files.set("memory.bin", readFile("memory.bin"));
  const snapshotText = readText("snapshot.json");
  Deno.permissions.revokeSync({ name: "read" });
  send(READY, flaw());
  while (readExactly(1)) runChild(snapshotText);
}

// Nothing here awaits. While the event loop never turns, no callback of a child's can run.
({ snapshot, serve })[mode]();
