// One op: its dtypes, checks and cases.
VIEWS.set("op", { under: "matrix", draw: opView });

function opView(at) {
  if (!isOp(at.op)) return notice(at.op ?? "No op", "These runs do not have this op.");
  const detail = detailOf(`op ${at.op}`);
  if (typeof detail === "string") return notice(at.op, detail);
  const scope = scopeOf(at);
  const cells = Object.values(detail.dtypes);
  const everyCase = cells.flatMap((cell) => cell.cases);
  const kinds = distinct(everyCase.flatMap((each) => each.results.map((result) => result?.kind))).filter(Boolean);
  const checks = distinct(cells.flatMap((cell) => cell.checks.flatMap(Object.keys)));
  const findings = distinct(everyCase.map((each) => each.finding)).filter(Boolean);
  return {
    title: at.op,
    head: [el("h1", at.op), scope.remark],
    search: "offset float16",
    selects: [
      platformSelect(scope),
      dtypeSelect(at, Object.keys(detail.dtypes)),
      select("check", "Check", at.check, "all", choices(checks)),
      stateSelect(at),
      select("kind", "Kind", at.kind, "any", choices(kinds)),
      findings.length > 0 && select("finding", "Finding", at.finding, "any", choices(findings)),
    ],
    body: [countsSection(detail, at, scope), casesSection(detail, at, scope), statesLegend()],
  };
}

/** It starts folded for a reader who came for certain cases. */
function countsSection(detail, at, scope) {
  place.folds.counts ??= !(at.case || at.state || at.kind || at.finding);
  const squares = (allOps().get(at.op) ?? []).filter((square) => scope.hasDtype(at.op, square.dtype));
  const dtypes = [...groupBy(squares, (square) => square.dtype)];
  const rows = ([dtype, row]) => dtypeRows(dtype, row, detail.dtypes[dtype].checks, at, scope);
  return fold(
    "counts",
    place.folds.counts,
    el("h2", "By dtype and check"),
    table("counts", ["Dtype and check", platformHeads(scope.columns)], dtypes, rows, { classes: ".news" }),
  );
}

function dtypeRows(dtype, squares, counts, at, { columns, filters }) {
  const isOpen = at.dtype === dtype;
  const here = { view: "op", op: at.op, ...filters, dtype };
  const name = el(
    "a.name",
    { id: `dtype ${dtype}`, href: href({ ...here, dtype: isOpen ? null : dtype }), "aria-expanded": isOpen },
    el("span.arrow", isOpen ? "▾" : "▸"),
    dtype,
  );
  const checkRow = (check) =>
    tableRow(
      el("a.name", { id: `check ${check}`, href: href({ ...here, check }) }, check),
      columns.map((column) =>
        tags(counts[column][check] ?? {}, (state) => href({ ...here, check, platform: keyOf(column), state })),
      ),
      ".inner",
    );
  const checks = distinct([...DATA.checks, ...counts.flatMap(Object.keys)]);
  const ran = checks.filter((check) => columns.some((column) => Object.hasOwn(counts[column], check)));
  return [tableRow(name, squareCells(at.op, dtype, squares, columns)), ...(isOpen ? ran.map(checkRow) : [])];
}

function casesSection(detail, at, scope) {
  const cases = casesOf(detail, at, scope);
  const chosen = cases.findIndex((each) => each.id === at.case);
  const rows = (each) => caseRows(each, detail, at, scope);
  const first = Math.max(PAGE_OF_ROWS, chosen + 1);
  return [
    el("h2", "Cases ", soft(number(cases.length))),
    el(
      "p.soft",
      "Those that do not simply pass, up to 200 of a kind for a dtype, and its pass with the largest error.",
    ),
    at.case &&
      chosen < 0 &&
      el("p", el("code", breakable(at.case)), " is not shown: it passes, or the filters hide it."),
    cases.length
      ? table("cases", ["Case", platformHeads(scope.columns)], cases, rows, { first, classes: ".cases" })
      : empty("No such case. Passes are only counted."),
  ];
}

function casesOf(detail, at, scope) {
  const shownResults = (each) => scope.columns.map((column) => each.results[column]).filter(Boolean);
  const isWanted = (result) => (!at.state || result.state === at.state) && (!at.kind || result.kind === at.kind);
  const texts = (each) => shownResults(each).flatMap((result) => [result.state, result.kind, result.detail]);
  return Object.entries(detail.dtypes)
    .flatMap(([dtype, cell]) => (scope.hasDtype(at.op, dtype) ? cell.cases : []))
    .filter((each) => !at.check || each.id.split("/")[1] === at.check)
    .filter((each) => !at.finding || each.finding === at.finding)
    .filter((each) => shownResults(each).some(isWanted) && scope.hasText(each.id, ...texts(each)))
    .sort((one, other) => rankOf(shownResults(one)) - rankOf(shownResults(other)));
}

function caseRows(each, detail, at, { columns, filters }) {
  const { id, results } = each;
  const isOpen = at.case === id;
  const name = el(
    "a.name.wrap.opener",
    { id: `case ${id}`, href: href({ ...at, ...filters, case: isOpen ? null : id }), "aria-expanded": isOpen },
    el("span.arrow", isOpen ? "▾" : "▸"),
    el("span", breakable(id.slice(id.indexOf("/") + 1))),
  );
  const cell = (result) =>
    result
      ? el("div.row", tag(result.state), el("small", result.kind ?? (result.share > 0 && shareText(result.share))))
      : nothing();
  const cells = columns.map((column) => cell(results[column]));
  if (!isOpen) return [tableRow(name, cells)];
  const opened = el("td", { colspan: columns.length + 1 }, openCase(each, columns, detail));
  return [tableRow(name, cells, ".chosen"), el("tr.opened", opened)];
}
