// Building the page. Strings only ever become text nodes or attribute values, never markup.

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "line", "circle", "text", "title"]);
const LEAST_WIDTH = 100;

const byId = (id) => document.getElementById(id);

/** `make("button.row", {onclick}, ...children)`. Children that are null or false are left out. */
function make(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

function place(element, { x, y, w, h }) {
  const [left, top, width, height] = [x, y, w, h].map((length) => `${length}px`);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

/** Text with its `commands` set as code. */
const prose = (text) => text.split("`").map((part, at) => (at % 2 ? make("code", {}, part) : part));

/** Breadcrumbs from the root to a node of the tree. */
function trail(node, open) {
  const crumbs = lineage(node).map((each) =>
    make("button", { onclick: () => open(each), "aria-current": each === node }, each.name),
  );
  return crumbs.flatMap((crumb, at) => [
    at > 0 && make("span", { "aria-hidden": true }, "›"),
    crumb,
  ]);
}

/** Draws now, and again whenever the element's width changes. */
function drawToFit(element, draw) {
  let width;
  function fit() {
    // A hidden frame, or a browser that captures the whole page, leaves no room for a while.
    if (element.clientWidth === width || element.clientWidth < LEAST_WIDTH) return;
    width = element.clientWidth;
    draw();
  }
  fit();
  new ResizeObserver(fit).observe(element);
}

const sum = (items, amount = (each) => each) => items.reduce((all, each) => all + amount(each), 0);
const best = (items, score, limit) =>
  [...items].sort((a, b) => score(b) - score(a)).slice(0, limit);
const figure = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Neither a little nor nearly all is rounded away. */
function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}
