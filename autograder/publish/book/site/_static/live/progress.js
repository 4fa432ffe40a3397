// How much of each lesson is done, and what to do next.
import { element, fetchJson, siteUrl } from "./dom.js";
import * as store from "./store.js";

const pageOf = (lesson) => siteUrl(`solutions/${lesson.name}.html`);
const remaining = (lesson) => lesson.tasks.filter((task) => !store.load(lesson.name, task)?.done);
const isStarted = (lesson) => lesson.tasks.some((task) => store.load(lesson.name, task));
const count = (lesson) => `${lesson.tasks.length - remaining(lesson).length} of ${lesson.tasks.length}`;

/** Point to the first unfinished task from the lesson `from` on, and then from the beginning. */
function nextStep(lessons, from) {
  const ordered = [...lessons.slice(lessons.indexOf(from)), ...lessons];
  const lesson = ordered.find((it) => remaining(it).length);
  if (!lesson) return ["You have finished the course."];
  const [task] = remaining(lesson);
  const link = element("a", { href: `${pageOf(lesson)}#${task.anchor}` }, `${task.label}: ${task.title}`);
  return ["Next: ", link];
}

function addCounts(lesson) {
  const links = document.querySelectorAll(".sidebar-tree a, #the-course td a");
  const isCurrent = (link) => link.getAttribute("href") === "#";
  const page = pageOf(lesson).href;
  return [...links]
    .filter((link) => link.href === page || (isCurrent(link) && link.href.startsWith(page)))
    .map((link) => link.appendChild(element("small", { className: "done-count" })));
}

export async function showProgress(bar) {
  const lessons = await fetchJson("_static/lessons/contents.json");
  const counts = lessons.map(addCounts);
  const current = lessons.find((lesson) => lesson.name === bar?.dataset.lesson);
  const summary = bar?.appendChild(element("p", { className: "progress" }));

  function update() {
    lessons.forEach((lesson, index) => {
      for (const label of counts[index]) label.textContent = isStarted(lesson) ? `${count(lesson)} done` : "";
    });
    summary?.replaceChildren(`${count(current)} done. `, ...nextStep(lessons, current));
    const latest = lessons.findLast(isStarted);
    if (latest) document.querySelector(".next-task")?.replaceChildren(...nextStep(lessons, latest));
  }
  update();
  store.onChange(update);
}
