// What the user may do, as the broker's authorizer reports it. Pages ask `may` for each thing that they offer.
/** @import { Operation, Rights } from "./types.js" */
import { changes, describeRights } from "./api.js";
import { sleep } from "./poll.js";

const REFRESH_MS = 3000;
/** The names go into a URL, so many take several requests. */
const NAMES_A_REQUEST = 50;

/** @typedef {"cluster" | "topic" | "group"} Kind */
/** @typedef {{ topic: string[], group: string[] }} Names */

/** @type {Rights | undefined} */
let known;
/** @type {PageRights | undefined} None while the server lets everybody do everything. */
let current;

/**
 * Whether the user may do this on the cluster, on the named topic or group, or without a name on at least one.
 * For a name that `followRights` was not given, it is false until the broker has answered. The page's figures are then
 * refreshed, so ask about such a name where those are shown.
 * @type {(operation: Operation, kind: Kind, name?: string) => boolean}
 */
export const may = (operation, kind, name) => current?.may(operation, kind, name) ?? true;

/** Whether the server asks who the user is. */
export const isEnforced = () => current !== undefined;

/**
 * Keeps one page's rights fresh, and resolves when the page can be built.
 * @param {Names} names
 * @param {AbortSignal} signal
 * @param {() => void} redraw Builds the page anew, when a right that it asked about has changed.
 */
export async function followRights(names, signal, redraw) {
  const page = (current = new PageRights(names, signal));
  if (!page.isKnown) await page.load();
  void page.follow(redraw);
}

class PageRights {
  /** @type {Map<string, { answer: boolean | undefined, ask: () => boolean | undefined }>} What the page was told. */
  #told = new Map();
  #wake = new AbortController();
  #prepared;
  #names;
  #signal;

  /**
   * @param {Names} names
   * @param {AbortSignal} signal
   */
  constructor(names, signal) {
    this.#prepared = names;
    this.#names = { topic: new Set(names.topic), group: new Set(names.group) };
    this.#signal = signal;
  }

  get isKnown() {
    const { topic, group } = this.#prepared;
    const lists = [...topic.map((name) => allowed("topic", name)), ...group.map((name) => allowed("group", name))];
    return known && lists.every(Boolean);
  }

  /** @type {(operation: Operation, kind: Kind, name?: string) => boolean} */
  may(operation, kind, name) {
    const ask = () => allowed(kind, name)?.includes(operation);
    const isLate = kind !== "cluster" && name !== undefined && !this.#prepared[kind].includes(name);
    if (isLate && !this.#names[kind].has(name)) {
      this.#names[kind].add(name);
      this.#wake.abort();
    }
    const answer = isLate ? ask() : Boolean(ask());
    const question = `${operation} ${kind} ${name}`;
    if (this.#told.get(question)?.answer === undefined) this.#told.set(question, { answer, ask });
    return Boolean(answer);
  }

  /** If the broker cannot be asked, the last answer stands, and the page says so itself. */
  async load() {
    this.#wake = new AbortController();
    const answer = await loadAll([...this.#names.topic], [...this.#names.group], this.#signal).catch(() => known);
    if (!this.#signal.aborted) known = answer;
  }

  /** @param {() => void} redraw */
  async follow(redraw) {
    for (;;) {
      await sleep(REFRESH_MS, AbortSignal.any([this.#signal, this.#wake.signal]));
      if (this.#signal.aborted) return;
      if (document.hidden && !this.#wake.signal.aborted) continue;
      await this.load();
      if (this.#signal.aborted) return;
      const outdated = [...this.#told.values()].filter(({ answer, ask }) => Boolean(answer) !== Boolean(ask()));
      if (outdated.some(({ answer }) => answer === undefined)) changes.dispatchEvent(new Event("change"));
      // Not under a form, which would be lost with all that was typed.
      if (outdated.some(({ answer }) => answer !== undefined) && !document.querySelector("dialog")) redraw();
    }
  }
}

/** @type {(kind: Kind, name?: string) => Operation[] | undefined} */
function allowed(kind, name) {
  if (kind === "cluster") return known?.cluster;
  if (name === undefined) return kind === "topic" ? known?.anyTopic : known?.anyGroup;
  const byName = known?.[`${kind}s`] ?? {};
  return Object.hasOwn(byName, name) ? byName[name] : undefined;
}

/** @type {(topics: string[], groups: string[], signal: AbortSignal) => Promise<Rights>} */
async function loadAll(topics, groups, signal) {
  const first = await describeRights(topics.splice(0, NAMES_A_REQUEST), groups.splice(0, NAMES_A_REQUEST), signal);
  if (topics.length + groups.length === 0) return first;
  const rest = await loadAll(topics, groups, signal);
  return { ...first, topics: { ...first.topics, ...rest.topics }, groups: { ...first.groups, ...rest.groups } };
}
