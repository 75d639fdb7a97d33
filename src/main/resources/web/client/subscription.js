/** @import { Consumer } from "./consumer.js" */
/** @import { Subscription } from "./types.js" */

/**
 * The public interface of a consumer.
 * @param {Consumer} consumer
 * @returns {Subscription}
 */
export function subscriptionOf(consumer) {
  const records = consumer.records();
  return {
    [Symbol.asyncIterator]: () => records,
    ready: consumer.ready.promise,
    commit: (record) => consumer.commit(record),
    close: () => consumer.close(),
    get cursor() {
      return consumer.cursor;
    },
    get caughtUp() {
      return consumer.caughtUp;
    },
    get unevaluated() {
      return consumer.unevaluated;
    },
    get role() {
      return consumer.role;
    },
    get partitions() {
      return consumer.role === null || consumer.role === "active" ? consumer.partitions : [];
    },
  };
}
