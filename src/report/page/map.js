// The map of the topics, the list below it, and the search that narrows both.

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** The words that a term names: itself if it is one, and else those that start with it. */
function wordsNamed(run, term) {
  run.folded ??= run.words.map(([word]) => folded(word));
  const where = (test) => run.folded.flatMap((word, index) => (test(word) ? [index] : []));
  const exact = where((word) => word === term);
  return exact.length ? exact : where((word) => word.startsWith(term));
}

/** Each topic that has all the terms, with its tokens of them. Null for an empty query. */
function searchTopics(run, query) {
  const phrase = folded(query).trim();
  if (!phrase) return null;
  const asOne = [phrase, phrase.replace(/\s+/g, "_")].find((term) => wordsNamed(run, term).length);
  const found = (asOne ? [asOne] : phrase.split(/\s+/)).map((term) => {
    const words = new Set(wordsNamed(run, term));
    // A word lists its main topics, and a topic its main words; a pair may be in both lists.
    const cells = new Map();
    for (const word of words) {
      const entry = run.words[word];
      for (let at = 2; at < entry.length; at += 2) cells.set(`${word} ${entry[at]}`, [entry[at], entry[at + 1]]);
    }
    for (const topic of run.topics) {
      for (const [word, count] of topic.words) if (words.has(word)) cells.set(`${word} ${topic.number}`, [topic.number, count]);
    }
    const tokens = new Map();
    for (const [topic, count] of cells.values()) tokens.set(topic, (tokens.get(topic) ?? 0) + count);
    return { words: [...words], tokens };
  });
  const common = [...found[0].tokens.keys()].filter((topic) => found.every((term) => term.tokens.has(topic)));
  return {
    words: found.every((term) => term.words.length) ? found.flatMap((term) => term.words) : [],
    tokens: new Map(common.map((topic) => [topic, found.reduce((sum, term) => sum + term.tokens.get(topic), 0)])),
  };
}

function describeMatches({ run, found }) {
  if (!found) return "";
  if (!found.words.length) {
    return run.all_words_listed ? "The model has no such word." : `No such word among the ${whole(run.words.length)} on this page.`;
  }
  const commonest = found.words.map((word) => run.words[word]).sort((a, b) => b[1] - a[1]);
  const more = commonest.length > 4 ? ` and ${whole(commonest.length - 4)} more` : "";
  const names = commonest.slice(0, 4).map(([word]) => `“${word}”`).join(", ") + more;
  return found.tokens.size ? `${counted(found.tokens.size, "main topic")} of ${names}.` : `No topic has much of all of ${names}.`;
}

function topicRow(topic, figure) {
  return html("button", { class: "row", "data-topic": topic.number, click: () => chooseTopic(topic.number, true) },
    html("span", { class: "number" }, `${topic.number}`),
    html("span", { class: "clip" }, topic.name ? html("strong", {}, `${topic.name} `) : null, topicWords(topic, 10)),
    html("span", { class: "figure" }, figure));
}

/** The topics to list, in order. */
function listedTopics({ run, found }) {
  const order = byId("order").value;
  const score = (topic) => (found ? found.tokens.get(topic.number) : order === "number" ? -topic.number : topic[order] ?? -9);
  return run.topics.filter((topic) => !found || found.tokens.has(topic.number)).sort((a, b) => score(b) - score(a));
}

function showList(state) {
  const order = byId("order").value;
  const figure = (topic) => {
    if (state.found) return counted(state.found.tokens.get(topic.number), "token");
    return order === "npmi" || order === "exclusivity" ? fixed(topic[order], 3) : percent(topic.share);
  };
  show("matches", describeMatches(state));
  show("topics", listedTopics(state).map((topic) => topicRow(topic, figure(topic))));
  const table = () => [
    ["topic", "name", "weight", "npmi", "exclusivity", "words"],
    ...state.run.topics.map((topic) => [topic.number, topic.name, topic.share, topic.npmi, topic.exclusivity, topicWords(topic, WORDS_SHOWN)]),
  ];
  show("topics-save", saveButtons({ name: "topics", title: "Map of the topics", chart: (width) => mapChart(state, width), table }));
  byId("order").disabled = state.found !== null;
}

/** A name or a word for as many topics as have room, the earlier first, and no word twice. */
function mapLabels(topics, place, width) {
  const boxes = [];
  const used = new Set();
  return topics.flatMap((topic) => {
    const word = topic.name || topic.ranked.slice(0, 4).map((each) => each.word).find((each) => !used.has(each));
    if (word === undefined) return [];
    const text = [...word].length > 16 ? `${[...word].slice(0, 15).join("")}…` : word;
    const half = [...text].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 6.2 : 3.3), 2);
    const [middle, y] = place(topic);
    const x = Math.min(Math.max(middle, half), width - half);
    // A crowded map stays readable only with air between its labels.
    const air = topics.length > 200 ? 12 : 0;
    if (boxes.some((box) => Math.abs(box.x - x) < box.half + half + air && Math.abs(box.y - y) < 13 + air)) return [];
    boxes.push({ x, y, half });
    used.add(word);
    return [svg("text", { x, y: y + 4 }, text)];
  });
}

function mapChart({ run, found }, width) {
  const height = Math.min(width, 560);
  const margin = 8;
  const place = ({ disc }) => [margin + disc[0] * (width - 2 * margin), margin + disc[1] * (height - 2 * margin)];
  const mapped = run.topics.filter((topic) => topic.disc[2] > 0).sort((a, b) => b.share - a.share);
  const matches = (topic) => !found || found.tokens.has(topic.number);
  const discs = mapped.map((topic) => {
    const [cx, cy] = place(topic);
    const r = topic.disc[2] * (height - 2 * margin);
    const click = () => chooseTopic(topic.number, true);
    return svg("circle", { cx, cy, r, class: matches(topic) ? "" : "faded", "data-topic": topic.number, click },
      svg("title", {}, `${topic.number}: ${topicLabel(topic, 6)} (${percent(topic.share)})`));
  });
  return fill(canvas(width, height, "Map of the topics"), { class: "map" }, [discs, mapLabels(mapped.filter(matches), place, width)]);
}

function showMap(state) {
  show("map", mapChart(state, widthOf(byId("map"))));
  const mapped = state.run.topics.filter((topic) => topic.disc[2] > 0).length;
  const part = mapped < state.run.topics.length ? ` The map has the ${whole(mapped)} largest.` : "";
  show("map-hint", `Topics that share words lie close; long distances mean little. Area is share of tokens.${part}`);
}
