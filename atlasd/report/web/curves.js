// The three curves, and each canary's nights.

const FEWEST_WEEKS = 12;
const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : usd >= 10 || !usd ? 0 : 2)}`;
const overall = (amount) => sum(DATA.weeks, (week) => amount(week) ?? 0);
const totalOf = (counts) => sum(Object.values(counts));
const thisWeek = DATA.weeks.at(-1);

/** Series from a week's counts, given as `key: [name, tone]`. */
const tallies = (field, names) =>
  Object.entries(names).map(([key, [name, tone]]) => ({
    name,
    tone,
    value: (week) => week[field][key] ?? 0,
  }));

function costPerChange() {
  const [usd, merged, unpriced] = ["usd", "merged_changes", "unpriced"].map((key) =>
    overall((w) => w.work[key]),
  );
  return `${unpriced ? "at least " : ""}${dollars(usd / merged)}`;
}

const CURVES = {
  Cheaper: [
    {
      title: "Cost per merged change",
      form: "line",
      format: dollars,
      series: [{ name: "Cost", tone: "plain", value: (week) => week.work.usd_per_change }],
      tell: ({ work }) => `${work.unpriced ? "at least " : ""}${dollars(work.usd_per_change)}`,
      headline: () => [costPerChange(), "on average"],
      note: "An estimate from list prices. It includes work that was never merged.",
      empty: "No agent change of known cost has merged. `atlas run` records what it spends.",
    },
    {
      title: "Edits made by codemods",
      form: "line",
      format: percent,
      most: 1,
      series: [{ name: "Share", tone: "plain", value: (week) => week.work.codemod_share }],
      headline: () => [
        percent(overall((week) => week.work.codemod_edits) / overall((week) => week.work.edits)),
        `of ${counted(
          overall((week) => week.work.edits),
          "edit",
        )}`,
      ],
      note: "A codemod repeats an edit with no model, at no cost.",
      empty:
        "No edit is recorded. `atlas compile` turns a repeated edit into a codemod, and `atlas do` runs it.",
    },
  ],
  Warier: [
    {
      title: "Landmines",
      form: "steps",
      series: tallies("landmines", {
        3: ["Level 3", "s3"],
        2: ["Level 2", "s2"],
        1: ["Level 1", "s1"],
      }),
      headline: () => [figure(totalOf(thisWeek.landmines)), "now"],
      note: "Today's functions, by the scars that they had then. Scars fade with time.",
      empty: DATA.enough_history
        ? "No function has been a landmine in this time. `atlas scars --all` ranks them all."
        : "There is too little history to tell. `atlas scars` says what it lacks.",
    },
    {
      title: "What was caught",
      form: "bars",
      series: tallies("caught", {
        failed: ["Failed a receipt", "weak"],
        denied: ["Denied by a person", "fair"],
      }),
      headline: () => [figure(overall((week) => totalOf(week.caught))), "in all"],
      note: "The warnings of the git hooks are not recorded, and so are not counted.",
      empty:
        "No change has failed `atlas receipts`, and no agent's diff was denied. The warnings of the git hooks are not recorded.",
    },
  ],
  Trusted: [
    {
      title: "Scopes by tier",
      form: "steps",
      series: tallies("tiers", {
        T3: ["T3", "t3"],
        T2: ["T2", "t2"],
        T1: ["T1", "t1"],
        T0: ["T0", "t0"],
      }),
      headline: () => [
        figure(DATA.scopes.filter((s) => s.tier > "T1").length),
        `of ${DATA.scopes.length} at T2 or above`,
      ],
      note: "The folders in which an agent's change has merged.",
      empty: "No agent's change has merged. `atlas connect claude-code` records your agent's work.",
    },
    {
      title: "Receipts",
      form: "bars",
      series: tallies("receipts", {
        passed: ["Passed", "strong"],
        unchecked: ["Unchecked", "t1"],
        failed: ["Failed", "weak"],
      }),
      headline: () => [
        figure(overall((week) => week.receipts.passed)),
        `of ${overall((week) => totalOf(week.receipts))} passed`,
      ],
      note: "Only a passing receipt earns trust.",
      empty: "No receipt in this time. `atlas receipts` checks a change and signs what it found.",
    },
  ],
};

function drawCurve(host, curve) {
  const isData = (value) => (curve.form === "line" ? value !== null : value > 0);
  const first = DATA.weeks.findIndex((week) =>
    curve.series.some((each) => isData(each.value(week))),
  );
  host.append(make("h4", {}, curve.title));
  if (first < 0) return host.append(make("p.empty", {}, prose(curve.empty)));
  const weeks = DATA.weeks.slice(Math.min(first, DATA.weeks.length - FEWEST_WEEKS));
  const [value, words] = curve.headline();
  host.append(make("p.headline", {}, make("b", {}, value), ` ${words}`));
  chart(host, {
    ...curve,
    dates: weeks.map((week) => week.week),
    series: curve.series.map((each) => ({ ...each, values: weeks.map(each.value) })),
    tell: curve.tell && ((at) => curve.tell(weeks[at])),
  });
  host.append(make("p.note", {}, curve.note));
}

function drawCurves() {
  for (const [name, curves] of Object.entries(CURVES)) {
    const hosts = curves.map(() => make("div"));
    byId("charts").append(make("div.card", {}, make("h3", {}, name), hosts));
    curves.forEach((curve, at) => drawCurve(hosts[at], curve));
  }
  for (const host of document.querySelectorAll("[data-canary]")) {
    const { nights } = DATA.canaries[host.dataset.canary];
    const values = nights.map(({ passed, judged }) => (judged ? passed / judged : null));
    host.append(make("h4", {}, "Tasks passed each night"));
    chart(host, {
      dates: nights.map((each) => each.night),
      series: [{ name: "Passed", tone: "plain", values }],
      form: "line",
      format: percent,
      most: 1,
      tell: (at) => `${nights[at].passed} of ${nights[at].judged}`,
    });
  }
}
