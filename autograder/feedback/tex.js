// Runs in a bare JavaScript engine, after MathJax's own files. `tex.py` calls the two functions.

const { mathjax } = MathJax._.mathjax;
const { TeX } = MathJax._.input.tex_ts;
const { SVG } = MathJax._.output.svg_ts;
const { TeXFont } = MathJax._.output.svg.fonts.tex_ts;

// Left out: what makes links or styles (html, bbox, action), or loads more (require, autoload).
const PACKAGES = [
  "base", "ams", "amscd", "boldsymbol", "braket", "cancel", "cases", "centernot", "color",
  "configmacros", "empheq", "enclose", "extpfeil", "gensymb", "mathtools", "newcommand",
  "noundefined", "textcomp", "textmacros", "unicode", "upgreek", "verb",
];
// Other editors know these, or students define them in a cell that is not part of the answer.
const MACROS = {
  argmax: "\\operatorname*{arg\\,max}",
  argmin: "\\operatorname*{arg\\,min}",
  bm: "\\boldsymbol",
  mathbbm: "\\mathbb",
  mathds: "\\mathbb",
  E: "\\mathbb{E}",
  N: "\\mathbb{N}",
  R: "\\mathbb{R}",
};
// Symbols and groups in one text. Macros that multiply reach this long before memory runs out.
const MAX_NODES = 30000;
// Wrong formulas in one text. Each may be a macro that loops until MathJax stops it.
const MAX_FAILURES = 50;

const adaptor = MathJax._.adaptors.liteAdaptor.liteAdaptor();
MathJax._.handlers.html_ts.RegisterHTMLHandler(adaptor);
const output = new SVG({ font: new TeXFont(), fontCache: "global" });

/** Return a new reader of TeX, so that no macro or label outlives its text. */
function newInput() {
  const input = new TeX({
    packages: PACKAGES,
    macros: MACROS,
    formatError: (_, error) => { throw error; },
  });
  const factory = input.parseOptions.nodeFactory;
  const create = factory.create.bind(factory);
  let nodes = 0;
  factory.create = (...details) => {
    if (++nodes > MAX_NODES) throw new Error("Too much mathematics");
    return create(...details);
  };
  return input;
}

/** MathJax 3 ignores a line break that is outside any environment, so give it one. */
function readings(tex) {
  const outside = tex.replace(/\\begin\{[^]*\\end\{|\\substack\{[^]*\}/, "");
  if (!/\\\\|\\newline/.test(outside)) return [tex];
  const lines = /(?<!\\)&/.test(outside) ? "align*" : "gather*";
  return [`\\begin{${lines}}${tex}\n\\end{${lines}}`, tex];
}

/** Return the SVG of each [tex, isDisplayed], or null where the TeX is wrong. */
function typeset(formulas) {
  const page = mathjax.document("", { InputJax: newInput(), OutputJax: output });
  let failures = 0;
  return formulas.map(([tex, display]) => {
    if (failures >= MAX_FAILURES) return null;
    for (const attempt of readings(tex)) {
      try {
        return adaptor.innerHTML(page.convert(attempt, { display }));
      } catch {
        // The next reading may do. If none does, the source is shown.
      }
    }
    failures++;
    return null;
  });
}

/** Return the outline of every letter that has been drawn so far, by its id. */
function outlines() {
  const paths = adaptor.childNodes(output.fontCache.getCache());
  return Object.fromEntries(paths.map((path) => [path.attributes.id, path.attributes.d]));
}
