"use strict";
// The marker's changes, kept in the browser. Each is an entry of its own with the time `edited`,
// and the later of two wins. So two tabs, or a loaded file, merge without losing anything.

const page = JSON.parse(document.getElementById("data").textContent);

/**
 * Entries go to two places. localStorage takes them at once, so a reload loses none, but it may
 * reach the disk much later. IndexedDB takes a moment, and then they survive a crash.
 */
class Store {
  // Some browsers give every file:// page the same storage.
  #prefix = JSON.stringify(["mfrl", page.course, page.assignment, page.marker, page.purpose]);
  #entries = new Map();
  #database = null;

  /** `onChange` hears of another tab's changes; `onFailure`, that one could not be kept. */
  async open(onChange, onFailure) {
    this.onFailure = onFailure;
    try {
      for (const name of Object.keys(localStorage)) this.#take(name, localStorage.getItem(name));
    } catch {
      // Storage is switched off. The first change reports it.
    }
    addEventListener("storage", (event) => this.#take(event.key, event.newValue) && onChange());
    try {
      const opening = indexedDB.open("mfrl-marking");
      opening.onupgradeneeded = () => opening.result.createObjectStore("entries");
      this.#database = await finished(opening);
      const ours = IDBKeyRange.bound(this.#prefix, `${this.#prefix}\uffff`);
      const table = this.#database.transaction("entries").objectStore("entries");
      for (const [name, text] of await finished(table.getAll(ours))) this.#take(name, text);
    } catch {
      this.#database = null;
    }
  }

  get(key) {
    return this.#entries.get(key);
  }

  /** Return the [key, entry] pairs whose key starts in this way. */
  list(start = "") {
    return [...this.#entries].filter(([key]) => key.startsWith(start));
  }

  /** `after` is a time that this change must follow, whatever the clock says. */
  set(key, value, after = 0) {
    const edited = Math.max(Date.now(), after + 1, (this.get(key)?.edited ?? 0) + 1);
    this.merge(key, { ...value, edited });
  }

  merge(key, entry) {
    const [name, text] = [this.#prefix + key, JSON.stringify(entry)];
    if (!this.#take(name, text)) return;
    let isKept = true;
    try {
      localStorage.setItem(name, text);
    } catch {
      isKept = false;
    }
    try {
      const writing = this.#database.transaction("entries", "readwrite", { durability: "strict" });
      writing.onabort = () => isKept || this.onFailure();
      writing.objectStore("entries").put([name, text], name);
    } catch {
      if (!isKept) this.onFailure();
    }
  }

  #take(name, text) {
    if (!name?.startsWith(this.#prefix) || !text) return false;
    const [key, entry] = [name.slice(this.#prefix.length), JSON.parse(text)];
    if (this.get(key)?.edited >= entry.edited) return false;
    this.#entries.set(key, entry);
    return true;
  }
}

function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const store = new Store();
