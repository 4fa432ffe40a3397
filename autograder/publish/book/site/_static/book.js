// What every page needs, even as a plain file: formulas that fit, links that land, folds that print.
(() => {
  const SMALLEST_FORMULA = 0.75;
  const isServed = location.protocol.startsWith("http");
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const overflows = (box) => box.scrollWidth > box.clientWidth + 1;

  /** Group a row of symbols into runs, so that a line breaks at a gap or before an operator. */
  function groupIntoRuns(row) {
    let run = null;
    for (const symbol of [...row.children]) {
      const isOperator = symbol.matches("mjx-mo[space='4'], mjx-mo[space='3']");
      if (!run || isOperator || run.lastChild.matches("mjx-mstyle:has(> mjx-mspace)")) {
        run = row.appendChild(document.createElement("mjx-run"));
      }
      run.append(symbol);
    }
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
      const rows = "mjx-math, mjx-math > mjx-mtable > * > * > mjx-mtr > mjx-mtd";
      all(`:is(${rows}):not(:has(> mjx-run, > mjx-mtable:only-child))`, box).forEach(groupIntoRuns);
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

  document.documentElement.classList.toggle("served", isServed);
  const live = isServed ? import("./live/main.js").then(({ start }) => start()) : null;
  const steps = [typeset(), live].map((step) => Promise.resolve(step).then(landAgain));
  Promise.all(steps).then(() => document.documentElement.classList.add("settled"));
})();
