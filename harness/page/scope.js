// The platforms, dtypes and ops that the address lets through, by its filters and by the words of its search.
const PLATFORMS = DATA.platforms;
const EVERY_COLUMN = [...PLATFORMS.keys()];
const DTYPE_NAMES = new Map([
  ...DATA.dtypes.map((dtype) => [dtype, dtype]),
  ["fp32", "float32"],
  ["fp16", "float16"],
  ["bf16", "bfloat16"],
]);

const nameOf = (platform) => `${platform.title}, ${platform.subtitle}`;
const isOp = (name) => DETAIL_FILES.has(`op ${name}`);
const keyOf = (column) => PLATFORMS[column].key;

/** Its title, where that tells it from the others. */
function shortName(platform) {
  const isAlone = PLATFORMS.filter((each) => each.title === platform.title).length === 1;
  return isAlone ? platform.title : nameOf(platform);
}

let squaresByOp;

/** op -> its squares. There are tens of thousands, which the first screen does not need. */
function allOps() {
  const { columns, data } = DATA.squares;
  const named = (row) => {
    const square = {};
    for (let at = 0; at < columns.length; at++) square[columns[at]] = row[at];
    return square;
  };
  return (squaresByOp ??= groupBy(data.map(named), (square) => square.op));
}

/** A link gives a column's key, or if it is an old one its position. The key may be from before an update. */
function platformsNamed(key) {
  if (!key) return { columns: EVERY_COLUMN };
  const exact = EVERY_COLUMN.find((column) => key === keyOf(column) || key === String(column));
  if (exact !== undefined) return { columns: [exact], key: keyOf(exact) };
  const lastingPart = (text) => text.split("@")[0];
  const heirs = EVERY_COLUMN.filter((column) => lastingPart(keyOf(column)) === lastingPart(key));
  const shown = heirs.length ? heirs.map((column) => nameOf(PLATFORMS[column])).join(" and ") : "every platform";
  return {
    columns: heirs.length ? heirs : EVERY_COLUMN,
    key: heirs.length === 1 ? keyOf(heirs[0]) : key,
    remark: warning("This link is for ", el("code", key), `, which this report lacks. It shows ${shown}.`),
  };
}

/** A version may be given in part: `26` names macOS 26.0, but not 260. */
function namesPlatform(word, column) {
  const isNamed = (token) =>
    token === word || (/\d/.test(word) && token.startsWith(word) && /\D/.test(token[word.length]));
  return PLATFORMS[column].label
    .toLowerCase()
    .split(/[\s,:()]+/)
    .some(isNamed);
}

/** Those that all the words name, as for `macos 26`; or else any of them, as for `15.1 26.0`. */
function columnsNamed(words, columns) {
  const byAll = columns.filter((column) => words.every((word) => namesPlatform(word, column)));
  return byAll.length ? byAll : columns.filter((column) => words.some((word) => namesPlatform(word, column)));
}

function scopeOf(at) {
  const platform = platformsNamed(at.platform);
  const words = searchWords(at);
  const dtypeWords = words.filter((word) => DTYPE_NAMES.has(word));
  const platformWords = words.filter((word) => !isOp(word) && EVERY_COLUMN.some((each) => namesPlatform(word, each)));
  const textWords = words.filter((word) => !dtypeWords.includes(word) && !platformWords.includes(word));
  const columns = columnsNamed(platformWords, platform.columns);
  const isSought = (op, dtype) => dtypeWords.some((word) => DTYPE_NAMES.get(word) === dtype || word === op);
  return {
    columns,
    remark: platform.remark,
    filters: { platform: platform.key, dtype: at.dtype }, // for links to carry on
    hasDtype: (op, dtype) => (!at.dtype || dtype === at.dtype) && (!dtypeWords.length || isSought(op, dtype)),
    hasText: (...texts) => holdsAll(textWords, ...texts),
    dtypes: at.dtype ? [at.dtype] : dtypeWords.map((word) => DTYPE_NAMES.get(word)),
    isSearch: textWords.length > 0,
  };
}

const SEARCH_HINT = "gelu float16, or 26.0";

const platformSelect = (scope) =>
  select(
    "platform",
    "Platform",
    scope.filters.platform,
    "all",
    PLATFORMS.map((each) => [each.key, nameOf(each)]),
  );

const dtypeSelect = (at, dtypes = DATA.dtypes) => select("dtype", "Dtype", at.dtype, "all", choices(dtypes));

const platformHeads = (columns) =>
  columns
    .map((column) => PLATFORMS[column])
    .map((platform) =>
      el(
        "th",
        { scope: "col", title: platform.label, "data-label": shortName(platform) },
        platform.title,
        el("small", platform.subtitle, platform.is_baseline && ", the baseline"),
      ),
    );

function caseHref(id) {
  const [op, , dtype] = id.split("/");
  return href({ view: "op", op, dtype, case: id });
}

/** A search for a whole case id, as pasted from a terminal, leads to that case. */
function linkToSoughtCase(at) {
  const id = at.q?.trim() ?? "";
  const [op, , dtype] = id.split("/");
  return dtype && isOp(op) && [" ", el("a", { href: caseHref(id) }, "Open this case"), "."];
}
