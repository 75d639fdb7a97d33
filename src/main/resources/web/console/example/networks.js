// Shows a view of the topic "quakes": for each key, which is a seismic network, the newest record if it matches.
/** @import { StoredRecord, View, ViewSnapshot } from "../../millrace.js" */
import { connect } from "../../millrace.js";
import { byId, chosenFilter, element, explain, slider, strength } from "./page.js";

const MOST_CARDS = 200;
const STATUSES = { loading: "Loading…", live: "Live", stale: "Reconnecting…", closed: "" };

const client = connect();
/** @type {View | undefined} */
let current;
/** A record that has not changed is the same object, so it keeps its card. @type {WeakMap<StoredRecord, Node>} */
const cards = new WeakMap();

function follow() {
  void current?.close();
  const view = (current = client.view("quakes", { filter: chosenFilter() }));
  view.subscribe((networks) => {
    if (view !== current) return;
    show(networks);
    if (networks.error) setTimeout(() => view === current && follow(), 1000);
  });
}

/** @param {ViewSnapshot} networks */
function show(networks) {
  const size = networks.status === "live" ? `: ${networks.size} network${networks.size === 1 ? "" : "s"}` : "";
  byId("status").textContent = networks.error ? explain(networks.error) : STATUSES[networks.status] + size;

  /** @type {Set<Node>} */
  const wanted = new Set();
  for (const record of networks.values()) {
    const card = cards.get(record) ?? cardOf(record);
    cards.set(record, card);
    if (wanted.add(card).size === MOST_CARDS) break;
  }
  // Cards that stay are not moved, so that only new ones flash.
  const list = byId("networks");
  for (const card of [...list.children]) if (!wanted.has(card)) card.remove();
  [...wanted].forEach((card, at) => card.parentNode || list.insertBefore(card, list.children[at] ?? null));
}

/** @param {StoredRecord} record */
function cardOf({ key = "", value, timestamp }) {
  const size = element("b", strength(value?.mag), Number.isFinite(value?.mag) ? value.mag.toFixed(1) : "–");
  const when = element("time", "", new Date(timestamp).toLocaleTimeString());
  return element("li", "", element("h2", "", key), size, element("p", "", String(value?.place ?? "")), when);
}

slider.onchange = follow;
follow();
