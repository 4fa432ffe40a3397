// The place under each task where the reader answers it.
import { button, element } from "./dom.js";
import { codeEditor } from "./editor.js";
import * as store from "./store.js";

const KEYS = "Shift+Enter checks. Escape, then Tab, leaves the editor.";
const NOT_SAVED = "This browser is not saving your answers. Download your notebook before you leave.";

const blank = (task) => (task.exercise ? task.stub : "");
export const answerTo = (lesson, task) => store.load(lesson.name, task)?.text ?? blank(task);

/** A written answer counts as done once it is there, and code only once it passes. */
export function setAnswer(lesson, task, text) {
  return store.save(lesson.name, task, { text, done: !task.exercise && text.trim() !== "" });
}

/** Return the elements of a task's workspace. */
export function workspace(lesson, task, python) {
  const warning = element("p", { role: "alert" });
  const printed = element("pre", { className: "printed" }, answerTo(lesson, task));

  function onInput() {
    printed.textContent = editor.value;
    if (editor.value === answerTo(lesson, task)) return;
    if (checker) python.warmUp();
    warning.textContent = setAnswer(lesson, task, editor.value) ? "" : NOT_SAVED;
  }

  const checker = task.exercise ? new Checker(lesson, task, python) : null;
  const options = { value: answerTo(lesson, task), label: `Your answer to ${task.label}`, onInput };
  const editor = checker
    ? codeEditor({ ...options, describedBy: checker.keys.id, onSubmit: () => checker.check() })
    : textEditor(options);
  store.onChange(() => {
    if (editor.value !== answerTo(lesson, task)) editor.value = answerTo(lesson, task);
    printed.textContent = editor.value;
  });
  if (!checker) return [editor, printed, warning];

  editor.dom.addEventListener("click", () => python.warmUp());
  const reset = button("Start again", () => {
    if (confirm(`Erase your answer to ${task.label}?`)) editor.value = task.stub;
  });
  const controls = [checker.button, reset, checker.state, checker.keys];
  const row = element("div", { className: "controls" }, ...controls);
  return [editor.dom, printed, row, warning, checker.result];
}

function textEditor({ value, label, onInput }) {
  const placeholder = "Your answer. It is saved as you type.";
  return element("textarea", { value, ariaLabel: label, oninput: onInput, placeholder, rows: 5 });
}

/** An exercise's Check button, which is also its Stop button, and the result under it. */
class Checker {
  #running = null;

  constructor(lesson, task, python) {
    Object.assign(this, { lesson, task, python });
    this.button = button("Check", () => (this.#running ? this.#running.abort() : this.check()));
    this.button.className = "check";
    this.keys = element("small", { id: `${task.anchor}-keys`, className: "keys" }, KEYS);
    this.state = element("span", { className: "state" });
    this.result = element("div", { className: "result", role: "status" });
    this.#showState();
    store.onChange(() => this.#showState());
  }

  #showState() {
    this.state.textContent = store.load(this.lesson.name, this.task)?.done ? "✓ Passed" : "";
  }

  async check() {
    const { lesson, task } = this;
    // A second check waits for the first, since stopping that would mean starting Python again.
    if (!this.#running || this.#running.signal.aborted) this.#running = new AbortController();
    const cell = (it) => ({ label: it.label, code: answerTo(lesson, it) });
    const earlier = lesson.tasks.slice(0, lesson.tasks.indexOf(task)).filter((it) => it.exercise);
    const request = { exercise: task.exercise, earlier: earlier.map(cell), answer: cell(task) };

    const output = element("pre", { className: "output", tabIndex: 0 });
    const waiting = this.python.isReady ? "Checking …" : "Starting Python, which takes a moment …";
    const verdict = element("div", { className: "verdict" }, waiting);
    this.result.replaceChildren(output, verdict);
    this.button.textContent = "Stop";

    const show = (message) => {
      if ("output" in message) output.textContent = message.output;
      if (!message.html) return;
      verdict.innerHTML = message.html; // The report escapes all that the reader wrote.
      verdict.dataset.status = message.status;
      if (answerTo(lesson, task) === request.answer.code && message.status !== "blank") {
        store.save(lesson.name, task, { text: request.answer.code, done: message.status === "passed" });
      }
    };
    try {
      await this.python.call("check", request, show, this.#running.signal);
    } catch (error) {
      // If only the search for the cause was cut short, the verdict stands.
      if (!verdict.dataset.status) verdict.textContent = error.message;
    }
    if (verdict.isConnected) {
      this.#running = null;
      this.button.textContent = "Check";
    }
  }
}
