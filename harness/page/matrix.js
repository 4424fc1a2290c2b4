// Ops down the side and platforms across: the regression matrix.
VIEWS.set("matrix", { tab: "Matrix", draw: matrixView });
const hasState = (square, state) => square.state === state || (state !== "pass" && square[state] > 0);
const differSelect = (at) => select("differ", "Ops", at.differ, "all", [["1", "where platforms differ"]]);
const noOp = (at) => empty("No op matches.", linkToSoughtCase(at));

function differs(squares, columns) {
  return [...groupBy(squares, (square) => square.dtype).values()].some(
    (row) => new Set(row.map((square) => `${square.support} ${square.kinds}`)).size > 1 || row.length < columns.length,
  );
}

/** [op, its squares] for the ops that the address lets through. */
function opsOf(at, scope, wanted) {
  const isShown = (square) => scope.columns.includes(square.platform) && scope.hasDtype(square.op, square.dtype);
  return [...allOps()]
    .map(([op, squares]) => [op, squares.filter(isShown)])
    .filter(([op, squares]) => squares.some(wanted) && scope.hasText(op, ...squares.map((square) => square.kinds)))
    .filter(([, squares]) => !at.differ || differs(squares, scope.columns));
}

function matrixView(at) {
  const scope = scopeOf(at);
  const ops = opsOf(at, scope, (square) => !at.state || hasState(square, at.state));
  const ranks = new Map(ops.map(([op, squares]) => [op, rankOf(squares)]));
  if (!at.order) ops.sort(([one], [other]) => ranks.get(one) - ranks.get(other));
  const opened = new Set(at.open?.split(","));
  const first = Math.max(PAGE_OF_ROWS, ops.findLastIndex(([op]) => opened.has(op)) + 1);
  const rows = ([op, squares]) => opRows(op, squares, opened, at, scope);
  return {
    title: "Matrix",
    head: [el("h1", "Matrix ", soft(counted(ops.length, "op"))), scope.remark],
    search: SEARCH_HINT,
    selects: [
      platformSelect(scope),
      dtypeSelect(at),
      stateSelect(at),
      differSelect(at),
      select("order", "Order", at.order, "news first", [["name", "by name"]]),
    ],
    body: [
      ops.length
        ? table("ops", ["Op", platformHeads(scope.columns)], ops, rows, { first, classes: ".even" })
        : noOp(at),
      statesLegend(),
    ],
  };
}

function opRows(op, squares, opened, at, { columns, filters }) {
  const isOpen = opened.has(op);
  const open = (isOpen ? [...opened].filter((each) => each !== op) : [...opened, op]).join(",");
  const arrow = el(
    "a.arrow",
    {
      id: `fold ${op}`,
      href: href({ ...at, ...filters, open }),
      "aria-expanded": isOpen,
      "aria-label": `Dtypes of ${op}`,
    },
    isOpen ? "▾" : "▸",
  );
  const name = (text, dtype) => el("a.name.wrap", { href: href({ view: "op", op, ...filters, dtype }) }, text);
  const dtypes = isOpen ? [...groupBy(squares, (square) => square.dtype)] : [];
  return [
    tableRow([arrow, name(op, at.dtype)], squareCells(op, at.dtype, squares, columns)),
    ...dtypes.map(([dtype, row]) => tableRow(name(dtype, dtype), squareCells(op, dtype, row, columns), ".inner")),
  ];
}
