// The small pieces that every page is made of.
/** @import { Attributes, Content } from "./dom.js" */
import { codeOf, messageOf, passes } from "../app/api.js";
import { href } from "../app/links.js";
import { poll } from "../app/poll.js";
import { h, patch } from "./dom.js";
import { visible } from "./format.js";
import { spaced } from "./spaces.js";

/** @typedef {"good" | "warn" | "bad" | "info" | "plain"} Tone */

/** @type {Record<string, string>} */
const FAILURES = {
  unreachable: "No connection",
  unavailable: "Not known just now",
  unknown_topic: "There is no such topic",
  unknown_subject: "There is no such subject",
  unknown_group: "There is no such group",
  unknown_pipe: "There is no such pipe",
  no_audit: "There is no audit trail",
  registry_off: "The schemas are in another registry",
  forbidden: "Not allowed",
};

/** @type {(tone: Tone, text: Content, title?: string) => HTMLElement} */
export const badge = (tone, text, title) => h("span", { class: `badge ${tone}`, title }, text);

/** @type {(...content: Content[]) => HTMLElement} */
export const muted = (...content) => h("span", { class: "muted" }, ...content);

/** @type {(label: Content, onclick: () => unknown, attributes?: Attributes) => HTMLButtonElement} */
export const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

/** @type {(section: string, name: string) => HTMLElement} */
export const nameLink = (section, name) => h("a", { class: "name", href: href([section, name]) }, spaced(name));

/** @type {(title: string, ...content: Content[]) => HTMLElement} */
export const empty = (title, ...content) =>
  h("div", { class: "empty" }, h("h2", {}, title), content.map((each) => each && h("p", {}, each)));

/** @type {(text?: string) => HTMLElement} */
export const loading = (text = "Loading…") =>
  h("div", { class: "empty loading", role: "status" }, h("span", { class: "spinner" }), h("p", {}, text));

/** @type {(error: unknown, ...remedy: Content[]) => HTMLElement} */
export const failure = (error, ...remedy) =>
  h("div", { role: "alert" }, empty(FAILURES[codeOf(error)] ?? "This did not work", messageOf(error), ...remedy));

/** @type {(title: string, ...content: Content[]) => HTMLElement} */
export const card = (title, ...content) =>
  h("section", { class: "card", "aria-label": title }, h("h2", {}, title), ...content);

/**
 * @param {string} title
 * @param {{ parent?: string, beside?: Content, actions?: Content }} [parts] `parent` is a section's title.
 */
export function heading(title, { parent, beside, actions } = {}) {
  return h(
    "header",
    { class: "heading" },
    parent && h("a", { class: "parent", href: href([parent.toLowerCase()]) }, parent),
    h("h1", {}, spaced(title)),
    beside,
    h("div", { class: "actions" }, actions),
  );
}

/** A row of headline figures. */
export function statRow() {
  const element = h("dl", { class: "stats" });
  /** @param {[label: string, value: Content][]} stats */
  const show = (stats) =>
    patch(element, stats.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))));
  return { element, show };
}

/**
 * Shows `content` while what it is about can be loaded, and else why not.
 * @template T
 * @param {AbortSignal} signal
 * @param {{ load: () => Promise<T>, show: (loaded: T) => void, known?: T }} source `known` is shown meanwhile.
 * @param {Content[]} content
 */
export function live(signal, { load, show, known }, ...content) {
  const state = h("div", {}, loading());
  const body = h("div", { class: "stack", hidden: true }, ...content);
  /** @param {T} loaded */
  const reveal = (loaded) => {
    [state.hidden, body.hidden, state.className] = [true, false, ""];
    show(loaded);
  };
  /** @param {unknown} error */
  const fail = (error) => {
    [state.hidden, body.hidden] = [false, true];
    state.className = codeOf(error).startsWith("unknown_") ? "failed gone" : "failed";
    patch(state, failure(error, passes(error) && "Trying again…"));
  };
  if (known) reveal(known);
  void poll(signal, { load, show: reveal, fail });
  return h("div", {}, state, body);
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const place = /** @type {HTMLElement} */ (document.getElementById("toast"));
  place.replaceChildren(h("p", {}, visible(text)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place.replaceChildren(), 4000);
}
