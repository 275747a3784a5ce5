// Line charts, and the section on convergence.

const COLOURS = ["#2f78b8", "#dd7230", "#389a63", "#b5479b", "#8a6fd1", "#b99412", "#19a0ad", "#cf4452", "#7d8794"];

/** Round values that enclose a range. */
function ticks(least, most, count) {
  const span = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span / count));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= count);
  const first = Math.floor(least / step + 1e-9);
  const last = Math.max(Math.ceil(most / step - 1e-9), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

/** Series are {colour, points: [[x, y, tooltip]]}, and ticks are [value, label]. */
function lineChart({ width, height, series, xTicks, yTicks, xRange, label }) {
  const left = 14 + 7 * largest(yTicks.map(([, text]) => text.length));
  const [top, bottom, right] = [10, height - 26, width - 24];
  const x = (value) => left + ((value - xRange[0]) / (xRange[1] - xRange[0] || 1)) * (right - left);
  const y = (value) => bottom - ((value - yTicks[0][0]) / (yTicks.at(-1)[0] - yTicks[0][0])) * (bottom - top);
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    yTicks.flatMap(([value, text]) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text),
    ]),
    xTicks.map(([value, text]) => {
      const middle = Math.min(x(value), width - 3.5 * text.length);
      return svg("text", { x: middle, y: height - 7, "text-anchor": "middle" }, text);
    }),
    series.flatMap(({ colour, points }) => [
      svg("polyline", { class: "series", style: `stroke:${colour}`, points: points.map((p) => `${x(p[0])},${y(p[1])}`).join(" ") }),
      ...points.map((p) => {
        const style = `fill:${colour};fill-opacity:${points.length > 40 ? 0 : 1};stroke:transparent;stroke-width:8`;
        return svg("circle", { cx: x(p[0]), cy: y(p[1]), r: 2.5, style }, svg("title", {}, p[2]));
      }),
    ]));
}

function traceChart(runs, column, axis, width, label) {
  const series = runs.map((run, index) => ({
    colour: COLOURS[index % COLOURS.length],
    points: run.trace.filter((row) => row[column] != null).map((row) => [
      row[axis], row[column], `${run.name}, iteration ${row.iteration}, ${fixed(row.train_seconds, 1)} s: ${row[column]}`,
    ]),
  }));
  const points = series.flatMap((each) => each.points);
  const values = points.map((point) => point[1]);
  const labelled = (value) => [value, value.toLocaleString("en", { maximumFractionDigits: 6 })];
  const xTicks = ticks(0, largest(points.map((point) => point[0])), Math.max(3, width / 90)).map(labelled);
  const yTicks = ticks(smallest(values), largest(values), 6).map(labelled);
  return lineChart({ width, height: 270, series, xTicks, yTicks, xRange: [0, xTicks.at(-1)[0]], label });
}

function showConvergence(state) {
  const mixed = new Set(state.runs.map((run) => run.model)).size > 1;
  const measures = [
    ["loglik_per_token", "Log-likelihood per token", mixed ? "LDA's and PLSI's do not compare" : "higher is better"],
    ["perplexity", "Held-out perplexity", "lower is better"],
  ].filter(([column]) => state.runs.some((run) => run.trace.some((row) => row[column] != null)));
  const frames = measures.map(([, name, sense]) => html("div", {}, html("h3", {}, `${name} `, html("span", {}, sense))));
  show("traces", frames.length ? frames : html("p", { class: "hint" }, "No iteration has been evaluated yet."));
  measures.forEach(([column, name], at) => {
    frames[at].append(traceChart(state.runs, column, byId("axis").value, widthOf(frames[at]), name));
  });

  const names = ["Run", "Topics", "Iterations", "Seconds", "Log-likelihood", "Perplexity", "Coherence (NPMI)", "Exclusivity", "Diversity"];
  const rows = state.runs.map((run, index) => {
    const last = run.trace.at(-1) ?? {};
    const key = html("span", { class: "key", style: `background:${COLOURS[index % COLOURS.length]}` });
    const cells = [
      html("button", { click: () => chooseRun(index) }, key, run.name),
      whole(run.topic_count), whole(last.iteration), fixed(last.train_seconds, 1), fixed(last.loglik_per_token, 4),
      fixed(last.perplexity, 1), fixed(run.npmi, 3), fixed(run.exclusivity, 3), fixed(run.diversity, 3),
    ];
    const chosen = run === state.run && state.runs.length > 1;
    return html("tr", { class: chosen ? "chosen" : "" }, cells.map((cell) => html("td", {}, cell)));
  });
  show("runs", html("table", {}, html("tr", {}, names.map((name) => html("th", {}, name))), rows));
}
