// Topic shares by a column of metadata: charts for one topic, and a table of those that vary most.

const HEAT_ROWS = 30;
const HEAT_COLUMNS = 48;
const GROUPS_SHOWN = 10;
const FEWEST_DOCUMENTS = 5;
const DAY = 864e5;

const intervalText = ([value, low, high], format) => format(value) + (low == null ? "" : ` (${format(low)} to ${format(high)})`);
const groupTitle = (group, topic) => `${group.label}: ${intervalText(group.shares[topic], percent)} in ${counted(group.documents, "document")}`;
const breakdownName = ({ name, given }) => (given ? `${name}, in the regression on ${given}` : name);
const clusterHint = () => (data.cluster ? `, clustered by ${data.cluster}` : "");

/** The groups that have documents enough to compare; all of them, if none has. */
function solidGroups({ groups }) {
  const solid = groups.filter((group) => group.documents >= FEWEST_DOCUMENTS);
  return solid.length ? solid : groups;
}

/** Round days, months or years. */
function dateTicks(first, last, count) {
  const written = (days, length) => [days, new Date(days * DAY).toISOString().slice(0, length)];
  if (last - first < 90) return ticks(first, last, count).filter(Number.isInteger).map((days) => written(days, 10));
  const [start, end] = [first, last].map((days) => new Date(days * DAY)).map((date) => 12 * date.getUTCFullYear() + date.getUTCMonth());
  const step = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200].find((months) => (end - start) / months <= count) ?? 12000;
  const months = Array.from({ length: end - start + 1 }, (_, at) => start + at).filter((month) => month % step === 0);
  return months.map((month) => written(new Date(0).setUTCFullYear(0, month, 1) / DAY, step < 12 ? 7 : 4));
}

/** Each group's share and interval, over the smooth trend's band, with the documents counted below. */
function trendChart(breakdown, topic, width) {
  const { groups, trend, kind } = breakdown;
  const drawn = solidGroups(breakdown);
  const counts = groups.length ? groups : trend;
  const positions = [...groups, ...trend].map((point) => point.position);
  const xRange = [smallest(positions), largest(positions)];
  const roundTicks = kind === "date" ? dateTicks(...xRange, width / 80) : ticks(...xRange, width / 80).map((value) => [value, `${value}`]);
  const xTicks = breakdown.values < 8 ? counts.map((point) => [point.position, point.label]) : roundTicks.filter(([at]) => at >= xRange[0] && at <= xRange[1]);
  const highest = largest([...drawn, ...trend].map(({ shares }) => shares[topic][2] ?? shares[topic][0]));
  const yTicks = ticks(0, 100 * highest, 4).map((value) => [value, `${value}%`]);
  const most = largest(counts.map((point) => point.documents));
  const frame = { width, height: Math.max(260, width * 0.55), xTicks, yTicks, xRange, xLabel: breakdown.name, label: `Share by ${breakdown.name}`, strip: 46 };
  return plot({ ...frame, margin: 12 + textWidth(`n = ${whole(most)}`) }, (x, y, floor) => {
    const at = (point, end) => [x(point.position), y(100 * point.shares[topic][end])];
    const banded = trend.filter((point) => point.shares[topic][1] != null);
    const room = Math.min(smallest(counts.slice(1).map((point, before) => x(point.position) - x(counts[before].position))), 60);
    const [bar, numbered] = [Math.min(Math.max(room * 0.7, 2), 20), room > textWidth(`${most}`)];
    return [
      svg("polygon", { class: "band", points: pointList([...banded.map((point) => at(point, 1)), ...banded.reverse().map((point) => at(point, 2))]) }),
      svg("polyline", { class: "series trend", points: pointList((trend.length ? trend : drawn).map((point) => at(point, 0))) }),
      ...drawn.flatMap((group) => {
        const [cx, cy] = at(group, 0);
        const whisker = group.shares[topic][1] == null ? null : svg("line", { class: "interval thin", x1: cx, x2: cx, y1: at(group, 1)[1], y2: at(group, 2)[1] });
        return [whisker, svg("circle", { class: "dot target", cx, cy, r: 2.5 }, tooltip(groupTitle(group, topic)))];
      }),
      svg("text", { x: 2, y: floor - 12 }, numbered ? "n" : `n = ${whole(most)}`),
      numbered ? null : svg("line", { class: "grid", x1: x(xRange[0]) - 14, x2: width - 4, y1: floor - 16, y2: floor - 16 }),
      ...counts.flatMap((point) => {
        const height = Math.max((16 * point.documents) / most, point.documents ? 1 : 0);
        return [
          svg("rect", { class: "count", x: x(point.position) - bar / 2, y: floor - height, width: bar, height }, tooltip(`${point.label}: ${counted(point.documents, "document")}`)),
          numbered ? svg("text", { class: "tiny", x: x(point.position), y: floor - height - 3, "text-anchor": "middle" }, `${point.documents}`) : null,
        ];
      }),
    ];
  });
}

function levelChart(breakdown, topic, width) {
  const ranked = [...solidGroups(breakdown)].sort((a, b) => b.shares[topic][0] - a.shares[topic][0]);
  const rows = ranked.slice(0, GROUPS_SHOWN).map((group) => (
    { label: group.label, estimate: group.shares[topic], note: `n = ${whole(group.documents)}`, title: groupTitle(group, topic) }));
  return intervalChart({ rows, width, unit: "%", xLabel: "Share of the topic", label: `Share by ${breakdown.name}` });
}

/** What a chart has, and what it leaves out. */
function breakdownHint(breakdown) {
  const { groups, trend, kind, values } = breakdown;
  const solid = solidGroups(breakdown).length;
  const hasIntervals = [...groups, ...trend].some((point) => point.shares[0][1] != null);
  return [
    hasIntervals ? `95% intervals${clusterHint()}${trend.length && groups.length ? "; the line is a smooth trend" : ""}.` : "Plain means, with no intervals.",
    "n counts documents.",
    kind === "category" && groups.length < values && `Only the ${whole(groups.length)} commonest of ${whole(values)} values are compared.`,
    kind === "category" && solid > GROUPS_SHOWN && `The highest ${GROUPS_SHOWN} of the ${whole(solid)} compared.`,
    solid < groups.length && `Left out: ${counted(groups.length - solid, "group")} of fewer than ${FEWEST_DOCUMENTS} documents.`,
  ].filter(Boolean).join(" ");
}

function breakdownTable({ name, groups, trend }, topics) {
  const rows = (points, kind) => topics.flatMap((topic) => points.map((point) =>
    [topic.number, topic.name, name, point.label, kind, point.documents, ...point.shares[topic.number]]));
  return [["topic", "name", "column", "value", "kind", "documents", "estimate", "low", "high"], ...rows(groups, "group"), ...rows(trend, "trend")];
}

function showTopicGroups(run, topic) {
  show("shares-title", `Where topic ${topic.number} is found: ${topicLabel(topic, 3)}`);
  showCharts("topic-groups", run.breakdowns.map((breakdown) => ({
    name: `topic-${topic.number}-by-${breakdown.name}`,
    title: `Share of topic ${topic.number} (${topicLabel(topic, 3)}) by ${breakdownName(breakdown)}`,
    heading: `Share by ${breakdownName(breakdown)}`,
    hint: breakdownHint(breakdown),
    chart: (width) => (breakdown.kind === "category" || (breakdown.values === 2 && breakdown.groups.length) ? levelChart : trendChart)(breakdown, topic.number, width),
    table: () => breakdownTable(breakdown, [topic]),
  })));
}

/** How much a topic tells of a document's group: its part of the mutual information. */
function variation(groups, topic) {
  const share = (group) => group.shares[topic][0];
  const documents = groups.reduce((sum, group) => sum + group.documents, 0);
  const mean = groups.reduce((sum, group) => sum + group.documents * share(group), 0) / documents;
  return groups.reduce((sum, group) => sum + (group.documents * share(group) * Math.log(share(group) / mean) || 0), 0);
}

/** Rows have a `topic`, and its `levels` from 0 to 1 in the groups. */
function heatChart(rows, groups, width) {
  const cell = (width - 230) / groups.length;
  const top = 12 + Math.min(largest(groups.map((group) => textWidth(group.label))), 150);
  return canvas(width, top + 18 * rows.length + 4, "Shares by group",
    groups.map((group, at) => (at % Math.ceil(13 / cell) ? null :
      svg("text", { transform: `translate(${228 + cell * (at + 0.5)} ${top - 6}) rotate(-90)` }, clipped(group.label, 150)))),
    rows.flatMap(({ topic, levels }, row) => [
      svg("text", { class: "label", x: 4, y: top + 13 + 18 * row }, clipped(`${topic.number} ${topicLabel(topic, 5)}`, 212)),
      ...levels.map((level, at) => svg("rect", { class: "dot cell", x: 224 + cell * at, y: top + 18 * row, width: cell - 1, height: 17, style: `fill-opacity:${0.04 + 0.96 * level}` })),
    ]));
}

function showHeat(state) {
  const breakdown = state.run.breakdowns[parseInt(byId("column").value, 10)];
  byId("groups").hidden = !breakdown;
  if (!breakdown) return;
  const solid = solidGroups(breakdown);
  const commonest = new Set([...solid].sort((a, b) => b.documents - a.documents).slice(0, HEAT_COLUMNS));
  const groups = solid.filter((group) => commonest.has(group));
  const candidates = listedTopics(state).map((topic) => {
    const shares = groups.map((group) => group.shares[topic.number][0]);
    const most = largest(shares);
    return { topic, levels: shares.map((share) => share / most || 0), peak: shares.indexOf(most), variation: variation(groups, topic.number) };
  });
  const rows = candidates.sort((a, b) => b.variation - a.variation).slice(0, HEAT_ROWS).sort((a, b) => a.peak - b.peak);

  const label = parseFloat(getComputedStyle(byId("heat")).getPropertyValue("--label"));
  const cell = Math.max((byId("heat").clientWidth - label) / groups.length, 15);
  const heads = (texts) => {
    const upright = largest(texts.map(textWidth)) > cell - 4;
    return texts.map((title) => html("th", { title }, html("span", { class: upright ? "clip upright" : "clip" }, title)));
  };
  const body = rows.map(({ topic, levels }) => html("tr", {},
    html("th", {}, html("button", { class: "clip", click: () => chooseTopic(topic.number, true) },
      html("span", { class: "number" }, `${topic.number}`), ` ${topicLabel(topic, 5)}`)),
    groups.map((group, at) => {
      const style = `background:color-mix(in srgb, var(--accent) ${Math.round(4 + 96 * levels[at])}%, transparent)`;
      const figure = cell >= 44 && levels[at] >= 0.1 ? percent(group.shares[topic.number][0]) : "";
      return html("td", { style, class: levels[at] > 0.75 ? "strong" : "", title: groupTitle(group, topic.number) }, figure);
    })));
  show("heat", html("table", { style: `min-width:${Math.floor(label + cell * groups.length) - 1}px` },
    html("thead", {}, html("tr", {}, html("th", {}), heads(groups.map((group) => group.label)))),
    html("tbody", {}, body),
    html("tfoot", {}, html("tr", {}, html("th", {}, "Documents"), heads(groups.map((group) => whole(group.documents)))))));
  const part = candidates.length > rows.length ? `The ${rows.length} topics that vary most. ` : "";
  const left = breakdown.groups.length - groups.length;
  show("groups-hint", `${part}A cell is the topic's share in those documents, shaded against the row's highest.`,
    left ? ` Left out: the ${counted(left, "group")} with the fewest documents.` : "");
  show("groups-save", saveButtons({
    name: `topics-by-${breakdown.name}`, title: `Share by ${breakdownName(breakdown)}, shaded against each topic's highest`,
    chart: (width) => heatChart(rows, groups, width), table: () => breakdownTable(breakdown, state.run.topics),
  }));
}
