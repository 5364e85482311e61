// The repository as a tree of folders, files and functions.

const FILES = DATA.files;

/** The tree of some files. A folder that only leads to one other is joined with it. */
function treeOf(files) {
  const root = { kind: "folder", name: DATA.name, path: "", children: [] };
  const folders = new Map([["", root]]);

  function folderOf(path) {
    const above = path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
    if (!folders.has(above)) {
      const parent = folderOf(above);
      const folder = {
        kind: "folder",
        name: above.slice(parent.path.length),
        path: above,
        children: [],
      };
      parent.children.push(folder);
      folders.set(above, folder);
    }
    return folders.get(above);
  }

  for (const file of files) {
    const folder = folderOf(file.path);
    const name = file.path.slice(folder.path.length);
    folder.children.push({
      kind: "file",
      name,
      path: file.path,
      file,
      record: file,
      files: [file],
    });
  }
  return settle(root);
}

function settle(node, parent) {
  while (parent && node.children?.length === 1 && node.children[0].kind === "folder") {
    node = { ...node.children[0], name: node.name + node.children[0].name };
  }
  node.parent = parent;
  if (node.kind === "folder") {
    node.children = node.children.map((child) => settle(child, node));
    node.files = node.children.flatMap((child) => child.files);
  }
  node.lines = sum(node.files, (file) => file.lines);
  return node;
}

/** A file's children are its functions, and what lies outside them. They are made when asked for. */
function childrenOf(node) {
  if (node.kind === "file" && !node.children) {
    const { file } = node;
    const part = (kind, name, path, record) => ({
      kind,
      name,
      path,
      record,
      file,
      parent: node,
      lines: record.lines ?? 0,
    });
    const functions = file.functions ?? [];
    node.children = functions.map((each) =>
      part("function", each.symbol, `${file.path}:${each.start_line}`, each),
    );
    const lines = file.lines - sum(node.children, (each) => each.lines);
    const agent_lines = Object.fromEntries(
      Object.entries(file.agent_lines ?? {}).map(([grade, count]) => [
        grade,
        count - sum(functions, (each) => each.agent_lines?.[grade] ?? 0),
      ]),
    );
    if (functions.length && lines) {
      node.children.push(
        part("rest", "outside functions", `${file.path}:`, { lines, agent_lines }),
      );
    }
  }
  return node.children ?? [];
}

const lineage = (node) => (node.parent ? [...lineage(node.parent), node] : [node]);

/** The deepest folder or file that a path lies in. */
function nodeAt(node, path) {
  const holds = (each) =>
    each.path === path || (each.kind === "folder" && path.startsWith(each.path));
  const child = node.kind === "folder" && node.children.find(holds);
  return child ? nodeAt(child, path) : node;
}

/** A folder's children, with one that holds much of the code opened in place. */
function partsOf(folder, limit) {
  let parts = folder.children;
  for (;;) {
    const [largest] = best(
      parts.filter((node) => !node.file),
      (node) => node.lines,
      1,
    );
    const opened = largest && [...parts.filter((node) => node !== largest), ...largest.children];
    const share = largest?.lines / folder.lines;
    if (!(share > 0.5 || (share > 0.3 && opened.length <= limit))) return parts;
    parts = opened;
  }
}

const fileNodes = (node) => (node.kind === "folder" ? node.children.flatMap(fileNodes) : [node]);

/** The smallest parts of a node: functions, and files that have none. */
function leavesOf(node) {
  const children = childrenOf(node);
  return children.length ? children.flatMap(leavesOf) : [node];
}
