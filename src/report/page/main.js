// What is chosen, and what each control redraws.

const data = JSON.parse(byId("data").textContent);
const state = { runs: data.runs, sweep: sweepRows(data.sweep), run: null, topic: 0, found: null };

function showExplorer() {
  byId("explorer").hidden = !state.run.topics;
  byId("shares").hidden = !state.run.breakdowns.length;
  if (state.run.topics) {
    rankWords(state.run, state.run.topics);
    showList(state);
    showMap(state);
    showTopic(state);
  }
  showEffects(state);
  showHeat(state);
}

function chooseTopic(number, reveal) {
  state.topic = number;
  showTopic(state);
  const { top } = byId("topic").getBoundingClientRect();
  if (reveal && (top < -200 || top > innerHeight / 2)) byId("topic").scrollIntoView();
}

function search() {
  if (state.run.topics) {
    state.found = searchTopics(state.run, byId("search").value);
    state.topic = listedTopics(state)[0]?.number ?? state.topic;
  }
  showExplorer();
}

function searchFor(word) {
  byId("search").value = word;
  state.found = searchTopics(state.run, word);
  showExplorer();
  byId("search").scrollIntoView({ block: "nearest" });
}

function chooseRun(index) {
  const run = (state.run = state.runs[index]);
  const last = run.trace.at(-1) ?? {};
  run.topics?.forEach((topic, number) => Object.assign(topic, { number, name: topic.name ?? run.names[number] }));
  byId("ranking").hidden = !run.topics?.[0].frex;
  if (byId("ranking").hidden) byId("ranking").value = "relevance";
  state.topic = 0;
  byId("run").value = index;
  document.title = `${run.name}: topic model report`;
  show("title", run.name, run.topics ? "" : " (unfinished)");
  showFacts("facts", [
    ["Model", run.model.toUpperCase()],
    ["Topics", whole(run.topic_count)],
    ["Documents", whole(run.documents)],
    ["Words", whole(run.vocabulary)],
    ["Tokens trained on", whole(run.tokens)],
    ["Iterations", whole(last.iteration)],
    ["Held-out perplexity", fixed(last.perplexity, 1), "Lower is better"],
    ["Coherence (NPMI)", fixed(run.npmi, 3), "The mean of the topics; higher is better"],
    ["Diversity", fixed(run.diversity, 3), "The share of the topics' 10 top words that are distinct"],
  ]);
  show("caveats", (run.caveats ?? []).map((text) => html("p", { class: "caveat" }, `${text[0].toUpperCase()}${text.slice(1)}.`)));
  show("column", run.breakdowns.map((each, value) => (each.groups.length ? html("option", { value }, breakdownName(each)) : null)));
  show("term", run.contrasts.map((each, value) => html("option", { value }, contrastName(each))));
  search();
  showConvergence(state);
}

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth === drawnWidth) return;
  drawnWidth = innerWidth;
  showSweep(state);
  showExplorer();
  showConvergence(state);
});
byId("run").addEventListener("change", () => chooseRun(Number(byId("run").value)));
// Redrawing many topics would hold up typing and dragging, so it waits for a pause.
let typing;
byId("search").addEventListener("input", () => {
  clearTimeout(typing);
  if (state.run.topic_count > 200) typing = setTimeout(search, 150);
  else search();
});
byId("order").addEventListener("change", search);
byId("relevance").addEventListener("input", () => {
  const topic = state.run.topics[state.topic];
  rankWords(state.run, [topic]);
  showWords(topic);
});
byId("relevance").addEventListener("change", showExplorer);
byId("ranking").addEventListener("change", showExplorer);
byId("name").addEventListener("change", () => {
  state.run.topics[state.topic].name = byId("name").value.trim();
  // Later, lest a click that took the focus lose its target.
  setTimeout(showExplorer, 200);
});
byId("save-names").addEventListener("click", () => {
  const rows = [["topic", "name"], ...state.run.topics.map((topic) => [topic.number, topic.name])];
  download("topic-names.tsv", "text/tab-separated-values", tableText(rows, "\t"));
});
byId("term").addEventListener("change", () => showEffects(state));
byId("column").addEventListener("change", () => showHeat(state));
byId("axis").addEventListener("change", () => showConvergence(state));

show("run", state.runs.map(({ name }, value) => html("option", { value }, name)));
byId("run-choice").hidden = state.runs.length === 1;
show("footer", `Made by Lyre ${data.version}. Topics count from 0, as in the run's tables.`);
showSweep(state);
chooseRun(data.first);
