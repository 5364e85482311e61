// The figures at the top of the page, each of which opens its lens. This script starts the page.

function drawSummary() {
  const own = FILES.filter((file) => file.role === "code");
  const code = treeOf(own.length ? own : FILES);
  const [mines, strength] = [landminesIn(code), strengthIn(code)];
  const earned = sum(
    code.files.filter((file) => file.tier > "T1"),
    (file) => file.lines,
  );
  const alarming = mines.filter((each) => each.level > 1).length;
  const isMostlyDeclared =
    sum(code.files, (file) => file.agent_lines?.declared ?? 0) > sum(code.files, agentLines) / 2;
  const figures = [
    [
      TRUST,
      earned && percent(earned / code.lines),
      "of the code is at T2 or above",
      "None yet",
      "no folder has earned T2",
    ],
    [
      SCARS,
      (mines.length || DATA.enough_history) && counted(mines.length, "landmine"),
      `${alarming || "none"} above level 1`,
      "Not known",
      "too little history",
    ],
    [
      STRENGTH,
      strength.mutants && percent(score(strength)),
      `of mutants caught, in ${strength.current} of ${counted(code.files.length, "file")}`,
      strength.stale ? "Out of date" : "Not measured",
      "run `atlas polygraph PATH`",
    ],
    [
      AGENTS,
      agentShare(code) && percent(agentShare(code)),
      `of the lines${isMostlyDeclared ? ", mostly as commits declare" : ""}; the rest is unknown`,
      "No record",
      "which does not mean none",
    ],
  ];
  const cards = figures.map(([lens, value, words, lack, reason]) => {
    const onclick = () => {
      map.choose(lens);
      byId("map").scrollIntoView();
    };
    const told = [
      make(value ? "b" : "b.faint", {}, value || lack),
      make("span", {}, prose(value ? words : reason)),
    ];
    return make("button.card", { onclick }, make("span.title", {}, lens.name), told);
  });
  const size = [
    make("b", {}, counted(code.lines, "line")),
    make(
      "span",
      {},
      `in ${counted(code.files.length, "file")}${own.length ? ", without tests" : ""}`,
    ),
  ];
  fill(
    byId("summary"),
    make("div.card", {}, make("span.title", {}, own.length ? "Code" : "Text"), size),
    cards,
  );
}

const map = byId("treemap") && new RepositoryMap();
const graph = byId("drawing") && new ModuleGraph();
if (map) drawSummary();
drawCurves();
