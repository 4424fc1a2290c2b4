// The nights so far: failures over time, when they began, flakes and drift.
VIEWS.set("history", { tab: "History", draw: historyView });
const FIRST_OPS = 8;

function historyView(at) {
  const scope = scopeOf({ ...at, dtype: null }); // nights are not counted by dtype
  const gather = (name) =>
    scope.columns.flatMap((column) => PLATFORMS[column].history[name].map((each) => ({ ...each, column })));
  const isWanted = ({ id }) => scope.hasText(id) && scope.hasDtype(id.split("/")[0], id.split("/")[2]);
  const beginnings = gather("first_seen")
    .map((each) => ({ ...each, ops: each.ops.filter(([op]) => scope.hasText(op)) }))
    .filter((each) => each.ops.length)
    .sort((one, other) => other.started.localeCompare(one.started));
  const drifts = gather("drifts").sort((one, other) => other.shares.at(-1) - one.shares.at(-1));
  const flaky = sum(scope.columns.map((column) => PLATFORMS[column].history.flaky_cases));
  const isFirst = PLATFORMS.every((each) => each.history.nights.length < 2);
  return {
    title: "History",
    head: [
      el("h1", "History"),
      isFirst &&
        el("p.soft", prose("There is one night so far. Give the same `--history DIR` to each night's report.")),
      scope.remark,
    ],
    search: SEARCH_HINT,
    selects: [platformSelect(scope)],
    body: [
      el(
        "div.cards.wide",
        scope.columns.map((column) => chartCard(PLATFORMS[column])),
      ),
      historySection(
        "First seen",
        "Tonight's failures, by the night on which they began.",
        ["Night", "Platform", "Cases", "Ops"],
        beginnings,
        beginningRow,
      ),
      historySection(
        "Flakes",
        `${counted(flaky, "case")} failed, passed and failed again.`,
        ["Case", "Platform", "Nights (✖ failed)"],
        gather("flakes").filter(isWanted),
        flakeRow,
      ),
      historySection(
        "Drift",
        "Where the largest passing error has grown toward its bound, the largest that rounding explains.",
        ["Nearest case", "Platform", "Share of the bound", "Nights"],
        drifts.filter(isWanted),
        driftRow,
      ),
    ],
  };
}

const historySection = (title, meaning, heads, items, row) => [
  el("h2", title, el("small", meaning)),
  items.length ? table(title, heads, items, row, { first: FIRST_GROUPS }) : empty("None."),
];

/** Whether nothing is known of the time before it. */
const isFirstNight = ({ history, baseline }, stamp) =>
  stamp <= history.nights[0].started && stamp <= (baseline?.started ?? stamp);

function polyline(kind, values, x, y) {
  const points = values.map((value, index) => (value === null ? "" : `${x(index)},${y(value)}`));
  return el(`polyline.${kind}`, { points: points.join(" ") });
}

function chartCard(platform) {
  const { nights } = platform.history;
  const width = Math.min(600, innerWidth - 60); // so that its text keeps its size on a phone
  const [height, left, top, bottom] = [150, 52, 10, 128];
  const most = Math.max(1, ...nights.map((night) => night.failed));
  const x = (index) => left + (width - left - 8) * (nights.length > 1 ? index / (nights.length - 1) : 1);
  const y = (count) => bottom - ((bottom - top) * count) / most;
  const told = (night) =>
    `${when(night.started)}, torch ${night.torch}: ${number(night.failed)} failed, ${number(night.unlisted)} unlisted`;
  const level = (count) => [
    el("line.axis", { x1: left, x2: width, y1: y(count), y2: y(count) }),
    el("text", { x: left - 8, y: y(count) + 4, "text-anchor": "end" }, number(count)),
  ];
  const date = (index, anchor) =>
    el("text", { x: x(index), y: height - 4, "text-anchor": anchor }, nights[index].started.slice(0, 10));
  const nightRow = (night) =>
    tableRow(
      [when(night.started), el("small", dotted(night.macos, night.build, `torch ${night.torch}`))],
      ["passed", "failed", "unlisted", "missing"].map((name) => number(night[name])),
    );
  return el(
    "section.card",
    el("h3", platform.title, " ", soft(platform.subtitle)),
    el("small", "Failures: all (solid), and those that are unlisted, as no xfail list has them (dashed)"),
    el(
      "svg",
      {
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": `Failures over time; last ${told(nights.at(-1))}`,
      },
      level(0),
      level(most),
      nights.length > 1 && date(0, "start"),
      date(nights.length - 1, "end"),
      polyline(
        "all",
        nights.map((night) => night.failed),
        x,
        y,
      ),
      polyline(
        "unexcused",
        nights.map((night) => night.unlisted),
        x,
        y,
      ),
      nights.map((night, index) =>
        el("circle.all", { cx: x(index), cy: y(night.failed), r: 3 }, el("title", told(night))),
      ),
    ),
    fold(
      platform.key,
      false,
      soft(counted(nights.length, "night")),
      table(platform.key, ["Night", "Passed", "Failed", "Unlisted", "Missing"], [...nights].reverse(), nightRow),
    ),
  );
}

function beginningRow({ started, ops, column }) {
  const platform = PLATFORMS[column];
  const night = platform.history.nights.find((each) => each.started === started);
  const link = ([op, count]) =>
    el("a.tag", { href: href({ view: "op", op, platform: platform.key }) }, el("b.name", op), ` ${number(count)}`);
  const rest = ops.slice(FIRST_OPS);
  const builds = night && dotted(night.macos && `macOS ${night.macos}`, `torch ${night.torch}`);
  return tableRow(
    [when(started), isFirstNight(platform, started) && " or before", el("small", builds)],
    [
      platformName(column),
      number(sum(ops.map(([, count]) => count))),
      el(
        "div",
        el("div.row", ops.slice(0, FIRST_OPS).map(link)),
        rest.length > 0 &&
          fold(`${platform.key} ${started}`, false, soft(`${number(rest.length)} more`), el("div.row", rest.map(link))),
      ),
    ],
  );
}

const platformName = (column) => el("div", PLATFORMS[column].title, el("small", PLATFORMS[column].subtitle));
const caseLink = (id) => el("a.name.wrap", { href: caseHref(id) }, breakable(id));

function flakeRow({ id, pattern, column }) {
  const marks = pattern.replaceAll("F", "✖").replaceAll("P", "·");
  return tableRow(caseLink(id), [platformName(column), el("code.wrap", marks)]);
}

function driftRow({ id, shares, column }) {
  const known = shares.filter((share) => share !== null),
    percent = (share) => `${Math.round(share * 100)}%`;
  const line = polyline(
    "all",
    shares,
    (index) => 2 + (156 * index) / (shares.length - 1),
    (share) => 30 - 28 * Math.min(share, 1),
  );
  return tableRow(caseLink(id), [
    platformName(column),
    `${percent(known[0])} → ${percent(known.at(-1))}`,
    el(
      "svg",
      { width: 160, height: 32, "aria-hidden": "true" },
      el("line.unexcused", { x1: 0, x2: 160, y1: 2, y2: 2 }),
      line,
    ),
  ]);
}
