// What every page needs, even as a plain file: formulas that fit, links that land, folds that print.
(() => {
  const SMALLEST_FORMULA = 0.75;
  const isServed = location.protocol.startsWith("http");
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const overflows = (box) => box.scrollWidth > box.clientWidth + 1;

  // MathJax names a character by its code: these are ( and [, and then ) and ].
  function isInBrackets(symbol) {
    let depth = 0;
    for (let before = symbol.previousSibling; before; before = before.previousSibling) {
      depth += all(".mjx-c28, .mjx-c5B", before).length - all(".mjx-c29, .mjx-c5D", before).length;
    }
    return depth > 0;
  }

  // Where a formula may break, best first: after a wide gap, before a relation, before an operator.
  const BREAKS = [
    (symbol) => parseFloat(symbol.previousSibling?.querySelector(":scope > mjx-mspace")?.style.width) >= 1,
    (symbol) => symbol.matches("mjx-mo[space='4']") && !isInBrackets(symbol),
    (symbol) => symbol.matches("mjx-mo[space='3']"),
  ];

  /** Nest a row's symbols in runs. A run breaks inside only if it is wider than a whole line. */
  function groupIntoRuns(row, [isBreak, ...lesserBreaks]) {
    if (!isBreak) return;
    const symbols = [...row.children];
    const starts = symbols.filter((symbol, index) => index === 0 || isBreak(symbol));
    for (const symbol of symbols) {
      if (starts.includes(symbol)) row.append(document.createElement("mjx-run"));
      row.lastChild.append(symbol);
    }
    for (const run of row.children) groupIntoRuns(run, lesserBreaks);
  }

  /** Let a row break. If all that it holds is a table of aligned lines, let each of those break. */
  function wrap(row) {
    if (!row || row.querySelector(":scope > mjx-run")) return;
    const [first, ...others] = all(":scope > :not(mjx-tstrut)", row);
    if (!first?.matches("mjx-mtable") || others.length) return groupIntoRuns(row, BREAKS);
    first.classList.add("lines");
    all(":scope > * > * > mjx-mtr > mjx-mtd", first).forEach(wrap);
  }

  /** Wrap each formula that is too wide, and shrink it a little if that is not enough. */
  function fitFormulas() {
    const boxes = all(".math-wrapper");
    for (const box of boxes) {
      box.classList.remove("wrapped");
      box.style.fontSize = "";
    }
    for (const box of boxes.filter(overflows)) {
      box.classList.add("wrapped");
      wrap(box.querySelector("mjx-math"));
    }
    for (const box of boxes.filter(overflows)) {
      const scale = Math.max(SMALLEST_FORMULA, (0.97 * box.clientWidth) / box.scrollWidth);
      box.style.fontSize = `${scale}em`;
    }
  }

  function fit() {
    fitFormulas();
    // A box that scrolls must be within reach of the keyboard.
    for (const box of all("article :is(.math-wrapper, .table-wrapper, .highlight, pre)")) {
      if (overflows(box)) box.tabIndex = 0;
    }
  }

  // Formulas and editors arrive after the browser has scrolled to a link's target, and move it.
  let readerHasMoved = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  for (const event of ["wheel", "keydown", "pointerdown"]) {
    addEventListener(event, () => (readerHasMoved = true), { passive: true });
  }
  function landAgain() {
    const target = document.querySelector(":target");
    if (!target || readerHasMoved) return;
    target.closest("details")?.setAttribute("open", "");
    target.scrollIntoView({ behavior: "instant" });
  }

  let openedToPrint = [];
  addEventListener("beforeprint", () => {
    openedToPrint = all("article details:not([open], .answer, .code)");
    openedToPrint.forEach((fold) => (fold.open = true));
    fitFormulas();
  });
  addEventListener("afterprint", () => {
    openedToPrint.forEach((fold) => (fold.open = false));
    fitFormulas();
  });

  async function typeset() {
    await new Promise((resolve) => addEventListener("load", resolve));
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    fit();
    let width = innerWidth;
    addEventListener("resize", () => {
      if (width !== innerWidth) fit();
      width = innerWidth;
    });
    // Only an opened fold can be measured.
    document.addEventListener("toggle", ({ target }) => target.open && fitSoon(), true);
  }
  let pendingFit;
  function fitSoon() {
    cancelAnimationFrame(pendingFit);
    pendingFit = requestAnimationFrame(fit);
  }

  // The theme leaves these unnamed, for a screen reader.
  all(".caption[role=heading]").forEach((caption) => caption.setAttribute("aria-level", 2));
  document.querySelector(".sidebar-drawer").setAttribute("aria-label", "The book");
  document.querySelector(".toc-drawer").setAttribute("aria-label", "This page");

  document.documentElement.classList.toggle("served", isServed);
  const live = isServed ? import("./live/main.js").then(({ start }) => start()) : null;
  const steps = [typeset(), live].map((step) => Promise.resolve(step).then(landAgain));
  Promise.all(steps).then(() => document.documentElement.classList.add("settled"));
})();
