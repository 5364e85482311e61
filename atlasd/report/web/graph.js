// The module graph: drawing a view, search, and focus.

const MATCHES_LISTED = 8;

class ModuleGraph {
  element = byId("drawing");
  root = treeOf([...MODULES.keys()].filter((file) => file.role === "code"));
  everything = treeOf([...MODULES.keys()]);
  node = this.root;

  constructor() {
    for (const stop of byId("reading").querySelectorAll("button")) {
      stop.addEventListener("click", () => this.reveal(FILE_AT.get(stop.dataset.path)));
    }
    byId("search").addEventListener("input", () => this.search());
    byId("graph").addEventListener("keydown", (event) => this.press(event));
    drawToFit(this.element, () => this.draw());
  }

  open(node) {
    // The overview is of the project's own code, also when it is reached from a test.
    this.node = node === this.everything ? this.root : node;
    byId("search").value = "";
    this.search();
    this.draw();
    byId("graph-trail").lastChild.focus({ preventScroll: true });
  }

  reveal(file) {
    if (!MODULES.has(file)) return map.reveal(file);
    this.open(nodeAt(file.role === "code" ? this.root : this.everything, file.path));
    byId("graph-trail").scrollIntoView({ block: "nearest" });
  }

  draw(isAllShown = false) {
    const { node } = this;
    if (node.file) {
      const actions = {
        reveal: (file) => this.reveal(file),
        showAll: () => this.draw(true),
        isAllShown,
      };
      this.element.classList.remove("pointed");
      drawFocus(this.element, node.file, actions);
      const toMap = make(
        "button.link",
        { onclick: () => map.reveal(node.file) },
        "Show on the map",
      );
      fill(byId("graph-note"), "Only dependencies that could be resolved are shown. ", toMap);
    } else {
      this.drawFolder();
    }
    byId("graph-legend").hidden = Boolean(node.file);
    fill(
      byId("graph-trail"),
      trail(node, (each) => this.open(each)),
    );
    for (const stop of byId("reading").querySelectorAll("button")) {
      stop.setAttribute("aria-current", stop.dataset.path === node.path);
    }
  }

  drawFolder() {
    const width = this.element.clientWidth;
    const view = folderView(this.node, width < 560 ? 10 : 18);
    const height = arrange(view, width);
    const curves = new Map(view.links.map((link) => [link, this.curve(link)]));
    const boxes = new Map(view.layers.flat().map((box) => [box, this.box(box)]));
    const light = (box) => {
      const own = view.links.filter((link) => link.from === box || link.to === box);
      this.element.classList.toggle("pointed", Boolean(box));
      for (const [link, curve] of curves) curve.classList.toggle("lit", own.includes(link));
      for (const [each, element] of boxes) {
        element.classList.toggle(
          "lit",
          each === box || own.some((link) => link.from === each || link.to === each),
        );
      }
    };
    for (const [box, element] of boxes) {
      for (const event of ["pointerenter", "focus"])
        element.addEventListener(event, () => light(box));
      for (const event of ["pointerleave", "blur"])
        element.addEventListener(event, () => light(null));
    }
    const picture = make("svg", { width, height, "aria-hidden": true }, [...curves.values()]);
    fill(this.element, picture, [...boxes.values()]);
    light(null);
    fill(byId("graph-note"), view.note.filter(Boolean).join(" "));
  }

  curve(link) {
    const { line, head } = curveOf(link);
    const kind = link.kind === "uses" && link.to.y <= link.from.y ? "back" : link.kind;
    const parts = [make("path.line", { d: line }), make("path.head", { d: head })];
    return make(`g.link.${kind}.${link.quiet ? "quiet" : ""}`, {}, parts);
  }

  box(box) {
    const { node } = box;
    const onclick = () => this.open(node.files.length > 1 ? node : fileNodes(node)[0]);
    const attributes = { onclick, title: node.path };
    const label = [make("b", {}, box.name), make("span", {}, box.detail)];
    return place(make(`button.box.${node.file?.role ?? "folder"}`, attributes, label), box);
  }

  search() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
    const found = [];
    for (const file of words.length ? MODULES.keys() : []) {
      const symbol =
        !matches(file.path) && file.functions?.find((each) => matches(each.symbol))?.symbol;
      if (symbol || matches(file.path)) found.push({ file, symbol });
    }
    const rank = ({ file, symbol }) =>
      (file.role === "code") * 1e6 +
      !symbol * 1e5 +
      matches(file.path.split("/").pop()) * 1e4 +
      ownUsers(file);
    const rows = best(found, rank, MATCHES_LISTED).map(({ file, symbol }) =>
      make(
        "button.row",
        { onclick: () => this.reveal(file) },
        make("b", {}, file.path),
        symbol && make("span", {}, symbol),
      ),
    );
    const rest = found.length
      ? found.length > rows.length && `and ${figure(found.length - rows.length)} more`
      : "No match";
    fill(byId("matches"), rows, rest && make("p.note", {}, rest)).hidden = !words.length;
  }

  press(event) {
    const stops = [byId("search"), ...byId("matches").querySelectorAll("button")];
    const at = stops.indexOf(event.target);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.open(at < 0 ? (this.node.parent ?? this.node) : this.node);
    else if (event.key === "Enter" && at === 0) stops[1]?.click();
    else if (step && at >= 0) stops[at + step]?.focus();
    else return;
    event.preventDefault();
  }
}
