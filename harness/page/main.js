// Draws the view that the address names, and handles keys and the theme.
const TABS = [...VIEWS.keys()].filter((name) => VIEWS.get(name).tab);
const searchBox = document.getElementById("q");
const FILTER_NAMES = ["q", "platform", "dtype", "check", "state", "kind", "finding", "support", "differ"];
let drawn = {}; // the address of what is on the screen
let entry; // names the current entry of the browser's history
let settle = null; // sets the scroll and the focus, once the view has loaded
let tabFilters = {}; // those of the last view with a tab, for the other tabs to keep

function fill(id, ...children) {
  document.getElementById(id).replaceChildren(...el("div", children).childNodes);
}

function draw() {
  const at = (drawn = route());
  const { tab, under, draw: drawView } = VIEWS.get(at.view);
  const view = drawView(at);
  if (tab) tabFilters = { platform: at.platform, dtype: at.dtype };
  document.title = `${view.title} · mpsdiff`;
  drawTabs(under ?? at.view);
  fill("head", view.head);
  drawFilters(view, at);
  fill("body", view.body);
  if (view.isLoading) return;
  settle();
  settle = null;
}

function drawTabs(current) {
  const link = (view) =>
    el(
      "a",
      { href: href({ view, ...tabFilters }), "aria-current": view === current ? "page" : null },
      VIEWS.get(view).tab,
    );
  document.querySelector("nav").replaceChildren(...TABS.map(link));
}

/** The search box is never replaced, since a phone would then put its keyboard away. */
function drawFilters({ search, selects }, at) {
  const click = () => setFilters(Object.fromEntries(FILTER_NAMES.map((name) => [name, null])));
  const isFiltered = FILTER_NAMES.some((name) => at[name]);
  document.getElementById("filters").hidden = !search;
  searchBox.placeholder = search ?? "";
  if (searchBox.value !== (at.q ?? "")) searchBox.value = at.q ?? "";
  fill("selects", selects, isFiltered && el("button.plain", { type: "button", click }, "Clear filters"));
}

function redraw() {
  settle ??= holdStill();
  draw();
}

function drawIfWaiting() {
  if (settle) draw();
}

/** An address that is pasted may open a case far from where the reader is. */
function isWithinTheView(at) {
  const opensAnotherCase = at.case && at.case !== drawn.case && document.activeElement.id !== `case ${at.case}`;
  return ["view", "op", "id"].every((name) => at[name] === drawn[name]) && !opensAnotherCase;
}

/** After a link, Back, Forward or a reload. */
function arrive() {
  if (entry && !settle) savePlace(entry);
  entry = history.state?.entry ?? String(Math.random());
  history.replaceState({ entry }, "");
  const at = route();
  const saved = savedPlace(entry);
  if (saved) {
    place = saved;
    settle = returnToPlace;
  } else if (isWithinTheView(at)) {
    settle ??= holdStill();
  } else {
    place = newPlace();
    settle = startAtTheTop;
  }
  draw();
}

function onKeyInSearch(event) {
  if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Escape") setFilters({ q: null });
  main.focus({ preventScroll: true });
  if (event.key === "Enter") stepRow(true);
}

function onKey(event) {
  if (event.metaKey || event.ctrlKey || event.altKey || event.target.matches?.("input, select")) return;
  if (event.key === "/") searchBox.focus();
  else if (event.key === "j" || event.key === "k") stepRow(event.key === "j");
  else if (TABS[event.key - 1]) location.hash = href({ view: TABS[event.key - 1], ...tabFilters });
  else return;
  event.preventDefault();
}

/** The theme is the system's, until the reader picks the other one. */
function setUpTheme() {
  const preferences = storage("localStorage");
  const darkness = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (darkness.matches ? "dark" : "light");
  const root = document.documentElement;
  const apply = () => (root.dataset.theme = preferences.get("theme") || systemTheme());
  document.getElementById("theme").onclick = () => {
    const other = root.dataset.theme === "dark" ? "light" : "dark";
    preferences.set("theme", other === systemTheme() ? "" : other);
    apply();
  };
  darkness.onchange = apply;
  apply();
}

searchBox.addEventListener("input", () => setFilters({ q: searchBox.value }));
searchBox.addEventListener("keydown", onKeyInSearch);
// Safari does not give the focus to what is clicked, and the reader's place goes by the focus.
main.addEventListener("click", ({ target }) => target.closest("a, button")?.focus({ preventScroll: true }), true);
addEventListener("keydown", onKey);
addEventListener("hashchange", arrive);
addEventListener("pagehide", () => settle || savePlace(entry));
history.scrollRestoration = "manual";
setUpTheme();
arrive();
