// The treemap: drawing it, and moving through it by pointer or by keyboard.

const HEAD = 19;
const [LEAST_TO_SPLIT, LEAST_TO_NAME, LEAST_TO_HEAD] = [
  { w: 12, h: 12 },
  { w: 40, h: 18 },
  { w: 58, h: 46 },
];
const LEAST_FOR_LARGE_TYPE = { w: 130, h: 60 };
const fits = (box, least) => box.w >= least.w && box.h >= least.h;

/** The name of a method says more than that of its class, unless every class has that method. */
function shortName(symbol) {
  const own = symbol.split(".").pop();
  return /^(__\w+__|constructor|initialize|new)$/.test(own) ? symbol : own;
}

class RepositoryMap {
  element = byId("treemap");
  nodes = new WeakMap();
  singled = null;

  constructor() {
    byId("show-test").checked = byId("show-other").checked = !FILES.some(
      (file) => file.role === "code",
    );
    this.plant("");
    this.lens =
      FILES.some((file) => file.tier > "T1") || !landminesIn(this.root).length ? TRUST : SCARS;
    for (const role of ["test", "other"]) {
      byId(`show-${role}`).addEventListener("change", () => {
        this.plant(this.node.file?.path ?? this.node.path);
        this.draw();
      });
    }
    this.element.addEventListener("click", (event) => this.click(event.target));
    this.element.addEventListener("pointermove", (event) => this.point(event));
    this.element.addEventListener("pointerleave", () => (byId("tip").hidden = true));
    addEventListener("scroll", () => (byId("tip").hidden = true));
    byId("map").addEventListener("keydown", (event) => this.press(event));
    drawToFit(this.element, () => this.draw());
  }

  plant(path) {
    this.root = treeOf(
      FILES.filter((file) => file.role === "code" || byId(`show-${file.role}`).checked),
    );
    this.node = nodeAt(this.root, path);
  }

  open(node) {
    const left = lineage(this.node);
    this.node = node;
    this.draw();
    const tiles = [...this.element.children];
    const tileOf = (nodes) => tiles.find((each) => nodes.includes(this.nodes.get(each)));
    this.focusOn(tileOf([node]) ?? tileOf(left) ?? tiles[0]);
  }

  choose(lens) {
    [this.lens, this.singled] = [lens, null];
    this.draw();
    byId("lenses").children[LENSES.indexOf(lens)].focus({ preventScroll: true });
  }

  reveal(file) {
    if (file.role !== "code") byId(`show-${file.role}`).checked = true;
    this.plant(file.path);
    this.open(this.node);
    byId("map").scrollIntoView();
  }

  draw() {
    const { node, lens } = this;
    // A function is shown among the others of its file.
    const shown = node.files ? node : node.parent;
    const box = { x: 0, y: 0, w: this.element.clientWidth, h: this.element.clientHeight };
    const parts = shown.file && !childrenOf(shown).length ? [shown] : childrenOf(shown);
    const tiles = squarify(parts, box).map((each) => this.tile(each, "button"));
    tiles.forEach((tile, at) => (tile.tabIndex = at ? -1 : 0));
    fill(this.element, tiles);
    const choice = (each) =>
      make(
        "button",
        { "aria-pressed": each === lens, onclick: () => this.choose(each) },
        each.name,
      );
    fill(byId("lenses"), LENSES.map(choice));
    fill(byId("lens-note"), prose(lens.note()));
    fill(
      byId("map-trail"),
      trail(node, (each) => this.open(each)),
    );
    fill(
      byId("map-panel"),
      panelOf(node, lens, (each) => this.open(each)),
    );
    this.drawLegend(shown);
    byId("tip").hidden = true;
  }

  tile({ node, ...box }, tag = "div") {
    const { lens } = this;
    const tile = place(make(`${tag}.tile.${node.kind}`), box);
    const isSplit = fits(box, LEAST_TO_SPLIT) && (node.kind === "folder" || this.varies(node));
    const isNamed = fits(box, isSplit ? LEAST_TO_HEAD : LEAST_TO_NAME);
    const mark = node.file && lens.mark(node);
    this.nodes.set(tile, node);
    if (tag === "button") tile.setAttribute("aria-label", `${node.name}: ${lens.tell(node)}`);
    if (node === this.node) tile.setAttribute("aria-current", true);
    if (isNamed || tag === "button") tile.classList.add("opens");
    if (!isSplit && fits(box, LEAST_FOR_LARGE_TYPE)) tile.classList.add("large");
    if (isSplit) {
      const [edge, head] = isNamed ? [3, HEAD] : [1, 1];
      const inside = { x: edge, y: head, w: box.w - 2 * edge, h: box.h - head - edge };
      const label = isNamed && make("span.name", {}, node.name, mark && make("b", {}, ` ${mark}`));
      tile.classList.add("split-up");
      return fill(
        tile,
        label,
        squarify(childrenOf(node), inside)
          .filter((each) => each.w && each.h)
          .map((each) => this.tile(each)),
      );
    }
    const tone = lens.tone(node.file ? node : best(fileNodes(node), (each) => each.lines)[0]);
    tile.classList.add("toned", tone);
    if (this.singled && this.singled !== tone) tile.classList.add("dimmed");
    const isTight = node.kind === "function" && node.name.length * 6.5 > box.w;
    const name = isTight ? shortName(node.name) : node.name;
    const hasMark =
      mark && box.w > 4 + mark.length * (lens === SCARS ? 11 : 8.5) && box.h > (isNamed ? 32 : 16);
    const isLabelled =
      isNamed &&
      (node.kind !== "rest" || node.file === this.node.file || fits(box, LEAST_FOR_LARGE_TYPE));
    return fill(
      tile,
      isLabelled && make("span.name", {}, name),
      hasMark && make("b.mark", {}, mark),
    );
  }

  /** Whether a file's functions tell more than its own colour would. */
  varies(node) {
    const tone = this.lens.tone(node);
    return childrenOf(node).some((each) => this.lens.tone(each) !== tone);
  }

  drawLegend(shown) {
    const lines = new Map();
    const parts = shown.file
      ? leavesOf(shown)
      : fileNodes(shown).flatMap((f) => (this.varies(f) ? f.children : [f]));
    for (const part of shown.lines ? parts : []) {
      const tone = this.lens.tone(part);
      lines.set(tone, (lines.get(tone) ?? 0) + part.lines);
    }
    const entries = Object.entries(this.lens.tones).map(([tone, label], at) => {
      const onclick = () => {
        this.singled = this.singled === tone ? null : tone;
        this.draw();
        byId("legend").children[at].focus();
      };
      const share =
        lines.has(tone) && make("span.faint", {}, percent(lines.get(tone) / shown.lines));
      return make(
        "button",
        { onclick, "aria-pressed": this.singled === tone },
        make(`i.swatch.${tone}`),
        label,
        share,
      );
    });
    fill(byId("legend"), entries);
  }

  click(target) {
    const node = this.nodes.get(target.closest(".opens"));
    if (node) this.open(node);
  }

  point({ target, clientX, clientY, pointerType }) {
    const [tip, node] = [byId("tip"), this.nodes.get(target.closest(".tile"))];
    tip.hidden = !node || pointerType === "touch";
    if (tip.hidden) return;
    const where = node.files ? node.parent.path : node.file.path;
    const about = [where, counted(node.lines, "line")].filter(Boolean).join(" · ");
    fill(
      tip,
      make("b", {}, node.name),
      make("span.faint", {}, about),
      make("span", {}, this.lens.tell(node)),
    );
    tip.style.left = `${Math.max(Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
    tip.style.top = `${clientY + (clientY + tip.offsetHeight + 30 > innerHeight ? -tip.offsetHeight - 10 : 18)}px`;
  }

  /** The arrows go from the largest tile to the smallest, Enter opens one, and Escape goes up. */
  press(event) {
    const step = {
      ArrowRight: "next",
      ArrowDown: "next",
      ArrowLeft: "previous",
      ArrowUp: "previous",
    }[event.key];
    if (step && event.target.matches(".tile")) this.focusOn(event.target[`${step}Sibling`]);
    else if (["Escape", "Backspace"].includes(event.key) && this.node.parent)
      this.open(this.node.parent);
    else return;
    event.preventDefault();
  }

  focusOn(tile) {
    if (!tile) return;
    for (const each of this.element.children) each.tabIndex = each === tile ? 0 : -1;
    tile.focus({ preventScroll: true });
  }
}
