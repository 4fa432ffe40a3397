// What keys and clicks do, and starting the page.

let current = null;
const undoing = [];

function show(card) {
  if (!card) return;
  document.activeElement?.blur();
  const previous = current;
  current = card;
  store.set("position", { id: card.id });
  drawCard(card, previous);
  drawState(card);
}

/** Change part of the present card's mark or decision. A run of typing is undone as one step. */
function change(fields, typedIn = null) {
  const last = undoing.at(-1);
  if (!typedIn || last?.typedIn !== typedIn || last.card !== current) {
    undoing.push({ card: current, value: valueOf(current), typedIn });
  }
  setValue(current, { ...valueOf(current), ...fields });
  drawState(current);
}

function startTyping(field) {
  field.focus();
  if (field.type === "number") field.select();
}

const anyCard = {
  next: () => show(cards[cards.indexOf(current) + 1]),
  previous: () => show(cards[cards.indexOf(current) - 1]),
  nextOpen() {
    const start = cards.indexOf(current) + 1;
    show([...cards.slice(start), ...cards.slice(0, start)].find((card) => !isDone(card)));
  },
  undo() {
    const step = undoing.pop();
    if (step) setValue(step.card, step.value);
    show(step?.card);
  },
  save() {
    const link = document.createElement("a");
    // Half of an emoji, which a length limit may leave behind, would make the file unreadable.
    const whole = (_, value) => (typeof value === "string" ? value.replace(/\p{Cs}/gu, "") : value);
    const text = JSON.stringify(marksFile(), whole, 1);
    link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    link.download = `${page.assignment}-${page.marker}-${page.purpose}.json`;
    link.click();
    store.set("saved", {}, changes().reduce((last, [, entry]) => Math.max(last, entry.edited), 0));
    drawState(current);
  },
  load: () => byId("file").click(),
  help: () => byId("help").showModal(),
};

const ACTIONS = {
  mark: {
    ...anyCard,
    tick(index) {
      const item = rubricOf(current.question)[index];
      if (!item) return;
      const mark = valueOf(current);
      const items = toggled(mark.items, item.id);
      // A deduction comes off a typed score. An item that gives points takes the score's place.
      const replacesScore = mark.items.length === 0 && item.points > 0;
      let adjustment = replacesScore ? 0 : mark.adjustment;
      if (!mark.scored && item.points < 0) adjustment = page.questions[current.question].points;
      change({ items, adjustment, scored: items.length > 0 || adjustment !== 0 });
    },
    reuseComment(index) {
      const text = commentsOn(current.question)[index];
      if (text) change({ comment: toggled(paragraphs(valueOf(current).comment), text).join("\n\n") });
    },
    full() {
      const question = page.questions[current.question];
      const earned = rubricOf(current.question).filter((item) => item.points > 0);
      const ids = earned.map((item) => item.id);
      // Once there are alternative items, full marks no longer means all of them.
      const addsUp = rounded(sumOfItems(current.question, ids)) === question.points;
      change(scoring(current, question.points, addsUp ? ids : []));
    },
    zero: () => change(scoring(current, 0, [])),
    repeat() {
      const before = cards[cards.indexOf(current) - 1];
      if (before?.question === current.question) change(valueOf(before));
    },
    clear: () => change(NO_MARK),
    typeScore: () => startTyping(byId("score")),
    typeComment: () => startTyping(byId("comment")),
    typeItem: () => startTyping(byId("new-item").elements.text),
  },
  decision: {
    ...anyCard,
    tick(index) {
      const version = current.choices[index]?.version;
      if (version === undefined) return;
      change({ version: version === valueOf(current).version ? null : version });
      if (version === "" && current.asks_days_late) startTyping(byId("days"));
    },
    clear: () => change(NO_DECISION),
    typeComment: () => startTyping(byId("reason")),
  },
};

const KEYS = {
  arrowright: "next", n: "next", arrowleft: "previous", p: "previous", u: "nextOpen",
  f: "full", 0: "zero", r: "repeat", x: "clear", z: "undo",
  s: "typeScore", c: "typeComment", a: "typeItem", d: "save", "?": "help",
};

function act(name, ...details) {
  ACTIONS[current.type][name]?.(...details);
}

/** Return what a key asks for, as the arguments of `act`, if anything. */
function meaningOf(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) return { s: ["save"], enter: ["next"] }[key];
  if (event.altKey || event.target.matches("input, textarea, select")) return undefined;
  if (/^[1-9]$/.test(key)) return ["tick", key - 1];
  if (Object.hasOwn(KEYS, key)) return [KEYS[key]];
  const digit = /^Digit([1-9])$/.exec(event.code); // Its symbol differs between keyboards.
  return digit ? [event.shiftKey ? "reuseComment" : "tick", digit[1] - 1] : undefined;
}

function onKey(event) {
  if (byId("help").open || event.isComposing) return;
  const meaning = meaningOf(event);
  if (meaning) {
    event.preventDefault();
    act(...meaning);
  } else if (event.key === "Escape" || (event.key === "Enter" && event.target.matches(ONE_LINE))) {
    event.target.blur();
  }
}
const ONE_LINE = "#score, #days, .points";

function rowIndex(element) {
  const row = element.closest("ol > li");
  return [...row.parentElement.children].indexOf(row);
}

function onClick({ target }) {
  if (target.matches("#answer img")) target.classList.toggle("enlarged");
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.action) act(button.dataset.action);
  else if (button.dataset.card) show(cards[button.dataset.card]);
  else if (button.matches("#comments .option")) act("reuseComment", rowIndex(button));
  else if (button.matches(".option")) act("tick", rowIndex(button));
  else if (button.matches(".edit")) reword(rubricOf(current.question)[rowIndex(button)]);
}

function reword(item) {
  const isUsed = cardsOf(current.question).some((card) => valueOf(card).items.includes(item.id));
  const isGiven = page.questions[current.question].items.some((each) => each.id === item.id);
  const mayRemove = !isUsed && !isGiven;
  const asking = mayRemove ? "The wording. Leave it empty to remove the item." : "The wording.";
  const text = prompt(asking, item.text)?.trim();
  if (text || (text === "" && mayRemove)) setItem(current.question, item.id, text, item.points);
  drawState(current);
}

/** Keep each keystroke at once. A number out of range is outlined, and not kept. */
function onInput({ target: field }) {
  if (!field.validity?.valid) return;
  const number = field.value === "" ? null : field.valueAsNumber;
  if (field.id === "comment" || field.id === "reason") {
    change({ [field.id]: field.value }, field);
  } else if (field.id === "days") {
    change({ days_late: number }, field);
  } else if (field.id === "score") {
    const { items } = valueOf(current);
    const byItems = { scored: items.length > 0, adjustment: 0 };
    change(number === null ? byItems : scoring(current, number, items), field);
  } else if (field.matches(".points")) {
    const item = rubricOf(current.question)[rowIndex(field)];
    setItem(current.question, item.id, item.text, number);
    drawState(current);
  }
}

function onNewItem(event) {
  event.preventDefault();
  const { text, points } = event.target.elements;
  if (!text.value.trim()) return;
  const id = Date.now().toString(36) + Math.random().toString(36).slice(2, 10);
  setItem(current.question, id, text.value.trim(), points.valueAsNumber);
  event.target.reset();
  document.activeElement.blur();
  act("tick", rubricOf(current.question).findIndex((item) => item.id === id));
}

async function onFile({ target }) {
  const [file] = target.files;
  const isOurs = await file.text().then(JSON.parse).then(loadFile).catch(() => false);
  warn(isOurs ? "" : `${file.name} was not saved from this page, so it was not loaded.`);
  target.value = "";
  drawState(current);
}

function onStorageFailure() {
  warn("This browser is not keeping your work. Choose “Save marks” before you close the page.");
  onbeforeunload = (event) => event.preventDefault();
}

async function start() {
  if (cards.length === 0) {
    document.querySelector("main").textContent = "There is nothing for you to mark.";
    return;
  }
  await store.open(() => current && drawState(current), onStorageFailure);
  document.querySelector("main").classList.toggle("comparing", page.purpose === "review");
  byId("question").open = page.purpose === "marks";
  show(cards.find((card) => card.id === store.get("position")?.id) ?? cards[0]);
  addEventListener("keydown", onKey);
  addEventListener("click", onClick);
  addEventListener("input", onInput);
  addEventListener("focusout", () => drawState(current));
  byId("new-item").addEventListener("submit", onNewItem);
  byId("file").addEventListener("change", onFile);
  byId("sections").addEventListener("change", ({ target }) => {
    show(page.sections[target.selectedIndex].cards[0]);
  });
}

start();
