// The graph of a folder. It has few enough boxes to be read, however large the repository is.
//   boxes: {node, name, detail};  links: {from, to, kind, weight, quiet};  layers: boxes from the top down

const MODULES = new Map(
  Object.keys(DATA.uses).map((at) => [FILES[at], { uses: new Map(), usedBy: [], partners: [] }]),
);
for (const [at, used] of Object.entries(DATA.uses)) {
  for (const [target, isDeferred] of used) {
    // An import inside a function, or for types alone, often runs against the grain of the design.
    MODULES.get(FILES[at]).uses.set(FILES[target], isDeferred ? 0.05 : 1);
    MODULES.get(FILES[target]).usedBy.push(FILES[at]);
  }
}
const FILE_AT = new Map(FILES.map((file) => [file.path, file]));
for (const { paths, commits } of DATA.coupling) {
  const pair = paths.map((path) => FILE_AT.get(path));
  if (!pair.every(Boolean)) continue;
  pair.forEach((file, at) => MODULES.get(file)?.partners.push({ file: pair[1 - at], commits }));
}

const LINKS_A_BOX = 3;
const ownUsers = (file) => MODULES.get(file).usedBy.filter((each) => each.role === "code").length;

/** A folder's parts, those that use others above those that they use. */
function folderView(folder, limit) {
  const parts = partsOf(folder, limit);
  const weight = (node) => node.lines * Math.log2(2 + sum(node.files, ownUsers));
  const shown = best(parts, weight, limit);
  const candidates = shown.map((node) => {
    const size = node.file ? counted(node.lines, "line") : counted(node.files.length, "file");
    const isAway = node.parent !== shown[0].parent && node.parent.parent;
    return { node, name: node.name, detail: isAway ? `${size} in ${node.parent.name}` : size };
  });
  const links = linksAmong(candidates);
  const isLinked = (box) => links.some((link) => link.from === box || link.to === box);
  const boxes = candidates.filter(
    (box, at) => !at || isLinked(box) || box.node.lines > folder.lines / 100,
  );
  const [uses, coupled] = ["uses", "coupled"].map((kind) =>
    links.filter((link) => link.kind === kind),
  );
  const order = inOrder(boxes, uses);
  const main = skeletonOf(
    boxes,
    uses.filter((link) => order.indexOf(link.from) < order.indexOf(link.to)),
  );
  const drawn = [...main, ...strongest(coupled, limit / 4)];
  for (const link of links) link.quiet = !drawn.includes(link);
  const note = [
    boxes.length < parts.length &&
      `Left out: ${counted(parts.length - boxes.length, "minor part")}, which search finds.`,
    drawn.length < links.length &&
      `${drawn.length} of ${links.length} links are drawn: point at a box for all of its own.`,
    "Open a folder, or a file to see what is around it.",
  ];
  return { layers: layered(order, main), links, note };
}

const strongest = (links, count) => best(links, (link) => link.weight, count);

/** Each box's strongest links, without those that a path along the others implies. */
function skeletonOf(boxes, downward) {
  const at = (links, end, box) => links.filter((link) => link[end] === box);
  const own = (box) => [
    ...strongest(at(downward, "from", box), LINKS_A_BOX),
    ...strongest(at(downward, "to", box), 1),
  ];
  const kept = [...new Set(boxes.flatMap(own))];
  const leadsTo = (link, box) =>
    at(kept, "from", link.to).some((next) => next.to === box || leadsTo(next, box));
  return kept.filter(
    (link) => !at(kept, "from", link.from).some((other) => leadsTo(other, link.to)),
  );
}

function linksAmong(boxes) {
  const places = new Map(boxes.flatMap((box, at) => box.node.files.map((file) => [file, at])));
  const links = new Map();
  function add(kind, from, to, weight) {
    if (to === undefined || from === to) return;
    const key = `${kind} ${from} ${to}`;
    if (!links.has(key)) links.set(key, { kind, from: boxes[from], to: boxes[to], weight: 0 });
    links.get(key).weight += weight;
  }
  for (const [file, at] of places) {
    const { uses, partners } = MODULES.get(file);
    // Among equals, the link to the larger file tells more.
    for (const [used, weight] of uses)
      add("uses", at, places.get(used), weight * Math.log2(2 + used.lines));
    for (const each of partners)
      if (places.get(each.file) > at) add("coupled", at, places.get(each.file), each.commits);
  }
  return [...links.values()];
}
