// One term's effect on every topic.

const EFFECTS_SHOWN = 30;
const DISCOVERY_RATE = 0.05;

const contrastName = ({ meaning, given }) => (given ? `${meaning}, in the regression on ${given}` : meaning);
const signedPoints = (share) => (100 * share).toLocaleString("en", { maximumSignificantDigits: 3, signDisplay: "exceptZero" });

function showEffects(state) {
  const contrast = state.run.contrasts[parseInt(byId("term").value, 10)];
  const listed = contrast ? listedTopics(state) : [];
  byId("effects").hidden = !listed.length;
  if (!listed.length) return;
  const sureness = ({ estimate: [value, low, high] }) => Math.abs(value) / (high - low) || 0;
  const all = listed.map((topic) => {
    const estimate = contrast.topics[topic.number];
    const q = estimate[3];
    const note = q == null ? "" : q < 0.001 ? "q < 0.001" : `q = ${fixed(q, 3)}`;
    const label = `${topic.number} ${topicLabel(topic, 4)}`;
    const title = `${label}: ${intervalText(estimate, signedPoints)} points`;
    return { label, estimate, note, title, weak: q == null || q >= DISCOVERY_RATE, click: () => chooseTopic(topic.number, true) };
  });
  const rows = all.sort((a, b) => sureness(b) - sureness(a)).slice(0, EFFECTS_SHOWN).sort((a, b) => b.estimate[0] - a.estimate[0]);
  const title = `Effect of ${contrastName(contrast)}`;
  showCharts("forest", [{
    name: `effect-of-${contrast.term}`, title, heading: title,
    hint: `${all.length > rows.length ? `The ${rows.length} clearest of ${whole(all.length)} topics. ` : ""}From ${counted(contrast.documents, "document")}${clusterHint()}. ` +
      "A dot is filled if q, the false discovery rate over all the topics, is under 0.05.",
    chart: (width) => intervalChart({ rows, width, unit: "", xLabel: "Percentage points of share, with 95% interval", label: title }),
    table: () => [
      ["topic", "name", "term", "estimate", "low", "high", "q_value"],
      ...state.run.topics.map((topic) => [topic.number, topic.name, contrast.term, ...contrast.topics[topic.number]]),
    ],
  }]);
}
