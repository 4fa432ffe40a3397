// Saving the reader's answers in the lesson's Jupyter notebook, and taking them from one.
import { button, element } from "./dom.js";
import { answerTo, setAnswer } from "./workspace.js";

const MAX_MEGABYTES = 100;
const gradeId = (cell) => cell?.metadata?.nbgrader?.grade_id;
const sourceOf = (cell) => [cell.source].flat().join("").replace(/\r\n?/g, "\n");
// An older notebook's stub may have another docstring.
const STUB = /"""\s*# YOUR CODE HERE\s*raise NotImplementedError\(\)\s*$/;
const isBlank = (task, text) => ["", task.stub.trim()].includes(text.trim()) || STUB.test(text);
const labels = (tasks) => tasks.map((task) => task.label).join(", ");

function download(lesson) {
  const notebook = structuredClone(lesson.notebook);
  for (const task of lesson.tasks) {
    const text = answerTo(lesson, task) || task.stub;
    notebook.cells.find((cell) => gradeId(cell) === task.name).source = text.split(/(?<=\n)/);
  }
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  element("a", { href: URL.createObjectURL(file), download: `${lesson.name}.ipynb` }).click();
}

async function readCells(file) {
  if (file.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
  try {
    return JSON.parse(await file.text()).cells.filter((cell) => cell?.source);
  } catch {
    throw new Error("it is not a Jupyter notebook");
  }
}

/** Return a task's answer cell. Some editors drop metadata, and a copied cell repeats it. */
function answerCell(lesson, task, cells) {
  const { id } = lesson.notebook.cells.find((cell) => gradeId(cell) === task.name);
  const definition = new RegExp(`^def ${task.name}\\(`, "m");
  const matches = cells.filter((cell) => {
    const defines = task.exercise && cell.cell_type === "code" && definition.test(sourceOf(cell));
    return gradeId(cell) === task.name || cell.id === id || defines;
  });
  return matches.findLast((cell) => !isBlank(task, sourceOf(cell))) ?? matches[0];
}

/** Take the notebook's answers, and return what to tell the reader. */
function takeAnswers(lesson, cells) {
  const found = new Map(lesson.tasks.map((task) => [task, answerCell(lesson, task, cells)]));
  if (![...found.values()].some(Boolean)) throw new Error("it has no task of this lesson");
  const text = (task) => sourceOf(found.get(task));
  const answered = lesson.tasks.filter((task) => found.get(task) && !isBlank(task, text(task)));
  const changed = answered.filter((task) => text(task) !== answerTo(lesson, task));
  const replaced = changed.filter((task) => !isBlank(task, answerTo(lesson, task)));
  if (replaced.length && !confirm(`Replace what you wrote in this page for ${labels(replaced)}?`)) {
    return "Nothing was loaded.";
  }
  changed.forEach((task) => setAnswer(lesson, task, text(task)));

  const known = new Set([...lesson.notebook.cells.map(sourceOf), ...answered.map(text)]);
  const isHelper = (cell) => !known.has(sourceOf(cell)) && /^(def|class) (?!set_up\()/m.test(sourceOf(cell));
  const helpers = cells.some(isHelper)
    ? " Functions in cells that you added were left out. If an answer needs one, paste it in."
    : "";
  return `Answers loaded: ${answered.length}. Check each exercise to count it as done.${helpers}`;
}

export function notebookControls(lesson) {
  const status = element("p", { role: "status" });
  const picker = element("input", { type: "file", accept: ".ipynb,.json,.txt", hidden: true });
  picker.onchange = async () => {
    const [file] = picker.files;
    try {
      status.textContent = takeAnswers(lesson, await readCells(file));
    } catch (error) {
      status.textContent = `${file.name} was not loaded, because ${error.message}.`;
    }
    picker.value = ""; // Or choosing the same file again would do nothing.
  };
  const buttons = [
    button("Download my notebook", () => download(lesson)),
    button("Load a notebook", () => picker.click()),
  ];
  return [element("div", { className: "controls" }, ...buttons, picker), status];
}
