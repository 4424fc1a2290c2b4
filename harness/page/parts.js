// What every view is built from. Text reaches the page only as text nodes, never as markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "polyline", "circle", "text", "title"]);

/**
 * name -> {tab, under, draw}. A view has a `tab` of its own, or lies `under` another's.
 * `draw(at)` gives {title, head, search, selects, body, isLoading}; `search` is the box's hint.
 */
const VIEWS = new Map();

/** el("a.name.wrap", {href}, ...children); the attributes may be left out, and so may a false child. */
function el(selector, ...rest) {
  const [name, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value != null) node.setAttribute(key, value);
  }
  for (const child of rest.flat(Infinity)) if (child) node.append(child);
  return node;
}

const number = new Intl.NumberFormat("en-US").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const when = (stamp) => `${stamp.slice(0, 10)} ${stamp.slice(11, 16)}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const distinct = (values) => [...new Set(values)];
const dotted = (...texts) => texts.filter(Boolean).join(" · ");
const soft = (...children) => el("span.soft", children);
const nothing = () => el("span.soft.nothing", "–");
const empty = (...children) => el("div.sheet.empty", children);
const warning = (...children) => el("p.warning", "⚠ ", children);

/** A case id, whose lines break between its steps. */
const breakable = (id) => id.split("/").map((step, index) => [index > 0 && ["/", el("wbr")], step]);

/** A sentence with names between backquotes. */
const prose = (text) => text.split("`").map((piece, index) => (index % 2 ? el("code", breakable(piece)) : piece));

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const TERMS = [
  [/\breference\b/, "The reference is the same call on the CPU."],
  [/\breferee\b/, "The referee is the same call on the CPU in float64. It decides when the device and the CPU differ."],
  [/\bbound\b/, "The bound is the largest error that rounding explains."],
];
const GUARD_NUMBER = new RegExp(`(^|[^\\w.])${DATA.guard}(\\.0*)?($|[^\\w.])`);
const GUARD_TERM =
  `${DATA.guard} is the guard value, which fills the memory around and between an operand's elements. ` +
  "A result that holds it comes from the wrong address, or was never written.";

/** Explains the harness's own words in `text`, and the guard value if `values` hold it. */
function terms(text, values = "") {
  const sentences = TERMS.filter(([word]) => word.test(text)).map(([, sentence]) => sentence);
  if (GUARD_NUMBER.test(values) || /\bguard/.test(text)) sentences.unshift(GUARD_TERM);
  return (
    sentences.length > 0 &&
    el(
      "div.terms",
      sentences.map((sentence) => el("small", sentence)),
    )
  );
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page from a plain http host has no clipboard, but may still copy what is selected.
    const box = el("textarea.unseen", text);
    document.body.append(box);
    box.select();
    const isCopied = document.execCommand("copy");
    box.remove();
    return isCopied;
  }
}

function copyButton(text, label = "Copy") {
  const click = async ({ target }) => {
    target.textContent = (await copy(text)) ? "Copied" : "Cannot copy here";
    target.focus({ preventScroll: true });
    setTimeout(() => (target.textContent = label), 2000);
  };
  return el("button", { type: "button", click }, label);
}
