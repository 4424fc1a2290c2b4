// Which op and dtype works where, and what fails where it does not.
VIEWS.set("support", { tab: "Support", draw: supportView });
const LEVELS = Object.keys(DATA.words.support);

function supportView(at) {
  const scope = scopeOf(at);
  const ops = opsOf(at, scope, (square) => !at.support || square.support === at.support);
  const row = ([op, squares]) =>
    tableRow(
      el("a.name.wrap", { href: href({ view: "op", op, ...scope.filters }) }, op),
      scope.columns.map((column) => supportCell(onColumn(squares, column), at)),
    );
  const levels = LEVELS.map((level) => [level, DATA.words.support[level][1]]);
  return {
    title: "Support",
    head: [
      el("h1", "Support ", soft(counted(ops.length, "op"))),
      el(
        "p.soft",
        "Which op and dtype gives the CPU's results on which platform. A known bug counts as a failure here.",
      ),
      scope.remark,
    ],
    search: SEARCH_HINT,
    selects: [
      platformSelect(scope),
      dtypeSelect(at),
      select("support", "Support", at.support, "any", levels),
      differSelect(at),
    ],
    body: [
      ops.length ? table("ops", ["Op", platformHeads(scope.columns)], ops, row, { classes: ".even.wordy" }) : noOp(at),
      legend(LEVELS, DATA.words.support),
    ],
  };
}

/** A line for the dtypes that share a level and fail alike, with those that fail first. */
function supportCell(squares, at) {
  const rank = (square) => (square.support === "untested" ? -1 : LEVELS.indexOf(square.support));
  const worstFirst = [...squares].sort((one, other) => rank(other) - rank(one));
  const lines = [...groupBy(worstFirst, (square) => `${square.support} ${square.fails}`).values()];
  if (!lines.length) return nothing();
  return el(
    "div",
    lines.map((line) => supportLine(line, at)),
  );
}

function supportLine(squares, at) {
  const { op, platform, support, fails } = squares[0];
  const isUnproven = support === "unproven"; // the failures are then those of another dtype
  const link = href({ view: "op", op, platform: keyOf(platform), dtype: isUnproven ? null : at.dtype });
  const words = isUnproven ? `In another dtype it ${fails}. That was not tried here.` : `It ${fails}.`;
  return el(
    "div.line",
    tag(support, null, link, DATA.words.support),
    " ",
    soft(squares.map((square) => square.dtype).join(" ")),
    fails && el("p.fails", prose(words)),
  );
}
