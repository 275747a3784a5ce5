// One topic in detail.

const WORDS_SHOWN = 20;

/** Orders topics' words by relevance: 1 ranks by tokens in the topic, 0 by the share of a word that it has. */
function rankWords(run, topics) {
  const lambda = Number(byId("relevance").value);
  byId("lambda").value = `λ = ${lambda.toFixed(1)}`;
  for (const topic of topics.filter((each) => each.lambda !== lambda)) {
    topic.lambda = lambda;
    const words = topic.words.map(([index, tokens]) => {
      const [word, total] = run.words[index];
      return { word, tokens, total, relevance: Math.log(tokens) - (1 - lambda) * Math.log(total) };
    });
    topic.ranked = words.sort((a, b) => b.relevance - a.relevance).slice(0, WORDS_SHOWN);
  }
}

function topicWords(topic, count) {
  return topic.ranked.slice(0, count).map((each) => each.word).join(", ") || "(no tokens)";
}

function showWords(topic) {
  // A word that is common elsewhere must not flatten the others' bars, so its own is cut off.
  const most = largest(topic.ranked.map((each) => each.tokens));
  const scale = Math.min(largest(topic.ranked.map((each) => each.total)), 2 * most);
  show("words", topic.ranked.map(({ word, tokens, total }) => meter(
    html("button", { class: "clip", click: () => searchFor(word) }, word),
    [["all", Math.min(total / scale, 1)], ["own", tokens / scale]],
    whole(tokens),
    `${word}: ${whole(tokens)} of its ${counted(total, "token")}`)));
}

function showExamples(run, topic) {
  const examples = (topic.examples ?? []).map(([document, share]) => {
    const card = run.cards[document];
    const metadata = card.metadata.flatMap((value, at) => (value ? [`${run.metadata_names[at]}: ${value}`] : []));
    return html("div", { class: "example" },
      html("div", { class: "head" },
        html("strong", {}, card.id),
        html("span", { class: "figure" }, `${percent(share)} of ${counted(card.length, "token")}`)),
      html("p", {}, metadata.join(" · ")),
      html("p", { class: "text" }, card.words));
  });
  show("examples", examples.length ? html("h3", {}, "Top documents") : null, examples);
}

function showTopic(state) {
  const { run } = state;
  const topic = run.topics[state.topic];
  show("topic-title", `Topic ${topic.number}: ${topicWords(topic, 3)}`);
  showFacts("topic-facts", [
    ["Share of tokens", percent(topic.share)],
    ["Coherence (NPMI)", fixed(topic.npmi, 3), "From -1 to 1: how much more often than by chance its 10 top words occur together"],
    ["Exclusivity", fixed(topic.exclusivity, 3), "From 0 to 1: how far its 10 top words belong to it alone"],
  ]);
  showWords(topic);
  showTopicGroups(state);
  showExamples(run, topic);
  const near = topic.near.map((number) => topicRow(run.topics[number], percent(run.topics[number].share)));
  show("near", near.length ? html("h3", {}, "Similar topics") : null, near);
  for (const node of byId("finder").querySelectorAll("[data-topic]")) {
    node.classList.toggle("chosen", Number(node.dataset.topic) === topic.number);
  }
}
