// The kinds of chart.

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `12px ${getComputedStyle(document.body).fontFamily}` });
const textWidth = (text) => ruler.measureText(text).width;

function clipped(text, room) {
  if (textWidth(text) <= room) return text;
  const letters = [...text].slice(0, room / 2);
  while (letters.length > 1 && textWidth(`${letters.join("")}…`) > room) letters.pop();
  return `${letters.join("")}…`;
}

/** Round values that enclose a range. */
function ticks(least, most, count) {
  const span = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span / count));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= count);
  const first = Math.floor(least / step + 1e-9);
  const last = Math.max(Math.ceil(most / step - 1e-9), first + 1);
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

const labelled = (value) => [value, value.toLocaleString("en", { maximumSignificantDigits: 12 })];
const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from || 1)) * (end - start);
const canvas = (width, height, label, ...children) => svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...children);
const tooltip = (text) => svg("title", {}, text);

/** Ticks are [value, label]. One that would run into the last is left out. */
function bottomAxis(xTicks, x, y, width, title) {
  let free = 0;
  const marks = xTicks.flatMap(([value, text]) => {
    const half = textWidth(text) / 2;
    const middle = Math.min(x(value), width - half);
    if (middle - half < free) return [];
    free = middle + half + 8;
    return [svg("line", { class: "tick", x1: x(value), x2: x(value), y1: y, y2: y + 4 }), svg("text", { x: middle, y: y + 17, "text-anchor": "middle" }, text)];
  });
  const text = clipped(title, width - 8);
  const middle = Math.min((x(xTicks[0]?.[0] ?? 0) + width) / 2, width - 4 - textWidth(text) / 2);
  return [...marks, svg("text", { x: middle, y: y + 35, "text-anchor": "middle" }, text)];
}

/** Axes round what `draw(x, y, floor)` returns. It has `strip` pixels of its own above the floor. */
function plot({ width, height, xTicks, yTicks, xRange, xLabel, label, strip = 0, margin = 0 }, draw) {
  const left = Math.max(14 + largest(yTicks.map(([, text]) => textWidth(text))), margin);
  const floor = height - 40;
  const x = scale(...xRange, left + 14, width - 18);
  const y = scale(yTicks[0][0], yTicks.at(-1)[0], floor - strip, 10);
  return canvas(width, height, label,
    yTicks.flatMap(([value, text]) => [
      svg("line", { class: "grid", x1: left, x2: width - 4, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text),
    ]),
    bottomAxis(xTicks, x, floor, width, xLabel), draw(x, y, floor));
}

const pointList = (points) => points.map((point) => point.map((value) => value.toFixed(1))).join(" ");

/** Series are {colour, points: [[x, y, tooltip]]}. A dashed line stands at the x of `mark`. */
function lineChart({ series, mark, ...axes }) {
  const values = series.flatMap(({ points }) => points.map((point) => point[1]));
  const yTicks = ticks(smallest(values), largest(values), 5).map(labelled);
  return plot({ ...axes, yTicks }, (x, y, floor) => [
    mark == null ? null : svg("line", { class: "mark", x1: x(mark), x2: x(mark), y1: 10, y2: floor }),
    ...series.flatMap(({ colour, points }) => [
      svg("polyline", { class: "series", style: `stroke:${colour}`, points: pointList(points.map((p) => [x(p[0]), y(p[1])])) }),
      ...points.map((p) => svg("circle", { class: "target", cx: x(p[0]), cy: y(p[1]), r: 2.5, style: `fill:${colour};fill-opacity:${points.length > 40 ? 0 : 1}` }, tooltip(p[2]))),
    ]),
  ]);
}

/** Rows of {label, note, title, click}, with what `draw(row, x, y)` returns between the label and the note. */
function rowChart({ rows, width, xTicks, xLabel, label }, draw) {
  const left = 10 + Math.min(largest(rows.map((row) => textWidth(row.label))), width * 0.4);
  const x = scale(xTicks[0][0], xTicks.at(-1)[0], left + 4, width - 16 - largest(rows.map((row) => textWidth(row.note))));
  const floor = 6 + 20 * rows.length;
  return canvas(width, floor + 40, label,
    xTicks.map(([value]) => svg("line", { class: value === 0 ? "tick" : "grid", x1: x(value), x2: x(value), y1: 2, y2: floor })),
    bottomAxis(xTicks, x, floor, width, xLabel),
    rows.map((row, at) => svg("g", row.click ? { class: "entry link", click: row.click } : { class: "entry" },
      tooltip(row.title ?? row.label),
      svg("text", { class: "label", x: left - 8, y: 18 + 20 * at, "text-anchor": "end" }, clipped(row.label, left - 9)),
      draw(row, x, 14 + 20 * at),
      svg("text", { class: "note", x: width - 2, y: 18 + 20 * at, "text-anchor": "end" }, row.note))));
}

/** Each row also has an `estimate` of [value, low, high], in hundredths on the axis, and may be `weak`. */
function intervalChart({ rows, unit, ...frame }) {
  const ends = [0, ...rows.flatMap(({ estimate }) => estimate.slice(0, 3).filter((end) => end != null).map((end) => 100 * end))];
  const xTicks = ticks(smallest(ends), largest(ends), Math.max(3, frame.width / 110)).map((value) => [value, labelled(value)[1] + unit]);
  return rowChart({ rows, xTicks, ...frame }, ({ estimate: [value, low, high], weak }, x, y) => [
    low == null ? null : svg("line", { class: "interval", x1: x(100 * low), x2: x(100 * high), y1: y, y2: y }),
    svg("circle", { class: weak ? "dot weak" : "dot", cx: x(100 * value), cy: y, r: 3.5 }),
  ]);
}
