// What the map can be coloured by. A lens puts a file or function in one of its tones.
//   tones: the label of each, by its class in tones.css
//   tone, mark: the tone of a file or function, and the same in a few characters
//   tell: a sentence on any node;  notable: the parts of a node that deserve a look

const recordsIn = (node) => node.files ?? [node.record];
const agentLines = (record) => sum(Object.values(record.agent_lines ?? {}));
const agentShare = (node) => sum(recordsIn(node), agentLines) / (node.lines || 1);
const levelOf = (record) => Math.max(record.level ?? 0, ...(record.functions ?? []).map(levelOf));
// Rounded down, as `atlas polygraph` has it.
const score = ({ caught, mutants }) => Math.floor((100 * caught) / mutants) / 100;

/** The first tone whose percentage a share reaches, as it is shown. */
const band = (share, tones) =>
  Object.keys(tones).find((tone) => Math.round(share * 100) >= tones[tone]);

const functionsIn = (node) =>
  node.files ? node.files.flatMap((file) => file.functions ?? []) : [node.record];
const landminesIn = (node) => functionsIn(node).filter((each) => each.level);
const isExamined = (node) =>
  DATA.enough_history && (node.files ?? [node.file]).some((f) => f.role === "code");

/** The mutants of the current measurements in a node. */
function strengthIn(node) {
  const found = recordsIn(node)
    .map((each) => each.strength)
    .filter(Boolean);
  const current = found.filter((each) => !each.changed);
  const [caught, mutants] = ["caught", "mutants"].map((key) => sum(current, (each) => each[key]));
  return { caught, mutants, current: current.length, stale: found.length - current.length };
}

const TRUST = {
  name: "Trust",
  tones: {
    t0: "T0 propose only",
    t1: "T1 a person reviews",
    t2: "T2 may commit",
    t3: "T3 may merge",
  },
  note: () =>
    "What an agent may do here. Tiers are earned by agent changes that merge with a passing receipt and stay. " +
    (DATA.scopes.length
      ? ""
      : "None has merged yet: `atlas connect claude-code` records your agent's work."),
  tone: (node) => node.file.tier.toLowerCase(),
  mark: ({ file }) => (file.tier === "T1" ? "" : file.tier),
  tell({ file, files }) {
    if (file) return `${file.tier}: an agent may ${DATA.allows[file.tier]}. ${file.tier_reason}.`;
    const tiers = Object.keys(DATA.allows).map((tier) => [
      tier,
      files.filter((f) => f.tier === tier).length,
    ]);
    return tiers
      .filter(([, count]) => count)
      .map(([tier, count]) => `${counted(count, "file")} at ${tier}`)
      .join(", ");
  },
};

const SCARS = {
  name: "Scars",
  tones: {
    calm: "No landmine",
    s1: "▲ Level 1",
    s2: "▲▲ Level 2",
    s3: "▲▲▲ Level 3",
    unknown: "Not known",
  },
  note: () =>
    "A landmine is a function where fixes and reverts gather. " +
    (DATA.enough_history
      ? "`atlas scars PATH` tells its story."
      : "There is too little history to call any code quiet."),
  tone: (node) =>
    levelOf(node.record) ? `s${levelOf(node.record)}` : isExamined(node) ? "calm" : "unknown",
  mark: (node) => "▲".repeat(levelOf(node.record)),
  tell(node) {
    const { level, scars } = node.record ?? {};
    if (level) return `A landmine of level ${level}, with ${counted(scars ?? 0, "scar")}`;
    const count = landminesIn(node).length;
    if (count)
      return `${counted(count, "landmine")} in ${counted(functionsIn(node).length, "function")}`;
    if (!isExamined(node))
      return DATA.enough_history ? "Not examined: only the project's own code is" : "Not known";
    return scars ? `No landmine, but ${counted(scars, "scar")}` : "No landmine";
  },
  heading: "Landmines",
  notable: (node) =>
    best(
      fileNodes(node)
        .filter((each) => levelOf(each.record))
        .flatMap(childrenOf)
        .filter((each) => each.record.level),
      (each) => each.record.score,
    ),
};

const STRENGTH = {
  name: "Test strength",
  tones: {
    weak: "Under 60% caught",
    fair: "60 to 89%",
    strong: "90% or more",
    partial: "Some lines only",
    stale: "Out of date",
    unknown: "Not measured",
  },
  note: () =>
    "The share of small planted bugs that the tests caught. `atlas polygraph PATH` measures it.",
  tone({ kind, file, record: { strength } }) {
    if (file.strength?.changed) return "stale";
    if (!strength) return "unknown";
    if (kind === "file" && !strength.whole) return "partial";
    return band(score(strength), { strong: 90, fair: 60, weak: 0 });
  },
  mark({ record: { strength } }) {
    if (!strength) return "";
    const found = strength.whole
      ? percent(score(strength))
      : `${strength.caught}/${strength.mutants}`;
    return strength.changed ? `was ${found}` : found;
  },
  tell(node) {
    const { caught, mutants, current, stale } = strengthIn(node);
    const own = node.record?.strength;
    if (own) {
      const found = `${own.caught} of ${counted(own.mutants, "mutant")} caught on ${own.date}`;
      const where = own.whole ? "" : ", in some lines only";
      return own.changed
        ? `Out of date, as the ${own.changed} changed. Before: ${found}${where}`
        : found + where;
    }
    if (node.file?.strength?.changed)
      return `Out of date, as the ${node.file.strength.changed} changed`;
    if (node.file || !(current || stale)) return "Not measured";
    const now = `${figure(caught)} of ${counted(mutants, "mutant")} caught in ${counted(current, "file")}`;
    return [current && now, stale && `${counted(stale, "file")} out of date`]
      .filter(Boolean)
      .join("; ");
  },
  heading: "Most bugs missed",
  notable(node) {
    const missed = ({ record: { strength: s } }) => (s && !s.changed ? s.mutants - s.caught : 0);
    return best(fileNodes(node).filter(missed).flatMap(leavesOf).filter(missed), missed);
  },
};

const AGENTS = {
  name: "Agent code",
  tones: { a1: "Under 25%", a2: "25 to 59%", a3: "60% or more", unknown: "No record" },
  note: () =>
    "Lines that a record or a commit's message gives to an agent. Any other is unknown, not human. " +
    (FILES.some((file) => file.agent_lines?.recorded)
      ? ""
      : "`atlas connect claude-code` starts recording."),
  tone: (node) =>
    agentShare(node) ? band(agentShare(node), { a3: 60, a2: 25, a1: 0 }) : "unknown",
  mark: (node) => (agentShare(node) ? percent(agentShare(node)) : ""),
  tell(node) {
    const grades = {
      recorded: "recorded",
      imported: "imported",
      declared: "only declared in commits",
    };
    const told = Object.entries(grades)
      .map(([grade, words]) => [
        sum(recordsIn(node), (each) => each.agent_lines?.[grade] ?? 0),
        words,
      ])
      .filter(([count]) => count)
      .map(([count, words]) => `${figure(count)} ${words}`);
    return told.length
      ? `${percent(agentShare(node))} of the lines: ${told.join(", ")}`
      : "No record of an agent";
  },
  heading: "Most agent lines",
  notable(node) {
    const count = (each) => agentLines(each.record);
    return best((node.file ? childrenOf(node) : fileNodes(node)).filter(count), count);
  },
};

const LENSES = [TRUST, SCARS, STRENGTH, AGENTS];
