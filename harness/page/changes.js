// The first screen: what changed, and where.
VIEWS.set("changes", { tab: "Changes", draw: changesView });
const FOLDED = new Set(["grew", "unlisted", "dropped"]);

function changesView(at) {
  const scope = scopeOf(at);
  const groups = DATA.changes.map((group) => narrowed(group, scope)).filter((group) => group.portions.length);
  const sections = [
    ...Object.keys(DATA.words.sections).map((topic) => changeSection(topic, groups, scope)),
    unexpectedPasses(scope),
  ].filter(Boolean);
  const isQuiet = !DATA.changes.length && !DATA.unexpected_passes.length;
  const toMatrix = el("a", { href: href({ view: "matrix", q: at.q, ...scope.filters }) }, "See the matrix");
  return {
    title: "Changes",
    head: [el("h1", changesHeadline(scope)), scope.remark],
    search: SEARCH_HINT,
    selects: [platformSelect(scope), dtypeSelect(at)],
    body: [
      !scope.isSearch &&
        el(
          "div.cards.platforms",
          scope.columns.map((column) => platformCard(column, scope)),
        ),
      DATA.absent_platforms.map((name) => warning(`No run this time: ${name}`)),
      baselineHint(),
      sections,
      !sections.length &&
        el("p.empty", isQuiet ? "No case changed. " : "No change matches. ", linkToSoughtCase(at) || toMatrix),
      statesLegend(),
      terms(groups.map((group) => group.portions[0].detail).join(" ")),
    ],
  };
}

/** The report's own headline counts everything, so it gives way to a filter. */
function changesHeadline({ columns, dtypes, isSearch }) {
  const names = columns.map((column) => shortName(PLATFORMS[column]));
  const limits = [
    isSearch && "that match",
    dtypes.length > 0 && `in ${dtypes.join(" and ")}`,
    names.length > 0 && names.length < PLATFORMS.length && `on ${names.join(" and ")}`,
  ].filter(Boolean);
  return limits.length ? `Changes ${limits.join(" ")}` : DATA.headline;
}

function narrowed(group, scope) {
  const isWanted = (portion) =>
    scope.columns.includes(portion.column) &&
    scope.hasDtype(group.op, portion.dtype) &&
    scope.hasText(group.op, group.topic, group.kind, portion.detail);
  return { ...group, portions: group.portions.filter(isWanted) };
}

function baselineHint() {
  const isUncompared = PLATFORMS.length > 1 && PLATFORMS.every((platform) => !platform.baseline);
  const hint =
    "These runs are not compared with each other. To see what broke since one of them, add `--baseline RUN`.";
  return isUncompared && el("p.soft.hint", prose(hint));
}

function totalsOf(column, scope) {
  if (!scope.dtypes.length) return PLATFORMS[column].totals;
  const squares = onColumn([...allOps().values()].flat(), column);
  return totalOf(squares.filter((square) => scope.hasDtype(square.op, square.dtype)));
}

function platformCard(column, scope) {
  const platform = PLATFORMS[column];
  const { chip, vm, build } = platform.platform;
  const totals = totalsOf(column, scope);
  const topics = platform.is_baseline ? [] : Object.keys(DATA.words.sections);
  const news = topics.filter((topic) => totals[topic]);
  const link = (state) => href({ view: "matrix", ...scope.filters, platform: platform.key, state });
  const isSound = totals.passed + totals.failed > 0 && !platform.warnings.length;
  return el(
    totals.new + totals.changed + totals.added ? "section.card.alarm" : "section.card",
    el("h3", { title: platform.label }, platform.title, " ", soft(platform.subtitle)),
    el("small", dotted(vm ? `${chip} VM` : chip, build, `${when(platform.started)} UTC`)),
    el(
      "div.row",
      news.map((topic) => tag(topic, `${number(totals[topic])} ${topic}`, link(topic))),
      platform.is_baseline ? el("span.tag", "the baseline") : !news.length && isSound && tag("pass", "nothing new"),
    ),
    platform.warnings.map((text) => warning(text)),
    el(
      "small",
      dotted(
        `${number(totals.passed)} pass`,
        platform.is_baseline ? `${number(totals.failed)} fail` : `${number(totals.known)} known`,
        totals.unjudged > 0 && `${number(totals.unjudged)} unjudged`,
      ),
    ),
    !platform.is_baseline && el("small", comparison(platform.baseline)),
  );
}

function comparison(baseline) {
  if (!baseline) return "No earlier run: judged by the xfail lists alone";
  const spelled = (value) => (value?.constructor === Object ? JSON.stringify(value) : String(value ?? "") || "none");
  const moved = Object.entries(baseline.differences).map(([name, [old]]) => `${name} ${spelled(old)}`);
  return [`Against ${when(baseline.started)}`, ...moved].join(", ").replace(", macos ", ", macOS ");
}

const casesIn = (portions) => sum(portions.map((portion) => portion.cases));

function changeSection(topic, groups, scope) {
  const own = groups.filter((group) => group.topic === topic);
  if (!own.length) return null;
  const cases = casesIn(own.flatMap((group) => group.portions));
  const ops = distinct(own.map((group) => group.op)).length;
  const counts = soft(cases > 0 && `${counted(cases, "case")} in `, counted(ops, "op"));
  const summary = [el("h2", DATA.words.sections[topic], " ", counts), el("small", meaningOf(topic))];
  const columns = scope.columns.filter((column) => !PLATFORMS[column].is_baseline);
  const rows = table(topic, ["Op", "Kind", platformHeads(columns)], own, (group) => changeRow(group, columns, scope), {
    first: FIRST_GROUPS,
    classes: ".news",
  });
  const isFolded = FOLDED.has(topic) && !scope.isSearch && groups.some((group) => !FOLDED.has(group.topic));
  return fold(topic, !isFolded, summary, rows);
}

function changeRow({ op, topic, kind, portions }, columns, scope) {
  const cases = { view: "op", op, ...scope.filters, state: topic, kind };
  const length = (portion) => portion.example.length || Infinity;
  const simplest = portions.reduce((one, other) => (length(other) < length(one) ? other : one));
  const cell = (column) => {
    const own = portions.filter((portion) => portion.column === column);
    const text = casesIn(own) ? `${number(casesIn(own))} ${topic}` : null;
    return own.length ? tag(topic, text, href({ ...cases, platform: keyOf(column) })) : nothing();
  };
  const hasCeased = topic === "fixed" || topic === "dropped";
  const isListed = !hasCeased && portions.every((portion) => portion.listed);
  return tableRow(
    [
      el("a.name.wrap", { href: href({ ...cases, case: simplest.example }) }, op),
      findingsOfGroup(op, topic, kind).map((finding) => [" ", findingTag(finding)]),
      el("small.wrap", simplest.detail),
    ],
    [
      el(
        "div",
        hasCeased && soft("was "),
        kind || "no result",
        isListed && soft(" (in an xfail list)"),
        el("small", distinct(portions.map((portion) => portion.dtype)).join(" ")),
      ),
      ...columns.map(cell),
    ],
  );
}

function unexpectedPasses(scope) {
  const passes = DATA.unexpected_passes.filter(
    (each) => scope.columns.includes(each.column) && scope.hasText(each.ops, each.reason),
  );
  if (!passes.length) return null;
  const row = (each) =>
    tableRow(
      [el("span.name.wrap", each.place), el("small.wrap", each.reason)],
      [
        el("span.name.wrap", each.ops.join(", ")),
        nameOf(PLATFORMS[each.column]),
        tag("pass", `all ${number(each.cases)} pass`),
      ],
    );
  const meaning = "Xfail entries whose cases all pass, in every dtype. `mpsdiff xfail update` narrows or retires them.";
  return fold(
    "unexpected",
    true,
    [el("h2", "Unexpected passes"), el("small", prose(meaning))],
    table("unexpected", ["Entry", "Ops", "Platform", "Cases"], passes, row, { first: FIRST_GROUPS, classes: ".news" }),
  );
}
