// What is loaded only when it is opened. It comes as a script, since a page opened from a file cannot fetch.
const DETAIL_FILES = new Map(DATA.details);
const LOADING = "Loading…";
const details = new Map(); // "op NAME" or "finding FOLDER" -> its detail, or the text to show instead

function receiveDetail(detail) {
  details.set(detail.key, detail);
  drawIfWaiting();
}

function detailOf(key) {
  if (!details.has(key)) {
    const src = `cases/${DETAIL_FILES.get(key)}`;
    const error = () => {
      details.set(key, `Cannot load ${src}. Reload the page, and keep index.html with its folder.`);
      drawIfWaiting();
    };
    details.set(key, LOADING);
    document.head.append(el("script", { src, error }));
  }
  return details.get(key);
}

/** A view that has only this to say. */
const notice = (title, text) => ({ title, head: el("h1", title), body: empty(text), isLoading: text === LOADING });
