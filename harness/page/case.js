// An open case: all that each platform's run knows of it.
const SHIFTS = { added: "no earlier result", edited: "its spec was edited" };
const PLAIN_STATES = new Set(["new", "fixed", "pass"]); // they need no explaining
const WORST_HEADS = {
  index: "Index",
  device: "Device",
  reference: "Expected (CPU)",
  referee: "Referee",
  bound: "Bound",
};

const shareText = (share) => (share > 1 ? `${share} times its bound` : `${Math.round(share * 100)}% of its bound`);
const part = (title, ...content) => [el("h4", title), content];

function openCase({ id, results, finding }, columns, detail) {
  const tried = columns.filter((column) => results[column]);
  const telling = tried.filter((column) => results[column].kind || results[column].before);
  const cards = (telling.length ? telling : tried).map((column) => resultCard(id, results[column], column, detail));
  return [finding && findingLink(finding), el("div.cards.wide", cards)];
}

function resultCard(id, result, column, detail) {
  const platform = PLATFORMS[column];
  const facts = factsOf(result, platform);
  const worst = result.worst ?? [];
  const words = [result.detail, facts, ...worst.flatMap(Object.keys).filter((name) => name !== "reference")];
  const values = [result.got, ...worst.map((element) => element.device)];
  return el(
    "section.card",
    el("h3", `${id.split("/")[0]} on ${platform.title} `, soft(platform.subtitle)),
    el("div.row", tag(result.state), el("b", result.state === "fixed" ? "passes" : result.kind)),
    !PLAIN_STATES.has(result.state) && el("small", meaningOf(result.state)),
    el("p", result.detail),
    el("small", facts),
    result.call && part("Call and operands", el("pre", result.call.join("\n"))),
    worst.length > 0 && part(`Worst elements of ${result.result ?? "the result"}`, worstTable(worst)),
    terms(words.join(" "), values.join(" ")),
    result.picture &&
      part(
        `Where: ${counted(result.wrong ?? 0, "wrong element")} in shape (${result.shape?.join(", ") ?? ""})`,
        picture(result.picture),
        el("small", "The last dimension across, the others down. A fuller square has more errors."),
      ),
    result.stderr && part("Stderr", el("pre", result.stderr)),
    result.earlier && part("The cases before it", el("pre.long", result.earlier.join("\n"))),
    (result.entries || result.unexcused) &&
      part("Xfail entry", result.entries?.map((index) => entryText(detail.entries[index])) ?? soft("None matches.")),
    result.command && part("Run it again", el("pre", result.command), el("div.row", copyButton(result.command))),
  );
}

function factsOf(result, platform) {
  return dotted(
    result.before && `Before: ${result.before}${result.shareBefore ? `, at ${shareText(result.shareBefore)}` : ""}`,
    result.share && `Largest error: ${shareText(result.share)}`,
    result.since && `First seen ${when(result.since)}${isFirstNight(platform, result.since) ? " or before" : ""}`,
    platform.baseline && SHIFTS[result.shift],
    result.alone && "confirmed in a fresh process",
    result.flaky && "passes in a fresh process: flaky, or due to an earlier case",
    result.phase && `the process ended (${result.signal}) in phase ${result.phase}`,
  );
}

function worstTable(worst) {
  const names = distinct(worst.flatMap(Object.keys));
  const text = (value) => el("code.wrap", Array.isArray(value) ? `[${value.join(", ")}]` : String(value ?? ""));
  const row = (element) =>
    el(
      "tr",
      names.map((name) => el("td", text(element[name]))),
    );
  const heads = names.map((name) => (Object.hasOwn(WORST_HEADS, name) ? WORST_HEADS[name] : name));
  return table("worst", heads, worst, row, { classes: ".worst" });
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
