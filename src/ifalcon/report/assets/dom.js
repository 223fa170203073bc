// Building blocks. Text only ever becomes text nodes: nothing in the page is parsed as HTML.

const SOURCES = ["learned", "written", "searched", "relaxed", "recalled", "explored"];

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 3 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
const holds = (text, query) => text.toLowerCase().includes(query.trim().toLowerCase());

/** Replace an element's children. Arrays are flattened, and absent children left out. */
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Make an element from "tag.class.class". */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(Object.assign(document.createElement(tag), { className: classes.join(" ") }), children);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** Give an element the colour that the style sheet has for a source, an ending or a note. */
function toned(tone, element) {
  element.dataset.tone = tone;
  return element;
}

const code = (text, length = 160) => h("code", clipped(text, length));
const badge = (word) => toned(word, h("span.badge", word));
const aside = (...children) => h("p.muted", children);
const more = (count) => count > 0 && aside(`and ${number(count)} more`);
const legend = (words) => words.map((word) => toned(word, h("span.key", word)));

function button(selector, onclick, ...children) {
  return Object.assign(h(`button.${selector}`, children), { onclick });
}

function meter(share) {
  const bar = h("span");
  bar.style.width = `${100 * clamp(share, 0, 1)}%`;
  return h("span.meter", bar);
}

function table(headings, rows) {
  const head = h("thead", h("tr", headings.map((heading) => h("th", heading))));
  return h("table", head, h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell))))));
}

/** Show a long list a page at a time, beginning with the page that has the item `first`. */
function paged(items, size, render, first = 0) {
  const [content, place] = [h("div"), h("span.muted")];
  let start = 0;
  const turn = (to) => {
    if (to < 0 || to >= items.length) return;
    start = to - (to % size);
    const page = items.slice(start, start + size);
    fill(content, render(page, start));
    fill(place, `${number(start + 1)}–${number(start + page.length)} of ${number(items.length)}`);
  };
  turn(first);
  const turns = [
    button("turn", () => turn(start - size), "Previous"),
    button("turn", () => turn(start + size), "Next"),
  ];
  return h("div", content, items.length > size && h("div.controls", turns, place));
}

/** Mark one button among those in an element as the chosen one. */
function choose(container, chosen) {
  for (const each of container.querySelectorAll("button")) {
    each.ariaCurrent = each === chosen ? "true" : null;
  }
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}
