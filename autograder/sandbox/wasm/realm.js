// What runs in each new realm. `image.py` puts Pyodide's two modules in front of it, as the
// functions `importLoader` and `importEmscripten`. The script's value is the function `start`.

const PAGE = 4096;
const WASM_PAGE = 65536;

/** Define the little of a browser that Pyodide needs. */
function defineGlobals(now, log) {
  const nothing = () => {};
  Object.assign(globalThis, {
    window: {},
    // These two make Pyodide take its files from `readbuffer`.
    read: nothing,
    load: nothing,
    // There is no event loop, so that nothing of a child can run once it has returned.
    setTimeout: nothing,
    clearTimeout: nothing,
    console: { log, warn: log, error: log },
    performance: { now },
    crypto: { getRandomValues: (bytes) => bytes.set(bytes.map(() => 256 * Math.random())) },
    TextEncoder: class {
      encode(text) {
        return Uint8Array.from(unescape(encodeURIComponent(text)), (c) => c.charCodeAt(0));
      }
      encodeInto(text, target) {
        const bytes = this.encode(text);
        target.set(bytes);
        return { written: bytes.length };
      }
    },
    TextDecoder: class {
      constructor(encoding) {
        this.encoding = encoding;
      }
      decode(bytes) {
        let text = "";
        for (let at = 0; at < bytes.length; at += PAGE) {
          text += String.fromCharCode.apply(null, bytes.subarray(at, at + PAGE));
        }
        return this.encoding === "latin1" ? text : decodeURIComponent(escape(text));
      }
    },
  });
  delete WebAssembly.Suspending;
}

/** Start Pyodide with the image's files. `onReady(module)` is called just before Python runs. */
async function loadPyodide(host, settings, options, onReady) {
  const { Module, Instance } = WebAssembly;
  const compiled = (number) => host.module(number, Module.prototype);
  const file = (name) => {
    const bytes = new Uint8Array(host.size(name));
    host.copy(name, bytes);
    return bytes;
  };

  function installPackages(module) {
    const bytes = file("site-packages.bin");
    let at = 0;
    for (const [path, size] of settings.files) {
      module.FS.mkdirTree(module.PATH.dirname(path));
      module.FS.writeFile(path, bytes.subarray(at, (at += size)), { canOwn: true });
    }
  }

  // A snapshot holds addresses inside these libraries. Linked before Python starts, always in
  // this order, they get the same addresses again.
  function linkLibraries(module) {
    for (const [number, path] of [...settings.modules.entries()].slice(1)) {
      const flags = { allowUndefined: true };
      module.preloadedWasm[path] = module.loadWebAssemblyModule(compiled(number), flags, path, {});
    }
    module.reportUndefinedSymbols();
  }

  // Pyodide is given no bytes for its main module, and so gets the one that is already compiled.
  globalThis.readbuffer = (path) => (path.endsWith(".wasm") ? 0 : file(path.slice(1)).buffer);
  WebAssembly.compile = async (bytes) => new Module(bytes);
  WebAssembly.instantiate = async (source, imports) =>
    source instanceof Module
      ? new Instance(source, imports)
      : { module: compiled(0), instance: new Instance(compiled(0), imports) };
  const pyodide = await importLoader()({
    indexURL: "/",
    lockFileContents: settings.lock,
    env: settings.variables,
    stdin: () => null,
    stdout: console.log,
    stderr: console.log,
    createPyodideModule(module) {
      module.preRun.push(installPackages, linkLibraries);
      module.onRuntimeInitialized = () => onReady(module);
      return importEmscripten()(module);
    },
    ...options,
  });
  delete globalThis.readbuffer;
  delete WebAssembly.instantiate;
  return pyodide;
}

/** Import the entry, and return the pages of memory that a later realm cannot leave as zeros. */
async function snapshot(host, settings) {
  let fresh;
  const keepFresh = (module) => (fresh = module.HEAPU8.slice());
  const pyodide = await loadPyodide(host, settings, { _makeSnapshot: true }, keepFresh);
  pyodide.runPython(settings.start_up);
  const { LDSO, HEAPU8, preloadedWasm } = pyodide._module;
  const libraries = Object.entries(LDSO.loadedLibsByHandle)
    .map(([handle, library]) => [Number(handle), library.name])
    .filter(([handle]) => handle);
  for (const [, path] of libraries) {
    if (!preloadedWasm[path]) throw new Error(`${path} must be among the linked libraries.`);
  }
  const whole = pyodide.makeMemorySnapshot();
  const header = [...whole.subarray(0, -HEAPU8.length)];
  const isUsed = (at) => [HEAPU8, fresh].some((heap) => heap.subarray(at, at + PAGE).some(Boolean));
  const spans = [];
  for (let at = 0; at < HEAPU8.length; at += PAGE) {
    if (!isUsed(at)) continue;
    if (spans.at(-1)?.[1] === at) spans.at(-1)[1] += PAGE;
    else spans.push([at, at + PAGE]);
  }
  return {
    pages: spans.map((span) => HEAPU8.subarray(...span)),
    description: JSON.stringify({ header, size: HEAPU8.length, spans, libraries }),
  };
}

/** Return a Pyodide as it was at the snapshot. */
async function restore(host, settings, { header, size, spans, libraries }) {
  // Pyodide would copy a whole snapshot twice. It is given the header alone.
  function fillMemory(module) {
    module.growMemory(size);
    let at = 0;
    for (const [start, end] of spans) {
      host.copy("memory.bin", module.HEAPU8.subarray(start, end), at);
      at += end - start;
    }
  }
  const options = { _loadSnapshot: Uint8Array.from(header) };
  const pyodide = await loadPyodide(host, settings, options, fillMemory);
  for (const [handle, path] of libraries) {
    pyodide._module.loadDynamicLibrary(path, { nodelete: true }, {}, handle);
  }
  return pyodide;
}

/** Let Python raise MemoryError at the limit. The grader measures the whole process as well. */
function limitMemory(memory, allowance) {
  const ceiling = memory.buffer.byteLength + allowance;
  memory.grow = (pages) => {
    if (memory.buffer.byteLength + pages * WASM_PAGE > ceiling) throw new RangeError("No memory.");
    return WebAssembly.Memory.prototype.grow.call(memory, pages);
  };
}

/** Begin `task`. The object that this returns gets a `value` or an `error` once promises run. */
function start(host, settingsText, task, snapshotText) {
  const settings = JSON.parse(settingsText);
  let hasChild = false;

  /** Call the host in such a way that not even one of its errors gets into this realm. */
  function callHost(name, text) {
    try {
      return host[name](text);
    } catch {
      throw new Error("The grader cannot be reached.");
    }
  }

  async function prepareChild() {
    const pyodide = await restore(host, settings, JSON.parse(snapshotText));
    const { serve } = pyodide.pyimport(settings.guest);
    for (const name of ["size", "copy", "module", "log"]) delete host[name];
    return () => {
      hasChild = true;
      try {
        return serve(
          () => callHost("read"),
          (text) => callHost("write", `${text}`),
          (bytes) => limitMemory(pyodide._module.memory, bytes),
        );
      } catch {
        return null;
      }
    };
  }

  defineGlobals(
    () => callHost("now"),
    (text) => void (hasChild || callHost("log", `${text?.stack ?? text}`)),
  );
  const outcome = {};
  (task === "snapshot" ? snapshot(host, settings) : prepareChild()).then(
    (value) => (outcome.value = value),
    (error) => (outcome.error = `${error?.stack ?? error}`),
  );
  return outcome;
}

start;
