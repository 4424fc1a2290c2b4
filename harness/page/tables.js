// Tables. On a narrow screen each row becomes a block, in which a cell is shown beside its column's `data-label`.
const PAGE_OF_ROWS = 60;
const FIRST_GROUPS = 12;
const LEAST_COLUMN = 130; // pixels

const tableRow = (head, cells, classes = "") =>
  el(
    `tr${classes}`,
    el("th", { scope: "row" }, head),
    cells.map((cell) => el("td", cell)),
  );

/** Builds only its first rows, so that a long table opens at once. `name` is unique in its view. */
function table(name, heads, items, rowsOf, { first = PAGE_OF_ROWS, classes = "" } = {}) {
  const headCells = heads
    .flat()
    .map((each) => (each instanceof Node ? each : el("th", { scope: "col", "data-label": each }, each)));
  const body = el("tbody");
  let built = 0;

  function build(count) {
    const rows = items.slice(built, count).flatMap(rowsOf).filter(Boolean);
    for (const row of rows) {
      if (row.cells.length === headCells.length) labelCells(row, headCells);
      body.append(row);
    }
    built = place.rows[name] = count;
    more.textContent = `Show ${number(items.length - built)} more`;
    more.hidden = built >= items.length;
    return rows;
  }

  const click = () => build(items.length)[0].querySelector("a")?.focus();
  const more = el("button.more", { type: "button", click });
  build(Math.max(first, place.rows[name] ?? 0));
  const isCrowded = (headCells.length + 2) * LEAST_COLUMN > innerWidth;
  const sheet = isCrowded ? "div.sheet.many" : "div.sheet";
  return [el(sheet, el(`table.stacks${classes}`, el("thead", el("tr", headCells)), body)), more];
}

function labelCells(row, headCells) {
  for (const [index, cell] of [...row.cells].entries()) cell.dataset.label = headCells[index].dataset.label;
}
