// The search page. It ranks sections, and links to the paragraph that matches best. Words are not
// stemmed, which would make "importance" match "import".
(() => {
  const MOST_RESULTS = 20;
  const EXCERPT_WORDS = 40;
  const GREEK = { α: "alpha", γ: "gamma", δ: "delta", ε: "epsilon", λ: "lambda", π: "pi", ρ: "rho" };
  const FILLERS = new Set(["a", "an", "the", "is", "of", "what", "how", "why", "does", "do"]);

  function words(text) {
    const spelt = text.replace(/[αγδελπρ]/g, (letter) => ` ${GREEK[letter]} `);
    const plain = spelt.toLowerCase().replaceAll("varepsilon", "epsilon").replaceAll("iz", "is");
    return plain.match(/\d+\.\d+|[\p{L}\p{N}]+/gu) ?? [];
  }

  const hasPhrase = (text, phrase) => ` ${words(text).join(" ")}`.includes(` ${phrase.join(" ")}`);

  /** Bold type marks where a term is defined, which beats a mention of it. */
  function paragraphScore({ text, terms }, phrase, matched) {
    const share = new Set(words(text).filter((word) => matched.includes(word))).size / matched.length;
    if (hasPhrase(terms, phrase)) return 4 + share;
    return hasPhrase(text, phrase) ? 2 + share : share;
  }

  function find(query) {
    const all = words(query);
    const phrase = all.slice(Math.max(0, all.findIndex((word) => !FILLERS.has(word))));
    const index = new MiniSearch({ fields: ["title", "terms", "text"], tokenize: words });
    const joined = (section, field) => section.paragraphs.map((it) => it[field]).join(" ");
    index.addAll(
      SECTIONS.map((it, id) => ({ id, ...it, terms: joined(it, "terms"), text: joined(it, "text") })),
    );
    const options = { combineWith: "AND", prefix: (word) => word.length > 3, boost: { title: 3 } };
    let hits = index.search(phrase.join(" "), options);
    if (!hits.length) hits = index.search(phrase.join(" "), { ...options, fuzzy: 0.25 });

    const results = hits.map((hit) => {
      const section = SECTIONS[hit.id];
      const scores = section.paragraphs.map((it) => paragraphScore(it, phrase, hit.terms));
      const best = Math.max(...scores);
      const paragraph = section.paragraphs[scores.indexOf(best)];
      const inTitle = hasPhrase(section.title, phrase);
      // Someone who searches for an idea wants the lesson before the function of that name.
      const weight = section.page.startsWith("solutions/") ? 1 : 0.5;
      const score = hit.score * weight * (1 + (inTitle ? 8 : best));
      const anchor = inTitle ? section.anchor : paragraph.anchor;
      return { section, paragraph, anchor, score, matched: hit.terms };
    });
    return results.sort((one, other) => other.score - one.score);
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  /** A formula counts as one word, so that it is never cut. */
  function excerpt(text, matched) {
    const pieces = text.match(/(?:\\\(.*?\\\)|\S)+/g) ?? [];
    const isMatch = (piece) => words(piece).some((word) => matched.includes(word));
    const start = Math.max(0, pieces.findIndex(isMatch) - EXCERPT_WORDS / 4);
    const shown = pieces
      .slice(start, start + EXCERPT_WORDS)
      .flatMap((piece) => [isMatch(piece) ? element("mark", {}, piece) : piece, " "]);
    const more = start + EXCERPT_WORDS < pieces.length;
    return element("p", {}, start ? "… " : "", ...shown, more ? "…" : "");
  }

  function listed({ section, paragraph, anchor, matched }) {
    const link = element("a", { href: `${section.page}.html#${anchor}` }, section.title);
    const chapter = section.chapter === section.title ? "" : section.chapter;
    return element("li", {}, link, element("small", {}, chapter), excerpt(paragraph.text, matched));
  }

  const query = new URLSearchParams(location.search).get("q") ?? "";
  document.querySelector(".search-form input").value = query;
  if (query.trim()) {
    const results = find(query);
    const shown = results.slice(0, MOST_RESULTS);
    document.querySelector("#search-results").append(...shown.map(listed));
    document.querySelector("#search-count").textContent = results.length
      ? `Sections found: ${results.length}${shown.length < results.length ? ". The best are below." : ""}`
      : "Nothing was found. Try fewer words.";
  }
})();
