/** @import { Feed } from "./feed.js" */
/** @import { Subscription } from "./types.js" */

/**
 * The part of a feed that a page may use.
 * @param {Feed} feed
 * @returns {Subscription}
 */
export function subscriptionOf(feed) {
  const records = feed.records();
  return {
    [Symbol.asyncIterator]: () => records,
    ready: feed.ready.promise,
    commit: (record) => feed.commit(record),
    close: () => feed.close(),
    get cursor() {
      return feed.cursor;
    },
    get caughtUp() {
      return feed.caughtUp;
    },
    get role() {
      return feed.role;
    },
    get partitions() {
      return feed.role === null || feed.role === "active" ? feed.partitions : [];
    },
  };
}
