// Marks, rubrics and decisions: what the page came with, overlaid with the marker's changes.
// Nothing here touches the screen. `formats.py` describes the data.

const cards = page.sections.flatMap((section) => section.cards);
const NO_MARK = { scored: false, items: [], adjustment: 0, comment: "" };
const NO_DECISION = { version: null, reason: "", days_late: null };

const rounded = (points) => Math.round(points * 1e6) / 1e6;
const cardKey = (card) => `card/${card.id}`;
const itemKey = (question, id) => `item/${JSON.stringify(question)}/${id}`;

/** Return a card's mark, or its decision. */
function valueOf(card) {
  return store.get(cardKey(card))?.value ?? card.mark ?? NO_DECISION;
}

function setValue(card, value) {
  store.set(cardKey(card), { value });
}

function isDone(card) {
  const value = valueOf(card);
  if (card.type === "mark") return value.scored;
  const lacksDays = card.asks_days_late && value.version === "" && value.days_late === null;
  return value.version !== null && !lacksDays;
}

function rubricOf(question) {
  const items = new Map(page.questions[question].items.map((item) => [item.id, item]));
  const edits = store.list(itemKey(question, "")).map(([, edit]) => edit);
  // The id of an added item starts with the time at which it was added.
  for (const edit of edits.sort((a, b) => a.id.localeCompare(b.id))) {
    const given = items.get(edit.id);
    if (given && given.edited >= edit.edited) continue;
    items.set(edit.id, { ...edit, html: edit.text === given?.text ? given.html : null });
  }
  return [...items.values()].filter((item) => item.text);
}

function setItem(question, id, text, points) {
  const given = page.questions[question].items.find((item) => item.id === id);
  const was_edited = given?.edited ?? 0;
  store.set(itemKey(question, id), { question, id, text, points, was_edited }, was_edited);
}

function sumOfItems(question, ids) {
  const ticked = rubricOf(question).filter((item) => ids.includes(item.id));
  return ticked.reduce((sum, item) => sum + item.points, 0);
}

/** Add up a mark, as `marks.py` does. */
function pointsOf(card) {
  const mark = valueOf(card);
  if (!mark.scored) return null;
  const total = mark.adjustment + sumOfItems(card.question, mark.items);
  return rounded(Math.min(Math.max(total, 0), page.questions[card.question].points));
}

/** Return the changes to a mark that give it these points with these items. */
function scoring(card, points, items) {
  return { scored: true, items, adjustment: rounded(points - sumOfItems(card.question, items)) };
}

function toggled(list, member) {
  return list.includes(member) ? list.filter((each) => each !== member) : [...list, member];
}

function cardsOf(question) {
  return cards.filter((card) => card.question === question);
}

/** A comment is reused paragraph by paragraph, unless a break could lie within code or TeX. */
function paragraphs(comment) {
  const pieces = /```|\$\$/.test(comment) ? [comment] : comment.split(/\n\s*\n/);
  return pieces.map((piece) => piece.trim()).filter(Boolean);
}

function commentsOn(question) {
  return [...new Set(cardsOf(question).flatMap((card) => paragraphs(valueOf(card).comment)))];
}

function changes() {
  return [...store.list("item/"), ...store.list("card/")];
}

/** Return the file for `mfrl mark --import`. Its `entries` are only for `loadFile`. */
function marksFile() {
  const { format, course, assignment, marker, purpose } = page;
  const changed = cards.filter((card) => store.get(cardKey(card)));
  const marks = changed
    .filter((card) => card.type === "mark")
    .map((card) => {
      const { value, edited } = store.get(cardKey(card));
      const same = (field) => JSON.stringify(value[field]) === JSON.stringify(card.mark[field]);
      const is_undone = Object.keys(NO_MARK).every(same);
      return { question: card.question, answers: card.answers, mark: value, edited, is_undone };
    });
  const decisions = changed
    .filter((card) => card.type === "decision" && isDone(card))
    .map((card) => ({ case: card.case, ...valueOf(card) }));
  const items = store.list("item/").map(([, item]) => item).filter((item) => item.text);
  const header = { format, course, assignment, marker, purpose };
  return { ...header, items, marks, decisions, entries: changes() };
}

/** Merge a file that was saved from this page, and say whether it was. */
function loadFile(file) {
  const header = ["format", "course", "assignment", "marker", "purpose"];
  if (!header.every((field) => file?.[field] === page[field])) return false;
  for (const [key, entry] of file.entries) store.merge(key, entry);
  return true;
}
