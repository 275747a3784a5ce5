// Charts as SVG files and tables as CSV files.

const SAVED_WIDTH = 640;
const SAVED_STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "font-size", "font-weight", "text-anchor"];

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name.replace(/[^\p{L}\p{N}.]+/gu, "-") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Text is quoted, and never starts a formula. */
function tableText(rows, delimiter) {
  const cell = (value) => (typeof value === "string" ? `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"` : value ?? "");
  // Without the byte-order mark, Excel does not take it for UTF-8.
  return `\ufeff${rows.map((row) => `${row.map(cell).join(delimiter)}\r\n`).join("")}`;
}

function wrapped(text, room) {
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    if (lines.length && textWidth(`${lines.at(-1)} ${word}`) <= room) lines.push(`${lines.pop()} ${word}`);
    else lines.push(clipped(word, room));
  }
  return lines;
}

/** A file that looks the same in any editor: black on white, with every style as an attribute. */
function svgText(chart, title, legend, hint) {
  const [titles, hints] = [wrapped(title, SAVED_WIDTH * 0.8), wrapped(hint, SAVED_WIDTH - 8)];
  const top = 12 + 16 * titles.length;
  const head = top + 16 * Math.ceil(legend.length / 3);
  const foot = head + chart.viewBox.baseVal.height;
  const height = foot + 16 * hints.length + 4;
  const figure = svg("svg", { width: SAVED_WIDTH, height, viewBox: `0 0 ${SAVED_WIDTH} ${height}`, "font-family": "Helvetica, Arial, sans-serif" },
    svg("rect", { width: SAVED_WIDTH, height, style: "fill:#fff" }),
    titles.map((line, at) => svg("text", { x: 4, y: 16 + 16 * at, class: "heading" }, line)),
    hints.map((line, at) => svg("text", { x: 4, y: foot + 14 + 16 * at }, line)),
    legend.flatMap(([text, colour], at) => {
      const [x, y] = [4 + (at % 3) * 210, top + 8 + 16 * Math.floor(at / 3)];
      return [svg("rect", { x, y: y - 9, width: 10, height: 10, style: `fill:${colour}` }), svg("text", { x: x + 15, y }, clipped(text, 185))];
    }),
    svg("g", { class: chart.getAttribute("class") ?? "", transform: `translate(0 ${head})` }, [...chart.childNodes]));
  const paper = document.body.appendChild(html("div", { class: "paper" }, figure));
  for (const tooltip of figure.querySelectorAll("title")) tooltip.remove();
  const styled = [...figure.querySelectorAll("*")].map((node) => {
    const style = getComputedStyle(node);
    const names = SAVED_STYLES.filter((name) => node.tagName === "text" || !/font|text/.test(name));
    return [node, Object.fromEntries(names.map((name) => [name, style.getPropertyValue(name).replaceAll("px", "")]))];
  });
  for (const [node, attributes] of styled) {
    for (const name of ["class", "style", "data-topic"]) node.removeAttribute(name);
    fill(node, attributes, []);
  }
  paper.remove();
  // XML has no way to write most control characters.
  return new XMLSerializer().serializeToString(figure).replace(/[^\t\n\r -\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd");
}

/** `chart(width)` and `table()` are made when they are asked for. A legend is [text, colour] pairs. */
function saveButtons({ name, title, chart, legend = [], hint = "", table }) {
  const button = (kind, make) => html("button", { class: kind.toLowerCase(), title: `Save as ${kind}`, click: make }, kind);
  return html("span", { class: "save" },
    chart ? button("SVG", () => download(`${name}.svg`, "image/svg+xml", svgText(chart(SAVED_WIDTH), title, legend, hint))) : null,
    table ? button("CSV", () => download(`${name}.csv`, "text/csv", tableText(table(), ","))) : null);
}

/** Fills an element with a grid of charts, each as saveButtons takes it, with a `heading` and perhaps a `hint`. */
function showCharts(id, charts) {
  const frames = charts.map((each) => html("div", {}, html("div", { class: "bar" }, html("h3", {}, each.heading), saveButtons(each))));
  show(id, frames);
  charts.forEach(({ chart, hint }, at) => fill(frames[at], {}, [chart(widthOf(frames[at])), hint ? html("p", { class: "hint" }, hint) : null]));
}
