// A lesson's endless problems. Python sets and marks them, in Markdown with TeX.
import { Marked } from "marked";
import { button, element } from "./dom.js";

const escaped = (text) => element("span", {}, text).innerHTML;
const FORMULA = /^\$\$([^$]+)\$\$|^\$([^$]+)\$/;
const markdown = new Marked({
  renderer: { html: ({ text }) => escaped(text) }, // A reply may quote what the reader typed.
  extensions: [
    {
      name: "formula",
      level: "inline",
      start: (source) => source.indexOf("$"),
      tokenizer(source) {
        const [raw, displayed, inline] = FORMULA.exec(source) ?? [];
        if (raw) return { type: "formula", raw, tex: displayed ? `\\[${displayed}\\]` : `\\(${inline}\\)` };
      },
      renderer: ({ tex }) => `<span class="math">${escaped(tex)}</span>`,
    },
  ],
});

async function render(place, text) {
  place.innerHTML = markdown.parse(text);
  await MathJax.startup.promise;
  await MathJax.typesetPromise([...place.querySelectorAll(".math")]);
}

/** Return the elements of the self-test. */
export function selfTest(lesson, python) {
  // Consecutive seeds take the kinds of problem in turn.
  const seeds = { short: Math.floor(Math.random() * 1e6), proof: Math.floor(Math.random() * 1e6) };
  let problem;
  const question = element("div", { className: "problem", role: "status" });
  const reply = element("div", { className: "reply", role: "status" });
  const input = element("input", { type: "text", ariaLabel: "Your answer to the problem" });
  const mark = element("button", { className: "check" }, "Mark");
  const reveal = button("Show the solution", () => ask("solution", reply));
  const form = element("form", { className: "controls", hidden: true }, input, mark, reveal);

  async function ask(action, place) {
    const asked = problem;
    const show = ({ text }) => asked === problem && render(place, text);
    try {
      await python.call("practise", { ...problem, action, answer: input.value }, show);
    } catch (error) {
      place.textContent = error.message;
    }
  }

  async function next(kind) {
    problem = { lesson: lesson.name, seed: seeds[kind]++, proof: kind === "proof" };
    question.textContent = python.isReady ? "" : "Starting Python, which takes a moment …";
    reply.textContent = input.value = "";
    input.hidden = mark.hidden = problem.proof;
    await ask("question", question);
    form.hidden = false;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    ask("answer", reply);
  };
  const choices = [button("New problem", () => next("short")), button("New proof", () => next("proof"))];
  return [element("div", { className: "controls" }, ...choices), question, form, reply];
}
