// Topic shares by a column of metadata: a chart for one topic, and a table of those that vary most.

const HEAT_ROWS = 30;

const chosenBreakdown = (run) => run.breakdowns[Number(byId("column").value)];
const groupTitle = (group, topic) => `${group.label}: ${percent(group.shares[topic])} in ${counted(group.documents, "document")}`;

/** Where each ordered group lies, so that a gap of years is drawn as one. */
function groupPositions(groups) {
  const positions = groups.map(({ label }) => (/^\d{4}[-/]/.test(label) ? Date.parse(label.replaceAll("/", "-")) : parseFloat(label)));
  return positions.every(Number.isFinite) ? positions : groups.map((_, at) => at);
}

function shareLine(breakdown, topic, width) {
  const { groups } = breakdown;
  const positions = groupPositions(groups);
  const xRange = [positions[0], positions.at(-1)];
  const room = ((24 + 7 * largest(groups.map((group) => group.label.length))) / (width - 80)) * (xRange[1] - xRange[0]);
  const xTicks = [];
  groups.forEach((group, at) => {
    if (!xTicks.length || positions[at] - xTicks.at(-1)[0] >= room) xTicks.push([positions[at], group.label]);
  });
  const points = groups.map((group, at) => [positions[at], 100 * group.shares[topic], groupTitle(group, topic)]);
  const yTicks = ticks(0, largest(points.map((point) => point[1])), 4).map((value) => [value, `${value}%`]);
  const series = [{ colour: "var(--accent)", points }];
  return lineChart({ width, height: 190, series, xTicks, yTicks, xRange, label: `Share by ${breakdown.name}` });
}

function shareBars({ groups }, topic) {
  const most = 10;
  const ranked = [...groups].sort((a, b) => b.shares[topic] - a.shares[topic]);
  const bars = ranked.slice(0, most).map((group) => meter(
    html("span", { class: "clip" }, group.label),
    [["own", group.shares[topic] / ranked[0].shares[topic]]],
    percent(group.shares[topic]),
    groupTitle(group, topic)));
  return ranked.length > most ? [...bars, html("p", { class: "hint" }, `The highest ${most} of ${ranked.length}.`)] : bars;
}

function showTopicGroups({ run, topic }) {
  const width = widthOf(byId("topic-groups"));
  show("topic-groups", run.breakdowns.map((breakdown) => html("div", {},
    html("h3", {}, `Share by ${breakdown.name}`),
    breakdown.ordered ? shareLine(breakdown, topic, width) : shareBars(breakdown, topic))));
}

/** How much a topic tells of a document's group: its part of the mutual information. */
function variation(groups, topic) {
  const documents = groups.reduce((sum, group) => sum + group.documents, 0);
  const mean = groups.reduce((sum, group) => sum + group.documents * group.shares[topic], 0) / documents;
  return groups.reduce((sum, { documents: count, shares }) => sum + (count * shares[topic] * Math.log(shares[topic] / mean) || 0), 0);
}

function showHeat(state) {
  const breakdown = chosenBreakdown(state.run);
  byId("groups").hidden = !breakdown;
  if (!breakdown) return;
  const { groups } = breakdown;
  const candidates = listedTopics(state).map((topic) => {
    const shares = groups.map((group) => group.shares[topic.number]);
    const most = largest(shares);
    return { topic, most, peak: shares.indexOf(most), variation: variation(groups, topic.number) };
  });
  const rows = candidates.sort((a, b) => b.variation - a.variation).slice(0, HEAT_ROWS).sort((a, b) => a.peak - b.peak);

  const label = parseFloat(getComputedStyle(byId("heat")).getPropertyValue("--label"));
  const cell = Math.max((byId("heat").clientWidth - label) / groups.length, breakdown.ordered ? 4 : 15);
  const upright = 7 * largest(groups.map((group) => group.label.length)) > cell - 4;
  const stride = Math.ceil(15 / cell);
  const heads = groups.flatMap((group, at) => (at % stride ? [] : [
    html("th", { title: group.label, colspan: Math.min(stride, groups.length - at) }, html("span", { class: upright ? "clip upright" : "clip" }, group.label)),
  ]));
  const body = rows.map(({ topic, most }) => html("tr", {},
    html("th", {}, html("button", { class: "clip", click: () => chooseTopic(topic.number, true) },
      html("span", { class: "number" }, `${topic.number}`), ` ${topicWords(topic, 5)}`)),
    groups.map((group) => {
      const level = group.shares[topic.number] / most;
      const style = `background:color-mix(in srgb, var(--accent) ${Math.round(4 + 96 * level)}%, transparent)`;
      const figure = cell >= 44 && level >= 0.1 ? percent(group.shares[topic.number]) : "";
      return html("td", { style, class: level > 0.75 ? "strong" : "", title: groupTitle(group, topic.number) }, figure);
    })));
  show("heat", html("table", { style: `min-width:${Math.floor(label + cell * groups.length) - 1}px` },
    html("thead", {}, html("tr", {}, html("th", {}), heads)), html("tbody", {}, body)));
  const part = candidates.length > rows.length ? `The ${rows.length} topics that vary most. ` : "";
  show("groups-hint", `${part}A cell is the topic's mean proportion in those documents, shaded against the row's highest.`);
}
