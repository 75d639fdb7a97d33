// A view's whole state is in the address, after the #, so that it can be shared and needs nothing of a proxy.

/** @typedef {Record<string, string | number | null | undefined>} Query Empty values are left out. */

/** The state that says which record is open over a view. */
export const NO_DRAWER = { record: "", key: "" };

/**
 * @param {string[]} path
 * @param {Query} [query]
 */
export function href(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${path.map(encodeURIComponent).join("/")}${search && "?"}${search}`;
}

export function here(hash = location.hash) {
  const [, path, search] = hash.match(/^#?\/?([^?]*)\??(.*)$/) ?? [];
  return { path: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(search) };
}

/**
 * The link to this view with some of its state changed.
 * @param {Query} changes
 */
export function hereWith(changes, hash = location.hash) {
  const { path, query } = here(hash);
  return href(path, { ...Object.fromEntries(query), ...changes });
}

/**
 * Notes a change that the page has already shown.
 * @param {Query} changes
 */
export function remember(changes) {
  history.replaceState(history.state, "", hereWith(changes));
}

/**
 * Opens the view afresh, even if it is the present one.
 * @param {string} link
 */
export function go(link) {
  if (link === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = link;
}

/**
 * Calls the listener when the address changes, unless only a record opens or closes over the same view.
 * @param {() => void} listener
 */
export function onNewView(listener) {
  /** @param {string} url */
  const viewOf = (url) => hereWith(NO_DRAWER, new URL(url).hash);
  /** @param {string} url */
  const stateOf = (url) => hereWith({}, new URL(url).hash);
  addEventListener("hashchange", ({ oldURL, newURL }) => {
    if (!oldURL || viewOf(oldURL) !== viewOf(newURL) || stateOf(oldURL) === stateOf(newURL)) listener();
  });
}

/** @param {string} segment */
function decode(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
