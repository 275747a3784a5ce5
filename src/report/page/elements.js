// Every element is made here, and strings only ever become text nodes: no word or id can become markup.

const byId = (id) => document.getElementById(id);

/** A window can be next to nothing wide while it is being resized. */
const widthOf = (node) => Math.max(node.clientWidth, 200);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const wholeFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const whole = (value) => (value == null ? "–" : wholeFormat.format(value));
const fixed = (value, decimals) => (value == null ? "–" : value.toFixed(decimals));
const percent = (share) => `${(100 * share).toFixed(share < 0.00995 ? 2 : 1)}%`;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

/** Facts are [name, value, explanation]; those with no value are left out. */
function showFacts(id, facts) {
  const known = facts.filter(([, value]) => value !== "–");
  show(id, known.map(([name, value, title = ""]) => html("div", { title }, html("dt", {}, name), html("dd", {}, value))));
}

/** A label, bars of [class, width from 0 to 1] drawn over each other, and a figure. */
function meter(label, bars, figure, title) {
  const spans = bars.map(([kind, width]) => html("span", { class: kind, style: `width:${100 * width}%` }));
  return html("div", { class: "meter", title }, label, html("div", { class: "track" }, spans), html("span", { class: "figure" }, figure));
}
