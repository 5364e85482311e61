// The graph's geometry: boxes in rows, and curves that pass between them.

const [BOX_HEIGHT, BOX_GAP, ROW_GAP, LANE_ROOM] = [42, 12, 36, 0.86];

const middle = (item) => item.x + item.w / 2;

/** Users before what they use. In a cycle, the box that uses more than it is used goes first. */
function inOrder(boxes, links) {
  const [left, order] = [new Set(boxes), []];
  while (left.size) {
    const live = links.filter((link) => left.has(link.from) && left.has(link.to));
    const flow = (box, end) =>
      sum(
        live.filter((link) => link[end] === box),
        (link) => link.weight,
      );
    const [next] = best(left, (box) => (flow(box, "from") + 1) / (flow(box, "to") + 0.001), 1);
    order.push(next);
    left.delete(next);
  }
  return order;
}

/** Each box lies below its users. Those with no link come last. */
function layered(order, links) {
  const depths = new Map();
  const depthsAt = (box, end, other) =>
    links.filter((l) => l[end] === box).map((l) => depths.get(l[other]));
  for (const box of order) depths.set(box, Math.max(-1, ...depthsAt(box, "to", "from")) + 1);
  // A box that nothing uses sinks to just above what it uses, which shortens its links.
  for (const box of order.filter((each) => !depths.get(each))) {
    depths.set(box, Math.min(order.length + 1, ...depthsAt(box, "from", "to")) - 1);
  }
  const layers = [];
  for (const box of order) (layers[depths.get(box)] ??= []).push(box);
  return layers.filter(Boolean);
}

/** Gives each box its place and each link its lanes, and returns the height of the whole. */
function arrange({ layers, links }, width) {
  const rows = rowsOf(layers, width);
  const drawn = links.filter((link) => !link.quiet);
  for (const link of drawn) {
    const ends = [link.from, link.to].map((box) => rows.findIndex((row) => row.includes(box)));
    const crossed = rows.slice(Math.min(...ends) + 1, Math.max(...ends));
    link.lanes = crossed.map((row) => laneIn(row, link.to, link.kind));
    if (ends[0] > ends[1]) link.lanes.reverse();
    const chain = [link.from, ...link.lanes, link.to];
    chain.slice(1).forEach((item, at) => [item.near.add(chain[at]), chain[at].near.add(item)]);
  }
  // Each pass moves an item towards its neighbours, which untangles most crossings.
  rows.forEach((row) => spread(row, width, () => width / 2));
  const pull = (item) => (sum([...item.near], middle) + width / 20) / (item.near.size + 0.1);
  for (let pass = 0; pass < 12; pass++) {
    for (const row of pass % 2 ? rows.toReversed() : rows) spread(row, width, pull);
  }
  stretch(rows.flat(), width);
  return (rows.at(-1)?.[0].y ?? 0) + BOX_HEIGHT + BOX_GAP;
}

/** Centres the drawing, and lets a narrow one use some of the room. */
function stretch(items, width) {
  const left = Math.min(...items.map((item) => item.x));
  const right = Math.max(...items.map((item) => item.x + item.w));
  const factor = Math.max(Math.min((width * LANE_ROOM) / (right - left), 1.35), 1);
  for (const item of items)
    item.x = width / 2 + (middle(item) - (left + right) / 2) * factor - item.w / 2;
}

/** A layer that is too wide is wrapped, with room left for lanes. */
function rowsOf(layers, width) {
  const rows = [];
  let y = 4;
  for (const layer of layers) {
    let room = 0;
    for (const box of layer) {
      const w = Math.min(
        Math.max(box.name.length * 7.4, box.detail.length * 5.8) + 22,
        width * 0.39,
        200,
      );
      if (room < w + BOX_GAP) {
        rows.push([]);
        [room, y] = [width * LANE_ROOM, y + BOX_HEIGHT + ROW_GAP];
      }
      rows
        .at(-1)
        .push(
          Object.assign(box, { y: y - BOX_HEIGHT - ROW_GAP, w, h: BOX_HEIGHT, near: new Set() }),
        );
      room -= w + BOX_GAP;
    }
  }
  return rows;
}

/** Links of one kind to one box share a lane through a row. */
function laneIn(row, end, kind) {
  const found = row.find((item) => item.end === end && item.kind === kind);
  return (
    found ?? row[row.push({ end, kind, y: row[0].y, w: 0, h: BOX_HEIGHT, near: new Set() }) - 1]
  );
}

/** Puts each item as near to where it is pulled as the others in its row allow. */
function spread(row, width, pull) {
  const wanted = new Map(row.map((item) => [item, pull(item)]));
  row.sort((a, b) => wanted.get(a) - wanted.get(b));
  const gap = Math.min((width - sum(row, (item) => item.w)) / row.length, 2 * BOX_GAP);
  const span = (run) => sum(run, (item) => item.w + gap);
  // Items that would overlap join in a run, which moves as one.
  const startOf = (run) => {
    const ideal =
      sum(run.map((item, at) => wanted.get(item) - span(run.slice(0, at)) - (item.w + gap) / 2)) /
      run.length;
    return Math.max(Math.min(ideal, width - span(run)), 0);
  };
  const runs = [];
  for (const item of row) {
    let run = [item];
    while (runs.length && startOf(runs.at(-1)) + span(runs.at(-1)) > startOf(run))
      run = [...runs.pop(), ...run];
    runs.push(run);
  }
  for (const run of runs)
    run.forEach((item, at) => (item.x = startOf(run) + span(run.slice(0, at)) + gap / 2));
}

/** The curve of a link, and the head of its arrow. */
function curveOf({ from, to, kind, lanes = [] }) {
  const [leaves, enters] = [to.y >= from.y ? 1 : -1, to.y > from.y ? 1 : -1];
  const edge = (item, side) => item.y + (side > 0 ? item.h : 0);
  // Links leave a box towards their next stop, so that they fan out.
  const aside = kind === "coupled" ? 10 : leaves < 0 ? -10 : 0;
  const port = (box, next) =>
    middle(box) + Math.tanh((middle(next) - middle(box)) / 200) * box.w * 0.35 + aside;
  let [x, y] = [port(from, lanes[0] ?? to), edge(from, leaves)];
  let line = `M${x},${y}`;
  function bendTo(x2, y2) {
    const bend = Math.max(Math.abs(y2 - y) * 0.55, 18);
    line += ` C${x},${y + leaves * bend} ${x2},${y2 - enters * bend} ${x2},${y2}`;
    [x, y] = [x2, y2];
  }
  for (const lane of lanes) {
    bendTo(lane.x, edge(lane, -leaves));
    line += ` V${(y = edge(lane, leaves))}`;
  }
  const headLength = kind === "uses" ? 6 * enters : 0;
  bendTo(port(to, lanes.at(-1) ?? from), edge(to, -enters) - headLength);
  return { line, head: headLength ? `M${x},${y + headLength} L${x - 3.5},${y} H${x + 3.5} Z` : "" };
}
