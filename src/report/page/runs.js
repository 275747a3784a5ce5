// The sections that set runs side by side: a sweep's scores, and convergence.

const COLOURS = ["#2f78b8", "#dd7230", "#389a63", "#b5479b", "#8a6fd1", "#b99412", "#19a0ad", "#cf4452", "#7d8794"];
const colourOf = (index) => COLOURS[index % COLOURS.length];

/** What is known of sweep.tsv's columns. Any other is charted under its own name. */
const SWEEP_SCORES = {
  best_perplexity: ["Perplexity of the best seed", "lower is better"],
  perplexity: ["Mean perplexity", "lower is better"],
  npmi: ["Coherence (NPMI)", "higher is better"],
  exclusivity: ["Exclusivity", "higher is better"],
  diversity: ["Diversity", "higher is better"],
  stability: ["Stability over seeds", "higher is better"],
  arun: ["Arun's divergence", "lower is better"],
  cao_juan: ["Cao Juan's similarity", "lower is better"],
  mimno: ["Mimno's coherence", "higher is better"],
};

/** The rows of sweep.tsv, as objects. */
function sweepRows(text = "") {
  const [names, ...rows] = text.split(/\r?\n/).filter(Boolean).map((line) => line.split("\t"));
  const value = (cell) => (!cell ? null : Number.isFinite(Number(cell)) ? Number(cell) : cell);
  return rows.map((cells) => Object.fromEntries(names.map((name, at) => [name, value(cells[at])])));
}

function showSweep({ sweep }) {
  byId("sweep").hidden = sweep.length < 2;
  if (sweep.length < 2) return;
  const mark = sweep.find((row) => row.suggested === "yes")?.topics;
  const falling = mark === sweep.at(-1).topics ? " It is still falling there, so try more, or choose by coherence and stability." : "";
  show("sweep-hint", mark ? `Suggested: ${counted(mark, "topic")} (dashed), the fewest within 1% of the lowest perplexity.${falling}` : "");
  show("sweep-save", saveButtons({ name: "sweep", table: () => [Object.keys(sweep[0]), ...sweep.map(Object.values)] }));
  const isScore = (column) => !["topics", "seeds", "train_seconds"].includes(column) && sweep.some((row) => typeof row[column] === "number");
  showCharts("scores", Object.keys(sweep[0]).filter(isScore).map((column) => {
    const [title, sense = ""] = SWEEP_SCORES[column] ?? [column];
    const points = sweep.filter((row) => row[column] != null).map((row) => [row.topics, row[column], `${row.topics} topics: ${row[column]}`]);
    const chart = (width) => lineChart({
      width, height: Math.max(170, width / 2), series: [{ colour: "var(--accent)", points }], mark, label: title, xLabel: "Topics",
      xTicks: sweep.map((row) => labelled(row.topics)), xRange: [sweep[0].topics, sweep.at(-1).topics],
    });
    return { name: `sweep-${column}`, title, heading: [`${title} `, html("span", {}, sense)], chart };
  }));
}

function traceChart(runs, column, width, label) {
  const axis = byId("axis").value;
  const series = runs.map((run, index) => ({
    colour: colourOf(index),
    points: run.trace.filter((row) => row[column] != null).map((row) => [
      row[axis], row[column], `${run.name}, iteration ${row.iteration}, ${fixed(row.train_seconds, 1)} s: ${row[column]}`,
    ]),
  }));
  const xTicks = ticks(0, largest(series.flatMap(({ points }) => points.map((point) => point[0]))), Math.max(3, width / 90)).map(labelled);
  const xLabel = axis === "iteration" ? "Iteration" : "Seconds of training";
  return lineChart({ width, height: 280, series, xTicks, xRange: [0, xTicks.at(-1)[0]], xLabel, label });
}

function showConvergence({ runs, run: chosen }) {
  const mixed = new Set(runs.map((run) => run.model)).size > 1;
  const measures = [
    ["loglik_per_token", "Log-likelihood per token", mixed ? "LDA's and PLSI's do not compare" : "higher is better"],
    ["perplexity", "Held-out perplexity", "lower is better"],
  ].filter(([column]) => runs.some((run) => run.trace.some((row) => row[column] != null)));
  showCharts("traces", measures.map(([column, title, sense]) => ({
    name: column, title, heading: [`${title} `, html("span", {}, sense)],
    legend: runs.length > 1 ? runs.map((run, index) => [run.name, colourOf(index)]) : [],
    chart: (width) => traceChart(runs, column, width, title),
    table: () => [
      ["run", "iteration", "train_seconds", column],
      ...runs.flatMap((run) => run.trace.map((row) => [run.name, row.iteration, row.train_seconds, row[column]])),
    ],
  })));
  if (!measures.length) show("traces", html("p", { class: "hint" }, "No iteration has been evaluated yet."));

  const names = ["Run", "Topics", "Iterations", "Seconds", "Log-likelihood", "Perplexity", "Coherence (NPMI)", "Exclusivity", "Diversity"];
  const decimals = [0, 0, 1, 4, 1, 3, 3, 3];
  const figures = (run, last = run.trace.at(-1) ?? {}) =>
    [run.topic_count, last.iteration, last.train_seconds, last.loglik_per_token, last.perplexity, run.npmi, run.exclusivity, run.diversity];
  const rows = runs.map((run, index) => {
    const key = html("span", { class: "key", style: `background:${colourOf(index)}` });
    const cells = [
      html("button", { click: () => chooseRun(index) }, key, run.name),
      ...figures(run).map((value, at) => (decimals[at] ? fixed(value, decimals[at]) : whole(value))),
    ];
    return html("tr", { class: run === chosen && runs.length > 1 ? "chosen" : "" }, cells.map((cell) => html("td", {}, cell)));
  });
  show("runs", html("table", {}, html("tr", {}, names.map((name) => html("th", {}, name))), rows));
  show("runs-save", saveButtons({ name: "runs", table: () => [names, ...runs.map((run) => [run.name, ...figures(run)])] }));
}
