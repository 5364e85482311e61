// The graph's geometry: boxes in layers, and the curves between them.

const [BOX_HEIGHT, BOX_GAP, LAYER_GAP, ROW_GAP, TITLE_HEIGHT] = [42, 14, 40, 14, 24];

/** Users before what they use. In a cycle, the box that uses more than it is used goes first. */
function inOrder(boxes, links) {
  const [left, order] = [new Set(boxes), []];
  while (left.size) {
    const live = links.filter((link) => left.has(link.from) && left.has(link.to));
    const flow = (box, end) => sum(live.filter((link) => link[end] === box), (link) => link.weight);
    const [next] = best(left, (box) => (flow(box, "from") + 1) / (flow(box, "to") + 0.001), 1);
    order.push(next);
    left.delete(next);
  }
  return order;
}

/** Each box lies below its users. Those with no link come last. */
function layered(order, links) {
  const depths = new Map();
  const depthsAt = (box, end, other) => links.filter((l) => l[end] === box).map((l) => depths.get(l[other]));
  for (const box of order) depths.set(box, Math.max(-1, ...depthsAt(box, "to", "from")) + 1);
  // A box that nothing uses sinks to just above what it uses, which shortens its links.
  for (const box of order.filter((each) => !depths.get(each))) {
    depths.set(box, Math.min(order.length + 1, ...depthsAt(box, "from", "to")) - 1);
  }
  const layers = [];
  for (const box of order) (layers[depths.get(box)] ??= []).push(box);
  return layers.filter(Boolean);
}

/** Gives each box its place, and returns the height of the whole. */
function arrange({ layers, links }, width) {
  const drawn = links.filter((link) => !link.quiet);
  const neighbours = (box) => drawn.flatMap(({ from, to }) => (from === box ? [to] : to === box ? [from] : []));
  const pull = (box) => {
    const placed = neighbours(box).filter((each) => each.w);
    return placed.length ? sum(placed, middle) / placed.length : width / 2;
  };
  let y;
  // Each pass moves a box towards its neighbours, which untangles most crossings.
  for (let pass = 0; pass < 6; pass++) {
    y = 4;
    for (const layer of layers) {
      layer.y = y;
      y += layer.title ? TITLE_HEIGHT : 0;
      for (const row of rowsOf(best(layer, (box) => -pull(box)), width)) {
        spread(row, y, width, layer.title ? () => width / 2 : pull);
        y += BOX_HEIGHT + ROW_GAP;
      }
      y += LAYER_GAP - ROW_GAP;
    }
  }
  return y - LAYER_GAP + ROW_GAP;
}

const middle = (box) => box.x + box.w / 2;
const widthOf = (box, width) => Math.min(Math.max(box.name.length * 7.6, box.detail.length * 6.2) + 22, width / 2 - BOX_GAP, 220);

function rowsOf(boxes, width) {
  const [rows, taken] = [[], (row) => sum(row, (box) => widthOf(box, width) + BOX_GAP)];
  for (const box of boxes) {
    if (rows.length && taken([...rows.at(-1), box]) <= width) rows.at(-1).push(box);
    else rows.push([box]);
  }
  return rows;
}

/** A row is centred where its boxes are pulled, and spaced to use some of the room. */
function spread(row, y, width, pull) {
  const taken = sum(row, (box) => widthOf(box, width));
  const gap = Math.min((width - taken) / row.length, 5 * BOX_GAP);
  const span = taken + gap * (row.length - 1);
  const centre = (sum(row, pull) / row.length + width / 2) / 2;
  let x = Math.max(Math.min(centre - span / 2, width - span - 2), 2);
  for (const box of row) {
    Object.assign(box, { x, y, w: widthOf(box, width), h: BOX_HEIGHT });
    x += box.w + gap;
  }
}

/** The curve of a link, and the head of its arrow. */
function curveOf({ from, to, kind }) {
  // Links leave a box towards their other end, so that they fan out.
  const port = (box, other) => middle(box) + Math.tanh((middle(other) - middle(box)) / 300) * box.w * 0.4;
  const direction = Math.sign(to.y - from.y) || -1;
  const aside = kind === "coupled" ? 10 : direction < 0 ? -10 : 0;
  const [x1, x2] = [port(from, to) + aside, port(to, from) + aside];
  const y1 = from.y + (to.y >= from.y ? from.h : 0);
  const y2 = to.y + (direction < 0 ? to.h : 0);
  const bend = Math.max(Math.abs(y2 - y1) / 2, 22);
  const tip = y2 - direction * (kind === "uses" ? 6 : 0);
  const line = `M${x1},${y1} C${x1},${y1 + (to.y >= from.y ? bend : -bend)} ${x2},${y2 - direction * bend} ${x2},${tip}`;
  return { line, head: kind === "uses" ? `M${x2},${y2} L${x2 - 3.5},${tip} H${x2 + 3.5} Z` : "" };
}
