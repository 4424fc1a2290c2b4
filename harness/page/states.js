// States as tags, and what they mean.
const STATES = Object.keys(DATA.words.states);
const meaningOf = (state) => DATA.words.states[state][2];
const rankOf = (items) => Math.min(...items.map((item) => STATES.indexOf(item.state)));
const stateSelect = (at) => select("state", "State", at.state, "any", choices(STATES));

function tag(state, text, link, words = DATA.words.states) {
  const [mark, name, meaning] = words[state];
  return el(`${link ? "a" : "span"}.tag.${state}`, { href: link, title: meaning }, `${mark} ${text ?? name}`);
}

/** A tag for each state that the counts hold. */
function tags(counts, linkTo) {
  const count = (state) => counts[state === "pass" ? "passed" : state];
  const present = STATES.filter((state) => count(state) || counts.states?.has(state));
  const text = (state) => (count(state) ? `${number(count(state))} ${state}` : state);
  if (!present.length) return nothing();
  return el(
    "div.row",
    present.map((state) => tag(state, text(state), linkTo(state))),
  );
}

function totalOf(squares) {
  const counts = DATA.counts.map((name) => [name, sum(squares.map((square) => square[name]))]);
  return { ...Object.fromEntries(counts), states: new Set(squares.map((square) => square.state)) };
}

const onColumn = (squares, column) => squares.filter((square) => square.platform === column);

/** A cell of tags for each column. Each links to its cases. */
function squareCells(op, dtype, squares, columns) {
  return columns.map((column) =>
    tags(totalOf(onColumn(squares, column)), (state) =>
      href({ view: "op", op, dtype, platform: keyOf(column), state }),
    ),
  );
}

/** A phone shows no tooltip, so each view spells its tags out. */
const legend = (states, words = DATA.words.states) =>
  el(
    "div.legend",
    states.map((state) => el("div", tag(state, null, null, words), " ", words[state][2])),
  );

/** Of the states that occur in the report. */
const statesLegend = () =>
  legend(STATES.filter((state) => state === "pass" || PLATFORMS.some((platform) => platform.totals[state])));
