// The reader's place in a view: how far it is scrolled, what has the focus, and what is unfolded.
const main = document.querySelector("main");
const HEADROOM = 70; // pixels that a table's heading may cover
const newPlace = () => ({ rows: {}, folds: {} }); // each by the name of its table or fold
let place = newPlace();

/** A browser may bar its storage, and then a value lasts only until the page is left. */
function storage(kind) {
  const values = new Map();
  return {
    get(key) {
      try {
        return values.get(key) ?? window[kind].getItem(`mpsdiff ${key}`);
      } catch {
        return null;
      }
    },
    set(key, value) {
      values.set(key, value);
      try {
        window[kind].setItem(`mpsdiff ${key}`, value);
      } catch {
        // It is barred, or full.
      }
    },
  };
}

const places = storage("sessionStorage"); // by entry of the browser's history
const controls = () => [...main.querySelectorAll("a, button, summary, select")];

function savePlace(entry) {
  const focus = controls().indexOf(document.activeElement);
  places.set(entry, JSON.stringify({ ...place, focus, scroll: scrollY }));
}

const savedPlace = (entry) => JSON.parse(places.get(entry));

function returnToPlace() {
  scrollExactly(place.scroll);
  (controls()[place.focus] ?? main).focus({ preventScroll: true });
}

/** Leaves room below a view that has become too short for it. */
function scrollExactly(y) {
  main.style.minHeight = y > 0 ? `${y + innerHeight - main.offsetTop}px` : "";
  scrollTo(0, y);
}

/** The top of the view, or its open row. */
function startAtTheTop() {
  scrollExactly(0);
  const opened = main.querySelector("tr.chosen a");
  if (opened) scrollExactly(opened.getBoundingClientRect().top - HEADROOM);
  (opened ?? main).focus({ preventScroll: true });
}

/** Gives a function that, after a redraw, puts what has the focus back where it is on the screen now. */
function holdStill() {
  const held = document.activeElement;
  const top = held.getBoundingClientRect().top;
  const scroll = scrollY;
  return () => {
    const again = main.contains(document.getElementById(held.id)) && document.getElementById(held.id);
    if (again) scrollExactly(scrollY + again.getBoundingClientRect().top - top);
    else scrollTo(0, scroll);
    (again || main).focus({ preventScroll: true });
    if (again && again.closest("tr.chosen")) reveal(again.closest("tr"));
  };
}

/** Shows as much of what a row has opened as fits below it. */
function reveal(row) {
  const hidden = (row.nextElementSibling ?? row).getBoundingClientRect().bottom - innerHeight;
  const room = row.getBoundingClientRect().top - HEADROOM;
  scrollBy(0, Math.max(Math.min(hidden, room), 0));
}

/** A <details> that stays as the reader leaves it. */
function fold(name, startsOpen, summary, ...content) {
  const click = () => (place.folds[name] = !node.open);
  const isOpen = place.folds[name] ?? startsOpen;
  const node = el(
    "details",
    { open: isOpen ? "" : null, "data-name": name },
    el("summary", { click }, summary),
    content,
  );
  return node;
}

/** Moves the focus a row down or up, from wherever it is; or, if that is out of sight, to the first row in sight. */
function stepRow(isDown) {
  const links = [...main.querySelectorAll("tbody > tr > th")]
    .filter((head) => !head.closest("details:not([open])"))
    .map((head) => head.querySelector("a"))
    .filter(Boolean);
  const active = document.activeElement;
  const { top, bottom } = active.getBoundingClientRect();
  if (active === main || !main.contains(active) || bottom < 0 || top > innerHeight) {
    links.find((link) => link.getBoundingClientRect().top >= HEADROOM)?.focus();
    return;
  }
  const side = isDown ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = links.filter(
    (link) => active.compareDocumentPosition(link) & side && !link.closest("tr").contains(active),
  );
  beyond.at(isDown ? 0 : -1)?.focus();
}
