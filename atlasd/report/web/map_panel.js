// What stands beside the map: the figures of the open node, and what deserves a look in it.

const ROWS_LISTED = 8;

function panelOf(node, lens, open) {
  const size = [
    node.kind === "folder" && counted(node.files.length, "file"),
    counted(node.lines, "line"),
  ];
  const where = node.files ? node.path : node.path.replace(/:$/, "");
  const facts = LENSES.map((each) =>
    make(
      each === lens ? "div.chosen" : "div",
      {},
      make("dt", {}, each.name),
      make("dd", {}, each.tell(node)),
    ),
  );
  return [
    make("h3", {}, node.name),
    make("p.note", {}, [where !== node.name && where, ...size].filter(Boolean).join(" · ")),
    make("dl.facts", {}, facts),
    node.files ? notableIn(node, lens, open) || largestIn(node, open) : scarsOf(node.record),
    byId("drawing") &&
      MODULES.has(node.file) &&
      make("button.link", { onclick: () => graph.reveal(node.file) }, "Show in the module graph"),
  ];
}

function notableIn(node, lens, open) {
  if (lens === TRUST) return scopesIn(node);
  const found = lens.notable(node);
  const rows = found
    .slice(0, ROWS_LISTED)
    .map((each) =>
      make(
        "button.row",
        { onclick: () => open(each) },
        make(`span.chip.${lens.tone(each)}`, {}, lens.mark(each)),
        make("b", {}, each.name),
        each.parent !== node && make("span.faint", {}, each.parent.path),
      ),
    );
  return listing(lens.heading, rows, found.length);
}

function largestIn(node, open) {
  const parts = node.file ? childrenOf(node) : partsOf(node, ROWS_LISTED);
  const rows = best(parts, (each) => each.lines, ROWS_LISTED).map((each) =>
    make(
      "button.row",
      { onclick: () => open(each) },
      make("span.chip", {}, figure(each.lines)),
      make("b", {}, each.name),
    ),
  );
  return listing("Most lines", rows, parts.length);
}

function scopesIn({ path }) {
  const found = DATA.scopes.filter(
    (scope) => scope.path.startsWith(path) || path.startsWith(scope.path),
  );
  const rows = best(found, (scope) => Number(scope.tier[1]), ROWS_LISTED).map((scope) =>
    make(
      "div.row",
      {},
      make(`span.chip.${scope.tier.toLowerCase()}`, {}, scope.tier),
      make("span", {}, scope.next),
    ),
  );
  return listing("Where agents have worked", rows, found.length);
}

function scarsOf({ latest_scars = [], scars }) {
  const rows = latest_scars.map(({ commit, kind, date, subject, link }) =>
    make(
      "div.row",
      {},
      make("span", {}, subject),
      make(
        "span.faint",
        {},
        `${kind.replace("_", " ")} · ${date} · `,
        link
          ? make("a", { href: link, rel: "noreferrer" }, commit.slice(0, 8))
          : commit.slice(0, 8),
      ),
    ),
  );
  return listing("Latest scars", rows, scars);
}

function listing(heading, rows, total) {
  const more = total > rows.length && make("p.note", {}, `and ${figure(total - rows.length)} more`);
  return rows.length > 0 && [make("h4", {}, heading), ...rows, more];
}
