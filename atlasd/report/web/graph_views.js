// What the graph shows. A view has few enough boxes to be read, however large the repository is.
//   boxes: {node, name, detail};  links: {from, to, kind, quiet};  layers: boxes from the top down

const MODULES = new Map(Object.keys(DATA.uses).map((at) => [FILES[at], { uses: [], usedBy: [], partners: [] }]));
for (const [at, used] of Object.entries(DATA.uses)) {
  for (const target of used.map((each) => FILES[each])) {
    MODULES.get(FILES[at]).uses.push(target);
    MODULES.get(target).usedBy.push(FILES[at]);
  }
}
const FILE_AT = new Map(FILES.map((file) => [file.path, file]));
for (const { paths, commits } of DATA.coupling) {
  const pair = paths.map((path) => FILE_AT.get(path));
  if (!pair.every(Boolean)) continue;
  pair.forEach((file, at) => MODULES.get(file)?.partners.push({ file: pair[1 - at], commits }));
}

const LINKS_A_BOX = 2;
const ownUsers = (file) => MODULES.get(file).usedBy.filter((each) => each.role === "code").length;

/** A folder's parts, those that use others above those that they use. */
function folderView(folder, limit) {
  const parts = partsOf(folder, limit);
  const weight = (node) => node.lines * Math.log2(2 + sum(node.files, ownUsers));
  const boxes = best(parts, weight, limit).map((node) => ({
    node,
    name: node.path.slice(folder.path.length),
    detail: node.file ? counted(node.lines, "line") : counted(node.files.length, "file"),
  }));
  const links = linksAmong(boxes);
  const uses = links.filter((link) => link.kind === "uses");
  const order = inOrder(boxes, uses);
  const downward = uses.filter((link) => order.indexOf(link.from) < order.indexOf(link.to));
  const strongest = (some, count) => best(some, (link) => link.weight, count);
  const drawn = new Set(strongest(links.filter((link) => link.kind === "coupled"), limit / 4));
  for (const box of boxes) {
    strongest(downward.filter((link) => link.from === box), LINKS_A_BOX).forEach((link) => drawn.add(link));
    strongest(downward.filter((link) => link.to === box), 1).forEach((link) => drawn.add(link));
  }
  for (const link of links) link.quiet = !drawn.has(link);
  const note = [
    parts.length > limit && `These are the ${limit} weightiest of ${parts.length} parts; search finds the others.`,
    drawn.size < links.length && `The ${drawn.size} strongest of ${links.length} links are drawn: point at a box for all of its own.`,
    "Open a folder, or a file to see all around it.",
  ];
  return { layers: layered(order, downward.filter((link) => !link.quiet)), links, note };
}

/** Its children, with a folder that holds most of the code opened in place. */
function partsOf(folder, limit) {
  let parts = folder.children;
  for (;;) {
    const [largest] = best(parts.filter((node) => !node.file), (node) => node.lines, 1);
    const opened = largest && [...parts.filter((node) => node !== largest), ...largest.children];
    const share = largest?.lines / folder.lines;
    if (!largest || !(share > 0.8 || (share > 0.3 && opened.length <= limit))) return parts;
    parts = opened;
  }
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
    for (const used of uses) add("uses", at, places.get(used), Math.log2(2 + used.lines));
    for (const each of partners) if (places.get(each.file) > at) add("coupled", at, places.get(each.file), each.commits);
  }
  return [...links.values()];
}

/** One file, below what uses it and above what it uses. */
function fileView(node, limit) {
  const { uses, usedBy, partners } = MODULES.get(node.file);
  const commits = new Map(partners.map((each) => [each.file, each.commits]));
  const rank = (file) => (commits.has(file) ? 1e9 : 0) + (file.role === "code" ? 1e6 : 0) + file.lines;
  const boxOf = (file) => {
    const name = file.path.split("/").pop();
    const folder = file.path.split("/").slice(-3, -1).join("/") || ".";
    return { file, name, detail: `${folder}/`, count: commits.get(file) };
  };
  const centre = { ...boxOf(node.file), isCentre: true };
  const groups = [
    ["Used by", usedBy, (box) => ({ kind: "uses", from: box, to: centre })],
    ["Uses", uses, (box) => ({ kind: "uses", from: centre, to: box })],
    ["Changes with", [...commits.keys()], (box) => ({ kind: "coupled", from: centre, to: box })],
  ];
  const links = [];
  const [above, below, beside] = groups.map(([title, files, link]) => {
    const boxes = best(files, rank, limit).map(boxOf);
    links.push(...boxes.map(link));
    const shown = boxes.length < files.length ? `${boxes.length} of ` : "";
    return Object.assign(boxes, { title: `${title} ${shown}${counted(files.length, "file")}` });
  });
  for (const box of beside) box.detail = `in ${counted(box.count, "commit")}`;
  const isCut = groups.some(([, files]) => files.length > limit);
  const note = ["Only resolved dependencies are links.", isCut && "`atlas graph --json` has them all."];
  return { layers: [above, [centre], below, beside], links, note };
}
