// What runs in each new realm. `image.py` puts Pyodide's two modules in front of it, as the
// functions `importLoader` and `importEmscripten`. Its value is the function `start`.

/** The little of a browser that Pyodide needs. */
function defineGlobals(now, log) {
  const fromCodes = (bytes) => {
    const parts = [];
    for (let at = 0; at < bytes.length; at += 8192) {
      parts.push(String.fromCharCode.apply(null, bytes.subarray(at, at + 8192)));
    }
    return parts.join("");
  };
  const nothing = () => {};
  Object.assign(globalThis, {
    window: {},
    // These two make Pyodide take its files from `readbuffer`.
    read: nothing,
    load: nothing,
    // There is no event loop, here or below, so that nothing of a child can run once it returns.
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
        const codes = fromCodes(bytes);
        return this.encoding === "latin1" ? codes : decodeURIComponent(escape(codes));
      }
    },
  });
  WebAssembly.compile = async (bytes) => new WebAssembly.Module(bytes);
  WebAssembly.instantiate = async (source, imports) => {
    if (source instanceof WebAssembly.Module) return new WebAssembly.Instance(source, imports);
    const module = new WebAssembly.Module(source);
    return { module, instance: new WebAssembly.Instance(module, imports) };
  };
  delete WebAssembly.Suspending;
}

function start(host, index, settingsText, task, handles) {
  const settings = JSON.parse(settingsText);
  const SITE = settings.site_packages;
  let stage = "starting";

  /** Call the host in such a way that not even one of its errors gets into this realm. */
  function callHost(name, text) {
    try {
      if (stage !== "over") return host[name](text);
    } catch {
      // The new error below takes its place.
    }
    throw new Error("The grader cannot be reached.");
  }

  function file(name) {
    const bytes = new Uint8Array(host.size(name));
    host.copy(name, bytes);
    return bytes;
  }

  function installPackages(module) {
    const bytes = file("site-packages.bin");
    let at = 0;
    for (const [name, size] of JSON.parse(index)) {
      const [path, content] = [`${SITE}/${name}`, bytes.subarray(at, (at += size))];
      module.FS.mkdirTree(module.PATH.dirname(path));
      module.FS.writeFile(path, content, { canOwn: true });
      // A snapshot holds addresses inside these libraries. Linked before Python starts, always in
      // this order, they get the same addresses again.
      if (settings.linked_libraries.includes(name)) {
        host.keep(name, content);
        module.preloadedWasm[path] = module.loadWebAssemblyModule(content, {}, path, {});
      }
    }
  }

  function load(options, prepare) {
    const log = (text) => void (stage === "starting" && callHost("log", `${text?.stack ?? text}`));
    defineGlobals(() => callHost("now"), log);
    globalThis.readbuffer = (path) => {
      const name = path.slice(1);
      const bytes = file(name);
      if (name.endsWith(".wasm")) host.keep(name, bytes);
      return bytes.buffer;
    };
    return importLoader()({
      indexURL: "/",
      lockFileContents: settings.lock,
      env: settings.variables,
      stdin: () => null,
      stdout: log,
      stderr: log,
      createPyodideModule(module) {
        module.preRun.push(installPackages, prepare);
        return importEmscripten()(module);
      },
      ...options,
    }).finally(() => delete globalThis.readbuffer);
  }

  async function snapshot() {
    const pyodide = await load({ _makeSnapshot: true }, () => {});
    pyodide.runPython(settings.start_up);
    const handles = Object.entries(pyodide._module.LDSO.loadedLibsByHandle)
      .map(([handle, library]) => [Number(handle), library.name])
      .filter(([handle]) => handle);
    for (const [, path] of handles) {
      if (!pyodide._module.preloadedWasm[path]) throw new Error(`${path} is not linked early.`);
    }
    return { memory: pyodide.makeMemorySnapshot(), handles: JSON.stringify(handles) };
  }

  async function restore() {
    const memory = file("memory.bin");
    const pyodide = await load({ _loadSnapshot: memory }, (module) => module.growMemory(memory.length));
    const module = pyodide._module;
    for (const [handle, path] of JSON.parse(handles)) {
      module.loadDynamicLibrary(path, { nodelete: true }, {}, handle);
    }
    const serve = pyodide.pyimport(settings.guest).serve;
    return () => {
      stage = "running";
      try {
        return serve(
          () => callHost("read"),
          (text) => callHost("write", `${text}`),
          (bytes) => limitMemory(module.memory, bytes),
        );
      } catch (error) {
        return error?.status;
      } finally {
        stage = "over";
      }
    };
  }

  const outcome = {};
  ({ snapshot, restore })[task]().then(
    (value) => (outcome.value = value),
    (error) => (outcome.error = `${error?.stack ?? error}`),
  );
  return outcome;
}

/** Let Python raise MemoryError at the limit. The grader measures the whole process as well. */
function limitMemory(memory, allowance) {
  const ceiling = memory.buffer.byteLength + allowance;
  memory.grow = (pages) => {
    if (memory.buffer.byteLength + pages * 65536 > ceiling) throw new RangeError("Out of memory.");
    return WebAssembly.Memory.prototype.grow.call(memory, pages);
  };
}

start;
