import { becomes } from "./console.js";

/** Gives numbers from 0 up to `limit`, the same for the same seed. */
export function seededRandom(seed) {
  let state = seed;
  return (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
}

/** A view's or a snapshot's values as a plain object. */
export function valuesOf(view) {
  return Object.fromEntries([...view].map(([key, record]) => [key, record.value]));
}

export function holds(view, expected) {
  return becomes(() => valuesOf(view), expected);
}

/** The loop of the docs' dashboard, in the background. */
export function dashboard(subscription, rows = {}) {
  const ended = (async () => {
    for await (const { key, value } of subscription) {
      if (value === undefined) delete rows[key];
      else rows[key] = value;
    }
  })();
  // Most loops end by the abort that follows their test.
  ended.catch(() => {});
  return { rows, ended };
}

/** Random writes and deletions of orders, and the state that they leave. */
export class Orders {
  static OPEN = 'value.status == "open"';
  #state = {};
  #writes = 0;
  #random;
  #keys;

  constructor(random, keys) {
    this.#random = random;
    this.#keys = keys;
  }

  /** Records that the caller must write, in order. */
  next(count) {
    const statuses = ["open", "open", "paid", undefined];
    return Array.from({ length: count }, () => this.#set(`o${this.#random(this.#keys)}`, statuses[this.#random(4)]));
  }

  remove(keys) {
    return keys.map((key) => this.#set(key));
  }

  get all() {
    return Object.fromEntries(Object.entries(this.#state).filter(([, value]) => value));
  }

  get open() {
    return Object.fromEntries(Object.entries(this.all).filter(([, value]) => value.status === "open"));
  }

  #set(key, status) {
    this.#state[key] = status && { status, write: ++this.#writes };
    return { key, value: this.#state[key] };
  }
}

/** Settings with which compaction soon removes replaced records and tombstones. */
export const EAGER_COMPACTION = {
  "cleanup.policy": "compact",
  "segment.ms": "1",
  "min.cleanable.dirty.ratio": "0",
  "delete.retention.ms": "0",
};
