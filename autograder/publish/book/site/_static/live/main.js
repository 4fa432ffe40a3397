// The live part of the book, which needs a web server: progress, editors and checks.
import { element, fetchJson } from "./dom.js";
import { showProgress } from "./progress.js";

export async function start() {
  const bar = document.querySelector(".lesson-bar");
  try {
    await showProgress(bar);
    if (bar) await startLesson(bar);
  } catch (error) {
    bar?.append(element("p", { role: "alert" }, `The editors could not start: ${error.message}`));
    throw error;
  }
}

async function startLesson(bar) {
  const [lesson, { Python }, { workspace }, { notebookControls }, { selfTest }] = await Promise.all([
    fetchJson(`_static/lessons/${bar.dataset.lesson}.json`),
    import("./python.js"),
    import("./workspace.js"),
    import("./notebook.js"),
    import("./self-test.js"),
  ]);
  const python = new Python(lesson);
  for (const task of lesson.tasks) {
    const place = document.querySelector(`#${task.anchor} .workspace`);
    place.replaceChildren(...workspace(lesson, task, python));
  }
  document.querySelector(".self-test")?.replaceChildren(...selfTest(lesson, python));
  bar.append(...notebookControls(lesson));
}
