// One op: its dtypes, checks and cases. They come from a script, since a page opened from a file cannot fetch.
const DETAIL_FILES = new Map(DATA.details);
const details = new Map(); // op -> its detail, or the text to show instead
const SHIFTS = { added: "no earlier result", edited: "its spec was edited" };

function receiveDetail(detail) {
  details.set(detail.op, detail);
  render();
}

function detailOf(op) {
  if (!details.has(op)) {
    const src = `cases/${DETAIL_FILES.get(op)}`;
    const error = () => {
      details.set(op, `Cannot load ${src}. Reload the page, and keep index.html with its folder.`);
      render();
    };
    details.set(op, "Loading…");
    document.head.append(el("script", { src, error }));
  }
  return details.get(op);
}

function opView(at) {
  if (!allOps().has(at.op)) return [el("h1", at.op), empty("These runs do not have this op.")];
  const detail = detailOf(at.op),
    dtypes = groupBy(allOps().get(at.op), (square) => square.dtype);
  if (typeof detail === "string") return [el("h1", at.op), empty(detail)];
  const all = columnsOf({}),
    cases = casesOf(detail, at),
    chosen = cases.findIndex((each) => each.id === at.case);
  const kinds = new Set(
    Object.values(detail.dtypes).flatMap((cell) =>
      cell.cases.flatMap((each) => each.results.map((result) => result?.kind)),
    ),
  );
  const checks = new Set(Object.values(detail.dtypes).flatMap((cell) => cell.checks.flatMap(Object.keys)));
  return [
    el("h1", at.op),
    table(["Dtype and check", platformHeads(all)], [...dtypes], ([dtype, row]) => dtypeRows(dtype, row, detail, at), {
      classes: ".news",
    }),
    el("h2", "Cases ", soft(number(cases.length))),
    el(
      "p.soft",
      "Those that do not simply pass, up to 200 of a kind in a cell, and each cell's pass that is nearest to its bound.",
    ),
    filters(
      at,
      PLATFORM_FILTER,
      ["dtype", "Dtype", "all", choices([...dtypes.keys()])],
      ["check", "Check", "all", choices([...checks])],
      STATE_FILTER,
      ["kind", "Kind", "any", choices([...kinds].filter(Boolean))],
    ),
    at.case && chosen < 0 && el("p.wrap", el("code", at.case), " is not listed: it passes, or the filters hide it."),
    cases.length
      ? table(["Case", platformHeads(all)], cases, (each) => caseRows(each, detail, at), {
          first: chosen + PAGE_OF_ROWS / 2,
          classes: ".news",
        })
      : empty("No such case. Passes are counted above, and not listed."),
  ];
}

function dtypeRows(dtype, row, detail, at) {
  const isOpen = at.dtype === dtype,
    all = columnsOf({}),
    counts = detail.dtypes[dtype].checks;
  const place = { view: "op", op: at.op, dtype };
  const name = el(
    "a.name",
    { id: `dtype ${dtype}`, href: href({ ...place, dtype: isOpen ? null : dtype }), "aria-expanded": isOpen },
    el("span.fold", isOpen ? "▾" : "▸"),
    dtype,
  );
  const checks = isOpen ? [...new Set([...DATA.checks, ...counts.flatMap(Object.keys)])] : [];
  return [
    tableRow(name, squareCells(at.op, dtype, row, all)),
    ...checks
      .filter((check) => counts.some((each) => Object.hasOwn(each, check)))
      .map((check) =>
        tableRow(
          el("a.name", { id: `check ${check}`, href: href({ ...place, check }) }, check),
          all.map((platform) =>
            tags(counts[platform][check] ?? {}, (state) => href({ ...place, check, platform, state })),
          ),
          ".inner",
        ),
      ),
  ];
}

function casesOf(detail, at) {
  const columns = columnsOf(at);
  const wanted = (result) =>
    result && (!at.state || result.state === at.state) && (!at.kind || result.kind === at.kind);
  const rank = (each) => rankOf(each.results.filter(Boolean));
  return Object.entries(detail.dtypes)
    .flatMap(([dtype, cell]) => (!at.dtype || dtype === at.dtype ? cell.cases : []))
    .filter(
      (each) =>
        (!at.check || each.id.split("/")[1] === at.check) && columns.some((column) => wanted(each.results[column])),
    )
    .filter((each) => matches(at, each.id, ...each.results.flatMap((result) => [result?.kind, result?.detail])))
    .sort((one, other) => rank(one) - rank(other));
}

function caseRows({ id, results }, detail, at) {
  const isOpen = at.case === id;
  const name = el(
    "a.name.wrap",
    { id: `case ${id}`, href: href({ ...at, case: isOpen ? null : id }), "aria-expanded": isOpen },
    el("span.fold", isOpen ? "▾" : "▸"),
    id.slice(id.indexOf("/") + 1),
  );
  const cell = (result) =>
    result
      ? el("div.row", tag(result.state), el("small", result.kind ?? (result.share > 0 && shareText(result.share))))
      : soft("–");
  const told = results.map(
    (result, column) => result && (result.kind || result.before) && resultCard(result, PLATFORMS[column], detail),
  );
  return [
    tableRow(name, results.map(cell), isOpen ? ".chosen" : ""),
    isOpen &&
      told.some(Boolean) &&
      el("tr.opened", el("td", { colspan: results.length + 1 }, el("div.cards.wide", told))),
  ];
}

const shareText = (share) => (share > 1 ? `${share} times its bound` : `${Math.round(share * 100)}% of its bound`);
const part = (title, ...content) => [el("h4", title), content];

function resultCard(result, platform, detail) {
  const facts = [
    result.before && `Before: ${result.before}${result.shareBefore ? `, at ${shareText(result.shareBefore)}` : ""}`,
    result.share && `Largest error: ${shareText(result.share)}`,
    result.since && `First seen ${when(result.since)}`,
    SHIFTS[result.shift],
    result.alone && "confirmed in a fresh process",
    result.flaky && "passes in a fresh process: flaky, or due to an earlier case",
    result.phase && `the child ended (${result.signal}) in phase ${result.phase}`,
  ];
  return el(
    "section.card",
    el("h3", platform.title, " ", soft(platform.subtitle)),
    el("div.row", tag(result.state), el("b", result.state === "fixed" ? "passes" : result.kind)),
    el("p", result.detail),
    el("small", facts.filter(Boolean).join(" · ")),
    result.call && part("Call and operands", el("pre", result.call.join("\n"))),
    result.worst && part(`Worst elements of ${result.result ?? "the result"}`, worstTable(result.worst)),
    result.picture &&
      part(
        `Where: ${counted(result.wrong ?? 0, "wrong element")} in shape (${result.shape?.join(", ") ?? ""})`,
        picture(result.picture),
        el("small", "The last dimension across, the others down. A fuller square has more errors."),
      ),
    result.stderr && part("Stderr", el("pre", result.stderr)),
    result.earlier && part("The cases before it", el("pre", result.earlier.join("\n"))),
    (result.entries || result.unexcused) &&
      part("List entry", result.entries?.map((index) => entryText(detail.entries[index])) ?? soft("None matches.")),
    result.command && part("Run it again", el("pre", result.command), copyButton(result.command)),
  );
}

function worstTable(worst) {
  const names = [...new Set(worst.flatMap(Object.keys))];
  const text = (value) => el("code", Array.isArray(value) ? `[${value.join(", ")}]` : String(value ?? ""));
  return table(names, worst, (element) =>
    el(
      "tr",
      names.map((name) => el("td.wrap", text(element[name]))),
    ),
  );
}

/** Size, not shade, tells how much of a patch is wrong. */
function picture(rows) {
  const step = 14,
    width = rows[0].length * step,
    height = rows.length * step;
  const patch = (digit, x, y) => {
    const side = digit === "0" ? step - 2 : 4 + ((step - 6) * digit) / 9,
      inset = (step - side) / 2;
    return el(digit === "0" ? "rect.right" : "rect.wrong", {
      x: x * step + inset,
      y: y * step + inset,
      width: side,
      height: side,
      rx: 2,
    });
  };
  return el(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Where the wrong elements lie" },
    rows.map((row, y) => [...row].map((digit, x) => patch(digit, x, y))),
  );
}

function entryText(entry) {
  const terms = [`expects ${entry.expectation}`, entry.evidence, entry.flaky && "flaky"];
  const link = /^https?:\/\//i.test(entry.link)
    ? el("a", { href: entry.link, rel: "noreferrer" }, entry.link)
    : entry.link;
  return el("p", el("code", entry.place), " ", entry.reason, " ", link, el("small", terms.filter(Boolean).join(" · ")));
}

/** Where the clipboard is barred, the command is left selected. */
function copyButton(text) {
  const click = ({ target }) => {
    getSelection().selectAllChildren(target.previousElementSibling);
    navigator.clipboard?.writeText(text).then(
      () => (target.textContent = "Copied"),
      () => (target.textContent = "Selected"),
    );
  };
  return el("button.more", { type: "button", click }, "Copy");
}
