// One small chart over time. A series is {name, tone, values}, and a null value is a gap, not a zero.

const PLOT = { height: 132, left: 40, right: 6, above: 8, below: 22 };

/** Fills `host` with the chart, its key, and the same figures as a table. */
function chart(host, { dates, series, form, format = figure, most, tell }) {
  const picture = make("div.chart");
  const shown = (each, at) =>
    each.values[at] === null ? "–" : (tell?.(at) ?? format(each.values[at]));
  const rows = dates.map((date, at) => [date, ...series.map((each) => shown(each, at))]);
  const key = series.map((each) => make("span", {}, make(`i.swatch.${each.tone}`), each.name));
  const cells = (tag, row) =>
    make(
      "tr",
      {},
      row.map((text) => make(tag, {}, text)),
    );
  const table = make(
    "table",
    {},
    cells("th", ["", ...series.map((s) => s.name)]),
    rows.toReversed().map((row) => cells("td", row)),
  );
  const figures = make(
    "details.figures",
    {},
    make("summary", {}, "Figures"),
    make("div", { tabindex: 0 }, table),
  );
  host.append(picture, make("div.legend", {}, series.length > 1 && key, figures));
  const titles = rows.map(([date, ...values]) =>
    [date, ...values.map((v, at) => `${series[at].name}: ${v}`)].join("\n"),
  );
  drawToFit(picture, () =>
    fill(picture, plot(picture.clientWidth, { dates, series, form, format, most, titles })),
  );
}

function plot(width, { dates, series, form, format, most, titles }) {
  const stacked = (count, at) => sum(series.slice(0, count), (each) => each.values[at] ?? 0);
  const ceiling =
    most ??
    roundedUp(Math.max(...dates.map((_, at) => stacked(series.length, at))), form === "line");
  const step = (width - PLOT.left - PLOT.right) / dates.length;
  const floor = PLOT.height - PLOT.below;
  const x = (at) => PLOT.left + at * step;
  const y = (value) => floor - (value / ceiling) * (floor - PLOT.above);

  const grid = [0, ceiling / 2, ceiling].map((value) => [
    make("line.axis", { x1: x(0), x2: x(dates.length), y1: y(value), y2: y(value) }),
    make("text.end", { x: PLOT.left - 6, y: y(value) + 4 }, format(value)),
  ]);
  const ends = [
    make(
      "text",
      dates.length > 1
        ? { x: x(0), y: floor + 16 }
        : { x: x(0.5), y: floor + 16, "text-anchor": "middle" },
      dayOf(dates[0]),
    ),
    dates.length > 1 &&
      make("text.end", { x: x(dates.length), y: floor + 16 }, dayOf(dates.at(-1))),
  ];
  const marks = series.map(({ tone, values }, layer) => {
    const known = values.flatMap((value, at) => (value === null ? [] : [at]));
    if (form === "line") {
      const point = (at) => ({ cx: x(at + 0.5), cy: y(values[at]), r: step > 6 ? 2.5 : 1.5 });
      const d = known
        .map((at) => `${known.includes(at - 1) ? "L" : "M"}${point(at).cx},${point(at).cy}`)
        .join("");
      return make(
        `g.${tone}`,
        {},
        make("path.curve", { d }),
        known.map((at) => make("circle", point(at))),
      );
    }
    const gap = form === "bars" ? Math.max(step * 0.12, (step - 24) / 2) : 0;
    const column = (at) =>
      `M${x(at) + gap},${y(stacked(layer, at))} V${y(stacked(layer + 1, at))} H${x(at + 1) - gap} V${y(stacked(layer, at))}Z`;
    return make(`path.area.${tone}`, {
      d: known
        .filter((at) => values[at])
        .map(column)
        .join(""),
    });
  });
  const slots = titles.map((title, at) =>
    make("rect.slot", { x: x(at), y: 0, width: step, height: floor }, make("title", {}, title)),
  );
  return make(
    "svg",
    { width, height: PLOT.height, role: "img", "aria-label": titles.at(-1) },
    grid,
    ends,
    marks,
    slots,
  );
}

/** The top of an axis. Half of it is a whole number, unless fractions make sense. */
function roundedUp(value, hasFractions) {
  if (!value || (value <= 2 && !hasFractions)) return 2;
  const unit = 10 ** Math.floor(Math.log10(value));
  const steps = unit > 1 || hasFractions ? [1, 2, 3, 4, 6, 8, 10] : [4, 6, 8, 10];
  return steps.map((each) => each * unit).find((each) => each >= value);
}

const dayOf = (date) =>
  new Date(date).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
