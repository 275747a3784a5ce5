// One topic in detail.

const WORDS_SHOWN = 20;

/** Orders topics' words. By relevance, 1 ranks by tokens in the topic, and 0 by the share of a word that it has. */
function rankWords(run, topics) {
  const lambda = Number(byId("relevance").value);
  const byFrex = byId("ranking").value === "frex";
  const ranking = byFrex ? "FREX" : `relevance, λ = ${lambda.toFixed(1)}`;
  byId("lambda").value = `λ = ${lambda.toFixed(1)}`;
  byId("slider").hidden = byFrex;
  for (const topic of topics.filter((each) => each.ranking !== ranking)) {
    topic.ranking = ranking;
    const words = (byFrex ? topic.frex : topic.words).map(([index, tokens]) => {
      const [word, total] = run.words[index];
      return { word, tokens, total, relevance: Math.log(tokens) - (1 - lambda) * Math.log(total) };
    });
    topic.ranked = byFrex ? words : words.sort((a, b) => b.relevance - a.relevance).slice(0, WORDS_SHOWN);
  }
}

function topicWords(topic, count) {
  return topic.ranked.slice(0, count).map((each) => each.word).join(", ") || "(no tokens)";
}

const topicLabel = (topic, count) => topic.name || topicWords(topic, count);

function wordChart({ ranked }, width) {
  const rows = ranked.map(({ word, tokens, total }) => ({ label: word, tokens, note: `${whole(tokens)} of ${whole(total)}` }));
  const xTicks = ticks(0, largest(ranked.map((each) => each.tokens)), 5).map(labelled);
  return rowChart({ rows, width, xTicks, xLabel: "Tokens in the topic, of those in all topics", label: "Top words" },
    ({ tokens }, x, y) => svg("rect", { class: "dot cell", x: x(0), y: y - 7, width: x(tokens) - x(0), height: 14 }));
}

function showWords(topic) {
  // A word that is common elsewhere must not flatten the others' bars, so its own is cut off.
  const most = largest(topic.ranked.map((each) => each.tokens));
  const full = Math.min(largest(topic.ranked.map((each) => each.total)), 2 * most);
  show("words", topic.ranked.map(({ word, tokens, total }) => meter(
    html("button", { class: "clip", click: () => searchFor(word) }, word),
    [["all", Math.min(total / full, 1)], ["own", tokens / full]],
    whole(tokens),
    `${word}: ${whole(tokens)} of its ${counted(total, "token")}`)));
  show("words-save", !topic.ranked.length ? null : saveButtons({
    name: `topic-${topic.number}-words`, title: `Topic ${topic.number} (${topicLabel(topic, 3)}): words by ${topic.ranking}`,
    chart: (width) => wordChart(topic, width),
    table: () => [["word", "tokens", "tokens_in_all_topics"], ...topic.ranked.map(({ word, tokens, total }) => [word, tokens, total])],
  }));
}

function showExamples(run, topic) {
  const cards = (run.examples?.[topic.number] ?? []).map(([document, share]) => ({ ...run.cards[document], share }));
  const examples = cards.map((card) => {
    const metadata = card.metadata.flatMap((value, at) => (value ? [`${run.metadata_names[at]}: ${value}`] : []));
    const click = ({ currentTarget }) => getSelection().isCollapsed && currentTarget.classList.toggle("open");
    return html("div", { class: "example" },
      html("div", { class: "head" },
        html("strong", {}, card.id),
        html("span", { class: "figure" }, `${percent(card.share)} of ${counted(card.length, "token")}`)),
      html("p", { class: "about" }, metadata.join(" · ")),
      html("p", { class: card.text == null ? "text prepared" : "text", dir: "auto", title: "Click for more or less", click }, card.text ?? card.words));
  });
  const table = () => [
    ["id", "share", "tokens", ...run.metadata_names, "text", "words"],
    ...cards.map((card) => [card.id, card.share, card.length, ...card.metadata, card.text, card.words]),
  ];
  show("examples", !examples.length ? null : [
    html("div", { class: "bar" }, html("h3", {}, "Top documents"), saveButtons({ name: `topic-${topic.number}-documents`, table })),
    run.text_caveat ? html("p", { class: "caveat" }, `Some text may be missing: ${run.text_caveat}. Prepared words stand in for it, in italics.`) : null,
    ...examples,
  ]);
}

function showTopic(state) {
  const { run } = state;
  const topic = run.topics[state.topic];
  show("topic-title", `Topic ${topic.number}: ${topicLabel(topic, 3)}`);
  byId("name").value = topic.name;
  showFacts("topic-facts", [
    ["Share of tokens", percent(topic.share)],
    ["Coherence (NPMI)", fixed(topic.npmi, 3), "From -1 to 1: how much more often than by chance its 10 top words occur together"],
    ["Exclusivity", fixed(topic.exclusivity, 3), "From 0 to 1: how far its 10 top words belong to it alone"],
  ]);
  showWords(topic);
  showTopicGroups(run, topic);
  showExamples(run, topic);
  const near = topic.near.map((number) => topicRow(run.topics[number], percent(run.topics[number].share)));
  show("near", near.length ? html("h3", {}, "Similar topics") : null, near);
  for (const node of byId("finder").querySelectorAll("[data-topic]")) {
    node.classList.toggle("chosen", Number(node.dataset.topic) === topic.number);
  }
}
