// The reader's answers. Each has its own key, so that two tabs cannot undo each other's work.
import { siteUrl } from "./dom.js";

// Several books may share a host, as they do on GitHub Pages.
const PREFIX = `mfrl:${siteUrl("").pathname}`;
const unsaved = new Map();
const listeners = [];

/** Return `{text, done}`, or null if the task is untouched. */
export function load(lesson, task) {
  const key = `${PREFIX}${lesson}/${task.name}`;
  try {
    return unsaved.get(key) ?? JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

/** Return whether the answer will outlive the page. Storage may be full, or switched off. */
export function save(lesson, task, answer) {
  const key = `${PREFIX}${lesson}/${task.name}`;
  try {
    localStorage.setItem(key, JSON.stringify(answer));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, answer);
  }
  listeners.forEach((listener) => listener());
  return !unsaved.has(key);
}

/** Call `listener` when an answer changes, in this tab or another. */
export function onChange(listener) {
  listeners.push(listener);
  addEventListener("storage", listener);
  addEventListener("pageshow", listener); // The Back button revives a page that missed events.
}
