// The address holds the view and its filters: #/view?name=value.
function route() {
  const [name, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [firstView] = VIEWS.keys();
  return { ...Object.fromEntries(new URLSearchParams(query)), view: VIEWS.has(name) ? name : firstView };
}

function href({ view, ...values }) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  const query = String(new URLSearchParams(given)).replace(/%2F|%3A|%2C|%40/g, decodeURIComponent);
  return query ? `#/${view}?${query}` : `#/${view}`;
}

/** Names are taken as they stand in code: `torch.roll`, `F.gelu()`, `aten::mm`, `Tensor.add_`. */
function searchWords(at) {
  const bare = (word) => word.replace(/^(torch\.(ops\.aten\.)?|aten::|f\.)?(tensor\.)?/, "").replace(/[_(),.]+$/, "");
  return (at.q ?? "").toLowerCase().split(/\s+/).map(bare).filter(Boolean);
}

function holdsAll(words, ...texts) {
  const text = texts.join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/** Takes the place of this entry in the browser's history, so that Back leaves the view. */
function setFilters(values) {
  history.replaceState(history.state, "", href({ ...route(), ...values }));
  redraw();
}

/** A filter, for a view's `selects`. `pairs` are [value, text]. */
function select(name, label, chosen, all, pairs) {
  const options = [["", all], ...pairs];
  if (chosen && !pairs.some(([value]) => value === chosen)) options.push([chosen, chosen]);
  return el(
    "label",
    label,
    el(
      "select",
      { id: name, class: chosen ? "set" : null, change: ({ target }) => setFilters({ [name]: target.value }) },
      options.map(([value, text]) => el("option", { value, selected: value === chosen ? "" : null }, text)),
    ),
  );
}

const choices = (values) => values.map((value) => [value, value]);
