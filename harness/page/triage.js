// What `mpsdiff triage` found: the findings, and each with its files.
const TRIAGE = DATA.triage;
const FINDINGS = new Map(TRIAGE?.findings.map((finding, index) => [finding.folder, { ...finding, rank: index + 1 }]));
const FILE_ROLES = [
  [/^repro\.py$/, "the smallest script that shows it"],
  [/^issue\.md$/, "a draft of the bug report"],
  [/^test_.*\.py$/, "a regression test"],
  [/^workaround\.py$/, "a way around it"],
  [/^xfail\.yaml$/, "the xfail entries that excuse it"],
  [/^example\.yaml$/, "a spec example that pins it"],
  [/^cases\.txt$/, "the ids of the failed cases"],
];

if (TRIAGE) {
  VIEWS.set("triage", { tab: "Triage", draw: triageView });
  VIEWS.set("finding", { under: "triage", draw: findingView });
}

const findingHref = (finding) => href({ view: "finding", id: finding.folder });
const findingTag = (finding) => el("a.tag.finding", { href: findingHref(finding) }, `finding ${finding.rank}`);

function findingLink(folder) {
  const finding = FINDINGS.get(folder);
  return el("p.finding", el("a", { href: findingHref(finding) }, `Finding ${finding.rank}: `, prose(finding.title)));
}

function findingsOfGroup(op, topic, kind) {
  const isOfGroup = (own) => own.op === op && own.groups.some((group) => group[0] === topic && group[1] === kind);
  return [...FINDINGS.values()].filter((finding) => finding.in_report.some(isOfGroup));
}

function triageView(at) {
  const all = [...FINDINGS.values()];
  const words = searchWords(at);
  const shown = all.filter((each) =>
    holdsAll(words, each.title, each.ops, each.kind, each.kernel, each.explanation, TRIAGE.platform),
  );
  const failures = sum(all.map((each) => each.failures));
  const unfinished = all.filter((each) => !each.finished).length;
  return {
    title: "Triage",
    head: [
      el("h1", counted(all.length, "finding"), " ", failures > 0 && soft(`from ${counted(failures, "failed case")}`)),
      el("p.soft", `On ${TRIAGE.platform}.`),
      el("p.soft", TRIAGE.baseline ? `New since ${TRIAGE.baseline}.` : "With no baseline, every failure counts."),
      !TRIAGE.complete && warning("The run is not complete, so it may lack failures and fixes."),
      TRIAGE.not_compared > 0 &&
        warning(`The run did not judge ${counted(TRIAGE.not_compared, "case")} of the baseline. None counts as fixed.`),
      unfinished > 0 &&
        warning(
          prose(`Triage has not finished ${counted(unfinished, "finding")}. A larger \`--budget\` gets further.`),
        ),
    ],
    search: "op, kernel or text",
    body: [
      shown.length
        ? table("findings", ["Finding", "Kind", "Failed", "Script"], shown, findingRow, { classes: ".findings" })
        : empty(all.length ? "No finding matches." : "No failure to triage."),
      TRIAGE.baseline && fixedSection(words),
      entriesSection(words),
    ],
  };
}

function findingRow(finding) {
  return tableRow(
    [
      el("a.wrap", { href: findingHref(finding) }, `${finding.rank}. `, prose(finding.title)),
      el("small.wrap", prose(finding.explanation.join(" "))),
    ],
    [
      finding.kind,
      el("div", counted(finding.failures, "case"), el("small.wrap", `in ${someOf(finding.ops)}`)),
      finding.confirmed ? "seen to fail" : soft("not confirmed"),
    ],
  );
}

function someOf(ops, most = 3) {
  const shown = ops.slice(0, most).join(", ");
  return ops.length > most ? `${shown} and ${number(ops.length - most)} more` : shown;
}

function fixedSection(words) {
  const fixed = Object.entries(TRIAGE.fixed).filter(([op]) => holdsAll(words, op));
  const name = (op) =>
    DETAIL_FILES.has(`op ${op}`) ? el("a.name.wrap", { href: href({ view: "op", op }) }, op) : el("span.name.wrap", op);
  const row = ([op, count]) => tableRow(name(op), [number(count)]);
  return [
    el("h2", "Fixed", el("small", "Cases that failed in the baseline, and pass now.")),
    fixed.length
      ? table("fixed", ["Op", "Cases"], fixed, row, { first: FIRST_GROUPS, classes: ".news" })
      : empty("None."),
  ];
}

function entriesSection(words) {
  const entries = TRIAGE.entries_to_remove.filter((each) => holdsAll(words, each.ops, each.reason));
  const row = (entry) =>
    tableRow(
      [el("span.name.wrap", entry.place), el("small.wrap", entry.reason)],
      [el("span.name.wrap", entry.ops.join(", ")), number(entry.passed)],
    );
  const meaning = "Every case of these passed on this platform. `mpsdiff xfail update` proposes the edits.";
  return [
    el("h2", "Xfail entries that can go", el("small", prose(meaning))),
    TRIAGE.inherited && el("p.soft", `${TRIAGE.inherited}.`),
    entries.length
      ? table("entries", ["Entry", "Ops", "Passed"], entries, row, { first: FIRST_GROUPS, classes: ".news" })
      : empty("None."),
  ];
}

function findingView(at) {
  const finding = FINDINGS.get(at.id);
  if (!finding) return notice(at.id ?? "No finding", "This triage has no such finding. Each triage numbers them anew.");
  const detail = finding.detail ?? detailOf(`finding ${finding.folder}`);
  const title = `Finding ${finding.rank}`;
  if (typeof detail === "string") return notice(title, detail);
  const sentences = [
    ...finding.explanation,
    finding.kernel && `The first kernel that goes wrong is \`${finding.kernel}\`.`,
    ...finding.appearances.map((each) => `With torch ${each.torch} (\`${each.python}\`): ${each.verdict}.`),
    finding.confirmed && "The script was run, and fails.",
  ];
  return {
    title,
    head: [el("h1.sentence", prose(finding.title)), el("p.soft", `${title}, on ${TRIAGE.platform}`)],
    body: el(
      "div.reading",
      el(
        "ul",
        sentences.filter(Boolean).map((sentence) => el("li", prose(sentence))),
      ),
      finding.notes.map((note) => warning(prose(note))),
      failedCases(finding),
      detail.files.map((file) => fileSection(file, finding)),
    ),
  };
}

function failedCases(finding) {
  const listed = finding.listed > 0 && `, of which ${number(finding.listed)} are in an xfail list`;
  const link = ({ op, cases, example }) =>
    el(
      "a.tag",
      { href: href({ view: "op", op, finding: finding.folder, case: example }) },
      el("b.name", op),
      ` ${counted(cases, "case")}`,
    );
  return [
    el("h2", "Failed cases ", soft(number(finding.failures), listed)),
    finding.in_report?.length ? el("div.row", finding.in_report.map(link)) : el("p", `In ${finding.ops.join(", ")}.`),
  ];
}

function fileSection({ name, text, nodes, is_cut }, finding) {
  const role = FILE_ROLES.find(([pattern]) => pattern.test(name))?.[1];
  const path = [TRIAGE.folder, ...[finding.folder, name].map(encodeURIComponent)].join("/");
  const hasText = text !== undefined;
  const buttons = hasText && !is_cut && (nodes ? draftButtons(text) : copyButton(text));
  return fold(
    name,
    name === "repro.py" || name === "issue.md",
    el("h2", el("span.file", name), " ", soft(role)),
    el("div.row.actions", buttons, el("a", { href: path }, "Open the file")),
    is_cut && warning("This is only its beginning."),
    hasText && (nodes ? el("article.card", nodes.map(built)) : el("pre.file", text)),
    hasText && !name.endsWith(".txt") && terms(text, text),
  );
}

/** A tracker takes a title and a body. The body is Markdown, and the title plain text. */
function draftButtons(markdown) {
  const [, title, body] = markdown.match(/^# (.*)\n+([^]*)/) ?? [];
  if (!title) return copyButton(markdown);
  return [copyButton(title.replace(/\\(\W|_)/g, "$1"), "Copy the title"), copyButton(body, "Copy the body")];
}

/** A node is text, or a tag and its children. */
function built(node) {
  if (typeof node === "string") return node;
  const [name, ...children] = node;
  const element = el(name, children.map(built));
  return name === "table" ? el("div.sheet", element) : element;
}
