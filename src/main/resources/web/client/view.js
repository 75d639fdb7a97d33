/** @import { Key, View } from "./types.js" */
/** @import { ViewConsumer } from "./view-consumer.js" */

/**
 * The public interface of a view. No function needs `this`, since React calls them unbound.
 * @param {ViewConsumer} consumer
 * @returns {View}
 */
export function viewOf(consumer) {
  return {
    ready: consumer.loaded.promise,
    subscribe: (listener) => consumer.addListener(listener),
    getSnapshot: () => consumer.snapshot,
    close: () => consumer.close(),
    get: (/** @type {Key} */ key) => consumer.snapshot.get(key),
    has: (/** @type {Key} */ key) => consumer.snapshot.has(key),
    keys: () => consumer.snapshot.keys(),
    values: () => consumer.snapshot.values(),
    entries: () => consumer.snapshot.entries(),
    [Symbol.iterator]: () => consumer.snapshot.entries(),
    forEach: (action, thisArg) => consumer.snapshot.forEach(action, thisArg),
    get size() {
      return consumer.snapshot.size;
    },
    get status() {
      return consumer.snapshot.status;
    },
    get error() {
      return consumer.snapshot.error;
    },
    get unevaluated() {
      return consumer.snapshot.unevaluated;
    },
  };
}
