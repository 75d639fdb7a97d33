// The drawer with one record. It has an entry in the browser's history, so Back closes it and Forward opens it again.
import { here, hereWith, NO_DRAWER, remember } from "../app/links.js";
import { openDialog } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { failure, loading } from "../ui/parts.js";
import { keyDetail, recordDetail } from "./detail.js";

/** The state of an entry whose predecessor is the same view without a drawer. */
const OVER_VIEW = "drawer";

/** @typedef {(what: { record: string } | { key: string }) => Promise<void>} OpenDrawer */

/**
 * Shows the record that the address names, until the signal aborts.
 * @type {(topic: string, signal: AbortSignal) => OpenDrawer}
 */
export function recordDrawer(topic, signal) {
  /** @type {HTMLDialogElement | undefined} */
  let dialog;
  /** @type {Promise<unknown> | undefined} Going back takes a moment, and would undo an entry that is added in it. */
  let goingBack;

  const onClosed = () => {
    if (!dialog || dialog.open) return;
    dialog = undefined;
    if (history.state !== OVER_VIEW) return remember(NO_DRAWER);
    goingBack = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    history.back();
  };

  const follow = () => {
    dialog?.close();
    dialog = undefined;
    const { query } = here();
    const [key, record] = [query.get("key"), query.get("record")];
    const detail = key ? keyDetail(topic, key, signal) : record && recordDetail(topic, record, signal);
    if (!detail) return;
    const body = h("div", { class: "record" }, loading());
    dialog = openDialog(detail.title, "drawer", body);
    dialog.addEventListener("close", onClosed, { signal });
    void detail.content.catch((error) => failure(error)).then((content) => patch(body, content));
  };

  addEventListener("hashchange", follow, { signal });
  follow();
  return async (what) => {
    // A dialog's close event may still be on its way.
    onClosed();
    await goingBack;
    history.pushState(OVER_VIEW, "", hereWith({ ...NO_DRAWER, ...what }));
    follow();
  };
}
