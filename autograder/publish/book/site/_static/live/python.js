// Python, in a worker that starts on first use. Calls take turns, and any can be stopped.

// Python stops a loop itself, far sooner. This is for code that never lets it look at the clock.
const PATIENCE_SECONDS = 45;

export class Python {
  #lesson;
  #worker = null;
  #started = null;
  #queue = Promise.resolve();
  isReady = false;

  constructor({ name, imports, given }) {
    this.#lesson = { name, imports, given };
  }

  /** Start early, while the reader types. A failure is reported by the next call. */
  warmUp() {
    this.#start().catch(() => {});
  }

  /** Call a method of the session. `show` gets each message, and `signal` stops the call. */
  call(method, request, show, signal = new AbortController().signal) {
    const turn = this.#queue.then(() => this.#run(method, request, show, signal));
    this.#queue = turn.catch(() => {});
    const stopped = new Promise((_, reject) => {
      signal.addEventListener("abort", () => reject(new Error("Stopped.")));
    });
    return Promise.race([turn, stopped]);
  }

  #start() {
    this.#started ??= new Promise((resolve, reject) => {
      const fail = (cause) => {
        this.#end();
        reject(new Error(`Python could not start: ${cause}. Check your connection, and try again.`));
      };
      this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.#worker.onerror = (event) => fail(event.message ?? "a file did not load");
      this.#worker.onmessage = ({ data }) => {
        if (data.error) return fail(data.error);
        this.isReady = true;
        resolve();
      };
      this.#worker.postMessage({ method: "start", request: this.#lesson });
    });
    return this.#started;
  }

  #end() {
    this.#worker?.terminate();
    this.#worker = this.#started = null;
    this.isReady = false;
  }

  async #run(method, request, show, signal) {
    await this.#start();
    if (signal.aborted) return;
    let timer, stop;
    await new Promise((resolve, reject) => {
      let running = "your code";
      const giveUp = (message) => {
        this.#end();
        reject(new Error(message));
      };
      stop = () => giveUp("Stopped.");
      signal.addEventListener("abort", stop);
      timer = setTimeout(
        () => giveUp(`Stopped after ${PATIENCE_SECONDS} seconds. Is there an endless loop in ${running}?`),
        1000 * PATIENCE_SECONDS,
      );
      this.#worker.onerror = (event) => giveUp(`Python stopped in ${running}: ${event.message}`);
      this.#worker.onmessage = ({ data }) => {
        if (data.error) giveUp(`Python stopped in ${running}: ${data.error}`);
        else if (data.finished) resolve();
        else if (data.running) running = `your answer to ${data.running}`;
        else show(data);
      };
      this.#worker.postMessage({ method, request });
    }).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    });
  }
}
