// Drawing the page. Only HTML that came with the page is set as HTML; all that is typed is text.

const byId = (id) => document.getElementById(id);
const sectionOf = (card) => page.sections.find((section) => section.cards.includes(card));

/** Draw what stays the same while one card is marked. */
function drawCard(card, previous) {
  const section = sectionOf(card);
  const question = page.questions[card.question];
  for (const type of ["mark", "decision"]) {
    document.querySelectorAll(`.for-${type}`).forEach((part) => (part.hidden = card.type !== type));
  }
  if (!previous || section !== sectionOf(previous)) drawStrip(section);
  if (question && card.question !== previous?.question) {
    byId("heading").textContent = question.heading;
    byId("statement").innerHTML = question.statement;
    byId("model").innerHTML = question.model_answer;
    byId("maximum").textContent = byId("score").max = question.points;
  }
  const place = `${section.cards.indexOf(card) + 1} of ${section.cards.length}`;
  const shared = card.answers?.length > 1 ? `, given by ${card.answers.length} students` : "";
  byId("position").textContent =
    page.purpose === "review" ? `${section.title}: ${place}` : `Answer ${place}${shared}`;
  byId("answer").innerHTML = card.html;
  byId("reading").scrollTop = 0;
}

function drawStrip(section) {
  const squares = section.cards.map((card, index) => {
    const square = document.createElement("button");
    square.title = `Answer ${index + 1}`;
    square.tabIndex = -1;
    square.dataset.card = cards.indexOf(card);
    return square;
  });
  byId("strip").replaceChildren(...squares);
}

/** Draw all that a change can alter. */
function drawState(card) {
  if (card.type === "mark") drawMark(card);
  else drawDecision(card);

  const section = sectionOf(card);
  section.cards.forEach((each, index) => {
    const square = byId("strip").children[index];
    square.classList.toggle("done", isDone(each));
    square.setAttribute("aria-current", each === card);
  });
  const tally = (some) => `${some.filter(isDone).length} of ${some.length}`;
  page.sections.forEach((each, index) => {
    const option = (byId("sections").options[index] ??= new Option());
    option.text = `${each.title} (${tally(each.cards)})`;
    option.selected = each === section;
  });
  byId("progress").textContent = `${tally(cards)} done`;
  const saved = store.get("saved")?.edited ?? 0;
  const unsaved = changes().filter(([, entry]) => entry.edited > saved).length;
  byId("unsaved").textContent = unsaved ? `Changes not yet saved to a file: ${unsaved}` : "";
}

function drawMark(card) {
  const mark = valueOf(card);
  const marks = cardsOf(card.question).map(valueOf);
  const rubric = rubricOf(card.question);
  fill(byId("score"), pointsOf(card));
  fill(byId("comment"), mark.comment);
  drawRows("rubric", "item-row", rubric, (row, item, index) => {
    drawOption(row, index < 9 ? index + 1 : "", item, mark.items.includes(item.id));
    fill(row.querySelector(".points"), item.points);
    const count = marks.filter((each) => each.items.includes(item.id)).length;
    row.querySelector(".count").textContent = `×${count}`;
  });
  const isAdjusted = mark.items.length > 0 && mark.adjustment !== 0;
  const sign = mark.adjustment > 0 ? "+" : "";
  byId("adjustment").textContent = isAdjusted ? `Adjusted by ${sign}${mark.adjustment}` : "";
  drawRows("comments", "option-row", commentsOn(card.question), (row, text, index) => {
    const isUsed = paragraphs(mark.comment).includes(text);
    drawOption(row, index < 9 ? `⇧${index + 1}` : "", { text }, isUsed);
  });
}

function drawDecision(card) {
  const decision = valueOf(card);
  drawRows("choices", "option-row", card.choices, (row, choice, index) => {
    const isChosen = choice.version === decision.version;
    drawOption(row, index < 9 ? index + 1 : "", { text: choice.label }, isChosen);
  });
  byId("lateness").hidden = !card.asks_days_late;
  fill(byId("days"), decision.days_late);
  fill(byId("reason"), decision.reason);
}

/** Rows are kept and refilled, so that a click or the focus is never lost to a redraw. */
function drawRows(listId, templateId, values, drawRow) {
  const list = byId(listId);
  while (list.children.length > values.length) list.lastElementChild.remove();
  values.forEach((value, index) => {
    if (!list.children[index]) list.append(byId(templateId).content.cloneNode(true));
    drawRow(list.children[index], value, index);
  });
}

function drawOption(row, key, { text, html }, isOn) {
  row.querySelector("kbd").textContent = key;
  row.querySelector(".option").setAttribute("aria-pressed", isOn);
  const wording = row.querySelector(".wording");
  if (wording.dataset.text === text) return;
  wording.dataset.text = text;
  if (html) wording.innerHTML = html;
  else wording.textContent = text;
}

function fill(field, value) {
  if (field !== document.activeElement) field.value = value ?? "";
}

function warn(text) {
  byId("warning").textContent = text;
  byId("warning").hidden = !text;
}
