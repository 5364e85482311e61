// The treemap's geometry.

/** A box for each node, with an area in proportion to its lines, and as near to square as may be. */
function squarify(nodes, { x, y, w, h }) {
  const sorted = best(
    nodes.filter((node) => node.lines),
    (node) => node.lines,
  );
  const scale = (w * h) / sum(sorted, (node) => node.lines);
  const areas = sorted.map((node) => node.lines * scale);
  const boxes = [];
  while (boxes.length < sorted.length) {
    const first = boxes.length;
    const side = Math.min(w, h);
    const worstRatio = (last, area) =>
      Math.max((side ** 2 * areas[first]) / area ** 2, area ** 2 / (side ** 2 * areas[last]));
    let [last, area] = [first, areas[first]];
    while (
      last + 1 < areas.length &&
      worstRatio(last + 1, area + areas[last + 1]) <= worstRatio(last, area)
    ) {
      area += areas[++last];
    }
    const thickness = area / side;
    for (let at = first, along = 0; at <= last; along += areas[at++] / thickness) {
      const length = areas[at] / thickness;
      const box =
        w >= h
          ? { x, y: y + along, w: thickness, h: length }
          : { x: x + along, y, w: length, h: thickness };
      boxes.push({ node: sorted[at], ...onPixels(box) });
    }
    if (w >= h) [x, w] = [x + thickness, w - thickness];
    else [y, h] = [y + thickness, h - thickness];
  }
  return boxes;
}

function onPixels({ x, y, w, h }) {
  const [left, above, right, below] = [x, y, x + w, y + h].map(Math.round);
  return { x: left, y: above, w: right - left, h: below - above };
}
