// The graph around one file: its users on the left, what it uses on the right, its partners below.

const NEIGHBOURS_SHOWN = 10;

/** Fills `host`. A group with too many files has a button that calls `showAll`. */
function drawFocus(host, file, { reveal, showAll, isAllShown }) {
  const { uses, usedBy, partners } = MODULES.get(file);
  const commits = new Map(partners.map((each) => [each.file, each.commits]));
  const rank = (each) => (commits.get(each) ?? 0) * 1e7 + (each.role === "code") * 1e6 + each.lines;

  function box(each, extra) {
    const parts = each.path.split("/");
    const detail = [extra, `${parts.slice(-3, -1).join("/") || "."}/`].filter(Boolean).join(" · ");
    const attributes = {
      onclick: () => reveal(each),
      title: each.path,
      "aria-current": each === file,
    };
    return make(
      `button.box.${each.role}`,
      attributes,
      make("b", {}, parts.at(-1)),
      make("span", {}, detail),
    );
  }

  function group(side, title, files, extra) {
    const shown = best(files, rank, isAllShown ? Infinity : NEIGHBOURS_SHOWN);
    const more =
      shown.length < files.length &&
      make("button.link", { onclick: showAll }, `Show all ${files.length}`);
    return make(
      `div.group.${side}`,
      {},
      make("h4", {}, title),
      shown.map((each) => box(each, extra?.(each))),
      more,
    );
  }

  const others = usedBy.length - ownUsers(file);
  const centre = box(file);
  const groups = [
    group(
      "users",
      `Used by ${counted(ownUsers(file), "file")}${others ? `, ${others} tests or others` : ""}`,
      usedBy,
    ),
    group("used", `Uses ${counted(uses.size, "file")}`, [...uses.keys()]),
    group(
      "partners",
      commits.size ? "Changes with" : "No coupling found",
      [...commits.keys()],
      (each) => counted(commits.get(each), "commit"),
    ),
  ];
  fill(
    host,
    make("div.focus", {}, groups[0], make("div.group.centre", {}, centre, groups[2]), groups[1]),
  );

  const [users, used] = groups.map((each) =>
    [...each.querySelectorAll(".box")].slice(0, NEIGHBOURS_SHOWN),
  );
  const curves = [
    ...users.map((each) => sideways(each, centre)),
    ...used.map((each) => sideways(centre, each)),
  ];
  host.prepend(make("svg.wings", { "aria-hidden": true }, curves));
}

function sideways(from, to) {
  const [x1, x2] = [from.offsetLeft + from.offsetWidth, to.offsetLeft - 6];
  const [y1, y2] = [from, to].map((each) => each.offsetTop + each.offsetHeight / 2);
  const line = `M${x1},${y1} C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;
  const head = `M${x2 + 6},${y2} L${x2},${y2 - 3.5} V${y2 + 3.5} Z`;
  return make("g.link", {}, make("path.line", { d: line }), make("path.head", { d: head }));
}
